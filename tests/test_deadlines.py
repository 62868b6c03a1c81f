"""Deadlines, and the marks by which a person retires a line."""

from datetime import date, timedelta

import pytest

from memory_skill import Memory
from memory_skill.text.dates import deadline_in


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


def test_an_undated_ban_on_what_came_before_a_day_does_not_expire():
    assert deadline_in("Do not trust totals before 2026-03-05", None) is None
