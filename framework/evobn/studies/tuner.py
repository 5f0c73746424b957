"""Optuna over a recipe's settings, judged on seeds that the tuning did not see."""

import warnings
from contextlib import ExitStack, closing
from typing import Any

from pydantic import Field, NonNegativeInt, PositiveInt

from evobn.components import recipes
from evobn.components.catalogue import Catalogue
from evobn.components.recipes import Recipe
from evobn.errors import RecipeError, notify
from evobn.extras import optional
from evobn.files import PathLike
from evobn.options import Options
from evobn.progress import Progress, reporting
from evobn.studies.comparison import Comparison
from evobn.studies.dispatch import MOST_CALLS, local_workers
from evobn.studies.measures import MEASURES, ON_REQUEST, check_measure, prefers_higher, requested
from evobn.studies.ranges import ranges_of
from evobn.studies.trials import RANDOM_TRIALS, Tuner
from evobn.studies.tuned import Tuning

FIRST_SEED, FIRST_TEST_SEED = 1 << 30, 1 << 31
"""Far from those of `compare`, so that a later study does not meet the rows of the tuning."""


class Plan(Options):
    """The keyword arguments of `tune`, besides those of `compare`."""

    trials: PositiveInt = Field(40, le=MOST_CALLS)
    """How many combinations of settings are tried."""
    measure: Any = "score"
    """The name of a measure, or a function as `compare` takes one."""
    higher_is_better: bool | None = None
    """Whether a measure of your own is to be raised. By default it is lowered."""
    seeds: PositiveInt = Field(3, le=MOST_CALLS)
    """How many runs of each trial are made on each data set."""
    test_seeds: PositiveInt = Field(5, le=MOST_CALLS)
    """How many other seeds the best trial is then judged on."""
    seed: NonNegativeInt = Field(0, lt=1 << 32)
    """Of Optuna's sampler."""
    progress: Progress = None
    """`True` for a bar, or a function to call with the trials that are over and the trials in
    all."""


def tune(data: Any, recipe: Recipe | PathLike, space: Any = None, **options: Any) -> Recipe:
    """Search a recipe's settings for the best on some data sets, and return that recipe.

    A notice gives the verdict of the unseen seeds, and `tuning` returns the evidence too.

    Args:
        data: The data sets, as `compare` takes them.
        space: A list of the paths of the settings to tune, or a mapping from each to `(low, high)`
            or to a list of values. By default it has every setting of the search whose field
            declares a range.
        options: The fields of `Plan`, and the options of `compare`.
    """
    tuned = tuning(data, recipe, space, **options)
    notify(tuned.verdict)
    return tuned.recipe


def tuning(data: Any, recipe: Recipe | PathLike, space: Any = None, **options: Any) -> Tuning:
    """As `tune`, but return the trials and the study on unseen seeds as well as the recipe.

    Args:
        data, space, options: As in `tune`.
    """
    optuna = optional("optuna", "Tuning")
    plan = Plan(**{key: options.pop(key) for key in Plan.model_fields if key in options})
    if options.get("grid") or callable(recipe):
        raise RecipeError("Tuning takes one recipe, and no grid or function. Give a `space`.")
    measure, measures = _measures(plan.measure, options.get("measures"))
    seeds = range(FIRST_SEED, FIRST_SEED + plan.seeds)
    comparison = Comparison(data, {**options, "seeds": seeds, "measures": measures})
    with Catalogue.including(comparison.settings.plugins).active(), ExitStack() as stack:
        execution = comparison.execution
        if execution.executor is None and execution.workers != 0:  # start them once for all batches
            workers = local_workers(execution, comparison.settings.threads or 1)
            stack.enter_context(closing(workers))
            comparison.execution = execution.replace(workers=None, executor=workers)
        stack.callback(optuna.logging.set_verbosity, optuna.logging.get_verbosity())
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        with warnings.catch_warnings(action="ignore"):  # that the constant liar is experimental
            sampler = optuna.samplers.TPESampler(
                seed=plan.seed, n_startup_trials=RANDOM_TRIALS, constant_liar=True
            )
        given = comparison.scored(recipes.recipe(recipe))
        is_higher = prefers_higher(measure, plan.higher_is_better)
        tuner = Tuner(comparison, given, ranges_of(given, space), measure, is_higher)
        with reporting(plan.progress, "Tuning", "trials") as report:
            for done in tuner.search(optuna.create_study(sampler=sampler), plan.trials):
                report(done, plan.trials)
        return tuner.conclude(range(FIRST_TEST_SEED, FIRST_TEST_SEED + plan.test_seeds))


def _measures(measure: Any, others: Any) -> tuple[str, dict[str, Any]]:
    """The name of the measure to tune for, and the further measures that the studies need."""
    measures = requested(others)
    if callable(measure):
        name = getattr(measure, "__name__", "<lambda>").replace("<lambda>", "measure")
        return name, measures | {name: measure}
    check_measure(measure, [*MEASURES, *ON_REQUEST, *measures])
    if measure in ON_REQUEST:
        measures.setdefault(measure, measure)
    # A gap is to the best of one batch, and orders the trials as their scores do.
    return "score" if measure == "gap" else measure, measures
