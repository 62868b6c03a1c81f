"""The judge's plan: what a model or the calling agent is shown, and the checks on what it hands back.

Code checks the ids, and that no number or name was added. It does not second-guess meaning.
"""

from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from ..capture.gate import count_fitting
from ..conversations.messages import cut
from ..core import limits, validation
from ..core.entry import LOG, LONG_TERM, PROJECT, RETIRED, Entry
from ..core.errors import InvalidInput, ModelError, NotFound
from ..entries.dedup import nearest
from ..entries.placement import title_of
from ..files.errorlog import log_error
from ..files.paths import template_text
from ..files.state import State
from ..index.instructions import instructions_of
from ..index.queries import View
from ..messages import N_, named, tr
from ..models.chat import TooLong, room_in
from ..results import Candidate, Plan, Proposal
from ..session import Session
from ..text.sameness import added_specifics
from ..text.secrets import MASK, masked
from .proposals import ReviewQueue
from .steps import STEPS

LARGEST_BATCH = 90_000
"""In bytes. A model that is given more reads it less well."""
_AGENTS_ROOM = 50_000
"""In bytes. Hosts cut a tool's answer that is much longer."""
_NEW_SHARE, _LONG_TERM_SHARE, _SHARE_OF_LINES = 0.6, 0.25, 0.1
_ENTRY_BYTES = 4000
_KEYS_BYTES = 60
_MOST_SEARCHES = 80


class Reading(NamedTuple):
    """One batch for the judge to read."""

    entries: list[Entry]
    shown: list[Candidate]
    """The entries as the judge is given them."""
    lines: list[dict[str, str]]
    """The nearest lines of the instruction files."""
    new: set[str]
    is_latest: bool
    """Whether it holds the newest log, and so shows where the project stands."""
    left: int
    """New entries that wait for a later batch."""


def _shown(entry: Entry, room: int, is_new: bool) -> Candidate:
    return Candidate(
        id=entry.id, content=_text(entry, room), type=entry.type, date=entry.date, topic=title_of(entry),
        in_log=entry.kind == LOG, new=is_new,
    )  # fmt: skip


def _text(entry: Entry, room: int) -> str:
    return cut(entry.content, min(_ENTRY_BYTES, room // 5))


def _may_be_sent(entry: Entry) -> bool:
    is_open = entry.trusted and not entry.private and MASK not in entry.content
    return is_open and not entry.state and entry.kind != RETIRED and entry.shape != "summary"


def _fitting(entries: Iterable[Entry], share: float, room: int) -> list[Entry]:
    entries = list(entries)
    texts = (_text(entry, room) + title_of(entry) + " " * _KEYS_BYTES for entry in entries)
    return entries[: count_fitting(texts, int(share * room))]


def _section(entry: Entry) -> tuple[str, tuple[str, ...]]:
    return entry.path, entry.heading[:1]


class Reader:
    """Chooses the entries of a space that the judge reads next, and records which it has read."""

    def __init__(self, session: Session, scope: str) -> None:
        self._session, self._scope = session, scope
        self._state = State.of(session.workspace.state_of(scope))

    def next_batch(self, room: int) -> Reading:
        """The next entries to read, the newest first, since a long history takes several runs."""
        for_lines = int(min(room, LARGEST_BATCH) * _SHARE_OF_LINES)
        room, read = min(room - for_lines, LARGEST_BATCH), set(self._state.all("read"))
        entries = list(filter(_may_be_sent, self._session.view.present(self._scope)))
        read.update(e.id for e in entries if "references" in e.meta and e.written_by_product)  # a reader's own notes
        entries.sort(key=lambda entry: (entry.kind != LOG, entry.date or "", entry.path, entry.line))
        logs, curated = [e for e in entries if e.kind == LOG], [e for e in entries if e.kind != LOG]
        curated.sort(key=lambda entry: (entry.id in read, entry.kind != LONG_TERM))
        lasting = _fitting(curated, _LONG_TERM_SHARE if logs else 1, room)
        unread = [entry for entry in [*reversed(logs), *curated[len(lasting) :]] if entry.id not in read]
        new = _fitting(unread, _NEW_SHARE if logs else 0, room)
        if len(new) < len(unread):  # a task is read whole, if it fits at all
            new = [entry for entry in new if _section(entry) != _section(unread[len(new)])] or new
        chosen = {entry.id: entry for entry in lasting + new}
        used = sum(
            len(_text(entry, room).encode()) + len(title_of(entry).encode()) + 2 * _KEYS_BYTES
            for entry in chosen.values()
        )
        related = _fitting((e for e in self._related(new) if e.id not in chosen), 1 - used / room, room)
        everything = {*chosen, *(entry.id for entry in related)}
        fresh = chosen.keys() - read
        batch = sorted((e for e in entries if e.id in everything), key=lambda e: (e.date or "", e.path, e.line))
        return Reading(
            entries=batch,
            shown=[_shown(entry, room, entry.id in fresh) for entry in batch],
            lines=_lines_near(self._session, batch, for_lines),
            new=fresh,
            is_latest=not logs or logs[-1].id in fresh,
            left=sum(entry.id not in read for entry in entries) - len(fresh),
        )

    def _related(self, new: list[Entry]) -> list[Entry]:
        """Other entries near the new ones: the nearest to each section, then the second nearest, and so on."""
        own, sections = {entry.id for entry in new}, [list(run) for _, run in groupby(new, _section)]
        ranked: list[tuple[int, Entry]] = []
        for section in sections[:_MOST_SEARCHES]:
            near = nearest(self._session, " ".join([title_of(section[0]), *(e.content for e in section)]), 40)
            ranked += enumerate(e for e in near if e.id not in own and e.scope == self._scope and _may_be_sent(e))
        return list({entry.id: entry for _, entry in sorted(ranked, key=lambda item: item[0])}.values())

    def hand_out(self) -> Plan:
        """The next batch for the calling agent. It is noted as handed out, since the plan comes in another call."""
        batch = self.next_batch(_AGENTS_ROOM)
        self._state.put("handed-out", {"": sorted(batch.new)})
        return Plan(
            proposals=[],
            applied=False,
            candidates=batch.shown,
            lines=batch.lines,
            latest=batch.is_latest,
            unread=batch.left,
            instructions=template_text("prompts/compact.md"),
        )

    def mark_read(self, ids: Iterable[str] | None = None) -> None:
        """Note entries as read; by default, those that were handed out."""
        with self._state.writing():
            if ids is None:
                ids = self._state.get("handed-out") or ()
            self._state.put("read", dict.fromkeys(ids, True))
            self._state.put("handed-out", {"": None})


_OPERATIONS = {step.operation.name: step.operation for step in STEPS.values() if step.operation}
_BATCHES_IN_A_RUN = 5
_SHAPE = N_('A plan is {"operations": [{"op": "merge", "ids": ["a", "b"], "content": "...", "reason": "..."}]}.')


def _sources_of_names(view: View, scope: str, cited: list[Entry], text: str) -> list[Entry]:
    """Further entries to cite, for the names that the text uses and the cited ones lack. Numbers get none."""
    names = added_specifics(text, "\n".join(part for entry in cited for part in (*entry.heading, entry.content)))
    found = (view.first_naming(name, scope) for name in names[:10] if not any(map(str.isdigit, name)))
    return list({e.id: e for e in found if e and e not in cited and MASK not in e.content}.values())


def _proposal(view: View, scope: str, asked: object, used: set[str], author: str) -> Proposal | None:
    """One operation as a proposal, or None for `keep`. `used` has the ids that earlier operations change."""
    if not isinstance(asked, dict):
        raise InvalidInput(tr("it is not an object"))
    name = validation.choice("op", asked.get("op"), [*_OPERATIONS, "keep"])
    entries = list(map(view.get, validation.labels("ids", asked.get("ids"), 200)))
    if name == "keep":
        return None
    operation = _OPERATIONS[name]
    if name == "conflicts" and not (scope == PROJECT and instructions_of(view.index).named([str(asked.get("line"))])):
        raise InvalidInput(tr('"line" must be the id of one of the "lines" that came with the entries'))
    if len(entries) not in operation.ids:
        more = tr(" or more") if len(operation.ids) > 1 else ""
        raise InvalidInput(tr("{} takes {}{} of the ids, not {}", name, operation.ids.start, more, len(entries)))
    if operation.writes_anew:
        entries = _sources_of_names(view, scope, entries, str(asked.get("content"))[: limits.ENTRY_CHARS]) + entries
    changed = {entry.id for entry in operation.changes(entries)}
    if used & changed or len({entry.id for entry in entries}) < len(entries):
        raise InvalidInput(tr("an id is used twice. Give each entry one operation"))
    if any(e.state or e.kind == RETIRED or e.shape == "summary" or MASK in e.content for e in entries):
        raise InvalidInput(tr("one of its entries is retired or holds a secret"))
    if any(entry.scope != scope for entry in entries):
        raise InvalidInput(tr("it names a global entry, which only a plan for the global space may change"))
    if len({(entry.visibility, entry.trusted) for entry in entries}) > 1:
        raise InvalidInput(tr("its entries differ in visibility or origin"))
    reason = masked(str(asked.get("reason") or tr("Proposed by the {}.", named(author)))[:300])
    proposal = operation.check(entries, asked, reason.encode(errors="replace").decode())
    proposal.options |= {"by": author, "space": scope}
    used.update(changed)
    return proposal


def validate(view: View, scope: str, plan: object, author: str) -> tuple[list[Proposal], list[str]]:
    """The operations that pass and the faults of the rest. An entry that no operation names stays as it is."""
    operations = plan.get("operations") if isinstance(plan, dict) else plan
    if not isinstance(operations, list):
        raise InvalidInput(tr("The plan has no list of operations. {}", tr(_SHAPE)))
    proposals: list[Proposal] = []
    faults = []
    used: set[str] = set()
    for number, operation in enumerate(operations, 1):
        try:
            proposals += filter(None, [_proposal(view, scope, operation, used, author)])
        except (InvalidInput, NotFound) as error:
            faults.append(tr("Operation {}: {}.", number, str(error).rstrip(".。")))
    return proposals, faults


def _lines_near(session: Session, entries: list[Entry], room: int) -> list[dict[str, str]]:
    """The instruction lines that fit in `room` bytes: the nearest to each entry, then the second nearest, and so on."""
    instructions = instructions_of(session.index)
    ranked = [pair for e in entries if e.scope == PROJECT for pair in enumerate(instructions.near(e.content))]
    texts = {line.id: f"{line.topic}\n{line.text}".strip() for _, line in sorted(ranked, key=lambda pair: pair[0])}
    lines = []
    for line_id, text in texts.items():
        size = len(f'{{"id": "{line_id}", "text": "{text}"}}, '.encode())
        if size <= room and MASK not in masked(text):
            lines.append({"id": line_id, "text": text})
            room -= size
    return lines


def _ask_about_next(session: Session, scope: str) -> bool:
    """Have the model judge the next batch, and queue what it proposes. Returns False when nothing was new."""
    reader = Reader(session, scope)
    batch = reader.next_batch(room_in(session.chat_model, "compact"))
    if not batch.new or len(batch.entries) + len(batch.lines) < 2:
        return False
    data = {"today": session.today, "latest": batch.is_latest, "entries": batch.shown, "lines": batch.lines}
    operations = session.ask("compact", data, "operations")
    session.refresh()
    proposals, faults = validate(session.view, scope, operations, "model")
    for fault in faults:
        session.notify(tr("Left out of the model's plan. {}", fault))
    # A person may have changed an entry while the model was thinking.
    read = {entry.id: entry.content for entry in batch.entries}
    proposals = [p for p in proposals if all(read.get(e.id) == e.content for e in session.view.many(p.sources))]
    for proposal in proposals:
        proposal.needs_review = proposal.kind != "conflicts"  # the budget is planned without it
    with session.write_lock():
        queue = ReviewQueue(session.workspace.state)
        queue.add_verdicts(queue.undecided(p for p in proposals if batch.is_latest or p.kind != "overview"))
        reader.mark_read(batch.new)
    return True


def ask_model(session: Session, scope: str) -> None:
    """Have the model judge a few batches. After a failure, or in a long history, the next run goes on from here."""
    batches = _BATCHES_IN_A_RUN if session.chat_model else 0
    while batches:
        try:
            batches = batches - 1 if _ask_about_next(session, scope) else 0
        except TooLong:
            continue  # the model has lowered its estimate of its context
        except ModelError as error:
            log_error("compact", error)
            session.notify(tr("Planned by rules alone, because {}.", error))
            return
