"""`watch`: keeps the index and vectors warm, and lends its loaded embedder to hooks. Nothing depends on it."""

import hmac
import json
import os
import queue
import secrets
import signal
import socket
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from watchdog.events import FileSystemEvent, FileSystemEventHandler
from watchdog.observers import Observer

from ..core.errors import Conflict, MemorySkillError
from ..files.errorlog import explain
from ..files.locks import Busy, locked
from ..files.state import State
from ..memory import Memory
from ..messages import tr
from . import channel

_SETTLE_SECONDS = 0.2
_POLL_SECONDS = 30


class _Changes(FileSystemEventHandler):
    def __init__(self) -> None:
        self.seen = threading.Event()

    def on_any_event(self, event: FileSystemEvent) -> None:
        if event.event_type in ("created", "deleted", "modified", "moved"):
            self.seen.set()


def _answer_hooks(listener: socket.socket, memory: Memory, greeting: str, password: str) -> None:
    while True:
        try:
            connection, _ = listener.accept()
        except OSError:
            return
        with connection, suppress(OSError, ValueError, TypeError, AttributeError):  # a caller that left, or is no hook
            connection.sendall(f"{greeting}\n".encode())
            given, prompt = json.loads(channel.read_line(connection, time.monotonic() + channel.DEADLINE_SECONDS))
            if hmac.compare_digest(given.encode(), password.encode()):
                try:
                    closest = memory.similarities(prompt)
                except MemorySkillError as error:
                    explain("watch", error)
                    closest = {}
                connection.sendall(json.dumps(closest).encode() + b"\n")


def _follow(memory: Memory) -> None:
    changes, observer = _Changes(), Observer()
    tidier = Memory(memory.root)  # it may wait for a model, and must not hold up the hooks' queries
    observer.start()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    reported = ""
    while True:
        changes.seen.clear()
        # A checkout may replace whole folders, so the watches are set afresh. Polling covers whatever they miss.
        observer.unschedule_all()
        places = memory.locations()
        for folder in filter(os.path.isdir, places.roots + places.folders):
            with suppress(OSError, queue.Empty):  # the latter is how watchdog fails on Windows
                observer.schedule(changes, folder, recursive=folder in places.folders)
        try:
            tidier.upkeep()
            report = tr("{:,} entries are indexed.", memory.index().entries)
        except MemorySkillError as error:
            report = explain("watch", error)
        if report != reported:
            print(report, file=sys.stderr, flush=True)
            reported = report
        changes.seen.wait(_POLL_SECONDS)
        time.sleep(_SETTLE_SECONDS)


def watch_until_stopped(memory: Memory) -> None:
    state = Path(memory.locations().state)
    try:
        with locked(state / "watcher.lock", timeout=0), socket.create_server(("127.0.0.1", 0)) as listener:
            greeting, password = secrets.token_hex(16), secrets.token_hex(16)
            answering = (listener, Memory(memory.root), greeting, password)
            threading.Thread(target=_answer_hooks, args=answering, daemon=True).start()
            address = {"port": listener.getsockname()[1], "greeting": greeting, "password": password}
            State.of(state).put("watcher", {"": address})
            print(tr("Watching {}. Ctrl-C stops it.", memory.root), file=sys.stderr, flush=True)
            try:
                with suppress(KeyboardInterrupt):
                    _follow(memory)
            finally:
                State.of(state).put("watcher", {"": None})
    except Busy:
        raise Conflict(tr("`watch` is already running for {}. One is enough.", memory.root)) from None
