"""`review --accept`, `--reject` and `--forget`: several verdicts in one call."""

import pytest

from memory_skill.core.errors import InvalidInput
from support.project import contents, entries, id_of
from support.review import DRAFTS, fill_for_review, waiting


@pytest.fixture
def groups(project, memory):
    fill_for_review(project, memory)
    return waiting(memory)


def test_one_call_settles_every_kind_and_may_be_repeated(project, memory, groups):
    assert {group: len(ids) for group, ids in groups.items()} == {
        "contradiction": 1,
        "retire": 1,
        "merge": 1,
        "draft": 2,
    }
    good, bad = (id_of(memory, text) for text in DRAFTS)
    ticks = {"accept": [good, *groups["contradiction"], *groups["merge"]], "reject": [bad, *groups["retire"]]}
    ticks["forget"] = [id_of(memory, "连接池")]
    done = memory.review(**ticks)
    assert ([p.id for p in done.proposals], done.rejected, done.forgotten, done.skipped) == (*ticks.values(), [])
    assert waiting(memory) == {}
    text = " ".join(contents(memory))
    assert [part in text for part in (*DRAFTS, "连接池", "升级网关")] == [True, False, False, True]
    assert "30 秒" not in project.read("MEMORY.md")
    files, again = project.files(), memory.review(**ticks)
    assert (len(again.skipped), project.files()) == (6, files)


def test_one_undo_reverses_what_was_settled(project, memory, groups):
    before = contents(memory)
    good, bad = groups["draft"]
    memory.review(accept=[good, *groups["contradiction"]], reject=[bad], forget=[id_of(memory, "连接池")])
    memory.undo()
    assert (contents(memory), waiting(memory)) == (before, groups)


def test_age_retires_an_entry_only_by_its_id(project, memory, groups):
    memory.review("accept", all=True)
    assert "升级网关" in project.read("MEMORY.md")
    memory.review("accept", groups["retire"])
    assert "升级网关" in project.read("archive/retired.md") and "finished" not in project.read("archive/retired.md")


@pytest.mark.parametrize("given", [{"reject": ["abc"]}, {"all": True}, {"action": "reject"}])
def test_an_unclear_verdict_is_refused(memory, given):
    with pytest.raises(InvalidInput):
        memory.review(accept=["abc"], **given)


def test_the_id_of_a_merged_entry_does_not_forget_the_one_that_stayed(project, memory):
    project.write("MEMORY.md", "- Always pin the base image\n- Always pin the base image.\n")
    ids = {entry.id for entry in entries(memory)}
    memory.compact(apply=True)
    assert memory.review(forget=list(ids - {id_of(memory, "pin")})).forgotten == []


def test_a_files_description_is_skipped_and_the_rest_is_forgotten(project, memory):
    project.write("deploy.md", "---\ndescription: How the shop is shipped\n---\n\n- Tag it first\n" + "\nWords. " * 400)
    description, rule = id_of(memory, "shipped"), id_of(memory, "Tag it")
    done = memory.review(forget=[description, rule])
    assert (done.forgotten, [each.id for each in done.skipped]) == ([rule], [description])


def test_a_rejection_can_be_undone(memory, groups):
    memory.review("reject", groups["merge"])
    assert "merge" not in waiting(memory)
    memory.undo()
    assert waiting(memory) == groups
