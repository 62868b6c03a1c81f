"""Whose memory the OpenClaw plugin opens, and how long its system context stays as it is."""

import json

import pytest

from memory_skill.core.errors import InvalidInput
from memory_skill.files.paths import home, state_folder
from memory_skill.hosts.bridge import Plugin
from memory_skill.hosts.openclaw_sessions import guest_in
from memory_skill.hosts.plugin_setup import plugin_folder
from support.project import contents, files_holding, said

MAIN, FIRST, SECOND = "agent:main:main", "agent:main:telegram:direct:111", "agent:main:telegram:direct:222"
NOTE = "Remember that my appraisal is on 4 March."
OWNER = {"commands": {"ownerAllowFrom": ["telegram:111"]}}
LINKS = {"session": {"dmScope": "per-peer", "identityLinks": {"Ann": ["telegram:111", "discord:9"]}}}
SOLE = {"channels": {"telegram": {"allowFrom": ["tg:111"]}, "discord": {"allowFrom": [9]}}}


@pytest.fixture
def call(project):
    """Each call has a new Plugin, as after a restart of the child."""

    def run(method, key=MAIN, context=None, **event):
        context = {"sessionKey": key, "workspaceDir": str(project.root), **(context or {})}
        return getattr(Plugin({}, None), method)(context, event)

    (config := state_folder() / "config.yaml").parent.mkdir(parents=True)
    config.write_text("auto_compact: 'off'\n")
    return run


@pytest.mark.parametrize(
    ("key", "sender", "config", "guest"),
    [
        ("main", "", {}, ""),
        ("main", "webchat:openclaw-control-ui", {}, ""),
        ("main", "telegram:111", {}, "telegram:111"),
        ("main", "telegram:111", OWNER, ""),
        ("main", "discord:111", OWNER, "discord:111"),
        ("main", "discord:9", OWNER | LINKS, ""),
        ("main", "discord:9", SOLE, ""),
        ("main", "discord:9", SOLE | OWNER, "discord:9"),
        ("main", "telegram:111", {"channels": {"telegram": {"allowFrom": ["111", "222"]}}}, "telegram:111"),
        ("telegram:group:7", "telegram:222", OWNER, ""),
        ("telegram:direct:111", "", OWNER, ""),
        ("telegram:direct:111", "", {"commands": {"ownerAllowFrom": [111]}}, ""),
        ("telegram:direct:111", "", {"commands": {"ownerAllowFrom": ["*"]}}, "telegram:111"),
        ("telegram:direct:111", "", SOLE | {"session": {"dmScope": "per-channel-peer"}}, "telegram:111"),
        ("telegram:direct:222", "webchat:openclaw-control-ui", OWNER, "telegram:222"),
        ("telegram:work:direct:222", "", OWNER, "telegram:222"),
        ("telegram:dm:222:thread:5", "", OWNER, "telegram:222"),
        ("matrix:direct:@a:example.org", "", OWNER, "matrix:@a:example.org"),
        ("direct:111", "", OWNER, ""),
        ("direct:222", "telegram:222", OWNER, "222"),
        ("direct:ann", "", LINKS, "Ann"),
        ("direct:ann", "", LINKS | OWNER, ""),
        ("direct:ann", "", LINKS | SOLE, ""),
        ("discord:direct:ann", "", LINKS | OWNER, ""),
        ("irc:direct:ann", "", LINKS | OWNER, "irc:ann"),
    ],
)
def test_who_is_a_guest(key, sender, config, guest):
    channel, _, peer = sender.partition(":")
    context = {"sessionKey": f"agent:main:{key}", "channel": channel, "senderId": peer, "config": config}
    assert guest_in(context, None) == guest


def test_the_owners_option_comes_before_the_hosts_settings():
    def guests(owners):
        return [guest_in({"sessionKey": key, "config": OWNER}, owners) for key in (FIRST, SECOND)]

    assert (guests(["telegram:222"]), guests(["*"])) == (["telegram:111", ""], ["", ""])


def all_that_reaches(call, key, context=None):
    tools = {
        "recall": {"query": "appraisal merger tabs", "conversations": True},
        **{name: {} for name in ("load", "list", "drafts", "list_contexts", "awaken", "review")},
    }
    results = [call("prompt", key, context, prompt="When is my appraisal? And the merger?")]
    return json.dumps(results + [call("tool", key, context, tool=name, arguments=it) for name, it in tools.items()])


def test_each_sender_gets_their_own_notes_and_no_others(call, project, memory):
    memory.store("The merger closes in June")
    memory.store("Always indent with tabs", scope="global")
    before = project.files()
    call("turn_end", FIRST, messages=said(NOTE, "ok"))
    call("flush", FIRST, messages=said(NOTE, "ok"), reset=True)
    assert (project.files(), files_holding(home(), "4 March") != []) == (before, True)
    signs = ["4 March", "June", "indent"]
    for key, own in [(FIRST, signs[:1]), (SECOND, []), (MAIN, signs[1:]), (FIRST.replace("main", "other"), [])]:
        assert [sign for sign in signs if sign in all_that_reaches(call, key)] == own
    assert "4 March" in all_that_reaches(call, "agent:main:subagent:a", {"requesterKey": FIRST})
    assert "4 March" not in all_that_reaches(call, "agent:main:subagent:b", {"requesterKey": SECOND})


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [("recall", {"query": "a", "projects": ["all"]}), ("store", {"content": "A", "scope": "global"}), ("promote", {})],
)
def test_a_guests_tools_stay_in_their_space(call, tool, arguments):
    with pytest.raises(InvalidInput):
        call("tool", FIRST, tool=tool, arguments=arguments)


def test_a_history_that_several_senders_share_is_split(call, memory):
    def turn(sender, text):
        noted = {"senderId": sender, "transport": {"channel": "telegram"}}
        return [{"role": "user", "content": text, "__openclaw": noted}, {"role": "assistant", "content": "ok"}]

    history = turn("222", NOTE) + turn("111", "Remember that the merger closes in June.")
    call("turn_end", MAIN, {"config": OWNER, "channel": "telegram", "senderId": "111"}, messages=history)
    call("flush", MAIN, {"config": OWNER}, messages=history, reset=True)
    for key, expected in [(MAIN, [False, True]), (SECOND, [True, False])]:
        assert [sign in all_that_reaches(call, key) for sign in ("4 March", "June")] == expected


def test_the_owners_files_are_withheld_from_a_guest(call, project):
    theirs = ["MEMORY.md", "USER.md", "src/../memory/2026-03-02.md", "~/.workbuddy/memory-skill/senders/a/MEMORY.md"]
    files = [*theirs, "SOUL.md", "src/memory/a.py", str(plugin_folder() / "skills/SKILL.md")]
    assert (call("withheld", FIRST, files=files)["files"], call("withheld", files=files)) == (theirs, {})


def system(call, **context):
    return call("prompt", MAIN, context, prompt="hello").get("appendSystemContext", "")


@pytest.mark.parametrize("notes", [[], ["Always sign commits"]])
@pytest.mark.parametrize("reset", [False, True])
def test_the_system_context_stays_until_a_compaction_or_reset(call, memory, notes, reset):
    for note in notes:
        memory.store(note)
    first = system(call)
    memory.store("The Valkey cache listens on port 6390")
    call("turn_end", messages=said("From now on, always run ruff before a commit", "Noted."))
    later = call("prompt", prompt="Which port does the Valkey cache listen on?")
    assert (later.get("appendSystemContext", ""), system(call, trigger="heartbeat")) == (first, first)
    assert "6390" in later["prependContext"]
    call("flush", reset=reset)
    assert "6390" in (anew := system(call))
    memory.store("Always squash before merging")
    assert system(call) == anew


def test_entries_that_newer_ones_crowd_out_stay_in_it(call, project):
    project.log("2026-03-02", *(f"Crate {n} went to dock {n * 7}" for n in range(200)))
    first = system(call)
    project.log("2026-03-03", *(f"Pallet {n} came from yard {n * 3}" for n in range(200)))
    assert system(call) == first


@pytest.mark.parametrize("way", ["forget", "purge", "update", "undo", "hand"])
def test_what_is_removed_leaves_the_system_context(call, project, memory, way):
    memory.store("Always sign commits")
    doomed = memory.store("The merger with the quarry closes in June").id
    assert "quarry" in system(call)
    if way == "hand":
        (log,) = project.folder.glob("*.md")
        log.write_text(
            "".join(line for line in log.read_text("utf-8").splitlines(True) if "quarry" not in line), "utf-8"
        )
    elif way == "update":
        memory.update(doomed, "The merger closes in June")
    elif way == "undo":
        memory.undo()
    else:
        memory.forget(doomed, purge=way == "purge")
    assert way != "purge" or files_holding(home(), "quarry") == []
    assert ("quarry" in system(call), "Always sign commits" in system(call)) == (False, True)
    assert "quarry" not in str(contents(memory))


def test_a_forgotten_conversation_is_no_longer_quoted(call, memory):
    memory.store("Always sign commits")
    call("turn_end", "agent:main:earlier", messages=said("How far is the quarry?", "About a mile."))
    assert "quarry" in system(call)
    memory.forget(query="quarry", apply=True)
    assert "quarry" not in system(call)
