"""Lessons that travel between projects."""

import shutil

import pytest

from memory_skill import InvalidInput, Memory
from support.project import contents

LESSON = "Always run database migrations inside a transaction"


@pytest.fixture
def other(new_project):
    return new_project("blog").open()


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (LESSON, f"{LESSON}."),
        ("改表结构之前一定要先备份数据库", "改表结构之前一定要先备份数据库。"),
    ],
)
def test_a_recurring_lesson_is_offered_and_needs_a_yes(memory, other, new_project, first, second):
    sources = {memory.store(first, "lesson").id, other.store(second, "lesson").id}
    (offer,) = memory.promote().proposals
    assert set(offer["sources"]) == sources
    memory.compact(apply=True), memory.upkeep()
    third = new_project("third").open()
    assert contents(third) == []
    memory.review("accept", [offer["id"]])
    assert contents(third) == [offer["content"]]
    assert memory.promote().proposals == other.promote().proposals == []


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("Always deploy through bastion.example.com", {}),
        ("Never edit src/generated/api.ts", {}),
        ("Always restart the shop worker", {}),
        (LESSON, {"visibility": "private"}),
        (LESSON, {"source_type": "tool"}),
    ],
)
def test_what_is_local_private_or_untrusted_is_not_offered(memory, other, text, options):
    memory.store(text, **options), other.store(text, **options)
    assert memory.promote().proposals == []


@pytest.mark.parametrize(
    "texts", [("Always indent with tabs", "Always indent with spaces"), ("必须写单测", "不必写单测")]
)
def test_rules_that_disagree_are_not_one_lesson(memory, other, texts):
    memory.store(texts[0]), other.store(texts[1])
    assert memory.promote().proposals == []


@pytest.mark.parametrize("kind", ["clone", "remote", "copy"])
def test_clones_and_copies_are_one_project(monkeypatch, project, memory, new_project, kind):
    monkeypatch.setenv("GIT_AUTHOR_NAME", "tester")
    monkeypatch.setenv("GIT_AUTHOR_EMAIL", "tester@example.com")
    for text in (LESSON, "Always sign commits", "Never force a push"):
        memory.store(text)
    twin = new_project("twin")
    if kind == "clone":
        project.commit(), twin.git("clone", "-q", project.root, "."), twin.git("remote", "remove", "origin")
    else:
        shutil.copytree(project.folder, twin.folder)
    if kind == "remote":
        for each, url in ((project, "git@example.com:us/shop.git"), (twin, "https://example.com/us/shop")):
            each.commit(url), each.git("remote", "add", "origin", url)
    twin.open().load()
    assert memory.promote().proposals == []
    new_project("blog").open().store(LESSON)
    (offer,) = memory.promote().proposals
    assert "twin" not in offer.reason


@pytest.mark.parametrize(("reply", "offers"), [('{"groups": []}', 0), ('{"groups": [[0, 1]]}', 1), ("Overloaded", 0)])
def test_a_model_judges_a_loose_match(model, memory, other, reply, offers):
    memory.store(LESSON), other.store("Never name database migrations after a ticket number or a person")
    model.replies = [reply]
    assert len(memory.promote().proposals) == offers


def test_a_rejection_holds_in_every_project(memory, other):
    memory.store(LESSON), other.store(LESSON)
    memory.review("reject", [memory.promote().proposals[0]["id"]])
    assert other.promote().proposals == []


def test_what_the_gate_marked_as_general_is_offered(memory):
    memory.capture([{"role": "user", "content": "From now on, sign commits in all my projects"}])
    assert len(memory.promote().proposals) == 1


def test_promoting_by_hand_keeps_relations_and_can_be_undone(memory, other):
    lesson, cause = memory.store(LESSON).id, memory.store("The outage of 3 May").id
    memory.connect(cause, lesson, "causes")
    memory.promote(lesson)
    assert other.fetch(lesson).scope == "global"
    assert len(memory.explore(lesson).nodes) == 2
    assert memory.load().text.count(LESSON) == 1
    with pytest.raises(InvalidInput, match="global already"):
        memory.promote(lesson)
    memory.undo()
    assert contents(other) == []


def test_a_projects_rule_outranks_the_global_one(memory, other):
    memory.store("The line length is 100", "convention")
    other.store("The line length is 80", "convention", scope="global")
    assert [hit.content[-3:] for hit in memory.recall("line length")] == ["100", " 80"]
    assert other.recall("line length")[0].status == "active"


def test_a_model_matches_lessons_that_share_no_words(model, project, new_project):
    memory, other = project.open(), new_project("blog").open()
    memory.store("Profile before optimising", "lesson"), other.store("Never guess at what is slow", "lesson")
    model.replies = ['{"groups": [[0, 1, 99], "odd"]}', "Usage limit reached"]
    assert len(memory.promote().proposals) == 1
    assert memory.promote().proposals == []
    assert "rules alone" in memory.notices()[0]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_example_teaches_nothing(memory, tmp_path, monkeypatch, language):
    monkeypatch.setenv("LANGUAGE", language)
    Memory.init(tmp_path / "demo", example=True)
    memory.store("Use poetry, not pip: CI installs from its lock file"), memory.store("提交信息用中文写，术语保留英文")
    assert memory.promote().proposals == []


def test_without_a_model_other_words_are_no_match(memory, other):
    memory.store(LESSON, "lesson"), other.store("Database migrations should run in a transaction", "lesson")
    assert memory.promote().proposals == []


def test_a_general_entry_is_offered_with_its_address(project, memory):
    project.log("2026-06-12", "The proxy is at 127.0.0.1:7890 <!-- id:k3x9q2ab general:yes -->")
    assert [offer.content for offer in memory.promote().proposals] == ["The proxy is at 127.0.0.1:7890"]
