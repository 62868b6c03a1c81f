"""What to add to one prompt: a few relevant entries that this conversation has not been given, or nothing."""

from collections.abc import Mapping

from ..core import limits, validation
from ..core.injection import CLOSE, OPEN, strip_injected
from ..core.results import Context, Hit
from ..search.recall import rank
from ..session import Session
from .bullets import bullet, phrases_for, topic_of
from .conversations import given_to, set_given
from .relevance import relevant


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
    settings = session.settings
    top_k = validation.whole("top_k", settings.top_k if top_k is None else top_k, 1, limits.RECALL_HITS)
    room = validation.whole("budget", settings.recall_budget if budget is None else budget, 200)
    threshold = validation.number("threshold", settings.recall_threshold if threshold is None else threshold)
    query = query_in(prompt)
    if not query or not session.index.totals["entries"]:
        return Context(text="", hits=[])
    given = given_to(session.workspace.state, conversation) if conversation else set()
    found, ranking = rank(session, query, top_k + 5, similarities=similarities)
    usable = [item for item in found if item[0].trusted and item[0].state in ("", "conflicted")][:top_k]
    chosen = [item[:2] for item in relevant(session.index, usable, ranking, threshold) if item[0].id not in given]
    say = phrases_for(session, [entry for entry, _ in chosen])
    lines, hits = [OPEN, say("recalled")], []
    room -= len("\n".join([*lines, CLOSE]))
    for position, (entry, value) in enumerate(chosen):
        prefix = f"{topic}: " if (topic := topic_of(entry.heading, 40)) else ""
        # One long entry may take half of what is left, unless it is the last.
        share = room if position + 1 == len(chosen) else room // 2
        line = bullet(entry, say, max(share - len(prefix) - 60, 60), prefix=prefix)
        if len(line) < room:
            lines.append(line)
            hits.append(Hit.of(entry, value))
            room -= len(line) + 1
    if hits and conversation:
        set_given(session.workspace.state, conversation, given | {hit.id for hit in hits})
    return Context(text="\n".join([*lines, CLOSE]) if hits else "", hits=hits)
