"""What tuning found, and what the unseen seeds say of it."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import Any

import pandas as pd

from evobn.components.recipes import Recipe
from evobn.data.csv_text import csv_text
from evobn.drawing.markup import tag
from evobn.drawing.notebook import recipe_html, view
from evobn.files import PathLike, write_files
from evobn.studies.entrants import cell
from evobn.studies.measures import DECIMALS
from evobn.studies.study import Study

GIVEN, TUNED = "given", "tuned"
FILES = ("tuned.toml", "trials.csv")
STUDY_FOLDER = "unseen"


@dataclass(frozen=True, eq=False, repr=False)
class Tuning:
    """A tuned recipe, with the evidence for it."""

    recipe: Recipe
    """That of the best trial, unless the given one lies in the ranges and beat it unseen."""
    settings: dict[str, Any]
    """Those of the best trial."""
    trials: pd.DataFrame
    """Each trial's settings, its `mean` of the measure, and the `loss` that was minimised."""
    study: Study | None
    """`given` against `tuned` on the unseen seeds. Ctrl-C leaves none."""
    verdict: str
    """What the tuning found, in a few sentences."""
    measure: str
    """The name of the measure that was tuned for."""
    higher_is_better: bool
    """Whether that measure was raised, or lowered."""

    @classmethod
    def of(
        cls,
        tuned: Recipe,
        settings: dict[str, Any],
        fallback: Recipe | None,
        trials: pd.DataFrame,
        study: Study | None,
        measure: str,
        higher_is_better: bool,
    ) -> Tuning:
        """Weigh the best trial against the recipe as it was given.

        Args:
            tuned: The recipe of the best trial.
            fallback: The recipe as it was given, if its settings lie in the ranges.
            settings, trials, study: As the attributes of those names.
        """
        shown = (f"{v:.3g}" if isinstance(v, float) else cell(v) for v in settings.values())
        chosen = ", ".join(map("{}={}".format, settings, shown))
        verdict = f"The best of {trials['loss'].count()} trials has {chosen}."
        if failures := trials["error"].dropna().tolist():
            verdict += f" Another {len(failures)} failed. {failures[0]}"
        if study is None or study.is_interrupted:
            study, verdict = None, f"{verdict} It was not judged on unseen seeds."
        elif tuned == fallback:
            verdict += " That is the recipe as it was given."
        else:
            is_worse, comparison = _sign_test(study, measure, higher_is_better)
            verdict += f" {comparison}"
            if is_worse and fallback:
                tuned, verdict = fallback, f"{verdict} So the recipe is kept as it was given."
        return cls(tuned, settings, trials, study, verdict, measure, higher_is_better)

    def save(self, folder: PathLike) -> None:
        """Write `tuned.toml` and `trials.csv`, and the study on unseen seeds in `unseen`."""
        texts = (self.recipe.to_toml(), csv_text(self.trials))
        files = {Path(folder, name): text for name, text in zip(FILES, texts, strict=True)}
        inputs = self.study.inputs if self.study else ()
        write_files(files, inputs, earlier=lambda: tuning_files(Path(folder)))
        if self.study:
            self.study.save(Path(folder, STUDY_FOLDER), GIVEN, self.measure, self.higher_is_better)

    def __repr__(self) -> str:
        return self.verdict

    def _repr_html_(self) -> str:
        return view(tag("p", self.verdict), recipe_html(self.recipe))


def tuning_files(folder: Path) -> set[Path]:
    """The files of the tuning in a folder, which is known by the header of its `trials.csv`."""
    with suppress(OSError), (folder / "trials.csv").open("rb") as trials:
        header = trials.readline(1 << 16).strip()
        if header.startswith(b"trial,") and header.endswith(b",mean,loss,error"):
            return {folder / name for name in FILES}
    return set()


def _sign_test(study: Study, measure: str, higher_is_better: bool) -> tuple[bool, str]:
    """Whether the tuned recipe lost more samples than it won, and the count in words."""
    from scipy.stats import binomtest

    values = study.table.pivot(index=["data", "seed"], columns="recipe", values=measure)
    values = values.astype(float) * (1 if higher_is_better else -1)
    values = values.fillna(-inf)  # a run without the measure loses to any that has it
    gains = (values[TUNED] - values[GIVEN]).round(DECIMALS)
    wins, losses = int((gains > 0).sum()), int((gains < 0).sum())
    p = binomtest(wins, wins + losses).pvalue if wins + losses else 1
    return losses > wins, (
        f"On {len(values)} unseen samples its {measure} was better than the given recipe's "
        f"{wins} times, and worse {losses} times (sign test, p = {p:.2g})."
    )
