"""Finds what entries cite that is gone: files and symbols that git removed or renamed since, and dead links."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Container, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from ..core.entry import PROJECT, Entry
from ..core.errors import contained
from ..files.encoding import decode
from ..files.errorlog import explain
from ..files.journal import Journal
from ..files.records import key_of
from ..files.spaces import Space
from ..git.run import Git, GitError, checkout_of
from ..index.queries import View
from ..messages import tr
from ..results import Problem
from ..session import Session
from ..text.patterns import lazy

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


Stale = tuple[Entry, dict[str, Removal]]
"""An entry, and what became of each name as it writes it."""

_URL = lazy(r"\w://[!-~]+")
_PATH = lazy(r"(?a)(?<![\w./\\~@-])[\w.@-]{1,100}(?:[/\\][\w.@-]{1,100}){0,20}/?")
_CODE = lazy(r"`([^`\n]{1,200})`")
_LOOKS_LIKE_PATH = lazy(r"[/\\]|\.[A-Za-z]\w{0,9}$")
_SYMBOL = lazy(r"(?a)(?<![\w/\\-])[A-Za-z_]\w{2,80}(?![\w/\\-])(\()?")
_COMPOUND = lazy(r"_[A-Za-z]|[a-z][A-Z]")
_FILE_ENDING = lazy(r"(?a)\.(?:py|[cm]?[jt]sx?|go|rs|rb|java|kt|cs|c|h|cpp|php|sh|vue|md|json|ya?ml|toml)\b")
_MOST_OLD_FILES = 200
_ANY_CODE = lazy(r"(?s)```.*?```|`[^`\n]{1,300}`")
_LINK = lazy(
    r"(?a)(?<![\w\]\\])\[[^\[\]\n]{0,300}\]"
    r"""\((?:<([^<>\n]{1,300})>|((?:[^()\s]|\([^()\s]{0,100}\)){1,300}))(?: +["'][^\n]{0,200}?["'])?\)"""
)
_NOT_RELATIVE = lazy(r"(?i)[a-z][a-z\d+-]*:|[/\\~#$<{]|www\.")
_PLACE_IN_FILE = lazy(r"[#?].*|:\d[\d:-]*$")


def _paths_in(text: str) -> set[str]:
    """The paths that the text names. Of names with no ending, `Makefile` counts, but `build` may be a command."""
    quoted = _CODE.findall(text)
    words = [word.rstrip(".") for word in _PATH.findall(text)] + quoted
    bare = {word for word in quoted if word.isalpha() and word[0].isupper()}
    return bare | {word.removeprefix("./") for word in words if _LOOKS_LIKE_PATH.search(word)}


def _symbols_in(text: str) -> set[str]:
    """The symbols that the text names. A plain word counts if it is called, or is capitalised and in backticks."""
    quoted = set(_CODE.findall(text))
    return {
        name
        for match in _SYMBOL.finditer(text)
        if (name := match[0].rstrip("(")) and not _FILE_ENDING.match(text, match.end())
        if match[1] or _COMPOUND.search(name) or (name in quoted and name[0].isupper())
    }


def mention(name: str) -> re.Pattern[str]:
    """A pattern for the name, but not as part of a longer one."""
    before = r"(?:(?<![\w./\\-])|(?<=\./))" if _LOOKS_LIKE_PATH.search(name) else r"(?<![\w/\\-])"
    return re.compile(rf"{before}{re.escape(name)}(?![\w-]|{_FILE_ENDING.pattern.removeprefix('(?a)')})", re.ASCII)


def _as_written(name: str, removal: Removal) -> Removal:
    """The removal with a slash after the new name, if the entry writes the old one so."""
    return replace(removal, new=f"{removal.new}/") if removal.new and name.endswith("/") else removal


def _has_new_name(text: str, name: str, removal: Removal) -> bool:
    """Whether the text has the new name beside the old, and so knows of the renaming."""
    return bool(removal.new and mention(removal.new).search(mention(name).sub("", text)))


class _Ages:
    """Tells whether an entry is older than a commit. Without evidence it is not."""

    def __init__(self, session: Session, history: RemovedNames, entries: list[Entry]) -> None:
        self._state, self._history = session.workspace.state, history
        self._old_files: dict[tuple[str, str], str] = {}
        self._moments: dict[str, float] = {}
        # A file's time moves on with every edit, so the first one at which an undated entry was seen is kept.
        known = session.workspace.database.get("first-seen") or {}
        self._seen = {(key := key_of(e)): known.get(key) or os.path.getmtime(e.path) for e in entries if not e.date}
        if self._seen != known:
            session.workspace.database.note("first-seen", {"": self._seen})

    @cached_property
    def _stored(self) -> dict[str, float]:
        records = Journal(self._state / "journal").newest_first()
        return {entry_id: record["stamp"] / 1e9 for _, record in records for entry_id in record["ids"]}

    def _was_committed(self, entry: Entry, commit: str) -> bool:
        key = commit, entry.path
        if key not in self._old_files and len(self._old_files) < _MOST_OLD_FILES:
            data = self._history.file_at(commit, Path(entry.path))
            self._old_files[key] = decode(data) if data else ""
        return all(line.strip(" |") in self._old_files.get(key, "") for line in entry.content.split("\n"))

    def is_older(self, entry: Entry, removal: Removal) -> bool:
        day = date.fromtimestamp(removal.time).isoformat()
        if entry.date and entry.date != day:
            return entry.date < day
        if removal.commit not in self._moments:
            self._moments[removal.commit] = self._history.moment_of(removal)
        moment, seen = self._moments[removal.commit], self._seen.get(key_of(entry)) or os.path.getmtime(entry.path)
        return (
            seen < moment or self._stored.get(entry.id, moment) < moment or self._was_committed(entry, removal.commit)
        )


def _find(session: Session, git: Git) -> list[Stale]:
    space = session.workspace.project
    # A path may be written from the top of the checkout, or with backslashes.
    top = f"{space.root.relative_to(git.folder).as_posix()}/"
    cited = []
    for entry in session.view.present(PROJECT):
        text = "" if entry.state else _URL.sub("", entry.content)
        paths = {name: name.replace("\\", "/").removeprefix(top).rstrip("/") for name in _paths_in(text)}
        if (symbols := _symbols_in(text)) or paths:
            cited.append((entry, paths, symbols))
    if not cited or not git.revision("HEAD"):
        return []
    history = RemovedNames(space)
    gone_paths = history.paths({path for _, paths, _ in cited for path in paths.values()})
    gone_symbols = history.symbols({symbol for _, _, symbols in cited for symbol in symbols})
    ages, found = _Ages(session, history, [entry for entry, _, _ in cited]), []
    for entry, paths, symbols in cited:
        gone = {name: _as_written(name, gone_paths[path]) for name, path in paths.items() if path in gone_paths}
        gone |= {name: gone_symbols[name] for name in symbols & gone_symbols.keys()}
        since = {
            name: removal
            for name, removal in sorted(gone.items())
            if not _has_new_name(entry.content, name, removal) and ages.is_older(entry, removal)
        }
        if since:
            found.append((entry, since))
    if not history.is_complete:
        session.notify(tr("Git could not give all of the recent history, so some removed names may have been missed."))
    return found


def look_up(session: Session) -> list[Stale]:
    """Ask git for the stale entries, and save their marks for hooks to read."""
    git = checkout_of(session.workspace.project.root)

    def report(error: Exception) -> None:
        session.notify(tr("Entries were not checked against the repository: {}", explain("citations", error)))

    try:
        found = contained(partial(_find, session, git), list[Stale](), report) if git else []
    except GitError as error:
        report(error)
        return []
    marks = {
        key_of(entry): [
            [went.path, "renamed", name, went.new] if went.new else [went.path, "gone", name]
            for name, went in list(names.items())[:3]
        ]
        for entry, names in found
    }
    session.view.findings.save("marks", marks)
    return found


def _leads_somewhere(view: View, entry: Entry, target: str, listing: Mapping[str, Container[str]]) -> bool:
    """Whether the link leads to a file from its own folder, a root or the archive, since entries and logs move."""
    workspace = view.index.workspace
    space = workspace.space(entry.scope)
    folders = [Path(entry.path).parent, space.folder, space.root, workspace.project.root]
    paths = {target, _PLACE_IN_FILE.sub("", target), unquote(_PLACE_IN_FILE.sub("", target))}
    archived = (names for folder, names in listing.items() if folder.startswith(str(space.archive)))
    return any(os.path.exists(os.path.join(folder, path)) for folder in folders for path in paths) or any(
        os.path.basename(path) in names for names in archived for path in paths
    )


def dead_links(view: View) -> list[Problem]:
    """The relative markdown links that lead to no file."""
    found = []
    listing = view.index.listing()
    for entry in view.with_markdown_links():
        text = _ANY_CODE.sub(lambda code: " " + "\n" * code[0].count("\n"), entry.content)
        for link in _LINK.finditer(text):
            target = link[1] or link[2]
            if not _NOT_RELATIVE.match(target) and not _leads_somewhere(view, entry, target, listing):
                line = min(entry.line + text.count("\n", 0, link.start()), entry.end_line)
                message = tr("The link to {} leads to no file. Fix it, or remove it.", target)
                found.append(Problem(path=entry.path, line=line, message=message))
    return found
