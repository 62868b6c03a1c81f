"""Plans from a model or the calling agent: what they are shown, and the checks on what they hand back."""

from ..core import validation
from ..core.entry import LOG, RETIRED, Entry
from ..core.errors import InvalidInput, NotFound
from ..core.results import Candidate, Proposal
from ..core.secrets import MASK, masked
from ..entries.placement import title_of
from ..index.queries import View
from ..session import Session
from .steps import STEPS

_OPERATIONS = {step.operation.name: step.operation for step in STEPS.values() if step.operation}
_MOST_CANDIDATES = 150
_SHAPE = 'A plan is {"operations": [{"op": "merge", "ids": ["a", "b"], "content": "...", "reason": "..."}]}.'


def candidates(view: View, scope: str) -> list[Entry]:
    """Private entries are shown to no model."""
    return [entry for entry in view.rewording_candidates(scope, _MOST_CANDIDATES) if MASK not in entry.content]


def as_shown(entries: list[Entry]) -> list[Candidate]:
    return [
        Candidate(id=e.id, content=e.content, type=e.type, date=e.date, topic=title_of(e), in_log=e.kind == LOG)
        for e in entries
    ]


def _proposal(view: View, scope: str, asked: object, used: set[str], author: str) -> Proposal | None:
    if not isinstance(asked, dict):
        raise InvalidInput("it is not an object")
    name = validation.choice("op", asked.get("op", asked.get("kind")), [*_OPERATIONS, "keep"])
    entries = list(map(view.get, validation.labels("ids", asked.get("ids", asked.get("sources")), 200)))
    if (operation := _OPERATIONS.get(name)) is None:
        return None
    if len(entries) not in operation.ids:
        more = " or more" if len(operation.ids) > 1 else ""
        raise InvalidInput(f"{name} takes {operation.ids.start}{more} of the ids, not {len(entries)}")
    ids = {entry.id for entry in entries}
    if used & ids or len(ids) < len(entries):
        raise InvalidInput("an id is used twice. Give each entry one operation")
    if any(e.state or e.kind == RETIRED or e.shape == "summary" or MASK in e.content for e in entries):
        raise InvalidInput("one of its entries is retired or holds a secret")
    if any(entry.scope != scope for entry in entries):
        raise InvalidInput("it names a global entry, which only a plan for the global space may change")
    if len({(entry.visibility, entry.trusted) for entry in entries}) > 1:
        raise InvalidInput("its entries differ in visibility or origin")
    reason = masked(str(asked.get("reason") or f"Proposed by the {author}.")[:300]).encode(errors="replace").decode()
    proposal = operation.check(entries, asked.get("content"), reason)
    proposal.options["by"] = author
    used.update(ids)
    return proposal


def validate(view: View, scope: str, plan: object, author: str) -> tuple[list[Proposal], list[str]]:
    """The operations that pass and the faults of the rest. An entry that no operation names stays as it is."""
    operations = plan.get("operations") if isinstance(plan, dict) else plan
    if not isinstance(operations, list):
        raise InvalidInput(f"The plan has no list of operations. {_SHAPE}")
    proposals: list[Proposal] = []
    faults = []
    used: set[str] = set()
    for number, operation in enumerate(operations, 1):
        try:
            proposals += filter(None, [_proposal(view, scope, operation, used, author)])
        except (InvalidInput, NotFound) as error:
            faults.append(f"Operation {number}: {str(error).rstrip('.')}.")
    return proposals, faults


def ask_model(session: Session, scope: str, entries: list[Entry]) -> list[Proposal]:
    if len(entries) < 2:
        return []
    data = {"today": session.today, "entries": as_shown(entries)}
    operations = session.ask_or_notify("compact", data, "operations", "Planned by rules alone")
    session.refresh()
    proposals, faults = validate(session.view, scope, operations, "model")
    for fault in faults:
        session.notify(f"Left out of the model's plan. {fault}")
    # A person may have changed an entry while the model was thinking.
    read = {entry.id: entry.content for entry in entries}
    return [p for p in proposals if all(read.get(entry.id) == entry.content for entry in session.view.many(p.sources))]
