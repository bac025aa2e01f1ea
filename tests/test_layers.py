"""Imports go one way. Those inside functions and under TYPE_CHECKING count too."""

import ast
import graphlib
from collections import Counter
from pathlib import Path

import pyitr

ROOT = Path(pyitr.__file__).parent
METHODS = ("subgroup", "forest", "harm", "beneficiaries", "responders")
# A part may import its own modules, and those of a lower layer.
LAYERS = (
    ("_errors",),
    ("_interface", "_native"),
    ("_data",),
    ("_io", "_run"),
    ("_stats",),
    ("_saved", "_trial"),
    ("_output",),
    (*METHODS, "simulate"),
    ("rbridge",),
    ("cli",),
    ("__main__",),
)
FILES = {
    ".".join(("pyitr", *file.relative_to(ROOT).with_suffix("").parts)).removesuffix(
        ".__init__"
    ): file
    for file in ROOT.rglob("*.py")
}


def imports(module):
    found = set()
    for node in ast.walk(ast.parse(FILES[module].read_bytes())):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            inner = (f"{node.module}.{alias.name}" for alias in node.names)
            found |= {name if name in FILES else node.module for name in inner}
    return found & FILES.keys() - {module}


# The package itself imports its public names only for type checkers.
IMPORTS = {module: imports(module) - {"pyitr"} for module in FILES if module != "pyitr"}


def test_there_is_no_import_cycle():
    assert set(graphlib.TopologicalSorter(IMPORTS).static_order()) == set(IMPORTS)


def test_no_part_imports_its_own_layer_or_a_higher_one():
    height = {part: at for at, layer in enumerate(LAYERS) for part in layer}
    parts = {(a, b, a.split(".")[1], b.split(".")[1]) for a in IMPORTS for b in IMPORTS[a]}
    assert [(a, b) for a, b, x, y in parts if x != y and height[y] >= height[x]] == []


def test_a_result_never_imports_its_report():
    for method in METHODS:
        assert f"pyitr.{method}.report" not in IMPORTS[f"pyitr.{method}.result"]


def test_no_two_classes_have_one_name():
    trees = (ast.parse(file.read_bytes()) for file in FILES.values())
    names = [it.name for tree in trees for it in tree.body if isinstance(it, ast.ClassDef)]
    counts = Counter(name.lstrip("_") for name in names)
    assert [name for name, count in counts.items() if count > 1] == []
