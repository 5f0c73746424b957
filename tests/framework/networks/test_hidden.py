"""Hidden variables, against plain EM and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.special import expit

import evobn
from evobn.cli.main import main

pytestmark = pytest.mark.filterwarnings("ignore::evobn.Notice", "error::RuntimeWarning")
CHANCES = np.array([[0.9, 0.8, 0.85, 0.2, 0.75], [0.15, 0.2, 0.1, 0.8, 0.3]])


def latent_class(rows=600, seed=0):
    rng = np.random.default_rng(seed)
    classes = 1 * (rng.random(rows) < 0.35)
    return pd.DataFrame(
        1 * (rng.random((rows, 5)) < CHANCES[classes]), columns=list("abcde")
    ), classes


def star(names):
    return [("h", name) for name in names]


def plain_em(table):
    """From the truth. Holes are left out of the products."""
    ones, zeros = 1.0 * (table == 1).to_numpy(), 1.0 * (table == 0).to_numpy()
    prior, chances = np.array([0.65, 0.35]), CHANCES
    for _ in range(300):
        joint = prior * np.exp(ones @ np.log(chances.T) + zeros @ np.log(1 - chances.T))
        shares = joint / joint.sum(axis=1, keepdims=True)
        prior, chances = shares.mean(axis=0), shares.T @ ones / (shares.T @ (ones + zeros))
    return prior, chances, np.log(joint.sum(axis=1)).sum()


def agreement(network, table, classes):
    return np.mean(network.posteriors(table, "h").to_numpy().argmax(axis=1) == classes)


@pytest.mark.parametrize("holes", [0, 0.2])
def test_a_latent_class_equals_plain_em(holes):
    table, _ = latent_class()
    table = table.mask(np.random.default_rng(1).random(table.shape) < holes)
    prior, chances, likelihood = plain_em(table)
    network = evobn.fit(star(table), table, smoothing=0, hidden={"h": 2})
    assert network.query("h").to_numpy() == pytest.approx(prior, abs=1e-3)
    assert pytest.approx(chances, abs=1e-3) == np.array([network.table(v)["1"] for v in table]).T
    assert network.log_likelihood(table) == pytest.approx(likelihood, abs=1e-2)
    bic = evobn.score(star(table), table, "bic", hidden={"h": 2})
    assert bic == pytest.approx(likelihood - 11 / 2 * np.log(len(table)), abs=0.05)


def test_frequency_weights_count_as_rows():
    table, _ = latent_class()
    counted = table.value_counts().reset_index()
    network = evobn.fit(star(table), counted, 0, hidden={"h": 2}, frequency_weights="count")
    assert network.log_likelihood(table) == pytest.approx(plain_em(table)[2], abs=1e-2)
    assert set(evobn.learn(counted, hidden={"h": 2}, frequency_weights="count").arcs) == set(
        star(table)
    )


@pytest.mark.parametrize(("covariance", "arcs"), [("diag", []), ("full", [("x", "y")])])
def test_a_gaussian_mixture_equals_scikit_learn(covariance, arcs):
    mixture = pytest.importorskip("sklearn.mixture")
    rng = np.random.default_rng(0)
    classes = rng.choice(3, 600, p=[0.5, 0.3, 0.2])
    noise = rng.normal(size=(600, 2)) * np.array([[1, 0.6], [0.5, 1], [0.8, 0.5]])[classes]
    noise[:, 1] += np.array([0.8, 0, -0.8])[classes] * noise[:, 0]
    table = pd.DataFrame(np.array([[0, 0], [4, -1], [-1, 5]])[classes] + noise, columns=["x", "y"])
    theirs = mixture.GaussianMixture(3, covariance_type=covariance, tol=1e-8, random_state=0)
    order = np.argsort(-theirs.fit(table).weights_)
    ours = evobn.fit(star(table) + arcs, table, smoothing=0, hidden={"h": 3})
    assert ours.log_likelihood(table) == pytest.approx(theirs.score(table) * 600, abs=0.01)
    shares = theirs.predict_proba(table)[:, order]
    assert ours.posteriors(table, "h").to_numpy() == pytest.approx(shares, abs=0.01)
    assert ours.query("y", {"h": 3}).mean() == pytest.approx(theirs.means_[order[2], 1], abs=0.01)


def mixed(rows=500):
    rng = np.random.default_rng(0)
    table, classes = latent_class(rows)
    table = table[["a", "b"]].assign(x=3 * classes + rng.normal(size=rows))
    table["y"] = -2 * classes + rng.normal(size=rows) * (1 + classes)
    table["z"] = table.y + rng.normal(size=rows)
    return table.assign(other=rng.normal(size=rows)), classes


@pytest.mark.usefixtures("no_sampler")
def test_learning_finds_children_of_both_kinds_and_saves_them(tmp_path):
    table, classes = mixed()
    table.to_csv(path := tmp_path / "table.csv", index=False)
    done = CliRunner().invoke(
        main, ["learn", str(path), "--hidden", "h=2", "--out", str(tmp_path / "o")]
    )
    assert done.exit_code == 0, done.output
    result = evobn.load(tmp_path / "o")
    assert set(result.arcs) == {*star("abxy"), ("y", "z")}
    assert agreement(result.network, table, classes) > 0.95
    assert result.score == pytest.approx(evobn.score(result.arcs, table, hidden={"h": 2}))
    assert result.training_data().names[-1] == "h"


@pytest.mark.parametrize("recipe", ["hill-climb", "pc", "exact"])
def test_any_recipe_learns_the_latent_class(recipe):
    table, classes = latent_class()
    result = evobn.learn(table, recipe, hidden={"h": 2})
    assert set(result.arcs) == set(star(table))
    assert agreement(result.network, table, classes) > 0.9


def test_a_hidden_variable_that_explains_nothing_is_said_to():
    table = pd.DataFrame(np.random.default_rng(0).integers(2, size=(300, 3)), columns=list("abc"))
    assert "no reason for the hidden 'h'" in " ".join(evobn.learn(table, hidden={"h": 2}).notices)


def test_only_a_hidden_variable_that_the_table_supports_has_likely_arcs():
    noise = pd.DataFrame(np.random.default_rng(3).normal(size=(300, 4)), columns=list("abcd"))
    unsupported = evobn.learn(noise, hidden={"h": 2})
    assert unsupported.arcs
    assert "h" not in set(unsupported.probabilities["from"])
    table, _ = latent_class()
    assert set(evobn.learn(table, hidden={"h": 2}).firm) == set(star(table))


def test_a_skewed_child_does_not_take_the_states_from_a_real_class():
    table, classes = latent_class()
    table = table[["a", "b", "c"]].assign(wait=np.random.default_rng(1).exponential(size=600))
    assert agreement(evobn.fit(star(table), table, hidden={"h": 2}), table, classes) > 0.88


def test_the_skew_of_one_column_is_no_reason_for_groups_but_two_modes_are():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.exponential(size=600), "coin": rng.random(600) < 0.5})
    skewed = evobn.learn(table, hidden={"h": 2})
    assert skewed.arcs == []
    assert "no reason for the hidden 'h'" in " ".join(skewed.notices)
    table["x"] = 4 * (rng.random(600) < 0.4) + rng.normal(size=600)
    assert evobn.learn(table, hidden={"h": 2}).arcs == [("h", "x")]


def test_two_categories_are_said_not_to_identify_it():
    with pytest.warns(evobn.Notice, match="'h' has too few children"):
        evobn.fit(star("ab"), latent_class(100)[0], hidden={"h": 2})


def test_a_logistic_child_and_a_hole_in_a_parent():
    rng = np.random.default_rng(0)
    table, classes = latent_class(800)
    table = table[["a", "b", "c"]].assign(x=2 * classes + rng.normal(size=800))
    table["s"] = rng.random(800) < expit(table.x * (2 - 4 * classes) + 4 * classes)
    table["x"] = table.x.mask(rng.random(800) < 0.1)
    network = evobn.fit([*star(table), ("x", "s")], table, hidden={"h": 2})
    for state, truth in ("1", expit(1)), ("2", expit(3)):
        assert network.query("s", {"h": state, "x": 0.5}).iloc[1] == pytest.approx(truth, abs=0.08)


def test_holes_in_a_parent_that_depend_on_its_child_are_summed_out():
    rng = np.random.default_rng(0)
    classes, noise = rng.random(1000) < 0.4, rng.normal(size=(3, 1000))
    whole = pd.DataFrame({"x": 2.5 * classes + noise[0], "w": 1.5 * classes + noise[1]})
    whole["y"] = whole.x - 2 * classes + 0.7 * noise[2]
    holey = whole.assign(x=whole.x.mask(rng.random(1000) < np.where(whole.y > 0.3, 0.7, 0.1)))
    best, found = (
        evobn.fit([*star(whole), ("x", "y")], table, hidden={"h": 2}).log_likelihood(whole)
        for table in (whole, holey)
    )
    assert found > best - 25


def test_required_arcs_give_it_a_parent():
    required = [("other", "h"), ("h", "x")]
    arcs = evobn.learn(mixed(300)[0], hidden={"h": 2}, required=required).arcs
    assert {*required, ("h", "a"), ("h", "y")} <= set(arcs)


@pytest.mark.parametrize(
    ("hidden", "message"),
    [
        ({"a": 2}, "'a' is a column"),
        ({"h": 1}, "hidden.*h"),
        ({"h": 20, "g": 20}, "'h', 'g' have 400 combinations"),
        ({"h": 40}, "'h' has 40 states"),
        (["h"], "hidden"),
    ],
)
def test_bad_declarations_are_refused(hidden, message):
    with pytest.raises(evobn.EvobnError, match=message):
        evobn.fit([], latent_class(30)[0], hidden=hidden)
