"""The paths and commands that a model names for an entry. One that fits nearly every call would be given at each."""

from collections.abc import Iterator, Mapping

from ..text.patterns import lazy
from ..text.secrets import masked
from . import limits
from .calls import command_keys, simple_commands

_MOST = 8
_CHARACTER_SET = lazy(r"\[[^\]]*\]")
_EVERYDAY = frozenset(
    "git ls cat echo bash sh zsh python node npm pnpm yarn bun uv poetry pipenv pdm bundle go cargo".split()
)
"""Programs that say nothing without a subcommand or a flag."""


def _texts(given: object) -> Iterator[str]:
    """A comma would split a value in two."""
    for text in given if isinstance(given, list) else [given]:
        if not isinstance(text, str) or len(text) > limits.LABEL_CHARS:
            continue
        if text.isprintable() and "," not in text and masked(text) == text:
            yield text


def _narrow_commands(line: str) -> Iterator[str]:
    """Each part of `cd web && npm install` counts alone, so a part that is too wide is left out."""
    parts = list(simple_commands(line))
    for words in parts:
        program, *rest = command_keys(words)
        if program[1:2].isalnum() and program != "$cd" and (rest or program[1:] not in _EVERYDAY):
            yield " ".join(words) if parts[1:] else line


def named_in(answer: Mapping[str, object]) -> dict[str, list[str]]:
    """Its usable `paths` and `commands`."""
    paths = [path for path in _texts(answer.get("paths")) if any(map(str.isalnum, _CHARACTER_SET.sub("", path)))]
    commands = [command for line in _texts(answer.get("commands")) for command in _narrow_commands(line)]
    return {"paths": paths[:_MOST], "commands": commands[:_MOST]}
