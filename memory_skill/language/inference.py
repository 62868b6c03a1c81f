"""The type and importance of an entry that states neither, from its heading and wording."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from .patterns import lazy

IMPORTANCE = {
    "identity_core": 0.9, "personality_trait": 0.8, "correction": 0.8, "preference": 0.8, "convention": 0.8,
    "lesson": 0.7, "decision": 0.7, "strategy": 0.7, "insight": 0.6, "task": 0.4, "conversation": 0.3,
}  # fmt: skip

# Names that other tools and Chinese writers give to our types.
TYPE_ALIASES = {
    "user": "preference", "feedback": "correction", "project": "fact", "rule": "convention", "todo": "task",
    "偏好": "preference", "约定": "convention", "规范": "convention", "决策": "decision", "决定": "decision",
    "教训": "lesson", "经验": "lesson", "纠正": "correction", "待办": "task", "事实": "fact",
}  # fmt: skip

_HEADINGS = (
    (
        "task",
        lazy(
            r"\b(?:to-?dos?|tasks|next steps?|open (?:items|questions|issues)|known issues|backlog|wip)\b"
            r"|待办|待处理|下一步|已知问题|遗留|进行中"
        ),
    ),
    ("preference", lazy(r"\b(?:prefer(?:ence)?s?|likes|about (?:me|the user))\b|^user$|偏好|喜好|习惯|关于用户")),
    (
        "convention",
        lazy(
            r"\b(?:conventions?|rules|standards|guidelines|polic(?:y|ies)|constraints|principles)\b"
            r"|^(?:always|never|don't|do not)\b|约定|(?:规范|规则|原则|约束)(?:$|[ (（与和及])|红线|铁律|禁止"
        ),
    ),
    ("decision", lazy(r"\b(?:decisions?|adrs?)\b|(?:决策|决定)(?:$|[ (（与和及记:：])|选型")),
    ("lesson", lazy(r"\b(?:lessons?|gotchas?|pitfalls?|learnings|caveats)\b|教训|经验|踩坑|坑点|注意事项")),
    ("correction", lazy(r"\b(?:corrections?|feedback)\b|纠正|更正")),
    ("identity_core", lazy(r"^(?:identity|persona|who i am|身份|人设)$")),
    ("reference", lazy(r"^(?:references?|links|resources|参考|参考资料|链接)$")),
)
_CLAUSE = r"(?:^|[.;:!,—] |[。；：，！]|\*\*)"
_WORDING = (
    (
        "task",
        lazy(
            r"^(?:\[[ x]\] |(?:todo|wip|next|next steps?)\s?[:：]|待办|下一步)"
            r"|[(（](?:处理中|进行中|待办|in progress)[)）]"
        ),
    ),
    ("correction", lazy(r"^\**(?:correction|更正|纠正)")),
    ("lesson", lazy(r"^\**(?:lesson|gotcha|pitfall|til\b|learned|beware|教训|经验|踩坑|注意[:：])|\bturns out\b")),
    (
        "preference",
        lazy(
            r"\b(?:(?:i|user|we) (?:\w+ly )?(?:prefers?|likes?|dislikes?|hates?|avoids?|favou?rs?)\b"
            r"|i (?:do not|don['’]t) (?:like|want|enjoy))|^\**(?:prefer|preferences?\b|偏好)"
            r"|(?:我|用户)(?:更|比较|不|很)?(?:喜欢|偏好|习惯|讨厌|倾向)"
        ),
    ),
    (
        "decision",
        lazy(
            r"\b(?:decided|decision:|we chose|settled on|agreed (?:to|on|that)|going with)"
            r"|^(?:chose|switched) |(?:^|我们|，)(?:最终|已)?(?:决定|选定|敲定|改用)|^决策"
        ),
    ),
    (
        "convention",
        lazy(
            rf"{_CLAUSE}(?:we |please )?(?:always|never|do not|don['’]t) (?!know|think|worry|mind)"
            r"|^(?:we )?use \S|^(?:convention|rule)\b|^(?!\w+ed ).{0,80}\bmust (?:not |use |run |pass |have (?!been"
            r"|felt|had|\w+ed\b))"
            r"|^(?!\w+ed ).{0,80}\b(?<!that )(?<!you )must be (?!really|so |such |very )"
            r"|\bfrom now on\b"
            rf"|(?<!不是)(?<![非不])必须|禁止|严禁|一律|务必|统一(?:使用|用)|{_CLAUSE}(?:不要|不许|不得|以后|今后|约定)"
        ),
    ),
)
# A part of every wording above. Most entries have none, and are spared the patterns.
_WORDING_HINTS = (
    *"[ todo wip next progress correction lesson gotcha pitfall til learned beware turns prefer like hate".split(),
    *"avoid favo deci chose settled agreed going switched always never don convention rule must".split(),
    *"待 下一步 处理中 进行中 正 教训 经验 坑 注意 偏好 喜欢 习惯 讨厌 倾向 定 改用 决策 必须 禁 一律 务必".split(),
    *("统一", "不", "以后", "今后", "do not", "use ", "now on"),
)
_STRESSED = lazy(r"\b(?:important|critical)\b|重要|切记|红线|铁律")
_RETIRED = lazy(
    r"^\W{0,4}~~[^~]+~~\W{0,3}$|^\W{0,4}(?:SUPERSEDED|OBSOLETE|DEPRECATED|已搁置|已废弃|已过时|已作废)(?:\W|$)"
    r"|[\[(（【]\**(?:(?i:superseded|obsolete|outdated)\b|DEPRECATED|已搁置|已废弃|已过时|已作废)"
    r"|\bSUPERSEDED\b|[—–:：，-] ?已(?:搁置|作废)\W{0,2}$"
)
_FINISHED = lazy(r"(?i)^(?:\[x\] |✅|done[:：]|已完成)|[(（](?:done|已完成)[)）]")
_OPENING = 240


@lru_cache(maxsize=4096)
def heading_type(heading: str) -> str | None:
    lowered = heading.casefold()
    return next((name for name, pattern in _HEADINGS if pattern.search(lowered)), None)


def infer_type(content: str, heading: Sequence[str] = ()) -> str:
    for title in reversed(heading):
        if found := heading_type(title):
            return found
    opening = content[:_OPENING].partition("\n")[0].casefold()
    if not any(map(opening.__contains__, _WORDING_HINTS)):
        return "fact"
    return next((name for name, pattern in _WORDING if pattern.search(opening)), "fact")


def infer_importance(memory_type: str, content: str, heading: Sequence[str] = ()) -> float:
    stressed = _STRESSED.search(" ".join([*heading[-2:], content[:16]]).casefold())
    return round(IMPORTANCE.get(memory_type, 0.5) + (0.1 if stressed else 0), 2)


def retired_in_prose(text: str) -> bool:
    return (
        "~~" in text or "已" in text or "SUPERS" in text or "OBSOL" in text or "DEPREC" in text or "(" in text
    ) and bool(_RETIRED.search(text.partition("\n")[0][:2000]))


def is_finished(content: str) -> bool:
    return bool(_FINISHED.search(content[:_OPENING]))
