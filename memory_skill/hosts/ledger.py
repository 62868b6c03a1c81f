"""The record of what each install wrote, by which `uninstall` reverses it."""

import base64
import os
from pathlib import Path

from ..core.hosts import HOSTS
from ..files import registry
from ..files.journal import checksum
from ..files.spaces import find_root, project_space
from ..files.state import State
from ..results import Json


def former_roots(root: Path | None) -> list[Path]:
    """The places from which a project has moved."""
    return registry.former_roots(project_space(root)) if root else []


def read_ledger(root: Path | None = None) -> Json:
    """Each file that an install wrote to, the folders that it made, and where it has served each project.

    What it has under the old paths of the project at `root` is given under the new.
    """
    ledger = {"files": {}, "folders": [], "served": {}, **(State().get("installs") or {})}
    olds = former_roots(root)

    def moved(path: str) -> str:
        old = next((old for old in olds if Path(path).is_relative_to(old)), None)
        return str(root / Path(path).relative_to(old)) if root and old else path

    for record in ledger["files"].values():
        record["users"] = [[host, moved(place)] for host, place in record["users"]]
    served = ((*key.split(" ", 1), folders) for key, folders in ledger["served"].items())
    return {
        "files": {moved(path): record for path, record in ledger["files"].items()},
        "folders": list(map(moved, ledger["folders"])),
        "served": {f"{host} {moved(place)}": list(map(moved, folders)) for host, place, folders in served},
    }


def created_files(ledger: Json) -> set[str]:
    return {path for path, record in ledger["files"].items() if record["original"] is None}


def installed_hosts(project: str | os.PathLike[str] | None, for_user: bool) -> list[str]:
    root = None if for_user else find_root(project)
    users = [user for record in read_ledger(root)["files"].values() for user in record["users"]]
    return [host for host in HOSTS if [host, str(root)] in users]


def record_write(
    ledger: Json, path: Path, before: bytes | None, after: bytes | None, user: list[str], removing: bool
) -> None:
    """Note a write in the ledger, so that `uninstall` gives back a file's very bytes if nobody else has touched it."""
    original = None if before is None else base64.b64encode(before).decode()
    first: Json = {"original": original, "written": checksum(before) if before != after else "", "users": []}
    record = ledger["files"].setdefault(str(path), first)
    record["written"] = checksum(after) if record["written"] == checksum(before) else ""
    record["users"] = [other for other in record["users"] if other != user] + ([] if removing else [user])
    if not record["users"]:
        del ledger["files"][str(path)]
