"""The report in a real browser. Each test leaves screenshots in its temporary folder."""

from datetime import date, timedelta
from pathlib import Path

import pytest

pytestmark = pytest.mark.e2e

MARKUP = '</script><img src=x onerror="document.title=1"> @DATA@'


@pytest.fixture
def show(program, memory, tmp_path):
    faults = []
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium", "chromium-browser", "google-chrome"))
        page = browser.new_page(viewport={"width": 1280, "height": 1500})
        page.on("pageerror", faults.append)
        page.on("console", faults.append)
        page.on("request", lambda request: request.url.startswith("file:") or faults.append(request.url))

        def open_report():
            page.goto(Path(memory.report().path).as_uri())
            for scheme in ("dark", "light"):
                page.emulate_media(color_scheme=scheme)
                page.screenshot(path=tmp_path / f"{scheme}.png")
            assert (tmp_path / "dark.png").read_bytes() != (tmp_path / "light.png").read_bytes()
            return page

        yield open_report
    assert faults == []


def test_empty(show):
    page = show()
    assert (page.inner_text("#count"), page.locator("#injected").bounding_box()) == ("0 of 0", None)


def test_what_was_injected_stays_text(show, memory):
    memory.store(MARKUP, commands=["npm install"])
    memory.recall_for_call(command="npm install left-pad", conversation="one")
    page = show()
    assert all(words in page.inner_text("#injected") for words in (MARKUP, "before a tool call, for: npm install"))
    assert page.locator("img").count() == 0


def test_chinese_with_everything_that_needs_a_look(show, project, memory):
    project.write("MEMORY.md", "## 约定\n- 提交信息用中文写\n- 提交信息用中文写\n- ~~周五发布~~\n- 见 [[不存在]]\n")
    project.log("2026-05-02", "连接池只有 5 个连接", "超时是 30 秒", MARKUP)
    problem, fix = (memory.store(text).id for text in ("结账在中午卡住", "超时是 60 秒"))
    memory.connect(memory.recall("连接池")[0].id, problem, "causes"), memory.connect(fix, problem, "responds_to")
    proposal = memory.compact().proposals[0]["id"]
    page = show()
    attention = page.inner_text("#attention")
    assert all(words in attention for words in (f"review accept {proposal}", "Problems", "Contradictions", "Stale"))
    assert (page.locator("#graph circle").count(), page.locator("img").count()) == (3, 0)
    assert MARKUP in page.inner_text("#rows")
    page.fill("#words", "连接池")
    assert page.locator("#rows tr").count() == 1


def test_ten_thousand_entries(show, project):
    for back in range(1000):
        project.log(date(2026, 6, 15) - timedelta(back), *(f"Ticket {back}-{n} was closed" for n in range(10)))
    page = show()
    assert page.inner_text("#count") == "10,000 of 10,000"
    page.fill("#words", "999-9")
    assert page.locator("#rows tr").count() == 1
