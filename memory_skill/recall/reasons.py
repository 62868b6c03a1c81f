"""What was lately injected and why, in words that a person can act on."""

import re
from collections.abc import Iterator
from datetime import date
from itertools import groupby, islice

from ..commits.search import with_id
from ..conversations import browse
from ..conversations.record import is_record_id
from ..core import validation
from ..core.entry import Entry
from ..core.errors import NotFound
from ..core.fields import SEARCHED
from ..files import records
from ..index.queries import View
from ..results import Hit, Injection, Injections
from ..session import Session
from ..text import dates
from ..text.terms import concepts_in, is_ideographic, run_terms, runs, terms
from .readers import with_notes


def _stretches(run: str, wanted: set[str]) -> list[str]:
    """The parts of a run of Chinese that these characters and bigrams cover."""
    covered = {n + k for n in range(len(run)) for size in (1, 2) if run[n : n + size] in wanted for k in range(size)}
    parts = groupby(range(len(run)), covered.__contains__)
    return ["".join(run[n] for n in part) for is_covered, part in parts if is_covered]


def _words_for(wanted: set[str], text: str) -> list[str]:
    """The terms as the text spells them. Those that it has are taken out of `wanted`."""
    own, words = set(terms(text)), []
    for concept in sorted(wanted & concepts_in(own).keys()):
        naming = {term for term in own if concept in concepts_in({term})}
        words += [] if naming else [concept[1:].replace("_", " ")]  # only a phrase names it
        wanted.remove(concept)
        wanted |= naming
    for run in runs(text):
        if is_ideographic(run):
            words += _stretches(run, wanted)
        elif shared := wanted.intersection(run_terms(run)):
            words.append(run)
            wanted -= shared
    wanted -= own
    return words


def _in_own_words(view: View, entry: Entry, why: str) -> str:
    """The matched terms as the entry, its cues or its task spell them. Others may be forgotten, and are left out."""
    wanted = set(filter(None, why.split(", ")))
    named = sorted(term for term in wanted if term[0] == dates.MARK and term[1:].isdecimal() and len(term) == 7)
    number, words = view.number_of(entry.id), []
    for each in [entry, *(() if number is None else view.group_of(number).values())]:
        if wanted:
            labels = (each.meta.get(key, "") for key in SEARCHED)
            cued = (text for cue in view.cues_of([each]).get(each.id, []) for text in (*cue.asks, *cue.errors))
            words += _words_for(wanted, "\n".join([each.content, *each.heading, *labels, *cued]))
    whole = [w for w in words if not (is_ideographic(w) and any(w != other and w in other for other in words))]
    return ", ".join(dict.fromkeys([*whole, *(str(date.fromordinal(int(term[1:]) or 1)) for term in named)]))


def in_words(session: Session, entry: Entry | None, moment: str, why: str, given: str = "") -> str:
    """The reason for which something was given, as a person reads it. For what is no entry, `given` is its text."""
    if not why or moment not in ("prompt", "error"):
        return why
    if entry:
        return _in_own_words(session.view, entry, why)
    return ", ".join(dict.fromkeys(_words_for(set(why.split(", ")), given)))


def _injected(session: Session) -> Iterator[tuple[str, str, str, str, str]]:
    """The time, moment, id and reason of each thing injected, and its lines as they were given. Damage is left out."""
    for each in records.read_injections(session.workspace.state):
        for key, why in each["why"].items():
            row = (each.get("time", ""), each.get("moment", ""), key, why)
            if all(row[:3]) and all(isinstance(part, str) and part.isprintable() for part in row):
                yield (
                    *row,
                    next((piece for piece in pieces_of(each.get("text", "")) if f"{key}]" in piece), "").rstrip(),
                )


def pieces_of(text: str) -> list[str]:
    """A text that was given, cut before each line that is not indented. An item is one piece."""
    return list(filter(None, re.split(r"(?m)^(?=\S)", text)))


def _present(session: Session) -> Iterator[Injection]:
    for when, moment, key, why, given in _injected(session):
        if entry := session.view.find(key):
            hit, why = Hit.of(entry, 0), in_words(session, entry, moment, why)
        elif is_record_id(key):
            try:
                hit, why = browse.fetch(session, key), ""
            except NotFound:
                continue
        elif commit := with_id(session, key):
            hit, why = commit.as_hit(session), ""
        else:
            continue
        yield Injection(
            time=when, moment=moment, why=why, id=hit.id, content=hit.content, path=hit.path, line=hit.line,
            status=hit.status, given=given,
        )  # fmt: skip


def injected_lately(session: Session, limit: int) -> Injections:
    """The latest injections with their reasons. Only the owner gets any, since they tell what the work was."""
    validation.whole("limit", limit, 1)
    is_hidden = session.caller.shared or session.caller.without_private
    return Injections(injections=[] if is_hidden else list(islice(_present(with_notes(session)), limit)))
