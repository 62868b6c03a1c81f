"""How much an entry deserves a place in a small context."""

from ..text.dates import ordinal
from .entry import LOG, LONG_TERM, Entry
from .vocabulary import STANDING_TYPES

_STANDING_HALF_LIFE = 720
_HALF_LIVES = {"task": 7, "conversation": 7, "checkpoint": 7, "decision": 240, "fact": 45}
_DEFAULT_HALF_LIFE = 120
_UNDATED_FRESHNESS = 0.9
_LASTING_SHARE = 0.3
_PLACE_BONUS = {LONG_TERM: 0.15, LOG: 0.0}


def base_score(memory_type: str, importance: float, kind: str, age: int | None) -> float:
    """Importance, faded by age in days. A person who put it in MEMORY.md meant it to last."""
    half_life = _HALF_LIVES.get(
        memory_type, _STANDING_HALF_LIFE if memory_type in STANDING_TYPES else _DEFAULT_HALF_LIFE
    )
    if kind != LOG and memory_type != "task":
        half_life = _STANDING_HALF_LIFE
    freshness = _UNDATED_FRESHNESS if age is None else 0.5 ** (max(age, 0) / half_life)
    return float((importance + _PLACE_BONUS.get(kind, 0.05)) * (_LASTING_SHARE + (1 - _LASTING_SHARE) * freshness))


def score(entry: Entry, today: str) -> float:
    seen = max(entry.date or "", entry.last_seen or "")
    age = ordinal(today) - ordinal(seen) if seen else None
    value = base_score(entry.type, entry.importance, entry.kind, age) * (1 + 0.08 * min(entry.repeats, 4))
    if entry.outdated_by:
        value *= 0.6
    return round(value + entry.pinned, 4)
