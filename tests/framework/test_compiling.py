"""Kernels run wherever evobn is installed."""

import gc
import runpy
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numba
import numpy as np
import pytest
from numba.core import caching

from evobn.kit import by_reference, subroutine
from tests.installing import install

SOURCE = """
from evobn.kit import kernel, subroutine

@subroutine
def times(x, factor):
    return factor * x

@kernel
def twice(x):
    return times(x, 2)
"""


@pytest.fixture
def twice(tmp_path):
    """Defines the kernel afresh, as a new process would."""
    (tmp_path / "mine.py").write_text(SOURCE)
    return lambda: runpy.run_path(str(tmp_path / "mine.py"), run_name=__name__)["twice"]


def overwritten_code(content):
    start = content.index(b"\x7fELF") + 64 if b"\x7fELF" in content else len(content) // 2
    return content[:start] + b"\xcc" * 400 + content[start + 400 :]


@pytest.mark.parametrize(
    ("ending", "damage"),
    [("nbi", lambda _: b"junk"), ("nbc", lambda content: content[:99]), ("nbc", overwritten_code)],
)
def test_a_damaged_cache_is_mended(twice, ending, damage):
    first = twice()
    assert first(2) == 4
    (file,) = Path(first.stats.cache_path).glob(f"mine.*.{ending}")
    file.write_bytes(damage(file.read_bytes()))
    again, mended = twice(), twice()
    assert (again(3), mended(4)) == (6, 8)
    assert (len(again.stats.cache_hits), len(mended.stats.cache_hits)) == (0, 1)


def test_no_folder_need_be_writable(twice, monkeypatch):
    def refuse(_locator):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", refuse)
    kernel = twice()
    assert (kernel(2), kernel.stats.cache_path) == (4, None)


def test_a_subroutine_serves_any_caller_and_any_types():
    @subroutine
    def first(values, scale):
        if not len(values):
            raise ValueError("empty")
        return values[0] * scale

    @numba.njit
    def caller(values):
        return first(values, 2), first(values, scale=0.5)

    assert caller(np.array([3])) == caller.py_func(np.array([3])) == (6, 1.5)
    with pytest.raises(ValueError, match="empty"):
        caller(np.array([], np.int64))


class Shift(NamedTuple):
    by: float


class Shifted(NamedTuple):
    values: np.ndarray
    shift: Shift


def test_a_subroutine_reads_and_writes_through_a_reference():
    @subroutine
    def move(shifted):
        shifted.values[0] += shifted.shift.by

    @numba.njit
    def caller(shifted):
        move(by_reference(shifted))
        return by_reference(shifted).values

    shifted = Shifted(np.ones(2), Shift(0.5))
    assert [caller(shifted)[0], caller.py_func(shifted)[0]] == [1.5, 2]


def test_garbage_is_collected_again_after_a_kernel_fails_to_compile(twice):
    with pytest.raises(numba.TypingError):
        twice()(None)
    assert gc.isenabled()


@pytest.mark.parametrize(
    "change",
    [
        "numba.version_info = numba.version_info._replace(short=(9, 0))",
        "del numba.core.codegen.JITCodeLibrary, numba.core.caching.FunctionCache",
    ],
)
def test_kernels_are_plain_on_a_numba_whose_internals_differ(tmp_path, change):
    ask = "import evobn.compiling as c; print(twice(2), times(2, 3), c.linker)"
    source = SOURCE.replace("evobn.kit", "evobn.compiling")
    (tmp_path / "mine.py").write_text(
        f"import numba; numba.njit(lambda: 0)()\n{change}{source}{ask}"
    )
    done = subprocess.run([sys.executable, tmp_path / "mine.py"], capture_output=True, text=True)
    assert done.stdout.split() == ["4", "6", "None"], done.stderr


PROJECT = {
    "pyproject.toml": """
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"
[project]
name = "doubler"
version = "VERSION"
""",
    "doubler/__init__.py": """
from doubler.outer import outer
from evobn.compiling import kernel

@kernel
def score(x):
    return outer(x)
""",
    "doubler/outer.py": """
from doubler import inner
from evobn.compiling import subroutine

@subroutine
def outer(x):
    return inner.times(x)
""",
    "doubler/inner.py": """
from evobn.compiling import subroutines

@subroutines(fastmath={"nsz", "arcp", "contract", "reassoc"})
def times(x):
    return x * VERSION
""",
}


def test_a_kernel_follows_an_upgrade_of_another_file(tmp_path):
    ask = "from doubler import score; print(score(10), len(score.stats.cache_hits))"
    for version in "23":
        for name, text in PROJECT.items():
            (path := tmp_path / "project" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text.replace("VERSION", version))
        python = install(tmp_path / "project", tmp_path / "installed")
        assert python("-c", ask).stdout.split() == [f"{version}0", "0"]
    assert python("-c", ask).stdout.split() == ["30", "1"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("FACTOR = 2", "FACTOR = 3"),
        ("np.array([1])", "np.array([2])"),
        ("+ x", "+ 2 * x"),
        ("step=0", "step=1"),
    ],
)
def test_a_kernel_follows_constants_and_kernels_of_other_files(tmp_path, before, after):
    other = """
import numpy as np
from evobn.kit import kernel
FACTOR = 2
OFFSETS = np.array([1])
def plain(x, step=0):
    return FACTOR * OFFSETS[0] + x + step
inner = kernel(plain)
"""
    (tmp_path / "mine.py").write_text("@kernel\ndef outer(x):\n    return inner(x)\n")
    for text in other, other.replace(before, after):
        names = {}
        exec(text, names)  # noqa: S102
        outer = runpy.run_path(str(tmp_path / "mine.py"), names, __name__)["outer"]
        assert outer(5) == names["plain"](5)
