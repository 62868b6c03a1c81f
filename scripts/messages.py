"""Bring each catalogue up to date with the source, compile it, and name what is still to translate.

python scripts/messages.py
"""

import ast
import json
from collections.abc import Iterator
from pathlib import Path

import polib
from jinja2 import nodes

from memory_skill import messages, toolset
from memory_skill.cli.commands import COMMANDS
from memory_skill.core import vocabulary
from memory_skill.upkeep.steps import STEPS
from memory_skill.web.render import environment

Key = tuple[str | None, str]
"""The context and the English."""

PACKAGE = Path(messages.FOLDER).parent
# What `named` is given from a variable: statuses, keys and column titles.
_NAMES = """studied
    stored duplicate skipped queued active superseded expired merged finished forgotten struck conflicted
summary commit habit teammate guard contains once always none held
personal quotation outdated draft project global missing empty create update remove new rising falling steady model
agent id date type content name memory path access audience spaces change time what saved memories description size
content_type entries types dates relations waiting record importance origin tags keywords paths commands expires pinned
repeats artifacts turn status places seen_again supersedes replaced_by files budget index queue calls embedder hooks
errors versions host setting tool kind action sort scope encoding read-only read-write password token
match neighbours section factor graph cosine visibility operation share rewound host-copy"""
_PHRASES = ("API key", "private key", "URL credential", "key or token", "memory type")


def _in_python(path: Path) -> Iterator[Key]:
    calls = [node for node in ast.walk(ast.parse(path.read_text("utf-8"))) if isinstance(node, ast.Call)]
    for call in sorted(calls, key=lambda call: (call.lineno, call.col_offset)):
        match getattr(call.func, "id", getattr(call.func, "attr", "")), call.args:
            case "tr" | "N_" | "say" | "_say", [ast.Constant(str(text)), *_]:
                yield None, text
            case "counted", [_, ast.Constant(str(noun))]:
                yield None, f"{{:,}} {noun}"
            case "named", [ast.Constant(str(name))]:
                yield "name", name


def _in_template(name: str) -> Iterator[Key]:
    source, _, _ = environment().loader.get_source(environment(), name)
    for call in environment().parse(source).find_all(nodes.Call):
        match getattr(call.node, "name", ""), call.args:
            case "tr", [nodes.Const(value=text), *_]:
                yield None, text
            case "counted", [_, nodes.Const(value=noun)]:
                yield None, f"{{:,}} {noun}"


def wanted() -> set[Key]:
    """Every message that the product can show."""
    found = {key for path in PACKAGE.rglob("*.py") for key in _in_python(path)}
    found |= {key for name in environment().list_templates(["html"]) for key in _in_template(name)}
    summaries = [toolset.summary_of(each.method) for each in COMMANDS.values() if each.method]
    found |= {(None, text) for text in [*summaries, *toolset.HINTS.values()]}
    names = [*_NAMES.split(), *_PHRASES, *vocabulary.TYPES, *vocabulary.ORIGINS, *vocabulary.RELATIONS, *STEPS]
    return found | {("name", name) for name in names}


def read(code: str) -> polib.POFile:
    return polib.pofile(str(Path(messages.FOLDER, f"{code}.po")), wrapwidth=0)


def update(code: str) -> None:
    catalogue = read(code)
    known = {(entry.msgctxt, entry.msgid): entry.msgstr for entry in catalogue}
    catalogue[:] = [
        polib.POEntry(msgctxt=context, msgid=text, msgstr=known.get((context, text), ""))
        for context, text in sorted(wanted(), key=lambda key: (key[0] or "", key[1]))
    ]
    catalogue.save(newline="\n")
    compiled = {entry.msgid_with_context: entry.msgstr for entry in catalogue.translated_entries()}
    Path(messages.FOLDER, f"{code}.json").write_bytes(json.dumps(compiled, ensure_ascii=False, indent=0).encode())
    for entry in catalogue.untranslated_entries():
        print(f"{code}.po lacks {entry.msgid!r}")


if __name__ == "__main__":
    for code in messages.TRANSLATED:
        update(code)
