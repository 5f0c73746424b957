import re

import pytest
from click.testing import CliRunner

import evobn
from evobn.cli import api_page
from evobn.cli.docstrings import meanings_in, prose
from evobn.cli.main import main
from tests.support import ROOT

PAGES = {"--markdown": "docs/reference/components.md", "--api": "docs/reference/api.md"}


def text_of(option):
    return (ROOT / PAGES[option]).read_text(encoding="utf-8")


@pytest.mark.parametrize("option", PAGES)
def test_the_page_is_current(option):
    printed = CliRunner().invoke(main, ["plugins", option], catch_exceptions=False).stdout
    is_current = text_of(option) == printed
    assert is_current, f"Run: evobn plugins {option} > {PAGES[option]}"


@pytest.mark.parametrize("option", PAGES)
def test_no_cell_is_blank(option):
    assert [line for line in text_of(option).splitlines() if re.search(r"\| +\|", line)] == []


def test_every_public_name_has_an_entry():
    titles = set(re.findall(r"^### `(.*)`", text_of("--api"), re.MULTILINE))
    for package in (evobn, evobn.kit, evobn.testing):
        names = set(package.__all__) - {"kit", "testing"}
        assert {f"{package.__name__}.{name}" for name in names} <= titles


def test_every_entry_and_every_parameter_of_a_method_has_a_meaning():
    common = meanings_in(evobn)
    entries = [entry for section in api_page.sections().values() for entry in section.values()]
    assert [entry.name for entry in entries if not entry.help] == []
    unexplained = [
        f"{entry.name}.{method.name}({name})"
        for entry in entries
        for method in entry.members
        for name, said in method.parameters.items()
        if not (said or name in common or re.search(rf"`[^` ]*\b{name}\b", method.help))
    ]
    assert unexplained == []


def test_an_entry_of_a_docstring_may_wrap_and_explain_several_names():
    def add():
        """Add.

        Args:
            a, b: Two numbers,
                of any sign.
            scale: A factor.

        It never fails.
        """

    both = "Two numbers, of any sign."
    assert prose(add) == "Add.\n\nIt never fails."
    assert meanings_in(add) == {"a": both, "b": both, "scale": "A factor."}
