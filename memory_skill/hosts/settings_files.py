"""Hosts' JSON and TOML settings: edited in memory, and written back in the form that they had."""

import json
import re
from collections.abc import Callable, Iterator
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple

import json5
import tomlkit

from ..core.errors import Conflict
from ..files.encoding import detect
from ..messages import tr

Edit = Callable[[Any], None]

_COMMENT = r"//[^\n]*|/\*(?s:.*?)\*/"
_STRING = r""""(?:\\(?s:.)|[^"\\])*"|'(?:\\(?s:.)|[^'\\])*'"""
_GAP = rf"(?>(?:\s|{_COMMENT})*)"
_START = re.compile(rf"({_GAP})((?:{_STRING}|[^\s:/,'\"{{}}\[\]]+){_GAP}:{_GAP})?")
_COMMA = re.compile(rf"({_GAP}),")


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


class _Member(NamedTuple):
    before: str
    """White space and comments."""
    label: str
    """The key and its colon; nothing in a list."""
    text: str
    value: Any
    after: str
    """What stands before its comma."""


def _members(text: str) -> tuple[list[_Member], bool, str]:
    """The members of an object or a list, whether the last has a comma, and what stands before the closing bracket."""
    members, position, comma = [], 1, None
    while (start := _START.match(text, position)) and start.end() < len(text) - 1:
        value, _, end = json5.parse(text, start=start.end(), consume_trailing=False)
        position, after = (comma.end(), comma[1]) if (comma := _COMMA.match(text, end)) else (end, "")
        members.append(_Member(start[1], start[2] or "", text[start.end() : end], value, after))
    return members, bool(comma), text[position:-1]


def _fresh(value: Any, indent: str, step: str) -> str:
    return json.dumps(value, ensure_ascii=False, indent=step).replace("\n", f"\n{indent}")


def _places(members: list[_Member], new: Any) -> Iterator[Any]:
    """Each member's key or index in the new value; None if it is gone."""
    index = 0
    for n, member in enumerate(members):
        if isinstance(new, dict):
            (key,) = json5.loads(f"{{{member.label}0}}")
            yield key if key in new else None
        elif index < len(new) and new[index] not in [m.value for m in members[n + 1 :] if m.value != member.value]:
            yield index
            index += 1
        else:
            yield None


def _changed(text: str, old: Any, new: Any, indent: str, step: str) -> str:
    if old == new:
        return text
    if type(old) is not type(new) or not isinstance(new, dict | list):
        return _fresh(new, indent, step)
    members, last_comma, tail = _members(text)
    places, inner = list(_places(members, new)), indent + step
    rows, left = [], ""
    for member, place in zip(members, places, strict=True):
        if place is None:
            comments = filter(None, re.findall(f"{_STRING}|({_COMMENT})", member.text))
            left += member.before + "".join(f"{comment}\n{inner}" for comment in comments) + member.after
        else:
            value = _changed(member.text, member.value, new[place], inner, step)
            rows.append(_joined(left, member.before) + member.label + value + member.after)
            left = ""
    tail = _joined(left, tail)
    for place in new if isinstance(new, dict) else range(len(new)):
        if place not in places:
            label = f"{_fresh(place, '', '')}: " if isinstance(new, dict) else ""
            rows.append(f"{tail.rstrip()}\n{inner}{label}{_fresh(new[place], inner, step)}")
            tail = f"\n{indent}"
    return text[0] + ",".join(rows) + ("," if last_comma and rows else "") + tail + text[-1]


def _joined(left: str, gap: str) -> str:
    """Join what stood before a removed member to the next gap, without leaving an empty line."""
    return (left.rstrip() if gap.startswith("\n") else left) + gap


def _rewritten(text: str, new: Any, step: str) -> str:
    """JSONC or JSON5 text with a new value, changed only where the value differs, so that comments stay."""
    start = re.match(_GAP, text).end()  # type: ignore[union-attr]
    old, _, end = json5.parse(text, start=start, consume_trailing=False)
    return text[:start] + _changed(text[start:end], old, new, "", step) + text[end:]


def _unreadable(path: Path, cause: object) -> Conflict:
    return Conflict(tr("{} cannot be read ({}), so nothing was changed. Fix it, then try again.", path, cause))


def _load(path: Path, text: str) -> tuple[Any, bool]:
    """The settings, and whether they are in a looser form of JSON."""
    if path.suffix == ".toml":
        return tomlkit.parse(text), False
    try:
        # Files that a host writes itself may have megabytes, which is too much for `json5`.
        return json.loads(text.strip() or "{}"), False
    except ValueError:
        return json5.loads(text), True


def parsed(path: Path, data: bytes) -> Any:
    """The settings in a file's bytes. Raises Conflict if they cannot be read."""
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
    indented = re.search(r"\n([ \t]+)[^\s*]", text)
    indent = indented[1] if indented else "  "
    if path.suffix == ".toml":
        dumped = settings.as_string().replace("\r\n", "\n")
    elif is_loose:
        dumped = _rewritten(text.replace("\r\n", "\n"), settings, indent)
    else:
        dumped = json.dumps(settings, ensure_ascii=False, indent=indent) + "\n"
    if not encoding.can_hold(dumped):
        raise _unreadable(path, tr("it is not UTF-8"))
    return encoding.encode(dumped.replace("\n", "\r\n") if "\r\n" in text else dumped)
