"""Finding the commit message that answers a prompt, with the later commits that revert or change it."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from ..conversations.text_index import Text, Texts, index_path, open_index
from ..core.entry import PROJECT
from ..core.vocabulary import COMMITS
from ..files.paths import path_key
from ..results import Hit
from ..search.overlap import Overlap
from ..session import Session
from ..text.prose import sentences
from ..text.terms import Subjects, search_terms

SHORTEST_HASH, _SHOWN_HASH = 7, 10
_USUAL_TERMS = 50
"""The length of a message that explains something. The mean of all would make each of those look too long."""
_CANDIDATES, _MOST_LATER = 20, 2
_IN_THE_SAME_FILE, _ELSEWHERE = (0.9, 0.3), (3.0, 0.5)
"""What a later commit on the same subject shares with an earlier one: the rare words, and their part of the shorter."""


@dataclass(repr=False)
class Commit:
    hash: str
    timestamp: int
    place: int
    """It orders the commits of one second."""
    author: str
    text: str
    files: list[str]

    @property
    def id(self) -> str:
        return self.hash[:_SHOWN_HASH]

    @property
    def time(self) -> str:
        return f"{datetime.fromtimestamp(self.timestamp):%Y-%m-%d %H:%M}"

    @property
    def order(self) -> tuple[int, int]:
        return self.timestamp, self.place

    def excerpt(self, query: str, room: int) -> str:
        """The message in one line. One that is too long keeps its subject, and the sentences nearest to a query."""
        subject, _, body = self.text.partition("\n")
        parts, asked = (
            [f"{subject} —" if body else subject, *sentences(" ".join(body.split()))],
            set(search_terms(query)),
        )
        nearest = sorted(range(len(parts)), key=lambda n: (n > 0, -len(asked.intersection(search_terms(parts[n])))))
        kept = {n for n in nearest if (room := room - len(parts[n]) - 3) >= 0 or not n}
        return " ".join(part if n in kept else "…" for n, part in enumerate(parts) if n in kept or n - 1 in kept)

    def as_hit(self, session: Session) -> Hit:
        root = str(session.workspace.project.root)
        return Hit(
            self.id, self.text, self.time[:10], root, 0, 1.0, "commit", 0.0, "", PROJECT, "teammate", [],
            status="commit", author=self.author,
        )  # fmt: skip


def commits_path(session: Session) -> Path:
    """The index for the checkout in which the caller works. A linked worktree has its own."""
    tree = session.workspace.work_tree
    suffix = f"-{path_key(tree)}" if tree and tree != session.workspace.checkout else ""
    return index_path(session.workspace.state, f"-{COMMITS}{suffix}")


class Commits:
    """The imported commits of a project."""

    def __init__(self, session: Session, texts: Texts) -> None:
        self._session, self._texts = session, texts
        self._earliest = session.now.timestamp() - session.settings.conversation_days * 86_400

    def get(self, prefix: str) -> Commit | None:
        return next((Commit(**text.data) for text in self._texts.starting(prefix)), None)

    def _reverts(self, commit: Commit) -> list[Commit]:
        """The later commits that name it by hash, as a revert does, and those that name these."""
        named = (Commit(**text.data) for text in self._texts.naming(commit.hash[:SHORTEST_HASH]))
        later = [other for other in named if other.order > commit.order and commit.hash[:SHORTEST_HASH] in other.text]
        return [each for other in later[-_MOST_LATER:] for each in [other, *self._reverts(other)]]

    def _changes(self, text: Text) -> Iterator[Commit]:
        """The later commits on the same subject, the closest first."""
        commit, overlap = Commit(**text.data), Overlap(text.terms, self._texts.frequencies, *self._texts.totals())
        for near in self._texts.matching(overlap.held, _CANDIDATES):
            if (other := Commit(**near.data)).order > commit.order:
                words, part = _ELSEWHERE if set(other.files).isdisjoint(commit.files) else _IN_THE_SAME_FILE
                shorter = min(overlap.total, sum(overlap.weigh(near.terms).values()))
                if overlap.shared(set(near.terms)) >= max(words, part * shorter):
                    yield other

    def _next_in_its_files(self, commit: Commit) -> list[Commit]:
        """The later commits to the files of a small one, if they are few. They may replace it in other words."""
        files = commit.files if len(commit.files) <= _MOST_LATER else []
        named = (
            Commit(**text.data) for file in files for text in self._texts.naming(json.dumps(file, ensure_ascii=False))
        )
        later = {other.hash: other for other in named if other.order > commit.order}
        return list(later.values()) if len(later) <= _MOST_LATER else []

    def answering(self, prompt: str, bar: float) -> list[Commit]:
        """The commit that clearly answers a prompt, after those that revert or change it. Most prompts have none."""
        overlap = Overlap(search_terms(prompt), self._texts.frequencies, self._texts.totals()[0], _USUAL_TERMS)
        found = self._texts.matching(overlap.held, _CANDIDATES)
        scored = sorted(((overlap.score(text.terms), text) for text in found), key=lambda pair: -pair[0])
        leading = (pair for pair in scored if pair[1].may_lead and pair[1].data["timestamp"] >= self._earliest)
        score, best = next(leading, (0, None))
        if not best or overlap.clearness_of_short(score, [each for each, _ in scored]) < bar:
            return []
        commit = Commit(**best.data)
        changes = sorted(self._changes(best), key=lambda other: other.order, reverse=True)
        later = {
            other.hash: other for other in [*self._reverts(commit)[::-1], *changes, *self._next_in_its_files(commit)]
        }
        together = [*sorted([*later.values()][:_MOST_LATER], key=lambda other: other.order, reverse=True), commit]
        forgotten = Subjects(entry.content for entry in self._session.view.forgotten())
        return [] if any(forgotten.found_in(each.text) for each in together) else together


def has_commits(session: Session) -> bool:
    """Whether there are imported commits that the caller may see. Only the owner sees any."""
    is_hidden = session.caller.shared or session.caller.without_private
    return not is_hidden and os.path.exists(commits_path(session))


@contextmanager
def commits_of(session: Session) -> Iterator[Commits]:
    with open_index(commits_path(session), COMMITS) as index:
        yield Commits(session, index.kinds[COMMITS])


def answering(session: Session, prompt: str, bar: float) -> list[Commit]:
    if not has_commits(session):
        return []
    with commits_of(session) as commits:
        return commits.answering(prompt, bar)


def with_id(session: Session, wanted: str) -> Commit | None:
    if not (has_commits(session) and len(wanted) >= SHORTEST_HASH and set(wanted) <= set("0123456789abcdef")):
        return None
    with commits_of(session) as commits:
        return commits.get(wanted)
