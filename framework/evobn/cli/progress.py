"""Tells the user what a long command is doing, on standard error."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import Any

import click

FIRST_REPORT, LONGEST_SILENCE = 3.0, 30.0
"""In seconds. The pauses between reports double from the one to the other."""


class Status:
    """What the running command is doing. A thread reports it, however long one step takes."""

    def __init__(self) -> None:
        self.began = perf_counter()
        self.activity: str | None = "Working"
        self.bar: Any = None
        self._ended = threading.Event()
        self._reporter = threading.Thread(target=self._report, daemon=True)

    def __enter__(self) -> "Status":
        self._reporter.start()
        return self

    def __exit__(self, *_error: object) -> None:
        self._ended.set()
        self._reporter.join()

    def _report(self) -> None:
        pause = FIRST_REPORT
        while not self._ended.wait(pause):
            pause = min(2 * pause, LONGEST_SILENCE)
            if (bar := self.bar) is not None and not bar.disable:
                bar.refresh()
            elif self.activity:
                click.echo(f"[{perf_counter() - self.began:.0f} s] {self.activity}", err=True)


def status() -> Status:
    return click.get_current_context().ensure_object(Status)


def doing(activity: str | None) -> None:
    """Name the step that begins now. `None` keeps quiet, as while the output is printed."""
    status().activity = activity


def say(*lines: object) -> None:
    """Print a command's answer, which no report of progress then breaks into."""
    doing(None)
    for line in lines:
        click.echo(line)


@contextmanager
def counting(label: str, unit: str) -> Iterator[Callable[..., None]]:
    """Work that can be counted: a bar on a terminal, and a line now and then anywhere else."""
    from tqdm import tqdm

    def report(done: int, total: int | None, remark: str = "") -> None:
        bar.total = total
        bar.set_postfix_str(remark, refresh=False)
        bar.update(done - bar.n)
        amount = f"{done:,} of {total:,}" if total else f"{done:,}"
        doing(f"{label}: {amount} {unit}{', ' * bool(remark)}{remark}")

    with tqdm(desc=label, unit=f" {unit}", delay=0.5, leave=False, disable=None) as bar:
        status().bar = bar
        doing(label)
        yield report
