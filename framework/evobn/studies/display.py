"""How a study shows itself: as text, in a notebook, and in LaTeX that needs no package."""

from math import isfinite
from typing import Any

import pandas as pd

from evobn.data.spelling import printable
from evobn.drawing.markup import tag
from evobn.drawing.notebook import frame_html, image, view
from evobn.studies.budgets import unequal
from evobn.studies.measures import SHARES, decimals_of
from evobn.studies.ranks import comparable

MOST_PANELS = 12
ESCAPES = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "&%$#_{}"},
        # After the \\ that ends a row, LaTeX would read these as its options.
        **{sign: f"{{{sign}}}" for sign in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def study_text(study: Any) -> str:
    """The means of each data set and recipe."""
    means = _means(study).to_string(index=False)
    return "\n".join([f"{_heading(study)}:", means, *unequal(study.table)])


def study_html(study: Any) -> str:
    """The means, the mean ranks, the anytime curves and the notices."""
    parts = [tag("p", tag("b", _heading(study))), frame_html(_means(study))]
    if ranks := ranks_text(study, study.main_measure):
        parts.append(tag("p", ranks))
    if 0 < study.curves["data"].nunique() <= MOST_PANELS:
        parts.append(image(study.plot(), "The anytime curves"))
    return view(*parts, *(tag("p", notice) for notice in study.notices))


def can_rank(study: Any, measure: str) -> bool:
    """Whether some data set has values of a measure on which all the recipes can be compared."""
    return bool(comparable(study.table)[measure].notna().any())


def ranks_text(study: Any, measure: str, higher_is_better: bool | None = None) -> str:
    """The mean ranks and Friedman's test, if there are several recipes and data sets."""
    if not can_rank(study, measure) or min(study.rank_table(measure).shape) < 2:
        return ""
    ranks, test = study.ranks(measure, higher_is_better), study.friedman(measure)
    places = ", ".join(f"{recipe} {rank:.2f}" for recipe, rank in ranks.items())
    return (
        f"Mean ranks by {measure} on {test.data_sets} data sets: {places}.\nFriedman's p is "
        f"{test.pvalue:.2g}, and the critical difference {test.critical_difference:.2f}."
    )


def _heading(study: Any) -> str:
    runs = f"{study.table['arcs'].count()} of {len(study.table)} runs"
    return f"Means of {runs}, under {study.terms}, judged by {study.judge}"


def _means(study: Any) -> pd.DataFrame:
    """As text. F1 stands for precision and recall, to keep the table narrow."""
    hidden = [share for share in SHARES if not share.endswith("f1")]
    means = study.means().drop(columns=hidden, errors="ignore")
    if (is_unlike := means.pop("unlike") != "").any():
        means["work"] = is_unlike.map({True: "unlike", False: ""})
    for measure in means.columns.intersection(study.measures):
        form = "{:.0%}" if measure == "budget_used" else f"{{:,.{decimals_of(measure)}f}}"
        means[measure] = means[measure].map(form.format).where(means[measure].notna(), "")
    return means


def latex_table(
    table: pd.DataFrame,
    ranks: pd.DataFrame,
    measure: str,
    higher_is_better: bool,
    decimals: int,
    terms: str,
) -> str:
    """Means and standard deviations over the seeds, with the best of each data set in bold."""
    runs = comparable(table).groupby(["data", "recipe"])
    lines, lacks_runs = [], False
    for data, of_data in ranks.iterrows():
        cells = []
        for recipe, rank in of_data.items():
            group = runs.get_group((data, recipe))
            values, is_unlike = group[measure].astype(float), (group["unlike"] != "").any()
            is_partial = 0 < int(values.count()) < len(values)
            lacks_runs |= is_partial
            marks = r"$^\dagger$" * is_partial + r"$^\ddagger$" * bool(is_unlike)
            cells.append(_cell(values, decimals, rank == of_data.min()) + marks)
        lines.append(_row(_text(data), *cells))
    means = ranks.mean()
    last = [_number(f"{mean:.2f}", mean == means.min()) for mean in means]
    better = "Higher" if higher_is_better else "Lower"
    notes = [
        _row(rf"\multicolumn{{{len(means) + 1}}}{{l}}{{\footnotesize $^\ddagger$ {_text(note)}}}")
        for note in unequal(table[table["recipe"].isin(means.index)])
    ]
    return "\n".join(
        [
            f"% {_text(measure)}: mean and standard deviation over the seeds. {better} is better.",
            f"% The runs were made under {terms}.",
            *["% A dagger marks a mean that lacks failed runs."] * lacks_runs,
            rf"\begin{{tabular}}{{l{'r' * len(means)}}}",
            r"\hline",
            _row("Data", *map(_text, means.index)),
            r"\hline",
            *lines,
            r"\hline",
            _row("Mean rank", *last),
            r"\hline",
            *notes,
            "\\end{tabular}\n",
        ]
    )


def _cell(values: pd.Series, decimals: int, is_best: bool) -> str:
    if not values.count():
        return "--"
    mean = values.mean()
    spread = values.std() if isfinite(mean) else mean
    deviation = rf" $\pm$ {_number(f'{spread:,.{decimals}f}')}" if isfinite(spread) else ""
    return _number(f"{mean:z,.{decimals}f}", is_best) + deviation


def _number(text: str, is_bold: bool = False) -> str:
    text = text.replace("-", "$-$").replace("inf", r"$\infty$").replace("$$", "")
    return rf"\textbf{{{text}}}" if is_bold else text


def _text(label: object) -> str:
    return " ".join(printable(label).split()).translate(ESCAPES)


def _row(*cells: str) -> str:
    return " & ".join(cells) + r" \\"
