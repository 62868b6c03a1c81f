"""The detached process that does a hook's slow work: capture, the first index, and upkeep."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from ..conversations.messages import ASSISTANT, USER
from ..conversations.transcripts import HOST, has_script, read_transcript
from ..core.hosts import CLAUDE_CODE, HOSTS
from ..core.shells import module_command
from ..core.wrappers import strip_injected
from ..files.errorlog import explain
from ..files.locks import Busy, locked
from ..memory import Memory
from ..results import Json
from ..text.secrets import masked
from . import status

_POLL_SECONDS = 5
_LATEST_PROMPTS = 20
_MOST_FAILURES = 3


def _started(flags: int = 0, folder: str | None = None) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [*module_command(), "memory_skill.hosts.worker"],
        stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
        start_new_session=True, creationflags=flags, cwd=folder,
    )  # fmt: skip


def _detached() -> subprocess.Popen[bytes]:
    if sys.platform == "win32":
        # With no console at all, each git would open a window. A folder that it works in could not be renamed.
        flags, folder = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP, sys.prefix
        with suppress(PermissionError):  # the host's job object may end with the hook, and may forbid leaving it
            return _started(flags | subprocess.CREATE_BREAKAWAY_FROM_JOB, folder)
        return _started(flags, folder)
    return _started()


def start_worker(job: Json) -> None:
    """The job goes through a pipe, since it may hold text that is not yet redacted."""
    worker = _detached()
    assert worker.stdin is not None
    with worker.stdin as pipe:
        pipe.write(json.dumps(job | {"root": os.path.abspath(os.path.expanduser(job["root"]))}).encode())
    worker.returncode = 0  # nobody waits for it


def _words(text: str) -> str:
    """CodeBuddy gives hooks a prompt without its line breaks."""
    return "".join(masked(strip_injected(text)).split())


def messages_of(job: Json) -> list[Json]:
    """The transcript's messages, and the last turn from the event itself where the transcript lags."""
    if given := job.get("messages"):  # by a plugin
        return list(given)
    _, messages = read_transcript(Path(job.get("transcript", "")).expanduser())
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


def _wait_for_pause(memory: Memory) -> None:
    """Not every host says when a conversation ends, so one worker stays until the waiting turns are judged."""
    state = Path(memory.locations().state)
    with suppress(Busy, OSError), locked(state / "idle.lock", timeout=0):
        failures = 0
        while failures < _MOST_FAILURES and state.is_dir() and (seconds := memory.seconds_until_idle()):
            time.sleep(min(_POLL_SECONDS, seconds))
            if seconds <= _POLL_SECONDS and state.is_dir():
                memory.capture([])
                failures = 0 if _report(memory) else failures + 1


def work(job: Json) -> None:
    from .held_with import agent_of  # not above, since a hook imports this file to start a worker

    try:
        memory = Memory(job["root"], host=job["host"], agent=agent_of(job), unattended=True).in_background()
        if job.get("flush"):
            memory.hand_over(messages_of(job), job["conversation"])
        elif memory.settings().auto_capture and not job.get("upkeep_only"):
            memory.capture(messages_of(job), job["conversation"])
        memory.upkeep()
        memory.index()  # leaves the vectors fresh for the next prompt
        _report(memory)
        _wait_for_pause(memory)
    except Exception as error:
        status.note_failure(explain("background work", error), "worker")


if __name__ == "__main__":
    work(json.load(sys.stdin))
