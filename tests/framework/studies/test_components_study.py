import runpy

import evobn
from tests.support import ROOT, chain_table


def test_the_study_of_the_papers_components_prints_a_row_for_each(tmp_path, capsys):
    script = runpy.run_path(ROOT / "examples" / "papers" / "components_study.py")
    evobn.fit([("a", "b"), ("b", "c")], chain_table(4)).save(tmp_path / "child.bif")
    folders = ["--networks", str(tmp_path), "--out", str(tmp_path / "out")]
    study = script["main"](["--quick", "--workers", "0", *folders])
    assert study.table["error"].isna().all()
    printed = capsys.readouterr().out
    assert all(f"| {recipe} |" in printed for recipe in study.table["recipe"])
