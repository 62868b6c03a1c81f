"""Every kind of compaction step, in the order in which they are planned and applied."""

from ...core.vocabulary import PROPOSAL_KINDS
from . import budget, distil, lift, logs, retire

_DEFINED = (
    *(budget.MOVE, lift.DELETED, lift.LIFT, lift.PROMOTE, logs.DROP, logs.ARCHIVE, retire.TRUST),
    *(distil.NOTE, distil.OVERVIEW, distil.MERGE, distil.REWORD),
    *(retire.RETIRE, retire.CONTRADICTION, retire.OUTDATED, retire.STALE, retire.CONFLICTS, retire.DISAGREES),
)
STEPS = {step.kind: step for step in sorted(_DEFINED, key=lambda step: PROPOSAL_KINDS.index(step.kind))}
