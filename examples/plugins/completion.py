"""A completion: it gives each round of search a table without holes.

evobn learn survey.csv --plugin examples/plugins/completion.py --set completion=hot-deck
"""

from dataclasses import replace

import numpy as np
from pydantic import PositiveInt

import evobn
from evobn.kit import MISSING


class HotDeck(evobn.Completion):
    """Fill each hole from a row that agrees on the variable's parents in the best graph so far."""

    rounds: PositiveInt = 3
    """How many times the table is filled and searched."""

    def next_round(self, run):
        if run.round == self.rounds:
            return None
        graph, codes = run.best_graph or run.constraints.required, run.table.codes.copy()
        for child in graph.order():
            column, parents = codes[child], codes[list(graph.parents[child])]
            is_seen = column != MISSING
            for row in np.flatnonzero(~is_seen):
                is_alike = is_seen & (parents == parents[:, [row]]).all(axis=0)
                column[row] = run.rng.choice(column[is_alike if is_alike.any() else is_seen])
        return evobn.Round(replace(run.table, codes=codes), run.recipe.fitness, run.recipe.stop)


@evobn.hookimpl
def register_completions():
    return [HotDeck]


if __name__ == "__main__":
    table = evobn.demo_network().sample(1000)
    holed = table.mask(np.random.default_rng(0).random(table.shape) < 0.1)
    print(evobn.learn(holed, evobn.recipe("memetic", completion=HotDeck())))
