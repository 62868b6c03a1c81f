"""Plans, their application, review, and unattended runs."""

import json

import pytest

from memory_skill import InvalidInput, NotFound
from memory_skill.core.fields import FIELDS, Field
from memory_skill.upkeep.steps import distil
from support.project import contents, entries, id_of, lift_all, user_config

LONG_TERM = """# Memory

## Conventions

- Use poetry, not pip
- use poetry not pip.
- ~~Deploy on Fridays~~

## Tasks

- [x] Rename the flag
- [ ] Write the guide

## Facts

- The freeze is on <!-- expires:2026-01-31 -->
"""


@pytest.fixture
def untidy(project):
    project.write("MEMORY.md", LONG_TERM)
    project.log("2026-03-02", "[convention] 以后提交信息都用中文写", "Looked at the flaky export")
    project.log("2026-06-13")
    project.log("2026-06-14", "Lunch was late")


def kinds(result):
    return sorted(proposal["kind"] for proposal in result.proposals)


def test_the_default_is_a_dry_run_with_reasons_and_a_diff(untidy, project, memory):
    before, plan = project.files(), memory.compact()
    assert kinds(plan) == ["archive", "drop", "lift", "merge", "retire", "retire", "retire"]
    assert all(proposal["reason"] and proposal["sources"] for proposal in plan.proposals)
    assert "-- use poetry not pip." in plan.diff
    assert project.files() == before


def test_applying_tidies_loses_nothing_settles_and_can_be_undone(untidy, project, memory):
    before, known = project.files(), entries(memory, include_history=True)
    memory.compact(apply=True)
    assert contents(memory, topic="Conventions") == ["Use poetry, not pip", "以后提交信息都用中文写"]
    assert project.read("archive/2026-03/2026-03-02.md").encode() == before[".workbuddy/memory/2026-03-02.md"]
    assert "flaky export" in project.read("archive/2026-03/DIGEST.md")
    for hit in known:
        assert memory.fetch(hit.id).date == hit.date
        assert hit.content.encode() in b"".join(project.files().values())
    tidy = project.files()
    assert memory.compact(apply=True).proposals == memory.compact(apply=True).proposals == []
    assert project.files() == tidy
    assert memory.check().problems == []
    memory.undo()
    assert project.files() == before


def test_memory_md_is_brought_under_budget_and_pinned_entries_stay(project, memory):
    facts = "".join(f"- Service {n} is owned by the team on floor {n}\n" for n in range(300))
    project.write("MEMORY.md", f"## Rules\n- Never force-push\n\n## Owners\n- 📌 The boiler key\n{facts}")
    before = {(hit.id, hit.content) for hit in entries(memory)}
    memory.compact(apply=True)
    text = project.read("MEMORY.md")
    assert 7000 < len(text) <= 8000
    assert all(words in text for words in ("Never force-push", "boiler key", "(more-facts.md)"))
    assert before <= {(hit.id, hit.content) for hit in entries(memory)}
    assert memory.compact().proposals == []


def test_a_mark_in_the_files_is_asked_about_and_accepted_only_by_id(project, memory):
    project.write("MEMORY.md", "- The timeout is 30 s <!-- date:2026-01-01 -->\n")
    project.log("2026-06-14", f"The timeout is 60 s <!-- outdates:{id_of(memory, '30 s')} -->")
    assert kinds(memory.compact(apply=True)) == ["contradiction"]
    assert "review: 1." in memory.load().text
    (held,) = memory.review("accept", all=True).skipped
    assert len(contents(memory)) == 2
    memory.review("accept", [held.id])
    assert contents(memory) == ["The timeout is 60 s"]
    assert "proposal" not in memory.load().text


def test_what_a_person_changed_meanwhile_is_skipped_and_named(untidy, project, memory):
    memory.compact()
    project.edit("MEMORY.md", "use poetry not pip.", "use poetry 2, not pip")
    result = memory.review("accept", all=True)
    assert [item["kind"] for item in result.skipped] == ["merge"]
    assert "use poetry 2, not pip" in project.read("MEMORY.md")
    assert "Fridays" not in project.read("MEMORY.md")


def test_an_edit_during_a_slow_compaction_survives(untidy, model, project, memory):
    def think(_):
        project.edit("MEMORY.md", "## Tasks", "- Typed meanwhile\n\n## Tasks")
        return '{"operations": []}'

    model.replies = [think]
    memory.compact(apply=True)
    assert "Typed meanwhile" in project.read("MEMORY.md")
    assert "Fridays" not in project.read("MEMORY.md")


def test_a_model_that_answers_for_12_of_40_loses_none(model, project, memory):
    project.write("MEMORY.md", "".join(f"- Machine {n} has disk d{n}\n" for n in range(40)))
    before = entries(memory)
    operations = [{"op": "keep", "ids": [hit.id]} for hit in before[:11]]
    operations.append({"op": "merge", "ids": [hit.id for hit in before[11:]], "content": "Machines have disks"})
    model.replies = [json.dumps({"operations": operations})]
    memory.compact(apply=True)
    assert entries(memory) == before
    assert [(p.kind, p.needs_review) for p in memory.review().proposals] == [("merge", True)]


@pytest.fixture
def pair(project, memory):
    project.write("MEMORY.md", "- The Redis cache holds 500 sessions\n- Never flush the session cache\n")
    return [item["id"] for item in memory.compact(candidates=True).candidates]


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        ("Never flush the Redis cache, which holds 500 sessions for Django", "Django"),
        ("Never flush the Redis cache, which holds 500 sessions on port 6379", "6379"),
    ],
)
def test_an_agents_plan_may_add_no_number_or_name(pair, memory, content, fault):
    with pytest.raises(InvalidInput, match=fault):
        memory.compact(apply=True, plan={"operations": [{"op": "merge", "ids": pair, "content": content}]})


def test_rewording_a_persons_text_waits_for_review_and_keeps_the_old_words(pair, project, memory):
    merged = "Never flush the Redis cache, which holds 500 sessions"
    (proposal,) = memory.compact(True, plan={"operations": [{"op": "merge", "ids": pair, "content": merged}]}).proposals
    assert len(contents(memory)) == 2
    memory.review("edit", [proposal["id"]], content=f"{merged}!")
    assert contents(memory) == [memory.fetch(pair[1]).content] == [f"{merged}!"]
    assert "The Redis cache holds 500" in project.read("archive/retired.md")


def test_a_rejection_is_remembered(untidy, memory):
    (merge,) = (proposal["id"] for proposal in memory.compact().proposals if proposal["kind"] == "merge")
    memory.review("reject", [merge])
    assert "merge" not in kinds(memory.compact()) + kinds(memory.review())
    with pytest.raises(NotFound, match="Waiting: p"):
        memory.review("accept", [merge])


def test_a_lifted_copy_that_a_person_deletes_is_not_lifted_again(project, memory):
    memory.store("Never force-push")
    memory.compact(apply=True)
    project.write("MEMORY.md", "")
    assert memory.compact().proposals == []
    assert (contents(memory), contents(memory, include_history=True)) == ([], ["Never force-push"])


def test_an_unattended_run_touches_only_its_own_text(untidy, project, memory):
    project.write("MEMORY.md", LONG_TERM)
    own = memory.store("We decided to keep the monorepo").id
    assert memory.upkeep().ran
    assert set(LONG_TERM.splitlines()) < set(project.read("MEMORY.md").splitlines())
    assert own in project.read("MEMORY.md")
    assert (project.folder / "archive/2026-03/2026-03-02.md").exists()
    assert kinds(memory.review()) == ["lift", "merge", "retire", "retire", "retire"]
    assert not memory.upkeep().ran
    project.today = "2026-06-22"
    assert memory.upkeep().ran


def test_an_unattended_run_leaves_another_hosts_logs_and_sections(project, memory):
    project.write("/memory/2026-03-02.md", "- An old note\n")
    project.write("/MEMORY.md", "## Promoted From Short-Term Memory (2026-03-03)\n- Twice\n- Twice\n")
    before = project.files()
    memory.upkeep()
    assert project.files() == before
    assert kinds(memory.review()) == ["archive"]


@pytest.mark.parametrize(("setting", "tidied"), [("lossless", True), ("off", False)])
def test_the_setting_widens_or_stops_it(untidy, project, memory, setting, tidied):
    user_config(f"auto_compact: {setting}\n")
    assert memory.upkeep().ran == tidied
    assert ("Fridays" not in project.read("MEMORY.md")) == tidied


def test_relations_survive_a_merge_and_archiving(untidy, memory):
    source, loser = id_of(memory, "flaky"), id_of(memory, "poetry not pip.")
    memory.connect(source, loser, "depends_on")
    memory.compact(apply=True)
    assert [node["preview"] for node in memory.explore(source).nodes][1:] == ["Use poetry, not pip"]
    assert memory.check().problems == []


def test_chat_and_stories_are_not_lifted_as_rules(project, memory):
    project.log("2026-06-12", *(f"{name}: We always meet at gate {n}" for n, name in enumerate(["Ana", "Bo"] * 3)))
    project.log("2026-06-13", "That must have been the cause", "和同事吃了午饭。下午必须去取快递。")
    assert memory.compact().proposals == []


@pytest.mark.parametrize("others", [0, 30])
def test_each_proposal_shows_its_own_lines_however_long_the_plan(project, memory, others):
    struck = "".join(f"- ~~Old rule {n}~~\n" for n in range(others))
    project.write("MEMORY.md", f"## Rules\n\n- ~~Deploy on Fridays~~\n{struck}- Keep this\n")
    project.log("2026-03-02", "[convention] Never force-push")
    for proposals in (memory.compact().proposals, memory.review(limit=100).proposals):
        diffs = {proposal.content: proposal.diff.split("\n") for proposal in proposals}
        changed = {
            key: [line for line in lines if line[:2] in ("--", "+-") and line[2] == " "] for key, lines in diffs.items()
        }
        assert [line.partition(" <!--")[0] for line in changed["~~Deploy on Fridays~~"]] == [
            "-- ~~Deploy on Fridays~~",
            "+- [convention] ~~Deploy on Fridays~~",
        ]
        assert [line.partition(" <!--")[0] for line in changed["Never force-push"]] == ["+- Never force-push"]
        assert diffs["1 log of 2026-03"] == [
            "move .workbuddy/memory/2026-03-02.md -> .workbuddy/memory/archive/2026-03/2026-03-02.md"
        ]


def test_proposals_on_one_entry_are_each_listed(project, memory):
    project.write("MEMORY.md", "- The timeout is 30 s <!-- date:2026-01-01 -->\n")
    for newer in (memory.store(text).id for text in ("Requests may take a minute", "Calls end after 45 s")):
        memory.connect(newer, id_of(memory, "30 s"), "contradicts")
    assert kinds(memory.compact()) == kinds(memory.review()) == ["contradiction"] * 2


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("budget", range(300, 1500, 170))
def test_lifts_and_moves_end_in_budget_and_settle(project, ending, budget):
    owners = "".join(f"## Floor {n}\n\n- Service {n} is run from here\n\n" for n in range(12))
    project.write("MEMORY.md", owners.replace("\n", ending))
    project.log(
        "2026-06-10", *(f"[convention] Run check{n}" for n in range(8)), "[decision] We decided to keep the monorepo"
    )
    memory = project.open(settings={"long_term_budget": budget})
    before = {hit.id for hit in entries(memory)}
    memory.compact(apply=True)
    assert 0 <= memory.stats().spaces[0].headroom < max(budget - 1000, 300)
    assert before <= {hit.id for hit in entries(memory)}
    assert memory.compact().proposals == []


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("lifted", [0, 4])
def test_no_more_is_moved_out_than_the_budget_needs(new_project, ending, lifted):
    def compacted(name, budget):
        project = new_project(name)
        floors = "".join(f"## The floor numbered {n}\n\n- Service {n} is run from here\n\n" for n in range(12))
        path = project.write("MEMORY.md", floors.replace("\n", ending))
        project.log("2026-06-10", *(f"[convention] Run check{n}" for n in range(lifted)))
        with project.open(settings={"long_term_budget": budget}) as memory:
            memory.compact(apply=True)
            assert memory.compact().proposals == []
        return path.read_bytes().decode()

    text = compacted("first", 500)
    assert 440 < len(text) <= 500
    assert compacted("exact", len(text)) == text
    assert compacted("tighter", len(text) - 1).count("Service") == text.count("Service") - 1


def test_two_steps_on_one_entry_each_show_their_own_lines(project):
    slow = "The staging box is slow on Mondays because of the weekly backup job that runs from 2am"
    twins = f"- {slow} <!-- keywords:a -->\n- {slow}. <!-- keywords:b -->\n"
    project.write("MEMORY.md", f"# M\n\n- 📌 Never deploy on Fridays\n{twins}")
    memory = project.open(settings={"long_term_budget": 150})
    merged, moved = (proposal.diff for proposal in memory.compact().proposals)
    assert "keywords:a,b" in merged
    assert "more-facts.md" not in merged
    assert "more-facts.md" in moved
    assert "archive" not in moved
    assert [line[0] for line in moved.split("\n") if slow in line] == ["-", "+"]


def test_a_diff_starts_at_its_own_line_and_a_missing_file_at_zero(project, memory):
    project.write("MEMORY.md", "# M\n\n- ~~First rule~~\n- ~~Second rule~~\n- Keep this\n")
    project.log("2026-06-13")
    first, second, dropped = (proposal.diff for proposal in memory.compact().proposals)
    assert "@@ -3 +3 @@" in first
    assert "@@ -4 +3 @@" in second
    assert "@@ -0 +4 @@" in second
    assert "@@ -1 +0 @@" in dropped


@pytest.mark.parametrize(
    ("kind", "own", "other", "kept"),
    [
        ("text", "", "T-2", "T-2"),
        ("text", "T-1", "T-2", "T-1"),
        ("flag", "", "yes", "yes"),
        ("fraction", "0.2", "0.7", "0.7"),
    ],
)
def test_a_merge_inherits_a_field_of_any_kind(project, memory, monkeypatch, kind, own, other, kept):
    field = Field("ticket", kind, "ticket", merged=True)
    monkeypatch.setitem(FIELDS, "ticket", field)
    monkeypatch.setattr(distil, "_INHERITED", [field])
    comment = f" <!-- ticket:{own} -->" if own else ""
    path = project.write("MEMORY.md", f"- Use poetry, not pip{comment}\n- use poetry not pip <!-- ticket:{other} -->\n")
    memory.compact(apply=True)
    assert contents(memory) == ["Use poetry, not pip"]
    assert f"ticket:{kept} " in path.read_text("utf-8")


@pytest.mark.parametrize(
    "line", ["[convention] Always squash before merging", "Fixed the export. Lesson: always stream large exports"]
)
def test_a_lifted_entry_that_a_person_deletes_stays_deleted_in_a_clone(project, memory, new_project, line):
    project.log("2026-06-01", line)
    lift_all(memory)
    kept = [row for row in project.read("MEMORY.md").splitlines(keepends=True) if "lways s" not in row]
    project.write("MEMORY.md", "".join(kept))
    project.commit()
    clone = new_project("clone")
    clone.git("clone", "-q", project.root, ".")
    assert (clone.open().compact(apply=True).proposals, "lways s" in clone.read("MEMORY.md")) == ([], False)
    assert "rules and decisions" not in clone.open().load().text


def test_a_deleted_rule_is_history_until_it_is_stored_again(project, memory):
    project.log("2026-06-01", "[convention] Always squash before merging")
    lift_all(memory)
    project.write("MEMORY.md", "")
    assert [hit.status for hit in memory.recall("squash")] == ["deleted"]
    assert memory.store("Always squash before merging").status == "stored" and "squash" in memory.load().text


def test_a_lift_that_the_agent_asks_for_pushes_nothing_out(project):
    project.write("MEMORY.md", "- The app is a kiosk for ferry tickets\n")
    project.log("2026-06-14", "The printer on the east pier jams when it rains")
    memory = project.open(settings={"long_term_budget": 60})
    memory.compact(apply=True, plan={"operations": [{"op": "lift", "ids": [id_of(memory, "printer")]}]})
    assert (project.read("MEMORY.md"), "printer" in project.read("more-facts.md")) == (
        "- The app is a kiosk for ferry tickets\n",
        True,
    )


@pytest.mark.parametrize(
    ("op", "old", "new"),
    [
        ("reword", "Every PR needs one approval", "Every PR needs two approvals"),
        ("reword", "Every PR needs approval", "Every PR needs two approvals"),
        ("reword", "每个 MR 需要一人审批", "每个 MR 都需要有两人审批"),
        ("note", "Every PR needs one approval", "Every PR needs two approvals"),
    ],
)
def test_a_number_in_words_may_not_change(project, memory, op, old, new):
    project.log("2026-06-12", old)
    operation = {"op": op, "ids": [entries(memory)[0].id], "content": new, "type": "lesson"}
    with pytest.raises(InvalidInput, match="no source says"):
        memory.compact(plan={"operations": [operation]})


def test_near_twins_are_left_alone(project, memory):
    project.write("MEMORY.md", "- 周报每周四发给主管\n- 周报每周四下班之前发给主管\n")
    assert memory.compact().proposals == []
