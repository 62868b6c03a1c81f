"""What to say between prompts: the rules and pitfalls for a tool call, and the cause and fix of a known error."""

from collections import Counter
from collections.abc import Sequence

from ..core.calls import NEAR, Call
from ..core.entry import LOG
from ..messages import N_
from ..results import Context
from ..session import Session
from ..text.terms import terms
from .answers import explanations
from .excerpts import Unit, units_of
from .injection import Injector
from .readers import for_agent

_BEFORE_CALL = N_("Memory about this file or command. It is background; the request overrides it.")
_SEEN_BEFORE = N_("Memory of a failure like this one. Check that it is the same before applying the fix.")
_MOST_UNITS, _MOST_READ = 3, 200
_STEP = 0.2


def recall_for_call(
    session: Session, files: Sequence[str], command: str, conversation: str, budget: int | None
) -> Context:
    session = for_agent(session, conversation)
    injector, view = Injector(session, "call", conversation, budget), session.view
    triggers = view.triggered_by(Call(str(session.workspace.project.root), files, command))
    lines = view.numbered(sorted(triggers, key=lambda number: (triggers[number][:2], number))[-_MOST_READ:])
    # A lifted entry speaks for its line in the log.
    lines = {n: entry for n, entry in lines.items() if view.number_of(entry.id) == n or not entry.meta}
    # The surest first; then what people keep up, and then the latest.
    order = sorted(lines, key=lambda n: (triggers[n][:2], lines[n].kind != LOG, lines[n].date or "", n), reverse=True)
    found = ((entry, _STEP * triggers[n][0], n) for n in order if (entry := view.find(lines[n].id)))
    units: list[Unit] = []
    # The logs have places of their own, or notes that tidying wrote would push out the pitfalls that it left there.
    places, taken = Counter[bool](), Counter[bool]()
    for unit in units_of(view, found, 4 * _MOST_UNITS):
        strength, _, unit.why = triggers[unit.number]
        unit.weigh(dict.fromkeys(terms(unit.why), 1.0))
        places[is_logged := unit.lead.kind == LOG] += 1
        # A warning that found no room comes with the next call. A mere neighbour of one does not.
        is_due = not unit.is_known(injector.given) and (places[is_logged] <= _MOST_UNITS or strength > NEAR)
        if is_due and taken[is_logged] < _MOST_UNITS:
            taken[is_logged] += 1
            units.append(unit)
    injector.add_units(_BEFORE_CALL, units)
    return injector.finish()


def recall_for_error(session: Session, error: str, conversation: str, budget: int | None) -> Context:
    session = for_agent(session, conversation)
    injector = Injector(session, "error", conversation, budget)
    injector.add_units(_SEEN_BEFORE, units := explanations(session, error, session.settings.recall_threshold))
    if not units and session.has_conversations:
        from .earlier import for_error

        if earlier := for_error(session, error, conversation):
            injector.add(*earlier.lines(session, injector.room, injector.given))
    return injector.finish()
