"""The gate that needs no model: keep the sentences whose wording says that they last."""

from __future__ import annotations

from ..core import limits
from ..core.turns import Turn
from ..entries.store import Note
from ..language.inference import infer_type
from ..language.patterns import lazy
from ..language.prose import sentences
from ..language.terms import is_ideographic, runs
from . import cues

_FENCED = lazy(r"(?s)```.*?(?:```|$)")
_QUOTED = lazy(r"\"[^\"\n]{8,200}\"|“[^”\n]{1,200}”|「[^」\n]{1,200}」")
_BULLET = lazy(r"^(?:[-*+]|\d{1,2}[.)])\s+|^#{1,6}\s+")
_REQUEST_PREFIX = lazy(
    r"(?i)^(?:(?:please|pls|also|and|ok)\W+)*(?:remember(?: this| that)?|keep in mind(?: that)?|note that)\b[:,]? +"
    r"(?!to\b)|^(?:请|你|帮我|给我)*(?:记住|记一下|记下)[了啊]?[：:，, ]+"
)
_POINTS_BACK = lazy(
    r"(?i)^(?:that|this|those|these|it|they|otherwise|because|so|goes for|thats)\b|^(?:因为|否则|不然|所以|这样)"
)
_LONGEST_SENTENCE = 600
_MOST_SENTENCES = 60
_SUBSTANTIAL_WORK = 22
_OUTCOME_CHARS = 600


def size(text: str) -> float:
    """Words, counting a Chinese word as a little under two characters."""
    return sum(len(run) / 1.7 if is_ideographic(run) else 1 for run in runs(text))


def _lower(text: str) -> str:
    return text.replace("’", "'").lower()


def _prose(text: str) -> list[str]:
    """Sentences without code, quotations of others and pasted output."""
    lines = [line for line in _FENCED.sub("\n", text).split("\n") if line.strip()]
    kept = [
        _BULLET.sub("", line.strip())
        for line in lines
        if not cues.NOISE.search(line[:1000]) or cues.REMEMBER.search(_lower(line[:80]))
    ]
    found = [sentence for line in kept for sentence in sentences(line)]
    return found if len(found) <= _MOST_SENTENCES else found[:10] + found[-10:]


def weigh(sentence: str) -> tuple[float, str]:
    """How lasting a sentence sounds, and the type that its strongest cue suggests."""
    text = _lower(sentence)
    # Quoted words are someone else's, unless the quotation is all there is.
    text = (_QUOTED.sub("x", text) if _QUOTED.sub("", text).strip() else text).strip('"“” ')
    if len(text) > _LONGEST_SENTENCE or size(text) < 2.3:
        return 0.0, ""
    found = [(weight, kind) for weight, kind, pattern in cues.LASTING if pattern.search(text)]
    total = sum(weight for weight, _ in found)
    if cues.POLITE_REQUEST.search(text) and cues.STANDING_REQUEST.search(text):
        return total + cues.KEEP, "preference"
    if cues.QUESTION.search(text):
        return -1.0, ""
    total -= sum(weight * min(len(pattern.findall(text)), 2) for weight, pattern in cues.PASSING)
    if cues.ORDER.search(text):
        marked = any(weight >= 2.5 for weight, _ in found)
        total -= 0.5 if marked else cues.ORDER_PENALTY
    if cues.SYMPTOM.search(text):
        total -= 1
    elif size(text) >= 9 and cues.TECHNICAL.search(sentence) and not cues.ORDER.search(text):
        total += 1
    if size(text) < 6 and not any(kind for _, kind in found):
        total -= 1
    return total, next((kind for _, kind in found if kind), "")


def refuses(text: str) -> bool:
    return bool(cues.DO_NOT_REMEMBER.search(_lower(text)))


def requested(text: str) -> bool:
    return any(cues.REMEMBER.search(_lower(sentence)) and not _asks(sentence) for sentence in _prose(text))


def _asks(sentence: str) -> bool:
    text = _lower(sentence)
    return text.rstrip().endswith(("?", "？", "吗")) and not cues.POLITE_REQUEST.search(text)


def _join(parts: list[str]) -> str:
    return "".join(part + ("" if part[-1] in "。！？；" else " ") for part in parts).strip()


def _note(text: str, kind: str, **meta: str) -> Note:
    inferred = infer_type(text)
    general = "yes" if cues.GENERAL.search(_lower(text)) else ""
    memory_type = kind if kind and (kind != "fact" or inferred == "fact") else inferred
    return Note(text[: limits.ENTRY_CHARS], {"type": memory_type, "general": general, **meta}, gated=True)


def _on_request(text: str, previous: str) -> list[Note]:
    """Everything from the request on; or, for a bare "remember that", what came just before it."""
    parts = sentences(text)
    start = next((n for n, part in enumerate(parts) if cues.REMEMBER.search(_lower(part))), 0)
    wanted = _REQUEST_PREFIX.sub("", text[text.find(parts[start]) :], 1).strip()
    if size(cues.REMEMBER.sub("", _lower(wanted))) < 2.3 and wanted == text[text.find(parts[start]) :].strip():
        wanted = text[: text.find(parts[start])].strip() or previous
    elif start and size(cues.REMEMBER.sub("", _lower(parts[start]))) < 4 and start == len(parts) - 1:
        wanted = text
    return [_note(wanted, weigh(wanted)[1], importance="0.8")] if wanted else []


def from_user(text: str, previous: str = "") -> list[Note]:
    if requested(text):
        return _on_request(text, previous)
    parts = _prose(text)
    weights = [weigh(part) for part in parts]
    if len(parts) <= 3 and all(weight < cues.KEEP for weight, _ in weights):
        # The signs may be spread over a short message.
        statements = [part for part, (weight, _) in zip(parts, weights, strict=True) if weight >= 0]
        weight, kind = weigh(_join(statements)) if len(statements) == len(parts) > 1 else (0, "")
        return [_note(_join(statements), kind)] if weight >= cues.KEEP + 0.5 else []
    groups: list[tuple[list[str], str]] = []
    last = -2
    for position, (part, (weight, kind)) in enumerate(zip(parts, weights, strict=True)):
        supports = weight >= 0 and size(part) >= 3 and not cues.ORDER.search(_lower(part))
        standalone = weight >= cues.KEEP + (len(parts) > 8)
        if last == position - 1 and (
            (supports and not (standalone and kind) and len(groups[-1][0]) < 3)
            or (standalone and _POINTS_BACK.match(part))
        ):
            groups[-1][0].append(part)  # its reason, or its detail
        elif standalone:
            leans_back = position and _POINTS_BACK.match(part) and weights[position - 1][0] > -1
            groups.append(([parts[position - 1], part] if leans_back else [part], kind))
        else:
            continue
        last = position
    return [_note(_join(group), kind) for group, kind in groups]


def from_assistant(text: str) -> list[Note]:
    """The outcome of substantial work: what was wrong, what changed and how it was checked."""
    parts = [
        part for part in _prose(text) if not cues.OFFER.search(_lower(part)) and not _asks(part) and size(part) >= 2
    ]
    signs = {
        part: [bool(pattern.search(part if n == 3 else _lower(part))) for n, pattern in enumerate(cues.OUTCOME)]
        for part in parts
    }
    cause, changed, checked, specific = (any(found[n] for found in signs.values()) for n in range(4))
    lowered = _lower(text)
    # A plan or a general explanation is as long and as technical, but reports nothing done.
    changed = changed and len(cues.DONE.findall(lowered)) > 2 * len(cues.PLAN.findall(lowered))
    if not changed or cause + checked + specific < 2 - (size(text) > 30) or size(" ".join(parts)) < _SUBSTANTIAL_WORK:
        return []
    room, chosen = _OUTCOME_CHARS, set()
    for part in sorted(signs, key=lambda part: -sum(signs[part])):
        if len(part) <= room and (any(signs[part]) or len(parts) <= 4):
            chosen.add(part)
            room -= len(part)
    summary = _join([part for part in signs if part in chosen])
    return (
        [
            Note(
                summary,
                {"type": "insight" if cause else "fact", "origin": "assistant", "importance": "0.5"},
                gated=True,
            )
        ]
        if summary
        else []
    )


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
