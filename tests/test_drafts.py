"""What the rules only guess: kept out of git and of the rules, until someone gives a verdict."""

import shutil

import pytest

from memory_skill import InvalidInput
from support.project import REPOSITORY, TODAY, contents, entries, said

GUESS = "We decided to keep the monorepo"
OTHER = "I prefer small pull requests"


def confirmed(memory):
    return [hit.content for hit in entries(memory) if not hit.draft]


@pytest.fixture
def draft(project, memory):
    project.commit()
    (outcome,) = memory.capture(said("Should we split the repository?", "It would slow releases.", GUESS), "one")
    assert (outcome.status, outcome.draft) == ("stored", True)
    return outcome.id


def test_a_draft_is_found_and_marked_but_is_no_rule(project, memory, draft):
    assert [(hit.id, hit.draft) for hit in memory.recall("monorepo")] == [(draft, True)]
    assert memory.recall_for_prompt("keep the monorepo?", "one").text == ""
    assert "Unconfirmed drafts: 1." in memory.load().text and "rules and decisions" not in memory.load().text
    memory.compact(apply=True)
    project.commit()
    assert ("monorepo" in project.git("show"), confirmed(memory)) == (False, [])
    assert project.open(audience="shared").recall("monorepo") == []
    with pytest.raises(InvalidInput, match=f"review accept {draft}"):
        memory.update(draft, visibility="normal")


def test_a_draft_that_is_edited_by_hand_stays_one(project, memory, draft):
    project.write(".private/unconfirmed.md", "- Always keep the monorepo\n")
    assert ([d["content"] for d in memory.drafts().drafts], confirmed(memory)) == (["Always keep the monorepo"], [])


@pytest.mark.parametrize("text", ["Remember that I'm off on Wednesdays", "记住，我周三下午要去医院"])
def test_an_order_about_oneself_is_confirmed_but_private(memory, text):
    (outcome,) = memory.capture(said(text))
    assert (outcome.draft, memory.fetch(outcome.id).visibility) == (False, "private")


def test_after_a_month_it_goes_to_the_private_archive(project, memory, draft):
    project.today = "2026-07-16"
    memory.upkeep()
    assert (memory.recall("monorepo"), memory.drafts().waiting) == ([], 0)
    assert GUESS in project.read(".private/retired.md") and GUESS not in project.read(".private/unconfirmed.md")
    assert project.git("status", "--short") == ""


def test_the_agent_gets_drafts_with_their_turns_and_gives_verdicts(project, memory, draft):
    other = memory.capture(said(OTHER), "two")[0].id
    asked = memory.drafts()
    assert [turn["content"] for turn in asked.conversation] == [OTHER, GUESS]
    worded = "Keep the monorepo: a split would slow releases"
    kept, dropped = memory.judge([{"id": draft, "keep": True, "content": worded}, {"id": other, "keep": False}])
    assert (kept.status, kept.draft, dropped.reason) == ("stored", False, "Dropped.")
    assert (contents(memory), memory.fetch(draft).id, memory.recall("pull requests")) == ([worded], kept.id, [])
    assert worded in project.read(f"{TODAY}.md") and memory.fetch(memory.fetch(kept.id).turn).content == GUESS
    memory.undo()
    assert (memory.drafts().waiting, confirmed(memory)) == (2, [])


def test_the_same_on_the_command_line(project):
    draft = project.json("capture", stdin=said(GUESS))["outcomes"][0]["id"]
    assert "[unconfirmed draft]" in project.run("recall", "monorepo").stdout
    assert all(words in project.run("drafts").stdout for words in (draft, "memory-skill judge"))
    assert project.run("judge", stdin={"verdicts": [{"id": draft, "keep": True}]}).stdout.startswith("stored")
    assert "1 entry and 1 turn of conversations would go" in project.run("forget", "--query", "monorepo").stdout


def test_a_verdict_that_cannot_be_followed_leaves_its_draft(memory, draft):
    verdicts = [{"id": draft, "keep": True, "content": "Keep the monorepo on Bazel 7"}, {"id": "nope", "keep": True}, 3]
    reasons = [outcome.reason for outcome in memory.judge(verdicts)]
    assert ["never says 7, Bazel" in reasons[0], "No draft 'nope'" in reasons[1], "Verdict 3" in reasons[2]] == [
        True
    ] * 3
    assert memory.drafts().waiting == 1


def test_review_confirms_rewords_or_drops(memory, draft):
    other = memory.capture(said(OTHER), "two")[0].id
    assert [(p.id, p.kind) for p in memory.review().proposals] == [(other, "draft"), (draft, "draft")]
    memory.review("edit", [draft], content="One repository for all 12 services")
    assert memory.review("reject", [other]).waiting == 0
    assert contents(memory) == ["One repository for all 12 services"]


def test_storing_the_same_settles_a_draft(memory, draft):
    memory.store(f"{GUESS}.")
    assert [(hit.content, hit.draft) for hit in entries(memory)] == [(f"{GUESS}.", False)]


def test_stored_drafts_and_conversations_open_whole(project, memory):
    fixture = REPOSITORY / "tests/fixtures/conversations-1"
    shutil.copytree(fixture / "private", project.folder / ".private")
    shutil.copytree(fixture / "state", memory.locations().state, dirs_exist_ok=True, copy_function=shutil.copyfile)
    guess, doubted = sorted(memory.review().proposals, key=lambda draft: "Bazel" in draft.reason)
    assert (guess.content, "the conversation never says Bazel" in doubted.reason) == (GUESS, True)
    assert "拆分会拖慢发布。\n> \n> ## 原因" in memory.fetch(memory.fetch(guess.id).turn).section
    assert [outcome.content for outcome in memory.capture([])] == ["Never force-push to main"]


@pytest.mark.parametrize(
    "text", ["I prefer short answers without emoji", "我喜欢简短的回答，别加表情符号"], ids=["en", "zh"]
)
def test_a_personal_draft_that_the_owner_accepts_stays_out_of_git(memory, text):
    (draft,) = memory.capture(said(text), "one")
    memory.review("accept", [draft.id])
    assert [(hit.content, hit.draft, memory.fetch(hit.id).visibility) for hit in entries(memory)] == [
        (text, False, "private")
    ]


def test_a_personal_draft_that_the_agent_rewords_stays_out_of_git(memory):
    (draft,) = memory.capture(said("I prefer big fonts in diagrams"), "one")
    (kept,) = memory.judge([{"id": draft.id, "keep": True, "content": "The user prefers big fonts in diagrams"}])
    assert memory.fetch(kept.id).visibility == "private"
