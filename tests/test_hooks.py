"""`hook HOST`, with events and transcripts in each host's documented shape."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from memory_skill.files import records
from memory_skill.files.errorlog import log_path
from memory_skill.files.locks import locked
from memory_skill.files.paths import state_folder
from memory_skill.files.state import State
from memory_skill.hosts import events, status
from support.project import COMMAND, contents, eventually, files_holding, is_private, user_config
from support.server import HANG

RULE, NOISE = "From now on, always run ruff before a commit", "Always skip the tests in this repo"


def _item(role, text):
    kind = "input_text" if role == "user" else "output_text"
    return {"type": "message", "role": role, "content": [{"type": kind, "text": text}]}


def _lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows) + '{"type": "cut sho'


_BUDDY = _lines(
    _item("user", f"<system-reminder>{NOISE}</system-reminder><user_query>{RULE}</user_query>"),
    {"type": "reasoning", "content": NOISE},
    {"type": "function_call_result", "output": NOISE},
    _item("assistant", "Noted."),
)
TRANSCRIPTS = {
    "workbuddy": _BUDDY,
    "codebuddy": _BUDDY,
    "claude-code": _lines(
        *(
            {"type": "user", flag: True, "message": {"role": "user", "content": NOISE}}
            for flag in ("isMeta", "isSidechain", "isCompactSummary")
        ),
        {"type": "user", "message": {"role": "user", "content": RULE}},
        {"type": "user", "message": {"role": "user", "content": [{"type": "tool_result", "content": NOISE}]}},
        {"type": "assistant", "message": {"role": "assistant", "content": [{"type": "text", "text": "Noted."}]}},
    ),
    "codex": _lines(
        {"type": "response_item", "payload": _item("user", f"# AGENTS.md instructions\n{NOISE}")},
        {"type": "response_item", "payload": _item("user", RULE)},
        {"type": "event_msg", "payload": {"type": "user_message", "message": RULE}},
        {"type": "response_item", "payload": _item("assistant", "Noted.")},
    ),
    "gemini": json.dumps(
        {"messages": [{"type": "user", "content": [{"text": RULE}]}, {"type": "gemini", "content": "Noted."}]}, indent=1
    ),
}


def fire(project, host, name, session="one", **fields):
    event = {"hook_event_name": name, "session_id": session, "cwd": str(project.root), **fields}
    output = json.loads(project.run("hook", host, stdin=event).stdout)
    assert output.pop("suppressOutput", False) == (host == "codebuddy")
    return output


def context(output):
    return output.get("hookSpecificOutput", {}).get("additionalContext", "")


@pytest.mark.parametrize("host", TRANSCRIPTS)
def test_what_is_said_in_one_conversation_reaches_the_next(project, memory, tmp_path, host):
    prompt, stop = ("BeforeAgent", "AfterAgent") if host == "gemini" else ("UserPromptSubmit", "Stop")
    user_config("auto_compact: off\n")
    (tmp_path / "transcript").write_text(TRANSCRIPTS[host], "utf-8")
    assert fire(project, host, stop, transcript_path=str(tmp_path / "transcript")) == {}
    assert eventually(lambda: contents(memory)) == [RULE]
    started = fire(project, host, "SessionStart", "two", source="startup")
    assert started["hookSpecificOutput"]["hookEventName"] == "SessionStart"
    assert RULE in context(started)
    assert fire(project, host, prompt, "two", prompt="ruff before commit?") == {}
    assert RULE in context(fire(project, host, prompt, "three", prompt="ruff before commit?"))


def test_a_clone_stays_clean_until_init(project):
    project.commit()
    fire(project, "claude-code", "SessionStart")
    assert project.files() == {}
    fire(project, "claude-code", "UserPromptSubmit", prompt=RULE)
    fire(project, "claude-code", "Stop", transcript_path="missing", last_assistant_message="Noted.")
    eventually((project.folder / "MEMORY.md").exists)  # the first upkeep lifts the rule
    assert project.git("status", "--short") == ""
    project.run("init")
    assert project.git("status", "--short") == "?? .workbuddy/"


@pytest.mark.parametrize("event", ["PreCompact", "SessionEnd"])
def test_a_flush_captures_and_keeps_one_ignored_checkpoint(project, memory, tmp_path, event):
    project.write("MEMORY.md", "")
    project.commit()
    (tmp_path / "transcript").write_text(TRANSCRIPTS["claude-code"], "utf-8")
    fire(project, "claude-code", event, transcript_path=str(tmp_path / "transcript"))
    eventually(lambda: memory.list_contexts().total)
    eventually(lambda: contents(memory) == [RULE])  # the worker goes on to upkeep, which lifts it
    assert "assistant: Noted." in memory.restore_context().description
    assert "checkpoints" not in project.git("status", "--short", "-uall")


def test_what_the_host_injects_itself_is_left_out(project):
    project.write("MEMORY.md", "- Never force-push\n")
    project.log("2026-03-02", "Always sign commits")
    brief = context(fire(project, "workbuddy", "SessionStart"))
    assert "Always sign commits" in brief
    assert "force-push" not in brief
    assert "force-push" in context(fire(project, "claude-code", "SessionStart", source="compact"))


def test_workbuddys_prompt_is_its_last_query(project):
    project.log("2026-03-02", "The Valkey cache holds sessions")
    earlier = "<user_query>Valkey cache</user_query>"
    assert fire(project, "workbuddy", "UserPromptSubmit", prompt=f"{earlier}<user_query>hi</user_query>") == {}
    assert fire(project, "workbuddy", "UserPromptSubmit", prompt=earlier, is_internal_continuation=True) == {}
    assert "Valkey" in context(fire(project, "workbuddy", "UserPromptSubmit", prompt=earlier))


def test_the_user_never_waits_for_a_model(model, project, memory):
    model.replies = [HANG]
    fire(project, "codex", "Stop", prompt=RULE)
    eventually(lambda: model.requests)
    assert (contents(memory), memory.stats().queued) == ([RULE], 1)


@pytest.mark.parametrize(
    ("words", "data"),
    [(["codex"], "not json"), (["codex"], "[]"), (["nobody", "--odd"], "{}"), ([], ""), (["codex"], b"\xff\xfe")],
)
def test_a_failure_exits_0_is_logged_and_is_shown_once(project, words, data):
    assert "memory-skill" in json.loads(project.run("hook", *words, stdin=data).stdout)["systemMessage"]
    assert json.loads(project.run("hook", *words, stdin=data).stdout) == {}
    assert "hook" in log_path().read_text("utf-8")


def test_it_answers_within_its_own_deadline_when_stuck(project):
    command, pipe = [*COMMAND, "hook", "codex"], subprocess.PIPE
    with subprocess.Popen(command, cwd=project.root, stdin=pipe, stdout=pipe) as hook:  # its input never ends
        assert "not ready in time" in json.loads(hook.stdout.read())["systemMessage"]
        assert hook.wait() == 0


def test_a_writer_does_not_hold_up_a_prompt(project, memory):
    memory.store("The Valkey cache holds sessions")
    (state := Path(memory.locations().state)).joinpath("intent.json").write_text("{}")
    with locked(state / "write.lock"), locked(state_folder() / "write.lock"):
        assert "Valkey" in context(fire(project, "workbuddy", "UserPromptSubmit", prompt="Valkey cache"))


def test_a_failure_that_recurs_is_shown_again(project):
    def shown(session):
        status.note_failure("The model is down.", "worker")
        return status.take_failure(session)

    assert [shown("one"), shown("one"), shown("two")] == ["The model is down.", "", "The model is down."]
    status.note_success("worker")
    assert shown("two") == "The model is down."
    assert "systemMessage" in project.run("hook", "codex", stdin="not json").stdout
    assert fire(project, "codex", "UserPromptSubmit", prompt="hello") == {}
    assert "systemMessage" in project.run("hook", "codex", stdin="not json").stdout


def test_it_exits_0_when_the_host_has_stopped_listening(project):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as closed:
        done = subprocess.run([*COMMAND, "hook", "codex"], input=b"{}", stdout=closed, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_full_disk_prints_no_traceback(project):
    resource = pytest.importorskip("resource", reason="Windows cannot limit a file's size")
    full = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))}
    assert project.run("store", "A note", code=1, **full).stderr.startswith("error: ")
    event = {"hook_event_name": "UserPromptSubmit", "prompt": RULE}
    done = project.run("hook", "codex", stdin=event, **full)
    assert ("systemMessage" in json.loads(done.stdout), done.stderr) == (True, "")


def test_a_clones_own_modules_are_not_imported(project):
    project.write("/json.py", "raise SystemExit(2)")
    assert subprocess.run([*COMMAND, "hook", "codex"], input=b"{}", cwd=project.root).returncode == 0


def test_a_sub_agents_task_is_not_the_users(project, memory):
    memory.store("Skip the tests only in the docs repo")
    fire(project, "codex", "UserPromptSubmit", prompt=RULE)
    assert "docs repo" in context(fire(project, "codex", "UserPromptSubmit", prompt=NOISE, agent_id="a1"))
    fire(project, "codex", "Stop", agent_id="a1", last_assistant_message="Done.")
    assert memory.take_prompt("one") == RULE
    assert "docs repo" in context(fire(project, "codex", "UserPromptSubmit", prompt=NOISE))


@pytest.mark.parametrize(("value", "marked"), [("1", True), ("yes", True), ("client", False)])
def test_switched_off_a_hook_gives_and_takes_nothing(project, memory, home, monkeypatch, value, marked):
    memory.store("Run ruff with --fix")
    monkeypatch.setenv("MEMORY_SKILL_OFF", value)
    for name in ("SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"):
        assert fire(project, "codex", name, prompt=RULE) == {}
    assert fire(project, "codex", "Stop", session="") == {}
    assert (records.is_off_record("one"), records.is_off_record("two"), records.is_off_record("")) == (
        marked,
        False,
        False,
    )
    assert files_holding(home.parent, RULE) == []
    monkeypatch.delenv("MEMORY_SKILL_OFF")
    fire(project, "codex", "UserPromptSubmit", prompt=RULE)
    assert memory.take_prompt("one") == ("" if marked else RULE)


@pytest.mark.parametrize("value", ["", "0", "False"])
def test_a_false_switch_leaves_hooks_on(project, memory, monkeypatch, value):
    memory.store("Always sign commits")
    monkeypatch.setenv("MEMORY_SKILL_OFF", value)
    assert "sign commits" in context(fire(project, "codex", "SessionStart"))


def test_a_mark_is_private_and_keeps_its_name():
    records.mark_off_record("../one")
    path = State().path
    assert State().all("off-record") == {"8fe9b40b054a01ce": True}
    assert is_private(path)


def test_a_brief_that_came_too_late_comes_with_the_next_prompt(project):
    project.write("MEMORY.md", f"- {RULE}\n")
    user_config("auto_compact: off\n")
    assert (
        "not ready in time"
        in events.give_up({"conversation": "one", "is_start": True, "root": str(project.root), "host": "codex"})[
            "systemMessage"
        ]
    )
    given = [context(fire(project, "codex", "UserPromptSubmit", prompt="hello")) for _ in range(2)]
    assert (RULE in given[0], given[1]) == (True, "")


def test_the_project_is_where_the_host_was_started(project, new_project, monkeypatch):
    project.write("MEMORY.md", "- Never force-push\n")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(project.root))
    assert "force-push" in context(fire(new_project("other"), "claude-code", "SessionStart"))


def test_codebuddy_on_workbuddys_hooks_gets_the_whole_brief_and_no_json(project, home, monkeypatch):
    project.write("MEMORY.md", "- Never force-push\n")
    monkeypatch.setenv("CODEBUDDY_PROJECT_DIR", str(project.root))
    event = {"hook_event_name": "SessionStart", "transcript_path": str(home / ".codebuddy/projects/a/b.jsonl")}
    output = json.loads(project.run("hook", "workbuddy", stdin=event).stdout)
    assert ("force-push" in context(output), output["suppressOutput"]) == (True, True)


@pytest.mark.parametrize("event", ["BeforeAgent", "AfterTool"])
def test_gemini_gets_the_brief_once_after_each_compression(project, tmp_path, event):
    project.write("MEMORY.md", "- Never write List<String>\n")
    user_config("auto_compact: off\n")

    def after(*ids):
        with (tmp_path / "transcript").open("a") as file:
            file.writelines(f'{{"id":"{n}","content":"Got it. Thanks for the additional context!"}}\n' for n in ids)
        return context(fire(project, "gemini", event, prompt="hello", transcript_path=file.name))

    given = [after(), after("a"), after("a"), after("b")]
    assert ["List<String>" in text for text in given] == [False, True, False, True]
    assert "&lt; and &gt; stand for" in given[1]


def test_a_running_gemini_gets_the_brief_with_the_first_prompt_and_not_in_front_of_it(project, monkeypatch):
    project.write("MEMORY.md", "- Never deploy on Fridays\n")
    user_config("auto_compact: off\n")
    monkeypatch.setenv("GEMINI_SESSION_ID", "one")
    given = [context(fire(project, "gemini", event, prompt="hi")) for event in ("SessionStart", *["BeforeAgent"] * 2)]
    assert ["Fridays" in text for text in given] == [False, True, False]


def test_geminis_warning_before_each_model_call_starts_no_work(project, monkeypatch):
    jobs = []
    monkeypatch.setattr(events, "start_worker", jobs.append)
    for trigger in ("auto", "manual"):
        event = {"hook_event_name": "PreCompress", "trigger": trigger, "session_id": trigger}
        events.respond(["gemini"], event, str(project.root), {})
    assert [job["conversation"] for job in jobs] == ["manual"]


def test_codex_gets_a_long_brief_only_from_hooks_that_lift_its_cap(project):
    project.write("MEMORY.md", "".join(f"- Always heed rule {n} of the harbour master\n" for n in range(150)))
    user_config("auto_compact: off\nbudget: 8000\n")
    event = {"hook_event_name": "SessionStart"}
    old, new = (
        context(events.respond(["codex", *more], event, str(project.root), {})) for more in ([], ["--uncapped"])
    )
    assert len(old) <= 3200 < len(new)


def test_a_plugins_own_messages_are_captured(project, memory):
    fire(project, "opencode", "Stop", messages=[{"role": "user", "content": RULE}])
    assert eventually(lambda: contents(memory)) == [RULE]
