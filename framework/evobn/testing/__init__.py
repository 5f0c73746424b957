"""The checks that evobn's own components pass, for the tests of any plugin."""

from evobn.testing.checks import CHECKS, check_component

__all__ = ["CHECKS", "check_component"]
