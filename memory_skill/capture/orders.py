"""What the rules make of a user's message: plain orders to remember, and the rule that nominates drafts.

Whatever is in doubt becomes a draft, which nobody is given unasked. Meaning is the judge's to decide.
"""

from collections.abc import Iterator
from itertools import takewhile

from ..conversations.messages import prose_of, without_lead_in
from ..core import limits
from ..core.vocabulary import GUESS
from ..entries.store import Note
from ..text import lexicon
from ..text.prose import INTRODUCES, Sentence, asks, join, size, split, whole

_FEWEST_WORDS = 2
_LONGEST_SENTENCE = 600
_MOST_SENTENCES = 60
_MOST_DRAFTS = 3


def _sentences(prose: str) -> list[Sentence]:
    """A message's sentences. Of a very long one, only those at its ends."""
    found = split(prose)
    return list(map(without_lead_in, found if len(found) <= _MOST_SENTENCES else found[:10] + found[-10:]))


def _pointed_at(text: str, parts: list[Sentence], place: int) -> str:
    """What a bare "remember this" means: the rest of the message, code included, or else what came before it."""
    rest = text.partition(parts[place].text)[2].strip()
    is_ahead = parts[place].text.endswith((":", "：")) or not place
    return rest if is_ahead else join(parts[:place])


def _starts_anew(sentence: Sentence) -> bool:
    """Whether a sentence is a question, a task or an order of its own."""
    return asks(sentence) or any(map(sentence.has, ("ORDER", "REMEMBER", "HENCEFORTH", "NOT_PLAIN")))


def _ordered(text: str, parts: list[Sentence], place: int) -> str:
    """The words that a sentence orders to be remembered, with the list, reason or exception that follows it."""
    order = parts[place]
    if size(lexicon.pattern("REMEMBER").sub(" ", order.plain)) <= _FEWEST_WORDS - order.has("REMEMBER_PREFIX"):
        return _pointed_at(text, parts, place)
    prefix = order.find("REMEMBER_PREFIX")
    said = order.after(prefix.end()) if prefix else order
    if order.text.endswith((":", "：")):
        return said.text + text.partition(order.text)[2].rstrip()
    paragraph = text.partition(order.text)[2].partition("\n\n")[0]
    goes_on = takewhile(lambda part: part.text in paragraph and not _starts_anew(part), parts[place + 1 :])
    last = [order, *goes_on][-1]
    return said.text + ("" if last is order else paragraph[: paragraph.index(last.text) + len(last.text)])


def _note(content: str, is_plain: bool, memory_type: str = "") -> Note:
    meta = {"type": memory_type, "importance": "" if memory_type else "0.8"} if is_plain else {"draft": GUESS}
    said = whole(content)
    if said.has("ALL_PROJECTS"):
        meta["general"] = "yes"
    elif said.has("FIRST_PERSON"):
        meta["visibility"] = "private"
    return Note(content[: limits.ENTRY_CHARS], meta, gated=True)


def _notes(text: str) -> Iterator[Note]:
    prose = prose_of(text)
    parts = _sentences(prose)
    # What follows a colon or a blank line may be somebody else's text.
    is_own, opening = not whole(prose).has("ROLE_PLAY"), prose.partition("\n\n")[0]
    taken = ""
    for place, part in enumerate(parts):
        if part.text in taken or asks(part) or len(part.text) > _LONGEST_SENTENCE:
            is_own = is_own and not INTRODUCES.search(part.plain)
            continue
        order = part.find("REMEMBER") or part.find("HENCEFORTH")
        content = _ordered(text, parts, place) if order else ""
        if order and size(content) >= _FEWEST_WORDS:
            is_introduced = INTRODUCES.search(part.plain[: order.start() + 1])
            is_placed = part.text in opening or (order.start() == 0 and part.has("REMEMBER_PREFIX") and is_own)
            is_plain = is_own and is_placed and not is_introduced and not part.has("NOT_PLAIN")
            yield _note(content, is_plain, "" if part.has("REMEMBER") else "convention")
            taken += f"{part.text}\n{content}\n"
            continue
        if part.has("NOMINATES") and size(part.text) > _FEWEST_WORDS and not part.has("DO_NOT_REMEMBER"):
            yield _note(part.text, is_plain=False)
        is_own = is_own and not INTRODUCES.search(part.plain)


def notes_in(text: str, with_drafts: bool) -> list[Note]:
    """The plain orders in a user's message, and if they are wanted a few drafts."""
    notes = list(_notes(text))
    drafts = [note for note in notes if "draft" in note.meta]
    return [note for note in notes if note not in drafts] + (drafts[:_MOST_DRAFTS] if with_drafts else [])
