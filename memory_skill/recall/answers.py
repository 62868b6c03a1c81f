"""Finding the units that answer a prompt, or explain an error."""

from collections.abc import Callable, Mapping

from ..core.entry import LOG
from ..core.vocabulary import STANDING_TYPES
from ..search.recall import rank
from ..session import Session
from ..text import roles
from ..text.patterns import lazy
from .excerpts import Unit, units_of
from .relevance import Evidence

_PATH_OR_IDENTIFIER = lazy(r"(?a)(?<![\w./-])[\w.-]{2,60}(?:/[\w./-]{0,60}|_\w{1,60}|\.[a-z]{2,4}\b)")
LONGEST_REQUEST = 300
_NEARLY_AS_GOOD = 0.35
_ERROR_CANDIDATES, _EXPLANATIONS = 8, 3
_SPARE_UNITS, _HITS_PER_UNIT = 4, 3


def _evidence_for(
    session: Session,
    query: str,
    most: int,
    similarities: Mapping[str, float] | None,
    only: Callable[[Unit], bool] | None = None,
) -> Evidence | None:
    if not (query and session.index.totals["entries"]):
        return None
    found, ranking = rank(session, query, _HITS_PER_UNIT * (most + _SPARE_UNITS), similarities=similarities)
    units = list(filter(only, units_of(session.view, found, most + _SPARE_UNITS)))
    return Evidence(session.index, ranking, units) if units else None


def _tells(unit: Unit) -> bool:
    """A list of changes explains nothing, and nor does an open task."""
    is_told = unit.has(*roles.TROUBLE, roles.CAUTION) or any(entry.shape == "paragraph" for entry in unit.entries)
    is_lasting = unit.lead.kind != LOG or unit.lead.type in STANDING_TYPES
    return unit.lead.type != "task" and (is_told or is_lasting or not unit.lead.in_task)


def explanations(session: Session, output: str, threshold: float, only_failures: bool = False) -> list[Unit]:
    """Of the error in a program's output, if it was seen before."""
    from ..text.failures import message_in, quotes

    def is_quoted(unit: Unit) -> bool:
        return any(quotes(entry.content, output) for entry in unit.entries)

    def may_explain(unit: Unit) -> bool:
        return _tells(unit) or is_quoted(unit)

    message = message_in(output, only_failures)
    if not (evidence := _evidence_for(session, message, _ERROR_CANDIDATES, {}, may_explain)):
        return []
    quoting = list(filter(is_quoted, evidence.units))
    if quoting or evidence.likelihood(of_error=True) < threshold:
        return quoting[:_EXPLANATIONS]
    best = evidence.units[:_EXPLANATIONS]
    # A distilled note repeats its source's words, which then seem less rare. Found together, the two make up for that.
    found = {entry.id for unit in best for entry in unit.entries}
    least = best[0].score - _NEARLY_AS_GOOD
    return [unit for unit in best if unit.score >= least or found.intersection(unit.lead.labels("references"))]


def answers(session: Session, query: str, most: int, threshold: float, close: Mapping[str, float] | None) -> list[Unit]:
    evidence = _evidence_for(session, query, most, close)
    if not evidence or not threshold or evidence.likelihood() >= threshold:
        return evidence.answers() if evidence else []
    # What is pasted drowns the request, and may be an error that was seen before.
    if len(lines := query.split("\n")) > 2:
        if known := explanations(session, query, threshold, only_failures=True):
            return known
        for request in (line for line in (lines[-1], lines[0]) if len(line) <= LONGEST_REQUEST):
            if (own := _evidence_for(session, request, most, {})) and own.likelihood() >= threshold:
                return own.answers()
    # A rule about the very path or identifier that the prompt names matters, however little else they share.
    named, rules = _PATH_OR_IDENTIFIER.findall(query), [u for u in evidence.units if u.lead.type in STANDING_TYPES]
    return [unit for unit in rules if any(name in unit.lead.content for name in named)]
