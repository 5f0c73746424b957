"""A crossover that leaves cycles and the user's knowledge to `assemble`.

evobn learn survey.csv --plugin examples/plugins/crossover.py --recipe ga --set vary.1=deal-arcs
"""

import evobn


class DealArcs(evobn.Crossover):
    """Give both children the arcs that their parents share, and deal out the others."""

    genome = evobn.Dag

    def cross(self, first, second, run):
        shared = sorted(set(first.arcs) & set(second.arcs))
        others = sorted(set(first.arcs) ^ set(second.arcs))
        run.rng.shuffle(others)
        assemble = run.constraints.assemble
        return assemble(shared + others[::2]), assemble(shared + others[1::2])


@evobn.hookimpl
def register_operators():
    return [DealArcs]


if __name__ == "__main__":
    recipe = evobn.recipe("ga", population=20).set("vary.swap-families", DealArcs())
    print(evobn.learn(evobn.demo_network().sample(1000), recipe))
