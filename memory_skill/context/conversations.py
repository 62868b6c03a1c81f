"""Which entries each conversation has been given."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..index.queries import Catalog
from ..storage.disk import read_json, write_json
from ..storage.registry import short_key

_KEPT_SECONDS = 30 * 86_400


def _record(catalog: Catalog, conversation: str) -> Path:
    return catalog.workspace.state / "conversations" / f"{short_key(conversation.encode(errors='replace'))}.json"


def given_to(catalog: Catalog, conversation: str) -> set[str]:
    return set(read_json(_record(catalog, conversation)).get("given", ()))


def set_given(catalog: Catalog, conversation: str, given: Iterable[str]) -> None:
    with suppress(OSError):  # at worst an entry is given twice
        write_json(_record(catalog, conversation), {"given": sorted(given)}, sync=False)


def prompt_file(catalog: Catalog, conversation: str) -> Path:
    """Holds a turn's redacted prompt until the turn ends, for hosts whose transcript lags or is missing."""
    return _record(catalog, conversation).with_suffix(".prompt.json")


def start_conversation(catalog: Catalog, conversation: str, given: Iterable[str]) -> None:
    """Begin again from what the brief gave: after a compaction the host has dropped the rest."""
    record = _record(catalog, conversation)
    set_given(catalog, conversation, given)
    with suppress(OSError):
        for other in os.scandir(record.parent):
            if other.stat().st_mtime < time.time() - _KEPT_SECONDS:
                os.unlink(other.path)
