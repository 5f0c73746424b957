"""The files of a saved study."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic_core import to_json

from evobn.data.csv_text import csv_text
from evobn.errors import RecipeError, notify
from evobn.files import write_file, write_files
from evobn.networks.network import Network
from evobn.networks.plain import plain_value, to_plain
from evobn.results.folders import relative_path
from evobn.studies.display import can_rank
from evobn.studies.measures import COUNTS, KEYS, MEASURES
from evobn.studies.record import Record

FORMAT = 2
"""Of `study.json`. It only adds to format 1."""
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
    if study.record and can_rank(study, measure):
        ranks = study.rank_table(measure, higher_is_better)
        long = ranks.stack().rename("rank").reset_index()
        files["ranks.csv"] = csv_text(long.assign(measure=measure))
        files["table.tex"] = study.to_latex(measure, higher_is_better)
        try:
            if min(ranks.shape) > 1:
                files["ranks.png"] = study.plot_ranks(measure, higher_is_better).as_bytes(**PNG)
        except RecipeError as error:
            notify(f"The study is saved without ranks.png. {error}")
    contents = {folder / name: content for name, content in files.items()}
    write_files(contents, study.inputs, earlier=lambda: study_files(folder))


def study_json(record: Record, folder: Path) -> bytes:
    """The record, for a file in `folder`. It has the networks, but no table's rows."""
    networks, data = {}, {}
    for label, benchmark in record.data.items():
        drawing = benchmark.drawing.with_paths(partial(relative_path, folder))
        data[label] = replace(benchmark, drawing=drawing, source=None)
        if benchmark.source and isinstance(network := benchmark.source.content, Network):
            networks[benchmark.name] = to_plain(network)
    judge = record.judge if isinstance(record.judge, dict) else record.judge.describe()
    fields = {"format": FORMAT, **vars(record), "judge": judge, "networks": networks, "data": data}
    return to_json(fields, inf_nan_mode="constants", fallback=plain_value) + b"\n"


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
