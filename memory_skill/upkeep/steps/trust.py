"""The step by which text from a tool or a group chat becomes the owner's."""

from ...change import Change
from ...entries.edit import amend
from ...messages import N_, named, tr
from ...results import Proposal
from ..proposals import propose
from .record import Batch, Step, Survey


def _find(survey: Survey) -> list[Proposal]:
    reason = N_("It came from a {}, not from the owner. Accept to use it as the owner's.")
    untrusted = [entry for entry in survey.live if not entry.trusted and not entry.draft]
    return [propose("trust", [entry], tr(reason, named(entry.origin)), needs_review=True) for entry in untrusted]


def _trust(change: Change, batch: Batch) -> None:
    for proposal, (entry,) in batch:
        amend(change, entry, None if proposal.content == entry.content else proposal.content, {"origin": ""})


TRUST = Step("trust", _trust, _find, editable=True)
