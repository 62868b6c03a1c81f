"""From chat messages to outcomes, such that no turn is lost and none is considered twice."""

from pathlib import Path

from ..core.entry import PROJECT
from ..core.errors import ModelError
from ..core.results import Outcome
from ..core.secrets import MASK
from ..core.turns import Turn, read_turns
from ..entries import placement
from ..entries.store import Note, store_all
from ..language.sameness import overlap
from ..language.statements import key_terms
from ..session import Session
from ..storage.errorlog import log_error
from ..storage.locks import Busy, locked
from . import model_gate, rule_gate
from .forgotten import Forgotten, just_said, record_sources
from .queue import Queue, Seen, Window, repeat_keys, turn_keys, words_key

MOST_ATTEMPTS = 3
MOST_WAITING = 200
_CONTEXT_TURNS = 2
_FORGOTTEN = "This was forgotten earlier. `store` remembers it again."


def capture(session: Session, messages: object, conversation: str = "", flush: bool = False) -> list[Outcome]:
    """With `flush`, what the model cannot take now goes through the rules at once."""
    turns = read_turns(messages)
    queue, waiting = Queue(session.workspace.state), []
    with session.write_lock():
        session.refresh()
        seen, keys = Seen(session.workspace.state), turn_keys(turns, conversation)
        windows, outcomes = _windows(session, turns, keys, seen, flush)
        if turns and not windows and not outcomes:
            outcomes = _already_considered(session, seen, keys, conversation)
        if session.chat_model:
            # The turns are on disk before the model sees them, so a crash from here on loses nothing.
            waiting = [queue.add(window) for window in windows]
        else:
            outcomes += _apply_rules(session, windows, "")
        if turns:
            seen = Seen(session.workspace.state)
            seen.add({key: [] for key in [*keys, *repeat_keys(turns).values()] if key not in seen.ids})
    if waiting or queue.files():
        outcomes += _drain(session, queue, waiting, flush)
    if messages and not outcomes:
        outcomes = [Outcome("skipped", reason="Nothing but tool output or injected text.")]
    return outcomes


def withheld_turns(turns: list[Turn]) -> set[int]:
    """The turns that the user asked not to be remembered."""
    withheld: set[int] = set()
    asking = [n for n, turn in enumerate(turns) if turn.role == "user"]
    for before, n, after in zip([None, *asking], asking, [*asking[1:], len(turns)], strict=False):
        if rule_gate.refuses(turns[n].text):
            # The reply would repeat it, and a bare "don't remember that" is about the exchange before.
            withheld.update(range(before if before is not None and rule_gate.size(turns[n].text) < 8 else n, after))
    return withheld


def _windows(
    session: Session, turns: list[Turn], keys: list[str], seen: Seen, flush: bool
) -> tuple[list[Window], list[Outcome]]:
    withheld = withheld_turns(turns)
    # The user repeated this after forgetting it, so store it again.
    stored = seen.ids.get(keys[0]) if len(turns) == 1 else None
    again = bool(stored) and all(entry.state for entry in session.view.many(stored or ()))
    first_places = {key: n for n, key in reversed(list(enumerate(keys)))}
    forgotten = Forgotten(session, seen)
    repeated = forgotten.said_again(turns)
    new = sorted({*repeated, *(n for key, n in first_places.items() if key not in seen.ids or again)})
    outcomes = []
    if withheld.intersection(new):
        earlier_ids = [entry_id for n in sorted(withheld) for entry_id in seen.ids.get(keys[n], ())]
        advice = f" An earlier turn is stored as {', '.join(earlier_ids)}; `forget` removes it." if earlier_ids else ""
        outcomes.append(Outcome("skipped", reason=f"The user asked for this not to be remembered.{advice}"))
    fresh = ([] if flush else just_said(turns, seen)) + [words_key(turns[n]) for n in repeated]
    replayed = forgotten.sources(turns, fresh) if new else set()
    if replayed.intersection(new):
        outcomes.append(Outcome("skipped", reason=_FORGOTTEN))
    withheld |= replayed
    new = [n for n in new if n not in withheld]
    # Of the assistant's messages only the last before the user speaks again says what came of the work.
    new = [n for n in new if turns[n].role == "user" or n + 1 == len(turns) or turns[n + 1].role == "user"]
    size, windows = session.settings.capture_window, []
    for start in range(0, len(new), size):
        chosen = new[start : start + size]
        context = [turns[n] for n in range(max(chosen[0] - _CONTEXT_TURNS, 0), chosen[0]) if n not in withheld]
        said, own_keys, caller = [turns[n] for n in chosen], [keys[n] for n in chosen], session.caller
        windows.append(Window(said, context, own_keys, session.today, dict(caller.author), caller.shared, 0, fresh))
    return windows, outcomes


def _already_considered(session: Session, seen: Seen, keys: list[str], conversation: str) -> list[Outcome]:
    entries = session.view.many(
        list(dict.fromkeys(entry_id for key in keys[-2:] for entry_id in seen.ids.get(key, ())))
    )
    if entries and not conversation and not session.caller.shared:
        with session.change("store") as change:
            log = placement.LogWriter(change)
            for entry in entries:
                log.add_repeat(entry, PROJECT)
            log.flush()
            change.ids, change.summary = [entry.id for entry in entries], "Seen again"
    duplicates = [
        Outcome("duplicate", entry.id, entry.content, entry.path, f"Already remembered as {entry.id}.")
        for entry in entries
    ]
    return duplicates or [Outcome("skipped", reason="These messages were already considered.")]


def _drain(session: Session, queue: Queue, own: list[Path], flush: bool) -> list[Outcome]:
    """Work through the queue, oldest first. After one failure the model is left alone until the next call."""
    outcomes: list[Outcome] = []
    failure = ""
    try:
        with locked(session.workspace.state / "queue.lock", timeout=session.settings.llm_timeout):
            files = queue.files()
            for position, path in enumerate(files):
                if (window := queue.read(path)) is None:
                    continue
                # A queued turn keeps the audience and author that it had when it was said.
                speaker = session.replace(caller=session.caller.replace(shared=window.shared, author=window.author))
                speaker.refresh()
                results = None
                if session.chat_model and not failure:
                    try:
                        results = _ask_model(speaker, window)
                    except ModelError as error:
                        log_error("gate", error)
                        failure = str(error).rstrip(".")
                window.attempts += 1
                cannot_wait = flush or window.attempts >= MOST_ATTEMPTS or len(files) - position > MOST_WAITING
                if results is None and (cannot_wait or not failure):
                    results = _apply_rules(speaker, [window], f"Judged by rules, because {failure}." if failure else "")
                if results is None:
                    queue.save(path, window)
                    queued = Outcome("queued", reason=f"Kept for a retry, because {failure}.")
                    results = [queued] if path in own or not own else []
                else:
                    path.unlink(missing_ok=True)
                outcomes += results if window.shared or not session.caller.shared else []
    except Busy:
        return [Outcome("queued", reason="Another process is working through the queue; the next capture takes this.")]
    return outcomes or ([Outcome("queued", reason="Another process took these turns from the queue.")] if own else [])


def _source(note: Note, window: Window) -> Turn:
    words = set(key_terms(note.content))
    return max(window.turns, key=lambda turn: (len(words & key_terms(turn.text)), turn.role == "user"))


def _keep(session: Session, found: list[tuple[Window, Turn, Note]], remark: str) -> list[Outcome]:
    if not found:
        return []
    with session.write_lock():
        session.refresh()
        forgotten = Forgotten(session)
        kept = [
            (w, turn, n) for w, turn, n in found if words_key(turn) in w.just_said or not forgotten.holds(n.content)
        ]
    for window, _, note in kept:
        if window.day != session.today:
            note.meta["date"] = window.day
        target = session.view.find(note.supersedes) if note.supersedes and not window.shared else None
        note.supersedes = target.id if target and not target.replaced_by else None
    outcomes = store_all(session, [note for _, _, note in kept]) if kept else []
    for outcome in outcomes:
        if MASK in outcome.content and not outcome.redacted:
            outcome.redacted, outcome.reason = ["secret"], f"{outcome.reason} Redacted: a secret."
        outcome.reason = f"{outcome.reason} {remark}".strip()
    with session.write_lock():
        sources = [(window, turn, str(outcome.id)) for (window, turn, _), outcome in zip(kept, outcomes, strict=True)]
        record_sources(Seen(session.workspace.state), sources)
    return outcomes + [Outcome("skipped", reason=_FORGOTTEN)] * (len(kept) < len(found))


def _apply_rules(session: Session, windows: list[Window], remark: str) -> list[Outcome]:
    found = [
        (window, turn, note)
        for window in windows
        for turn, notes in zip(window.turns, rule_gate.judge(window.turns, window.context), strict=True)
        for note in notes
    ]
    reason = f"No lasting preference, convention, decision, lesson or outcome. {remark}".strip()
    return _keep(session, found, remark) or [Outcome("skipped", reason=reason)] * bool(windows)


def _ask_model(session: Session, window: Window) -> list[Outcome]:
    notes, rejected = model_gate.judge(session, window.turns, window.context, window.day)
    # The rules stand in where the model was overruled, and where it ignored a "remember this".
    for turn, found in zip(window.turns, rule_gate.judge(window.turns, window.context), strict=True):
        if rejected or (turn.role == "user" and rule_gate.requested(turn.text)):
            covered = [set(key_terms(note.content)) for note in notes]
            notes += [
                note for note in found if all(overlap(set(key_terms(note.content)), words) < 0.3 for words in covered)
            ]
    skipped = [Outcome("skipped", reason=f"Rejected from the model's answer: {reason}.") for reason in rejected]
    return _keep(session, [(window, _source(note, window), note) for note in notes], "") + skipped or [
        Outcome("skipped", reason="The model found nothing worth keeping.")
    ]
