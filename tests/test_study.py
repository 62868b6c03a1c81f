"""When the judge studies entries, what it is shown, and what that costs."""

import json
from datetime import datetime, timedelta

import pytest

from memory_skill import Memory
from memory_skill.core.errors import InvalidInput, ModelError
from support.project import entries, id_of, user_config


class Judge:
    """A model that keeps each request, and fails when it is told to."""

    def __init__(self):
        self.requests, self.fails_at = [], ()

    def __call__(self, messages):
        request = json.loads(messages[1]["content"])
        self.requests += [request["entries"]] if "entries" in request else []
        return "Sorry, no." if len(self.requests) in self.fails_at else '{"operations": [], "lessons": []}'

    def new(self, number):
        return [entry["content"] for entry in self.requests[number] if not entry.get("known")]


@pytest.fixture
def judge():
    return Judge()


@pytest.fixture
def at(project, judge):
    return lambda **later: Memory(
        project.root, model=judge, clock=lambda: datetime(2026, 6, 15, 9) + timedelta(**later)
    )


def backlog(project, days):
    for day in range(1, days + 1):
        project.log(f"2026-04-{day:02}", *(f"Crate {day}-{n} went to dock {n}" for n in range(200)))


def test_a_typed_entry_is_studied_once_and_again_after_an_edit(project, judge, at):
    project.log("2026-06-15", "The kiln fires at 1240 degrees", "Glazes dry overnight")
    at().upkeep(), at(hours=1).upkeep()
    assert len(judge.requests) == 1 and (at().stats().studied, at().stats().unstudied) == (2, 0)
    project.edit("2026-06-15.md", "1240", "1260")
    at(hours=2).upkeep()
    assert judge.new(1) == ["The kiln fires at 1260 degrees"]


def test_a_backlog_goes_long_term_first_then_newest_within_half_the_cap(project, judge, at):
    user_config("model_calls_per_day: 8\n")
    backlog(project, 10)
    project.write("MEMORY.md", "- Fire slowly\n")
    for hour in range(4):
        at(hours=hour).upkeep()
    assert [judge.new(n)[:2][-1] for n in range(len(judge.requests))] == [
        f"Crate {day}-{n} went to dock {n}" for day, n in ((10, 0), (9, 1), (8, 1))
    ]
    assert judge.new(0)[0] == "Fire slowly"
    project.log("2026-06-15", "Today's note does not wait for the backlog")
    at(hours=5).upkeep()
    assert judge.new(3) == ["Today's note does not wait for the backlog"]
    at(days=1).upkeep()
    assert len(judge.requests) == 7


def test_the_judge_sees_what_a_new_entry_may_overturn_however_old(project, judge, at):
    project.write("MEMORY.md", "## Conventions\n- All nodes use the SnapKnob control\n")
    project.log("2019-01-01", "The kiln fires at 1240 degrees")
    backlog(project, 3)
    at().study()
    project.log("2026-06-15", "The kiln now fires at 1260 degrees", "Took that dial out again")
    at(days=1).study()
    known = {entry["content"] for entry in judge.requests[-1] if entry.get("known")}
    assert known >= {"The kiln fires at 1240 degrees", "All nodes use the SnapKnob control"}


def test_private_entries_and_drafts_are_never_sent(project, memory, judge, at):
    memory.store("My kiln is at my sister's", visibility="private")
    memory.capture([{"role": "user", "content": "I always fire the kiln on Sundays"}], flush=True)
    project.log("2026-06-14", "The kiln fires at 1240 degrees")
    at().study()
    assert [entry["content"] for entry in judge.requests[0]] == ["The kiln fires at 1240 degrees"]


def test_after_a_failure_the_next_request_is_later_and_smaller(project, judge, at):
    backlog(project, 1)
    judge.fails_at = [1]
    (memory := at()).upkeep()
    assert "not studied yet" in " ".join(memory.notices())
    at(minutes=15).upkeep()
    assert len(judge.requests) == 1
    at(hours=1).upkeep()
    assert len(judge.new(1)) < len(judge.new(0)) and at().stats().unstudied == 0


def test_nothing_is_studied_unasked_when_upkeep_is_off(project, judge, at):
    user_config("auto_compact: off\n")
    backlog(project, 1)
    at().upkeep()
    assert judge.requests == []


def test_catching_up_is_estimated_reports_progress_and_goes_on_after_a_failure(project, judge):
    backlog(project, 5)
    steps, judge.fails_at = [], [2]
    with project.open(model=judge, progress=lambda *step: steps.append(step)) as memory:
        estimate = memory.study(dry_run=True)
        assert (estimate.unstudied, estimate.requests, judge.requests) == (1000, 5, [])
        with pytest.raises(ModelError, match=r"after 200 entries.*`memory-skill study` goes on"):
            memory.study()
        assert memory.study().studied == 1000
    assert steps[0] == ("Studying", 0, 1000) and steps[-1] == ("Studying", 800, 800)


def test_with_no_model_the_command_says_what_to_do(project, memory):
    backlog(project, 1)
    with pytest.raises(InvalidInput, match="compact --candidates"):
        memory.study()
    assert "0 of 200 entries" in project.run("stats").stdout


def test_the_agent_studies_in_small_portions(project, memory):
    backlog(project, 1)
    portion = memory.compact(candidates=True)
    new = [entry for entry in portion.candidates if "known" not in entry]
    assert (len(new), portion.unread, memory.drafts().unstudied) == (40, 160, 200)
    memory.compact(plan={"operations": [{"op": "cue", "ids": [new[0].id], "asks": ["lemons"]}, {"op": "cue"}]})
    assert memory.stats().studied == 40 and memory.recall("lemons")[0].id == new[0].id
    assert new[0].id not in [entry.id for entry in memory.compact(candidates=True).candidates if "known" not in entry]


def test_install_offers_to_catch_up(project, model):
    backlog(project, 1)
    assert "Not yet studied: 200 entries" in project.run("install", "claude-code").stdout and not model.requests
    model.replies = ['{"operations": []}']
    project.run("install", "claude-code", "--study")
    assert project.json("stats")["unstudied"] == 0


def test_review_offers_the_ten_that_matter_most(project, memory):
    project.write("MEMORY.md", "## Conventions\n- Fire at 1240 degrees\n")
    project.log("2026-06-01", *(f"Shelf {n} is empty" for n in range(30)))
    project.log("2026-06-02", "Every shelf was filled", "We fire hotter now")
    pairs = [[hit.id, id_of(memory, "filled")] for hit in entries(memory) if "empty" in hit.content]
    pairs += [[id_of(memory, "1240"), id_of(memory, "hotter")]]
    memory.compact(plan={"operations": [{"op": "supersede", "ids": ids, "reason": "later"} for ids in pairs]})
    review = memory.review()
    assert (len(review.proposals), review.waiting, review.proposals[0].sources) == (10, 31, pairs[-1])
    assert "wait for the user's review: 1." in memory.load().text
    assert len(memory.review(limit=100).proposals) == 31


def test_review_says_when_the_rules_do_not_fit(project, memory):
    rules = [
        f"Never let a{n} b{n} c{n} d{n} reach e{n} f{n} g{n} before h{n} i{n} j{n} has been k{n} l{n} m{n}"
        for n in range(150)
    ]
    project.write("MEMORY.md", "## Conventions\n" + "".join(f"- {rule}\n" for rule in rules[:70]))
    brief = memory.load().text
    assert [brief.index(rule) for rule in rules[:70]] == sorted(brief.index(rule) for rule in rules[:70])
    assert "do not fit" not in project.run("review").stdout
    project.write("MEMORY.md", "## Conventions\n" + "".join(f"- {rule}\n" for rule in rules))
    left_out = sum(rule not in memory.load().text for rule in rules)
    assert f"do not fit in the brief: {left_out}." in project.run("review").stdout
    assert f"did not fit: {left_out}." in memory.load().text


def test_entries_are_not_studied_by_an_answer_that_is_mostly_refused(project, memory):
    project.log("2026-06-01", "The kiln fires at 1240 degrees")
    good = {"op": "cue", "ids": [id_of(memory, "kiln")], "asks": ["how hot"]}
    answer = json.dumps({"operations": [good, *[{"op": "cue", "id": "x", "asks": ["oven"]}] * 4]})
    with project.open(model=lambda _: answer) as judged, pytest.raises(ModelError, match="was refused"):
        judged.study()
    assert memory.stats().unstudied == 1 and memory.recall("hot")


@pytest.mark.parametrize("budget", [200, 260, 330, 9000])
def test_too_many_rules_keep_to_the_budget_and_the_first_are_given(project, memory, budget):
    project.write("MEMORY.md", "## Rules\n" + "".join(f"- Never let a{n} b{n} reach c{n} d{n}\n" for n in range(400)))
    text = memory.load(budget).text
    assert len(text) <= budget and (budget < 9000 or "a0 b0" in text)
