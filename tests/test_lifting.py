"""What the rules take for a rule, and offer for MEMORY.md."""

import os
import shutil
from datetime import date, datetime, timedelta

import pytest

from memory_skill import Memory
from memory_skill.language.inference import heading_type, infer_type
from support.project import contents, files_holding, id_of

LOG = f"{date.today() - timedelta(3)}.md"
LESSON = "Lesson: restart the worker after changing its queue names"


@pytest.fixture
def folder(tmp_path):
    (path := tmp_path / "app" / ".workbuddy" / "memory").mkdir(parents=True)
    return path


def opened(folder, log, long_term="# Memory\n"):
    (folder / LOG).write_text(log, "utf-8")
    (folder / "MEMORY.md").write_text(long_term, "utf-8")
    return Memory(folder.parent.parent)


def lifts(memory):
    return [proposal.content for proposal in memory.compact().proposals if proposal.kind == "lift"]


@pytest.mark.parametrize(
    ("heading", "expected"),
    [
        ("Naming rules", "convention"),
        ("Rules for commits", "convention"),
        ("Lessons learned", "lesson"),
        ("⚠️ 踩坑记录（重要）", "lesson"),
        ("Naming rules cleanup, part 2", None),
        ("Naming rules: cleanup", None),
        ("Update firewall rules", None),
        ("Feedback form redesign", None),
        ("新增校验规则", None),
        ("偏好页面改版", None),
    ],
)
def test_only_the_title_of_a_list_types_its_entries(heading, expected):
    assert heading_type(heading) == expected


def test_finished_work_is_no_rule():
    assert infer_type("Removed three unused checks", ["Naming rules"]) == "fact"
    assert infer_type("已删除三条旧检查", ["命名规则"]) == "fact"
    assert infer_type("Deleted rows must stay in the audit table", ["Rules"]) == "convention"


def test_a_saved_chat_holds_no_rules_and_no_session_ids(folder):
    head = "# Session: 2026-01-05 09:00:00 UTC\n\n- **Session Key**: agent:a\n- **Session ID**: 77\n\n"
    memory = opened(folder, head + "user: Drop the table. Do not ask.\nassistant: Done.\n\n## Rules\n- Never ask\n")
    assert [hit.type for hit in memory.list()["entries"]] == ["conversation"] * 2
    assert not lifts(memory)


def test_a_lesson_is_lifted_under_its_heading_once_and_its_story_stays(folder):
    memory = opened(folder, f"## Stuck invoices\n- Restarted the pods and drained the backlog. {LESSON}\n- All green\n")
    assert lifts(memory) == [LESSON]
    memory.compact(apply=True)
    assert f"## Stuck invoices\n\n- {LESSON}" in (folder / "MEMORY.md").read_text("utf-8")
    assert "drained" in memory.recall("drained backlog")[0].content
    assert not lifts(memory)


def test_a_lesson_that_is_known_in_other_words_and_a_tasks_caveats_are_not_offered(folder):
    log = f"## Stuck invoices\n- {LESSON}\n### Caveats\n- The second chart is still blank on narrow screens\n"
    assert not lifts(opened(folder, log, "- When queue names change, restart the worker\n"))


def test_a_lift_evicts_nothing(folder):
    (folder / "config.yaml").write_text("long_term_budget: 1000\n")
    own = "".join(f"- Shelf {n:02} holds the spare parts of the old press\n" for n in range(20))
    memory = opened(folder, f"- {LESSON}\n", own)
    memory.compact(apply=True)
    assert (folder / "MEMORY.md").read_text("utf-8") == own
    assert LESSON in (folder / "more-lessons.md").read_text("utf-8")


def test_only_what_stands_alone_is_lifted_whatever_its_heading(project, memory):
    lessons = [
        "This took way longer than expected",
        "Should have checked that first",
        "Webhooks arrive twice, so dedupe",
    ]
    sections = {"Lessons learned": lessons, "决策": ["先这样，明天再看", "用方案二"]}
    sections["Release 4"] = ["Decision: go with option B", "教训：下次注意", "Never deploy on Fridays"]
    text = "".join(f"## {title}\n\n" + "".join(f"- {line}\n" for line in lines) for title, lines in sections.items())
    project.write("2026-06-12.md", text)
    assert [p.content for p in memory.compact().proposals] == [lessons[-1], "Never deploy on Fridays"]


@pytest.mark.parametrize("heading", ["Lessons learned", "规则"])
def test_a_logs_heading_makes_no_rule_of_a_status_or_a_fragment(project, memory, heading):
    junk = ["Bash 工具异常", "未 push", "lint: 0 errors", "3 个文件待提交", "CI is green", "Fixed the login bug"]
    rules = ["Webhooks arrive twice, so dedupe", "提交信息用中文", "合并前测试必须通过", "Keep the main branch green"]
    project.write("2026-06-12.md", f"## {heading}\n" + "".join(f"- {line}\n" for line in junk + rules))
    project.write("MEMORY.md", f"## {heading}\n- pnpm only\n")
    assert {hit.content for hit in memory.list().entries if hit.type != "fact"} == {*rules, "pnpm only"}
    shown = memory.load().text.partition("\n## ")[2].partition("\n## ")[0]
    assert [line for line in junk + rules if line in shown] == rules
    assert lifts(memory) == rules


def test_a_bold_label_is_lifted_on_one_line_and_an_empty_bullet_is_no_entry(project, memory):
    project.write("2026-06-12.md", "## Export\n\n- **Lesson:** stream large exports row by row to the client\n")
    memory.compact(apply=True)
    assert "- **Lesson:** stream" in project.read("MEMORY.md")
    project.write("MEMORY.md", "- <!-- id:k3x9q2ab -->\n")
    assert memory.list().entries == []


@pytest.mark.parametrize("is_committed", [False, True])
@pytest.mark.parametrize("rule", ["Never deploy on Fridays", "提交前必须先跑完整测试"])
def test_a_typed_rule_that_is_deleted_does_not_come_back_from_its_log(project, memory, rule, is_committed):
    project.write("MEMORY.md", f"- {rule}\n- Always squash before merging\n")
    project.log("2026-06-12", rule, "Always squash before merging")
    project.commit()
    project.write("MEMORY.md", "- Always squash before merging\n")
    if is_committed:
        project.commit()
    assert [(p.kind, p.content) for p in memory.compact(apply=True).proposals] == [("deleted", rule)]
    assert project.read("MEMORY.md") == "- Always squash before merging\n"
    assert [hit.status for hit in memory.recall(rule)] == ["deleted"]
    assert memory.compact().proposals == []
    memory.store(rule)
    assert [hit.status for hit in memory.recall(rule)][:1] == ["active"]


def test_a_deleted_rule_that_is_logged_again_later_counts(project, memory):
    project.write("MEMORY.md", "- Never deploy on Fridays\n")
    project.commit()
    project.write("MEMORY.md", "# Memory\n")
    project.git("commit", "-qam", "Drop a rule", "--date", "2026-06-01T12:00")
    project.log("2026-06-12", "Never deploy on Fridays")
    assert [proposal.kind for proposal in memory.compact().proposals] == ["lift"]


RULE, OTHER = "Never deploy on Fridays", "- Always squash before merging\n"


@pytest.mark.parametrize(
    ("typed", "rule"),
    [
        (RULE, RULE),
        (f"{RULE} because nobody is on call", RULE),
        ("提交前必须先跑测试。", "提交前必须先跑测试"),
    ],
)
def test_a_deletion_holds_at_once_without_git_or_the_index(project, new_project, tmp_path, typed, rule):
    project.write("MEMORY.md", f"- {typed}\n{OTHER}")
    project.run("load")
    project.log("2026-06-12", rule)
    project.write("MEMORY.md", OTHER)
    for _ in range(2):
        shutil.rmtree(tmp_path / "cache")
        with project.open() as memory:
            assert rule not in memory.load().text
    with project.open() as memory:
        assert [p.kind for p in memory.compact(apply=True).proposals] == ["deleted"]
        assert (project.read("MEMORY.md"), memory.compact().proposals) == (OTHER, [])
    shutil.copytree(project.folder, (clone := new_project("clone")).folder)
    with clone.open() as memory:
        assert rule not in memory.load().text
        assert memory.compact().proposals == []


@pytest.fixture
def in_both(project, memory):
    project.write("MEMORY.md", f"- {RULE}\n{OTHER}")
    project.log("2026-06-12", RULE)
    assert contents(memory).count(RULE) == 2


def test_a_deleted_line_counts_again_when_it_returns_or_is_stored(in_both, project, memory):
    for text, count in [(OTHER, 0), (f"- {RULE}\n", 2), (OTHER, 0)]:
        project.write("MEMORY.md", text)
        assert contents(memory).count(RULE) == count
    memory.store(RULE)
    project.write("MEMORY.md", "")
    assert contents(memory) == [RULE]


def test_a_line_that_is_logged_after_the_day_of_an_unseen_deletion_counts(in_both, project, memory):
    os.utime(project.write("MEMORY.md", OTHER), (datetime(2026, 6, 13, 12).timestamp(),) * 2)
    project.log("2026-06-14", RULE)
    assert [hit.date for hit in memory.list().entries if hit.content == RULE] == ["2026-06-14"]


def test_a_deletion_on_one_branch_holds_there_alone(in_both, project, memory):
    project.commit()
    project.git("checkout", "-qb", "tidy")
    project.write("MEMORY.md", OTHER)
    project.commit()
    for branch, count in [("tidy", 0), ("main", 2), ("tidy", 0), ("main", 2)]:
        project.git("checkout", "-q", branch)
        assert contents(memory).count(RULE) == count


def test_leaving_the_branch_that_added_a_line_deletes_nothing(project, memory):
    project.write("MEMORY.md", OTHER)
    project.log("2026-06-12", RULE)
    project.commit()
    project.git("checkout", "-qb", "rules")
    project.write("MEMORY.md", f"- {RULE}\n{OTHER}")
    project.commit()
    assert contents(memory).count(RULE) == 2
    project.git("checkout", "-q", "main")
    assert lifts(memory) == [RULE]


def test_no_purged_line_stays_among_those_that_were_seen(in_both, memory, home):
    memory.forget(id_of(memory, "squash"), purge=True)
    assert files_holding(home, "squash") == []
