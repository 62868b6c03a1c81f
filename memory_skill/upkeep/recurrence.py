"""Lessons that two people wrote down independently. They share few words, so the rare ones must count for much."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from math import log, sqrt

from ..language import sameness
from ..language.common_words import COMMON
from ..language.statements import key_terms, rival_values
from ..language.terms import STOP_CHARACTERS, is_ideographic, stem_all, terms
from ..language.thesaurus import synonyms_merged
from ..search.query import FRAMING

LOOSE, CLOSE = 0.13, 0.45
"""Cosines from which a lesson's best match counts, and from which any match does."""

_SYNONYMS = """
check validate verify confirm 校验 检查 验证 核对 确认, change modify edit alter mutate 修改 改动 变更,
deploy release rollout ship launch 上线 发布 发版 部署, rollback revert undo 回滚 回退 退回 撤销,
secret credential password token 密钥 凭据 密码 令牌 敏感, request call 请求 调用, test 测试 单测 用例,
error exception failure 错误 异常 失败, remote external outbound outgoing network 远程 外部 网络 第三方,
delete drop remove destructive 删除 删掉 清理 破坏, limit cap bound unbounded maximum 上限 限制,
time timestamp clock date 时间 时钟, money currency amount price 金额 货币, pin freeze 固定 锁定,
measure profile benchmark 测量 压测 度量, optimise optimize tune 优化 调优, mock fake stub 模拟,
random randomise randomize jitter 随机 抖动, wait sleep delay 等待 延迟, incident outage 故障 事故,
duplicate repeat twice again 重复 多次 重试, store save persist keep 保存 存储, small tiny 小步,
display show render presentation 展示 显示, debug diagnose investigate 排查 调试 定位, large big huge 大量,
client browser frontend 客户端 前端 浏览器, server backend 服务端 后端, batch chunk bulk 分批 批量 批次,
parallel concurrent 并发 并行, old stale legacy outdated 过期 过时, data record row 数据 记录,
field column 字段, input parameter argument 输入 参数, alert alarm 告警 报警, start startup boot 启动,
stop shutdown exit terminate 退出 关闭 停机, hide mask redact 脱敏, split separate isolate 拆分 分开 隔离 独立,
upgrade update bump 升级 更新, reason cause 原因 根因, order sort 顺序 排序, production prod 生产 线上
"""
# They mark advice, and say nothing of its subject.
FILLER = FRAMING | key_terms(
    """always never avoid prefer instead remember lesson first every rather otherwise since without
    一定 必须 不要 以后 记得 教训 否则 不然 避免 之前 之后 应该 防止 不能 才能 可能 容易 导致"""
)
_FILLER_CHARACTERS = STOP_CHARACTERS | frozenset("不要别会能应须必先再后前时一有用做到可才否则然中里上下来出成得没")
_MOST_HOLDERS = 200
_LONG_TEXT = 300
_LOOSE_WITH_MEANING = 0.57
"""The same bar for the sum of the cosines of words and of meaning."""
_PRIOR = 30
"""With few lessons every word looks rare, so rarity is measured as if there were this many more."""


@cache
def _synonyms() -> dict[str, str]:
    groups = [stem_all(group.split()) for group in _SYNONYMS.split(",")]
    return {word[:2] if is_ideographic(word) else word: f"={group[0]}" for group in groups for word in group}


def _features(text: str) -> dict[str, float]:
    """Words by their start, which joins what stemming leaves apart; characters and bigrams; synonyms as one."""
    words = set(terms(text)) - FILLER
    meanings = {term: _synonyms().get(term) or next(iter(synonyms_merged({term}))) for term in words}
    known = {term for term in words if meanings[term] != term}
    found = {meanings[term]: 1.0 for term in known}
    covered = set("".join(filter(is_ideographic, known)))
    for term in sorted(words - known):
        if not is_ideographic(term):
            found[term[:5] if term.isalpha() else term] = 0.6 if term in COMMON else 1.0
        elif _FILLER_CHARACTERS.isdisjoint(term) and not covered.issuperset(term):
            found[term] = 0.7 if len(term) == 1 else 0.5
    return found


def likeness_of(texts: Sequence[str], meanings: Mapping[tuple[int, int], float]) -> dict[tuple[int, int], float]:
    """Each pair, by position, that is at least LOOSE. `meanings` are an embedder's cosines, if there is one."""
    features = [_features(text) for text in texts]
    counts = Counter(name for found in features for name in found)
    holders: defaultdict[str, list[tuple[int, float]]] = defaultdict(list)
    by_words: dict[tuple[int, int], float] = {}
    for position, found in enumerate(features):
        # A word of one lesson or of two is as rare as a shared word can be.
        vector = {name: weight * log((len(texts) + _PRIOR) / max(counts[name], 2)) for name, weight in found.items()}
        length = sqrt(sum(value**2 for value in vector.values()))
        cosines: defaultdict[int, float] = defaultdict(float)
        for name, value in vector.items():
            for other, share in holders[name][-_MOST_HOLDERS:]:
                cosines[other] += share * value / length
            holders[name].append((position, value / length))
        by_words |= {(other, position): cosine for other, cosine in cosines.items() if cosine >= LOOSE / 2}
    likeness = {
        (a, b): cosine
        for (a, b), cosine in by_words.items()
        if cosine >= (CLOSE if meanings else LOOSE) and _shared_words(features[a], features[b]) >= 2
    }
    likeness |= {
        pair: cosine + by_words.get(pair, 0) + LOOSE - _LOOSE_WITH_MEANING for pair, cosine in meanings.items()
    }
    # Any two long texts share something.
    bars = [CLOSE if len(text.encode()) > _LONG_TEXT else LOOSE for text in texts]
    return {(a, b): value for (a, b), value in likeness.items() if value >= max(bars[a], bars[b])}


def _shared_words(first: dict[str, float], second: dict[str, float]) -> float:
    """One shared word is a subject, not a lesson. A Chinese word is two characters and their bigram."""
    return sum(0.4 if is_ideographic(name) else 1 for name in first.keys() & second.keys())


def agree(first: str, second: str) -> bool:
    """False for rivals. "Never X" and "Y, not X" both deny, so a denial tells only between sentences much alike."""
    numbers = [{item for item in sameness.specifics(text) if item[0].isdigit()} for text in (first, second)]
    much_alike = sameness.overlap(*(set(key_terms(text) - FILLER) for text in (first, second))) >= 0.75
    names_differ = sameness.missing_specifics(first, second) and sameness.missing_specifics(second, first)
    return not (
        rival_values(first, second)
        or (all(numbers) and numbers[0] != numbers[1])
        or sameness.one_word_swapped(first, second)
        or (much_alike and (names_differ or sameness.opposed(first, second)))
    )
