"""Only typed text is the user's. The rows have each host's shape and our own words."""

import json
import os
from datetime import UTC, datetime

import pytest

from memory_skill.conversations.transcripts import read_transcript, transcripts_of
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
    session, messages = read_transcript(path)
    assert [(message["role"], message["content"]) for message in messages if message["role"] != "host"] == [
        ("user", TYPED),
        ("user", "/tidy up"),
        ("assistant", "Noted."),
    ]
    assert (session, int(messages[0]["time"])) == ("s1", WHEN.timestamp())


def test_plain_rows_are_all_read(tmp_path):
    rows = [{"role": "user", "content": f"Message {n}"} for n in range(500)]
    assert read_transcript(write(tmp_path / "plain", rows)) == ("", rows)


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
    assert [read_transcript(path) for path in paths] == [("", [])] * len(paths)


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
        f"# Context from my IDE setup:\n{NOISE}\n## My request:\n{{}}",
        "[Image #1] [Image #2]\n{}",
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
        ("claude-code", {"prompt": NOISE, "closing": "It is green."}),  # a timer's
        ("codebuddy", {"closing": NOISE}),  # the summary that ends a compaction
        ("codebuddy", {"prompt": TYPED.replace(" ", ""), "closing": "Noted."}),  # its line breaks are gone
    ],
)
def test_an_event_adds_nothing_that_was_not_typed(tmp_path, host, event):
    path = write(tmp_path / "transcript", HOSTS[host][0]("/srv"))
    assert messages_of({"host": host, "transcript": str(path), **event}) == read_transcript(path)[1]


def test_claude_codes_copies_of_its_requests_are_not_speech(tmp_path):
    copy = {"type": "api-request-blob", "message": {"role": "user", "content": [{"type": "text", "text": NOISE}]}}
    path = write(tmp_path / "transcript", [{"type": "user", "message": {"role": "user", "content": TYPED}}, copy])
    assert read_transcript(path)[1] == [{"role": "user", "content": TYPED}]


def typed(tmp_path, rows):
    """The user's messages; a rewound one in brackets."""
    messages = read_transcript(write(tmp_path / "transcript", rows))[1]
    return [f"({m['content']})" if m.get("rewound") else m["content"] for m in messages if m["role"] == "user"]


def linked(name, parent, role, content, **marks):
    return {"type": role, "uuid": name, "parentUuid": parent, "message": {"role": role, "content": content}, **marks}


def result(text, **marks):
    return {"type": "tool_result", "content": text, **marks}


def test_claude_codes_abandoned_branches_are_rewound_and_its_side_rows_are_not(tmp_path):
    rows = [
        linked("a", None, "user", "First try"),
        linked("b", None, "user", "Second try"),
        linked("c", "b", "assistant", "Two edits."),
        linked("d", "c", "user", [result(""), {"type": "text", "text": "And test it"}]),
        linked("e", "c", "user", [result("")]),
        linked("f", "e", "user", "Use XML"),
        linked("g", "f", "assistant", "Will do."),
        linked("h", "e", "user", "Use JSON"),
        linked("i", None, "user", "A summary", isCompactSummary=True),
        linked("j", "i", "user", "Go on"),
    ]
    assert typed(tmp_path, rows) == ["(First try)", "Second try", "And test it", "(Use XML)", "Use JSON", "Go on"]


def test_codexs_and_geminis_rewinds(tmp_path):
    def event(kind, **fields):
        return {"type": "event_msg", "payload": {"type": kind, **fields}}

    rows = [event("user_message", message=text) for text in "ABCD"]
    rows.insert(3, event("thread_rolled_back", num_turns=2))
    assert typed(tmp_path, rows) == ["A", "(B)", "(C)", "D"]
    rows = [{"id": text, "type": "user", "content": text} for text in "ABCD"]
    rows.insert(3, {"$rewindTo": "B"})
    assert typed(tmp_path, rows) == ["A", "(B)", "(C)", "D"]


def test_what_is_typed_at_claude_codes_refusals_and_questions_is_the_users(tmp_path):
    refusal = "The user doesn't want to proceed with this tool use. The user said:\n".replace(". The u", ", the u")
    clarify = 'The user wants to clarify these questions.\nAsked:\n- "Which?"\n  Answer: Blue\n- "Why?"\n  (No answer)'
    contents = [
        [result(refusal + NOISE)],
        [result(refusal + TYPED, is_error=True)],
        [result(refusal + clarify, is_error=True)],
    ]
    contents.append([result(f"Exit code 1\n{refusal}{NOISE}", is_error=True)])
    rows = [linked(str(n), str(n - 1), "user", content) for n, content in enumerate(contents)]
    rows.append(linked("q", "3", "user", [result("Answered")], toolUseResult={"answers": {"Which ORM?": "Drizzle"}}))
    assert typed(tmp_path, rows) == [TYPED, "Blue", "Drizzle"]
    assert read_transcript(tmp_path / "transcript")[1][-2] == {"role": "assistant", "content": "Which ORM?"}


def test_what_is_typed_in_geminis_and_codexs_dialogs_is_the_users(tmp_path):
    def call(name, output, **arguments):
        return {"name": name, "args": arguments, "result": [{"functionResponse": {"response": {"output": output}}}]}

    calls = [
        call("read_file", f"Plan rejected. User feedback: {NOISE}"),
        call("exit_plan_mode", f"Plan rejected. User feedback: {TYPED}\n\nThe plan is stored at: plan.md\nRevise it."),
        call("ask_user", '{"answers": {"0": "Drizzle"}}', questions=[{"question": "Which ORM?"}]),
    ]
    assert typed(tmp_path, [{"id": "a", "type": "gemini", "content": "", "toolCalls": calls}]) == [TYPED, "Drizzle"]
    questions = [{"id": "orm", "question": "Which ORM?"}, {"id": "key", "question": "Key?", "isSecret": True}]
    answers = json.dumps({"answers": {"orm": {"answers": ["Other", "user_note: Drizzle"]}, "key": {"answers": ["x"]}}})
    items = [
        {
            "type": "function_call",
            "name": "request_user_input",
            "call_id": "1",
            "arguments": json.dumps({"questions": questions}),
        },
        *({"type": "function_call_output", "call_id": name, "output": answers} for name in "12"),
    ]
    assert typed(tmp_path, [{"type": "response_item", "payload": item} for item in items]) == ["Other\nDrizzle"]


def test_headless_runs_are_marked_as_scripted(tmp_path):
    for rows in codex("/srv", source="exec"), [row | {"entrypoint": "sdk-cli"} for row in claude("/srv")]:
        messages = messages_of({"host": "codex", "transcript": str(write(tmp_path / "run", rows)), "prompt": "More"})
        assert {message.get("scripted") for message in messages} == {True}


def test_the_reply_to_a_timer_is_left_out_and_that_after_a_skills_text_is_not(tmp_path):
    said = [
        ("user", "Is it safe?"),
        ("user", "A skill"),
        ("assistant", "No."),
        ("user", "Check CI"),
        ("assistant", "Green."),
    ]
    rows = [linked(str(n), str(n - 1), *each, isMeta=n in (1, 3)) for n, each in enumerate(said)]
    messages = read_transcript(write(tmp_path / "transcript", rows))[1]
    assert [message["content"] for message in messages if message["role"] != "host"] == ["Is it safe?", "No."]


def test_a_closing_reply_that_the_transcript_lacks_is_taken_from_the_event(tmp_path):
    path = write(
        tmp_path / "transcript", [linked("a", None, "user", "Fix it"), linked("b", "a", "assistant", "Looking.")]
    )
    messages = messages_of({"host": "claude-code", "transcript": str(path), "closing": "Fixed."})
    assert [message["content"] for message in messages] == ["Fix it", "Looking.", "Fixed."]
