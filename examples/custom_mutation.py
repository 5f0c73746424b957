"""A mutation of your own in the genetic algorithm, as a whole script."""

import evobn


class Reverse(evobn.Mutation):
    genome = evobn.Dag

    def mutate(self, dag, run):
        arcs = dag.reversible(run.constraints)
        return dag.reverse(*run.rng.choice(arcs)) if arcs else dag


table = evobn.demo_network().sample(1000)
ga = evobn.recipe("ga", population=20)
print(evobn.learn(table, ga.replace(vary=[*ga.vary, Reverse(rate=0.2)])).arcs)
