"""Particle swarm optimisation on random keys.

Each particle carries its velocity and its best place as attachments, which checkpoints save.
"""

import numpy as np

import evobn
from evobn_plugins.cuckoo import RandomKeys, Vector, moved, positions
from evobn_plugins.selection import Elitism


class Remember(evobn.Operator):
    """Note the best place that each particle has been to."""

    def __call__(self, particles, run):
        return [
            one
            # On a table with holes each round has its own data, and so its own records.
            if one.attachments.get("round") == run.round and one.attachments["record"] > one.score
            else one.attach(memory=one.genome, record=one.score, round=run.round)
            for one in run.evaluate(particles)
        ]


class Fly(evobn.Operator):
    """Pull each particle towards its own best place and the swarm's."""

    genome = Vector
    inertia: float = 0.72
    pull: float = 1.49
    top_speed: float = 0.2

    def __call__(self, particles, run):
        here = positions(particles)
        own_best = np.array([one.attachments.get("memory", one.genome) for one in particles])
        drift = np.array([one.attachments.get("velocity", 0 * here[0]) for one in particles])
        own, social = self.pull * run.rng.random((2, *here.shape))
        pulls = own * (own_best - here) + social * (run.best.genome - here)
        velocities = (self.inertia * drift + pulls).clip(-self.top_speed, self.top_speed)
        # Keys wrap round, or they would pile up at 0 and 1 and tie there.
        arrived = moved(particles, (here + velocities) % 1, run)
        return [one.attach(velocity=v) for one, v in zip(arrived, velocities, strict=True)]


def particle_swarm(population: int = 30, generations: int = 100) -> evobn.Recipe:
    """A swarm of orderings, each written as a point."""
    return evobn.Recipe(
        representation=RandomKeys(),
        population=population,
        vary=(Remember(), Fly()),
        survive=(Elitism(elites=0),),  # a particle moves on, for better or worse
        stop=evobn.Stop(generations=generations),
    )


@evobn.hookimpl
def register_recipes():
    return [particle_swarm]


if __name__ == "__main__":
    truth = evobn.demo_network()
    result = evobn.learn(truth.sample(2000, seed=0), particle_swarm())
    print(result, evobn.distance(result, truth), sep="\n")
