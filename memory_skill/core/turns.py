"""Chat messages reduced to what a gate may see: the words of the user and the assistant, without secrets."""

from typing import NamedTuple

from . import limits
from .errors import InvalidInput
from .injection import strip_injected
from .messages import N_, tr
from .secrets import masked

_ROLES = {"user": "user", "human": "user", "assistant": "assistant", "model": "assistant", "gemini": "assistant"}
_TEXT_BLOCKS = ("text", "input_text", "output_text")
_LONGEST_TURN = 20_000
_SHAPE = N_('Give a JSON list such as [{"role": "user", "content": "..."}].')


class Turn(NamedTuple):
    role: str
    text: str


def text_of(content: object) -> str:
    """A message's own words. Tool calls, tool results, images and reasoning are not among them."""
    if isinstance(content, str):
        return content
    blocks = content if isinstance(content, list) else [content]
    texts = [
        block.get("text")
        if isinstance(block, dict) and block.get("type", "text") in _TEXT_BLOCKS and not block.get("thought")
        else block
        for block in blocks
    ]
    return "\n".join(text for text in texts if isinstance(text, str))


def read_turns(messages: object) -> list[Turn]:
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
            turns.append(Turn(role, data.decode()))
    return [Turn(role, cleaned) for role, text in turns if (cleaned := _clean(text))]


def _clean(text: str) -> str:
    text = strip_injected(text)
    if len(text) > _LONGEST_TURN:
        # People write before and after what they paste. Each end is masked with a margin, so no secret is cut in two.
        half = _LONGEST_TURN // 2
        return f"{masked(text[: 2 * half])[:half]}\n…\n{masked(text[-2 * half :])[-half:]}"
    return masked(text)
