"""A scratch project, used the way a person would: files, the library, the command line and git."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import pytest

from memory_skill import Memory
from memory_skill.files.paths import state_folder

COMMAND = [sys.executable, "-P", "-m", "memory_skill"]
REPOSITORY = Path(__file__).parents[2]
TODAY = "2026-06-15"


class Project:
    def __init__(self, root):
        self.root = root
        self.folder = root / ".workbuddy" / "memory"
        self.today = TODAY
        root.mkdir(parents=True, exist_ok=True)

    def open(self, **options):
        return Memory(self.root, clock=lambda: datetime.fromisoformat(f"{self.today} 10:30"), **options)

    def write(self, name, content):
        """A name that starts with `/` is below the project; any other is in the memory folder."""
        path = self.root / name[1:] if name.startswith("/") else self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def log(self, day, *bullets):
        return self.write(f"{day}.md", f"# {day}\n\n" + "".join(f"- {bullet}\n" for bullet in bullets))

    def read(self, name):
        return (self.folder / name).read_text("utf-8")

    def edit(self, name, old, new):
        assert old in self.read(name)
        self.write(name, self.read(name).replace(old, new))

    def files(self):
        return files_in(self.root)

    def run(self, *arguments, stdin="", code=0, **options):
        data = stdin if isinstance(stdin, str | bytes) else json.dumps(stdin)
        done = subprocess.run(
            [*COMMAND, *map(str, arguments)],
            input=data.encode() if isinstance(data, str) else data,
            capture_output=True,
            timeout=120,
            **{"cwd": self.root} | options,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert done.returncode == code, done.stderr
        assert "Traceback" not in done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def git(self, *arguments):
        identity = ["-c", "user.name=tester", "-c", "user.email=tester@example.com", "-c", "init.defaultBranch=main"]
        done = subprocess.run(["git", *identity, *map(str, arguments)], cwd=self.root, capture_output=True)
        if os.name == "nt" and b"is not a git command" in done.stderr:
            pytest.skip("the git that wine.sh builds lacks the commands that are shell scripts")
        assert done.returncode == 0, done.stderr
        return done.stdout.decode().rstrip()

    def commit(self, message="Work"):
        self.git("init", "-q")
        self.git("add", "--all")
        self.git("commit", "-q", "--allow-empty", "-m", message)


def files_in(folder):
    paths = [path for path in folder.rglob("*") if path.is_file() and ".git" not in path.relative_to(folder).parts]
    found = {}
    for path in paths:
        with suppress(FileNotFoundError):  # a worker's temporary file
            found[path.relative_to(folder).as_posix()] = path.read_bytes()
    return found


def files_holding(folder, text):
    forms = (text.encode(), json.dumps(text)[1:-1].encode())
    return [name for name, data in files_in(folder).items() if any(form in data for form in forms)]


def link(path, target):
    with suppress(OSError):
        path.symlink_to(target, target_is_directory=Path(target).is_dir())
    if os.name == "nt" and not path.is_symlink():
        pytest.skip("cannot make symbolic links: Wine 8 has none, and Windows asks for Developer Mode")
    assert path.is_symlink()


def is_private(path):
    """Windows has no modes: there a file inherits the home folder's permissions."""
    return path.stat().st_mode & 0o077 == 0 or os.name == "nt"


def user_config(content):
    path = state_folder() / "config.yaml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def entries(memory, **options):
    return sorted(memory.list(100_000, **options).entries, key=lambda hit: (hit.path, hit.line))


def contents(memory, **options):
    return [hit.content for hit in entries(memory, **options)]


def id_of(memory, words):
    (found,) = (hit.id for hit in entries(memory, include_history=True) if words in hit.content)
    return found


def said(*texts):
    """Messages that take turns, the user first."""
    return [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]


def eventually(condition, seconds=60):
    """Wait for another process. The limit only keeps a failure from hanging."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


def lift_all(memory):
    memory.compact(apply=True)
    memory.review("accept", all=True, kind="lift")


def transcript(path, root, messages, day="2026-06-10"):
    rows = [
        {"type": m["role"], "message": m, "sessionId": path.stem, "cwd": str(root), "timestamp": f"{day}T09:00:00"}
        for m in messages
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
    return path
