"""The gate that needs no model: keep the sentences whose wording says that they last."""

import re

from ..core import limits
from ..core.turns import Turn
from ..entries.store import Note
from ..language import lexicon
from ..language.inference import infer_type
from ..language.patterns import lazy
from ..language.prose import sentences
from ..language.terms import is_ideographic, runs

_FENCED = lazy(r"(?s)```.*?(?:```|$)")
_QUOTED = lazy(r"\"[^\"\n]{8,200}\"|“[^”\n]{1,200}”|「[^」\n]{1,200}」")
_BULLET = lazy(r"^(?:[-*+]|\d{1,2}[.)])\s+|^#{1,6}\s+")
_TECHNICAL = lazy(r"\b[a-z]*\d\w*|\w[_./=-]\w|[a-z][A-Z]|\b[A-Z]{2,}|`|[A-Za-z]{2} ?[^\x00-\u303f]")
_SPECIFIC = lazy(r"`[^`]+`|\w+[./_]\w+|[a-z][A-Z]|\d")
_QUESTION = lazy(r"[?？]\W*$|" + lexicon.source("QUESTION"))
_QUESTION_ENDS = ("?", "？", *lexicon.words("QUESTION_PARTICLES"))

# A sentence is kept when the weights of its cues add up to _KEEP. Each row: weight, the type suggested, the cue.
_KEEP = 2.0
_LASTING = (
    (3.5, "convention", "FROM_NOW_ON"),
    (3.0, "preference", "PREFERENCE"),
    (3.0, "decision", "DECISION"),
    (3.0, "lesson", "LESSON"),
    (2.5, "correction", "CORRECTION"),
    (2.5, "convention", "RULE"),
    (2.0, "fact", "BACKGROUND"),
    (1.0, "", "UNIVERSAL"),
    (1.0, "", "NECESSITY"),
    (1.0, "", "DESCRIPTION"),
    (1.0, "", "PROJECT_NOUN"),
    (1.0, "", "PERSONAL"),
    (0.5, "", "EXPLANATION"),
)
_PASSING = {"TEMPORARY": 4.0, "SPECULATION": 4.0, "SMALL_TALK": 2.5}
_ORDER_PENALTY = 1.5
_LONGEST_SENTENCE = 600
_MOST_SENTENCES = 60
_SUBSTANTIAL_WORK = 22
_OUTCOME_CHARS = 600


def size(text: str) -> float:
    """Words, counting a Chinese word as a little under two characters."""
    return sum(len(run) / 1.7 if is_ideographic(run) else 1 for run in runs(text))


def _lower(text: str) -> str:
    return text.replace("’", "'").lower()


def _has(cue: str, text: str) -> bool:
    return bool(lexicon.pattern(cue).search(_lower(text)))


def _count(cue: str, text: str) -> int:
    return len(lexicon.pattern(cue).findall(_lower(text)))


def _size_without_request(text: str) -> float:
    return size(lexicon.pattern("REMEMBER").sub("", _lower(text)))


def _prose(text: str) -> list[str]:
    """Sentences without code, quotations of others and pasted output."""
    lines = [line for line in _FENCED.sub("\n", text).split("\n") if line.strip()]
    kept = [
        _BULLET.sub("", line.strip())
        for line in lines
        if not lexicon.pattern("PROGRAM_OUTPUT").search(line[:1000]) or _has("REMEMBER", line[:80])
    ]
    found = [sentence for line in kept for sentence in sentences(line)]
    return found if len(found) <= _MOST_SENTENCES else found[:10] + found[-10:]


def weigh(sentence: str) -> tuple[float, str]:
    """How lasting a sentence sounds, and the type that its strongest cue suggests."""
    text = _lower(sentence)
    # Ignore quotations, which are someone else's words, unless the whole sentence is one.
    text = (_QUOTED.sub("x", text) if _QUOTED.sub("", text).strip() else text).strip('"“” ')
    if len(text) > _LONGEST_SENTENCE or size(text) < 2.3:
        return 0.0, ""
    found = [(weight, kind) for weight, kind, cue in _LASTING if _has(cue, text)]
    total = sum(weight for weight, _ in found)
    if _has("POLITE_REQUEST", text) and _has("STANDING_REQUEST", text):
        return total + _KEEP, "preference"
    if _QUESTION.search(text):
        return -1.0, ""
    total -= sum(weight * min(_count(cue, text), 2) for cue, weight in _PASSING.items())
    if _has("ORDER", text):
        marked = any(weight >= 2.5 for weight, _ in found)
        total -= 0.5 if marked else _ORDER_PENALTY
    if _has("SYMPTOM", text):
        total -= 1
    elif size(text) >= 9 and _TECHNICAL.search(sentence) and not _has("ORDER", text):
        total += 1  # a long technical statement is seldom small talk
    if size(text) < 6 and not any(kind for _, kind in found):
        total -= 1
    _, kind = max(found, key=lambda cue: cue[0], default=(0, ""))
    return total, kind


def refuses(text: str) -> bool:
    return _has("DO_NOT_REMEMBER", text)


def requested(text: str) -> bool:
    return any(_has("REMEMBER", sentence) and not _asks(sentence) for sentence in _prose(text))


def _asks(sentence: str) -> bool:
    return sentence.rstrip().endswith(_QUESTION_ENDS) and not _has("POLITE_REQUEST", sentence)


def _join(parts: list[str]) -> str:
    return "".join(part + ("" if part[-1] in "。！？；" else " ") for part in parts).strip()


def _note(text: str, kind: str, **meta: str) -> Note:
    inferred = infer_type(text)
    general = "yes" if _has("ALL_PROJECTS", text) else ""
    memory_type = kind if kind and (kind != "fact" or inferred == "fact") else inferred
    return Note(text[: limits.ENTRY_CHARS], {"type": memory_type, "general": general, **meta}, gated=True)


def _on_request(text: str, previous: str) -> list[Note]:
    """Everything from the request on; or, for a bare "remember that", what came just before it."""
    parts = sentences(text)
    start = next((n for n, part in enumerate(parts) if _has("REMEMBER", part)), 0)
    cut = text.find(parts[start])
    wanted = lexicon.pattern("REMEMBER_PREFIX", re.IGNORECASE).sub("", text[cut:], 1).strip()
    if _size_without_request(wanted) < 2.3 and wanted == text[cut:].strip():
        wanted = text[:cut].strip() or previous
    elif start and _size_without_request(parts[start]) < 4 and start == len(parts) - 1:
        wanted = text
    return [_note(wanted, weigh(wanted)[1], importance="0.8")] if wanted else []


def from_user(text: str, previous: str = "") -> list[Note]:
    if requested(text):
        return _on_request(text, previous)
    parts = _prose(text)
    weights = [weigh(part) for part in parts]
    if len(parts) <= 3 and all(weight < _KEEP for weight, _ in weights):
        # The signs may be spread over a short message.
        statements = [part for part, (weight, _) in zip(parts, weights, strict=True) if weight >= 0]
        weight, kind = weigh(_join(statements)) if len(statements) == len(parts) > 1 else (0, "")
        return [_note(_join(statements), kind)] if weight >= _KEEP + 0.5 else []
    groups: list[tuple[list[str], str]] = []
    last = -2
    for position, (part, (weight, kind)) in enumerate(zip(parts, weights, strict=True)):
        supports = weight >= 0 and size(part) >= 3 and not _has("ORDER", part)
        standalone = weight >= _KEEP + (len(parts) > 8)
        if last == position - 1 and (
            (supports and not (standalone and kind) and len(groups[-1][0]) < 3)
            or (standalone and _has("POINTS_BACK", part))
        ):
            groups[-1][0].append(part)  # its reason, or its detail
        elif standalone:
            leans_back = position and _has("POINTS_BACK", part) and weights[position - 1][0] > -1
            groups.append(([parts[position - 1], part] if leans_back else [part], kind))
        else:
            continue
        last = position
    return [_note(_join(group), kind) for group, kind in groups]


def _outcome_signs(sentence: str) -> set[str]:
    found = {cue for cue in ("CAUSE", "WORK_CHANGED", "WORK_CHECKED") if _has(cue, sentence)}
    return found | {"SPECIFIC"} if _SPECIFIC.search(sentence) else found


def from_assistant(text: str) -> list[Note]:
    """The outcome of substantial work: what was wrong, what changed and how it was checked."""
    parts = [part for part in _prose(text) if not _has("OFFER", part) and not _asks(part) and size(part) >= 2]
    signs = {part: _outcome_signs(part) for part in parts}
    found = set().union(*signs.values())
    # A plan or a general explanation is as long and as technical, but reports nothing done.
    changed = "WORK_CHANGED" in found and _count("WORK_DONE", text) > 2 * _count("PLAN", text)
    detailed = len(found - {"WORK_CHANGED"}) >= (1 if size(text) > 30 else 2)
    if not (changed and detailed) or size(" ".join(parts)) < _SUBSTANTIAL_WORK:
        return []
    room, chosen = _OUTCOME_CHARS, set()
    for part in sorted(signs, key=lambda part: -len(signs[part])):
        if len(part) <= room and (signs[part] or len(parts) <= 4):
            chosen.add(part)
            room -= len(part)
    summary = _join([part for part in signs if part in chosen])
    meta = {"type": "insight" if "CAUSE" in found else "fact", "origin": "assistant", "importance": "0.5"}
    return [Note(summary, meta, gated=True)] if summary else []


def judge(turns: list[Turn], context: list[Turn]) -> list[list[Note]]:
    """The notes in each turn."""
    notes = []
    for position, (role, text) in enumerate(turns):
        earlier = (context + turns[:position])[-1:]
        if role == "user":
            found = from_user(text, earlier[0].text if earlier else "")
            for note in found:
                if earlier and note.content == earlier[0].text and earlier[0].role == "assistant":
                    note.meta["origin"] = "assistant"
            notes.append(found)
        else:
            closing = position + 1 == len(turns) or turns[position + 1].role == "user"
            notes.append(from_assistant(text) if closing else [])
    return notes
