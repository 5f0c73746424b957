"""Tells the user what a long command is doing, on standard error."""

import threading
from contextlib import AbstractContextManager
from functools import cache, partial
from time import perf_counter
from typing import Any

import click

from evobn.clock import listener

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
    """That of the running command."""
    return click.get_current_context().ensure_object(Status)


def doing(activity: str | None) -> None:
    """Name the step that begins now. `None` keeps quiet, as while the output is printed."""
    status().activity = activity


class Progress:
    """Work that can be counted: a bar on a terminal, and a line now and then anywhere else."""

    def __init__(self, label: str, unit: str) -> None:
        from tqdm import tqdm

        self._label, self._unit = label, unit
        self._bar = tqdm(desc=label, unit=f" {unit}", delay=0.5, leave=False, disable=None)

    def __enter__(self) -> "Progress":
        status().bar = self._bar
        doing(self._label)
        return self

    def __exit__(self, *_error: object) -> None:
        self._bar.close()

    def __call__(self, done: int, total: int | None, remark: str = "") -> None:
        """Note how much is done."""
        self._bar.total = total
        self._bar.set_postfix_str(remark, refresh=False)
        self._bar.update(done - self._bar.n)
        amount = f"{done:,} of {total:,}" if total else f"{done:,}"
        doing(f"{self._label}: {amount} {self._unit}{', ' * bool(remark)}{remark}")


def announcing_compilation() -> AbstractContextManager[None]:
    """Say so, once, if Numba has to compile a kernel that is not in its cache."""
    from numba.core import event

    message = "Compiling code for its first use, which can take a minute."
    once = cache(partial(click.echo, message, err=True))
    return event.install_listener("numba:compile", listener(once))
