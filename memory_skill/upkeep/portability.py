"""Whether an entry is advice that could hold in another project, rather than a fact about this one."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from ..core.entry import Entry
from ..core.secrets import MASK
from ..language.patterns import HAN, lazy
from ..language.sameness import tokens

_PLACE = lazy(
    r"(?i)://|(?:^|[\s`(（])(?:~|\.{1,2})?/(?!dev/null|tmp\b)\w|\b[a-z]:\\"
    r"|(?<![\w/])(?!ci/cd|and/or|i/o|a/b|read/write|async/await|try/\w+|tcp/ip)[a-z_.][\w.-]{1,60}/[\w./-]"
    r"|\w\.(?:com|org|net|io|dev|cn|internal|local|corp|lan|example|test)\b|\d+\.\d+\.\d+\.\d+|\blocalhost\b"
    r"|(?:\bport |端口.{0,3}|\w:)\d{2,5}\b|\d ?端口|\w@\w|\s#[a-z]+-\w|(?-i:\b[A-Z]{2,8}-\d{3,})"
    r"|\b(?:this|our) (?:project|repo|repository|codebase|service|app)\b|本项目|这个项目|该项目|本仓库|这个仓库",
    re.ASCII,  # so that a word ends where Chinese begins
)
_IDENTIFIER = r"`?[A-Za-z][A-Za-z0-9]{0,30}(?:[_.-][A-Za-z0-9]{1,30}){1,5}`?"
_PART = (
    "table|service|bucket|topic|queue|namespace|cluster|job|index|schema|database|branch|package|module|target|scheme"
    "|flag|dag|DAG|dataset|pipeline|channel|repo|app|worker|column|component|store"
)
_ROLE = "api|worker|service|svc|server|cent(?:er|re)|hub|gateway|prod|staging|db|web|app|admin|core|bot|job|sdk|ui"
# Hyphenated English, such as "in-memory" and "stand-in", names nothing.
_ORDINARY = r"(?!(?:in|non|per|pre|re|self|long|short|read|write|third|one|single|multi|cross|end|well|high|low|half)-)"
_ORDINARY += r"(?![a-z]{2,12}-(?:in|up|out|off|only|level|side|time|based|wide|scale)\b)"
_NAMED_PART = lazy(
    rf"(?<![A-Za-z0-9_.-]){_ORDINARY}(?:{_IDENTIFIER} (?:{_PART})\b|[a-z]{{2,30}}(?:-[a-z]{{2,30}})?-(?:{_ROLE})"
    r"(?![a-z]))"
    r"|\b[Tt]he [a-z]{3,30}s table\b"
    rf"|\b(?:{_PART}) (?:is |named |called )?{_ORDINARY}{_IDENTIFIER}"
    rf"|(?<![A-Za-z0-9_.-]){_IDENTIFIER} ?(?:表|库|服务|集群|命名空间|队列|主题|桶|分支|模块|任务|索引|仓库|组件|包)"
    rf"|(?:表|库|服务|集群|命名空间|队列|主题|桶|分支|模块|任务|索引|仓库)名?(?:是|叫|为) ?{_IDENTIFIER}"
)
_PARTY = lazy(
    r"\b(?:[Cc]ustomer|[Cc]lient|[Tt]enant|[Vv]endor|[Pp]artner|[Tt]eam|[Ss]quad) [A-Z][a-z]"
    r"|\b(?!The |An? |Each |Every |One |Your |Our )[A-Z][a-z]+ (?:team|squad|guild|crew|account|tenant|on-call"
    r"|rotation)\b"
    r"|\b[A-Z][a-z]+ (?:Bank|Health|Foods|Labs|Inc|Ltd|Corp|Group|Logistics|Retail|Insurance)\b"
    rf"|(?<!多)(?:客户|租户)(?![端的在会要说反数提问方侧环现需之间隔级维])[{HAN}]{{2}}|[{HAN}]{{2}}(?:组|团队|小队)(?:负责|维护|处理|评审|审批|管理|值班)"
)
_LESSON_TYPES = ("lesson", "correction", "preference", "convention", "strategy", "insight")
_ADVICE = lazy(
    r"(?i)\b(?:before|after|should|must|always|never|avoid|otherwise|instead|unless|rather than|needs?|don'?t)\b"
    r"|^(?:use|keep|make|write|set|put|give|store|check|validate|test|run|pin|treat|prefer|add|log|measure) "
    r"|(?<![主重摘概需])要|先|(?<![级分区特类识个])别|(?<![响对适相])应(?!用)|否则|不然|避免|记得|不能|才能"
)


def is_portable(entry: Entry, roots: Sequence[Path]) -> bool:
    text = entry.content
    lowered = text.casefold()
    words = set(tokens(lowered))
    names_a_project = any(
        root.name.casefold() in (words if root.name.isascii() else lowered)
        for root in roots
        if len(root.name.encode()) > 3
    )
    advises = entry.type in _LESSON_TYPES or bool(entry.meta.get("general")) or bool(_ADVICE.search(text))
    is_local = names_a_project or MASK in text or any(sign.search(text) for sign in (_PLACE, _NAMED_PART, _PARTY))
    return advises and not is_local
