"""Steps that write an entry's text from its sources: notes, the overview, merges and rewordings."""

from dataclasses import replace
from functools import partial

from ...change import Change
from ...core import fields, validation
from ...core.entry import LOG, Entry, digest, fraction, stored_id
from ...core.errors import Conflict, InvalidInput
from ...entries import placement
from ...entries.edit import amend
from ...entries.placement import Retirement
from ...files.buffer import heading_language
from ...messages import tr
from ...results import JsonLike, Proposal
from ...session import Session
from ...text.prose import shorten
from ...text.sameness import added_specifics
from ...text.secrets import masked
from ...text.structure import infer_importance
from ..proposals import propose
from .budget import add_within_budget
from .record import ONE_OR_MORE, TWO_OR_MORE, Batch, Operation, Step, Survey, is_curated, live_sources

_TYPES = ("lesson", "decision", "convention", "fact", "preference")
_OVERVIEW = "overview"
_MOST_CITED = 5
_INHERITED = [field for field in fields.FIELDS.values() if field.merged]


def checked_text(sources: list[Entry], text: object, may_count: bool = True) -> str:
    """The judge's text with secrets masked. Raises InvalidInput if it has a number or name that its sources lack."""
    content = masked(validation.entry_text(text))
    said = "\n".join(part for entry in sources for part in (*entry.heading, entry.content, entry.date or ""))
    added = added_specifics(content, said, may_count)
    if added:
        raise InvalidInput(tr("no source says {}. Add nothing, or name the entry that says it", ", ".join(added[:5])))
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
    proposal = propose(
        "note", entries, reason, checked_text(entries, asked.get("content")), needs_review=True, type=str(kind)
    )
    proposal.options |= {key: text for key, text in fields.metadata(**fields.named_in(asked)).items() if text}
    return proposal


def _sources_unless_written(session: Session, proposal: Proposal) -> list[Entry]:
    """The proposal's entries. Raises Conflict if its text has come in already, as through a branch."""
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
    return propose(_OVERVIEW, entries, reason, checked_text(entries, asked.get("content")), needs_review=True)


def _set_overview(change: Change, batch: Batch) -> None:
    """Write the overview in place of the last one, unless a person has edited that."""
    for proposal, entries in batch:
        written = change.long_term(entries[0].scope).document.entries
        earlier = [e for e in written if e.meta.get("source") == _OVERVIEW and e.written_by_product]
        placement.retire(change, *(Retirement(entry, "superseded") for entry in earlier))
        entry = drawn_from(change, proposal.content, "fact", entries, source=_OVERVIEW, importance="0.9")
        lang = heading_language(change.long_term(entry.scope), proposal.content)
        add_within_budget(change, [(entry, tr("Overview", language=lang))])


NOTE = Step(
    "note",
    _add_notes,
    sources=_sources_unless_written,
    operation=Operation("note", ONE_OR_MORE, _ask_for_note, changes=lambda _: [], writes_anew=True),
    editable=True,
    only_once=True,
)
OVERVIEW = Step(
    _OVERVIEW,
    _set_overview,
    sources=_sources_unless_written,
    operation=Operation(_OVERVIEW, ONE_OR_MORE, _ask_for_overview, changes=lambda _: [], writes_anew=True),
    editable=True,
)


def _find_merges(survey: Survey) -> list[Proposal]:
    proposals = []
    for survivor, *others in survey.equal_groups:
        # A person's log is a record of the day, and is left as it is.
        losers = [entry for entry in others if entry.written_by_product or (is_curated(entry) and not survey.only_own)]
        losers = [entry for entry in losers if not (entry.guard or survivor.guard)]
        changes_survivor = any(field.key in entry.meta for entry in losers for field in _INHERITED)
        if losers and (survey.may_change(survivor) or not changes_survivor):
            proposals.append(propose("merge", [survivor, *losers], tr("They say the same.")))
    return proposals


def _ask_to_merge(kind: str, entries: list[Entry], asked: JsonLike, reason: str) -> Proposal:
    if len({entry.meta.get("when") for entry in entries}) > 1:
        raise InvalidInput(tr("its entries hold under different conditions"))
    if entries[1:] and any(entry.guard for entry in entries):
        raise InvalidInput(tr("one of its entries is a guard, and a merge would change what it holds"))
    entries.sort(key=lambda entry: (not entry.pinned, entry.kind == LOG))
    content = checked_text(entries, asked.get("content") or entries[0].content, may_count=False)
    return propose(kind, entries, reason, content, not all(entry.written_by_product for entry in entries))


def _inherited(survivor: Entry, others: list[Entry]) -> dict[str, str]:
    """The metadata that the survivor gains. Lists are joined; the highest number counts, and the first other value."""
    meta = {}
    for field in _INHERITED:
        entries = [survivor, *others]
        if not any(field.key in entry.meta for entry in others):
            continue
        if field.kind == "list":
            meta[field.key] = ",".join(dict.fromkeys(label for entry in entries for label in entry.labels(field.key)))
        elif field.kind == "fraction":
            # An entry may have a value that is not written, such as its inferred importance.
            values = [getattr(entry, field.key, fraction(entry.meta.get(field.key), -1)) for entry in entries]
            if max(values) > values[0]:
                meta[field.key] = f"{max(values):g}"
        else:
            meta[field.key] = next(entry.meta[field.key] for entry in entries if field.key in entry.meta)
    return {key: value for key, value in meta.items() if value != survivor.meta.get(key)}


def _merge(change: Change, batch: Batch) -> None:
    """Keep the first entry, with the proposal's words, and archive every other wording."""
    losers = [Retirement(other, "merged", survivor.id) for _, (survivor, *others) in batch for other in others]
    placement.retire(change, *losers)
    for proposal, (survivor, *others) in batch:
        meta, reworded = _inherited(survivor, others), proposal.content != survivor.content
        if reworded:
            _, written = change.as_written(survivor)
            former = replace(written, id=digest("former", survivor.id, written.content), meta={})
            placement.archive(change, Retirement(former, "merged", survivor.id))
        if reworded or meta:
            amend(change, survivor, proposal.content if reworded else None, meta)


_ASK_TO_MERGE = Operation("merge", TWO_OR_MORE, partial(_ask_to_merge, "merge"))
MERGE = Step("merge", _merge, _find_merges, operation=_ASK_TO_MERGE, removes_entries=True, editable=True)
REWORD = Step(
    "reword", _merge, operation=Operation("reword", range(1, 2), partial(_ask_to_merge, "reword")), editable=True
)
