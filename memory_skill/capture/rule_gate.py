"""The gate that needs no model. Orders to remember and plain standing rules go to the log; any guess is a draft."""

from ..conversations.messages import Turn
from ..conversations.user_text import own_lines
from ..core import limits
from ..core.vocabulary import GUESS
from ..entries.store import Note
from ..text import lexicon
from ..text.changes import revision_in
from ..text.cues import Sentence, asks, fold, join, size, split, whole
from ..text.inference import infer_type
from ..text.patterns import lazy
from ..text.personal import is_about_me, speaks_of_self
from ..text.prose import shorten
from ..text.standing import is_clear, means_nothing, needs_context, rule_in, substance, without_lead_in
from .pleas import off_the_record, refuses, to_forget

__all__ = ["judge", "off_the_record", "refuses", "requested", "size", "to_forget"]

_TECHNICAL = lazy(r"[A-Za-z][_./][A-Za-z]|[a-z][A-Z]|`|[A-Za-z]{2} ?[^\x00-\u303f]")
_QUESTION = lazy(r"[?？]\W*$|" + lexicon.source("QUESTION"))

# A sentence is kept when the weights of its cues add up to _KEEP. Each row: weight, the type suggested, the cue.
_KEEP = 2.0
_WEAK = 0.7  # three such signs make a draft
_LASTING = (
    (3.5, "convention", "FROM_NOW_ON"),
    (3.0, "preference", "PREFERENCE"),
    (3.0, "decision", "DECISION"),
    (3.0, "lesson", "LESSON"),
    (2.5, "correction", "CORRECTION"),
    (2.5, "convention", "RULE"),
    (2.0, "convention", "BLANKET"),
    (2.0, "fact", "BACKGROUND"),
    (_WEAK, "", "UNIVERSAL"),
    (_WEAK, "", "NECESSITY"),
    (_WEAK, "", "DESCRIPTION"),
    (_WEAK, "", "PROJECT_NOUN"),
    (_WEAK, "", "PERSONAL"),
)
_PASSING = {"TEMPORARY": 4.0, "SPECULATION": 4.0, "SMALL_TALK": 2.5, "SYMPTOM": 1.5, "ORDER": 0.5}
_LONGEST_SENTENCE = 600
_MOST_SENTENCES = 60
_LONG_MESSAGE = 8  # sentences; a longer one is mostly the specification of a task
_OUTCOME_CHARS = 600


def _sentences(text: str) -> list[Sentence]:
    found = split(own_lines(text))
    return found if len(found) <= _MOST_SENTENCES else found[:10] + found[-10:]


def weigh(sentence: Sentence) -> tuple[float, str]:
    """How lasting a sentence sounds, and the type that its strongest cue suggests."""
    if len(sentence.text) > _LONGEST_SENTENCE or size(sentence.text) < 2.3:
        return 0.0, ""
    found = [(weight, kind) for weight, kind, cue in _LASTING if sentence.has(cue)]
    if sentence.has("CHANGE_MADE") and revision_in(sentence.text):
        found.append((_KEEP, "fact"))
    total = sum(weight for weight, _ in found)
    if sentence.has("POLITE_REQUEST") and sentence.has("STANDING_REQUEST"):
        return total + _KEEP, "preference"
    if _QUESTION.search(sentence.plain):
        return -1.0, ""
    total -= sum(weight for cue, weight in _PASSING.items() if sentence.has(cue))
    if _TECHNICAL.search(sentence.text) and is_clear(sentence) and not sentence.has("ORDER"):
        total += _WEAK  # it names what it speaks of
    _, kind = max(found, key=lambda cue: cue[0], default=(0, ""))
    return total, kind


def _is_request(sentence: Sentence) -> bool:
    return sentence.has("REMEMBER") and not asks(sentence) and not sentence.has("DO_NOT_REMEMBER")


def requested(text: str) -> bool:
    return any(map(_is_request, _sentences(text)))


def _note(text: str, kind: str, *, draft: bool, **meta: str) -> Note:
    folded = fold(text)
    inferred = infer_type(folded)
    meta["type"] = kind if kind and (kind != "fact" or inferred == "fact") else inferred
    meta["general"] = "yes" if lexicon.pattern("ALL_PROJECTS").search(folded) else ""
    if is_about_me(text) and not draft:
        meta["visibility"] = "private"
    if draft:
        meta["draft"] = GUESS
    return Note(text[: limits.ENTRY_CHARS], meta, gated=True)


def _without_request(sentence: Sentence) -> Sentence:
    sentence = without_lead_in(sentence)
    prefix = sentence.find("REMEMBER_PREFIX")
    return sentence.after(prefix.end()) if prefix else sentence


def _is_bare(request: Sentence) -> bool:
    return substance(request._replace(plain=lexicon.pattern("REMEMBER").sub(" ", request.plain))) < 1


def _on_request(text: str, parts: list[Sentence], previous: str) -> list[Note]:
    """What follows the request; or, for a bare "remember that", what came just before it."""
    start = next(n for n, part in enumerate(parts) if _is_request(part))
    request = parts[start]
    # The user vouches for what they point at, so code and quotations count here.
    rest = text.partition(request.text)[2]
    if not request.text.endswith((":", "：")):
        other = next((part for part in parts[start + 1 :] if _moves_on(part)), None)
        rest = rest.partition(other.text)[0] if other else rest
    if not _is_bare(request):
        said = _without_request(request)
        wanted = (join(parts[start - 1 : start + 1]) if start and needs_context(said) else said.text) + rest
    else:
        wanted = rest if size(rest) >= 2 else join(parts[:start]) or previous
    kept = whole(wanted := wanted.strip())
    if not wanted or means_nothing(kept):
        return []
    draft = request.has("THIS_TASK") or (needs_context(kept) and substance(kept) < 4)
    # What needs its conversation to be understood is not important enough for MEMORY.md.
    note = _note(wanted, weigh(kept)[1], draft=draft, importance="" if needs_context(kept) else "0.8")
    order = request.find("REMEMBER")
    if (order and is_about_me(request.plain[order.end() :])) or speaks_of_self(wanted):
        note.meta["visibility"] = "private"
    others = [part for part in parts if part is not request and without_lead_in(part).text not in wanted]
    return [note, *_by_wording(others)]


def _moves_on(sentence: Sentence) -> bool:
    return asks(sentence) or (sentence.has("NEXT_TASK") and not sentence.listed)


def _orders_forgetting(sentence: Sentence) -> bool:
    return without_lead_in(sentence).has("FORGET")


def _background_of(sentence: Sentence) -> Sentence:
    """People describe their project and ask their question in one breath."""
    joint = sentence.find("REQUEST_JOINT")
    opening = joint and Sentence(sentence.text[: joint.start()], sentence.plain[: joint.start()])
    return opening if opening and opening.has("BACKGROUND") else sentence


def _by_wording(parts: list[Sentence]) -> list[Note]:
    parts = list(map(_background_of, parts))
    long = len(parts) > _LONG_MESSAGE
    limited = any(part.has("THIS_TASK") for part in parts) or any(part.has("WRITING_TASK") for part in parts[:1])
    notes: list[Note] = []
    taken = -1
    for position, part in enumerate(parts):
        if position <= taken:
            continue
        weight, kind = weigh(part)
        said = without_lead_in(part)
        rule = None
        if weight >= 0 and len(part.text) <= _LONGEST_SENTENCE:
            rule = _reminder(said) or rule_in(said)
        if not rule and weight < _KEEP + 0.5 * long:
            continue
        group = [rule or said]
        if not rule and position - 1 > taken and said.has("POINTS_BACK") and weigh(parts[position - 1])[0] >= 0:
            group.insert(0, parts[position - 1])
        taken = position
        following = parts[position + 1 : position + 2]
        if following and following[0].has("POINTS_BACK") and weigh(following[0])[0] >= 0:
            group += following  # its reason
            taken += 1
        # "For this task only" covers its neighbours, and the "never" of a specification is about that job.
        draft = not rule or limited or (long and not part.has("FROM_NOW_ON"))
        if not means_nothing(whole(text := join(group))):
            notes.append(_note(text, kind or ("convention" if part.has("STANDING_RULE") else ""), draft=draft))
    return notes


def _reminder(sentence: Sentence) -> Sentence | None:
    """What "note that" or "keep in mind" leads in. Such words often serve one task, so it has to be clear alone."""
    lead = sentence.find("REMINDER")
    said = sentence.after(lead.end()) if lead else None
    return said if said and is_clear(said) and substance(said) >= 2 else None


def from_user(text: str, previous: str = "") -> list[Note]:
    parts = _sentences(text)
    for part in list(filter(_orders_forgetting, parts)):
        parts.remove(part)
        text = text.replace(part.text, "", 1)
    return _on_request(text, parts, previous) if any(map(_is_request, parts)) else _by_wording(parts)


def from_assistant(text: str) -> list[Note]:
    """The cause of a problem and its fix. Any other report of work is found in the conversation."""
    parts = [part for part in _sentences(text) if not part.has("OFFER") and not part.has("PLAN") and not asks(part)]
    causes = [n for n, part in enumerate(parts) if part.has("CAUSE")]
    fixes = [n for n, part in enumerate(parts) if part.has("WORK_CHANGED") and size(part.text) >= 4]
    if not causes or not fixes:
        return []
    cause = causes[0]
    chosen = {cause, *([n for n in fixes if n >= cause][:2] or fixes[-1:])}
    if size(parts[cause].text) < 4 or parts[cause].text.endswith((":", "：")):
        chosen.add(cause + 1)  # it was only a heading
    summary = join([part for n, part in enumerate(parts) if n in chosen])
    meta = {"type": "insight", "origin": "assistant", "importance": "0.5", "draft": GUESS}
    return [Note(shorten(summary, _OUTCOME_CHARS), meta, gated=True)]


def judge(turns: list[Turn], context: list[Turn]) -> list[list[Note]]:
    """The notes in each turn."""
    notes = []
    for position, (role, text) in enumerate(turns):
        earlier = (context + turns[:position])[-1:]
        if role == "user":
            found = from_user(text, earlier[0].text if earlier else "")
            is_staged = (
                any(whole(t.text).has("ROLE_PLAY") for t in context + turns[:position] if t.role == "user")
                if found
                else False
            )
            for note in found:
                if is_staged:
                    note.meta["draft"] = GUESS
                if earlier and note.content == earlier[0].text and earlier[0].role == "assistant":
                    note.meta["origin"] = "assistant"
            notes.append(found)
        else:
            closing = position + 1 == len(turns) or turns[position + 1].role == "user"
            notes.append(from_assistant(text) if closing else [])
    return notes
