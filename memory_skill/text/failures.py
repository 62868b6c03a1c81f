"""What a failed program said, without what differs from one occurrence to the next."""

from itertools import pairwise

from . import lexicon
from .patterns import lazy
from .terms import runs

_SCANNED, _LONGEST_LINE, _LINES = 20_000, 400, 4
_COLOUR = lazy(r"\x1b\[[\d;]*m")
_NO_MESSAGE = lazy(
    r'\s*(?:at |File "|Traceback |goroutine |#\d+ |>? *\d+ *[|:]|\[(?:INFO|DEBUG)\]|(?i:exit (?:code|status):? \d+$))'
)
_FAILURE = lexicon.pattern("FAILURE")
# Where it happened, when, and to which object.
_INCIDENTAL = lazy(
    r"(?a)(?<![\w./\\:@-])(?:[\w.:@-]{0,80}[/\\][\w./\\@-]{0,200}\.(?!com\b|org\b|net\b|io\b|cn\b)[a-z]{1,5}\b"
    r"|[\w.-]{1,80}\.[a-z]{1,4}(?=[:(]\d| line \d))[\[(:,\d]{0,20}|\b\d{4}-\d\d-\d\d[\dT:. Z]{0,20}|\b[\da-f-]{12,80}\b"
    r"|\b(?:127\.0\.0\.1|localhost|https?)\b|\bline \d+"
    r"|(?<![\w/:])(?:[A-Z]:)?(?:[/\\][\w.@-]{1,80}){3,20}|(?<=')/[\w./-]{1,200}"
)
_BANNER = lazy(r"([=_!*#-])\1{3}")
_BARE = lazy(r"(?i)\b(?:err(?:or)?|failed|fatal|uncaught)\b")
_CLASS = lazy(r"(?a)(?<![\w.])(?:\w{1,40}\.){0,12}(\w{1,60}(?:Error|Exception))\b")
_QUOTED = lazy(r'`([^`\n]{8,200})`|"([^"\n]{12,200})"|[“「]([^“”「」\n]{6,200})[”」]')
_CODE = lazy(r"[A-Z]{1,20}(?:_[A-Z\d]{1,20}){2,8}|ERR_\w+")


def _is_message(text: str) -> bool:
    """Whether a quoted text is an error message, and not a name or a command, which many failures share."""
    if len(runs(text)) == 1:
        return bool(_CODE.fullmatch(text) and _FAILURE.search(text)) or not text.isascii()
    return len(runs(text)) > 2 and (": " in text or text[0].isupper() or bool(_FAILURE.search(text)))


def quotes(note: str, output: str) -> bool:
    """Whether the note quotes a message that the output has word for word."""
    texts = ("".join(groups) for groups in _QUOTED.findall(note[:_SCANNED]))
    return any(text in output and _is_message(text) for text in texts)


def prints(output: str, phrase: str) -> bool:
    """Whether the output has a cue's error word for word. One or two plain words would fit too many."""
    words = runs(phrase)
    is_telling = len(words) > 2 or not all(word.isascii() and word.isalpha() for word in words)
    return is_telling and len(phrase.encode()) >= 8 and phrase.casefold() in " ".join(output.split()).casefold()


def _told_lines(output: str) -> list[str]:
    """The lines at an output's ends, without colours and stack frames."""
    text = output if len(output) <= _SCANNED else f"{output[: _SCANNED // 2]}\n{output[-_SCANNED // 2 :]}"
    raw = _COLOUR.sub("", text.encode(errors="replace").decode()).splitlines()
    # Python prints each frame's source line below it.
    lines = [line for above, line in pairwise(["", *raw]) if line[:1] != " " or not above.lstrip().startswith('File "')]
    return [line for line in (line[:_LONGEST_LINE] for line in lines) if not _NO_MESSAGE.match(line)]


def first_errors(output: str, is_all_its_own: bool = True) -> list[str]:
    """The first lines that tell of a failure, as they were printed, and the first of all. With none, the last lines.

    Unless the output `is_all_its_own`, it may begin with that of another command, which succeeded.
    """
    lines = list(dict.fromkeys(line.strip() for line in _told_lines(output) if runs(line) and not _BANNER.search(line)))
    if is_all_its_own and len(lines) <= _LINES:
        return lines
    telling = set(sorted(filter(_FAILURE.search, lines), key=lambda line: not _CLASS.search(line))[: _LINES - 1])
    kept = (telling or set(lines[1 - _LINES if is_all_its_own else -1 :])).union(lines[:is_all_its_own])
    return [line for line in lines if line in kept]


def message_in(output: str, only_failures: bool = False) -> str:
    """The first and last lines that tell of a failure; with none, the last lines. Stack frames are left out."""
    lines = [_INCIDENTAL.sub(" ", line).strip() for line in _told_lines(output)]
    lines = [line for line in dict.fromkeys(lines) if runs(line)]
    if only_failures or len(lines) > _LINES:
        lines = list(filter(_FAILURE.search, lines)) or ([] if only_failures else lines[-_LINES:])
    message = "\n".join(lines if len(lines) <= _LINES else lines[: _LINES // 2] + lines[-_LINES // 2 :])
    # Every failure says that it is one. In lower case a class is one word, not several that other classes share.
    return _BARE.sub(" ", _CLASS.sub(lambda match: match[1].lower(), message))
