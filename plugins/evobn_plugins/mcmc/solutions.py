"""From the samples to an answer."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pydantic import PositiveFloat

import evobn
from evobn import Answer, Dag, Run, WeightedGraphs
from evobn.kit import consensus, cpdag, lacks_score, named_arcs
from evobn_plugins.mcmc.chains import Samples
from evobn_plugins.mcmc.replicates import SHARE, replicates_of

FEWEST_SAMPLES = 30
"""Two ladders with fewer each may agree only because neither has moved yet."""
LIKELIEST = 10
THRESHOLDS = 0.5, 0.4, 0.6
"""A consensus is tried with the pairs that are joined at least so often."""


class SampledGraphs(evobn.BestEver):
    """The best graph, with the chains' samples, and any replicates, as its weighted graphs.

    The table `chains` has the `temperature`, the ladders' `disagreement`, and the numbers of
    `samples` and of `replicates`.
    """

    tolerance: PositiveFloat = 0.1
    """A notice says so if the ladders differ by more on the probability of some arc."""

    def solve(self, run: Run) -> Answer:  # type: ignore[override]
        samples, best = Samples.of(run), super().solve(run)
        if samples.count < FEWEST_SAMPLES:
            if run.finished and (samples.count or samples.is_warming):
                run.notice("The run ended before its chains had warmed up, so they are not used.")
            return Answer(best)
        if run.finished and samples.disagreement > self.tolerance:
            run.notice(
                "The sampler's chains do not agree: two independent ladders differ by up to "
                f"{samples.disagreement:.2f} on an arc, so the probabilities are rough, and "
                "even a firm arc may differ with the seed. The recipe mcmc samples for longer."
            )
        (graphs, scores), replicates = samples.graphs(), replicates_of(run)
        figures = {
            "temperature": min(one.temperature for one in run.population),
            "samples": len(graphs),
            "disagreement": samples.disagreement,
            "replicates": len(replicates),
        }
        weights = [(1 - SHARE * len(replicates)) / len(graphs)] * len(graphs)
        weighted = WeightedGraphs.of(
            [*graphs, *replicates],
            weights + [SHARE] * len(replicates),
            [*scores, *run.families.totals(replicates)],
        )
        return Answer(best, tables={"chains": pd.DataFrame([figures])}, graphs=weighted)


class CentralClass(SampledGraphs):
    """A graph of the equivalence class that differs least from the sampled ones, on average.

    After a recipe that does not sample, `mcmc-quick` starts from its best graph.
    """

    def solve(self, run: Run) -> Answer:  # type: ignore[override]
        answer = super().solve(run)
        if not any(part.name == "keep-chains" for part in run.recipe.parts()):
            answer = _sampled_from(answer.dag, run)
        if answer.graphs is None:
            return answer
        votes = answer.graphs.votes(run.knowledge)

        def agreement(dag: Dag) -> float:
            """The expected number of pairs that its class has right, less the empty graph's."""
            arcs = set(cpdag(dag, run.knowledge).arcs)
            return sum(
                (votes.reversible if (b, a) in arcs else votes.directed)[a, b]
                + votes.joined[a, b]
                - 1
                for a, b in dag.arcs
            )

        worst = answer.graphs.dags[np.argmin(answer.graphs.scores)]
        agreed = [consensus(votes, run.constraints, share) for share in THRESHOLDS]
        # A consensus drops every edge whose weight is split among twins, and then may not fit.
        least, *scores = run.families.totals([worst, *agreed])
        fitting = [dag for dag, score in zip(agreed, scores, strict=True) if score >= least]
        rivals = answer.dag, *answer.graphs.dags[:LIKELIEST], *fitting
        return replace(answer, dag=max(rivals, key=agreement))

    def conflict(self, recipe: evobn.Recipe) -> str | None:
        return super().conflict(recipe) or lacks_score(recipe)


def _sampled_from(dag: Dag, run: Run) -> Answer:
    """A run of its own, since a solution must leave this one as it is."""
    if run.clock.remaining <= 0 or run.clock.is_interrupted:
        return Answer(dag)
    arcs, left = named_arcs(dag.arcs, run.table.names), run.clock.remaining
    settings: dict[str, Any] = dict(run.settings) | {
        "score": run.recipe.fitness,
        "start": [arcs, arcs],
    }
    settings |= {"checkpoint": None, "time_limit": left if left < np.inf else None}
    found = evobn.learn(run.table, "mcmc-quick", **settings)
    tables = {name: table for name, table in found.tables.items() if name == "chains"}
    return Answer(dag, tables=tables, graphs=found.weighted)
