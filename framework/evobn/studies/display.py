"""How a study shows itself, as text and in a notebook."""

from typing import Any

import pandas as pd

from evobn.drawing.markup import tag
from evobn.drawing.notebook import frame_html, image, view
from evobn.studies.budgets import unequal
from evobn.studies.measures import SHARES, decimals_of
from evobn.studies.statistics import comparable

MOST_PANELS = 12


def study_text(study: Any) -> str:
    heading, means = _overview(study)
    return "\n".join([f"{heading}:", means.to_string(index=False), *unequal(study.table)])


def study_html(study: Any) -> str:
    heading, means = _overview(study)
    parts = [tag("p", tag("b", heading)), frame_html(means)]
    if ranks := ranks_text(study, study.main_measure):
        parts.append(tag("p", ranks))
    if 0 < study.curves["data"].nunique() <= MOST_PANELS:
        parts.append(image(study.plot(), "The anytime curves"))
    return view(*parts, *(tag("p", notice) for notice in study.notices))


def _overview(study: Any) -> tuple[str, pd.DataFrame]:
    """A heading, and the means as text. F1 stands for precision and recall, to save width."""
    hidden = [share for share in SHARES if not share.endswith("f1")]
    means = study.means().drop(columns=hidden, errors="ignore")
    if (is_unlike := means.pop("unlike") != "").any():
        means["work"] = is_unlike.map({True: "unlike", False: ""})
    for measure in means.columns.intersection(study.measures):
        form = "{:.0%}" if measure == "budget_used" else f"{{:,.{decimals_of(measure)}f}}"
        means[measure] = means[measure].map(form.format).where(means[measure].notna(), "")
    runs = f"{study.table['arcs'].count()} of {len(study.table)} runs"
    return f"Means of {runs}, under {study.terms}, judged by {study.judge}", means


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


def can_rank(study: Any, measure: str) -> bool:
    """Whether some data set has values of a measure on which all the recipes can be compared."""
    return bool(comparable(study.table)[measure].notna().any())
