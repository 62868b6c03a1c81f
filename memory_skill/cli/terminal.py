"""The terminal: colour, widths, progress and standard input."""

import json
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from unicodedata import normalize

from ..core.errors import InvalidInput
from ..core.wrappers import visible, without_host_tags
from ..files.encoding import decode
from ..messages import named, tr

_CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}
_DIFF_STYLES = {"+++": "bold", "---": "bold", "+": "green", "-": "red", "@@": "cyan"}
# Remembered text must not be able to move the cursor or recolour the screen.
_CONTROLS = {code: f"\\x{code:02x}" for code in [*range(9), *range(11, 27), *range(28, 32), *range(127, 160)]}
_OURS = "\ue000"


def style(text: str, name: str) -> str:
    coloured = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    if sys.platform == "win32" and coloured:
        from ..files.windows import allow_colour

        coloured = allow_colour()
    return f"{_OURS}[{_CODES[name]}m{text}{_OURS}[0m" if coloured and text else text


def show(text: str) -> None:
    if sys.stdout.isatty():
        text = text.translate({**_CONTROLS, 27: "\\x1b"}).replace(f"{_OURS}[", "\x1b[")
    else:  # an agent may be reading
        text = without_host_tags(visible(text))
    if text:
        print(text)


def show_json(value: object) -> None:
    """Print JSON in which a host's tags are escaped, which a parser undoes."""
    print(without_host_tags(json.dumps(value, ensure_ascii=False), "\\u003c"))


def warn(message: str) -> None:
    print(tr("warning: {}", message), file=sys.stderr)


def choose(question: str, choices: Mapping[str, str], default: str) -> str:
    """Ask until the answer picks a choice. Each choice comes with the words that pick it, between slashes."""
    words = {word: choice for choice, each in choices.items() for word in each.split("/")} | {"": default}
    while (answer := normalize("NFKC", input(question)).strip().lower()) not in words:
        print(tr("Answer with one of: {}", ", ".join(each.partition("/")[0] for each in choices.values())))
    return words[answer]


def confirm(question: str, default: str) -> bool:
    question += " [Y/n] " if default == "yes" else " [y/N] "
    try:
        return choose(question, {"yes": tr("y/yes"), "no": tr("n/no")}, default) == "yes"
    except EOFError:
        return False


def width(text: str) -> int:
    if text.isascii():
        return len(text)
    from wcwidth import wcwidth

    return sum(max(wcwidth(character), 0) for character in text)


def padded(text: str, columns: int) -> str:
    return text + " " * (columns - width(text))


def table(rows: Sequence[Sequence[object]], header: Sequence[str] = ()) -> str:
    """Aligned columns, wide characters included. On a terminal the last column is cut to fit."""
    if header:
        rows = [[named(title) for title in header], *rows]
    cells = [[" ".join(str(cell).split()) for cell in row] for row in rows]
    if not cells:
        return ""
    widths = [max(width(row[column]) for row in cells) for column in range(len(cells[0]) - 1)]
    room = 10**9
    with suppress(OSError):  # it is no terminal. `isatty` would not do: to Windows, NUL is one.
        room = max(os.get_terminal_size().columns - sum(widths) - 2 * len(widths), 30)
    lines = []
    for *leading, last in cells:
        if width(last) > room:
            last = last[:room]
            while width(last) >= room:
                last = last[:-1]
            last += "…"
        lines.append("  ".join([*map(padded, leading, widths), last]).rstrip())
    return "\n".join([style(lines[0], "dim"), *lines[1:]] if header else lines)


def _diff_line(line: str) -> str:
    if line.startswith("move "):
        return style(tr("move {}", line.removeprefix("move ")), "yellow")
    return next((style(line, name) for start, name in _DIFF_STYLES.items() if line.startswith(start)), line)


def coloured_diff(diff: str) -> str:
    return "\n".join(map(_diff_line, diff.split("\n")))


def progress_bar() -> Callable[[str, int, int], None] | None:
    if not sys.stderr.isatty():
        return None
    bars = {}

    def advance(label: str, done: int, total: int) -> None:
        from tqdm import tqdm

        if label not in bars:
            bars[label] = tqdm(desc=label, total=total, leave=False, delay=0.5 if done else 0)
        bars[label].update(done - bars[label].n)
        if done == total:
            bars.pop(label).close()

    return advance


def read_input(source: str, limit: int) -> bytes:
    """The bytes of a file, or of standard input for `-`, up to a limit."""
    if source != "-":
        with open(source, "rb") as file:
            data = file.read(limit + 1)
    else:
        if sys.stdin.isatty():
            end = "Ctrl-Z Enter" if sys.platform == "win32" else "Ctrl-D"
            print(tr("Reading standard input; end it with {}.", end), file=sys.stderr)
        data = sys.stdin.buffer.read(limit + 1)
    if len(data) > limit:
        raise InvalidInput(tr("The input is larger than {:,} bytes. Send less at a time.", limit))
    return data


def read_text(source: str, limit: int) -> str:
    return decode(read_input(source, limit))


def read_json(source: str, limit: int, example: str) -> object:
    try:
        return json.loads(read_text(source, limit))
    except (json.JSONDecodeError, RecursionError) as error:
        raise InvalidInput(
            tr("The input is not JSON ({}). Give something like {}", str(error)[:100], example)
        ) from None
