"""What `review` offers about guards: to set one, to make one always hold, or to remove one."""

from collections.abc import Iterator, Sequence

from ..bans.faults import fault_in
from ..core.entry import Entry, digest
from ..core.guard_names import ALWAYS, GUARD, NO_GUARD, ONCE
from ..core.vocabulary import STANDING_TYPES
from ..entries import edit
from ..entries.counts import counts, reset, times_said_again
from ..messages import tr
from ..protection import signature
from ..results import Json, Proposal, Updated
from ..session import Session
from ..text import lexicon
from .holding import ACCEPTED, strength_of

_OFTEN = 3
_OVERRIDDEN = 2


def update(
    session: Session, memory_id: str, content: str | None, meta: dict[str, str], seen: str | None = None
) -> Updated:
    """Update an entry. A guard that is set starts its counts anew, and `always` is the user's own from then on."""
    if meta.get("guard") == ALWAYS:
        session.caller.require_person(tr("Setting a guard that always holds"))
    updated = edit.update(session, memory_id, content, meta, seen)
    if "guard" in meta:
        reset(session, session.view.get(updated.id))
    if meta.get("guard") == "" and any(
        copy.guard and copy.scope != updated.scope for copy in session.view.copies(updated.id)
    ):
        session.notify(tr("Its copy in the global space is still a guard. Run the same command outside this project."))
    if meta.get("guard") == ALWAYS:
        session.workspace.database.put(ACCEPTED, {updated.id: signature(session.view.get(updated.id))})
    return updated


def _offer(entry: Entry, own: Json, reason: str, guard: str, **triggers: str) -> Proposal:
    """Its id changes when the user says the rule again, so a no holds until then."""
    return Proposal(
        id=f"r{digest(entry.id, signature(entry), guard, times_said_again(entry, own), length=6)}", kind=GUARD,
        content=entry.content,
        reason=reason, sources=[entry.id], expected=[], options={"guard": guard, **triggers}, needs_review=True,
        diff="",
    )  # fmt: skip


def _for_a_guard(session: Session, entry: Entry, own: Json) -> Iterator[Proposal]:
    held, repeated, said = own.get("held", 0), own.get("repeated", 0), times_said_again(entry, own)
    said -= own.get("said", said)
    if entry.guard == ALWAYS and strength_of(session, entry) == ONCE:
        reason = tr("{} wants this always to hold. Until you accept, it holds only once.", entry.author)
        yield _offer(entry, own, reason, ALWAYS)
    elif entry.guard == ONCE and said > 0 and repeated >= _OVERRIDDEN:
        reason = tr(
            "The agent went ahead after {} of {} holds, and you said it again. Refuse such calls always?",
            repeated,
            held,
        )
        yield _offer(entry, own, reason, ALWAYS)
    elif entry.guard == ONCE and not said and repeated >= max(held, _OFTEN):
        reason = tr(
            "The agent went ahead after all {} holds, and you never objected. Remove the guard, and keep the rule?",
            held,
        )
        yield _offer(entry, own, reason, NO_GUARD)


def _for_a_rule(session: Session, entry: Entry, own: Json) -> Iterator[Proposal]:
    """A rule that forbids something was broken if the user had to say it again, or its calls kept coming."""
    if not lexicon.pattern("NEGATION").search(entry.content.lower()):
        return
    cues = session.view.cues_of([entry]).get(entry.id, ())
    named = {"commands": entry.labels("commands") or [text for cue in cues for text in cue.commands]}
    named = (
        named if named["commands"] else {"paths": entry.labels("paths") or [text for cue in cues for text in cue.paths]}
    )
    triggers = {key: ",".join(dict.fromkeys(texts)) for key, texts in named.items()}
    if not fault_in({"guard": ONCE, **triggers}, session.today):
        why = (
            tr("You had to say this again.")
            if times_said_again(entry, own)
            else tr("The agent was reminded of this at a call in {} conversations.", own["given"])
        )
        what = ", ".join(f"`{text}`" for texts in named.values() for text in dict.fromkeys(texts))
        # A rule about files is most often about changing them.
        readable = {"readable": "yes"} if "paths" in triggers else {}
        yield _offer(entry, own, tr("{} Hold the call first, for {}?", why, what), ONCE, **triggers, **readable)


def proposals(session: Session) -> list[Proposal]:
    if not (session.settings.guards and session.view.sees_files):
        return []
    known = counts(session)
    found = [
        offer for entry in session.view.guards() for offer in _for_a_guard(session, entry, known.get(entry.id, {}))
    ]
    for entry in session.view.cached("standing", lambda: session.view.standing(STANDING_TYPES)):
        own = known.get(entry.id, {})
        is_broken = times_said_again(entry, own) > own.get("lifted", 0) or (
            "lifted" not in own and own.get("given", 0) >= _OFTEN
        )
        if is_broken and not (entry.guard or entry.outdated_by) and entry.origin == "user":
            found += _for_a_rule(session, entry, own)
    return found


def accept(session: Session, chosen: Sequence[Proposal]) -> None:
    for proposal in chosen:
        guard = proposal.options["guard"]
        update(session, proposal.sources[0], None, proposal.options | {"guard": "" if guard == NO_GUARD else guard})
