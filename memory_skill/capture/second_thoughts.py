"""A message that takes back what the user had asked to be kept in the one before."""

from ..language import lexicon
from ..language.cues import Sentence, asks, join, size, split
from ..language.sameness import restates
from ..language.standing import substance, without_lead_in
from ..language.statements import filler_terms, key_terms
from ..language.support import numbers_in
from .typed import own_lines

_OPENING = 3  # sentences
_LONGEST = 40  # words
_BARE = 3  # words beside the cue
_MOST_OF_IT = 0.6


def _opening(text: str) -> Sentence | None:
    parts = [without_lead_in(part) for part in split(own_lines(text))[:_OPENING] if not (asks(part) or part.listed)]
    while parts and size(join(parts)) > _LONGEST:
        parts.pop()
    return Sentence(join(parts), " ".join(part.plain for part in parts)) if parts else None


def _without_cues(said: Sentence) -> Sentence:
    rest = lexicon.pattern("TAKES_BACK").sub(" ", lexicon.pattern("HESITATES").sub("", said.plain)).strip()
    return Sentence(rest, rest)


def has_second_thoughts(text: str) -> bool:
    """By its words, or because it is little but a number."""
    if not (said := _opening(text)) or said.has("ADDS") or said.has("STANDS_BY"):
        return False
    is_number = bool(numbers_in(said.text)) and substance(said) <= 2 and not said.has("ORDER")
    return is_number or said.has("TAKES_BACK") or said.has("HESITATES")


def taken_back(text: str, before: str, kept: list[str]) -> tuple[str, list[str]]:
    """The words that do so, and which of `kept`, the notes from the message `before`, they are about."""
    if not (said := _opening(text)) or not has_second_thoughts(text):
        return "", []
    rest, is_plain = _without_cues(said), said.has("TAKES_BACK")
    words, numbers = key_terms(rest.text) - filler_terms(), numbers_in(rest.text)
    is_task, is_bare = rest.has("ORDER") or rest.has("NEXT_TASK"), substance(rest) <= _BARE
    # After a message that also set a task, "never mind" may be about the task.
    is_all = sum(map(size, kept)) >= _MOST_OF_IT * size(before)

    def is_meant(note: str) -> bool:
        shared = len(words & key_terms(note))
        has_other_number = bool(numbers_in(note) and numbers - numbers_in(note))
        if words and restates(note, rest.text):
            return False
        if is_plain:
            return bool(shared) or has_other_number or (is_all and is_bare)
        if has_other_number:
            return bool(shared) or (is_bare and not is_task)
        return 2 * shared >= max(len(words), 1)

    return said.text, list(filter(is_meant, kept))
