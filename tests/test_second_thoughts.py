"""What a user takes back in the next breath, or tells in confidence."""

import pytest

from memory_skill import InvalidInput
from support.project import contents, entries, files_holding, id_of, said

PORT = "Remember that the staging port is 8080"
FRENCH = "From now on, write commit messages in French."


def talk(memory, *texts, at_once=False, name="one"):
    """The user's messages, each with a reply, captured as a hook would or in one go."""
    messages = said(*(each for text in texts for each in (text, "Noted.")))
    ends = [len(messages)] if at_once else range(2, len(messages) + 1, 2)
    return [outcome for end in ends for outcome in memory.capture(messages[:end], name)]


def status_after(memory, first, second):
    rule, *_ = talk(memory, first, second)
    return rule.id, memory.fetch(rule.id).status


@pytest.mark.parametrize("at_once", [False, True])
@pytest.mark.parametrize(
    ("first", "second", "left"),
    [
        (PORT, "Sorry, I meant 8081.", [("the staging port is 8081", False)]),
        ("记住：测试环境的端口是 8080", "说错了，是 8081", [("测试环境的端口是 8081", False)]),
        (FRENCH, "Never mind, scratch that.", []),
        ("以后日志都用英文写", "刚才那条不算", []),
        (FRENCH, "Scratch that. Keep commit messages in English.", [("Keep commit messages in English.", True)]),
    ],
)
def test_a_plain_order_withdraws_or_corrects_the_note(memory, first, second, left, at_once):
    talk(memory, first, second, at_once=at_once)
    assert [(hit.content, hit.draft) for hit in entries(memory)] == left


@pytest.mark.parametrize("at_once", [False, True])
@pytest.mark.parametrize(
    ("first", "second", "shown"),
    [
        (PORT, "8081", "the staging port is 8081"),
        ("Remember that the timeout is 30 seconds", "I meant 5 minutes", "I meant 5 minutes"),
        ("Remember that the tier is S3", "I meant T2", "I meant T2"),
        ("以后日志都用英文写", "还是改回中文吧", "还是改回中文吧"),
    ],
)
def test_other_wording_marks_it_and_it_is_not_lifted(project, memory, first, second, shown, at_once):
    rule, *_ = talk(memory, first, second, at_once=at_once)
    memory.compact(apply=True)
    assert (memory.fetch(rule.id).status, (project.folder / "MEMORY.md").exists()) == ("outdated", False)
    assert shown in memory.load().text
    with pytest.raises(InvalidInput, match="may be outdated"):
        memory.promote(rule.id, to="AGENTS.md")


def test_a_withdrawn_note_leaves_memory_md_and_undo_brings_it_back(project, memory):
    talk(memory, FRENCH)
    memory.compact(apply=True)
    talk(memory, FRENCH, "Scratch that.")
    assert "French" not in project.read("MEMORY.md")
    memory.undo()
    assert "French" in project.read("MEMORY.md")


def test_what_a_withdrawn_change_replaced_holds_again(project, memory):
    memory.store("We use Jenkins for CI.", long_term=True, tags=["builds"])
    talk(memory, "Remember: we switched from Jenkins to Buildkite.", "Scratch that.")
    assert contents(memory) == ["We use Jenkins for CI."] and "Jenkins for CI" in project.read("MEMORY.md")
    assert memory.fetch(entries(memory)[0].id).tags == ["builds"]


def test_an_older_rule_that_was_only_repeated_is_not_withdrawn(memory):
    talk(memory, FRENCH, name="earlier")
    talk(memory, FRENCH, "Scratch that.")
    assert contents(memory) == [FRENCH]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (PORT, "Sorry, I was in a meeting. Carry on."),
        (PORT, "Now fix issue 42"),
        (PORT, "Wait, run the tests first"),
        (FRENCH, "Actually, write the branch names in French too"),
        (f"{FRENCH} Also rename the billing module and move its tests into the new folder.", "Never mind."),
        ("以后日志都用英文写", "不对，你把首页的按钮删了"),
        ("以后日志都用英文写", "其实注释也要用英文写"),
    ],
)
def test_a_message_about_something_else_marks_nothing(memory, first, second):
    assert status_after(memory, first, second)[1] == "active"


@pytest.mark.parametrize("at_once", [False, True])
@pytest.mark.parametrize("words", ["Scratch that.", "算了"])
def test_the_same_words_take_back_a_second_note(memory, words, at_once):
    talk(memory, PORT, words, FRENCH, words, at_once=at_once)
    assert contents(memory) == []


def test_judge_and_owner_see_what_is_doubted_and_a_yes_keeps_the_mark_and_makes_no_rule(memory):
    rule, _ = status_after(memory, "Remember that the office is in Porto", "I meant Lisbon")
    (draft,), (listed,) = memory.drafts().drafts, memory.review().proposals
    assert draft["outdates"] == [entry["id"] for entry in memory.drafts().existing] == [rule]
    assert "the office is in Porto" in listed.reason
    memory.review("accept", [draft["id"]])
    kept = memory.fetch(id_of(memory, "Lisbon"))
    assert (memory.fetch(rule).status, kept.type, kept.visibility) == ("outdated", "fact", "normal")


@pytest.mark.parametrize(
    "text",
    [
        "下面这段别记下来：我的工资是 31415",
        "Please don't remember the following: my salary is 31415",
        "I owe the bank 31415 and this should never end up in your memory",
        "我欠了银行 31415，这个数别存",
    ],
)
def test_a_confidence_is_not_kept(memory, tmp_path, text):
    memory.capture(said(FRENCH, "Noted.", text, "31415, understood."), "one", flush=True)
    assert (contents(memory), files_holding(tmp_path, "31415")) == ([FRENCH], [])


@pytest.mark.parametrize(
    "text",
    [
        "I don't remember my 31415 branch's name",
        "My parser must not load 31415 rows into memory",
        "I think the 31415 handler is wrong: never log tokens there",
        "我觉得 31415 接口不要记录请求体",
    ],
)
def test_other_talk_of_remembering_is_kept(memory, tmp_path, text):
    memory.capture(said(text, "I see."), "one", flush=True)
    assert files_holding(tmp_path, "31415")


@pytest.mark.parametrize(
    "text",
    [
        "记住我下周三要去医院",
        "帮我记好我对花生过敏",
        "Make a note that I see the dentist on Wednesdays",
        "Remember that on Fridays I see my lawyer",
        "请记住下个月我就要离职了",
    ],
)
def test_a_personal_order_is_private_however_it_opens(memory, text):
    (outcome,) = memory.capture(said(text), "one")
    assert memory.fetch(outcome.id).visibility == "private"


def test_a_chinese_checkpoint_names_its_speakers_in_chinese_and_a_purge_reaches_it(memory):
    stored, *_ = memory.hand_over(
        said("记住：供应商是青羽公司", "好的，青羽公司。", "帮我看下首页", "首页正常。"), "one"
    )
    memory.forget(stored.id, purge=True)
    assert memory.restore_context().description == "- 用户：帮我看下首页\n- 助手：首页正常。"
