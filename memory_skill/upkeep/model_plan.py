"""The judge's plan: the checks on its operations, and carrying out those that need no review.

Code checks the ids, and that no number or name was added. It does not second-guess meaning.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ..core import limits, validation
from ..core.entry import LOG, PROJECT, RETIRED, Entry
from ..core.errors import InvalidInput, NotFound
from ..core.guard_names import ALWAYS
from ..core.vocabulary import MINOR, STANDING_TYPES
from ..entries.cues import Verdict
from ..files.cues import CUE, OUTDATED, SUPERSEDED, words_in
from ..index.instructions import instructions_of
from ..index.queries import View
from ..messages import N_, tr
from ..results import JsonLike, Proposal
from ..text.patterns import MASK
from ..text.sameness import added_specifics
from ..text.secrets import masked
from .steps import STEPS

MARKED_BY = {"outdated": OUTDATED, "contradiction": SUPERSEDED}
"""The kinds of proposal that mark their entries while they wait."""
_MOST_IN_A_CUE = 12
_OPERATIONS = {step.operation.name: step.operation for step in STEPS.values() if step.operation}
_OTHER_SPACE = N_("it names a global entry, which only a plan for the global space may change")
_SHAPE = N_('A plan is {"operations": [{"op": "merge", "ids": ["a", "b"], "content": "...", "reason": "..."}]}.')


def _sources_of_names(view: View, scope: str, cited: list[Entry], text: str) -> list[Entry]:
    """Further entries to cite, for the names that the text uses and the cited ones lack. Numbers get none."""
    names = added_specifics(text, "\n".join(part for entry in cited for part in (*entry.heading, entry.content)))
    found = (view.first_naming(name, scope) for name in names[:10] if not any(map(str.isdigit, name)))
    return list({e.id: e for e in found if e and e not in cited and MASK not in e.content}.values())


def _cue(scope: str, entries: list[Entry], asked: JsonLike) -> Verdict:
    entries, words = list({entry.id: entry for entry in entries}.values()), words_in(asked)
    if not 0 < len(entries) <= _MOST_IN_A_CUE:
        raise InvalidInput(tr("a cue takes 1 to {} ids", _MOST_IN_A_CUE))
    if any(entry.scope != scope for entry in entries):
        raise InvalidInput(tr(_OTHER_SPACE))
    if not words and len(entries) == 1:
        raise InvalidInput(tr('a cue needs "asks", "errors", or "paths" or "commands" that do not fit most work'))
    return CUE, entries, words


def _proposal(view: View, scope: str, entries: list[Entry], asked: JsonLike, used: set[str], author: str) -> Proposal:
    """One operation as a proposal. `used` has the ids that earlier operations change."""
    name = asked["op"]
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
    if any(e.state or e.kind == RETIRED for e in entries):
        raise InvalidInput(tr("one of its entries is retired"))
    if name != "outdated" and any(e.shape == "summary" or MASK in e.content for e in entries):
        raise InvalidInput(tr("one of its entries is a file's description, or holds a secret"))
    if any(entry.scope != scope for entry in entries):
        raise InvalidInput(tr(_OTHER_SPACE))
    if len({(entry.visibility, entry.trusted) for entry in entries}) > 1:
        raise InvalidInput(tr("its entries differ in visibility or origin"))
    *older, last = entries
    if name in ("supersede", "outdated") and any(
        e.kind == last.kind == LOG and f"{e.date}" > f"{last.date}" for e in older
    ):
        raise InvalidInput(tr("{} is earlier than what it would overturn. Name the later entry last", last.id))
    reason = masked(str(asked.get("reason") or tr("A model proposed this."))[:300])
    proposal = operation.check(entries, asked, reason.encode(errors="replace").decode())
    proposal.options |= {"by": author, "space": scope}
    if proposal.kind in MARKED_BY:
        is_minor = all(entry.kind == LOG and entry.type not in STANDING_TYPES for entry in older)
        proposal.options["marked"] = MINOR if is_minor else "yes"
    used.update(changed)
    return proposal


@dataclass
class Checked:
    """The operations of a plan that pass, and the faults of the rest."""

    proposals: list[Proposal] = field(default_factory=list)
    cues: list[Verdict] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    @property
    def is_sound(self) -> bool:
        """Whether most of it passed. If not, the entries that it was about have to be read again."""
        return len(self.faults) <= max(len(self.proposals) + len(self.cues), 2)


def validate(view: View, scope: str, plan: object, author: str) -> Checked:
    """Check each operation by itself. An entry that none names stays as it is."""
    operations = plan.get("operations") if isinstance(plan, dict) else plan
    if not isinstance(operations, list):
        raise InvalidInput(tr("The plan has no list of operations. {}", tr(_SHAPE)))
    checked, used = Checked(), set[str]()
    for number, asked in enumerate(operations, 1):
        try:
            if not isinstance(asked, dict):
                raise InvalidInput(tr("it is not an object"))
            name = validation.choice("op", asked.get("op"), [CUE, *_OPERATIONS, "keep"])
            entries = list(map(view.get, validation.labels("ids", asked.get("ids"), 200)))
            if name == CUE:
                checked.cues.append(_cue(scope, entries, asked))
            elif name != "keep":
                checked.proposals.append(_proposal(view, scope, entries, {**asked, "op": name}, used, author))
        except (InvalidInput, NotFound) as error:
            checked.faults.append(tr("Operation {}: {}.", number, str(error).rstrip(".。")))
    return checked


def marks_of(view: View, proposals: Iterable[Proposal]) -> list[Verdict]:
    """The marks that stand while these proposals wait. Only the user lifts a guard that always holds."""
    marks: list[Verdict] = []
    for proposal in (proposal for proposal in proposals if proposal.kind in MARKED_BY):
        if len(entries := view.many(proposal.sources)) == len(proposal.sources):
            marks += [
                (MARKED_BY[proposal.kind], (older, entries[-1]), {}) for older in entries[:-1] if older.guard != ALWAYS
            ]
    return marks
