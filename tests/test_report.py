"""The read-only report, and how memory's markdown is shown. The browser is in e2e/."""

import re
from pathlib import Path

import pytest

from memory_skill.web import report
from memory_skill.web.markdown import to_html
from support.page import text_of
from support.project import id_of, said
from support.review import DRAFTS, fill_for_review


def written(memory, output=None):
    return Path(memory.report(output).path).read_text("utf-8")


def test_it_has_nothing_to_press_and_says_what_it_leaves_out(project, memory, monkeypatch):
    fill_for_review(project, memory)
    memory.capture(said("Which font should the labels get?", "Garamond."), "one")
    monkeypatch.setattr(report, "MOST_ENTRIES", 2)
    page = written(memory)
    assert not re.search("<form|<button|checkbox|Garamond", page.partition("<body")[2].partition("<script")[0])
    assert "leaves out conversations" in page and "oldest entries are left out" in page


def test_what_is_hidden_elsewhere_is_hidden_here(project, memory, tmp_path):
    fill_for_review(project, memory)
    project.log("2026-06-14", "The password is hunter2x9")
    memory.update(id_of(memory, "30 秒"), visibility="private")
    own, saved = (written(memory, output) for output in (None, tmp_path / "page.html"))
    shared = written(project.open(audience="shared"))
    for words in (*DRAFTS, "30 秒"):
        assert [words in page for page in (own, saved, shared)] == [True, False, False]
    assert "hunter2x9" not in own + saved and "Private entries are left out" in saved


def test_it_speaks_chinese_of_what_was_proposed_in_english(project, memory, monkeypatch):
    project.log("2026-01-05", "关闭了工单", "发布前先备份 <!-- type:convention -->")
    fill_for_review(project, memory)
    monkeypatch.setenv("LANGUAGE", "zh")
    text = text_of(re.sub("(?s)<details class=.card.>.*?</details>|<code>.*?</code>", "", written(memory)))
    assert re.findall(r"[A-Za-z]{2,} [a-z]{2,}\b(?!:)|\bmove\b", text.replace(DRAFTS[1], "")) == []


def test_a_superseded_entry_is_not_also_possibly_outdated(project, memory):
    project.log("2026-06-01", "Wait 30 s <!-- id:t30aaaaa -->")
    project.log("2026-06-12", "Wait 60 s <!-- outdates:t30aaaaa -->")
    memory.store("Wait 90 s", supersedes="t30aaaaa")
    text = text_of(written(memory))
    assert "superseded" in text and "possibly outdated" not in text


def test_tables_and_headings_are_rendered(project, memory):
    project.write("MEMORY.md", "## `pay` **service**\n\n| Stage | Host |\n|---|---|\n| live | shop.test | spare |\n")
    page = written(memory)
    assert "<code>pay</code> <strong>service</strong>" in page
    assert re.findall("<t[hd]>(.+?)</t", page) == ["Stage", "Host", "live", "shop.test", "spare"]


@pytest.mark.parametrize(
    ("text", "rendered"),
    [
        ("**Use** `a<b` *now*", "<strong>Use</strong> <code>a&lt;b</code> <em>now</em>"),
        ("**注意：**先备份，再**“迁移”**数据", "<strong>注意：</strong>先备份，再<strong>“迁移”</strong>数据"),
        ("**src/**：见 a/** 和 b/**", "<strong>src/</strong>：见 a/** 和 b/**"),
        ("<img src=x onerror=f()>", "&lt;img src=x onerror=f()&gt;"),
        ("[a](http://a.test)", '<a title="http://a.test" href="http://a.test" target="_blank" rel="noreferrer">a</a>'),
        ("[a](//a.example) [b](b.md)", '<a title="//a.example">a</a> <a title="b.md">b</a>'),
        ("[a](data:image/png;base64,AA)", '<a title="data:image/png;base64,AA">a</a>'),
        ("[a](JavaScript:f())", None),
        ("match '*x*' here", None),
        ("> 5 s is slow", "&gt; 5 s is slow"),
        ("![a](https://a.example/a.png)", None),
        (r"__init__.py, src/**/a and lib/**/b, 2*3*4, C:\app\.env", None),
    ],
)  # fmt: skip
def test_markdown(text, rendered):
    assert to_html(text) == f"<p>{rendered or text}</p>\n"
