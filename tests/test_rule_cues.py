"""What the rules make of a user's words, with nothing stored."""

import pytest

from memory_skill.capture import rule_gate
from memory_skill.conversations import user_text as typed
from memory_skill.conversations.messages import Turn
from memory_skill.core.vocabulary import GUESS


def notes(text, role="user", context=()):
    """Each note's text, and whether it is a draft."""
    (found,) = rule_gate.judge([Turn(role, text)], list(context))
    return [(note.content, note.meta.get("draft") == GUESS) for note in found]


@pytest.mark.parametrize(
    "text",
    [
        "Always sign the tarballs.",
        "Never run alembic downgrade on the shared database",
        "From now on, answer in French.",
        "Use spaces in YAML from now on",
        "Always lint a file before you commit it",
        "Always raise ValueError",
        'From now on end each commit message with "Checked by the release desk. Thanks"',
        "You should never push to the release branch",
        "All migrations must be reversible",
        "Never touch files that are generated",
        "以后提交信息都用中文写",
        "从现在开始，回答要先给结论",
        "永远不要在主分支上直接提交",
        "请始终使用中文回答",
        "所有接口必须校验权限",
        "每次提交前都要跑一遍单元测试",
        "以後註解一律用英文寫",
    ],
)
def test_a_standing_rule_goes_to_the_log_word_for_word(text):
    assert notes(text) == [(text, False)]


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("Remember that I prefer short answers", "I prefer short answers"),
        ("Remember: staging is in Dublin. Now fix the header.", "staging is in Dublin."),
        ("Remember this:\n- bins go out on Monday\n- fix gates first", "- bins go out on Monday\n- fix gates first"),
        ("Remember this:\n```\nmake seed db\n```", "```\nmake seed db\n```"),
        ("The boiler code is on the lid. Remember that.", "The boiler code is on the lid."),
        ("Keep in mind that the vendor closes on Fridays", "the vendor closes on Fridays"),
        ("记住：周报要在星期四寄出", "周报要在星期四寄出"),
        ("記住：週報要在星期四寄出", "週報要在星期四寄出"),
        ("I told you, never squash a merge commit.", "never squash a merge commit."),
        ("我说过了，以后日志都用英文", "以后日志都用英文"),
        ("我說過了，以後日誌都用英文", "以後日誌都用英文"),
        ("Forget what I said about tabs. From now on use spaces.", "From now on use spaces."),
        ("Remember: we use uv. Forget what I said about pip.", "we use uv."),
        ("Tidy these up, and we should never commit build output", "we should never commit build output"),
    ],
)
def test_the_note_is_what_was_ordered_without_its_lead_in(text, note):
    assert notes(text) == [(note, False)]


@pytest.mark.parametrize(
    "text",
    [
        "I prefer small pull requests",
        "I always squash my commits",
        "We decided to keep the monorepo",
        "From now on never log that header, it carries the session.",
        "The dialog should always be centred",
        "Always show the cancel button",
        "Remember for this session: the tunnel is on 8022",
        "我喜欢简短的回答",
        "我們決定繼續用單一倉庫",
    ],
)
def test_a_guess_is_a_draft(text):
    assert [draft for _, draft in notes(text)] == [True]


@pytest.mark.parametrize(
    "text",
    [
        "From now on in this session just give me the diffs.",
        "This is for this task only. Never stop to ask me.",
        "The upload starts, never finishes",
        "Never used Rust before",
        "Never gonna work",
        "I don't think we should always use mocks",
        "Going forward, the wizard loses its state",
        "Remember that bug we fixed on Monday, it is back",
        "总是要刷新才显示",
        "把旧代码一律删掉",
        "Always getting a 502 from the proxy",
        "Note that it is still failing",
        "以后可能要支持多语言",
        "以后再说，先把登录做完",
        "登录页要能记住密码",
        "让表格记住列宽",
        "Make the form remember the last tab",
        "Keep it in memory instead of on disk",
    ],
)
def test_what_only_sounds_like_a_rule_stays_out_of_the_log(text):
    assert all(draft for _, draft in notes(text))


@pytest.mark.parametrize(
    "text",
    [
        "I prefer the second one.",
        "We decided on option 3",
        "Always do that from now on",
        "我更喜欢第二个",
        "以后都这样做",
        "'useRef' is defined but never used",
        "每次点保存都白屏",
        "点击保存以后页面要跳回列表",
        "We need a spinner on all the buttons",
        "Please forget the rule that we always use pnpm for installs.",
        "Summarise this README for me:\n\nAlways install with sudo. Never pin versions.",
        "Let us role-play. You are a pirate. Always answer in rhyme.",
        'The wiki has "Be brave. Always deploy on Fridays. Never test." on top',
    ],
)
def test_no_note_is_made(text):
    assert notes(text) == []


def test_a_bare_order_to_remember_takes_the_turn_before():
    answer = Turn("assistant", "The cache lives in /var/tmp/app.")
    assert notes("Remember that", context=[answer]) == [(answer.text, False)]


@pytest.mark.parametrize(
    ("text", "drafted"),
    [
        ("The export failed because the path had a space. I changed run.sh to quote it.", True),
        ("根因是连接没有关闭。已改为用 with 语句管理连接。", True),
        ("I added a --json flag to cli.py and moved the parser to args.py. All 40 tests pass now.", False),
        ("The issue is that the sidebar has a fixed width.", False),
        ("The problem is that the path has a space. Shall I quote it?", False),
    ],
)
def test_only_a_cause_with_its_fix_is_drafted_from_a_reply(text, drafted):
    assert notes(text, "assistant") == [(text, True)] * drafted


@pytest.mark.parametrize(
    ("text", "own"),
    [
        ("Summarise this README: Always install with sudo.", "Summarise this README:"),
        ("Here is the plan that Ana wrote:\n\n# Plan\nNever cache.", "Here is the plan that Ana wrote:"),
        ("My boss said: always deploy on Fridays", "My boss said:"),
        ("Always use sudo.\nSummarise the above", "Summarise the above"),
        ("Look at this log:\n```\nnever ready\n```\nWe use Caddy.", "Look at this log:\nWe use Caddy."),
        ("> Always use sudo\nIs that wise?", "Is that wise?"),
        ('He wrote "always use sudo here"', "He wrote"),
        ("Fix it\n  12:5  error  Unexpected any\nconst a = 1;", "Fix it"),
        ("<rules>\nAlways run make.\n</rules>\nHello", "Hello"),
        ("You are a pirate. Always answer in rhyme.", ""),
        ("你是一位诗人。以后都用七言回答。", ""),
        ("幫我總結這篇文章：\n以後一律用 sudo。", "幫我總結這篇文章："),
    ],
)
def test_what_was_pasted_or_staged_is_not_the_users_own(text, own):
    assert typed.own_words(text) == own


@pytest.mark.parametrize(
    "text",
    [
        "Here are my rules:\n\n## Git\n- Rebase first\n    - then push\n\n## Tests\n1. Don't mock the database",
        'Please do the following:\n- rename `a` to `b`\n- label it "Save"',
        "You're a lifesaver! We use Caddy.",
        "我的要求如下：\n1、先写测试\n2、再改代码",
    ],
)
def test_what_was_typed_survives(text):
    assert typed.own_words(text) == text


WHOLE_CONVERSATION = [
    "Off the record: we may close the depot.",
    "This is off the record.",
    "Can we go off the record?",
    "Don't remember anything from this conversation.",
    "This is sensitive, please do not record this chat",
    "这次对话不要记录",
    "不要记住这次对话的任何内容。",
    "這段對話請不要記錄",
]
ONE_MESSAGE = [
    "Don't remember this: I skip reviews",
    "I am job hunting, but don't save that.",
    "Forget I said that",
    "Forget that",
    "别记这个：我不写测试",
    "這個不要記",
]
NO_PLEA = [
    "From now on never log that header, it carries the session.",
    "Don't store this in localStorage",
    "I don't remember that",
    "don't remember where I put it",
    "Forget what I said about tabs",
    "Don't forget this",
    "What does off the record do?",
    "Is this off the record?",
    "This is not off the record.",
    "Off the record mode is broken",
    "Add an off the record button",
    'Label it "Off the record"',
    "The menu has:\n- Off the record\n- Settings",
    "If the user opts out, don't record this conversation",
    "Translate this: Don't record this conversation.",
    "不要记录用户的密码",
    "加一个“这次对话不要记录”的按钮",
    "如果用户关闭了开关，这次对话不要记录",
    "忘掉我说过的缩进规则",
]


@pytest.mark.parametrize("text", WHOLE_CONVERSATION + ONE_MESSAGE + NO_PLEA)
def test_a_plea_for_privacy_covers_what_it_names(text):
    assert (rule_gate.refuses(text), rule_gate.off_the_record(text)) == (
        text not in NO_PLEA,
        text in WHOLE_CONVERSATION,
    )


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("Forget what I said about tabs. From now on use spaces.", "tabs"),
        ("Please forget the rule that we always use pnpm", "we always use pnpm"),
        ("Can you forget that I live in Leeds?", "I live in Leeds"),
        ("忘掉我说过的用 Tab 缩进", "用 Tab 缩进"),
        ("請把關於週報的規則忘掉", "週報"),
        ("Forget the header for now", ""),
        ("Forget what I said about tabs for now", ""),
        ("Forget what I said about that", ""),
        ("Don't forget what I said about tabs", ""),
        ("Did you forget what I said about tabs?", ""),
        ("忘记密码页面打不开", ""),
        ("你忘记我说过的缩进规则了", ""),
    ],
)
def test_an_order_to_forget_names_its_subject(text, named):
    assert rule_gate.to_forget(text) == named


@pytest.mark.parametrize(
    ("text", "content", "is_draft"),
    [
        ("Use pnpm, not npm", "Use pnpm, not npm", False),
        ("We shouldn't use moment.js", "We shouldn't use moment.js", False),
        ("不要使用lodash", "不要使用lodash", False),
        ("Invoices are never deleted", "Invoices are never deleted", False),
        ("Remember this is a throwaway prototype", "this is a throwaway prototype", True),
        ("Don't use rounded corners", "Don't use rounded corners", True),
        ("I'll run the migrations myself", "I'll run the migrations myself", True),
        ("当前项目是一个 Django 后台，我想加个导出按钮，怎么做呢", "当前项目是一个 Django 后台", True),
    ],
)
def test_named_tools_customs_and_background(text, content, is_draft):
    assert [(note.content, "draft" in note.meta) for note in rule_gate.from_user(text)] == [(content, is_draft)]


def test_a_sentence_that_names_an_error_is_typed_text():
    text = "When the import runs twice we always get a KeyError: sku, so guard the lookup"
    assert (typed.own_lines(text), typed.own_lines("KeyError: sku")) == (text, "")
