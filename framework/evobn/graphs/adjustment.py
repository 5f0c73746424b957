"""What identifies a causal effect in a graph: an adjustment set, an instrument or a front door."""

from collections.abc import Collection
from copy import deepcopy

from evobn.errors import GraphError
from evobn.graphs.dag import Dag
from evobn.graphs.equivalence import Pdag
from evobn.graphs.separation import separates

MOST_ALTERNATIVES = 256


def ancestors(dag: Dag, variables: Collection[int]) -> set[int]:
    """These variables and all that lead to them."""
    found, waiting = set(variables), list(variables)
    while waiting:
        new = set(dag.parents[waiting.pop()]) - found
        found |= new
        waiting += new
    return found


def descendants(dag: Dag, variables: Collection[int], but: Collection[int] = ()) -> set[int]:
    """These variables and all that they lead to, by paths that pass none of `but`."""
    found = set(variables)
    for child in dag.order():
        if child not in but and found.intersection(dag.parents[child]):
            found.add(child)
    return found


def causal_nodes(dag: Dag, cause: int, outcome: int) -> set[int]:
    """The outcome and the variables on the directed paths to it, if there is such a path."""
    return descendants(dag, [cause]) & ancestors(dag, [outcome]) - {cause}


def in_order(dag: Dag, first: set[int], then: set[int]) -> Dag:
    """Without the last arc of each path that leads from one of `then` to one of `first`."""
    if not ancestors(dag, first) & then:
        return dag
    later = descendants(dag, then, first)
    return Dag.from_arcs(len(dag), [(a, b) for a, b in dag.arcs if not (a in later and b in first)])


def with_arc(dag: Dag, parent: int, child: int) -> Dag:
    """With this arc, and without those that would close a cycle through it."""
    return in_order(dag, {parent}, {child}).add(parent, child)


def blocks_back_doors(dag: Dag, causes: Collection[int], outcome: int, given: set[int]) -> bool:
    """Whether `given` blocks each path to the outcome that leaves a cause against an arc."""
    back_doors = Dag.from_arcs(len(dag), [arc for arc in dag.arcs if arc[0] not in causes])
    return all(separates(back_doors, cause, outcome, given) for cause in causes)


def adjustment_set(
    dag: Dag,
    cause: int,
    outcome: int,
    unmeasured: set[int],
    given: Collection[int] = (),
    before: Collection[int] | None = None,
) -> set[int] | None:
    """Measured variables that block every back-door path beside `given`, or None if no set does.

    It is Henckel, Perković and Maathuis's optimal set: the other parents of the causal nodes.

    Args:
        before: For a graph that may lack weak arcs, what is known to precede the cause. Any other
            variable may be a mediator. The set then has the cause's parents, and of the others
            only these, so a confounder among them is in it if either of its arcs was found.
    """
    if before is None:
        later = causal_nodes(dag, cause, outcome)
    else:
        later = ancestors(dag, [outcome]) - ancestors(dag, [cause, *before])
    found = {parent for child in later for parent in dag.parents[child]} - later - {cause}
    if before is not None or given:
        found = found.intersection(found if before is None else before).union(dag.parents[cause])
    if not found & unmeasured:
        return found.difference(given)
    # If any set will do, all the measured ancestors will.
    wide = ancestors(dag, [outcome, *given]) - descendants(dag, [cause]) - unmeasured
    if not blocks_back_doors(dag, [cause], outcome, wide):
        return None
    for variable in sorted(wide.difference(found, given)):
        if blocks_back_doors(dag, [cause], outcome, wide - {variable}):
            wide.remove(variable)
    return wide.difference(given)


def instruments(dag: Dag, cause: int, outcome: int, unmeasured: set[int]) -> list[int]:
    """The variables that bear on the outcome only through the cause, given some measured ones."""
    cut = Dag.from_arcs(len(dag), [arc for arc in dag.arcs if arc[0] != cause])
    usable = set(range(len(dag))) - descendants(dag, [cause]) - unmeasured

    def is_instrument(variable: int) -> bool:
        others = ancestors(cut, [variable, outcome]) & usable - {variable}
        return any(
            separates(cut, variable, outcome, given) and not separates(cut, variable, cause, given)
            for given in (set[int](), others)
        )

    return list(filter(is_instrument, sorted(usable)))


def front_door(dag: Dag, cause: int, outcome: int, unmeasured: set[int]) -> list[int]:
    """Mediators that meet Pearl's front-door criterion, given the measured earlier variables.

    It tries each one alone, then the first ones of all the paths, then the last.
    """
    between = causal_nodes(dag, cause, outcome) - {outcome} - unmeasured
    earlier = ancestors(dag, [outcome]) - descendants(dag, [cause]) - unmeasured
    firsts = {v for v in between if cause in dag.parents[v]}
    for mediators in *({v} for v in sorted(between)), firsts, between & {*dag.parents[outcome]}:
        if outcome not in descendants(dag, [cause], mediators) and any(
            all(blocks_back_doors(dag, [cause], mediator, given) for mediator in mediators)
            and blocks_back_doors(dag, mediators, outcome, given | {cause})
            for given in (set[int](), earlier)
        ):
            return sorted(mediators)
    return []


def alternatives(pdag: Pdag, cause: int, outcome: int) -> list[Dag]:
    """A graph for each effect that the class allows.

    After Guo and Perković, only the cause's edges that may begin a path to the outcome are tried.
    """
    found, waiting = [], [pdag]
    while waiting:
        graph = waiting.pop()
        if (other := _open_neighbour(graph, cause, outcome)) is None:
            found.append(graph.to_dag())
            continue
        if len(found) >= MOST_ALTERNATIVES:
            raise GraphError(
                f"The cause's reversible arcs allow more than {MOST_ALTERNATIVES} effects. "
                "Settle some of them with `required` (--require)."
            )
        for arc in (other, cause), (cause, other):
            (turned := deepcopy(graph)).orient(*arc)
            turned.propagate()
            waiting.append(turned)
    return found


def _open_neighbour(pdag: Pdag, cause: int, outcome: int) -> int | None:
    """The one nearest to the outcome, among those whose edge may begin a directed path to it."""
    earlier = ancestors(Dag.trusted(tuple(map(tuple, pdag.parents))), [cause])
    if outcome in earlier:
        return None
    waiting, seen = [outcome], {outcome} | earlier
    for variable in waiting:  # the list grows as it is read
        if variable in pdag.undirected[cause]:
            return variable
        new = sorted((pdag.parents[variable] | pdag.undirected[variable]) - seen)
        seen.update(new)
        waiting += new
    return None
