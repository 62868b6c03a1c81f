"""Proposals: operations on entry ids that wait, outside the repository, for a yes or a no."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ..core.entry import Entry, digest
from ..storage.disk import read_json, write_json

# In the order in which they are applied.
KINDS = ("retire", "merge", "reword", "contradiction", "trust", "move", "lift", "promote", "drop", "archive")
PROMOTION = "promote"


@dataclass(slots=True)
class Proposal:
    id: str
    kind: str
    content: str
    reason: str
    sources: list[str]
    """Entry ids, or for `archive` and `drop` the logs' paths."""
    expected: list[str]
    """A checksum of each source as it was when this was proposed."""
    options: dict[str, str] = field(default_factory=dict)
    needs_review: bool = False
    """It is a guess or a rewording, so `compact --apply` leaves it for `review`."""
    diff: str = ""


def fingerprint(entry: Entry) -> str:
    return digest(entry.content, entry.visibility, entry.origin, entry.pinned)


def propose(
    kind: str,
    entries: Sequence[Entry],
    reason: str,
    content: str | None = None,
    needs_review: bool = False,
    **options: str,
) -> Proposal:
    """The id depends on what would change, so the same proposal has the same id in every run."""
    sources, expected = [entry.id for entry in entries], [fingerprint(entry) for entry in entries]
    content = entries[0].content if content is None else content
    return Proposal(
        f"{'g' if kind == PROMOTION else 'p'}{digest(kind, sources, expected, content, length=6)}",
        kind,
        content,
        reason,
        sources,
        expected,
        options,
        needs_review,
    )


class Desk:
    """A project's pending proposals and its owner's decisions. The caller holds the write lock to change them."""

    def __init__(self, state: Path) -> None:
        self._pending_file, self._decided_file = state / "proposals.json", state.parent / "decided.json"
        self.pending = {key: Proposal(**value) for key, value in read_json(self._pending_file).items()}
        self._project = state.name
        self._decided: dict[str, str] = read_json(self._decided_file)

    def _key(self, proposal_id: str) -> str:
        """A decision about a promotion holds in every project."""
        return proposal_id if proposal_id.startswith("g") else f"{self._project}/{proposal_id}"

    def is_decided(self, proposal_id: str) -> bool:
        return self._key(proposal_id) in self._decided

    def reopen(self, proposal_ids: Iterable[str]) -> None:
        for proposal_id in proposal_ids:
            self._decided.pop(self._key(proposal_id), None)
        self.save()

    def undecided(self, proposals: Iterable[Proposal]) -> list[Proposal]:
        return [proposal for proposal in proposals if not self.is_decided(proposal.id)]

    def replace(self, proposals: Iterable[Proposal], promotions: bool) -> None:
        """A new plan takes the place of the last one. What a model or an agent proposed stays until it is decided."""
        kept = {
            key: old
            for key, old in self.pending.items()
            if (old.kind == PROMOTION) != promotions or old.options.get("by")
        }
        self.pending = kept | {proposal.id: proposal for proposal in proposals}
        self.save()

    def decide(self, proposals: Iterable[Proposal], verdict: str) -> None:
        for proposal in proposals:
            self.pending.pop(proposal.id, None)
            # A copy that a person later deletes must not be made again.
            if verdict == "rejected" or (verdict == "accepted" and proposal.kind in ("lift", PROMOTION)):
                self._decided[self._key(proposal.id)] = verdict
        self.save()

    def save(self) -> None:
        write_json(
            self._pending_file,
            {key: {**asdict(proposal), "diff": ""} for key, proposal in self.pending.items()},
            sync=False,
        )
        write_json(self._decided_file, self._decided)
