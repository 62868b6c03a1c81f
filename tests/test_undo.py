"""`undo` and `history`."""

from datetime import date
from pathlib import Path

import pytest

from memory_skill import Conflict, NotFound
from memory_skill.files import journal
from memory_skill.files.disk import write_json
from memory_skill.hosts.worker import work
from support.project import TODAY, contents, id_of, said

CHANGES = {
    "store": lambda memory, a, b: memory.store("New", long_term=True),
    "private": lambda memory, a, b: memory.store("New", visibility="private"),
    "capture": lambda memory, a, b: memory.capture(said("Always use tabs", "Yes.", "Never force-push to main")),
    "supersede": lambda memory, a, b: memory.store("New", supersedes=a),
    "update": lambda memory, a, b: memory.update(a, "Changed\n\nover lines"),
    "make private": lambda memory, a, b: memory.update(a, visibility="private"),
    "forget": lambda memory, a, b: memory.forget(b),
    "connect": lambda memory, a, b: memory.connect(a, b, "causes"),
    "checkpoint": lambda memory, a, b: memory.save_context("work", "Half done", [a]),
    "artifact": lambda memory, a, b: memory.save_artifact("/a.bin", b"\0\1", memory_ids=[a]),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_is_reversed_byte_for_byte(project, memory, change):
    project.write("MEMORY.md", "* 第一条\r\n* 第二条".encode("gbk"))
    before = project.files()
    CHANGES[change](memory, id_of(memory, "第一"), id_of(memory, "第二"))
    assert project.files() != before
    memory.undo()
    assert project.files() == before


def test_undo_walks_back_and_then_says_so(project, memory):
    memory.store("First"), memory.store("Second")
    memory.undo(), memory.undo()
    assert list(project.root.iterdir()) == []
    with pytest.raises(NotFound, match="nothing to undo"):
        memory.undo()


def test_later_edits_are_unharmed(project, memory):
    memory.store("First"), memory.store("Second")
    project.write(f"{TODAY}.md", project.read(f"{TODAY}.md") + "- By hand\n")
    memory.undo(memory.history().changes[-1]["id"])
    assert contents(memory) == ["Second", "By hand"]


def test_a_line_that_a_person_has_changed_is_not_taken_away(project, memory):
    memory.store("First")
    project.edit(f"{TODAY}.md", "First", "First, improved")
    with pytest.raises(Conflict, match="nothing was undone"):
        memory.undo()
    assert contents(memory) == ["First, improved"]


def test_history_tells_an_entrys_story_from_git_too(project, memory):
    old = memory.store("The cache is Redis").id
    project.commit("Choose a cache")
    project.today = "2026-06-16"
    memory.store("The cache is Redis")
    new = memory.store("The cache is Valkey", supersedes=old).id
    story = memory.history(old)
    assert (story.status, story.replaced_by, story.seen_again) == ("superseded", new, ["2026-06-16"])
    assert [commit["subject"] for commit in story.commits] == ["Choose a cache"]
    assert len(story.changes) == 3


def test_an_entry_returns_to_its_own_section(project, memory):
    project.write("MEMORY.md", "## 前端\n- 用 pnpm\n- 周二发布\n\n## 后端\n- 用 pnpm\n- 用 Go\n")
    memory.forget(id_of(memory, "周二"))
    project.write("MEMORY.md", "## 后端\n- 用 pnpm\n- 用 Go\n\n## 前端\n- 用 pnpm\n")
    memory.undo()
    assert project.read("MEMORY.md") == "## 后端\n- 用 pnpm\n- 用 Go\n\n## 前端\n- 用 pnpm\n- 周二发布\n"


def test_an_entry_whose_section_is_gone_is_not_put_under_another(project, memory):
    project.write("MEMORY.md", "## Staging\n- Wipe the database freely\n\n## Production\n- Ask first\n")
    memory.forget(id_of(memory, "Wipe"))
    project.edit("MEMORY.md", "## Staging\n", "")
    before = project.files()
    with pytest.raises(Conflict, match="nothing was undone"):
        memory.undo()
    assert project.files() == before


def test_an_entry_does_not_come_between_a_parent_and_its_new_sub_item(project, memory):
    project.write("MEMORY.md", "- Use Redis\n- Use Kafka\n")
    memory.forget(id_of(memory, "Kafka"))
    project.write("MEMORY.md", "- Use Redis\n  - only as a cache\n")
    memory.undo()
    assert project.read("MEMORY.md") == "- Use Redis\n  - only as a cache\n- Use Kafka\n"


@pytest.mark.parametrize("below", ["  - only for orders\n", "\n  只用于订单\n", "\t- only for orders\n"])
def test_a_persons_sub_item_is_never_left_under_another_parent(project, memory, below):
    memory.store("Use Redis")
    memory.store("Use Kafka")
    project.write(f"{TODAY}.md", edited := project.read(f"{TODAY}.md") + below)
    with pytest.raises(Conflict, match="nothing was undone"):
        memory.undo()
    assert project.read(f"{TODAY}.md") == edited


def test_the_journal_is_bounded_in_bytes(memory, monkeypatch):
    monkeypatch.setattr(journal, "KEPT_BYTES", 500_000)
    for n in range(6):
        memory.save_artifact(f"/{n}.bin", bytes([n]) * 150_000)
    assert len(memory.history().changes) == 2  # each is 200,000 bytes as base64
    memory.undo()
    assert memory.list_artifacts().total == 5


def in_background(project):
    return project.open(unattended=True).in_background()


def test_a_bare_undo_passes_over_background_work(project, memory):
    project.open(unattended=True).forget(memory.store("Crates ship by rail").id)  # an agent's tool call
    in_background(project).store("Pallets go by road")
    memory.undo()
    assert sorted(contents(memory)) == ["Crates ship by rail", "Pallets go by road"]
    (marked,) = (change for change in memory.history().changes if change.summary.startswith("(in the background)"))
    memory.undo(marked.id)
    assert contents(memory) == ["Crates ship by rail"]


def test_a_bare_undo_reverses_background_work_that_was_announced(project, memory):
    memory.store("Crates ship by rail")
    hook = in_background(project)
    hook.store("Pallets go by road")
    hook._session.announce("`undo` reverses it.")
    memory.undo()
    assert contents(memory) == ["Crates ship by rail"]


def test_a_bare_undo_reverses_background_work_if_the_user_did_nothing(project, memory):
    in_background(project).store("Pallets go by road")
    memory.undo()
    assert contents(memory) == []


def test_a_bare_undo_asks_which_if_the_users_change_is_long_past(project, memory):
    memory.store("Crates ship by rail")
    file, record = next(journal.Journal(Path(memory.locations().state, "journal")).newest_first())
    write_json(file, record | {"time": "2026-01-01T10:00:00+00:00"})
    in_background(project).store("Pallets go by road")
    with pytest.raises(Conflict, match="undo ID"):
        memory.undo()
    assert len(contents(memory)) == 2


def test_a_hooks_worker_is_background_work(project, memory):
    project.today = str(date.today())  # the worker goes by the real clock
    memory.forget(memory.store("Crates ship by rail").id)
    job = {"root": str(project.root), "host": "codex", "conversation": "one", "prompt": "Remember that the port is 81"}
    work(job)
    memory.undo()
    assert len(contents(memory)) == 2


def test_undo_reaches_the_copy_that_upkeep_has_lifted_since(memory):
    old = memory.store("Always use Redis for the cache", "convention").id
    memory.store("Always use Valkey for the cache", "convention", supersedes=old)
    memory.upkeep()
    memory.undo()
    assert contents(memory) == ["Always use Redis for the cache"]


def test_undo_names_the_users_own_tidy_up_that_stands_in_its_way(memory):
    memory.store("Always use yarn", "convention")
    (stored,) = memory.history().changes
    memory.compact(apply=True)
    with pytest.raises(Conflict, match="Undo that one first"):
        memory.undo(stored.id)
    memory.undo(), memory.undo(stored.id)
    assert contents(memory) == []
