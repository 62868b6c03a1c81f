"""Steps that send an entry to the archive: it no longer holds, or a newer one contradicts it."""

from ...change import Change
from ...core.entry import LOG, Entry, with_label
from ...core.errors import InvalidInput
from ...entries import placement
from ...entries.edit import amend
from ...entries.placement import Retirement
from ...messages import N_, tr
from ...results import JsonLike, Proposal
from ...search.graph import contradictions
from ...text.dates import ordinal
from ...text.inference import is_finished
from ...text.prose import shorten
from ...text.support import reverses
from ..proposals import propose
from .distil import MANY, checked_text, drawn_from
from .lift import add_within_budget
from .record import MOVABLE, Batch, Operation, Step, Survey, any_sources, is_curated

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
    """Age proves nothing, so no plan has these. Logs are history, and only their tasks grow old."""
    proposals = []
    for entry in (entry for entry in survey.live if entry.shape in MOVABLE and not (entry.pinned or entry.draft)):
        seen, is_task = max(entry.date or "", entry.last_seen or ""), entry.type == "task"
        age = ordinal(survey.session.today) - ordinal(seen) if seen and (is_task or entry.kind != LOG) else 0
        if age > (_TASK_DAYS if is_task else _OTHER_DAYS):
            reason = tr("Not mentioned for {} days. Accept to retire the entry; reject to keep it.", age)
            state = "finished" if is_task else "stale"
            proposals.append(propose("retire", [entry], reason, needs_review=True, state=state, aged="yes"))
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
    operation=Operation("retire", range(1, MANY), _ask_to_retire),
    removes_entries=True,
)


def _contradiction(entries: list[Entry], asked: JsonLike, reason: str) -> Proposal:
    """The last entry overturns the others."""
    if asked.get("content") and any(entry.kind != LOG for entry in entries[:-1]):
        return propose("contradiction", entries, reason, checked_text(entries, asked), needs_review=True, worded="yes")
    return propose("contradiction", entries, reason, " <> ".join(entry.content for entry in entries), needs_review=True)


def _ask_to_supersede(entries: list[Entry], asked: JsonLike, reason: str) -> Proposal:
    """A task's own fix leaves its symptoms and causes true, and they are what finds the fix next time."""
    *older, newer = entries
    if later := [e.id for e in older if e.kind == newer.kind == LOG and (e.date or "") > (newer.date or "9")]:
        raise InvalidInput(tr("{} is later than {}. Put the note that holds now last", later[0], newer.id))
    if newer.outdated_by in {entry.id for entry in older}:
        raise InvalidInput(tr("{} seems to overturn {}. Put the note that holds now last", newer.outdated_by, newer.id))
    if isinstance(content := asked.get("content"), str) and reverses(newer.content, content):
        raise InvalidInput(tr("the text says the opposite of {}", newer.id))
    if newer.kind == LOG and placement.title_of(newer):
        older = [entry for entry in older if (entry.path, entry.heading) != (newer.path, newer.heading)]
    if not older:
        raise InvalidInput(tr("its entries are one task's story, which stays true"))
    return _contradiction([*older, newer], asked, reason)


def _find_contradictions(survey: Survey) -> list[Proposal]:
    reason = tr("They disagree. Accept to let the second supersede the first; reject to keep both.")
    return [
        _contradiction([older, newer], {}, reason)
        for older, newer in contradictions(survey.session.view)
        if older.scope == newer.scope == survey.space.scope
        and newer.trusted
        and older.id not in newer.labels("updates")
    ]


def _supersede(change: Change, batch: Batch) -> None:
    for proposal, (*older, newer) in batch:
        # One entry may supersede several, so its metadata is taken from the draft.
        meta = change.as_written(newer)[1].meta
        for entry in older:
            meta = meta | with_label(meta, "supersedes", entry.id)
        marked = [label for label in meta.get("outdates", "").split(",") if label not in proposal.sources]
        newer = amend(change, newer, None, {"supersedes": meta["supersedes"], "outdates": ",".join(marked)})
        placement.retire(change, *(Retirement(entry, "superseded") for entry in older))
        if (lasting := next((entry for entry in older if entry.kind != LOG), None)) and not newer.private:
            if "worded" in proposal.options:
                note = drawn_from(change, proposal.content, lasting.type, [newer])
                add_within_budget(change, [(note, placement.title_of(lasting))])
            elif newer.kind == LOG:
                long_term = change.long_term(newer.scope)
                long_term.remove(*long_term.find(newer.id))
                add_within_budget(change, [(newer, "")])
                placement.note_lifted(change, newer.scope, {newer.id})


_ASK_TO_SUPERSEDE = Operation("supersede", range(2, MANY), _ask_to_supersede, changes=lambda entries: entries[:-1])
CONTRADICTION = Step(
    "contradiction", _supersede, _find_contradictions, operation=_ASK_TO_SUPERSEDE, urgent=True, guesses=True
)
