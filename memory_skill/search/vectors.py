"""Entries' vectors, cached by model and content, and their likeness to a query."""

from __future__ import annotations

import os
import sqlite3
import time
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np

from ..core.entry import Entry, digest
from ..core.errors import ModelError
from ..core.secrets import masked
from ..core.vocabulary import GENERIC_TITLES
from ..index.queries import Catalog
from ..language.prose import sentences
from ..models.embedding import Embedder, Matrix, configured_embedder
from ..storage.disk import make_private_folder
from ..storage.errorlog import log_error
from ..storage.paths import cache_folder
from .guard import guarded

_BATCH = 64
_CLOSEST = 60
_LONGEST_TEXT = 2000
_PAUSE_AFTER_FAILURE = 30
_failures: dict[str, tuple[float, str]] = {}


def vectors_folder() -> Path:
    return cache_folder() / "vectors"


def store_path(embedder: Embedder) -> Path:
    return vectors_folder() / f"{digest(embedder.name, length=16)}.sqlite"


def embedder_of(catalog: Catalog) -> Embedder | None:
    return catalog.embedder or configured_embedder(catalog.workspace.settings, cache_folder())


@contextmanager
def _store(embedder: Embedder) -> Iterator[sqlite3.Connection]:
    path = store_path(embedder)
    try:
        make_private_folder(path.parent)
        os.close(os.open(path, os.O_RDWR | os.O_CREAT, 0o600))
        location = str(path)
    except OSError:
        location = ":memory:"
    try:
        with closing(sqlite3.connect(location, timeout=30)) as db:
            db.execute("PRAGMA synchronous = OFF")
            db.execute("CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, vector BLOB)")
            yield db
    except sqlite3.DatabaseError as error:
        if "locked" not in str(error):
            path.unlink(missing_ok=True)
        raise ModelError(f"the vector cache failed ({error}) and is rebuilt on the next call") from error


def _text_of(content: str, title: str) -> str:
    return content if title in GENERIC_TITLES else f"{title}: {content}"


def _key(text: str) -> str:
    return digest(text[:_LONGEST_TEXT], length=20)


def drop_vectors(entries: Sequence[Entry]) -> None:
    texts = [
        text for entry in entries for text in (entry.content, _text_of(entry.content, (entry.heading or ("",))[-1]))
    ]
    for path in vectors_folder().glob("*.sqlite"):
        with closing(sqlite3.connect(path, timeout=30)) as db, suppress(sqlite3.DatabaseError), db:
            db.execute("PRAGMA secure_delete = ON")
            db.executemany("DELETE FROM vectors WHERE key = ?", [(_key(text),) for text in texts])


def embed(catalog: Catalog, embedder: Embedder, texts: Sequence[str], compute: bool = True) -> tuple[list[int], Matrix]:
    """The positions of the texts that have a vector, and those vectors."""
    keys = [_key(text) for text in texts]
    with _store(embedder) as db:
        found = {
            key: row[0]
            for key in set(keys)
            if (row := db.execute("SELECT vector FROM vectors WHERE key = ?", (key,)).fetchone())
        }
        wanted = {
            key: text[:_LONGEST_TEXT] for key, text in zip(keys, texts, strict=True) if key not in found and compute
        }
        missing = sorted(wanted, key=lambda key: len(wanted[key]))
        for start in range(0, len(missing), _BATCH):
            batch = missing[start : start + _BATCH]
            vectors = np.asarray(embedder.embed([wanted[key] for key in batch]), dtype=np.float32)
            vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
            fresh = {key: vector.astype(np.float16).tobytes() for key, vector in zip(batch, vectors, strict=True)}
            with db:
                db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", fresh.items())
            found |= fresh
            if catalog.index.progress and len(missing) > _BATCH:
                catalog.index.progress("Embedding", start + len(batch), len(missing))
    if len(set(map(len, found.values()))) > 1:
        raise ModelError("the embedder's vectors changed size. Run `memory-skill index --rebuild`")
    positions = [position for position, key in enumerate(keys) if key in found]
    flat = np.frombuffer(b"".join(found[keys[position]] for position in positions), dtype=np.float16)
    return positions, flat.reshape(len(positions), -1 if positions else 0).astype(np.float32)


def entry_vectors(catalog: Catalog, embedder: Embedder, compute: bool = True) -> tuple[list[int], Matrix]:
    """Entry numbers and their vectors. A private entry is never sent to a remote embedder."""
    memo, key = catalog.index.memo, ("vectors", embedder.name, catalog.shared)
    if key in memo:
        return memo[key]  # type: ignore[no-any-return]
    where = "state NOT IN ('forgotten', 'merged')" + (" AND NOT private" if embedder.remote else "")
    rows = catalog.rows("n, content, heading", where, "ORDER BY n")
    texts = [_text_of(content, heading.rpartition("\n")[2]) for _, content, heading in rows]
    positions, matrix = embed(catalog, embedder, texts, compute)
    result = [rows[position][0] for position in positions], matrix
    if len(positions) == len(rows):
        memo[key] = result
    return result


@contextmanager
def degrading(catalog: Catalog, embedder: Embedder) -> Iterator[None]:
    """Turn an embedder's failure into a notice."""
    try:
        yield
    except ModelError as error:
        log_error("embedder", error)
        _failures[embedder.name] = time.monotonic(), f"Using words only: {error}."
        catalog.notify(_failures[embedder.name][1])


def working_embedder(catalog: Catalog) -> Embedder | None:
    """The embedder, unless it failed a moment ago."""
    embedder = embedder_of(catalog)
    if embedder and embedder.name in _failures:
        when, notice = _failures[embedder.name]
        if time.monotonic() - when < _PAUSE_AFTER_FAILURE:
            catalog.notify(notice)
            return None
    return embedder


class Cosines(dict[int, float]):
    """Each entry's cosine to a query, by entry number."""

    def __init__(self, numbers: list[int], matrix: Matrix, cosines: Matrix) -> None:
        super().__init__(zip(numbers, cosines.round(5).tolist(), strict=True))
        self._numbers, self._matrix = numbers, matrix

    def around(self, examples: list[int]) -> dict[int, float]:
        """Each entry's cosine to the middle of some entries."""
        rows = [bisect_left(self._numbers, number) for number in examples if number in self]
        return Cosines(self._numbers, self._matrix, self._matrix @ self._matrix[rows].mean(axis=0)) if rows else {}


def similarities_to(catalog: Catalog, query: str, compute: bool = True, by_sentence: bool = True) -> dict[int, float]:
    """Each entry's cosine to the query, by entry number."""
    if embedder := working_embedder(catalog):
        with degrading(catalog, embedder):
            numbers, matrix = entry_vectors(catalog, embedder, compute)
            if not numbers:
                return {}
            query = masked(query)[:_LONGEST_TEXT]
            # A long prompt has several subjects, and one vector blurs them.
            parts = sorted((part for part in sentences(query) if len(part.encode()) > 30), key=len)[-6:]
            asked = np.asarray(
                embedder.embed([query, *parts] if by_sentence and len(parts) > 1 else [query]), dtype=np.float32
            )
            if asked.shape[1] != matrix.shape[1]:
                raise ModelError("the embedder's vectors changed size. Run `memory-skill index --rebuild`")
            cosines = matrix @ (asked / np.maximum(np.linalg.norm(asked, axis=1, keepdims=True), 1e-9)).T
            combined = 0.3 * cosines[:, 0] + 0.7 * cosines.max(axis=1)
            return Cosines(numbers, matrix, combined)
    return {}


def close_pairs(catalog: Catalog, texts: Sequence[str], least: float) -> dict[tuple[int, int], float]:
    """The cosines of at least `least`, by pair of positions; none without a working embedder."""
    close: dict[tuple[int, int], float] = {}
    if len(texts) > 1 and (embedder := working_embedder(catalog)):
        with degrading(catalog, embedder):
            _, matrix = embed(catalog, embedder, texts)
            for position in range(1, len(texts)):
                cosines = matrix[:position] @ matrix[position]
                close |= {(int(other), position): float(cosines[other]) for other in (cosines >= least).nonzero()[0]}
    return close


def closest_ids(catalog: Catalog, prompt: str) -> dict[str, float]:
    """Cosines by id from the vectors that exist, for a caller that cannot wait for more to be computed."""

    def find() -> dict[str, float]:
        cosines = similarities_to(catalog, prompt, compute=False)
        ordered = sorted(cosines, key=lambda number: -cosines[number])
        # Ranking measures closeness against the median, so as many typical entries go along.
        chosen = ordered[:_CLOSEST] + ordered[max(len(ordered) // 2, _CLOSEST) :][: _CLOSEST + 1]
        return {entry.id: cosines[number] for number, entry in catalog.index.numbered(chosen).items()}

    return guarded(catalog, find)
