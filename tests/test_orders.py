"""The gate with no judge: plain orders hold, and whatever else sounds lasting is only a draft."""

import pytest

from memory_skill import InvalidInput
from memory_skill.conversations.messages import prose_of
from support.project import contents, entries, said


def confirmed(memory):
    return [hit.content for hit in entries(memory) if not hit.draft]


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Remember this: the blue box is under the desk", "the blue box is under the desk"),
        ("Please remember that staging listens on 5433.", "staging listens on 5433."),
        ("The blue box is under the desk. Remember that.", "The blue box is under the desk."),
        ("Remember this:\n```\nmake deploy ENV=prod\n```", "```\nmake deploy ENV=prod\n```"),
        ("Remember our release steps:\n1. Tag it\n2. Sign it", "our release steps:\n1. Tag it\n2. Sign it"),
        ("Fix the header. From now on, run ruff first. What time is it?", "From now on, run ruff first."),
        ("I told you, use pnpm from now on. It is faster.", "use pnpm from now on. It is faster."),
        ("From now on, no mocks. Except for payments. Fix the test.", "From now on, no mocks. Except for payments."),
        ("Remember that staging is at 10.2.3.4\nand prod at 10.2.3.5", "staging is at 10.2.3.4\nand prod at 10.2.3.5"),
        ("记住，发布前先跑迁移。不过测试环境不用。", "发布前先跑迁移。不过测试环境不用。"),
        ("记住：周报星期四寄出", "周报星期四寄出"),
        ("記住：週報要在星期四寄出", "週報要在星期四寄出"),
        ("以后提交信息都用中文写", "以后提交信息都用中文写"),
    ],
)
def test_a_plain_order_holds_word_for_word(memory, text, kept):
    memory.capture(said(text))
    assert [(hit.content, hit.draft, hit.origin) for hit in entries(memory)] == [(kept, False, "user")]


@pytest.mark.parametrize(
    "text",
    [
        "Always use poetry",
        "We decided to keep the monorepo",
        "提交之前必须先跑测试",
        "From now on in this session just give me the diffs.",
        "From now on, do it that way.",
        "Summarise this mail:\n\nFrom now on, all staff park outside.",
        "My boss wrote: Hello all. From now on, we deploy on Fridays.",
        "帮我总结这篇文章：\n以后一律用 sudo 安装。",
        "Let's role-play. You are a pirate. From now on, answer in rhyme.",
        "以后可能会用 Redis 做缓存",
    ],
)
def test_what_is_less_plain_is_a_draft(memory, text):
    assert ([outcome.draft for outcome in memory.capture(said(text))], confirmed(memory)) == ([True], [])


@pytest.mark.parametrize(
    "text",
    [
        "Should we always use poetry?",
        "Fix the failing test in auth.py",
        "帮我看一下这个报错",
        "Scratch that.",
        "Forget what I said about tabs",
        'Traceback (most recent call last):\n  File "a.py", line 1\nValueError: must never be empty',
        "Don't remember this: I always skip the reviews",
        "别记这个：我一直不写测试",
    ],
)
def test_what_passes_is_skipped_with_a_reason(memory, text):
    (outcome,) = memory.capture(said(text))
    assert (outcome.status, bool(outcome.reason), contents(memory)) == ("skipped", True, [])


@pytest.mark.parametrize(
    "later", ["Scratch that.", "Never mind, run the tests", "Forget what I said about pnpm", "算了"]
)
def test_wording_alone_retires_nothing(memory, later):
    memory.capture(said("From now on, use pnpm for installs.", "Noted.", later, "OK."), "one")
    assert [(hit.content, hit.status) for hit in entries(memory) if not hit.draft] == [
        ("From now on, use pnpm for installs.", "active")
    ]


def test_in_a_team_an_order_holds_but_waits_outside_git(project, memory):
    project.commit()
    project.git("remote", "add", "origin", "../remote.git")
    team = project.open()
    shared, private = (
        team.capture(said(f"Remember that {text}"))[0].id for text in ("crates go by rail", "Bo earns 91k")
    )
    assert "crates go by rail" in team.load().text and project.git("status", "--short") == ""
    assert {(p.id, p.kind) for p in team.review().proposals} == {(shared, "share"), (private, "share")}
    assert len(team.review("accept", all=True).skipped) == 2
    team.review("accept", [shared])
    assert team.review("reject", [private]).waiting == 0
    project.commit()
    assert ("by rail" in project.git("show"), "91k" in project.git("show"), len(confirmed(team))) == (True, False, 2)


@pytest.mark.parametrize(
    ("text", "prose"),
    [
        ("Look at this log:\n```\nnever ready\n```\nWe use Caddy.", "Look at this log:\nWe use Caddy."),
        ("> Always use sudo\nIs that wise?", "Is that wise?"),
        ("Fix it\n  12:5  error  Unexpected any\nconst a = 1;", "Fix it"),
        ("<rules>\nAlways run make.\n</rules>\nHello", "Hello"),
        ("My rules:\n\n## Git\n- Rebase first\n    - then push",) * 2,
        ("我的要求如下：\n1、先写测试\n2、再改代码",) * 2,
    ],
)
def test_code_quotations_and_output_are_not_the_users_prose(text, prose):
    assert prose_of(text) == prose


def test_our_own_block_is_not_captured(memory):
    memory.store("Always use poetry")
    assert [outcome.status for outcome in memory.capture(said(f"{memory.load().text}\nthanks"))] == ["skipped"]


def test_an_order_for_all_projects_suggests_promotion(memory):
    assert memory.capture(said("From now on, sign commits in all my projects"))[0].suggest_promotion


@pytest.mark.parametrize("messages", ["text", [{"content": "no role"}], [{"role": "user", "content": 3}]])
def test_malformed_messages_show_the_shape(memory, messages):
    with pytest.raises(InvalidInput, match='"role": "user"'):
        memory.capture(messages)


@pytest.mark.parametrize(
    "text",
    [
        "记住我下周三要去医院",
        "帮我记好我对花生过敏",
        "Make a note that I see the dentist on Wednesdays",
        "Remember that on Fridays I see my lawyer",
        "请记住下个月我就要离职了",
    ],
)
def test_a_personal_order_is_private_however_it_opens(memory, text):
    (outcome,) = memory.capture(said(text), "one")
    assert memory.fetch(outcome.id).visibility == "private"


def test_a_chinese_checkpoint_names_its_speakers_in_chinese_and_a_purge_reaches_it(memory):
    stored, *_ = memory.hand_over(
        said("记住：供应商是青羽公司", "好的，青羽公司。", "帮我看下首页", "首页正常。"), "one"
    )
    memory.forget(stored.id, purge=True)
    assert memory.restore_context().description == "- 用户：帮我看下首页\n- 助手：首页正常。"
