"""Every change to what the home holds: the database's schema, and the conversion of the files of formats 1 and 2.

A file is converted when it is found, exactly once, and then deleted. To convert another kind, write a function that
takes a `Target` and the file, and add it to `HOME_FILES` or `SPACE_FILES`.
"""

import json
import os
import sqlite3
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from ..core.entry import digest, key_of_turn
from ..core.vocabulary import PROPOSAL_KINDS
from .disk import read_json, stamp_of
from .paths import path_key

MACHINE = ""
"""In place of a project's id, for the global space and for what belongs to no project."""

SCHEMA = (
    """
    CREATE TABLE records (
        project TEXT NOT NULL, kind TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, time REAL NOT NULL,
        PRIMARY KEY (project, kind, key)
    );
    CREATE INDEX records_by_kind ON records (kind, key);
    CREATE TABLE turns (
        number INTEGER PRIMARY KEY AUTOINCREMENT, project TEXT NOT NULL, conversation TEXT NOT NULL, id TEXT NOT NULL,
        key TEXT NOT NULL, role TEXT NOT NULL, time REAL NOT NULL, status TEXT NOT NULL, text TEXT NOT NULL DEFAULT '',
        speaker TEXT NOT NULL DEFAULT '{}', stamp REAL NOT NULL DEFAULT 0, fresh INTEGER NOT NULL DEFAULT 0,
        ended INTEGER NOT NULL DEFAULT 0, attempts INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX turns_by_conversation ON turns (project, conversation);
    CREATE INDEX turns_by_key ON turns (project, key);
    CREATE INDEX turns_by_id ON turns (project, id);
    CREATE INDEX turns_by_status ON turns (project, status)
    """,
    "ALTER TABLE turns ADD COLUMN work TEXT NOT NULL DEFAULT ''",
)
"""A step for each version. A released step never changes."""


def version_of(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def update_schema(connection: sqlite3.Connection) -> None:
    for version in range(version_of(connection), len(SCHEMA)):
        for statement in SCHEMA[version].split(";"):
            connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {version + 1}")


class Target:
    """One project's rows, inside a transaction."""

    def __init__(self, connection: sqlite3.Connection, project: str) -> None:
        self.connection, self.project = connection, project

    def put(self, kind: str, values: Mapping[str, Any]) -> None:
        """Save records by key. A value of None deletes one."""
        for key, value in values.items():
            place = (self.project, kind, key)
            if value is None:
                self.connection.execute("DELETE FROM records WHERE project = ? AND kind = ? AND key = ?", place)
            else:
                text = json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace").decode()
                self.connection.execute("REPLACE INTO records VALUES (?, ?, ?, ?, ?)", (*place, text, time.time()))


Converter = Callable[[Target, Path], None]


def _whole(kind: str) -> Converter:
    """The file becomes the one record of its kind."""
    return lambda target, file: target.put(kind, {"": read_json(file) or None})


def _by_key(kind: str) -> Converter:
    """Each key of the file becomes a record."""
    return lambda target, file: target.put(kind, read_json(file))


def _by_name(kind: str) -> Converter:
    """The file becomes a record under its name."""
    return lambda target, file: target.put(kind, {file.stem: read_json(file) or None})


def _mark(kind: str) -> Converter:
    """An empty file becomes a record of its time, under its name."""
    return lambda target, file: target.put(kind, {file.stem: file.stat().st_mtime})


def _field(kind: str, name: str) -> Converter:
    """One field of the file becomes the one record of its kind."""
    return lambda target, file: target.put(kind, {"": read_json(file).get(name)})


def _injections(target: Target, file: Path) -> None:
    listed = read_json(file).get("injections")
    target.put(
        "injections", {f"{n:020}": each for n, each in enumerate(listed[::-1] if isinstance(listed, list) else (), 1)}
    )


def _drop(target: Target, file: Path) -> None:
    """Convert nothing: the file holds nothing that outlasts a process."""


def _project(target: Target, file: Path) -> None:
    old = read_json(file)
    project = Target(target.connection, old["id"])
    inode = int(file.stem.rpartition("-")[2])
    record = {"root": old["root"], "inode": inode, "former_roots": old.get("former_roots", [])}
    project.put("project", {path_key(Path(old["root"])): record})
    project.put("file-times", {"": {"first": list(old["witnesses"].items()), "later": []}})


def _decisions(target: Target, file: Path) -> None:
    for key, verdict in read_json(file).items():
        project, _, proposal = key.rpartition("/")
        Target(target.connection, project).put("decision", {proposal: verdict})


def _removed(target: Target, file: Path) -> None:
    for kind in ("purged", "withdrawn"):
        target.put(kind, dict.fromkeys(read_json(file).get(kind, ()), True))


def _read(target: Target, file: Path) -> None:
    old = read_json(file)
    target.put("read", dict.fromkeys(old.get("read", ()), True))
    target.put("handed-out", {"": old.get("out")})


def _proposals(target: Target, file: Path) -> None:
    old = read_json(file).items()
    target.put("proposal", {key: p for key, p in old if isinstance(p, dict) and p.get("kind") in PROPOSAL_KINDS})


def _given(target: Target, file: Path) -> None:
    target.put("given", {file.stem: read_json(file).get("given")})


def _queued_turns(target: Target, file: Path) -> None:
    """A window of the queue becomes turns that wait. Format 1 gave it neither a conversation nor a time."""
    old = read_json(file)
    name = old.get("conversation") or "c" + digest("conversation", file.stem)
    said_at = old.get("time") or datetime.fromisoformat(old["day"]).timestamp()
    speaker = json.dumps({"author": old["author"], "provider": old.get("provider"), "shared": old["shared"]})
    marks = (said_at, said_at, speaker, old.get("ended", False), old.get("attempts", 0))
    target.connection.executemany(
        """INSERT INTO turns (project, conversation, id, key, role, text, time, stamp, speaker, ended, attempts, status)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 'waiting')""",
        [
            (target.project, name, f"{name}-{key[:6]}", key_of_turn(role, text), role, text, *marks)
            for (role, text), key in zip(old["turns"], old["keys"], strict=True)
        ],
    )


def _seen_turns(target: Target, file: Path) -> None:
    """Mark as removed the turns that gave an entry or were removed, so that they are not read again."""
    lines = map(str.split, file.read_text("ascii", "ignore").splitlines())
    target.connection.executemany(
        """INSERT INTO turns (project, conversation, id, key, role, time, status)
        VALUES (?, '', ?, ?, 'user', 0, 'removed')""",
        [(target.project, f"-{parts[0]}", parts[0]) for parts in lines if len(parts) > 1],
    )


HOME_FILES: dict[str, Converter] = {
    "projects/*.json": _project,
    "state/decided.json": _decisions,
    "state/decided.lock": _drop,
    "off-record/[!.]*": _mark("off-record"),
    "openclaw-sessions/*.json": _by_name("openclaw-sessions"),
    "hooks/*.fired": _mark("fired"),
    "hooks/*.owed": _mark("owed-brief"),
    "hooks/*.read": _by_name("transcript-read"),
    "hooks/failure.json": _whole("failure"),
    "hooks/failure.shown": _whole("failure-shown"),
    "clients.json": _field("clients", "clients"),
    "installs.json": _whole("installs"),
    "model-use.json": _whole("model-use"),
    "model-use.lock": _drop,
}
"""Below the home's `memory-skill/`."""

SPACE_FILES: dict[str, Converter] = {
    "removed.json": _removed,
    "injected.json": _injections,
    f"conversations/{'[0-9a-f]' * 16}.json": _given,
    "conversations/system-*.json": _by_name("system-context"),
    "findings.json": _by_key("findings"),
    "first-seen.json": _whole("first-seen"),
    "read.json": _read,
    "upkeep.json": _field("upkeep", "day"),
    "proposals.json": _proposals,
    "sync.json": _whole("remote"),
    "sync/*.json": _by_name("last-sync"),
    "watcher.json": _drop,
    "queue/[0-9]*.json": _queued_turns,
    "queue.lock": _drop,
    "seen.txt": _seen_turns,
    "conversations/*.prompt.json": _drop,
}
"""In a project's folder of state; the global space has its own beside `HOME_FILES`."""


OldFile = tuple[Path, str, Converter]
"""A file, the project that it belongs to, and its converter."""


def _names_in(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _found_in(folder: str, project: str, table: Mapping[str, Converter]) -> list[OldFile]:
    """The files that fit the table. Every connection looks, so this lists few folders and builds no paths in vain."""
    names, found = _names_in(folder), []
    for pattern, converter in table.items():
        first, _, rest = pattern.partition("/")
        if first in names and ("*" in rest or "[" in rest or os.path.exists(f"{folder}/{pattern}")):
            found += [(path, project, converter) for path in sorted(Path(folder).glob(pattern))]
    return found


def old_files(home: Path, project: str) -> list[OldFile]:
    """The files that wait to be converted: the machine's, and this project's."""
    own = _found_in(f"{home}/state/{project}", project, SPACE_FILES) if project else []
    return _found_in(str(home), MACHINE, HOME_FILES | SPACE_FILES) + own


def convert(connection: sqlite3.Connection, files: list[OldFile]) -> None:
    """Copy the files into the database. A file that a crash kept from being deleted is known by its stamp."""
    done = {value for (value,) in connection.execute("SELECT value FROM records WHERE kind = 'converted'")}
    for path, project, converter in files:
        stamp = stamp_of(str(path))
        name = path_key(path)
        if stamp and json.dumps([name, stamp]) not in done:
            with suppress(KeyError, TypeError, ValueError, AttributeError):  # a damaged file counted as empty then too
                converter(Target(connection, project), path)
            Target(connection, MACHINE).put("converted", {name: [name, stamp]})


def delete_converted(connection: sqlite3.Connection, files: list[OldFile]) -> None:
    """Delete the files, once their conversion is committed."""
    for path, project, _ in files:
        path.unlink(missing_ok=True)
        Target(connection, MACHINE).put("converted", {path_key(path): None})
        if path.parent.name not in ("state", project):  # a writer may be about to use those
            with suppress(OSError):  # it holds more
                path.parent.rmdir()
