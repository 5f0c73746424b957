"""When a search ends."""

from abc import abstractmethod
from collections.abc import Sequence

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from evobn.components.base import Component
from evobn.components.run import Run, Spent

IDLE_GENERATIONS = 200


class StopRule(Component):
    """Asked after each generation. Under a completion it ends each round of search."""

    kind = "stop rule"

    @abstractmethod
    def reason(self, run: Run) -> str | None:
        """Why the search should end now, if it should."""

    @property
    def horizon(self) -> int | None:
        """The last generation, if it is known."""
        return None

    @property
    def limits(self) -> dict[str, float]:
        """The most of each measure of `run.spent()` that it allows. `run.progress` follows them."""
        return {} if self.horizon is None else {"generations": self.horizon}


class Stop(StopRule):
    """Stop at the first limit that is reached."""

    generations: NonNegativeInt | None = None
    """After the initial population."""
    evaluations: PositiveInt | None = None
    """Genomes evaluated, inside operators too."""
    families: PositiveInt | None = None
    """Family scores and tests asked for, by any call, whether new, cached or listed."""
    stagnation: PositiveInt | None = None
    """Generations without a better score."""
    least_gain: NonNegativeFloat = 0.0
    """Gaining less than this for each variable, over those generations, is stagnation too."""
    seconds: PositiveFloat | None = None
    """Checked between generations. The run's `time_limit` also interrupts one."""

    def reason(self, run: Run) -> str | None:
        """Name the limit that has been reached."""
        for measure, spent in run.spent_in_round()._asdict().items():
            if (limit := getattr(self, measure)) is not None and spent >= limit:
                return f"{measure} reached {limit}"
        if self.stagnation and self._has_stalled(run, self.stagnation):
            return f"stagnation reached {self.stagnation}"
        limits = self.limits
        must_end = self.stagnation or "generations" in limits or "seconds" in limits
        return idling(list(limits), run) if limits and not must_end else None

    @property
    def limits(self) -> dict[str, float]:
        """Those that are set."""
        return {key: limit for key in Spent._fields if (limit := getattr(self, key)) is not None}

    @property
    def horizon(self) -> int | None:
        """The limit on generations."""
        return self.generations

    def _has_stalled(self, run: Run, generations: int) -> bool:
        if run.stagnation >= generations:
            return True
        if not self.least_gain or run.spent_in_round().generations <= generations:
            return False
        gain = run.history[-1]["best"] - run.history[-1 - generations]["best"]
        return gain < self.least_gain * (len(run.data.variables) if run.best_graph else 1)


def idling(measures: Sequence[str], run: Run) -> str | None:
    """Say so if a search would never reach its limits, because it spends none of these measures."""
    spent = sum(getattr(run.spent(), measure) for measure in measures)
    latest = run.state("last spending", lambda: {"spent": spent, "generation": run.generation})
    if spent > latest["spent"]:
        latest.update(spent=spent, generation=run.generation)
    if run.generation - latest["generation"] < IDLE_GENERATIONS:
        return None
    return f"no {' or '.join(measures)} spent in {IDLE_GENERATIONS} generations"
