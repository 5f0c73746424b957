"""Runs the manual's examples, and checks their output and its links."""

import io
import re
import shlex
import shutil
from contextlib import redirect_stdout

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from evobn.cli.main import main
from tests.support import ROOT, public

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(
    r"^```(python|bash)\n(.*?)^```(?:\n\n```text\n(.*?)^```)?", re.DOTALL | re.MULTILINE
)
"""An example, and the output that is shown right below it."""
RUNNABLE = [page for page in PAGES if BLOCK.search(page.read_text())]


def survey(rows=300):
    rng = np.random.default_rng(0)

    def chance(probability):
        return rng.random(rows) < probability

    age, smoker = rng.integers(3, size=rows), chance(0.35)
    exercise = chance(0.8 - 0.25 * age)
    pressure = chance(0.25 + 0.3 * age - 0.2 * exercise)
    disease = chance(0.05 + 0.4 * smoker + 0.45 * pressure)
    flags = {"smoker": smoker, "exercise": exercise, "heart_disease": disease}
    flags["chest_pain"] = chance(0.1 + 0.7 * disease)
    table = pd.DataFrame({name: np.where(flag, "yes", "no") for name, flag in flags.items()})
    table.insert(0, "age", np.array(["young", "middle", "old"])[age])
    table.insert(3, "blood_pressure", np.where(pressure, "high", "normal"))
    return table


def output_of(language, code, namespace):
    if language == "python":
        with redirect_stdout(io.StringIO()) as printed:
            exec(code, namespace)  # noqa: S102
        return printed.getvalue()
    printed = ""
    for line in code.replace("\\\n", " ").splitlines():
        if line.startswith("evobn "):
            arguments = shlex.split(line.partition(" > ")[0], comments=True)[1:]
            done = CliRunner().invoke(main, arguments, catch_exceptions=False)
            assert done.exit_code == 0, f"{line}\n{done.output}"
            printed += done.output
    return printed


def wording(output):
    """Its lines without their figures and bars, which may differ between machines."""
    lines = re.sub(r"-?\d[\d,.]*|#+", "#", output).splitlines()
    return [line.split() for line in lines if line.strip()]


def name_of(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize("page", RUNNABLE, ids=name_of)
def test_examples_run_and_print_what_is_shown(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    monkeypatch.setattr("evobn.studies.dispatch.available_cores", lambda: 1)  # one worker to start
    survey().to_csv("survey.csv", index=False)
    shutil.copytree(ROOT / "examples", "examples")
    namespace = {"__name__": "__main__"}
    for language, code, shown in BLOCK.findall(page.read_text()):
        printed = output_of(language, code, namespace)
        assert all(line in wording(printed) for line in wording(shown)), f"{code}\n{printed}"


def test_the_readme_shows_what_is_learnt_from_galtons_heights(tmp_path):
    shown = re.search(r"```console\n.*?\n(.*?)```", PAGES[0].read_text(), re.DOTALL)[1]
    command = f"evobn learn {public('real/galton.txt')} --drop family --out {tmp_path}"
    printed = wording(output_of("bash", command, {}))
    assert all(line in printed for line in wording(shown))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), anchor
