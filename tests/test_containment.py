"""No line stops a project, and no project stops another. Outside `failing`, containment is off and hides nothing."""

import itertools
import os

import pytest
from hypothesis import example, given

from memory_skill import InvalidInput
from memory_skill.core.calls import Call, simple_commands
from memory_skill.core.errors import STRICT
from memory_skill.files import parser
from memory_skill.files.errorlog import log_path
from memory_skill.hosts.doctor import examine
from memory_skill.index import instructions, rows, triggers, update
from memory_skill.recall import bullets
from memory_skill.upkeep import citations
from memory_skill.upkeep.steps import lift
from support.project import TODAY, contents, entries, said
from support.strategies import commands, documents, sentences

_numbers = itertools.count()


@given(long_term=documents, log=documents, agents=documents, text=sentences, command=commands)
@example('- 不要写 `name: ""`，留空会报错', "## 修复\n- 根因：写反了\n- 修复：只留 `a / b`", "", "x", "a / b")
def test_any_markdown_goes_through_every_read(new_project, long_term, log, agents, text, command):
    project = new_project(str(next(_numbers)))
    project.write("MEMORY.md", long_term)
    project.write("notes.md", log)
    project.write("2026-03-02.md", log)
    project.write("/AGENTS.md", agents)
    project.log(TODAY, "The quokka ships by rail")
    with project.open() as memory:
        assert "quokka" in memory.load().text
        assert memory.recall("quokka")[0].content == "The quokka ships by rail"
        for entry in entries(memory, include_history=True):
            assert memory.fetch(entry.id).id == entry.id
            memory.recall_for_prompt(entry.content, threshold=0)
            memory.recall_for_error(entry.content)
        memory.recall_for_call([command], command)
        memory.capture(said(text, log, text))
        for read in (memory.standing_rules, memory.orient, memory.reflect, memory.check, memory.stats, memory.report):
            read()
        before = project.files()
        if memory.compact(apply=True).applied and project.files() != before:
            memory.undo()
        assert project.files() == before


@given(text=sentences, command=commands)
def test_any_stored_line_is_found_again(new_project, text, command):
    with new_project(str(next(_numbers))).open() as memory:
        stored = memory.store(f"Quokka: {text}", "convention", long_term=True)
        assert [hit.id for hit in memory.recall("quokka")] == [stored.id]
        try:
            memory.update(stored.id, commands=[command], paths=[command])
        except InvalidInput:
            assert memory.fetch(stored.id).content == stored.content


@given(commands)
def test_any_command_line_gives_words_and_keys(line):
    assert all(simple_commands(line))
    assert "" not in Call("/work", [line], line).keys


@pytest.fixture
def failing(monkeypatch):
    """Makes a function fail whenever it is given the word "poison"."""
    monkeypatch.delenv(STRICT)

    def patch(owner, name):
        working = getattr(owner, name)

        def fail(*arguments):
            if "poison" in repr([getattr(each, "entries", each) for each in arguments]).lower():
                raise IndexError
            return working(*arguments)

        monkeypatch.setattr(owner, name, fail)

    return patch


@pytest.mark.parametrize(
    ("owner", "name", "lost"),
    [
        (parser, "infer_type", "type"),
        (parser, "retired_in_prose", "marks"),
        (triggers, "_of_entry", "triggers"),
        (rows, "deadline_in", "marks"),
        (instructions, "as_meant", "marks"),
    ],
)
def test_a_failure_costs_one_entry_one_thing(project, failing, owner, name, lost):
    failing(owner, name)
    project.write("/AGENTS.md", "- Tag releases\n")
    project.write("MEMORY.md", "- Never run `git push --force`\n")
    project.write("doses.md", "- The poison timeout is 30 s\n\n- Changed the poison timeout from 30 s to 60 s\n")
    memory = project.open()
    assert len(memory.recall("poison")) == 2
    assert "--force" in memory.recall_for_call(command="git push --force").text
    problems = memory.check().problems
    assert problems and all(problem.path.endswith("doses.md") and problem.line in (1, 3) for problem in problems)
    assert f"this entry's {lost} (IndexError)" in problems[0].message


@pytest.mark.parametrize("name", ["parse", "_flags_of", "_links"])
def test_a_file_that_cannot_be_indexed_is_named_and_undo_takes_the_line_out(project, failing, name):
    project.write("MEMORY.md", "- Always tag releases\n")
    project.write("zebra.md", "- Zebras cross at noon\n")
    memory = project.open()
    memory.store("Crates ship by rail")
    failing(rows, name)
    memory.store("Poison ships by road")
    assert [os.path.basename(problem.path) for problem in memory.check().problems] == [f"{TODAY}.md"]
    assert [hit.content for hit in memory.recall("zebras crates")] == ["Zebras cross at noon"]
    memory.undo()
    assert contents(memory) == ["Crates ship by rail", "Always tag releases", "Zebras cross at noon"]


def test_a_step_that_fails_leaves_the_rest_of_the_plan(project, failing):
    failing(lift, "_offer")
    project.log("2026-03-02", "Always lock the poison cabinet")
    memory = project.open()
    assert [proposal.kind for proposal in memory.compact().proposals] == ["archive"]
    assert "`lift` is left out" in memory.notices()[0]


def test_a_failure_in_presenting_an_entry_or_checking_its_files_stops_no_read(project, failing):
    failing(bullets, "with_dates")
    failing(citations, "_paths_in")
    project.write("MEMORY.md", "- Always lock the poison cabinet\n")
    project.commit()
    memory = project.open()
    assert "poison cabinet" in memory.load().text + memory.recall_for_prompt("poison cabinet", threshold=0).text
    assert memory.check().entries == 1 and "not checked against the repository" in memory.notices()[0]
    assert "MEMORY.md:1" in log_path().read_text("utf-8")


def test_doctor_runs_when_the_memory_does_not_open(project, monkeypatch):
    project.write("MEMORY.md", "- Always tag releases\n")
    monkeypatch.setattr(update, "_update", lambda *_: [][0])
    checks = {check.name: check for check in examine(project.open()).checks}
    assert checks["files"].status == "fail" and "IndexError" in checks["files"].detail
    assert "hooks" in checks


def test_a_broken_project_is_left_out_of_promotion_and_search(new_project, monkeypatch):
    projects = [new_project(name) for name in ("shop", "blog", "broken")]
    for project in projects:
        project.open().store("Always pin versions in the lock file")
    projects[2].log("2026-03-02", "A later note")
    monkeypatch.delenv(STRICT)
    working = update._update

    def is_broken(index):
        return index.workspace.project.root == projects[2].root

    monkeypatch.setattr(update, "_update", lambda index, *rest: 1 / 0 if is_broken(index) else working(index, *rest))
    memory = projects[0].open()
    assert [proposal.content for proposal in memory.promote().proposals] == ["Always pin versions in the lock file"]
    assert len(memory.recall("lock file", projects=["all"])) == 2
    assert str(projects[2].root) in memory.notices()[0]


def test_an_entry_with_a_blank_line_is_compared_with_an_instruction_file(project, memory):
    project.write("/AGENTS.md", "- Keep 3 replicas of the cache\n")
    project.write("MEMORY.md", "- Keep 3 replicas of the cache\n\n  ```\n  replicas: 5\n  ```\n")
    assert memory.check().problems == [] and len(memory.recall("replicas")) == 1
