"""Tells the user what a long command is doing, on standard error."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click


def progress_bar(label: str, unit: str, total: int | None = None) -> Any:
    """A tqdm bar that shows only on a terminal, and only if the work lasts."""
    from tqdm import tqdm

    return tqdm(desc=label, unit=f" {unit}", total=total, delay=0.5, leave=False, disable=None)


@contextmanager
def announcing_compilation() -> Iterator[None]:
    """Say so, once, if Numba has to compile a kernel that is not in its cache."""
    from numba.core import event

    class Announcer(event.Listener):
        has_spoken = False

        def on_start(self, _event: object) -> None:
            if not self.has_spoken:
                click.echo("Compiling kernels for this machine. Later runs skip this.", err=True)
            self.has_spoken = True

        def on_end(self, _event: object) -> None:
            pass

    with event.install_listener("numba:compile", Announcer()):
        yield
