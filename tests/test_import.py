"""Bringing in another layout's folder."""

import pytest

from memory_skill import InvalidInput
from support.project import contents, entries


def test_an_openclaw_workspace_comes_in_once_with_dates_and_headings(project, memory, new_project):
    source = new_project("claw")
    source.write("/MEMORY.md", "## Preferences\n- Use poetry, not pip\n- The password is hunter2x9\n")
    source.write("/memory/2026-03-02-fix.md", "## Login bug\n- The pool was too small\n")
    memory.store("use poetry not pip")
    before, untouched = project.files(), source.files()
    assert memory.import_from(source.root, dry_run=True).imported == 2
    assert project.files() == before
    result = memory.import_from(source.root)
    assert (result.imported, result.duplicates, memory.import_from(source.root).imported) == (2, 1, 0)
    (hit,) = entries(memory, date="2026-03-02")
    assert (hit.heading, hit.origin) == ("Login bug", "import")
    assert "hunter2x9" not in project.read("MEMORY.md")
    assert source.files() == untouched


def test_a_claude_code_folder_keeps_its_topics(memory, new_project):
    source = new_project("claude")
    source.write("/MEMORY.md", "- [Tests](tests.md)\n")
    source.write("/tests.md", "---\nname: Tests\ndescription: Integration\ntype: feedback\n---\nHit the database.\n")
    memory.import_from(source.root)
    assert contents(memory, memory_types=["correction"]) == ["Hit the database."]
    assert memory.recall("integration")[0].content == "Hit the database."


def test_a_folder_without_memory_is_an_error(memory, tmp_path):
    with pytest.raises(InvalidInput, match="no markdown"):
        memory.import_from(tmp_path / "nowhere")
