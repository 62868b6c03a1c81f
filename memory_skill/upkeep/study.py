"""Having the judge study each entry once: by itself at a bounded cost, on request, or as the calling agent."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from math import ceil

from ..conversations.turns import Turns
from ..core.entry import checksum_of
from ..core.errors import InvalidInput, MemorySkillError, ModelError
from ..entries import cues
from ..files.errorlog import log_error
from ..files.locks import Busy, locked
from ..files.paths import model_prompt, template_text
from ..files.state import State
from ..messages import tr
from ..models.chat import BYTES_PER_TOKEN, TooLong, room_in
from ..models.quota import Postponed, TimedOut
from ..results import Plan, Study
from ..session import Session
from . import host_notes, model_plan, schedule
from .portions import LARGEST, NEW_SHARE, Portion, next_portion
from .proposals import ReviewQueue

_AGENTS_ROOM, _AGENTS_ENTRIES = 20_000, 40
_PORTIONS_IN_A_COMPACTION = 5
_FEWEST_NEW, _NEW_FOR_AN_ENDPOINT, _NEW_FOR_A_HOST = 12, 130, 250
_BYTES_AROUND_AN_ENTRY = 60


def _most_new(session: Session) -> int:
    """How many entries one reply has room for. An endpoint's reply is capped, and a host's hardly is."""
    return _NEW_FOR_AN_ENDPOINT if session.settings.llm_model else _NEW_FOR_A_HOST


def hand_out(session: Session, scope: str) -> Plan:
    """The next small portion for the calling agent. It is noted as handed out, since the plan comes in another call."""
    portion = next_portion(session, scope, _AGENTS_ROOM, _AGENTS_ENTRIES)
    handed_out = {entry.id: checksum_of(entry.content) for entry in portion.new}
    State.of(session.workspace.state_of(scope)).put("portion", {"": handed_out})
    return Plan(
        proposals=[],
        applied=False,
        candidates=portion.shown,
        lines=portion.lines,
        latest=portion.is_latest,
        unread=session.view.count_studied(scope)[1] - len(portion.new),
        instructions=template_text("prompts/compact.md"),
    )


def take_agents_plan(session: Session, scope: str, checked: model_plan.Checked) -> tuple[int, int]:
    """Put a plan's cues and marks into effect, and count them. The portion that was handed out is then studied."""
    state = State.of(session.workspace.state_of(scope))
    handed_out = state.get("portion") or {}
    read = [entry for entry in session.view.many(handed_out) if handed_out.get(entry.id) == checksum_of(entry.content)]
    marks = model_plan.marks_of(session.view, ReviewQueue(session.workspace.state).undecided(checked.proposals))
    cues.record(session, [*checked.cues, *marks, *(cues.studied(read) if checked.is_sound else [])])
    if checked.is_sound:
        state.put("portion", {"": None})
    return len(checked.cues), len(marks)


def _ask_about(session: Session, scope: str, portion: Portion) -> None:
    """Have the model read a portion. Its cues and marks take effect, and the rest waits for review."""
    data = {"today": session.today, "latest": portion.is_latest, "entries": portion.shown, "lines": portion.lines}
    operations = session.ask(model_prompt("compact"), data, "operations")["operations"]
    with session.write_lock():
        session.refresh()
        view, queue = session.view, ReviewQueue(session.workspace.state)
        checked = model_plan.validate(view, scope, operations, "model")
        for fault in checked.faults:
            if not session.caller.background:  # else nobody could act on it
                session.notify(tr("Left out of the model's plan. {}", fault))
        # A person may have changed an entry while the model was thinking.
        read = {entry.id: entry.content for entry in portion.new + portion.known}
        wanted = (p for p in queue.undecided(checked.proposals) if portion.is_latest or p.kind != "overview")
        proposals = [p for p in wanted if all(read.get(e.id, e.content) == e.content for e in view.many(p.sources))]
        proposals = [p for p in proposals if p.kind in ("note", "overview") or read.keys() >= set(p.sources)]
        found = [cue for cue in checked.cues if all(read.get(entry.id) == entry.content for entry in cue[1])]
        for proposal in proposals:
            proposal.needs_review = proposal.kind != "conflicts"  # the budget is planned without it
        done = cues.studied(portion.new) if checked.is_sound else []
        cues.record(session, [*found, *model_plan.marks_of(view, proposals), *done])
        queue.add_verdicts(proposals)
    if not checked.is_sound:
        raise ModelError(tr("most of the model's answer was refused ({})", checked.faults[0].rstrip(".。")))


def _study_next(session: Session, scope: str, since: str = "") -> int:
    """Make one request, and return how many entries it studied. After a failure the next is smaller, and later."""
    pace = schedule.Pace(session)
    while True:
        most = max(_most_new(session) >> pace.halvings, _FEWEST_NEW)
        portion = next_portion(session, scope, room_in(session.chat_model, "compact"), most, since)
        if not portion.new:
            return 0
        try:
            pace.count_request()
            _ask_about(session, scope, portion)
        except TooLong:
            continue  # the model has lowered its estimate of its context
        except (MemorySkillError, OSError) as error:
            log_error("study", error)
            pace.count_failure(may_be_too_much=isinstance(error, TimedOut) or not isinstance(error, Postponed))
            raise
        pace.count_success()
        return len(portion.new)


def _each_space(session: Session) -> Iterator[tuple[Session, str]]:
    """A session for each space that has something to study, with its scope."""
    for space in session.workspace.spaces:
        if session.view.unstudied(space.scope, 1):
            with session.in_space(space.scope) as own:
                yield own, space.scope


def before_compaction(session: Session, scope: str) -> None:
    """Have the model study a few portions. After a failure, or in a long history, the next run goes on from here."""
    try:
        for _ in range(_PORTIONS_IN_A_COMPACTION if session.chat_model else 0):
            if not _study_next(session, scope):
                break
    except ModelError as error:
        session.notify(tr("Planned by rules alone, because {}.", error))


def run_if_due(session: Session, is_upkeep_due: bool = False) -> None:
    """Study what is new, and as much of a backlog as today's allowance has room for.

    What the gate gave no cue waits for other news, or for the periodic upkeep.
    """
    if session.caller.shared:
        return
    with suppress(OSError):  # a folder that cannot be written
        cues.tidy(session)
    host_notes.compare_if_due(session)
    may_mop_up = is_upkeep_due and session.chat_model and not Turns(session).count_waiting()
    may_mop_up = may_mop_up and any(entry.date != session.today for entry in session.view.unstudied(None, _FEWEST_NEW))
    if schedule.seconds_until_study(session) != 0 and not may_mop_up:
        return
    yesterday = (session.now - timedelta(days=1)).date().isoformat()
    try:
        with suppress(Busy), locked(session.workspace.state / "study.lock", timeout=0):
            for own in _each_space(session):
                while schedule.Pace(session).allows_backlog and _study_next(*own):
                    pass
                if schedule.Pace(session).allows_news and schedule.has_news(*own):
                    _study_next(*own, since=yesterday)
    except (MemorySkillError, OSError) as error:
        session.notify(tr("New notes are not studied yet, because {}.", str(error).rstrip(".。")))
    session.refresh()


def estimate(session: Session) -> Study:
    studied, unstudied, size = session.view.count_studied()
    room = min(room_in(session.chat_model, "compact"), LARGEST)
    size += unstudied * _BYTES_AROUND_AN_ENTRY
    requests = ceil(1.1 * max(unstudied / _most_new(session), size / (room * NEW_SHARE)))
    sent = size + requests * len(model_prompt("compact").encode()) + (requests - 1) * room * (1 - NEW_SHARE)
    return Study(
        studied=studied, unstudied=unstudied, requests=requests, tokens=max(int(sent / BYTES_PER_TOKEN), 0),
        judge=session.chat_model is not None,
    )  # fmt: skip


def catch_up(session: Session, dry_run: bool) -> Study:
    """Study everything now. A failure keeps what was done, and says how to go on."""
    session.caller.require_owner(tr("Studying"))
    before, requests, done = estimate(session), 0, 0
    if dry_run:
        return before
    if before.unstudied and not before.judge:
        raise InvalidInput(
            tr(
                "There is no model to study with. Run `memory-skill install`, set llm_model, or ask your agent to"
                " run `memory-skill compact --candidates`."
            )
        )
    report = session.index.progress or (lambda *_: None)
    try:
        with locked(session.workspace.state / "study.lock", timeout=5):
            for own in _each_space(session):
                report(tr("Studying"), done, before.unstudied)
                while count := _study_next(*own):
                    requests, done = requests + 1, done + count
                    report(tr("Studying"), min(done, before.unstudied), before.unstudied)
    except Busy:
        raise InvalidInput(tr("The notes are being studied in the background. Try again in a few minutes.")) from None
    except ModelError as error:
        cause = str(error).rstrip(".。")
        raise ModelError(
            tr("Studying stopped after {} entries, because {}. `memory-skill study` goes on from there.", done, cause)
        ) from None
    session.refresh()
    studied, unstudied, _ = session.view.count_studied()
    return Study(studied=studied, unstudied=unstudied, requests=requests)
