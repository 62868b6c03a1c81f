"""All-or-nothing changes across files.

New contents are staged beside their files, the intent is saved, and only then are files replaced. Before the intent is
saved nothing has changed; after it, the next call finishes the job.
"""

import errno
import os
import stat
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from datetime import datetime
from pathlib import Path

from ..core import limits
from ..core.entry import GLOBAL, PRIVATE_FOLDER
from ..core.errors import Conflict, StorageError
from ..messages import cause, tr
from . import disk, journal
from .buffer import Buffer, read_bytes
from .locks import locked
from .workspace import Workspace

_POLL_SECONDS = 0.005
_GRACE_SECONDS = 0.02


def _has_writer(descriptor: int) -> bool | None:
    """Whether a process has the file open for writing, or None if the system cannot tell.

    Linux refuses a read lease while any process may write to the file.
    """
    if sys.platform != "linux":
        return None
    import fcntl
    import signal

    try:
        # Should someone open the file just now, we get a signal that is ignored, and not one that would end us.
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    except BlockingIOError:
        return True
    except OSError:  # another user's file, or a file system without leases
        return None
    return False


def wait_for_writers(descriptor: int, seconds: float, grace: bool = False) -> bool:
    """Wait until no process has the file open for writing. False if one still has after this long.

    Where that is unknown, `grace` waits a moment.
    """
    deadline = time.monotonic() + seconds
    while has_writer := _has_writer(descriptor):
        if time.monotonic() > deadline:
            return False
        time.sleep(_POLL_SECONDS)
    if has_writer is None and grace:
        time.sleep(_GRACE_SECONDS)
    return True


_PATIENT_ATTEMPTS, _MOST_ATTEMPTS = 5, 200
_BRIEF_WRITE_SECONDS, _LATE_WRITE_SECONDS = 0.5, 5
_READ_ONLY = (errno.EROFS, errno.EACCES, errno.EPERM, errno.EEXIST, errno.ENOTDIR)


def _staging_name(path: Path) -> Path:
    return path.with_name(f".{path.name[:60]}.memory-skill.tmp")


class Transaction:
    """Buffers of files, saved together. The caller holds the workspace's write lock."""

    def __init__(self, workspace: Workspace, action: str, command: str) -> None:
        self.workspace = workspace
        self.action = action
        self.command = command
        self.summary = ""
        self.ids: list[str] = []
        self.extra: dict[str, object] = {}
        self.always_journaled = False
        """Whether the journal gets a record even if no file changed."""
        self.buffers: dict[Path, Buffer] = {}
        self.lock_global: Callable[[], object] = lambda: None
        """Called before a file of the global space is read."""

    def buffer(self, path: str | Path, binary: bool = False) -> Buffer:
        path = Path(path)
        if path not in self.buffers:
            scope = self.workspace.space(self.workspace.scope_of(str(path))).scope  # raises if it may not be used
            if not self.workspace.may_follow(path):
                raise Conflict(
                    tr(
                        "{} is reached through a link that leaves the memory folder. Remove the link, or set"
                        " `follow_symlinks: true` in the user's config.yaml.",
                        path,
                    )
                )
            if scope == GLOBAL:
                self.lock_global()
            self.buffers[path] = Buffer(path, scope, binary, self.workspace.subfolder(path))
        return self.buffers[path]

    def ignore_in_git(self, folder: Path) -> None:
        buffer = self.buffer(folder / ".gitignore")
        if not buffer.exists:
            buffer.set_lines(["*\n"])

    @property
    def changed(self) -> list[Buffer]:
        """Changed buffers, those that gain text first, so that moved text is never in neither place."""
        buffers = [buffer for buffer in self.buffers.values() if buffer.data != buffer.original]
        return sorted(
            buffers,
            key=lambda buffer: (buffer.path.name != ".gitignore", len(buffer.lines) < len(buffer.original_lines)),
        )

    def _new_folders(self, buffers: list[Buffer]) -> list[str]:
        """The folders that this change creates in the project, innermost first, for `undo` to remove."""
        root = self.workspace.project.root
        folders = {folder for buffer in buffers for folder in buffer.path.parents if root in folder.parents}
        return sorted((str(folder.relative_to(root)) for folder in folders if not folder.exists()), reverse=True)

    def commit(self, undoable: bool = True) -> list[Buffer]:
        buffers, workspace = self.changed, self.workspace
        if not (buffers or self.always_journaled):
            return []
        for buffer in buffers:
            buffer.require_faithful()
        changes = [journal.describe(buffer, workspace.project.root) for buffer in buffers]
        record = {
            "action": self.action,
            "command": self.command,
            "summary": self.summary,
            "ids": self.ids,
            "time": datetime.now().astimezone().isoformat(timespec="seconds"),
            "stamp": time.time_ns(),
            "changes": changes,
            "undoable": undoable,
            "folders": self._new_folders(buffers),
            **self.extra,
        }
        try:
            for buffer in buffers:
                _stage(buffer)
            if workspace.can_keep_state:
                disk.write_json(workspace.intent_file, record)
        except OSError:
            for buffer in buffers:
                with suppress(OSError):
                    _staging_name(Path(os.path.realpath(buffer.path))).unlink(missing_ok=True)
            raise
        for buffer, change in zip(buffers, changes, strict=True):
            _install(buffer, change)
        if workspace.can_keep_state:
            _move_intent_to_journal(workspace, undoable)
        return buffers


def _stage(buffer: Buffer) -> None:
    target, data = Path(os.path.realpath(buffer.path)), buffer.data
    mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else None
    if mode is not None and not mode & stat.S_IWUSR:
        raise PermissionError(errno.EACCES, tr("The file is read-only"), str(target))
    if data is None:
        return
    for private in (folder for folder in target.parents if folder.name == PRIVATE_FOLDER):
        private.mkdir(mode=0o700, parents=True, exist_ok=True)
        mode = 0o600
    target.parent.mkdir(parents=True, exist_ok=True)
    disk.stage(_staging_name(target), data, 0o666 if mode is None else mode)
    if mode is not None:
        os.chmod(_staging_name(target), mode)


def _overwrite(target: Path, data: bytes) -> bytes:
    """Write into the file itself, and return what it held. The staged copy stays until that is done."""
    with target.open("r+b", buffering=0) as file:
        held = file.read()
        file.seek(0)
        file.write(data)
        if len(data) < len(held):
            file.truncate()
        os.fsync(file.fileno())
    _staging_name(target).unlink()
    return held


def _swap(buffer: Buffer) -> bytes | None:
    """Put the staged file in place, and return what the file that it replaced held in the end."""
    target = Path(os.path.realpath(buffer.path))
    with ExitStack() as stack:
        # Whoever has the old file open may still write to it. Windows does not replace an open file at all.
        old = stack.enter_context(target.open("rb")) if sys.platform != "win32" and target.exists() else None
        if old and buffer.exists and not wait_for_writers(old.fileno(), _BRIEF_WRITE_SECONDS):
            return _overwrite(target, buffer.data or b"")  # all that it writes later would go to the replaced file
        held = None if old else read_bytes(target, limits.ARTIFACT_BYTES)
        if buffer.exists:
            disk.replace(_staging_name(target), target)
        else:
            disk.remove(buffer.path)
        disk.sync_folder(target.parent)
        if old is None:
            return held
        wait_for_writers(old.fileno(), _LATE_WRITE_SECONDS, grace=True)
        return old.read()


def _replayed(change: journal.FileChange, path: Path) -> Buffer | None:
    """Stage a change on the file as it is now; None if that changes nothing."""
    buffer = Buffer(path, change["scope"], "bytes" in change)
    journal.replay(change, buffer)
    if buffer.data == buffer.original:
        _staging_name(Path(os.path.realpath(path))).unlink(missing_ok=True)
        return None
    _stage(buffer)
    return buffer


def _install(buffer: Buffer | None, change: journal.FileChange) -> None:
    """Put a staged file in place. An editor takes no lock and may save at any moment: what it wrote is kept."""
    for attempt in range(_MOST_ATTEMPTS):
        if buffer is None:
            return
        is_hurried = attempt >= _PATIENT_ATTEMPTS
        if is_hurried or read_bytes(buffer.path, limits.ARTIFACT_BYTES) == buffer.original:
            late = _swap(buffer)
            if late == buffer.original:
                return
            if is_hurried and late and buffer.exists and late.startswith(buffer.original or b""):
                # Someone appends faster than we can write, so we append too.
                with buffer.path.open("ab") as file:
                    file.write(late[len(buffer.original or b"") :])
                return
            buffer.set_data(late)
            change = journal.describe(buffer, buffer.path.parent)
        buffer = _replayed(change, buffer.path)


def _move_intent_to_journal(workspace: Workspace, undoable: bool) -> None:
    if undoable:
        journal.Journal(workspace.state / "journal").add(workspace.intent_file)
    else:
        disk.remove(workspace.intent_file)
    disk.sync_folder(workspace.state)


def _recover(workspace: Workspace, timeout: float) -> None:
    """Finish the change of a process that died. The caller holds the write lock."""
    if record := disk.read_json(workspace.intent_file):
        for change in record["changes"]:
            with global_lock(workspace, timeout) if change["scope"] == GLOBAL else nullcontext():
                _install(_replayed(change, workspace.project.root / change["path"]), change)
        _move_intent_to_journal(workspace, record["undoable"])
    else:
        workspace.intent_file.unlink(missing_ok=True)


def global_lock(workspace: Workspace, timeout: float = 60) -> AbstractContextManager[None]:
    """The lock on the global space. It is taken inside a project's lock, so two writers never wait for each other."""
    return locked(workspace.shared_state / "write.lock", timeout)


@contextmanager
def write_lock(workspace: Workspace, timeout: float) -> Iterator[None]:
    """The lock on a project's files and state."""
    try:
        with ExitStack() as stack:
            try:
                stack.enter_context(locked(workspace.state / "write.lock", timeout))
                workspace.can_keep_state = True
            except OSError as error:
                # In a sandbox only the project may be writable. Its own lock then has to do, and there is no journal.
                if error.errno not in _READ_ONLY:
                    raise
                workspace.can_keep_state = False
            if workspace.project.root.is_dir():
                # Also keeps out a process with another home, such as an agent in a container.
                stack.enter_context(locked(workspace.project.root, timeout))
            if workspace.can_keep_state and workspace.intent_file.exists():
                _recover(workspace, timeout)
            yield
    except OSError as error:
        advice = tr("Free some space or fix the permissions, then try again.")
        if error.errno == errno.EROFS:
            advice = tr("Check the permissions. In a sandbox, use the MCP tools or run this outside it.")
        elif sys.platform == "win32" and isinstance(error, PermissionError):
            advice = tr("Close any program that has it open, or fix the permissions.")
        place = error.filename2 or error.filename or tr("the memory files")
        raise StorageError(tr("Cannot write {}: {}. {}", place, cause(error), advice)) from error
