"""What the OpenCode plugin hands to the hook, with a stand-in for OpenCode."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from memory_skill.files.paths import template

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")

REFUSAL = "The user rejected permission to use this specific tool call with the following feedback: "
HOOK = """import json, os, sys
model = [os.environ[f"MEMORY_SKILL_OPENCODE_{name}"] for name in ("MODEL", "URL")]
json.dump(json.load(sys.stdin.buffer) | {"model": model}, open("event.json", "w"))
print("{}")"""


def message(number, role, *parts):
    info = {"id": f"m{number}", "role": role, "time": {"created": number * 1000}}
    info["model"] = {"providerID": "corp", "modelID": "large"}
    return {"info": info, "parts": [part | {"id": f"p{n}"} for n, part in enumerate(parts)]}


def text(words, **fields):
    return {"type": "text", "text": words, **fields}


def tool(name, **state):
    return {"type": "tool", "tool": name, "state": state}


def prompt(number, words):
    typed = message(number, "user", text(words))
    return {"message": typed["info"], "parts": typed["parts"]}


@pytest.fixture
def last_event(tmp_path):
    def play(history, events, *arguments, watched=()):
        runtime = {"hook": [sys.executable, "-c", HOOK], "server": {}, "watched": watched}
        plugin = tmp_path / "plugin.mjs"
        source = template("opencode/memory-skill.js").read_text("utf-8")
        plugin.write_text(source.replace("RUNTIME", json.dumps(runtime), 1), "utf-8")
        command = ["node", Path(__file__).with_name("support") / "fake_opencode.mjs", *arguments]
        given = json.dumps({"plugin": str(plugin), "history": history, "events": events})
        subprocess.run(command, input=given, text=True, cwd=tmp_path, check=True)
        return json.loads((tmp_path / "event.json").read_text("utf-8"))

    return play


def test_only_a_refusal_and_a_question_carry_the_users_words(last_event):
    answers = {"input": {"questions": [{"question": "Which?"}, {"question": "And?"}]}, "status": "completed"}
    answers["metadata"] = {"answers": [["Postgres", "Valkey"], []]}
    parts = [
        tool("bash", status="error", error=REFUSAL + "用 poetry"),
        tool("bash", status="completed", output=REFUSAL + "from a file"),
        tool("webfetch", status="error", error=f"404: {REFUSAL}from a page"),
        tool("their_tool", **answers),
        tool("question", **answers),
    ]
    history = [message(1, "user", text("Go"), text("A file", synthetic=True)), message(2, "assistant", *parts)]
    event = last_event(history, [prompt(3, "Thanks")])
    assert [tuple(each.values()) for each in event["messages"]] == [
        ("user", "Go", "1970-01-01T00:00:01.000Z"),
        ("user", "用 poetry", "1970-01-01T00:00:02.000Z"),
        ("assistant", "Which?", "1970-01-01T00:00:02.000Z"),
        ("user", "Postgres, Valkey", "1970-01-01T00:00:02.000Z"),
        ("user", "Thanks", "1970-01-01T00:00:03.000Z"),
    ]
    assert event["model"] == ["corp/large", "http://127.0.0.1:9"]


@pytest.mark.parametrize(("is_redone", "marks"), [(False, [None, True]), (True, [None, None])])
def test_a_revert_in_a_reopened_session_counts_unless_it_is_redone(last_event, is_redone, marks):
    sessions = [{"id": "one", "revert": {"messageID": "m2"}}, *([{"id": "one"}] if is_redone else [])]
    events = [{"type": "session.updated", "properties": {"info": info}} for info in sessions]
    event = last_event([message(1, "user", text("Go")), message(2, "user", text("Use tabs"))], events)
    assert [each.get("rewound") for each in event["messages"]] == marks


@pytest.mark.parametrize(
    ("arguments", "scripted"), [("run x", True), ("--print-logs run x", True), ("run -i", None), ("--prompt run", None)]
)
def test_only_what_a_headless_run_adds_is_scripted(last_event, arguments, scripted):
    event = last_event([message(1, "user", text("Typed before"))], [prompt(2, "Go")], *arguments.split())
    assert [each.get("scripted") for each in event["messages"]] == [None, scripted]


def test_the_work_is_sent_without_the_output_of_what_succeeded(last_event):
    parts = [
        tool("bash", status="completed", input={"command": "make"}, output="no rule", metadata={"exit": 2}),
        tool("bash", status="completed", input={"command": "make all"}, output="fine", metadata={"exit": 0}),
        tool("edit", status="completed", input={"filePath": "a.c"}),
        tool("bash", status="error", input={"command": "rm x"}, error=REFUSAL.partition(" with")[0]),
    ]
    history = [message(1, "user", text("Go")), message(2, "assistant", *parts)]
    (first, _) = last_event(history, [prompt(3, "Thanks")], watched=["bash", "edit"])["messages"]
    assert first["work"] == [
        {"failed": "make", "error": "no rule"},
        {"ran": "make all"},
        {"edited": "a.c"},
        {"refused": "rm x"},
    ]
