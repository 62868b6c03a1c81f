"""How an entry's text and metadata are written on its lines, and read back.

    14:05 [decision] Cache layer is Redis #cache <!-- id:k3x9q2ab importance:0.9 -->

The time, type and tags are visible. When the text itself looks like one of them, the comment states that key,
and a key in the comment always wins.
"""

import re
from collections.abc import Iterable

from ..core.fields import FIELDS
from ..core.vocabulary import TYPES
from ..text.patterns import lazy, simplified
from ..text.structure import TYPE_ALIASES

_PAIR = lazy(r"""\s*([a-z_]+): ?(?:"([^"]*)"|([^\s"]+))\s*""")
_TIME = lazy(r"(\d\d:\d\d)(?: |$)")
_TYPE = lazy(r"\[(\w{2,20})\](?: |$)")
_TAG = lazy(r"#[^\W\d][\w/-]{0,63}")
_REFERENCE = lazy(r"&#(\d{1,5});")
_UNWRITABLE = lazy("[\x00-\x08\x0b-\x1f\x7f\x85\u2028\u2029\ufeff\ufffd]")
_UNSAFE_IN_VALUE = lazy('["<>\x00-\x1f\x7f\x85\u2028\u2029]|&(?=#)')
_OPENS_BLOCK = lazy(r"(?:#{1,6}|[-+*]|\d{1,9}[.)])(?:\s|$)|```|~~~|[>|<]|(?!\*\*[^\s*])[-*_=]{2}")


def _escape(match: re.Match[str]) -> str:
    return f"&#{ord(match[0])};"


def _unescape(text: str) -> str:
    def character(match: re.Match[str]) -> str:
        code = int(match[1])
        return match[0] if 0xD800 <= code <= 0xDFFF else chr(code)

    return _REFERENCE.sub(character, text) if "&#" in text else text


def split_comment(line: str) -> tuple[str, dict[str, str]]:
    """Split a line into its text and its closing metadata comment. Any other comment stays in the text."""
    trimmed = line.rstrip()
    start = trimmed.rfind("<!--") if trimmed.endswith("-->") else -1
    if start < 0:
        return line, {}
    inner, meta, position = trimmed[start + 4 : -3], {}, 0
    while match := _PAIR.match(inner, position):
        meta[match[1]] = _unescape(match[3] or match[2])
        position = match.end()
    if position < len(inner) or next(iter(meta), None) not in FIELDS:
        return line, {}
    return trimmed[:start].removesuffix(" "), meta


def _split_inner_comment(line: str) -> tuple[str, dict[str, str]]:
    """Take a metadata comment out of the middle of a line, unless it is an example in backticks."""
    end = line.find("-->", line.find(" <!-- id:")) + 3
    before, meta = split_comment(line[:end])
    return (before + line[end:], meta) if meta and before.count("`") % 2 == 0 else (line, {})


def comment(meta: dict[str, str]) -> str:
    def pair(key: str, value: str) -> str:
        safe = _UNSAFE_IN_VALUE.sub(_escape, value)
        return f"{key}:{safe}" if safe.split() == [safe] else f'{key}:"{safe}"'

    ordered = sorted(meta.items(), key=lambda item: (item[0] != "id", item[0] not in FIELDS))
    return f"<!-- {' '.join(pair(key, value) for key, value in ordered)} -->"


def _trailing_tags(line: str) -> tuple[str, list[str]]:
    tags: list[str] = []
    while len(tags) < 32:
        rest, _, last = line.rpartition(" ")
        if not _TAG.fullmatch(last):
            break
        tags.insert(0, last[1:])
        line = rest
    return line, tags


def read(body: str) -> tuple[str, dict[str, str]]:
    """The text and metadata of an entry whose list marker and indent are gone."""
    head, newline, rest = body.partition("\n")
    head, meta = split_comment(head)
    if not meta and rest.endswith("-->"):
        rest, meta = split_comment(rest)
    if not meta and " <!-- id:" in head:
        head, meta = _split_inner_comment(head)
    marked = bool(meta)
    time = _TIME.match(head) if "time" not in meta else None
    named = _TYPE.match(head, time.end() if time else 0) if "type" not in meta and "[" in head[:7] else None
    memory_type = named and named[1].lower()
    if memory_type and not memory_type.isascii():
        memory_type = TYPE_ALIASES.get(simplified(memory_type))
    if time and (marked or memory_type in TYPES):
        meta["time"], head = time[1], head[time.end() :]
    if named and memory_type in TYPES:
        meta["type"], head = memory_type, head[len(named[0]) :]
    if "tags" not in meta and "#" in head:
        without, tags = _trailing_tags(head)
        if tags:
            # In a line that a person typed, a closing #word may be part of the sentence.
            meta["tags"], head = ",".join(tags), without if marked else head
    content = (head + newline + rest).strip()
    if meta.pop("escaped", None):
        content = _unescape(content)
    return content, {key: value for key, value in meta.items() if value}


def write(content: str, meta: dict[str, str], keep_shape: bool = False) -> str:
    """An entry's text and metadata as `read` takes them. With `keep_shape` the text stays on its first line."""
    meta = {key: value for key, value in meta.items() if value}
    text, written = content, dict(meta)
    if _UNWRITABLE.search(content):
        text, written["escaped"] = _UNWRITABLE.sub(_escape, content.replace("&#", "&#38;#")), "yes"
    if (
        not keep_shape
        and _OPENS_BLOCK.match(text)
        and (text[0] in "`~|<" or ("time" not in meta and "type" not in meta))
    ):
        text = "\n" + text
    first, newline, rest = text.partition("\n")
    visible = {
        "time": meta.get("time", ""),
        "type": f"[{meta['type']}]" if "type" in meta else "",
        "tags": " ".join(f"#{tag}" for tag in meta.get("tags", "").split(",") if tag),
    }
    doubled = ("tags",) if _trailing_tags(first)[1] else ()
    for hidden in (doubled, ("tags",), ("time", *doubled), ("type", *doubled), ("time", "type", "tags")):
        shown = {key: "" if key in hidden else value for key, value in visible.items()}
        inside = {key: value for key, value in written.items() if key not in visible}
        inside |= {key: meta.get(key, "") for key in hidden}
        head = " ".join(
            filter(None, [shown["time"], shown["type"], first, shown["tags"], comment(inside) if inside else ""])
        )
        if read(head + newline + rest) == (content, meta):
            break
    return head + newline + rest


def as_item(body: str, marker: str = "- ") -> list[str]:
    """The lines of a list item. Indenting keeps a heading, rule or open fence inside it from reaching neighbours."""
    first, *rest = body.split("\n")
    return [marker + first, *(" " * len(marker) + line if line else "" for line in rest)]


LIFTED_FILE = "lifted.md"
_LINE = re.compile(r"(?m)^<!-- lifted ([\w-]{3,40}) -->")


def lifted_ids(text: str) -> set[str]:
    return set(_LINE.findall(text))


def lifted_lines(ids: Iterable[str]) -> list[str]:
    return [f"<!-- lifted {entry_id} -->" for entry_id in sorted(ids)]
