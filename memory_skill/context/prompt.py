"""What to add to one prompt: a few relevant entries that this conversation has not been given, or nothing."""

from __future__ import annotations

from collections.abc import Mapping

from ..core import limits, validation
from ..core.injection import CLOSE, OPEN, strip_injected
from ..core.results import Hit, Result
from ..index.queries import Catalog
from ..search.recall import rank
from .conversations import given_to, set_given
from .phrases import bullet, phrases_for, topic_of
from .relevance import relevant


def query_in(prompt: str) -> str:
    """People put the request before or after what they paste."""
    text, half = strip_injected(prompt).encode(errors="replace").decode(), limits.QUERY_CHARS // 2 - 1
    return text if len(text) <= limits.QUERY_CHARS else f"{text[:half]}\n{text[-half:]}"


def recall_for_prompt(
    catalog: Catalog,
    prompt: str,
    conversation: str = "",
    top_k: int | None = None,
    budget: int | None = None,
    threshold: float | None = None,
    similarities: Mapping[str, float] | None = None,
) -> Result:
    settings = catalog.workspace.settings
    top_k = validation.whole("top_k", settings.top_k if top_k is None else top_k, 1, limits.RECALL_HITS)
    room = validation.whole("budget", settings.recall_budget if budget is None else budget, 200)
    threshold = validation.number("threshold", settings.recall_threshold if threshold is None else threshold)
    query = query_in(prompt)
    if not query or not catalog.index.totals["entries"]:
        return Result(text="", hits=[])
    given = given_to(catalog, conversation) if conversation else set()
    found, ranking = rank(catalog, query, top_k + 5, similarities=similarities)
    usable = [item for item in found if item[0].trusted and item[0].state in ("", "conflicted")][:top_k]
    chosen = [
        (entry, value) for entry, value, _ in relevant(catalog, usable, ranking, threshold) if entry.id not in given
    ]
    say = phrases_for(catalog, [entry for entry, _ in chosen])
    lines, hits = [OPEN, say("recalled")], []
    room -= len("\n".join([*lines, CLOSE]))
    for position, (entry, value) in enumerate(chosen):
        prefix = f"{topic}: " if (topic := topic_of(entry.heading, 40)) else ""
        # One long entry may take half of what is left, unless it is the last.
        line = bullet(
            entry, say, max(room // (1 if position + 1 == len(chosen) else 2) - len(prefix) - 60, 60), prefix=prefix
        )
        if len(line) < room:
            lines.append(line)
            hits.append(Hit.of(entry, value))
            room -= len(line) + 1
    if hits and conversation:
        set_given(catalog, conversation, given | {hit.id for hit in hits})
    return Result(text="\n".join([*lines, CLOSE]) if hits else "", hits=hits)
