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


NOTES = [
    "The build box runs Debian.",
    "Refunds follow § 312 of the code.\n§ 5 covers gifts.",
    "To release:\n\n1. Tag it\n2. Run:\n```sh\nmake ship\n```",
    "# Printers\n- floor 3\n- floor 5",
    "- staging is shared\n- production is not",
    "数据库迁移到了上海机房。\n备份在每晚两点。",
]


@pytest.mark.parametrize(
    ("ending", "encoding", "place"),
    [("\n", "utf-8", ""), ("\r\n", "utf-8-sig", "memories"), ("\r\n", "gbk", "memories")],
)
def test_hermes_files_give_one_entry_for_each_part(project, memory, new_project, ending, encoding, place):
    source, profile = new_project("agent"), "Works from Lisbon.\n\nStarts at ten."
    for name, text in (("MEMORY.md", "\n§\n".join(NOTES) + "\n§ \n"), ("USER.md", profile)):
        source.write(f"/memories/{name}", text.replace("\n", ending).encode(encoding))
    assert [memory.import_from(source.root / place).imported for _ in range(2)] == [len(NOTES) + 1, 0]
    assert sorted(contents(memory)) == sorted([*NOTES, profile])
    assert memory.fetch(memory.recall("Lisbon")[0].id).visibility == "private"
    assert "Lisbon" not in project.read("MEMORY.md")


def test_a_section_sign_in_a_sentence_or_a_fence_does_not_make_a_hermes_file(memory, new_project):
    source = new_project("notes")
    source.write("/MEMORY.md", "- Refunds follow § 312\n- The logo is teal\n\n## Divider\n\n```\n§\n```\n")
    memory.import_from(source.root)
    assert {"Refunds follow § 312", "The logo is teal"} <= set(contents(memory))
