"""Chat messages reduced to what a gate may see: the words of the user and the assistant, without secrets."""

from collections.abc import Sequence
from typing import NamedTuple

from ..core import limits
from ..core.errors import InvalidInput
from ..core.wrappers import strip_injected, text_of
from ..messages import N_, tr
from ..results import Json
from ..text.secret_answers import answers_in, without, without_answers
from ..text.secrets import masked

_ROLES = {"user": "user", "human": "user", "assistant": "assistant", "model": "assistant", "gemini": "assistant"}
_LONGEST_TURN = 20_000
_SHAPE = N_('Give a JSON list such as [{"role": "user", "content": "..."}].')


class Turn(NamedTuple):
    role: str
    text: str


def read_turns(messages: object, before: Sequence[Turn] = ()) -> list[Turn]:
    """The messages as turns, redacted. `before` is the conversation's last turns, which may have asked for a secret."""
    if not isinstance(messages, list | tuple):
        raise InvalidInput(tr("The messages are not a list. {}", tr(_SHAPE)))
    turns, size = [], 0
    for number, message in enumerate(messages, 1):
        if not isinstance(message, dict) or not isinstance(message.get("role"), str):
            raise InvalidInput(tr("Message {} has no role. {}", number, tr(_SHAPE)))
        if not isinstance(message.get("content"), str | list | dict | None):
            raise InvalidInput(tr("The content of message {} is not text. {}", number, tr(_SHAPE)))
        data = text_of(message.get("content")).encode(errors="replace")
        if (size := size + len(data)) > limits.CAPTURE_BYTES:
            raise InvalidInput(tr("The messages are larger than 8 MB. Send only the latest turns."))
        if role := _ROLES.get(message["role"].lower()):
            turns.append(Turn(role, strip_injected(data.decode())))
    turns = [turn for turn in turns if turn.text]
    return [Turn(turn.role, _clean(text)) for turn, text in zip(turns, without_answers(turns, before), strict=True)]


def last_messages(messages: list[Json], count: int) -> list[Json]:
    """The last of some messages of text. A secret whose question is cut off is masked now, while it can be known."""
    if len(messages) <= count:
        return messages
    asked_earlier = answers_in([(each["role"], each["content"]) for each in messages[: len(messages) - count + 1]])
    kept = messages[-count:]
    texts = without(asked_earlier, [message["content"] for message in kept])
    return [message | {"content": text} for message, text in zip(kept, texts, strict=True)]


def _clean(text: str) -> str:
    if len(text) > _LONGEST_TURN:
        # People write before and after what they paste. Each end is masked with a margin, so no secret is cut in two.
        half = _LONGEST_TURN // 2
        return f"{masked(text[: 2 * half])[:half]}\n…\n{masked(text[-2 * half :])[-half:]}"
    return masked(text)
