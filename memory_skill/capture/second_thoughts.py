"""A message that takes back what the user had asked to be kept in the one before."""

from typing import NamedTuple

from ..conversations.user_text import own_lines
from ..text import lexicon
from ..text.cues import Sentence, asks, join, plain, size, split, whole
from ..text.sameness import restates
from ..text.standing import substance, without_lead_in
from ..text.statements import filler_terms, key_terms
from ..text.support import NUMBER, numbers_in

WITHDRAWN, CORRECTED, DOUBTED = "withdrawn", "corrected", "doubted"

_CUES = ("WITHDRAWS", "TAKES_BACK", "HESITATES")
_OPENING = 3  # sentences
_LONGEST = 40  # words
_BARE = 3  # words beside the cue
_MOST_OF_IT = 0.6


class TakeBack(NamedTuple):
    kind: str
    """Only a plain order withdraws or corrects. Other wording casts doubt."""
    old: str
    new: str
    """What is said in its place, if anything."""


def without_cues(text: str) -> str:
    rest = plain(text)
    for cue in _CUES:
        rest = lexicon.pattern(cue).sub(" ", rest).strip(" ,.!，。！")
    return rest


def _opening(text: str) -> list[Sentence]:
    parts = [without_lead_in(part) for part in split(own_lines(text))[:_OPENING] if not (asks(part) or part.listed)]
    while parts and size(join(parts)) > _LONGEST:
        parts.pop()
    return parts


def has_second_thoughts(text: str) -> bool:
    """By its words, or because it is little but a number."""
    said = whole(join(_opening(text)))
    is_number = bool(numbers_in(said.text)) and substance(said) <= 2 and not said.has("ORDER")
    return (is_number or any(map(said.has, _CUES))) and not (said.has("ADDS") or said.has("STANDS_BY"))


def _with_other_number(note: str, rest: str) -> str:
    """The note with its one number changed, if the correction adds nothing else, such as another unit."""
    own, new = NUMBER.findall(note), numbers_in(rest) - numbers_in(note)
    reworded = NUMBER.sub(min(new), note) if len(own) == len(new) == 1 else ""
    return "" if key_terms(rest) - filler_terms() - key_terms(f"{note} {reworded}") else reworded


def taken_back(text: str, before: str, kept: list[str]) -> list[TakeBack]:
    """`kept` are the notes from the message `before`, and `text` has second thoughts."""
    parts = _opening(text)
    said = whole(join(parts))
    rest = whole(without_cues(said.text))
    words, numbers = key_terms(rest.text) - filler_terms(), numbers_in(rest.text)
    is_plain, is_bare = said.has("WITHDRAWS") or said.has("TAKES_BACK"), substance(rest) <= _BARE
    is_task = rest.has("ORDER") or rest.has("NEXT_TASK")
    # After a message that also set a task, "never mind" may be about the task.
    is_all = sum(map(size, kept)) >= _MOST_OF_IT * size(before)
    found = []
    for note in (note for note in kept if not (words and restates(note, rest.text))):
        shared = len(words & key_terms(note))
        has_other_number = bool(numbers_in(note) and numbers - numbers_in(note))
        if is_plain:
            is_meant = bool(shared) or has_other_number or (is_all and is_bare)
        elif has_other_number:
            is_meant = bool(shared) or (is_bare and not is_task)
        else:
            is_meant = 2 * shared >= max(len(words), 1)
        if not is_meant:
            continue
        is_order = is_plain and is_all and len(kept) == 1
        if reworded := _with_other_number(note, rest.text):
            found.append(TakeBack(CORRECTED if is_order else DOUBTED, note, reworded))
        elif is_order and said.has("WITHDRAWS"):
            telling = [part for part in parts if without_cues(part.text)]
            found.append(TakeBack(WITHDRAWN, note, join(telling) if shared else ""))
        else:
            found.append(TakeBack(DOUBTED, note, said.text))
    return found
