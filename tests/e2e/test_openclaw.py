"""The real OpenClaw in a scratch home, with a scripted model on loopback."""

import json
import os
import signal
import subprocess

import pytest

from support.project import contents, eventually
from support.server import completion, is_listening, memories

pytestmark = pytest.mark.e2e

RULE, LATE_RULE = "Always run ruff before a commit", "Never deploy on Fridays"


def calling(tool, arguments, call="c1"):
    function = {"name": tool, "arguments": json.dumps(arguments)}
    reply = completion(None, "tool_calls")
    reply["choices"][0]["message"]["tool_calls"] = [{"index": 0, "id": call, "type": "function", "function": function}]
    return reply


def answer(request):
    text = json.dumps(request["messages"])
    if "You decide what an AI agent keeps" in text:
        return "Usage limit reached" if LATE_RULE in text else memories(*[{"content": RULE}] * (RULE in text))
    if "Use the tool" in text and all(message["role"] != "tool" for message in request["messages"]):
        return calling("memory_skill_store", {"content": "The logo is teal"})
    return "Noted."


class OpenClaw:
    def __init__(self, program, home):
        self.program = program
        offline = ("OPENCLAW_OFFLINE", "OPENCLAW_NO_AUTO_UPDATE", "OPENCLAW_DISABLE_BONJOUR")
        inherited = {name: os.environ[name] for name in ("PATH", "MEMORY_SKILL_CACHE")}
        self.options = {"env": {"HOME": str(home), **inherited, **dict.fromkeys(offline, "1")}, "cwd": home}

    def run(self, *words):
        done = subprocess.run([self.program, *words], capture_output=True, text=True, timeout=400, **self.options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout


@pytest.fixture
def openclaw(program, project, home, server, port):
    server.replies = [answer]
    provider = {"baseUrl": server.url, "apiKey": "x", "api": "openai-completions", "models": [{"id": "m", "name": "m"}]}
    config = {
        "update": {"checkOnStart": False},
        "telemetry": {"enabled": False},
        "discovery": {"mdns": {"mode": "off"}},
        "gateway": {"mode": "local", "bind": "loopback", "port": port, "auth": {"mode": "token", "token": "scratch"}},
        "memory": {"search": {"provider": "none"}},
        "tools": {"toolSearch": False},
        "models": {"catalogRefresh": {"enabled": False}, "providers": {"mock": provider}},
        "agents": {"defaults": {"workspace": str(project.root), "skipBootstrap": True, "model": {"primary": "mock/m"}}},
    }
    (home / ".openclaw").mkdir()
    (home / ".openclaw" / "openclaw.json").write_text(json.dumps(config))
    project.run("install", "openclaw", "--global")
    project.run("config", "auto_compact", "off")
    return OpenClaw(program("openclaw"), home)


def test_a_convention_reaches_the_next_conversation_and_a_tool_call_works(openclaw, server, project, memory):
    def say(session, text):
        openclaw.run("agent", "--local", "--agent", "main", "--session-id", session, "--message", text)

    say("one", f"From now on: {RULE}")
    assert RULE in eventually(lambda: [log.read_text() for log in project.root.glob("memory/*.md")])[0]
    assert "You decide what an AI agent keeps" in server.received
    server.requests.clear()
    say("two", "Use the tool")
    assert RULE in json.dumps(server.requests[0])
    assert contents(memory) == [RULE, "The logo is teal"]
    assert "The logo is teal" in openclaw.run("memory-skill", "search", "logo")


@pytest.fixture
def gateway(openclaw, port, tmp_path):
    with (tmp_path / "gateway.log").open("w") as log:
        command = [openclaw.program, "gateway", "run"]
        process = subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True, **openclaw.options)
    try:
        eventually(lambda: is_listening(port) and "ready" in (tmp_path / "gateway.log").read_text(), seconds=400)
        yield
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def test_a_reset_flushes(openclaw, gateway, memory):
    openclaw.run("agent", "--agent", "main", "--message", LATE_RULE)
    eventually(lambda: memory.stats().queued)
    assert contents(memory) == []
    openclaw.run("gateway", "call", "sessions.reset", "--timeout", "90000", "--params", '{"key": "agent:main:main"}')
    eventually(lambda: memory.list_contexts().total)
    assert LATE_RULE in contents(memory)


def test_results_get_rules_and_fixes_and_a_sub_agent_the_rules(openclaw, gateway, server, project, memory):
    signs = ["the watcher rebuilds", "files by hand", "are generated", "inotify limit"]
    memory.store("Never run `touch` here, since the watcher rebuilds")
    memory.store("Never edit `*.snap` files by hand")
    memory.store("Never edit `*.lock` files, which are generated")
    memory.store("`EMFILE: too many open files` in a watcher: raise the inotify limit", "lesson")
    project.write("/error.txt", "Error: EMFILE: too many open files, watch '/a/b'")
    steps = [
        ("exec", {"command": "touch made"}, signs[:1]),
        ("write", {"path": "cart.snap", "content": "new"}, signs[1:2]),
        ("apply_patch", {"input": "*** Begin Patch\n*** Add File: a.lock\n+new\n*** End Patch"}, signs[2:3]),
        ("exec", {"command": "cat error.txt"}, []),
        ("exec", {"command": "cat error.txt; exit 1"}, signs[3:]),
        ("sessions_spawn", {"task": "Sweep the yard"}, []),
    ]
    results, sub_agents = [], []

    def work(request):
        if "Do the chores" not in (text := json.dumps(request["messages"])):
            sub_agents.extend([text] * ("Sweep the yard" in text))
        elif request.get("tools") and len(results) < len(steps):
            results[:] = [str(message["content"]) for message in request["messages"] if message["role"] == "tool"]
            if len(results) < len(steps):
                return calling(*steps[len(results)][:2], f"c{len(results)}")
        return "Noted."

    server.replies = [work]
    project.run("config", "auto_capture", "false")
    openclaw.run("agent", "--agent", "main", "--message", "Do the chores")
    assert [[sign for sign in signs if sign in text] for text in results] == [expected for *_, expected in steps]
    assert {"made", "cart.snap", "a.lock"} <= set(os.listdir(project.root))
    assert "files by hand" in eventually(lambda: sub_agents, seconds=120)[0]
