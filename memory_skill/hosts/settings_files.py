"""Hosts' JSON and TOML settings: edited in memory, and written back in the form that they had."""

import json
import re
from collections.abc import Callable
from copy import deepcopy
from pathlib import Path
from typing import Any

from ..core.errors import Conflict
from ..markdown.encoding import detect

Edit = Callable[[Any], None]


def section(settings: Any, *keys: str) -> Any:
    """A nested table, created if it is missing."""
    for key in keys:
        if key not in settings:
            settings[key] = {}
        settings = settings[key]
    return settings


def prune(settings: Any, *keys: str) -> None:
    """Remove what is empty along a path, from the inside out."""
    if keys[0] in settings:
        if len(keys) > 1:
            prune(settings[keys[0]], *keys[1:])
        if not settings[keys[0]]:
            del settings[keys[0]]


def edited(path: Path, data: bytes | None, edit: Edit) -> bytes | None:
    """The file's bytes after the edit; the same bytes if it changes nothing."""
    encoding = detect(data or b"")
    text = encoding.decode(data or b"")
    try:
        if path.suffix == ".toml":
            import tomlkit

            settings: Any = tomlkit.parse(text)
        else:
            settings = json.loads(text) if text.strip() else {}
        before = deepcopy(settings)
        edit(settings)
    except (ValueError, TypeError, AttributeError, KeyError) as error:
        cause = str(error) if isinstance(error, ValueError) else "a section has an unexpected shape"
        raise Conflict(
            f"{path} cannot be read ({cause}), so nothing was changed. Fix it or take its comments out, then try again."
        ) from None
    if settings == before:
        return data
    if path.suffix == ".toml":
        return encoding.encode(tomlkit.dumps(settings))
    indent = re.search(r"\n([ \t]+)\S", text)
    dumped = json.dumps(settings, ensure_ascii=False, indent=indent[1] if indent else 2) + "\n"
    return encoding.encode(dumped.replace("\n", "\r\n") if "\r\n" in text else dumped)
