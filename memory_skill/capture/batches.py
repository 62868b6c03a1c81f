"""Working through the queue: when a conversation's turns go to the model, and what happens when it fails."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..core.errors import ModelError
from ..files.errorlog import log_error
from ..files.locks import Busy, locked
from ..messages import N_, tr
from ..models.chat import pause_of
from ..models.client_logins import provider_of
from ..models.delays import Postponed
from ..results import Outcome
from ..session import Session
from . import model_gate
from .notes import apply_rules, apply_verdict
from .queue import Queue, Window
from .small_talk import is_only_greeting

MOST_ATTEMPTS = 3
MOST_WAITING = 200
IDLE_SECONDS = 600
MANY_TURNS = 20
_LONGEST_WAIT = 3600
"""For a server's Retry-After. After a longer one, the next conversation takes the turns."""
_SECONDS_FOR_PROVIDER = 24 * 3600
_LATER = N_("It waits for the model, which reads a conversation when it ends, pauses or grows long.")

Batch = dict[Path, Window]


def _speaker(session: Session, window: Window) -> Session:
    """A queued turn keeps the audience and the author that it had when it was said, and so its host's model."""
    return replace(session, caller=replace(session.caller, shared=window.shared, author=window.author))


def _batches(session: Session, queue: Queue) -> list[Batch]:
    """Oldest first. An endpoint gets each window as it comes, and a host's client a conversation's together."""
    found: defaultdict[object, Batch] = defaultdict(dict)
    for path, window in queue.windows().items():
        together = _speaker(session, window).uses_host_client
        key = (window.conversation, window.shared, window.day, window.author.get("agent"), window.provider)
        found[key if together else path][path] = window
    return list(found.values())


def _seconds_left(session: Session, batch: Batch) -> float:
    window = _joined(batch)
    if window.ended or len(window.turns) >= MANY_TURNS or not _speaker(session, window).uses_host_client:
        return 0
    return max(IDLE_SECONDS - abs(session.now.timestamp() - window.time), 0)


def seconds_until_due(session: Session) -> float | None:
    """The seconds until a conversation has idled enough, or the server may be asked again. None if none waits."""
    waits = [_seconds_left(session, batch) for batch in _batches(session, Queue(session.workspace.state))]
    if waits and (pause := pause_of(session.chat_model)) <= _LONGEST_WAIT:
        waits.append(pause)
    return min(filter(None, waits), default=None)


def _joined(batch: Batch) -> Window:
    first, *_ = windows = list(batch.values())
    return replace(
        first,
        turns=[turn for window in windows for turn in window.turns],
        keys=[key for window in windows for key in window.keys],
        just_said=[key for window in windows for key in window.just_said],
        attempts=max(window.attempts for window in windows),
        time=windows[-1].time,
        ended=any(window.ended for window in windows),
    )


def _judge(session: Session, queue: Queue, batch: Batch) -> list[Outcome]:
    window = _joined(batch)
    verdict = model_gate.judge(session, window.turns, window.context, window.day)
    with session.write_lock():
        # The user may have taken turns back while the model was reading them.
        is_current = all(queue.holds(path, window) for path, window in batch.items())
        return apply_verdict(session, window, verdict) if is_current else []


def _has_other_provider(session: Session, window: Window) -> bool:
    """Whether the client, run from this process, would send the turns elsewhere than where they were said."""
    if window.provider is None or not session.uses_host_client:
        return False
    return provider_of(window.author["agent"]) not in (window.provider, None)


def _after_failure(session: Session, queue: Queue, batch: Batch, failure: ModelError, last: bool) -> list[Outcome]:
    """The rules' outcomes if the turns cannot wait any longer, else none. Waiting for a limit is no attempt."""
    is_attempt = not isinstance(failure, Postponed)
    if last or (is_attempt and _joined(batch).attempts + 1 >= MOST_ATTEMPTS):
        windows = [window for path, window in batch.items() if queue.holds(path, window)]
        return apply_rules(session, windows, tr("Judged by rules, because {}.", str(failure).rstrip(".")))
    with session.write_lock():
        for path in batch if is_attempt else ():
            queue.count_attempt(path)
    return []


def _work_through(session: Session, queue: Queue, own: list[Path], flush: bool) -> Iterator[Outcome]:
    """Judge the batches that are due. After one failure, a model is left alone until the next call."""
    batches = _batches(session, queue)
    failures: dict[str | None, ModelError] = {}
    ahead = sum(map(len, batches))
    for batch in batches:
        window = _joined(batch)
        speaker, results, reason = _speaker(session, window), [], tr(_LATER)
        overflows, ahead = ahead > MOST_WAITING, ahead - len(batch)
        speaker.refresh()
        # With no turns of its own, a person's flush is for all that waits.
        is_due = overflows or not _seconds_left(session, batch) or (flush and not own and not session.caller.unattended)
        if is_due and (not speaker.chat_model or is_only_greeting(window.turns, window.context)):
            results = apply_rules(speaker, list(batch.values()))
        elif is_due and _has_other_provider(speaker, window):
            if overflows or session.now.timestamp() - window.time > _SECONDS_FOR_PROVIDER:
                results = apply_rules(speaker, list(batch.values()))
        elif is_due:
            client = window.author.get("agent") if speaker.uses_host_client else None
            try:
                results = [] if client in failures else _judge(speaker, queue, batch)
            except ModelError as error:
                failures[client] = error
                log_error("gate", error)
            if failure := failures.get(client):
                last = overflows or (flush and not isinstance(failure, Postponed))
                results = _after_failure(speaker, queue, batch, failure, last)
                reason = tr("Kept for a retry, because {}.", str(failure).rstrip("."))
                session.notify(tr("Turns were not judged by the model, because {}.", str(failure).rstrip(".")))
        for path in batch if results else ():
            path.unlink(missing_ok=True)
        if not results and (batch.keys() & own or not own):
            results = [Outcome("queued", reason=reason)]
        yield from results if speaker.caller.shared or not session.caller.shared else []


def drain(session: Session, queue: Queue, own: list[Path], flush: bool) -> list[Outcome]:
    """`own` names the windows that this call added."""
    try:
        with locked(session.workspace.state / "queue.lock", timeout=session.settings.llm_timeout):
            outcomes = list(_work_through(session, queue, own, flush))
    except Busy:
        return [
            Outcome("queued", reason=tr("Another process is working through the queue; the next capture takes this."))
        ]
    return outcomes or (
        [Outcome("queued", reason=tr("Another process took these turns from the queue."))] if own else []
    )
