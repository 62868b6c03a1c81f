"""Whether unattended upkeep is due. Hooks ask on every turn, so this stays cheap."""

from __future__ import annotations

from contextlib import suppress

from ..index.queries import Catalog
from ..language.dates import ordinal
from ..markdown.encoding import decode
from ..storage.disk import read_json, write_json


def is_due(catalog: Catalog) -> bool:
    """After the interval; or, once a day, while a MEMORY.md is over its budget."""
    workspace = catalog.workspace
    if workspace.settings.auto_compact == "off" or catalog.shared or not catalog.index.totals["entries"]:
        return False
    days = ordinal(catalog.today) - ordinal(read_json(workspace.state / "upkeep.json").get("day"))
    if days == 0:
        return False
    for space in workspace.spaces:
        with suppress(OSError):
            budget = workspace.long_term_budget(space)
            size = space.long_term.stat().st_size
            if size > 4 * budget or (size > budget and len(decode(space.long_term.read_bytes())) > budget):
                return True
    return not 0 < days < workspace.settings.compact_every_days


def mark_done(catalog: Catalog) -> None:
    write_json(catalog.workspace.state / "upkeep.json", {"day": catalog.today}, sync=False)
