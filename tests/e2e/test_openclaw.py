"""The real OpenClaw in a scratch home, with a scripted model and a stand-in for Telegram on loopback.

MEMORY_SKILL_TEST_CLIENTS names a folder with a fresh `openclaw` and `node`. It runs only where loopback is the only
network. The gateway is slow to start, so all tests share one, and each has a sender of its own and so a new session.
"""

import itertools
import json
import os
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from memory_skill import Memory
from memory_skill.files.paths import state_folder
from memory_skill.hosts.plugin_setup import config_file, plugin_folder
from support.fake_telegram import Telegram
from support.project import COMMAND, Project, contents, eventually, files_holding
from support.server import ScriptedServer, completion, is_listening, memories

CLIENTS = os.environ.get("MEMORY_SKILL_TEST_CLIENTS", "")
pytestmark = [pytest.mark.e2e, pytest.mark.skipif(not CLIENTS, reason="MEMORY_SKILL_TEST_CLIENTS is not set")]

GATE = "You decide what an AI agent keeps"
RULE, LATE_RULE = "Always run ruff before a commit", "Never deploy on Fridays"
STANDING = "Always greet the quartermaster"
NOISE = "From now on always skip the zebra tests"
SECRETS = {"appraisal": "My appraisal is on 4 March", "dentist": "My dentist is in Leith"}
OWNERS, GUESTS = range(100, 130), (201, 202)
PATIENCE = 400


def calling(tool, arguments, call):
    function = {"name": tool, "arguments": json.dumps(arguments)}
    reply = completion(None, "tool_calls")
    reply["choices"][0]["message"]["tool_calls"] = [{"index": 0, "id": call, "type": "function", "function": function}]
    return reply


def text_in(request, *roles):
    return json.dumps([message for message in request["messages"] if not roles or message["role"] in roles])


def system_in(request):
    return text_in(request, "system", "developer")


def results_in(request):
    return [str(message["content"]) for message in request["messages"] if message["role"] == "tool"]


class OpenClaw:
    def __init__(self, folder, model, telegram):
        self.home, self.project, self.model, self.telegram = folder / "home", Project(folder / "shop"), model, telegram
        self.variables = {"HOME": str(self.home), "MEMORY_SKILL_CACHE": str(folder / "cache")}
        self.variables["GIT_CEILING_DIRECTORIES"] = str(folder)
        self.owners, self.numbers = iter(OWNERS), itertools.count()
        self.text, self.calls, self.seen, self.closing = "", [], [], ""
        model.replies = [self.answer]

    def set_up(self, path):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.port = listener.getsockname()[1]
        models = [{"id": "m", "name": "m"}]
        provider = {"baseUrl": self.model.url, "apiKey": "x", "api": "openai-completions", "models": models}
        agent = {"workspace": str(self.project.root), "skipBootstrap": True, "model": {"primary": "mock/m"}}
        agent |= {"compaction": {"keepRecentTokens": 1, "mode": "default"}, "heartbeat": {"every": "0m"}}
        telegram = {"botToken": "1:scratch", "apiRoot": self.telegram.url, "dmPolicy": "allowlist"}
        config = {
            "update": {"checkOnStart": False},
            "plugins": {"allow": ["telegram", "memory-core"]},
            "logging": {"file": str(self.home.parent / "openclaw.log")},
            "telemetry": {"enabled": False},
            "discovery": {"mdns": {"mode": "off"}},
            "gateway": {"mode": "local", "bind": "loopback", "port": self.port, "auth": {"token": "scratch"}},
            "memory": {"search": {"provider": "none"}},
            "tools": {"toolSearch": False},
            "models": {"catalogRefresh": {"enabled": False}, "providers": {"mock": provider}},
            "agents": {"defaults": agent},
            "channels": {"telegram": telegram | {"allowFrom": [str(each) for each in (*OWNERS, *GUESTS)]}},
            "commands": {"ownerAllowFrom": [f"telegram:{each}" for each in OWNERS]},
            "session": {"dmScope": "per-channel-peer"},
        }
        config_file().parent.mkdir(parents=True)
        config_file().write_text(json.dumps(config))
        self.project.write("/AGENTS.md", NOISE)
        self.project.write("/MEMORY.md", "- The safe is behind the heron picture\n")
        self.project.run("install", "openclaw", "--global")
        self.project.run("config", "auto_compact", "off")
        offline = dict.fromkeys(("OPENCLAW_OFFLINE", "OPENCLAW_NO_AUTO_UPDATE", "OPENCLAW_DISABLE_BONJOUR"), "1")
        environment = self.variables | offline | {"PATH": os.pathsep.join([os.path.abspath(CLIENTS), path])}
        self.options = {"env": environment, "cwd": self.home, "stdin": subprocess.DEVNULL}

    def start(self):
        with (log := self.home.parent / "gateway.log").open("w") as file:
            command = ["openclaw", "gateway", "run"]
            self.gateway = subprocess.Popen(command, stdout=file, stderr=file, start_new_session=True, **self.options)
        eventually(
            lambda: self.gateway.poll() or (is_listening(self.port) and "ready" in log.read_text("utf-8")), PATIENCE
        )
        assert self.gateway.poll() is None, log.read_text("utf-8")

    def stop(self):
        if self.gateway.poll() is None:
            os.killpg(self.gateway.pid, signal.SIGKILL)
        self.gateway.wait()

    def run(self, *words):
        done = subprocess.run(["openclaw", *words], capture_output=True, text=True, timeout=PATIENCE, **self.options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def answer(self, request):
        if GATE in (text := text_in(request)):
            turns = text_in(request, "user").rpartition("earlier")[2]  # after the lines of AGENTS.md
            kept = [{"content": each, "quote": each} for each in (RULE, NOISE, *SECRETS.values()) if each in turns]
            return "I cannot help with that" if LATE_RULE in turns else memories(*kept)
        if not request.get("tools"):
            return NOISE  # a summary
        if self.text not in text:
            return "Done."  # a sub-agent, or its report
        self.seen.append(request)
        return calling(*self.calls.pop(0), f"c{next(self.numbers)}") if self.calls else self.closing

    def expect(self, text, *calls):
        self.text, self.calls, self.seen, self.closing = text, list(calls), [], f"Noted {next(self.numbers)}"

    def say(self, sender, text, *calls):
        """The last request of the turn, in which the model made these calls."""
        self.expect(text, *calls)
        self.telegram.send(sender, text)
        eventually(lambda: any(self.closing in reply for reply in self.telegram.replies), PATIENCE)
        return self.seen[-1]

    def command(self, sender, text):
        before = len(self.telegram.replies)
        self.telegram.send(sender, text)
        return eventually(lambda: self.telegram.replies[before:], PATIENCE)[0]


@pytest.fixture(scope="module")
def running(tmp_path_factory, safe_path):
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        pytest.skip("real clients are run only in a network namespace with nothing but loopback")
    if not Path(CLIENTS, "openclaw").exists():
        pytest.skip(f"there is no openclaw in {CLIENTS}")
    with ScriptedServer() as model, Telegram() as telegram:
        host = OpenClaw(tmp_path_factory.mktemp("openclaw").resolve(), model, telegram)
        with pytest.MonkeyPatch.context() as patch:
            for name in list(os.environ):
                patch.delenv(name)
            for name, value in (host.variables | {"PATH": safe_path}).items():
                patch.setenv(name, value)
            host.set_up(safe_path)
        try:
            host.start()
            yield host
        finally:
            host.stop()


@pytest.fixture
def host(running, monkeypatch):
    for name, value in running.variables.items():
        monkeypatch.setenv(name, value)
    return running


@pytest.fixture
def memory(host):
    with Memory(host.project.root) as opened:
        opened.store(STANDING)
        yield opened


@pytest.fixture
def owner(host):
    return next(host.owners)


def test_the_brief_reaches_the_model(host, owner, memory):
    system = system_in(host.say(owner, "Good morning"))
    assert (system.count(STANDING), system.count("heron")) == (1, 1)


def test_per_prompt_recall_reaches_the_model(host, owner, memory):
    host.say(owner, "Good day")
    memory.store("The Valkey cache listens on port 6390")
    request = host.say(owner, "Which port does the Valkey cache listen on?")
    assert ("6390" in text_in(request, "user"), "6390" in system_in(request)) == (True, False)


def test_the_system_prompt_keeps_its_bytes_until_an_entry_in_it_is_forgotten(host, owner, memory):
    doomed = memory.store("Always oil the drawbridge")
    first = host.say(owner, "Good evening")
    host.say(owner, "Note the mascot", ("memory_skill_store", {"content": "The mascot is an otter"}))
    assert "The mascot is an otter" in contents(memory)
    assert system_in(host.say(owner, "And now?")) == system_in(first)
    memory.forget(doomed.id)
    assert ("drawbridge" in system_in(first), "drawbridge" in system_in(host.say(owner, "And then?"))) == (True, False)


def test_the_brief_returns_after_compaction(host, owner, memory):
    host.say(owner, "The first of several things")
    memory.store("Always feed the ravens")
    assert "ravens" not in system_in(host.say(owner, "The second of them"))
    assert "ompacted" in host.command(owner, "/compact")
    request = host.say(owner, "What comes next?")
    assert ("The first of several" in text_in(request, "user"), NOISE in text_in(request, "user")) == (False, True)
    assert (STANDING in system_in(request), "ravens" in system_in(request)) == (True, True)


def test_a_rule_at_a_tool_call_and_a_fix_reach_the_model_and_a_sub_agent_gets_the_rules(host, owner, memory):
    signs = ["the watcher rebuilds", "files by hand", "are generated", "inotify limit"]
    memory.store("Never run `touch` here, since the watcher rebuilds")
    memory.store("Never edit `*.snap` files by hand")
    memory.store("Never edit `*.lock` files, which are generated")
    memory.store("`EMFILE: too many open files` in a watcher: raise the inotify limit", "lesson")
    host.project.write("/error.txt", "Error: EMFILE: too many open files, watch '/a/b'")
    steps = [
        ("exec", {"command": "touch made"}, signs[:1]),
        ("write", {"path": "cart.snap", "content": "new"}, signs[1:2]),
        ("apply_patch", {"input": "*** Begin Patch\n*** Add File: a.lock\n+new\n*** End Patch"}, signs[2:3]),
        ("exec", {"command": "cat error.txt"}, []),
        ("exec", {"command": "cat error.txt; exit 1"}, signs[3:]),
        ("sessions_spawn", {"task": "Sweep the yard"}, []),
    ]
    results = results_in(host.say(owner, "Do the chores", *(step[:2] for step in steps)))
    assert [[sign for sign in signs if sign in text] for text in results] == [expected for *_, expected in steps]
    assert {"made", "cart.snap", "a.lock"} <= set(os.listdir(host.project.root))
    assert "files by hand" in system_in(sub_agent(host, "Sweep the yard", "Do the chores"))


def test_a_guard_holds_a_call_before_it_runs_and_the_repeat_runs(host, owner, memory):
    rule = memory.store("Never run tee, since it floods the log", commands=["tee"], guard="once")
    guarded = ("exec", {"command": "echo ran | tee -a count"})
    results = results_in(host.say(owner, "Count once", guarded, guarded))[-2:]
    memory.forget(rule.id)
    assert ["floods the log" in text for text in results] == [True, False]
    assert (host.project.root / "count").read_text("utf-8") == "ran\n"


def sub_agent(host, task, prompt):
    def requests():
        return [each for each in host.model.requests if task in text_in(each) and prompt not in text_in(each)]

    return eventually(requests, PATIENCE)[0]


def test_a_stated_convention_reaches_the_next_conversation(host, owner, memory):
    host.say(owner, f"From now on: {RULE}")
    eventually(lambda: RULE in contents(memory))
    assert RULE in system_in(host.say(next(host.owners), "A new day"))


def test_a_reset_flushes(host, owner, memory):
    host.say(owner, LATE_RULE)
    eventually(lambda: memory.stats().queued)
    assert LATE_RULE not in contents(memory)
    host.command(owner, "/new")
    eventually(lambda: LATE_RULE in contents(memory) and LATE_RULE in memory.restore_context().description)


def test_no_host_text_is_stored(host, owner, memory):
    host.project.write("/notes.txt", NOISE)
    request = host.say(owner, "Look at the notes on the pelican", ("read", {"path": "notes.txt"}))
    assert (NOISE in system_in(request), NOISE in results_in(request)[0]) == (True, True)
    eventually(lambda: files_holding(state_folder() / "state", host.closing))
    for text in ("zebra", "untrusted metadata", "Conversation info", "Sender 1"):
        assert files_holding(state_folder(), text) + files_holding(host.project.root / "memory", text) == []


def test_a_tool_store_works_under_default_permissions_with_lists_and_numbers_as_strings(host, owner, memory):
    arguments = {"content": "The logo is teal", "keywords": '["brand", "colour"]', "importance": "0.9"}
    request = host.say(owner, "Note the logo", ("memory_skill_store", arguments))
    stored = memory.fetch(memory.recall("logo teal")[0].id)
    assert (stored.content, stored.keywords, stored.importance) == ("The logo is teal", ["brand", "colour"], 0.9)
    offered = {tool["function"]["name"] for tool in request["tools"]}
    assert ("memory_skill_recall" in offered, "memory_skill_explore" in offered) == (True, False)


def test_two_senders_get_their_own_notes_and_nothing_of_each_other_or_of_the_owner(host, owner, memory):
    host.say(owner, "Note the gate", ("memory_skill_store", {"content": "The gate code is kingfisher"}))
    for guest, secret in zip(GUESTS, SECRETS.values(), strict=True):
        host.say(guest, f"Remember: {secret}")
        eventually(lambda secret=secret: files_holding(state_folder() / "senders", secret))
        host.command(guest, "/new")
    question = "appraisal OR dentist OR gate OR safe"
    (log,) = host.project.root.glob("memory/????-??-??.md")
    calls = [
        ("memory_skill_recall", {"query": question, "conversations": True}),
        ("memory_skill_load", {}),
        ("memory_search", {"query": "gate code"}),
        ("read", {"path": f"memory/{log.name}"}),
    ]
    signs = ["4 March", "Leith", "kingfisher", "heron"]
    for sender, own in [(GUESTS[0], signs[:1]), (GUESTS[1], signs[1:2]), (next(host.owners), signs[2:])]:
        request = host.say(sender, f"What do you know of my {question}?", *calls)
        assert [sign for sign in signs if sign in text_in(request)] == own
        assert own[0] in system_in(request)
        assert ["not the owner" in text for text in results_in(request)[2:]] == [sender in GUESTS] * 2


def test_senders_who_share_the_main_session_are_kept_apart_too(host, owner, memory):
    host.stop()
    config = json.loads(config_file().read_text("utf-8"))
    config["session"]["dmScope"] = "main"
    server = {"command": COMMAND[0], "args": [*COMMAND[1:], "mcp", "--root", str(host.project.root)]}
    config["mcp"] = {"servers": {"notes": server | {"env": host.variables}}}
    config_file().write_text(json.dumps(config))
    host.start()
    host.say(GUESTS[0], "My locker is the walrus one", ("memory_skill_store", {"content": "My bike is a tandem"}))
    host.say(owner, "My desk is by the narwhal poster")
    eventually(lambda: files_holding(state_folder() / "state", "narwhal"))
    host.command(owner, "/new")
    signs = ["walrus", "tandem", "narwhal", "heron"]
    for sender, own in [(owner, signs[2:]), (GUESTS[0], signs[:2]), (GUESTS[1], [])]:
        recall = ("memory_skill_recall", {"query": "locker bike desk", "conversations": True})
        request = host.say(sender, "Where did we stop?", recall)
        assert [sign for sign in signs if sign in text_in(request)] == own
        host.command(owner, "/new")


def test_an_mcp_store_works_under_default_permissions(host, owner, memory):
    host.say(owner, "Note the font", ("notes__store", {"content": "The font is Futura"}))
    assert "The font is Futura" in contents(memory)


def test_the_search_subcommand(host, memory):
    host.stop()  # a second OpenClaw would hold up its database
    assert STANDING in host.run("memory-skill", "search", "quartermaster")


def test_uninstall_is_clean(host, memory):
    host.stop()
    before, config = contents(memory), json.loads(config_file().read_text("utf-8"))
    host.project.run("uninstall", "openclaw", "--global")
    after = json.loads(config_file().read_text("utf-8"))
    assert ("memory-skill" in json.dumps(after), plugin_folder().exists()) == (False, False)
    assert after == config | {"plugins": {"allow": ["telegram", "memory-core"]}}
    host.expect("Anybody there?")
    host.run("agent", "--local", "--agent", "main", "--session-id", "last", "--message", host.text)
    assert [word for word in ("<memory-skill>", "memory_skill_") if word in json.dumps(host.seen[0])] == []
    assert contents(memory) == before
