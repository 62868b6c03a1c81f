"""What a user takes back in the next breath, or tells in confidence."""

import pytest

from support.project import contents, entries, files_holding, said

PORT = "Remember that the staging port is 8080"
FRENCH = "From now on, write commit messages in French."
TAKEN_BACK = [
    (PORT, "Sorry, I meant 8081."),
    (PORT, "8081"),
    (FRENCH, "Actually, scratch that."),
    (FRENCH, "Actually, scratch that. Keep commit messages in English."),
    ("记住：测试环境的端口是 8080", "说错了，是 8081"),
    ("以后日志都用英文写", "刚才那条不算"),
    ("以后日志都用英文写", "算了，日志还是用中文写"),
]


def status_after(memory, first, second, at_once=False):
    messages = said(first, "Noted.", second, "Fine.")
    rule, *_ = memory.capture(messages if at_once else messages[:2], "one")
    memory.capture(messages, "one")
    return rule.id, memory.fetch(rule.id).status


@pytest.mark.parametrize("at_once", [False, True])
@pytest.mark.parametrize(("first", "second"), TAKEN_BACK)
def test_it_is_marked_and_not_lifted_and_comes_with_the_correction(project, memory, first, second, at_once):
    assert status_after(memory, first, second, at_once)[1] == "outdated"
    memory.compact(apply=True)
    assert not (project.folder / "MEMORY.md").exists()
    assert second in memory.load().text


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


def test_the_same_words_take_back_another_thing_in_another_conversation(memory):
    for name, rule in (("one", PORT), ("two", FRENCH)):
        stored, _ = memory.capture(said(rule, "Noted.", "Scratch that."), name)
        assert memory.fetch(stored.id).status == "outdated"


def test_the_judge_sees_what_was_taken_back_and_a_yes_keeps_the_mark(memory):
    rule, _ = status_after(memory, PORT, "Sorry, I meant 8081.")
    waiting = memory.drafts()
    assert [entry["id"] for entry in waiting.existing] == [rule]
    memory.review("accept", [waiting.drafts[0]["id"]])
    assert (memory.fetch(rule).status, [hit.draft for hit in entries(memory)]) == ("outdated", [False, False])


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
    "text", ["记住我下周三要去医院", "帮我记好我对花生过敏", "Make a note that I see the dentist on Wednesdays"]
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
