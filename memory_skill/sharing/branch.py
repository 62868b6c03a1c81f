"""The shared branch, reached through a bare repository of our own, and its list of the entries that were withdrawn."""

import re
import shutil
from collections.abc import Callable, Iterable, Mapping
from itertools import combinations, cycle, product
from pathlib import Path

from ..core import limits
from ..core.entry import CUES_FOLDER, digest
from ..core.errors import InvalidInput
from ..files.disk import make_private_folder
from ..files.scan import portable_parts
from ..git.run import Git, checkout_of
from ..messages import tr
from ..text.secrets import masked

WITHDRAWN_FILE = "archive/withdrawn.md"
PURGED, PRIVATE, UNDONE = "purged", "private", "undone"
_EDITED = "edited:"
"""Followed by the id that the entry got with its new words."""
_LINE = re.compile(r"(?m)^<!-- (withdrawn|versions) ([\w-]{3,40}) ([\w:-]+) -->")


def _read(data: bytes, kind: str) -> list[tuple[str, str]]:
    return [(key, value) for found, key, value in _LINE.findall(data.decode(errors="replace")) if found == kind]


class Withdrawals:
    def __init__(self, base: bytes, theirs: bytes) -> None:
        self._base, self.theirs = dict(_read(base, "withdrawn")), dict(_read(theirs, "withdrawn"))
        self.reasons = dict(self.theirs)
        self.versions = set(_read(theirs, "versions"))
        """Pairs of ids that are two versions of one entry, and were both kept."""

    @property
    def hidden(self) -> set[str]:
        """Ids of which no line may be in any shared file."""
        return {entry_id for entry_id, reason in self.reasons.items() if reason in (PURGED, PRIVATE)}

    def newly(self, reason: str) -> set[str]:
        """The ids that this sync is the first to withdraw for this reason."""
        return {entry_id for entry_id, why in self.reasons.items() if why == reason != self.theirs.get(entry_id)}

    def add(self, ids: Iterable[str], reason: str) -> None:
        for entry_id in ids:
            if self.reasons.get(entry_id) not in (PURGED, PRIVATE) or reason == PURGED:
                self.reasons[entry_id] = reason

    def add_edit(self, old_ids: Iterable[str], new_id: str) -> None:
        for old in old_ids:
            if (earlier := self.reasons.get(old, "")).startswith(_EDITED):  # a peer reworded it too
                self.add_versions({earlier.removeprefix(_EDITED), new_id})
            self.add([old], f"{_EDITED}{new_id}")

    def add_versions(self, ids: Iterable[str]) -> None:
        self.versions.update(combinations(sorted(set(ids)), 2))

    def are_versions(self, first: Iterable[str], second: Iterable[str]) -> bool:
        return any(tuple(sorted(pair)) in self.versions for pair in product(first, second))

    def hide(self, ids: Iterable[str], reason: str) -> None:
        """Withdraw these ids and their other wordings, which have other ids if they were typed or changed twice."""
        edits = {(old, why.removeprefix(_EDITED)) for old, why in self.reasons.items() if why.startswith(_EDITED)}
        found, links = set(ids), edits | self.versions
        while more := {entry_id for link in links if not found.isdisjoint(link) for entry_id in link} - found:
            found |= more
        self.add(found, reason)
        if reason == PURGED:
            self.versions = {link for link in self.versions if found.isdisjoint(link)}
        else:  # a later purge must find them all in the history
            self.versions |= {(min(link), max(link)) for link in edits if not found.isdisjoint(link)}

    def revive(self, ids: Iterable[str]) -> None:
        """Share private entries again. One that was withdrawn since our last sync is not ours to share."""
        for entry_id in ids:
            if self._base.get(entry_id) == self.reasons.get(entry_id) == PRIVATE:
                del self.reasons[entry_id]

    def as_file(self) -> dict[str, bytes]:
        rows = {"withdrawn": self.reasons.items(), "versions": self.versions}
        text = "".join(f"<!-- {kind} {key} {value} -->\n" for kind in rows for key, value in sorted(rows[kind]))
        return {WITHDRAWN_FILE: text.encode()} if text else {}


_BASE, _THEIRS = "refs/synced", "refs/theirs"
_FORMATS = {40: "sha1", 64: "sha256"}


def is_cues(name: str) -> bool:
    folder, _, file = name.partition("/")
    return folder == CUES_FOLDER and file.endswith(".md") and len(portable_parts(file) or ()) == 1


def is_shared(name: str) -> bool:
    return bool(portable_parts(name)) and (name.endswith(".md") or name.startswith("artifacts/"))


def resolve_remote(root: Path, remote: str) -> list[str]:
    """The URL to fetch from, then those to push to."""
    if remote.startswith("-") or "::" in remote.partition("/")[0]:
        raise InvalidInput(
            tr("{!r} is not a remote. Give a URL, a path or the name of one of the project's remotes.", remote)
        )
    places = [(Path(remote).expanduser(), remote)] * 2
    git = checkout_of(root)
    url = git.attempt("remote", "get-url", "--", remote).stdout.decode().strip() if git else ""
    if git and url:
        pushes = git.text("remote", "get-url", "--push", "--all", "--", remote).splitlines()
        places = [(git.folder / each, each) for each in (url, *pushes)]
    urls = [str(path.resolve()) if path.exists() else url for path, url in places]
    if any(masked(url) != url for url in urls):
        raise InvalidInput(tr("The remote's URL holds a password. Use a git credential helper or SSH."))
    return urls


class Branch:
    def __init__(self, state: Path, urls: list[str], name: str, checkout: Git | None = None) -> None:
        """Open the branch. It connects and commits with the settings of the project's `checkout`."""
        self._checkout = checkout
        self._url, self._push_urls, self._ref = urls[0], urls[1:], f"refs/heads/{name}"
        self._git = Git(state / "sync" / f"{digest(self._url, name)}.git", bare=True, like=checkout)
        self._blobs: dict[str, bytes] = {}
        # An empty remote does not show its format, so each attempt to push tries the next.
        self._guesses = cycle(_FORMATS.values())
        self.folder = self._git.folder
        self.head: str | None = None

    def _prepare(self, advertised: str) -> None:
        """Create the bare repository, with the remote's object format."""
        wanted = _FORMATS[len(advertised.split()[0])] if advertised else next(self._guesses)
        if (self.folder / "HEAD").exists() and self._git.text("rev-parse", "--show-object-format") != wanted:
            for path in self.folder.glob("objects/*/*"):
                path.chmod(0o700)  # git makes them read-only, and Windows deletes no such file
            shutil.rmtree(self.folder)
        Git(self.folder.parent).run("init", "--quiet", "--bare", f"--object-format={wanted}", "--", self.folder.name)
        make_private_folder(self.folder)

    def fetch(self) -> None:
        make_private_folder(self.folder.parent)
        outside = self._checkout or Git(self.folder.parent)
        outside.run("check-ref-format", self._ref)
        advertised = outside.text("ls-remote", "--", self._url)
        self._prepare(advertised)
        self.head = None
        if self._ref in advertised.split():
            self._git.run("fetch", "--quiet", "--no-tags", "--", self._url, f"+{self._ref}:{_THEIRS}")
            self.head = self._git.revision(_THEIRS)

    def files(self, commit: str | None) -> dict[str, bytes]:
        """The files of a commit. Raises InvalidInput if one is no memory file, since that is somebody's code."""
        rows = self._git.run("ls-tree", "-r", "-z", "-l", commit).decode(errors="replace") if commit else ""
        blobs = {}
        for details, name in (row.split("\t", 1) for row in rows.split("\0")[:-1]):
            mode, _, blobs[name], size = details.split()
            if mode != "100644" or not (is_shared(name) or is_cues(name)) or int(size) > limits.ARTIFACT_BYTES:
                raise InvalidInput(
                    tr("That branch holds {!r}, which is no memory file. Give a branch of its own with --branch.", name)
                )
        wanted = sorted(set(blobs.values()) - self._blobs.keys())
        output = self._git.run("cat-file", "--batch", data="\n".join(wanted).encode()) if wanted else b""
        end = -1
        for blob in wanted:
            start = output.index(b"\n", end + 1) + 1
            end = start + int(output[end + 1 : start].split()[2])
            self._blobs[blob] = output[start:end]
        return {name: self._blobs[blob] for name, blob in blobs.items()}

    @property
    def base(self) -> str | None:
        """The commit that our files were last merged with."""
        return self._git.revision(_BASE) if self.head else None

    def synced_files(self) -> dict[str, bytes]:
        """The files as of the last sync, without asking the remote."""
        return self.files(self._git.revision(_BASE)) if self.folder.exists() else {}

    def set_base(self, commit: str | None) -> None:
        self._git.run("update-ref", *([_BASE, commit] if commit else ["-d", _BASE]))

    def commit(
        self, parent: str | None, files: Mapping[str, bytes], message: str, author: Mapping[str, str] | None = None
    ) -> str | None:
        known = self.files(parent)
        changed = {name: files.get(name) for name in {*files, *known} if files.get(name) != known.get(name)}
        return self._git.commit_files(parent, changed, message, author=author)

    def history(self) -> list[str]:
        return self._git.text("rev-list", "--reverse", "--first-parent", self.head).split() if self.head else []

    def rewritten(self, clean: Callable[[str, bytes], bytes | None]) -> str | None:
        """Rewrite the history with every file cleaned, keeping authors and dates. Returns the new head."""
        parent, changed = None, False
        for commit in self.history():
            files = self.files(commit)
            cleaned = {name: kept for name, data in files.items() if (kept := clean(name, data)) is not None}
            changed = changed or cleaned != files
            if changed:
                *values, message = self._git.text("log", "-1", "--format=%an%x00%ae%x00%aI%x00%B", commit).split("\0")
                author = dict(zip(("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE"), values, strict=True))
                parent = self.commit(parent, cleaned, message, author)
            else:
                parent = commit
        return parent

    def push(self, commit: str, rewriting: bool) -> None:
        lease = [f"--force-with-lease={self._ref}:{self.head}"] if rewriting else []
        for url in self._push_urls:
            self._git.run("push", "--quiet", *lease, "--", url, f"{commit}:{self._ref}")
        self._git.run("update-ref", _THEIRS, commit)
        self.set_base(commit)

    def drop_old_objects(self) -> None:
        (self.folder / "FETCH_HEAD").unlink(missing_ok=True)
        self._git.attempt("gc", "--quiet", "--prune=now")
