"""Graphs outside a learnt one's class that fit almost as well, with the cause in another place.

Where two paths nearly cancel, a search can settle directions on next to no evidence.
"""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from evobn.analysis.effects.setting import Setting
from evobn.engine.assessment import score
from evobn.engine.evolution import learn
from evobn.errors import EvobnError, Notice
from evobn.graphs.adjustment import causal_nodes
from evobn.graphs.constraints import Constraints
from evobn.graphs.dag import Arc, Dag
from evobn.graphs.equivalence import Pdag, cpdag
from evobn.graphs.named import named_arcs

MARGIN = 2.0
"""A rival scores no further below the learnt graph: odds of about 7 to 1."""
MOST_VARIABLES = 8


def rivals(setting: Setting, cause: int, outcome: int) -> Iterator[Pdag]:
    """Turn each of the cause's settled arcs in turn, and learn the arcs around it again."""
    dag, rules = setting.dag, setting.knowledge
    if rules is None:
        return
    near = _nearest(dag, [cause, outcome], ~setting.data.is_given)
    turned = [(b, a) for a, b in dag.arcs if cause in (a, b) and a in setting.pdag.parents[b]]
    turned += [] if causal_nodes(dag, cause, outcome) else [(cause, outcome)]
    tried = [arc for arc in dict.fromkeys(turned) if rules.allowed[arc] and near.issuperset(arc)]
    for arc in tried:
        # The turned arc may clash with the knowledge, or close a cycle further off.
        with suppress(EvobnError):
            if (found := _relearnt(setting, rules, near, arc)) is not None:
                yield cpdag(found, rules)


def _nearest(dag: Dag, ends: Iterable[int], is_free: np.ndarray) -> set[int]:
    joined, found = dag.matrix() | dag.matrix().T, [v for v in ends if is_free[v]]
    for variable in found:  # the list grows as it is read
        found += [v for v in np.flatnonzero(joined[variable] & is_free).tolist() if v not in found]
        if len(found) >= MOST_VARIABLES:
            break
    return set(found[:MOST_VARIABLES])


def _relearnt(setting: Setting, rules: Constraints, near: set[int], arc: Arc) -> Dag | None:
    """The best graph that has `arc` and differs only among the `near`, if it is a rival."""
    dag, names = setting.dag, setting.names
    own = [(a, b) for a, b in dag.arcs if b in near]
    kept = [(a, b) for a, b in own if a not in near or a in rules.required.parents[b]]
    used = sorted(near.union(*own))
    barred = [
        (a, b)
        for a in used
        for b in used
        if not ({a, b} <= near and rules.allowed[a, b]) and (a, b) not in kept
    ]
    table = replace(setting.data.having(used).select(used), timing=None, timeline=None)
    with warnings.catch_warnings(action="ignore", category=Notice):
        found = learn(
            table,
            required=named_arcs([*kept, arc], names),
            forbidden=named_arcs(barred, names),
            max_parents=rules.max_parents,
            threads=1,
        )
        if not found.score >= score(named_arcs(own, names), table) - MARGIN:
            return None
    arcs = [(names.index(a), names.index(b)) for a, b in found.arcs]
    return Dag.from_arcs(len(dag), [*arcs, *((a, b) for a, b in dag.arcs if b not in near)])
