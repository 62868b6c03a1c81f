"""Which agent a conversation was really held with, since only that agent's client may be sent it."""

import itertools
import json
import os
import re
from contextlib import suppress
from pathlib import Path

from ..core.errors import ModelError
from ..core.hosts import CLAUDE_CODE, CODEX, host_home
from ..models.client_logins import login_of
from ..results import Json

_FIRST_ROWS = 50
_OTHER = "other"
# The programs that also run the hooks in Claude Code's settings, by the folders that hold their transcripts.
_GUESTS = {
    ".copilot": "copilot",
    "session-state": "copilot",
    "workspacestorage": "vscode",
    "github.copilot-chat": "vscode",
    ".cursor": "cursor",
    "agent-transcripts": "cursor",
}
_OPENAI_MODEL = r"(?:gpt-|o)\d|codex-"


def _first_rows(transcript: str) -> list[Json]:
    rows = []
    with suppress(OSError, ValueError), open(transcript, encoding="utf-8-sig", errors="replace") as file:
        for line in itertools.islice(file, _FIRST_ROWS):
            with suppress(ValueError, RecursionError):
                rows.append(json.loads(line))
    return [row for row in rows if isinstance(row, dict)]


def _in_claudes_hooks(transcript: str, fields: list[str]) -> str:
    if transcript and Path(transcript).resolve().is_relative_to(host_home(CLAUDE_CODE).resolve()):
        return CLAUDE_CODE.name
    for folder in re.split(r"[/\\]", transcript.lower()):
        if folder in _GUESTS:
            return _GUESTS[folder]
    if "cursor_version" in fields:
        return "cursor"
    rows = _first_rows(transcript)
    if rows:
        is_own = any(row.get("type") in ("user", "assistant") or "sessionId" in row for row in rows)
    else:
        is_own = "timestamp" not in fields  # Copilot and VS Code date their events
    return CLAUDE_CODE.name if is_own else _OTHER


def _has_codexs_usual_provider(transcript: str, model: str) -> bool:
    """Whether the conversation used the provider that our call would get. `codex --oss` or a profile may not."""
    try:
        login = login_of(CODEX)
    except ModelError:  # our call fails in the same way, and says why
        return True
    for row in _first_rows(transcript):
        about = row.get("payload") if row.get("type") == "session_meta" else None
        if isinstance(about, dict) and about.get("model_provider"):
            if about["model_provider"] != (login.provider or "openai"):
                return False
            if login.provider:
                return True
    # A resumed conversation may have changed its provider, so the model is looked at too.
    return model in ("", login.own_model) or (not login.provider and bool(re.match(_OPENAI_MODEL, model)))


def agent_of(job: Json) -> str:
    """The name under which a hook's turns are kept. Only a host's own name gets them to its client."""
    host: str = job["host"]
    signs = job.get("signs", {})
    transcript = os.path.expanduser(signs.get("transcript", ""))
    if host == CLAUDE_CODE.name:
        return _in_claudes_hooks(transcript, signs.get("fields", []))
    if host == CODEX.name and not _has_codexs_usual_provider(transcript, signs.get("model", "")):
        return f"{host}-{_OTHER}"
    return host
