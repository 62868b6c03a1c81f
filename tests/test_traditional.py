"""Traditional Chinese is understood and found as Simplified is, and is kept as it was written."""

import pytest

from memory_skill.messages import tr
from memory_skill.text import chinese, lexicon
from memory_skill.text.patterns import is_traditional, simplified
from memory_skill.text.sameness import restates
from memory_skill.text.secrets import masked
from memory_skill.text.structure import as_meant, may_be_personal
from support.project import contents, entries, lift_all, said


def test_the_wording_is_all_in_simplified_characters():
    """A cue with a Traditional character could never match."""
    wording = {name: repr(value) for name, value in vars(chinese).items() if name.isupper()}
    assert [name for name, text in wording.items() if simplified(text) != text] == ["TRADITIONAL_TITLES"]
    titles = [*chinese.SECTION_TITLES.values(), tr("Overview", language="zh")]
    assert [simplified(lexicon.traditional(title)) for title in titles] == titles
    assert chinese.TRADITIONAL_TITLES.keys() <= set(titles)


def test_folding_keeps_positions_and_leaves_simplified_text_alone():
    assert simplified("妳回覆裡寫著 v2：頭髮、發佈") == "你回复里写着 v2：头发、发布"
    assert simplified(plain := "等待座位，好像家俱") == plain
    assert not is_traditional("这次改动之后，单元测试的覆盖率有了提高")


@pytest.mark.parametrize(
    ("stored", "query"),
    [
        ("發佈前要備份數據庫", "数据库备份"),
        ("发布前要备份数据库", "數據庫備份"),
        ("伺服器的記憶體不夠", "内存"),
        ("服务器的内存不够", "記憶體"),
        ("伺服器的記憶體不夠", "記憶體"),
        ("腳本由定時任務執行", "执行"),
        ("脚本由定时任务执行", "執行"),
        ("緩存改用了別的", "cache"),
    ],
)
def test_either_script_and_either_region_finds_the_other(project, memory, stored, query):
    project.log("2026-06-10", stored, "午饭吃了面条", "記得買牛奶")
    assert memory.recall(query)[0].content == stored


def test_a_conversation_is_found_in_the_other_script(memory):
    memory.capture(said("伺服器的記憶體為什麼一直漲？", "連線池沒有釋放。"), "one")
    assert "連線池沒有釋放" in str(memory.recall("服务器内存", conversations=True))


def test_a_rule_is_captured_and_lifted_in_the_users_characters(project, memory):
    project.write("MEMORY.md", "# 記憶\n\n## 決策\n\n- 緩存選了 Redis，因為需要有序集合\n")
    memory.capture(said(rule := "以後提交訊息一律用繁體中文"), "one", flush=True)
    memory.store("佇列選了 NATS", memory_type="decision", long_term=True)
    lift_all(memory)
    text = project.read("MEMORY.md")
    assert rule in text
    assert [line for line in text.splitlines() if line.startswith("##")] == ["## 決策", "## 約定"]


def test_a_restatement_in_the_other_script_is_a_duplicate(memory):
    memory.store("發佈前必須備份數據庫")
    assert memory.store("发布前必须备份数据库").status == "duplicate"
    assert contents(memory) == ["發佈前必須備份數據庫"]
    assert not restates("按钮上写「设定」。", "按钮上写「設定」")
    assert restates("按钮上写「設定」。", "按钮上写「設定」")


def test_headings_labels_and_states_are_read(project, memory):
    lines = [
        "## 經驗教訓",
        "- 時區要寫明",
        "## 雜項",
        "- 已廢棄：舊的腳本",
        "- [決策] 選了 NATS",
        "- 代碼凍結到 2026-06-01",
    ]
    project.write("MEMORY.md", "\n\n".join(lines) + "\n")
    assert [(hit.content, hit.type) for hit in entries(memory)] == [("時區要寫明", "lesson"), ("選了 NATS", "decision")]
    assert as_meant("直接改線上配置", ["嚴禁"]) == as_meant("直接改線上配置", ["严禁"]).replace("严", "嚴")
    assert as_meant("直接改線上配置", ["不許"]) == "不許 直接改線上配置"


def test_dates_are_read(project, memory):
    project.log("2026-06-10", "和客戶開會", "下週五發佈新版")
    project.log("2026-05-04", "和客戶開會談續約")
    assert memory.recall("上個月 客戶")[0].date == "2026-05-04"
    assert "下週五 (2026-06-19)發佈新版" in memory.load().text


@pytest.mark.parametrize("text", ["資料庫密碼設定為 {}，別外傳", "祕鑰是 {}", "帳號 admin，密碼：{}"])
def test_a_secret_is_masked_and_the_rest_is_kept(text):
    assert masked(text.format("Xk9mQ2vLp7Zr4TnB")) == text.format("[REDACTED]")


@pytest.mark.parametrize(
    ("text", "personal"),
    [
        ("我習慣用深色主題", True),
        ("使用者喜歡簡短的回覆", True),
        ("這台電腦沒有顯卡", True),
        ("我們團隊習慣週五發版", False),
    ],
)
def test_personal_entries_are_told_from_the_teams(text, personal):
    assert may_be_personal(text, (), {}, "") == personal


def test_a_pattern_with_chinese_words_reads_either_script():
    assert lexicon.pattern("FOR_EVERYONE").search("只限這個倉庫").span() == (2, 6)
