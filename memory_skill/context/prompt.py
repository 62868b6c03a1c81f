"""What to add to one prompt: answers and quotations that bear on it and are new to this conversation, or nothing."""

import os
from collections.abc import Callable, Mapping

from ..core import limits, validation
from ..core.entry import LOG
from ..core.injection import strip_injected
from ..core.results import Context
from ..core.vocabulary import RECORD_FOLDER, STANDING_TYPES
from ..language import roles
from ..language.patterns import lazy
from ..language.prose import has_cue
from ..search.recall import rank
from ..session import Session
from .excerpts import Unit, units_of
from .giving import Giving
from .relevance import Evidence

_PATH_OR_IDENTIFIER = lazy(r"(?a)(?<![\w./-])[\w.-]{2,60}(?:/[\w./-]{0,60}|_\w{1,60}|\.[a-z]{2,4}\b)")
_LONGEST_REQUEST = 300
_NEARLY_AS_GOOD = 0.35
_ERROR_CANDIDATES, _EXPLANATIONS = 8, 3
_SPARE_UNITS, _HITS_PER_UNIT = 4, 3


def query_in(prompt: str) -> str:
    """People put the request before or after what they paste."""
    text, half = strip_injected(prompt).encode(errors="replace").decode(), limits.QUERY_CHARS // 2 - 1
    return text if len(text) <= limits.QUERY_CHARS else f"{text[:half]}\n{text[-half:]}"


def evidence_for(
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


def _may_explain(unit: Unit) -> bool:
    """A list of changes does not."""
    is_told = unit.has(*roles.TROUBLE, roles.CAUTION) or any(entry.shape == "paragraph" for entry in unit.entries)
    return is_told or unit.lead.kind != LOG or unit.lead.type in STANDING_TYPES or not unit.lead.in_task


def explanations(session: Session, output: str, threshold: float, only_failures: bool = False) -> list[Unit]:
    """Of the error in a program's output, if it was seen before."""
    from ..language.failures import message_in, quotes

    message = message_in(output, only_failures)
    if not (evidence := evidence_for(session, message, _ERROR_CANDIDATES, {}, _may_explain)):
        return []
    quoting = [unit for unit in evidence.units if any(quotes(entry.content, output) for entry in unit.entries)]
    if quoting or evidence.likelihood(of_error=True) < threshold:
        return quoting[:_EXPLANATIONS]
    return [unit for unit in evidence.units[:_EXPLANATIONS] if unit.score >= evidence.units[0].score - _NEARLY_AS_GOOD]


def _relevant(
    session: Session, query: str, most: int, threshold: float, close: Mapping[str, float] | None
) -> list[Unit]:
    evidence = evidence_for(session, query, most, close)
    if not evidence or not threshold or evidence.likelihood() >= threshold:
        return evidence.units if evidence else []
    # What is pasted drowns the request, and may be an error that was seen before.
    if len(lines := query.split("\n")) > 2:
        if known := explanations(session, query, threshold, only_failures=True):
            return known
        for request in (line for line in (lines[-1], lines[0]) if len(line) <= _LONGEST_REQUEST):
            if (own := evidence_for(session, request, most, {})) and own.likelihood() >= threshold:
                return own.units
    # A rule about the very path or identifier that the prompt names matters, however little else they share.
    named, rules = _PATH_OR_IDENTIFIER.findall(query), [u for u in evidence.units if u.lead.type in STANDING_TYPES]
    return [unit for unit in rules if any(name in unit.lead.content for name in named)]


def recall_for_prompt(
    session: Session,
    prompt: str,
    conversation: str = "",
    top_k: int | None = None,
    budget: int | None = None,
    threshold: float | None = None,
    similarities: Mapping[str, float] | None = None,
) -> Context:
    settings = session.settings
    top_k = validation.whole("top_k", settings.top_k if top_k is None else top_k, 1, limits.RECALL_HITS)
    threshold = validation.number("threshold", settings.recall_threshold if threshold is None else threshold)
    giving, query = Giving(session, "prompt", conversation, budget), query_in(prompt)
    if has_cue(query[:_LONGEST_REQUEST], "RESUME", "work"):
        from .resume import resumed

        if (answer := resumed(session, query, conversation, giving)) is not None:
            return answer
    units = _relevant(session, query, top_k, threshold, similarities)[:top_k]
    if query and settings.keep_conversations and os.path.isdir(session.workspace.state / RECORD_FOLDER):
        from .quotations import quotations, to_quote

        if matches := to_quote(session, query, conversation, threshold):
            both = Giving(session, "prompt", conversation, budget)
            # A quotation shows where things ended up, which a draft from one of its turns does not.
            both.add_units("recalled", [unit for unit in units if not unit.lead.draft], share=0.5)
            if both.add(*quotations(session, query, matches, both.room, both.given)):
                return both.finish()
    giving.add_units("recalled", units)
    return giving.finish()
