"""The ids of entries that were removed without leaving their text, so that nothing brings them back."""

from collections.abc import Iterable
from pathlib import Path

from .disk import read_json, write_json

PURGED, WITHDRAWN = "purged", "withdrawn"
"""Purged here; or taken out of a synced space, here or elsewhere, so that no new entry may have the id."""


def removed_ids(state: Path, *kinds: str) -> set[str]:
    """`state` is the space's own folder of state."""
    known = read_json(state / "removed.json")
    return {entry_id for kind in kinds for entry_id in known.get(kind, ())}


def record_removed(state: Path, kind: str, ids: Iterable[str]) -> None:
    """The caller holds the space's lock."""
    known = read_json(state / "removed.json")
    if new := set(ids).difference(known.get(kind, ())):
        write_json(state / "removed.json", known | {kind: sorted(new.union(known.get(kind, ())))})
