"""Entries and proposals as the page and the report show them."""

from collections.abc import Callable, Sequence
from functools import cache

from ..bans.ban import Ban
from ..core.entry import GLOBAL, Entry, digest
from ..entries.counts import counts, times_said_again
from ..entries.edit import version_of
from ..guards.holding import strength_of
from ..messages import counted, tr
from ..results import Hit, Json, Proposal
from ..session import Session
from ..upkeep.review import can_reword
from ..upkeep.steps import STEPS

_MOST_SOURCES = 4


class Items:
    """`clean` removes what may not be shown."""

    def __init__(self, session: Session, clean: Callable[[str], str] = str) -> None:
        self._session, self._clean, self._display = session, clean, cache(session.workspace.display)
        self._counts = counts(session) if session.view.sees_files and not session.caller.without_private else {}

    def entry(self, entry: Entry) -> Json:
        """One that no longer holds says only that, and not what else was doubtful about it."""
        hit, ban, own = Hit.of(entry, 0), Ban(entry.meta), self._counts.get(entry.id, {})
        return {
            "id": entry.id, "content": entry.content, "seen": version_of(entry), "type": entry.type,
            "date": entry.date, "heading": [] if entry.draft else entry.heading, "scope": entry.scope,
            "place": f"{self._display(entry.path)}:{entry.line}", "origin": entry.origin, "author": entry.author,
            "private": entry.private, "pinned": entry.pinned, "draft": entry.draft, "state": entry.state,
            "later": hit.replaced_by, "warnings": [] if entry.state else hit.warnings, "when": hit.condition,
            "expires": entry.meta.get("expires"), "repeats": times_said_again(entry, own),
            "is_description": entry.shape == "summary",
            "is_global": any(c.scope == GLOBAL and not c.state for c in self._session.view.copies(entry.id)),
            "guard": strength_of(self._session, entry), "commands": ban.commands, "paths": ban.paths,
            "texts": ban.texts, "readable": ban.is_readable, "held": own.get("held", 0),
            "repeated": own.get("repeated", 0),
        }  # fmt: skip

    def entries(self, entries: Sequence[Entry]) -> list[Json]:
        return list(map(self.entry, entries))

    def card(self, proposal: Proposal) -> Json:
        ids = (
            proposal.sources
            if len(proposal.sources) <= _MOST_SOURCES
            else [*proposal.sources[: _MOST_SOURCES - 1], proposal.sources[-1]]
        )
        sources, step = self._session.view.many(ids), STEPS.get(proposal.kind)
        # Some proposals' text only joins that of their sources, which are shown anyway.
        is_worded = step and (step.editable or "worded" in proposal.options)
        is_new = not sources or (is_worded and all(entry.content != proposal.content for entry in sources))
        text, left_out = proposal.content if is_new else "", len(proposal.sources) - len(ids)
        if "scope" in proposal.options:  # its sources are files, and its text may be in another process's language
            first_and_last = dict.fromkeys(f"`{proposal.sources[place]}`" for place in (0, -1))
            text, left_out = f"{counted(len(proposal.sources), 'log')} · {' … '.join(first_and_last)}", 0
        is_pair = proposal.kind in ("outdated", "contradiction") and len(sources) > 1
        labels = (
            [*[tr("Older")] * (len(sources) - 1), tr("Newer")]
            if is_pair
            else [tr("Based on") * bool(text)] + [""] * len(sources)
        )
        return {
            "id": proposal.id, "kind": proposal.kind, "reason": self._clean(proposal.reason), "text": self._clean(text),
            "sources": list(zip(labels, self.entries(sources), strict=False)), "left_out": left_out,
            "quote": "" if self._session.caller.without_private else proposal.get("quote", ""),
            "accepting": proposal.accepting, "rejecting": proposal.rejecting, "diff": self._clean(proposal.diff),
            "seen": digest(proposal.content) if proposal.sources == [proposal.id] else "-",
            "wording": proposal.content if can_reword(proposal) else None,
        }  # fmt: skip
