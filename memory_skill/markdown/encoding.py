"""Bytes to text and back, such that untouched text gives the bytes it came from."""

from codecs import BOM_UTF16_BE
from itertools import islice

from ..core import limits
from ..language.patterns import lazy

# With more candidates, some short GBK files and some UTF-8 files with one bad byte are misread.
_CANDIDATES = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030")
# One that a digit follows may be part of a four-byte GB18030 character.
_LONE_BYTE = lazy(r"(?<![\x80-\xff])[\x80-\xff](?![\x80-\xff0-9])")
_HIGH_BYTE = lazy(r"[\x80-\xff]")
_DISTINCT_BYTES, _COUNTED_BYTES = 20, 4096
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


def _sample(data: bytes) -> bytes:
    """What chardet is shown. One bad byte makes it rule an encoding out, so the likely places of damage are left out.

    They are bytes that stand alone among ASCII, and all after the first quarter of the others, where tools append.
    """
    if b"\0" in data or data.isascii():  # chardet needs its zero bytes, and all of them, to see UTF-16
        return data
    sample = _LONE_BYTE.sub("?", data.decode("latin-1"))
    high = list(islice(_HIGH_BYTE.finditer(sample), _COUNTED_BYTES))
    distinct = list(dict.fromkeys(found[0] for found in high))
    if len(distinct) > _DISTINCT_BYTES:  # a few characters, however often repeated, are too little to go by
        sample = sample[: max(sample.index(distinct[_DISTINCT_BYTES]), high[len(high) // 4].start())]
    return sample.encode("latin-1")


def detect(data: bytes) -> Encoding:
    """Loading chardet costs more than a whole hook, so reads go through the index, which remembers the answer."""
    import chardet

    name = chardet.detect(
        _sample(data), max_bytes=limits.FILE_BYTES, compat_names=False, include_encodings=_CANDIDATES,
        no_match_encoding="utf-8",
    )["encoding"]  # fmt: skip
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
