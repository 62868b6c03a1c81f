"""Finds what entries cite that is gone: files and symbols that git removed or renamed since, and dead links."""

import os
import re
from collections.abc import Container, Mapping
from dataclasses import replace
from datetime import date
from functools import cached_property, partial
from pathlib import Path
from urllib.parse import unquote

from ..core.containment import contained
from ..core.entry import PROJECT, Entry
from ..files.encoding import decode
from ..files.errorlog import explain
from ..files.findings import key_of
from ..files.journal import Journal
from ..git.run import Git, GitError, checkout_of
from ..index.queries import View
from ..messages import tr
from ..results import Problem
from ..session import Session
from ..text.patterns import lazy
from .removed_symbols import Removal, RemovedNames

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
        if since := {
            name: removal
            for name, removal in sorted(gone.items())
            if not _has_new_name(entry.content, name, removal) and ages.is_older(entry, removal)
        }:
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
