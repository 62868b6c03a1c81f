"""A tool call: what a host's event says of it, and the keys by which notes about it are found. Every call runs this."""

import re
from collections.abc import Iterable, Iterator

from .command_line import CommandLine, program_of
from .hosts import HOSTS

NAMED, WARNED, NEAR = 3, 2, 1
"""How surely an entry is about a key: its metadata names it; a warning does; or a lasting note or a pitfall's task."""

_LONGEST, _DEEPEST, _MOST_WORDS = 4000, 10, 40
_PROJECT_TOOLS = ("uv", "poetry", "pipenv", "pdm", "bundle", "pnpm", "python")
"""A note may be about one of these itself, though it only starts another program."""
_READERS = frozenset(
    "ls dir tree cat type head tail less wc grep rg find fd stat file du pwd which echo printf diff jq get-childitem"
    " get-content select-string".split()
) | {f"git {word}" for word in "status diff log show blame grep ls-files rev-parse fetch".split()}
_ACTIONS = {
    "commit": "commit", "push": "push", "rebase": "rebase", "merge": "merge", "deploy": "deploy", "publish": "deploy",
    "release": "deploy", "migrate": "migrate",
}  # fmt: skip
RIVALS = (("npm", "pnpm", "yarn", "bun"), ("pip", "poetry", "uv", "pipenv", "pdm", "conda"))
"""A project uses one of each."""
_INSTALLERS = frozenset({*RIVALS[0], *RIVALS[1], "go", "cargo", "composer", "bundle", "gem", "dotnet"})


def plain_path(path: str) -> str:
    return "/".join(part for part in path.replace("\\", "/").lower().split("/") if part not in ("", ".", "..", "~"))


def identifiers_in(text: str) -> list[str]:
    """Names with an underscore, such as those of modules, tables and variables."""
    return re.findall(r"(?a)\b[a-z][a-z0-9]{0,40}(?:_[a-z0-9]{1,40}){1,8}\b(?!/)", text.lower()) if "_" in text else []


def _path_keys(path: str) -> Iterator[str]:
    parts = plain_path(path).split("/")[-_DEEPEST:]
    yield from ("/".join(parts[first:end]) for first in range(len(parts)) for end in range(first + 1, len(parts) + 1))
    yield parts[-1].rpartition(".")[0]


def simple_commands(line: str) -> Iterator[list[str]]:
    """The words of each command, without what only starts it. A file that it writes is a word that starts with `>`."""
    for command in CommandLine(line[:_LONGEST]).commands if line else ():
        if command.words and not command.runs_another:
            yield [
                *command.words[:_MOST_WORDS],
                *command.reads,
                *(f">{path}" for path in command.writes if path != "/dev/null"),
            ]
        elif command.program in _PROJECT_TOOLS:
            yield command.words[:1]


def command_keys(words: list[str]) -> list[str]:
    """The program first, then its subcommands, then its flags."""
    program = program_of(words[0])
    plain = [word.lower() for word in words[1:] if word[:1].isalpha() and not {"/", "\\", " ", "="} & set(word)]
    flags = [word.partition("=")[0] for word in words[1:] if word[:1] == "-" and word.strip("-") and " " not in word]
    return [f"${program}", *(f"${program} {part}" for word in plain[:3] for part in word.split(":")), *flags]


class Call:
    """The keys of one tool call: the files that it edits, and its commands, flags and actions."""

    def __init__(self, root: str, files: Iterable[str] = (), command: str = "") -> None:
        self.keys: set[str] = set()
        self.paths: list[str] = []
        self._root = plain_path(root) + "/"
        for path in files:
            self._add_path(path)
        for words in simple_commands(command):
            self._add_command(words)
        self.keys.discard("")

    def _add_path(self, path: str) -> None:
        # The folders above the project say nothing of what is edited.
        self.paths.append(plain_path(path).removeprefix(self._root))
        self.keys.update(_path_keys(self.paths[-1]))

    def _add_command(self, words: list[str]) -> None:
        keys = command_keys(words)
        names = [key[1:] for key in keys if key[0] == "$"]
        if not _READERS.isdisjoint(names[:2]) and not any(word.startswith(">") for word in words):
            return
        self.keys.update(keys, ("$" + word.replace(":", " ") for word in words[1:] if ":" in word))
        for word in words:
            path = word.rpartition("=")[2].lstrip(">")
            if ("/" in path or "." in path or "\\" in path) and " " not in path and "://" not in path:
                self._add_path(path)
        if names[0] != "git":  # whose arguments are messages
            self.keys.update(identifiers_in(" ".join(words)))
        verbs = {part for name in names[:3] for part in name.replace("-", " ").replace(".", " ").split()}
        self.keys.update(f"@{_ACTIONS[verb]}" for verb in verbs & _ACTIONS.keys())
        if names[0] in _INSTALLERS and verbs & {"add", "install", "get", "require", "i"} and names[2:] + self.paths:
            self.keys.add("@install")

    def fits(self, key: str, needs: str, unless: str) -> bool:
        """Whether the call has all the keys that a trigger `needs`, and not all of those in `unless`."""
        if key == "*":
            from fnmatch import fnmatchcase

            globs = [glob for each in (needs, needs.replace("**/", "")) for glob in (each, f"*/{each}")]
            return any(fnmatchcase(path, glob) for path in self.paths for glob in globs)
        done = bool(unless) and self.keys.issuperset(unless.split("\n"))
        return not done and self.keys.issuperset(filter(None, needs.split("\n")))


PATCHED = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): ([^\r\n]+)"
_GEMINI_FAILURE = r"Output: ((?s:.*))\nExit Code: -?[1-9]\d*(?:\n.*){0,4}\Z"
_QWEN_REPORT = r"(?s)\nDirectory: [^\n]*\nOutput: (.*)\nError: [^\n]*\nExit Code: "
_TAIL_BYTES = 1 << 21


def text_in(fields: object, *keys: str) -> str:
    values = map(fields.get, keys) if isinstance(fields, dict) else ()
    return next((value for value in values if isinstance(value, str) and value), "")


def is_ours(tool: str, arguments: object) -> bool:
    """Whether a call may be to one of memory-skill's own tools or commands."""
    return "memory-skill" in f"{tool} {text_in(arguments, 'command', 'cmd')}".replace("_", "-")


def call_in(event: dict[str, object]) -> tuple[list[str], str]:
    """The files that a call edits and the command that it runs. Other tools have neither."""
    tool, given = text_in(event, "tool_name"), event.get("tool_input")
    if any(tool in host.editors for host in HOSTS.values()):
        path = text_in(given, "file_path", "notebook_path", "path")
        return [path] if path else re.findall(PATCHED, text_in(given, "command", "input")), ""
    return [], text_in(given, "command") if any(tool in host.shells for host in HOSTS.values()) else ""


def qwen_output(report: str) -> str:
    """A command's output in Qwen Code's report of it. Any other text is left as it is."""
    found = re.search(_QWEN_REPORT, report) if report.startswith("Command: ") else None
    return found[1] if found else report


def _went_well(transcript: str, call: str) -> bool:
    """Whether a command of Codex exited with 0. Its hook gets only the output, so the transcript is read."""
    try:
        with open(transcript, "rb") as file:
            file.seek(max(0, file.seek(0, 2) - _TAIL_BYTES))
            _, found, rest = file.read().rpartition(f'"id":"{call}"'.encode())
    except (OSError, ValueError):
        return False
    return bool(found) and b'"exit_code":0' in rest.partition(b"\n")[0]


def error_in(event: dict[str, object]) -> str:
    """The text of a call's failure. Empty if it went well, or the user stopped it."""
    response = event.get("tool_response")
    if isinstance(response, str):  # Codex
        transcript, call = text_in(event, "transcript_path"), text_in(event, "tool_use_id")
        return "" if not call_in(event)[1] or _went_well(transcript, call) else response
    if not isinstance(response, dict):  # Claude Code, and our OpenClaw plugin
        return "" if event.get("is_interrupt") else text_in(event, "error")
    if output := text_in(response, "llmContent"):  # Gemini CLI
        failure = re.search(_GEMINI_FAILURE, output) if "\nExit Code: " in output and call_in(event)[1] else None
        return failure[1] if failure else text_in(response.get("error"), "message")
    error = "" if response.get("interrupted") else text_in(response, "error")  # CodeBuddy
    # It gives standard error, or if that is empty a report that starts with the command.
    return error.partition("\nStdout: ")[2].rpartition("\nStderr: ")[0] or error
