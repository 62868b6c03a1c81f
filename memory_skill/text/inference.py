"""The type and importance of an entry that states neither, from its heading and wording."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile

from . import lexicon
from .patterns import lazy, simplified
from .roles import has_lapsed, warns

IMPORTANCE = {
    "identity_core": 0.9, "personality_trait": 0.8, "correction": 0.8, "preference": 0.8, "convention": 0.8,
    "lesson": 0.7, "decision": 0.7, "strategy": 0.7, "insight": 0.6, "task": 0.4, "conversation": 0.3,
}  # fmt: skip

TYPE_ALIASES: dict[str, str] = lexicon.table("TYPE_ALIASES")

# When several types match, the first named here wins.
_HEADINGS = {
    name: lazy(f"(?:{lexicon.source('TYPE_HEADINGS', name)})(?:{lexicon.source('TITLE_ENDING')})?$")
    for name in ("task", "preference", "convention", "decision", "lesson", "correction", "identity_core", "reference")
}
_WORDING = {
    name: lazy(lexicon.source("TYPE_WORDING", name))
    for name in ("task", "correction", "lesson", "preference", "decision", "convention")
}
_WORDING_HINTS = lexicon.hints("TYPE_HINTS", "TYPE_WORDING")
_STRESSED = lexicon.pattern("IMPORTANT")
_RETIRED = lazy(r"^\W{0,4}~~[^~]+~~\W{0,3}$|" + lexicon.source("RETIRED"))
_RETIRED_HINTS = ("~~", *lexicon.hints("RETIRED_HINTS", "RETIRED"))
_FINISHED = lazy(r"(?i)^(?:\[x\] |✅)|" + lexicon.source("FINISHED"))
_OPENING = 240
_ASIDE = lazy(r"[(（\[【][^()（）]{0,80}[)）\]】]|\d{4}-\d\d-\d\d|\d\d?:\d\d")
_TITLE_JOINT = lazy(r"[:：&/—–|·]| - |" + lexicon.source("TITLE_JOINT"))
_ORNAMENT = lazy(r"^[\W\d_]+|[\W\d_]+$")
_WORK_TITLE = lexicon.pattern("WORK_TITLE")
_WORK_REPORT = lexicon.pattern("WORK_REPORT")
_PAST_TENSE = lexicon.pattern("PAST_TENSE")


@lru_cache(maxsize=4096)
def heading_type(heading: str) -> str | None:
    """The type of which the heading titles a list: "Lint rules" does, "Lint rules cleanup" and "Fix lint rules" not."""
    parts = [_ORNAMENT.sub("", part) for part in _TITLE_JOINT.split(_ASIDE.sub("", heading.casefold()))]
    titles = list(takewhile(lambda part: not _WORK_TITLE.search(part), parts))
    found = next((name for name, pattern in _HEADINGS.items() if any(map(pattern.search, titles))), None)
    # "Lessons: fix the build" names where they come from; "Lint rules: cleanup" names what was worked on.
    return found if titles == parts or found in ("lesson", "decision", "task") else None


def reports_work(content: str) -> bool:
    return bool(_WORK_REPORT.match(content[:_OPENING].casefold()))


def tells_of_work(content: str, memory_type: str) -> bool:
    """For a log's line, where any past tense is a report unless it also warns. A decision is told in the past too."""
    rest, verbs = _PAST_TENSE.subn(" ", content.casefold(), 1) if len(content) <= _OPENING else ("", 0)
    return reports_work(content) or (bool(verbs) and memory_type != "decision" and not warns(rest))


def _suggested_type(content: str, heading: Sequence[str]) -> str:
    for title in reversed(heading):
        if found := heading_type(title):
            return found
    opening = simplified(content[:_OPENING]).partition("\n")[0].casefold()
    if not any(map(opening.__contains__, _WORDING_HINTS)):
        return "fact"
    return next((name for name, pattern in _WORDING.items() if pattern.search(opening)), "fact")


def infer_type(content: str, heading: Sequence[str] = ()) -> str:
    found = _suggested_type(content, heading)
    is_rule = found in ("convention", "preference")
    return "fact" if is_rule and (reports_work(content) or has_lapsed(heading)) else found


def infer_importance(memory_type: str, content: str, heading: Sequence[str] = ()) -> float:
    stressed = _STRESSED.search(" ".join([*heading[-2:], content[:16]]).casefold())
    return round(IMPORTANCE.get(memory_type, 0.5) + (0.1 if stressed else 0), 2)


def retired_in_prose(text: str) -> bool:
    return any(map(text.__contains__, _RETIRED_HINTS)) and bool(_RETIRED.search(text.partition("\n")[0][:2000]))


def is_finished(content: str) -> bool:
    return bool(_FINISHED.search(content[:_OPENING]))
