"""What defines a step of compaction, and the survey of a space in which steps look for work."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ...change import Change
from ...core.entry import LOG, LONG_TERM, RETIRED, TOPIC, Entry
from ...core.errors import Conflict
from ...core.vocabulary import STANDING_TYPES
from ...entries.placement import title_of
from ...files import notation
from ...files.buffer import Buffer
from ...files.spaces import Space
from ...messages import tr
from ...results import JsonLike, Proposal
from ...session import Session
from ...text.sameness import essence
from ...text.structure import as_meant, limit_of
from ..proposals import ReviewQueue, fingerprint

MOVABLE = ("item", "paragraph")
ONE_OR_MORE, TWO_OR_MORE = range(1, 201), range(2, 201)
_HOST_SECTION = "Promoted From Short-Term Memory"
"""OpenClaw keeps these sections itself, and would promote again whatever was taken out."""

Batch = list[tuple[Proposal, list[Entry]]]
"""Proposals of one kind, each with its sources as they are now."""


def is_curated(entry: Entry) -> bool:
    """Whether the entry is in MEMORY.md or was moved out of it. A person's own topic file is left as a whole."""
    return entry.kind == LONG_TERM or (entry.kind == TOPIC and "id" in entry.meta and entry.shape == "item")


class Survey:
    """One space while a plan is made for it. With `only_own`, nothing that a person wrote may be changed."""

    def __init__(self, session: Session, space: Space, only_own: bool, unattended: bool = False) -> None:
        self.session, self.space, self.only_own = session, space, only_own
        self._unattended = unattended
        self.change = session.new_change("rehearsal")
        """The files as the steps so far would leave them."""
        self._conflicted = session.index.conflicted_files()
        self.entries = [
            entry
            for entry in session.view.present(space.scope)
            if entry.kind != RETIRED
            and entry.path not in self._conflicted
            and not (unattended and Path(entry.path) in self.change.team.tracked)
            and not any(title.startswith(_HOST_SECTION) for title in entry.heading)
        ]
        self.live = [entry for entry in self.entries if not entry.state]
        self.proposed: set[str] = set()
        self.queue = ReviewQueue(session.workspace.state)
        self._judged = self.queue.judged

    def must_leave_alone(self, path: Path) -> bool:
        """Whether unattended upkeep must not edit this file, because a team shares it."""
        return self._unattended and self.change.team.is_shared(path)

    def long_term(self) -> Buffer | None:
        """MEMORY.md, unless it must be left alone or is conflicted, damaged or too large, which `check` reports."""
        paths = self.space.long_term, self.space.archive / notation.LIFTED_FILE
        if any(map(self.must_leave_alone, paths)) or str(self.space.long_term) in self._conflicted:
            return None
        try:
            return self.change.long_term(self.space.scope)
        except Conflict:
            return None

    def may_change(self, entry: Entry) -> bool:
        return not self.only_own or entry.written_by_product

    def still_open(self, proposals: Iterable[Proposal]) -> list[Proposal]:
        """The proposals that are new to this plan, undecided, and do not cut across one of the judge."""
        new = (p for p in self.queue.undecided(proposals) if p.id not in self.proposed)
        return [p for p in new if p.options.get("by") or self._judged.isdisjoint(p.sources)]

    @cached_property
    def equal_groups(self) -> list[list[Entry]]:
        """Live entries grouped by what they say, the one to keep first."""

        def keep_first(entry: Entry) -> tuple[object, ...]:
            place = entry.kind != LONG_TERM, entry.kind == LOG
            return not entry.pinned, place, entry.written_by_product, entry.date or "", entry.path, entry.line

        groups: defaultdict[object, list[Entry]] = defaultdict(list)
        movable = [entry for entry in self.live if entry.shape in MOVABLE and not entry.draft]
        for entry in sorted(movable, key=keep_first):
            words = essence(as_meant(entry.content, entry.heading))
            # A short line means something else under another heading.
            heading = title_of(entry) if len(words) < 8 and entry.type not in STANDING_TYPES else ""
            conditions = entry.meta.get("when"), entry.meta.get("expires"), limit_of(entry.heading)
            groups[words, heading, entry.visibility, entry.trusted, conditions].append(entry)
        return list(groups.values())


def unchanged(proposal: Proposal, entries: list[Entry], must_be_live: bool = True) -> list[Entry]:
    """The entries, if they are still what was proposed on."""
    if [entry.id for entry in entries] != proposal.sources or list(map(fingerprint, entries)) != proposal.expected:
        raise Conflict(tr("{} changed since this was proposed.", ", ".join(proposal.sources)))
    if must_be_live and any(entry.state for entry in entries):
        raise Conflict(tr("{} was retired since this was proposed.", ", ".join(proposal.sources)))
    return entries


def live_sources(session: Session, proposal: Proposal) -> list[Entry]:
    return unchanged(proposal, session.view.many(proposal.sources))


def any_sources(session: Session, proposal: Proposal) -> list[Entry]:
    """The proposal's entries, live or not."""
    return unchanged(proposal, session.view.many(proposal.sources), must_be_live=False)


@dataclass(frozen=True)
class Operation:
    """How the judge, a model or the calling agent, asks for a step in its plan."""

    name: str
    ids: range
    """How many entries it takes."""
    check: Callable[[list[Entry], JsonLike, str], Proposal]
    """From the entries, the operation as it was given and the reason, to a proposal. Raises InvalidInput."""
    changes: Callable[[list[Entry]], list[Entry]] = list
    """Those of its entries that it changes. Sources may be cited again and again; an entry is changed only once."""
    writes_anew: bool = False
    """Its text is new, and may use names from entries that it does not cite."""


@dataclass(frozen=True)
class Step:
    kind: str
    apply: Callable[[Change, Batch], None]
    """Drafts all of the step's proposals at once, since every edit is followed by a parse of the file."""
    find: Callable[[Survey], list[Proposal]] = lambda _: []
    sources: Callable[[Session, Proposal], list[Entry]] = live_sources
    """Finds a proposal's entries as they are now. Raises Conflict if it no longer fits."""
    operation: Operation | None = None
    repeats: bool = False
    """`find` is asked again, on the files as its last answer leaves them, until it finds nothing."""
    removes_entries: bool = False
    """No other proposal is made for its sources."""
    editable: bool = False
    """The owner may accept it with other words."""
    urgent: bool = False
    """Until it is decided, memory says something false. `review` lists it first."""
    guesses: bool = False
    """What `find` proposes may retire an entry that still holds, so `accept --all` leaves it waiting."""
    only_once: bool = False
    """It makes a copy, which must not be made again after a person deletes it."""
