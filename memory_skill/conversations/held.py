"""What a hook notes of a conversation for a later one: the prompt of the turn under way, and that it was resumed."""

from contextlib import suppress

from ..core import limits
from ..files import records
from ..session import Session
from ..text.prose import may_opt_out
from .record import record_id

_PROMPT, _RESUMED = "prompt", "resumed"


def is_opt_out(prompt: str) -> bool:
    if not may_opt_out(prompt):
        return False
    from .messages import opts_out  # few prompts come this far

    return opts_out(prompt, "OFF_THE_RECORD") or opts_out(prompt, "DO_NOT_REMEMBER")


def is_unrecorded(conversation: str, prompt: str = "") -> bool:
    """Whether a prompt is an opt-out, or its conversation is off the record. A sub-agent's is if its parent's is."""
    names = {conversation, conversation.partition("/")[0]} - {""}
    return any(map(records.is_off_record, [*names, *map(record_id, names)])) or is_opt_out(prompt)


def _redacted(prompt: str) -> str | None:
    """None for a prompt that is too long, or may be the password that the turn before asked for."""
    from ..text.secret_answers import may_be_an_answer  # most hosts have a transcript, and never come here
    from ..text.secrets import masked

    return masked(prompt) if 0 < len(prompt) <= limits.QUERY_CHARS and not may_be_an_answer(prompt) else None


def note_prompt(session: Session, conversation: str, prompt: str, has_transcript: bool) -> bool:
    """Keep a prompt until its turn ends, unless a transcript does. False for an opt-out, which is written nowhere."""
    if not session.settings.auto_capture:
        return True
    is_withheld = is_opt_out(prompt)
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
