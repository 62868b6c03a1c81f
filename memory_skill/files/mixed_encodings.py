"""Finding a line that is in another encoding than its file, as when two programs have written to it."""

import re
from collections.abc import Iterator

from ..messages import N_, tr
from .encoding import Encoding, detect

_MOST_TRIED, _TELLING_BYTES = 200, 40
_ONE_BYTE_LINE = re.compile(rb"(?:\A|(?<=\n)\0?)(?:[-*]|#{1,6}) [^\0\n]{4}")
_THREE_BYTE_CHARACTER = re.compile(rb"[\xe0-\xef]")


def _is_utf8(line: bytes) -> bool:
    return "\ufffd" not in line.decode(errors="replace")


def _sample(lines: list[tuple[int, bytes]]) -> tuple[int, bytes] | None:
    """The first line's number, and as many lines as it takes to tell their encoding with some certainty."""
    sample = b""
    for _, line in lines:
        sample += line + b"\n"
        if sum(byte > 127 for byte in sample) >= _TELLING_BYTES:
            return lines[0][0], sample
    return None


def _odd_lines(data: bytes, encoding: Encoding) -> Iterator[tuple[int, Encoding]]:
    """The number and the encoding of each line that differs from the file."""
    if encoding.codec.startswith("utf-16"):
        for found in _ONE_BYTE_LINE.finditer(data):
            yield encoding.decode(data[: found.end()]).count("\n") + 1, Encoding()
        return
    lines = [(number, line) for number, line in enumerate(data.splitlines(), 1) if not line.isascii()]
    if encoding.codec == "cp1252":  # it fits almost any bytes, and mostly English text is taken for it
        yield from ((number, own) for number, line in lines[:_MOST_TRIED] if (own := detect(line)).codec != "cp1252")
    else:
        # A few Chinese characters in GBK can be valid UTF-8 by chance, but hardly ever as three-byte characters.
        yield from ((n, Encoding()) for n, line in lines if _THREE_BYTE_CHARACTER.search(line) and _is_utf8(line))
        # Programs append, so with two legacy encodings the start and the end differ.
        for number, sample in filter(None, (_sample(lines), _sample(lines[::-1]))):
            if (own := detect(sample)).codec not in (encoding.codec, "cp1252", "utf-8"):
                yield number, own


def mixed_encoding_problem(data: bytes, encoding: Encoding) -> tuple[int, str] | None:
    """The first such line, with a message. In a UTF-8 file the parser names it, as bytes that cannot be read."""
    for number, own in _odd_lines(data, encoding) if encoding.codec != "utf-8" else ():
        message = N_("The file is read as {}, but this line looks like {}. Retype any garbled text; save it as UTF-8.")
        return number, tr(message, encoding.name, own.name)
    return None
