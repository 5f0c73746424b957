"""Gene-pool optimal mixing (GOMEA), where a gene is one variable's set of parents.

The score is a sum over families, so each trial scores only the families that it changes.
"""

from contextlib import suppress
from itertools import combinations
from operator import ne

import numpy as np
from scipy.cluster.hierarchy import linkage

import evobn
from evobn_plugins.ga import AddArc, DeleteArc, ReverseArc
from evobn_plugins.selection import Elitism


def linkage_tree(graphs):
    """Groups of variables whose parents vary together in the population, smallest first."""
    differs = np.array([[*map(ne, a.parents, b.parents)] for a, b in combinations(graphs, 2)])
    groups = [[variable] for variable in range(len(graphs[0]))]
    if len(groups) > 2 and differs.any():
        for left, right, *_ in linkage(differs.T, "average", "jaccard")[:-1]:
            groups.append(groups[int(left)] + groups[int(right)])
    return groups


class OptimalMixing(evobn.Operator):
    """For each linked group, copy its parents from a random donor unless the score falls."""

    genome = evobn.Dag
    needs_score = True

    def __call__(self, individuals, run):
        donors = [one.genome for one in individuals]
        groups = linkage_tree(donors)
        return [one.child(self.mix(one.genome, donors, groups, run)) for one in individuals]

    def mix(self, dag, donors, groups, run):
        run.clock.check()
        for place in run.rng.permutation(len(groups)):
            own, given = dag.parents, donors[run.rng.integers(len(donors))].parents
            changed = [v for v in groups[place] if given[v] != own[v]]
            gain = sum(run.local_score(v, given[v]) - run.local_score(v, own[v]) for v in changed)
            if changed and not run.beats(0, gain):
                with suppress(evobn.GraphError):  # the trial closes a cycle
                    dag = evobn.Dag([given[v] if v in changed else own[v] for v in range(len(dag))])
        return dag


def gomea(population: int = 40) -> evobn.Recipe:
    """Mutations discover sets of parents, and optimal mixing spreads them."""
    return evobn.Recipe(
        population=population,
        vary=(AddArc(), DeleteArc(rate=0.3), ReverseArc(), OptimalMixing()),
        survive=(Elitism(elites=1),),
        stop=evobn.Stop(stagnation=20),
    )


@evobn.hookimpl
def register_recipes():
    return [gomea]


if __name__ == "__main__":
    truth = evobn.demo_network()
    result = evobn.learn(truth.sample(2000, seed=0), gomea())
    print(result, evobn.distance(result, truth), sep="\n")
