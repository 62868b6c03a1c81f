"""The page's buttons. Each calls `Memory`, and gives back what to say and how to undo it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import zip_longest
from typing import Any

from ..core.entry import digest
from ..core.errors import Conflict, InvalidInput, MemorySkillError
from ..memory import Memory
from ..messages import counted, tr
from ..text.prose import shorten

Form = Mapping[str, str]
Undo = Callable[[], object]
_SHOWN_CHARS = 60
_UNCHECKED = "-"
"""In place of a checksum, for a proposal that checks its own sources."""


@dataclass
class Done:
    message: str
    steps: list[Undo] = field(default_factory=list)
    """They undo it, the last first."""
    failures: list[str] = field(default_factory=list)
    entry_id: str = ""
    """The entry to show afterwards."""
    changes: list[tuple[Memory, str]] = field(default_factory=list)
    """Its records in a project's journal, where these alone would not undo it."""


def _last_change(memory: Memory) -> list[Undo]:
    return [partial(memory.undo, change) for change in memory.last_changes()]


def _changed(memory: Memory, message: str, text: str, entry_id: str = "") -> Done:
    return Done(f"{message} {shorten(text, _SHOWN_CHARS)}", _last_change(memory), entry_id=entry_id)


def _text(form: Form, key: str = "content") -> str:
    return form.get(key, "").replace("\r\n", "\n")


def _decide(verdict: str, memory: Memory, form: Form) -> Done:
    """Accept or reject one item or several. One that fails is named, and does not stop the others."""
    done, count = Done(""), 0
    for key, seen in zip_longest(form["id"].split(), form.get("seen", "").split(), fillvalue=_UNCHECKED):
        try:
            if seen != _UNCHECKED and digest(memory.fetch(key).content) != seen:
                raise Conflict(tr("That draft was changed elsewhere meanwhile. Read it as it is now."))
            result = memory.review(verdict, [key], content=_text(form) if "content" in form else None)
        except MemorySkillError as error:
            done.failures.append(str(error))
            continue
        done.steps += _last_change(memory)
        done.failures += [skipped.reason for skipped in result.skipped]
        count += len(result.proposals)
    items = counted(count, "item")
    done.message = "" if not count else tr("Accepted {}.", items) if verdict == "accept" else tr("Rejected {}.", items)
    return done


def _add(memory: Memory, form: Form) -> Done:
    options: dict[str, Any] = {"visibility": "private"} if "private" in form else {}
    options |= {"scope": "global"} if form.get("space") == "global" else {}
    outcome = memory.store(_text(form), form.get("type") or None, long_term=True, **options)
    done = _changed(memory, tr("Added:") if outcome.status == "stored" else "", outcome.content, outcome.id or "")
    done.message = f"{done.message} {outcome.reason}".strip()
    return done


def _edit(memory: Memory, form: Form) -> Done:
    updated = memory.update(form["id"], _text(form), seen=form.get("seen"))
    return _changed(memory, tr("Saved:"), updated.content, updated.id)


def _set(message: Callable[[], str], memory: Memory, form: Form, **fields: Any) -> Done:
    updated = memory.update(form["id"], **fields)
    return _changed(memory, message(), updated.content, updated.id)


def _guard(memory: Memory, form: Form) -> Done:
    lines = {
        key: [line.strip() for line in form.get(name, "").splitlines() if line.strip()]
        for key, name in (("commands", "commands"), ("paths", "paths"), ("contains", "texts"))
    }
    is_lifted = form.get("guard") == "none"
    fields: dict[str, Any] = {**lines, "contains": []} if is_lifted else {**lines, "readable": "readable" in form}
    updated = memory.update(form["id"], guard=form.get("guard"), seen=form.get("seen"), **fields)
    return _changed(memory, tr("No longer a guard:") if is_lifted else tr("Guarded:"), updated.content, updated.id)


def _promote(memory: Memory, form: Form) -> Done:
    (proposal,) = memory.promote(form["id"]).proposals
    return _changed(memory, tr("It now holds in all projects:"), proposal.content, form["id"])


def _forget(memory: Memory, form: Form) -> Done:
    return _changed(memory, tr("Forgotten:"), memory.forget(form["id"]).content)


def _forget_conversation(memory: Memory, form: Form) -> Done:
    keepsake = memory.keepsake(form["id"])
    forgotten = memory.forget(conversation=form["id"], apply=True)
    changes = [(memory, change) for change in memory.last_changes()]
    what = counted(len(forgotten.entries), "entry"), counted(len(forgotten.turns), "item")
    message = tr("Forgot {} and {} of conversations. Undo works until this page stops.", *what)
    return Done(message, [*_last_change(memory), partial(memory.put_back, keepsake)], changes=changes)


def _rate(is_useful: bool, memory: Memory, form: Form) -> Done:
    rate = partial(memory.rate, form["id"], form.get("why", ""))
    rate(is_useful)
    message = (
        tr("It may be given for such prompts again.") if is_useful else tr("It is no longer given for such prompts.")
    )
    return Done(message, [partial(rate, not is_useful)])


def _undo_change(memory: Memory, form: Form) -> Done:
    return _changed(memory, tr("Undone:"), memory.undo(form["id"]).summary)


_ACTIONS: dict[str, Callable[[Memory, Form], Done]] = {
    "accept": partial(_decide, "accept"),
    "reject": partial(_decide, "reject"),
    "add": _add,
    "edit": _edit,
    "pin": partial(_set, lambda: tr("Pinned:"), pinned=True),
    "unpin": partial(_set, lambda: tr("Unpinned:"), pinned=False),
    "private": partial(_set, lambda: tr("Now private:"), visibility="private"),
    "share": partial(_set, lambda: tr("No longer private:"), visibility="normal"),
    "guard": _guard,
    "promote": _promote,
    "forget": _forget,
    "forget-conversation": _forget_conversation,
    "not-useful": partial(_rate, False),
    "useful": partial(_rate, True),
    "undo-change": _undo_change,
}


def act(memory: Memory, form: Form) -> Done:
    if form.get("action") not in _ACTIONS or not (form.get("id") or form["action"] == "add"):
        raise InvalidInput(tr("The page sent something that is not understood. Load it again."))
    with memory.lock:
        return _ACTIONS[form["action"]](memory, form)
