"""The hooks of Qwen Code and Copilot in the shapes that they sent, and of Cursor and Antigravity as documented."""

import hashlib
import itertools
import json
import os
import shlex
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta

import pytest

from memory_skill.core.hosts import HOSTS
from memory_skill.files.errorlog import log_path
from memory_skill.hosts import events, hook, status, worker
from memory_skill.hosts.installer import install_host, present_hosts
from support.fake_clients import client_for
from support.project import contents, user_config
from support.server import memories

RECENT = "The spring catalogue went to the printer"
OLD, QUESTION = "The warehouse scanner listens on port 7421", "Which port does the warehouse scanner listen on?"
RULE, BAN = "From now on, number the invoices by fiscal quarter", "Never run tee, since the watcher rebuilds"
ERROR = "UnicodeEncodeError: 'gbk' codec can't encode character '\\u2713' in position 7"
PITFALL = """## The export crashed
- Symptom: `UnicodeEncodeError: 'gbk' codec can't encode character`
- Fix: open it as utf-8-sig
"""


@pytest.fixture
def notes(project, memory):
    for age, note in enumerate([RECENT, *(f"Packed {n} crates of order {n}0{n}" for n in range(2, 10)), OLD]):
        project.log(date.today() - timedelta(age), note)
    project.write("2026-06-01.md", PITFALL)
    memory.store(BAN, commands=["tee"], guard="once")


@pytest.fixture
def fire(monkeypatch):
    """Answers an event as the hook of a host's settings does, and then does the worker's part."""
    user_config("auto_compact: off\n")
    jobs = []
    monkeypatch.setattr(events, "start_worker", jobs.append)
    monkeypatch.setattr(hook, "DEADLINE_SECONDS", 60)
    monkeypatch.setattr(worker, "_LAG_SECONDS", 0)
    monkeypatch.setattr(worker, "_wait_for_pause", lambda _: None)

    def answer(host, event, *options):
        output = hook.answer_in_time(HOSTS[host], [host, *options], lambda: event)
        while jobs:
            worker.work(jobs.pop())
        return output

    return answer


@pytest.fixture
def cursor(project):
    numbers = itertools.count()

    def event(name, **fields):
        common = {"conversation_id": "one", "cursor_version": "3.0", "workspace_roots": [str(project.root)]}
        return {"hook_event_name": name, "generation_id": str(next(numbers)), "transcript_path": None} | common | fields

    return event


@pytest.fixture
def copilot(project, monkeypatch):
    monkeypatch.setenv("COPILOT_PROJECT_DIR", str(project.root.parent))  # a repository that holds the project
    common = {"session_id": "one", "cwd": str(project.root)}
    numbers = itertools.count()
    return lambda name, **fields: {"hook_event_name": name, "timestamp": next(numbers)} | common | fields


def shell(command, tool="Shell"):
    return {"tool_name": tool, "tool_input": {"command": command}}


@pytest.mark.parametrize("hooks", [["cursor"], ["claude-code"], ["claude-code", "cursor", "cursor"]], ids=" ".join)
def test_cursor_gets_one_brief_and_one_hold_whichever_hooks_run(fire, cursor, notes, hooks):
    def answers(event):
        return [fire(host, event) for host in hooks]

    first, *rest = answers(cursor("sessionStart"))
    assert first["additional_context"].count(RECENT) == 1 and not any(rest)
    first, *rest = answers(cursor("preToolUse", **shell("ls | tee list")))
    assert first["permission"] == "deny" and BAN in first["agent_message"]
    assert rest == [{"permission": "deny"}] * len(rest)
    assert answers(cursor("preToolUse", **shell("ls | tee list"))) == [{"permission": "allow"}] * len(hooks)
    assert (status.last_fired("cursor") > 0, status.last_fired("claude-code")) == (True, 0)


def test_hooks_that_run_at_once_all_deny_a_held_call(fire, cursor, notes):
    event = cursor("preToolUse", **shell("ls | tee list"))
    with ThreadPoolExecutor(3) as pool:
        answers = list(pool.map(lambda host: fire(host, event), ["cursor", "cursor", "claude-code"]))
    assert [answer["permission"] for answer in answers] == ["deny"] * 3
    assert sum("agent_message" in answer for answer in answers) == 1


def test_cursor_gets_a_prompts_recall_with_the_first_result_and_the_prompt_is_still_kept(fire, cursor, notes, project):
    fire("cursor", cursor("sessionStart"))
    read = {"tool_name": "Read", "tool_input": {"file_path": "scanner.py"}}
    assert fire("cursor", cursor("beforeSubmitPrompt", prompt=f"{QUESTION} {RULE}.")) == {"continue": True}
    assert OLD in fire("cursor", cursor("postToolUse", **read))["additional_context"]
    assert fire("cursor", cursor("postToolUse", **read)) == {}
    fire("cursor", cursor("stop", status="completed", loop_count=0))
    assert any("fiscal quarter" in entry for entry in contents(project.open()))


@pytest.mark.parametrize("code", [0, 1])
def test_cursor_gets_a_fix_only_for_a_command_that_failed(fire, cursor, notes, code):
    output = json.dumps({"exitCode": code, "stdout": ERROR})
    answer = fire("cursor", cursor("postToolUse", **shell("make export"), tool_output=output))
    assert ("utf-8-sig" in answer.get("additional_context", "")) == bool(code)


def test_cursors_agent_is_asked_to_judge_but_not_twice_nor_after_an_abort(fire, cursor):
    def end(n, **fields):
        fire("cursor", cursor("beforeSubmitPrompt", prompt=f"We decided to close depot number {n} in the spring"))
        return fire("cursor", cursor("stop", **{"status": "completed", "loop_count": 0} | fields))

    assert not any(end(n, status="aborted") or end(-n, loop_count=1) for n in range(1, 4))
    asked = next(filter(None, map(end, range(20, 32))))
    assert list(asked) == ["followup_message"] and "`drafts`" in asked["followup_message"]


def test_a_failure_of_ours_blocks_no_call(fire, cursor, monkeypatch, notes):
    monkeypatch.setattr(events, "respond", lambda *_: 1 / 0)
    assert fire("cursor", cursor("preToolUse", **shell("tee list"))) == {"permission": "allow"}
    assert fire("antigravity", None, "--event", "PreToolUse") == {"decision": "ask"}


@pytest.mark.parametrize("host", ["qwen", "copilot", "cursor", "antigravity"])
@pytest.mark.parametrize("odd", [None, 7, "text", [7], {"args": 7}])
def test_fields_of_any_type_cause_no_error(fire, copilot, project, host, odd):
    names = "submitted_prompt tool_name tool_input tool_output tool_result toolCall workspace_roots workspacePaths"
    for name in ["", *dict(HOSTS[host].events)]:
        event = dict.fromkeys(names.split(), odd) | ({"hook_event_name": name} if name else {})
        assert "deny" not in str(fire(host, event, "--event", name, "--root", str(project.root)))
    assert not log_path().exists()


def test_cursors_mcp_tools_are_held_by_their_bare_names(fire, cursor, memory):
    memory.store("Never drop a table", commands=["drop_table"], guard="always")
    fire("cursor", cursor("beforeSubmitPrompt", prompt="This is off the record"))
    calls = [
        cursor("preToolUse", tool_name=f"MCP:{name}", tool_input={"n": name})
        for name in ("drop_table", "store", "list")
    ]
    assert [fire("cursor", call)["permission"] for call in calls] == ["deny", "deny", "allow"]


def test_a_notice_goes_to_the_agent_of_a_host_that_shows_none(fire, cursor, notes):
    status.note_failure("The disk is full", "worker")
    fire("cursor", cursor("beforeSubmitPrompt", prompt="Carry on"))
    assert "The disk is full" in fire("cursor", cursor("postToolUse", **shell("ls")))["additional_context"]


@pytest.mark.parametrize("hooks", [["copilot"], ["claude-code"], ["copilot", "claude-code"]], ids=" ".join)
def test_copilot_gets_each_thing_once_in_its_own_shape(fire, copilot, notes, hooks):
    def added(event):
        return "".join(fire(host, event).get("additionalContext", "") for host in hooks)

    assert added(copilot("SessionStart")).count(RECENT) == 1
    assert added(copilot("UserPromptSubmit", prompt=QUESTION)).count(OLD) == 1
    for code in (0, 1):
        result = {"text_result_for_llm": f"{ERROR}\n<shellId: 1 completed with exit code {code}>"}
        assert added(copilot("PostToolUse", **shell("make", "Bash"), tool_result=result)).count("utf-8-sig") == code
    assert fire(hooks[0], copilot("PreToolUse", **shell("tee list", "Bash")))["permissionDecision"] == "deny"


def test_vs_code_gets_one_brief_in_claude_codes_shape(fire, project, notes):
    event = {"hook_event_name": "SessionStart", "session_id": "one", "timestamp": "now", "cwd": str(project.root)}
    assert RECENT in fire("claude-code", event)["hookSpecificOutput"]["additionalContext"]
    assert fire("copilot", event) == {}


@pytest.mark.parametrize(("usages", "is_sent"), [([False], True), ([False, True], False), ([], False)])
def test_copilot_judges_only_what_github_served(fire, copilot, fakes, project, home, usages, is_sent):
    fakes.add("copilot", f"print({memories()!r})")
    install_host("copilot", project.root, False, False, False)
    rows = [{"type": "session.start"}, {"type": "user.message", "data": {"content": RULE}}]
    rows += [{"type": "session.usage_record", "data": {"usage": {"isByok": is_own}}} for is_own in usages]
    (folder := home / ".copilot/session-state/one").mkdir(parents=True)
    (folder / "events.jsonl").write_text("\n".join(json.dumps(row, separators=(",", ":")) for row in rows))
    fire("copilot", copilot("SessionEnd"))
    assert any("fiscal quarter" in call["request"] for call in fakes.calls) == is_sent


def test_a_worker_waits_for_a_transcript_that_lags(tmp_path):
    path = tmp_path / "events.jsonl"
    threading.Timer(0.2, path.write_text, ["{}"]).start()
    worker._wait_for_transcript({"signs": {"transcript": str(path)}, "time": time.time()})
    assert path.exists()


def test_copilots_client_gets_the_login_and_model_but_no_hooks_or_plugins(fakes, project, home):
    (home / ".copilot").mkdir()
    (home / ".copilot/config.json").write_text('// Managed\n{"lastLoggedInUser": "me", "installedPlugins": ["one"]}')
    (home / ".copilot/settings.json").write_text('{"model": "large", "hooks": {}}')
    files = "[os.path.join(os.environ['COPILOT_HOME'], name) for name in ('config.json', 'settings.json')]"
    fakes.add("copilot", f"print(*(open(path).read() for path in {files}))")
    install_host("copilot", project.root, False, False, False)
    answer = client_for("copilot", project.root)([{"role": "user", "content": "Hello"}])
    assert answer == '{"lastLoggedInUser": "me"} {"model": "large"}'


@pytest.mark.parametrize("url", ["https://usual.example/v1", "https://other.example/v1"])
def test_qwens_client_is_called_only_for_its_usual_endpoint(fakes, project, home, monkeypatch, url):
    models = {"openai": [{"id": "large", "baseUrl": "https://usual.example/v1"}]}
    (home / ".qwen").mkdir()
    (home / ".qwen/settings.json").write_text(json.dumps({"modelProviders": models, "model": {"name": "large"}}))
    fakes.add("qwen")
    install_host("qwen", project.root, False, False, False)
    digest = hashlib.sha256(f"openai\0{url}".encode()).hexdigest()[:8]
    monkeypatch.setenv("QWEN_CODE_MODEL_IDENTITY", f"large@{digest}")
    assert bool(client_for("qwen", project.root)) == ("usual" in url)
    assert worker.agent_of({"host": "qwen"}) == ("qwen" if "usual" in url else "qwen-other")


def test_qwen_recalls_for_what_was_typed_and_marks_an_expanded_command(fire, project, notes):
    def added(**fields):
        event = {"hook_event_name": "UserPromptSubmit", "session_id": "one", "cwd": str(project.root), **fields}
        return fire("qwen", event).get("hookSpecificOutput", {}).get("additionalContext")

    assert added(prompt="") is None and added(prompt="Carry on", submitted_prompt="Carry on") is None
    assert added(prompt=QUESTION, submitted_prompt="/tidy") == "<memory-skill></memory-skill>"
    assert OLD in added(prompt=QUESTION, submitted_prompt=QUESTION)


@pytest.mark.skipif(sys.platform == "win32", reason="the commands are split as a POSIX shell does")
def test_antigravitys_installed_hooks_bring_the_brief_and_hold_calls_but_approve_none(project, memory, notes):
    memory.store("Never write snapshot files by hand", paths=["*.snap"], guard="always")
    install_host("antigravity", project.root, False, False, False)
    hooks = json.loads((project.root / ".agents/hooks.json").read_bytes())["memory-skill"]

    def run(entry, **fields):
        event = json.dumps({"conversationId": "one", "workspacePaths": [str(project.root)], **fields})
        return json.loads(subprocess.check_output(shlex.split(entry["command"]), input=event.encode()))

    (step,) = run(hooks["SessionStart"][0])["injectSteps"]
    assert RECENT in step["systemMessage"]["systemMessage"]
    calls = [
        {"name": "run_command", "args": {"CommandLine": "ls | tee list"}},
        {"name": "write_to_file", "args": {"TargetFile": str(project.root / "cart.snap"), "CodeContent": "new"}},
        {"name": "run_command", "args": {"CommandLine": "ls"}},
    ]
    decisions = [run(hooks["PreToolUse"][0]["hooks"][0], toolCall=call)["decision"] for call in calls]
    assert decisions == ["deny", "deny", "ask"]
    assert "view_file" not in hooks["PreToolUse"][0]["matcher"]


def test_cursors_own_hooks_are_kept_and_new_files_stay_out_of_git(project):
    theirs = {"version": 1, "hooks": {"stop": [{"command": "say done"}]}}
    project.write("/README.md", "A shop")
    project.commit()
    path = project.write("/.cursor/hooks.json", json.dumps(theirs))
    for host in ("cursor", "copilot", "qwen", "antigravity"):
        install_host(host, project.root, False, False, False)
    assert project.git("status", "--porcelain", "--untracked-files=all").split() == ["??", ".cursor/hooks.json"]
    settings = json.loads(path.read_bytes())
    assert settings["hooks"]["stop"][0] == theirs["hooks"]["stop"][0]
    assert settings["hooks"]["preToolUse"][0].keys() == {"matcher", "type", "command", "timeout"}
    path.write_text(json.dumps(settings, indent=4))
    install_host("cursor", project.root, False, False, True)
    assert json.loads(path.read_bytes()) == theirs


@pytest.mark.parametrize("host", ["qwen", "copilot", "cursor"])
def test_a_file_of_ours_that_the_host_rewrote_still_goes(project, host):
    install_host(host, project.root, False, False, False)
    path = project.root / HOSTS[host].hooks[0]
    path.write_text(json.dumps(json.loads(path.read_bytes())))
    install_host(host, project.root, False, False, True)
    assert not path.exists()


def test_copilots_approvals_are_each_projects_own(project, new_project, home):
    other = new_project("depot")
    for root in (project.root, other.root):
        install_host("copilot", root, False, False, False)
    install_host("copilot", project.root, False, False, True)
    assert list(json.loads((home / ".copilot/permissions-config.json").read_bytes())["locations"]) == [str(other.root)]
    assert "memory-skill" in (home / ".copilot/mcp-config.json").read_text("utf-8")


def test_a_project_below_the_repositorys_top_is_told_that_copilot_will_not_look_there(project, new_project):
    inner = new_project("shop/cart")
    inner.write("MEMORY.md", "- The cart has its own memory\n")
    project.commit()
    assert "--global" in install_host("copilot", inner.root, False, False, False).next_steps[0]
    assert "--global" not in install_host("copilot", project.root, False, False, False).next_steps[0]


def test_claudes_project_hooks_stay_commands_where_copilot_reads_them(project, home):
    path = project.root / ".claude/settings.local.json"
    install_host("claude-code", project.root, False, False, False)
    assert "mcp_tool" in path.read_text("utf-8")
    assert "install claude-code" in install_host("copilot", project.root, False, False, False).next_steps[0]
    for for_user in (False, True):
        install_host("claude-code", project.root, for_user, False, False)
    assert "mcp_tool" not in path.read_text("utf-8")
    assert "mcp_tool" in (home / ".claude/settings.json").read_text("utf-8")


@pytest.mark.parametrize("host", ["qwen", "copilot", "cursor"])
def test_a_host_is_found_by_its_home(host):
    assert host not in present_hosts()
    os.mkdir(os.path.expanduser(HOSTS[host].home))
    assert host in present_hosts()
