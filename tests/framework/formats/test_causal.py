"""Graphs for DoWhy and dagitty. The manual's examples run where those tools are installed."""

import re
import shutil
import subprocess

import networkx as nx
import pandas as pd
import pytest
from click.testing import CliRunner

import evobn
from evobn.cli.main import main
from tests.support import ROOT

ARCS = [("the offer", "training"), ("habit", "training"), ("habit", "wäge")]
SECTION = (ROOT / "docs/analysts/effects.md").read_text().split("## Instruments")[1]


def examples(*languages):
    return re.findall(rf"^```(?:{'|'.join(languages)})\n(.*?)^```", SECTION, re.S | re.M)


def run(codes):
    setup = "import numpy as np, pandas as pd, evobn; rng = np.random.default_rng(0)"
    exec("\n".join([setup, *codes]), {})  # noqa: S102


def test_a_table_of_arcs_is_exported(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(ARCS, columns=["from", "to"]).to_csv("arcs.csv", index=False)
    assert CliRunner().invoke(main, "export arcs.csv g.gml g.dagitty").exit_code == 0
    assert set(nx.read_gml("g.gml").edges) == set(evobn.to_dowhy(ARCS).edges) == set(ARCS)
    text = (tmp_path / "g.dagitty").read_text("utf-8")
    assert set(re.findall(r'"(.*)" -> "(.*)"', text)) == set(ARCS)
    assert re.findall(r'"(.*)" \[latent]', evobn.to_dagitty(ARCS, ["habit"])) == ["habit"]


@pytest.mark.filterwarnings("ignore")
def test_dowhy_uses_the_instrument(tmp_path, monkeypatch, capsys):
    pytest.importorskip("dowhy")
    monkeypatch.chdir(tmp_path)
    run(examples("python", "py"))
    assert capsys.readouterr().out.split()[-1] == "2.0"


def test_dagitty_finds_the_instrument(tmp_path, monkeypatch):
    if not shutil.which("Rscript"):
        pytest.skip("R is not installed")
    monkeypatch.chdir(tmp_path)
    run(examples("python"))
    done = subprocess.run(["Rscript", "-e", *examples("r")], capture_output=True, text=True)
    if "no package called" in done.stderr:
        pytest.skip("dagitty is not installed")
    assert done.stdout.split() == ["offer"]
