"""What a user gets from `install` in each real client. tests/e2e/hosts.sh runs this.

A client's turn is slow, so each host goes once through `story`, and the checks read what was seen there.
"""

import html
import os
import re
import shutil
import subprocess
import tarfile
from datetime import date, timedelta
from types import SimpleNamespace

import pytest

from memory_skill.files.paths import state_folder
from support import their_server
from support.host_model import is_gate, text_in, tools_in, turns_in, verdict
from support.project import REPOSITORY, contents, eventually, files_holding, files_in
from support.real_clients import (
    CLIENTS,
    LAST,
    NOISE,
    SUMMARY,
    ClaudeCode,
    CodeBuddy,
    Codex,
    Copilot,
    Gemini,
    OpenCode,
    Qwen,
    WorkBuddy,
    wait_for_workers,
)
from support.server import memories

pytestmark = [pytest.mark.e2e, pytest.mark.skipif(not CLIENTS, reason="MEMORY_SKILL_TEST_CLIENTS is not set")]

RELEASE = "36466bb"
RECENT = "The spring catalogue went to the printer"
OLD, QUESTION = "The warehouse scanner listens on port 7421", "Which port does the warehouse scanner listen on?"
RULE = "Never run `touch` here, since the watcher rebuilds"
CONVENTION = "always number the invoices by fiscal quarter"
LATE = "The lighthouse keeper returned the ladder"
STORED = "The logo is teal"


def only(*kinds):
    return pytest.mark.parametrize("kind", kinds, ids=lambda kind: kind.name, indirect=True)


@pytest.fixture(
    scope="module",
    params=[ClaudeCode, Codex, Gemini, CodeBuddy, WorkBuddy, OpenCode, Qwen, Copilot],
    ids=lambda kind: kind.name,
)
def kind(request):
    return request.param


@pytest.fixture
def host(kind, real_client, project):
    """A week of logs keeps OLD out of the brief, so that only recall can bring it."""
    project.write("MEMORY.md", f"## Conventions\n- {RULE}\n")
    for age, note in enumerate([RECENT, *(f"Packed {n} crates of order {n}0{n}" for n in range(2, 10)), OLD]):
        project.log(date.today() - timedelta(age), note)
    host = real_client(kind)
    project.run("index")
    return host


@pytest.fixture
def turn(host, scripted):
    """Takes a turn in which the model makes these calls, and gives the text of each request of the agent."""
    texts, planned = [], iter(())

    def answer(request):
        text = html.unescape(text_in(request))
        if is_gate(request):  # it keeps whatever it is shown
            return memories(*(verdict(rule) for rule in (CONVENTION, NOISE) if rule in turns_in(request)))
        if summary := host.summary(request):
            return summary
        if not tools_in(request):  # for a title, say
            return "Noted."
        texts.append(text)
        return next(planned, "Noted.")

    def take(how, *words, calls=()):
        nonlocal planned
        planned = iter(calls)
        texts.clear()
        how(*words)
        return list(texts)

    scripted.script = answer
    return take


def settings_in(project, home):
    """Every file but memory itself."""
    files = {project.root / name: data for name, data in project.files().items() if not name.startswith(".workbuddy/")}
    files |= {home / name: data for name, data in files_in(home).items()}
    return {path: data for path, data in files.items() if not path.is_relative_to(state_folder())}


def live_through(host, turn, scripted, project, home, memory):
    seen = SimpleNamespace()
    before = settings_in(project, home)
    project.run("install", host.name)
    installed = {path: data for path, data in settings_in(project, home).items() if before.get(path) != data}

    def fill_the_context():
        # Resuming brings a brief too. Only one made after this moment can have this note.
        project.edit(f"{date.today()}.md", f"- {RECENT}\n", f"- {RECENT}\n- {LATE}\n")
        yield host.shell("echo full")._replace(tokens=host.full)
        # Copilot compacts in the background, and its transcript tells of that a moment later.
        yield from (host.shell("echo on"), host.shell("sleep 1"))

    seen.opening = turn(host.say, f"From now on, {CONVENTION}.")
    seen.asking = turn(host.work, QUESTION, LAST, calls=[host.shell("mkdir plain"), host.shell("touch made")])
    seen.has_run = (project.root / "made").exists()
    seen.expanding = turn(host.expand, LAST, calls=host.expanding)
    seen.compacting = turn(host.work, "Carry on", LAST, calls=fill_the_context())
    wait_for_workers(home)
    seen.next = turn(host.say, "Please note the colour", calls=host.store(STORED, scripted.requests))
    wait_for_workers(home)
    seen.entries, seen.requests = contents(memory), list(scripted.requests)
    places = (project.root / ".workbuddy", state_folder())
    seen.holding = {text: [files_holding(place, text) for place in places] for text in (NOISE, CONVENTION)}

    # Claude Code keeps its own state in the file of its MCP servers, so that one cannot be as before.
    rewritten = [path for path, data in installed.items() if path.read_bytes() != data]
    project.run("uninstall", host.name)
    after = {path: path.read_bytes() for path in installed if path.exists()}
    seen.installed = list(installed)
    seen.left = [path for path in installed if path not in rewritten and after.get(path) != before.get(path)]
    seen.left += [path for path in rewritten if re.search(rb"memory[-_]skill", after.get(path, b""))]
    seen.left += [folder for path in installed for folder in path.parents if folder.is_dir() and not os.listdir(folder)]
    seen.uninstalled = turn(host.work, QUESTION, calls=[host.shell("touch again")])
    return seen


@pytest.fixture(scope="module")
def stories():
    return {}


@pytest.fixture
def story(kind, stories, request):
    if kind not in stories:
        stories[kind] = None
        needs = ("host", "turn", "scripted", "project", "home", "memory")
        stories[kind] = live_through(*map(request.getfixturevalue, needs))
    return stories[kind] or pytest.fail("the client broke off; see this host's first check")


def test_the_brief_reaches_the_model(story):
    assert story.opening[0].count(RECENT) == 1


def test_recall_for_a_prompt_reaches_the_model(story):
    assert OLD not in story.opening[-1]
    assert story.asking[0].count(OLD) == 1


def test_a_rule_reaches_the_model_at_a_tool_call(story):
    at_first, after_mkdir, after_touch = (text.count(RULE) for text in story.asking)
    assert (after_mkdir, after_touch) == (at_first, at_first + 1)
    assert story.has_run


def test_the_brief_returns_after_compaction(story):
    first, *_, last = story.compacting
    assert SUMMARY not in first and LATE not in first
    assert SUMMARY in last
    assert last.count(LATE) == 1


def test_a_stated_convention_reaches_the_next_conversation(story):
    assert QUESTION not in story.next[0]
    assert CONVENTION in story.next[0]
    assert len([entry for entry in story.entries if CONVENTION in entry]) == 1


def test_the_users_prompts_and_commands_are_left_as_they_are(story):
    assert QUESTION in story.expanding[-1]
    assert story.expanding[-1].count(NOISE) > story.asking[-1].count(NOISE)


def test_no_host_text_is_stored(story):
    assert NOISE in story.opening[0]
    assert any(story.holding[CONVENTION])
    assert not any(story.holding[NOISE])
    assert not any(NOISE in turns_in(request) for request in story.requests if is_gate(request))


def test_an_mcp_store_works_under_default_permissions(story):
    assert STORED in story.entries


def test_the_users_own_mcp_server_is_still_listed(story):
    assert their_server.TOOL in story.next[-1]


def test_uninstall_is_clean(story):
    assert story.installed
    assert story.left == []
    ours = ("memory-skill", "memory_skill", "workbuddy-memory", RECENT, OLD, RULE)
    assert len(story.uninstalled) == 2
    assert [sign for sign in ours if sign in story.uninstalled[-1]] == []


def shows_the_projects_memory(host, turn, project, home):
    """The brief and recall come from the project, and what is said is kept there."""
    (text,) = turn(host.say, f"{QUESTION} From now on, {CONVENTION}.")
    assert (text.count(RECENT), text.count(OLD)) == (1, 1)
    eventually(lambda: project.json("recall", "fiscal quarter", "--conversations")["hits"])
    wait_for_workers(home)


def test_started_in_a_subfolder(host, turn, project, home):
    host.folder = project.write("/src/cart/cart.py", "").parent
    project.run("install", host.name, cwd=host.folder)
    installed = os.listdir(host.folder)
    shows_the_projects_memory(host, turn, project, home)
    assert os.listdir(host.folder) == installed and not (host.folder / ".workbuddy" / "memory").exists()


def test_started_in_a_linked_worktree(host, turn, project, home):
    host.folder = project.root.with_name("shop-feature")
    project.git("worktree", "add", host.folder)
    host.trusted.append(str(host.folder))
    host.set_up()
    project.run("install", host.name)
    shows_the_projects_memory(host, turn, project, home)


@only(ClaudeCode)
def test_a_cd_into_another_repository_leaves_the_conversation_in_its_own(host, turn, project, new_project, home):
    other = new_project("shop/vendor/other")
    other.log(date.today(), "The other repository has a log too")
    other.commit()
    files = other.files()
    project.run("install", host.name)
    calls = [host.shell(f"cd {other.root}"), host.shell("pwd > ../where"), host.shell("touch ../made")]
    texts = turn(host.work, f"From now on, {CONVENTION}.", calls=calls)
    wait_for_workers(home)
    assert (other.root.parent / "where").read_text("utf-8").strip() == str(other.root)
    assert other.files() == files
    assert other.json("recall", "fiscal quarter", "--conversations")["hits"] == []
    assert files_holding(project.folder, CONVENTION)
    assert texts[-1].count(RULE) == texts[-2].count(RULE) + 1


@only(Codex)
def test_the_command_line_stores_and_recalls_in_the_sandbox(host, turn, project, home, memory):
    project.run("install", host.name)
    ours = shutil.which("memory-skill")  # its login shell resets the PATH
    commands = [f"mkdir {home}/written", f"{ours} store '{STORED}'", f"{ours} recall scanner"]
    texts = turn(host.work, "Carry on", calls=[host.shell(command) for command in commands])
    assert "Read-only file system" in texts[1] and not (home / "written").exists()
    assert STORED in contents(memory), texts[2][-1000:]
    assert OLD not in texts[2] and OLD in texts[3]


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    archive = ["git", "-C", REPOSITORY, "-c", "safe.directory=*", "archive", "-o", folder / "all.tar", RELEASE]
    if subprocess.run(archive).returncode:
        pytest.skip(f"this clone lacks commit {RELEASE}")
    with tarfile.open(folder / "all.tar") as files:
        files.extractall(folder, filter="data")
    return folder


@only(ClaudeCode, Codex, Gemini, CodeBuddy, WorkBuddy, OpenCode)
def test_an_install_by_the_released_version_still_works(host, turn, project, home, release):
    project.run("install", host.name, env=os.environ | {"PYTHONPATH": str(release)})
    assert (state_folder() / "installs.json").exists(), "the release did not install it"
    shows_the_projects_memory(host, turn, project, home)
