"""Checking one item of a model's answer against the conversation. Checks guard facts, not wording."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..conversations.messages import Turn
from ..conversations.user_text import own_words
from ..core import fields, limits, subjects
from ..core.entry import Entry
from ..core.vocabulary import IDENTITY_TYPES, TYPES
from ..entries.store import Note
from ..messages import tr
from ..text import sameness
from ..text.cues import asks, join, size, split
from ..text.dates import parse_day
from ..text.inference import infer_type
from ..text.patterns import lazy
from ..text.prose import language, sentences
from ..text.support import added_specifics, claims, conflicts, numbers_in, supported_share
from .pleas import to_forget

Item = Mapping[str, Any]
_CLAUSE = lazy(r"[,.;!，。；！]")
_LONGEST = 2000
_SUPPORTED, _USERS_OWN, _SAME_STATEMENT = 0.4, 0.4, 0.7
_SHORT_REPLY = 12
_ONLY_FROM_THE_USER = {"preference", "convention", "correction", *IDENTITY_TYPES}


def target_ids(item: Item) -> list[str]:
    given = item.get("target") or item.get("targets") or []
    return list(dict.fromkeys(str(key)[:80] for key in (given if isinstance(given, list) else [given])))


def targets_of(item: Item, known: Mapping[str, Entry]) -> list[Entry]:
    return [known[key] for key in target_ids(item) if key in known]


def _is_reversed(content: str, typed: list[str]) -> bool:
    """The user said just this with the opposite sense, and took nothing back afterwards."""
    said = [sentence for text in typed for sentence in sentences(text)]
    close = [n for n, sentence in enumerate(said) if supported_share(content, sentence) >= _SAME_STATEMENT]
    if not close or any(map(sameness.is_negated, said[close[-1] + 1 :])):
        return False
    last, meant = said[close[-1]], claims(content)
    denied = sameness.negated_terms(last)
    return sameness.opposed(last, content) and (
        sameness.is_negated(content) == sameness.is_negated(last)
        or meant <= denied
        or (not denied and sameness.negated_terms(content) >= meant)
    )


def _rewords(content: str, cited: Turn | None) -> bool:
    """A free rewording of a short remark keeps few of its words, so one is enough where the model names the turn."""
    return bool(cited and cited.role == "user" and supported_share(content, own_words(cited.text)))


def _unsupported(content: str, turns: Sequence[Turn], cited: Turn | None, replaced: list[Entry]) -> str:
    said = "\n".join(turn.text for turn in turns)
    # The new text may keep words of the entries that it replaces.
    source = "\n".join([said, *(entry.content for entry in replaced)])
    if invented := added_specifics(content, source):
        return tr("the conversation never says {}", ", ".join(invented[:3]))
    is_supported = supported_share(content, source) >= _SUPPORTED and supported_share(content, said)
    if not is_supported and not _rewords(content, cited):
        return tr("the conversation does not support it")
    if language(content) not in {language(part) for turn in turns for part in (turn.text, *sentences(turn.text))}:
        return tr("it is not in the user's language")
    typed = [own_words(turn.text) for turn in turns if turn.role == "user"]
    return tr("it says the opposite of the conversation") if _is_reversed(content, typed) else ""


def _was_typed(content: str, turns: Sequence[Turn], cited: Turn | None) -> bool:
    typed = "\n".join(own_words(turn.text) for turn in turns if turn.role == "user")
    stated = join([sentence for sentence in split(typed) if not asks(sentence)])
    replied = supported_share(content, "\n".join(turn.text for turn in turns if turn.role != "user"))
    if supported_share(content, stated) >= _USERS_OWN or (_rewords(content, cited) and replied < _SUPPORTED):
        return True
    # A question names the subject too, so it counts only if it also holds the names and numbers.
    return supported_share(content, typed) >= _USERS_OWN and not added_specifics(content, typed)


def _answer_to(content: str, turns: Sequence[Turn], cited: Turn | None) -> tuple[str, str] | None:
    """What the assistant proposed and the user's answer, if the content comes from such a pair."""
    talk = [own_words(turn.text) if turn.role == "user" else turn.text for turn in turns]
    for n, turn in enumerate(turns):
        is_answer = n and turn.role == "user" and turns[n - 1].role != "user" and not all(map(asks, split(talk[n])))
        is_meant = turn == cited if cited else size(talk[n]) <= _SHORT_REPLY
        if is_answer and is_meant and supported_share(content, "\n".join(talk[: n + 1])) >= _SUPPORTED:
            return talk[n - 1], talk[n]
    return None


def _turns_down(content: str, proposal: str, answer: str) -> bool:
    """A short answer says no to it, or gives another number."""
    if size(answer) > _SHORT_REPLY:
        return False
    denied, affirmed = sameness.negated_terms(answer), claims(content) - sameness.negated_terms(content)
    is_bare_no = sameness.is_negated(answer) and not claims(answer) & claims(proposal) and not numbers_in(answer)
    repeats = supported_share(content, proposal) >= _SAME_STATEMENT and not sameness.opposed(content, proposal)
    other_number = numbers_in(answer) - numbers_in(proposal) - numbers_in(content) and numbers_in(content)
    return bool(
        denied & affirmed & claims(proposal) or (repeats and (other_number or (is_bare_no and _is_all_denial(answer))))
    )


def _is_all_denial(answer: str) -> bool:
    """Unlike "no, the second one", which goes on to choose."""
    return all(map(sameness.is_negated, filter(str.strip, _CLAUSE.split(answer))))


def optional_fields(item: Item, day: str) -> dict[str, str]:
    """A bad field is dropped; it is no reason to lose the fact."""
    importance, keywords, when, expires = (item.get(key) for key in ("importance", "keywords", "when", "expires"))
    given = [word for word in keywords if isinstance(word, str)] if isinstance(keywords, list) else []
    words = [word.replace(",", " ") for word in given if word.isprintable() and 0 < len(word.strip()) <= 40]
    is_fraction = isinstance(importance, int | float) and not isinstance(importance, bool) and 0 <= importance <= 1
    is_label = isinstance(when, str) and len(when) <= limits.LABEL_CHARS and when.isprintable()
    last_day = parse_day(expires) if isinstance(expires, str) else None
    return fields.metadata(
        memory_type=item.get("type") if item.get("type") in TYPES else None,
        importance=importance if is_fraction else None,
        keywords=words[:8],
        condition=str(when).strip() if is_label else None,
        expires=last_day if last_day and last_day >= day else None,
        visibility="private" if item.get("personal") is True else None,
        **subjects.named_in(item),
    ) | {"general": "yes" if item.get("general") is True else ""}


def checked(item: Item, turns: Sequence[Turn], cited: Turn | None, known: Mapping[str, Entry], day: str) -> Note | None:
    """A note, which is a draft with the reason if it fails a check. None if the item has no text."""
    if not isinstance(content := item.get("content"), str) or not content.strip():
        return None
    content = content.strip().encode(errors="replace").decode()
    note, targets = Note(content[: limits.ENTRY_CHARS], optional_fields(item, day), gated=True), targets_of(item, known)
    is_repeat = item.get("action") == "duplicate"
    # One person's exception does not end the team's rule.
    is_personal = note.meta.get("visibility") == "private"
    replaced = [e for e in targets if item.get("action") == "supersedes" and (e.private or not is_personal)]
    if is_repeat and (same := [e for e in targets if not added_specifics(content, e.content)]):
        note.duplicate_of = None if conflicts(same[0].content, content) else same[0].id
    reason = tr("it is too long") if len(content) > _LONGEST else _unsupported(content, turns, cited, replaced)
    answered = _answer_to(content, turns, cited)
    if answered and _turns_down(content, *answered):
        reason = reason or tr("the user did not agree to it")
    if not answered and not _was_typed(content, turns, cited):
        unpasted = [own_words(turn.text) if turn.role == "user" else turn.text for turn in turns]
        if supported_share(content, "\n".join([*unpasted, *(entry.content for entry in replaced)])) < _SUPPORTED:
            reason = reason or tr("it comes from pasted text")
        rules = [entry.id for entry in replaced if entry.type in _ONLY_FROM_THE_USER and entry.origin != "assistant"]
        reason = reason or (tr("only the user can overturn {}", ", ".join(rules)) if rules else "")
        note.meta |= {"origin": "assistant", "general": ""}
        if (note.meta.get("type") or infer_type(content)) in _ONLY_FROM_THE_USER:
            note.meta |= {"type": "insight", "importance": "0.5"}
    if reason:
        note.meta["draft"], note.duplicate_of = reason, None
    else:
        note.supersedes = [entry.id for entry in replaced]
    return note


def is_taken_back(entry: Entry, turns: Sequence[Turn]) -> bool:
    """The user says much of it again, or says no to something where it is spoken of."""
    typed = "\n".join(own_words(turn.text) for turn in turns if turn.role == "user")
    is_named = supported_share(entry.content, "\n".join([typed, *(t.text for t in turns if t.role != "user")]))
    says_no = sameness.is_negated(typed) or to_forget(typed)
    return supported_share(entry.content, typed) >= _USERS_OWN or bool(is_named and says_no)
