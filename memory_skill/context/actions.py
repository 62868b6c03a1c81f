"""What to say between prompts: the rules and pitfalls for a tool call, and the cause and fix of a known error."""

from collections.abc import Sequence

from ..core.calls import Call
from ..core.entry import LOG
from ..core.results import Context
from ..language.terms import terms
from ..session import Session
from .excerpts import units_of
from .giving import Giving
from .prompt import explanations

_MOST_UNITS = 3


def recall_for_call(
    session: Session, files: Sequence[str], command: str, conversation: str, budget: int | None
) -> Context:
    giving, call = (
        Giving(session, "call", conversation, budget),
        Call(str(session.workspace.project.root), files, command),
    )
    triggers = session.view.triggered_by(call)
    entries = session.view.numbered(triggers)
    # The surest first; then what people keep up, and then the latest.
    order = sorted(entries, key=lambda n: (triggers[n][0], entries[n].kind != LOG, entries[n].date or "", n))[::-1]
    found = [(session.view.find(entries[n].id), 0.2 * triggers[n][0], n) for n in order]
    units = units_of(session.view, ((entry, score, n) for entry, score, n in found if entry), _MOST_UNITS)
    for unit in units:
        unit.why = triggers[unit.number][1]
        unit.weigh(dict.fromkeys(terms(unit.why), 1.0))
    giving.add_units("before_call", units)
    return giving.finish()


def recall_for_error(session: Session, error: str, conversation: str, budget: int | None) -> Context:
    giving = Giving(session, "error", conversation, budget)
    giving.add_units("seen_before", explanations(session, error, session.settings.recall_threshold))
    return giving.finish()
