"""The judge's plan: what a model or the calling agent is shown, and the checks on what it hands back.

Code checks the ids, and that no number or name was added. It does not second-guess meaning.
"""

from ..core import limits, validation
from ..core.entry import PROJECT, RETIRED, Entry
from ..core.errors import InvalidInput, ModelError, NotFound
from ..files.errorlog import log_error
from ..files.paths import template_text
from ..index.instructions import instructions_of
from ..index.queries import View
from ..messages import N_, named, tr
from ..models.chat import TooLong, room_in
from ..results import Plan, Proposal
from ..session import Session
from ..text.secrets import MASK, masked
from ..text.support import added_specifics
from .proposals import ReviewQueue
from .reading import LARGEST_BATCH, Reader
from .steps import STEPS

_OPERATIONS = {step.operation.name: step.operation for step in STEPS.values() if step.operation}
_BATCHES_IN_A_RUN = 5
_AGENTS_ROOM = 50_000
"""In bytes. Hosts cut a tool's answer that is much longer."""
_SHARE_OF_LINES = 0.1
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
    name = validation.choice("op", asked.get("op", asked.get("kind")), [*_OPERATIONS, "keep"])
    entries = list(map(view.get, validation.labels("ids", asked.get("ids", asked.get("sources")), 200)))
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


def _split(room: int) -> tuple[int, int]:
    """The bytes for the entries, and those for the instruction lines."""
    for_lines = int(min(room, LARGEST_BATCH) * _SHARE_OF_LINES)
    return room - for_lines, for_lines


def hand_out(session: Session, scope: str) -> Plan:
    """The next batch for the calling agent, whose plan comes in another call."""
    reader, (room, for_lines) = Reader(session, scope), _split(_AGENTS_ROOM)
    batch = reader.next_batch(room)
    reader.hand_out(batch)
    return Plan(
        proposals=[],
        applied=False,
        candidates=batch.shown(room),
        lines=_lines_near(session, batch.entries, for_lines),
        latest=batch.is_latest,
        unread=batch.left,
        instructions=template_text("prompts/compact.md"),
    )


def _ask_about_next(session: Session, scope: str) -> bool:
    """Have the model judge the next batch, and queue what it proposes. Returns False when nothing was new."""
    reader, (room, for_lines) = Reader(session, scope), _split(room_in(session.chat_model, "compact"))
    batch = reader.next_batch(room)
    lines = _lines_near(session, batch.entries, for_lines)
    if not batch.new or len(batch.entries) + len(lines) < 2:
        return False
    data = {"today": session.today, "latest": batch.is_latest, "entries": batch.shown(room), "lines": lines}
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
