"""A judge's numbers are compared with the conversation's by value, in digits or in words."""

import pytest

from memory_skill.text.sameness import added_specifics


@pytest.mark.parametrize(
    ("written", "said", "added"),
    [
        ("端口是 8081", "千万别用 8080，大概有一半会失败", ["8081"]),
        ("The limit is 500", "a few hundred rows, and the limit is 300", ["500"]),
        ("超时是 45 秒", "超时改成五十秒", ["45"]),
        ("超时是十五秒", "超时改成五十秒", ["15"]),
        ("The limit is forty rows", "the limit is 30 rows", ["40"]),
        ("上限是 2005 条", "上限两千五", ["2005"]),
        ("备份保留三天", "备份保留三十天", ["三"]),
        ("上限是 3 亿", "上限 3万", ["300000000"]),
        ("The limit is 500k rows", "the limit is 500 rows", ["500000"]),
        ("The limit is 10,000 rows", "limit 10k rows", []),
        ("The limit is 10k rows", "the limit is 10,000 rows", []),
        ("超时是三十秒", "超时改成 30 秒", []),
        ("超时是 30 秒", "超时统一三十秒", []),
        ("上限是 2500 条，每页 105 条", "上限两千五，每页一百零五条", []),
        ("上限是 30,000 条，预算 130000000", "上限 3 万条，预算一亿三千万", []),
        ("覆盖率不低于 80%，缓存 30 分钟", "覆盖率别低于八成，缓存半小时", []),
        ("上限是 20000 条", "上限兩萬條", []),
        ("Keep 25,000 rows, 120 a page", "keep twenty-five thousand rows, a hundred and twenty a page", []),
        ("The quota is 1500000", "the quota is 1.5 million", []),
        ("Keep Thirty rows", "keep 30 rows", []),
        ("千万不要强推，以防万一", "千万别强推", []),
    ],
)
def test_only_a_value_that_was_never_said_is_added(written, said, added):
    assert added_specifics(written, said) == added
