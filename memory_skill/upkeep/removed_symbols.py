"""Finds the files and symbols that a repository has removed or renamed. Names reach git only as data."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PurePosixPath

from ..files.spaces import Space
from ..git.run import Git

MOST_COMMITS = 2000
_MOST_SYMBOLS, _SYMBOLS_AT_ONCE = 600, 100
_LONGEST_CHAIN = 10
_PROSE = ("md", "markdown", "mdx", "rst", "txt")
_DATA = (*_PROSE, "json", "yaml", "yml", "toml", "ini", "cfg", "lock", "env", "log", "xml", "csv")
_DIFF = ("-c", "core.bigFileThreshold=1m", "diff-tree", "--stdin", "-r", "-M", "-l1000", "--relative")
_WORD = re.compile(r"\w+", re.ASCII)
_DEFINITION = re.compile(
    r"^-[ \t]*(?:[a-z()]{1,12} ){0,4}(?:def|class|function\*?|func(?: \([^()\n]{1,80}\))?|fn|fun|interface|type|struct"
    r"|enum|trait|#define) +(\w+)"
    r"|^-(?:export |pub )?(?:(?:const|let|var|static) )?(\w+)(?:: [^=\n]{1,80})? ?=(?!=)"
    # A method or function in the manner of C, Java and JavaScript.
    r"|^-[ \t]*(?:[\w<>\[\],*&:]{1,60} ){0,5}\*?(\w+)\([^()\n]{0,200}\)[^(){};=\n]{0,60}\{",
    re.ASCII | re.MULTILINE,
)


@dataclass(frozen=True)
class Removal:
    """The commit that removed or renamed a file, a folder or a symbol."""

    commit: str
    time: int
    path: str
    """Empty for a symbol."""
    new: str
    """Its name today, if it was renamed."""


def _tails(path: str) -> Iterator[str]:
    parts = path.split("/")
    return ("/".join(parts[start:]) for start in range(len(parts)))


def _folders(path: str) -> list[str]:
    return [path[:end] for end, character in enumerate(path) if character == "/"]


def _renamed_in(hunk: str, name: str) -> str:
    """The new name, if the hunk changes nothing else, or only an underscore of the name."""
    old, new = (_WORD.findall(" ".join(line for line in hunk.split("\n") if line[:1] == sign)) for sign in "-+")
    added = "\n".join(f"-{line[1:]}" for line in hunk.split("\n") if line[:1] == "+")
    defined = ["".join(groups) for groups in _DEFINITION.findall(added)]
    for candidate in (candidate for candidate in defined if candidate not in old):
        if candidate.strip("_") == name.strip("_") or [candidate if word == name else word for word in old] == new:
            return candidate
    return ""


class RemovedNames:
    """Searches the last commits before HEAD for what left the project's folder. Memory files do not count."""

    def __init__(self, space: Space) -> None:
        self._root, self._git = space.root, Git(space.root)
        places = [place for _, *both in space.layouts for place in both if place.is_relative_to(space.root)]
        self._without_memory = [f":(exclude,literal){place.relative_to(space.root).as_posix()}" for place in places]
        self._only_code = [*self._without_memory, *(f":(exclude,icase)*.{suffix}" for suffix in _PROSE)]
        self.is_complete = True
        """False once git failed or met a limit."""

    def _read(self, *arguments: str, data: str = "") -> tuple[str, bool]:
        output, is_whole = self._git.bounded(*arguments, data=data.encode())
        self.is_complete &= is_whole
        return output.decode(errors="replace"), is_whole

    @cached_property
    def _times(self) -> dict[str, int]:
        """The time of each commit, the newest first."""
        listed, _ = self._read(
            "rev-list", "--timestamp", "--date-order", "--no-merges", f"-n{MOST_COMMITS}", "HEAD", "--"
        )
        return {commit: int(time) for time, commit in re.findall(r"(\d+) (\w+)\n", listed)}

    def _diffs(self, *arguments: str) -> str:
        return self._read(*_DIFF, *arguments, data="".join(f"{commit}\n" for commit in self._times))[0]

    def _gone_paths(self, present: set[str]) -> dict[str, Removal]:
        """Each file's and folder's last removal, with the name that it had right after."""
        fields = iter(
            self._diffs("-z", "--name-status", "--diff-filter=DR", "--", ".", *self._without_memory).split("\0")
        )
        gone: dict[str, Removal] = {}
        commit = ""
        for field in fields:
            if field in self._times:
                commit = field
                continue
            old, new = next(fields, ""), next(fields, "") if field.startswith("R") else ""
            for path in (path for path in (old, *_folders(old)) if path and path not in present):
                below = old[len(path) :]
                moved = new.removesuffix(below) if new.endswith(below) else ""
                known = gone.setdefault(path, Removal(commit, self._times[commit], path, moved))
                if known.commit == commit and known.new != moved:  # a folder whose files went different ways
                    gone[path] = replace(known, new="")
        return gone

    def paths(self, names: Collection[str]) -> dict[str, Removal]:
        """The removal of each of these paths that is gone. A name may be a whole path or its end."""
        listed, is_whole = self._read("ls-tree", "-r", "-t", "-z", "--name-only", "HEAD") if names else ("", False)
        present = set(listed.split("\0"))
        names = set(names) - present
        if not is_whole or not names:
            return {}
        gone, found = self._gone_paths(present), {}
        still_there = {tail for path in present for tail in _tails(path) if tail in names}
        ending_in = defaultdict(list)
        for path in gone:
            for tail in _tails(path):
                ending_in[tail].append(path)
        for name in names & ending_in.keys():
            is_bare = "/" not in name
            # A bare `config.yaml` may be any program's, so it counts only as a whole path.
            is_vague = name in still_there or (is_bare and PurePosixPath(name).suffix[1:] in ("", *_DATA))
            last_places = [path for path in ending_in[name] if gone[path].new not in ending_in[name]]
            if name in gone and not (is_bare and name in still_there):
                path = name
            elif not is_vague and len(last_places) == 1:
                path = last_places[0]
            else:
                continue
            if not any(os.path.lexists(self._root / each) for each in (name, path)):  # git may merely ignore it now
                new = gone[path].new
                for _ in range(_LONGEST_CHAIN):
                    new = gone[new].new if new in gone else new
                found[name] = replace(gone[path], new=new.removeprefix(path[: -len(name)]) if new in present else "")
        ignored = self._ignored({removal.path for removal in found.values()}, gone)
        return {name: removal for name, removal in found.items() if removal.path not in ignored}

    def _ignored(self, paths: set[str], gone: Collection[str]) -> set[str]:
        """The paths that git now ignores, so that a fresh clone lacks them. All of them, if git cannot tell."""
        if not paths:
            return set()
        # Git cannot see that a missing path was a folder, so it is asked about the files that were in it.
        folders = {folder for path in gone for folder in _folders(path)}
        files = defaultdict(set)
        for file in (path for path in gone if path not in folders):
            for path in paths.intersection([file, *_folders(file)]):
                files[path].add(f"./{file}")
        asked = "\0".join(set().union(*files.values()))
        listed, is_whole = self._read("check-ignore", "--no-index", "-z", "--stdin", data=asked)
        ignored = set(listed.split("\0"))
        return {path for path in paths if not is_whole or files[path] <= ignored}

    def symbols(self, names: Collection[str]) -> dict[str, Removal]:
        """The removal of each of these symbols whose definition is gone, and that no code mentions today."""
        patch = self._diffs("-p", "-U0", "--no-textconv", "--no-ext-diff", "--", ".", *self._only_code) if names else ""
        removed: dict[str, tuple[str, str]] = {}
        parts = re.split(r"(?m)^([0-9a-f]{40,64})$", patch)
        for commit, diff in zip(parts[1::2], parts[2::2], strict=True):
            for hunk in re.findall(r"(?m)^@@.*\n((?:[-+\\].*\n)+)", diff):
                for match in _DEFINITION.finditer(hunk):
                    removed.setdefault(match[1] or match[2] or match[3], (commit, hunk))
        chains = {name: [name] for name in sorted(removed.keys() & set(names))}
        for chain in chains.values():
            while chain[-1] in removed and (new := _renamed_in(removed[chain[-1]][1], chain[-1])) and new not in chain:
                chain.append(new)
        present = self._in_code(list(dict.fromkeys(name for chain in chains.values() for name in chain)))
        found = {}
        for name in chains.keys() - present:
            commit, new = removed[name][0], next((each for each in chains[name] if each in present), "")
            found[name] = Removal(commit, self._times[commit], "", new)
        return found

    def _in_code(self, names: list[str]) -> set[str]:
        """The names that some code mentions. A name that could not be looked for counts as mentioned."""
        options = ("-I", "-F", "-w", "-o", "-h", "--no-color", "--no-line-number", "--no-column", "-f", "-")
        present = set(names)
        self.is_complete &= len(names) <= _MOST_SYMBOLS
        for start in range(0, min(len(names), _MOST_SYMBOLS), _SYMBOLS_AT_ONCE):
            asked = names[start : start + _SYMBOLS_AT_ONCE]
            found, is_whole = self._read("grep", *options, "HEAD", "--", ":/", *self._only_code, data="\n".join(asked))
            if not is_whole:
                break
            present -= set(asked) - set(found.split())
        return present

    def file_at(self, commit: str, path: Path) -> bytes:
        """The file as the commit has it, or nothing."""
        if not path.is_relative_to(self._root):
            return b""
        return self._git.bounded("cat-file", "blob", f"{commit}:./{path.relative_to(self._root).as_posix()}")[0]

    def moment_of(self, removal: Removal) -> float:
        """When the commit was made, by its file's time. Git counts whole seconds, in which an agent also stores."""
        name = self._git.text("rev-parse", "--git-path", f"objects/{removal.commit[:2]}/{removal.commit[2:]}")
        written = (self._root / name).stat().st_mtime if (self._root / name).exists() else 0
        return written if 0 <= written - removal.time < 2 else removal.time
