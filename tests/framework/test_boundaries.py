"""The framework knows no plugin, and the plugins know each other only by their imports."""

import ast
import re

import evobn
from tests.support import ROOT

PLAIN_WORDS = {"agreement", "auto", "g", "ladder", "logistic", "mixed", "regression"}
"""Components have these names, but so do a kind of random network, an attachment and so on."""


def texts(folder):
    """Each string in the code, with its file and the node that holds it. Docstrings are none."""
    for file in (ROOT / folder).rglob("*.py"):
        for holder in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            for node in () if isinstance(holder, ast.Expr) else ast.iter_child_nodes(holder):
                if isinstance(node, ast.Constant) and isinstance(node.value, str):
                    yield file, holder, node.value


def plugins_names():
    shelves = evobn.Catalogue.current().shelves.values()
    return {name for shelf in shelves for name, entry in shelf.items() if entry.plugin != "core"}


def is_looked_up(name, holder):
    """Whether a name goes to the catalogue: by a call, or in a component's description."""
    code = ast.unparse(holder)
    is_score = name in evobn.Catalogue.current().shelves["fitness"]
    return re.match(r"(\w+\.)*(score_of|recipe|find)\(", code) or (is_score and "'name':" in code)


def test_the_framework_names_components_only_as_its_defaults():
    names = plugins_names()
    named = [
        (file.name, text)
        for file, holder, text in texts("framework")
        if file.name != "defaults.py" and (word := text.strip("'")) in names
        if word not in PLAIN_WORDS or is_looked_up(word, holder)
    ]
    assert not named, str(named)


def test_the_framework_holds_no_path_into_a_plugin():
    assert [text for *_, text in texts("framework") if re.search(r"evobn_plugins\.\w", text)] == []


def test_no_plugin_builds_a_score_from_its_name():
    scores = evobn.Catalogue.current().shelves["fitness"]
    found = [
        (f.name, text)
        for f, node, text in texts("plugins")
        if text in scores and is_looked_up(text, node)
    ]
    assert found == []
