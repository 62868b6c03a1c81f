"""Bytes to text and back, such that untouched text gives the bytes it came from."""

import re
from codecs import BOM_UTF8, BOM_UTF16_BE
from collections.abc import Iterator

from ..core import limits
from ..messages import N_, tr
from ..text.patterns import lazy

# The last five are Big5, Shift-JIS, EUC-JP, EUC-KR and Windows-1252, each in its widest form.
_CANDIDATES = (
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030",
    "big5hkscs", "cp932", "euc_jis_2004", "cp949", "cp1252",
)  # fmt: skip
_NAMES = {
    "gb18030": "GBK", "big5hkscs": "Big5", "cp932": "Shift-JIS", "euc_jis_2004": "EUC-JP", "cp949": "EUC-KR",
    "cp1252": "Windows-1252",
}  # fmt: skip
_LINE = lazy(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_BAD = lazy("[\ud800-\udfff]")


class Encoding:
    def __init__(self, codec: str = "utf-8", bom: bool = False) -> None:
        self.codec, self.bom = codec, bom
        self._errors = "surrogatepass" if codec.startswith("utf-16") else "surrogateescape"

    def encode(self, text: str) -> bytes:
        return ("\ufeff" + text if self.bom else text).encode(self.codec, self._errors)

    def decode(self, data: bytes) -> str:
        # UTF-16 cannot carry a stray byte along, so such a file is read but not written.
        text = data.decode(self.codec, "replace" if self.codec.startswith("utf-16") else self._errors)
        return text[1:] if self.bom else text

    def can_hold(self, text: str) -> bool:
        return text.encode(self.codec, "replace").decode(self.codec) == text

    @property
    def name(self) -> str:
        """The name that editors use."""
        return _NAMES.get(self.codec, self.codec.upper())


def is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def as_utf8(data: bytes) -> Encoding | None:
    """UTF-8 if the bytes are valid in it, which leaves nothing to guess. UTF-16 can be too, but has zero bytes."""
    return Encoding(bom=data.startswith(BOM_UTF8)) if b"\0" not in data and is_utf8(data) else None


def detect(data: bytes) -> Encoding:
    """The encoding of a file's bytes."""
    return as_utf8(data) or _guess(data)


def _guess(data: bytes) -> Encoding:
    """The encoding that chardet finds likeliest. Loading it is too slow for hooks, so the index keeps the answer."""
    import chardet

    name = chardet.detect(
        data, max_bytes=limits.FILE_BYTES, compat_names=False, include_encodings=_CANDIDATES, no_match_encoding="utf-8"
    )["encoding"]
    if name is None or name == "utf-8-sig" or (data.isascii() and not name.startswith("utf-16")):
        name = "utf-8"  # in which new text is then written
    elif name == "utf-16":  # Python's codec of this name would write another mark than the file had
        name = "utf-16-be" if data.startswith(BOM_UTF16_BE) else "utf-16-le"
    return Encoding(name, bom=name.startswith(("utf", "gb")) and data.startswith("\ufeff".encode(name)))


def decode(data: bytes) -> str:
    return detect(data).decode(data)


def split_lines(text: str) -> list[str]:
    """Lines with their ends. Unlike str.splitlines, a form feed or U+2028 does not end one."""
    return _LINE.findall(text)


def readable(text: str) -> str:
    """Text with each undecodable byte shown as a replacement character."""
    return text if text.isascii() else _BAD.sub("\ufffd", text)


_MOST_TRIED, _TELLING_BYTES = 200, 40
_ONE_BYTE_LINE = re.compile(rb"(?:\A|(?<=\n)\0?)(?:[-*]|#{1,6}) [^\0\n]{4}")
_THREE_BYTE_CHARACTER = re.compile(rb"[\xe0-\xef]")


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
        yield from ((n, Encoding()) for n, line in lines if _THREE_BYTE_CHARACTER.search(line) and is_utf8(line))
        # Programs append, so with two legacy encodings the start and the end differ.
        for number, sample in filter(None, (_sample(lines), _sample(lines[::-1]))):
            if (own := detect(sample)).codec not in (encoding.codec, "cp1252", "utf-8"):
                yield number, own


def mixed_encoding_problem(data: bytes, encoding: Encoding) -> tuple[int, str] | None:
    """The first line that is in another encoding than its file, with a message. The parser checks UTF-8 files."""
    for number, own in _odd_lines(data, encoding) if encoding.codec != "utf-8" else ():
        message = N_("The file is read as {}, but this line looks like {}. Retype any garbled text; save it as UTF-8.")
        return number, tr(message, encoding.name, own.name)
    return None
