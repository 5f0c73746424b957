"""The commands that make many runs, and their options."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import click

import evobn
from evobn import defaults
from evobn.cli.destinations import check_destinations, folder_option, new_folder
from evobn.cli.options import (
    PATH,
    Command,
    defaulted,
    option,
    plugin_option,
    read_starts,
    repeated,
    search_options,
    settings_options,
    take_recipe,
    together,
)
from evobn.cli.progress import counting, doing, say
from evobn.cli.syntax import (
    Texts,
    settings_in,
    space_in,
    values_in,
)
from evobn.cli.tables import table_options
from evobn.errors import PluginError, RecipeError, raised, unknown
from evobn.files import check_writable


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
    option("--workers", "Local processes. One for each core by default.", type=int),
    option("--scheduler executor", "Run on a Dask cluster.", "ADDRESS"),
    option("--journal", "Keep finished runs here, and reuse them.", "DIR"),
)
design_options = together(
    option("--evaluations", "A budget of genomes evaluated.", type=int),
    option("--families", "A budget of family scores and tests asked for.", type=int),
    option("--freeze", "Give all recipes one set of local scores.", is_flag=True),
    option("--history", "Keep each run's history.", is_flag=True),
    option("--own-stop", "Let a recipe stop before its budget is spent.", is_flag=True),
    option(
        "--timeout",
        "End a --learner, or the search for an optimum, after this.",
        "SECONDS",
        type=float,
    ),
    option("--judge", "The score that judges all graphs, if not --score.", "NAME"),
    defaulted("--rows", "5000", "Rows to draw from a network.", metavar="N,…", type=values_in),
    option("--holes", "The share of training cells to empty.", "SHARE,…", type=values_in),
    defaulted("--holdout", 0.2, "The share of a table to hold out."),
    option("--test", "Rows to hold out instead.", "FILE"),
    option("--truth", "A table's true graph: a result, arcs.csv or BIF.", "GRAPH"),
)
direction_option = option(
    "--higher-is-better/--lower-is-better",
    "Which way the measure is better. For one of your own, lower unless you say.",
    default=None,
)
report_options = together(
    repeated(
        "--measure measures",
        "Also measure sid, optimum_gap, auc, brier, hypervolume or FILE.py:FUNCTION.",
        "NAME",
        lambda texts: list(map(_measure_in, texts)),
    ),
    option(
        "--rank-by",
        "For the ranks and table.tex: cpdag_errors, or with no truth the score.",
        "MEASURE",
    ),
    direction_option,
    option(
        "--samples", "Also write each seed's training rows, in the folder samples.", is_flag=True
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
@option("--ablate", "Leave each operator of one recipe out in turn.", is_flag=True)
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
    data: Texts, out: Path | None, recipes: Texts, learners: Texts, ablate: bool, **options: Any
) -> None:
    """Compare recipes and outside learners on tables, networks or .jkl files of local scores.

    The budget of a run is --families or --evaluations, a --time-limit, or both. Finished runs are
    kept in the --out folder, so the same command with the same --out resumes a stopped study.
    """
    _check_study_folder(out := out or new_folder())
    if ablate and (len(recipes) > 1 or learners):
        raise RecipeError("--ablate takes one --recipe, and no --learner.")
    report = Report.taken_from(options)
    read_starts(options)
    options.setdefault("journal", out / "journal")
    with counting("Comparing", "runs") as options["progress"]:
        if ablate:
            study = evobn.ablate(data, recipes[0] if recipes else defaults.RECIPE, **options)
        else:
            entrants = [*(recipes or defaults.COMPARED_RECIPES), *map(_function_at, learners)]
            study = evobn.compare(data, entrants, **options)
    report.save(study, out)
    if study.is_interrupted:
        _exit_to_resume(out)
    if len(study.arcs) < len(study.table):
        raise SystemExit(1 if study.arcs else 2)


@click.command(cls=Command)
@click.argument("folder", type=PATH)
@report_options
@execution_options
@plugin_option
def study(folder: Path, **options: Any) -> None:
    """Print a saved study. With more measures or another ranking, save it again.

    No recipe or learner is run.
    """
    saved = evobn.load_study(folder)
    report = Report.taken_from(options, saved.measures)
    if measures := options.pop("measures", None):
        doing("Measuring")
        saved.measure(measures, **options)
    if measures or report.samples or report.rank_by:
        report.save(saved, folder if folder.is_dir() else folder.parent)
    else:
        report.print(saved)


@click.command(cls=Command)
@click.argument("data", nargs=-1, required=True)
@folder_option
@repeated(
    "--range space",
    "A setting to tune. Repeat it. By default, all whose fields declare a range.",
    "KEY[=LOW:HIGH|=A,B,…]",
    space_in,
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
def tune(data: Texts, out: Path | None, measure: str, **options: Any) -> None:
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


class Report(NamedTuple):
    """How a study is printed and saved."""

    rank_by: str | None
    higher_is_better: bool | None
    samples: bool

    @classmethod
    def taken_from(cls, options: dict[str, Any], earlier: Iterable[str] = ()) -> Report:
        """Refuse, before any run, to rank by a measure that the study will not have."""
        from evobn.studies.measures import MEASURES, check_measure, requested

        if name := options.get("rank_by"):
            check_measure(name, [*MEASURES, *requested(options.get("measures")), *earlier])
        return cls(*(options.pop(key, None) for key in cls._fields))

    def save(self, study: evobn.Study, out: Path) -> None:
        try:
            doing("Saving")
            study.save(out, study.table["recipe"].iloc[0], self.rank_by, self.higher_is_better)
            if self.samples:
                study.save_samples(out / "samples")
        finally:
            self.print(study)
        say(f"\nSaved in {out}.")

    def print(self, study: evobn.Study) -> None:
        from evobn.studies.display import ranks_text

        say(study)
        baseline = study.table["recipe"].iloc[0]
        tests = study.tests(baseline=baseline).dropna()
        if not tests.empty:
            say(f"\nScore less that of {baseline}, with 95% intervals and Holm's correction:")
            shown = tests[["data", "recipe", "difference", "low", "high", "p_adjusted"]]
            formats = {"p_adjusted": "{:.2g}".format}
            say(shown.to_string(index=False, float_format="{:,.1f}".format, formatters=formats))
        if ranks := ranks_text(study, self.rank_by or study.main_measure, self.higher_is_better):
            say(f"\n{ranks}")
