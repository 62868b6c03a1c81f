"""Makes a plan from the steps, and carries proposals out on the files as they are now."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from ..change import Change
from ..core.containment import contained
from ..core.errors import Conflict
from ..files.errorlog import explain
from ..files.spaces import Space
from ..messages import named, tr
from ..results import Proposal, Skipped
from ..session import Session
from .diffs import Stage, attach_diffs, snapshot
from .proposals import ReviewQueue
from .steps import STEPS, retire
from .steps.record import Batch, Step, Survey


@dataclass
class Drafted:
    """Proposals drafted together in one change, and those that no longer fit."""

    session: Session
    change: Change
    done: list[Proposal] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    stages: list[Stage] = field(default_factory=list)

    def add(self, proposals: Sequence[Proposal]) -> Drafted:
        """Draft the proposals, step by step. Those that no longer fit are skipped."""
        for step in STEPS.values():
            batch: Batch = []
            for proposal in (proposal for proposal in proposals if proposal.kind == step.kind):
                try:
                    batch.append((proposal, step.sources(self.session, proposal)))
                except Conflict as error:
                    self._skip(proposal, error)
            if not batch:
                continue
            before, earlier = snapshot(self.change), len(self.done)
            sources = [source for proposal, _ in batch for source in set(proposal.sources)]
            if len(set(sources)) < len(sources) or self._attempt(step, batch):
                for item in batch:  # one by one, so that only those in the way are skipped
                    conflict = self._attempt(step, [item])
                    if conflict:
                        self._skip(item[0], conflict)
            self.stages.append(Stage(self.done[earlier:], before, snapshot(self.change)))
        return self

    def _skip(self, proposal: Proposal, error: Conflict) -> None:
        self.skipped.append(Skipped(id=proposal.id, kind=proposal.kind, reason=str(error)))

    def _attempt(self, step: Step, batch: Batch) -> Conflict | None:
        """Draft the batch wholly or not at all. Returns the conflict that stopped it."""
        change = self.change
        before = {path: buffer.lines if buffer.exists else None for path, buffer in change.buffers.items()}
        try:
            step.apply(change, batch)
        except Conflict as error:
            change.buffers = {path: buffer for path, buffer in change.buffers.items() if path in before}
            for path, buffer in change.buffers.items():
                if buffer.lines is not before[path]:
                    buffer.set_lines(before[path])
            return error
        change.ids += [entry.id for _, entries in batch for entry in entries]
        self.done += [proposal for proposal, _ in batch]
        return None

    @property
    def summary(self) -> str:
        counts = Counter(proposal.kind for proposal in self.done)
        return tr("Tidy up ({})", tr(", ").join(f"{named(kind)} {count}" for kind, count in counts.items()))


def _left_out(session: Session, step: Step, error: Exception) -> None:
    session.notify(tr("The step `{}` is left out. {}", named(step.kind), explain(f"compact {step.kind}", error)))


def plan(
    session: Session, space: Space, only_own: bool = False, unattended: bool = False
) -> tuple[Drafted, list[Proposal]]:
    """Plan a space. Returns the rehearsal of the proposals that need no review, and the proposals that do."""
    survey = Survey(session, space, only_own, unattended)
    rehearsal, waiting = Drafted(session, survey.change), []
    for step in STEPS.values():
        while found := survey.still_open(contained(partial(step.find, survey), [], partial(_left_out, session, step))):
            survey.proposed.update(proposal.id for proposal in found)
            waiting += [proposal for proposal in found if proposal.needs_review]
            rehearsal.add([proposal for proposal in found if not proposal.needs_review])
            if not step.repeats:
                break
    return rehearsal, waiting


def rehearse(session: Session, proposals: Sequence[Proposal]) -> Drafted:
    return Drafted(session, session.new_change("rehearsal")).add(proposals)


def preview(session: Session, proposals: Sequence[Proposal]) -> tuple[list[Proposal], list[Skipped]]:
    """The proposals that can still be applied, each with its diff, and those that cannot.

    The owner may accept any one alone, so two that touch the same entry are rehearsed apart.
    """
    rounds: list[tuple[set[str], list[Proposal]]] = []
    for proposal in proposals:
        free = next((each for each in rounds if each[0].isdisjoint(proposal.sources)), None)
        if free is None:
            free = set(), []
            rounds.append(free)
        free[0].update(proposal.sources)
        free[1].append(proposal)
    skipped = []
    for _, together in rounds:
        rehearsal = rehearse(session, together)
        attach_diffs(rehearsal.change, rehearsal.done, rehearsal.stages)
        skipped += rehearsal.skipped
    stale = {item.id for item in skipped}
    return [proposal for proposal in proposals if proposal.id not in stale], skipped


def apply(session: Session, proposals: Sequence[Proposal], action: str) -> Drafted:
    """Carry the proposals out as one change, and take them off the queue."""
    with session.write_lock():
        queue = ReviewQueue(session.workspace.state)
        with session.change(action) as change:
            applied = Drafted(session, change).add(proposals)
            ids = [proposal.id for proposal in applied.done]
            change.summary = applied.summary
            change.extra = {"proposals": ids, "dequeued": queue.to_give_back(ids) if action == "review" else []}
        queue.remove([proposal for proposal in applied.done if STEPS[proposal.kind].only_once], "accepted")
        queue.remove(proposals)
        if any(proposal.kind == retire.CONFLICTS.kind for proposal in applied.done):
            session.refresh()
            survey = Survey(session, session.workspace.project, only_own=False)
            queue.add(survey.still_open(retire.DISAGREES.find(survey)))
    return applied
