"""Proposals: operations on entry ids that wait, outside the repository, for a yes or a no."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from ..core.entry import Entry, digest
from ..core.vocabulary import PROPOSAL_KINDS
from ..files.state import MACHINE, State
from ..results import Proposal

PROMOTION_PREFIX = "g"
"""Starts the id of a proposal for the global space. A decision on one holds in every project."""


def fingerprint(entry: Entry) -> str:
    return digest(entry.content, entry.visibility, entry.origin, entry.pinned)


def propose(
    kind: str, entries: Sequence[Entry], reason: str, content: str = "", needs_review: bool = False, **options: str
) -> Proposal:
    """Make a proposal. Its id depends on what would change, so it is the same in every run."""
    sources, expected = [entry.id for entry in entries], [fingerprint(entry) for entry in entries]
    content = content or entries[0].content
    return Proposal(
        id=f"p{digest(kind, sources, expected, content, length=6)}", kind=kind, content=content, reason=reason,
        sources=sources, expected=expected, options=options, needs_review=needs_review, diff="",
    )  # fmt: skip


class ReviewQueue:
    """A project's pending proposals and its owner's decisions. The caller holds the write lock to change them."""

    def __init__(self, state: Path) -> None:
        self._state = State.of(state)
        self.pending = {
            key: Proposal(**value)
            for key, value in self._state.all("proposal").items()
            if value.get("kind") in PROPOSAL_KINDS
        }

    def undecided(self, proposals: Iterable[Proposal]) -> list[Proposal]:
        decided = self._state.all("decision") | State(MACHINE).all("decision")
        return [proposal for proposal in proposals if proposal.id not in decided]

    def replace(self, proposals: Iterable[Proposal], promotions: bool) -> None:
        """Replace the last plan's proposals. What a model or an agent proposed stays until it is decided."""
        self.pending = {
            key: old
            for key, old in self.pending.items()
            if key.startswith(PROMOTION_PREFIX) != promotions or old.options.get("by")
        }
        self.add(proposals)

    def add(self, proposals: Iterable[Proposal]) -> None:
        self.pending |= {proposal.id: proposal for proposal in proposals}
        self._save()

    @property
    def judged(self) -> set[str]:
        """The entries that a waiting proposal of a model or the agent is about. The rules leave those alone."""
        verdicts = [p for p in self.pending.values() if p.options.get("by") and p.kind != "overview"]
        return {source for proposal in verdicts for source in proposal.sources}

    def add_verdicts(self, proposals: Iterable[Proposal]) -> None:
        """Add the judge's proposals, in place of what the rules proposed for the same entries."""
        self.pending |= {proposal.id: proposal for proposal in proposals}
        judged = self.judged
        self.pending = {
            key: p for key, p in self.pending.items() if p.options.get("by") or judged.isdisjoint(p.sources)
        }
        self._save()

    def remove(self, proposals: Iterable[Proposal], verdict: str = "") -> None:
        """Take proposals off the queue. With a verdict, they are never proposed again."""
        ids = [proposal.id for proposal in proposals]
        for proposal_id in ids:
            self.pending.pop(proposal_id, None)
        self._decide(ids if verdict else [], verdict)
        self._save()

    def to_give_back(self, proposal_ids: Iterable[str]) -> list[Proposal]:
        """The proposals that the journal keeps for `undo`. Promotions quote other projects, and are left out."""
        queued = (self.pending[key] for key in proposal_ids if key in self.pending)
        return [p for p in queued if not p.id.startswith(PROMOTION_PREFIX)]

    def reopen(self, proposal_ids: Iterable[str]) -> None:
        self._decide(list(proposal_ids), "")

    def _decide(self, proposal_ids: list[str], verdict: str) -> None:
        promotions = [key for key in proposal_ids if key.startswith(PROMOTION_PREFIX)]
        own = [key for key in proposal_ids if key not in promotions]
        for state, keys in ((State(MACHINE), promotions), (self._state, own)):
            if keys:
                state.put("decision", dict.fromkeys(keys, verdict or None))

    def _save(self) -> None:
        pending = {key: {**proposal, "diff": ""} for key, proposal in self.pending.items()}
        saved = self._state.all("proposal")
        if pending != saved:
            self._state.put("proposal", pending | dict.fromkeys(saved.keys() - pending.keys()), durable=False)
