"""The detached process that does a hook's slow work: capture, the first index, and upkeep."""

from __future__ import annotations

import json
import sys

from ..core.injection import strip_injected
from ..core.results import Json
from ..core.secrets import masked
from ..memory import Memory
from ..storage.errorlog import explain
from . import status
from .transcripts import read_transcript


def messages_of(job: Json) -> list[Json]:
    """The transcript, and the last turn from the event itself where the transcript lags."""
    messages = read_transcript(job.get("transcript", ""))
    written = {masked(strip_injected(message["content"])) for message in messages[-50:]}
    last = [("user", job.get("prompt", "")), ("assistant", job.get("closing", ""))]
    return messages + [
        {"role": role, "content": text} for role, text in last if text and masked(strip_injected(text)) not in written
    ]


def work(job: Json) -> None:
    try:
        memory = Memory(job["root"], host=job["host"], agent=job["host"])
        memory.catalog.unattended = True
        outcomes = []
        if job.get("flush"):
            outcomes = memory.hand_over(messages_of(job), job["conversation"])
        elif memory.catalog.workspace.settings.auto_capture and not job.get("upkeep_only"):
            outcomes = memory.capture(messages_of(job), job["conversation"])
        memory.upkeep()
        memory.index()  # leaves the index and the vectors fresh for the next prompt
        for notice in [outcome.reason for outcome in outcomes if outcome.status == "queued"] + memory.notices():
            status.note_failure(notice)
    except Exception as error:
        status.note_failure(explain("background work", error))


if __name__ == "__main__":
    work(json.load(sys.stdin))
