"""Which memory a folder sees."""

import pytest

from memory_skill import InvalidInput, Memory
from memory_skill.files.spaces import find_root
from support.project import Project, contents, entries


@pytest.mark.parametrize("names", [("work/商城", "work/博客"), ("clientA/app", "clientB/app")])
def test_nothing_crosses_between_projects(new_project, names):
    first, second = (new_project(name).open() for name in names)
    first.store("The gateway is Stripe")
    second.store("The gateway is Adyen")
    assert [hit.content for hit in first.recall("gateway")] == ["The gateway is Stripe"]
    assert "Stripe" not in second.load().text
    assert [hit.project for hit in second.recall("Stripe", projects=["all"])] == [str(first.root)]


def test_an_ambiguous_project_name_lists_the_paths(new_project):
    for name in ("clientA/app", "clientB/app"):
        new_project(name).open().store("A note")
    with pytest.raises(InvalidInput, match=r"clientA.*clientB"):
        new_project("third").open().recall("note", projects=["app"])


def test_every_project_sees_the_global_space(memory, new_project, home):
    memory.store("Answer in Chinese", scope="global")
    assert "Answer in Chinese" in (home / ".workbuddy" / "MEMORY.md").read_text("utf-8")
    assert new_project("other").open().recall("Chinese")[0].scope == "global"


def test_a_rename_keeps_memory_history_and_one_registration(project, memory):
    memory.store("First")
    memory.store("Second")
    renamed = Project(project.root.rename(project.root.with_name("store"))).open()
    renamed.undo()
    assert contents(renamed) == ["First"]
    assert [item["name"] for item in renamed.projects().projects] == ["store"]


def test_a_subfolder_and_a_worktree_share_the_checkouts_memory(project, memory, tmp_path):
    memory.store("From the checkout")
    project.write("/src/app.py", "")
    project.commit()
    project.git("worktree", "add", "-q", tmp_path / "feature")
    Memory(project.root / "src").store("From a subfolder")
    Memory(tmp_path / "feature" / "src").store("From a worktree")
    project.git("worktree", "remove", "--force", tmp_path / "feature")
    assert sorted(contents(memory)) == ["From a subfolder", "From a worktree", "From the checkout"]


def test_workbuddys_timestamped_folders_share_one_space(home):
    first, second = (Project(home / "WorkBuddy" / name) for name in ("20260302101500", "2026-03-03-09-00-12"))
    first.open().store("Call me Lin")
    assert contents(second.open()) == ["Call me Lin"]
    assert first.files() == {}


def test_the_homes_cache_folder_is_no_projects_space(home):
    Project(home).log("2026-03-02", "WorkBuddy's own cache")
    notes = Project(home / "notes")
    assert contents(notes.open()) == contents(Memory(home)) == []
    assert notes.open().store("A note").path.startswith(str(notes.root))


def test_using_a_project_registers_it_and_adds_nothing_to_it(project, memory):
    memory.load()
    assert [item["path"] for item in memory.projects().projects] == [str(project.root)]
    assert list(project.root.iterdir()) == []


def test_a_missing_root_is_an_error(tmp_path):
    with pytest.raises(InvalidInput, match="init"):
        Memory(tmp_path / "nowhere")


def test_init_replaces_nothing(project):
    project.write("MEMORY.md", "- Mine\n")
    Memory.init(project.root)
    assert project.read("MEMORY.md") == "- Mine\n"
    assert Memory.init(project.root).created == []
    with pytest.raises(InvalidInput, match="new folder"):
        Memory.init(project.root, example=True)


def test_a_project_below_a_folder_named_private_is_not_private(new_project):
    project = new_project(".private/shop")
    project.commit()
    with project.open(settings={"git_commit": True}) as memory:
        assert memory.fetch(memory.store("Releases go out on Tuesdays").id).visibility != "private"
        assert memory.check().problems == []
    assert "Tuesdays" in project.git("log", "--patch")


@pytest.mark.parametrize(
    ("name", "named"),
    [
        ("a/b/c/d/e/f/notes.md", "a/b/c/d/e/f"),
        ("设计/artifacts/notes.md", "设计/artifacts"),
        ("MEMORY.sync-conflict-20260302-101500-ABCDEFG.md", None),
        ("2026-03-02 (Dana's conflicted copy 2026-03-03).md", None),
        ("MEMORY (冲突副本).md", None),
        ("MEMORY 2.md", None),
    ],
)
def test_check_names_what_is_not_read(project, memory, name, named):
    for read in ("a/b/c/d/e/notes.md", "merge-conflicts.md"):
        project.write(read, "- Read\n")
    project.write("artifacts/notes.md", "- An artifact\n")
    project.write(name, "- Skipped\n")
    assert [problem.path for problem in memory.check().problems] == [str(project.folder / (named or name))]
    assert contents(memory) == ["Read", "Read"]


def test_equal_lines_in_two_folders_are_two_entries(project, memory):
    for folder in ("api", "web"):
        project.write(f"{folder}/notes.md", "- Deploy on Tuesdays\n")
    first, second = entries(memory)
    memory.forget(first.id)
    assert [(hit.id, hit.path) for hit in entries(memory)] == [(second.id, str(project.folder / "web/notes.md"))]


def test_an_id_that_format_1_gave_to_a_line_in_a_folder_stays_valid(project, memory):
    former = "8v35q4tk"
    project.write("api/notes.md", "- Deploy on Tuesdays\n")
    assert memory.fetch(former).content == "Deploy on Tuesdays"
    project.write("MEMORY.md", f"- Deploy on Fridays <!-- id:abcd1234 supersedes:{former} -->\n")
    assert (contents(memory), memory.check().problems) == (["Deploy on Fridays"], [])
    memory.forget(former, purge=True)
    assert project.read("api/notes.md") == ""


def test_the_search_for_memory_stops_below_gits_ceiling(project, monkeypatch):
    project.write("/MEMORY.md", "- A stray note\n")
    (inner := project.root / "inner").mkdir()
    assert find_root(inner) == project.root
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(project.root))
    assert find_root(inner) == inner
