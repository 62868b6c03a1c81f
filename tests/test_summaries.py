"""The judge's summaries of conversations: when they are given, what comes with them, and how they are taken back."""

from pathlib import Path

import pytest

from memory_skill.files.paths import cache_folder
from memory_skill.models.chat import answer_in
from support.judge import Judge
from support.project import files_holding, said

TALK = said("Ferry refunds need a window, say 72 hours", "OK. Later ones get a voucher.", "k. continue", "All done.")
REFUNDS = {
    "text": "Ferry bookings are refunded until 72 hours before departure. Later cancellations get a voucher.",
    "asks": ["passenger got no money back", "cancelled trip refund policy"],
    "errors": ["RefundWindowClosed: too late for booking"],
}
PROMPT = "A passenger cancelled a ferry trip and got no money back"
CHANGE = said("Finance wants the cut-off at 48, not what we had", "Changed it to 48.")


def talk(project, messages, name, answer):
    with project.open(model=(judge := Judge(answer))) as memory:
        memory.capture(messages, name, flush=True)
    return judge


def given(project, prompt=PROMPT, conversation="later"):
    with project.open() as memory:
        return memory.recall_for_prompt(prompt, conversation).text


def amending(request):
    return {"summary": [{"text": "The cut-off is now 48.", "amends": [each["id"] for each in request["summaries"]]}]}


def traces(home, word):
    return files_holding(home, word) + files_holding(cache_folder(), word.lower())


@pytest.mark.parametrize("summary", [[REFUNDS], REFUNDS, REFUNDS["text"]])
def test_a_prompt_gets_the_summary_and_not_the_chatter(project, summary):
    talk(project, TALK, "one", {"summary": summary})
    text = given(project, "Are ferry bookings refunded after cancellations close to departure? No money back")
    assert REFUNDS["text"] in text and "k. continue" not in text
    assert given(project, "Add a dark theme to the ferry page", "other") == given(project, PROMPT, "one") == ""
    assert not files_holding(project.root, "voucher")


def test_an_error_the_brief_and_resuming_get_it_too(project, memory):
    talk(project, TALK, "one", {"summary": [REFUNDS]})
    assert "72 hours" in memory.recall_for_error("Error: RefundWindowClosed: too late for booking 81", "two").text
    assert memory.recall_for_error("Error: the ferry table is locked", "three").text == ""
    for text in (memory.load(conversation="four").text, given(project, "Where were we?")):
        assert "get a voucher" in text and "k. continue" not in text


def test_its_id_opens_the_turns(project, memory):
    talk(project, TALK, "one", {"summary": [REFUNDS]})
    (hit,) = memory.recall_for_prompt(PROMPT, "two").hits
    assert hit.status == "summary" and "say 72 hours" in memory.fetch(hit.id).section
    assert [each.status for each in memory.recall("ferry refunds", conversations=True)] == ["summary", "quotation"]


def test_chinese_is_given_in_chinese(project):
    summary = {"text": "船票开船前三天可以退款，之后只发代金券。", "asks": ["乘客退票没拿到钱"]}
    talk(project, said("船票退款的时限怎么定", "开船前三天，之后只发代金券。"), "one", {"summary": [summary]})
    text = given(project, "有乘客退票后没拿到钱，船票退款有问题吗")
    assert "以前对话的摘要" in text and summary["text"] in text


@pytest.mark.parametrize(
    ("answer", "is_quoted"),
    [
        ({}, True),
        ({"summary": []}, False),
        ({"summary": "Refunds end 96 hours before."}, True),
        ({"summary": "Refunds end seven hours before."}, True),
    ],
)
def test_turns_are_quoted_until_the_judge_has_told_truly_what_there_is(project, answer, is_quoted):
    talk(project, TALK, "one", answer)
    text = given(project, "What window do ferry refunds have, and who gets a voucher?")
    assert ("say 72 hours" in text) == is_quoted and "96" not in text


def test_an_amendment_in_other_words_comes_first_and_the_old_never_alone(project):
    talk(project, TALK, "one", {"summary": [REFUNDS]})
    project.today = "2026-06-20"
    talk(project, CHANGE, "two", amending)
    text = given(project)
    assert text.index("now 48") < text.index("72 hours")
    assert given(project) == ""
    with project.open(settings={"recall_budget": 260}) as memory:
        short = memory.recall_for_prompt(PROMPT, "tight").text
    assert "now 48" in short and "72" not in short


def test_turns_that_take_the_subject_up_again_come_first_before_they_are_summarised(project, memory):
    talk(project, TALK, "one", {"summary": [REFUNDS]})
    project.today = "2026-06-20"
    memory.capture(said("Ferry bookings are refunded until 48 hours before departure now", "OK."), "two")
    text = given(project)
    assert text.index("48 hours") < text.index("72 hours")


def test_a_conversation_that_goes_on_replaces_its_own_summary(project):
    talk(project, TALK, "one", {"summary": [REFUNDS]})
    judge = talk(project, TALK + CHANGE, "one", amending)
    assert judge.requests[0]["summaries"][0]["own"] and judge.requests[0]["summaries"][0]["text"] == REFUNDS["text"]
    text = given(project, "cancelled trip refund policy: a passenger got no money back")
    assert "now 48" in text and "72" not in text


RULE = {"content": "Ferry bookings are refunded until 72 hours", "type": "decision", "quote": TALK[0]["content"]}


@pytest.mark.parametrize("how", ["forget", "supersede"])
def test_it_is_withheld_once_its_entry_no_longer_holds(project, memory, how):
    talk(project, TALK, "one", {"memories": [RULE], "summary": [REFUNDS]})
    (entry,) = memory.list().entries
    memory.forget(entry.id) if how == "forget" else memory.store("No refunds at all", supersedes=entry.id)
    assert "voucher" not in given(project) + memory.load(conversation="new").text


def test_an_entry_that_overturns_one_of_its_own_brings_the_later_summary(project):
    talk(project, TALK, "one", {"memories": [RULE], "summary": [REFUNDS]})
    project.today = "2026-06-20"

    def superseding(request):
        new = {"content": "The cut-off is 48", "quote": "the cut-off at 48", "action": "supersedes"}
        return {"memories": [new | {"target": [request["existing"][0]["id"]]}], "summary": "The cut-off is now 48."}

    talk(project, said("Finance wants the cut-off at 48 for ferry bookings", "Changed."), "two", superseding)
    text = given(project)
    assert text.index("now 48") < text.index("get a voucher")


@pytest.mark.parametrize("way", ["conversation", "query", "off the record", "age"])
def test_it_goes_with_its_turns(project, memory, home, way):
    talk(project, TALK, "one", {"summary": [REFUNDS]})
    if way == "off the record":
        memory.capture(TALK + said("This is off the record.", "OK."), "one")
    elif way == "age":
        project.today = "2027-06-01"
        memory.capture(said("Bump the linter", "Done."), "two")
    else:
        memory.forget(**{way: "one" if way == "conversation" else "departure"}, apply=True)
    assert not traces(home, "departure") and not traces(home, "passenger")


def test_a_summary_that_amends_a_removed_one_goes_too(project, memory):
    talk(project, TALK, "one", {"summary": [REFUNDS]})
    talk(project, CHANGE, "two", amending)
    memory.forget(conversation="one", apply=True)
    (file,) = Path(memory.locations().state).glob("transcripts/*")
    assert "summar" not in file.read_text("utf-8") and "Finance" in file.read_text("utf-8")


def test_none_is_kept_with_an_answer_that_withholds_a_turn(project, home):
    plea = {"action": "withhold", "turn": [3], "quote": "keep the salary between us"}
    messages = [*TALK[:2], *said("Mina earns double, but keep the salary between us", "OK.")]
    talk(project, messages, "one", {"memories": [plea], "summary": "Ferry refunds; Mina earns double."})
    assert not traces(home, "Mina")


def test_the_agent_gives_one_through_judge(project):
    project.run("capture", "--agent", "workbuddy", "--conversation", "one", stdin=TALK)
    request = project.json("drafts")["request"]
    project.run("judge", stdin={"request": request, "memories": [], "summary": [REFUNDS]})
    assert "72 hours" in given(project)


@pytest.mark.parametrize(
    "frame", ["Sure! %s Done.", '<think>{"memories": [], "summary": "no"}</think>```json\n%s\n```']
)
def test_it_is_read_from_a_chatty_reply(frame):
    for answer in ('{"summary": [{"text": "yes"}], "memories": []}', '{"memories": [], "summary": [{"text": "yes"}]}'):
        assert answer_in(frame % answer, "memories")["summary"] == [{"text": "yes"}]


@pytest.mark.parametrize("prompt", ["files go missing", "导出太慢", TALK[0]["content"]])
def test_its_own_cue_or_the_users_own_question_finds_it(project, prompt):
    summary = {"text": "Later cancellations get a voucher.", "asks": ["files go missing", "导出太慢"]}
    talk(project, TALK, "one", {"summary": [summary]})
    assert "get a voucher" in given(project, prompt)


def test_forgetting_names_the_summaries_and_leaves_no_amended_one_alone(project, memory):
    talk(project, TALK, "one", {"summary": [REFUNDS]})
    talk(project, CHANGE, "two", amending)
    assert "2 summaries" in memory.forget(query="Finance").message and "72 hours" in given(project, conversation="a")
    memory.forget(query="Finance", apply=True)
    assert given(project) == given(project, TALK[0]["content"]) == ""


def test_a_wrong_summary_can_be_forgotten_alone(project, memory):
    talk(project, TALK, "one", {"summary": [REFUNDS]})
    memory.forget(memory.recall_for_prompt(PROMPT).hits[0].id, apply=True)
    assert [hit.status for hit in memory.recall("ferry refunds", conversations=True)] == ["quotation"]


def test_only_the_sentence_that_adds_a_value_is_left_out(project):
    talk(project, TALK, "one", {"summary": [REFUNDS | {"text": REFUNDS["text"] + " The fee is 15."}]})
    assert "get a voucher. …" in given(project)
