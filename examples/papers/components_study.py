"""Which of the two papers' components help, and where: each added to `ga` and to `memetic`.

python examples/papers/components_study.py [--quick] [--networks FOLDER] [--out FOLDER]

Every run gets the same time, so the machine must be quiet. The same --out resumes a stopped study.
"""

import argparse
from importlib.util import find_spec
from pathlib import Path

import evobn
from evobn_plugins.cuckoo import CauchyWalk, LevyWalk
from evobn_plugins.memetic import RegionMutation
from evobn_plugins.niching import Archive, PartialRestart, Sharing

NETWORKS = ("child", "alarm", "andes")
"""20, 37 and 223 variables, so that the same time is ample for one and short for another."""
BASES = ("ga", "memetic")
PAPERS = ("impea-paper", "p-impea", "impea-memetic", "cuckoo", "ccsa")
SECONDS, SEEDS, ROWS = 0.6, 8, 2000


def additions(base):
    """The recipe with each component added, at that component's default settings."""
    vary, survive = base.vary, base.survive
    # `ga` selects before it varies and `memetic` afterwards, so sharing goes before both.
    sharing = base.replace(vary=(Sharing(), *vary), survive=(Sharing(), *survive))
    # A new genome comes before `memetic` climbs, so that it is climbed like any other child.
    names = [step.name for step in vary]
    place = names.index("climb") if "climb" in names else len(vary) - 1

    def with_step(step):
        return base.replace(vary=(*vary[:place], step, *vary[place:]))

    added = {
        "sharing": sharing,
        "sharing and archive": sharing.replace(survive=(Archive(), *sharing.survive)),
        "partial restart": with_step(PartialRestart()),
        "Lévy moves": with_step(LevyWalk(rate=0.3)),
        "Cauchy moves": with_step(CauchyWalk(rate=0.3)),
    }
    if "region-mutation" in names:
        kick = evobn.When(evobn.Stagnant(generations=2), RegionMutation(smallest=64))
        added["a large kick on a plateau"] = with_step(kick)
        added["Lévy sizes of regions"] = base.set("vary.region-mutation.law", "levy")
        added["Cauchy sizes of regions"] = base.set("vary.region-mutation.law", "cauchy")
    return added


def design():
    """The recipes by label, and the pairs to test: each addition against its base."""
    recipes, pairs = {}, []
    for name in BASES:
        base = recipes[name] = evobn.recipe(name)
        for component, recipe in additions(base).items():
            recipes[f"{name} + {component}"] = recipe
            pairs.append((f"{name} + {component}", name))
    return recipes | {name: name for name in PAPERS}, pairs


def network_file(name, folder=None):
    """A network's file, in `folder` or else in the installed pgmpy package."""
    if folder is None:
        if not (pgmpy := find_spec("pgmpy")):
            raise SystemExit("Install pgmpy, or name a folder of BIF files: --networks.")
        folder = Path(pgmpy.origin).parent / "utils" / "example_models"
    return next(folder.glob(f"{name}.bif*"), folder / f"{name}.bif")


def effects(study, measure, pairs):
    """Each addition's mean effect and its 95% interval, starred if Holm's p is below 0.05."""
    cells = []
    for row in study.tests(measure, pairs=pairs).itertuples():
        margin, star = row.high - row.difference, " *" if row.p_adjusted < 0.05 else ""
        cells.append((row.recipe, row.data, f"{row.difference:+,.1f} ± {margin:,.1f}{star}"))
    return cells


def standings(study):
    """Each whole recipe's mean gap to the best score, and its mean CPDAG errors."""
    return [
        (row.recipe, row.data, f"{row.gap:,.0f} / {row.cpdag_errors:.1f}")
        for row in study.means().itertuples()
        if row.recipe in BASES + PAPERS
    ]


def show(title, cells):
    """Print (recipe, network, text) cells as a Markdown table."""
    networks = list(dict.fromkeys(network for _, network, _ in cells))
    rows = {}
    for recipe, _, text in cells:
        rows.setdefault(recipe, [recipe]).append(text)
    lines = [["Recipe", *networks], ["---"] * (len(networks) + 1), *rows.values()]
    print(f"### {title}\n", *(f"| {' | '.join(line)} |" for line in lines), "", sep="\n")


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--quick", action="store_true", help="one network, two very short seeds")
    parser.add_argument("--networks", type=Path, help="a folder that holds the BIF files")
    parser.add_argument("--workers", type=int, help="local processes; one for each core by default")
    parser.add_argument("--out", type=Path, default=Path("components-study"))
    options = parser.parse_args(arguments)

    names, seconds, seeds = (NETWORKS[:1], 0.05, 2) if options.quick else (NETWORKS, SECONDS, SEEDS)
    recipes, pairs = design()
    study = evobn.compare(
        {name: network_file(name, options.networks) for name in names},
        recipes,
        rows=ROWS,
        seeds=seeds,
        time_limit=seconds,
        workers=options.workers,
        journal=options.out / "journal",
    )
    study.save(options.out, baseline="memetic")
    print(f"{seeds} samples of {ROWS:,} rows from each network, and {study.budget} for a run.\n")
    show("Change in score (higher is better)", effects(study, "score", pairs))
    show("Change in CPDAG errors (lower is better)", effects(study, "cpdag_errors", pairs))
    show("Whole recipes: score below the best run / CPDAG errors", standings(study))
    return study


if __name__ == "__main__":
    main()
