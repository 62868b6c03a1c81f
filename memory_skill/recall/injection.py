"""One block of memory for a prompt, a tool call or an error; and the record of what was given, and why."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date
from itertools import groupby, islice
from pathlib import Path

from ..conversations import browse
from ..conversations.record import is_record_id
from ..core import validation
from ..core.entry import Entry
from ..core.errors import NotFound
from ..core.fields import SEARCHED
from ..core.wrappers import CLOSE, OPEN
from ..files import records
from ..files.paths import text_key
from ..files.state import State
from ..index.queries import View
from ..results import Context, Hit, Injection, Injections
from ..session import Session
from ..text import dates
from ..text.terms import concepts_in, is_ideographic, run_terms, runs, terms
from .bullets import phrases_for
from .excerpts import Unit, chosen

_KEPT_SECONDS = 30 * 86_400
_PER_CONVERSATION = ("given", "prompt", "resumed", "system-context", "owed-brief", "transcript-read")


def given_to(state: Path, conversation: str) -> set[str]:
    return set(State.of(state).get("given", text_key(conversation)) or ())


def set_given(state: Path, conversation: str, given: Iterable[str]) -> None:
    State.of(state).note("given", {text_key(conversation): sorted(given)})


def start_conversation(state: Path, conversation: str, given: Iterable[str]) -> None:
    """Begin again from what the brief gave: after a compaction the host has dropped the rest."""
    with suppress(OSError), State.of(state).writing(durable=False) as connection:
        set_given(state, conversation, given)
        old = time.time() - _KEPT_SECONDS
        connection.execute(f"DELETE FROM records WHERE kind IN {_PER_CONVERSATION} AND time < ?", (old,))


class Injector:
    def __init__(self, session: Session, moment: str, conversation: str, budget: int | None) -> None:
        self._session, self._moment, self._conversation = session, moment, conversation
        self.room = validation.whole("budget", session.settings.recall_budget if budget is None else budget, 200)
        self.room -= len(f"{OPEN}\n{CLOSE}")
        self._before = given_to(session.workspace.state, conversation) if conversation else set()
        # A rule that the brief or a prompt gave is still worth a reminder at the call that it is about.
        self._mark = "" if moment == "prompt" else f"{moment}:"
        self.given = {key.removeprefix(self._mark) for key in self._before if key.startswith(self._mark)}
        self._new: set[str] = set()
        self._lines: list[str] = []
        self._hits: list[Hit] = []

    def add(self, lines: Sequence[str], hits: Sequence[Hit], keys: Sequence[str] = ()) -> bool:
        if hits:
            self._lines += lines
            self._hits += hits
            self.room -= sum(len(line) + 1 for line in lines)
            self._new.update(keys or [hit.id for hit in hits])
            self.given |= self._new
        return bool(hits)

    def add_units(self, preamble: str, units: Sequence[Unit], share: float = 1) -> None:
        if not units:
            return
        say = phrases_for(self._session, [unit.lead for unit in units])
        room = int(self.room * share) - len(say(preamble)) - 1
        shown = chosen(self._session.view, units, room, say, self.given)
        hits = [Hit.of(unit.lead, unit.score) for unit in shown]
        for hit, unit in zip(hits, shown, strict=True):
            hit.explain = {"why": unit.why}
        keys = [piece.key for unit in shown for piece in unit.pieces if piece.shown]
        keys += [unit.pointer for unit in shown]
        self.add([say(preamble), *(unit.text(say) for unit in shown)], hits, keys)

    def finish(self) -> Context:
        if self._hits and self._conversation:
            state = self._session.workspace.state
            given = self._before | self._new | {self._mark + key for key in self._new}
            reasons = {hit.id: (hit.explain or {}).get("why", "") for hit in self._hits}
            with suppress(OSError), self._session.workspace.database.writing(durable=False):
                set_given(state, self._conversation, given)
                records.note_injection(state, self._conversation, self._session.now, self._moment, reasons)
        return Context(text="\n".join([OPEN, *self._lines, CLOSE]) if self._hits else "", hits=self._hits)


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
    """The matched terms as the entry or its task spells them. Others may have been forgotten, and are left out."""
    wanted = set(filter(None, why.split(", ")))
    named = sorted(term for term in wanted if term[0] == dates.MARK and term[1:].isdecimal() and len(term) == 7)
    number, words = view.number_of(entry.id), []
    for each in [entry, *(() if number is None else view.group_of(number).values())]:
        if wanted:
            labels = (each.meta.get(key, "") for key in SEARCHED)
            words += _words_for(wanted, "\n".join([each.content, *each.heading, *labels]))
    whole = [w for w in words if not (is_ideographic(w) and any(w != other and w in other for other in words))]
    return ", ".join(dict.fromkeys([*whole, *(str(date.fromordinal(int(term[1:]) or 1)) for term in named)]))


def _present(session: Session) -> Iterator[Injection]:
    for when, moment, key, why in records.injected(session.workspace.state):
        if entry := session.view.find(key):
            hit, why = Hit.of(entry, 0), why if moment == "call" else _in_own_words(session.view, entry, why)
        elif is_record_id(key):
            try:
                hit, why = browse.fetch(session, key), ""
            except NotFound:
                continue
        else:
            continue
        yield Injection(
            time=when, moment=moment, why=why, id=hit.id, content=hit.content, path=hit.path, line=hit.line,
            status=hit.status,
        )  # fmt: skip


def injected_lately(session: Session, limit: int) -> Injections:
    """The latest injections with their reasons. Only the owner gets any, since they tell what the work was."""
    validation.whole("limit", limit, 1)
    is_hidden = session.caller.shared or session.caller.without_private
    return Injections(injections=[] if is_hidden else list(islice(_present(session), limit)))
