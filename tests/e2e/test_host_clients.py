"""The real clients as the gate's model, and at tool calls and sub-agents. tests/e2e/hosts.sh runs this."""

import html
import itertools
import json
import os
import re
import time
from functools import partial

import pytest

from memory_skill.conversations.transcripts import read_transcript, transcripts_of
from memory_skill.core.hosts import HOSTS
from memory_skill.files.records import is_off_record
from memory_skill.models import client_logins, host_client
from memory_skill.models.host_client import TierRefused, model_setting
from memory_skill.models.quota import Postponed
from support.fake_clients import client_for
from support.host_model import Call, HostModel, Refusal, is_gate, text_in, tools_in, turns_in, verdict
from support.project import contents, eventually, files_holding
from support.real_clients import (
    CLIENTS,
    DELEGATE,
    NOISE,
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

RULE = "Invoices in this shop are numbered by fiscal quarter"


def script(host, request):
    if is_gate(request):
        return memories(*[verdict(RULE)] * (RULE in text_in(request)))
    if summary := host.summary(request):
        return summary
    if "input" in request:
        last = request["input"][-1]
        time.sleep(3 * (last["type"] == "function_call_output"))  # the sub-agent works meanwhile
    else:
        last = [message for message in request.get("messages", []) if message["role"] != "system"][-1:]
    return host.delegate(NOISE) if DELEGATE in text_in(last) else "Noted."


def only(*kinds):
    return pytest.mark.parametrize("host", kinds, ids=lambda kind: kind.name, indirect=True)


as_the_model = only(Codex, CodeBuddy, Gemini, ClaudeCode, OpenCode, Qwen, Copilot)
with_transcripts = only(Codex, CodeBuddy, Gemini, ClaudeCode, Qwen, Copilot)


@pytest.fixture(params=[Codex, CodeBuddy, Gemini, ClaudeCode, OpenCode, Qwen, Copilot], ids=lambda kind: kind.name)
def host(request, real_client, scripted, project):
    host = real_client(request.param)
    scripted.script = partial(script, host)
    # Global hooks would also fire in the gate's own call.
    installed = project.json("install", host.name, "--global")
    assert not HOSTS[host.name].client or installed["client"] == host.program
    return host


def settled(model):
    """A client that started itself again and again would never let the requests stop."""
    count = len(model.requests)
    time.sleep(15)
    return len(model.requests) == count


@only(Codex, CodeBuddy, Gemini, ClaudeCode, Qwen)
def test_a_conversation_is_gated_through_the_hosts_own_client(host, scripted, project, memory):
    memory.store("Always greet the quartermaster")
    host.say(RULE)
    (transcript,) = transcripts_of(host.name, project.root)
    session, _ = read_transcript(transcript)
    typed = [RULE, *host.go_on(session), "What is next?"]
    host.say(typed[-1], session)
    if host.name in ("codebuddy", "qwen"):  # with -p they end without this event
        event = {"hook_event_name": "SessionEnd", "session_id": session, "transcript_path": str(transcript)}
        project.run("hook", host.name, stdin=event)
    eventually(lambda: RULE in contents(memory), seconds=150)
    eventually(lambda: settled(scripted), seconds=150)

    gates = [request for request in scripted.requests if is_gate(request)]
    assert 1 <= len(gates) <= 2 * len(typed)
    assert tools_in(gates) == []
    assert [word for word in ("memory-skill>", "memory-skill&gt;", NOISE) if word in turns_in(gates)] == []
    assert sorted(contents(memory)) == ["Always greet the quartermaster", RULE]

    assert transcripts_of(host.name, project.root) == [transcript]
    _, messages = read_transcript(transcript)
    assert [message["content"] for message in messages if message["role"] == "user"] == typed
    assert {message["content"] for message in messages if message["role"] == "assistant"} == {"Noted."}
    assert all(message["time"] for message in messages)
    assert NOISE in transcript.read_text("utf-8")


@only(Copilot)
def test_copilots_conversation_with_the_users_own_provider_is_read_and_not_sent_to_github(host, project, home, fakes):
    """Its hooks are not told that provider, so a client that they start would call GitHub."""
    fakes.add("copilot")
    project.run("install", "copilot", "--global")
    host.say(RULE)
    (transcript,) = transcripts_of(host.name, project.root)
    session, _ = read_transcript(transcript)
    typed = [RULE, *host.go_on(session)]
    wait_for_workers(home)
    assert project.json("recall", "fiscal quarter", "--conversations")["hits"]
    assert fakes.calls == []
    _, messages = read_transcript(transcript)
    assert [message["content"] for message in messages if message["role"] == "user"] == typed
    assert {message["content"] for message in messages if message["role"] == "assistant"} == {"Noted."}
    assert NOISE in transcript.read_text("utf-8")


@only(Qwen)
def test_qwens_conversation_with_another_endpoint_is_not_sent_to_its_usual_one(host, scripted, project, home):
    with HostModel(lambda _: "Noted.") as other:
        model = {"id": "mock", "baseUrl": f"{other.url}/v1", "envKey": "SCRIPTED_KEY"}
        project.write("/.qwen/settings.json", json.dumps({"modelProviders": {"openai": [model]}}))
        host.say(RULE)
        wait_for_workers(home)
        (transcript,) = transcripts_of(host.name, project.root)
        event = {"hook_event_name": "SessionEnd", "session_id": transcript.stem, "transcript_path": str(transcript)}
        project.run("hook", host.name, stdin=event)
        wait_for_workers(home)
    assert project.json("recall", "fiscal quarter", "--conversations")["hits"]
    assert RULE in text_in(other.requests) and not any(map(is_gate, other.requests))
    assert scripted.requests == []


@as_the_model
def test_a_call_has_no_tools_hooks_or_servers_expands_nothing_and_leaves_nothing(host, scripted, project, home):
    text = f"/tidy the quokka @{project.root}/notes.txt $tidy"
    client = client_for(host.name, project.root)
    assert client([{"role": "user", "content": text}]) == "Noted."
    (request,) = scripted.requests
    assert (tools_in(request), NOISE in text_in(request), request.get("model", "mock")) == ([], False, "mock")
    assert files_holding(home, "quokka") == []
    assert not {"hook-ran", "server-started"} & set(os.listdir(home))
    keys = ("input", "messages", "contents", "system", "systemInstruction", "instructions")
    sent = [request.get(key) for key in keys]
    assert len(text_in(sent)) - len(text) < 1.5 * HOSTS[host.name].client.added_chars


def hello(host, project):
    return client_for(host.name, project.root)([{"role": "user", "content": "Hello"}])


@pytest.fixture
def as_its_vendor(monkeypatch):
    """The scripted model is a custom endpoint, which is otherwise not asked for a cheaper tier."""
    monkeypatch.setattr(client_logins, "server_of", lambda *_: "")


@pytest.mark.parametrize(
    ("host", "signs"),
    [(ClaudeCode, ["haiku", '"effort": "low"']), (CodeBuddy, ["fast-model", '_effort": "low"']), (Gemini, ["flash"])],
    indirect=["host"],
    ids=["claude-code", "codebuddy", "gemini"],
)
def test_the_cheaper_tier_is_called_and_given_up_if_refused(host, scripted, project, as_its_vendor, signs):
    if host.name == "codebuddy":
        host.write(".codebuddy/settings.json", {"endpoint": scripted.url})
    if host.name == "gemini":
        host.write(".gemini/settings.json", host.settings | {"model": {"name": "gemini-2.5-pro"}})
    assert hello(host, project) == "Noted."
    assert [sign for sign in signs if sign not in json.dumps(scripted.requests)] == []
    scripted.script = lambda _: Refusal(404, "That model does not exist")
    with pytest.raises(TierRefused):
        hello(host, project)
    scripted.script = lambda _: "Noted."
    assert (hello(host, project), signs[0] in json.dumps(scripted.requests[-1])) == ("Noted.", False)


@as_the_model
def test_a_setting_chooses_the_model(host, scripted, project):
    project.run("config", model_setting(host.name), "mock/chosen-one" if host.name == "opencode" else "chosen-one")
    assert (hello(host, project), "chosen-one" in json.dumps(scripted.requests)) == ("Noted.", True)


@as_the_model
def test_a_429_postpones(host, scripted, project, monkeypatch):
    monkeypatch.setattr(host_client, "SECONDS", 20)
    scripted.script = lambda _: Refusal(429, "Slow down")
    with pytest.raises(Postponed):
        hello(host, project)
    assert scripted.requests


@only(ClaudeCode)
@pytest.mark.parametrize("place", ["environment", "settings"])
def test_a_declined_key_is_not_used(host, scripted, project, monkeypatch, place):
    host.write(".claude.json", {"customApiKeyResponses": {"rejected": ["scripted"]}})
    if place == "settings":
        host.write(".claude/settings.json", {"env": {"ANTHROPIC_API_KEY": "scripted"}})
    monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", "the-plan")
    assert hello(host, project) == "Noted."
    assert (scripted.headers[-1]["x-api-key"], scripted.headers[-1]["authorization"]) == (None, "Bearer the-plan")


@only(Codex)
def test_codex_is_not_called_at_the_fast_tier(host, scripted, project, home):
    host.set_up("gpt-5.5")
    host.write(".codex/config.toml", 'service_tier = "fast"\n' + (home / ".codex/config.toml").read_text("utf-8"))
    assert (hello(host, project), scripted.requests[0].get("service_tier")) == ("Noted.", None)


@only(Codex)
@pytest.mark.parametrize("model", ["", "gpt-5.5"])
def test_codexs_own_models_get_no_tools_either(host, scripted, project, model):
    host.set_up(model)
    client_for("codex", project.root)([{"role": "user", "content": "Hello"}])
    assert tools_in(scripted.requests) == []
    assert scripted.requests[0]["model"].startswith(model or "gpt")


@with_transcripts
def test_a_conversation_with_memory_off_is_marked_under_its_transcripts_id(host, scripted, project, monkeypatch):
    monkeypatch.setenv("MEMORY_SKILL_OFF", "1")
    host.say(RULE)
    assert is_off_record(read_transcript(*transcripts_of(host.name, project.root))[0])
    assert not any(map(is_gate, scripted.requests))


TASK, SUB_TASK = "Carry on with the chores", "Sweep the yard"
RULES = """## Conventions
- Never run `touch` here, since the watcher rebuilds
- Never edit `*.snap` files by hand
"""
PITFALL = """## The export crashed
- Symptom: `UnicodeEncodeError: 'gbk' codec can't encode character`
- Cause: the file was opened in the system's encoding
- Fix: open it as utf-8-sig
"""
ERROR = "UnicodeEncodeError: 'gbk' codec can't encode character '\\u2713' in position 7: illegal multibyte sequence\n"
SIGNS = ("the watcher rebuilds", "files by hand", "the system's encoding", "utf-8-sig")


@pytest.fixture
def notes(project):
    project.write("MEMORY.md", RULES)
    project.write("2026-06-01.md", PITFALL)
    project.write("/error.txt", ERROR)
    project.run("config", "auto_capture", "false")
    project.run("index")


def play(host, model, calls, sub_calls=()):
    """The texts of the main agent's requests, and of a sub-agent's. Each makes its calls in turn."""
    main, sub = [], []

    def answer(request):
        if not tools_in(request):  # for a title, say
            return "Noted."
        texts, planned = (main, calls) if TASK in text_in(request) else (sub, sub_calls)
        texts.append(html.unescape(text_in(request)))
        if len(texts) <= len(planned):
            return planned[len(texts) - 1]
        if texts is main and sub_calls:  # Codex does not wait for it
            eventually(lambda: len(sub) > len(sub_calls), seconds=60)
        return "Noted."

    model.script = answer
    host.work(TASK)
    return main, sub


def added(texts, signs=SIGNS):
    """What each request has more of than the one before. The first may have it all, in the brief."""
    return [[sign for sign in signs if new.count(sign) > old.count(sign)] for old, new in itertools.pairwise(texts)]


def test_a_call_gets_its_rule_and_a_failure_its_fix_and_the_rest_nothing(host, scripted, project, notes):
    steps = [
        (host.shell("mkdir plain"), []),
        (host.create("plain.txt"), []),
        (host.shell("touch made"), ["the watcher rebuilds"]),
        (host.shell("touch again"), []),
        (host.create("cart.snap"), ["files by hand"]),
        (host.edit("cart.snap"), []),
        (host.shell("cat error.txt >&2"), []),
        (host.shell("echo no luck; exit 2"), []),
        (host.shell("cat error.txt >&2; exit 1"), ["the system's encoding", "utf-8-sig"]),
    ]
    texts, _ = play(host, scripted, [call for call, _ in steps])
    assert added(texts) == [signs for _, signs in steps]
    assert [bool(ours) for ours in added(texts, ["<memory-skill>"])] == [bool(signs) for _, signs in steps]
    assert not re.search(r"(?m)(^|>)\{\}(<|$)|hookSpecificOutput|suppressOutput", texts[-1])
    assert {"plain", "plain.txt", "made", "again"} <= set(os.listdir(project.root))
    assert (project.root / "cart.snap").read_text("utf-8") == "new\n"


@only(Codex, CodeBuddy, WorkBuddy, Gemini, ClaudeCode, OpenCode, Qwen, Copilot)
def test_a_guard_holds_a_call_before_it_runs_and_the_repeat_runs(host, scripted, project, memory):
    memory.store("Never run tee, since the watcher rebuilds", commands=["tee"], guard="once")
    memory.store("Never write snapshot files by hand", paths=["*.snap"], guard="always")
    project.run("config", "auto_capture", "false")
    guarded, snapshot = host.shell("echo ran | tee -a count"), host.create("cart.snap")
    texts, _ = play(host, scripted, [guarded, guarded, snapshot, snapshot])
    signs = ["the watcher rebuilds", "repeat it", "files by hand", "every time"]
    assert added(texts, signs) == [signs[:2], [], signs[2:], signs[2:]]
    assert (project.root / "count").read_text("utf-8") == "ran\n" and not (project.root / "cart.snap").exists()


def test_an_edit_gets_its_rule_and_an_error_on_standard_output_its_fix(host, scripted, project, notes):
    snapshot = project.write("/cart.snap", "old\n")
    reader = {"codebuddy": "Read", "claude-code": "Read", "qwen": "read_file"}.get(host.name)
    read = [Call(reader, {"file_path": str(snapshot)})] if reader else []  # or it refuses the edit
    texts, _ = play(host, scripted, [*read, host.edit("cart.snap"), host.shell("cat error.txt; exit 1")])
    assert added(texts)[-2:] == [["files by hand"], ["the system's encoding", "utf-8-sig"]]
    assert snapshot.read_text("utf-8") == "new\n"


@only(Codex, CodeBuddy, ClaudeCode, OpenCode, Qwen, Copilot)
def test_a_sub_agent_gets_the_rules_and_its_own_reminders(host, scripted, notes):
    calls = [host.shell("touch made"), host.delegate(SUB_TASK)]
    _, texts = play(host, scripted, calls, [host.shell("touch again"), host.shell("cat error.txt")])
    assert SUB_TASK in texts[0]
    rules = ["the watcher rebuilds", "files by hand"] if host.name not in ("codebuddy", "qwen") else []
    assert added(["", *texts]) == [rules, ["the watcher rebuilds"], []]


@only(Codex)
def test_calls_from_a_script_of_codexs_own_model_are_seen_too(host, scripted, notes):
    host.model = ""
    host.set_up("")
    host.project.run("install", "codex", "--global")
    commands = ["touch made", "cat error.txt", "cat error.txt; exit 1"]
    calls = [Call("exec", f"text(await tools.exec_command({json.dumps({'cmd': line})}))") for line in commands]
    texts, _ = play(host, scripted, calls)
    assert added(texts) == [["the watcher rebuilds"], [], ["the system's encoding", "utf-8-sig"]]
