"""A study's folder. Its `study.json` holds the networks and the graphs, but no table's rows."""

import os
import re
from contextlib import suppress
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic_core import to_json

from evobn.data.csv_text import csv_text
from evobn.errors import RecipeError, notify
from evobn.files import write_file, write_files
from evobn.networks.plain import plain_value, to_plain
from evobn.studies.display import can_rank
from evobn.studies.measures import COUNTS, KEYS, MEASURES
from evobn.studies.record import Record
from evobn.studies.sources import NetworkSource

EARLIEST_FILES = ("runs.csv", "summary.csv", "tests.csv", "curves.csv", "curves.png")
FILES = (*EARLIEST_FILES, "study.json", "ranks.csv", "ranks.png", "table.tex")
TESTED = ["score", "held_out", "skeleton_errors", "cpdag_errors", "f1", "direction_f1", "seconds"]
FORMAT = 2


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
        "curves.png": _png(study.plot()),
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
    with suppress(OSError), (folder / "runs.csv").open(encoding="utf-8", errors="replace") as runs:
        if {*KEYS, "budget_used", "judge"} <= set(re.findall(r"\w+", runs.readline(1 << 16))):
            return {folder / name for name in _saved_names(folder)}
    return set()


def _saved_names(folder: Path) -> tuple[str, ...]:
    """Without evobn's `study.json`, a `table.tex` is the user's own."""
    with suppress(OSError), (folder / "study.json").open("rb") as file:
        if file.read(10) == b'{"format":':
            return FILES
    return EARLIEST_FILES


def _ranked(study: Any, measure: str, higher_is_better: bool | None) -> dict[str, str | bytes]:
    ranks = study.rank_table(measure, higher_is_better)
    files: dict[str, str | bytes] = {
        "ranks.csv": csv_text(ranks.stack().rename("rank").reset_index().assign(measure=measure)),
        "table.tex": study.to_latex(measure, higher_is_better),
    }
    if min(ranks.shape) > 1:
        try:
            files["ranks.png"] = _png(study.plot_ranks(measure, higher_is_better))
        except RecipeError as error:
            notify(f"The study is saved without ranks.png. {error}")
    return files


def _png(figure: Any) -> bytes:
    picture = BytesIO()
    figure.savefig(picture, format="png", dpi=130)
    return picture.getvalue()


def study_json(record: Record, folder: Path) -> bytes:
    """The text of `study.json`, for a file in `folder`."""
    home = folder.resolve()

    def relative(file: str) -> str:
        """Such a path lets a study move with its tables, and names no home folder."""
        return os.path.relpath(file, home) if Path(file).anchor == home.anchor else file

    networks, data = {}, {}
    for label, one in record.data.items():
        data[label] = replace(one, drawing=one.drawing.with_paths(relative), source=None)
        if isinstance(one.source, NetworkSource):
            networks[one.name] = to_plain(one.source.network)
    judge = record.judge if isinstance(record.judge, dict) else record.judge.describe()
    document = {
        "format": FORMAT,
        **vars(record),
        "judge": judge,
        "networks": networks,
        "data": data,
    }
    return to_json(document, inf_nan_mode="constants", fallback=plain_value) + b"\n"
