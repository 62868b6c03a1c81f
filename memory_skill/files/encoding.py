"""Bytes to text and back, such that untouched text gives the bytes it came from."""

from codecs import BOM_UTF16_BE

from ..core import limits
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


def detect(data: bytes) -> Encoding:
    """Loading chardet costs more than a whole hook, so reads go through the index, which remembers the answer."""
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
