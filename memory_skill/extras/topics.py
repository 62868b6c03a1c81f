"""What a period's entries are about, beside the period before."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from math import log

from ..core.entry import LOG, Entry
from ..core.vocabulary import GENERIC_TITLES
from ..results import Topic
from ..text.inference import heading_type
from ..text.patterns import lazy
from ..text.prose import shorten
from ..text.terms import STOP_CHARACTERS, is_ideographic, run_terms, runs, worth

_ACTIVE, _FADED = 8, 5
_SAMPLE = 3000
_OPENING = 300
_TELLING = 0.5
"""The least worth of a word that can be a topic. Everyday words have less."""
_NEARLY_ALL = 0.75
_LONGEST_PHRASE = 12
# A time or number before a title, and what is in brackets after it.
_ASIDE = lazy(r"^[\d\W]+|[(（][^()（）]{0,60}[)）]")


class _Subjects:
    """Of each entry: its tags and the task under which it was logged, or without a task the words of its opening."""

    def __init__(self, entries: list[Entry]) -> None:
        self.counts = Counter[str]()
        self._named: set[str] = set()
        self._openings: list[str] = []
        for entry in entries[:_SAMPLE]:
            names = {*entry.tags, task} if (task := _task(entry)) else set(entry.tags)
            words = [] if task else runs(entry.content[:_OPENING])
            self._named |= names
            self._openings.append(" ".join(words))
            self.counts.update(names.union(*map(_topic_words, words)))

    def distinct(self, ranked: Iterable[str]) -> Iterator[tuple[str, str]]:
        """Each subject with the name to show. Pairs of characters that belong to one phrase are one subject."""
        shown: list[str] = []
        for subject in ranked:
            name = subject
            if subject not in self._named and is_ideographic(subject):
                # A pair that occurs once, or overlaps a more frequent word, may straddle two words.
                overlaps = any(subject in word or subject[0] == word[-1] or subject[-1] == word[0] for word in shown)
                if overlaps or self.counts[subject] < 2:
                    continue
                name = self._phrase(subject)
            if name not in shown:
                shown.append(name)
                yield subject, name

    def _phrase(self, word: str) -> str:
        """Chinese has no spaces, so a pair grows by the character that nearly always stands next to it."""
        texts = [text for text in self._openings if word in text]
        while len(word) < _LONGEST_PHRASE:
            sides = (rf"\S{re.escape(word)}", rf"{re.escape(word)}\S")
            longer = Counter(found for text in texts for side in sides for found in set(re.findall(side, text)))
            least = max(2, _NEARLY_ALL * len(texts))
            usual = [found for found, count in longer.items() if count >= least and STOP_CHARACTERS.isdisjoint(found)]
            if not usual:
                break
            word = min(usual)
        return word


def _task(entry: Entry) -> str:
    title = entry.heading[0] if entry.kind == LOG and entry.heading else ""
    return (
        ""
        if not title or title in GENERIC_TITLES or heading_type(title)
        else shorten(_ASIDE.sub("", title).strip(), 40)
    )


def _topic_words(run: str) -> list[str]:
    terms = run_terms(run)
    if is_ideographic(run):
        return [term for term in terms if worth(term) >= _TELLING]
    is_word = len(run) > 2 and run[0].isalpha() and not run.endswith("ed")
    return [run.lower()] if is_word and terms and worth(terms[0]) >= _TELLING else []


def active_topics(now: list[Entry], before: list[Entry]) -> tuple[list[Topic], list[str]]:
    """What the entries are about, with its trend; and what was a topic before and no longer is."""
    current, past = _Subjects(now), _Subjects(before)
    counts, earlier = current.counts, past.counts
    tags = {tag for entry in now for tag in entry.tags}

    def weight(subject: str) -> tuple[float, str]:
        # A word in nearly every entry is the project's name, not a topic.
        return -counts[subject] * log(1 + len(now) / counts[subject]) * (2 if subject in tags else 1), subject

    recurring = (subject for subject, count in counts.items() if count > 1 or len(now) < 4 or subject in tags)
    topics = []
    for subject, name in islice(current.distinct(sorted(recurring, key=weight)), _ACTIVE):
        count, was = counts[subject], earlier[subject]
        trend = "new" if not was else "rising" if count > 1.5 * was else "falling" if was > 1.5 * count else "steady"
        topics.append(Topic(topic=name, count=count, before=was, trend=trend))
    gone = (subject for subject, count in earlier.items() if count > 1 and subject not in counts)
    faded = past.distinct(sorted(gone, key=lambda subject: (-earlier[subject], subject)))
    return topics, [name for _, name in islice(faded, _FADED)]
