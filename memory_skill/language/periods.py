"""Spans of days named in running text: "last week", "in May", "3月中旬", "昨天"."""

from __future__ import annotations

import re
from datetime import date, timedelta

from .dates import MONTH, month_number
from .patterns import lazy

Days = tuple[int, int]
"""The first and last day, as ordinals."""

_NUMBERS = {
    word: value
    for words in ("zero one two three four five six seven eight nine ten".split(), "零一二三四五六七八九十")
    for value, word in enumerate(words)
} | {"a": 1, "两": 2, "few": 3, "几": 4, "a few": 3, "couple of": 2}
_UNITS = {"day": 1, "week": 7, "month": 30, "year": 365, "天": 1, "周": 7, "星期": 7, "月": 30, "年": 365}
_DAY_WORDS = {
    "today": 0, "this morning": 0, "tonight": 0, "yesterday": 1, "last night": 1, "day before yesterday": 2,
    "今天": 0, "今日": 0, "今早": 0, "昨天": 1, "昨日": 1, "昨晚": 1, "前天": 2, "大前天": 3,
}  # fmt: skip
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
_PARTS = {
    "上旬": (1, 10), "初": (1, 10), "中旬": (10, 21), "中": (10, 21), "下旬": (20, 31), "底": (21, 31), "末": (21, 31),
    "early": (1, 10), "beginning of": (1, 10), "start of": (1, 10), "mid": (10, 21), "middle of": (10, 21),
    "late": (20, 31), "end of": (21, 31), "first week of": (1, 7), "second week of": (8, 14), "last week of": (24, 31),
    "第一周": (1, 7), "第二周": (8, 14), "第三周": (15, 21), "最后一周": (24, 31),
}  # fmt: skip
_MONTH_SPANS = {
    "spring": (3, 5), "summer": (6, 8), "autumn": (9, 11), "fall": (9, 11), "winter": (12, 14), "上半年": (1, 6),
    "下半年": (7, 12), "年初": (1, 2), "年底": (11, 12), "年末": (11, 12), "春天": (3, 5), "春季": (3, 5),
    "夏天": (6, 8), "夏季": (6, 8), "秋天": (9, 11), "秋季": (9, 11), "冬天": (12, 14), "冬季": (12, 14),
    "一季度": (1, 3), "二季度": (4, 6), "三季度": (7, 9), "四季度": (10, 12),
}  # fmt: skip
_YEAR = r"(?:19|20)\d\d"
_COUNT = r"\d{1,3}|a few|few|couple of|a|one|two|three|four|five|six|seven|eight|nine|ten"
_HAN_COUNT = r"\d{1,3}|[一二两三四五六七八九十几]{1,3}"
_ENGLISH_HINT = lazy(
    r"\d|day\b|week|month|year|night|morning|spring|summer|autumn|fall|winter|\b(?:jan|feb|mar|apr|may|ju[nl]|aug|sep|oct|nov|dec)"
)
_CHINESE_HINT = lazy("[年月周天日晚早季]|星期")
_NUMERIC = lazy(rf"(?<![\w.])(?P<year>{_YEAR})[-/.](?P<month>\d\d?)(?:[-/.](?P<day>\d\d?))?(?![\d.]\d|\d)", re.ASCII)
_ENGLISH = lazy(
    r"\b(?:(?P<part>early|late|mid|(?:middle|beginning|start|end|first week|second week|last week) of)[- ]"
    r"|(?P<day>\d\d?)(?:st|nd|rd|th)? (?:of )?|(?P<lead>in|during|of|since|last|this|and|to|between|from|until) )?"
    rf"(?P<month>{MONTH})\b(?:\.? (?P<day2>\d\d?)(?:st|nd|rd|th)?\b)?(?:,? ?(?P<year>{_YEAR}))?"
    r"|\b(?P<word>day before yesterday|today|yesterday|last night|this morning|tonight)\b"
    rf"|\b(?P<ago>{_COUNT}) (?P<unit>day|week|month|year)s? ago|\b(?:last|past) (?P<past>{_COUNT}) (?P<unit2>day|week"
    r"|month)s"
    r"|\b(?P<which>last|this|past) (?P<calendar>week(?:end)?|month|year)\b(?! of)"
    rf"|\b(?:last|on) (?P<weekday>{'|'.join(_WEEKDAYS)})\b"
    rf"|\b(?:in|last|this|during)(?: the)? (?P<span>spring|summer|autumn|fall|winter)(?:(?: of)? (?P<year2>{_YEAR}))?"
    rf"|\b(?:in|during) (?P<year3>{_YEAR})\b"
)
_CHINESE = lazy(
    rf"(?P<ago>{_HAN_COUNT}) ?个?(?P<unit>天|周|星期|月|年)[之以]?前|(?:最近|过去|近|前"
    rf"|这)(?P<past>{_HAN_COUNT}) ?个?(?P<unit2>天|周|星期|月)"
    rf"|(?:(?P<year>{_YEAR}) ?年的? ?|(?P<year2>[今去前])年)?(?:(?<!\d)(?P<month>\d\d?|十[一二]?"
    r"|[一二三四五六七八九]) ?月份?的? ?"
    r"(?:(?P<day>\d\d?|[一二三四五六七八九十]{1,3}) ?(?:[日号]|(?=[-~至到]\d))(?:[-~至到](?P<until>\d\d?)[日号])?"
    r"|(?P<part>[上中下]旬|初|中|底|末|第[一二三]周|最后一周))?|第?(?P<span>[上下]半年|年[初底末]|[春夏秋冬][天季]|[一二三四]季度))"
    r"|(?P<word>大前天|[今昨前]天|[今昨]日|昨晚|今早)"
    r"|(?P<which>上上|上|本|这)个?(?P<calendar>周末|周|星期|月)(?P<weekday>[一二三四五六日天])?"
    rf"|(?P<year3>{_YEAR}|[今去前]) ?年"
)
_RANGE_WORD = lazy(r"[ ,]*(?:to|until|through|[-~至到])?[ ,]*")


def _number(text: str) -> int:
    if text.isdecimal():
        return int(text)
    tens, ten, ones = text.partition("十")
    return _NUMBERS.get(tens, 1) * 10 + _NUMBERS.get(ones, 0) if ten else _NUMBERS.get(text, 1)


def _months(year: int, first: int, last: int) -> Days:
    return date(year, first, 1).toordinal(), date(year + last // 12, last % 12 + 1, 1).toordinal() - 1


def _year(text: str, today: date) -> int:
    return int(text) if text.isdecimal() else today.year - "今去前".index(text)


def _in_year(year: int, found: dict[str, str]) -> Days:
    if "span" in found:
        return _months(year, *_MONTH_SPANS[found["span"]])
    month = month_number(found["month"]) if found["month"].isascii() else _number(found["month"])
    first, last = _months(year, month, month)
    if "day" in found:
        start = date(year, month, _number(found["day"])).toordinal()
        return start, max(start, first + int(found.get("until", 0)) - 1)
    low, high = _PARTS.get(found.get("part", ""), (1, 31))
    return first + low - 1, min(first + high - 1, last)


def _calendar(found: dict[str, str], today: date) -> Days:
    back = {"last": 1, "past": 1, "上": 1, "上上": 2}.get(found["which"], 0)
    if found["calendar"] == "year":
        return _months(today.year - back, 1, 12)
    if found["calendar"] in ("month", "月"):
        year, month = divmod(today.year * 12 + today.month - 1 - back, 12)
        first, last = _months(year, month + 1, month + 1)
    else:
        first = (today - timedelta(today.weekday() + 7 * back)).toordinal()
        last = first + 6
        if "weekday" in found:
            first = last = first + min("一二三四五六日天".index(found["weekday"]), 6)
        elif found["calendar"] in ("weekend", "周末"):
            first += 5
    return first, today.toordinal() if found["which"] == "past" else last


def _resolve(found: dict[str, str], today: date, years: range) -> list[Days]:
    now = today.toordinal()
    if "month" in found or "span" in found:
        # With no year, it may be any year that the memory covers.
        return [_in_year(year, found) for year in ([_year(found["year"], today)] if "year" in found else years)]
    if "word" in found:
        return [(now - _DAY_WORDS[found["word"]],) * 2]
    if "ago" in found:
        unit = _UNITS[found["unit"]]
        middle = now - _number(found["ago"]) * unit
        return [(middle - unit // 2, middle + unit // 2)]
    if "past" in found:
        return [(now - _number(found["past"]) * _UNITS[found["unit"]], now)]
    if "calendar" in found:
        return [_calendar(found, today)]
    if "weekday" in found:
        return [(now - ((today.weekday() - _WEEKDAYS.index(found["weekday"])) % 7 or 7),) * 2]
    return [_months(_year(found["year"], today), 1, 12)]


def find_periods(text: str, today: date, years: range) -> tuple[list[Days], str]:
    """The periods that the text names, and the text without them. It must already be folded."""
    patterns = [_NUMERIC] if "20" in text or "19" in text else []
    patterns += [_ENGLISH] if _ENGLISH_HINT.search(text.lower()) else []
    patterns += [_CHINESE] if not text.isascii() and _CHINESE_HINT.search(text) else []
    lowered = "".join(c.lower() if c.isascii() else c for c in text) if patterns else text
    periods: list[Days] = []
    for pattern in patterns:
        previous_end = -1
        for match in pattern.finditer(lowered):
            found = {name.rstrip("23"): value for name, value in match.groupdict().items() if value}
            if pattern is _ENGLISH and found.keys() == {"month"} and len(found["month"]) <= 5:
                continue  # "may" and "march" are verbs too, and "jan" is a name
            try:
                spans = _resolve(found, today, years)
            except (ValueError, OverflowError):
                continue
            gap = lowered[previous_end : match.start()] + found.get("lead", "") if previous_end >= 0 else ""
            if gap.strip(" ,") and _RANGE_WORD.fullmatch(gap) and periods:
                periods += [
                    (max(starts), last) for _, last in spans if (starts := [a for a, _ in periods if a <= last])
                ]
            if found.get("lead") == "since":
                spans = [(first, today.toordinal()) for first, _ in spans[-1:]]
            periods += spans
            previous_end, blank = match.end(), " " * len(match[0])
            text = text[: match.start()] + blank + text[match.end() :]
            lowered = lowered[: match.start()] + blank + lowered[match.end() :]
    return periods, text
