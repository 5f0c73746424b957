"""The files of a saved study."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from evobn.data.csv_text import csv_text
from evobn.errors import RecipeError, notify
from evobn.files import write_file, write_files
from evobn.studies.display import can_rank
from evobn.studies.document import study_json
from evobn.studies.measures import COUNTS, KEYS, MEASURES

EARLIEST_FILES = ("runs.csv", "summary.csv", "tests.csv", "curves.csv", "curves.png")
FILES = (*EARLIEST_FILES, "study.json", "ranks.csv", "ranks.png", "table.tex")
TESTED = ["score", "held_out", "skeleton_errors", "cpdag_errors", "f1", "direction_f1", "seconds"]
"""In `tests.csv`, beside any further measures."""
PNG = {"format": "png", "dpi": 130}


def write_study(
    study: Any, folder: Path, baseline: str | None, measure: str, higher_is_better: bool | None
) -> None:
    """Write every file, or none."""
    further = [name for name in study.measures if name not in MEASURES]
    tests = pd.concat([study.tests(name, baseline) for name in (*TESTED, *further)])
    runs = study.table.astype(dict.fromkeys(COUNTS, "Int64"))
    files: dict[str, str | bytes] = {
        "runs.csv": csv_text(runs.assign(judge=study.judge, budget=str(study.budget or ""))),
        "summary.csv": csv_text(study.summary()),
        "tests.csv": csv_text(tests[tests["pairs"] > 0]),
        "curves.csv": csv_text(study.curves),
        "curves.png": study.plot().as_bytes(**PNG),
    }
    if study.record:
        files["study.json"] = study_json(study.record, folder)
        if can_rank(study, measure):
            files |= _ranked(study, measure, higher_is_better)
    contents = {folder / name: content for name, content in files.items()}
    write_files(contents, study.inputs, earlier=lambda: study_files(folder))


def write_samples(study: Any, folder: Path) -> None:
    """One file at a time, since together they may not fit in memory."""
    labels = study.table["data"].unique()
    stems = [re.sub(r"[^\w.]+", "-", label).strip("-.")[:150] for label in labels]
    if len({stem.lower() for stem in stems}) < len(stems):
        stems = [f"{number}-{stem}" for number, stem in enumerate(stems, 1)]
    for label, stem in zip(labels, stems, strict=True):
        for seed in study.table["seed"].unique().tolist():
            rows = csv_text(study.sample(label, seed))
            write_file(folder / f"{stem}-seed-{seed}.csv", rows, study.inputs)


def study_files(folder: Path) -> set[Path]:
    """The files of the study in a folder, which is known by the header of its `runs.csv`."""
    names: tuple[str, ...] = ()
    with suppress(OSError), (folder / "runs.csv").open(encoding="utf-8", errors="replace") as runs:
        if {*KEYS, "budget_used", "judge"} <= set(re.findall(r"\w+", runs.readline(1 << 16))):
            names = EARLIEST_FILES  # without evobn's `study.json`, a `table.tex` is the user's own
            with (folder / "study.json").open("rb") as file:
                names = FILES if file.read(10) == b'{"format":' else names
    return {folder / name for name in names}


def _ranked(study: Any, measure: str, higher_is_better: bool | None) -> dict[str, str | bytes]:
    ranks = study.rank_table(measure, higher_is_better)
    files: dict[str, str | bytes] = {
        "ranks.csv": csv_text(ranks.stack().rename("rank").reset_index().assign(measure=measure)),
        "table.tex": study.to_latex(measure, higher_is_better),
    }
    if min(ranks.shape) > 1:
        try:
            files["ranks.png"] = study.plot_ranks(measure, higher_is_better).as_bytes(**PNG)
        except RecipeError as error:
            notify(f"The study is saved without ranks.png. {error}")
    return files
