"""A mutation that consults the score.

evobn learn survey.csv --plugin examples/plugins/mutation.py --recipe ga --set vary.2=prune
"""

import evobn
from evobn.kit import without


class Prune(evobn.Mutation):
    """Remove the arc that is worth least, of a few drawn at random."""

    genome = evobn.Dag
    needs_score = True

    draws: int = 3
    """How many arcs it compares."""

    def mutate(self, dag, run):
        def worth(arc):
            parent, child = arc
            own = dag.parents[child]
            return run.local_score(child, own) - run.local_score(child, without(own, parent))

        arcs = dag.removable(run.constraints)
        drawn = [arcs[place] for place in run.rng.permutation(len(arcs))[: self.draws]]
        return dag.remove(*min(drawn, key=worth)) if drawn else dag


@evobn.hookimpl
def register_operators():
    return [Prune]


if __name__ == "__main__":
    ga = evobn.recipe("ga", population=20)
    table = evobn.demo_network().sample(1000)
    result = evobn.learn(table, ga.replace(vary=[*ga.vary, Prune(rate=0.3)]))
    print(result, result.operators, sep="\n")
