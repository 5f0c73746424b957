"""False and true links on tables whose rows belong together.

Each table has six columns, `a` to `f`, whose units have correlated levels. The yardstick is the
same table drawn without levels, copies or IDs, and read as independent rows. With static
columns, it is the table of the units' means.
"""

import argparse
import warnings
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

import evobn

NAMES = list("abcdef")


@dataclass(frozen=True)
class Kind:
    units: int = 30
    rows: int = 10
    slope: float = 0.4
    states: int = 0
    lags: int = 0
    memory: float = 0.0
    is_skewed: bool = False
    is_curved: bool = False
    static: str = ""
    copies: int = 1
    holes: float = 0.0
    spread: float = 0.0
    trending: str = ""
    """Further columns, linked to nothing, in which each unit has its trend."""

    def table(self, seed, is_linked, is_plain):
        """With links, a -> b -> c and d -> e. With lags they take a step."""
        rng, start = np.random.default_rng(seed), 30
        shape = (self.units, self.rows + start)
        levels = rng.normal(size=(6, self.units, 1)) + rng.normal(size=(self.units, 1))
        levels *= (
            0 if (is_plain and not self.static) or self.rows == 1 else 0.7 if self.states else 1.5
        )
        x = np.array([*self._chain(levels, shape, seed, is_linked)])[..., start:]
        if self.static and is_plain:
            return self._frame(x.mean(axis=2))
        if self.spread and not is_plain:
            x *= np.exp(self.spread * rng.normal(size=(self.units, 1)))
        frame = self._frame(x).mask(rng.random((x[0].size, 6)) < self.holes)
        for name in self.trending:
            trends = np.outer(rng.normal(size=self.units), np.linspace(-2, 2, self.rows))
            frame[name] = trends.ravel() * (not is_plain) + rng.normal(0, 0.5, len(frame))
        if self.rows == 1:
            return frame.loc[frame.index.repeat(1 if is_plain else self.copies)]
        return frame.assign(who=np.arange(self.units).repeat(self.rows))

    def _chain(self, levels, shape, seed, is_linked):
        rng, before = np.random.default_rng([seed, 1]), None
        for name, level in zip(NAMES, levels, strict=True):
            x = rng.normal(size=shape)
            if name in self.static:
                x = x[:, -1:].repeat(shape[1], axis=1)
            if is_linked and name in "bce":
                cause = np.roll(before, self.lags, axis=1)
                x += self.slope * (np.abs(cause) if self.is_curved else cause)
            for step in range(1, shape[1]):
                x[:, step] += self.memory * x[:, step - 1]
            x += 0 if self.static and (name in self.static or name in "be") else level
            if self.states:
                x = np.digitize(x, [0] if self.states == 2 else [-0.6, 0.6]).astype(float)
            before = x - (self.states - 1) / 2 if self.states else x
            yield x

    def _frame(self, x):
        frame = pd.DataFrame(dict(zip(NAMES, x.reshape(6, -1), strict=True)))
        if self.states:
            return frame.map(lambda state: "uvw"[int(state)])
        return np.exp(frame) if self.is_skewed else frame


PANEL = Kind(150, 12, 0.15, lags=1)
KINDS = {
    "30 people, 10 visits": Kind(slope=0.3),
    "200 people, 2 visits": Kind(200, 2, 0.35),
    "5 units, 100 rows": Kind(5, 100, 0.25),
    "levels that multiply": Kind(slope=0.3, is_skewed=True),
    "units that differ in spread": Kind(slope=0.3, spread=0.4),
    "curved links": Kind(slope=0.6, is_curved=True),
    "a tenth of the cells missing": Kind(holes=0.1),
    "visits that follow the last": Kind(30, 20, 0.2, memory=0.6),
    "three more columns with trends": Kind(40, 20, 0.2, trending="xyz"),
    "two states": Kind(60, 10, 1.0, states=2),
    "three states": Kind(60, 10, 0.7, states=3),
    "static a, b and d": Kind(60, 10, 0.7, static="abd"),
    "150 firms, 12 years, lags": PANEL,
    "the same, with memory": replace(PANEL, memory=0.6),
    "500 firms, 4 years, lags": replace(PANEL, units=500, rows=4),
    "the same, short with memory": replace(PANEL, units=500, rows=4, memory=0.5),
    "a panel of two states": replace(PANEL, states=2, slope=0.5),
    "100 rows, five times": Kind(100, 1, 0.5, copies=5),
}


def links(kind, seed, is_linked, is_plain, recipe, is_ignored=False, **options):
    """How many false links are learnt, and which share of the true ones."""
    table = kind.table(seed, is_linked, is_plain)
    if is_plain or is_ignored:
        table = _lagged(table) if kind.lags else table.drop(columns="who", errors="ignore")
        options |= {"independent": True, "forbidden": _into_the_past(table)}
    elif "who" in table:
        options |= {"unit": "who", "lags": kind.lags}
    arcs = evobn.learn(table, recipe, threads=1, **options).arcs
    found, past = {frozenset(arc) for arc in arcs}, "_lag1" * kind.lags
    true = {frozenset((a + past, b)) for a, b in ("ab", "bc", "de") if is_linked}
    own = {frozenset((name + past, name)) for name in NAMES if kind.memory}
    if kind.static and is_plain:  # the means of `c` and `f` do go together
        own.add(frozenset("cf"))
    return len(found - true - own), len(found & true) / 3


def _lagged(table):
    past = table.groupby("who").shift().add_suffix("_lag1")
    return table.drop(columns="who").join(past).dropna()


def _into_the_past(table):
    return [(a, b) for a in table for b in table if b.endswith("_lag1") and a != b]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recipe", default="memetic")
    parser.add_argument("--score")
    parser.add_argument("--seeds", type=int, nargs=2, default=(100, 140))
    parser.add_argument("--only", nargs="*", default=[""], help="Words in the kinds' names.")
    asked = parser.parse_args()
    options = {"score": asked.score} if asked.score else {}
    warnings.simplefilter("ignore", evobn.Notice)
    print("| Table | Units ignored | False, unrelated | False, linked | True found |")
    for name, kind in KINDS.items():
        if any(word in name for word in asked.only):
            cells = [(linked, plain, asked.recipe) for linked in (0, 1) for plain in (0, 1)]
            cells.append((0, 0, asked.recipe, True))
            seeds = range(*asked.seeds)
            found = [[links(kind, seed, *cell, **options) for cell in cells] for seed in seeds]
            false, true = np.mean(found, axis=0).T
            print(
                f"| {name} | {false[4]:.1f} | {false[0]:.2f} ({false[1]:.2f}) "
                f"| {false[2]:.2f} ({false[3]:.2f}) | {true[2]:.0%} ({true[3]:.0%}) |",
                flush=True,
            )


if __name__ == "__main__":
    main()
