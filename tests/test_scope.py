"""A project overrides a global rule for itself, and never changes the global space unasked."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from memory_skill import InvalidInput
from memory_skill.files.locks import locked
from memory_skill.files.paths import state_folder
from support.project import contents, files_in, id_of, said
from support.server import memories

RULE, OWN = "Always indent with tabs", "Always indent with two spaces"


@pytest.fixture
def rule(memory, home, new_project):
    """A global rule's id. Afterwards the global files must be as they were, and the rule must hold elsewhere."""

    def global_files():
        return (home / ".workbuddy/MEMORY.md").read_bytes(), files_in(state_folder() / "memory")

    stored = memory.store(RULE, scope="global").id
    memory.store("包管理器用 npm", scope="global")
    before = global_files()
    yield stored
    assert global_files() == before
    assert sorted(contents(new_project("blog").open())) == [RULE, "包管理器用 npm"]


def tidy(project):
    project.today = "2026-09-01"
    with project.open(settings={"auto_compact": "lossless"}) as memory:
        assert memory.upkeep().ran
        memory.compact(apply=True)
        memory.compact(apply=True, scope="global")
        memory.review("accept", all=True)


def test_an_override_holds_in_its_project_alone_and_outlasts_compaction(project, memory, rule):
    assert memory.store(OWN, supersedes=rule).superseded == [rule]
    tidy(project)
    assert OWN in (brief := memory.load().text)
    assert RULE not in brief


def test_forgetting_the_override_brings_the_rule_back(memory, rule):
    memory.forget(memory.store(OWN, supersedes=rule).id)
    assert RULE in contents(memory)


def test_an_overridden_rule_is_still_known_to_the_global_space(memory, rule):
    memory.store(OWN, supersedes=rule)
    again = memory.store(RULE, scope="global")
    assert (again.status, again.id) == ("duplicate", rule)


def test_an_overridden_rule_can_be_replaced_for_everyone(memory, new_project):
    old = memory.store(RULE, scope="global").id
    memory.store(OWN, supersedes=old)
    memory.store("Follow the editorconfig file", scope="global", supersedes=old)
    assert contents(new_project("blog").open()) == ["Follow the editorconfig file"]


def test_a_captured_change_stays_in_the_project(project, memory, rule):
    assert [outcome.status for outcome in memory.capture(said("以后包管理器从 npm 改成 pnpm"))] == ["stored"]
    tidy(project)


def test_a_models_verdict_stays_in_the_project(model, memory, rule):
    model.replies = [memories({"content": OWN, "type": "convention", "supersedes": rule, "scope": "global"})]
    memory.capture(said("From now on always indent with two spaces instead of tabs"))
    assert memory.fetch(id_of(memory, OWN)).scope == "project"


def test_a_repeat_and_what_it_orders_stay_in_the_project(project, memory, rule):
    project.today = "2026-06-16"
    assert (memory.store(RULE).id, memory.capture(said(RULE))[0].id) == (rule, rule)
    own = memory.fetch(memory.store(RULE, pinned=True, tags=["style"]).id)
    assert (own.scope, own.pinned) == ("project", True)
    tidy(project)


def test_a_plan_for_the_project_cannot_name_a_global_entry(model, memory, rule):
    ids = [rule, memory.store("Indent with tabs in Makefiles", long_term=True).id]
    memory.store("Releases go out on Tuesdays", long_term=True)
    plan = {"operations": [{"op": "merge", "ids": ids, "content": "Always indent with tabs, in Makefiles too"}]}
    with pytest.raises(InvalidInput, match="global"):
        memory.compact(apply=True, plan=plan)
    model.replies = [json.dumps(plan)]
    assert memory.compact(apply=True).proposals == []
    assert "global" in memory.notices()[0]


@pytest.mark.parametrize("mark", ["supersedes:{}", "id:{}", "id:{} retired:superseded", "id:{} expires:2020-01-01"])
def test_a_clones_line_cannot_retire_a_global_rule(project, rule, mark):
    project.write("MEMORY.md", f"- {OWN} <!-- {mark.format(rule)} -->\n")
    tidy(project)


def test_a_project_is_written_while_other_spaces_are_locked(memory, new_project):
    other = new_project("blog").open()
    with (
        ThreadPoolExecutor() as pool,
        locked(state_folder() / "write.lock"),
        locked(Path(other.locations().state) / "write.lock"),
    ):
        assert pool.submit(memory.store, OWN).result().status == "stored"


def test_load_does_not_wait_for_a_writer(project, memory):
    memory.store(OWN)
    project.today, state = "2026-06-16", Path(memory.locations().state)  # a new day, whose log `load` would create
    (state / "intent.json").write_text("{}")
    with ThreadPoolExecutor() as pool, locked(state / "write.lock"), locked(state_folder() / "write.lock"):
        assert OWN in pool.submit(memory.load).result(timeout=30).text  # a writer would wait for 60
