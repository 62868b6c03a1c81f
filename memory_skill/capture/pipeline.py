"""From chat messages to outcomes, such that no turn is lost and none is considered twice."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..core.errors import ModelError
from ..core.results import Outcome
from ..core.secrets import MASK
from ..core.turns import Turn, read_turns
from ..entries import placement
from ..entries.store import Note, store
from ..index.queries import Catalog
from ..language.sameness import overlap
from ..language.statements import key_terms
from ..models.chat import ChatModel
from ..storage.errorlog import log_error
from ..storage.locks import Busy, locked
from . import model_gate, rule_gate
from .queue import Queue, Seen, Window, turn_keys

MOST_ATTEMPTS = 3
MOST_WAITING = 200
_CONTEXT_TURNS = 2


def capture(catalog: Catalog, messages: object, conversation: str = "", flush: bool = False) -> list[Outcome]:
    """With `flush`, what the model cannot take now goes through the rules at once."""
    turns, model = read_turns(messages), model_gate.chat_model(catalog)
    queue, waiting = Queue(catalog.workspace.state), []
    with catalog.workspace.write_lock():
        catalog.refresh()
        seen, keys = Seen(catalog.workspace.state), turn_keys(turns, conversation)
        windows, outcomes = _windows(catalog, turns, keys, seen)
        if turns and not windows and not outcomes:
            outcomes = _already_considered(catalog, seen, keys, conversation)
        if model:
            # The turns are on disk before the model sees them, so a crash from here on loses nothing.
            waiting = [queue.add(window) for window in windows]
        else:
            outcomes += [outcome for window in windows for outcome in _apply_rules(catalog, window, "")]
        if turns:
            seen = Seen(catalog.workspace.state)
            seen.add({key: [] for key in keys if key not in seen.ids})
    if waiting or queue.files():
        outcomes += _drain(catalog, queue, model, waiting, flush)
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


def _windows(catalog: Catalog, turns: list[Turn], keys: list[str], seen: Seen) -> tuple[list[Window], list[Outcome]]:
    withheld = withheld_turns(turns)
    # Said alone and again after its entry was forgotten, a turn is meant anew.
    anew = (
        len(turns) == 1
        and seen.ids.get(keys[0])
        and not any(not entry.state for entry in catalog.many(seen.ids[keys[0]]))
    )
    first_places = {key: n for n, key in reversed(list(enumerate(keys)))}
    new = sorted(n for key, n in first_places.items() if key not in seen.ids or anew)
    outcomes = []
    if withheld.intersection(new):
        earlier_ids = [entry_id for n in sorted(withheld) for entry_id in seen.ids.get(keys[n], ())]
        advice = f" An earlier turn is stored as {', '.join(earlier_ids)}; `forget` removes it." if earlier_ids else ""
        outcomes.append(Outcome("skipped", reason=f"The user asked for this not to be remembered.{advice}"))
    new = [n for n in new if n not in withheld]
    # Of the assistant's messages only the last before the user speaks again says what came of the work.
    new = [n for n in new if turns[n].role == "user" or n + 1 == len(turns) or turns[n + 1].role == "user"]
    size, windows = catalog.workspace.settings.capture_window, []
    for start in range(0, len(new), size):
        chosen = new[start : start + size]
        context = [turns[n] for n in range(max(chosen[0] - _CONTEXT_TURNS, 0), chosen[0]) if n not in withheld]
        windows.append(
            Window(
                [turns[n] for n in chosen],
                context,
                [keys[n] for n in chosen],
                catalog.today,
                catalog.author,
                catalog.shared,
            )
        )
    return windows, outcomes


def _already_considered(catalog: Catalog, seen: Seen, keys: list[str], conversation: str) -> list[Outcome]:
    entries = catalog.many(list(dict.fromkeys(entry_id for key in keys[-2:] for entry_id in seen.ids.get(key, ()))))
    if entries and not conversation and not catalog.shared:
        with catalog.change("store") as change:
            for entry in entries:
                placement.record_repeat(catalog, change, entry)
            change.ids, change.summary = [entry.id for entry in entries], "Seen again"
    duplicates = [
        Outcome("duplicate", entry.id, entry.content, entry.path, f"Already remembered as {entry.id}.")
        for entry in entries
    ]
    return duplicates or [Outcome("skipped", reason="These messages were already considered.")]


def _drain(catalog: Catalog, queue: Queue, model: ChatModel | None, own: list[Path], flush: bool) -> list[Outcome]:
    """Work through the queue, oldest first. After one failure the model is left alone until the next call."""
    outcomes: list[Outcome] = []
    failure = ""
    try:
        with locked(catalog.workspace.state / "queue.lock", timeout=catalog.workspace.settings.llm_timeout):
            files = queue.files()
            for position, path in enumerate(files):
                if (window := queue.read(path)) is None:
                    continue
                results = None
                with _speaking_as(catalog, window):
                    if model and not failure:
                        try:
                            results = _ask_model(catalog, model, window)
                        except ModelError as error:
                            log_error("gate", error)
                            failure = str(error).rstrip(".")
                    window.attempts += 1
                    if results is None and (
                        not model or flush or window.attempts >= MOST_ATTEMPTS or len(files) - position > MOST_WAITING
                    ):
                        results = _apply_rules(
                            catalog, window, f"Judged by rules, because {failure}." if failure else ""
                        )
                if results is None:
                    queue.save(path, window)
                    results = (
                        [Outcome("queued", reason=f"Kept for a retry, because {failure}.")]
                        if path in own or not own
                        else []
                    )
                else:
                    path.unlink(missing_ok=True)
                outcomes += results if window.shared or not catalog.shared else []
    except Busy:
        return [Outcome("queued", reason="Another process is working through the queue; the next capture takes this.")]
    return outcomes or ([Outcome("queued", reason="Another process took these turns from the queue.")] if own else [])


@contextmanager
def _speaking_as(catalog: Catalog, window: Window) -> Iterator[None]:
    """A queued turn keeps the audience and author that it had when it was said."""
    before = catalog.shared, catalog.author
    catalog.shared, catalog.author = window.shared, window.author
    try:
        catalog.refresh()
        yield
    finally:
        catalog.shared, catalog.author = before


def _keep(catalog: Catalog, window: Window, notes: list[Note], remark: str) -> list[Outcome]:
    outcomes = []
    for note in notes:
        if window.day != catalog.today:
            note.meta["date"] = window.day
        catalog.refresh()
        target = catalog.find(note.supersedes) if note.supersedes and not window.shared else None
        note.supersedes = target.id if target and not target.replaced_by else None
        outcome = store(catalog, note)
        if MASK in outcome.content and not outcome.redacted:
            outcome.redacted, outcome.reason = ["secret"], f"{outcome.reason} Redacted: a secret."
        outcome.reason = f"{outcome.reason} {remark}".strip()
        outcomes.append(outcome)
    if outcomes:
        with catalog.workspace.write_lock():
            Seen(catalog.workspace.state).add({window.keys[-1]: [str(outcome.id) for outcome in outcomes]})
    return outcomes


def _apply_rules(catalog: Catalog, window: Window, remark: str) -> list[Outcome]:
    notes = [note for found in rule_gate.judge(window.turns, window.context) for note in found]
    reason = f"No lasting preference, convention, decision, lesson or outcome. {remark}".strip()
    return _keep(catalog, window, notes, remark) or [Outcome("skipped", reason=reason)]


def _ask_model(catalog: Catalog, model: ChatModel, window: Window) -> list[Outcome]:
    notes, rejected = model_gate.judge(catalog, model, window.turns, window.context, window.day)
    # The rules stand in where the model was overruled, and where it ignored a "remember this".
    for turn, found in zip(window.turns, rule_gate.judge(window.turns, window.context), strict=True):
        if rejected or (turn.role == "user" and rule_gate.requested(turn.text)):
            covered = [set(key_terms(note.content)) for note in notes]
            notes += [
                note for note in found if all(overlap(set(key_terms(note.content)), words) < 0.3 for words in covered)
            ]
    skipped = [Outcome("skipped", reason=f"Rejected from the model's answer: {reason}.") for reason in rejected]
    return _keep(catalog, window, notes, "") + skipped or [
        Outcome("skipped", reason="The model found nothing worth keeping.")
    ]
