"""One answer to each event, in a host that runs our hook from several files: its own and Claude Code's."""

import json
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from ..core.calls import text_in
from ..core.hosts import MAY_HOLD
from ..files.paths import text_key
from ..files.state import State
from ..results import Json

_ANSWERED = "answered"
_WORKING, _HELD, _DONE = "working", "held", "done"
_MOST_EVENTS = 100
_KEPT_SECONDS, _WAIT_SECONDS, _POLL_SECONDS = 30, 3, 0.02


def _recent(state: State) -> Json:
    """The latest events by key, each with its time and how far its answer is."""
    return {key: each for key, each in (state.get(_ANSWERED) or {}).items() if time.time() - each[0] < _KEPT_SECONDS}


def _note(state: State, key: str, status: str) -> None:
    with suppress(OSError), state.writing(durable=False):
        latest = list(_recent(state).items())[-_MOST_EVENTS:]
        state.put(_ANSWERED, {"": dict(latest) | {key: [time.time(), status]}})


def _claim(state: State, key: str) -> bool:
    """Take an event, unless another hook has. With no home to write to, each hook answers."""
    with suppress(OSError), state.writing(durable=False):
        if key in _recent(state):
            return False
        _note(state, key, _WORKING)
    return True


def _was_held(state: State, key: str) -> bool:
    end = time.monotonic() + _WAIT_SECONDS
    while (status := _recent(state).get(key, [0, _DONE])[1]) == _WORKING and time.monotonic() < end:
        time.sleep(_POLL_SECONDS)
    return bool(status == _HELD)


def answer_once(event: Json, moment: str | None, marks: Sequence[str], respond: Callable[[], Json]) -> Json:
    """Answer an event if no other hook of ours has. One that comes second only agrees to a denial."""
    fields = [moment, *(event.get(name) for name in ("session_id", "agent_id", *marks))]
    may_hold = moment in MAY_HOLD
    state, key, answer = State(), text_key(json.dumps(fields)), Json()
    if not _claim(state, key):
        is_held = may_hold and _was_held(state, key)
        denial = {"hookEventName": event["hook_event_name"], "permissionDecision": "deny"} if is_held else None
        return {"hookSpecificOutput": denial} if denial else {}
    try:
        answer = respond()
    finally:
        if may_hold:
            _note(state, key, _HELD if text_in(answer.get("hookSpecificOutput"), "permissionDecision") else _DONE)
    return answer
