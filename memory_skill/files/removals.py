"""The ids of entries that were removed without leaving their text, so that nothing brings them back."""

from collections.abc import Iterable
from pathlib import Path

from .state import State

PURGED, WITHDRAWN = "purged", "withdrawn"
"""Purged here; or taken out of a synced space, here or elsewhere, so that no new entry may have the id."""


def removed_ids(state: Path, *kinds: str) -> set[str]:
    """`state` is the space's own folder of state."""
    return {entry_id for kind in kinds for entry_id in State.of(state).all(kind)}


def record_removed(state: Path, kind: str, ids: Iterable[str]) -> None:
    new = set(ids) - removed_ids(state, kind)
    if new:
        State.of(state).put(kind, dict.fromkeys(sorted(new), True))
