"""The gate: the one request that every judge gets, and what comes of its answer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ..conversations.messages import USER, cut
from ..conversations.record import by_exchange
from ..conversations.trace import has_commands, without_repeats
from ..conversations.turns import GONE, JUDGED, Turn, Turns
from ..core.entry import Entry
from ..core.errors import ModelError
from ..core.vocabulary import GUESS, USERS_OWN_TYPES
from ..entries import placement
from ..entries.dedup import nearest
from ..entries.edit import remove_lines
from ..files.cues import words_in
from ..files.paths import model_prompt
from ..index.instructions import instructions_of
from ..messages import tr
from ..models.chat import TooLong, room_in
from ..results import Json, JsonLike, Outcome
from ..session import Session
from ..text.prose import sentences, shorten
from . import checks, opt_out, summaries
from .notes import SOURCE, Finding, Precedence, as_speaker, entries_from, retract, store_found

CONTEXT_TURNS = 4
_MOST_ENTRIES, _MOST_INSTRUCTIONS, _MOST_MEMORIES = 30, 10, 30
_MOST_RULES, _MOST_RECIPES = 15, 4
_TURN_BYTES = 9000
_ENTRY_CHARS = 300
_SUMMARIES_BYTES = 1100
_OVERHEAD = 50
"""The bytes of JSON around a turn or an entry."""


@dataclass
class Request:
    turns: list[Turn]
    earlier: list[Turn]
    existing: list[str]
    """The ids of the entries that the judge is shown."""
    instructions: list[str] = field(default_factory=list)
    """The ids of the lines of AGENTS.md and its like that it is shown."""
    summaries: list[Json] = field(default_factory=list)
    """The summaries that it is shown."""
    data: Json = field(default_factory=dict)

    @property
    def prompt(self) -> str:
        """The judge's instructions. Those for a trace are sent only with one that has a command."""
        return model_prompt("gate") + (
            f"\n{model_prompt('work')}" if any(has_commands(turn.work) for turn in self.turns) else ""
        )


def count_fitting(texts: Iterable[str], room: int) -> int:
    """How many of the first texts fit into `room` bytes of JSON."""
    count = 0
    for text in texts:
        room -= len(text.encode()) + _OVERHEAD
        if room < 0:
            break
        count += 1
    return count


def _existing(session: Session, talk: Sequence[Turn], room: int) -> list[Entry]:
    """The entries that came of these turns, then the nearest: the best for each turn, then the second best."""
    own = [entry for entry in entries_from(session, (turn.id for turn in talk)) if not entry.state and entry.trusted]
    ranked = [(rank, entry) for turn in reversed(talk) for rank, entry in enumerate(nearest(session, turn.text, 6))]
    near = [entry for _, entry in sorted(ranked, key=lambda item: item[0]) if entry.trusted]
    # What overturns a rule may share no word with it.
    near += sorted(session.view.standing(USERS_OWN_TYPES), key=lambda entry: entry.date or "9", reverse=True)[
        :_MOST_RULES
    ]
    if any(has_commands(turn.work) for turn in talk):  # so that the judge does not note them again
        own += [entry for entry in session.view.recipes() if not entry.private][:_MOST_RECIPES]
    found = {entry.id: entry for entry in own + [e for e in near if not e.private or "unseen" in e.meta]}
    fitting = count_fitting((shorten(entry.content, _ENTRY_CHARS) for entry in found.values()), room)
    return list(found.values())[: min(fitting, _MOST_ENTRIES)]


def _instructions(session: Session, turns: Sequence[Turn], room: int) -> list[Json]:
    """The lines of AGENTS.md and its like that have most words in common with what the user typed."""
    known = instructions_of(session.index)
    typed = [part for turn in turns if turn.role == USER for part in sentences(turn.text)[:20]]
    near = {line.id: line.text for part in typed for line in known.near(part)[:3]}
    lines = [{"id": key, "content": shorten(text, _ENTRY_CHARS)} for key, text in near.items()]
    return lines[: min(count_fitting(map(str, lines), room), _MOST_INSTRUCTIONS)] if session.view.sees_files else []


def context_of(session: Session, turn: Turn) -> list[Turn]:
    """The last turns before one, less the exchanges whose entries the user has forgotten."""
    forgotten = {entry.meta.get("turn") for entry in session.view.forgotten()}
    talk = by_exchange(Turns(session).before(turn, CONTEXT_TURNS))
    return [each for exchange in talk if forgotten.isdisjoint(each.id for each in exchange) for each in exchange]


def request_for(session: Session, waiting: Sequence[Turn], room: int) -> Request:
    """The request for as many of the first turns as fit into `room` bytes."""
    texts = [cut(turn.text, min(room // 4 - 2 * _OVERHEAD, _TURN_BYTES)) for turn in waiting]
    traces = list(without_repeats(turn.work for turn in waiting))
    turns = list(waiting[: max(count_fitting(map(str.__add__, texts, traces), room // 2), 1)])
    amendable = summaries.shown_with(session, turns, min(room // 12, _SUMMARIES_BYTES))
    earlier = context_of(session, turns[0])
    shortened = [cut(turn.text, min(room // 8, _TURN_BYTES)) for turn in earlier]
    skipped = len(earlier) - count_fitting(reversed(shortened), room // 4)
    existing = _existing(session, earlier[-1:] + turns, room // 6)
    lines, precedence = _instructions(session, turns, room // 12), Precedence(session, turns[0].stamp)
    numbers, today = {turn.id: n for n, turn in enumerate(turns, 1)}, turns[0].day

    def as_entry(entry: Entry) -> Json:
        shown: Json = {"id": entry.id, "content": shorten(entry.content, _ENTRY_CHARS)}
        if entry.meta.get("turn") in numbers:
            return shown | {"turn": numbers[entry.meta["turn"]]}
        return shown | ({"later": True} if precedence.is_later(entry, turns[-1]) else {})

    def as_turn(place: int, turn: Turn) -> Json:
        shown: Json = {"n": place + 1, "role": turn.role, "content": texts[place]}
        shown |= {"work": traces[place]} if traces[place] else {}
        is_another = place and turn.conversation != turns[place - 1].conversation
        return shown | ({"date": turn.day} if turn.day != today else {}) | ({"new": True} if is_another else {})

    data = {
        "today": today,
        "existing": list(map(as_entry, existing)),
        **({"agreed": lines} if lines else {}),
        **({"summaries": amendable} if amendable else {}),
        "earlier": [{"role": t.role, "content": text} for t, text in zip(earlier, shortened, strict=True)][skipped:],
        "conversation": [as_turn(place, turn) for place, turn in enumerate(turns)],
    }
    return Request(turns, earlier, [entry.id for entry in existing], [line["id"] for line in lines], amendable, data)


def usable(items: Sequence[object]) -> list[JsonLike]:
    """The memories of an answer that have text or an action."""
    given = [item for item in items[:_MOST_MEMORIES] if isinstance(item, dict)]
    return [item for item in given if isinstance(item.get("content"), str) or item.get("action")]


class _Answer:
    """A judge's answer while it is carried out."""

    def __init__(self, session: Session, request: Request) -> None:
        self._session, self._request = session, request
        self._precedence = Precedence(session, min(turn.stamp for turn in request.turns))
        self.outcomes: list[Outcome] = []
        self.found: list[Finding] = []
        self.reworded: set[str] = set()
        """The ids of the entries from plain orders for which the judge has its own words."""
        self.withheld: set[str] = set()

    def _turn_of(self, item: JsonLike) -> Turn:
        """The turn that a memory rests on: the one that it quotes, else the one that it cites, else the last."""
        turns = self._request.turns
        cited = [turn for n, turn in enumerate(turns, 1) if str(n) == str(item.get("turn"))]
        quoted = checks.quoted_turn(item.get("quote") or item.get("content"), cited + turns[::-1])
        return quoted or (cited or turns)[-1]

    def _talk_of(self, turn: Turn) -> list[Turn]:
        return [each for each in self._request.earlier + self._request.turns if each.conversation == turn.conversation]

    def _targets(self, item: JsonLike) -> list[Entry]:
        found = self._session.view.many(key for key in checks.target_ids(item) if key in self._request.existing)
        return [entry for entry in found if not entry.state]

    def _skip(self, reason: str, content: str = "") -> None:
        self.outcomes.append(Outcome("skipped", content=content, reason=reason))

    def keep_out(self, item: JsonLike) -> None:
        """Withhold the exchanges that the user asked not to keep, or their whole conversation."""
        talk = self._request.earlier + self._request.turns
        plea = checks.quoted_turn(item.get("quote"), talk[::-1])
        if not plea or opt_out.is_overruled(plea.conversation, plea.text):
            return self._skip(tr("The judge would leave turns out, but quotes no such wish of the user's."))
        speaker, name = as_speaker(self._session, plea), plea.conversation
        own = [turn for turn in Turns(self._session).of(name) if turn.status not in GONE]
        if item.get("action") == "off_record":
            ids = {turn.id for turn in own}
            self.outcomes.append(opt_out.take_off_the_record(speaker, name, name, [plea.text], ids))
        else:
            cited = item.get("turn") if isinstance(item.get("turn"), list) else [item.get("turn")]
            numbers = set(map(str, cited or ()))
            meant = {plea.id} | {turn.id for n, turn in enumerate(self._request.turns, 1) if str(n) in numbers}
            if "0" in numbers:
                meant |= {turn.id for turn in self._request.earlier[-1:]}
            ids = {turn.id for each in by_exchange(own) if any(turn.id in meant for turn in each) for turn in each}
            self.outcomes.append(opt_out.withhold(speaker, name, plea.text, ids))
        return self.withheld.update(ids)

    def take_back(self, item: JsonLike) -> None:
        turn = self._turn_of(item)
        is_quoted = checks.quoted_turn(item.get("quote"), self._talk_of(turn))
        for entry in [] if turn.speaker.shared else self._targets(item):
            if not is_quoted:
                self._skip(tr("The judge would retract {}, but quotes no words of the user's. It stays.", entry.id))
            elif self._precedence.is_later(entry, turn):
                self._skip(tr("{} is later than this turn, and stays.", entry.id))
            else:
                self.outcomes.append(retract(as_speaker(self._session, turn), entry))

    def remember(self, item: JsonLike) -> None:
        turn, targets = self._turn_of(item), self._targets(item)
        given = item.get("content") or next((e.content for e in targets if item.get("action") == "duplicate"), "")
        content = given.strip().encode(errors="replace").decode() if isinstance(given, str) else ""
        if not content or turn.id in self.withheld:
            return None
        note = checks.checked(item, content, turn, self._talk_of(turn), targets)
        quote = item["quote"] if checks.quoted_turn(item.get("quote"), self._talk_of(turn)) else ""
        stated = self._precedence.stated_by(turn, quote or content)
        if not all(self._precedence.is_untouched(entry_id, turn) for entry_id in stated):
            return self._skip(tr("The user has changed or removed what came of this turn since."))
        own = [e for e in self._session.view.many(stated) + targets if e.meta.get("turn") == turn.id and not e.draft]
        own = [entry for entry in own if self._precedence.is_untouched(entry.id, turn)]
        if later := [e.id for e in targets if e.id in note.supersedes and self._precedence.is_later(e, turn)]:
            self.reworded.update(entry.id for entry in own)
            return self._skip(tr("{} is later than this turn, and stays.", ", ".join(later)), content)
        if "draft" not in note.meta:
            self.reworded.update(entry.id for entry in own)
            note.meta["conflicts"] = item["conflicts"] if item.get("conflicts") in self._request.instructions else ""
        cue = words_in({key: item.get(key) for key in ("asks", "errors")})  # its paths and commands are on its line
        return self.found.append(Finding(turn, note, quote or (turn.text if turn.role == USER else ""), cue))


def _clear_guesses(session: Session, request: Request, reworded: set[str]) -> None:
    """Take out what the rules made of turns that are now judged: their drafts, and orders that have new words."""
    made = entries_from(session, (turn.id for turn in request.turns))
    drafts = [entry for entry in made if entry.meta.get("draft") == GUESS and not entry.state]
    replaced = [entry for entry in made if entry.id in reworded]
    if drafts or replaced:
        session.workspace.database.put(SOURCE, dict.fromkeys(entry.id for entry in drafts + replaced))
        with session.change("store") as change:
            placement.settle_drafts(change, drafts)
            remove_lines(change, [copy for entry in replaced for copy in session.view.copies(entry.id)])
            change.ids, change.summary = [entry.id for entry in drafts + replaced], tr("Replace guesses with a verdict")


def apply_answer(
    session: Session, request: Request, items: Sequence[JsonLike], summary: object
) -> list[Outcome] | None:
    """Carry out a judge's answer. None if a turn was removed, or judged by another, while the judge read it."""
    turns = Turns(session)
    with session.write_lock():
        session.refresh()
        current = turns.with_ids(turn.id for turn in request.turns)
        if len(current) < len(request.turns) or any(turn.status in (*GONE, JUDGED) for turn in current.values()):
            return None
        answer = _Answer(session, request)
        for item in (item for item in items if item.get("action") in ("withhold", "off_record")):
            answer.keep_out(item)
        for item in (item for item in items if item.get("action") not in ("withhold", "off_record")):
            (answer.take_back if item.get("action") == "retract" else answer.remember)(item)
        team = session.new_change("store").team
        answer.reworded -= {entry.id for entry in session.view.many(answer.reworded) if team.is_shared(entry.path)}
        _clear_guesses(session, request, answer.reworded)
        for note in (each.note for each in answer.found):
            note.supersedes = [key for key in note.supersedes if key not in answer.reworded]
            note.duplicate_of = None if note.duplicate_of in answer.reworded else note.duplicate_of
        outcomes = answer.outcomes + store_found(session, answer.found)
        if not answer.withheld:  # a summary may tell of what was withheld
            summaries.keep(session, summary, request.turns, request.earlier, request.summaries)
        turns.set_status(current.keys(), JUDGED)
    return outcomes


def ask_model(session: Session, waiting: Sequence[Turn]) -> list[Outcome]:
    """Have the chat model judge as many of the first turns as fit one request. Raises ModelError."""
    while True:
        request = request_for(session, waiting, room_in(session.chat_model, "gate") - len(model_prompt("work")))
        try:
            answer = session.ask(request.prompt, request.data, "memories")
        except TooLong:
            continue  # the model has lowered its estimate of its context
        if (items := answer["memories"]) and not usable(items):
            raise ModelError(tr("the model's answer has no usable item"))
        return apply_answer(session, request, usable(items), answer.get("summary")) or []
