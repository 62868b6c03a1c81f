"""The trace of an exchange's work that the judge is shown: what failed, what then worked, and what was edited.

It is a few redacted lines, each of which starts with its kind. A tool's words cannot start a line of their own.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ..core.calls import Call, simple_commands
from ..core.wrappers import strip_injected
from ..text.failures import first_errors
from ..text.patterns import MASK, lazy
from ..text.prose import shorten
from ..text.secret_answers import is_odd
from ..text.secrets import masked
from .messages import cut
from .tool_calls import EDITED, ERROR, FAILED, RAN, REFUSED, Step

_THEN = "then ran"
_FLAGS_VALUE = lazy(r"""((?<!\S)(?:--[\w-]{1,30}[ =]|-[a-z]{2,12} |-[a-zA-Z] ?)['"]?)([^\s'"/]{6,80})(?![^\s'"])""")
_TRIMMING = lazy(r" \| (?:head|tail) -[\dn ]{1,8}$")
_MOST_BYTES = 1000
_COMMAND_CHARS, _ERROR_CHARS, _PLAIN_COMMAND_CHARS = 200, 240, 80
_MOST_FAILURES, _MOST_OTHERS, _MOST_FILES = 3, 4, 3
_MARGIN = 4000
"""A text is masked to this length before it is cut, so that no secret is cut in two."""
_OUTPUT_BYTES = 30_000


def _one_line(text: str, root: Path, most: int) -> str:
    """A redacted text in one line, with paths as seen from the project's root."""
    text = masked(text[:_MARGIN].encode(errors="replace").decode()).replace(f"cd {root} && ", "")
    for folder in {f"{root}/", f"{root}\\", f"{root.as_posix()}/"}:
        text = text.replace(folder, "")
    return shorten(" ".join(text.split()), most)


def _unless_odd(match: re.Match[str]) -> str:
    """Mask a flag's value that looks like a password. Each program has its own flag for one."""
    return match[1] + MASK if is_odd(match[2]) else match[0]


def _command(text: str, root: Path) -> str:
    """A command without its here-document, which is a file's or a message's text."""
    line = _FLAGS_VALUE.sub(_unless_odd, (text.partition("\n")[0] if "<<" in text else text)[:_MARGIN])
    return _one_line(line, root, _COMMAND_CHARS).replace(" 2>&1", "")


def _failures(runs: Sequence[tuple[Step, set[str]]], root: Path) -> Iterator[list[str]]:
    """The lines for each failed command, with the later one that succeeded and is most like it."""
    seen: set[str] = set()
    for place, (step, keys) in enumerate(runs):
        if FAILED in step and step[FAILED] not in seen:
            seen.add(step[FAILED])
            later = [(len(keys & own), each[RAN]) for each, own in runs[place + 1 :] if RAN in each]
            shared, cure = max(later, key=lambda pair: pair[0], default=(0, ""))
            # A missing service or tool is mended by another program, and the same command then works.
            cures = [each[1] for each in later[:1] if not shared or cure == step[FAILED]] + [cure] * bool(shared)
            output = masked(strip_injected(cut(step.get(ERROR, ""), _OUTPUT_BYTES)))
            programs = [words for words in simple_commands(step[FAILED]) if words[0] != "cd"]
            error = " | ".join(first_errors(output, len(programs) == 1))
            yield [
                f"{FAILED}: {_command(step[FAILED], root)}",
                *([f"{ERROR}: {_one_line(error, root, _ERROR_CHARS)}"] if error else []),
                *(f"{_THEN}: {_command(text, root)}" for text in dict.fromkeys(cures)),
            ]


def _does_work(keys: set[str]) -> bool:
    """Whether a command runs more than the programs that look around, or that every project uses alike."""
    return any(key[0] == "$" and key[1:].partition(" ")[0] not in ("cd", "git", "mkdir", "rm", "sed") for key in keys)


def _with_folders(steps: Iterable[Step], root: Path) -> Iterator[Step]:
    """The steps, where a `cd` that was a call of its own is put before the commands that follow it."""
    prefix = ""
    for step in steps:
        words = step.get(RAN, "").split()
        if len(words) == 2 and words[0] == "cd":
            prefix = "" if words[1].rstrip("/") in (str(root), "..", "-") else f"cd {words[1]} && "
        elif step.get(RAN, step.get(FAILED, "")).startswith("cd "):
            prefix = ""
        yield {key: prefix + text if key in (RAN, FAILED) else text for key, text in step.items()}


def trace_of(steps: Sequence[Step], root: Path) -> str:
    """The most telling steps, within a fixed size."""
    commands = ((step, step.get(RAN) or step.get(FAILED)) for step in _with_folders(steps, root))
    runs = [(step, keys) for step, text in commands if text and (keys := Call(str(root), (), text).keys - {"$cd"})]
    failures = sorted(_failures(runs, root), key=lambda lines: not lines[-1].startswith(_THEN))[:_MOST_FAILURES]
    refused = dict.fromkeys(f"{REFUSED}: {_command(step[REFUSED], root)}" for step in steps if REFUSED in step)
    told = {line.partition(": ")[2] for lines in failures for line in lines}
    plain = [step[RAN] for step, keys in runs if RAN in step and len(step[RAN]) < _MARGIN and _does_work(keys)]
    short = dict.fromkeys(
        text for each in plain if len(text := _TRIMMING.sub("", _command(each, root))) <= _PLAIN_COMMAND_CHARS
    )
    others = [f"{RAN}: {text}" for text in short if text not in told][-_MOST_OTHERS:]
    paths = dict.fromkeys(_one_line(step[EDITED], root, _COMMAND_CHARS) for step in steps if EDITED in step)
    files = [path for path in paths if not Path(path).is_absolute()][:_MOST_FILES]
    groups = [*failures, *([line] for line in [*refused][:2]), [f"{EDITED}: {path}" for path in files], others]
    room, kept = _MOST_BYTES, list[str]()
    for lines in groups:
        if (size := sum(len(line.encode()) + 1 for line in lines)) <= room:
            room -= size
            kept += lines
    return "\n".join(kept)


def without_repeats(traces: Iterable[str]) -> Iterator[str]:
    """Each trace of one request, less the plain commands and edits that an earlier one has."""
    seen: set[str] = set()
    for trace in traces:
        lines = trace.split("\n")
        yield "\n".join(line for line in lines if line not in seen)
        seen.update(line.replace(_THEN, RAN, 1) for line in lines if line.startswith((RAN, _THEN, EDITED)))


def has_commands(trace: str) -> bool:
    return any(line.startswith((FAILED, RAN)) for line in trace.split("\n"))


def printed_in(trace: str) -> str:
    """The part of a trace that a tool printed. Anyone who can make a command fail may have written it."""
    return "\n".join(line for line in trace.split("\n") if line.startswith(ERROR))


def typed_in(trace: str) -> str:
    """The commands and paths of a trace, which the agent itself wrote."""
    return "\n".join(line for line in trace.split("\n") if not line.startswith(ERROR))
