"""Reading commit messages from git: the latest of the branch that is checked out, redacted and bounded."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from ..conversations.messages import cut
from ..conversations.text_index import Text, telling_terms
from ..core.wrappers import visible
from ..git.run import Git
from ..text.patterns import lazy
from ..text.prose import size
from ..text.secrets import masked
from .search import Commit

MOST_COMMITS = 10_000
_MESSAGE_BYTES, _MOST_FILES = 2000, 20
_BODY_WORDS, _SUBJECT_WORDS = 5, 14
"""A message explains something if it has a body, or else a subject, of this many words."""
_TRAILER = lazy(r"(?m)^\w{1,20}(?:-\w{1,20}){1,3}: .*\n?")
_PLAIN = ("--no-show-signature", "--no-notes", "--no-color", "--no-renames", "--no-follow", "--encoding=UTF-8")
_FIELDS = 5


def latest_hashes(root: Path, since: float, revisions: str) -> list[str] | None:
    """The commits since a time that touch the project, the latest first. None if git cannot tell."""
    within = [] if (root / ".git").exists() else ["."]
    arguments = f"-{MOST_COMMITS}", f"--since=@{int(max(since, 86_400))} +0000", "--format=%H", revisions, "--", *within
    listed, is_whole = Git(root).bounded("log", *_PLAIN, *arguments)
    return listed.decode().split() if is_whole else None


def _as_text(commit: Commit) -> Text:
    subject, _, body = commit.text.partition("\n")
    explains = size(body) >= _BODY_WORDS or size(subject) >= _SUBJECT_WORDS
    is_a_persons = not (commit.author.endswith("[bot]") or subject.startswith("memory: "))
    return Text(commit.hash, telling_terms(commit.text), vars(commit), explains and is_a_persons)


def read(root: Path, places: Mapping[str, int]) -> Iterator[Text]:
    """Some commits, given with their places in the history. A clone without trees gives them without their files."""
    arguments = "log", *_PLAIN, "--no-walk=unsorted", "--stdin", "--format=%x00%H%x00%ct%x00%an%x00%B%x00"
    git, hashes = Git(root), "".join(f"{name}\n" for name in places).encode()
    output, is_whole = git.bounded(*arguments, "--name-only", data=hashes)
    fields = (output if is_whole else git.bounded(*arguments, data=hashes)[0]).decode(errors="replace").split("\0")[1:]
    for start in range(0, len(fields) - _FIELDS + 1, _FIELDS):
        name, time, author, message, files = fields[start : start + _FIELDS]
        if name in places and time.isdigit():
            # It is masked with a margin, so that no secret is cut in two.
            text = cut(masked(visible(_TRAILER.sub("", cut(message, 8 * _MESSAGE_BYTES)))), _MESSAGE_BYTES).strip()
            paths = files.strip().split("\n", _MOST_FILES)[:_MOST_FILES] if files.strip() else []
            yield _as_text(Commit(name, min(int(time), 2**32), places[name], author[:60], text, paths))
