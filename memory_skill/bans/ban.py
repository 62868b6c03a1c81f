"""A ban: the commands, paths and literal texts that a guard names, and whether a call does any of them."""

import json
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase

from ..core.calls import plain_path
from ..core.command_line import CommandLine
from ..core.guard_names import ALWAYS, GUARD_KEYS, OR
from .programs import FILE_PROGRAMS, Arguments
from .use import Use

OPERATORS = frozenset("&& || ; | & > >> < <<".split())


def _is_glob(text: str) -> bool:
    return "*" in text or "?" in text


def _is_word(wanted: str, word: str) -> bool:
    """Whether an argument is the forbidden one. A path may have folders before it, and a branch a source."""
    if _is_glob(wanted) and wanted != "*" and fnmatchcase(word, wanted):
        return True
    wanted, word = (text.replace("\\", "/").rstrip("/") or "/" for text in (wanted, word))
    return word == wanted or (wanted.strip("./") != "" and word.endswith((f"/{wanted}", f":{wanted}", f"+{wanted}")))


def _has_subcommand(command: Arguments) -> bool:
    return command.subcommands[1:2] == [""] and command.program not in FILE_PROGRAMS


def _does(wanted: Arguments, call: Arguments) -> bool:
    """Whether a command has the forbidden one's program and subcommand, and in any order its flags and other words."""
    if wanted.command.words and not any(
        _is_word(wanted.program, name) for name in (call.program, call.command.program)
    ):
        return False
    if not wanted.flags <= call.flags or (call.only_tells and not wanted.only_tells):
        return False
    if _has_subcommand(wanted) and not any(_is_word(wanted.subcommands[0], word) for word in call.subcommands):
        return False
    has_words = all(any(_is_word(word, other) for other in call.words) for word in wanted.words)
    return has_words and set(wanted.command.variables) <= set(call.command.variables)


def parts_of(command: str) -> list[Arguments]:
    """The simple commands that a forbidden one consists of."""
    return [Arguments(each) for each in CommandLine(command).commands]


def _is_path(pattern: str, path: str) -> bool:
    """Whether a path is the forbidden file, or in the forbidden folder, at any depth. The path may be a glob too."""
    wanted, parts = pattern.split("/"), path.split("/")
    if _is_glob(pattern):
        forms = {
            pattern,
            pattern.replace("**/", ""),
            pattern.removesuffix("/**").removesuffix("/*") if "/" in pattern else pattern,
        }
        runs = ("/".join(parts[first:end]) for first in range(len(parts)) for end in range(first + 1, len(parts) + 1))
        return any(fnmatchcase(run, form) for run in runs if "/" in pattern or "/" not in run for form in forms)
    stretches = (parts[first : first + len(wanted)] for first in range(len(parts) - len(wanted) + 1))
    return any(all(map(_may_name, stretch, wanted)) for stretch in stretches)


def _may_name(part: str, name: str) -> bool:
    """Whether a part of a command's path is a name, or a glob that begins like it and fits it."""
    return part == name or (_is_glob(part) and part[0] == name[0] and fnmatchcase(name, part))


def _items(meta: Mapping[str, str], key: str) -> list[str]:
    return [each.strip() for each in meta.get(key, "").replace("，", ",").replace("、", ",").split(",") if each.strip()]


def _key_of(command: str) -> str:
    """What a call's keys must have if it runs a command. `*` if that cannot be told so simply."""
    first = next(iter(parts_of(command)), None)
    if not (first and first.program) or "_" in first.program or _is_glob(command):
        return "*"
    is_plain = _has_subcommand(first) and first.subcommands[0].replace("-", "").isalnum()
    return f"{first.program} {first.subcommands[0]}" if is_plain else first.program


def _names_tool(command: str, tool: str) -> bool:
    """Whether a command is the name of an MCP tool, with or without that of its server."""
    return "_" in command and "_" in tool and (fnmatchcase(tool, command) or tool.endswith(f"_{command}"))


def _is_run(command: str, use: Use) -> bool:
    wanted = parts_of(command) if use.commands else []
    return bool(wanted) and all(any(_does(part, call) for call in use.commands) for part in wanted)


class Ban:
    """What one guard forbids. Any one of its commands, paths and texts is enough."""

    def __init__(self, meta: Mapping[str, str], entry_id: str = "") -> None:
        self.commands, self.paths = _items(meta, "commands"), _items(meta, "paths")
        self.texts = [text for text in meta.get("contains", "").split(OR) if text]
        self.is_readable = bool(meta.get("readable"))
        self._keys = _items(meta, "keys") or ["*"] * len(self.commands)
        self._own_id = entry_id if meta.get("guard") == ALWAYS else ""

    def _broken(self, use: Use) -> Iterator[str]:
        for command, key in zip(self.commands, self._keys, strict=False):
            if (key == "*" or key in use.keys) and (_names_tool(command, use.tool) or _is_run(command, use)):
                yield command
        touched = use.changed if self.is_readable else use.changed + use.read
        for path in self.paths if touched else ():
            pattern = plain_path(path)
            piece = max(pattern.replace("?", "*").replace("/", "*").split("*"), key=len)
            if any((piece in each or _is_glob(each)) and _is_path(pattern, each) for each in touched) or any(
                pattern.startswith(f"{folder}/") for folder in use.taken_away
            ):
                yield path
        for text in self.texts:
            if text in use.operators if text in OPERATORS else use.adds(text) or text in use.typed:
                yield text
        if self._own_id and "skill" in use.typed:  # the agent would lift the guard from its shell
            lifting = [*(f"{verb} {self._own_id}" for verb in ("forget", "update", "store")), "config guards false"]
            yield from (f"memory-skill {words}" for words in lifting if _is_run(f"memory?skill {words}", use))

    def broken_by(self, use: Use) -> str:
        """The first command, path or text that a call goes against. Empty if there is none."""
        return next(self._broken(use), "")


def as_row(meta: Mapping[str, str]) -> str:
    """A guard as the index has it, with keys by which most calls are passed without reading its commands."""
    keys = ",".join(map(_key_of, _items(meta, "commands")))
    return json.dumps({key: meta[key] for key in GUARD_KEYS if key in meta} | {"keys": keys})
