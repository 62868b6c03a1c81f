"""The folder in which each real client keeps its own memory is the one that is read. tests/e2e/hosts.sh runs this."""

import html
import re
from pathlib import Path

import pytest

from support.host_model import text_in, tools_in
from support.real_clients import CLIENTS, STORE, ClaudeCode, CodeBuddy, Qwen

pytestmark = [pytest.mark.e2e, pytest.mark.skipif(not CLIENTS, reason="MEMORY_SKILL_TEST_CLIENTS is not set")]

NOTED, RULE = "The warehouse scanner listens on port 7421", "Always number the invoices by fiscal quarter"


@pytest.fixture
def project(new_project):
    return new_project("My 商城_v1.2")


@pytest.mark.parametrize("kind", [ClaudeCode, CodeBuddy, Qwen], ids=lambda kind: kind.name)
def test_its_notes_reach_others_and_itself_once(kind, real_client, scripted, project, home):
    host = real_client(kind)
    if kind is Qwen:  # back to its default, which the driver turns off
        host.write(".qwen/settings.json", host.settings | {"memory": {}})
    project.git("worktree", "add", "-q", tree := project.root.with_name("tree"))

    def request():
        scripted.requests.clear()
        host.say("Which port does the warehouse scanner listen on?")
        return text_in(max(scripted.requests, key=lambda each: len(tools_in(each))))  # and not a side request

    def its_folder():
        return Path(re.search(rf"{re.escape(str(home))}/\.\w+/projects/[^/\n]+/memory", request())[0])

    (folder := its_folder()).mkdir(parents=True, exist_ok=True)
    (folder / "scanner.md").write_text(f"---\nname: scanner\ndescription: Devices\ntype: project\n---\n{NOTED}\n")
    (folder / "MEMORY.md").write_text(f"- [Scanner](scanner.md) — {NOTED}\n- {RULE}\n")
    host.folder = tree
    (in_tree := its_folder()).mkdir(parents=True, exist_ok=True)
    (in_tree / "labels.md").write_text("Labels are 4 by 6 inches\n")
    with project.open(host="codex") as codex:
        assert all(words in codex.load().text for words in (NOTED, "4 by 6", f"noted by {host.name}"))
        codex.store(RULE, "convention")

    host.folder = project.root
    project.run("install", host.name)
    text = html.unescape(request())
    assert "<memory-skill>" in text and f"noted by {host.name}" not in text
    assert text.count(RULE) == 1 and NOTED in text


def test_claude_code_has_our_tools_at_once_though_it_defers_others(real_client, scripted, project, monkeypatch):
    host = real_client(ClaudeCode)
    monkeypatch.setenv("ENABLE_TOOL_SEARCH", "true")  # its default, but for a custom endpoint
    project.run("install", host.name)
    host.say("Hello")
    names = [tool["name"] for tool in tools_in(scripted.requests) if not tool.get("defer_loading")]
    assert "ToolSearch" in names and STORE in names and not any("theirs" in name for name in names)
