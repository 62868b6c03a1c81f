"""Every kind of compaction step, in the order in which they are planned and applied."""

from . import budget, deleted, distil, lift, logs, retire, trust

STEPS = {
    step.kind: step
    for step in (
        distil.NOTE,
        distil.OVERVIEW,
        retire.OUTDATED,
        retire.CONFLICTS,
        retire.RETIRE,
        distil.MERGE,
        distil.REWORD,
        retire.CONTRADICTION,
        retire.STALE,
        retire.DISAGREES,
        trust.TRUST,
        deleted.DELETED,
        lift.LIFT,
        budget.MOVE,
        lift.PROMOTE,
        logs.DROP,
        logs.ARCHIVE,
    )
}
