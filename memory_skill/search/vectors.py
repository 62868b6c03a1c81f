"""Entries' vectors, and their closeness to a query or to each other."""

import time
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from ..core.errors import ModelError
from ..files.errorlog import log_error
from ..index.database import erase
from ..index.vector_cache import LONGEST_TEXT, cache_path, embedded_text, key_of, open_cache
from ..messages import N_, tr
from ..models.embedding import Embedder, Matrix, configured_embedder
from ..session import Session
from ..text.prose import sentences
from ..text.secrets import masked

_BATCH = 64
_CLOSEST = 60
_PAUSE_AFTER_FAILURE = 30
_RESIZED = N_("the embedder's vectors changed size. Run `memory-skill index --rebuild`")
_failures: dict[str, tuple[float, str]] = {}


def embedder_of(session: Session) -> Embedder | None:
    return session.given_embedder or configured_embedder(session.settings)


def _unit_vectors(embedder: Embedder, texts: Sequence[str]) -> Matrix:
    vectors = np.array(embedder.embed(texts), dtype=np.float32)
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    return vectors


def embed(session: Session, embedder: Embedder, texts: Sequence[str], compute: bool = True) -> tuple[list[int], Matrix]:
    """The positions of the texts that have a vector, and those vectors."""
    keys = [key_of(text) for text in texts]
    with open_cache(embedder.name) as cache:
        found = cache.get(set(keys))
        wanted = {
            key: text[:LONGEST_TEXT] for key, text in zip(keys, texts, strict=True) if key not in found and compute
        }
        missing = sorted(wanted, key=lambda key: len(wanted[key]))
        for start in range(0, len(missing), _BATCH):
            batch = missing[start : start + _BATCH]
            vectors = _unit_vectors(embedder, [wanted[key] for key in batch])
            fresh = {key: vector.astype(np.float16).tobytes() for key, vector in zip(batch, vectors, strict=True)}
            cache.put(fresh)
            found |= fresh
            if session.index.progress and len(missing) > _BATCH:
                session.index.progress(tr("Embedding"), start + len(batch), len(missing))
    if len(set(map(len, found.values()))) > 1:
        raise ModelError(tr(_RESIZED))
    positions = [position for position, key in enumerate(keys) if key in found]
    flat = np.frombuffer(b"".join(found[keys[position]] for position in positions), dtype=np.float16)
    return positions, flat.reshape(len(positions), -1 if positions else 0).astype(np.float32)


def entry_vectors(session: Session, embedder: Embedder, compute: bool = True) -> tuple[list[int], Matrix]:
    """Entry numbers and their vectors. A private entry is never sent to a remote embedder."""
    complete: list[tuple[list[int], Matrix]] = session.view.cached(f"vectors of {embedder.name}", list)
    if complete:
        return complete[0]
    rows = session.view.texts_to_embed(with_private=not embedder.remote)
    positions, matrix = embed(session, embedder, [embedded_text(content, title) for _, content, title in rows], compute)
    result = [rows[position][0] for position in positions], matrix
    if len(positions) == len(rows):
        complete.append(result)
    return result


def warm_up(session: Session, rebuild: bool) -> int | None:
    """Compute the missing vectors, and return how many entries have one."""
    if (embedder := embedder_of(session)) is None:
        return None
    if rebuild:
        erase(cache_path(embedder.name))
    if not cache_path(embedder.name).exists():
        embedder.embed(["ready"])  # fails now, not at the first search, if the model is missing
    return len(entry_vectors(session, embedder)[0])


@contextmanager
def degrading(session: Session, embedder: Embedder) -> Iterator[None]:
    """Turn an embedder's failure into a notice."""
    try:
        yield
    except ModelError as error:
        log_error("embedder", error)
        _failures[embedder.name] = time.monotonic(), tr("Using words only: {}.", error)
        session.notify(_failures[embedder.name][1])


def working_embedder(session: Session) -> Embedder | None:
    """The embedder, unless it failed a moment ago."""
    embedder = embedder_of(session)
    if embedder and embedder.name in _failures:
        when, notice = _failures[embedder.name]
        if time.monotonic() - when < _PAUSE_AFTER_FAILURE:
            session.notify(notice)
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


def similarities_to(session: Session, query: str, compute: bool = True, by_sentence: bool = True) -> dict[int, float]:
    """Each entry's cosine to the query, by entry number."""
    if embedder := working_embedder(session):
        with degrading(session, embedder):
            numbers, matrix = entry_vectors(session, embedder, compute)
            if not numbers:
                return {}
            query = masked(query)[:LONGEST_TEXT]
            # A long prompt has several subjects, and one vector blurs them.
            parts = sorted((part for part in sentences(query) if len(part.encode()) > 30), key=len)[-6:]
            asked = _unit_vectors(embedder, [query, *parts] if by_sentence and len(parts) > 1 else [query])
            if asked.shape[1] != matrix.shape[1]:
                raise ModelError(tr(_RESIZED))
            cosines = matrix @ asked.T
            return Cosines(numbers, matrix, 0.3 * cosines[:, 0] + 0.7 * cosines.max(axis=1))
    return {}


def closest_ids(session: Session, prompt: str) -> dict[str, float]:
    """Cosines by id from the vectors that exist, for a caller that cannot wait for more to be computed."""
    cosines = similarities_to(session, prompt, compute=False)
    ordered = sorted(cosines, key=lambda number: -cosines[number])
    # Ranking measures closeness against the median, so as many typical entries go along.
    chosen = ordered[:_CLOSEST] + ordered[max(len(ordered) // 2, _CLOSEST) :][: _CLOSEST + 1]
    return {entry.id: cosines[number] for number, entry in session.view.numbered(chosen).items()}
