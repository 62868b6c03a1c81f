"""The state database, and which folder a project's state belongs to."""

import os
import shutil
from datetime import date, timedelta
from pathlib import Path

import pytest

from memory_skill.files import records, registry
from memory_skill.files.disk import birth_time
from memory_skill.files.paths import cache_folder, state_folder
from memory_skill.files.state import DAMAGED, State
from memory_skill.hosts import status
from memory_skill.hosts.worker import work
from support.project import Project, contents, files_holding, is_private, said

SECRET = "The supplier is Quillfeather"


@pytest.fixture
def used(project):
    """A committed project with a change in its journal and a kept conversation."""
    project.write("MEMORY.md", "- Always tag releases\n")
    with project.open() as memory:
        memory.store("Crates ship by rail")
        memory.capture(said("Rework the ferry timetable parser", "Sundays are next."), "ferry")
    return project


def has_state(root):
    with Project(root).open() as memory:
        found = (bool(memory.history().changes), bool(memory.stats().conversations))
    assert found[0] == found[1]
    return found[0]


def in_whole_seconds(root):
    for path in [root, *root.rglob("*")]:
        os.utime(path, (int(path.stat().st_mtime),) * 2)


@pytest.mark.parametrize("is_coarse", [False, True])
def test_state_follows_a_move_by_copying_and_back(used, is_coarse):
    other = used.root.with_name("moved")
    for source, target in ((used.root, other), (other, used.root)):
        shutil.copytree(source, target)
        shutil.rmtree(source)
        if is_coarse:
            in_whole_seconds(target)
        assert has_state(target)
    assert registry.known_roots() == [used.root]


def test_a_repositorys_state_follows_a_copy_that_drops_file_times(used, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2026-06-01T10:00:00")
    used.commit()
    assert has_state(used.root)
    moved = shutil.copytree(used.root, used.root.with_name("moved"))
    for path in [moved, *moved.rglob("*")]:
        os.utime(path, (1_900_000_000,) * 2)
    shutil.move(used.root, used.root.with_name("bin"))
    assert has_state(moved)


def test_state_follows_an_older_backup_restored_in_place(used):
    backup = shutil.copytree(used.root, used.root.with_name("backup"))
    with used.open() as memory:
        memory.store("Pallets go by road", long_term=True)
    shutil.rmtree(used.root)
    assert has_state(backup.rename(used.root))


def test_a_copy_beside_the_original_starts_afresh(used):
    copy = shutil.copytree(used.root, used.root.with_name("copy"))
    assert (has_state(copy), has_state(used.root)) == (False, True)
    shutil.rmtree(used.root)
    assert not has_state(copy)


@pytest.mark.parametrize("name", ["shop", "second"])
def test_a_clone_never_inherits(used, new_project, name):
    used.commit()
    assert has_state(used.root)
    remote = new_project("remote")
    remote.git("clone", "-q", "--bare", used.root, ".")
    shutil.move(used.root, used.root.with_name("bin"))
    remote.git("clone", "-q", ".", used.root.with_name(name))
    assert not has_state(used.root.with_name(name))
    assert has_state(used.root.with_name("bin"))


def test_a_new_project_with_a_deleted_ones_path_and_inode_starts_afresh(used):
    if not birth_time(used.root):
        pytest.skip("this file system keeps no birth time")
    shutil.rmtree(used.root)
    Project(used.root).write("MEMORY.md", "- Always tag releases\n")
    (known,) = registry.known_projects()
    known.inode = used.root.stat().st_ino
    known.save()
    assert not has_state(used.root)


def test_a_second_project_from_one_template_starts_afresh(new_project):
    template = new_project("template")
    template.write("MEMORY.md", "- Always tag releases\n")
    first = Project(shutil.copytree(template.root, template.root.with_name("first")))
    with first.open() as memory:
        memory.store("Crates ship by rail")
    shutil.rmtree(first.root)
    assert not has_state(shutil.copytree(template.root, template.root.with_name("second")))


def test_without_birth_times_a_reused_inode_starts_afresh_and_a_rename_does_not(new_project, monkeypatch):
    monkeypatch.setattr(registry, "birth_time", lambda _: 0)
    template = new_project("template")
    template.write("MEMORY.md", "- Always tag releases\n")
    first = Project(shutil.copytree(template.root, template.root.with_name("first")))
    with first.open() as memory:
        memory.store("Crates ship by rail")
        memory.capture(said("Rework the ferry timetable parser", "Sundays are next."), "ferry")
    renamed = first.root.rename(first.root.with_name("renamed"))
    assert has_state(renamed)
    shutil.rmtree(renamed)
    second = shutil.copytree(template.root, template.root.with_name("second"))
    (known,) = registry.known_projects()
    known.inode = second.stat().st_ino
    known.save()
    assert not has_state(second)


def upkeep_after(project, days):
    project.write("MEMORY.md", "- Standup is at 10\n")
    project.today = str(date.today() + timedelta(days))
    with project.open(settings={"conversation_days": 1000}) as memory:
        assert memory.upkeep().ran


def test_a_deleted_projects_state_expires_after_a_grace(used, new_project, tmp_path):
    with used.open() as memory:
        memory.store(SECRET, visibility="private")
        memory.recall("ferry", conversations=True)
    shutil.rmtree(used.root)
    upkeep_after(other := new_project("other"), 170)
    assert files_holding(state_folder(), SECRET)
    upkeep_after(other, 190)
    assert files_holding(tmp_path, SECRET) + files_holding(tmp_path, "Sundays") == []
    assert registry.known_roots() == [other.root]


def test_the_grace_starts_when_an_unused_project_goes_missing(used, new_project):
    upkeep_after(other := new_project("other"), 300)
    away = used.root.rename(used.root.with_name("unplugged"))
    upkeep_after(other, 400)
    assert has_state(away.rename(used.root))


def test_a_purge_reaches_the_index_under_a_former_path(project, tmp_path):
    with project.open() as memory:
        stored = memory.store(SECRET).id
    assert files_holding(cache_folder(), SECRET)
    Project(project.root.rename(project.root.with_name("renamed"))).open().forget(stored, purge=True)
    assert files_holding(tmp_path, "Quillfeather") == []


def test_a_purge_reaches_records_of_any_kind_and_turns(memory, home):
    stored, state = memory.store(SECRET).id, State.of(Path(memory.locations().state))
    state.put("source", {stored: {"quote": "buy from them"}, "other": {"quote": "tabs, please"}})
    state.put("unheard-of", {"a": [{"deep": f"Note: {SECRET}."}], "b": {"about": stored}, "c": "stays"})
    status.note_failure(f"Could not store: {SECRET}", "worker")
    with state.writing() as connection:
        query = "INSERT INTO turns (project, conversation, id, key, role, time, status, text)"
        query += " VALUES (?, 'c', ?, '', 'user', 0, 'waiting', ?)"
        connection.executemany(query, [(state.project, "1", SECRET), (state.project, "2", "Use tabs")])
    memory.forget(stored, purge=True)
    assert (list(state.all("source")), state.all("unheard-of")) == (["other"], {"c": "stays"})
    assert state.rows("SELECT status, text FROM turns ORDER BY id") == [("removed", ""), ("waiting", "Use tabs")]
    assert files_holding(home, "Quillfeather") == []


@pytest.mark.parametrize("kept", [0, 4096])
def test_a_damaged_database_is_set_aside_and_keeps_opt_outs(used, kept):
    moved = used.root.rename(used.root.with_name("moved"))
    assert has_state(moved)
    records.mark_off_record("secret")
    data = State().path.read_bytes()
    State().path.write_bytes(data[:kept] + b"x" * (len(data) - kept))
    assert (records.is_off_record("secret"), records.is_off_record("ferry")) == (True, False)
    assert has_state(moved)
    assert "Crates ship by rail" in contents(Project(moved).open())
    assert str(state_folder() / DAMAGED) in status.take_failure("next")
    assert all(map(is_private, state_folder().glob("state.*")))


def test_while_the_marks_cannot_be_read_every_conversation_is_off_the_record(monkeypatch):
    records.mark_off_record("secret")
    monkeypatch.setattr(os, "access", lambda *_: False)
    assert records.is_off_record("another")


def test_hooks_bookkeeping_does_without_a_home(home, monkeypatch):
    (home / ".workbuddy").write_text("a file in the way")
    status.note_fired("codex")
    assert (status.owe(status.BRIEF, "one"), status.take_owed(status.BRIEF, "one")) == (False, False)
    assert status.take_failure("one") == ""
    assert (status.note_failure("It failed", "hook"), records.is_off_record("one")) == (False, False)
    monkeypatch.setenv(records.OFF_VARIABLE, "1")
    assert records.switched_off("one")


def test_a_transaction_that_fails_saves_nothing():
    def fail():
        with State().writing():
            State().put("note", {"a": 1})
            assert State().get("note", "a") == 1
            raise KeyError

    with pytest.raises(KeyError):
        fail()
    assert State().all("note") == {}


def test_without_a_home_a_hooks_worker_still_stores_an_order(project, home):
    project.write("MEMORY.md", "- Standup is at 10\n")
    (home / ".workbuddy").write_text("a file in the way")
    work({"root": str(project.root), "host": "codex", "conversation": "one", "prompt": "Remember that the port is 81"})
    assert any("port is 81" in content for content in contents(project.open()))


def test_a_purge_in_a_copy_reaches_what_the_deleted_original_left(project, tmp_path):
    with project.open() as memory:
        (stored,) = memory.capture(said(f"Remember this: {SECRET}", "Noted."), "one")
    copy = Project(shutil.copytree(project.root, project.root.with_name("copy")))
    assert not has_state(copy.root)
    shutil.rmtree(project.root)
    copy.open().forget(stored.id, purge=True)
    assert files_holding(tmp_path, "Quillfeather") == []


def test_a_bare_undo_takes_a_hooks_change_rather_than_the_folder_that_it_needs(project):
    project.run("init")
    project.open(unattended=True).in_background().capture(said("Remember that crates ship by rail"), "one")
    assert "by rail" in project.open().undo().summary
