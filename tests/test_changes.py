"""Changes of mind, deadlines, and showing the newer value with the old."""

from datetime import date, timedelta

import pytest

from memory_skill import Memory
from memory_skill.text.deadlines import deadline_in
from memory_skill.text.sameness import contradict

CHANGES = [
    ("Builds run on Travis", "We ditched Travis, builds now run on Drone"),
    ("We chose Enzyme for component tests", "We switched to Playwright, Enzyme was too brittle"),
    ("The backup region is north-1", "Actually the region is west-2"),
    ("全文检索用 Sphinx", "Sphinx 不用了，改用 Typesense"),
]


def day(offset):
    return str(date.today() + timedelta(offset))


@pytest.fixture
def folder(tmp_path):
    (path := tmp_path / "app" / ".workbuddy" / "memory").mkdir(parents=True)
    return path


def opened(folder, files):
    for name, text in files.items():
        (folder / f"{name}.md").write_text(text + "\n", "utf-8")
    return Memory(folder.parent.parent)


def statuses(memory):
    return {hit.content: hit.status for hit in memory.list(include_history=True, limit=100)["entries"]}


@pytest.mark.parametrize("way", ["stored", "captured", "typed"])
@pytest.mark.parametrize(("old", "new"), CHANGES)
def test_a_change_of_mind_marks_the_old_entry_and_is_shown_with_it(folder, old, new, way):
    memory = opened(folder, {"MEMORY": f"- {old}"} | ({day(-1): f"- {new}"} if way == "typed" else {}))
    if way == "stored":
        memory.store(new)
    elif way == "captured":
        memory.capture([{"role": "user", "content": new}])
    assert statuses(memory)[old] == "outdated"
    assert memory.recall(old)[0].content == new
    assert memory.load().text.count(new) == 1
    assert new in memory.recall_for_prompt(old, top_k=2, threshold=0).hits[0].content


def test_a_typed_mark_follows_edits_of_either_file(folder):
    old, new = CHANGES[0]
    assert statuses(opened(folder, {day(-1): f"- {new}"})) == {new: "active"}
    assert statuses(opened(folder, {day(-5): f"- {old}"}))[old] == "outdated"
    assert statuses(opened(folder, {day(-1): f"- ~~{new}~~"}))[old] == "active"
    assert statuses(opened(folder, {day(-9): f"- {new}"}))[old] == "active"


def test_a_private_line_marks_no_shared_entry(folder):
    old, new = CHANGES[0]
    memory = opened(folder, {day(-5): f"- {old}", day(-1): f"- {new} <!-- visibility:private -->"})
    assert statuses(memory)[old] == "active"


@pytest.mark.parametrize(
    "new",
    [
        "We ruled out switching from Travis to Drone",
        "We plan to move from Travis to Drone",
        "Moving from Travis to Drone is a waste of time",
        "We moved from Travis to Drone, then rolled back",
        "否决了从 Travis 迁移到 Drone",
        "如果从 Travis 换成 Drone 会更快",
    ],
)
def test_a_change_that_was_not_made_changes_nothing(folder, new):
    memory = opened(folder, {"MEMORY": "- Use Travis"})
    memory.store(new)
    assert statuses(memory)["Use Travis"] == "active"


@pytest.mark.parametrize(
    ("new", "status"),
    [
        ("We moved from Travis to Drone", "superseded"),
        ("We are moving from Travis to Drone", "outdated"),
        ("Globex moved from Travis to Drone", "outdated"),
    ],
)
def test_only_a_plain_change_retires(folder, new, status):
    memory = opened(folder, {day(-5): "- Use Travis"})
    memory.store(new)
    assert statuses(memory)["Use Travis"] == status


@pytest.mark.parametrize("budget", [700, 1500, 4000])
def test_the_brief_never_has_the_old_value_alone(folder, budget):
    old, new = CHANGES[2]
    filler = "".join(f"- Shelf {n} holds the parts of order {n * 7}\n" for n in range(200))
    brief = opened(folder, {"MEMORY": f"- {old}\n{filler}- {new}"}).load(budget=budget).text
    assert len(brief) <= budget
    assert old not in brief or new in brief


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("I prefer tea over coffee", "I like tea, not coffee", False),
        ("I prefer tea to coffee", "I like tea, not coffee", False),
        ("Force pushes are forbidden", "Never force push", False),
        ("Don't forget to tag releases", "Tag releases", False),
        ("比起咖啡我更喜欢茶", "我喜欢茶，不喜欢咖啡", False),
        ("I prefer tea over coffee", "I prefer coffee over tea", True),
        ("Tag releases", "Never tag releases", True),
    ],
)
def test_sentences_that_agree_do_not_contradict(first, second, expected):
    assert contradict(first, second) is expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("No deploys until **2026-03-05**", "2026-03-05"),
        ("Release freeze through March 5. Do not tag.", "2026-03-05"),
        ("封版截止到2026年3月5日", "2026-03-05"),
        ("3月5日前不要发版", "2026-03-05"),
        ("截止到 2026-03-01，注册用户 300 人", None),
        ("Do not deploy before 2026-03-05", "2026-03-05"),
        ("Don't restart the staging box today", "2026-03-01"),
        ("明天不要发版", "2026-03-02"),
        ("Do not use npm from today", None),
        ("Do not use the mirror, it broke today", None),
        ("今天起不要用 npm", None),
        ("Do not import orders placed before 2026-03-05", None),
        ("The launch is on 2026-03-05", None),
        ("The queue was stuck until 2026-02-20", None),
        ("Use v1 until 2026-03-05, then v2", None),
        ("No deploys until 2026-03-05. Ann signs each release.", None),
    ],
)
def test_deadlines(text, expected):
    assert deadline_in(text, "2026-03-01") == expected


def test_a_deadline_expires_its_entry_but_not_a_task(folder):
    lines = [f"No deploys until {day(-3)}", f"No merges until {day(3)}", f"[ ] Hold the tag until {day(-3)}"]
    found = statuses(opened(folder, {day(-9): "".join(f"- {line}\n" for line in lines)}))
    assert [found[line] for line in lines] == ["expired", "active", "active"]


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("[Obsolete] Use grunt", "struck"),
        ("已废弃：用 grunt 构建", "struck"),
        ("已废弃 `grunt` 构建脚本，改为手动执行", "active"),
        ("[Outdated packages](packages.md) lists what to upgrade", "active"),
    ],
)
def test_a_mark_retires_and_a_report_does_not(folder, line, status):
    assert statuses(opened(folder, {"MEMORY": f"- {line}"})) == {line: status}


@pytest.mark.parametrize(
    ("old", "new", "retires"),
    [
        ("We use Travis", "We switched from Travis to Drone on the trial fork", False),
        ("We use Travis", "We switched from Travis to Drone in staging", False),
        ("We use Travis", "We moved from Travis to Drone until Friday", False),
        ("We use Travis", "We moved from Travis to Drone during the outage", False),
        ("We use Travis", "We moved from Travis to Drone, for two weeks", False),
        ("We use Travis", "We replaced Travis with Drone (sandbox)", False),
        ("We use Travis", "We replaced Travis with Drone. That is on my laptop.", False),
        ("The timeout is 30s", "Changed the timeout to 90s, while the import runs", False),
        ("我们用 Travis", "从 Travis 换成了 Drone，仅限演示分支", False),
        ("我们用 Travis", "从 Travis 换成了 Drone，到周五为止", False),
        ("我们用 Travis", "从 Travis 换成了 Drone，为期三天", False),
        ("We use Travis", "We moved from Travis to Drone because it is faster on ARM", True),
        ("We use Travis", "We moved from Travis to Drone on Monday", True),
        ("测试环境端口是 8080", "测试环境端口改成 9090", True),
    ],
)
def test_a_change_in_one_place_or_for_a_time_retires_nothing(folder, old, new, retires):
    memory = opened(folder, {day(-5): f"- {old}"})
    memory.store(new)
    assert (statuses(memory)[old] == "superseded") is retires


@pytest.mark.parametrize("way", ["stored", "typed"])
@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        ("Backups run on Mondays", "Backups now run on Fridays", "outdated"),
        ("Backups run on Mondays", "Backups now also run on Fridays", "active"),
        ("Backups run on Mondays", "Reports now run on Fridays", "active"),
        ("缓存大小是 200", "缓存时间改成 60 秒", "active"),
    ],
)
def test_another_value_marks_the_same_setting_only(folder, old, new, status, way):
    memory = opened(folder, {"MEMORY": f"- {old}"} | ({day(-1): f"- {new}"} if way == "typed" else {}))
    if way == "stored":
        memory.store(new)
    assert statuses(memory)[old] == status


@pytest.mark.parametrize("way", ["stored", "typed"])
@pytest.mark.parametrize(
    ("form", "status"),
    [
        ("Grafana runs on port {}", "outdated"),
        ("The billing timeout is {}", "outdated"),
        ("预发环境的端口是 {}", "outdated"),
        ("The port is {}", "active"),
        ("The API timeout is {} seconds", "outdated"),
        ("The row count is {}", "active"),
        ("接口超时时间是 {} 秒", "outdated"),
        ("端口是 {}", "active"),
    ],
)
def test_headings_keep_apart_only_what_names_no_subject(folder, form, status, way):
    old, new = form.format(3000), form.format(4000)
    log = {day(-1): f"## Fix the alerts\n- {new}"} if way == "typed" else {}
    memory = opened(folder, {"MEMORY": f"## Hosting\n- {old}"} | log)
    if way == "stored":
        memory.store(new)
    assert statuses(memory)[old] == status
    assert status == "active" or new in memory.load().text


def test_an_undated_ban_on_what_came_before_a_day_does_not_expire():
    assert deadline_in("Do not trust totals before 2026-03-05", None) is None


@pytest.mark.parametrize(
    "files",
    [
        {"MEMORY": "## Stripe\n- The API timeout is 30 s\n## Twilio\n- The API timeout is 60 s"},
        {"MEMORY": "## Billing service\n- The API timeout is 30 s", day(-1): "## Infra\n- The API timeout is 60 s"},
    ],
)
def test_a_vague_subject_is_two_things_side_by_side_or_under_a_limit(folder, files):
    assert set(statuses(opened(folder, files)).values()) == {"active"}


@pytest.mark.parametrize("way", ["stored", "typed", "instructed"])
@pytest.mark.parametrize(
    ("old", "new", "disagree"),
    [
        ("Use React for the frontend", "Use pnpm for the frontend", False),
        ("Use React for the frontend", "Use Tailwind for the frontend", False),
        ("Use Zod for forms", "Use Formik for forms", False),
        ("前端用 React", "前端用 TypeScript", False),
        ("The database is Postgres", "The database is PostgreSQL", False),
        ("The database is Postgres", "The database is Postgres 16", False),
        ("The API timeout is 30s", "The API timeout is 30 seconds", False),
        ("The API timeout is 2 minutes", "The API timeout is 120 s", False),
        ("The page size is 1,000", "The page size is 1000", False),
        ("超时时间是 30s", "超时时间是 30 秒", False),
        ("Use React for the frontend", "Use Vue for the frontend", True),
        ("Use Node 18 for the build", "Use Node 22 for the build", True),
        ("The database is Postgres 14", "The database is Postgres 16", True),
        ("The export bucket is cold-us", "The export bucket is cold-eu", True),
        ("The API timeout is 30 ms", "The API timeout is 30 minutes", True),
        ("The Python version is 3.1", "The Python version is 3.10", True),
    ],
)
def test_only_values_that_cannot_both_hold_disagree(folder, old, new, disagree, way):
    if way == "instructed":
        (folder.parent.parent / "AGENTS.md").write_text(f"- {new}\n", "utf-8")
    memory = opened(folder, {"MEMORY": f"- {old}"} | ({day(-1): f"- {new}"} if way == "typed" else {}))
    if way == "stored":
        memory.store(new)
    assert any(p.kind in ("contradiction", "disagrees") for p in memory.compact().proposals) is disagree
    memory.review("accept", all=True)
    assert old in (folder / "MEMORY.md").read_text("utf-8")
