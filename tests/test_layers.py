"""Imports point one way."""

import ast
from importlib.util import resolve_name

from support.project import REPOSITORY

ORDER = "language core markdown storage models index search entries capture context upkeep memory toolset".split()
ORDER += "__init__ mcp hosts cli __main__".split()


def imported_parts(path):
    package = ".".join(path.relative_to(REPOSITORY).parts[:-1])
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            for parts in (f"{module}.{alias.name}".split(".") for alias in node.names):
                if parts[0] == "memory_skill":
                    yield parts[1] if parts[1] in ORDER else "__init__"


def test_no_part_imports_one_above_it():
    package = REPOSITORY / "memory_skill"
    pairs = {
        (path.relative_to(package).parts[0].removesuffix(".py"), part)
        for path in package.rglob("*.py")
        for part in imported_parts(path)
    }
    assert ("cli", "memory") in pairs
    upward = {(own, other) for own, other in pairs if ORDER.index(other) > ORDER.index(own)}
    assert upward == {("markdown", "storage")}
    assert ("models", "storage") not in pairs
