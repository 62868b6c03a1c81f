"""What is saved when a host is about to lose a conversation's context."""

from __future__ import annotations

from ..capture.pipeline import capture, withheld_turns
from ..core.results import Outcome
from ..core.turns import read_turns
from ..index.queries import Catalog
from ..language.prose import shorten
from . import checkpoints

_LAST_TURNS = 6
_TURN_CHARS = {"user": 300, "assistant": 700}


def hand_over(catalog: Catalog, messages: object, conversation: str) -> list[Outcome]:
    outcomes = capture(catalog, messages, conversation, flush=True) if catalog.workspace.settings.auto_capture else []
    catalog.refresh()
    turns = read_turns(messages)
    withheld = withheld_turns(turns)
    last = [turn for n, turn in enumerate(turns) if n not in withheld][-_LAST_TURNS:]
    if last and catalog.workspace.project.exists and not catalog.shared:
        description = "\n".join(f"- {role}: {shorten(text, _TURN_CHARS[role])}" for role, text in last)
        checkpoints.save(catalog, checkpoints.ROLLING, description, None, rolling=True)
    return outcomes
