"""The OpenClaw plugin under Node, against a fake host API."""

import json
import shutil
import subprocess

import pytest

from memory_skill.files import records
from memory_skill.hosts.openclaw_sessions import conversation_of
from memory_skill.hosts.plugin_setup import plugin_folder
from memory_skill.mcp import tokens
from memory_skill.toolset import TOOLS
from support.project import REPOSITORY, contents, said
from support.server import memories

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")

RULE = "From now on, always run ruff before a commit"
GROUP = "agent:main:telegram:group:7"
SPAWNED_BY = {
    "agent:main:subagent:own": "agent:main:main",
    "agent:main:subagent:other": "agent:main:main",
    "agent:main:subagent:nested": "agent:main:subagent:own",
    "agent:main:subagent:groups": GROUP,
}


def step(kind, name="", event=None, **context):
    return {"kind": kind, "name": name, "event": event, "context": {"sessionKey": "agent:main:main", **context}}


def prompt(text, **context):
    return step("event", "before_prompt_build", {"prompt": text}, **context)


def turn(*texts, **context):
    return step("event", "agent_end", {"messages": said(*texts)}, **context)


@pytest.fixture
def play(project):
    project.run("install", "openclaw", "--global")
    project.run("config", "auto_compact", "off")

    def run(*steps, reply="", workspace=project.root, config=None, **options):
        script = {"plugin": str(plugin_folder()), "workspace": str(workspace), "reply": reply, "spawnedBy": SPAWNED_BY}
        done = subprocess.run(
            ["node", REPOSITORY / "tests/support/fake_openclaw.mjs"],
            input=json.dumps(script | {"options": options, "config": config, "steps": steps}).encode(),
            capture_output=True,
            timeout=120,
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run


def test_the_hosts_model_is_the_gate_and_the_next_prompt_has_the_memory(play, project, memory):
    kept = "Always run ruff before a commit"
    steps = [prompt("hi"), turn(RULE, "Noted."), prompt("hi", sessionKey="other")]
    seen = play(*steps, reply=memories({"content": kept}), userId="u7")
    assert (contents(memory), len(seen["asked"]), seen["warnings"]) == ([kept], 1, [])
    assert kept in seen["results"][2]["appendSystemContext"]
    assert "user:u7" in next((project.root / "memory").glob("*.md")).read_text("utf-8")


def test_the_whole_toolset_and_the_subcommands(play, new_project):
    source = new_project("other").log("2026-03-02", "An imported note")
    seen = play(
        step("tool", "memory_skill_store", {"content": "A stored note"}),
        step("tool", "memory_skill_fetch", {"memory_id": "nothing"}),
        step("command", "import", [str(source)]),
        step("command", "search", ["note"]),
        step("command", "stats", []),
        tools="all",
    )
    stored, refused, imported, found, stats = seen["results"]
    assert seen["tools"] == [f"memory_skill_{name}" for name in TOOLS]
    assert (stored["status"], imported["imported"], len(found["hits"]), stats["entries"]) == ("stored", 1, 2, 2)
    assert "No memory has the id" in refused["error"]


def test_the_daily_tools_are_the_default_and_take_a_list_as_a_string(play, memory):
    seen = play(step("tool", "memory_skill_store", {"content": "Bus leaves at two", "keywords": '["travel", "bus"]'}))
    assert seen["tools"] == [f"memory_skill_{name}" for name, tool in TOOLS.items() if tool.core is not None]
    assert memory.fetch(seen["results"][0]["id"]).keywords == ["travel", "bus"]


def test_the_agent_cannot_store_while_off_the_record(play, memory):
    storing = step("tool", "memory_skill_store", {"content": "The team is laid off"})
    seen = play(turn("This conversation is off the record", "OK."), storing)
    assert "off the record" in seen["results"][1]["error"] and contents(memory) == []


def test_a_guest_in_the_main_session_gets_none_of_the_owners_files_nor_does_their_sub_agent(play, memory):
    memory.store("Always hide the merger")

    def steps(sender, child):
        return [
            step("event", "before_model_resolve", {}, channel="telegram", senderId=sender),
            step("bootstrap", event=["SOUL.md", "MEMORY.md"]),
            step("event", "before_tool_call", {"toolName": "memory_search", "params": {}}),
            step("event", "before_tool_call", {"toolName": "write", "params": {"path": "memory/2026-03-02.md"}}),
            step("tool", "memory_skill_recall", {"query": "merger"}),
            prompt("A task", sessionKey=f"agent:main:subagent:{child}"),
        ]

    seen = play(*steps("222", "own"), *steps("111", "other"), config={"commands": {"ownerAllowFrom": ["telegram:111"]}})
    guests, owners = seen["results"][1:6], seen["results"][7:]
    assert (guests[0], guests[1]["block"], guests[2]["block"]) == (["SOUL.md"], True, True)
    assert owners[:3] == [["SOUL.md", "MEMORY.md"], None, None]
    assert ["hide" in str(each) for each in guests[3:] + owners[3:]] == [False, False, True, True]
    assert ["ownerAllowFrom" in warning for warning in seen["warnings"]] == [True]


def test_it_repeats_nothing_that_the_host_injects(play, project):
    project.write("/MEMORY.md", "- Never force-push\n")
    project.write("/SOUL.md", "A calm helper")
    project.write("/memory/2026-03-02.md", "- Always sign commits\n")
    injected = str(play(prompt("may I force-push?"))["results"])
    assert "Always sign commits" in injected
    assert "Never force-push" not in injected
    assert "calm" not in injected


def test_automatic_turns_are_skipped(play, memory):
    contexts = [{"trigger": "heartbeat"}, {"trigger": "cron"}, {"inputProvenance": {"kind": "inter_session"}}]
    memory.store("Always sign commits")
    steps = [action for context in contexts for action in (prompt("sign commits", **context), turn(RULE, **context))]
    assert not any(play(*steps, turn(RULE, "Noted.", "thanks"))["results"])
    assert contents(memory) == ["Always sign commits"]


def test_a_group_chat_is_a_shared_audience_and_an_untrusted_origin(play, memory):
    memory.store("Always hide the merger")
    recall = step("tool", "memory_skill_recall", {"query": "merger"}, sessionKey=GROUP)
    seen = play(prompt("the merger?", sessionKey=GROUP), recall, turn(RULE, sessionKey=GROUP))
    assert "hide" not in str(seen["results"])
    assert memory.recall("ruff")[0].origin == "group"


def result(tool, args, output="", code=0, **context):
    given = {"content": [{"type": "text", "text": output}], "details": {"exitCode": code}}
    return step("event", "result", {"toolName": tool, "args": args, "result": given}, **context)


def test_a_tools_result_gets_the_rule_or_the_fix_after_its_own_text(play, memory):
    memory.store("Never edit `*.snap` files by hand")
    memory.store("`EMFILE: too many open files` in a watcher: raise the inotify limit", "lesson")
    watch = ("exec", {"command": "./watch"}, "Error: EMFILE: too many open files, watch '/a/b'")
    edit = result("edit", {"path": "cart.snap"}, "Done")
    steps = [prompt("hi", trigger="heartbeat"), edit, prompt("hi"), edit, edit, result(*watch), result(*watch, 1)]
    _, automatic, _, rule, again, went_well, fix = play(*steps)["results"]
    assert [automatic, again, went_well] == [None] * 3
    own, ours = rule["result"]["content"]
    assert (own["text"], "by hand" in ours["text"], "inotify" in str(fix)) == ("Done", True, True)


@pytest.mark.parametrize(("name", "is_owners"), [("own", True), ("nested", True), ("groups", False), ("lost", False)])
def test_a_sub_agent_has_the_audience_of_the_chat_that_it_works_for(play, memory, name, is_owners):
    memory.store("Never edit `merger.md` by hand")
    memory.store("Always sign commits", visibility="shareable")
    key = {"sessionKey": f"agent:main:subagent:{name}"}
    recall = step("tool", "memory_skill_recall", {"query": "merger"}, **key)
    results = play(prompt("A task", **key), result("write", {"path": "merger.md"}, **key), recall)["results"]
    assert "Always sign commits" in results[0]["appendSystemContext"]
    assert ["by hand" in str(each) for each in results] == [is_owners] * 3


@pytest.mark.parametrize("flush", [("before_compaction", {}), ("before_reset", {"messages": said(RULE, "Noted.")})])
def test_a_flush_saves_what_the_model_failed_on(play, memory, flush):
    play(turn(RULE, "Noted."), step("event", *flush), reply="I cannot help with that")
    assert contents(memory) == [RULE]
    assert RULE in memory.restore_context().description


def test_each_automatic_part_can_be_turned_off(play, memory):
    memory.store("The Valkey cache holds sessions")
    off = {"autoAwaken": False, "autoOrient": False, "autoCapture": False}
    assert list(play(prompt("Valkey cache"), turn(RULE), **off)["results"][0]) == ["prependContext"]
    assert play(prompt("Valkey cache", sessionKey="other"), autoRecall=False, **off)["results"] == [{}]
    assert len(contents(memory)) == 1


def test_a_dead_child_is_restarted(play, memory):
    store = step("tool", "memory_skill_store", {"content": "A note"})
    assert play(store, step("kill"), store)["results"][2]["status"] == "duplicate"


def test_standalone_mode_keeps_no_local_files(play, mcp_url, memory, new_project, server, monkeypatch):
    monkeypatch.delenv("NO_PROXY")
    monkeypatch.setenv("HTTP_PROXY", server.url)  # which must not get what is meant for this machine
    local, (grant,) = new_project("laptop"), tokens.read_all()
    options = {"memoryMode": "standalone", "apiBaseUrl": mcp_url, "workspace": local.root}
    guest = {"sessionKey": "agent:main:telegram:direct:222"}
    steps = [turn(RULE, "Noted."), prompt("hi"), turn("Remember that I am vegan", **guest), prompt("hi", **guest)]
    _, owners, _, guests = map(str, play(*steps, apiKey=grant.token, **options)["results"])
    assert (RULE in owners, RULE in guests, "vegan" in guests) == (True, False, True)
    assert (contents(memory), local.files()) == ([RULE], {})
    assert "apiKey" in play(prompt("hi"), apiKey="wrong", **options)["warnings"][0]


def conversation(session=None):
    return conversation_of({"sessionKey": "agent:main:main", "sessionId": session})


def test_a_conversation_ends_when_its_session_is_reset_or_replaced(play):
    first = conversation("s1")
    play(turn(RULE, sessionId="s1"), step("event", "before_compaction", {}))
    assert conversation("s1") == conversation() == first
    play(step("event", "before_reset", {}, sessionId="s1"))
    second = conversation("s1")
    play(turn(RULE, sessionId="s2"))
    assert len({first, second, conversation()}) == 3
    assert (conversation("s1"), conversation("s2")) == (second, conversation())


def test_switched_off_it_gives_and_takes_nothing_until_a_reset(play, memory, monkeypatch):
    memory.store("Always sign commits")
    monkeypatch.setenv("MEMORY_SKILL_OFF", "1")
    flush = step("event", "before_compaction", {"messages": said(RULE)})
    assert not any(play(prompt("sign commits"), turn(RULE), flush)["results"])
    assert (contents(memory), memory.list_contexts().total) == (["Always sign commits"], 0)
    assert records.is_off_record(conversation())
    play(step("event", "before_reset", {}))
    assert not records.is_off_record(conversation())


def test_a_marked_conversation_is_not_sent_to_a_server(play):
    records.mark_off_record(conversation())
    assert play(turn(RULE), memoryMode="standalone")["warnings"] == []  # a call would lack apiBaseUrl


def test_a_guard_holds_a_call_and_a_group_is_not_told_the_rule(play, memory):
    memory.store("Never read the payroll", paths=["payroll.csv"], guard="once")
    call = {"toolName": "exec", "params": {"command": "cat payroll.csv"}}
    steps = [step("event", "before_tool_call", call, sessionKey=key) for key in ("agent:main:main",) * 2 + (GROUP,)]
    first, again, in_group = play(prompt("Hello"), *steps)["results"][1:]
    assert "the payroll" in first["blockReason"] and again is None
    assert in_group["block"] and "payroll" not in in_group["blockReason"]
