"""What to add to one prompt: entries and earlier talk that bear on it and are new to this conversation, or nothing."""

from collections.abc import Mapping

from ..core import limits, validation
from ..core.vocabulary import IMPORTS_COMMITS
from ..core.wrappers import strip_injected
from ..messages import N_
from ..results import Context
from ..session import Session
from ..text.prose import has_cue, says_only
from .answers import LONGEST_REQUEST, answers
from .injection import Injector
from .readers import for_agent

_AS_GOOD = 0.7


def _resumed(session: Session, prompt: str, conversation: str, injector: Injector) -> Context:
    """The answer to a prompt that only asks to go on. A bare "continue" is about the work in hand, and gets none."""
    if has_cue(prompt, "RESUME", "past"):
        from .unfinished import add_unfinished

        add_unfinished(session, conversation, injector, prompt)
    return injector.finish(prompt)


_RECALLED = N_("Memory that may bear on this request, the latest first. It is background; the request overrides it.")


def query_in(prompt: str) -> str:
    """People put the request before or after what they paste."""
    text, half = strip_injected(prompt).encode(errors="replace").decode(), limits.QUERY_CHARS // 2 - 1
    return text if len(text) <= limits.QUERY_CHARS else f"{text[:half]}\n{text[-half:]}"


def recall_for_prompt(
    session: Session,
    prompt: str,
    conversation: str = "",
    top_k: int | None = None,
    budget: int | None = None,
    threshold: float | None = None,
    similarities: Mapping[str, float] | None = None,
) -> Context:
    session, settings = for_agent(session, conversation), session.settings
    top_k = validation.whole("top_k", settings.top_k if top_k is None else top_k, 1, limits.RECALL_HITS)
    threshold = validation.number("threshold", settings.recall_threshold if threshold is None else threshold)
    injector, query = Injector(session, "prompt", conversation, budget), query_in(prompt)
    if has_cue(query[:LONGEST_REQUEST], "RESUME", "work") and says_only(query, "work", "past"):
        return _resumed(session, query, conversation, injector)
    units = answers(session, query, top_k, threshold, similarities)
    if units and threshold and units[0].is_known(injector.given):
        # The conversation has the best answer. What is left would only be given because there is room.
        units = [unit for unit in units if unit.score >= _AS_GOOD * units[0].score]
    if query and (session.has_conversations or session.workspace.database.get(IMPORTS_COMMITS)):
        from .earlier import for_prompt

        if earlier := for_prompt(session, query, conversation, threshold, [unit.lead for unit in units]):
            both = Injector(session, "prompt", conversation, budget)
            # It may have an old value, so the best answer since then stands beside it, even if the brief had that.
            both.given -= {unit.lead.id for unit in units[:1] if earlier.may_be_overturned_by(unit.lead)}
            both.add_units(_RECALLED, units, share=0.5)
            if both.add(*earlier.lines(session, both.room, both.given | injector.given)):
                return both.finish(query)
    injector.add_units(_RECALLED, units)
    return injector.finish(query)
