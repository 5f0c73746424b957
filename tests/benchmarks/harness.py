"""What the benchmarks share: timing, peers that may be absent, and tables in Markdown."""

import subprocess
import sys
import tempfile
import time
import warnings
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import evobn
from tests.support import has_bnlearn, run_r

warnings.simplefilter("ignore", evobn.Notice)

# A small process in between, because a child's peak memory starts at its parent's.
MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


@cache
def present(peer):
    """Whether a peer is installed: "bnlearn", or a Python module. An absent one is named."""
    found = has_bnlearn() if peer == "bnlearn" else find_spec(peer) is not None
    if not found:
        print(f"Skipping {peer}, which is not installed.\n")
    return found


def timed(function, *arguments, **options):
    """Call a function, and return its value and the seconds that it took."""
    started = time.perf_counter()
    value = function(*arguments, **options)
    return value, time.perf_counter() - started


def timed_command(*arguments):
    """Run `evobn` in a scratch folder. Return the seconds from start to exit, and the peak MB."""
    command = [sys.executable, "-c", MEASURE, Path(sys.executable).with_name("evobn"), *arguments]
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(list(map(str, command)), cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return tuple(map(float, done.stdout.split()))


def bnlearn_arcs(expression, table, timeout=None):
    """Evaluate an R expression that learns a graph from `d`. Return its arcs and its seconds."""
    seconds, *lines = run_r(
        f"""set.seed(1); began <- Sys.time(); g <- {expression}
        cat(as.numeric(Sys.time() - began, units = "secs"), "\\n")
        write.table(arcs(g), sep = "\\t", quote = FALSE, row.names = FALSE, col.names = FALSE)""",
        timeout,
        d=table,
    ).splitlines()
    return [tuple(line.split("\t")) for line in lines], float(seconds)


def show(title, rows):
    """Print rows, which are dicts, as a Markdown table."""

    def cell(value):
        if isinstance(value, float):
            return f"{value:,.1f}" if abs(value) >= 100 else f"{value:.3g}"
        return "" if value is None else str(value)

    columns = list(dict.fromkeys(key for row in rows for key in row))
    lines = [columns, ["---"] * len(columns), *([cell(r.get(c)) for c in columns] for r in rows)]
    print(
        f"### {title}\n", *(f"| {' | '.join(line)} |" for line in lines), "", sep="\n", flush=True
    )


def main(*sections):
    """Run the sections named on the command line, or all of them."""
    chosen = {section.__name__: section for section in sections}
    for name in sys.argv[1:] or chosen:
        chosen[name]()
