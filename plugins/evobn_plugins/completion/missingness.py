"""Tells the user where being missing depends on another column."""

from dataclasses import replace

import numpy as np

from evobn import Run, Variable
from evobn.kit import MISSING, Counter, Queries
from evobn_plugins.independence import G

FALSE_ALARMS = 0.01
"""The share of tables with holes at random that get the notice, however wide they are."""
MOST_PAIRS = 600_000
MOST_NAMED = 5


def notice_holes_not_at_random(run: Run) -> None:
    """Name each column whose holes follow another's states, with the one that they follow most."""
    table = run.table
    size, is_hole = len(table.variables), table.codes == MISSING
    holey = np.argsort(-is_hole.sum(axis=1), kind="stable")[: table.has_holes.sum()]
    holey = holey[: MOST_PAIRS // size]
    flagged = replace(
        table,
        variables=table.variables + (Variable("is missing", ("no", "yes")),) * len(holey),
        codes=np.concatenate([table.codes, is_hole[holey]]),
    )
    queries = Queries.of([(size + flag, ()) for flag in range(len(holey))])._replace(
        groups=np.arange(len(holey)).repeat(size), added=np.tile(np.arange(size), len(holey))
    )
    counter = Counter(flagged, run.settings.threads, run.clock.check)
    statistic, _, p, informative = G().measure(queries, counter).T.reshape(4, -1, size)
    is_sure = (informative > 0) & (p < FALSE_ALARMS / p.size)
    strength = np.where(is_sure, statistic, 0)
    pairs = [
        f"{table.names[holey[flag]]!r} on {table.names[strength[flag].argmax()]!r}"
        for flag in np.argsort(-strength.max(axis=1), kind="stable")
        if is_sure[flag].any()
    ]
    if pairs:
        rest = f", and {len(pairs) - MOST_NAMED} more" if len(pairs) > MOST_NAMED else ""
        run.notice(
            f"Whether a cell is missing depends on another column: {', '.join(pairs[:MOST_NAMED])}"
            f"{rest}. Holes are taken to say nothing of their own values. If they do, make missing "
            "a state of those columns with --missing-as-state (missing_as_state= in Python)."
        )
