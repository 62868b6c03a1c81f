"""What a prompt is given: tasks and procedures as units, the later first, and nothing when nothing fits."""

import dataclasses
import pickle

import pytest

from memory_skill import Hit, Outcome
from support.project import id_of

CHORES = "## Chores\n" + "".join(f"- Renamed helper{n} in module{n}.py\n" for n in range(30))
ENGLISH = """## Invoice totals off by a cent
### Symptom
- Invoice totals differ from the sum of their lines
- Only for orders with three or more lines
### Root cause
Each line was rounded before the sum.
### Fix
Round once, in `finalise()`.
### Files changed
"""
CHINESE = """## 打印小票缺最后一行
### 现象
- 小票打印出来少了最后一行
- 只在长订单上出现
### 根因
切纸指令发得比数据早。
### 修复
等缓冲区清空再切纸。
### 修改文件
"""
FILES = "".join(f"- `part{n}/handler{n}.py`: adjusted the call to the helper\n" for n in range(40))


@pytest.mark.parametrize(
    ("task", "prompt", "parts"),
    [
        (ENGLISH, "the invoice totals are wrong again", ["rounded before the sum", "Round once"]),
        (CHINESE, "小票怎么又少了一行", ["切纸指令发得比数据早", "等缓冲区清空再切纸"]),
    ],
    ids=["en", "zh"],
)
def test_a_symptom_brings_its_cause_and_fix_and_an_id_for_the_rest(project, memory, task, prompt, parts):
    project.write("2026-06-01.md", task + FILES + CHORES)
    result = memory.recall_for_prompt(prompt, budget=600)
    assert [part for part in (task[3:].partition("\n")[0], *parts) if part not in result.text] == []
    assert "handler" not in result.text
    assert "[in part;" in result.text or "[节选;" in result.text
    assert "handler39" in memory.fetch(result.hits[0].id).section


def test_each_bug_under_one_heading_is_a_task_of_its_own(project, memory):
    bugs = "### Avatar upload hangs\n- Cause: no timeout\n### Export is empty\n- Cause: a wrong filter\n"
    project.write("2026-06-01.md", f"## Two bugs\n{bugs}{CHORES}")
    text = memory.recall_for_prompt("why does the avatar upload hang").text
    assert "no timeout" in text
    assert "wrong filter" not in text


@pytest.mark.parametrize("budget", [200, 250, 290, 2000])
def test_a_procedure_is_whole_or_only_named(project, memory, budget):
    steps = ["Freeze the queue", "Copy the ledger to cold storage", "Rotate the signing certificate", "Thaw the queue"]
    project.write("MEMORY.md", "## Yearly rollover\n" + "".join(f"{n}. {step}\n" for n, step in enumerate(steps, 1)))
    text = memory.recall_for_prompt("when do we rotate the signing certificate", budget=budget).text
    shown = [n for n, step in enumerate(steps, 1) if f"{n}. {step}" in text]
    assert shown == ([1, 2, 3, 4] if budget >= 290 else [])
    assert "Yearly rollover" in text
    assert len(text) <= budget


def test_the_later_note_leads(project, memory):
    project.write("MEMORY.md", "## Shop\n- The basket holds at most 10 items, as the basket page says\n")
    project.write("2026-05-01.md", "## Basket size\n- Raised what the basket holds at most, for wholesale: 50 items\n")
    project.write("2026-06-01.md", "## Wholesale\n- Support asked for a smaller basket, so it holds 25 items\n")
    text = memory.recall_for_prompt("how many items does the basket hold at most").text
    assert text.index("25 items") < text.index("50 items") < text.index("10 items")


def test_a_superseded_line_of_a_task_stays_out(project, memory):
    project.write("2026-06-01.md", ENGLISH + CHORES)
    memory.store("Totals are now summed in whole cents", supersedes=id_of(memory, "Round once"))
    text = memory.recall_for_prompt("the invoice totals are wrong again").text
    assert "rounded before the sum" in text
    assert "Round once" not in text
    assert "[in part;" in text


def test_a_private_line_of_a_task_is_not_shared(project):
    task = "## Launch date\n- The launch is in May <!-- visibility:shareable -->\n- The launch slips if Quill resigns\n"
    project.write("2026-06-01.md", task)
    text = project.open(audience="shared").recall_for_prompt("when is the launch", threshold=0).text
    assert "in May" in text
    assert "Quill" not in text


def test_another_part_of_a_long_file_is_given_for_another_question(project, memory):
    filler = "".join(f"Paragraph {n} says nothing much about part {n} of the tour.\n\n" for n in range(18))
    body = f"Ferries leave from pier nine.\n\n{filler}Luggage over twenty kilos gets a tag.\n"
    project.write("tour.md", f"---\nname: tour\ndescription: The island tour\n---\n{body}")
    first, second, again = (
        memory.recall_for_prompt(prompt, "one", budget=300, threshold=0).text
        for prompt in ("which pier do ferries leave from", "what about heavy luggage", "luggage tag")
    )
    assert ("pier nine" in first, "gets a tag" in first, "gets a tag" in second, again) == (True, False, True, "")


@pytest.mark.parametrize(
    ("note", "prompt", "shown"),
    [
        ("The glazier comes tomorrow", "when does the glazier come", "tomorrow (2026-05-02)"),
        ("昨天把仓库的锁换了", "仓库的锁是什么时候换的", "昨天 (2026-04-30)"),
        ("The survey is next Friday", "when is the survey", "next Friday (2026-05-08)"),
        ("下周三盘点库房", "库房哪天盘点", "下周三 (2026-05-06)"),
        ("The flag `yesterday` picks the report's day", "which flag picks the report's day", "`yesterday` picks"),
    ],
)
def test_a_relative_day_is_shown_with_its_date(project, memory, note, prompt, shown):
    project.log("2026-05-01", note)
    assert shown in memory.recall_for_prompt(prompt).text


@pytest.mark.parametrize(("old", "new", "query"), [("tomorrow", "on 2026-06-16", "tomorrow"), ("明天", "后天", "明天")])
def test_tomorrow_finds_what_falls_on_that_day(project, memory, old, new, query):
    project.log("2026-05-01", f"Glazier {old}")
    project.log("2026-06-14", f"Auditor {new}", "Sorted the post")
    assert memory.recall(query)[0].content == f"Auditor {new}"


def test_a_request_is_found_beside_what_was_pasted(project, memory):
    project.write("2026-06-01.md", ENGLISH + CHORES)
    pasted = "\n".join(f"row{n} alpha{n} beta{n} gamma{n}" for n in range(60))
    assert "Round once" in memory.recall_for_prompt(f"the invoice totals are wrong again\n{pasted}").text
    assert memory.recall_for_prompt(f"sort these rows\n{pasted}").text == ""


@pytest.mark.parametrize(
    "prompt", ["add a dark theme to the invoice page", "给小票加个二维码", "explain totals vs sums"]
)
def test_a_new_wish_that_only_shares_a_word_gets_nothing(project, memory, prompt):
    project.write("2026-06-01.md", ENGLISH + CHINESE + CHORES)
    assert memory.recall(prompt)
    assert memory.recall_for_prompt(prompt).text == ""


def test_results_are_still_dataclasses(memory):
    outcome = memory.store("The cache is Redis")
    (hit,) = memory.recall("cache")
    assert dataclasses.asdict(dataclasses.replace(hit, score=0))["content"] == "The cache is Redis"
    assert pickle.loads(pickle.dumps(outcome)) == outcome != Outcome("stored")
    assert Outcome("stored").similar is not Outcome("stored").similar
    assert [field.name for field in dataclasses.fields(Hit)][:2] == ["id", "content"]


UNDONE = [
    "Symptom: parcels get two tracking mails",
    "Fix: lowered the retry count of the tracking mails",
    "That did not help, reverted",
    "Two schedulers were running; stopped one",
]


@pytest.mark.parametrize("padding", [0, 12])
def test_an_undone_fix_is_never_given_as_the_fix(project, memory, padding):
    before = [f"Read log number {n} from start to end and saw nothing of note there" for n in range(padding)]
    project.write(
        "2026-06-14.md", "## Double mails\n" + "".join(f"- {line}\n" for line in before + UNDONE) + CHORES * 3
    )
    text = memory.recall_for_prompt("what is the retry count of tracking mails", budget=500).text
    assert [line for line in UNDONE[1:] if line not in text] == []
    assert "Double mails: Two schedulers were running" in memory.load(1500).text


def test_the_brief_gives_no_option_as_if_it_had_been_chosen(project, memory):
    options = "## Map tiles\n- Option A: rent them\n- Option B: render them\n- Went with B, for the cost\n"
    project.write("2026-06-14.md", options + CHORES * 3)
    assert "- Map tiles… [3 entries" in memory.load(1500).text


def test_a_clear_answer_comes_without_those_that_share_one_word(project, memory):
    project.write("MEMORY.md", "- The upload size limit is 20 MB\n- The heap limit was reached by the bundler once\n")
    assert [hit.content for hit in memory.recall_for_prompt("what is the upload size limit").hits] == [
        "The upload size limit is 20 MB"
    ]


def test_resuming_names_the_unfinished_task_before_a_later_chore(project, memory):
    project.write("2026-06-13.md", "## Gift cards\n- Added the table\n- Not done yet: the balance page\n")
    project.write("2026-06-14.md", "## Bumps\n- Raised vite\n- Raised eslint\n")
    text = memory.recall_for_prompt("Where were we?").text
    assert ("Gift cards" in text, "the balance page" in text, "vite" in text) == (True, True, False)


def test_a_huge_entry_is_read_only_in_part(project, memory):
    project.write("MEMORY.md", "Lighthouse keepers log the weather。" + "又一句。" * 20_000)
    assert "keepers log the weather。 …" in memory.recall_for_prompt("lighthouse keepers", budget=250).text.replace(
        "\n  又一句。", ""
    )


def test_a_line_that_was_given_metadata_stays_in_its_task(project, memory):
    project.write("2026-06-01.md", ENGLISH + CHORES)
    memory.update(id_of(memory, "Round once"), tags=["money"])
    assert "Round once" in memory.recall_for_prompt("the invoice totals are wrong again").text
