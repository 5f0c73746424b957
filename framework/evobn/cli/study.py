"""`evobn study`, and the printing and saving of any study."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

import evobn
from evobn.cli.destinations import check_destinations
from evobn.cli.options import plugin_option
from evobn.cli.progress import doing
from evobn.cli.study_options import execution_options, report_options


@click.command("study")
@click.argument("folder", type=click.Path(path_type=Path))
@report_options
@execution_options
@plugin_option
def command(
    folder: Path,
    measures: list[Any],
    samples: bool,
    ranking: dict[str, Any],
    execution: dict[str, Any],
    plugins: tuple[str, ...],
) -> None:
    """Print a saved study. With more measures or another ranking, save it again.

    No recipe or learner is run.
    """
    study = evobn.load_study(folder, plugins=plugins)
    folder = folder if folder.is_dir() else folder.parent
    check_ranking(ranking["measure"], measures, study.measures)
    if measures:
        doing("Measuring")
        study.measure(measures, **execution)
    if measures or samples or ranking["measure"]:
        deliver_study(study, folder, ranking, samples)
    else:
        _print(study, ranking)


def check_study_folder(folder: Path) -> None:
    """Refuse a folder that a study could not be saved in."""
    from evobn.studies.folder import FILES, study_files

    check_destinations([folder / name for name in FILES], study_files(folder))


def check_ranking(measure: str | None, further: list[Any], earlier: Any = ()) -> None:
    """Refuse, before any run, a measure that the study will not have."""
    from evobn.studies.measures import MEASURES, check_measure, requested

    if measure:
        check_measure(measure, [*MEASURES, *requested(further), *earlier])


def deliver_study(study: evobn.Study, out: Path, ranking: dict[str, Any], samples: bool) -> None:
    """Save a study, and print it even if that fails."""
    try:
        doing("Saving")
        study.save(out, study.table["recipe"].iloc[0], **ranking)
        if samples:
            study.save_samples(out / "samples")
    finally:
        _print(study, ranking)
    click.echo(f"\nSaved in {out}.")


def _print(study: evobn.Study, ranking: dict[str, Any]) -> None:
    from evobn.studies.display import ranks_text

    doing(None)
    click.echo(study)
    baseline = study.table["recipe"].iloc[0]
    tests = study.tests(baseline=baseline).dropna()
    if not tests.empty:
        click.echo(f"\nScore less that of {baseline}, with 95% intervals and Holm's correction:")
        shown = tests[["data", "recipe", "difference", "low", "high", "p_adjusted"]]
        formats = {"p_adjusted": "{:.2g}".format}
        click.echo(shown.to_string(index=False, float_format="{:,.1f}".format, formatters=formats))
    measure = ranking["measure"] or study.main_measure
    if ranks := ranks_text(study, measure, ranking["higher_is_better"]):
        click.echo(f"\n{ranks}")
