"""Bytes to text and back, such that untouched text gives the bytes it came from."""

from codecs import BOM_UTF16_BE

from ..core import limits
from ..language.patterns import lazy

# With more candidates, some short GBK files and some UTF-8 files with one bad byte are misread.
_CANDIDATES = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030")
_LINE = lazy(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_PRIVATE_USE = lazy("[\ue000-\uf8ff]")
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

    def doubtful_line(self, text: str) -> int | None:
        """The first line with a private-use character, which is what GB18030 makes of Big5's commonest ones."""
        found = _PRIVATE_USE.search(text) if self.codec == "gb18030" else None
        return len(split_lines(text[: found.end()])) if found else None


def detect(data: bytes) -> Encoding:
    """Loading chardet costs more than a whole hook, so reads go through the index, which remembers the answer."""
    import chardet

    name = chardet.detect(
        data, max_bytes=limits.FILE_BYTES, compat_names=False, include_encodings=_CANDIDATES, no_match_encoding="utf-8"
    )["encoding"]
    # Python's codecs of these two names would write another mark than the file had.
    unmarked = {"utf-8-sig": "utf-8", "utf-16": "utf-16-be" if data.startswith(BOM_UTF16_BE) else "utf-16-le"}
    codec = unmarked.get(name or "", name or "utf-8")
    return Encoding(codec, bom=data.startswith("\ufeff".encode(codec)))


def decode(data: bytes) -> str:
    return detect(data).decode(data)


def split_lines(text: str) -> list[str]:
    """Lines with their ends. Unlike str.splitlines, a form feed or U+2028 does not end one."""
    return _LINE.findall(text)


def readable(text: str) -> str:
    """Text with each undecodable byte shown as a replacement character."""
    return text if text.isascii() else _BAD.sub("\ufffd", text)
