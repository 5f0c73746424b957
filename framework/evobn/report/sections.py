"""The parts of the report below the graph."""

import json
from collections import defaultdict

from evobn.checks.check import Check
from evobn.data.preparing.design import ROLES
from evobn.data.preparing.kinds import Kind
from evobn.data.timing import lag_name
from evobn.data.variable import Variable
from evobn.drawing.markup import Html, breakable, joined, table, tag
from evobn.findings import Findings
from evobn.graphs.named import indexer
from evobn.report.charts import check_charts, convergence
from evobn.report.doubts import advice_on_tiers, lacking
from evobn.report.grounds import LABELS, ShownArc
from evobn.report.methods import how_to_repeat, methods
from evobn.report.verdicts import conflicts, separations, threshold

MOST_STATES, MOST_PAIRS = 12, 200
LEAST_JOINED = 0.2
WHY_LEFT_OUT = {
    Kind.ID.value: "Its values seldom recur, or number the rows. The option discrete keeps it.",
    Kind.DATES.value: "A state for each date would teach nothing. Add its year, month or age.",
    Kind.EMPTY.value: "No row has a value.",
    "dropped": "You left it out, with the option drop or keep.",
    ROLES["interventions"]: "It says which variables were set in each row.",
    ROLES["time"]: "It puts the rows in order.",
    ROLES["unit"]: "It says which series each row belongs to.",
    "the rows' weights": "It says how much each row counts.",
}


def sections(result: Findings, arcs: list[ShownArc]) -> dict[tuple[str, str], list[Html]]:
    """Each section that has something to say, by the name that links to it and its title."""
    contents = {
        ("notices", f"Notices ({len(result.notices):,})"): _notices(result),
        ("check", "Is the network like the table?"): _check(result),
        ("conflicts", "Conflicts between tests"): _conflicts(result),
        ("links", "Which series lead and follow"): _links(result, arcs),
        ("arcs", f"Arcs ({len(arcs):,})"): _arcs(result, arcs),
        ("rejected", "Edges that the graph lacks"): _rejected(result),
        ("separations", "Why variables are not joined"): _separations(result),
        ("columns", "Columns"): _columns(result),
        ("methods", "Methods"): [tag("p", methods(result))],
        ("search", "Search"): _search(result),
        ("repeat", "Repeat this run"): how_to_repeat(result),
    }
    return {heading: parts for heading, parts in contents.items() if parts}


def explanation(result: Findings, variable: Variable) -> str:
    """A sentence or two. A result of an earlier format has no reasons for its columns' kinds."""
    if variable.name in result.lagged:
        series, lag = result.lagged[variable.name]
        return f"It is {series}, {lag} step{'s' * (lag > 1)} earlier."
    if variable.kind == "hidden":
        return "You declared it. It has no column, so its states have only the meaning they fit."
    is_target = variable.name in result.targets
    sentences = [variable.reason, "Experiments set it." * is_target]
    return " ".join(filter(None, sentences))


def _notices(result: Findings) -> list[Html]:
    items = [tag("li", breakable(notice)) for notice in result.notices]
    return [tag("ul", *items, class_="scroll")] if items else []


def _check(result: Findings) -> list[Html]:
    if (check := Check.among(result.tables)) is None:
        return []
    problems = tag("ul", *(tag("li", breakable(line)) for line in check.problems), class_="scroll")
    quiet = tag("p", "Nothing is off by more than chance and by enough to matter.")
    plots = (tag("div", data_chart=json.dumps(chart)) for chart in check_charts(check))
    measures = ["explained", "calibration", "margin"]
    rows = [
        [breakable(name), *("" if x != x else f"{x:z.2f}" for x in figures)]
        for name, *figures in check.variables[measures].itertuples()
    ]
    about = (
        "Explained is the share of a variable's variance that its parents predict on held-out "
        "rows. Calibration and margin are the largest differences between a share of the table's "
        "rows and the share that the network expects. Small tables have some by chance."
    )
    return [
        problems if check.problems else quiet,
        tag("div", *plots, class_="plots"),
        tag("p", about),
        table(["Variable", *map(str.title, measures)], rows, "figures"),
    ]


def _variable(result: Findings, place: int) -> Html:
    return tag("button", breakable(result.variables[place].name), class_="link", data_node=place)


def _arc(text: str, place: int, arc: ShownArc) -> Html:
    return tag("button", text, class_=f"link ground {arc.ground}", data_arc=place)


def _arcs(result: Findings, arcs: list[ShownArc]) -> list[Html]:
    if not arcs:
        return [tag("p", "The graph has no arcs.")]
    header = ["From", "To", "Direction", "Worth", "Joined", "Directed"]
    rows = [
        [
            _variable(result, arc.parent),
            _variable(result, arc.child),
            _arc(LABELS[arc.ground], place, arc),
            "" if arc.worth is None else f"{arc.worth:,.1f}",
            _percent(arc.joined),
            _percent(arc.directed),
        ]
        for place, arc in enumerate(arcs)
    ]
    graphs = "the bootstrap's graphs" if "replicates" in result.settings else "the graphs that fit"
    meaning = (
        "Worth is the score that would be lost by removing the arc, in natural logs. Joined is "
        f"the share of {graphs} that join the two variables, and directed the share that compel "
        "the direction shown. An arc is firm if that is 90% or more."
    )
    if any((arc.worth or 0) < 0 for arc in arcs):
        meaning += " A negative worth means that the score alone would drop the arc."
    return [
        tag("p", meaning, " Click a direction for its reason."),
        *(tag("p", breakable(advice)) for advice in [advice_on_tiers(result)] if advice),
        table(header, rows, "measures"),
    ]


def _rejected(result: Findings) -> list[Html]:
    pairs, index = lacking(result, LEAST_JOINED), indexer([v.name for v in result.variables])
    rows = [
        [_variable(result, index(a)), _variable(result, index(b)), f"{joined:.0%}"]
        for a, b, joined in pairs[:MOST_PAIRS]
    ]
    about = f"At least {LEAST_JOINED:.0%} of the graphs that fit join each of these pairs."
    about += f" These are the {len(rows)} strongest of {len(pairs):,}." * (len(pairs) > len(rows))
    return [tag("p", about), table(["Variable", "Other", "Joined"], rows)] if rows else []


def _percent(share: float | None) -> str:
    """Rounded down, so that no arc looks firm unless it is."""
    return "" if share is None else f"{int(100 * share + 1e-9)}%"


def _links(result: Findings, arcs: list[ShownArc]) -> list[Html]:
    """A row for each series, with those that it leads and follows, strongest first."""
    if "links" not in result.tables or not result.timing or not arcs:
        return []
    index = indexer([variable.name for variable in result.variables])
    places = {(arc.parent, arc.child): place for place, arc in enumerate(arcs)}
    cells: dict[tuple[int, str], dict[int, dict[int, int]]] = defaultdict(lambda: defaultdict(dict))
    for series, lag, child in result.tables["links"][["from", "lag", "to"]].to_numpy():
        a, b = index(series), index(child)
        roles = ("Its own past",) * 2 if a == b else ("Leads", "Follows")
        first, second = roles if lag else ("In the same step",) * 2
        cells[a, first][b][lag] = cells[b, second][a][lag] = places[index(lag_name(series, lag)), b]

    def worth(lags: dict[int, int]) -> float:
        return sum(arcs[place].worth or 0 for place in lags.values())

    def line(series: int, other: int, lags: dict[int, int]) -> Html:
        links = (_arc(f"lag {lag}", place, arcs[place]) for lag, place in sorted(lags.items()))
        name = _variable(result, other) if other != series else ""
        return tag("li", name, *links, tag("small", f"worth {worth(lags):,.0f}"))

    def cell(series: int, role: str) -> Html:
        ranked = sorted(cells[series, role].items(), key=lambda pair: -worth(pair[1]))
        return tag("ol", *(line(series, *pair) for pair in ranked))

    header = ["Leads", "Follows", "In the same step", "Its own past"]
    rows = [
        [_variable(result, place), *(cell(place, role) for role in header)]
        for place, variable in enumerate(result.variables)
        if variable.name not in result.lagged
    ]
    about = (
        "A series leads another if its past helps to predict it. Lag 1 is the step before. Each "
        "list is strongest first, by the summed worth of the arcs. Only a solid line is firm."
    )
    return [tag("p", about), table(["Series", *header], rows)]


def _conflicts(result: Findings) -> list[Html]:
    rows = [[breakable(what), kind, reason] for kind, what, reason in conflicts(result)]
    about = (
        "Tests can contradict one another or your knowledge, so the graph cannot follow them all. "
        "An edge below is not in the graph. For a collider or a direction, the variables are "
        "still joined, but the arrows do not follow those tests."
    )
    return [tag("p", about), table(["Left out", "Kind", "Because"], rows)] if rows else []


def _separations(result: Findings) -> list[Html]:
    pairs = separations(result)
    rows = [
        [_variable(result, x), _variable(result, y), breakable(given), verdict]
        for x, y, given, verdict in pairs
        if given
    ]
    about = (
        "Two variables are not joined if a test finds no dependence between them once some others "
        f"are known. {threshold(result)} This table leaves out the {len(pairs) - len(rows):,} "
        "pairs that showed none even with nothing known. Click a variable to see all of its pairs."
    )
    header = ["Variable", "Other", "Once these are known", "Test"]
    return [tag("p", about), *[table(header, rows)] * bool(rows)] if pairs else []


def _columns(result: Findings) -> list[Html]:
    rows: list[list[object]] = [
        [breakable(name), tag("em", f"left out: {what}"), WHY_LEFT_OUT.get(what, ""), ""]
        for name, what in result.left_out.items()
    ]
    for place, variable in enumerate(result.variables):
        if variable.name in result.lagged:
            continue
        states = [tag("span", state, class_="state") for state in variable.states[:MOST_STATES]]
        more = len(variable.states) - len(states)
        listed = joined(*states, f" and {more} more" if more else "")
        why = explanation(result, variable)
        rows.append([_variable(result, place), variable.treatment, why, listed])
    about = tag("p", "What was made of each column. New rows get the same treatment.")
    if any(variable.kind == "measurement" for variable in result.variables):
        bins = (
            "The ranges beside a measurement are its bins. They are used only where numbers will "
            "not do: by a score that counts states, and in the file network.bif."
        )
        about = joined(about, tag("p", bins))
    return [about, table(["Column", "Treatment", "Why", "States or bins"], rows)] if rows else []


def _search(result: Findings) -> list[Html]:
    caption, chart = convergence(result)
    if result.is_given or not caption:
        return []
    spent = [
        f"{amount:,.{2 if what == 'seconds' else 0}f} {what}"
        for what, amount in result.spent.items()
    ]
    work = (
        f"It took {', '.join(spent)}. A generation is a step of the search, an evaluation judges "
        "one candidate, and a family is a variable with one set of parents."
    )
    texts = [*[work, f"Stopped: {result.ending}"] * bool(spent), caption]
    return [*(tag("p", text) for text in texts), *[tag("div", id="curve")] * bool(chart)]
