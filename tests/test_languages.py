"""Each language's wording is data in one file."""

import ast
import json
import re
import shutil
import subprocess
import sys

import pytest

from memory_skill.text import english, lexicon
from support.project import REPOSITORY

PACKAGE = REPOSITORY / "memory_skill"
each_language = pytest.mark.parametrize("language", lexicon.LANGUAGES, ids=lexicon.CODES)
GERMAN = """
CODE = "de"
STOP_WORDS = "der die das und dir wir immer"
REMEMBER = r"\\bmerke? dir\\b"
"""


def constants(language):
    """Each public constant's name and source."""
    text = (PACKAGE / "text" / f"{language.__name__.rpartition('.')[2]}.py").read_text("utf-8")
    nodes = [node for node in ast.parse(text).body if isinstance(node, ast.Assign)]
    lines = text.split("\n")  # ast.get_source_segment would split the file again for each
    sources = {node.targets[0].id: "\n".join(lines[node.lineno - 1 : node.end_lineno]) for node in nodes}
    return {name: source for name, source in sources.items() if name[0] != "_"}


@each_language
def test_english_lists_every_constant_and_key(language):
    assert constants(language).keys() <= constants(english).keys()
    for name in ("SECTION_TITLES", "TYPE_HEADINGS", "TYPE_WORDING"):
        assert getattr(language, name, {}).keys() <= getattr(english, name).keys()


@each_language
def test_every_pattern_compiles(language):
    names = [name for name, source in constants(language).items() if re.search(r'(?:^|\s)rf?"', source)]
    assert "REMEMBER" in names
    for name in names:
        value = getattr(language, name)
        for regex in [value] if isinstance(value, str) else value.values() if isinstance(value, dict) else value:
            # A pattern that matches the empty text would match every sentence.
            assert not regex or not re.compile(lexicon._unwrap(regex)).search(""), name


@each_language
def test_every_concept_has_an_english_entry(language):
    own, known = (
        {entry.split()[0] for entry in one.THESAURUS.split(";") if entry.strip()} for one in (language, english)
    )
    assert own <= known


def test_chinese_words_are_only_in_the_data_file():
    holders = set()
    for path in PACKAGE.rglob("*.py"):
        nodes = list(ast.walk(ast.parse(text := path.read_text("utf-8"))))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        strings = [node for node in nodes if isinstance(node, ast.Constant) and node not in docstrings]
        if re.search("[\u3400-\u9fff]", text) and any(
            re.search("[\u4e00-\u9ffe]", str(node.value)) for node in strings
        ):
            holders.add(path.name)
    assert holders == {"chinese.py"}


def test_a_language_is_one_file_and_one_name(tmp_path):
    copy = tmp_path / "copy" / "memory_skill"
    shutil.copytree(PACKAGE, copy)
    shutil.copytree(REPOSITORY / "templates", copy.parent / "templates")
    (copy / "text/german.py").write_text(GERMAN, "utf-8")
    registry = copy / "text/lexicon.py"
    text = registry.read_text("utf-8").replace("from . import ", "from . import german, ", 1)
    registry.write_text(text.replace("LANGUAGES = (english, ", "LANGUAGES = (english, german, "), "utf-8")
    said = "Merk dir, wir essen immer um zwölf und nie später."
    script = f"""
import json, sys
from memory_skill import Memory
memory = Memory(sys.argv[1])
memory.capture([{{"role": "user", "content": {said!a}}}], "one")
print(json.dumps(memory.load(conversation="one").text))
"""

    def brief(folder, name):
        (tmp_path / name / ".workbuddy/memory").mkdir(parents=True)
        return json.loads(subprocess.check_output([sys.executable, "-c", script, tmp_path / name], cwd=folder))

    assert f"- {said}" not in brief(REPOSITORY, "before")
    text = brief(copy.parent, "after")
    assert f"- {said}" in text
    assert "entries are shown" in text  # a message that it lacks is in English
