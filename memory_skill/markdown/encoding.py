"""Bytes to text and back, such that untouched text gives the bytes it came from."""

from __future__ import annotations

from dataclasses import dataclass

from ..language.patterns import lazy

_MARKS = ((b"\xef\xbb\xbf", "utf-8"), (b"\xff\xfe", "utf-16-le"), (b"\xfe\xff", "utf-16-be"))
_LINE = lazy(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_BAD = lazy("[\ud800-\udfff]")
BOM = "\ufeff"


@dataclass(frozen=True, slots=True)
class Form:
    """How a file is encoded."""

    codec: str = "utf-8"
    bom: bool = False

    @property
    def _errors(self) -> str:
        return "surrogatepass" if self.codec.startswith("utf-16") else "surrogateescape"

    def encode(self, text: str) -> bytes:
        return (BOM + text if self.bom else text).encode(self.codec, self._errors)

    def decode(self, data: bytes) -> str:
        try:
            text = data.decode(self.codec, self._errors)
        except UnicodeDecodeError:
            text = data.decode(self.codec, "replace")
        return text[1:] if self.bom else text


def detect(data: bytes) -> Form:
    for mark, codec in _MARKS:
        if data.startswith(mark):
            return Form(codec, bom=True)
    if b"\0" in data[:4096]:
        even, odd = data[0:4096:2].count(0), data[1:4096:2].count(0)
        if max(even, odd) > max(4 * min(even, odd), min(len(data), 4096) / 40, 1):
            return Form("utf-16-le" if odd > even else "utf-16-be")
    try:
        data.decode()
    except UnicodeDecodeError:
        return Form("gb18030") if _looks_like_gbk(data[:200_000]) else Form()
    return Form()


def _looks_like_gbk(data: bytes) -> bool:
    """Nearly any bytes decode as GBK, so ask which reading explains more of them with common characters."""
    high = sum(byte > 127 for byte in data)
    as_utf8 = high - len(_BAD.findall(data.decode("utf-8", "surrogateescape")))
    as_gbk = sum(byte > 127 for byte in data.decode("gb18030", "ignore").encode("gb2312", "ignore"))
    if as_gbk >= 4 and as_utf8 < 0.7 * high and "\ufffd" not in data.decode("gb18030", "replace")[:-1]:
        return True  # the rest is rare characters or emoji
    return as_gbk > as_utf8 and as_gbk >= 0.5 * high


def decode(data: bytes) -> str:
    return detect(data).decode(data)


def split_lines(text: str) -> list[str]:
    """Lines with their ends. Unlike str.splitlines, a form feed or U+2028 does not end one."""
    return _LINE.findall(text)


def readable(text: str) -> str:
    """Text with each undecodable byte shown as a replacement character."""
    return text if text.isascii() else _BAD.sub("\ufffd", text)
