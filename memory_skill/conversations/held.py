"""What a hook notes of a conversation for a later one: the prompt of the turn under way, and that it was resumed."""

from contextlib import suppress

from ..core import limits
from ..files import records
from ..files.paths import text_key
from ..files.state import State
from ..session import Session
from ..text.prose import may_opt_out
from .record import record_id

_PROMPT, _RESUMED = "prompt", "resumed"
_OPTING_OUT = "opting-out"
"""The kind of record for a conversation whose turn under way began with an opt-out."""


def is_opt_out(prompt: str) -> bool:
    if not may_opt_out(prompt):
        return False
    from .messages import opts_out  # few prompts come this far

    return opts_out(prompt, "OFF_THE_RECORD") or opts_out(prompt, "DO_NOT_REMEMBER")


def is_unrecorded(conversation: str, prompt: str = "") -> bool:
    """Whether a conversation is off the record, or its prompt is an opt-out. A sub-agent's is if its parent's is."""
    names = {conversation, conversation.partition("/")[0]} - {""}
    is_marked = any(map(records.is_off_record, [*names, *map(record_id, names)]))
    return is_marked or is_opt_out(prompt) or any(State().get(_OPTING_OUT, text_key(name)) for name in names)


def _redacted(prompt: str) -> str | None:
    """None for a prompt that is too long, or may be the password that the turn before asked for."""
    from ..text.secret_answers import may_be_an_answer  # most hosts have a transcript, and never come here
    from ..text.secrets import masked

    return masked(prompt) if 0 < len(prompt) <= limits.QUERY_CHARS and not may_be_an_answer(prompt) else None


def note_prompt(session: Session, conversation: str, prompt: str, has_transcript: bool) -> bool:
    """Keep a prompt until its turn ends, unless a transcript does. False for an opt-out, which is written nowhere."""
    is_withheld, key = is_opt_out(prompt), text_key(conversation)
    if is_withheld or State().get(_OPTING_OUT, key):
        State().note(_OPTING_OUT, {key: is_withheld or None})
    if not session.settings.auto_capture:
        return True
    if not has_transcript and not records.is_off_record(record_id(conversation)):  # as a judge marks it
        session.workspace.database.note(_PROMPT, {conversation: None if is_withheld else _redacted(prompt)})
    return not is_withheld


def take_prompt(session: Session, conversation: str) -> str:
    with suppress(OSError):
        if prompt := session.workspace.database.get(_PROMPT, conversation):
            session.workspace.database.put(_PROMPT, {conversation: None}, durable=False)
            return str(prompt)
    return ""


def note_resumed(session: Session, conversation: str) -> None:
    session.workspace.database.note(_RESUMED, {conversation: True})


def was_resumed(session: Session, conversation: str) -> bool:
    return bool(conversation and session.workspace.database.get(_RESUMED, conversation))
