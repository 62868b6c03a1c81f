"""Commits, branches and `sync`, with real repositories and a bare remote."""

import pytest

from memory_skill import InvalidInput, Memory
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
