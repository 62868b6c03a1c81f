"""Finding the units that answer a prompt or explain an error, and deciding whether any does."""

from collections.abc import Callable, Mapping
from itertools import accumulate

from ..core.entry import LOG
from ..core.vocabulary import STANDING_TYPES
from ..search.recall import rank
from ..session import Session
from ..text import structure
from ..text.patterns import lazy
from .excerpts import Unit, units_of
from .relevance import Evidence

_PATH_OR_IDENTIFIER = lazy(r"(?a)(?<![\w./-])[\w.-]{2,60}(?:/[\w./-]{0,60}|_\w{1,60}|\.[a-z]{2,4}\b)")
LONGEST_REQUEST = 300
_CANDIDATES, _HITS_PER_UNIT = 12, 3
_SURE_ENOUGH = 0.93
"""Answers are added until it is this likely that the right one is among them."""
_FEW = 2
"""So many answers suffice for an error, and wherever the judge has studied the notes."""


def _evidence(
    session: Session,
    query: str,
    similarities: Mapping[str, float] | None,
    most: int = _CANDIDATES,
    only: Callable[[Unit], bool] | None = None,
) -> Evidence | None:
    if not (query and session.index.totals["entries"]):
        return None
    found, ranking = rank(session, query, _HITS_PER_UNIT * most, similarities=similarities)
    units = list(filter(only, units_of(session.view, found, most)))
    return Evidence(session.view, ranking, units) if units else None


def _good(evidence: Evidence | None, threshold: float, of_error: bool = False) -> list[Unit]:
    """The few units that are worth giving. With no threshold, all are."""
    if not evidence or evidence.likelihood(of_error) < threshold:
        return []
    units = evidence.units[:_FEW] if threshold and evidence.is_studied else evidence.units
    sure = accumulate((unit.score for unit in units), initial=0.0)
    return [unit for unit, so_far in zip(units, sure, strict=False) if so_far < _SURE_ENOUGH or not threshold]


def _may_explain(unit: Unit) -> bool:
    """Whether a unit may explain an error. A list of changes does not, and nor does an open task."""
    is_told = unit.has(*structure.TROUBLE, structure.CAUTION) or any(e.shape == "paragraph" for e in unit.entries)
    is_lasting = unit.lead.kind != LOG or unit.lead.type in STANDING_TYPES
    return bool(unit.cues) or (unit.lead.type != "task" and (is_told or is_lasting or not unit.lead.in_task))


def explanations(session: Session, output: str, threshold: float, only_failures: bool = False) -> list[Unit]:
    """The units that explain the error in a program's output, if it was seen before."""
    from ..text.failures import message_in, prints, quotes

    def is_quoted(unit: Unit) -> bool:
        is_cued = any(prints(output, error) for cue in unit.cues for error in cue.errors)
        return is_cued or any(quotes(entry.content, output) for entry in unit.entries)

    message = message_in(output, only_failures)
    evidence = _evidence(session, message, {}, only=lambda unit: _may_explain(unit) or is_quoted(unit))
    quoting = list(filter(is_quoted, evidence.units)) if evidence else []
    return (quoting or _good(evidence, threshold, of_error=True))[:_FEW]


def answers(session: Session, query: str, most: int, threshold: float, close: Mapping[str, float] | None) -> list[Unit]:
    """The units that answer a prompt, the best first. Most prompts have none."""
    evidence = _evidence(session, query, close, max(most, _CANDIDATES))
    if not evidence:
        return []
    if good := _good(evidence, threshold):
        return good[:most]
    # What is pasted drowns the request, and may be an error that was seen before.
    if len(lines := query.split("\n")) > 2:
        if known := explanations(session, query, threshold, only_failures=True):
            return known[:most]
        for request in (line for line in (lines[-1], lines[0]) if len(line) <= LONGEST_REQUEST):
            if good := _good(_evidence(session, request, {}), threshold):
                return good[:most]
    # A rule about the very path or identifier that the prompt names matters, however little else they share.
    named, rules = _PATH_OR_IDENTIFIER.findall(query), [u for u in evidence.units if u.lead.type in STANDING_TYPES]
    return [unit for unit in rules if any(name in unit.lead.content for name in named)][:most]
