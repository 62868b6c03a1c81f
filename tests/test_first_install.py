"""`install` with no host, its offer of past conversations, and the brief that it ends with."""

from datetime import date

import pytest

from memory_skill import Memory
from memory_skill.cli import standalone
from memory_skill.cli.main import main
from support.fake_clients import client_for
from support.project import contents, files_in, said, transcript

RULE = "Always sign the tarballs."


@pytest.fixture
def two_hosts(project, home):
    (home / ".codex").mkdir()
    transcript(home / ".claude/projects/shop/one.jsonl", project.root, said(RULE), date.today())


def test_the_hosts_that_are_present_are_connected_and_disconnected(project, memory, two_hosts):
    memory.store("Never deploy on Fridays", scope="global")  # this makes WorkBuddy's home, but not WorkBuddy
    text = project.run("install").stdout
    assert {name.partition("/")[0] for name in project.files()} == {".claude", ".codex", ".agents"}
    assert "claude-code has 1 conversation from this folder. `memory-skill import claude-code`" in text
    assert text.count("Conversations (typed text") == text.count("memory-skill doctor") == 1
    assert text.rstrip().endswith("</memory-skill>") and "Fridays" in text and RULE not in text
    assert [each["host"] for each in project.json("uninstall")["hosts"]] == ["claude-code", "codex"]
    assert project.files() == {}


def test_showing_the_brief_adds_nothing_to_the_memory(project):
    project.write("MEMORY.md", f"- {RULE}\n")
    before = files_in(project.folder)
    assert RULE in project.run("install", "codex").stdout
    assert files_in(project.folder) == before


def test_a_bare_uninstall_points_to_a_global_install(project):
    project.run("install", "codex", "--global")
    assert "--global" in project.run("uninstall").stdout


def test_with_no_host_to_be_found_it_asks_for_a_name(project):
    assert "install workbuddy" in project.run("install", code=1).stderr


def test_one_unreadable_settings_file_stops_all_hosts(project, two_hosts):
    project.write("/.codex/hooks.json", "{")
    assert "hooks.json" in project.run("install", code=1).stderr
    assert list(project.files()) == [".codex/hooks.json"]


def test_past_conversations_are_in_the_first_brief(project, home, two_hosts):
    project.git("init", "-q")
    project.run("config", "conversation_days", "3650")
    before = files_in(home / ".claude")
    assert RULE not in project.run("install", "--import", "--dry-run").stdout
    assert (project.files(), files_in(home / ".claude")) == ({}, before)
    assert RULE in project.run("install", "--import").stdout.partition("<memory-skill>")[2]
    assert project.git("status", "--short") == ""
    assert "from this folder" not in project.run("install").stdout


@pytest.mark.parametrize(("answers", "kept"), [(["", "n", "y"], [RULE]), (["banana", "Ｙ", "no", ""], [])])
def test_on_a_terminal_it_asks(project, memory, two_hosts, monkeypatch, answers, kept):
    replies = iter(answers)
    monkeypatch.setattr(standalone, "_may_ask", lambda _: True)
    monkeypatch.setattr("builtins.input", lambda _: next(replies))
    assert main(["install", "--root", str(project.root)]) == 0
    assert (contents(memory), list(replies)) == (kept, [])
    assert (project.root / ".claude").exists() and not (project.root / ".codex").exists()


def test_workbuddys_timestamped_folders_are_imported_together(project, home):
    for name, rule in (("2026-06-09-10-00-00", RULE), ("2026-06-10-11-00-00", "Never deploy on Fridays.")):
        transcript(
            home / f".workbuddy/projects/{name}/{name}.jsonl", home / "WorkBuddy" / name, said(rule), date.today()
        )
    transcript(home / ".workbuddy/projects/shop/other.jsonl", project.root, said("Always use tabs"))
    with Memory(home) as memory:
        assert memory.import_from("workbuddy").conversations == 2


@pytest.mark.parametrize(("answer", "is_used"), [("", True), ("n", False)])
def test_on_a_terminal_it_names_model_and_login_and_asks_first(project, fakes, monkeypatch, capsys, answer, is_used):
    def reply(_):
        shown = capsys.readouterr().out
        assert str(program) in shown and "haiku" in shown and "Login: the account" in shown
        assert client_for("claude-code", project.root) is None
        return answer

    program = fakes.add("claude-code")
    monkeypatch.setattr(standalone, "_may_ask", lambda _: True)
    monkeypatch.setattr("builtins.input", reply)
    assert main(["install", "claude-code", "--root", str(project.root)]) == 0
    assert (bool(client_for("claude-code", project.root)), fakes.calls) == (is_used, [])
