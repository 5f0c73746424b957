"""Really installs a plugin, but into a scratch folder and without a network."""

import os
import subprocess
import sys

import pytest


def install(project, target):
    """Return a function that runs Python where the plugin is installed."""
    pytest.importorskip("hatchling")
    pytest.importorskip("pip")
    pip = ["-m", "pip", "install", "--no-index", "--no-build-isolation", "--no-compile"]
    path = os.pathsep.join(filter(None, [str(target), os.environ.get("PYTHONPATH")]))

    def python(*arguments):
        command, environment = [sys.executable, *arguments], os.environ | {"PYTHONPATH": path}
        done = subprocess.run(
            command, cwd=target.parent, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    python(*pip, "--target", target, project)
    return python
