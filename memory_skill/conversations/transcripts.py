"""The hosts' transcript files as plain chat messages: what the person typed, and what the assistant answered."""

import itertools
import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from ..core import limits
from ..core.hosts import HOSTS, host_home
from ..core.wrappers import strip_injected, text_of
from ..results import Json
from .messages import last_messages

_ROLES = {"user": "user", "assistant": "assistant", "gemini": "assistant"}
_CODEX_ROLES = {
    "UserMessage": "user",
    "user_message": "user",
    "AgentMessage": "assistant",
    "agent_message": "assistant",
}
_NOT_SPOKEN = (
    "isMeta isSidechain isSubAgent isCompactSummary isCompactInternal isApiErrorMessage is_internal_continuation"
    " compaction_output skipRun teammateMessage"
).split()
_LAST_MESSAGES = 200
_FIRST_ROWS = 50


def _part(row: Json, key: str) -> Json:
    return value if isinstance(value := row.get(key), dict) else {}


def _is_spoken(row: Json) -> bool:
    provider = _part(row, "providerData")
    flagged = any(marks.get(flag) for marks in (row, provider, _part(row, "metadata")) for flag in _NOT_SPOKEN)
    return not flagged and provider.get("agent") != "compact" and _part(row, "origin").get("kind", "human") == "human"


def _role_and_content(row: Json) -> tuple[str | None, object]:
    if row.get("type") == "event_msg":  # Codex's record of what was on the screen
        event = _part(_part(row, "payload"), "item") or _part(row, "payload")
        return _CODEX_ROLES.get(str(event.get("type"))), event.get("content") or event.get("message")
    if (queued := _part(row, "attachment")).get("commandMode") == "prompt":  # typed while Claude Code was working
        return "user" if _is_spoken(queued) else None, queued.get("prompt")
    if str(row.get("type", "message")) not in (*_ROLES, "message", "response_item"):
        return None, None  # such as Claude Code's copies of what it sent to its model
    message = next((inner for key in ("message", "payload") if "content" in (inner := _part(row, key))), row)
    role, content = _ROLES.get(str(message.get("role") or row.get("type"))), message.get("content")
    # Gemini repeats `displayContent` on the rows with which it prods its model.
    if row.get("displayContent") and text_of(content) != "Please continue." and strip_injected(text_of(content)):
        return role, row["displayContent"]
    return role, None if row.get("displayContent") else content


def _typed(block: object) -> str:
    if not isinstance(block, dict):
        return text_of(block)
    # CodeBuddy keeps what was typed beside what it made of it.
    if isinstance(typed := _part(block, "providerData").get("content"), str):
        return typed
    return text_of({**block, "type": str(block.get("type", "text")).lower()})


def _local_time(stamp: object) -> str:
    with suppress(ValueError, OverflowError, OSError):
        if isinstance(stamp, str):
            return datetime.fromisoformat(stamp).astimezone().replace(tzinfo=None).isoformat(timespec="seconds")
        if isinstance(stamp, int | float):
            return datetime.fromtimestamp(stamp / 1000 if stamp > 1e11 else stamp).isoformat(timespec="seconds")
    return ""


def message_in(row: object) -> Json | None:
    """Where a host marks what was typed, only that counts. Any other row is taken less the wrappers that hosts add."""
    if not isinstance(row, dict) or not _is_spoken(row):
        return None
    role, content = _role_and_content(row)
    blocks = content if isinstance(content, list) else [content]
    if not role or not (text := strip_injected("\n".join(filter(None, map(_typed, blocks))))):
        return None
    time = _local_time(row.get("timestamp"))
    return {"role": role, "content": text} | ({"time": time} if time else {})


def _lines(lines: Iterable[str]) -> Iterator[Json]:
    for line in lines:
        with suppress(ValueError, RecursionError):  # a line may be cut short
            if isinstance(row := json.loads(line), dict):
                yield row


def _rows(text: str) -> Iterator[Json]:
    """One JSON document with `messages`, or a row a line."""
    with suppress(ValueError, RecursionError):
        if isinstance(whole := json.loads(text), dict) and isinstance(whole.get("messages"), list):
            return (row for row in [whole, *whole["messages"]] if isinstance(row, dict))
    return _lines(text.split("\n"))


def _is_a_sub_agents(row: Json) -> bool:
    """Codex and Gemini say so in the first row."""
    source = _part(row, "payload").get("source") if row.get("type") == "session_meta" else None
    return row.get("kind") == "subagent" or (isinstance(source, dict) and "subagent" in source)


def _conversation(text: str) -> tuple[str, list[Json]]:
    session = ""
    found: dict[object, tuple[object, Json]] = {}
    for n, row in enumerate(_rows(text)):
        if n == 0 and _is_a_sub_agents(row):
            return "", []
        if row.get("type") == "session_meta":  # a fork repeats its parent's after its own
            session = session or str(_part(row, "payload").get("id") or "")
        elif isinstance(row.get("sessionId"), str):  # a resumed file may start with an earlier session's rows
            session = row["sessionId"]
        if message := message_in(row):
            # Gemini writes a row again, under the same id, when it changes.
            found[n if "role" in row else str(row.get("id") or n)] = (row.get("type"), message)
    # Codex's `response_item` rows are what its model saw, with all that Codex said in the user's name.
    shown = {message["role"] for kind, message in found.values() if kind == "event_msg"}
    messages = [message for kind, message in found.values() if kind != "response_item" or message["role"] not in shown]
    return session if messages else "", messages


def parse_transcript(text: str) -> list[Json]:
    return last_messages(_conversation(text)[1], _LAST_MESSAGES)


def _read(path: Path, last_bytes: int | None = None) -> str:
    if not path.is_file() or path.parent.name == "subagents":
        return ""
    with path.open("rb") as stream:
        stream.seek(max(path.stat().st_size - last_bytes, 0) if last_bytes else 0)
        return stream.read().decode("utf-8-sig", "replace")


def read_transcript(path: str) -> list[Json]:
    """The last messages, for a hook."""
    return parse_transcript(_read(Path(os.path.expanduser(path)), limits.CAPTURE_BYTES // 2))


def read_conversation(path: Path) -> tuple[str, list[Json]]:
    """The session's id as its hooks give it, and every message. Neither for a sub-agent or what is no transcript."""
    return _conversation(_read(path))


def _working_folder(path: Path, named_in: str) -> str:
    with suppress(OSError, ValueError):
        if named_in:
            return (path.parent / named_in).read_text("utf-8").strip()
        with path.open(encoding="utf-8-sig", errors="replace") as stream:
            for row in _lines(itertools.islice(stream, _FIRST_ROWS)):
                if _is_a_sub_agents(row):
                    break
                if isinstance(folder := row.get("cwd") or _part(row, "payload").get("cwd"), str):
                    return folder
    return ""


def transcripts_of(host: str, root: Path, also: Callable[[Path], bool] = lambda _: False) -> list[Path]:
    """The host's transcripts of work in this project or below it, or in a folder that `also` takes, oldest first."""
    record, found = HOSTS[host], []
    for pattern in record.transcripts:
        for path in host_home(record).glob(pattern):
            folder = Path(_working_folder(path, record.folder_named_in) if path.is_file() else "")
            if folder.is_absolute() and (folder.resolve().is_relative_to(root.resolve()) or also(folder)):
                found.append(path)
    return sorted(found, key=lambda path: (path.stat().st_mtime, path))
