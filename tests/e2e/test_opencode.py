"""The real OpenCode as the judge, and what its plugin hands over of a conversation. tests/e2e/hosts.sh runs this."""

import json
import os
import re
import subprocess
import sys
from contextlib import suppress
from datetime import datetime

import httpx2
import pytest

from support.host_model import Call, is_gate, tools_in, turns_in, verdict
from support.project import contents, eventually
from support.real_clients import CLIENTS, LAST, NOISE, OpenCode
from support.server import memories

pytestmark = [pytest.mark.e2e, pytest.mark.skipif(not CLIENTS, reason="MEMORY_SKILL_TEST_CLIENTS is not set")]

RULE = "Invoices in this shop are numbered by fiscal quarter"


@pytest.fixture
def host(real_client):
    return real_client(OpenCode)


@pytest.mark.parametrize(("conversation", "judge"), [("mock/mock", "chosen-one"), ("second/other", "other")])
def test_a_conversation_is_judged_by_its_own_provider(host, scripted, project, memory, conversation, judge):
    second = host.settings["provider"]["mock"] | {"models": {"other": {}}}
    providers = host.settings["provider"] | {"second": second}
    host.write(
        ".config/opencode/opencode.json", host.settings | {"provider": providers, "small_model": "mock/chosen-one"}
    )
    answer = memories(verdict(RULE))
    scripted.script = lambda request: answer if is_gate(request) else "Noted."
    project.run("install", "opencode", "--global")
    host.run("run", "--model", conversation, RULE)
    eventually(lambda: RULE in contents(memory), seconds=150)
    gates = [request for request in scripted.requests if is_gate(request)]
    assert ({gate["model"] for gate in gates}, tools_in(gates)) == ({judge}, [])
    assert NOISE not in turns_in(gates)


def test_the_judge_has_the_saved_login_and_saves_no_session(host, scripted, project, home):
    del host.settings["provider"]["mock"]["options"]["apiKey"]
    host.write(".config/opencode/opencode.json", host.settings)
    host.write(".local/share/opencode/auth.json", {"mock": {"type": "api", "key": "saved-login"}})
    host.write(".opencode/opencode.json", {"mcp": {"more": host.settings["mcp"]["theirs"]}})
    project.run("install", "opencode")
    scripted.script = lambda _: memories()
    assert "answers" in project.run("doctor").stdout
    assert [headers["authorization"] for headers in scripted.headers] == ["Bearer saved-login"]
    assert list(home.rglob("opencode*.db")) == [] and not (home / "server-started").exists()


@pytest.fixture
def handed_over(host, project, tmp_path):
    """Installs the plugin with a hook that only notes its events, and gives the messages of the last turn's end."""
    project.run("install", "opencode")
    plugin, log = project.root / ".opencode/plugins/memory-skill.js", tmp_path / "events"
    log.touch()
    hook = [sys.executable, "-IS", "-c", f"open({str(log)!r}, 'a').write(input() + '\\n'); print('{{}}')"]
    plugin.write_text(re.sub(r'"hook": \[.*?\]', lambda _: f'"hook": {json.dumps(hook)}', plugin.read_text("utf-8")))

    def messages():
        events = [json.loads(line) for line in log.read_text("utf-8").splitlines()]
        return next((event["messages"] for event in reversed(events) if "messages" in event), [])

    return messages


@pytest.fixture
def server(host, handed_over, port):
    """The server behind OpenCode's interactive screen, which asks before a command."""
    host.write(".config/opencode/opencode.json", host.settings | {"permission": {"bash": "ask"}})
    command, variables = [host.program, "serve", "--port", str(port)], os.environ | {"PWD": str(host.folder)}
    with (
        subprocess.Popen(command, cwd=host.folder, env=variables, stdin=subprocess.DEVNULL) as process,
        httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=60) as client,
    ):

        def is_ready():
            with suppress(httpx2.TransportError):
                return client.get("/session", timeout=5).is_success

        try:
            eventually(is_ready, seconds=120)
            yield client
        finally:
            process.kill()


def test_the_plugin_hands_over_refusals_answers_and_reverts(host, scripted, handed_over, server):
    question = {"question": "Which database?", "header": "Database", "options": [{"label": "MySQL", "description": ""}]}
    planned = iter([host.shell("pip install x"), Call("question", {"questions": [question]}), host.delegate(NOISE)])
    scripted.script = lambda request: next(planned, "Done.") if tools_in(request) else "A title"
    session = f"/session/{server.post('/session', json={}).json()['id']}"

    def say(text):
        server.post(f"{session}/prompt_async", json={"parts": [{"type": "text", "text": text}]}).raise_for_status()

    def reply(kind, **answer):
        eventually(lambda: server.get(f"/{kind}").json(), seconds=120)
        server.post(f"/{kind}/{server.get(f'/{kind}').json()[0]['id']}/reply", json=answer).raise_for_status()

    def wait_for(text):
        eventually(lambda: [message["content"] for message in handed_over()[-2:]] == [text, "Done."], seconds=120)

    say("Set up the shop")
    reply("permission", reply="reject", message="No, we use poetry")
    reply("question", answers=[["Postgres, always"]])
    wait_for("Postgres, always")
    say("Use tabs")
    wait_for("Use tabs")
    prompts = [
        message["info"] for message in server.get(f"{session}/message").json() if message["info"]["role"] == "user"
    ]
    server.post(f"{session}/revert", json={"messageID": prompts[-1]["id"]}).raise_for_status()
    say("Use spaces")
    wait_for("Use spaces")

    messages = handed_over()
    times = [datetime.fromisoformat(message.pop("time")) for message in messages]
    assert times == sorted(times)
    assert messages == [
        {"role": "user", "content": "Set up the shop", "work": [{"refused": "pip install x"}]},
        {"role": "user", "content": "No, we use poetry"},
        {"role": "assistant", "content": "Which database?"},
        {"role": "user", "content": "Postgres, always"},
        {"role": "assistant", "content": "Done."},
        {"role": "user", "content": "Use tabs", "rewound": True},
        {"role": "assistant", "content": "Done.", "rewound": True},
        {"role": "user", "content": "Use spaces"},
        {"role": "assistant", "content": "Done."},
    ]


def test_a_headless_run_is_marked_and_keeps_its_times_when_resumed(host, handed_over):
    host.say('Say "hello" twice')
    first = handed_over()
    host.expand(LAST)
    messages = handed_over()
    assert messages[:2] == first
    assert [message["content"] for message in messages] == ['Say "hello" twice', "Noted.", "/tidy shed", "Noted."]
    assert all(message["scripted"] for message in messages)
