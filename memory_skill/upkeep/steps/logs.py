"""Steps on old logs: they move whole into the archive, with a digest a month, or go if they hold only a title."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from itertools import islice
from pathlib import Path

from ...change import Change
from ...core import limits
from ...core.entry import Entry, digest
from ...core.errors import Conflict
from ...core.hosts import HOSTS
from ...core.vocabulary import GENERIC_TITLES
from ...exit_check import ExitCheck
from ...files.buffer import Buffer
from ...files.parser import classify
from ...files.paths import log_title
from ...files.scan import is_conflict_copy
from ...files.spaces import Space
from ...messages import counted, tr
from ...results import Proposal
from ...text import lexicon
from ...text.dates import parse_day
from ...text.patterns import simplified
from ...text.prose import shorten
from .record import Batch, Step, Survey

_DATE_MARKS = "#0123456789-_./:— " + lexicon.characters("DATE_CHARACTERS")
_TITLE_WORDS = {"", *(title.strip(_DATE_MARKS) for title in lexicon.words("LOG_TITLES"))}
_DIGEST_TOPICS, _DIGEST_ENTRIES = 20, 3
_LARGEST_EMPTY = 200
_DIGEST = "DIGEST.md"


def _only_a_title(buffer: Buffer) -> bool:
    lines = [line.strip() for line in buffer.lines if line.strip()]
    return not lines or (
        len(lines) == 1
        and lines[0].startswith("# ")
        and bool(parse_day(lines[0]))
        and simplified(lines[0]).strip(_DATE_MARKS).lower() in _TITLE_WORDS
    )


def _proposal(kind: str, space: Space, buffers: list[Buffer], content: str, reason: str) -> Proposal:
    sources = [
        buffer.path.relative_to(space.root).as_posix() if buffer.path.is_relative_to(space.root) else str(buffer.path)
        for buffer in buffers
    ]
    return Proposal(
        id=f"p{digest(kind, space.scope, sources, length=6)}", kind=kind, content=content, reason=reason,
        sources=sources, expected=[], options={"scope": space.scope}, needs_review=False, diff="",
    )  # fmt: skip


def _logs_before(survey: Survey, end: str, largest: int = limits.FILE_BYTES) -> Iterator[tuple[str, str, Buffer]]:
    """The layout, day and buffer of each log that is not yet archived."""
    listing = survey.session.index.listing()
    for layout, _, folder in survey.space.layouts:
        for name, stamp in sorted(listing.get(str(folder), {}).items()):
            _, day = classify(name)
            if not day or day >= end or not 0 <= stamp[0] <= largest:
                continue
            if (folder / name).is_symlink() or is_conflict_copy(name) or survey.must_leave_alone(folder / name):
                continue
            with suppress(Conflict, OSError):  # `check` names it
                buffer = survey.change.buffer(folder / name)
                buffer.require_writable()
                yield layout, day, buffer


def _buffers(change: Change, proposal: Proposal) -> list[Buffer]:
    root = change.workspace.space(proposal.options["scope"]).root
    buffers = [buffer for source in proposal.sources if (buffer := change.buffer(root / source)).exists]
    if not buffers:
        raise Conflict(tr("These logs are gone already."))
    return buffers


def _find_empty(survey: Survey) -> list[Proposal]:
    empty = [
        buffer
        for _, day, buffer in _logs_before(survey, survey.change.today, _LARGEST_EMPTY)
        if _only_a_title(buffer) and (not survey.only_own or buffer.text == log_title(day))
    ]
    content = counted(len(empty), "empty log")
    return [_proposal("drop", survey.space, empty, content, tr("They hold only a title."))] if empty else []


def _drop(change: Change, batch: Batch) -> None:
    for buffer in (buffer for proposal, _ in batch for buffer in _buffers(change, proposal)):
        if _only_a_title(buffer):
            buffer.set_lines(None)
        else:
            change.view.notify(tr("{} was written to since this was proposed, and is kept.", buffer.path))


DROP = Step("drop", _drop, _find_empty, sources=lambda *_: [])


def _find_old(survey: Survey) -> list[Proposal]:
    age = survey.session.settings.archive_after_days
    months: defaultdict[str, list[Buffer]] = defaultdict(list)
    for layout, day, buffer in _logs_before(survey, str(date.fromisoformat(survey.change.today) - timedelta(age))):
        # Archiving saves the logs that their host would delete.
        allowed = not survey.only_own or (layout in HOSTS and HOSTS[layout].deletes_old_logs)
        if not _only_a_title(buffer) and (allowed or all(map(survey.may_change, buffer.document.entries))):
            months[day[:7]].append(buffer)
    reason = tr("They are old, and keep their ids.")
    proposals = []
    for month, buffers in sorted(months.items()):
        content = tr("{0} of {1}", counted(len(buffers), "log"), month)
        proposals.append(_proposal("archive", survey.space, buffers, content, reason))
        if survey.must_leave_alone(survey.space.archive / month / _DIGEST):
            proposals[-1].options["digest"] = "no"
    return proposals


def _digest_lines(check: ExitCheck, buffer: Buffer, link: str) -> list[str]:
    """A log's lines in the month's digest: its tasks or, if it has none, its most important entries."""
    entries = [e for e in buffer.document.entries if e.trusted and not e.state]
    topics: dict[str, Entry] = {}
    for entry in (e for e in entries if e.heading and e.heading[0] not in GENERIC_TITLES):
        if entry.heading[0] not in topics and check.may_leave(entry):
            topics[entry.heading[0]] = entry
    chosen = list(topics.items())
    if not chosen:
        by_importance = filter(check.may_leave, sorted(entries, key=lambda e: -e.importance))
        chosen = [(e.content, e) for e in islice(by_importance, _DIGEST_ENTRIES)]
    items = [f"  - {shorten(check.cleaned(text), 70)} `{entry.id}`" for text, entry in chosen[:_DIGEST_TOPICS]]
    return [f"- [{buffer.path.stem}](<{link}>) ({len(buffer.document.entries)})", *items]


def _archive(change: Change, batch: Batch) -> None:
    for proposal, buffer in ((each, log) for each, _ in batch for log in _buffers(change, each)):
        buffer.require_writable()
        space = change.workspace.space(buffer.scope)
        month = str(buffer.document.day)[:7]
        # The name carries the ids, so a second log of one day gets a folder rather than another name.
        places = (Path(str(n) if n > 1 else "", buffer.path.name) for n in range(1, 1000))
        relative = next(place for place in places if not change.buffer(space.archive / month / place).exists)
        if "digest" not in proposal.options:
            summary = change.buffer(space.archive / month / _DIGEST)
            lines = [] if summary.exists else [f"# {month}", ""]
            lines += _digest_lines(change.exit_check, buffer, relative.as_posix())
            summary.splice(len(summary.lines), len(summary.lines), lines)
        archived = change.buffer(space.archive / month / relative)
        archived.encoding = buffer.encoding
        archived.set_lines(buffer.lines)
        buffer.set_lines(None)


ARCHIVE = Step("archive", _archive, _find_old, sources=lambda *_: [])
