"""Memory between prompts: before a tool call, after a failure, and for a sub-agent."""

import json
import subprocess
import sys

import pytest

from memory_skill.core.hosts import HOSTS
from support.project import COMMAND, id_of, user_config

NOTES = """# Shop
## Conventions
- Use pnpm, not npm
- Never run `git push --force` on a shared branch
- Never skip hooks with --no-verify
- `api/generated/` is overwritten by the build, so change the schema instead
- Never edit `*.snap` files by hand
- Always run `pnpm test` before a commit
- 周五下午禁止发版
- 改 `pricing_rules.py` 之前必须先跑对账脚本
- Never truncate `audit_events`
## Layout
- `legacy/admin` was removed in May
"""
LOG = """## Checkout hangs behind the proxy
### Root cause
`gateway.conf` buffered the event stream.
### Fix
Turned buffering off for that route.
### Files changed
- `src/banner.ts`: new text for the spinner
## Tidying
- Renamed a variable in `src/footer.ts`
- Ran `pnpm lint`
## 导出报错
- 现象：导出时报 `UnicodeEncodeError: 'gbk' codec can't encode character`
- 原因：文件按系统默认编码打开
- 修复：打开时写明 utf-8-sig
"""
GBK_ERROR = """Traceback (most recent call last):
  File "/srv/app/reports/weekly.py", line 31, in dump
    out.write(row)
UnicodeEncodeError: 'gbk' codec can't encode character '\\u2713' in position 7: illegal multibyte sequence"""


@pytest.fixture
def notes(project):
    project.write("MEMORY.md", NOTES)
    project.write("2026-06-01.md", LOG)
    user_config("auto_compact: off\n")


@pytest.mark.parametrize(
    ("command", "given"),
    [
        ("cd web && npm install left-pad", "Use pnpm"),
        ("yarn add left-pad", "Use pnpm"),
        ("bash -lc 'git push origin main --force'", "on a shared branch"),
        ("git commit --no-verify -m wip", "Never skip hooks"),
        ("git commit -m 'Round once'", "before a commit"),
        (".\\scripts\\deploy.ps1 -Env prod", "禁止发版"),
        ("sed -i s/a/b/ api/generated/client.ts", "overwritten by the build"),
        ("echo x > api/generated/client.ts", "overwritten by the build"),
        ("psql -c 'TRUNCATE public.AUDIT_EVENTS'", "Never truncate"),
        ("pnpm test", ""),
        ("pnpm lint", ""),
        ("git push origin main", ""),
        ("git status && cat gateway.conf", ""),
        ("git tag v2 -m 'drop npm install and --no-verify'", ""),
        ("cat <<'EOF' > notes.txt\nnpm install\nEOF", ""),
        ("echo 'unbalanced", ""),
    ],
)
def test_a_command_gets_the_rule_that_is_about_it(notes, memory, command, given):
    text = memory.recall_for_call(command=command).text
    assert given in text if given else text == ""


@pytest.mark.parametrize(
    ("file", "given"),
    [
        ("api/generated/models/order.ts", "overwritten by the build"),
        ("web/__snapshots__/cart.snap", "by hand"),
        ("src\\billing\\pricing_rules.py", "先跑对账脚本"),
        ("deploy/gateway.conf", "Turned buffering off"),
        ("legacy/admin/index.ts", "was removed"),
        ("src/banner.ts", ""),
        ("src/footer.ts", ""),
        ("api/handwritten/generated.ts", ""),
    ],
)
def test_an_edit_gets_the_rule_or_pitfall_but_not_a_change_log(notes, project, memory, file, given):
    text = memory.recall_for_call([str(project.root / file)]).text
    assert given in text if given else text == ""


def test_the_folders_above_the_project_trigger_nothing(new_project):
    project = new_project("legacy/admin/shop")
    project.write("MEMORY.md", NOTES)
    assert project.open().recall_for_call([str(project.root / "main.ts")]).text == ""


def test_a_rule_is_given_once_a_conversation_even_if_the_brief_had_it(notes, memory):
    assert "Use pnpm" in memory.load(conversation="one").text
    given = [bool(memory.recall_for_call([], "npm ci", name).text) for name in ("one", "one", "two")]
    assert given == [True, False, True]


def test_warnings_that_found_no_room_come_with_the_next_call(project, memory):
    rules = ["Never log from `pay.py`", "`pay.py` must stay pure", "Always review `pay.py`", "Don't split `pay.py`"]
    project.write("MEMORY.md", "".join(f"- {rule}\n" for rule in rules))
    assert [len(memory.recall_for_call(["pay.py"], "", "one").hits) for _ in range(3)] == [3, 1, 0]


@pytest.mark.parametrize(
    ("named", "fits", "other"),
    [
        ("python -m pytest", "uv run pytest -q", "python serve.py"),
        ("python tools/seed.py", "python3 tools/seed.py --all", "python tools/check.py"),
        ("--force", "rm --force a", "rm a"),
    ],
)
def test_a_named_command_fits_only_that_command(memory, named, fits, other):
    stored = memory.store("It takes the shared database down", commands=[named]).id
    assert [[hit.id for hit in memory.recall_for_call(command=each).hits] for each in (fits, other)] == [[stored], []]


def test_what_no_longer_holds_or_is_not_trusted_is_not_given(notes, memory):
    memory.store("Snapshots are gone from this project", supersedes=id_of(memory, "*.snap"))
    memory.store("Never touch `cart.snap`", source_type="tool")
    assert memory.recall_for_call(["cart.snap"]).text == ""


def test_a_known_error_gets_its_cause_and_fix_once(notes, memory):
    first, second = (memory.recall_for_error(GBK_ERROR, "one").text for _ in range(2))
    assert ("系统默认编码" in first, "utf-8-sig" in first, second) == (True, True, "")
    assert "utf-8-sig" in memory.recall_for_prompt(f"what now?\n{GBK_ERROR}\n{'and so on ' * 5}").text


def test_an_error_seen_in_another_project_is_found_in_the_global_space(memory, new_project):
    memory.store("`EMFILE: too many open files` in a watcher: raise the inotify limit", "lesson", scope="global")
    text = new_project("other").open().recall_for_error("Error: EMFILE: too many open files, watch '/a/b'").text
    assert "raise the inotify limit" in text


@pytest.mark.parametrize(
    "error",
    ["src/footer.ts(3,7): error TS2322: Type 'string' is not assignable", "fatal: not a git repository", "", "\ud800"],
)
def test_an_unknown_error_gets_nothing(notes, memory, error):
    assert memory.recall_for_error(error).text == ""


def fire(project, host, name, session="one", **fields):
    event = {"hook_event_name": name, "session_id": session, "cwd": str(project.root), **fields}
    output = json.loads(project.run("hook", host, stdin=event).stdout)
    assert output.pop("suppressOutput", False) == (host == "codebuddy")
    # Any other key could block or alter the call.
    assert {*output, *output.get("hookSpecificOutput", ())} <= {
        "hookSpecificOutput",
        "hookEventName",
        "additionalContext",
    }
    return output.get("hookSpecificOutput", {}).get("additionalContext", "")


PATCH = "*** Begin Patch\n*** Update File: web/cart.snap\n@@\n-a\n+b\n*** End Patch"
MOVE = "*** Begin Patch\n*** Update File: a.txt\n*** Move to: cart.snap\n*** End Patch"


@pytest.mark.parametrize(
    ("host", "event", "tool", "given", "expected"),
    [
        ("claude-code", "PreToolUse", "Edit", {"file_path": "web/cart.snap"}, True),
        ("claude-code", "PreToolUse", "Read", {"file_path": "web/cart.snap"}, False),
        ("claude-code", "PreToolUse", "NotebookEdit", {"notebook_path": "web/cart.snap"}, True),
        ("claude-code", "PreToolUse", "mcp__files__write", {"path": "web/cart.snap"}, False),
        ("codebuddy", "PostToolUse", "Write", {"file_path": "web/cart.snap", "content": "a"}, True),
        ("workbuddy", "PostToolUse", "Bash", {"command": "rm web/cart.snap"}, True),
        ("codex", "PostToolUse", "Bash", {"command": "rm web/cart.snap"}, False),
        ("codex", "PreToolUse", "apply_patch", {"command": MOVE}, True),
        ("codex", "PreToolUse", "apply_patch", {"command": PATCH}, True),
        ("codex", "PreToolUse", "Bash", {"command": "rm web/cart.snap"}, True),
        ("gemini", "AfterTool", "replace", {"file_path": "web/cart.snap"}, True),
        ("claude-code", "PreToolUse", "Bash", {"command": 7}, False),
        ("claude-code", "PreToolUse", None, None, False),
    ],
)
def test_each_host_gets_the_rule_for_its_tool(notes, project, host, event, tool, given, expected):
    assert ("by hand" in fire(project, host, event, tool_name=tool, tool_input=given)) == expected


def codebuddys(code, error="", interrupted=False):
    failure = {"is_error": True, "error": error} if code else {}
    return {"tool_response": {"exitCode": code, "signal": None, "interrupted": interrupted, **failure}}


def geminis(output):
    text = f"<untrusted_context>\nOutput: {output}\nProcess Group PGID: 830\n</untrusted_context>"
    return {"tool_response": {"llmContent": text}}


REPORT = "Command: {}\nStdout: {}\n\nStderr: (empty)\nExit Code: 1\nSignal: (none)"


@pytest.mark.parametrize(
    ("host", "event", "fields", "expected"),
    [
        ("claude-code", "PostToolUseFailure", {"error": f"Exit code 1\n{GBK_ERROR}", "is_interrupt": False}, True),
        ("claude-code", "PostToolUseFailure", {"error": GBK_ERROR, "is_interrupt": True}, False),
        ("codebuddy", "PostToolUse", codebuddys(1, GBK_ERROR), True),
        ("codebuddy", "PostToolUse", codebuddys(1, REPORT.format("./report", GBK_ERROR)), True),
        ("codebuddy", "PostToolUse", codebuddys(1, REPORT.format(f'grep "{GBK_ERROR}" log', "(empty)")), False),
        ("codebuddy", "PostToolUse", codebuddys(130, GBK_ERROR, interrupted=True), False),
        ("codebuddy", "PostToolUse", codebuddys(0), False),
        ("gemini", "AfterTool", geminis(f"{GBK_ERROR}\nExit Code: 1"), True),
        ("gemini", "AfterTool", geminis(GBK_ERROR), False),
        ("gemini", "AfterTool", geminis(f"An old log\nExit Code: 1\n{GBK_ERROR}"), False),
        ("gemini", "AfterTool", {"tool_response": {"llmContent": "Failed", "error": {"message": GBK_ERROR}}}, True),
    ],
)
def test_each_host_gets_the_fix_after_a_failure(notes, project, host, event, fields, expected):
    tool = HOSTS[host].shells[0]
    text = fire(project, host, event, tool_name=tool, tool_input={"command": "./report"}, **fields)
    assert ("utf-8-sig" in text) == expected


@pytest.mark.parametrize(("call", "expected"), [("c1", False), ("c2", True), ("c3", False), ("unrecorded", True)])
def test_codexs_transcript_says_whether_a_command_failed(notes, project, tmp_path, call, expected):
    output = f'{GBK_ERROR}\n{{"exit_code":0}}'
    items = [
        {"type": "CommandExecution", "id": name, "aggregated_output": output, "exit_code": code}
        for name, code in (("c1", 0), ("c2", 1), ("c3", 0))
    ]
    rows = [{"type": "event_msg", "payload": {"type": "item_completed", "item": item}} for item in items]
    (transcript := tmp_path / "rollout").write_text(
        "\n".join(json.dumps(row, separators=",:") for row in rows), "utf-8"
    )
    fields = {"tool_input": {"command": "./report"}, "tool_response": output, "transcript_path": str(transcript)}
    text = fire(project, "codex", "PostToolUse", tool_name="Bash", tool_use_id=call, **fields)
    assert ("utf-8-sig" in text) == expected


def test_a_sub_agent_gets_the_rules_and_its_own_reminders(notes, project):
    call = {"tool_name": "Bash", "tool_input": {"command": "npm ci"}}
    assert "Use pnpm" in fire(project, "claude-code", "PreToolUse", **call)
    rules = fire(project, "claude-code", "SubagentStart", agent_id="a1")
    assert ("Use pnpm" in rules, "Checkout hangs" in rules) == (True, False)
    assert "Use pnpm" in fire(project, "claude-code", "PreToolUse", agent_id="a1", **call)


def test_nothing_is_given_when_recall_or_memory_is_off(notes, project, monkeypatch):
    call = {"tool_name": "Bash", "tool_input": {"command": "npm ci"}}
    user_config("auto_recall: false\n")
    assert fire(project, "claude-code", "PreToolUse", **call) == ""
    user_config("")
    monkeypatch.setenv("MEMORY_SKILL_OFF", "1")
    assert fire(project, "claude-code", "PreToolUse", **call) == ""


def opens_the_memory(project, command):
    event = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": command}}
    words = [sys.executable, "-X", "importtime", *COMMAND[1:], "hook", "claude-code"]
    done = subprocess.run(
        words, input=json.dumps(event), cwd=project.root, capture_output=True, encoding="utf-8", check=True
    )
    return "memory_skill.memory" in done.stderr


@pytest.mark.parametrize("file", ["MEMORY.md", "2026-06-01.md", "2026-06-02.md", "topics/build.md"])
def test_a_call_that_matches_nothing_skips_the_memory_yet_sees_an_edit(notes, project, file):
    assert [opens_the_memory(project, "make clean") for _ in range(3)][::2] == [True, False]
    (project.folder / file).parent.mkdir(exist_ok=True)
    with (project.folder / file).open("a", encoding="utf-8") as opened:
        opened.write("\n## Rules\n- Never run `make clean`: it takes the fixtures too\n")
    call = {"tool_name": "Bash", "tool_input": {"command": "make clean"}}
    assert "takes the fixtures" in fire(project, "claude-code", "PreToolUse", **call)


@pytest.mark.parametrize(
    ("note", "dangerous", "safe"),
    [
        ("## Gotchas\n- `podman volume prune -a` wipes the seed data", "podman volume prune -a", "podman volume prune"),
        ("## 踩坑\n- `make distclean` 会删掉下载好的模型", "timeout 60 make distclean", "make build"),
        ("## Never\n- Run `dbt seed` against production", "dbt seed", "dbt test"),
        ("## Rules\n- Always build with `cargo build --locked`", "cargo build", "cargo build --locked"),
    ],
)
def test_a_note_fires_on_the_dangerous_command_and_not_the_safe_one(project, memory, note, dangerous, safe):
    project.write("MEMORY.md", note)
    assert [bool(memory.recall_for_call(command=each).text) for each in (dangerous, safe)] == [True, False]


@pytest.mark.parametrize("title", ["Deprecated (no longer applies)", "已废弃的约定"])
def test_lapsed_rules_are_no_rules(project, memory, title):
    project.write("MEMORY.md", f"## {title}\n- Always squash before a commit\n")
    assert (memory.standing_rules().text, memory.recall_for_call(command="git commit").text) == ("", "")


@pytest.mark.parametrize(
    ("output", "is_known"),
    [
        ("ImportError: No module named 'lxml'", True),
        ("ImportError: No module named 'yaml'", False),
        ("code: 'ERR_DLOPEN_FAILED'", True),
        ("java.lang.IllegalStateException: closed", False),
        ("Command failed: npm run build", False),
    ],
)
def test_an_error_is_known_by_its_words_and_not_by_its_class(project, memory, output, is_known):
    notes = "- Hit `No module named 'lxml'`; installed the xml extra\n- Got `ERR_DLOPEN_FAILED`; rebuilt the addon\n"
    notes += "- Saw `java.lang.InvalidKeyException: bad size` with JDK 8\n"
    project.write("2026-06-01.md", f"## Set-up\n{notes}## Release\n- Ran `npm run build`\n- Tagged it\n")
    assert bool(memory.recall_for_error(output).text) == is_known


def test_neither_lasting_notes_nor_looser_matches_push_out_a_logged_pitfall(project, memory):
    project.write("MEMORY.md", "".join(f"- Never give report {n} all of `order_items`\n" for n in range(4)))
    project.log("2026-05-01", "Never join `order_items` to `price_history`: it takes hours")
    project.log("2026-05-02", *(f"Never export part {n} of `order_items`" for n in range(4)))
    assert "takes hours" in memory.recall_for_call(command="psql -c 'select * from order_items, price_history'").text


def test_an_open_task_is_no_fix(project, memory):
    project.write("MEMORY.md", "- [ ] Find out why the ferry manifest checksum mismatch happens\n")
    assert memory.recall_for_error("Error: ferry manifest checksum mismatch").text == ""


@pytest.mark.parametrize(
    "rule", ["Always run `make check` before `git push`", "执行 `git push` 之前必须先跑 `make check`"]
)
def test_a_rule_is_given_before_the_command_that_is_its_occasion(memory, rule):
    stored = memory.store(rule, memory_type="convention")
    assert [hit.id for hit in memory.recall_for_call(command="git push origin main").hits] == [stored.id]
    assert memory.recall_for_call(command="make check").hits == []
