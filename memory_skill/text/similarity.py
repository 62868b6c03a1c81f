"""How alike two texts are letter by letter. A score only nominates a pair."""

from rapidfuzz import fuzz

from .terms import fold


def spelling(first: str, second: str) -> float:
    """From 0 to 1, whatever the order of their words."""
    return fuzz.token_sort_ratio(fold(first).casefold(), fold(second).casefold()) / 100
