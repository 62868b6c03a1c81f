"""Hosts' JSON and TOML settings: edited in memory, and written back in the form that they had."""

import json
import re
from collections.abc import Callable
from copy import deepcopy
from pathlib import Path
from typing import Any

from ..core.errors import Conflict
from ..files.encoding import detect
from ..messages import tr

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


def _unreadable(path: Path, cause: object) -> Conflict:
    return Conflict(tr("{} cannot be read ({}), so nothing was changed. Fix it, then try again.", path, cause))


def _load(path: Path, text: str) -> tuple[Any, bool]:
    """The settings, and whether they are in a looser form of JSON."""
    if path.suffix == ".toml":
        import tomlkit

        return tomlkit.parse(text), False
    try:
        # Files that a host writes itself may have megabytes, which is too much for `json5`.
        return json.loads(text.strip() or "{}"), False
    except ValueError:
        import json5

        return json5.loads(text), True


def parsed(path: Path, data: bytes) -> Any:
    found: list[Any] = []
    edited(path, data, found.append)
    return found[0]


def edited(path: Path, data: bytes | None, edit: Edit) -> bytes | None:
    """The file's bytes after the edit; the same bytes if it changes nothing."""
    encoding = detect(data or b"")
    text = encoding.decode(data or b"")
    try:
        settings, is_loose = _load(path, text)
        before = deepcopy({**settings})
        edit(settings)
    except (ValueError, RecursionError) as error:
        raise _unreadable(path, str(error).replace("<string>:", "line ")) from None
    except (TypeError, AttributeError, KeyError):
        raise _unreadable(path, tr("a section has an unexpected shape")) from None
    if settings == before:
        return data
    indent = found[1] if (found := re.search(r"\n([ \t]+)[^\s*]", text)) else "  "
    if path.suffix == ".toml":
        dumped = settings.as_string().replace("\r\n", "\n")
    elif is_loose:
        from .commented_json import rewritten

        dumped = rewritten(text.replace("\r\n", "\n"), settings, indent)
    else:
        dumped = json.dumps(settings, ensure_ascii=False, indent=indent) + "\n"
    if not encoding.can_hold(dumped):
        raise _unreadable(path, tr("it is not UTF-8"))
    return encoding.encode(dumped.replace("\n", "\r\n") if "\r\n" in text else dumped)
