"""Ways to learn from a table with holes."""

import evobn
from evobn_plugins.completion.sampled_em import Auto, SampledEm

__all__ = ["Auto", "SampledEm"]


@evobn.hookimpl
def register_completions() -> list[type[evobn.Completion]]:
    return [Auto, SampledEm]
