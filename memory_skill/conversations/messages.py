"""Chat messages reduced to what memory may see: what the user and the assistant said and did, without secrets."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from itertools import pairwise

from ..core import limits
from ..core.errors import InvalidInput
from ..core.wrappers import strip_injected, text_of
from ..messages import N_, tr
from ..results import Json
from ..text import lexicon
from ..text.patterns import lazy
from ..text.prose import BULLET, INTRODUCES, Sentence, asks, fold, may_opt_out, size, split
from ..text.secret_answers import answers_in, without, without_answers
from ..text.secrets import masked
from .tool_calls import Calls, Step, given_steps

USER, ASSISTANT = "user", "assistant"
ROLES = {"user": USER, "human": USER, "assistant": ASSISTANT, "model": ASSISTANT, "gemini": ASSISTANT}
_LONGEST = 20_000
_MOST_STEPS = 100
_SHAPE = N_('Give a JSON list such as [{"role": "user", "content": "..."}].')
_PAUSE = lazy(r" ?[,:;—，：；]| - ")
_FENCED = lazy(r"(?s)\n?(```|~~~|\"\"\").*?(?:\1\n?|$)")
_OPENING_TAG = lazy(r"\s*<([\w-]{1,40})[ >]")
_CLOSING_TAG = lazy(r"</([\w-]{1,40})>")
_WORDS_OF_PROSE = 6
_WORDS_BEFORE_A_PLEA = 3


@dataclass(eq=False, repr=False)
class Message:
    """A chat message that is checked and redacted."""

    role: str
    text: str
    time: float | None = None
    """When it was written, if the host says."""
    rewound: bool = False
    """The user went back to a point before it."""
    work: list[Step] = field(default_factory=list)
    """The steps that the agent took after it. Only `trace` redacts them fully, since most are never used."""


def seconds_of(stamp: object) -> float | None:
    """A host's time, given as ISO text, seconds or milliseconds, in seconds since the epoch."""
    with suppress(ValueError, OverflowError, OSError):
        if isinstance(stamp, str):
            return datetime.fromisoformat(stamp).timestamp()
        if isinstance(stamp, int | float) and stamp > 0:
            return datetime.fromtimestamp(stamp / 1000 if stamp > 1e11 else stamp).timestamp()
    return None


def _checked(messages: object, with_scripted: bool) -> list[Message]:
    if not isinstance(messages, list | tuple):
        raise InvalidInput(tr("The messages are not a list. {}", tr(_SHAPE)))
    found, size, calls = list[Message](), 0, Calls()
    for number, given in enumerate(messages, 1):
        if not isinstance(given, dict) or not isinstance(given.get("role"), str):
            raise InvalidInput(tr("Message {} has no role. {}", number, tr(_SHAPE)))
        if not isinstance(given.get("content"), str | list | dict | None):
            raise InvalidInput(tr("The content of message {} is not text. {}", number, tr(_SHAPE)))
        data = text_of(given.get("content")).encode(errors="replace")
        size += len(data)
        if size > limits.CAPTURE_BYTES:
            raise InvalidInput(tr("The messages are larger than 8 MB. Send only the latest turns."))
        role = ROLES.get(given["role"].lower())
        if given.get("scripted") and not with_scripted:
            continue
        if role and (text := strip_injected(data.decode())):
            found.append(Message(role, text, seconds_of(given.get("time")), given.get("rewound") is True))
        if found:
            found[-1].work += calls.steps_in(given) + given_steps(given.get("work"))
    return found


def read_messages(
    messages: object, before: Sequence[tuple[str, str]] = (), with_scripted: bool = True
) -> list[Message]:
    """Check and redact a caller's messages. `before` has the roles and texts of turns that may have asked for a secret.

    Of several replies in a row only the last is kept, except in the last exchange, which may still be under way.
    """
    found = _checked(messages, with_scripted)
    places = [(step, key) for message in found for step in message.work for key in step]
    texts = without_answers([(each.role, each.text) for each in found], before, [step[key] for step, key in places])
    for message, text in zip(found, texts, strict=False):
        message.text = text
    for (step, key), text in zip(places, texts[len(found) :], strict=True):
        step[key] = text
    last_asked = max((n for n, message in enumerate(found) if message.role == USER), default=0)
    kept = []
    for each, following in pairwise(found[: last_asked + 1]):
        if USER in (each.role, following.role):
            kept.append(each)
        else:
            following.work[:0] = each.work
    kept += found[last_asked:]
    for message in kept:
        message.text = _redacted(message.text)
    return kept


def last_messages(messages: list[Json], count: int) -> list[Json]:
    """The last of some messages of text. A secret whose question is cut off is masked now, while it can be known."""
    if len(messages) <= count:
        return messages
    asked_earlier = answers_in([(each["role"], each["content"]) for each in messages[: len(messages) - count + 1]])
    kept = messages[-count:]
    texts = without(asked_earlier, [message["content"] for message in kept])
    unsafe: Json = {"work": []} if asked_earlier else {}
    return [message | {"content": text} | unsafe for message, text in zip(kept, texts, strict=True)]


def as_json(messages: Sequence[Message]) -> list[Json]:
    """Messages as they may be sent on. Only the last exchange keeps its work, since the others were sent before."""
    last_asked = max((n for n, message in enumerate(messages) if message.role == USER), default=0)
    found: list[Json] = [{"role": message.role, "content": message.text} for message in messages]
    for sent, message in zip(found[last_asked:], messages[last_asked:], strict=True):
        if message.work:
            sent["work"] = [
                {key: _redacted(text) for key, text in step.items()} for step in message.work[-_MOST_STEPS:]
            ]
    return found


def _redacted(text: str) -> str:
    if len(text) > _LONGEST:
        # People write before and after what they paste. Each end is masked with a margin, so no secret is cut in two.
        half = _LONGEST // 2
        return f"{masked(text[: 2 * half])[:half]}\n…\n{masked(text[-2 * half :])[-half:]}"
    return masked(text)


def cut(text: str, most: int) -> str:
    """Shorten a text to about `most` bytes, from the middle: people and agents put what matters at the ends."""
    data, half = text.encode(errors="replace"), most // 2
    return text if len(data) <= most else (data[:half] + "\n…\n".encode() + data[-half:]).decode(errors="ignore")


def prose_of(text: str) -> str:
    """A user's message without what its form shows to be pasted: code, tagged blocks, block quotations and output."""
    text = _FENCED.sub("\n", text)
    lines, closed, closer = [], set(_CLOSING_TAG.findall(text)), ""
    for line in text.splitlines():
        tag = None if closer else _OPENING_TAG.match(line)
        if tag and tag[1] in closed:
            closer = f"</{tag[1]}>"
        if closer:
            _, found, line = line.partition(closer)
            closer = "" if found else closer
            if not line:
                continue
        if not _is_output(line[:1000]):
            lines.append(line)
    return "\n".join(lines).strip()


def _is_output(line: str) -> bool:
    if line.lstrip().startswith(">") or (line.startswith(("    ", "\t")) and not BULLET.match(line.lstrip())):
        return True
    line = line.strip()
    output = lexicon.pattern("PROGRAM_OUTPUT").search(line)
    if not output or not output.start():
        return bool(output)
    # A sentence, or an order to remember, may well name an error or a line of code.
    words = line[: output.start()].split()
    is_prose = sum(word.isalpha() for word in words) >= _WORDS_OF_PROSE and not line.endswith((";", "{"))
    return not (is_prose or lexicon.pattern("REMEMBER").search(fold(line[:80])))


def without_lead_in(sentence: Sentence) -> Sentence:
    """A sentence without "I told you," and the like, so that a repeat is found as one."""
    lead = sentence.find("LEAD_IN")
    return sentence.after(lead.end()) if lead and lead.end() < len(sentence.plain) else sentence


@lru_cache(maxsize=256)
def opts_out(text: str, opt_out: str) -> bool:
    """Whether a message has one of the phrases of an opt-out: OFF_THE_RECORD, DO_NOT_REMEMBER or PLAIN_PLEA."""
    if not may_opt_out(text):
        return False
    for part in map(without_lead_in, split(prose_of(text))):
        match = None if part.listed and opt_out == "OFF_THE_RECORD" else part.find(opt_out)
        if match and asks(part) and (match.start() or not _PAUSE.match(part.plain, match.end())):
            match = None  # it is what the question is about, and no clause before it
        # After an "if" or a "when", the same words describe a program.
        if match and not lexicon.pattern("CONDITION").search(part.plain[: match.start()]):
            return True
    return False


def plea_points(text: str, direction: str) -> bool:
    """Whether a message opens with a "don't remember" that POINTS_BACK or POINTS_AHEAD, at another exchange."""
    opening = without_lead_in(split(prose_of(text) or "…")[0])
    plea = opening.find("DO_NOT_REMEMBER")
    if not plea or size(opening.plain[: plea.start()]) > _WORDS_BEFORE_A_PLEA or INTRODUCES.search(opening.plain):
        return False
    return bool(lexicon.pattern(direction).search(plea[0]))
