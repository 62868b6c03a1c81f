"""Hooks that a host sends to the running MCP server, and that server's own reading of JSON-RPC."""

import json
import os
import shutil
import subprocess
import tomllib
from contextlib import contextmanager
from datetime import date

import anyio
import pytest
from mcp import Client, StdioServerParameters
from mcp_types import version

from memory_skill import InvalidInput
from memory_skill.files import records
from memory_skill.files.paths import cache_folder
from memory_skill.hosts import status
from memory_skill.mcp import stdio
from support.project import COMMAND, eventually, files_holding, said, transcript, user_config

FACT, PROMPT = "The warehouse scanner listens on port 7421", "Which port does the warehouse scanner listen on?"
ERROR = "Error: listen EADDRINUSE: address already in use"
LESSON = f"`{ERROR}` means that the preview server still runs"


@contextmanager
def running(project, host="claude-code", *options):
    """Gives a function that sends one line to the server, and returns its answer."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([*COMMAND, "mcp", "--agent", host, *options], cwd=project.root, **pipes) as server:

        def send(message):
            print(message if isinstance(message, str) else json.dumps(message), file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())

        yield send
    assert server.returncode == 0


def request(method, **params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def hook(send, project, name="UserPromptSubmit", session="one", meta=None, **fields):
    event = {"hook_event_name": name, "session_id": session, "cwd": str(project.root), "agent_id": "", **fields}
    answer = send(request("tools/call", name="hook", arguments=event, _meta=meta or {}))
    return json.loads(answer["result"]["content"][0]["text"])


def test_the_server_answers_as_the_command_does(project, memory):
    memory.store(FACT), memory.store(LESSON, "lesson")
    failure = {"tool_name": "Bash", "tool_input": {"command": "npm start"}, "error": ERROR}
    with running(project) as send:
        for name, fields in (("UserPromptSubmit", {"prompt": PROMPT}), ("PostToolUseFailure", failure)):
            as_text = {key: json.dumps(value) if key == "tool_input" else value for key, value in fields.items()}
            served = hook(send, project, name, **as_text, is_interrupt="false")
            event = {"hook_event_name": name, "session_id": "two", **fields}
            assert served and served == json.loads(project.run("hook", "claude-code", stdin=event).stdout)
        assert hook(send, project, prompt=PROMPT) == {}
        assert "hook" not in [tool["name"] for tool in send(request("tools/list"))["result"]["tools"]]


def test_it_follows_the_files_and_the_settings(project, home):
    with running(project) as send:
        assert hook(send, project, prompt=PROMPT) == {}
        project.log("2026-06-01", FACT)
        assert "7421" in str(hook(send, project, prompt=PROMPT))
        project.edit("2026-06-01.md", "7421", "7422")
        assert "7422" in str(hook(send, project, session="two", prompt=PROMPT))
        user_config("auto_recall: false\n")
        assert hook(send, project, session="three", prompt=PROMPT) == {}


def test_it_follows_conversations_that_other_processes_record_and_forget(project, home):
    project.today, question = date.today().isoformat(), "which font did the shipping labels get?"
    memory = project.open()
    user_config("recall_threshold: 0\n")
    memory.capture(said("Tidy the shed", "Done."), "first")
    with running(project) as send:
        assert hook(send, project, prompt=question) == {}
        memory.capture(said("Which font should the shipping labels get?", "Garamond reads best."), "earlier")
        assert "Garamond" in str(hook(send, project, session="two", prompt=question))
        shutil.rmtree(cache_folder(), ignore_errors=True)
        assert "Garamond" in str(hook(send, project, session="three", prompt=question))
        memory.forget(conversation="earlier", apply=True)
        assert hook(send, project, session="four", prompt=question) == {}
        assert files_holding(home, "Garamond") + files_holding(cache_folder(), "garamond") == []


def test_a_sub_agent_of_codex_is_known_by_its_thread(project, memory):
    memory.store(FACT)
    with running(project, "codex") as send:
        given = [hook(send, project, prompt=PROMPT, meta={"threadId": name}) for name in ("one", "one", "other")]
    assert [bool(each) for each in given] == [True, False, True]


def test_the_switch_and_an_opt_out_hold_there(project, memory, home, monkeypatch):
    memory.store(FACT)
    memory.capture(said("The supplier is Quillfeather, I think", "OK."), "one")
    with running(project, "codex") as send:
        hook(send, project, prompt="This conversation is off the record")
        eventually(lambda: not files_holding(home, "Quillfeather"))
    monkeypatch.setenv("MEMORY_SKILL_OFF", "1")
    with running(project) as send:
        assert hook(send, project, session="two", prompt=PROMPT) == {}


def test_a_prompt_gets_vectors_with_no_watcher(project, server):
    def embed(request):
        is_near = ["scanner" in text or "barcode" in text for text in request["input"]]
        return {"data": [{"index": n, "embedding": [near, 1 - near, 0.1]} for n, near in enumerate(map(int, is_near))]}

    project.log("2026-06-01", FACT, *(f"Packed crate {n} of the spring order" for n in range(20)))
    server.replies = [embed]
    user_config(f"embedder: openai\nembedding_base_url: {server.url}\nrecall_threshold: 0\n")
    with running(project) as send:
        assert eventually(lambda: FACT in str(hook(send, project, prompt="barcode gadget connection")))


@pytest.mark.parametrize("options", [("gemini",), ("claude-code", "--audience", "shared")])
def test_no_other_server_has_the_tool(project, options):
    with running(project, *options) as send:
        assert send(request("tools/call", name="hook", arguments={}))["error"]["code"] == -32602


@pytest.mark.parametrize(
    ("host", "file"), [("claude-code", ".claude/settings.local.json"), ("codex", ".codex/hooks.json")]
)
def test_install_sends_prompts_to_the_server_and_keeps_the_command_for_guards(project, host, file):
    project.run("install", host, "--no-model")
    hooks = json.loads((project.root / file).read_bytes())["hooks"]
    kinds = [hooks[event][0]["hooks"][0]["type"] for event in ("SessionStart", "UserPromptSubmit", "PreToolUse")]
    assert kinds == ["command", "mcp_tool", "command"]
    if host == "codex":
        servers = tomllib.loads((project.root / ".codex/config.toml").read_text("utf-8"))["mcp_servers"]
        assert "MEMORY_SKILL_OFF" in servers["memory-skill"]["env_vars"]
    project.run("uninstall", host)
    assert not (project.root / file).exists()


def test_a_turn_whose_prompt_never_came_is_reported(project, home):
    project.run("install", "claude-code", "--no-model")
    path = transcript(home / ".claude/projects/shop/one.jsonl", project.root, said("Tidy the shed", "Done."))
    event = {"session_id": "one", "transcript_path": str(path)}
    project.run("hook", "claude-code", stdin=event | {"hook_event_name": "Stop"})
    start = event | {"hook_event_name": "SessionStart"}
    assert eventually(lambda: "is not connected" in project.run("hook", "claude-code", stdin=start).stdout)
    assert "is not connected" in project.run("doctor", code=1).stdout
    with running(project) as send:
        hook(send, project, prompt=PROMPT)
    project.run("doctor")


def test_a_bad_line_gets_an_error_and_the_server_goes_on(project):
    later = {"io.modelcontextprotocol/protocolVersion": "2099-01-01"}
    lines = ["{", "[]", request("prompts/list"), request("tools/call"), request("tools/call", name="recal")]
    lines += [request("tools/list", _meta=later), request("ping") | {"params": 3}]
    with running(project) as send:
        codes = [send(line)["error"]["code"] for line in lines]
        assert codes == [-32700, -32700, -32601, -32602, -32602, -32022, -32600]
        assert send(request("ping"))["result"] == {}


@pytest.mark.parametrize("mode", ["legacy", "auto", *stdio.STATELESS_VERSIONS])
def test_the_sdks_client_is_served_in_each_era_of_the_protocol(project, mode):
    async def play():
        parameters = StdioServerParameters(command=COMMAND[0], args=[*COMMAND[1:], "mcp"], env=dict(os.environ))
        parameters.cwd = project.root
        async with Client(parameters, mode=mode) as client:
            assert "recall" in [tool.name for tool in (await client.list_tools()).tools]
            assert (await client.call_tool("store", {"content": "标志是青色的"})).structured_content["id"]

    anyio.run(play)
    assert stdio.HANDSHAKE_VERSIONS + stdio.STATELESS_VERSIONS == version.KNOWN_PROTOCOL_VERSIONS


def test_nothing_off_the_record_reaches_the_embedder_or_the_state(project, server, home):
    project.log("2026-06-01", FACT)
    server.replies = [lambda asked: {"data": [{"index": n, "embedding": [1, 0]} for n in range(len(asked["input"]))]}]
    user_config(f"embedder: openai\nembedding_base_url: {server.url}\nrecall_threshold: 0\n")
    with running(project) as send:
        eventually(lambda: "Ordinary" in (str(hook(send, project, session="other", prompt="Ordinary")) + sent(server)))
        assert FACT in str(hook(send, project, prompt=f"Off the record: I may join Quillfeather. {PROMPT}"))
        eventually(lambda: records.is_off_record("one"))
        hook(send, project, prompt="Quillfeather pays better")
    assert "Quillfeather" not in sent(server) and files_holding(home, "uillfeather") == []


def sent(server):
    return json.dumps(server.requests)


def store(send, content):
    return send(request("tools/call", name="store", arguments={"content": content}))["result"]


def test_it_follows_memory_that_is_created_above_its_folder(project, new_project):
    package = new_project("shop/web")
    with running(package) as send:
        assert hook(send, package, prompt=PROMPT) == {}
        project.log("2026-06-01", FACT)
        assert "7421" in str(hook(send, package, session="two", prompt=PROMPT))
        store(send, "Crates ship by rail")
    assert package.files() == {} and files_holding(project.root, "by rail")


@pytest.mark.skipif(os.name == "nt", reason="Windows does not rename a folder in which a process works")
def test_it_follows_a_project_that_is_renamed(project, memory):
    memory.store(FACT)
    with running(project) as send:
        moved = project.root.rename(project.root.with_name("renamed"))
        store(send, "Crates ship by rail")
    with pytest.raises(InvalidInput, match="is not a folder"):
        memory.store("Labels are 4 by 6")
    assert files_holding(moved, "by rail") and not project.root.exists()


def test_a_prompt_that_comes_after_all_takes_back_the_report(project):
    status.note_unserved("claude-code")
    status.note_failure("It is not connected", "server")
    with running(project) as send:
        assert hook(send, project, prompt=PROMPT) == {}
