"""Steps that ask whether an entry holds: it may be outdated or contradicted, or may come from a tool or a group."""

from ...change import Change
from ...core.entry import LOG, PROJECT, Entry, with_label
from ...core.errors import Conflict
from ...core.vocabulary import STANDING_TYPES
from ...entries import placement
from ...entries.edit import amend
from ...entries.placement import Retirement
from ...files import records
from ...index.instructions import instructions_of
from ...messages import N_, named, tr
from ...recall.bullets import newer_than
from ...results import JsonLike, Proposal
from ...search.graph import contradictions
from ...session import Session
from ...text.dates import ordinal
from ...text.prose import shorten
from ...text.structure import is_finished
from .. import citations
from ..proposals import propose
from .budget import add_within_budget
from .distil import checked_text, drawn_from
from .record import (
    MOVABLE,
    ONE_OR_MORE,
    TWO_OR_MORE,
    Batch,
    Operation,
    Step,
    Survey,
    any_sources,
    is_curated,
    live_sources,
)

_TASK_DAYS, _OTHER_DAYS = 30, 365
_REASONS = {
    "superseded": N_("A newer entry supersedes it."),
    "expired": N_("Its expiry date has passed."),
    "struck": N_("It is marked as no longer true."),
    "finished": N_("The task is finished."),
}


def _find_retired(survey: Survey) -> list[Proposal]:
    proposals = []
    for entry in survey.entries:
        state = entry.state or ("finished" if entry.type == "task" and is_finished(entry.content) else "")
        movable = is_curated(entry) and entry.shape in MOVABLE and not entry.pinned
        if state in _REASONS and movable and survey.may_change(entry):
            proposals.append(propose("retire", [entry], tr(_REASONS[state]), state=state))
    retired = {proposal.sources[0] for proposal in survey.still_open(proposals)}
    survey.live = [entry for entry in survey.live if entry.id not in retired]
    return proposals


def find_aged(survey: Survey) -> list[Proposal]:
    """Proposals to retire old tasks and old long-term entries. Age proves nothing, so no plan has these."""
    proposals = []
    for entry in (entry for entry in survey.live if entry.shape in MOVABLE and not (entry.pinned or entry.draft)):
        seen, is_task = max(entry.date or "", entry.last_seen or ""), entry.type == "task"
        age = ordinal(survey.session.today) - ordinal(seen) if seen and (is_task or entry.kind != LOG) else 0
        if age > (_TASK_DAYS if is_task else _OTHER_DAYS):
            reason = tr("Not mentioned for {} days.", age)
            proposals.append(propose("retire", [entry], reason, needs_review=True, state="stale", aged="yes"))
    return proposals


def _retire(change: Change, batch: Batch) -> None:
    placement.retire(change, *(Retirement(entry, p.options["state"]) for p, entries in batch for entry in entries))


def _ask_to_retire(entries: list[Entry], _: JsonLike, reason: str) -> Proposal:
    content = " | ".join(shorten(entry.content, 200) for entry in entries)
    return propose("retire", entries, reason, content, needs_review=True, state="finished")


RETIRE = Step(
    "retire",
    _retire,
    _find_retired,
    sources=any_sources,
    operation=Operation("retire", ONE_OR_MORE, _ask_to_retire),
    removes_entries=True,
)


def _ask_to_supersede(entries: list[Entry], asked: JsonLike, reason: str) -> Proposal:
    """A proposal that the last entry supersede the others. New text takes the place of a long-term one."""
    if asked.get("content") and any(entry.kind != LOG for entry in entries[:-1]):
        return propose("contradiction", entries, reason, checked_text(entries, asked["content"]), True, worded="yes")
    return propose("contradiction", entries, reason, " <> ".join(entry.content for entry in entries), needs_review=True)


def _find_contradictions(survey: Survey) -> list[Proposal]:
    """Proposals for the pairs that a mark or a relation in the files sets against each other."""
    reason = tr("They disagree.")
    return [
        _ask_to_supersede([older, newer], {}, reason)
        for older, newer in contradictions(survey.session.view)
        if older.scope == newer.scope == survey.space.scope
        and newer.trusted
        and newer.id not in survey.session.view.unmerged
        and older.id not in newer.labels("updates")
    ]


def _with_ids(meta: dict[str, str], key: str, entries: list[Entry]) -> str:
    """One list of the metadata, with these entries' ids added."""
    for entry in entries:
        meta = with_label(meta, key, entry.id)
    return meta[key]


def _supersede(change: Change, batch: Batch) -> None:
    for proposal, (*older, newer) in batch:
        # One entry may supersede several, so its metadata is taken from the draft.
        meta = change.as_written(newer)[1].meta
        marked = [label for label in meta.get("outdates", "").split(",") if label not in proposal.sources]
        links = {"supersedes": _with_ids(meta, "supersedes", older), "outdates": ",".join(marked)}
        newer = amend(change, newer, None, links)
        placement.retire(change, *(Retirement(entry, "superseded") for entry in older))
        lasting = next((entry for entry in older if entry.kind != LOG), None)
        last = newer_than(change.view, change.view.get(newer.id))  # the newer one may be overturned in its turn
        if lasting and last:
            _take_place(change, change.as_written(last)[1])
        elif lasting and "worded" in proposal.options and not newer.private:
            note = drawn_from(change, proposal.content, lasting.type, [newer])
            add_within_budget(change, [(note, placement.title_of(lasting))])
        elif lasting:
            _take_place(change, newer)


def _take_place(change: Change, entry: Entry) -> None:
    """Lift a log's entry, as it has ended a long-term one."""
    if entry.kind == LOG and not entry.private:
        long_term = change.long_term(entry.scope)
        long_term.remove(*long_term.find(entry.id))
        add_within_budget(change, [(entry, "")])
        placement.note_lifted(change, entry.scope, {entry.id})


def _still_marked(session: Session, proposal: Proposal) -> list[Entry]:
    """The proposal's entries. Raises Conflict if the judge's mark has lapsed, or rests on work that is not merged."""
    *older, newer = entries = live_sources(session, proposal)
    if newer.id in session.view.unmerged:
        raise Conflict(tr("{} is about work on a branch that is not merged.", newer.id))
    if "marked" in proposal.options and not all(entry.outdated_by for entry in older):
        raise Conflict(tr("{} changed since this was proposed.", ", ".join(proposal.sources)))
    return entries


_ASK_TO_SUPERSEDE = Operation("supersede", TWO_OR_MORE, _ask_to_supersede, changes=lambda entries: entries[:-1])
CONTRADICTION = Step(
    "contradiction",
    _supersede,
    _find_contradictions,
    _still_marked,
    operation=_ASK_TO_SUPERSEDE,
    urgent=True,
    guesses=True,
)


def _ask_to_mark_outdated(entries: list[Entry], _: JsonLike, reason: str) -> Proposal:
    content = " <> ".join(shorten(entry.content, 200) for entry in entries)
    return propose("outdated", entries, reason, content, needs_review=True)


def _mark_outdated(change: Change, batch: Batch) -> None:
    """Write on the last entry that it outdates the others. With `updates` beside it, `compact` does not ask again."""
    for _, (*older, newer) in batch:
        meta = change.as_written(newer)[1].meta
        amend(change, newer, None, {key: _with_ids(meta, key, older) for key in ("outdates", "updates")})


_ASK_TO_MARK = Operation("outdated", TWO_OR_MORE, _ask_to_mark_outdated, changes=lambda _: [])
OUTDATED = Step("outdated", _mark_outdated, sources=_still_marked, operation=_ASK_TO_MARK, urgent=True)


def _is_worth_asking(entry: Entry) -> bool:
    """Whether the entry claims to hold today. A log's other lines were true of their day, so a mark is enough."""
    is_lasting = entry.kind != LOG or entry.pinned or entry.written_by_product or entry.type in STANDING_TYPES
    return is_lasting and entry.trusted and entry.shape != "summary"


def _about_names(stale: citations.Stale) -> Proposal:
    entry, names = stale
    content, facts = entry.content, []
    for name, went in sorted(names.items(), key=lambda item: -len(item[0])):
        facts.append(
            tr("{} was renamed in {}, and is now {}.", name, went.commit[:7], went.new)
            if went.new
            else tr("{} was removed in {}.", name, went.commit[:7])
        )
        content = citations.mention(name).sub(went.new.replace("\\", r"\\"), content)
    is_mended = all(went.new for went in names.values())
    mended = {"worded": "yes"} if is_mended else {}
    return propose(records.STALE, [entry], " ".join(facts[:5]), content if is_mended else "", True, **mended)


def _noted(survey: Survey, kind: str, asked: list[tuple[Entry, Proposal]]) -> list[Proposal]:
    """Record which proposal asks about each entry, so that rejecting it removes the entry's mark."""
    survey.session.view.findings.save(kind, {records.key_of(entry): proposal.id for entry, proposal in asked})
    return [proposal for _, proposal in asked]


def _may_ask(survey: Survey) -> bool:
    """Whether this plan asks about marks. Unattended upkeep plans twice, and only its second plan does."""
    return survey.space.scope == PROJECT and not survey.only_own


def _find_stale(survey: Survey) -> list[Proposal]:
    if not _may_ask(survey):
        return []
    open_to_ask = {entry.id for entry in survey.live if _is_worth_asking(entry)}
    found = [stale for stale in citations.look_up(survey.session) if stale[0].id in open_to_ask]
    return _noted(survey, records.STALE, [(stale[0], _about_names(stale)) for stale in found])


def _find_disagreements(survey: Survey) -> list[Proposal]:
    if not _may_ask(survey):
        return []
    asked = []
    for entry in (entry for entry in survey.live if entry.disagrees_with and _is_worth_asking(entry)):
        rival = instructions_of(survey.session.index).conflicting(entry)
        if rival:
            reason = tr('{}:{} says "{}".', rival.file, rival.line, shorten(rival.text, 160))
            asked.append((entry, propose(records.DISAGREES, [entry], reason, needs_review=True)))
    return _noted(survey, records.DISAGREES, asked)


def _mend_or_retire(change: Change, batch: Batch) -> None:
    for proposal, (entry,) in batch:
        if proposal.content != entry.content:
            amend(change, entry, proposal.content, {"conflicts": ""})
    placement.retire(change, *(Retirement(entry, "stale") for p, (entry,) in batch if p.content == entry.content))


STALE = Step(records.STALE, _mend_or_retire, _find_stale, editable=True, urgent=True, guesses=True)
DISAGREES = Step(records.DISAGREES, _mend_or_retire, _find_disagreements, editable=True, urgent=True, guesses=True)


def _ask_to_mark_conflict(entries: list[Entry], asked: JsonLike, reason: str) -> Proposal:
    return propose("conflicts", entries, reason, line=str(asked.get("line")))


def _find_conflict_marks(survey: Survey) -> list[Proposal]:
    """The judge's marks that are not written yet. A mark changes no words, so it needs no review."""
    allowed = {entry.id for entry in survey.live if survey.may_change(entry)}
    return [p for p in survey.queue.pending.values() if p.kind == "conflicts" and allowed.issuperset(p.sources)]


def _mark_conflicts(change: Change, batch: Batch) -> None:
    """Write on each entry the id of the instruction line that it is at odds with."""
    for proposal, entries in batch:
        for entry in entries:
            amend(change, entry, None, {"conflicts": proposal.options["line"]})


_ASK_TO_MARK_CONFLICT = Operation("conflicts", ONE_OR_MORE, _ask_to_mark_conflict, changes=lambda _: [])
CONFLICTS = Step("conflicts", _mark_conflicts, _find_conflict_marks, operation=_ASK_TO_MARK_CONFLICT)


def _find_untrusted(survey: Survey) -> list[Proposal]:
    reason = N_("It came from a {}, not from the owner.")
    untrusted = [entry for entry in survey.live if not entry.trusted and not entry.draft]
    return [propose("trust", [entry], tr(reason, named(entry.origin)), needs_review=True) for entry in untrusted]


def _trust(change: Change, batch: Batch) -> None:
    for proposal, (entry,) in batch:
        amend(change, entry, None if proposal.content == entry.content else proposal.content, {"origin": ""})


TRUST = Step("trust", _trust, _find_untrusted, editable=True)
