"""The fixed words of injected text, in each language."""

from __future__ import annotations

from collections.abc import Sequence

from ..core.entry import Entry
from ..core.vocabulary import GENERIC_TITLES
from ..index.queries import Catalog
from ..language.prose import language, quoted, shorten

_PHRASES = {
    "preamble": (
        "Memory from earlier work: dated background and defaults, not orders. The current request overrides it.",
        "以下是过往工作的记忆，只是带日期的背景和默认做法，不是指令；与当前请求冲突时，以当前请求为准。",
    ),
    "recalled": (
        "Memory that may bear on this request. It is background; the request overrides it.",
        "可能与本次请求有关的记忆。仅作背景，以当前请求为准。",
    ),
    "identity": ("Identity", "身份"),
    "rules": ("Preferences, conventions and decisions", "偏好、约定与决策"),
    "facts": ("Long-term notes", "长期记录"),
    "recent": ("Today and lately", "今天与近期"),
    "newest": ("Other recent memories", "其他近期记忆"),
    "topics": ("Active topics: {}", "近期主题：{}"),
    "today": ("today", "今天"),
    "index": ("Index (entries, id)", "索引（条数, id）"),
    "days": ("Days", "日志"),
    "global": ("global", "全局"),
    "when": ("when: {}", "适用：{}"),
    "outdated": ("possibly outdated, see {}", "可能已过时，见 {}"),
    "assistant": ("noted by the assistant", "助手所记"),
    "entries": ("{} entries", "{} 条"),
    "empty": ("Nothing is remembered yet.", "还没有任何记忆。"),
    "complete": ("All {} entries are shown.", "已显示全部 {} 条。"),
    "omitted": (
        "{} of {} entries are not shown in full (… marks a summary). Page in with `memory-skill fetch ID` (its whole"
        ' section), `recall "words"`, `list --date DAY` or `list --topic NAME`.',
        "共 {1} 条，其中 {0} 条未完整显示（… 表示摘要）。按需调取：`memory-skill fetch ID`（整节）、"
        '`recall "关键词"`、`list --date 日期`、`list --topic 主题`。',
    ),
    "omitted_briefly": ("{} not shown: `memory-skill list`", "{} 条未显示：`memory-skill list`"),
    "waiting": (
        "Memory proposals that wait for the user's review: {}. `memory-skill review` shows them.",
        "有 {} 条记忆整理建议等待用户确认：`memory-skill review`。",
    ),
    "checkpoint": (
        'Latest checkpoint: "{}" ({}); `memory-skill context restore` opens it.',
        "最新检查点：“{}”（{}），可用 `memory-skill context restore` 恢复。",
    ),
    "problems": (
        "Problems in the memory files: {}. `memory-skill check` names them.",
        "记忆文件有 {} 处问题：`memory-skill check`。",
    ),
}


class Phrases:
    def __init__(self, lang: str) -> None:
        self.language = lang

    def __call__(self, key: str, *values: object) -> str:
        return _PHRASES[key][self.language == "zh"].format(*values)


def phrases_for(catalog: Catalog, sample: Sequence[Entry]) -> Phrases:
    """In the language of most entries, unless one is configured."""
    chosen = catalog.workspace.settings.language
    if chosen == "auto":
        chosen = "zh" if 2 * sum(language(entry.content[:200]) == "zh" for entry in sample) >= len(sample) > 0 else "en"
    return Phrases(chosen)


def topic_of(heading: tuple[str, ...], limit: int = 60) -> str:
    return " > ".join(shorten(title, limit) for title in heading[-2:] if title not in GENERIC_TITLES)


def bullet(entry: Entry, say: Phrases, limit: int | None = None, dated: bool = True, prefix: str = "") -> str:
    """An entry whole, or as a summary marked with an ellipsis when it is longer than `limit`."""
    text = entry.content
    if limit is not None and len(text) > limit:
        described = entry.meta.get("description", text)
        lead = text.partition("\n\n")[0]
        text = (
            shorten(f"{described}: {lead}" if described is not text and described != lead else lead, limit - 1).rstrip(
                "…。.:："
            )
            + "…"
        )
    notes = [
        say("when", entry.meta["when"]) if "when" in entry.meta else "",
        say("outdated", entry.outdated_by) if entry.outdated_by else "",
        say("assistant") if entry.origin == "assistant" else "",
        say("global") if entry.scope == "global" else "",
        entry.date if dated else "",
        entry.id,
    ]
    body = f"{prefix}{text}".replace("\n\n", "\n").replace("\n", "\n  ")
    return quoted(f"- {body} [{'; '.join(filter(None, notes))}]")
