"""Proposals: operations on entry ids that wait, outside the repository, for a yes or a no."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from ..core.entry import Entry, digest
from ..files.disk import read_json, write_json
from ..files.locks import locked
from ..messages import retold
from ..results import Proposal

PROMOTION_PREFIX = "g"
"""Starts the id of a proposal for the global space. A decision on one holds in every project."""


def fingerprint(entry: Entry) -> str:
    return digest(entry.content, entry.visibility, entry.origin, entry.pinned)


def propose(
    kind: str, entries: Sequence[Entry], reason: str, content: str = "", needs_review: bool = False, **options: str
) -> Proposal:
    """The id depends on what would change, so the same proposal has the same id in every run."""
    sources, expected = [entry.id for entry in entries], [fingerprint(entry) for entry in entries]
    content = content or entries[0].content
    return Proposal(
        id=f"p{digest(kind, sources, expected, content, length=6)}", kind=kind, content=content, reason=reason,
        sources=sources, expected=expected, options=options, needs_review=needs_review, diff="",
    )  # fmt: skip


class ReviewQueue:
    """A project's pending proposals and its owner's decisions. The caller holds the write lock to change them."""

    def __init__(self, state: Path) -> None:
        self._pending_file, self._decided_file = state / "proposals.json", state.parent / "decided.json"
        self.pending = {
            key: Proposal(**value | {"reason": retold(value.get("reason", ""))})
            for key, value in read_json(self._pending_file).items()
        }
        self._project = state.name
        self._decided = read_json(self._decided_file)

    def _key(self, proposal_id: str) -> str:
        return proposal_id if proposal_id.startswith(PROMOTION_PREFIX) else f"{self._project}/{proposal_id}"

    def undecided(self, proposals: Iterable[Proposal]) -> list[Proposal]:
        return [proposal for proposal in proposals if self._key(proposal.id) not in self._decided]

    def replace(self, proposals: Iterable[Proposal], promotions: bool) -> None:
        """A new plan takes the place of the last one. What a model or an agent proposed stays until it is decided."""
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
        return {
            source
            for p in self.pending.values()
            if p.options.get("by") and p.kind != "overview"
            for source in p.sources
        }

    def add_verdicts(self, proposals: Iterable[Proposal]) -> None:
        """A model's or the agent's. They take the place of what the rules proposed for the same entries."""
        self.pending |= {proposal.id: proposal for proposal in proposals}
        judged = self.judged
        self.pending = {
            key: p for key, p in self.pending.items() if p.options.get("by") or judged.isdisjoint(p.sources)
        }
        self._save()

    def remove(self, proposals: Iterable[Proposal], verdict: str = "") -> None:
        """With a verdict, they are never proposed again."""
        ids = [proposal.id for proposal in proposals]
        for proposal_id in ids:
            self.pending.pop(proposal_id, None)
        self._decide(ids if verdict else [], verdict)
        self._save()

    def to_give_back(self, proposal_ids: Iterable[str]) -> list[Proposal]:
        """What the journal keeps for `undo`. Not promotions: they quote other projects, and are found again."""
        queued = (self.pending[key] for key in proposal_ids if key in self.pending)
        return [p for p in queued if not p.id.startswith(PROMOTION_PREFIX)]

    def reopen(self, proposal_ids: Iterable[str]) -> None:
        self._decide(list(proposal_ids), "")

    def _decide(self, proposal_ids: list[str], verdict: str) -> None:
        if proposal_ids:
            with locked(self._decided_file.with_suffix(".lock")):  # every project writes this file
                decided = read_json(self._decided_file) | dict.fromkeys(map(self._key, proposal_ids), verdict)
                self._decided = {key: value for key, value in decided.items() if value}
                write_json(self._decided_file, self._decided)

    def _save(self) -> None:
        pending = {key: {**proposal, "diff": ""} for key, proposal in self.pending.items()}
        if pending != read_json(self._pending_file):
            write_json(self._pending_file, pending, sync=False)
