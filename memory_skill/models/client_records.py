"""Which hosts' clients the user has allowed us to run, and for which projects. Only `install` writes this."""

import os
from pathlib import Path

from ..core.hosts import HOSTS
from ..files.registry import renames
from ..files.state import State
from ..results import Json


def read_records() -> list[Json]:
    """The records, oldest first. An empty `root` is every project; an empty `program` declines for that project."""
    listed = State().get("clients")
    records = [
        record
        for record in (listed if isinstance(listed, list) else ())
        if isinstance(record, dict) and all(isinstance(record.get(key), str) for key in ("host", "root", "program"))
    ]
    if gone := [record for record in records if record["root"] and not os.path.exists(record["root"])]:
        moved = renames()
        for record in gone:
            record["root"] = moved.get(record["root"], record["root"])
    return records


def save_records(records: list[Json]) -> None:
    if records != read_records():
        State().put("clients", {"": records})


def with_program(records: list[Json], host: str, root: Path | None, program: str | None) -> list[Json]:
    """The records with this program for a host and project. With None, its record is removed."""
    place = {"host": host, "root": str(root or "")}
    others = [record for record in records if not place.items() <= record.items()]
    if program is None:
        return others
    # The same program, for when a link on the way to its folder has gone.
    resolved = str(Path(program).parent.resolve() / Path(program).name) if program else ""
    return [*others, {**place, "program": program, "resolved": resolved}]


def chosen(records: list[Json], host: str, root: Path | None) -> Json | None:
    """The last record that holds for this project. Without a host's name, any host's will do."""
    own = {record["host"] for record in records if record["root"] == str(root)}
    for record in reversed(records):
        name = record["host"]
        holds = host in ("", name) and record["root"] == (str(root) if name in own else "")
        if holds and name in HOSTS and HOSTS[name].client and os.path.isabs(record["program"]):
            return record
    return None
