"""What waits for a verdict: the calling agent as the judge, and the verdicts on single drafts."""

import os
from collections.abc import Sequence

from ..conversations.record import by_exchange
from ..conversations.turns import READ, Turn, Turns
from ..core import validation
from ..core.entry import PROJECT, Entry
from ..core.errors import InvalidInput, ModelError
from ..core.vocabulary import GUESS
from ..entries import placement
from ..entries.edit import amend
from ..entries.store import Note, store_all
from ..files.errorlog import log_error
from ..files.paths import model_prompt, template_text
from ..messages import N_, tr
from ..models.host_client import HostClient
from ..results import Drafts, Json, JsonLike, Outcome
from ..session import Session
from ..text.prose import shorten
from . import checks, gate, habits, summaries
from .notes import SOURCE, as_speaker

_AGENTS_ROOM = 48_000
_REQUEST = "request"
"""The kind of record for a request that the agent has been given."""
_OPEN_REQUESTS = 5
_SHAPE = N_("Give `memories` or `verdicts` as a list, in the form that `drafts` explains.")
_OF_A_DRAFT = ("id", "draft", "expires", "outdates")


def quotations(session: Session) -> dict[str, str]:
    """The user's words that each entry rests on, by id."""
    return {key: source["quote"] for key, source in session.workspace.database.all(SOURCE).items() if source["quote"]}


def _guesses(session: Session) -> list[Entry]:
    return [draft for draft in session.view.drafts() if draft.meta["draft"] == GUESS]


def _read_by_rules(session: Session, guesses: Sequence[Entry]) -> list[Turn]:
    """The exchanges that some guesses came of, each with the next, if no judge has read them or is going to."""
    turns = Turns(session)
    sources = turns.with_ids(entry.meta.get("turn", "") for entry in guesses)
    found: list[Turn] = []
    for name in dict.fromkeys(turn.conversation for turn in reversed(sources.values()) if turn.status == READ):
        talk = by_exchange(turns.of(name))
        places = {n for n, exchange in enumerate(talk) if exchange[0].id in sources}
        near = [turn for n, exchange in enumerate(talk) if places & {n, n - 1} for turn in exchange]
        found += [turn for turn in near if turn.status == READ and not turn.speaker.shared]
    return turns.with_text(found)


def _for_the_agent(session: Session) -> list[Turn]:
    """The waiting turns that have no model to go to, a conversation's together."""
    waiting = [turn for turn in Turns(session).waiting() if not turn.speaker.shared]
    speakers = {repr(turn.speaker): turn for turn in waiting}
    with_model = {key for key, turn in speakers.items() if as_speaker(session, turn).chat_model}
    order = {name: n for n, name in enumerate(dict.fromkeys(turn.conversation for turn in waiting))}
    own = [turn for turn in waiting if repr(turn.speaker) not in with_model]
    return sorted(own, key=lambda turn: order[turn.conversation])


def waiting(session: Session, limit: int) -> Drafts:
    """The gate's request for the calling agent: the turns that wait, and those that gave up to `limit` drafts."""
    session.caller.require_owner(tr("Judging drafts"))
    guesses = _guesses(session)
    shown = guesses[: validation.whole("limit", limit, 1, 100)]
    turns = _for_the_agent(session) + _read_by_rules(session, shown + session.view.unseen())
    listed: list[Json] = [
        {"id": draft.id, "date": draft.date, "content": shorten(draft.content, 600)} for draft in shown
    ]
    request = gate.request_for(session, turns, _AGENTS_ROOM) if turns else gate.Request([], [], [])
    instructions = f"{request.prompt}\n{template_text('prompts/drafts.md')}" if turns or shown else ""
    result = Drafts(instructions=instructions, drafts=listed, existing=[], waiting=len(guesses), more=0)
    if not session.chat_model and session.settings.auto_compact != "off":
        result.unstudied = session.view.count_studied(PROJECT)[1]
    looks_for_habits = not session.chat_model and habits.is_due(session)
    if turns:
        result.more = len(turns) - len(request.turns) + looks_for_habits
        shown_ids = [request.existing, request.instructions, [each["id"] for each in request.summaries]]
        result.request = _open_request(session, {"turns": [turn.id for turn in request.turns], "shown": shown_ids})
        result.update(request.data)
    elif looks_for_habits:
        habits.mark_looked(session, session.now.timestamp())
        if about := habits.request_for(session):
            result.instructions = f"{model_prompt('habits')}\n{template_text('prompts/drafts.md')}"
            result.request = _open_request(session, {"prompts": about.turns})
            result.update(about.data)
    return result


def _open_request(session: Session, noted: Json) -> str:
    """Note what the agent is shown, so that its answer can be checked. Returns the request's id."""
    database, key = session.workspace.database, os.urandom(3).hex()
    database.put(_REQUEST, dict.fromkeys(list(database.all(_REQUEST))[:-_OPEN_REQUESTS]) | {key: noted})
    return key


def _answer(session: Session, memories: object, summary: object, request_id: str | None) -> list[Outcome]:
    """Carry out the agent's answer to a request of `waiting`; without an id, to the latest."""
    if not isinstance(memories, list | tuple) or (memories and not gate.usable(memories)):
        raise InvalidInput(tr("The answer has no memory with `content` or `action`. {}", tr(_SHAPE)))
    turns, requests = Turns(session), session.workspace.database.all(_REQUEST)
    noted = requests.get(request_id or next(reversed(requests), ""), {})
    if "prompts" in noted:
        count = habits.note_answer(session, noted["prompts"], memories)
        return [
            Outcome(
                "queued" if count else "skipped", reason=tr("Habits that now wait for the user's review: {}.", count)
            )
        ]
    ids = noted.get("turns", [])
    found = {turn.id: turn for turn in turns.with_text(list(turns.with_ids(ids).values()))}
    outcomes = None
    if ids and len(found) == len(ids):
        earlier = gate.context_of(session, found[ids[0]])
        existing, instructions, amendable = noted["shown"]
        request = gate.Request(
            [found[key] for key in ids], earlier, existing, instructions, summaries.shown_again(session, amendable)
        )
        outcomes = gate.apply_answer(session, request, gate.usable(memories), summary)
    if outcomes is None:
        raise InvalidInput(tr("That request is answered already, or its turns changed. `drafts` gives what waits now."))
    return outcomes or [Outcome("skipped", reason=tr("Nothing was worth an entry."))]


def _confirmed(session: Session, draft: Entry, verdict: JsonLike, by_owner: bool) -> Note:
    """A draft as a note. In a team, one that the agent does not call impersonal stays out of git."""
    meta = {key: value for key, value in draft.meta.items() if key not in _OF_A_DRAFT}
    given = checks.optional_fields(verdict, session.today)
    meta |= {key: value for key, value in given.items() if value or key == "visibility"}
    if "visibility" not in meta and session.workspace.is_team:
        meta |= {"visibility": ""} if by_owner else {"visibility": "private", "unseen": "yes"}
    meta["date"] = "" if draft.date == session.today else draft.date or ""
    note = Note(verdict.get("content") or draft.content, meta, gated=True, settles=[draft.id])
    if draft.origin != "group":
        note.supersedes = [entry.id for entry in session.view.many(checks.target_ids(verdict)) if not entry.state]
    return note


def _doubt(session: Session, draft: Entry, verdict: JsonLike) -> str:
    """Why the agent may not confirm a draft in this way, or nothing."""
    if draft.meta["draft"] != GUESS:
        return draft.meta["draft"]
    turns = Turns(session)
    source = turns.with_text(list(turns.with_ids([draft.meta.get("turn", "")]).values()))
    around = source + [turn for each in source for turn in turns.before(each, gate.CONTEXT_TURNS)]
    targets = [entry.content for entry in session.view.many(checks.target_ids(verdict))]
    return checks.added_to(
        verdict.get("content") or draft.content, [draft.content, *(t.text for t in around), *targets]
    )


def decide(session: Session, verdicts: object, by_owner: bool = False) -> list[Outcome]:
    """Confirm or drop drafts by id. A verdict that cannot be followed leaves its draft as it is."""
    if not isinstance(verdicts, list | tuple):
        raise InvalidInput(tr("The verdicts are not a list. {}", tr(_SHAPE)))
    outcomes, notes, dropped = [], [], []
    with session.write_lock():
        session.refresh()
        drafts = {draft.id: draft for draft in session.view.drafts()}
        for number, verdict in enumerate(verdicts, 1):
            is_usable = isinstance(verdict, dict) and isinstance(verdict.get("keep"), bool)
            if not is_usable or not isinstance(verdict.get("content") or "", str):
                reason = tr("Verdict {} needs `id`, and `keep` as true or false.", number)
                outcomes.append(Outcome("skipped", reason=reason))
                continue
            key = str(verdict.get("id"))[:80]
            draft = drafts.pop(key, None)
            if draft is None:
                outcomes.append(Outcome("skipped", reason=tr("No draft {!r} is waiting. `drafts` lists them.", key)))
            elif not verdict["keep"]:
                dropped.append(draft)
            elif not by_owner and (doubt := _doubt(session, draft, verdict)):
                reason = tr("It stays a draft, because {}. Keep closer to what was said.", doubt)
                outcomes.append(Outcome("skipped", draft.id, draft.content, reason=reason, draft=True))
            else:
                notes.append(_confirmed(session, draft, verdict, by_owner))
        if dropped:
            with session.change("judge") as change:
                placement.settle_drafts(change, dropped)
                change.ids, change.summary = [draft.id for draft in dropped], tr("Drop drafts ({})", len(dropped))
        outcomes += [Outcome("skipped", draft.id, draft.content, reason=tr("Dropped.")) for draft in dropped]
        return (store_all(session, notes) if notes else []) + outcomes


def judge(
    session: Session, verdicts: object, memories: object, summary: object, request_id: str | None
) -> list[Outcome]:
    """Carry out the agent's verdicts on drafts, and its answer to a request."""
    session.caller.require_owner(tr("Judging drafts"))
    memories = [] if memories is None and summary is not None else memories
    if verdicts is None and memories is None:
        raise InvalidInput(tr("There is no answer. {}", tr(_SHAPE)))
    outcomes = [] if verdicts is None else decide(session, verdicts)
    if memories is not None and (memories or summary or request_id or not outcomes):
        outcomes += _answer(session, memories, summary, request_id)
    return outcomes


def settle_unseen(session: Session, contents: dict[str, str], share: bool) -> None:
    """Let entries that the owner has now seen into git, with these words by id, or keep them private."""
    with session.change("review") as change:
        for entry in session.view.many(contents):
            content = contents[entry.id] if share and contents[entry.id] != entry.content else None
            amend(change, entry, content, {"visibility": "" if share else "private"})
        change.ids = list(contents)
        change.summary = tr("Share {}", ", ".join(contents)) if share else tr("Keep {} private", ", ".join(contents))


def ask_model(session: Session) -> None:
    """In upkeep, have the model judge the turns that gave drafts while there was none. It gets no other host's."""
    model = session.chat_model
    turns = _read_by_rules(session, _guesses(session) + session.view.unseen()) if model else []
    if isinstance(model, HostClient):
        turns = [turn for turn in turns if turn.speaker.author.get("agent", model.host) == model.host]
    try:
        if turns:
            gate.ask_model(session, turns)
    except ModelError as error:
        log_error("drafts", error)
        session.notify(tr("{}, because {}.", tr("The drafts were not judged"), error))
