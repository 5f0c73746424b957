"""Opens a saved study."""

import json
import warnings
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from io import StringIO
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import TypeAdapter

from evobn.components.catalogue import Catalogue
from evobn.components.local_models import restored_model
from evobn.components.recipes import score_of
from evobn.data.csv_text import unguarded
from evobn.errors import DataError, EvobnError, FileError
from evobn.files import PathLike, read_text
from evobn.networks.network import Network
from evobn.networks.plain import from_plain
from evobn.results.folders import absolute_path, refusing_damage
from evobn.studies.budgets import Budget
from evobn.studies.entrants import files_among, for_each
from evobn.studies.folder import FORMAT, study_files
from evobn.studies.measures import MEASURES, UNDONE
from evobn.studies.record import Benchmark, Record, cautions, tidy
from evobn.studies.sources import Source, source_of
from evobn.studies.study import Study


def load_study(
    folder: PathLike,
    data: Any = None,
    test: Any = None,
    plugins: Iterable[Any] = (),
    **table_options: Any,
) -> Study:
    """Open what `Study.save` wrote, graphs and all. No code is run, and no plugin is needed.

    Its rows are drawn again from its networks, or from its tables' files if these are unchanged.

    Args:
        folder: Where it was saved.
        data: Any other tables, given again as `compare` had them, with their table options.
        test: The test rows that `compare` had, if any.
        plugins: Those of a judge of your own, which only `optimum_gap` needs.
    """
    path = Path(folder) if Path(folder).name == "study.json" else Path(folder, "study.json")
    if not path.exists() and not study_files(path.parent):
        raise FileError(f"There is no saved study in {folder}.")
    with refusing_damage(f"{folder} does not hold a whole evobn study"):
        if not path.exists():
            return _from_tables(path.parent)
        fields = json.loads(read_text(path))
        if (version := fields["format"]) not in (1, FORMAT):
            raise FileError(f"{path} has format {version!r}; this evobn reads 1 to {FORMAT}.")
        record = TypeAdapter(Record).validate_python(fields)
        networks = {k: from_plain(plain, restored_model) for k, plain in fields["networks"].items()}
        for place in record.finished():
            record.result(place, None)  # which a damaged outcome would not make
        study = Study.of(record)

    with Catalogue.including(plugins).active(), suppress(EvobnError):
        record.judge = score_of(record.judge)
    names = {benchmark.name for benchmark in record.data.values()}
    tables, tests = for_each(data, names), for_each(test, names)
    inputs = [*tables.values(), *tests.values()]
    for label, benchmark in record.data.items():
        drawing = benchmark.drawing.with_paths(partial(absolute_path, path.parent))
        benchmark = replace(benchmark, drawing=drawing)
        at_hand = (by_name.get(benchmark.name) for by_name in (networks, tables, tests))
        source = _source_again(benchmark, table_options, *at_hand)
        record.data[label] = replace(benchmark, source=source)
        inputs += drawing.path, drawing.test_path
    study.inputs = files_among(inputs)
    return study


def _source_again(
    data: Benchmark, options: dict[str, Any], network: Network | None, table: Any, test: Any
) -> Source | None:
    """Find a data set's rows again, and take them only if they are the same."""
    drawing, is_given = data.drawing, table is not None and network is None
    with suppress(*([] if is_given else [EvobnError])), warnings.catch_warnings(action="ignore"):
        table = network or (_file(drawing.path) if table is None else table)
        test = _file(drawing.test_path) if test is None else test
        if table is None or (test is None and drawing.has_test):
            raise DataError(
                f"Give the table of {data.name!r} as data=, and any test rows as test=."
            )
        options = drawing.options | options
        source = source_of(table, drawing.rows, drawing.holdout, test, data.truth, options)
        source = replace(source, holes=drawing.holes)
        if source.draw(data.seed).fingerprint == data.fingerprint:
            return source
        raise DataError(f"These are not the rows, or the options, that {data.name!r} had.")
    return None


def _file(path: str | None) -> Path | None:
    """Only a file or a Parquet folder, since reading a device or a pipe might never end."""
    return Path(path) if path and (Path(path).is_file() or Path(path).is_dir()) else None


def _from_tables(folder: Path) -> Study:
    """Versions 0.1 and 0.2 saved the runs and the curves, and no graph."""
    texts = ("data", "recipe", "stopped", "error", "judge", "budget")
    table, curves = (
        pd.read_csv(
            StringIO(read_text(folder / name)),
            converters=dict.fromkeys(texts, lambda text: unguarded(text) or None),
        )
        for name in ("runs.csv", "curves.csv")
    )
    judge, limit = table.pop("judge")[0], table.pop("budget")[0]
    budget = None
    if isinstance(limit, str):
        amount, measure, *_ = limit.replace(",", "").split()
        budget = Budget(measure, float(amount))  # type: ignore[arg-type]
    further = [name for name in table.loc[:, "score":"budget_used"] if name not in MEASURES]
    table = tidy(table, further, budget)
    is_interrupted = bool(table["error"].eq(UNDONE).any())
    return Study(table, curves, {}, budget, judge, cautions(table), is_interrupted)
