"""What every later version must keep. Add to the fixtures; never change or regenerate what is in them."""

import json
import shutil
from pathlib import Path

import pytest

from memory_skill.files.workspace import Workspace
from support.project import REPOSITORY, contents, said

FIXTURES = REPOSITORY / "tests" / "fixtures"


@pytest.fixture
def format_1(project, home):
    shutil.copytree(FIXTURES / "format-1/project", project.root, dirs_exist_ok=True)
    shutil.copytree(FIXTURES / "format-1/home", home / ".workbuddy")
    project.today = "2026-04-10"
    with project.open() as memory:
        shutil.copytree(FIXTURES / "format-1/state", Path(memory.locations().state), dirs_exist_ok=True)
        yield memory


def test_format_1_opens_whole(format_1, project):
    expected, before = json.loads((FIXTURES / "format-1/entries.json").read_text("utf-8")), project.files()
    assert {hit.id for hit in format_1.list(1000, include_history=True).entries} == expected.keys()
    for entry_id, fields in expected.items():
        assert format_1.fetch(entry_id).items() >= fields.items()
    assert format_1.check().problems == []
    assert (format_1.load().budget, format_1.awaken().text) == (6000, "## SOUL.md\nBe direct.")
    assert [len(format_1.restore_context(name).memories) for name in ("double bookings", "last-conversation")] == [5, 0]
    assert [format_1.retrieve_artifact(path).content for path in ("/pixel.bin", "/logs/race.txt")] == [
        "AP8B",
        "two readers, one room\n",
    ]
    assert project.files() == before


def test_format_1s_journal_queue_and_proposals_still_work(format_1):
    format_1.undo()
    assert "The last change before this was saved" not in contents(format_1)
    assert [outcome.content for outcome in format_1.capture([])] == ["Never force-push to main"]
    waiting = [proposal.id for proposal in format_1.review().proposals]
    assert sorted(proposal.kind for proposal in format_1.review("accept", waiting).proposals) == [
        "contradiction",
        "draft",
        "trust",
    ]


def test_a_synced_space_keeps_what_was_removed_out_and_the_rest_in(project, memory, new_project):
    fixture, remote = FIXTURES / "synced-1", new_project("remote")
    shutil.copytree(fixture / "branch", remote.root, dirs_exist_ok=True)
    remote.commit()
    remote.git("branch", "memory")
    memory.sync(str(remote.root))
    state = Path(memory.locations().state)
    shutil.copytree(fixture / "project", project.root, dirs_exist_ok=True)
    shutil.copytree(fixture / "state", state, dirs_exist_ok=True)
    shutil.copy(fixture / "last-sync.json", next(state.glob("sync/*.git")).with_suffix(".json"))
    memory.undo()
    project.write("MEMORY.md", "# Memory\n\n## Facts\n\n- The port is 8000\n- The supplier is Quillfeather\n")
    assert memory.sync().pushed == []
    assert sorted(contents(memory)) == [
        "Backups run at night",
        "The demo password is hunter2x9",
        "The port is 8443",
        "我下个月休假",
    ]
    assert memory.capture(said("Remember that the supplier is Quillfeather"), flush=True)[0].status == "skipped"


def test_the_list_of_lifted_entries_keeps_a_deleted_rule_out(project, memory):
    shutil.copytree(FIXTURES / "lifted-1", project.folder)
    assert (contents(memory), memory.compact().proposals) == (["Never force-push to main"], [])


def test_the_seen_deletions_keep_a_deleted_rule_out(project, memory):
    """One was noticed before, and one happened since."""
    shutil.copytree(FIXTURES / "deletions-1/memory", project.folder)
    shutil.copytree(FIXTURES / "deletions-1/state", Workspace(project.root).state, dirs_exist_ok=True)
    assert contents(memory) == ["Never force-push to main"] * 2
    assert project.read("archive/lifted.md").count("<!-- lifted") == 2
    assert not (Workspace(project.root).state / "deletions.json").exists()


def test_the_notes_of_what_was_injected_open(project, memory):
    shutil.copytree(FIXTURES / "injections-1/memory", project.folder)
    shutil.copytree(FIXTURES / "injections-1/state", Workspace(project.root).state, dirs_exist_ok=True)
    assert [(item.moment, item.why, item.content) for item in memory.injections().injections] == [
        ("error", "EADDRINUSE", "EADDRINUSE means that the preview server still runs"),
        ("call", "npm", "Use pnpm, not npm"),
        ("prompt", "连接池", "连接池太小会让结账卡住"),
        ("prompt", "Caching", "Caching is switched off in staging"),
    ]


def test_entries_keep_their_paths_and_commands(project, memory):
    shutil.copytree(FIXTURES / "subjects-1", project.folder)
    assert memory.fetch("q7m2x9ka").paths == ["db/migrations", "**/*.sql", "设计 文档/表.md"]
    assert memory.fetch("h4t8c3wn").commands == ["git push --force", "make dump --> out"]
    assert [hit.id for hit in memory.recall_for_call(["seeds/shop.sql"]).hits] == ["q7m2x9ka"]
    assert [hit.id for hit in memory.recall_for_call(command="git push --force origin").hits] == ["h4t8c3wn"]


def test_a_teams_files_open(project, memory):
    shutil.copytree(FIXTURES / "team-1", project.folder)
    assert contents(memory) == ["The printer is on the third floor", "The cache is Valkey", "I prefer small commits"]
    assert [proposal.content for proposal in memory.compact().proposals if proposal.kind == "lift"][:1] == [
        "The printer is on the third floor"
    ]
    assert memory.fetch("h4t8c3wn").status == "finished"


def test_the_journal_of_a_review_gives_its_proposals_back(project, memory):
    shutil.copytree(FIXTURES / "reviewed-1/memory", project.folder)
    shutil.copytree(FIXTURES / "reviewed-1/state", Workspace(project.root).state, dirs_exist_ok=True)
    memory.undo()
    assert project.read("MEMORY.md") == "# Memory\n\n- The cache is Valkey\n"
    assert [proposal.content for proposal in memory.review().proposals] == ["Stream the rows of an export"]
