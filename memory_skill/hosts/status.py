"""When each host's hooks last fired, and failures that the user has not been shown yet."""

import time
from contextlib import suppress
from pathlib import Path

from ..core.hosts import Host
from ..files.disk import make_private_folder, read_json, write_json, write_private
from ..files.paths import short_key, state_folder

_QUIET_SECONDS = 3600
_LONGEST_MESSAGE = 1000


def fired_file(host: str) -> Path:
    return state_folder() / "hooks" / f"{host}.fired"


def note_fired(host: str) -> None:
    with suppress(OSError):
        make_private_folder(fired_file(host).parent)
        fired_file(host).touch()


def _owed_file(conversation: str) -> Path:
    return state_folder() / "hooks" / f"{short_key(conversation.encode(errors='replace'))}.owed"


def owe_brief(conversation: str) -> bool:
    """The next prompt or tool call brings it. False if that could not be noted."""
    with suppress(OSError):
        write_private(_owed_file(conversation), b"", sync=False)
    return _owed_file(conversation).exists()


def owe_brief_if_compacted(host: Host, conversation: str, transcript: str) -> bool:
    """Whether the brief is owed. Only what the transcript has gained since the last look is read."""
    path = _owed_file(conversation).with_suffix(".read")
    with suppress(OSError, ValueError), open(transcript, "rb") as file:
        known = read_json(path)
        file.seek(known.get("size", 0) if known.get("size", 0) <= file.seek(0, 2) else 0)
        before, found, _ = file.read().rpartition(host.compaction_mark)
        # The same row may be written again, so it is known by its id.
        row = before.rpartition(b'"id":"')[2].partition(b'"')[0].hex() if found else known.get("row")
        if row != known.get("row"):
            owe_brief(conversation)
        write_json(path, {"size": file.tell(), "row": row}, sync=False)
    return _owed_file(conversation).exists()


def take_owed_brief(conversation: str) -> bool:
    try:
        _owed_file(conversation).unlink()
    except OSError:
        return False
    return True


def _failure_file() -> Path:
    return state_folder() / "hooks" / "failure.json"


def note_failure(message: str, source: str) -> bool:
    """Keep a failure or a notice to be shown, after any that still waits. False if it could not be kept."""
    waiting = str(read_json(_failure_file()).get("message", ""))
    if waiting and len(waiting) < _LONGEST_MESSAGE:
        message = waiting if message in waiting else f"{waiting}\n{message}"
    try:
        write_json(_failure_file(), {"message": message, "source": source}, sync=False)
    except OSError:
        return False
    return True


def note_success(source: str) -> None:
    """Its next failure is news again."""
    if read_json(shown := _failure_file().with_suffix(".shown")).get("source") == source:
        with suppress(OSError):
            shown.unlink()


def take_failure(conversation: str) -> str:
    """The failure to show now. While one lasts, each conversation is told of it once an hour."""
    if not (failure := read_json(_failure_file())):
        return ""
    path = _failure_file().with_suffix(".shown")
    shown = read_json(path)
    same = (shown.get("message"), shown.get("conversation")) == (failure.get("message"), conversation)
    is_news = not same or time.time() - shown.get("time", 0) > _QUIET_SECONDS
    with suppress(OSError):
        _failure_file().unlink()
        if is_news:
            write_json(path, {**failure, "conversation": conversation, "time": time.time()}, sync=False)
    return str(failure.get("message", "")) if is_news else ""
