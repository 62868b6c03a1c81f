"""The step that copies a lesson to the global MEMORY.md. `promotion` finds the lessons."""

import json
from collections import defaultdict
from functools import partial
from pathlib import Path

from ...change import Change
from ...core.entry import GLOBAL, Entry
from ...core.errors import Conflict
from ...files.sections import Addition, Place, append_all, section_of, section_title
from ...messages import tr
from ...results import Proposal
from ...search.other_projects import read_project
from ...session import Session
from ...text.inference import infer_type
from .record import Batch, Step, unchanged


def _sources(session: Session, proposal: Proposal) -> list[Entry]:
    found = []
    for source, root in zip(proposal.sources, map(Path, json.loads(proposal.options["roots"])), strict=True):
        if root.is_dir():
            found += read_project(session, root, partial(_find, source))
    return unchanged(proposal, found)


def _find(entry_id: str, session: Session) -> list[Entry]:
    return session.view.many([entry_id])


def _promote(change: Change, batch: Batch) -> None:
    groups: defaultdict[Place, list[Addition]] = defaultdict(list)
    for proposal, (entry, *_) in batch:
        if any(copy.scope == GLOBAL and copy.state != "forgotten" for copy in change.view.copies(entry.id)):
            raise Conflict(tr("{} is global already.", entry.id))
        if not change.exit_check.may_leave(entry):
            raise Conflict(tr("{} is private or holds a secret.", entry.id))
        section = section_of(entry.type)
        implied = infer_type(proposal.content, (section_title(section, "en"),))
        meta = {"id": entry.id, "date": change.today, **proposal.options, "roots": ""}
        meta["type"] = "" if entry.type == implied else entry.type
        groups[section, ""].append((proposal.content, meta))
    append_all(change.long_term(GLOBAL), groups)


PROMOTE = Step("promote", _promote, sources=_sources, editable=True, only_once=True)
