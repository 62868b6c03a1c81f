"""Prompts that only ask to go on. Most that come here ask for more, so the answer's imports wait."""

from ..results import Context
from ..session import Session
from ..text.prose import has_cue
from ..text.resuming import says_only
from .injection import Giving


def resumed(session: Session, prompt: str, conversation: str, giving: Giving) -> Context | None:
    """None for any other prompt. A bare "continue" is about the conversation under way, and needs no memory."""
    if not says_only(prompt, "work", "past"):
        return None
    if has_cue(prompt, "RESUME", "past"):
        from .unfinished import add_unfinished

        add_unfinished(session, conversation, giving, prompt)
    return giving.finish()
