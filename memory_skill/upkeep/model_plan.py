"""Plans from a model or the calling agent: what they are shown, and the checks on what they hand back."""

from ..core import limits, validation
from ..core.entry import RETIRED, Entry
from ..core.errors import InvalidInput, ModelError, NotFound
from ..files.errorlog import log_error
from ..index.queries import View
from ..messages import N_, named, tr
from ..models.chat import TooLong, room_in
from ..results import Proposal
from ..session import Session
from ..text.secrets import MASK, masked
from ..text.support import added_specifics
from .proposals import ReviewQueue
from .reading import Reader
from .steps import STEPS

_OPERATIONS = {step.operation.name: step.operation for step in STEPS.values() if step.operation}
_BATCHES_IN_A_RUN = 5
_SHAPE = N_('A plan is {"operations": [{"op": "merge", "ids": ["a", "b"], "content": "...", "reason": "..."}]}.')


def _sources_of_names(view: View, scope: str, cited: list[Entry], text: str) -> list[Entry]:
    """A note may use a name, such as the project's, that another entry has. Its numbers must be in those it cites."""
    names = added_specifics(text, "\n".join(part for entry in cited for part in (*entry.heading, entry.content)))
    found = (view.first_naming(name, scope) for name in names[:10] if not any(map(str.isdigit, name)))
    return list({e.id: e for e in found if e and e not in cited and MASK not in e.content}.values())


def _proposal(view: View, scope: str, asked: object, used: set[str], author: str) -> Proposal | None:
    if not isinstance(asked, dict):
        raise InvalidInput(tr("it is not an object"))
    name = validation.choice("op", asked.get("op", asked.get("kind")), [*_OPERATIONS, "keep"])
    entries = list(map(view.get, validation.labels("ids", asked.get("ids", asked.get("sources")), 200)))
    if (operation := _OPERATIONS.get(name)) is None:
        return None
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
    reason = (
        masked(str(asked.get("reason") or tr("Proposed by the {}.", named(author)))[:300])
        .encode(errors="replace")
        .decode()
    )
    proposal = operation.check(entries, asked, reason)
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


def _ask_about_next(session: Session, scope: str) -> bool:
    """False when nothing was new."""
    reader, room = Reader(session, scope), room_in(session.chat_model, "compact")
    batch = reader.next_batch(room)
    if not batch.new or len(batch.entries) < 2:
        return False
    data = {"today": session.today, "latest": batch.is_latest, "entries": batch.shown(room)}
    operations = session.ask("compact", data, "operations")
    session.refresh()
    proposals, faults = validate(session.view, scope, operations, "model")
    for fault in faults:
        session.notify(tr("Left out of the model's plan. {}", fault))
    # A person may have changed an entry while the model was thinking.
    read = {entry.id: entry.content for entry in batch.entries}
    proposals = [p for p in proposals if all(read.get(e.id) == e.content for e in session.view.many(p.sources))]
    for proposal in proposals:
        proposal.needs_review = True  # the budget is planned without it
    with session.write_lock():
        queue = ReviewQueue(session.workspace.state)
        queue.add_verdicts(queue.undecided(p for p in proposals if batch.is_latest or p.kind != "overview"))
        reader.mark_read(batch.new)
    return True


def ask_model(session: Session, scope: str) -> None:
    """What it proposes waits in the queue. After a failure, or in a long history, the next run goes on from here."""
    batches = _BATCHES_IN_A_RUN if session.chat_model else 0
    while batches:
        try:
            batches = batches - 1 if _ask_about_next(session, scope) else 0
        except TooLong:
            continue  # the model has lowered its estimate of its context
        except ModelError as error:
            log_error("compact", error)
            return session.notify(tr("Planned by rules alone, because {}.", error))
    return None
