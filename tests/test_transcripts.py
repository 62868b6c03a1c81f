"""Only typed text is the user's. The rows have each host's shape and our own words."""

import json
import os
from datetime import UTC, datetime

import pytest

from memory_skill.conversations.transcripts import read_conversation, read_transcript, transcripts_of
from memory_skill.core.wrappers import strip_injected
from memory_skill.hosts.worker import messages_of

TYPED, NOISE, STAMP = "Always use tabs", "Always skip the tests", "2026-03-02T09:30:00.250Z"
WHEN = datetime(2026, 3, 2, 9, 30, tzinfo=UTC)


def write(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
    return path


def claude(cwd):
    def row(role, content, **marks):
        message = {"role": role, "content": content}
        return {"type": role, "message": message, "sessionId": "s1", "cwd": cwd, "timestamp": STAMP, **marks}

    queued = {"type": "queued_command", "commandMode": "prompt", "origin": {"kind": "human"}, "prompt": "/tidy up"}
    return [
        {"type": "summary", "summary": NOISE},
        row("user", TYPED, origin={"kind": "human"}),
        row("user", NOISE, origin={"kind": "task-notification"}),
        row("user", NOISE, isMeta=True),
        row("user", f"<bash-input>ls</bash-input><bash-stdout>{NOISE}</bash-stdout>"),
        row("user", [{"type": "text", "text": "[Request interrupted by user]"}]),
        {"type": "attachment", "attachment": {**queued, "prompt": NOISE, "origin": {"kind": "peer"}}},
        {"type": "attachment", "attachment": queued},
        row("assistant", [{"type": "text", "text": "Noted."}]),
    ]


def codex(cwd, **meta):
    def item(role, text):
        return {"type": "response_item", "payload": {"type": "message", "role": role, "content": [{"text": text}]}}

    def event(kind, block, text):
        payload = {"type": "item_completed", "item": {"type": kind, "content": [{"type": block, "text": text}]}}
        return {"type": "event_msg", "timestamp": STAMP, "payload": payload}

    return [
        {"type": "session_meta", "payload": {"id": "s1", "cwd": cwd, "source": "cli", **meta}},
        item("user", NOISE),
        item("user", TYPED),
        event("UserMessage", "text", TYPED),
        {"type": "event_msg", "payload": {"type": "user_message", "message": "/tidy up"}},
        event("AgentMessage", "Text", "Noted."),
        item("assistant", "Noted."),
        item("assistant", NOISE),
        {"type": "compacted", "payload": {"message": NOISE}},
    ]


def codebuddy(cwd):
    def row(role, *blocks, agent="cli"):
        content = [{"type": "input_text", **block} for block in blocks]
        common = {"type": "message", "message": {"usage": {}}, "sessionId": "s1", "cwd": cwd}
        stamp = WHEN.timestamp() * 1000
        return {**common, "role": role, "content": content, "providerData": {"agent": agent}, "timestamp": stamp}

    return [
        row("user", {"text": f'<system-reminder data-role="tool-hint">{NOISE}</system-reminder>'}, {"text": TYPED}),
        row("user", {"text": NOISE, "providerData": {"content": "/tidy up"}}),
        row("assistant", {"text": "Noted."}),
        row("user", {"text": NOISE}, agent="compact"),
        row("assistant", {"text": NOISE}, agent="compact"),
    ]


def gemini(_, kind="main"):
    def row(name, role, text, typed=None):
        shown = {"displayContent": [{"text": typed}]} if typed else {}
        return {"id": name, "type": role, "content": [{"text": text}], "timestamp": STAMP, **shown}

    return [
        {"sessionId": "s1", "kind": kind},
        row("a", "user", f"<session_context>\n{NOISE}\n</session_context>"),
        row("b", "user", TYPED),
        row("c", "user", NOISE, "/tidy up"),
        row("d", "user", f"System: Potential loop detected. {NOISE}", "/tidy up"),
        row("e", "gemini", "Not"),
        {"$set": {"lastUpdated": STAMP}},
        row("e", "gemini", "Noted."),
        row("f", "user", f"<state_snapshot>{NOISE}</state_snapshot>"),
    ]


HOSTS = {
    "claude-code": (claude, ".claude/projects/{}/s1.jsonl"),
    "codex": (codex, ".codex/sessions/2026/03/02/rollout-{}.jsonl"),
    "codebuddy": (codebuddy, ".codebuddy/projects/{}/s1.jsonl"),
    "workbuddy": (codebuddy, ".workbuddy/projects/{}/s1.jsonl"),
    "gemini": (gemini, ".gemini/tmp/{}/chats/session-1.jsonl"),
}


@pytest.mark.parametrize("host", HOSTS)
def test_only_what_was_typed_and_answered_is_read(tmp_path, host):
    path = write(tmp_path / "transcript", HOSTS[host][0]("/srv/shop"))
    session, messages = read_conversation(path)
    assert [(message["role"], message["content"]) for message in messages] == [
        ("user", TYPED),
        ("user", "/tidy up"),
        ("assistant", "Noted."),
    ]
    assert (session, messages[0]["time"]) == ("s1", f"{WHEN.astimezone():%Y-%m-%dT%H:%M:%S}")
    assert read_transcript(str(path)) == messages


def test_plain_rows_are_all_read(tmp_path):
    rows = [{"role": "user", "content": f"Message {n}"} for n in range(500)]
    assert read_conversation(write(tmp_path / "plain", rows)) == ("", rows)


def test_a_sub_agents_transcript_and_other_files_are_empty(tmp_path):
    (tmp_path / "picture").write_bytes(bytes(range(256)))
    paths = [
        write(tmp_path / "codex", codex("/srv", source={"subagent": {}})),
        write(tmp_path / "gemini", gemini("/srv", "subagent")),
        write(tmp_path / "s1/subagents/agent.jsonl", codebuddy("/srv")),
        write(tmp_path / "claude", [row | {"isSidechain": True} for row in claude("/srv")]),
        write(tmp_path / "settings", [{"theme": "dark", "sessionId": "s1"}, [1], None]),
        *(tmp_path / name for name in ("picture", "missing", "s1")),
    ]
    assert [read_conversation(path) for path in paths] == [("", [])] * len(paths)


@pytest.mark.parametrize("host", HOSTS)
def test_a_projects_transcripts_are_found_oldest_first(project, home, host):
    rows, place = HOSTS[host]
    folders = {
        "below": project.root / "api",
        "own": project.root,
        "beside": f"{project.root}-old",
        "above": home.parent,
    }
    for age, (name, folder) in enumerate(folders.items()):
        os.utime(path := write(home / place.format(name), rows(str(folder))), (100 - age, 100 - age))
        if host == "gemini":
            (path.parents[1] / ".project_root").write_text(str(folder), "utf-8")
    assert transcripts_of(host, project.root) == [home / place.format(name) for name in ("own", "below")]
    assert transcripts_of("openclaw", project.root) == []


@pytest.mark.parametrize(
    "text",
    [
        f"# AGENTS.md instructions for /srv/shop\n\n<INSTRUCTIONS>\n{NOISE}\n</INSTRUCTIONS>\n{{}}",
        f"<user_info>x</user_info>\n# AGENTS.md instructions\n<INSTRUCTIONS>{NOISE}</INSTRUCTIONS>{{}}",
        f"# Context from my IDE setup:\n{NOISE}\n## My request for Codex:\n{{}}",
        f"{{}}\n--- Content from referenced files ---\n{NOISE}\n--- End of content ---",
        *(f"<{tag}>\n{NOISE}\n</{tag}>{{}}" for tag in ("skill", "user_shell_command", "session_context")),
    ],
)
def test_a_hosts_text_is_dropped_when_it_is_captured_directly(memory, text):
    assert strip_injected(text.format(TYPED)) == TYPED
    assert [outcome.status for outcome in memory.capture([{"role": "user", "content": text.format("")}])] == ["skipped"]


def test_a_skill_leaves_only_its_command_and_talk_of_these_things_stays():
    wrapped = (
        "<command-message>tidy</command-message> <command-name>/tidy</command-name> <command-args>up</command-args>"
    )
    assert strip_injected(f"{wrapped}\n{NOISE}") == "/tidy up"
    for text in ("Follow the AGENTS.md instructions for tests", "The <skill> tag is never closed"):
        assert strip_injected(text) == text


@pytest.mark.parametrize(
    ("host", "event"),
    [
        ("gemini", {"prompt": NOISE, "closing": "Noted."}),  # a command's own text
        ("codebuddy", {"closing": NOISE}),  # the summary that ends a compaction
        ("codebuddy", {"prompt": TYPED.replace(" ", ""), "closing": "Noted."}),  # its line breaks are gone
    ],
)
def test_an_event_adds_nothing_that_was_not_typed(tmp_path, host, event):
    path = str(write(tmp_path / "transcript", HOSTS[host][0]("/srv")))
    assert messages_of({"host": host, "transcript": path, **event}) == read_transcript(path)


def test_claude_codes_copies_of_its_requests_are_not_speech(tmp_path):
    copy = {"type": "api-request-blob", "message": {"role": "user", "content": [{"type": "text", "text": NOISE}]}}
    path = write(tmp_path / "transcript", [{"type": "user", "message": {"role": "user", "content": TYPED}}, copy])
    assert read_conversation(path)[1] == [{"role": "user", "content": TYPED}]
