"""Commits, branches and `sync`, with real repositories and a bare remote."""

import pytest

from memory_skill import InvalidInput, Memory, MemorySkillError
from support.project import TODAY, contents, user_config


def test_commits_hold_memory_only_and_leave_staged_work_and_hooks_alone(project, memory):
    project.commit()
    project.write("/.git/hooks/pre-commit", "#!/bin/sh\nexit 1\n").chmod(0o755)
    project.write("/app.py", "pass\n")
    project.git("add", "app.py")
    user_config("git_commit: true\n")
    memory.store("Use poetry")
    memory.store("My own note", visibility="private")
    shown = project.git("show", "--name-only", "--format=%s").split("\n")
    assert shown == ["memory: Remember: Use poetry", "", f".workbuddy/memory/{TODAY}.md"]
    project.today = "2026-08-01"
    memory.compact(apply=True)
    assert (project.git("status", "--short"), memory.notices()) == ("A  app.py", [])


def test_compact_to_a_branch_leaves_the_work_tree(project, memory):
    project.write("MEMORY.md", "- Use poetry, not pip\n- Use poetry, not pip\n")
    project.commit()
    memory.compact(branch="tidy")
    assert project.git("status", "--short", "--branch") == "## main"
    assert project.git("show", "tidy:.workbuddy/memory/MEMORY.md") == "- Use poetry, not pip"
    with pytest.raises(InvalidInput, match="taken"):
        memory.compact(branch="tidy")


def test_plain_git_merges_two_appends_to_one_day(project, memory):
    Memory.init(project.root)
    project.commit()
    for branch in ("left", "right"):
        project.git("checkout", "-q", "-b", branch, "main")
        memory.store(f"Noted on the {branch}")
        project.commit()
    project.git("merge", "-q", "left")
    assert sorted(contents(memory)) == ["Noted on the left", "Noted on the right"]


@pytest.fixture
def remote(new_project):
    bare = new_project("remote.git")
    bare.git("init", "-q", "--bare")
    return bare


@pytest.fixture
def clones(new_project, remote):
    first, second = new_project("laptop"), new_project("desktop")
    first.write("MEMORY.md", "## Facts\n\n- The port is 8000\n- The logo is teal\n")
    for clone in (first, second):
        clone.open().sync(str(remote.root))
    return first, second


def exchange(first, second):
    return [clone.open().sync() for clone in (first, second, first)][1]


def test_two_clones_that_append_to_one_day_lose_nothing(clones):
    for turn in range(2):
        for clone in clones:
            clone.open().store(f"Note {turn} from the {clone.root.name}")
        assert exchange(*clones).conflicts == []
    assert clones[0].files() == clones[1].files()
    assert len(contents(clones[0].open(), date=TODAY)) == 4


def test_conflicting_edits_are_both_kept_and_flagged(clones):
    clones[0].edit("MEMORY.md", "8000", "8001")
    clones[1].edit("MEMORY.md", "8000", "8002")
    assert exchange(*clones).conflicts == ["MEMORY.md"]
    assert sorted(contents(clones[0].open())) == ["The logo is teal", "The port is 8001", "The port is 8002"]
    assert "Two machines" in clones[0].open().check().problems[0]["message"]


def test_an_edit_to_a_log_that_the_other_side_archived_survives(clones):
    clones[0].log("2026-03-02", "Old note")
    exchange(*clones)
    clones[0].open().compact(apply=True)
    clones[1].log("2026-03-02", "Old note", "Added late")
    exchange(*clones)
    assert sorted(contents(clones[0].open(), date="2026-03-02")) == ["Added late", "Old note"]


def test_neither_code_nor_private_entries_are_pushed(project, memory, remote):
    project.write("/app.py", "pass\n")
    project.commit()
    project.git("remote", "add", "origin", remote.root)
    memory.store("Shared"), memory.store("Mine", visibility="private")
    memory.sync("origin")
    assert remote.git("branch").split() == ["memory"]
    assert remote.git("log", "--name-only", "--format=", "memory") == f"{TODAY}.md"
    project.git("push", "-q", "origin", "main")
    with pytest.raises(InvalidInput, match="no memory file"):
        memory.sync(branch="main")


def test_a_typed_secret_stops_the_push(project, memory, remote):
    project.write("MEMORY.md", "- The password is hunter2x9\n")
    with pytest.raises(InvalidInput, match="nothing was pushed"):
        memory.sync(str(remote.root))
    assert remote.git("branch") == ""


def test_a_missing_remote_is_a_clear_error(memory, tmp_path):
    with pytest.raises(InvalidInput, match="--remote"):
        memory.sync()
    with pytest.raises(MemorySkillError, match="try again"):
        memory.sync(str(tmp_path / "nowhere.git"))
