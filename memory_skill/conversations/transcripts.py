"""The hosts' transcript files as chat messages: what the person typed, and what the assistant answered.

A message has `role` and `content`, and where they apply `time`, `rewound`, `scripted` and `work`, the steps that the
agent took after it. What stands in the user's name but was not typed, such as a timer's prompt, has the role `host`.
"""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from ..core import limits
from ..core.hosts import HOSTS, host_home
from ..core.wrappers import ASKS_FOR_A_VERDICT, strip_injected, text_of
from ..results import Json
from .messages import ASSISTANT, ROLES, USER, last_messages, seconds_of
from .row_formats import in_claudes_shape
from .rows import object_in, part, parts
from .tool_calls import REFUSAL, Calls, Step

HOST = "host"
_CODEX_ROLES = {"UserMessage": USER, "user_message": USER, "AgentMessage": ASSISTANT, "agent_message": ASSISTANT}
_NOT_SPOKEN = (
    "isMeta isSidechain isSubAgent isCompactSummary isCompactInternal isApiErrorMessage is_internal_continuation"
    " compaction_output skipRun teammateMessage"
).split()
_REFUSAL = re.compile(rf"(?s){REFUSAL}(?:proceed|take).{{0,400}}?the user said:\n(.*)")
_CLARIFYING = "The user wants to clarify these questions."
_CLARIFIED = re.compile(r'(?m)^- "(.*)"\n +Answer: (.*)')
_PLAN_FEEDBACK = re.compile(r"(?s)Plan rejected\. User feedback: (.*?)(?:\n\nThe plan is stored at: .*)?")
_TOOL_BLOCKS = ("tool_use", "tool_result", "thinking")
_FIRST_ROWS = 50
_START = -1
"""In place of a prompt's position, before the first."""

Remark = tuple[str, str]
"""The assistant's question, if it asked one, and what the user typed or chose in a tool's dialog."""


def _is_spoken(row: Json) -> bool:
    provider = part(row, "providerData")
    flagged = any(any(map(marks.get, _NOT_SPOKEN)) for marks in (row, provider, part(row, "metadata")) if marks)
    return not flagged and provider.get("agent") != "compact" and part(row, "origin").get("kind", "human") == "human"


def _role_and_content(row: Json) -> tuple[str | None, object]:
    if row.get("type") == "event_msg":  # Codex's record of what was on the screen
        event = part(part(row, "payload"), "item") or part(row, "payload")
        return _CODEX_ROLES.get(str(event.get("type"))), event.get("content") or event.get("message")
    if (queued := part(row, "attachment")).get("commandMode") == "prompt":  # typed while Claude Code was working
        return USER if _is_spoken(queued) else HOST, queued.get("prompt")
    if str(row.get("type", "message")) not in (*ROLES, "message", "response_item"):
        return None, None  # such as Claude Code's copies of what it sent to its model
    message = next((inner for key in ("message", "payload") if "content" in (inner := part(row, key))), row)
    role, content = ROLES.get(str(message.get("role") or row.get("type"))), message.get("content")
    # Gemini repeats `displayContent` on the rows with which it prods its model.
    if row.get("displayContent") and text_of(content) != "Please continue." and strip_injected(text_of(content)):
        return role, row["displayContent"]
    return role, None if row.get("displayContent") else content


def _typed(block: object) -> str:
    if not isinstance(block, dict):
        return text_of(block)
    # CodeBuddy keeps what was typed beside what it made of it.
    if isinstance(typed := part(block, "providerData").get("content"), str):
        return typed
    return text_of({**block, "type": str(block.get("type", "text")).lower()})


def _role_and_text(row: Json) -> tuple[str | None, str]:
    """Who speaks in a row, and the text with any wrappers that the host added."""
    role, content = _role_and_content(row)
    text = "\n".join(filter(None, map(_typed, content if isinstance(content, list) else [content]))) if role else ""
    if text and not _is_spoken(row):
        return HOST if role == USER and not row.get("isSidechain") else None, text
    return role, text


def message_in(row: Json) -> Json | None:
    """The message that the user or the assistant wrote in one row, if any."""
    role, text = _role_and_text(row)
    text = strip_injected(text)
    return {"role": role, "content": text} if text and role in (USER, ASSISTANT) else None


def _is_only_tool_work(row: Json) -> bool:
    """Whether one of Claude Code's rows has nothing but calls and their plain results, as most have."""
    blocks = part(row, "message").get("content")
    if "uuid" not in row or not isinstance(blocks, list) or "answers" in part(row, "toolUseResult"):
        return False
    return all(
        isinstance(each, dict) and each.get("type") in _TOOL_BLOCKS and not each.get("is_error") for each in blocks
    )


def _is_typed_meanwhile(row: Json) -> bool:
    """Whether a row's words were typed while the agent worked. Such a row may stand beside the main branch."""
    blocks = parts(part(row, "message"), "content")
    return "attachment" in row or any(block.get("type") == "tool_result" for block in blocks)


def _claude_remarks(row: Json) -> Iterator[Remark]:
    """Only a failed call can be a refusal. The same words in a successful one are the tool's."""
    for block in parts(part(row, "message"), "content"):
        refusal = block.get("is_error") and _REFUSAL.match(text_of(block.get("content")))
        if refusal and refusal[1].startswith(_CLARIFYING):
            yield from _CLARIFIED.findall(refusal[1])
        elif refusal:
            yield "", refusal[1]
    for question, answer in part(part(row, "toolUseResult"), "answers").items():
        yield question, text_of(answer)


def _gemini_remarks(row: Json) -> Iterator[Remark]:
    for call in parts(row, "toolCalls"):
        for result in parts(call, "result"):
            response = part(part(result, "functionResponse"), "response")
            output = text_of(response.get("output") or response.get("error"))
            if call.get("name") == "exit_plan_mode" and (feedback := _PLAN_FEEDBACK.fullmatch(output)):
                yield "", feedback[1]
            elif call.get("name") == "ask_user":
                asked = {str(n): each.get("question") for n, each in enumerate(parts(part(call, "args"), "questions"))}
                for key, answer in part(object_in(output), "answers").items():
                    yield text_of(asked.get(key)), text_of(answer)


def _codex_remarks(row: Json, calls: dict[str, list[Json]]) -> Iterator[Remark]:
    """`calls` gathers the questions of each call, until its output comes."""
    item = part(row, "payload")
    call = str(item.get("call_id"))
    if item.get("name") == "request_user_input":
        calls[call] = parts(object_in(item.get("arguments")), "questions")
    elif item.get("type") == "function_call_output" and call in calls:
        answers = part(object_in(text_of(item.get("output"))), "answers")
        for asked in calls.pop(call):
            answer = text_of(part(answers, str(asked.get("id"))).get("answers"))
            if not (asked.get("isSecret") or asked.get("is_secret")):
                yield text_of(asked.get("question")), answer.replace("user_note: ", "")


class _Reader:
    """Turns a transcript's rows into messages. Each message belongs to a prompt, and each prompt follows another."""

    def __init__(self, tool_calls: Calls | None) -> None:
        self.session = ""
        self._tool_calls = tool_calls
        self._work: dict[object, list[Step]] = {}
        self._messages: dict[object, tuple[int, Json]] = {}
        """By their place in the file, each with its prompt."""
        self._follows: list[int] = []
        self._prompt = _START
        self._prompt_of_row: dict[str, int] = {}
        self._roles_on_screen: set[str] = set()
        self._calls: dict[str, list[Json]] = {}
        self._is_scripted = False
        self._skips_replies = False
        self._has_replied = False
        """The last thing that happened was a message of the assistant's, so its turn may be over."""

    def read(self, rows: list[Json]) -> list[Json]:
        # Codex's `response_item` rows are what its model saw, with all that Codex said in the user's name.
        on_screen = (_role_and_text(row) for row in rows if row.get("type") == "event_msg")
        self._roles_on_screen = {role for role, text in on_screen if role and strip_injected(text)}
        for number, row in enumerate(rows):
            self._note_work(row)
            if _is_only_tool_work(row):
                self._has_replied = False
                self._prompt_of_row[str(row["uuid"])] = self._prompt_of_row.get(
                    str(row.get("parentUuid")), self._prompt
                )
                continue
            self._note_session(row)
            self._follow_rewind(row)
            self._read_row(number, row)
        for place, steps in self._work.items():
            self._messages[place][1]["work"] = steps
        live, prompt = {_START}, self._prompt
        while prompt != _START:
            live.add(prompt)
            prompt = self._follows[prompt]
        return [each if prompt in live else each | {"rewound": True} for prompt, each in self._messages.values()]

    def _note_work(self, row: Json) -> None:
        if (
            self._tool_calls
            and (steps := self._tool_calls.steps_in(row))
            and self._messages
            and not self._skips_replies
        ):
            self._work.setdefault(next(reversed(self._messages)), []).extend(steps)

    def _note_session(self, row: Json) -> None:
        if row.get("type") == "session_meta" and not self.session:  # a fork repeats its parent's after its own
            self.session = str(part(row, "payload").get("id") or "")
            self._is_scripted = part(row, "payload").get("source") == "exec"
        elif isinstance(row.get("sessionId"), str):  # a resumed file may start with an earlier session's rows
            self.session = row["sessionId"]
        if "entrypoint" in row:
            self._is_scripted = has_script(str(row["entrypoint"]))

    def _follow_rewind(self, row: Json) -> None:
        event = part(row, "payload")
        if event.get("type") == "thread_rolled_back" and isinstance(event.get("num_turns"), int):
            for _ in range(min(event["num_turns"], len(self._follows))):
                self._prompt = self._before(self._prompt)
        elif "$rewindTo" in row and str(row["$rewindTo"]) in self._prompt_of_row:
            prompt, message = self._messages.get((str(row["$rewindTo"]), 0), (_START, {}))
            is_prompt = message.get("role") == USER
            self._prompt = self._before(prompt) if is_prompt else self._prompt_of_row[str(row["$rewindTo"])]

    def _before(self, prompt: int) -> int:
        return _START if prompt == _START else self._follows[prompt]

    def _remarks(self, row: Json) -> Iterable[Remark]:
        if "toolCalls" in row:
            return _gemini_remarks(row)
        if "payload" in row:
            return _codex_remarks(row, self._calls)
        return _claude_remarks(row) if row.get("type") == USER and not row.get("isSidechain") else ()

    def _read_row(self, number: int, row: Json) -> None:
        # Gemini writes a row again, under the same id, when it changes.
        name = str(row.get("uuid") or ("role" not in row and row.get("id")) or number)
        role, whole = _role_and_text(row)
        if row.get("type") == "response_item" and role in self._roles_on_screen:
            role, whole = None, ""
        text = strip_injected(whole) if whole else ""
        # Claude Code leaves an abandoned branch in the file, and the next prompt names an earlier row as its parent.
        prompt = self._prompt_of_row.get(name, self._prompt_of_row.get(str(row.get("parentUuid")), self._prompt))
        if role == USER and text and not _is_typed_meanwhile(row) and name not in self._prompt_of_row:
            self._follows.append(_START if row.get("parentUuid", "") is None else prompt)
            prompt = self._prompt = len(self._follows) - 1
        self._prompt_of_row[name] = prompt
        if role == USER and text:
            self._skips_replies = False
        elif role in (USER, HOST) and whole:
            # A reply to a timer, another session or our own request to judge does not answer the user.
            is_anothers = role == HOST and text and self._has_replied and (row.get("isMeta") or "origin" in row)
            self._skips_replies |= (
                bool(is_anothers) or ASKS_FOR_A_VERDICT in whole or (role == HOST and not self._follows)
            )
        self._has_replied = role == ASSISTANT if role else self._has_replied
        said = [(role, text)] if role and text and not (role == ASSISTANT and self._skips_replies) else []
        for question, answer in self._remarks(row):
            said += [(ASSISTANT, question), (USER, answer)] if strip_injected(answer) else []
        for place, (speaker, words) in enumerate(said):
            marks = {"time": seconds_of(row.get("timestamp")), "scripted": self._is_scripted}
            message = {"role": speaker, "content": words} | {key: mark for key, mark in marks.items() if mark}
            if words:
                self._messages[name, place] = (prompt, message)


def has_script(entrypoint: str) -> bool:
    """Whether Claude Code, started in this way, takes its prompts from a program."""
    return entrypoint.startswith("sdk-")


def _lines(lines: Iterable[str]) -> Iterator[Json]:
    return filter(None, map(object_in, lines))  # a line may be cut short


def _is_a_sub_agents(row: Json) -> bool:
    """Codex and Gemini say so in the first row."""
    source = part(row, "payload").get("source") if row.get("type") == "session_meta" else None
    return row.get("kind") == "subagent" or (isinstance(source, dict) and "subagent" in source)


def _rows(text: str) -> list[Json]:
    """A transcript's rows. A sub-agent's has none."""
    whole = object_in(text)
    rows = [whole, *parts(whole, "messages")] if "messages" in whole else list(_lines(text.split("\n")))
    return [] if rows and _is_a_sub_agents(rows[0]) else in_claudes_shape(rows)


def calls_in(path: Path) -> tuple[str, list[tuple[str, Json]]]:
    """A transcript's session, and the tool and arguments of each of its calls."""
    reader = _Reader(calls := Calls())
    reader.read(_rows(path.read_bytes().decode("utf-8-sig", "replace")))
    return reader.session, calls.made


def parse_transcript(text: str, with_work: bool = False) -> tuple[str, list[Json]]:
    """The session's id, as its hooks give it, and its messages. The text has a row a line, or is one JSON document."""
    if not (rows := _rows(text)):
        return "", []
    reader = _Reader(Calls() if with_work else None)
    messages = reader.read(rows)
    sizes = itertools.accumulate(len(message["content"].encode(errors="replace")) for message in reversed(messages))
    fitting = sum(size <= limits.CAPTURE_BYTES * 0.9 for size in sizes)  # the event's own last turn may be added
    return reader.session if messages else "", last_messages(messages, fitting) if fitting else []


def read_transcript(path: Path, with_work: bool = False) -> tuple[str, list[Json]]:
    """Parse a transcript's file. A missing file and a sub-agent's have no messages."""
    if not path.is_file() or path.parent.name == "subagents":
        return "", []
    return parse_transcript(path.read_bytes().decode("utf-8-sig", "replace"), with_work)


def _working_folder(path: Path, named_in: str) -> str:
    with suppress(OSError, ValueError):
        if named_in:
            return (path.parent / named_in).read_text("utf-8").strip()
        with path.open(encoding="utf-8-sig", errors="replace") as stream:
            for row in _lines(itertools.islice(stream, _FIRST_ROWS)):
                if _is_a_sub_agents(row):
                    break
                for about in (row, part(row, "payload"), part(part(row, "data"), "context")):
                    if isinstance(folder := about.get("cwd"), str):
                        return folder
    return ""


def _is_filed_under(path: Path, projects: Path, root: Path) -> bool:
    """Whether a transcript is in the folder that Cursor names after a project. Chinese names would all be alike."""
    name = re.sub(r"[^a-z0-9]+", "-", str(root).lower()).strip("-")
    return str(root).isascii() and path.relative_to(projects).parts[0].lower() == name


def transcripts_of(host: str, root: Path, also: Callable[[Path], bool] = lambda _: False) -> list[Path]:
    """The host's transcripts of work in this project or below it, or in a folder that `also` takes, oldest first."""
    record, found = HOSTS[host], []
    for pattern in record.transcripts:
        for path in host_home(record).glob(pattern):
            if record.files_by_project:
                found += [path] if _is_filed_under(path, host_home(record) / "projects", root) else []
                continue
            folder = Path(_working_folder(path, record.folder_named_in) if path.is_file() else "")
            if folder.is_absolute() and (folder.resolve().is_relative_to(root.resolve()) or also(folder)):
                found.append(path)
    return sorted(found, key=lambda path: (path.stat().st_mtime, path))
