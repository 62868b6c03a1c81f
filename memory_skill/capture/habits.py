"""Habits: what the user keeps saying across conversations. The judge finds them, and each waits for a yes or a no.

A habit's record has its wording and the ids of its turns. The quotations are read from the conversations' files.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from ..conversations.messages import USER, cut
from ..conversations.notation import Said
from ..conversations.record import Record, by_exchange, conversation_of
from ..conversations.search import withdrawal_test
from ..conversations.turns import WAITING, Speaker, Turns
from ..core.entry import digest
from ..core.errors import ModelError
from ..core.vocabulary import HABIT, USERS_OWN_TYPES
from ..entries.dedup import nearest
from ..entries.store import Note, store_all
from ..files.errorlog import log_error
from ..files.paths import model_prompt
from ..messages import tr
from ..models.chat import room_in
from ..models.client_logins import provider_of
from ..models.host_client import HostClient
from ..models.quota import Postponed
from ..results import Json, JsonLike, Proposal
from ..session import Session
from ..text.prose import shorten, size
from ..text.sameness import restates
from ..text.secrets import masked
from . import checks
from .notes import is_much_like

_LOOKED = "habits-looked"
"""The kind of record for when the judge last looked."""
_FEWEST_CONVERSATIONS, _FEWEST_NEW = 3, 4
_DAYS = 30
_ROOM, _PROMPT_BYTES, _RULE_CHARS = 20_000, 260, 160
_MOST_HABITS, _MOST_SETTLED, _MOST_QUOTED = 3, 40, 6
_FEWEST_WORDS = 3


@dataclass
class Request:
    turns: list[str]
    """The id of the turn that has each number."""
    data: Json


def is_due(session: Session) -> bool:
    """Whether upkeep's interval has passed since the judge last looked, with a few new conversations."""
    if session.settings.auto_compact == "off" or not session.has_conversations:
        return False
    looked = session.workspace.database.get(_LOOKED) or 0
    if abs(session.now.timestamp() - looked) < session.settings.compact_every_days * 86_400:
        return False
    since = max(looked, session.now.timestamp() - _DAYS * 86_400)
    return sum(status.st_mtime > since for status in Record(session).files().values()) >= _FEWEST_NEW


def _may_read(session: Session, speaker: Speaker) -> bool:
    """A host's client gets only what was said to that host, through the provider that it has now."""
    if not isinstance(model := session.chat_model, HostClient):
        return True
    is_own = speaker.author.get("agent", model.host) == model.host
    return is_own and (speaker.provider is None or provider_of(model.host) in (speaker.provider, None))


def _recent_prompts(session: Session) -> Iterator[list[Said]]:
    """What the user typed in each conversation, the latest conversation first."""
    record, is_withdrawn = Record(session), withdrawal_test(session)
    for name, status in record.files().items():
        if status.st_mtime < session.now.timestamp() - _DAYS * 86_400:
            return
        turns = Turns(session).of(name)
        allowed = {key: _may_read(session, own) for key, own in {repr(t.speaker): t.speaker for t in turns}.items()}
        closed = {turn.id for turn in turns if turn.status == WAITING or not allowed[repr(turn.speaker)]}
        typed = (each[0] for each in by_exchange(record.read(name)) if not is_withdrawn(each))
        usable = (said for said in typed if said.role == USER and size(said.text) >= _FEWEST_WORDS)
        yield list({said.text: said for said in usable if said.id not in closed}.values())


def _brief(said: Said) -> str:
    return " ".join(cut(said.text, _PROMPT_BYTES).split())


def request_for(session: Session) -> Request | None:
    """The request with as many of the latest prompts as fit. None if they are of too few conversations."""
    room, turns, talks = min(room_in(session.chat_model, "habits") // 2, _ROOM), list[str](), []
    for prompts in _recent_prompts(session):
        share, talk = min(room, _ROOM // 8), {}
        for said in reversed(prompts):
            if (cost := len(_brief(said).encode()) + 10) <= share:
                share, room = share - cost, room - cost
                turns.append(said.id)
                talk[str(len(turns))] = _brief(said)
        talks += [dict(reversed(talk.items()))] if talk else []
    known = [habit["content"] for habit in reversed(session.workspace.database.all(HABIT).values())]
    known += [entry.content for entry in session.view.standing(USERS_OWN_TYPES) if not entry.private]
    settled = [shorten(text, _RULE_CHARS) for text in dict.fromkeys(known)][:_MOST_SETTLED]
    return Request(turns, {"settled": settled, "prompts": talks}) if len(talks) >= _FEWEST_CONVERSATIONS else None


def _quotations(session: Session, ids: Collection[str]) -> list[Said]:
    """Those of some turns that are still kept, one for each conversation, the latest first."""
    record, names = Record(session), set(map(conversation_of, ids))
    found = ([said for said in record.read(name) if said.id in ids] for name in record.files() if name in names)
    return [own[0] for own in found if own]


def _is_settled(session: Session, content: str, ids: set[str]) -> bool:
    """Whether the user was asked about these words or these turns, or has the rule."""
    asked = session.workspace.database.all(HABIT).values()
    if any(restates(old["content"], content) or 2 * len(ids.intersection(old["turns"])) >= len(ids) for old in asked):
        return True
    return any(is_much_like(content, entry) for entry in nearest(session, content, 5) if not entry.draft)


def note_answer(session: Session, turns: Sequence[str], items: Sequence[object]) -> int:
    """Queue the habits of a judge's answer that pass the checks, and count them."""
    count, numbers = 0, {str(n): turn for n, turn in enumerate(turns, 1)}
    with session.write_lock():
        for item in [item for item in items if isinstance(item, dict)][:_MOST_HABITS]:
            text, said = item.get("content"), item.get("said")
            if not (isinstance(text, str) and text.strip() and isinstance(said, list)):
                continue
            ids, content = {numbers[str(n)] for n in said if str(n) in numbers}, _worded(text)
            quotations = _quotations(session, ids)
            if len(quotations) < _FEWEST_CONVERSATIONS or checks.added_to(content, [each.text for each in quotations]):
                continue
            if not _is_settled(session, content, ids):
                habit = {"content": content, "turns": sorted(ids), "personal": item.get("personal") is not False}
                session.workspace.database.put(HABIT, {f"h{digest(content, length=6)}": habit})
                count += 1
    return count


def _worded(text: str) -> str:
    return masked(" ".join(text.encode(errors="replace").decode().split()))


def mark_looked(session: Session, timestamp: float | None) -> None:
    session.workspace.database.put(_LOOKED, {"": timestamp}, durable=False)


def run_if_due(session: Session) -> None:
    """Have the model look for habits, once in upkeep's interval."""
    if not (is_due(session) and session.chat_model and (request := request_for(session))):
        return
    before = session.workspace.database.get(_LOOKED)
    mark_looked(session, session.now.timestamp())  # first, so that a failure is not tried again on every turn
    try:
        note_answer(session, request.turns, session.ask(model_prompt("habits"), request.data, "memories")["memories"])
    except Postponed:
        mark_looked(session, before)
    except ModelError as error:
        log_error("habits", error)
        session.notify(tr("{}, because {}.", tr("Your recent prompts were not read for habits"), error))


def proposals(session: Session) -> dict[str, Proposal]:
    """The habits that wait for the user. One whose conversations are gone is dropped."""
    database, found = session.workspace.database, {}
    for key, habit in session.view.open_habits().items() if session.view.sees_files else ():
        if len(said := _quotations(session, habit["turns"])) < _FEWEST_CONVERSATIONS:
            database.note(HABIT, {key: None})
            continue
        question = tr("You said this in {} conversations. Make it a rule?", len(said))
        reason = "\n".join([question, *(f'  {each.time[:10]} "{_brief(each)}"' for each in said[:_MOST_QUOTED])])
        found[key] = Proposal(
            id=key, kind=HABIT, content=habit["content"], reason=reason, sources=[], expected=[], options={},
            needs_review=True, diff="",
        )  # fmt: skip
    return found


def accept(session: Session, chosen: Sequence[Proposal]) -> None:
    """Make rules of some habits."""
    habits = session.workspace.database.all(HABIT)
    outcomes = store_all(session, [Note(each.content, _as_a_rule(habits[each.id]), long_term=True) for each in chosen])
    rules = {each.id: {"rule": outcome.id or ""} for each, outcome in zip(chosen, outcomes, strict=True)}
    session.workspace.database.put(HABIT, {key: habits[key] | rule for key, rule in rules.items()})
    # An instruction file says it already.
    session.workspace.database.put("decision", {key: "accepted" for key, rule in rules.items() if not rule["rule"]})


def _as_a_rule(habit: JsonLike) -> dict[str, str]:
    return {"type": "preference", "visibility": "private"} if habit["personal"] else {"type": "convention"}


def forget_with(session: Session, turn_ids: Collection[str]) -> None:
    """Delete the habits that rest on some turns, since their wording repeats them."""
    database = session.workspace.database
    if gone := [key for key, habit in database.all(HABIT).items() if any(turn in turn_ids for turn in habit["turns"])]:
        database.put(HABIT, dict.fromkeys(gone))
