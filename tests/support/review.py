"""A project with one of everything that a review asks about."""

import re
from pathlib import Path

from .project import said

DRAFTS = ("我们决定用 PostgreSQL 存订单数据", "We decided to cache the invoices in Valkey")


def fill_for_review(project, memory):
    project.write(
        "MEMORY.md",
        "## 事实\n- 接口超时是 30 秒 <!-- id:t30aaaaa date:2026-05-01 -->\n- 提交信息用中文写\n- 提交信息用中文写\n"
        "\n## 待办\n- [ ] 升级网关 <!-- date:2026-03-01 -->\n",
    )
    project.log("2026-06-12", "连接池只有 **5** 个连接", "接口超时是 60 秒 <!-- outdates:t30aaaaa -->")
    for number, text in enumerate(DRAFTS):
        memory.capture(said(text), f"talk-{number}", flush=True)
    memory.compact()


def waiting(memory):
    """The ids of all that waits, by kind, as the report has them."""
    page, groups = Path(memory.report().path).read_text("utf-8"), {}
    for key, kind in re.findall(r'id="item-(\w+)".*\n.*?badge strong">(.*?)<', page):
        groups.setdefault(kind, []).append(key)
    return groups
