"""When each host's hooks last fired, briefs that are owed, and failures that the user has not been shown yet.

None of it is needed for a hook's work, so a home that cannot be written is no error here.
"""

import time
from contextlib import suppress

from ..core.hosts import Host
from ..files.paths import text_key
from ..files.state import State

BRIEF, RECALL = "owed-brief", "owed-recall"
_FIRED_PRECISION_SECONDS = 60
_QUIET_SECONDS = 3600
_LONGEST_MESSAGE = 1000


def last_fired(host: str) -> float:
    """When a hook of this host last ran, or 0."""
    return float(State().get("fired", host) or 0)


def note_fired(host: str) -> None:
    if abs(time.time() - last_fired(host)) > _FIRED_PRECISION_SECONDS:
        State().note("fired", {host: time.time()})


def note_prompted(host: str, conversation: str) -> None:
    if not was_prompted(conversation):
        State().note("prompted", {text_key(conversation): True})
        if is_unserved(host):
            note_unserved(host, False)
            if (State().get("failure") or {}).get("source") == "server":  # it was not shown yet, and is no longer so
                State().note("failure", {"": None})


def note_unserved(host: str, is_so: bool = True) -> None:
    State().note("unserved", {host: is_so or None})


def is_unserved(host: str) -> bool:
    """Whether the host could not send its latest conversation's prompts to our server."""
    return bool(State().get("unserved", host))


def was_prompted(conversation: str) -> bool:
    """Whether any prompt of this conversation has reached a hook."""
    return bool(State().get("prompted", text_key(conversation)))


def owe(what: str, conversation: str) -> bool:
    """Have the next hook that can add text bring the BRIEF, or RECALL for the prompt. False if that was not noted."""
    return State().note(what, {text_key(conversation): True})


def is_owed(what: str, conversation: str) -> bool:
    return bool(State().get(what, text_key(conversation)))


def owe_brief_if_compacted(host: Host, conversation: str, transcript: str) -> bool:
    """Note a brief as owed if the transcript has gained a compaction, and return whether one is owed."""
    state, key = State(), text_key(conversation)
    with suppress(OSError, ValueError), open(transcript, "rb") as file:
        known = state.get("transcript-read", key) or {}
        file.seek(known.get("size", 0) if known.get("size", 0) <= file.seek(0, 2) else 0)
        before, found, _ = file.read().rpartition(host.compaction_mark)
        # The same row may be written again, so it is known by its id.
        row = before.rpartition(b'"id":"')[2].partition(b'"')[0].hex() if found else known.get("row")
        if row != known.get("row"):
            owe(BRIEF, conversation)
        state.note("transcript-read", {key: {"size": file.tell(), "row": row}})
    return is_owed(BRIEF, conversation)


def take_owed(what: str, conversation: str) -> bool:
    """Clear what is owed, and return whether it was. Of hooks that run at once, only one gets True."""
    if is_owed(what, conversation):
        with suppress(OSError), State().writing(durable=False):
            return is_owed(what, conversation) and State().note(what, {text_key(conversation): None})
    return False


def note_failure(message: str, source: str) -> bool:
    """Keep a failure or a notice to be shown, after any that still waits. False if it could not be kept."""
    state = State()
    try:
        with state.writing(durable=False):
            waiting = (state.get("failure") or {}).get("message", "")
            if waiting and len(waiting) < _LONGEST_MESSAGE:
                message = waiting if message in waiting else f"{waiting}\n{message}"
            state.put("failure", {"": {"message": message, "source": source}})
    except OSError:
        return False
    return True


def note_success(source: str) -> None:
    """Forget the last failure of this source, so that its next one is shown again."""
    if (State().get("failure-shown") or {}).get("source") == source:
        State().note("failure-shown", {"": None})


def take_failure(conversation: str) -> str:
    """The failure to show now. While one lasts, each conversation is told of it once an hour."""
    state = State()
    failure = state.get("failure")
    if not failure:
        return ""
    shown = state.get("failure-shown") or {}
    same = (shown.get("message"), shown.get("conversation")) == (failure.get("message"), conversation)
    state.note("failure", {"": None})
    if same and time.time() - shown.get("time", 0) <= _QUIET_SECONDS:
        return ""
    state.note("failure-shown", {"": {**failure, "conversation": conversation, "time": time.time()}})
    return str(failure.get("message", ""))
