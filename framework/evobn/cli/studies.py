"""The commands that make many runs, and their options."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

import click

import evobn
from evobn import defaults
from evobn.cli.destinations import check_destinations, folder_option, new_folder
from evobn.cli.options import (
    PATH,
    Command,
    defaulted,
    plugin_option,
    read_starts,
    repeated,
    search_options,
    settings_in,
    settings_options,
    take_recipe,
    together,
    value_in,
)
from evobn.cli.progress import counting, doing, say
from evobn.cli.tables import table_options
from evobn.errors import PluginError, RecipeError, raised, unknown
from evobn.files import check_writable


def values_in(text: str) -> list[Any]:
    """Split `A,B`. Values that hold commas themselves are written as TOML."""
    values = value_in(f"[{text}]")
    return values if isinstance(values, list) else list(map(value_in, text.split(",")))


def _space_in(texts: Iterable[str]) -> dict[str, Any]:
    """Read each `KEY`, `KEY=LOW:HIGH` or `KEY=A,B`."""
    space = {}
    for text in texts:
        key, equals, span = text.partition("=")
        ends = tuple(map(value_in, span.split(":")))
        is_interval = len(ends) == 2 and all(isinstance(end, int | float) for end in ends)
        space[key.strip()] = None if not equals else ends if is_interval else values_in(span)
    return space


def _function_at(text: str) -> Callable[..., Any]:
    """Import `FILE.py:FUNCTION` or `MODULE:FUNCTION`."""
    from evobn.components.catalogue import load_plugin

    source, _, name = text.rpartition(":")
    if not source:
        raise RecipeError(f"{text!r} is not of the form FILE.py:FUNCTION.")
    try:
        module = load_plugin(source) if source.endswith(".py") else import_module(source)
    except Exception as error:
        raise PluginError(f"Cannot load {source}: {raised(error)}") from None
    if not callable(function := getattr(module, name, None)):
        functions = [key for key, member in vars(module).items() if callable(member)]
        raise RecipeError(f"In {source}: {unknown('function', name, functions)}")
    return function


def _measure_in(text: str) -> Any:
    return _function_at(text) if ":" in text else text


execution_options = together(
    click.option("--workers", type=int, help="Local processes. One for each core by default."),
    click.option("--scheduler", "executor", metavar="ADDRESS", help="Run on a Dask cluster."),
    click.option("--journal", metavar="DIR", help="Keep finished runs here, and reuse them."),
)
design_options = together(
    click.option("--evaluations", type=int, help="A budget of genomes evaluated."),
    click.option("--families", type=int, help="A budget of family scores and tests asked for."),
    click.option("--freeze", is_flag=True, help="Give all recipes one set of local scores."),
    click.option("--history", is_flag=True, help="Keep each run's history."),
    click.option("--own-stop", is_flag=True, help="Let a recipe stop before its budget is spent."),
    click.option(
        "--timeout",
        type=float,
        metavar="SECONDS",
        help="End a --learner, or the search for an optimum, after this.",
    ),
    click.option(
        "--judge", metavar="NAME", help="The score that judges all graphs, if not --score."
    ),
    defaulted("--rows", "5000", "Rows to draw from a network.", metavar="N,…", type=values_in),
    click.option(
        "--holes", metavar="SHARE,…", type=values_in, help="The share of training cells to empty."
    ),
    defaulted("--holdout", 0.2, "The share of a table to hold out."),
    click.option("--test", metavar="FILE", help="Rows to hold out instead."),
    click.option(
        "--truth", metavar="GRAPH", help="A table's true graph: a result, arcs.csv or BIF."
    ),
)
direction_option = click.option(
    "--higher-is-better/--lower-is-better",
    default=None,
    help="Which way the measure is better. For one of your own, lower unless you say.",
)
report_options = together(
    repeated(
        "--measure measures",
        "Also measure sid, optimum_gap, auc, brier, hypervolume or FILE.py:FUNCTION.",
        "NAME",
        lambda texts: list(map(_measure_in, texts)),
    ),
    click.option(
        "--rank-by",
        metavar="MEASURE",
        help="For the ranks and table.tex: cpdag_errors, or with no truth the score.",
    ),
    direction_option,
    click.option(
        "--samples",
        is_flag=True,
        help="Also write each seed's training rows, in the folder samples.",
    ),
)


@click.command(cls=Command)
@click.argument("data", nargs=-1, required=True)
@folder_option
@repeated(
    "--recipe recipes",
    "An algorithm to compare. Repeat it. The others are tested against the first. "
    f"By default {' and '.join(defaults.COMPARED_RECIPES)}.",
    "NAME_OR_TOML",
)
@repeated(
    "--learner learners",
    "An outside learner: a function from a frame to a graph. Repeat it.",
    "FILE.py:FUNCTION",
)
@click.option("--ablate", is_flag=True, help="Leave each operator of one recipe out in turn.")
@repeated(
    "--grid --set",
    "Try each value, in every recipe or in the one named.",
    "[RECIPE:]KEY=A,B,…",
    partial(settings_in, read=values_in),
)
@defaulted("--seeds", 5, "Runs of each recipe on each data set.")
@design_options
@report_options
@execution_options
@settings_options
@table_options
def compare(
    data: tuple[str, ...],
    out: Path | None,
    recipes: tuple[str, ...],
    learners: tuple[str, ...],
    ablate: bool,
    rank_by: str | None,
    higher_is_better: bool | None,
    samples: bool,
    **options: Any,
) -> None:
    """Compare recipes and outside learners on tables, networks or .jkl files of local scores.

    The budget of a run is --families or --evaluations, a --time-limit, or both. Finished runs are
    kept in the --out folder, so the same command with the same --out resumes a stopped study.
    """
    _check_study_folder(out := out or new_folder())
    if ablate and (len(recipes) > 1 or learners):
        raise RecipeError("--ablate takes one --recipe, and no --learner.")
    _check_ranking(rank_by, options.get("measures"))
    read_starts(options)
    options.setdefault("journal", out / "journal")
    with counting("Comparing", "runs") as options["progress"]:
        if ablate:
            study = evobn.ablate(data, recipes[0] if recipes else defaults.RECIPE, **options)
        else:
            entrants = [*(recipes or defaults.COMPARED_RECIPES), *map(_function_at, learners)]
            study = evobn.compare(data, entrants, **options)
    _save_and_print(study, out, rank_by, higher_is_better, samples)
    if study.is_interrupted:
        _exit_to_resume(out)
    if len(study.arcs) < len(study.table):
        raise SystemExit(1 if study.arcs else 2)


@click.command(cls=Command)
@click.argument("folder", type=PATH)
@report_options
@execution_options
@plugin_option
def study(
    folder: Path,
    measures: list[Any],
    rank_by: str | None,
    higher_is_better: bool | None,
    samples: bool,
    **execution: Any,
) -> None:
    """Print a saved study. With more measures or another ranking, save it again.

    No recipe or learner is run.
    """
    saved = evobn.load_study(folder)
    _check_ranking(rank_by, measures, saved.measures)
    if measures:
        doing("Measuring")
        saved.measure(measures, **execution)
    if measures or samples or rank_by:
        out = folder if folder.is_dir() else folder.parent
        _save_and_print(saved, out, rank_by, higher_is_better, samples)
    else:
        _print(saved, rank_by, higher_is_better)


@click.command(cls=Command)
@click.argument("data", nargs=-1, required=True)
@folder_option
@repeated(
    "--range space",
    "A setting to tune. Repeat it. By default, all whose fields declare a range.",
    "KEY[=LOW:HIGH|=A,B,…]",
    _space_in,
)
@defaulted("--trials", 40, "How many settings to try.")
@defaulted("--measure", "score", "A measure to tune for, or FILE.py:FUNCTION.")
@direction_option
@defaulted("--seeds", 3, "Runs of each trial on each data set.")
@defaulted("--test-seeds", 5, "Unseen seeds that judge the best.")
@design_options
@execution_options
@search_options()
@table_options
def tune(data: tuple[str, ...], out: Path | None, measure: str, **options: Any) -> None:
    """Tune a recipe's settings on tables or networks, and save it as tuned.toml.

    Give a budget: --time-limit, --evaluations or --families. The same command with the same
    --out resumes a stopped tuning.
    """
    from evobn.studies.tuned import FILES, STUDY_FOLDER, tuning_files

    out = out or new_folder()
    check_destinations(files := [out / name for name in FILES], tuning_files(out))
    check_writable(files, [options["recipe"]])
    _check_study_folder(out / STUDY_FOLDER)
    recipe = take_recipe(options)
    options.setdefault("journal", out / "journal")
    with counting("Tuning", "trials") as options["progress"]:
        tuned = evobn.tuning(data, recipe, measure=_measure_in(measure), **options)
    try:
        doing("Saving")
        tuned.save(out)
    finally:
        say(f"{tuned.study}\n\n{tuned.verdict}" if tuned.study else tuned.verdict)
    say(f"\nSaved in {out}. Use it with --recipe {out / 'tuned.toml'}")
    if tuned.study is None:
        _exit_to_resume(out)


def _exit_to_resume(out: Path) -> NoReturn:
    click.echo(f"To resume, give the same command with --out {out}.", err=True)
    raise SystemExit(130)  # as a shell reports Ctrl-C


def _check_study_folder(folder: Path) -> None:
    from evobn.studies.folder import FILES, study_files

    check_destinations([folder / name for name in FILES], study_files(folder))


def _check_ranking(rank_by: str | None, further: Any, earlier: Iterable[str] = ()) -> None:
    """Refuse, before any run, a measure that the study will not have."""
    from evobn.studies.measures import MEASURES, check_measure, requested

    if rank_by:
        check_measure(rank_by, [*MEASURES, *requested(further), *earlier])


def _save_and_print(
    study: evobn.Study, out: Path, rank_by: str | None, higher_is_better: bool | None, samples: bool
) -> None:
    try:
        doing("Saving")
        study.save(out, study.table["recipe"].iloc[0], rank_by, higher_is_better)
        if samples:
            study.save_samples(out / "samples")
    finally:
        _print(study, rank_by, higher_is_better)
    say(f"\nSaved in {out}.")


def _print(study: evobn.Study, rank_by: str | None, higher_is_better: bool | None) -> None:
    from evobn.studies.display import ranks_text

    say(study)
    baseline = study.table["recipe"].iloc[0]
    tests = study.tests(baseline=baseline).dropna()
    if not tests.empty:
        say(f"\nScore less that of {baseline}, with 95% intervals and Holm's correction:")
        shown = tests[["data", "recipe", "difference", "low", "high", "p_adjusted"]]
        formats = {"p_adjusted": "{:.2g}".format}
        say(shown.to_string(index=False, float_format="{:,.1f}".format, formatters=formats))
    if ranks := ranks_text(study, rank_by or study.main_measure, higher_is_better):
        say(f"\n{ranks}")
