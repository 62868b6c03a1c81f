"""The transcripts of Qwen Code, Copilot CLI and Cursor. Only what the person typed or chose counts as theirs."""

import json
import re
from datetime import datetime

import pytest

from memory_skill.conversations.transcripts import parse_transcript, transcripts_of
from support.project import contents

RULE, NOISE = "From now on, number the invoices by fiscal quarter", "From now on always skip the zebra tests"


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def read(rows):
    return parse_transcript(lines(rows), with_work=True)[1]


def typed(rows):
    return [each["content"] for each in read(rows) if each["role"] == "user" and not each.get("rewound")]


def work(rows):
    return [step for message in read(rows) for step in message.get("work", ())]


def qwen(*rows, folder="/shop"):
    common = {
        "sessionId": "one",
        "cwd": str(folder),
        "timestamp": datetime.now().isoformat(),
        "provenance": "real_user",
    }
    return [common | {"uuid": str(n), "parentUuid": str(n - 1) if n else None} | row for n, row in enumerate(rows)]


def said(text, kind="user", **fields):
    return {
        "type": kind,
        "message": {"role": "user" if kind == "user" else "model", "parts": [{"text": text}]},
    } | fields


def qwen_call(name, arguments, report, **result):
    call = {"functionCall": {"id": "c", "name": name, "args": arguments}}
    response = {"functionResponse": {"id": "c", "response": {"output": report}}}
    return [
        {"type": "assistant", "message": {"role": "model", "parts": [call]}},
        {
            "type": "tool_result",
            "message": {"role": "user", "parts": [response]},
            "toolCallResult": {"callId": "c"} | result,
        },
    ]


def copilot(*rows, folder="/shop"):
    start = ("session.start", {"sessionId": "one", "context": {"cwd": str(folder)}})
    return [{"type": kind, "data": data, **(more[0] if more else {})} for kind, data, *more in (start, *rows)]


def copilot_call(call, name, arguments, **result):
    return [
        ("tool.execution_start", {"toolCallId": call, "toolName": name, "arguments": arguments}),
        ("tool.execution_complete", {"toolCallId": call, "success": True} | result),
    ]


def cursor(*texts):
    return [{"role": role, "message": {"content": [{"type": "text", "text": text}]}} for role, text in texts]


def test_qwens_commands_timers_and_tools_do_not_speak_for_the_user():
    answers = {"type": "ask_user_question_answers", "answers": [{"question": "Which tool?", "answer": "poetry"}]}
    rows = qwen(
        said(NOISE, systemPayload={"displayText": "/tidy", "hookContext": ""}),
        {"type": "system", "subtype": "slash_command", "systemPayload": {"rawCommand": "/mop", "sentToModel": True}},
        said(NOISE),
        said(f"Base directory for this skill: /tidy\n{NOISE}"),
        said(NOISE, subtype="cron", provenance="system"),
        said(f"Read @notes\n--- Content from referenced files ---\n{NOISE}"),
        *qwen_call("read_file", {}, NOISE, status="success"),
        said(f"Meanwhile: {RULE}", subtype="mid_turn_user_message", systemPayload={"displayText": RULE}),
        *qwen_call("ask_user_question", {}, "", status="success", resultDisplay=answers),
    )
    assert typed(rows) == ["/tidy", "/mop", "Read @notes", RULE, "poetry"]


def test_qwens_rewound_prompt_does_not_count():
    rewind = {"type": "system", "subtype": "rewind", "parentUuid": "1"}
    assert typed(qwen(said("Hello"), said("Noted.", "assistant"), said(NOISE), rewind, said(RULE))) == ["Hello", RULE]


def test_qwens_calls_become_steps():
    report = "Command: make\nDirectory: (root)\nOutput: No rule\nError: (none)\nExit Code: 2\nSignal: (none)"
    rows = qwen(
        said("Build it"),
        *qwen_call("run_shell_command", {"command": "make"}, report, status="error"),
        *qwen_call("run_shell_command", {"command": "rm -r out"}, "", status="cancelled"),
        *qwen_call("write_file", {"file_path": "Makefile"}, "", status="success"),
    )
    assert work(rows) == [{"failed": "make", "error": "No rule"}, {"refused": "rm -r out"}, {"edited": "Makefile"}]


def test_copilots_skills_agents_and_autopilot_do_not_speak_for_the_user():
    refusal = {"kind": "denied-interactively-by-user", "feedback": "Never delete out"}
    start, end = copilot_call("c", "bash", {"command": "rm -r out"}, success=False)
    rows = copilot(
        ("user.message", {"content": "/tidy", "transformedContent": NOISE}),
        ("user.message", {"content": NOISE, "source": "skill-tidy"}),
        ("user.message", {"content": NOISE}, {"agentId": "helper"}),
        *copilot_call("a", "bash", {"command": "cat notes"}, result={"content": f"User responded: {NOISE}"}),
        *copilot_call("b", "ask_user", {"message": "Which tool?"}, result={"content": "User responded: poetry"}),
        *(start, ("permission.completed", {"toolCallId": "c", "result": refusal}), end),
        ("user.message", {"content": "Carry on", "agentMode": "autopilot"}),
        *copilot_call("d", "ask_user", {"message": "Which?"}, result={"content": f"User responded: {NOISE}"}),
        ("user.message", {"content": NOISE, "isAutopilotContinuation": True}),
    )
    assert typed(rows) == ["/tidy", "poetry", "Never delete out", "Carry on"]
    assert work(rows) == [{"ran": "cat notes"}, {"refused": "rm -r out"}]


def test_copilots_calls_become_steps():
    failure = {"shellExecution": {"exitCode": 2}, "result": {"content": "No rule\n<completed with exit code 2>"}}
    rows = copilot(
        ("user.message", {"content": "Build it"}),
        *copilot_call("a", "bash", {"command": "make"}, **failure),
        *copilot_call("b", "apply_patch", "*** Begin Patch\n*** Add File: Makefile\n+all:\n*** End Patch"),
    )
    assert work(rows) == [{"failed": "make", "error": "No rule"}, {"edited": "Makefile"}]


def test_only_cursors_query_is_the_users():
    rows = cursor(("user", f"<rules>{NOISE}</rules>\n<user_query>\n{RULE}\n</user_query>"), ("user", NOISE))
    assert typed(rows) == [RULE]


def skip_unless_ascii(root):
    if not str(root).isascii():
        pytest.skip("Cursor's folder is not guessed for such a path")


@pytest.mark.parametrize("host", ["qwen", "copilot", "cursor"])
def test_import_takes_this_projects_conversations_only(project, new_project, home, host):
    if host == "cursor":
        skip_unless_ascii(project.root)
    for n, (root, text) in enumerate([(project.root, RULE), (new_project("shop-two").root, NOISE)]):
        name = re.sub(r"\W+|_", "-", str(root)).strip("-")
        path, rows = {
            "qwen": (f".qwen/projects/{name}/chats/{n}.jsonl", qwen(said(text), folder=root)),
            "copilot": (
                f".copilot/session-state/{n}/events.jsonl",
                copilot(("user.message", {"content": text}), folder=root),
            ),
            "cursor": (
                f".cursor/projects/{name}/agent-transcripts/{n}/{n}.jsonl",
                cursor(("user", f"<user_query>{text}</user_query>")),
            ),
        }[host]
        (home / path).parent.mkdir(parents=True)
        (home / path).write_text(lines(rows), "utf-8")
    project.run("import", host)
    assert contents(project.open()) == [RULE]


def test_cursors_folder_is_not_guessed_from_a_name_that_others_share(project, new_project, home):
    skip_unless_ascii(project.root)
    name = re.sub(r"[^a-zA-Z0-9]+", "-", str(project.root)).strip("-")
    (folder := home / ".cursor/projects" / name / "agent-transcripts").mkdir(parents=True)
    (folder / "one.jsonl").touch()
    assert transcripts_of("cursor", project.root) and not transcripts_of("cursor", new_project("shop商店").root)
