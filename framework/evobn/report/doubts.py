"""What a result is unsure of, for the summary and the report alike."""

from collections import Counter
from collections.abc import Hashable

from evobn.findings import Findings
from evobn.graphs.weighted import FIRM

LIKELY, FEW_TIERS = 0.5, 3


def lacking(result: Findings, least: float = LIKELY) -> list[tuple[Hashable, Hashable, float]]:
    """The pairs that are so likely to be joined, and that the graph lacks, likeliest first."""
    if not result.sureness:
        return []
    seen, pairs, shares = set(map(frozenset, result.arcs)), [], result.probabilities
    for a, b, joined in shares.loc[shares["joined"] >= least, ["from", "to", "joined"]].to_numpy():
        if frozenset((a, b)) not in seen:
            seen.add(frozenset((a, b)))
            pairs.append((a, b, joined))
    return pairs


def advice_on_tiers(result: Findings) -> str | None:
    """Where under half the arcs are firm, name the variables whose place would direct most."""
    unsure = [
        arc
        for arc, (joined, directed) in result.sureness.items()
        if joined >= LIKELY and directed < FIRM * joined
    ]
    if not unsure or 2 * len(result.firm) >= len(result.arcs):
        return None
    named, total = list[str](), len(unsure)
    while unsure and len(named) < FEW_TIERS:
        ((name, count),) = Counter(end for arc in unsure for end in arc).most_common(1)
        named.append(f"{name!r} ({count})")
        unsure = [arc for arc in unsure if name not in arc]
    return (
        f"Little is firm. Tiers (--tier) would direct {total - len(unsure)} of the {total} unsure "
        f"arcs, if they placed these before or after their neighbours: {', '.join(named)}."
    )
