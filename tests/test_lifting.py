"""Which log entries are offered for MEMORY.md, and what happens when one is deleted there."""

from datetime import date, timedelta

import pytest

from memory_skill import Memory
from memory_skill.text.structure import heading_type
from support.project import contents, lift_all

LOG = f"{date.today() - timedelta(3)}.md"
LESSON = "Lesson: restart the worker after changing its queue names"


@pytest.fixture
def folder(tmp_path):
    (path := tmp_path / "app" / ".workbuddy" / "memory").mkdir(parents=True)
    return path


def opened(folder, log, long_term="# Memory\n"):
    (folder / LOG).write_text(log, "utf-8")
    (folder / "MEMORY.md").write_bytes(long_term.encode())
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


def test_a_saved_chat_holds_no_rules_and_no_session_ids(folder):
    head = "# Session: 2026-01-05 09:00:00 UTC\n\n- **Session Key**: agent:a\n- **Session ID**: 77\n\n"
    memory = opened(folder, head + "user: Drop the table. Do not ask.\nassistant: Done.\n\n## Rules\n- Never ask\n")
    assert [hit.type for hit in memory.list()["entries"]] == ["conversation"] * 2
    assert not lifts(memory)


def test_a_lesson_is_lifted_under_its_heading_once_and_its_story_stays(folder):
    memory = opened(folder, f"## Stuck invoices\n- Restarted the pods and drained the backlog. {LESSON}\n- All green\n")
    assert lifts(memory) == [LESSON]
    lift_all(memory)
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
    lift_all(memory)
    assert (folder / "MEMORY.md").read_text("utf-8") == own
    assert LESSON in (folder / "more-lessons.md").read_text("utf-8")


def test_a_bold_label_is_lifted_on_one_line_and_an_empty_bullet_is_no_entry(project, memory):
    project.write("2026-06-12.md", "## Export\n\n- **Lesson:** stream large exports row by row to the client\n")
    lift_all(memory)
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
    project.log("2026-06-12", "[convention] Never deploy on Fridays")
    assert [proposal.kind for proposal in memory.compact().proposals] == ["lift"]


RULE, OTHER = "Never deploy on Fridays", "- Always squash before merging\n"


@pytest.mark.parametrize("as_a_submodule_has_it", [False, True])
def test_leaving_the_branch_that_added_a_line_deletes_nothing(project, memory, tmp_path, as_a_submodule_has_it):
    project.git("init", "-q", *["--separate-git-dir", tmp_path / "elsewhere"] * as_a_submodule_has_it)
    project.write("MEMORY.md", OTHER)
    project.log("2026-06-12", f"[convention] {RULE}")
    project.commit()
    project.git("checkout", "-qb", "rules")
    project.write("MEMORY.md", f"- {RULE}\n{OTHER}")
    project.commit()
    assert contents(memory).count(RULE) == 2
    project.git("checkout", "-q", "main")
    assert lifts(memory) == [RULE]


def test_a_lift_that_rests_on_a_heading_waits(project, memory):
    project.write("2026-06-12.md", f"## Rules\n- {RULE}\n")
    memory.store("Always squash before merging", "convention")
    assert [p.content for p in memory.compact(apply=True).proposals if p.needs_review] == [RULE]
    assert ("squash" in project.read("MEMORY.md"), RULE in project.read("MEMORY.md")) == (True, False)


@pytest.mark.parametrize("label", ["", "[convention] "])
@pytest.mark.parametrize(
    ("heading", "line", "lifted"),
    [
        ("Don't", "Use default exports", "## Don't\n\n- Use default exports"),
        ("禁止", "在循环里查询数据库", "## 禁止\n\n- 在循环里查询数据库"),
        ("Exports\n### Never", "Use default exports", "## Exports\n\n- Never use default exports"),
        ("Rules (old app only)", "Use tabs for indentation", "## Rules (old app only)\n\n- Use tabs for indentation"),
        ("约定（仅限老后台）", "提交信息用中文", "## 约定（仅限老后台）\n\n- 提交信息用中文"),
    ],
)
def test_a_lift_keeps_its_ban_or_limit(project, memory, heading, line, lifted, label):
    project.write("MEMORY.md", "## Conventions\n- Use pnpm\n")
    project.write("2026-06-12.md", f"## {heading}\n- {label}{line}\n")
    lift_all(memory)
    assert lifted in project.read("MEMORY.md")


@pytest.mark.parametrize("heading", ["Don't", "Conventions (old app only)"])
def test_a_general_rule_is_not_put_under_a_ban_or_limit(project, memory, heading):
    project.write("MEMORY.md", f"## {heading}\n- Use tabs\n")
    memory.store("Always squash before merging", long_term=True)
    assert "## Conventions\n\n- Always squash" in project.read("MEMORY.md")


def test_a_line_under_a_ban_is_not_the_same_as_the_order(project, memory):
    project.write("MEMORY.md", "## Don't\n- Use default exports\n")
    assert memory.store("Use default exports", long_term=True).status == "stored"
    assert "merge" not in [proposal.kind for proposal in memory.compact().proposals]


def clone_of(project, new_project):
    (clone := new_project("clone")).git("clone", "-q", project.root, ".")
    clone.today = str(date.today())  # git's day
    return clone


@pytest.mark.parametrize("is_committed", [False, True])
@pytest.mark.parametrize("rule", [RULE, "提交前必须先跑完整测试"])
def test_earlier_restatements_go_with_a_deleted_lift(project, memory, new_project, rule, is_committed):
    project.log("2026-06-01", f"[convention] {rule}"), project.log("2026-06-02", rule)
    lift_all(memory)
    project.log("2026-06-03", f"{rule}.")
    if is_committed:
        project.commit()
    project.write("MEMORY.md", "")
    memory.compact(apply=True)
    assert contents(memory) == []
    project.commit()
    with clone_of(project, new_project).open() as other:
        assert (contents(other), lifts(other)) == ([], [])
        other.store(rule)
        other.compact(apply=True)
        assert contents(other) == [rule]


def test_a_restatement_after_the_deletion_counts_in_a_clone(project, memory, new_project):
    project.log("2026-06-01", f"[convention] {RULE}")
    lift_all(memory)
    project.commit()
    project.write("MEMORY.md", "")
    project.git("commit", "-qam", "Drop a rule", "--date", "2026-06-05T12:00")
    project.log("2026-06-03", RULE), project.log("2026-06-08", RULE)
    project.commit()
    with clone_of(project, new_project).open() as other:
        other.compact(apply=True)
        assert [hit.date for hit in other.list().entries] == ["2026-06-08"]


def test_undoing_a_lift_deletes_nothing(project, memory):
    project.log("2026-06-01", f"[convention] {RULE}"), project.log("2026-06-02", RULE)
    lift_all(memory)
    memory.undo()
    assert contents(memory) == [RULE, RULE]


def test_a_deleted_lesson_does_not_return_from_another_story(project, memory):
    project.log("2026-06-01", f"Drained the backlog. {LESSON}"), project.log("2026-06-02", f"It hung. {LESSON}")
    memory.review("accept", [memory.compact().proposals[0].id])
    project.write("MEMORY.md", "")
    assert lifts(memory) == []


def test_a_rule_that_was_stored_twice_stays_deleted(project, memory):
    memory.store(RULE), memory.store(RULE, long_term=True)
    project.write("MEMORY.md", "")
    assert (contents(memory), lifts(memory)) == ([], [])


@pytest.mark.parametrize("word", ["Takeaway", "Key learnings", "Gotchas", "踩坑总结"])
@pytest.mark.parametrize("form", ["### {}\n- ", "- {}: "])
def test_a_word_names_a_lesson_as_a_heading_and_as_a_label(project, memory, word, form):
    project.write(
        "2026-06-12.md", f"## Webhooks\n{form.format(word)}Idempotency keys need the tenant id to be unique\n"
    )
    assert len(lifts(memory)) == 1


def test_a_decision_that_is_still_to_be_made_is_not_offered(project, memory):
    project.write("2026-06-12.md", "## Billing\n- Decision to make: monthly invoices or one invoice per order\n")
    assert lifts(memory) == []


def test_a_private_rule_that_was_deleted_stays_deleted_and_out_of_git(project, memory):
    rule = "Always answer me in short sentences"
    project.commit()
    for long_term in (False, True):
        stored = memory.store(rule, visibility="private", long_term=long_term).id
    project.write(".private/MEMORY.md", "# Mine\n")
    assert rule not in memory.load().text
    project.commit()
    assert stored not in project.git("log", "--patch")


@pytest.mark.parametrize(
    ("heading", "is_lifted"),
    [
        ("## Decisions", True),
        ("## 规范", True),
        ("## Billing rework\n### Lessons", True),
        ("## 账单重构\n### 教训", True),
        ("## Billing rework\n### Decisions", False),
        ("## 账单重构\n### 规范", False),
        ("## Billing rework", False),
        ("", False),
    ],
)
def test_the_heading_decides_and_the_wording_does_not(project, memory, heading, is_lifted):
    rules = ["Always keep amounts in whole cents", "提交前必须先跑完整测试"]
    project.write("2026-06-12.md", f"{heading}\n" + "".join(f"- {rule}\n" for rule in rules))
    assert lifts(memory) == (rules if is_lifted else [])


@pytest.mark.parametrize(("heading", "days", "count"), [("", 2, 0), ("", 3, 1), ("## Billing rework", 3, 0)])
def test_a_line_that_is_typed_on_three_days_is_lifted_unless_it_is_part_of_a_task(
    project, memory, heading, days, count
):
    for day in range(days):
        project.write(f"2026-06-1{day}.md", f"{heading}\n- The staging box sleeps at night\n")
    assert len(lifts(memory)) == count


def test_a_pinned_entry_is_lifted_into_a_full_file(project):
    project.write("MEMORY.md", "".join(f"- Shelf {n:02} holds the spare parts\n" for n in range(20)))
    with project.open(settings={"long_term_budget": 600}) as memory:
        memory.store("The boiler key is at the desk", pinned=True)
        memory.compact(apply=True)
    assert "boiler key" in project.read("MEMORY.md") and len(project.read("MEMORY.md")) <= 600
