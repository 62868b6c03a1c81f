"""The `guards` operation: each guard's counts, what a call would meet, and what a new guard would have held."""

import json
from collections.abc import Iterator, Mapping
from datetime import date

from ..bans.ban import Ban
from ..bans.faults import fault_in
from ..bans.use import Use
from ..conversations.record import Record, record_id
from ..conversations.rows import object_in
from ..conversations.transcripts import calls_in, transcripts_of
from ..core import limits, validation
from ..core.calls import call_in
from ..core.entry import Entry
from ..core.errors import InvalidInput
from ..core.guard_names import ONCE
from ..core.hosts import HOSTS
from ..entries.counts import counts, times_said_again
from ..messages import tr
from ..recall.calls import recall_for_call
from ..results import Guard, Guards, Json, PastCall
from ..session import Session
from ..text.prose import shorten
from ..text.secrets import masked
from .holding import broken_by, strength_of

_SHOWN_CHARS, _MOST_SHOWN = 200, 50


def described(session: Session, entry: Entry, own: Json, met: str = "") -> Guard:
    ban = Ban(entry.meta)
    return Guard(
        id=entry.id, content=entry.content, guard=strength_of(session, entry), commands=ban.commands, paths=ban.paths,
        contains=ban.texts, readable=ban.is_readable, held=own.get("held", 0), repeated=own.get("repeated", 0),
        said_again=times_said_again(entry, own), met=met,
    )  # fmt: skip


def _arguments(tool: str, call: str) -> Json:
    """A call's arguments, from a JSON object or from its command or path alone."""
    is_shell = any(tool in host.shells for host in HOSTS.values())
    if call.startswith("{") and not (is_shell or object_in(call)):
        raise InvalidInput(tr("The call is not a JSON object. Give one, or only a path."))
    return object_in(call) or {"command" if is_shell else "file_path": call}


def use_of(session: Session, tool: str, call: str) -> Use:
    return Use(tool, _arguments(tool, call), str(session.workspace.project.root))


def _past_calls(session: Session) -> Iterator[tuple[str, str, Json]]:
    """The day, tool and arguments of each call that the hosts' transcripts have of the kept conversations."""
    kept, root = Record(session).files(), session.workspace.project.root
    for path in dict.fromkeys(path for host in HOSTS for path in transcripts_of(host, root)):
        conversation, calls = calls_in(path)
        if status := kept.get(record_id(conversation or path.stem)):
            yield from ((str(date.fromtimestamp(status.st_mtime)), tool, given) for tool, given in calls)


def _as_shown(tool: str, given: Json) -> str:
    files, command = call_in({"tool_name": tool, "tool_input": given})
    text = command or f"{tool} {', '.join(files) or json.dumps(given, ensure_ascii=False)}"
    return shorten(masked(text[: limits.QUERY_CHARS].encode(errors="replace").decode()), _SHOWN_CHARS)


def _try_out(session: Session, triggers: Mapping[str, str], calls: list[tuple[str, str, Json]]) -> Guards:
    if fault := fault_in({"guard": ONCE, **triggers}, session.today):
        raise InvalidInput(fault)
    ban, root = Ban(triggers), str(session.workspace.project.root)
    held = [(day, tool, given, met) for day, tool, given in calls if (met := ban.broken_by(Use(tool, given, root)))]
    shown = [
        PastCall(date=day, call=_as_shown(tool, given), met=met)
        for day, tool, given, met in sorted(held, key=lambda each: each[0])[-_MOST_SHOWN:]
    ]
    return Guards(guards=[], calls=len(calls), matching=len(held), would_hold=shown)


def overview(session: Session, call: str | None, tool: str, triggers: Mapping[str, str]) -> Guards:
    """Nothing is held or counted."""
    session.caller.require_owner(tr("Looking at guards"))
    given = None if call is None else _arguments(tool, validation.text("call", call, limits.CAPTURE_BYTES))
    if any(triggers.values()):
        return _try_out(session, triggers, [(session.today, tool, given)] if given else list(_past_calls(session)))
    if not session.settings.guards:
        session.notify(tr("Guards are off. `memory-skill config guards true` turns them on."))
    known = counts(session)
    if given is None:
        return Guards(guards=[described(session, entry, known.get(entry.id, {})) for entry in session.view.guards()])
    broken = broken_by(session, Use(tool, given, str(session.workspace.project.root)))
    recalled = recall_for_call(session, *call_in({"tool_name": tool, "tool_input": given}), "", None).hits
    held = [described(session, entry, known.get(entry.id, {}), met) for entry, met in broken]
    return Guards(guards=held, recalled=[hit for hit in recalled if all(hit.id != guard.id for guard in held)])
