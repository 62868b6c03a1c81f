"""What a hook notes of a conversation for a later one: the prompt of the turn under way, and that it was resumed."""

from contextlib import suppress

from ..core import limits
from ..files import records
from ..session import Session
from ..text.secret_answers import may_be_an_answer
from ..text.secrets import masked
from .messages import opts_out
from .record import record_id

_PROMPT, _RESUMED = "prompt", "resumed"


def hold_prompt(session: Session, conversation: str, prompt: str) -> bool:
    """Keep a prompt, redacted, until its turn ends. False if it is an opt-out, which is written nowhere."""
    if not session.settings.auto_capture or records.is_off_record(record_id(conversation)):  # by a judge
        return True
    is_opt_out = opts_out(prompt, "OFF_THE_RECORD") or opts_out(prompt, "DO_NOT_REMEMBER")
    is_safe = 0 < len(prompt) <= limits.QUERY_CHARS and not is_opt_out and not may_be_an_answer(prompt)
    session.workspace.database.note(_PROMPT, {conversation: masked(prompt) if is_safe else None})
    return not is_opt_out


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
