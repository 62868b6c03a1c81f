"""The gate that asks a model. The model proposes; everything that it says is checked here."""

from typing import Any

from ..core import fields, limits
from ..core.entry import Entry
from ..core.errors import ModelError
from ..core.turns import Turn
from ..core.vocabulary import IDENTITY_TYPES, TYPES
from ..entries.dedup import nearest
from ..entries.store import Note
from ..language import lexicon, sameness
from ..language.dates import parse_day
from ..language.inference import infer_type
from ..language.patterns import lazy
from ..language.prose import language, sentences, shorten
from ..language.statements import key_terms
from ..session import Session

_KNOWN_ENTRIES = 12
_MOST_NOTES = 12
_TURN_CHARS = 6000
_SUPPORT = 0.6
_ONLY_FROM_THE_USER = {"preference", "convention", "correction", *IDENTITY_TYPES}
_ABSOLUTE_DATE = lazy(r"\d{4}-\d\d(?:-\d\d)?|" + lexicon.source("MODEL_DATE"))
_FRAME = key_terms(" ".join(lexicon.words("MODEL_WORDS")))


def _supported_share(content: str, source: str) -> float:
    claimed = key_terms(_ABSOLUTE_DATE.sub(" ", content)) - _FRAME
    given = key_terms(source)
    # A reworded Chinese sentence keeps its words but makes new bigrams between them.
    return (
        sum(term in given or (not term.isascii() and all(c in source for c in term)) for term in claimed) / len(claimed)
        if claimed
        else 0.0
    )


def _unsupported(content: str, source: str) -> str:
    """Why the conversation does not bear the text out, if it does not."""
    invented = [
        item
        for item in sameness.missing_specifics(_ABSOLUTE_DATE.sub(" ", content), source)
        if item.lower() not in (*lexicon.words("USER_WORDS"), *source.lower().replace("-", " ").split())
    ]
    if invented:
        return f"the conversation never says {', '.join(invented[:3])}"
    if _supported_share(content, source) < _SUPPORT:
        return "the conversation does not support it"
    closest = max(sentences(source), key=lambda sentence: _supported_share(content, sentence))
    if language(closest) != language(content):
        return "it is not in the user's language"
    denied, meant = sameness.negated_terms(closest), key_terms(content) - _FRAME
    flipped = sameness.opposed(closest, content) and (
        sameness.is_negated(content) == sameness.is_negated(closest)
        or meant <= denied
        or (not denied and sameness.negated_terms(content) >= meant - {"use"})
    )
    return "it says the opposite of the conversation" if flipped else ""


def _optional_fields(item: dict[str, Any]) -> dict[str, str]:
    """A bad field is dropped; it is no reason to lose the fact."""
    importance, keywords, when, expires = (item.get(key) for key in ("importance", "keywords", "when", "expires"))
    given = [word for word in keywords if isinstance(word, str)] if isinstance(keywords, list) else []
    words = [word.replace(",", " ") for word in given if word.isprintable() and 0 < len(word.strip()) <= 40]
    is_fraction = isinstance(importance, int | float) and not isinstance(importance, bool) and 0 <= importance <= 1
    is_label = isinstance(when, str) and len(when) <= limits.LABEL_CHARS and when.isprintable()
    return fields.metadata(
        memory_type=item.get("type") if item.get("type") in TYPES else None,
        importance=importance if is_fraction else None,
        keywords=words[:8],
        condition=str(when).strip() if is_label else None,
        expires=parse_day(expires) if isinstance(expires, str) else None,
    ) | {"general": "yes" if item.get("general") is True else ""}


def _check(item: object, turns: list[Turn], known: dict[str, Entry], day: str) -> Note | str:
    """A note, or why the item is rejected."""
    content = item.get("content") if isinstance(item, dict) else None
    if not isinstance(item, dict) or not isinstance(content, str) or not 0 < len(content.strip()) <= 2000:
        return "it has no usable content"
    content = content.strip().encode(errors="replace").decode()
    action, target = item.get("action"), known.get(str(item.get("target")))
    said = "\n".join(turn.text for turn in turns)
    if target and action == "supersedes" and _supported_share(content, said) >= 0.3:
        said += f"\n{target.content}"  # the new text may keep words of the entry that it replaces
    if reason := _unsupported(content, said):
        return f"{shorten(content, 60)!r}: {reason}"
    note = Note(content, _optional_fields(item), gated=True)
    if note.meta.get("expires", day) < day:
        del note.meta["expires"]
    if _supported_share(content, "\n".join(turn.text for turn in turns if turn.role == "user")) < 0.4:
        # Only the user makes rules: the assistant may be repeating what a tool told it.
        note.meta |= {"origin": "assistant", "general": ""}
        if (note.meta.get("type") or infer_type(content)) in _ONLY_FROM_THE_USER:
            note.meta |= {"type": "insight", "importance": "0.5"}
    if target and action == "duplicate":
        claimed, has = key_terms(content) - _FRAME, key_terms(target.content)
        if len(claimed - has) <= 1 and len(claimed) <= len(has) and sameness.compatible(target.content, content):
            note.duplicate_of = target.id
    elif target and action == "supersedes" and (note.meta.get("origin") != "assistant" or target.origin == "assistant"):
        note.supersedes = target.id
    return note


def judge(session: Session, turns: list[Turn], context: list[Turn], day: str) -> tuple[list[Note], list[str]]:
    """The notes that pass, and the reasons for those that do not. Raises ModelError when nothing is usable."""
    nearby = [
        entry
        for turn in reversed(turns)
        for entry in nearest(session, turn.text, 6)
        if not entry.private and entry.trusted
    ]
    known = {entry.id: entry for entry in nearby[:_KNOWN_ENTRIES]}

    def shown(group: list[Turn]) -> list[dict[str, str]]:
        half = _TURN_CHARS // 2
        return [
            {"role": role, "content": text if len(text) <= _TURN_CHARS else f"{text[:half]}\n…\n{text[-half:]}"}
            for role, text in group
        ]

    data = {
        "today": day,
        "existing": [{"id": entry.id, "content": shorten(entry.content, 300)} for entry in known.values()],
        "earlier": shown(context),
        "conversation": shown(turns),
    }
    items = session.ask("gate", data, "memories")
    checked = [_check(item, context + turns, known, day) for item in items[:_MOST_NOTES]]
    notes = [item for item in checked if isinstance(item, Note)]
    rejected = [item for item in checked if isinstance(item, str)]
    if rejected and not notes:
        raise ModelError(f"the model's answer was rejected: {rejected[0]}")
    return notes, rejected
