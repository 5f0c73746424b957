"""The completion of Wang, Zhang, Du and Liu's BNSL-ID-CCSA."""

from pydantic import PositiveInt

import evobn
from evobn import Dag, Round, Run
from evobn_plugins.completion.drawing import completed, fitted


class SampledEm(evobn.Completion):
    """Fit the best graph by EM, draw the holes from it, search, and go round again."""

    patience: PositiveInt = 5
    """Stop when this many rounds in a row have left the best graph as it was: the paper's ω."""
    rounds: PositiveInt = 20
    """The most rounds."""
    copies: PositiveInt = 1
    """Completions of the table that share each round."""

    def next_round(self, run: Run) -> Round | None:
        graph = run.best_graph or run.constraints.required
        graphs: list[Dag] = run.state(self, list, lasting=True)
        if run.round >= self.rounds or graphs[-self.patience :].count(graph) == self.patience:
            return None
        data = completed(fitted(graph, run), self.copies, run)
        graphs.append(graph)
        return Round(data, run.recipe.fitness, run.recipe.stop)


class Auto(SampledEm):
    """The default."""

    rounds: PositiveInt = 4
    copies: PositiveInt = 10
