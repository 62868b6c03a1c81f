"""The manual against the product."""

import os
import re
import subprocess
import sys

import pytest

from memory_skill.cli.commands import COMMANDS
from memory_skill.core.fields import FIELDS
from memory_skill.core.hosts import HOSTS
from memory_skill.core.vocabulary import RELATIONS, TYPES
from memory_skill.hosts.openclaw_plugin import OPTIONS
from memory_skill.storage.config import KEYS
from memory_skill.toolset import TOOLS
from support.project import REPOSITORY
from support.surface import flags_of


def page(name):
    return (REPOSITORY / name).read_text("utf-8")


@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
@pytest.mark.parametrize("readme", ["README.md", "README.zh.md"])
def test_the_readmes_commands_run_and_print_what_it_shows(readme, tmp_path):
    script = "".join(re.findall(r"(?s)```sh\n(.*?)```", page(readme))).replace("pip install . && ", "")
    environment = {**os.environ, "PATH": os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])}
    done = subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    (shown,) = re.findall(r"(?s)```text\n(.*?)```", page(readme))
    assert set(shown.splitlines()) - {"…"} <= set(done.stdout.splitlines())


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("commands.md", COMMANDS),
        ("commands.md", {flag for command in COMMANDS.values() for flag in flags_of(command) if "-no-" not in flag}),
        ("configuration.md", KEYS),
        ("format.md", {*FIELDS, *TYPES, *RELATIONS}),
        ("hosts.md", HOSTS),
        ("hosts/openclaw.md", OPTIONS),
    ],
)
def test_everything_is_documented(name, words):
    assert [word for word in words if not re.search(rf"`{word}[` ]", page(f"docs/{name}"))] == []


def test_the_table_of_tools_is_the_toolset():
    rows = dict(re.findall(r"(?m)^\| `(\w+)` \|(.*?)\|", page("docs/mcp.md")))
    documented = {name: re.findall(r"\w+", parameters) for name, parameters in rows.items()}
    assert documented == {name: list(tool.schema()["properties"]) for name, tool in TOOLS.items()}


def test_links_lead_somewhere():
    for path in [*REPOSITORY.glob("README*.md"), *REPOSITORY.glob("docs/**/*.md")]:
        for target in re.findall(r"\]\(([^):#]+)[#)]", path.read_text("utf-8")):
            assert (path.parent / target).exists(), f"{path.name}: {target}"
