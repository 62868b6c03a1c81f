"""Finding the conversations that a query is about, and in each the exchanges on that subject."""

from __future__ import annotations

import json
import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from ..files.disk import stamp_from
from ..files.paths import cache_folder
from ..index.database import VERSION, create_private_file, erase, is_busy
from ..search.overlap import Overlap
from ..session import Session
from ..text.patterns import lazy
from ..text.terms import Subjects, search_terms, terms, worth
from .record import Exchange, Record, Said, by_exchange

_SCHEMA = """
PRAGMA secure_delete = ON;
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS files (name TEXT PRIMARY KEY, stamp TEXT);
CREATE TABLE IF NOT EXISTS passages (n INTEGER PRIMARY KEY, name TEXT, first INT, length INT);
CREATE INDEX IF NOT EXISTS passages_name ON passages (name);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(terms, tokenize = "ascii tokenchars '-_./@:+#'");
CREATE VIRTUAL TABLE IF NOT EXISTS vocabulary USING fts5vocab(words, row)
"""


def passages_path(state: Path) -> Path:
    return cache_folder() / "conversations" / f"{state.name}-v{VERSION}.sqlite"


class Passages:
    def __init__(self, state: Path) -> None:
        try:
            location = create_private_file(passages_path(state))
        except OSError:  # the main index tells the user of this
            location = ":memory:"
        self._db = sqlite3.connect(location, timeout=60)
        try:
            self._db.executescript(_SCHEMA)
        except sqlite3.Error:
            self.close()  # or Windows could not delete the damaged file
            raise

    def close(self) -> None:
        self._db.close()

    def stamps(self) -> dict[str, str]:
        return dict(self._db.execute("SELECT name, stamp FROM files"))

    def replace(self, name: str, stamp: str | None, passages: Iterable[tuple[int, Sequence[str]]]) -> None:
        """Each passage is the number of its first exchange, and its terms."""
        with self._db as db:
            db.execute("DELETE FROM files WHERE name = ?", (name,))
            db.execute("DELETE FROM words WHERE rowid IN (SELECT n FROM passages WHERE name = ?)", (name,))
            db.execute("DELETE FROM passages WHERE name = ?", (name,))
            if stamp:
                db.execute("INSERT INTO files VALUES (?, ?)", (name, stamp))
            for first, own in passages:
                row = db.execute("INSERT INTO passages VALUES (NULL, ?, ?, ?)", (name, first, len(own)))
                db.execute("INSERT INTO words (rowid, terms) VALUES (?, ?)", (row.lastrowid, " ".join(own)))

    def scrub(self) -> None:
        """Deleted terms stay in the file until its segments are merged."""
        with self._db as db:
            db.execute("INSERT INTO words (words) VALUES ('optimize')")

    def totals(self) -> tuple[int, float]:
        """How many passages there are, and their mean length."""
        count, length = self._db.execute("SELECT count(*), avg(length) FROM passages").fetchone()
        return count, length or 1.0

    def frequencies(self, terms: Iterable[str]) -> dict[str, int]:
        sql = "SELECT term, doc FROM json_each(?) CROSS JOIN vocabulary ON term = value"
        return dict(self._db.execute(sql, (json.dumps(list(terms)),)))

    def matching(self, terms: Iterable[str], names: Iterable[str], limit: int) -> list[tuple[str, int, list[str]]]:
        """The best passages of these conversations: name, first exchange and terms."""
        query = " OR ".join('"' + term.replace('"', '""') + '"' for term in terms)
        sql = """SELECT name, first, terms FROM words JOIN passages ON n = words.rowid
            WHERE words MATCH ? AND name IN (SELECT value FROM json_each(?)) ORDER BY rank LIMIT ?"""
        rows = self._db.execute(sql, (query, json.dumps(list(names)), limit)) if query else ()
        return [(name, first, text.split()) for name, first, text in rows]


_PASSAGE, _STRIDE = 6, 3
"""In exchanges."""
_FIGURE = lazy(r"\d\d+")
_CANDIDATES = 40
_LEAST_LEAD, _LEAST_SHARE = 1.5, 0.2
_ABOUT_THE_QUERY = 0.5
_SAME_SUBJECT = 0.12
_ASIDE = 0.4
_BEHIND, _AHEAD = 3, 14
_REOPENS, _REOPENING_WORDS = 0.35, 1.5
_REVISITS, _NEARLY_AS_GOOD = 0.3, 0.75


@dataclass(eq=False, repr=False)
class Match:
    """A conversation that a query found, with its exchanges on that subject."""

    conversation: str
    score: float
    """About the number of rare words that it shares with the query."""
    lead: float
    """Its score less what chance gives."""
    thread: list[Exchange]
    ending: Said
    """It opens the last exchange that is plainly on the subject."""
    weights: Mapping[str, float]
    """How much each of the thread's terms says."""
    revisits: bool = False
    """It was found by the best match's words, not by the query's."""

    def goes_with(self, best: Match) -> bool:
        """It is on the best match's subject, or may as well be the one that is meant."""
        shared = sum(weight for term, weight in self.weights.items() if term in best.weights)
        least = min(sum(self.weights.values()), sum(best.weights.values()))
        revisits = shared >= _REVISITS * least and self.score >= _REVISITS * best.score
        return revisits or self.revisits or self.score >= _NEARLY_AS_GOOD * best.score


def _terms_of(exchange: Exchange) -> list[str]:
    """An exchange's search terms. The user's words name the subject, so they count twice."""
    found: list[str] = []
    for turn in exchange:
        own = list(filter(worth, search_terms(turn.text)))
        found += own + own if turn.role == "user" else own
    return found


def _refresh(index: Passages, record: Record, files: Mapping[str, os.stat_result], seconds: float) -> None:
    """The latest first, so that a hook which runs out of time has those."""
    known, deadline = index.stamps(), time.monotonic() + seconds
    stamps = {
        name: "{} {} {}".format(*stamp_from(status, f"{record.folder}/{name}.md")) for name, status in files.items()
    }
    for name in known.keys() - stamps.keys():
        index.replace(name, None, [])
    for name, stamp in stamps.items():
        if known.get(name) != stamp and time.monotonic() < deadline:
            each = list(map(_terms_of, by_exchange(record.read(name))))
            starts = range(0, max(len(each) - _PASSAGE + _STRIDE, 1), _STRIDE)
            index.replace(name, stamp, [(n, [t for own in each[n : n + _PASSAGE] for t in own]) for n in starts])


@contextmanager
def _opened(record: Record, files: Mapping[str, os.stat_result], seconds: float = 3600) -> Iterator[Passages]:
    try:
        with closing(Passages(record.folder.parent)) as index:
            _refresh(index, record, files, seconds)
            yield index
    except sqlite3.DatabaseError as error:
        if not is_busy(error):  # the operation is run again
            erase(passages_path(record.folder.parent))
        raise


def update_index(record: Record, scrub: bool = False) -> None:
    """With `scrub`, nothing stays of text that was removed."""
    if record.folder.is_dir():
        with _opened(record, record.files()) as index:
            if scrub:
                index.scrub()


class _Search(Overlap):
    def __init__(self, index: Passages, query: str) -> None:
        super().__init__(search_terms(query), index.frequencies, *index.totals())

    def by_chance(self, scored: list[tuple[float, str, int]]) -> float:
        """What chance gives, where passages that overlap count as one place."""
        places: list[tuple[float, str, int]] = []
        for score, name, first in scored:
            if all(name != other or abs(first - start) >= _PASSAGE for _, other, start in places):
                places.append((score, name, first))
        return self.chance([score for score, _, _ in places])

    def clearness(self, score: float, scored: list[tuple[float, str, int]]) -> float:
        """1 for a lead over chance that is just enough, both in itself and as a part of the query."""
        lead = score - self.by_chance(scored)
        return min(lead / _LEAST_LEAD, lead / self.total / _LEAST_SHARE)

    def match(self, name: str, score: float, chance: float, talk: list[Exchange], passage: range) -> Match:
        """From the exchange that is most about the query, outwards through those that belong with it."""
        each = [self.weigh(_terms_of(exchange)) for exchange in talk]
        about = [sum(self.asked.get(term, 0) for term in own) for own in each]
        start = max(passage, key=about.__getitem__)
        figures = {figure for turn in talk[start] for figure in _FIGURE.findall(turn.text)}
        subject, chosen = {*self.asked, *each[start]}, {start}
        for n in [*range(start - 1, -1, -1), *range(start + 1, len(talk))]:
            shared = sum(weight for term, weight in each[n].items() if term in subject) / (sum(each[n].values()) or 1)
            # "Make that 30 a 10" has nothing but a number to tie it to its subject.
            recalls = n > start and not figures.isdisjoint(_FIGURE.findall(talk[n][0].text))
            follows = recalls or (n - 1 in chosen and (_asks(talk[n - 1]) or not each[n]))
            is_near = not chosen.isdisjoint(range(n - 2, n + 3))
            if follows or about[n] >= _ABOUT_THE_QUERY * about[start] or shared >= _SAME_SUBJECT * (2 - is_near):
                subject.update(each[n])
                chosen.add(n)
        weights = {term: weight * (2 if term in self.asked else 1) for n in chosen for term, weight in each[n].items()}
        # A correction may share no word with what it corrects, and a thread without it would mislead.
        thread = [talk[n] for n in range(len(talk)) if n in chosen or n - 1 in chosen]
        weights = {t: _ASIDE * w for n in chosen for t, w in each[min(n + 1, len(talk) - 1)].items()} | weights
        return Match(name, score, score - chance, thread, talk[max(chosen)][0], weights)


def _asks(exchange: Exchange) -> bool:
    """Then the user's next turn is the answer."""
    return exchange[-1].role == "assistant" and not {"?", "？"}.isdisjoint(exchange[-1].text[-150:])


def withdrawal_test(session: Session) -> Callable[[Exchange], bool]:
    """An exchange is not quoted if it gave an entry that no longer holds, or speaks of one that was forgotten."""
    sources, forgotten = session.view.turns_of_retired(), session.view.forgotten()
    if not forgotten:
        return lambda exchange: any(turn.id in sources for turn in exchange)
    subjects = Subjects(entry.content for entry in forgotten)
    return lambda exchange: any(turn.id in sources or subjects.found_in(turn.text) for turn in exchange)


def _matches(
    session: Session, index: Passages, query: str, names: list[str], limit: int, bar: float = 0
) -> list[Match]:
    search, record = _Search(index, query), Record(session)
    if search.highest_score < bar * _LEAST_LEAD:
        return []
    rows = index.matching(search.asked, names, _CANDIDATES + 4 * limit)
    scored = sorted(((search.score(words), name, first) for name, first, words in rows), key=lambda row: -row[0])
    # Reading the conversations is most of the work.
    if not scored or (bar and search.clearness(scored[0][0], scored) < bar):
        return []
    is_withdrawn = withdrawal_test(session)
    found: dict[str, Match] = {}
    for _, name, first in scored:
        if name in found or len(found) == limit:
            continue
        talk = by_exchange(record.read(name))
        before, inside, after = (
            [exchange for exchange in talk[max(first + start, 0) : first + end] if not is_withdrawn(exchange)]
            for start, end in ((-_BEHIND, 0), (0, _PASSAGE), (_PASSAGE, _AHEAD))
        )
        if score := search.score([term for exchange in inside for term in _terms_of(exchange)]):
            passage = range(len(before), len(before + inside))
            found[name] = search.match(name, score, search.by_chance(scored), before + inside + after, passage)
    ranked = sorted(found.values(), key=lambda match: -match.score)
    return [] if bar and ranked and search.clearness(ranked[0].score, scored) < bar else ranked


def _reopens(later: Match, earlier: Match) -> bool:
    """The user opens it with words of their own from the earlier thread."""
    typed = {term for exchange in earlier.thread for term in terms(exchange[0].text)}
    opening = {term: later.weights.get(term, 0) for term in terms(later.thread[0][0].text)}
    shared = sum(weight for term, weight in opening.items() if term in typed)
    return shared >= max(_REOPENS * sum(opening.values()), _REOPENING_WORDS)


def find(
    session: Session,
    query: str,
    limit: int,
    among: Callable[[str], bool] | None = None,
    seconds: float = 3600,
    bar: float = 0,
) -> list[Match]:
    """The best and those that go with it, the latest first; then the rest.

    Indexing stops after `seconds`. There are none unless the best has a clearness of `bar`.
    """
    record = Record(session)
    if not (names := list(filter(among, files := record.files()))):
        return []
    with _opened(record, files, seconds) as index:
        ranked = _matches(session, index, query, names, limit, bar)
        if ranked and ranked[0].lead > 1 and (later := names[: names.index(ranked[0].conversation)]):
            best = ranked[0]
            subject = "\n".join(turn.text for exchange in best.thread for turn in exchange if turn.role == "user")
            for match in _matches(session, index, subject, later, 2):
                if _reopens(match, best):
                    others = [other for other in ranked[1:] if other.conversation != match.conversation]
                    ranked = [best, replace(match, score=0, lead=0, revisits=True), *others][: max(limit, 2)]
                    break
    together = [match for match in ranked if match.goes_with(ranked[0])]
    together.sort(key=lambda match: (match.ending.time, -names.index(match.conversation)), reverse=True)
    return together + [match for match in ranked if match not in together]
