"""Event hooks watch a run, and leave it as it is. A hook takes only the arguments that it wants.

evobn learn survey.csv --plugin examples/plugins/event_hook.py
"""

import sys

import evobn


@evobn.hookimpl
def generation_finished(run):
    if run.best and not run.stagnation:
        print(f"Generation {run.generation}: new best {run.best.score:,.2f}", file=sys.stderr)


@evobn.hookimpl
def run_finished(result):
    print(f"Finished: {result.stopped}", file=sys.stderr)


if __name__ == "__main__":
    # A plugin is any module or object that has hooks: here, this script itself.
    print(evobn.learn(evobn.demo_network().sample(1000), plugins=[sys.modules[__name__]]))
