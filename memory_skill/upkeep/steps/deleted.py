"""The logs' lines that repeat one which was deleted from MEMORY.md are listed for all clones.

The index knows of the deletions that it saw, and git of others.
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


def _deleted_in_git(survey: Survey) -> list[Entry]:
    logged = [entry for entry in survey.live if entry.kind == LOG and not entry.private and survey.may_change(entry)]
    if not logged or not (days := _removed_lines(survey)):
        return []
    removed, kept = Known(days), Known(entry.content for entry in survey.live if entry.kind != LOG)
    return [
        entry
        for entry in logged
        # What is said again on a later day counts again, and so does what is stored on that very day.
        if (day := max((days[text] for text in removed.restated_by(entry.content)), default=""))
        and ((entry.date or "") < day or (entry.date == day and not entry.written_by_product))
        and not kept.restated_by(entry.content)
    ]


def _find(survey: Survey) -> list[Proposal]:
    if survey.must_leave_alone(survey.space.archive / lifted.FILE):
        return []
    seen = [entry for entry in survey.entries if entry.state == "deleted" and survey.may_change(entry)]
    listed = lifted.ids_in(survey.change.buffer(survey.space.archive / lifted.FILE).text) if seen else set()
    return survey.still_open(
        propose(
            "deleted", [entry], tr("It was deleted from MEMORY.md, so its line in the log is no rule in any clone.")
        )
        for entry in seen + _deleted_in_git(survey)
        if entry.id not in listed
    )


def _note(change: Change, batch: Batch) -> None:
    entries = [entry for _, (entry,) in batch]
    for scope in {entry.scope for entry in entries}:
        note_lifted(change, scope, {entry.id for entry in entries if entry.scope == scope})


DELETED = Step("deleted", _note, _find, any_sources)
