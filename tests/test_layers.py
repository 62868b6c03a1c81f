"""The shape of the package: which way imports point, and what a hook loads."""

import ast
import json
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib.util import resolve_name

import pytest

from support.project import COMMAND, REPOSITORY, said, user_config

LIBRARY = "text messages core bans results git files models index exit_check protection change session".split()
LIBRARY += "search conversations commits entries capture extras recall guards upkeep sharing web".split()
FACADE = ["memory", "toolset", "__init__"]
EDGES = ["page", "mcp", "hosts", "cli", "__main__"]
ORDER = LIBRARY + FACADE + EDGES
TREES = {
    ".".join(path.relative_to(REPOSITORY / "memory_skill").with_suffix("").parts): ast.parse(path.read_text("utf-8"))
    for path in (REPOSITORY / "memory_skill").rglob("*.py")
}


def imports_of(module):
    """Those inside functions and those only for type checkers count too."""
    package = f"memory_skill.{module}".rpartition(".")[0]
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.ImportFrom) and node.level:
            source = resolve_name("." * node.level + (node.module or ""), package).partition(".")[2]
            for alias in node.names:
                names = (f"{source}.{alias.name}", f"{source}.{alias.name}.__init__", source, f"{source}.__init__")
                yield next(name.lstrip(".") for name in names if name.lstrip(".") in TREES)


def part_of(module):
    return module.partition(".")[0]


def test_no_part_imports_one_above_it():
    pairs = {(part_of(module), part_of(other)) for module in TREES for other in imports_of(module)}
    assert ("cli", "memory") in pairs
    assert [(own, other) for own, other in pairs if ORDER.index(other) > ORDER.index(own)] == []


def test_no_files_import_each_other_in_a_circle():
    order = TopologicalSorter({module: set(imports_of(module)) for module in TREES}).static_order()
    assert set(order) == set(TREES)


def test_edges_reach_memory_only_through_the_facade():
    behind = set(LIBRARY[LIBRARY.index("index") :])
    writers = {"files.workspace", "files.transaction", "files.buffer"}
    for module in (module for module in TREES if part_of(module) in EDGES):
        # None gives an entry: the shortcut tells that there is none, and the others read what a host sends.
        readers = {f"conversations.{name}" for name in ("transcripts", "messages", "tool_calls")}
        imported = set(imports_of(module)) - {"index.shortcut", *readers}
        assert [other for other in imported if part_of(other) in behind or other in writers] == [], module
        assert "_session" not in {node.attr for node in ast.walk(TREES[module]) if isinstance(node, ast.Attribute)}


HEAVY = {"chardet", "yaml", "markdown_it", "numpy", "openai", "mcp", "rapidfuzz"}


def imported_by(project, *words, event="UserPromptSubmit"):
    payload = json.dumps({"hook_event_name": event, "prompt": "a note", "session_id": "one"})
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], *words]
    done = subprocess.run(command, input=payload, cwd=project.root, capture_output=True, encoding="utf-8", check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "sqlite3" in imported
    return imported


@pytest.fixture
def settled(project):
    """Every kind of file that a read opens, each seen once."""
    project.write("MEMORY.md", "---\ntitle: Notes\n---\nA note 一条记录\n".encode("gbk"))
    project.write("/.workbuddy/SOUL.md", "Be direct.")
    project.write("/AGENTS.md", "- 回答一律使用中文\n".encode("gbk"))
    user_config("budget: 3000\nauto_compact: off\n")
    project.run("load")


@pytest.mark.parametrize("words", [["recall", "note"], ["load"], ["stats"], ["hook", "workbuddy"]])
def test_unchanged_files_need_no_parser_and_no_detector(settled, project, words):
    assert not imported_by(project, *words, event="SessionStart") & HEAVY


@pytest.mark.parametrize(
    "write",
    [
        lambda memory: memory.store("A new note", long_term=True),
        lambda memory: memory.hand_over(said("Always use tabs", "Noted.")),
        lambda memory: memory.forget(memory.store("Gone soon").id),
    ],
    ids=["store", "checkpoint", "forget"],
)
def test_a_writer_leaves_nothing_for_the_next_hook_to_parse(settled, project, memory, write):
    write(memory)
    assert not imported_by(project, "hook", "workbuddy") & HEAVY
    assert not imported_by(project, "hook", "workbuddy", event="SessionStart") & HEAVY


def test_the_prompt_hook_loads_no_slow_module(settled, project):
    imported_by(project, "hook", "claude-code")
    imported = imported_by(project, "hook", "claude-code")
    assert not imported & {*HEAVY, "argparse", "subprocess", "hashlib", "logging"}


def test_nothing_changes_who_is_calling(memory):
    with pytest.raises(AttributeError, match="cannot assign"):
        memory._session.caller.shared = True
    signed = memory.written_by({"agent": "first"})
    ids = [signed.store("Alpha").id, memory.store("Beta").id]
    assert [memory.fetch(entry_id).agent for entry_id in ids] == ["first", None]


def test_no_pattern_repeats_a_group_possessively():
    """Python matches those wrongly before 3.11.5, as on Debian 12. An atomic group does the same job."""
    possessive = re.compile(r"(?<!\\)\)(?:[*+?]|\{[\d,]+\})\+")
    texts = ((name, node) for name, tree in TREES.items() for node in ast.walk(tree) if isinstance(node, ast.Constant))
    assert [name for name, node in texts if isinstance(node.value, str) and possessive.search(node.value)] == []
