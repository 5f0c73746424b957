"""`evobn demo`."""

from pathlib import Path

import click

import evobn
from evobn.cli.destinations import check_result_folder
from evobn.cli.progress import announcing_compilation
from evobn.cli.summary import deliver, print_result


@click.command("demo")
@click.option("--rows", type=click.IntRange(1), default=5000, show_default=True)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option("--out", type=click.Path(path_type=Path), metavar="DIR", help="Save the result too.")
def command(rows: int, seed: int, out: Path | None) -> None:
    """Sample a known network, learn it back, and compare the two."""
    if out:
        check_result_folder(out)
    with announcing_compilation():
        truth = evobn.demo_network()
        click.echo(f"Learning from {rows:,} rows drawn from a small network about a garden.\n")
        result = evobn.learn(truth.sample(rows, seed=seed), seed=seed)
        if out:
            deliver(result, out)
        else:
            print_result(result)
    errors = evobn.distance(result, truth)
    click.echo(
        f"Against the {len(truth.dag.arcs)} true arcs: {errors.added} added, {errors.deleted} "
        f"missed, and {errors.cpdag} errors in the equivalence class."
    )
