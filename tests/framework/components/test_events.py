"""Events go through pluggy, and a plugin file can be edited between runs."""

import subprocess
import sys

import pluggy
import pytest

import evobn
from evobn.components.hooks import guard
from tests.support import chain_table


def listener(calls, name, **options):
    return type(
        name, (), {"run_started": evobn.hookimpl(lambda _: calls.append(name), **options)}
    )()


def test_hooks_run_in_the_order_that_pluggy_documents():
    calls = []

    class Around:
        @evobn.hookimpl(wrapper=True)
        def run_started(self):
            calls.append("before")
            outcome = yield
            calls.append("after")
            return outcome

    plugins = [
        listener(calls, "first", tryfirst=True),
        Around(),
        listener(calls, "earlier"),
        listener(calls, "later"),
        listener(calls, "last", trylast=True),
    ]
    evobn.learn(chain_table(3, 50), "hill-climb", plugins=plugins)
    assert calls == ["before", "first", "later", "earlier", "last", "after"]


@pytest.mark.parametrize("fails_first", [False, True])
def test_a_wrapper_that_is_merely_installed_cannot_break_the_other_hooks(fails_first):
    class Broken:
        @evobn.hookimpl(wrapper=True)
        def run_started(self):
            if not fails_first:
                yield
            raise KeyError("mine")

    calls, manager = [], pluggy.PluginManager("evobn")
    manager.register(Broken(), "broken")
    guard(*manager.hook.run_started.get_hookimpls(), "run_started", is_installed=True)
    manager.register(listener(calls, "sound"))
    with pytest.warns(evobn.Notice, match="'broken' failed in run_started: KeyError"):
        manager.hook.run_started()
    assert calls == ["sound"]


KERNEL = """
from typing import NamedTuple
import evobn
from evobn.kit import kernel

class Pair(NamedTuple):
    a: int
    b: int

@kernel
def total(pair):
    return pair.a + pair.b

@evobn.hookimpl
def register_operators():
    print(total(Pair(1, 2)))
    return []
"""


def test_a_plugin_file_with_a_kernel_runs_again_after_an_edit(tmp_path, capsys):
    (path := tmp_path / "mine.py").write_text(KERNEL)
    evobn.Catalogue([path])
    assert capsys.readouterr().out.strip() == "3"
    path.write_text(KERNEL.replace("a + pair", "a - pair"))
    command = [sys.executable, "-c", f"import evobn; evobn.Catalogue([{str(path)!r}])"]
    assert subprocess.run(command, capture_output=True, text=True).stdout.strip() == "-1"
