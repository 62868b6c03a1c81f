"""The MCP server, through the official client over stdio and HTTP."""

import json
import os
import re
import shutil
from contextlib import asynccontextmanager

import anyio
import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from memory_skill import InvalidInput
from memory_skill.files.paths import template_text
from memory_skill.mcp import tokens
from memory_skill.recall import brief
from memory_skill.toolset import TOOLS
from support.project import COMMAND, contents, is_private


def over_stdio(project, *options):
    arguments = [*COMMAND[1:], "mcp", "--root", str(project.root), *options]
    return Client(StdioServerParameters(command=COMMAND[0], args=arguments, env=dict(os.environ)))


@asynccontextmanager
async def over_http(url, token):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=120) as http,
        Client(streamable_http_client(url, http_client=http)) as client,
    ):
        yield client


async def call(client, tool, /, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


async def refusal(client, tool, /, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error, result.content
    return result.content[0].text


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_one_agent_hands_a_bug_over_to_another(request, project, tmp_path, transport):
    def connect(agent):
        if transport == "stdio":
            return over_stdio(project, "--agent", agent)
        return over_http(request.getfixturevalue("mcp_url"), tokens.create(agent, [str(project.root)]))

    async def play():
        async with connect("first") as first:
            problem, finding, fix = [
                (await call(first, "store", content=text, memory_type=kind))["id"]
                for text, kind in (
                    ("Checkout hangs at noon", "fact"),
                    ("连接池只有 5 个连接", "insight"),
                    ("Size the pool from the worker count", "correction"),
                )
            ]
            await call(first, "connect", from_memory_id=finding, to_memory_id=problem, relationship_type="causes")
            await call(first, "connect", from_memory_id=fix, to_memory_id=finding, relationship_type="responds_to")
            await call(first, "save_artifact", path="/logs/pool.txt", content="pool exhausted", memory_ids=[problem])
            await call(first, "save_context", name="checkout", description=f"Fixed by memory_id: {fix}")
        shutil.rmtree(tmp_path / "cache", ignore_errors=os.name == "nt")  # it keeps what the HTTP server has open
        async with connect("second") as second:
            assert (await call(second, "restore_context", name="checkout"))["memories"][0]["id"] == fix
            walk = await call(second, "explore", start_memory_id=fix)
            assert [node["id"] for node in walk["nodes"]] == [fix, finding, problem]
            fetched = await call(second, "fetch", memory_id=problem)
            assert fetched["agent"] == "first"
            assert (await call(second, "retrieve_artifact", path=fetched["artifacts"][0]))[
                "content"
            ] == "pool exhausted"
            assert (await call(second, "reflect", time_window="week"))["total"] == 3

    anyio.run(play)


@pytest.mark.parametrize(("which", "limit"), [("all", 14_700), ("core", 4250)])
def test_schemas_are_small_and_errors_say_what_to_do(project, which, limit):
    async def play():
        async with over_stdio(project, "--tools", which) as client:
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            size = len(json.dumps([tool.model_dump(by_alias=True, exclude_none=True) for tool in tools.values()]))
            assert size <= limit
            assert tools["recall"].annotations.read_only_hint
            assert tools["forget"].annotations.destructive_hint
            for arguments, advice in (
                ({"content": "x", "memory_type": "nope"}, "preference"),
                ({"content": "x", "importance": "high"}, "number"),
                ({"text": "x"}, "content"),
            ):
                assert advice in await refusal(client, "store", **arguments)

    anyio.run(play)
    assert project.files() == {}


def test_twenty_clients_lose_no_write(mcp_url, memory):
    (grant,) = tokens.read_all()

    async def write(number):
        async with over_http(mcp_url, grant.token) as client:
            for n in range(3):
                await call(client, "store", content=f"Client {number} note {n}")

    async def play():
        async with anyio.create_task_group() as group:
            for number in range(20):
                group.start_soon(write, number)

    anyio.run(play)
    assert sorted(contents(memory)) == sorted(f"Client {number} note {n}" for number in range(20) for n in range(3))


def test_what_is_refused(mcp_url, project, new_project):
    (grant,) = tokens.read_all()
    foreign = project.json("token", "create", "blog", "--space", new_project("blog").root)["token"]

    def status(token, body=b'{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}', query="", **headers):
        headers |= {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        headers |= {"Authorization": f"Bearer {token}"} if token else {}
        return httpx2.post(mcp_url + query, content=body, headers=headers).status_code

    assert mcp_url.startswith("http://127.0.0.1:")
    assert is_private(tokens.token_file(grant.name))
    assert [status(token) for token in (grant.token, None, "wrong", foreign)] == [200, 401, 401, 403]
    assert status(grant.token, query="?project=blog") == 403
    assert status(grant.token, Host="other.example") == 421
    assert status(grant.token, Origin="https://other.example") == 403
    assert status(grant.token, b" " * 40_000_000) == 413
    project.run("token", "revoke", grant.name)
    assert status(grant.token) == 401


def test_a_token_keeps_to_its_spaces_and_access(mcp_url, project, memory, new_project):
    memory.store("A global note", scope="global"), memory.store("A project note")
    new_project("blog").open().store("A foreign note")

    async def play():
        async with over_http(mcp_url, tokens.create("reader", [str(project.root)], read_only=True)) as client:
            assert all(tool.annotations.read_only_hint for tool in (await client.list_tools()).tools)
            assert [hit["content"] for hit in (await call(client, "recall", query="note"))["hits"]] == [
                "A project note"
            ]
            assert "read-only, so store is refused" in await refusal(client, "store", content="x")
            assert "beyond this token's spaces" in await refusal(client, "recall", query="note", projects=["all"])
        async with over_http(mcp_url, tokens.create("writer", [str(project.root)])) as client:
            assert "may not use the global space" in await refusal(client, "store", content="x", scope="global")
            memory.store("Another global note", scope="global")
            assert "may not use the global space" in await refusal(client, "undo")

    anyio.run(play)
    assert sorted(contents(memory)) == ["A global note", "A project note", "Another global note"]


@pytest.mark.parametrize(
    ("sent", "stored"),
    [
        ('["travel", "公交"]', ["travel", "公交"]),
        (['["travel","bus"]'], ["travel", "bus"]),
        ('"travel"', ["travel"]),
        ("travel, bus", ["travel", "bus"]),
        ("2024", ["2024"]),
        ("[id].tsx, [slug]/page.tsx", ["[id].tsx", "[slug]/page.tsx"]),
        ("[]", []),
        ("null", []),
    ],
)
def test_a_list_may_arrive_as_a_string(memory, sent, stored):
    answer = TOOLS["store"].call(memory, {"content": "The bus leaves at two", "tags": sent})
    assert memory.fetch(answer["id"]).tags == stored


def test_numbers_booleans_and_objects_may_arrive_as_strings_and_text_stays_text(memory):
    arguments = {
        "content": '["a", 1]',
        "condition": "null",
        "importance": "0.9",
        "long_term": "False",
        "pinned": "false",
    }
    entry = memory.fetch(TOOLS["store"].call(memory, arguments)["id"])
    assert (entry.content, entry.condition, entry.importance) == ('["a", 1]', "null", 0.9)
    assert not entry.path.endswith("MEMORY.md")
    turns = [{"role": "user", "content": f"Remember that the {what} is teal"} for what in ("logo", "company van")]
    for messages in (json.dumps(turns[:1]), [json.dumps(turns[1])]):
        assert TOOLS["capture"].call(memory, {"messages": messages})["outcomes"][0]["status"] == "stored"
    assert len(TOOLS["recall"].call(memory, {"query": "teal", "limit": "1"})["hits"]) == 1
    TOOLS["forget"].call(memory, {"query": "teal", "apply": "false"})
    assert TOOLS["compact"].call(memory, {"plan": '{"operations": []}'})["proposals"] == []
    assert len(contents(memory)) == 3


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("tags", text) for text in ("['a', 'b']", "[a, b]", '["a", "b', '["a", 1]', '{"a": "b"}')),
        *(("importance", value) for value in ("0,9", "NaN", "true", True)),
        *(("pinned", value) for value in ("no", "0", "")),
    ],
)
def test_a_string_that_is_not_the_wanted_type_stores_nothing(project, memory, name, value):
    with pytest.raises(InvalidInput, match=name):
        TOOLS["store"].call(memory, {"content": "The bus leaves at two", name: value})
    assert project.files() == {}


def test_what_the_skill_and_the_brief_ask_for_is_in_the_core_list_or_left_to_the_command_line(project):
    skill = template_text("workbuddy-memory/SKILL.md")
    told = skill + brief._OMITTED + brief._DRAFTS + brief._CONVERSATIONS + brief._WAITING
    by_command = set(re.findall(r"`(\w+)`", re.search("as is usual for (.*?), run", skill)[1]))

    async def play():
        async with over_stdio(project, "--tools", "core") as client:
            listed = {tool.name: tool.input_schema["properties"] for tool in (await client.list_tools()).tools}
            assert (
                set(re.findall(r"(?m)(?:^|`)memory-skill (\w+)", told))
                == listed.keys() - {"update_memory"} | by_command
            )
            flags = set(re.findall(r"(?<!-)--(\w[\w-]*)", told)) - {"json", "type", "description", "candidates", "plan"}
            assert {flag.replace("-", "_") for flag in flags} <= {name for each in listed.values() for name in each}
            assert all(name in client.instructions for name in by_command)
            assert "run the memory-skill command" in await refusal(client, "review")
            await call(client, "capture", messages=[{"role": "user", "content": "Remember that the logo is teal"}])
            assert (await call(client, "recall", query="logo", start_date="2020-01-01"))["hits"]

    anyio.run(play)
