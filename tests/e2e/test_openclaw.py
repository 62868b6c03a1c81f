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


def answer(request):
    text = json.dumps(request["messages"])
    if "You decide what an AI agent keeps" in text:
        return "Usage limit reached" if LATE_RULE in text else memories(*[{"content": RULE}] * (RULE in text))
    if "Use the tool" in text and all(message["role"] != "tool" for message in request["messages"]):
        function = {"name": "memory_skill_store", "arguments": json.dumps({"content": "The logo is teal"})}
        reply = completion(None, "tool_calls")
        reply["choices"][0]["message"]["tool_calls"] = [
            {"index": 0, "id": "c1", "type": "function", "function": function}
        ]
        return reply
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


def test_a_reset_flushes(openclaw, memory, port, tmp_path):
    with (tmp_path / "gateway.log").open("w") as log:
        command = [openclaw.program, "gateway", "run"]
        gateway = subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True, **openclaw.options)
    try:
        eventually(lambda: is_listening(port) and "ready" in (tmp_path / "gateway.log").read_text(), seconds=400)
        openclaw.run("agent", "--agent", "main", "--message", LATE_RULE)
        eventually(lambda: memory.stats().queued)
        assert contents(memory) == []
        openclaw.run(
            "gateway", "call", "sessions.reset", "--timeout", "90000", "--params", '{"key": "agent:main:main"}'
        )
        eventually(lambda: memory.list_contexts().total)
        assert LATE_RULE in contents(memory)
    finally:
        os.killpg(gateway.pid, signal.SIGKILL)
        gateway.wait()
