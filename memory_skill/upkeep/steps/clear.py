"""The step that clears out what an earlier rule gate wrote into the shared files on a guess."""

from ...capture import rule_gate
from ...capture.queue import Seen
from ...change import Change
from ...conversations.messages import Turn
from ...core.entry import PROJECT, RETIRED, Entry
from ...entries.edit import forget_in
from ...messages import N_, tr
from ...results import Proposal
from ...session import Session
from ..proposals import propose
from .record import Batch, Step

_REASON = N_("The rules once stored this on a guess; today they would not. Accept to forget it; reject to keep it.")
_ORDERED = "0.8"
"""The importance that the rules gave to what the user asked them to remember."""


def _is_guess(entry: Entry, captured: set[str]) -> bool:
    """Today's gates note the turn, a model gave keywords, and a person's edit changes the words."""
    was_gated = entry.id in captured or entry.origin == "assistant"
    if not was_gated or not entry.written_by_product or entry.meta.keys() & {"turn", "keywords", "tags", "pinned"}:
        return False
    notes = [] if entry.origin == "assistant" else rule_gate.judge([Turn("user", entry.content)], [])[0]
    return entry.meta.get("importance") != _ORDERED and all("draft" in note.meta for note in notes)


def offers(session: Session) -> list[Proposal]:
    captured = {entry_id for ids in Seen(session.workspace.state).ids.values() for entry_id in ids}
    gated = [e for e in session.view.without_turn(PROJECT) if e.kind != RETIRED and _is_guess(e, captured)]
    return [propose("clear", [entry], tr(_REASON), needs_review=True) for entry in gated]


def _clear(change: Change, batch: Batch) -> None:
    forget_in(change, [entry for _, (entry,) in batch])


CLEAR = Step("clear", _clear, lambda survey: offers(survey.session) if survey.space.scope == PROJECT else [])
