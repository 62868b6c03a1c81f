"""When waiting turns go to the model, and what happens when it fails."""

from collections import defaultdict
from collections.abc import Sequence

from ..conversations.turns import READ, Turn, Turns
from ..core.errors import ModelError
from ..core.hosts import HOSTS
from ..files.errorlog import log_error
from ..files.locks import Busy, locked
from ..messages import N_, tr
from ..models.chat import pause_of
from ..models.client_logins import provider_of
from ..models.quota import Postponed
from ..results import Outcome
from ..session import Session
from ..text.prose import size
from . import gate
from .notes import as_speaker, found_by_rules, store_found

MOST_ATTEMPTS = 3
MOST_WAITING = 2000
IDLE_SECONDS = 600
MANY_TURNS = 20
_WAITING_SECONDS = 30 * 86_400
_SECONDS_FOR_PROVIDER = 86_400
_LONGEST_PAUSE = 3600
"""For a server's Retry-After. After a longer one, the next conversation takes the turns."""
_FEW_WORDS = 3
_LATER = N_("It waits for the model, which reads a conversation when it ends, pauses or grows long.")

Batch = list[Turn]
"""One speaker's waiting turns of one conversation."""


def asks_agent(session: Session) -> bool:
    """Whether the caller's host has its agent judge. Turns then wait long, so not if the user keeps none."""
    host = HOSTS.get(session.caller.author.get("agent") or session.workspace.host)
    return bool(host and host.asks_agent and session.settings.keep_conversations and not session.caller.shared)


def _batches(session: Session) -> list[Batch]:
    found: defaultdict[object, Batch] = defaultdict(list)
    for turn in Turns(session).waiting():
        found[turn.conversation, repr(turn.speaker)].append(turn)
    return list(found.values())


def _is_slight(session: Session, batch: Batch) -> bool:
    """Whether a whole conversation is one exchange of a few words, as a greeting is. It waits to share a call."""
    typed = [turn.text for turn in batch if turn.role == "user"]
    is_short = len(typed) <= 1 and size("".join(typed)) <= _FEW_WORDS and not found_by_rules(batch, with_drafts=True)
    return is_short and len(Turns(session).of(batch[0].conversation)) == len(batch)


def _has_other_provider(speaker: Session, batch: Batch) -> bool:
    """Whether the client, run from this process, would send the turns elsewhere than where they were said."""
    said_with = batch[0].speaker
    if said_with.provider is None or not speaker.uses_host_client:
        return False
    return provider_of(said_with.author["agent"]) not in (said_with.provider, None)


def _seconds_left(session: Session, batch: Batch) -> float | None:
    """How long until a batch is due. None if no time makes it so. A host's client costs more, so it is asked less."""
    speaker = as_speaker(session, batch[0])
    if not speaker.chat_model or _has_other_provider(speaker, batch):
        return None
    if not speaker.uses_host_client:
        return 0
    if _is_slight(session, batch):
        return None
    if batch[-1].ended or len(batch) >= MANY_TURNS:
        return 0
    return max(IDLE_SECONDS - abs(session.now.timestamp() - batch[-1].time), 0)


def seconds_until_due(session: Session) -> float | None:
    """The seconds until a conversation has idled enough, or the server may be asked again. None if none waits."""
    waits = [seconds for batch in _batches(session) if (seconds := _seconds_left(session, batch)) is not None]
    pause = pause_of(session.chat_model) if waits else 0
    return min(filter(None, [*waits, pause if pause <= _LONGEST_PAUSE else 0]), default=None)


def _nominate(session: Session, turns: Sequence[Turn], for_good: bool) -> list[Outcome]:
    """Make drafts of turns that no judge has read. Their plain orders are stored already."""
    with session.write_lock():
        waiting = {turn.id for turn in Turns(session).waiting()}
        turns = [turn for turn in turns if turn.id in waiting]
        drafts = [each for each in found_by_rules(turns, with_drafts=True) if "draft" in each.note.meta]
        outcomes = store_found(session, drafts)
        Turns(session).set_status([turn.id for turn in turns if for_good], READ)
    return outcomes


def _abandoned(session: Session) -> list[Turn]:
    """The turns for which no judge is coming: they are too old or too many, or their model is gone."""
    batches, now = _batches(session), session.now.timestamp()
    ahead, found = sum(map(len, batches)), []
    for batch in batches:
        speaker = as_speaker(session, batch[0])
        patience = _SECONDS_FOR_PROVIDER if _has_other_provider(speaker, batch) else _WAITING_SECONDS
        if ahead > MOST_WAITING or now - batch[-1].time > patience or not (speaker.chat_model or asks_agent(speaker)):
            found += batch
        ahead -= len(batch)
    return found


def _after_failure(session: Session, batch: Batch, failure: ModelError, flush: bool) -> list[Outcome]:
    """A usage limit only delays. After other failures the rules nominate drafts, and in the end have the last word."""
    cause = str(failure).rstrip(".")
    log_error("gate", failure)
    session.notify(tr("Turns were not judged by the model, because {}.", cause))
    outcomes, is_last = [], False
    if not isinstance(failure, Postponed):
        is_last = batch[0].attempts + 1 >= MOST_ATTEMPTS
        Turns(session).count_attempt(turn.id for turn in batch)
        outcomes = _nominate(session, batch, is_last) if is_last or flush else []
    if is_last:
        return [*outcomes, Outcome("skipped", reason=tr("Judged by rules, because {}.", cause))]
    return [*outcomes, Outcome("queued", reason=tr("Kept for a retry, because {}.", cause))]


def _judge_due(session: Session, everything: bool, flush: bool) -> list[Outcome]:
    """Judge batches until none is due, also those that come meanwhile. After a failure a model is left alone."""
    outcomes = _nominate(session, abandoned, for_good=True) if (abandoned := _abandoned(session)) else []
    failed: set[str | None] = set()
    asked: set[tuple[str, ...]] = set()
    while True:
        session.refresh()
        batches = _batches(session)
        for batch in batches:
            speaker = as_speaker(session, batch[0])
            client = batch[0].speaker.author.get("agent") if speaker.uses_host_client else None
            seconds = _seconds_left(session, batch)
            ids = tuple(turn.id for turn in batch)
            if client not in failed and ids not in asked and seconds is not None and (everything or not seconds):
                break
        else:
            return outcomes
        asked.add(ids)
        if speaker.uses_host_client:
            others = (other for other in batches if other is not batch and other[0].speaker == batch[0].speaker)
            batch = batch + [turn for other in others if _is_slight(session, other) for turn in other]
        else:
            batch = batch[: session.settings.capture_window]
        try:
            results = gate.ask_model(speaker, batch)
        except ModelError as failure:
            failed.add(client)
            results = _after_failure(session, batch, failure, flush)
        outcomes += results if speaker.caller.shared or not session.caller.shared else []


def judge_waiting(session: Session, own: Sequence[Turn], flush: bool, everything: bool) -> list[Outcome]:
    """Send the turns that are due to their model, or with `everything` all. `own` are those that this call added."""
    turns = Turns(session)
    if not turns.waiting():
        return []
    try:
        with locked(session.workspace.state / "judge.lock", timeout=session.settings.llm_timeout):
            outcomes = _judge_due(session, everything, flush)
    except Busy:
        return [Outcome("queued", reason=tr("Another process is judging turns, and takes these next."))]
    waiting = {turn.id for turn in turns.waiting()}
    is_pending = not waiting.isdisjoint(turn.id for turn in own) if own else bool(waiting) and not outcomes
    if is_pending and session.chat_model and all(outcome.status != "queued" for outcome in outcomes):
        outcomes.append(Outcome("queued", reason=tr(_LATER)))
    return outcomes
