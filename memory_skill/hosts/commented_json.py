"""JSONC and JSON5 text, changed only where its value changed. `json5` reads values and says where they end."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import json5

_COMMENT = r"//[^\n]*|/\*(?s:.*?)\*/"
_STRING = r""""(?:\\(?s:.)|[^"\\])*"|'(?:\\(?s:.)|[^'\\])*'"""
_GAP = rf"(?>(?:\s|{_COMMENT})*)"
_START = re.compile(rf"({_GAP})((?:{_STRING}|[^\s:/,'\"{{}}\[\]]+){_GAP}:{_GAP})?")
_COMMA = re.compile(rf"({_GAP}),")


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
    """Those of an object or a list, whether the last has a comma, and what stands before the closing bracket."""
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
    return text[0] + ",".join(rows) + "," * (last_comma and bool(rows)) + tail + text[-1]


def _joined(left: str, gap: str) -> str:
    """What stood before a removed member, without the empty line that it would leave."""
    return (left.rstrip() if gap.startswith("\n") else left) + gap


def rewritten(text: str, new: Any, step: str) -> str:
    start = re.match(_GAP, text).end()  # type: ignore[union-attr]
    old, _, end = json5.parse(text, start=start, consume_trailing=False)
    return text[:start] + _changed(text[start:end], old, new, "", step) + text[end:]
