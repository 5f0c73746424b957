"""A study's table in LaTeX that needs no package."""

from math import isfinite

import pandas as pd

from evobn.data.spelling import printable
from evobn.studies.budgets import unequal
from evobn.studies.statistics import comparable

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
