"""The languages' thesauri as one, so that a search by words can cross a synonym, a language or a category."""

import marshal
from collections.abc import Iterator
from functools import cache

from . import lexicon
from .terms import is_ideographic, stem_all

MARK = "@"
"""Starts the term that stands for a concept in the index."""
_Table = dict[str, list[tuple[str, str, bool]]]
"""First term of a word or phrase: (the last term of a phrase, concept, whether it names the concept)."""
_TABLE: _Table = {}


def _concepts() -> Iterator[tuple[str, list[str], list[str]]]:
    """Each language's entry for each concept: its term, synonyms and members."""
    for entry in filter(str.strip, ";".join(lexicon.by_language("THESAURUS").values()).split(";")):
        names, _, members = entry.partition(":")
        yield MARK + names.split()[0], names.split(), members.split()


def adopt(saved: bytes) -> None:
    """The table as an index keeps it. Making it anew would take a tenth of a hook's time."""
    if not _TABLE:
        _TABLE.update(marshal.loads(saved))


def table() -> _Table:
    if not _TABLE:
        _TABLE.update(_made())
    return _TABLE


def _made() -> _Table:
    rows = [
        (word, concept, is_name)
        for concept, names, members in _concepts()
        if len(names + members) > 1  # one word alone links nothing
        for words, is_name in ((names, True), (members, False))
        for word in words
    ]
    made: _Table = {}
    firsts = stem_all([word.partition("_")[0] for word, _, _ in rows])
    for (word, concept, is_name), first in zip(rows, firsts, strict=True):
        second = stem_all([word.partition("_")[2]])[0] if "_" in word else ""
        if is_ideographic(word):
            first, second = word[:2], word[-2:]
        made.setdefault(first, []).append((second, concept, is_name))
    return made


@cache
def is_category(term: str) -> bool:
    """True for a concept that has members, such as `food`; false for one that is only a set of synonyms."""
    return term[0] == MARK and any(row[1:] == (term, False) for rows in table().values() for row in rows)


def concepts_in(terms: set[str]) -> dict[str, bool]:
    """The concepts that these terms touch; True for those that they name outright."""
    known = table()
    found: dict[str, bool] = {}
    for term in terms & known.keys():
        for second, concept, is_name in known[term]:
            if not second or second in terms:
                found[concept] = found.get(concept, False) or is_name
    return found


def synonyms_merged(terms: set[str]) -> set[str]:
    """The terms, with every name of a concept replaced by the concept."""
    known = table()
    return {
        next((concept for second, concept, is_name in known.get(term, ()) if is_name and second in ("", term)), term)
        for term in terms
    }
