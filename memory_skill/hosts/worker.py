"""The detached process that does a hook's slow work: capture, the first index, and upkeep."""

import itertools
import json
import os
import re
import sys
import time
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from ..conversations.messages import ASSISTANT, USER
from ..conversations.transcripts import HOST, has_script, read_transcript
from ..core.hosts import CLAUDE_CODE, CODEX, COPILOT, HOSTS, PROMPT, QWEN, host_home
from ..core.wrappers import strip_injected
from ..files.errorlog import explain
from ..files.locks import Busy, locked
from ..memory import Memory
from ..messages import tr
from ..models.client_logins import known_login, may_be_called
from ..results import Json
from ..text.secrets import masked
from . import status

_FIRST_ROWS = 50
_OTHER = "other"
_GUESTS = {".copilot", "session-state", "workspacestorage", "github.copilot-chat", ".cursor", "agent-transcripts"}
"""Folders that hold the transcripts of other programs which run the hooks in Claude Code's settings."""
_LAG_SECONDS = 5
_OPENAI_MODEL = r"(?:gpt-|o)\d|codex-"


def _first_rows(transcript: str) -> list[Json]:
    rows = []
    with suppress(OSError, ValueError), open(transcript, encoding="utf-8-sig", errors="replace") as file:
        for line in itertools.islice(file, _FIRST_ROWS):
            with suppress(ValueError, RecursionError):
                rows.append(json.loads(line))
    return [row for row in rows if isinstance(row, dict)]


def _in_claudes_hooks(transcript: str, fields: list[str]) -> str:
    if transcript and Path(transcript).resolve().is_relative_to(host_home(CLAUDE_CODE).resolve()):
        return CLAUDE_CODE.name
    if "cursor_version" in fields or _GUESTS.intersection(re.split(r"[/\\]", transcript.lower())):
        return _OTHER
    rows = _first_rows(transcript)
    if rows:
        is_own = any(row.get("type") in ("user", "assistant") or "sessionId" in row for row in rows)
    else:
        is_own = "timestamp" not in fields  # Copilot and VS Code date their events
    return CLAUDE_CODE.name if is_own else _OTHER


def _has_codexs_usual_provider(transcript: str, model: str) -> bool:
    """Whether the conversation used the provider that our call would get. `codex --oss` or a profile may not."""
    login = known_login(CODEX.name)
    if not login:  # our call fails, and says why
        return True
    for row in _first_rows(transcript):
        about = row.get("payload") if row.get("type") == "session_meta" else None
        if isinstance(about, dict) and about.get("model_provider"):
            if about["model_provider"] != (login.provider or "openai"):
                return False
            if login.provider:
                return True
    # A resumed conversation may have changed its provider, so the model is looked at too.
    return model in ("", login.own_model) or (not login.provider and bool(re.match(_OPENAI_MODEL, model)))


def _was_held_with_github(transcript: str) -> bool:
    """Whether GitHub served all of a conversation of Copilot CLI. It hides a user's own provider from its hooks."""
    with suppress(OSError, ValueError):
        if Path(transcript).resolve().is_relative_to(host_home(COPILOT).resolve()):
            data = Path(transcript).read_bytes()
            return b'"type":"session.usage_record"' in data and b'"isByok":true' not in data
    return False


def _wait_for_transcript(job: Json) -> None:
    """Wait until the host has written to the transcript since the turn ended."""
    end = time.monotonic() + _LAG_SECONDS
    while time.monotonic() < end:
        with suppress(OSError, ValueError):
            if os.path.getmtime(job["signs"]["transcript"]) >= job["time"]:
                return
        time.sleep(0.1)


def agent_of(job: Json) -> str:
    """The agent that a conversation was really held with. Only that agent's client may be sent its turns."""
    host: str = job["host"]
    signs = job.get("signs", {})
    transcript = os.path.expanduser(signs.get("transcript", ""))
    if host == CLAUDE_CODE.name:
        return _in_claudes_hooks(transcript, signs.get("fields", []))
    has_other_provider = (
        (host == CODEX.name and not _has_codexs_usual_provider(transcript, signs.get("model", "")))
        or (host == COPILOT.name and not _was_held_with_github(transcript))
        or (host == QWEN.name and not may_be_called(QWEN))
    )
    return f"{host}-{_OTHER}" if has_other_provider else host


_POLL_SECONDS = 5
_LATEST_PROMPTS = 20
_MOST_FAILURES = 3


def _words(text: str) -> str:
    """The text in a form that can be compared. White space goes, since CodeBuddy drops a prompt's line breaks."""
    return "".join(masked(strip_injected(text)).split())


def messages_of(job: Json) -> list[Json]:
    """The transcript's messages, and the last turn from the event itself where the transcript lags."""
    if given := job.get("messages"):  # by a plugin
        return list(given)
    _, messages = read_transcript(Path(job.get("transcript", "")).expanduser(), with_work=True)
    prompt, closing = job.get("prompt", ""), job.get("closing", "")
    latest = [message for message in messages if message["role"] != ASSISTANT][-_LATEST_PROMPTS:]
    same = next(
        (message for message in reversed(latest) if prompt and _words(message["content"]) == _words(prompt)), None
    )
    if messages and (same or not prompt) and (same or messages[-1])["role"] == HOST:
        closing = ""  # it answers nobody, like the reply to a timer or the summary that ends a compaction
    if same or (messages and HOSTS[job["host"]].expands_prompt and not job.get("is_typed")):
        prompt = ""
    replies = takewhile(lambda message: message["role"] != USER, reversed(messages))
    if not prompt and any(_words(message["content"]) == _words(closing) for message in replies):
        closing = ""
    is_scripted = job["host"] == CLAUDE_CODE.name and has_script(os.environ.get("CLAUDE_CODE_ENTRYPOINT", ""))
    marks = {"scripted": True} if is_scripted or (messages and messages[-1].get("scripted")) else {}
    last = [(USER, prompt), (ASSISTANT, closing)]
    return messages + [{"role": role, "content": text} | marks for role, text in last if _words(text)]


def _report(memory: Memory) -> bool:
    """Keep what went wrong for the next hook to show. True if all went well."""
    for notice in (notices := memory.notices()):
        status.note_failure(notice, "worker")
    if not notices:
        status.note_success("worker")
    return not notices


def _report_missing_server(job: Json) -> None:
    """Tell the user if a turn has ended whose prompt the host could not send to our server."""
    host, conversation = HOSTS[job["host"]], job["conversation"]
    is_expected = job.get("has_ended") and PROMPT in host.served and agent_of(job) == host.name
    if is_expected and conversation and not status.was_prompted(conversation):
        status.note_unserved(host.name)
        message = tr(
            "In {}, prompts get no memory, because the memory-skill MCP server is not connected. Enable it there, or"
            " run `memory-skill doctor`.",
            host.name,
        )
        status.note_failure(message, "server")


def _wait_for_pause(memory: Memory) -> None:
    """Stay until the waiting turns and new notes are judged, since not every host says when a conversation ends."""
    state = Path(memory.locations().state)
    with suppress(Busy, OSError), locked(state / "idle.lock", timeout=0):
        failures = 0
        while failures < _MOST_FAILURES and state.is_dir() and (seconds := memory.seconds_until_idle()):
            time.sleep(min(_POLL_SECONDS, seconds))
            if seconds <= _POLL_SECONDS and state.is_dir():
                memory.capture([])
                memory.upkeep()
                failures = 0 if _report(memory) else failures + 1


def work(job: Json) -> None:
    try:
        if HOSTS[job["host"]].transcript_lags and "time" in job:
            _wait_for_transcript(job)
        memory = Memory(job["root"], host=job["host"], agent=agent_of(job), unattended=True).in_background()
        if job.get("flush"):
            memory.hand_over(messages_of(job), job["conversation"])
        elif memory.settings().auto_capture and not job.get("upkeep_only"):
            memory.capture(messages_of(job), job["conversation"])
        if job.get("lacks_environment"):  # the client's login may be missing, so the rest waits for the turn's end
            return
        memory.upkeep()
        memory.index()  # leaves the vectors fresh for the next prompt
        _report(memory)
        _report_missing_server(job)
        _wait_for_pause(memory)
    except Exception as error:
        status.note_failure(explain("background work", error), "worker")


if __name__ == "__main__":
    work(json.load(sys.stdin))
