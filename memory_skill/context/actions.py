"""What to say between prompts: the rules and pitfalls for a tool call, and the cause and fix of a known error."""

from collections.abc import Sequence

from ..core.calls import NEAR, Call
from ..core.entry import LOG
from ..core.results import Context
from ..language.terms import terms
from ..session import Session
from .answers import explanations
from .excerpts import units_of
from .giving import Giving

_MOST_UNITS, _MOST_READ = 3, 200
_STEP = 0.2


def recall_for_call(
    session: Session, files: Sequence[str], command: str, conversation: str, budget: int | None
) -> Context:
    giving, view = Giving(session, "call", conversation, budget), session.view
    triggers = view.triggered_by(Call(str(session.workspace.project.root), files, command))
    lines = view.numbered(sorted(triggers, key=lambda number: (triggers[number][0], number))[-_MOST_READ:])
    # A lifted entry speaks for its line in the log.
    lines = {n: entry for n, entry in lines.items() if view.number_of(entry.id) == n or not entry.meta}
    # The surest first; then what people keep up, and then the latest.
    order = sorted(lines, key=lambda n: (triggers[n][0], lines[n].kind != LOG, lines[n].date or "", n), reverse=True)
    found = ((entry, _STEP * triggers[n][0], n) for n in order if (entry := view.find(lines[n].id)))
    units = []
    for place, unit in enumerate(units_of(view, found, 3 * _MOST_UNITS)):
        strength, unit.why = triggers[unit.number]
        unit.weigh(dict.fromkeys(terms(unit.why), 1.0))
        # A warning that found no room comes with the next call. A mere neighbour of one does not.
        if not unit.is_known(giving.given) and (place < _MOST_UNITS or strength > NEAR):
            units.append(unit)
    giving.add_units("before_call", units[:_MOST_UNITS])
    return giving.finish()


def recall_for_error(session: Session, error: str, conversation: str, budget: int | None) -> Context:
    giving = Giving(session, "error", conversation, budget)
    giving.add_units("seen_before", explanations(session, error, session.settings.recall_threshold))
    return giving.finish()
