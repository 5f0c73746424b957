"""What the framework costs the author of a plugin: `python -m tests.benchmarks.framework`."""

import math
import random
import tempfile
import warnings
from functools import cache
from pathlib import Path

import networkx as nx
import numpy as np
from deap import algorithms, base, tools
from scipy.special import xlogy

import evobn
from tests.benchmarks.harness import main, present, show, timed
from tests.support import ROOT, standard_network

POPULATION, GENERATIONS, CROSSOVER, MUTATION = 100, 100, 0.9, 0.5
REPEATS = 3

warnings.filterwarnings("ignore", category=FutureWarning, module="pgmpy")


@cache
def alarm():
    return standard_network("alarm").sample(5000, seed=0)


def quickest(function, *arguments, **options):
    """The value and the least time of a few calls. The first also imports, and loads kernels."""
    calls = [timed(function, *arguments, **options) for _ in range(REPEATS)]
    return min(calls, key=lambda call: call[1])


class Same(evobn.Mutation):
    def mutate(self, dag, run):
        return dag


class Twin(evobn.Mutation):
    def mutate(self, dag, run):
        return evobn.Dag.trusted(dag.parents)


def overhead():
    """A whole generation, survival and history included, for each individual in it."""
    rows = []
    for label, operator in {"the same genome": Same(), "an equal, new genome": Twin()}.items():
        stop = evobn.Stop(generations=500)
        recipe = evobn.Recipe(population=POPULATION, vary=[operator], stop=stop)
        result, _ = quickest(evobn.learn, alarm(), recipe, threads=1)
        seconds = result.history.seconds.iloc[-1] - result.history.seconds.iloc[0]
        rows.append(
            {
                "The Python mutation returns": label,
                "Evaluations": result.spent["evaluations"],
                "µs an individual": 1e6 * seconds / (POPULATION * stop.generations),
            }
        )
    show("Framework time, 37 variables", rows)


# One GA, written twice: tournaments of 3, a crossover that trades parent sets at random, a mutation
# that toggles an arc, and no elitism. Both start from empty graphs and score by BIC.


class Toggle(evobn.Mutation):
    genome = evobn.Dag

    def mutate(self, dag, run):
        parent, child = divmod(int(run.rng.random() * len(dag) ** 2), len(dag))
        if parent in dag.parents[child]:
            return dag.remove(parent, child)
        return dag.add(parent, child) if dag.can_add(parent, child, run.constraints) else dag


class EmptyDags(evobn.Dags):
    def random(self, run):
        return run.constraints.required


def evobn_ga(table):
    recipe = evobn.recipe(
        "ga",
        representation=EmptyDags(),
        population=POPULATION,
        vary=[
            {"name": "tournament", "size": 3},
            {"name": "swap-families", "rate": CROSSOVER, "guidance": 0},
            Toggle(rate=MUTATION),
        ],
        survive=[{"name": "elitism", "elites": 0}],
        stop=evobn.Stop(generations=GENERATIONS),
    )
    result = evobn.learn(table, recipe, score="bic", threads=1)
    return result.spent["evaluations"], result.score


class Maximised(base.Fitness):
    weights = (1.0,)


class ParentSets(list):
    def __init__(self, sets):
        super().__init__(sets)
        self.fitness = Maximised()


def closes_cycle(sets, child, parents):
    waiting, seen = list(parents), set(parents)
    while waiting and child not in seen:
        new = [parent for parent in sets[waiting.pop()] if parent not in seen]
        seen.update(new)
        waiting += new
    return child in seen


def deap_ga(table, tuned):
    """As DEAP's and pgmpy's manuals teach; or, `tuned`, with neither deep copies nor networkx."""
    from pgmpy.estimators import BIC
    from pgmpy.estimators.ScoreCache import ScoreCache

    names, evaluations = list(table.columns), 0
    scorer = ScoreCache(BIC(table), table, max_size=10**6)

    def evaluate(sets):
        nonlocal evaluations
        evaluations += 1
        if tuned:
            return (sum(map(scorer.local_score, names, ([names[p] for p in s] for s in sets))),)
        graph = nx.DiGraph()
        graph.add_nodes_from(names)
        graph.add_edges_from((names[p], names[v]) for v, own in enumerate(sets) for p in own)
        return (scorer.score(graph),)

    def mutate(sets):
        parent, child = divmod(random.randrange(len(sets) ** 2), len(sets))
        if parent in sets[child] or not closes_cycle(sets, child, [parent]):
            sets[child] = tuple(sorted(set(sets[child]) ^ {parent}))
        return (sets,)

    def mate(first, second):
        for child, (one, other) in enumerate(zip(first, second, strict=True)):
            if one != other and random.random() < 0.5:
                first[child] = one if closes_cycle(first, child, other) else other
                second[child] = other if closes_cycle(second, child, one) else one
        return first, second

    def clone(sets):
        twin = ParentSets(sets)
        twin.fitness.wvalues = sets.fitness.wvalues
        return twin

    toolbox = base.Toolbox()
    for function in (evaluate, mutate, mate, *[clone] * tuned):
        toolbox.register(function.__name__, function)
    toolbox.register("select", tools.selTournament, tournsize=3)
    random.seed(0)
    population, best = (
        [ParentSets([()] * len(names)) for _ in range(POPULATION)],
        tools.HallOfFame(1),
    )
    algorithms.eaSimple(
        population, toolbox, CROSSOVER, MUTATION, GENERATIONS, halloffame=best, verbose=False
    )
    return evaluations, best[0].fitness.values[0]


def against_deap():
    runs = {"evobn": quickest(evobn_ga, alarm())}
    if present("pgmpy"):
        runs["DEAP and pgmpy, as their manuals teach"] = quickest(deap_ga, alarm(), tuned=False)
        runs["DEAP and pgmpy, tuned"] = quickest(deap_ga, alarm(), tuned=True)
    (own_evaluations, _), own_seconds = runs["evobn"]
    rows = [
        {
            "Written on": name,
            "Seconds": seconds,
            "Evaluations": evaluations,
            "A second": evaluations / seconds,
            "evobn's lead in evaluations": own_evaluations / own_seconds * seconds / evaluations,
            "in generations": seconds / own_seconds,
            "Best BIC": best,
        }
        for name, ((evaluations, best), seconds) in runs.items()
    ]
    show("One GA with a Python mutation on 5,000 rows of ALARM", rows)


class PlainBic(evobn.Score):
    def local(self, counts):
        totals = counts.sum(axis=1)
        fit = xlogy(counts, counts).sum() - xlogy(totals, totals).sum()
        return fit - math.log(totals.sum()) / 2 * (counts.size - len(counts))


class BatchBic(evobn.Score):
    def batch(self, tables):
        widths = np.repeat(tables.states, np.diff(tables.starts) // tables.states)
        row_starts = np.cumsum(widths) - widths
        totals = np.add.reduceat(tables.cells, row_starts)
        firsts = np.searchsorted(row_starts, tables.starts[:-1])
        fit = np.add.reduceat(xlogy(tables.cells, tables.cells), tables.starts[:-1])
        fit -= np.add.reduceat(xlogy(totals, totals), firsts)
        return fit - math.log(tables.sample_size) / 2 * tables.configurations * (tables.states - 1)


def python_score():
    scores = {"the built-in `bic`": "bic", "`local`, 3 lines": PlainBic(), "`batch`": BatchBic()}
    runs = {name: quickest(evobn.learn, alarm(), score=s, threads=1) for name, s in scores.items()}
    built_in, built_in_seconds = next(iter(runs.values()))
    rows = [
        {
            "Score": name,
            "Seconds": seconds,
            "Slowdown": seconds / built_in_seconds,
            "Families": result.spent["families"],
            "Same graph": "yes" if result.arcs == built_in.arcs else "no",
            "BIC": result.score,
        }
        for name, (result, seconds) in runs.items()
    ]
    show("BIC restated in Python, in `memetic` on 5,000 rows of ALARM", rows)


def checkpoint_size(recipe):
    with tempfile.TemporaryDirectory() as folder:
        evobn.learn(alarm(), recipe, threads=1, checkpoint=Path(folder, "run"))
        return Path(folder, "run").stat().st_size / 1024


def checkpoints():
    rows = []
    for name in ("memetic", "ga"):
        _, plain = quickest(evobn.learn, alarm(), name, threads=1)
        size, saving = quickest(checkpoint_size, name)
        rows.append({"Recipe": name, "Seconds": plain, "With a checkpoint": saving, "kB": size})
    show("The cost of a checkpoint on 5,000 rows of ALARM", rows)


def script_length():
    lines = (ROOT / "examples" / "custom_mutation.py").read_text().splitlines()
    row = {"Script": "examples/custom_mutation.py", "Lines, not blank": sum(map(bool, lines))}
    show("A whole script with a custom mutation", [row])


if __name__ == "__main__":
    main(overhead, against_deap, python_score, checkpoints, script_length)
