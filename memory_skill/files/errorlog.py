"""The log file at a fixed place, since hosts swallow standard error."""

import errno
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from ..core.errors import InvalidInput, MemorySkillError, NotFound
from ..messages import cause, tr
from ..text.secrets import masked
from .disk import make_private_folder
from .paths import state_folder


def log_path() -> Path:
    return state_folder() / "memory-skill.log"


def log_error(context: str, error: BaseException) -> None:
    import logging
    import traceback
    from logging.handlers import RotatingFileHandler

    text = masked(f"{context}: {error}\n{''.join(traceback.format_exception(error))}".rstrip())
    with suppress(OSError):  # the caller reports the failure itself; a full disk must not hide it
        make_private_folder(log_path().parent)
        handler = RotatingFileHandler(
            log_path(), maxBytes=1_000_000, backupCount=2, encoding="utf-8", errors="backslashreplace"
        )
        handler.setFormatter(logging.Formatter("%(asctime)s ERROR %(message)s"))
        handler.handleError = lambda _: None  # type: ignore[method-assign, assignment]  # or it prints a traceback
        handler.emit(logging.makeLogRecord({"msg": text}))
        handler.close()


def errors_since(start: datetime) -> list[str]:
    lines = log_path().read_text("utf-8", "replace").splitlines() if log_path().exists() else []
    parts = (line.partition(" ERROR ") for line in lines if line[:1].isdigit())
    return [message for time, _, message in parts if message and time >= f"{start:%Y-%m-%d %H:%M}"]


def explain(context: str, error: Exception) -> str:
    """A failure as one message with its next step. It is logged too, unless it was the caller's mistake."""
    if not isinstance(error, InvalidInput | NotFound):
        log_error(context, error)
    if isinstance(error, MemorySkillError):
        return masked(str(error))
    if isinstance(error, OSError):
        is_full = error.errno == errno.ENOSPC
        advice = tr("Free some space, then try again.") if is_full else tr("Check its path and permissions.")
        return tr("Cannot use {}: {}. {}", error.filename or tr("a file"), cause(error), advice)
    return masked(
        tr("Unexpected {}: {}. See {}, or run `memory-skill doctor`.", type(error).__name__, error, log_path())
    )
