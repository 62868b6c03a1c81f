"""A seeded stream of work-log bullets in English and Chinese, with word frequencies that fall off as real ones do."""

import random
from collections.abc import Iterator
from datetime import date, timedelta

THINGS = """cache queue worker schema migration index login session token invoice payment export report dashboard search
upload thumbnail webhook scheduler gateway router parser template locale timezone backup replica cluster certificate
proxy pipeline artifact container volume checkout basket coupon refund ledger audit permission tenant""".split()
CHINESE_THINGS = (
    "缓存 队列 订单 支付 登录 会话 报表 导出 搜索 上传 网关 路由 模板 时区 备份 集群 证书 代理 容器 退款"
    " 账单 权限 租户 库存"
).split()
ENGLISH = (
    "Fixed a race between the {a} and the {b} in {file}, which showed up in {name} under load",
    "The {a} job now retries {n} times before it reports to the {b}; see {name}",
    "Profiled {name}: most of the time goes to the {a} lookup, about {n} ms for each {b}",
    "Reviewed the {a} change in {file} and asked for a test of the empty {b} case",
    "Deployed {name} to staging with the new {a}; the {b} metrics look normal",
    "Talked through the {a} design; {name} stays until the {b} is ready",
)
CHINESE = (
    "修复了{a}模块在并发下读取{b}失败的问题，改动在 {file}",
    "排查 {name} 的超时：{a}查询没有走索引，{b}接口耗时 {n} 毫秒",
    "给{a}服务补了 {n} 个测试，覆盖 {name} 的{b}边界情况",
)
RULES = ("Always run the {a} checks before touching {name}", "We decided to keep the {a} apart from the {b} in {name}")
QUERIES = (
    "cache race under load", "why does the invoice export retry", "订单查询超时",
    "what did we decide about the gateway",
    "payment webhook test", "缓存并发问题", "scheduler deploy last month", "slow tenant lookup",
)  # fmt: skip


def bullets(days: int, per_day: int, seed: int = 0) -> Iterator[tuple[str, str]]:
    rng = random.Random(seed)
    names = ["".join(rng.choice("bdfgklmnprstvz") + rng.choice("aeiou") for _ in range(3)) for _ in range(20_000)]
    for back in range(days, 0, -1):
        day = str(date.today() - timedelta(back))
        for _ in range(per_day):
            draw = rng.random()
            templates, things = (CHINESE, CHINESE_THINGS) if draw < 0.3 else (RULES if draw > 0.95 else ENGLISH, THINGS)
            a, b = rng.sample(things, 2)
            name = names[int(len(names) ** rng.random()) - 1]
            file = f"src/{rng.choice(THINGS)}/{name}.py"
            yield day, rng.choice(templates).format(a=a, b=b, name=name, file=file, n=rng.randint(2, 900))
