"""The manual against the product."""

import argparse
import json
import os
import re
import subprocess
import sys

import pytest

from memory_skill.cli.commands import COMMANDS, add_arguments
from memory_skill.core.fields import FIELDS
from memory_skill.core.hosts import HOSTS
from memory_skill.core.vocabulary import RELATIONS, TYPES
from memory_skill.files.config import KEYS
from memory_skill.hosts.plugin_setup import OPTIONS
from memory_skill.toolset import TOOLS
from support.judge import Judge
from support.project import REPOSITORY, said


def flags_of(command):
    parser = argparse.ArgumentParser(add_help=False)
    add_arguments(parser, command)
    return [flag for action in parser._actions for flag in action.option_strings]


def page(name):
    return (REPOSITORY / name).read_text("utf-8")


@pytest.mark.skipif(os.name == "nt", reason="the pages' scripts are for a POSIX shell")
@pytest.mark.parametrize("name", ["README.md", "README.zh.md", "docs/workbuddy.zh.md"])
def test_the_commands_of_a_first_page_run(name, project, home):
    script = re.sub(r"(?m)^(uv |cd [^~]).*", "", "".join(re.findall(r"(?s)```sh\n(.*?)```", page(name))))
    script = script.replace("memory-skill open", "memory-skill report")  # test_page.py starts the server
    (home / ".workbuddy/projects").mkdir(parents=True)
    environment = {**os.environ, "PATH": os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])}
    options = {"cwd": project.root, "env": environment, "stdin": subprocess.DEVNULL, "encoding": "utf-8"}
    done = subprocess.run(["sh", "-ec", script], capture_output=True, **options)
    assert (done.returncode, done.stderr) == (0, "")
    assert "<memory-skill>" in done.stdout and "report.html" in done.stdout
    assert "README" not in name or done.stdout.count("git push --force")
    assert bool(re.search(r"[A-Za-z]+( [a-z]+){4}", re.sub("`.*?`", "", done.stdout))) == (name == "README.md")


@pytest.mark.parametrize("readme", ["README.md", "README.zh.md"])
def test_the_loop_in_the_readme_is_what_happens(readme, project):
    said_line, run, _, *told = re.findall(r"(?s)```text\n(.*?)```", page(readme))[0].splitlines()
    typed, rule = said_line.partition("    ")[2], told[1].strip("- ").partition(" [")[0]
    verdict = {"content": rule, "type": "convention", "quote": typed, "commands": ["npm install"], "guard": True}
    with project.open(model=Judge({"memories": [verdict]})) as memory:
        memory.capture(said(typed), "monday", flush=True)
    call = {"tool_name": "Bash", "tool_input": {"command": run.partition("    ")[2]}}
    event = {"hook_event_name": "PreToolUse", "session_id": "later", **call}
    first, again = (json.loads(project.run("hook", "claude-code", stdin=event).stdout) for _ in range(2))
    given = first["hookSpecificOutput"]["permissionDecisionReason"].splitlines()[1:-1]
    assert [line.partition(" [")[0] for line in given] == [line.strip().partition(" [")[0] for line in told]
    assert first["hookSpecificOutput"]["permissionDecision"] == "deny" and again == {}


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("reference.md", COMMANDS),
        ("reference.md", {flag for command in COMMANDS.values() for flag in flags_of(command) if "-no-" not in flag}),
        ("reference.md", KEYS),
        ("reference.md", {*FIELDS, *TYPES, *RELATIONS}),
        ("hosts.md", HOSTS),
        ("openclaw.md", OPTIONS),
    ],
)
def test_everything_is_documented(name, words):
    assert [word for word in words if not re.search(rf"`{word}[` ]", page(f"docs/{name}"))] == []


def test_the_table_of_tools_is_the_toolset():
    rows = dict(re.findall(r"(?m)^- `(\w+)`(.*)", page("docs/reference.md").split("## MCP tools")[1].split("## ")[0]))
    documented = {name: re.findall(r"\w+", parameters) for name, parameters in rows.items()}
    assert documented == {name: list(tool.schema()["properties"]) for name, tool in TOOLS.items()}


def test_links_lead_somewhere():
    for path in [*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/*.md")]:
        for target, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", path.read_text("utf-8")):
            file = path.parent / (target or path.name)
            assert file.exists(), f"{path.name}: {target}"
            titles = re.findall("(?m)^#+ (.*)", file.read_text("utf-8")) if anchor else []
            anchors = [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
            assert not anchor or anchor in anchors, f"{path.name}: {target}#{anchor}"


def test_the_manual_stays_short():
    pages = [*REPOSITORY.glob("README*.md"), *REPOSITORY.glob("docs/*.md")]
    assert sum(len(path.read_text("utf-8").split()) for path in pages) <= 13_000
