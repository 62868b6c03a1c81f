"""Nothing acknowledged is lost, and no change is half made, whatever fails."""

import builtins
import itertools
import os
import random
import shutil
import signal
import subprocess
import sys
import time
import traceback

import pytest

from memory_skill import Memory, StorageError
from support.crashing import fill_the_disk, kill, run_until
from support.project import TODAY, contents, id_of, said

OPERATIONS = {
    "store": lambda memory, a, b: memory.store("New"),
    "supersede": lambda memory, a, b: memory.store("New", supersedes=a),
    "capture": lambda memory, a, b: memory.capture(said("Never force-push to main")),
    "update": lambda memory, a, b: memory.update(a, "Changed", visibility="private"),
    "forget": lambda memory, a, b: memory.forget(a),
    "purge": lambda memory, a, b: memory.forget(a, purge=True),
    "connect": lambda memory, a, b: memory.connect(b, a, "causes"),
    "disconnect": lambda memory, a, b: memory.disconnect(a, b),
    "checkpoint": lambda memory, a, b: memory.save_context("work", "Half done"),
    "save artifact": lambda memory, a, b: memory.save_artifact("/b.bin", b"\0", memory_ids=[a]),
    "delete artifact": lambda memory, a, b: memory.delete_artifact("/a.txt"),
    "compact": lambda memory, a, b: memory.compact(apply=True),
    "review": lambda memory, a, b: memory.review("accept", all=True),
    "promote": lambda memory, a, b: memory.promote(b),
    "undo": lambda memory, a, b: memory.undo(),
    "import": lambda memory, a, b: memory.import_from(memory.root.parent / "other"),
    "init": lambda memory, a, b: Memory.init(memory.root),
}
QUICK = ("store", "purge", "undo")


@pytest.mark.parametrize("fault", [kill, fill_the_disk])
@pytest.mark.parametrize(
    "operation", [pytest.param(name, marks=() if name in QUICK else pytest.mark.e2e) for name in OPERATIONS]
)
def test_a_fault_at_any_write_step_leaves_all_or_nothing(new_project, tmp_path, monkeypatch, operation, fault):
    def attempt(step):
        home = tmp_path.resolve() / str(step) / "home"
        monkeypatch.setenv("MEMORY_SKILL_HOME", str(home))
        project = new_project(f"{step}/shop")
        new_project(f"{step}/other").log("2026-03-03", "Imported")
        project.write("MEMORY.md", "- Alpha\n- Twice over\n- Twice over\n")
        project.log("2026-03-02", "Always sign commits")
        with project.open() as memory:
            a, b = id_of(memory, "Alpha"), id_of(memory, "sign")
            memory.connect(a, b, "supports")
            memory.save_artifact("/a.txt", "text", memory_ids=[b])
            memory.compact()

        def state():
            files = {name: data for name, data in project.files().items() if not name.endswith(".tmp")}
            return files, [path.read_bytes() for path in home.glob("MEMORY.md")]

        before = state()
        struck = run_until(step, fault, lambda: OPERATIONS[operation](project.open(), a, b))
        with project.open() as memory:
            assert memory.recall("sign commits")[0].content == "Always sign commits"
            after = state()
            assert memory.store("The next call works").status == "stored"
        return struck, before, after

    _, before, finished = attempt(10_000)
    assert before != finished
    for step in itertools.count():
        struck, _, after = attempt(step)
        assert after in (before, finished), f"step {step}"
        if not struck:
            break
    assert step > 3


def test_recovery_keeps_what_a_person_typed_after_the_crash(new_project):
    for step in itertools.count():
        project = new_project(f"shop{step}")
        project.write("MEMORY.md", "- Alpha\n- ~~Beta~~\n")
        struck = run_until(step, kill, lambda project=project: project.open().compact(apply=True))
        project.write("MEMORY.md", project.read("MEMORY.md") + "- Typed\n")
        assert sorted(contents(project.open(), include_history=True)) == ["Alpha", "Typed", "~~Beta~~"]
        if not struck:
            break


def test_a_turn_survives_a_kill_while_the_model_thinks(project, memory):
    run_until(-1, kill, lambda: project.open(model=lambda _: kill()).capture(said("Never force-push to main")))
    assert [outcome.content for outcome in memory.capture([])] == ["Never force-push to main"]


def test_eight_processes_store_twenty_notes_each(project, memory):
    script = "import sys, memory_skill\nfor n in range(20): memory_skill.Memory().store(f'Note {sys.argv[1]}-{n}')"
    writers = [subprocess.Popen([sys.executable, "-c", script, str(n)], cwd=project.root) for n in range(8)]
    assert [writer.wait() for writer in writers] == [0] * 8
    assert sorted(contents(memory)) == sorted(f"Note {writer}-{n}" for writer in range(8) for n in range(20))


@pytest.mark.skipif(os.name == "nt", reason="Windows has no fork")
@pytest.mark.parametrize("kills", [100, pytest.param(1000, marks=pytest.mark.e2e)])
def test_sixteen_writers_and_many_kills_lose_nothing(project, tmp_path, kills):
    rng, names = random.Random(7), itertools.count()
    receipts = os.open(tmp_path / "receipts", os.O_WRONLY | os.O_CREAT | os.O_APPEND)

    def start():
        name = next(names)
        if child := os.fork():
            return child
        try:
            memory = project.open()
            for n in itertools.count():
                stored = memory.store(f"Writer {name} note {n}", long_term=n % 5 == 4)
                os.write(receipts, f"{stored.content}\n".encode())
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)

    def stop(writer):
        os.kill(writer, signal.SIGKILL)
        return os.waitstatus_to_exitcode(os.waitpid(writer, 0)[1])

    with project.open() as memory:
        memory.store("Writer 0 note 0")  # so that the children start with everything imported
    writers = [start() for _ in range(16)]
    try:
        for _ in range(kills):
            time.sleep(rng.random() * 0.08)
            assert stop(writers.pop(rng.randrange(16))) == -signal.SIGKILL
            writers.append(start())
    finally:
        for writer in writers:
            stop(writer)
        os.close(receipts)
    acknowledged, stored = (tmp_path / "receipts").read_text("utf-8").splitlines(), contents(project.open())
    assert set() < set(acknowledged) <= set(stored)
    assert len(stored) == len(set(stored))
    assert project.open().check().problems == []


def test_a_read_only_folder_can_be_read_and_refuses_writes_clearly(project, memory, monkeypatch):
    project.log("2026-03-02", "A note")
    before = project.files()

    # Permissions do not bind root, so the system's refusal is played here.
    def refusing(call):
        def guarded(path, mode="r", *arguments, **options):
            writes = set(mode) & set("wxa") if isinstance(mode, str) else mode & (os.O_WRONLY | os.O_RDWR)
            if writes and str(path).startswith(str(project.root)):
                raise OSError(30, "Read-only file system", str(path))
            return call(path, mode, *arguments, **options)

        return guarded

    monkeypatch.setattr(os, "open", refusing(os.open))
    monkeypatch.setattr("io.open", refusing(open))
    assert "A note" in memory.load().text
    with pytest.raises(StorageError, match="permissions"):
        memory.store("Another")
    assert project.files() == before


def test_a_read_only_file_is_not_replaced(project, memory):
    project.log(TODAY, "A note").chmod(0o444)
    with pytest.raises(StorageError, match="read-only"):
        memory.store("Another")


def test_an_unwritable_cache_costs_only_speed(project, tmp_path):
    shutil.rmtree(tmp_path / "cache", ignore_errors=True)
    (tmp_path / "cache").write_text("a file in the way")
    memory = project.open()
    memory.store("A note")
    assert memory.recall("note")[0].content == "A note"
    assert "MEMORY_SKILL_CACHE" in memory.notices()[0]


def test_a_file_that_vanishes_mid_read(project, memory, monkeypatch):
    project.log("2026-03-02", "Stays")
    doomed, real_open = project.log("2026-03-03", "Goes"), open

    def vanish(path, *arguments, **options):
        if path == str(doomed):
            doomed.unlink(missing_ok=True)
        return real_open(path, *arguments, **options)

    monkeypatch.setattr(builtins, "open", vanish)
    assert contents(memory) == ["Stays"]


def test_with_only_the_project_writable_reading_and_storing_work(project, home, tmp_path, monkeypatch):
    project.write("MEMORY.md", "- Always tag releases\n")
    project.open().index()
    real_open = os.open

    def sandboxed(path, flags, *more, **options):
        if flags & (os.O_RDWR | os.O_WRONLY) and not str(path).startswith(str(project.root)):
            raise OSError(30, "Read-only file system", str(path))
        return real_open(path, flags, *more, **options)

    monkeypatch.setattr(os, "open", sandboxed)
    memory = project.open()
    assert ("Always tag releases" in memory.load().text, memory.notices()) == (True, [])
    stored = memory.store("The ferry leaves at six")
    assert "`undo` will not know of it" in memory.notices()[0]
    memory.update(stored.id, "The ferry leaves at seven")
    assert [hit.content for hit in project.open().recall("ferry")] == ["The ferry leaves at seven"]
    assert memory.capture(said("Remember that the port is 8443"))[0].status == "stored"
    with pytest.raises(StorageError, match="outside the sandbox"):
        memory.undo()
