"""Drafts as a judge sees them, and the verdicts of a model, the agent or the owner."""

from ..conversations.messages import Turn
from ..conversations.record import Record, conversation_of
from ..core import validation
from ..core.entry import Entry
from ..core.errors import InvalidInput
from ..core.vocabulary import GUESS
from ..entries import placement
from ..entries.store import Note, store_all
from ..files.paths import template_text
from ..messages import N_, tr
from ..models.chat import room_in
from ..models.host_client import HostClient
from ..results import Drafts, Json, Outcome
from ..session import Session
from ..text.personal import is_about_me
from . import answers
from .model_gate import as_existing, count_fitting, cut, known_entries
from .second_thoughts import has_second_thoughts, without_cues

_TURNS_BEFORE, _TURNS_AFTER = 1, 2
_TURN_BYTES = 700
_AGENTS_ROOM = 24_000
_HOW = N_("\nPass the list to the `judge` tool, or the object to `memory-skill judge` on standard input.\n")
_SHAPE = N_('Give a list such as [{"id": "k3x9q2ab", "keep": true}].')
_OF_A_DRAFT = ("id", "draft", "expires", "outdates")


def _turns_around(record: Record, draft: Entry) -> list[Turn]:
    source = draft.meta.get("turn", "")
    turns = record.read(conversation_of(source)) if conversation_of(source) in record.files() else []
    place = next((n for n, turn in enumerate(turns) if turn.id == source), None)
    around = [] if place is None else turns[max(place - _TURNS_BEFORE, 0) : place + _TURNS_AFTER + 1]
    return [Turn(turn.role, turn.text) for turn in around]


def _request(session: Session, drafts: list[Entry], room: int) -> Json:
    record, shown = Record(session), []
    for draft in drafts:
        turns = [
            {"role": t.role, "content": cut(t.text, min(_TURN_BYTES, room // 8))} for t in _turns_around(record, draft)
        ]
        doubt: Json = {} if draft.meta["draft"] == GUESS else {"doubt": draft.meta["draft"]}
        doubted = [entry.id for entry in session.view.many(draft.labels("outdates")) if not entry.private]
        more = doubt | ({"outdates": doubted} if doubted else {})
        shown.append(
            {"id": draft.id, "date": draft.date, "content": cut(draft.content, room // 4), **more, "turns": turns}
        )
    shown = shown[: max(count_fitting(map(str, shown), room * 5 // 6), 1)]
    asked = drafts[: len(shown)]
    marked = session.view.many([entry_id for draft in asked for entry_id in draft.labels("outdates")])
    known = known_entries(session, [entry.content for entry in asked + marked], room // 6)
    return {"drafts": shown, "existing": as_existing(known)}


def waiting(session: Session, limit: int) -> Drafts:
    session.caller.require_owner(tr("Judging drafts"))
    drafts = session.view.drafts()
    request = _request(session, drafts[: validation.whole("limit", limit, 1, 100)], _AGENTS_ROOM)
    return Drafts(
        instructions=template_text("prompts/drafts.md") + tr(_HOW) if drafts else "", **request, waiting=len(drafts)
    )


def _confirmed(session: Session, draft: Entry, verdict: answers.Item, by_owner: bool) -> Note:
    """New words are checked as a gate's are, unless they are the owner's."""
    meta = {key: value for key, value in draft.meta.items() if key not in _OF_A_DRAFT}
    fields = answers.optional_fields(verdict, session.today)
    known = {entry.id: entry for entry in session.view.many(answers.target_ids(verdict)) if not entry.state}
    content = verdict.get("content") or draft.content
    note = Note(content, meta | {key: value for key, value in fields.items() if value}, gated=True)
    note.supersedes = list(known)
    if not by_owner:
        turns = _turns_around(Record(session), draft)
        own = Turn("assistant" if draft.origin == "assistant" else "user", draft.content)
        item = {"type": draft.type, **verdict, "content": content, "action": "supersedes"}
        checked = answers.checked(item, [*turns, own], None, known, session.today)
        note = checked or note
        note.meta = meta | {key: value for key, value in note.meta.items() if value}
    if draft.origin == "group":
        note.meta["origin"], note.supersedes = "group", []
    elif content == draft.content or has_second_thoughts(draft.content):
        note.takes_back = [entry.content for entry in session.view.many(draft.labels("outdates"))]
    if any(is_about_me(without_cues(text)) for text in (draft.content, content)):
        note.meta["visibility"] = "private"
    note.meta["date"] = "" if draft.date == session.today else draft.date or ""
    note.settles = [draft.id]
    return note


def judge(session: Session, verdicts: object, by_owner: bool = False) -> list[Outcome]:
    """A verdict that cannot be followed leaves its draft as it is. The others stand."""
    session.caller.require_owner(tr("Judging drafts"))
    if not isinstance(verdicts, list | tuple):
        raise InvalidInput(tr("The verdicts are not a list. {}", tr(_SHAPE)))
    outcomes, notes, dropped = [], [], []
    with session.write_lock():
        session.refresh()
        drafts = {draft.id: draft for draft in session.view.drafts()}
        for number, verdict in enumerate(verdicts, 1):
            usable = isinstance(verdict, dict) and isinstance(verdict.get("keep"), bool)
            if not usable or not isinstance(verdict.get("content") or "", str):
                outcomes.append(
                    Outcome("skipped", reason=tr("Verdict {} needs `id`, and `keep` as true or false.", number))
                )
            elif (draft := drafts.pop(key := str(verdict.get("id"))[:80], None)) is None:
                outcomes.append(Outcome("skipped", reason=tr("No draft {!r} is waiting. `drafts` lists them.", key)))
            elif not verdict["keep"]:
                dropped.append(draft)
            elif doubt := (note := _confirmed(session, draft, verdict, by_owner)).meta.get("draft"):
                reason = tr("It stays a draft, because {}. Keep closer to what was said.", doubt)
                outcomes.append(Outcome("skipped", draft.id, draft.content, reason=reason, draft=True))
            else:
                notes.append(note)
        if dropped:
            with session.change("judge") as change:
                placement.settle_drafts(change, dropped)
                change.ids, change.summary = [draft.id for draft in dropped], tr("Drop drafts ({})", len(dropped))
        outcomes += [Outcome("skipped", draft.id, draft.content, reason=tr("Dropped.")) for draft in dropped]
        return (store_all(session, notes) if notes else []) + outcomes


def ask_model(session: Session) -> None:
    """About what the rules guessed. It gets no second try at its own failed answers, nor another host's turns."""
    model = session.chat_model
    drafts = [draft for draft in session.view.drafts() if draft.meta["draft"] == GUESS]
    if isinstance(model, HostClient):
        drafts = [draft for draft in drafts if draft.meta.get("agent", model.host) == model.host]
    if model and drafts:
        request = _request(session, drafts[:50], room_in(model, "drafts"))
        judge(session, session.ask_or_notify("drafts", request, "verdicts", tr("The drafts were not judged")))
