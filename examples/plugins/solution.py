"""A solution: how a run becomes a graph, here with a table of its own beside it.

evobn learn survey.csv --plugin examples/plugins/solution.py --set solution=vote
"""

import numpy as np
import pandas as pd

import evobn


class Vote(evobn.Solution):
    """Join the variables that most of the population joins, in the commoner direction."""

    quorum: evobn.Probability = 0.5
    """A pair is joined if more than this share of the population joins it."""

    def solve(self, run):
        names = run.data.names
        votes = np.zeros((len(names), len(names)))
        for individual in run.population:
            votes += individual.graph.matrix() / len(run.population)
        dag = run.repair(votes * (votes + votes.T > self.quorum))
        rows = [(names[a], names[b], votes[a, b] + votes[b, a]) for a, b in dag.arcs]
        shares = pd.DataFrame(rows, columns=["from", "to", "share"])
        return evobn.Answer(dag, tables={"votes": shares})

    def conflict(self, recipe):
        if recipe.representation.makes_graphs:
            return None
        return f"it needs graphs, and the representation {recipe.representation.name!r} makes none"


@evobn.hookimpl
def register_solutions():
    return [Vote]


if __name__ == "__main__":
    recipe = evobn.recipe("ga", population=20, solution=Vote())
    result = evobn.learn(evobn.demo_network().sample(1000), recipe)
    print(result, result.tables["votes"], sep="\n")
