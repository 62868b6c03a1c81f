"""Whether to hold a tool call, and what the agent is then told."""

import time
from contextlib import suppress

from ..bans.ban import Ban
from ..bans.use import Use
from ..core.calls import is_ours, text_in
from ..core.entry import Entry, digest
from ..core.guard_names import ALWAYS, ONCE
from ..core.wrappers import CLOSE, OPEN
from ..entries.counts import count
from ..files.paths import text_key
from ..messages import N_
from ..recall.bullets import bullet, phrases_for
from ..recall.injection import HELD, given_to, note_given, set_given
from ..results import Context, Hit, Json
from ..session import Session

ACCEPTED = "accepted-guard"
"""The kind of record that has the signature of each guard by another author which the user lets always hold."""
_BROKEN = N_("This call was not run, because it goes against a rule of the user's:")
_MAY_REPEAT = N_("Follow the rule. If the user's request needs this very call, repeat it, and it will run.")
_FOR_GOOD = N_("It is refused every time. Do not reach the same end in another way. Only the user can lift the rule.")
_LONGEST_RULE, _MOST_RULES = 1200, 5
_ONE_BATCH_SECONDS = 1.0
"""Another call that comes this soon was sent before the model could read the rule."""


def strength_of(session: Session, entry: Entry) -> str:
    """A guard that somebody else wrote holds only once, until the user accepts it."""
    if entry.guard != ALWAYS or entry.author is None:
        return entry.guard
    from ..protection import signature

    return ALWAYS if session.workspace.database.get(ACCEPTED, entry.id) == signature(entry) else ONCE


def broken_by(session: Session, use: Use) -> list[tuple[Entry, str]]:
    """The guards that a call goes against, each with the command, path or text that it meets."""
    guards = session.view.guards() if session.settings.guards else []
    return [(entry, met) for entry in guards if (met := Ban(entry.meta, entry.id).broken_by(use))]


def _not_yet_held(
    session: Session, entries: list[Entry], conversation: str, call: str, is_batched: bool
) -> list[Entry]:
    """Note that some guards hold a call now, and return those that have not held one in this conversation."""
    database, key, now = session.workspace.database, text_key(conversation), time.time()
    with database.writing(durable=False):
        known: Json = database.get(HELD, key) or {}
        new = [entry for entry in entries if entry.id not in known]
        if is_batched and not new:
            soon = (e for e in entries if now - known[e.id]["time"] < _ONE_BATCH_SECONDS)
            if again := [entry for entry in soon if call not in known[entry.id]["calls"]]:
                database.put(
                    HELD, {key: known | {e.id: known[e.id] | {"calls": [*known[e.id]["calls"], call]} for e in again}}
                )
                return again
        repeated = [] if new else [entry for entry in entries if not known[entry.id].get("repeated")]
        known |= {entry.id: {"time": now, "calls": [call]} for entry in new}
        known |= {entry.id: known[entry.id] | {"repeated": True} for entry in repeated}
        if new or repeated:
            database.put(HELD, {key: known})
            count(session, "held" if new else "repeated", new or repeated)
    return new


def reason_for(session: Session, holding: list[Entry]) -> Context:
    """What the agent is told of the guards that hold its call."""
    say, is_final = phrases_for(session, holding), any(strength_of(session, entry) == ALWAYS for entry in holding)
    rules = [bullet(entry, say, _LONGEST_RULE) for entry in holding[:_MOST_RULES]]
    lines = [OPEN, say(_BROKEN), *rules, say(_FOR_GOOD if is_final else _MAY_REPEAT), CLOSE]
    return Context(text="\n".join(lines), hits=[Hit.of(entry, 1.0) for entry in holding])


def hold(session: Session, tool: str, arguments: object, conversation: str, folder: str, is_batched: bool) -> Context:
    """The reason for which a call must not run. Empty if it may."""
    if is_ours(tool, arguments):
        from .off_record import refusal

        if refused := refusal(tool, arguments, conversation):
            return Context(text=f"{OPEN}\n{refused}\n{CLOSE}", hits=[])
    if not (session.settings.guards and session.view.guards()):
        return Context(text="", hits=[])
    broken = broken_by(session, Use(tool, arguments, str(session.workspace.project.root), folder))
    holding = [entry for entry, _ in broken if strength_of(session, entry) == ALWAYS]
    with suppress(OSError):  # if it cannot be noted, the repeat would be held too
        if holding:
            count(session, "held", holding)
        elif broken:
            holding = _not_yet_held(
                session,
                [entry for entry, _ in broken],
                conversation,
                digest(tool, text_in(arguments, "command") or arguments),
                is_batched,
            )
    if not holding:
        return Context(text="", hits=[])
    reason, state = reason_for(session, holding), session.workspace.state
    with suppress(OSError), session.workspace.database.writing(durable=False):
        # So the rule is not given again beside the repeat.
        set_given(state, conversation, given_to(state, conversation) | {f"call:{entry.id}" for entry in holding})
        note_given(session, conversation, "held", reason.text, {e.id: met for e, met in broken if e in holding})
    return reason
