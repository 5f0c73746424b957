"""A new kind of genome, with a mutation for it and a recipe that joins the two.

evobn learn survey.csv --plugin examples/plugins/representation.py --recipe forest
"""

import evobn


class Choices(tuple):
    """The parent that each variable asks for. One that asks for itself has none."""


class Forests(evobn.Representation):
    """Graphs in which each variable has one parent at most, besides those that are required."""

    genome = Choices

    def random(self, run):
        size = len(run.data.variables)
        return Choices(run.rng.integers(size, size=size).tolist())

    def decode(self, choices, run):
        return run.constraints.assemble((parent, child) for child, parent in enumerate(choices))

    def encode(self, dag, run):
        return Choices(own[0] if own else child for child, own in enumerate(dag.parents))


class ChooseAgain(evobn.Mutation):
    """Let one variable ask for another parent."""

    genome = Choices

    def mutate(self, choices, run):
        child, parent = run.rng.integers(len(choices), size=2).tolist()
        return Choices((*choices[:child], parent, *choices[child + 1 :]))


def forest(population: int = 30):
    """Evolve a forest."""
    return evobn.Recipe(
        representation=Forests(),
        population=population,
        vary=["tournament", ChooseAgain()],
        stop=evobn.Stop(stagnation=20),
    )


@evobn.hookimpl
def register_representations():
    return [Forests]


@evobn.hookimpl
def register_operators():
    return [ChooseAgain]


@evobn.hookimpl
def register_recipes():
    return [forest]


if __name__ == "__main__":
    print(evobn.learn(evobn.demo_network().sample(1000), forest()))
