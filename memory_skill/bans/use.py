"""What one tool call would do: the commands that it runs, the files that it touches, and the text that it adds."""

import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from ..core.calls import PATCHED, is_ours, text_in
from ..core.command_line import CommandLine
from ..core.hosts import HOSTS
from .programs import FILE_PROGRAMS, NAME_ONLY, Arguments

_SHELLS, _EDITORS, _READERS = (
    {tool for host in HOSTS.values() for tool in getattr(host, kind)} for kind in ("shells", "editors", "readers")
)
# The names of the arguments of editors and MCP tools, in lower case and without underscores.
_PATH_KEYS = ("path", "paths", "file", "files", "filename", "uri", "source", "destination", "glob", "include")
_OLD_KEYS, _COMMAND_KEYS = ("oldstring", "oldtext", "oldstr"), ("command", "cmd")
_TALK_KEYS = ("title", "body", "message", "description", "comment", "pattern", "instruction", "prompt", "thought")
_CHANGING = ("write", "edit", "create", "delete", "remove", "move", "update", "replace", "patch", "insert", "append")
_MOST_TEXTS, _LARGEST_FILE = 500, 8_000_000


def _texts_in(value: object, key: str = "") -> Iterator[tuple[str, str]]:
    """Each text in a tool's arguments, with its key."""
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, dict):
        for name, each in value.items():
            yield from _texts_in(each, str(name).lower().replace("_", ""))
    elif isinstance(value, list):
        for each in value[:_MOST_TEXTS]:
            yield from _texts_in(each, key)


class Use:
    """One call, from a host's event. `folder` is where it is made, and `root` the project's."""

    def __init__(self, tool: str, given: object, root: str, folder: str = "") -> None:
        self.tool = tool
        self.commands: list[Arguments] = []
        self.operators: set[str] = set()
        self.read: list[str] = []
        self.changed: list[str] = []
        self.taken_away: list[str] = []
        """Paths in lower case, from the root if they are below it. Those in a command may be globs."""
        self.added = self.removed = ""
        self._replaced = text_in(given, "file_path", "filePath", "path") if text_in(given, "content") else ""
        """The file that it writes anew."""
        self._start = folder or root
        self._root, self._folder = _plain(root) + "/", _plain(folder or root)
        if tool in _SHELLS:
            self._folder = self._whole(text_in(given, "workdir", "dir_path", "cwd") or ".")
            self._add_line(text_in(given, "command", "cmd"), tool == "PowerShell")
        elif not is_ours(tool, None):
            self._add_arguments(list(_texts_in(given)))

    def _whole(self, path: str) -> str:
        path = _plain(path)
        is_absolute = path[:1] in "/~$" or path[1:2] == ":"
        return posixpath.normpath(path if is_absolute else f"{self._folder}/{path}")

    def _paths(self, paths: list[str]) -> list[str]:
        return [f"{self._whole(path)}/".removeprefix(self._root).rstrip("/") for path in paths if path]

    def _add_line(self, text: str, is_powershell: bool) -> None:
        if "*** Begin Patch" in text and "apply_patch" in text:
            self._add_patch(text)
        line = CommandLine(text, is_powershell)
        self.operators |= line.operators
        for command in line.commands:
            self.commands.append(own := Arguments(command))
            named = [] if own.name in NAME_ONLY or command.runs_another else own.words
            named = [
                word
                for word in named
                if own.name in FILE_PROGRAMS or (("." in word or "/" in word) and " " not in word)
            ]
            # `git show HEAD:.env` and `curl -d @.env` name a file too.
            paths = [
                word[2:].rpartition(":")[2] if ":" in word[2:] else word.lstrip("@")
                for word in named
                if "://" not in word
            ]
            self.read += self._paths(paths + command.reads)
            self.changed += self._paths(own.written + command.writes)
            self.taken_away += self._paths(own.taken_away)
            if own.program == "tee" or (own.program == "cat" and command.writes):
                self.added += command.document
            if own.program in ("cd", "pushd") and own.words:
                self._folder = self._whole(own.words[0])

    def _add_patch(self, patch: str) -> None:
        lines = patch.splitlines()
        self.changed += self._paths(re.findall(PATCHED, patch))
        self.added += "\n".join(line[1:] for line in lines if line.startswith("+"))
        self.removed += "\n".join(line[1:] for line in lines if line.startswith("-"))

    def _add_arguments(self, texts: list[tuple[str, str]]) -> None:
        action = self.tool.rpartition("__")[2].lower()
        changes = self.tool in _EDITORS or any(verb in action for verb in _CHANGING)
        is_looking = self.tool in _READERS or any(verb in action for verb in ("search", "find", "grep"))
        for key, text in texts:
            if text.lstrip().startswith("*** Begin Patch"):
                self._add_patch(text)
            elif key.endswith(_PATH_KEYS) and key != "newsource":
                (self.changed if changes else self.read).extend(self._paths([text.removeprefix("file://")]))
            elif key in _COMMAND_KEYS and self.tool not in _EDITORS:
                self._add_line(text, False)
            elif key in _OLD_KEYS:
                self.removed += f"{text}\n"
            elif not (is_looking or key in _TALK_KEYS):
                self.added += f"{text}\n"

    @cached_property
    def keys(self) -> set[str]:
        """Each program that it runs, alone and with what may be its subcommand."""
        return {f"{each.program} {word}" for each in self.commands for word in each.subcommands} | {
            name for each in self.commands for name in (each.program, each.command.program)
        }

    @cached_property
    def typed(self) -> str:
        """Its commands, a line each, without quotes, comments, messages and search patterns."""
        words = (
            [*each.command.variables, *each.texts, *each.command.reads, *each.command.writes] for each in self.commands
        )
        return "\n".join(map(" ".join, words))

    def adds(self, literal: str) -> bool:
        """Whether the call leaves more of a text than there was. A file written anew is compared with its old self."""
        count = self.added.count(literal) - self.removed.count(literal)
        if count > 0 and os.path.isfile(path := os.path.join(self._start, self._replaced)):
            with suppress(OSError), open(path, encoding="utf-8", errors="replace") as file:
                count -= file.read(_LARGEST_FILE).count(literal)
        return count > 0


def _plain(path: str) -> str:
    return path.replace("\\", "/").lower().rstrip("/") or "/"
