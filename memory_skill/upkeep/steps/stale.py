"""Steps that ask about an entry which the repository, or one of its instruction files, contradicts."""

import re

from ...change import Change
from ...core.entry import LOG, PROJECT, Entry
from ...core.vocabulary import GENERIC_TITLES, STANDING_TYPES
from ...entries import placement
from ...entries.edit import amend
from ...entries.placement import Retirement
from ...files import findings
from ...index.instructions import instructions_of
from ...messages import tr
from ...results import Proposal
from ...text import lexicon
from ...text.prose import shorten
from .. import citations
from ..proposals import propose
from .record import Batch, Step, Survey

_DID_WORK = lexicon.pattern("DID_WORK", re.IGNORECASE)


def _is_worth_asking(entry: Entry) -> bool:
    """A log's account of the day's work was true of that day, so its mark is enough."""
    if not entry.trusted or entry.shape == "summary":
        return False
    if entry.kind != LOG or entry.pinned:
        return True
    is_in_task = "id" not in entry.meta and any(title not in GENERIC_TITLES for title in entry.heading)
    return not _DID_WORK.search(entry.content) and (entry.type in STANDING_TYPES or not is_in_task)


def _about_names(stale: citations.Stale) -> Proposal:
    entry, names = stale
    content, facts = entry.content, []
    for name, went in sorted(names.items(), key=lambda item: -len(item[0])):
        facts.append(
            tr("{} was renamed in {}, and is now {}.", name, went.commit[:7], went.new)
            if went.new
            else tr("{} was removed in {}.", name, went.commit[:7])
        )
        content = citations.mention(name).sub(went.new.replace("\\", r"\\"), content)
    is_mended = all(went.new for went in names.values())
    reason = (
        tr("{} Accept to put in the new name; reject to keep it as it is.", " ".join(facts[:5]))
        if is_mended
        else tr("{} Accept to retire the entry; reject to keep it as it is.", " ".join(facts[:5]))
    )
    return propose(findings.STALE, [entry], reason, content if is_mended else "", True)


def _noted(survey: Survey, kind: str, asked: list[tuple[Entry, Proposal]]) -> list[Proposal]:
    """A mark goes when its proposal is rejected, so readers need to know which that is."""
    survey.session.view.findings.save(kind, {findings.key_of(entry): proposal.id for entry, proposal in asked})
    return [proposal for _, proposal in asked]


def _has_turn(survey: Survey) -> bool:
    """Unattended upkeep plans twice, and only its second plan asks."""
    return survey.space.scope == PROJECT and not survey.only_own


def _find_stale(survey: Survey) -> list[Proposal]:
    if not _has_turn(survey):
        return []
    open_to_ask = {entry.id for entry in survey.live if _is_worth_asking(entry)}
    found = [stale for stale in citations.look_up(survey.session) if stale[0].id in open_to_ask]
    return _noted(survey, findings.STALE, [(stale[0], _about_names(stale)) for stale in found])


def _find_disagreements(survey: Survey) -> list[Proposal]:
    if not _has_turn(survey):
        return []
    asked = []
    for entry in (entry for entry in survey.live if entry.disagrees_with and _is_worth_asking(entry)):
        if rival := instructions_of(survey.session.index).against(entry.content, entry.heading, True):
            choice = tr("Accept to retire the entry; if it is the file that is wrong, edit that.")
            reason = tr('{}:{} says "{}". {}', rival.file, rival.line, shorten(rival.text, 160), choice)
            asked.append((entry, propose(findings.DISAGREES, [entry], reason, needs_review=True)))
    return _noted(survey, findings.DISAGREES, asked)


def _mend_or_retire(change: Change, batch: Batch) -> None:
    for proposal, (entry,) in batch:
        if proposal.content != entry.content:
            amend(change, entry, proposal.content, {})
    placement.retire(change, *(Retirement(entry, "stale") for p, (entry,) in batch if p.content == entry.content))


STALE = Step(findings.STALE, _mend_or_retire, _find_stale, editable=True, urgent=True)
DISAGREES = Step(findings.DISAGREES, _mend_or_retire, _find_disagreements, editable=True, urgent=True, guesses=True)
