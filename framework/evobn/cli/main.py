"""The entry point. Subcommands import the framework only when they run, so help is instant."""

import gc
import io
import sys
import warnings
from functools import cache, partial
from typing import Any

import click

from evobn.cli.analyses import check, coefficients, effect, independence
from evobn.cli.networks import export, forecast, impute, sample
from evobn.cli.plugins import new_plugin, plugins
from evobn.cli.progress import Status
from evobn.cli.query import query
from evobn.cli.structure import bootstrap, demo, fit, learn, scores
from evobn.cli.studies import compare, study, tune
from evobn.cli.tables import columns
from evobn.errors import EvobnError, Notice, unknown

FOR_ANALYSTS = [demo, columns, learn, check, sample, query, effect, coefficients, impute, forecast]
FOR_GRAPHS = [fit, independence, export, bootstrap, scores]
FOR_RESEARCHERS = [compare, study, tune, plugins, new_plugin]


class Commands(click.Group):
    """Turns evobn's errors and notices into plain lines."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in self.commands:
            raise click.UsageError(unknown("command", cmd_name, self.commands), ctx)
        return self.commands[cmd_name]

    def invoke(self, ctx: click.Context) -> Any:
        with warnings.catch_warnings(), Status() as ctx.obj:
            warnings.simplefilter("default", Notice)
            once = cache(partial(click.echo, err=True))  # two steps may give one notice
            warnings.showwarning = lambda message, *_: once(f"Note: {message}")
            try:
                return super().invoke(ctx)
            except EvobnError as error:
                click.echo(f"Error: {error}", err=True)
            except MemoryError:
                click.echo("Error: This needs more memory than the machine has free.", err=True)
            except BrokenPipeError:
                raise  # click ends quietly when a reader such as `head` has had enough
            except OSError as error:
                place = error.filename or "the output"
                click.echo(f"Error: Cannot use {place}: {error.strerror or error}.", err=True)
                sys.stdout = io.StringIO()  # or Python would try again to write it, as it ends
        raise click.exceptions.Exit(2)


@click.group(
    cls=Commands,
    commands=[*FOR_ANALYSTS, *FOR_GRAPHS, *FOR_RESEARCHERS],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="evobn")
def main() -> None:
    """Learn Bayesian networks from tables, by evolution."""
    # Importing makes many objects that all stay, and searching them for garbage takes 0.15 s.
    gc.set_threshold(50_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for names that cp1252 lacks
