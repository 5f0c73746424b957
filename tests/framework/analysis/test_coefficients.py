"""Standard errors of coefficients, against statsmodels'."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import evobn
from evobn.cli.main import main

smf = pytest.importorskip("statsmodels.formula.api")
ARCS = [("x", "y"), ("sex", "y")]


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    x, sex = rng.normal(5, 2, 800), rng.choice(["f", "m"], 800)
    return pd.DataFrame(
        {"sex": sex, "x": x, "y": 0.5 * x + (sex == "m") - 3 + rng.normal(size=800)}
    )


def as_statsmodels(found):
    return found.loc[["(intercept)", "sex = m", "x"]].to_numpy().T


def test_a_regression(table, tmp_path):
    table.to_csv(tmp_path / "t.csv", index=False)
    result, ols = evobn.assess(ARCS, tmp_path / "t.csv"), smf.ols("y ~ sex + x", table).fit()
    found = evobn.coefficients(result, None, "y")
    assert as_statsmodels(found) == pytest.approx(np.array([ols.params, ols.bse]), rel=1e-5)
    result.save(tmp_path / "found")
    done = CliRunner().invoke(main, ["coefficients", str(tmp_path / "found"), "y"])
    assert f"{ols.bse.x:.4g}" in done.stdout


def test_rows_in_groups(table):
    table = table.assign(unit=np.arange(800) // 20)
    ols = smf.ols("y ~ sex + x", table).fit(cov_type="cluster", cov_kwds={"groups": table.unit})
    found = evobn.coefficients(evobn.fit(ARCS, table.drop(columns="unit")), table, "y", unit="unit")
    assert as_statsmodels(found)[1] == pytest.approx(ols.bse.to_numpy(), rel=2e-3)


def test_a_logistic_regression(table):
    noises = np.random.default_rng(1).gumbel(size=(3, 800))
    codes = (noises + np.array([0 * table.x, table.y / 3, 1 - table.x / 4])).argmax(axis=0)
    logit = smf.mnlogit("y ~ sex + x", table.assign(y=codes)).fit(disp=False)
    table = table.assign(y=np.array(list("abc"))[codes])
    found = evobn.coefficients(evobn.fit(ARCS, table), table, "y")
    for place, state in enumerate("bc"):
        assert as_statsmodels(found.loc[state])[1] == pytest.approx(logit.bse[place], rel=0.01)


def test_ordered_states_share_their_slope_and_its_error(table):
    noises = np.random.default_rng(1).gumbel(size=(3, 800))
    table = table.assign(y=(noises + np.outer(range(3), table.x - 5) / 3).argmax(axis=0))
    network = evobn.fit([("x", "y")], table, ordered={"y": [0, 1, 2]})
    found = evobn.coefficients(network, table, "y")
    assert found.loc["2", "x"].to_numpy() == pytest.approx(2 * found.loc["1", "x"].to_numpy(), 1e-3)
