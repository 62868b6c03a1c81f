"""The gate that asks a model. The model proposes; everything that it says is checked here."""

from __future__ import annotations

import json
from functools import lru_cache
from typing import Any

from ..core import fields, limits
from ..core.entry import Entry
from ..core.errors import ModelError
from ..core.turns import Turn
from ..core.vocabulary import IDENTITY_TYPES, TYPES
from ..entries.dedup import nearest
from ..entries.store import Note
from ..index.queries import Catalog
from ..language import lexicon, sameness
from ..language.dates import parse_day
from ..language.inference import infer_type
from ..language.patterns import lazy
from ..language.prose import language, sentences, shorten
from ..language.statements import key_terms
from ..models.chat import ChatModel, EndpointModel, ask
from ..models.replies import list_in
from ..storage.paths import template_text

_KNOWN_ENTRIES = 12
_MOST_NOTES = 12
_TURN_CHARS = 6000
_SUPPORT = 0.6
_ABSOLUTE_DATE = lazy(r"\d{4}-\d\d(?:-\d\d)?|" + lexicon.source("MODEL_DATE"))
_FRAME = key_terms(" ".join(lexicon.words("MODEL_WORDS")))
# An endpoint remembers which options its server refused.
_endpoint = lru_cache(maxsize=2)(EndpointModel)


def chat_model(catalog: Catalog) -> ChatModel | None:
    settings = catalog.workspace.settings
    if not settings.llm_model:
        return catalog.chat_model
    return _endpoint(settings.llm_model, settings.llm_base_url, settings.llm_api_key, settings.llm_timeout)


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
    words = (
        [
            word.replace(",", " ")
            for word in keywords
            if isinstance(word, str) and word.isprintable() and 0 < len(word.strip()) <= 40
        ]
        if isinstance(keywords, list)
        else []
    )
    return fields.metadata(
        memory_type=item.get("type") if item.get("type") in TYPES else None,
        importance=importance
        if isinstance(importance, int | float) and not isinstance(importance, bool) and 0 <= importance <= 1
        else None,
        keywords=words[:8],
        condition=when.strip()
        if isinstance(when, str) and len(when) <= limits.LABEL_CHARS and when.isprintable()
        else None,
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
    if reason := _unsupported(
        content,
        f"{said}\n{target.content}"
        if target and action == "supersedes" and _supported_share(content, said) >= 0.3
        else said,
    ):
        return f"{shorten(content, 60)!r}: {reason}"
    note = Note(content, _optional_fields(item), gated=True)
    if note.meta.get("expires", day) < day:
        del note.meta["expires"]
    if _supported_share(content, "\n".join(turn.text for turn in turns if turn.role == "user")) < 0.4:
        # Only the user makes rules: the assistant may be repeating what a tool told it.
        note.meta |= {"origin": "assistant", "general": ""}
        if (note.meta.get("type") or infer_type(content)) in {
            "preference",
            "convention",
            "correction",
            *IDENTITY_TYPES,
        }:
            note.meta |= {"type": "insight", "importance": "0.5"}
    if target and action == "duplicate":
        adds_little = len(key_terms(content) - key_terms(target.content) - _FRAME) <= 1
        note.duplicate_of = (
            target.id
            if adds_little
            and len(key_terms(content) - _FRAME) <= len(key_terms(target.content))
            and sameness.compatible(target.content, content)
            else None
        )
    elif target and action == "supersedes" and (note.meta.get("origin") != "assistant" or target.origin == "assistant"):
        note.supersedes = target.id
    return note


def judge(
    catalog: Catalog, model: ChatModel, turns: list[Turn], context: list[Turn], day: str
) -> tuple[list[Note], list[str]]:
    """The notes that pass, and the reasons for those that do not. Raises ModelError when nothing is usable."""
    nearby = [
        entry
        for turn in reversed(turns)
        for entry in nearest(catalog, turn.text, 6)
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
    items = list_in(ask(model, template_text("prompts/gate.md"), json.dumps(data, ensure_ascii=False)), "memories")
    checked = [_check(item, context + turns, known, day) for item in items[:_MOST_NOTES]]
    notes, rejected = (
        [item for item in checked if isinstance(item, Note)],
        [item for item in checked if isinstance(item, str)],
    )
    if rejected and not notes:
        raise ModelError(f"the model's answer was rejected: {rejected[0]}")
    return notes, rejected
