"""Steps that only a model or the agent proposes: a note drawn from its sources, an overview, and an outdated mark."""

from dataclasses import replace

from ...change import Change
from ...core import fields, subjects, validation
from ...core.entry import LOG, Entry, stored_id, with_label
from ...core.errors import Conflict, InvalidInput
from ...entries import placement
from ...entries.edit import amend
from ...files.sections import heading_language
from ...messages import tr
from ...results import JsonLike, Proposal
from ...session import Session
from ...text import lexicon
from ...text.inference import infer_importance
from ...text.prose import language, sentences, shorten
from ...text.secrets import masked
from ...text.support import added_specifics, reverses, supported_share
from ..proposals import propose
from .lift import add_within_budget
from .record import Batch, Operation, Step, live_sources

_TYPES = ("lesson", "decision", "convention", "fact", "preference")
_LONGEST = 1000
_SUPPORTED = 0.2
_OVERVIEW = "overview"
_MOST_CITED = 5
MANY = 200


def checked_text(sources: list[Entry], asked: JsonLike) -> str:
    """The sources stay, so it may leave anything out. It may not add to them."""
    content = masked(validation.entry_text(asked.get("content")))
    said = "\n".join(part for entry in sources for part in (*entry.heading, entry.content, entry.date or ""))
    if len(content) > _LONGEST:
        raise InvalidInput(tr("the text has over {:,} characters. Leave the detail to its sources", _LONGEST))
    if invented := added_specifics(content, said):
        raise InvalidInput(
            tr("no source says {}. Add nothing, or name the entry that says it", ", ".join(invented[:5]))
        )
    if language(content) not in {
        language(part) for entry in sources for part in (*entry.heading, *sentences(entry.content))
    }:
        raise InvalidInput(tr("the text is not in the language of its sources. Do not translate"))
    if supported_share(content, said) < _SUPPORTED:
        raise InvalidInput(tr("its sources do not bear it out. Name those that do"))
    if len(sources) == 1 and reverses(sources[0].content, content):
        raise InvalidInput(tr("the text says the opposite of {}", sources[0].id))
    return content


def drawn_from(change: Change, content: str, kind: str, sources: list[Entry], **meta: str) -> Entry:
    """A new entry that cites its sources, and has the date of the latest."""
    scope, day = sources[0].scope, max(entry.date or "" for entry in sources) or change.today
    ids = (stored_id(content, scope, attempt) for attempt in range(1000))
    cited = ",".join(entry.id for entry in sources[-_MOST_CITED:])
    return replace(
        sources[0], id=next(new for new in ids if not change.view.index.is_id_taken(new)), content=content, type=kind,
        importance=float(meta.get("importance") or infer_importance(kind, content)), date=day, heading=(), kind=LOG,
        meta={"references": cited, **meta}, shape="item",
    )  # fmt: skip


def _ask_for_note(entries: list[Entry], asked: JsonLike, reason: str) -> Proposal:
    kind = asked.get("type") if asked.get("type") in _TYPES else "fact"
    reason += "".join(tr(' From "{}"', shorten(entry.content, 120)) for entry in entries[-2:])
    proposal = propose("note", entries, reason, checked_text(entries, asked), needs_review=True, type=str(kind))
    proposal.options |= {key: text for key, text in fields.metadata(**subjects.named_in(asked)).items() if text}
    return proposal


def _sources_unless_written(session: Session, proposal: Proposal) -> list[Entry]:
    """It may have come in through a branch."""
    if known := [entry for entry in session.view.with_text(proposal.content) if entry.kind != LOG]:
        raise Conflict(tr("It is written already, as {}.", known[0].id))
    return live_sources(session, proposal)


def _add_notes(change: Change, batch: Batch) -> None:
    notes = []
    for proposal, entries in batch:
        named = {key: text for key, text in proposal.options.items() if key in ("paths", "commands")}
        notes.append(drawn_from(change, proposal.content, proposal.options["type"], entries, **named))
    add_within_budget(change, [(note, "") for note in notes])


def _ask_for_overview(entries: list[Entry], asked: JsonLike, reason: str) -> Proposal:
    return propose(_OVERVIEW, entries, reason, checked_text(entries, asked), needs_review=True)


def _set_overview(change: Change, batch: Batch) -> None:
    """It takes the place of the last one, unless a person has edited that."""
    for proposal, entries in batch:
        written = change.long_term(entries[0].scope).document.entries
        earlier = [e for e in written if e.meta.get("source") == _OVERVIEW and e.written_by_product]
        placement.retire(change, *(placement.Retirement(entry, "superseded") for entry in earlier))
        entry = drawn_from(change, proposal.content, "fact", entries, source=_OVERVIEW, importance="0.9")
        lang = heading_language(change.long_term(entry.scope), proposal.content)
        add_within_budget(change, [(entry, lexicon.message(lang, _OVERVIEW))])


def _ask_to_mark(entries: list[Entry], _: JsonLike, reason: str) -> Proposal:
    return propose(
        "outdated", entries, reason, " <> ".join(shorten(e.content, 200) for e in entries), needs_review=True
    )


def _mark(change: Change, batch: Batch) -> None:
    """The relation says that this was judged, so that `compact` does not ask again."""
    for _, (*older, newer) in batch:
        meta = change.as_written(newer)[1].meta
        for entry in older:
            meta = meta | with_label(meta, "outdates", entry.id) | with_label(meta, "updates", entry.id)
        amend(change, newer, None, {key: meta[key] for key in ("outdates", "updates")})


_ANY, _TWO_OR_MORE = range(1, MANY), range(2, MANY)
NOTE = Step(
    "note",
    _add_notes,
    sources=_sources_unless_written,
    operation=Operation("note", _ANY, _ask_for_note, changes=lambda _: [], writes_anew=True),
    editable=True,
    only_once=True,
)
OVERVIEW = Step(
    _OVERVIEW,
    _set_overview,
    sources=_sources_unless_written,
    operation=Operation(_OVERVIEW, _ANY, _ask_for_overview, changes=lambda _: [], writes_anew=True),
    editable=True,
)
_ASK_TO_MARK = Operation("outdated", _TWO_OR_MORE, _ask_to_mark, changes=lambda _: [])
OUTDATED = Step("outdated", _mark, operation=_ASK_TO_MARK, urgent=True)
