"""The report in a real browser. Each test leaves screenshots in its temporary folder."""

import re
import subprocess
from datetime import date, timedelta
from pathlib import Path

import pytest

from support.project import contents
from support.review import DRAFTS, fill_for_review

pytestmark = pytest.mark.e2e

MARKUP = '</script><img src=x onerror="document.title=1"> @DATA@'
LINKS = "![chart](http://127.0.0.1:9/a.png) [run](javascript:print()) [docs](http://127.0.0.1:9/docs)"


@pytest.fixture
def show(program, memory, tmp_path):
    faults = []
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium", "chromium-browser", "google-chrome"))
        page = browser.new_page(
            viewport={"width": 1280, "height": 1500}, permissions=["clipboard-read", "clipboard-write"]
        )
        page.on("pageerror", faults.append)
        page.on("console", faults.append)
        page.on("request", lambda request: request.url.startswith("file:") or faults.append(request.url))

        def open_report(memory=memory):
            page.goto(Path(memory.report().path).as_uri())
            for scheme in ("dark", "light"):
                page.emulate_media(color_scheme=scheme)
                page.screenshot(path=tmp_path / f"{scheme}.png")
            assert (tmp_path / "dark.png").read_bytes() != (tmp_path / "light.png").read_bytes()
            return page

        yield open_report
    assert faults == []


def copied(page, selector):
    page.click(selector)
    page.wait_for_selector(f"{selector}[data-note]")
    return page.evaluate("navigator.clipboard.readText()")


def test_empty_panels_take_no_room(show):
    page = show()
    assert (page.locator("section").count(), page.is_visible("#tray")) == (0, False)
    assert "Nothing is remembered yet" in page.inner_text("header")


@pytest.mark.parametrize("folder", ["我的 项目", "它's $HOME “%PATH%”"])
@pytest.mark.parametrize(
    ("shell", "words"), [("bash", ["bash", "-c"]), ("PowerShell", ["pwsh", "-NoProfile", "-Command"])]
)
def test_tick_copy_and_run(show, program, new_project, home, monkeypatch, folder, shell, words):
    monkeypatch.setenv("POWERSHELL_TELEMETRY_OPTOUT", "1")
    monkeypatch.setenv("POWERSHELL_UPDATECHECK", "Off")
    run, project = [program(words[0]), *words[1:]], new_project(folder)
    project.today = date.today().isoformat()  # the command goes by the real clock
    fill_for_review(project, memory := project.open())
    page = show(memory)
    page.click("#draft >> text=Reject all shown")
    page.check(f"#draft article:has-text('{DRAFTS[0]}') .accept input")
    page.click("#proposal >> text=Accept all shown")
    for box in ("#outdated .accept", "#aged .reject", "#rows article:has-text('连接池') .forget"):
        page.check(f"{box} input")
    if page.is_visible("#shell"):
        page.select_option("#shell", shell)
    command = copied(page, "#tray .primary")
    assert command == page.inner_text("#command")
    done = subprocess.run([*run, command], cwd=home, capture_output=True, encoding="utf-8")
    assert done.stdout.strip() == "Accepted 4, rejected 2, forgot 1; 0 waiting.", done.stderr
    assert [text in contents(memory) for text in DRAFTS] == [True, False]
    assert "Nothing waits" in show(memory).inner_text("header")


def test_an_items_own_command_is_copied_even_without_the_clipboard_api(show, project, memory):
    fill_for_review(project, memory)
    page = show()
    page.evaluate("() => { navigator.clipboard.writeText = () => Promise.reject(); }")
    page.check("#aged .reject input")
    assert f" review reject {page.get_attribute('#aged article', 'data-id')} --root " in copied(page, "#aged .command")


def test_what_was_injected_stays_text(show, memory):
    memory.store(f"{MARKUP} {LINKS}", commands=["npm install"])
    memory.recall_for_call(command="npm install left-pad", conversation="one")
    page = show()
    assert all(words in page.inner_text("#injected") for words in (MARKUP, "before a tool call, for: npm install"))
    assert (page.locator("img").count(), page.locator("#injected [href]").all_inner_texts()) == (0, ["docs"])


def test_chinese_with_everything_that_needs_a_look(show, project, memory, monkeypatch):
    fill_for_review(project, memory)
    project.log("2026-05-02", "见 [[不存在]]", "结账在中午卡住")
    memory.connect(memory.recall("连接池")[0].id, memory.recall("结账")[0].id, "causes")
    monkeypatch.setenv("LANGUAGE", "zh")
    page = show()
    order = [section.get_attribute("id") for section in page.locator("section").all()]
    assert order == ["outdated", "draft", "proposal", "aged", "problems", "list", "brief", "activity", "graph"]
    page.fill("#words", "连接池")
    assert page.locator("#rows strong").all_inner_texts() == ["5"]
    page.set_viewport_size({"width": 360, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.evaluate(
        "document.querySelectorAll('script, noscript, .text, pre, code, .command, .node').forEach((e) => e.remove())"
    )
    assert re.findall("[A-Za-z]{2,} [a-z]{2,}", page.text_content("body")) == []


def test_ten_thousand_entries(show, project):
    for back in range(1000):
        project.log(date(2026, 6, 15) - timedelta(back), *(f"Ticket {back}-{n} was closed" for n in range(10)))
    page = show()
    assert page.inner_text("#count") == "10,000 of 10,000 entries"
    page.click("#chips >> text=The last 7 days")
    assert page.inner_text("#count") == "70 of 10,000 entries"
    page.fill("#words", "6-9")
    assert page.locator("#rows article").count() == 1
