"""Opens a saved result, so that it can still work out what it was saved without."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from evobn.engine.posterior import Sampler
from evobn.engine.run import ActiveRun
from evobn.engine.settings import KNOWLEDGE, Settings
from evobn.files import PathLike
from evobn.findings import Sampled, without_table
from evobn.graphs.named import NamedArc
from evobn.results import loaders
from evobn.results.result import Result


def load(folder: PathLike, plugins: Iterable[Any] = ()) -> Result:
    """Open a saved result, from its folder or its `result.json`. No code in it is run.

    Args:
        folder: Where `Result.save` wrote it.
    """
    result = loaders.load(folder, plugins)
    result.sample_graphs = partial(_sampled, result, plugins)
    return result


def _sampled(result: Result, plugins: Any, arcs: list[NamedArc], seconds: float | None) -> Sampled:
    if (table := result.training_data()) is None:
        return without_table(arcs, seconds)
    known = {key: result.settings[key] for key in ("seed", *KNOWLEDGE) if key in result.settings}
    score = result.score_settings or result.score_name
    settings = Settings(**known, plugins=plugins)
    was_searched = not result.is_given and result.fitness_name == result.score_name
    return Sampler(table, score, settings, ActiveRun, None, was_searched)(arcs, seconds)
