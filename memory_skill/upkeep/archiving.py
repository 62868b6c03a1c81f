"""Old logs: moved whole into the archive with a digest for each month, or dropped when they hold only a title."""

from __future__ import annotations

from collections import defaultdict
from datetime import date, timedelta
from pathlib import Path

from ..core.entry import LOG, digest
from ..core.errors import Conflict
from ..core.secrets import masked
from ..core.vocabulary import GENERIC_TITLES
from ..index.queries import Catalog
from ..language import lexicon
from ..language.dates import parse_day
from ..language.prose import counted, shorten
from ..markdown.draft import Draft
from ..markdown.parser import classify
from ..storage.first_files import log_title
from ..storage.spaces import Space
from ..storage.transaction import Transaction
from .proposals import Proposal

_DATE_MARKS = "#0123456789-_./:— " + lexicon.characters("DATE_CHARACTERS")
_TITLE_WORDS = {"", *(title.strip(_DATE_MARKS) for title in lexicon.words("LOG_TITLES"))}
_DIGEST_TOPICS, _DIGEST_ENTRIES = 20, 3


def _only_a_title(draft: Draft) -> bool:
    lines = [line.strip() for line in draft.lines if line.strip()]
    return not lines or (
        len(lines) == 1
        and lines[0].startswith("# ")
        and bool(parse_day(lines[0]))
        and lines[0].strip(_DATE_MARKS).lower() in _TITLE_WORDS
    )


def _proposal(kind: str, space: Space, drafts: list[Draft], content: str, reason: str) -> Proposal:
    sources = [
        draft.path.relative_to(space.root).as_posix() if draft.path.is_relative_to(space.root) else str(draft.path)
        for draft in drafts
    ]
    return Proposal(
        f"p{digest(kind, space.scope, sources, length=6)}", kind, content, reason, sources, [], {"scope": space.scope}
    )


def plan_logs(catalog: Catalog, space: Space, only_own: bool) -> list[Proposal]:
    age = catalog.workspace.settings.archive_after_days
    cutoff = str(date.fromisoformat(catalog.today) - timedelta(age))
    months: defaultdict[str, list[Draft]] = defaultdict(list)
    empty = []
    for layout, _, folder in space.layouts:
        for name, stamp in sorted(catalog.index.listing.get(str(folder), {}).items()):
            kind, day = classify(name)
            if (
                kind != LOG
                or not day
                or day >= catalog.today
                or stamp[0] < 0
                or (day >= cutoff and stamp[0] > 200)
                or (folder / name).is_symlink()
            ):
                continue
            try:
                draft = Draft(folder / name, space.scope)
                draft.require_writable()
            except (Conflict, OSError):
                continue  # `check` names it
            if _only_a_title(draft):
                empty += [draft] if not only_own or draft.text == log_title(day) else []
            elif day < cutoff and (
                not only_own
                or layout == "workbuddy"
                or all(entry.written_by_product for entry in draft.document.entries)
            ):
                months[day[:7]].append(draft)
    proposals = (
        [_proposal("drop", space, empty, counted(len(empty), "empty log"), "They hold only a title.")] if empty else []
    )
    reason = f"Older than {age} days. They stay searchable, with the same ids."
    return proposals + [
        _proposal("archive", space, drafts, f"{counted(len(drafts), 'log')} of {month}", reason)
        for month, drafts in sorted(months.items())
    ]


def _drafts(change: Transaction, proposal: Proposal) -> list[Draft]:
    root = change.workspace.space(proposal.options["scope"]).root
    drafts = [draft for source in proposal.sources if (draft := change.draft(root / source)).exists]
    if not drafts:
        raise Conflict("These logs are gone already.")
    return drafts


def drop_logs(catalog: Catalog, change: Transaction, proposal: Proposal) -> None:
    for draft in _drafts(change, proposal):
        if _only_a_title(draft):
            draft.set_lines(None)
        else:
            catalog.notify(f"{draft.path} was written to since this was proposed, and is kept.")


def _digest_lines(draft: Draft, link: str) -> list[str]:
    entries = [entry for entry in draft.document.entries if not entry.private and entry.trusted and not entry.state]
    topics = {
        entry.heading[0]: entry
        for entry in reversed(entries)
        if entry.heading and entry.heading[0] not in GENERIC_TITLES
    }
    weightiest = sorted(entries, key=lambda entry: -entry.importance)[:_DIGEST_ENTRIES]
    chosen = sorted(topics.items(), key=lambda item: item[1].line) or [(entry.content, entry) for entry in weightiest]
    items = [f"  - {shorten(masked(text), 70)} `{entry.id}`" for text, entry in chosen[:_DIGEST_TOPICS]]
    return [f"- [{draft.path.stem}](<{link}>) ({len(draft.document.entries)})", *items]


def archive_logs(catalog: Catalog, change: Transaction, proposal: Proposal) -> None:
    space = change.workspace.space(proposal.options["scope"])
    for draft in _drafts(change, proposal):
        draft.require_writable()
        month = str(draft.document.day)[:7]
        # The name carries the ids, so a second log of one day gets a folder rather than another name.
        places = (Path(str(n) if n > 1 else "", draft.path.name) for n in range(1, 1000))
        relative = next(place for place in places if not change.draft(space.archive / month / place).exists)
        summary = change.draft(space.archive / month / "DIGEST.md")
        title = [] if summary.exists else [f"# {month}", ""]
        summary.splice(len(summary.lines), len(summary.lines), title + _digest_lines(draft, relative.as_posix()))
        change.draft(space.archive / month / relative).set_data(draft.data)
        draft.set_lines(None)
