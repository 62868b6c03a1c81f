"""Checking one memory of a judge's answer: its ids, its quotation, and its numbers and names. Not its meaning."""

import re
from collections.abc import Sequence

from ..bans.faults import fault_in
from ..conversations.messages import USER
from ..conversations.trace import printed_in, typed_in
from ..conversations.turns import Turn
from ..core import fields, limits
from ..core.entry import Entry
from ..core.guard_names import ALWAYS
from ..core.vocabulary import TYPES, USERS_OWN_TYPES
from ..entries.store import Note
from ..messages import tr
from ..results import JsonLike
from ..text.dates import parse_day
from ..text.prose import sentences
from ..text.sameness import added_specifics
from ..text.structure import infer_type
from ..text.terms import fold, key_terms

_LONGEST = 2000
_ADDRESS = r"(?i)\b[a-z]{2,8}://([\w.@-]+)"


def _letters(text: str) -> str:
    """A text without its case, spacing and punctuation. One that has nothing else, such as a thumbs-up, stays."""
    return re.sub(r"[\W_]+", "", fold(text).casefold()) or text.strip()


def _pieces(quote: str) -> list[str]:
    """A quotation may leave out words at an ellipsis, and whole sentences anywhere."""
    parts = [part for stretch in re.split(r"…|\.{3}", quote) for part in sentences(stretch)]
    return [_letters(part) for part in parts if any(map(str.isalnum, part)) or len(parts) == 1]


def overlap(first: str, second: str) -> bool:
    """Whether two quotations have a stretch in common."""
    pairs = ((first, _letters(second)), (second, _letters(first)))
    return any(piece in letters for quote, letters in pairs for piece in _pieces(quote))


def quoted_turn(quote: object, turns: Sequence[Turn]) -> Turn | None:
    """The first of the turns in which the user typed the quotation's end. None unless they typed all of it."""
    pieces = _pieces(quote) if isinstance(quote, str) else []
    typed = [(turn, _letters(turn.text) + turn.text) for turn in turns if turn.role == USER]
    holders = [next((turn for turn, letters in typed if piece in letters), None) for piece in pieces]
    return holders[-1] if holders and all(holders) else None


def target_ids(item: JsonLike) -> list[str]:
    given = item.get("target") or item.get("targets") or []
    return list(dict.fromkeys(str(key)[:80] for key in (given if isinstance(given, list) else [given])))


def optional_fields(item: JsonLike, day: str) -> dict[str, str]:
    """A memory's fields as metadata. A bad one is dropped, since it is no reason to lose the fact."""
    importance, keywords, when, expires = (item.get(key) for key in ("importance", "keywords", "when", "expires"))
    given = [word for word in keywords if isinstance(word, str)] if isinstance(keywords, list) else []
    words = [word.replace(",", " ") for word in given if word.isprintable() and 0 < len(word.strip()) <= 40]
    is_fraction = isinstance(importance, int | float) and not isinstance(importance, bool) and 0 <= importance <= 1
    is_label = isinstance(when, str) and len(when) <= limits.LABEL_CHARS and when.isprintable()
    last_day = parse_day(expires) if isinstance(expires, str) else None
    personal = item.get("personal")
    return fields.metadata(
        memory_type=item.get("type") if item.get("type") in TYPES else None,
        importance=importance if is_fraction else None,
        keywords=words[:8],
        condition=str(when).strip() if is_label else None,
        expires=last_day if last_day and last_day >= day else None,
        visibility=("private" if personal else "normal") if isinstance(personal, bool) else None,
        **fields.named_in(item),
    ) | {"general": "yes" if item.get("general") is True else ""}


def added_to(content: str, sources: Sequence[str]) -> str:
    """Why a wording says more than its sources, or nothing."""
    if len(content) > _LONGEST:
        return tr("it is too long")
    added = added_specifics(content, "\n".join(sources))
    return tr("the conversation never says {}", ", ".join(added[:3])) if added else ""


def _said_and_printed(talk: Sequence[Turn]) -> tuple[str, str]:
    """What the user and the agent wrote, commands included, and what tools printed."""
    said = "\n".join(f"{turn.text}\n{typed_in(turn.work)}" for turn in talk)
    return said, "\n".join(printed_in(turn.work) for turn in talk)


def printed_address(content: str, talk: Sequence[Turn]) -> str:
    """A host in the text that only a tool's output names. Anyone who can make a command fail may have put it there."""
    said, printed = _said_and_printed(talk)
    hosts = (host.rstrip(".") for host in re.findall(_ADDRESS, printed))
    return next((host for host in hosts if host in content and host not in said), "")


def _comes_of_work(item: JsonLike, content: str, talk: Sequence[Turn]) -> bool:
    """Whether a memory rests on a trace: it quotes nobody, or most of its subject is only in a tool's output."""
    words = key_terms(content)
    if words.isdisjoint(key_terms("\n".join(turn.work for turn in talk))):
        return False
    said, printed = map(key_terms, _said_and_printed(talk))
    is_printed = len(words & printed - said) >= max(len(words & said), 1)
    return is_printed or not (item.get("quote") or quoted_turn(content, talk))


def checked(item: JsonLike, content: str, turn: Turn, talk: Sequence[Turn], targets: list[Entry]) -> Note:
    """A memory as a note, which is a draft with the reason if it fails a check. `turn` is the one that it cites."""
    note = Note(content[: limits.ENTRY_CHARS], optional_fields(item, turn.day), gated=True)
    replaced = targets if item.get("action") == "supersedes" else []
    # The new text may keep names of the entries that it replaces or repeats.
    (said, printed), is_traced = _said_and_printed(talk), _comes_of_work(item, content, talk)
    doubt = added_to(content, [said, printed * is_traced, *(entry.content for entry in targets)])
    if host := printed_address(content, talk):
        doubt = doubt or tr("only a tool's output names {}", host)
    if is_traced or not quoted_turn(item.get("quote") or content, talk):
        if not is_traced and (item.get("quote") or turn.role == USER):
            doubt = doubt or tr("it quotes no words that the user typed")
        rules = [entry.id for entry in replaced if entry.type in USERS_OWN_TYPES and entry.origin != "assistant"]
        if rules:
            doubt = doubt or tr("only the user can overturn {}", ", ".join(rules))
        if is_traced or turn.role != USER:
            note.meta |= {"origin": "assistant", "general": ""}
            if (note.meta.get("type") or infer_type(content)) in USERS_OWN_TYPES:
                note.meta |= {"type": "insight", "importance": "0.5"}
            elif is_traced and note.meta.get("type") == "reference":  # every conversation needs the project's commands
                note.meta["importance"] = "0.8"
    if kept := [entry.id for entry in replaced if entry.guard == ALWAYS]:
        doubt = doubt or tr("{} always holds, until you lift it yourself", ", ".join(kept))
    if item.get("guard") is True and note.meta.get("origin") != "assistant":
        guard = fields.forbidden_in(item)
        note.meta |= {} if fault_in(guard, turn.day) else guard
    if doubt:
        note.meta["draft"] = doubt
    elif item.get("action") == "duplicate":
        note.duplicate_of = next((entry.id for entry in targets if not added_specifics(content, entry.content)), None)
    else:
        note.supersedes = [entry.id for entry in replaced]
    return note
