"""Lists in the archive the log lines that repeat a line deleted from MEMORY.md, so that no clone gives them as rules.

A lifted line is listed when it is lifted. For a typed line, only git can tell that it was deleted.
"""

from contextlib import suppress

from ...change import Change
from ...core.entry import LOG, Entry
from ...entries.placement import note_lifted
from ...files import lifted, notation
from ...files.encoding import decode
from ...git.run import PLAIN_DIFF, GitError, checkout_of
from ...messages import tr
from ...results import Proposal
from ...text.patterns import lazy
from ...text.sameness import Known
from ..proposals import propose
from .record import Batch, Step, Survey, any_sources

_COMMITS = 200
_REMOVED = lazy(r"(?m)^-(?!-- )[ \t]*(?:[-+*]|\d{1,9}[.)])?[ \t]*(.*\S)")


def _removed_lines(survey: Survey) -> dict[str, str]:
    """Each typed or lifted line that was deleted from MEMORY.md, with the last day on which that happened."""
    if not (git := checkout_of(survey.space.root)):
        return {}
    file, diffs = str(survey.space.long_term), []
    with suppress(GitError):  # the check against the repository reports it
        commits, _ = git.bounded("log", f"-{_COMMITS}", "--patch", "--format=%x00%as", *PLAIN_DIFF, "--", file)
        diffs = [(commit[:10].decode(), commit[10:]) for commit in commits.split(b"\0")[1:]]
        diffs.append((survey.change.today, git.bounded("diff", "HEAD", *PLAIN_DIFF, "--", file)[0]))
    lines = ((day, *notation.read(line)) for day, diff in sorted(diffs) for line in _REMOVED.findall(decode(diff)))
    deleted = {entry.id for entry in survey.entries if entry.state == "deleted"}
    return {text: day for day, text, meta in lines if text and ("id" not in meta or meta["id"] in deleted)}


def _repeats_of_deleted(survey: Survey) -> list[Entry]:
    """The log lines that say what a deleted line did, and were there before it went."""
    logged = [entry for entry in survey.live if entry.kind == LOG and not entry.private and survey.may_change(entry)]
    if not logged:
        return []
    days = _removed_lines(survey)
    lifted_and_gone = Known(entry.content for entry in survey.entries if entry.state == "deleted")
    removed, kept = Known(days), Known(entry.content for entry in survey.live if entry.kind != LOG)
    found = []
    for entry in logged:
        day = max((days[text] for text in removed.restated_by(entry.content)), default="")
        # What is said again on a later day counts again, and so does what is stored on that very day.
        was_there = (entry.date or "") < day or (entry.date == day and not entry.written_by_product)
        # Where git does not know the day, only storing it counts as saying it again.
        is_undated = not (day or entry.written_by_product) and lifted_and_gone.restated_by(entry.content)
        if (was_there or is_undated) and not kept.restated_by(entry.content):
            found.append(entry)
    return found


def _find(survey: Survey) -> list[Proposal]:
    if survey.must_leave_alone(survey.space.archive / lifted.FILE):
        return []
    reason = tr("It was deleted from MEMORY.md, so its line in the log is no rule in any clone.")
    return survey.still_open(propose("deleted", [entry], reason) for entry in _repeats_of_deleted(survey))


def _note(change: Change, batch: Batch) -> None:
    entries = [entry for _, (entry,) in batch]
    for scope in {entry.scope for entry in entries}:
        note_lifted(change, scope, {entry.id for entry in entries if entry.scope == scope})


DELETED = Step("deleted", _note, _find, any_sources)
