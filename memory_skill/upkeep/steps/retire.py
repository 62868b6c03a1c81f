"""Steps that send an entry to the archive: it no longer holds, or a newer one contradicts it."""

from ...change import Change
from ...core.entry import LOG, Entry, with_label
from ...core.results import Proposal
from ...entries import placement
from ...entries.edit import amend
from ...entries.placement import Retirement
from ...language.inference import is_finished
from ...search.graph import contradictions
from ..proposals import propose
from .record import MOVABLE, Batch, Operation, Step, Survey, is_curated, unchanged

_REASONS = {
    "superseded": "A newer entry supersedes it.",
    "expired": "Its expiry date has passed.",
    "struck": "It is marked as no longer true.",
    "finished": "The task is finished.",
}


def _find_retired(survey: Survey) -> list[Proposal]:
    proposals = []
    for entry in survey.entries:
        state = entry.state or ("finished" if entry.type == "task" and is_finished(entry.content) else "")
        movable = is_curated(entry) and entry.shape in MOVABLE and not entry.pinned
        if state in _REASONS and movable and survey.may_change(entry):
            proposals.append(propose("retire", [entry], _REASONS[state], state=state))
    retired = {proposal.sources[0] for proposal in survey.still_open(proposals)}
    survey.live = [entry for entry in survey.live if entry.id not in retired]
    return proposals


def _retire(change: Change, batch: Batch) -> None:
    placement.retire(change, *(Retirement(entry, proposal.options["state"]) for proposal, (entry,) in batch))


def _ask_to_retire(entries: list[Entry], _: object, reason: str) -> Proposal:
    return propose("retire", entries, reason, needs_review=True, state="finished")


RETIRE = Step(
    "retire",
    _retire,
    _find_retired,
    sources=lambda session, proposal: unchanged(proposal, session.view.many(proposal.sources), must_be_live=False),
    operation=Operation("retire", range(1, 2), _ask_to_retire),
    removes_entries=True,
)


def _contradiction(entries: list[Entry], _: object, reason: str) -> Proposal:
    return propose("contradiction", entries, reason, " <> ".join(entry.content for entry in entries), needs_review=True)


def _find_contradictions(survey: Survey) -> list[Proposal]:
    reason = "They disagree. Accept to let the second supersede the first; reject to keep both."
    return [
        _contradiction([older, newer], None, reason)
        for older, newer in contradictions(survey.session.view)
        if older.scope == newer.scope == survey.space.scope and newer.trusted
    ]


def _supersede(change: Change, batch: Batch) -> None:
    for _, (older, newer) in batch:
        # One entry may supersede several, so its metadata is taken from the draft.
        meta = with_label(change.as_written(newer)[1].meta, "supersedes", older.id)
        newer = amend(change, newer, None, {**meta, "outdates": ""})
        placement.retire(change, Retirement(older, "superseded"))
        if older.kind != LOG and newer.kind == LOG and not newer.private:
            long_term = change.long_term(newer.scope)
            long_term.remove(*long_term.find(newer.id))
            placement.add_lasting(long_term, [newer])


CONTRADICTION = Step(
    "contradiction", _supersede, _find_contradictions, operation=Operation("supersede", range(2, 3), _contradiction)
)
