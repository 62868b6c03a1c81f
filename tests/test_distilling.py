"""A model or the agent reads the logs beside MEMORY.md, and what it proposes is checked, reviewed and applied."""

import json
from pathlib import Path

import pytest

from memory_skill import InvalidInput
from support.project import contents, id_of

LOGS = {
    "2026-06-10.md": "## Export times out\n\n- Symptom: the export stops after 30 s\n- Cause: the proxy buffers it\n"
    "- Fix: stream rows with StreamingResponse\n\n## Ports\n\n- The dev proxy points at port 5174\n",
    "2026-06-12.md": "## Server merge\n\n- The dev proxy points at 5175 again\n"
    "- The cache moved to Valkey, for its licence\n",
}


@pytest.fixture
def ids(project, memory):
    project.write("MEMORY.md", "# Memory\n\n## Stack\n\n- The cache is Redis\n- Took about an hour\n")
    for name, text in LOGS.items():
        project.write(name, text)
    words = ("Symptom", "Cause", "Fix", "5174", "5175", "Valkey", "Redis", "hour")
    return {word: id_of(memory, word) for word in words}


def accept(memory, *operations):
    plan = memory.compact(plan={"operations": list(operations)})
    memory.review("accept", [proposal.id for proposal in plan.proposals])
    return plan


def test_a_note_cites_its_sources_which_stay(project, memory, ids):
    lesson = "The proxy buffers a long export, so stream its rows"
    accept(memory, {"op": "note", "type": "lesson", "ids": [ids["Cause"], ids["Fix"]], "content": lesson})
    note = memory.fetch(id_of(memory, "long export"))
    assert (note.type, note.date, {edge.to for edge in note.relations}) == (
        "lesson",
        "2026-06-10",
        {ids["Cause"], ids["Fix"]},
    )
    assert lesson in project.read("MEMORY.md") and project.read("2026-06-10.md") == LOGS["2026-06-10.md"]


def test_a_note_that_does_not_fit_pushes_nothing_out(project, ids):
    memory = project.open(settings={"long_term_budget": 150})
    accept(memory, {"op": "note", "type": "lesson", "ids": [ids["Fix"]], "content": "Stream the rows of an export"})
    assert "Stream the rows" in project.read("more-lessons.md") and "Took about" in project.read("MEMORY.md")


def test_later_notes_overturn_earlier_ones_and_junk_is_retired(project, memory, ids):
    before = project.files()
    accept(
        memory,
        {"op": "supersede", "ids": [ids["Redis"], ids["Valkey"]], "content": "The cache is Valkey"},
        {"op": "outdated", "ids": [ids["5174"], ids["5175"]]},
        {"op": "retire", "ids": [ids["hour"]]},
    )
    assert [memory.fetch(ids[word]).status for word in ("Redis", "5174", "hour")] == [
        "superseded",
        "outdated",
        "finished",
    ]
    assert memory.fetch(id_of(memory, "The cache is Valkey")).heading == "Stack"
    assert memory.compact().proposals == []
    memory.undo()
    assert {name: data for name, data in project.files().items() if "/.cues/" not in name} == before


def test_an_overview_takes_the_place_of_the_last(project, memory, ids):
    for text, source in (("The export streams its rows", "Fix"), ("The cache moved to Valkey", "Valkey")):
        accept(memory, {"op": "overview", "ids": [ids[source]], "content": text})
    assert "## Overview\n\n- The cache moved to Valkey <!--" in project.read("MEMORY.md")
    assert "streams" not in project.read("MEMORY.md")


@pytest.mark.parametrize(
    ("op", "words", "content", "fault"),
    [
        ("note", ["Fix"], "Stream rows in chunks of 500", "no source says 500"),
        ("supersede", ["Redis", "Valkey"], "The cache is Dragonfly", "no source says Dragonfly"),
        ("supersede", ["Redis"], None, "takes 2 or more"),
    ],
)
def test_a_refused_step_is_named_and_the_others_stand(memory, ids, op, words, content, fault):
    bad = {"op": op, "ids": [ids[word] for word in words], "content": content}
    plan = accept(memory, bad, {"op": "retire", "ids": [ids["hour"]]})
    assert fault in plan.skipped[0].reason and "Took about an hour" not in contents(memory)


@pytest.mark.parametrize(
    ("source", "content"),
    [
        ("We've moved from poetry to uv", "Use uv, not poetry"),
        ("To release: 1. tag 2. sign", "To release, tag and sign"),
        ("Commits are never left unsigned", "Sign every commit"),
        ("提交信息不用英文", "提交信息用中文"),
    ],
)
def test_checks_guard_facts_and_not_wording(project, memory, source, content):
    project.write("MEMORY.md", f"- {source}\n")
    accept(memory, {"op": "reword", "ids": [memory.list().entries[0].id], "content": content})
    assert contents(memory) == [content]


def test_a_model_reads_each_log_once_in_batches_that_resume(model, project):
    for day in range(1, 13):
        project.write(
            f"2026-06-{day:02}.md", "## Work\n\n" + "".join(f"- Step {day}x{n} went well\n" for n in range(20))
        )
    project.write(".private/pay.md", "- Quillfeather\n")
    memory = project.open(settings={"llm_context": 4096})

    def read():
        batches = [json.loads(request["messages"][1]["content"]) for request in model.requests]
        return [[entry["content"] for entry in batch["entries"] if "known" not in entry] for batch in batches]

    model.replies = ['{"operations": []}', (500, "down")]
    memory.compact()
    assert "Step 12x0 went well" in read()[0] and "rules alone" in memory.notices()[0]
    del model.requests[1]
    model.replies = ['{"operations": []}']
    for _ in range(4):
        memory.compact()
    assert sorted(text for batch in read() for text in batch) == sorted(set(contents(memory)) - {"Quillfeather"})
    assert max(len(request["messages"][1]["content"]) for request in model.requests) < 3 * 4096


def test_the_agent_goes_on_where_its_last_plan_ended(project, memory, ids):
    first = memory.compact(candidates=True)
    assert ({entry.id for entry in first.candidates}, first.latest) == (set(ids.values()), True)
    memory.compact(plan={"operations": []})
    project.log("2026-06-14", "The dev proxy is gone")
    second = {entry.content: "known" not in entry for entry in memory.compact(candidates=True).candidates}
    assert [text for text, is_new in second.items() if is_new] == ["The dev proxy is gone"]
    assert "The dev proxy points at port 5174" in second


def test_a_waiting_plan_goes_to_a_branch(project, memory, ids):
    project.commit()
    memory.compact(plan={"operations": [{"op": "retire", "ids": [ids["hour"]]}]})
    assert memory.compact(branch="tidy").branch == "tidy"
    assert "-- Took about an hour" in project.git("show", "tidy") and project.git("status", "--short") == ""


def test_review_puts_a_marked_line_of_a_log_last_and_takes_a_kind_or_a_page(project, memory, ids):
    notes = [{"op": "note", "ids": [ids[word]], "content": f"The export: {word.lower()}"} for word in ("Cause", "Fix")]
    marks = [{"op": "retire", "ids": [ids["hour"]]}, {"op": "outdated", "ids": [ids["5174"], ids["5175"]]}]
    memory.compact(plan={"operations": notes + marks})
    assert [proposal.kind for proposal in memory.review().proposals] == ["note", "note", "retire", "outdated"]
    assert [proposal.kind for proposal in memory.review(limit=2, offset=1).proposals] == ["note", "retire"]
    assert memory.review("reject", all=True, kind="note").kinds == {"outdated": 1, "retire": 1}


def test_a_note_may_use_a_name_from_another_entry_and_then_cites_it(memory, ids):
    accept(memory, {"op": "note", "ids": [ids["Cause"]], "content": "The proxy buffers all but a StreamingResponse"})
    assert {edge.to for edge in memory.fetch(id_of(memory, "all but")).relations} == {ids["Cause"], ids["Fix"]}


def test_a_log_line_is_not_lifted_for_having_overturned_another(project, memory):
    project.log("2026-06-10", "The panel is on the left")
    project.log("2026-06-12", "It was a long day. The chart must not shift.")
    before = [proposal.id for proposal in memory.compact().proposals]
    accept(memory, {"op": "outdated", "ids": [id_of(memory, "left"), id_of(memory, "long day")]})
    assert [proposal.id for proposal in memory.compact().proposals] == before == []


def test_a_lesson_that_a_note_is_drawn_from_is_not_lifted_as_well(project, memory):
    project.log("2026-06-10", "Lesson: rebuild the bundle after each change, or the page stays old")
    note = {
        "op": "note",
        "type": "lesson",
        "ids": [id_of(memory, "bundle")],
        "content": "Rebuild the bundle after a change",
    }
    memory.compact(plan={"operations": [note]})
    assert [proposal.kind for proposal in memory.compact().proposals] == ["note"]
    memory.review("accept", all=True)
    assert memory.compact().proposals == []


def test_review_shows_every_line_that_an_agents_proposal_changes(memory, ids):
    note = {"op": "note", "ids": [ids["Fix"]], "content": "Stream the rows of an export"}
    memory.compact(plan={"operations": [{"op": "retire", "ids": [ids["hour"], ids["Redis"]]}, note]})
    shown = {proposal.kind: proposal for proposal in memory.review().proposals}
    assert "-- The cache is Redis\n-- Took about an hour" in shown["retire"].diff
    assert "+- Stream the rows of an export" in shown["note"].diff and 'From "Fix: stream rows' in shown["note"].reason


def test_what_came_in_through_a_branch_is_not_applied_again(project, memory, ids):
    project.log("2026-06-13", "Fixed the import. Lesson: check the header row of every upload")
    project.commit()
    memory.compact(
        plan={"operations": [{"op": "note", "ids": [ids["Fix"]], "content": "Stream the rows of an export"}]}
    )
    memory.compact(branch="tidy")
    project.git("merge", "-q", "tidy")
    merged = project.files()
    assert [memory.review("accept", all=True, kind=kind).proposals for kind in ("note", "lift")] == [[], []]
    assert project.files() == merged and project.read("MEMORY.md").count("Stream the rows") == 1


def test_the_agents_verdict_outranks_the_rules_proposal(project, memory):
    project.log("2026-06-12", "[convention] Always squash before merging")
    memory.compact()
    memory.compact(plan={"operations": [{"op": "retire", "ids": [id_of(memory, "squash")]}]})
    assert [[p.kind for p in each.proposals] for each in (memory.review(), memory.compact())] == [["retire"]] * 2


def test_undo_puts_accepted_proposals_back_in_review(project, memory, ids):
    note = {"op": "note", "type": "lesson", "ids": [ids["Fix"]], "content": "Stream the rows of an export"}
    plan = accept(memory, note, {"op": "retire", "ids": [ids["hour"]]})
    proposed, after = {proposal.id for proposal in plan.proposals}, project.files()
    memory.undo()
    assert {proposal.id for proposal in memory.review().proposals} == proposed
    memory.undo(memory.history().changes[0].id)
    assert (memory.review().waiting, project.files()) == (0, after)
    memory.undo(memory.history().changes[0].id)
    memory.review("accept", list(proposed))
    assert "Stream the rows of an export" in contents(memory) and "Took about an hour" not in contents(memory)


def test_a_purged_note_does_not_stay_in_the_journal_as_a_proposal(project, memory, ids):
    note = {"op": "note", "type": "lesson", "ids": [ids["Fix"]], "content": "Stream the rows of an export"}
    accept(memory, note, {"op": "retire", "ids": [ids["hour"]]})
    memory.forget(id_of(memory, "Stream the rows"), purge=True)
    kept = [path.read_text("utf-8") for path in Path(memory.locations().state).glob("journal/*.json")]
    assert "Took about an hour" in "".join(kept) and "Stream the rows" not in "".join(kept)


def test_a_purge_names_the_notes_that_cite_the_entry(memory, ids):
    accept(memory, {"op": "note", "type": "lesson", "ids": [ids["Fix"]], "content": "Stream the rows of an export"})
    assert id_of(memory, "Stream the rows") in memory.forget(ids["Fix"], purge=True).message


@pytest.mark.parametrize(
    ("line", "entry"),
    [("Install packages with pnpm", "Install packages with npm"), ("超时时间是 30 秒", "超时时间是 60 秒")],
)
def test_the_agent_marks_an_entry_at_odds_with_an_instruction_and_review_asks(project, memory, line, entry):
    project.write("/AGENTS.md", f"# Guide\n- {line}\n- Be brief\n")
    project.write("MEMORY.md", f"- {entry}\n")
    assert memory.compact().proposals == []
    batch = memory.compact(candidates=True)
    (shown,) = batch.lines
    assert shown["text"] == line and shown["id"] in project.run("compact", "--candidates").stdout
    operation = {"op": "conflicts", "ids": [batch.candidates[0].id], "line": shown["id"]}
    with pytest.raises(InvalidInput, match="must be the id"):
        memory.compact(plan={"operations": [operation | {"line": "AGENTS.md#none"}]})
    memory.compact(apply=True, plan={"operations": [operation]})
    assert memory.list().entries[0].warnings == ["disagrees with AGENTS.md"]
    (question,) = memory.review().proposals
    assert f'AGENTS.md:2 says "{line}"' in question.reason
    memory.review("accept", [question.id])
    assert contents(memory) == []


@pytest.mark.parametrize(("is_typed", "waiting"), [(False, "disagrees"), (True, "conflicts")])
def test_a_models_mark_is_written_unattended_only_on_the_products_own_text(model, project, memory, is_typed, waiting):
    def judge(_):
        asked = json.loads(model.requests[-1]["messages"][1]["content"])
        operation = {"op": "conflicts", "ids": [asked["entries"][0]["id"]], "line": asked["lines"][0]["id"]}
        return json.dumps({"operations": [operation]})

    project.write("/AGENTS.md", "- The staging port is 8080\n")
    if is_typed:
        project.write("MEMORY.md", "- The staging port is 3000\n")
    else:
        memory.store("The staging port is 3000", long_term=True)
    model.replies = [judge]
    memory.upkeep()
    assert ("conflicts:" in project.read("MEMORY.md")) != is_typed
    assert [proposal.kind for proposal in memory.review().proposals] == [waiting]
    memory.compact(apply=True)
    assert [proposal.kind for proposal in memory.review().proposals] == ["disagrees"]
