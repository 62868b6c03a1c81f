"""The index of a project's conversations, kept in step with their files: passages of turns, and summaries."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from ..files.disk import stamp_from
from .notation import Conversation
from .record import Exchange, Record, by_exchange
from .text_index import Text, TextIndex, index_path, open_index, telling_terms

PASSAGES, SUMMARIES = "passages", "summaries"
PASSAGE, _STRIDE = 6, 3
"""In exchanges."""
_LONGEST_OPENING = 200


def terms_of(exchange: Exchange) -> list[str]:
    """An exchange's search terms. The user's words name the subject, so they count twice."""
    return [term for turn in exchange for term in telling_terms(turn.text) * (1 + (turn.role == "user"))]


def _passages(name: str, talk: list[Exchange]) -> Iterator[Text]:
    """Overlapping runs of exchanges, each known by the number of its first. One leads until it is summarised."""
    each = list(map(terms_of, talk))
    for first in range(0, max(len(talk) - PASSAGE + _STRIDE, 1), _STRIDE):
        is_open = not all(exchange[-1].is_summarised for exchange in talk[first : first + PASSAGE])
        yield Text(name, [term for own in each[first : first + PASSAGE] for term in own], first, is_open)


def _summaries(name: str, conversation: Conversation) -> Iterator[Text]:
    """Each summary with its cue, and with the words in which the user brought its subject up."""
    from ..files.cues import read_words  # its secret check is slow to load, and most prompts index nothing

    places, start = {turn.id: n for n, turn in enumerate(conversation.turns)}, 0
    for summary in conversation.summaries:
        typed = (turn.text for turn in conversation.turns[start:] if turn.role == "user")
        opening = telling_terms(text) if len(text := next(typed, "")) <= _LONGEST_OPENING else []
        start, words = places.get(summary.turn, -1) + 1, read_words(summary.cue)
        asks, errors = list(map(telling_terms, words.get("asks", []))), words.get("errors", [])
        own = telling_terms("\n".join([summary.text, *errors])) + [term for ask in asks for term in ask]
        data = {"summary": vars(summary) | {"cue": ""}, "asks": asks, "errors": errors, "opening": opening}
        yield Text(name, own + [term for term in opening if term not in own], data)


def _refresh(index: TextIndex, record: Record, files: Mapping[str, os.stat_result], seconds: float) -> None:
    """The latest first, so that a hook which runs out of time has those."""
    known, deadline = index.stamps(), time.monotonic() + seconds
    folder = str(record.folder)
    stamps = {name: "{} {} {}".format(*stamp_from(status, f"{folder}/{name}.md")) for name, status in files.items()}
    if stamps == known:
        return
    with index.db:
        for name in known.keys() - stamps.keys():
            index.reset(name)
    for name, stamp in stamps.items():
        if known.get(name) != stamp and time.monotonic() < deadline:
            conversation = record.open(name)
            with index.db:
                index.reset(name, stamp)
                for passage in _passages(name, by_exchange(conversation.turns)):
                    index.kinds[PASSAGES].add(passage)
                for summary in _summaries(name, conversation):
                    index.kinds[SUMMARIES].add(summary)


class Catalogue:
    """A project's conversations, ready to be searched."""

    def __init__(self, record: Record, names: list[str], index: TextIndex) -> None:
        self.record, self.index = record, index
        self.names = names
        """The latest first."""
        self.passages, self.summaries = index.kinds[PASSAGES], index.kinds[SUMMARIES]


@contextmanager
def catalogue_of(record: Record, seconds: float = 3600) -> Iterator[Catalogue | None]:
    """None if the caller may see no conversation. Indexing stops after `seconds`."""
    if not (files := record.files()):
        yield None
        return
    with open_index(index_path(record.folder.parent), PASSAGES, SUMMARIES) as index:
        _refresh(index, record, files, seconds)
        yield Catalogue(record, list(files), index)


def update_index(record: Record, scrub: bool = False) -> None:
    """With `scrub`, nothing stays of text that was removed."""
    if record.folder.is_dir():
        with open_index(index_path(record.folder.parent), PASSAGES, SUMMARIES) as index:
            _refresh(index, record, record.files(), 3600)
            if scrub:
                index.scrub()
