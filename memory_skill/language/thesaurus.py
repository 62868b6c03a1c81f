"""A small bilingual thesaurus, so that a search by words can cross a synonym, a language or a category."""

from __future__ import annotations

from functools import cache

from .terms import is_ideographic, stem_all

# Each line: the names of a concept, then after a colon the things that belong to it. `_` joins the words of a phrase.
_SOFTWARE = """
package_manager 包管理 : pip poetry uv conda pipenv pdm npm pnpm yarn bun cargo maven gradle composer homebrew
database db 数据库 : postgres postgresql mysql mariadb sqlite mongodb mongo dynamodb cassandra clickhouse oracle tidb
cache caching 缓存 : redis valkey memcached
test testing 测试 单测 : pytest unittest jest vitest mocha junit playwright cypress rspec
linter lint formatter formatting 格式化 : ruff black flake8 pylint eslint prettier biome gofmt clippy rustfmt
framework 框架 : django flask fastapi rails express nestjs react vue svelte angular nextjs
frontend 前端 : react vue svelte angular css tailwind vite
backend 后端 : django flask fastapi express nestjs
deploy deployment 部署 上线 : docker kubernetes k8s helm terraform vercel ansible
ci pipeline 流水线 持续集成 : jenkins github_actions circleci gitlab_ci
editor ide 编辑器 : vim neovim emacs vscode intellij pycharm
language 语言 : python typescript javascript rust golang java kotlin swift ruby english chinese 中文 英文
queue broker 队列 : kafka rabbitmq sqs nats celery rocketmq
cloud hosting 云服务 : aws gcp azure cloudflare 阿里云 腾讯云
operating_system os 操作系统 : linux ubuntu debian macos windows wsl
shell terminal 终端 : bash zsh powershell
auth authentication login 认证 鉴权 登录 : oauth jwt sso oidc
monitoring 监控 : prometheus grafana datadog sentry
bundler 打包 : webpack vite rollup esbuild
orm : sqlalchemy prisma hibernate mybatis drizzle gorm
indentation indent 缩进 : tabs
version_control 版本控制 : git svn
kubernetes k8s
postgres postgresql
javascript js
typescript ts
config configuration setting 配置 设置
repo repository 仓库
docs documentation 文档
bug defect 缺陷
error exception 报错 错误 异常
fix repair 修复
delete remove 删除
commit 提交
branch 分支
port 端口
timeout 超时
password 密码
dependency 依赖
migration migrate 迁移
api endpoint 接口
log logging 日志
server 服务器
release 发布 发版
performance 性能
comment 注释
production prod 生产环境 线上
environment env 环境
directory folder dir 目录 文件夹
font 字体
timezone 时区
permission 权限
backup 备份
reply answer response 回复 回答
pull_request pr merge_request
"""
_DAILY_LIFE = """
food eat meal restaurant cook recipe dish cuisine culinary cafe bakery dine dinner lunch breakfast snack diet 饮食
 吃饭 餐厅 美食 : vegan vegetarian
 gluten dairy lactose meat beef pork chicken seafood fish shellfish nut peanut egg spicy sugar dessert bake cake
 bread pasta
 pizza salad soup cheese vegetable fruit halal kosher keto carb ingredient flavor 素食 海鲜 火锅 忌口 早餐 午餐 晚餐
drink beverage 饮料 : coffee tea wine beer cocktail alcohol caffeine juice soda 咖啡 奶茶
travel trip vacation holiday journey destination tour 旅行 旅游 出差 : flight airline cruise beach abroad sightseeing
 tourist itinerary passport 航班 机票 景点
hotel accommodation lodging 酒店 住宿 : hostel resort airbnb motel 民宿
transport transportation commute 交通 通勤 : bus train subway taxi bicycle ferry 地铁 高铁 打车
car vehicle automobile 汽车 : suv sedan truck hybrid engine drive motorcycle
exercise workout fitness sport 运动 锻炼 健身 : gym yoga jog running swim cycling hike marathon cardio pilates
 weightlifting
 basketball football soccer tennis golf baseball boxing ski surf climbing 跑步 晨跑 瑜伽 游泳 篮球 羽毛球
health medical illness 健康 医疗 : doctor hospital medicine medication therapy injury pain allergy disease symptom
 surgery
 医院 医生 体检 过敏
music song musician 音乐 : band album concert jazz rock pop classical rap guitar piano violin playlist sing 演唱会
instrument 乐器 : guitar piano violin drum flute clarinet saxophone cello 吉他 钢琴
movie film cinema tv television 电影 : series documentary comedy horror thriller drama anime sitcom actor 电视剧
book read literature 阅读 读书 : novel fiction author poetry biography memoir audiobook 小说
game gaming 游戏 : rpg puzzle multiplayer console chess xbox playstation nintendo tabletop
art craft 艺术 : paint drawing pottery sculpture photography museum gallery sketch 绘画 摄影
hobby pastime 爱好 : paint hike camping gardening knitting photography fishing pottery dance
pet animal 宠物 : dog cat puppy kitten bird rabbit hamster turtle snake reptile vet
family relative 家人 家庭 : mother father parent sister brother daughter son wife husband grandma grandpa aunt
 uncle cousin
 母亲 父亲 父母 妻子 丈夫 儿子 女儿
mother mom mum 母亲 妈妈
father dad 父亲 爸爸
child kid 孩子 : son daughter toddler baby 儿子 女儿
job career profession occupation employment 职业 : hire salary promotion internship employer colleague 面试 同事
education learn study course 学习 课程 : school university college degree lecture exam tutor textbook classroom 考试
money finance financial budget 理财 财务 : invest savings loan debt stock fund tax income expense price 投资 基金 股票
buy purchase shop 购买 购物 : 下单 订单
clothes clothing fashion outfit wear 衣服 服装 : shirt dress jacket coat jeans shoe boot sweater fabric cotton wool
 leather
beauty cosmetics skincare 护肤 化妆 : makeup fragrance perfume shampoo lotion moisturizer sunscreen hair skin
home house apartment 住房 : furniture decor bedroom kitchen sofa rent garden 家具 装修
device gadget electronics 设备 : phone smartphone laptop tablet computer camera headphones 手机 电脑
photo picture pic photograph image 照片 图片
weather climate 天气 气候 : hot heat cold humid rain snow sunny temperature 下雨
city town neighborhood relocate 城市 : suburb rural urban downtown living
software app application 软件 : subscription license desktop
nature outdoors 户外 : mountain forest lake river ocean beach camping hike wildlife
event celebration 活动 : party wedding birthday festival concert parade conference 婚礼 生日 聚会
meeting 会议 开会
"""
MARK = "@"
"""Starts the term that stands for a concept in the index."""


@cache
def _table() -> dict[str, list[tuple[str, str, bool]]]:
    """First term of a word or phrase: (the last term of a phrase, concept, whether it names the concept)."""
    rows = []
    for line in (_SOFTWARE + _DAILY_LIFE).replace("\n ", " ").split("\n"):
        names, _, members = line.partition(":")
        for words, is_name in ((names, True), (members, False)):
            rows += [(word, MARK + names.partition(" ")[0], is_name) for word in words.split()]
    table: dict[str, list[tuple[str, str, bool]]] = {}
    firsts = stem_all([word.partition("_")[0] for word, _, _ in rows])
    for (word, concept, is_name), first in zip(rows, firsts, strict=True):
        second = stem_all([word.partition("_")[2]])[0] if "_" in word else ""
        if is_ideographic(word):
            first, second = word[:2], word[-2:]
        table.setdefault(first, []).append((second, concept, is_name))
    return table


@cache
def is_category(term: str) -> bool:
    """True for a concept that has members, such as `food`; false for one that is only a set of synonyms."""
    return term[0] == MARK and any(row[1:] == (term, False) for rows in _table().values() for row in rows)


def concepts_in(terms: set[str]) -> dict[str, bool]:
    """The concepts that these terms touch; True for those that they name outright."""
    table = _table()
    found: dict[str, bool] = {}
    for term in terms & table.keys():
        for second, concept, is_name in table[term]:
            if not second or second in terms:
                found[concept] = found.get(concept, False) or is_name
    return found


def synonyms_merged(terms: set[str]) -> set[str]:
    """The terms, with every name of a concept replaced by the concept."""
    table = _table()
    return {
        next((concept for second, concept, is_name in table.get(term, ()) if is_name and second in ("", term)), term)
        for term in terms
    }
