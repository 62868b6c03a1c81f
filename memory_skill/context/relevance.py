"""Whether a prompt is about anything in memory. Ranking always has a best hit; this says if it is worth showing."""

from __future__ import annotations

from ..search.ranking import Ranking


def relevance(ranking: Ranking, number: int) -> float:
    """From 0 to 1."""
    return 1.0
