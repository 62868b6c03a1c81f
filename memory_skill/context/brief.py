"""The brief: the memory's most useful part in full, and an index to the rest, within a hard budget."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ..core import validation
from ..core.injection import CLOSE, OPEN
from ..index.queries import LIVE, Catalog
from ..language.prose import quoted, shorten
from ..storage.disk import read_json
from ..storage.first_files import create_todays_log
from .contents import Contents
from .conversations import start_conversation
from .lines import Section
from .phrases import Phrases, phrases_for
from .recent import lately, recent_entries
from .selection import IDENTITY_SHARE, Selection

_SHARES = {"identity": IDENTITY_SHARE, "rules": 0.45, "recent": 0.25, "facts": 0.15}
_INDEX_SHARE = 0.22
_SMALLEST_BUDGET = 50


@dataclass(slots=True)
class Brief:
    text: str
    omitted: int
    """Entries that are not shown in full."""
    ids: list[str]
    """Entries that are shown or named."""
    shown: list[str]
    budget: int

    def __str__(self) -> str:
        return self.text


def _reminders(catalog: Catalog, say: Phrases) -> list[str]:
    if catalog.shared:
        return []
    lines = []
    if waiting := len(read_json(catalog.workspace.state / "proposals.json")):
        lines.append(say("waiting", waiting))
    space = catalog.workspace.project
    if os.path.isdir(space.folder / "checkpoints") or os.path.isdir(space.private / "checkpoints"):
        from .checkpoints import read_all

        lines += [
            quoted(say("checkpoint", shorten(latest.name, 60), latest.saved[:10])) for latest in read_all(catalog)[:1]
        ]
    if problems := len(catalog.problems()):
        lines.append(say("problems", problems))
    return lines


def build_brief(catalog: Catalog, budget: int, injected: Mapping[Path, int]) -> Brief:
    """`injected` names the files that the host puts into the context itself, and how many characters of each."""
    validation.whole("budget", budget, _SMALLEST_BUDGET)
    selection = Selection(catalog, budget, injected)
    recent = recent_entries(catalog, budget)
    sample = selection.lasting[:40] + recent[:40] or catalog.select(LIVE, "LIMIT 40")
    say = phrases_for(catalog, sample)
    contents = Contents(catalog, say)
    total = contents.total - len(selection.given)
    frame = [OPEN, say("preamble"), "", *_reminders(catalog, say), say("omitted", total, total), CLOSE]
    room = budget - len("\n".join(frame))
    closing = "omitted"
    if room < 250:
        frame, closing = [OPEN, say("preamble"), "", say("omitted_briefly", total), CLOSE], "omitted_briefly"
        room = budget - len("\n".join(frame)) - 8
    if room < 0:
        return Brief(say("omitted_briefly", total), total, [], [], budget)
    index, index_ids = contents.within(max(int(room * _INDEX_SHARE), min(room // 2, 160)))
    reserved = sum(len(line) + 1 for line in index)
    shown: set[str] = set()
    named: set[str] = set()
    sections = {
        "identity": Section(say("identity"), selection.identity(say), shown),
        "rules": Section(say("rules"), selection.rules(say), shown),
        "facts": Section(say("facts"), selection.facts(say), shown),
        "recent": Section(say("recent"), lately(recent, catalog.today, budget, say, named), shown),
    }
    room -= reserved
    for name, share in [(name, int(room * share)) for name, share in _SHARES.items()]:
        room -= sections[name].fill(share)
        named.update(entry_id for line in sections[name].lines for entry_id in line.names)
    for name, part in (
        ("rules", 0.8),
        ("facts", 0.6),
        ("recent", 0.7),
        ("rules", 1),
        ("facts", 1),
        ("identity", 1),
        ("recent", 1),
    ):
        room -= sections[name].fill(int(room * part))
    omitted = total - len(shown)
    index, index_ids = contents.within(room + reserved) if omitted else ([], [])
    frame[-2] = (
        say(closing, omitted, total)
        if omitted
        else say("complete", total)
        if total
        else ""
        if contents.total
        else say("empty")
    )
    body = [line for section in sections.values() for line in section.render()]
    names = [
        name
        for section in sections.values()
        for line in section.lines
        for name in line.names
        if not name.endswith(".md")
    ]
    text = "\n".join([*frame[:2], *body, *index, "", *filter(None, frame[3:])])
    return Brief(text, omitted, list(dict.fromkeys(names + index_ids)), sorted(shown | selection.given), budget)


def load(catalog: Catalog, budget: int | None, injected: Mapping[Path, int], conversation: str) -> Brief:
    brief = build_brief(catalog, catalog.workspace.settings.budget if budget is None else budget, injected)
    if not catalog.shared:
        create_todays_log(catalog.workspace, catalog.today)
    if conversation:
        start_conversation(catalog, conversation, brief.shown)
    return brief
