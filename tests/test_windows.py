"""What Windows does otherwise. What holds everywhere runs everywhere; `tests/wine.sh` runs the rest."""

import ctypes
import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from itertools import count

import pytest

from memory_skill import StorageError
from memory_skill.files.locks import Busy, locked
from memory_skill.git.run import Git
from support.crashing import BROKEN, FINISHED
from support.fake_clients import write_program
from support.project import COMMAND, REPOSITORY, TODAY, contents, eventually, files_holding, lift_all, said
from support.server import HANG

on_windows = pytest.mark.skipif(os.name != "nt", reason="only Windows does this")
HIDDEN = getattr(subprocess, "CREATE_NO_WINDOW", 0)  # as hosts start hooks
RULE = "以后提交信息都用中文写"


def python(script, *words, **options):
    return subprocess.Popen([sys.executable, "-c", script, *map(str, words)], stdout=subprocess.PIPE, **options)


@pytest.mark.parametrize("name", ["write.lock", "."], ids=["file", "folder"])
def test_a_lock_keeps_others_out_until_its_holder_dies(tmp_path, name):
    script = """import pathlib, sys, time, memory_skill.files.locks as locks
with locks.locked(pathlib.Path(sys.argv[1])): print(flush=True), time.sleep(600)"""
    with locked(tmp_path / name):
        pass
    with python(script, tmp_path / name) as holder:
        try:
            assert holder.stdout.readline()
            with pytest.raises(Busy), locked(tmp_path / name, timeout=0):
                pass
        finally:
            holder.kill()
    with locked(tmp_path / name):
        pass


@on_windows
def test_writers_with_different_homes_lose_nothing(project, memory, tmp_path):
    script = "import sys, memory_skill\nfor n in range(15): memory_skill.Memory().store(f'Note {sys.argv[1]}-{n}')"
    homes = [{**os.environ, "MEMORY_SKILL_HOME": str(tmp_path / f"home{n}")} for n in range(3)]
    writers = [python(script, n, cwd=project.root, env=variables) for n, variables in enumerate(homes)]
    assert [(writer.communicate(), writer.returncode)[1] for writer in writers] == [0] * 3
    assert sorted(contents(memory)) == sorted(f"Note {writer}-{n}" for writer in range(3) for n in range(15))


@on_windows
def test_a_kill_at_any_write_step_leaves_all_or_nothing(new_project):
    """As in test_faults.py, which forks."""
    script = """import sys; sys.path.append(sys.argv[1])
import memory_skill, support.crashing as crashing
hide = lambda: memory_skill.Memory().update(sys.argv[3], visibility="private")
sys.exit(crashing.run_here(int(sys.argv[2]), crashing.kill, hide))"""
    for step in count():
        project = new_project(f"shop{step}")
        project.write("MEMORY.md", "- Beta\n")
        with project.open() as memory:
            entry = memory.store("Alpha", long_term=True).id
            with python(script, REPOSITORY / "tests", step, entry, cwd=project.root) as child:
                assert child.wait() != BROKEN
            assert sorted(contents(memory)) == ["Alpha", "Beta"]
            assert len([name for name in files_holding(project.root, "Alpha") if name.endswith(".md")]) == 1
            if child.returncode == FINISHED:
                assert (memory.fetch(entry).visibility, step > 3) == ("private", True)
                break


@pytest.mark.parametrize("action", ["replace", "delete"])
def test_a_change_waits_for_a_reader_to_close_the_file(project, memory, monkeypatch, action):
    memory.store("Alpha")
    with (project.folder / f"{TODAY}.md").open("rb") as reader:
        monkeypatch.setattr("memory_skill.files.disk.time.sleep", lambda _: reader.close())
        memory.store("Beta") if action == "replace" else memory.undo()
    assert contents(memory) == (["Alpha", "Beta"] if action == "replace" else [])


@on_windows
def test_a_file_that_stays_open_is_named_and_the_change_is_finished_later(project, memory):
    with project.log(TODAY, "Alpha").open("rb"):
        with pytest.raises(StorageError, match=rf"{TODAY}\.md: .*program"):
            memory.store("Beta")
        assert (contents(memory), len(memory.notices())) == (["Alpha"], 1)
    assert contents(memory) == ["Alpha", "Beta"]


@contextmanager
def unshared(path):
    import _winapi

    handle = _winapi.CreateFile(str(path), _winapi.GENERIC_READ, 0, 0, _winapi.OPEN_EXISTING, 0, 0)
    yield
    _winapi.CloseHandle(handle)


@on_windows
def test_a_file_that_another_program_held_is_read_once_it_is_free(project, memory):
    memory.store("Always tag releases")
    lift_all(memory)
    before = contents(memory)
    path = project.write("MEMORY.md", project.read("MEMORY.md") + "- Typed\n")
    with unshared(path):
        assert "cannot be read" in memory.check().problems[0]["message"]
    assert sorted(contents(memory)) == sorted([*before, "Typed"])


def test_a_purge_and_a_rebuild_reach_an_index_that_a_server_has_open(project, memory, tmp_path):
    secret = memory.store("The quarry gate opens with zebrafish").id
    memory.store("The ferry leaves at six")
    with project.open() as other:
        other.forget(secret, purge=True)
        assert files_holding(tmp_path / "cache", "zebrafish") == []
        assert (memory.recall("zebrafish"), contents(memory)) == ([], ["The ferry leaves at six"])
        other._session.index.db.execute("DELETE FROM postings")
        other.index(rebuild=True)
    assert len(memory.recall("ferry")) == 1


@contextmanager
def job_that_ends_its_processes(may_leave):
    """What editors and terminals put around a command. Gives the function that puts a process in."""
    kernel, limits = ctypes.WinDLL("kernel32"), (ctypes.c_uint32 * 36)()
    job, limits[4] = kernel.CreateJobObjectW(None, None), 0x2000 | 0x800 * may_leave
    assert kernel.SetInformationJobObject(job, 9, limits, ctypes.sizeof(limits))
    yield lambda process: kernel.AssignProcessToJobObject(job, int(process._handle))
    kernel.CloseHandle(job)


def stop(project, enter):
    event = {"hook_event_name": "SessionEnd", "session_id": "one", "messages": said(RULE, "好的")}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*COMMAND, "hook", "claude-code"], cwd=project.root, **pipes) as hook:
        assert enter(hook)
        assert hook.communicate(json.dumps(event).encode(), timeout=60) == (b"{}\n", b"")


@on_windows
def test_an_opt_out_waits_for_a_reader_to_close_the_conversation(memory, home, monkeypatch):
    memory.capture(said("The supplier is Quillfeather, I think", "OK."), "one")
    (path,) = home.rglob("c*.md")
    with path.open("rb") as reader:
        monkeypatch.setattr("memory_skill.files.disk.time.sleep", lambda _: reader.close())
        memory.capture(said("This conversation is off the record", "OK."), "one")
    assert not path.exists()


@on_windows
def test_the_worker_outlives_the_hook_and_its_job_and_leaves_the_folder_free(project, memory, model):
    model.replies = [HANG]
    with job_that_ends_its_processes(may_leave=True) as enter:
        stop(project, enter)
    eventually(lambda: model.requests)
    assert project.root.rename(project.root.with_name("renamed")).is_dir()


@on_windows
def test_the_worker_starts_in_a_job_that_it_may_not_leave(project, memory):
    with job_that_ends_its_processes(may_leave=False) as enter:
        stop(project, enter)
        assert eventually(lambda: contents(memory)) == [RULE]


@on_windows
def test_a_git_that_the_repository_brought_is_not_run(project, memory, tmp_path, monkeypatch):
    project.commit()
    write_program(project.root / "git", f"open({str(tmp_path / 'ran')!r}, 'w')")
    monkeypatch.chdir(project.root)
    assert Git(project.root).text("log", "--format=%s") == "Work"
    assert not (tmp_path / "ran").exists()


def test_pipes_carry_chinese_under_code_page_936(project, monkeypatch):
    if os.name != "nt":
        monkeypatch.setenv("PYTHONIOENCODING", "cp936")
    project.run("store", "-", stdin=f"{RULE}\r\n".encode("cp936"))
    project.run("store", "发布前先跑 ruff ✅")
    shown = project.run("list").stdout
    assert (f"{RULE}\n" in shown, "发布前先跑 ruff ✅" in shown, "\r" in shown) == (True, True, False)


@on_windows
def test_a_table_can_go_to_nul_though_that_claims_to_be_a_terminal(project, memory):
    memory.store("A note")
    assert subprocess.run([*COMMAND, "list"], cwd=project.root, stdout=subprocess.DEVNULL).returncode == 0


@on_windows
def test_a_console_shows_chinese_and_takes_colours(project, memory):
    memory.store(RULE)
    script = """import ctypes, msvcrt, os, subprocess, sys
kernel, text, mode = ctypes.windll.kernel32, ctypes.create_unicode_buffer(400), ctypes.c_ulong()
handle = msvcrt.get_osfhandle(console := os.open("CONOUT$", os.O_RDWR))
subprocess.run(sys.argv[1:], stdout=console, check=True)
kernel.ReadConsoleOutputCharacterW(handle, text, 399, 0, ctypes.byref(mode))
kernel.GetConsoleMode(handle, ctypes.byref(mode))
sys.stdout.buffer.write(f"{mode.value & 4} {text.value}".encode())"""
    shown = python(script, *COMMAND, "list", cwd=project.root, creationflags=HIDDEN).communicate()[0].decode()
    assert (shown[0], RULE in shown) == ("4", True), shown


SHELLS = {
    "cmd": lambda command: f'cmd.exe /d /s /c "{command}"',
    "pwsh": lambda command: [shutil.which("pwsh"), "-NoProfile", "-NonInteractive", "-Command", command],
    "bash": lambda command: [shutil.which("bash"), "-c", command],
}


@on_windows
@pytest.mark.parametrize("shell", SHELLS)
def test_the_installed_hook_runs_in_each_shell(new_project, tmp_path, monkeypatch, shell):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    project = new_project("Test User/我的项目")
    monkeypatch.setenv("MEMORY_SKILL_HOME", str(home := tmp_path / "张三's 记忆 (x86) & more"))
    project.run("store", RULE, "--long-term", "--global")
    project.run("install", "claude-code")
    project.run("doctor")
    monkeypatch.delenv("MEMORY_SKILL_HOME")
    settings = json.loads((project.root / ".claude/settings.local.json").read_bytes())
    command = SHELLS[shell](settings["hooks"]["SessionStart"][0]["hooks"][0]["command"])
    event = json.dumps({"hook_event_name": "SessionStart", "cwd": str(project.root)}, ensure_ascii=False)
    done = subprocess.run(command, input=event.encode(), capture_output=True, timeout=120, creationflags=HIDDEN)
    assert (home / "MEMORY.md").exists()
    assert RULE in json.loads(done.stdout.decode("cp936"))["hookSpecificOutput"]["additionalContext"], done
