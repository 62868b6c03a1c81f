"""Habits: what the judge is shown of recent prompts, and the question that the user is then asked."""

import pytest

from support.judge import Judge
from support.project import entries, files_holding, said

PROMPTS = [
    "look at the cart, don't write code yet",
    "explain the plan for search, no code for now",
    "先别写代码，说说思路",
    "the footer logo is blurry",
]
RULE = "Explain the plan before writing code"


def finding(request, content=RULE, **fields):
    numbers = [n for talk in request["prompts"] for n, text in talk.items() if "footer" not in text]
    return {"memories": [{"content": content, "said": numbers, "personal": True} | fields]}


@pytest.fixture
def talked(memory):
    for number, prompt in enumerate(PROMPTS):
        memory.capture(said(prompt, "OK."), f"talk-{number}")


def upkeep(project, answer=finding):
    with project.open(model=(judge := Judge(answer))) as memory:
        memory.upkeep()
    return judge


def test_a_habit_waits_with_its_quotations_and_becomes_the_users_private_rule(project, memory, talked):
    upkeep(project)
    (habit,) = memory.review().proposals
    assert "in 3 conversations" in habit.reason and all(prompt in habit.reason for prompt in PROMPTS[:3])
    assert RULE not in memory.load().text and "review: 1" in memory.load().text
    memory.review("accept", [habit.id])
    assert f"rules and decisions\n- {RULE}" in memory.load().text and not memory.review().proposals
    assert [(entry.origin, ".private" in entry.path) for entry in entries(memory)] == [("user", True)]


def test_the_judge_is_asked_once_in_an_interval_and_a_no_is_remembered(project, memory, talked):
    upkeep(project)
    memory.review("reject", [memory.review().proposals[0].id])
    assert not upkeep(project).requests
    project.today = "2026-06-25"
    for number in range(4):
        memory.capture(said(f"the footer has gap number {number}", "OK."), f"more-{number}")
    judge = upkeep(project, lambda request: finding(request, "Talk it through first"))
    assert judge.requests[0]["settled"] == [RULE] and not memory.review().proposals


@pytest.mark.parametrize("fields", [{"said": [2, 3]}, {"said": "all"}, {"content": "Wait 15 minutes before code"}])
def test_one_with_too_few_conversations_or_an_added_number_is_dropped(project, memory, talked, fields):
    assert upkeep(project, lambda request: finding(request, **fields)).requests
    assert not memory.review().proposals


def test_it_goes_with_its_turns_and_is_in_no_report(project, memory, talked, home):
    upkeep(project)
    memory.report(project.root / "memory.html")
    assert not files_holding(project.root, "no code for now")
    memory.forget(conversation="talk-0", apply=True)
    assert not memory.review().proposals and not files_holding(home, RULE)


def test_with_no_model_the_agent_is_asked(memory, talked):
    request = memory.drafts()
    memory.judge(memories=finding(request)["memories"], request=request.request)
    assert [proposal.content for proposal in memory.review(kind="habit").proposals] == [RULE]
    assert "prompts" not in memory.drafts()


def test_undoing_a_yes_asks_again(project, memory, talked):
    upkeep(project)
    memory.review("accept", [memory.review().proposals[0].id])
    memory.undo()
    assert [proposal.content for proposal in memory.review().proposals] == [RULE]
