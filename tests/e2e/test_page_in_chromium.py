"""The page and the report in a real browser. Each action is checked in the markdown, and undone."""

import json
import os
import re
import shutil
from datetime import date
from pathlib import Path

import pytest

from support.judge import Judge
from support.page import served
from support.project import REPOSITORY, contents, files_holding, id_of, said
from support.review import DRAFTS, fill_for_review

pytestmark = pytest.mark.e2e

RULE = "Caching of invoices is switched off in staging"
PROMPT = "is invoice caching switched off in staging?"
MARKUP = '</textarea></script><img src=x onerror="document.title=1"> {{ 7 * 7 }}'
LINKS = "![chart](http://127.0.0.1:9/a.png) [run](javascript:print()) [docs](http://127.0.0.1:9/docs)"
# To run the comparison on folders of your own, name them and their moments as for benchmarks/moments.py.
FOLDERS = Path(os.environ.get("FOLDERS") or REPOSITORY / "benchmarks/data/moments-holdout")
MOMENTS = Path(os.environ.get("MOMENTS") or FOLDERS / "moments.jsonl")


@pytest.fixture
def project(project):
    project.today = date.today().isoformat()  # the server goes by the real clock
    return project


@pytest.fixture
def site(project):
    with served(project) as running:
        yield running


@pytest.fixture
def page(program, site):
    faults = []
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium", "chromium-browser", "google-chrome"))
        page = browser.new_page()
        page.set_default_timeout(10_000)
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "409" in message.text or faults.append(message))
        page.on("request", lambda sent: sent.url.startswith((f"{site.origin}/", "file:")) or faults.append(sent.url))
        yield page
    assert faults == []


def press(page, label, within="body"):
    with page.expect_navigation():
        page.click(f"{within} :is(button, a):text-is('{label}'):visible")


def key(page, name):
    with page.expect_navigation():
        page.keyboard.press(name)


def undo(page):
    press(page, "Undo", ".toast")


def test_review_by_mouse(page, site, project, memory):
    fill_for_review(project, memory)
    page.goto(site.address)
    before, pair = project.read("MEMORY.md"), "article:has-text('30 秒')"
    assert "takes the place of the older" in page.inner_text(pair) and page.locator(f"{pair} .removed").count()
    press(page, "Accept", pair)
    assert "30 秒" not in project.read("MEMORY.md")
    undo(page)
    assert project.read("MEMORY.md") == before
    press(page, "Reject", f"article:has-text('{DRAFTS[0]}')")
    assert DRAFTS[0] not in contents(memory)
    page.click("article:has-text('Valkey') button:text-is('Reword')")
    page.fill("textarea:visible", "Invoices are cached in Valkey")
    press(page, "Accept these words")
    assert "Invoices are cached in Valkey" in project.read(f"{project.today}.md")
    press(page, f"Accept the {page.locator('article').count()} shown")
    assert project.read("MEMORY.md").count("提交信息用中文写") == 1 and "Nothing waits" in page.inner_text("main")


def test_review_by_keyboard(page, site, project, memory):
    for text in (*DRAFTS, "We decided to ship on Tuesdays only"):
        memory.capture(said(text), text, flush=True)
    page.goto(site.address)
    first, second, third = page.locator("article .source .text").all_inner_texts()
    page.keyboard.press("j")
    key(page, "a")
    assert second in project.read(log := f"{project.today}.md")
    key(page, "r")
    assert third not in contents(memory)
    key(page, "u")
    assert third in contents(memory)
    page.keyboard.press("e")
    page.keyboard.press("Control+a")
    page.keyboard.type("Read the archive again")
    key(page, "Control+Enter")
    assert "Read the archive again" in project.read(log) and first not in contents(memory)


def test_an_entry_is_added_and_changed_in_place(page, site, project, memory, home):
    page.goto(site.url("memory"))
    page.click("button:text-is('Add')")
    page.fill("#add textarea", "不要强推 main")
    press(page, "Save")
    assert "- 不要强推 main" in project.read("MEMORY.md")
    page.click("button:text-is('Edit')")
    page.fill("textarea:visible", "永远不要强推")
    press(page, "Save")
    before = project.read("MEMORY.md")
    assert "- 永远不要强推" in before
    page.click("button:text-is('Guard')")
    page.fill("[name=commands]", "git push --force")
    press(page, "Save")
    assert "guard:once" in project.read("MEMORY.md") and memory.hold("Bash", {"command": "git push -f"}, "one").text
    page.reload()
    assert "held 1" in page.inner_text(".guard")
    undo(page)
    for label, is_done in (
        ("Pin", lambda: "pinned" in project.read("MEMORY.md")),
        ("Make private", lambda: all("/.private/" in name for name in files_holding(project.root, "强推"))),
        ("Use in all projects", lambda: "强推" in (home / ".workbuddy/MEMORY.md").read_text("utf-8")),
        ("Forget", lambda: "强推" not in project.read("MEMORY.md")),
    ):
        press(page, label, "article")
        assert is_done(), label
        undo(page)
        assert project.read("MEMORY.md") == before, label
    page.fill("[name=q]", "能不能强推代码")
    press(page, "Search")
    assert page.locator("article .text").all_inner_texts() == ["永远不要强推"]


def test_an_edit_in_an_editor_shows_and_is_not_overwritten(page, site, project, memory):
    memory.store(RULE, long_term=True)
    page.goto(site.url("memory"))
    project.edit("MEMORY.md", "staging", "preview")
    with page.expect_navigation():
        page.evaluate("dispatchEvent(new Event('focus'))")
    assert "off in preview" in page.inner_text("article")
    page.click("button:text-is('Edit')")
    page.fill("textarea:visible", "Typed on the page")
    project.edit("MEMORY.md", "preview", "production")
    press(page, "Save")
    assert "production" in project.read("MEMORY.md") and page.input_value(".failure textarea") == "Typed on the page"


def test_what_was_told_is_rated_corrected_and_tried(page, site, project, memory):
    memory.store(RULE, long_term=True)
    memory.store("The lock file is pnpm's", commands=["npm install"], guard="once")
    memory.recall_for_prompt(PROMPT, "one")
    page.goto(site.url("told"))
    press(page, "Not useful")
    assert not memory.recall_for_prompt(PROMPT).text
    undo(page)
    press(page, "Wrong")
    page.fill("textarea:visible", RULE.replace("off", "on"))
    press(page, "Save")
    assert "switched on" in project.read("MEMORY.md")
    press(page, "Told")
    assert RULE in page.inner_text(".given")
    page.select_option("[name=kind]", "command")
    page.fill("[name=q]", "cd web && npm i left-pad")
    press(page, "Try")
    assert "was not run" in page.inner_text("#trial") and "pnpm's" in page.inner_text("#trial")


def test_a_conversation_is_read_and_forgotten(page, site, project, memory):
    words = "Refund ferry trips until 72 hours before"
    answer = {"memories": [{"content": words, "type": "decision", "quote": words}], "summary": "Later, a voucher."}
    with project.open(model=Judge(answer)) as judged:
        judged.capture(said(words, "OK."), "one", flush=True)
    page.goto(site.url("entry", id=id_of(memory, "ferry")))
    press(page, "Open the conversation")
    assert "Later, a voucher." in page.inner_text("main")
    press(page, "Forget it and its entries")
    assert words not in project.read(f"{project.today}.md") and "No conversation" in page.inner_text("main")
    undo(page)
    assert words in project.read(f"{project.today}.md") and "voucher" in page.inner_text("main")


def test_spaces_are_switched(page, site, new_project):
    new_project("blog").open().store("Posts go out on Mondays")
    new_project("blog").open().store("Answer briefly", scope="global")
    page.goto(site.url("memory"))
    for name, shown in (("blog", "Mondays"), ("Global", "Answer briefly")):
        page.click(".spaces summary")
        press(page, name, ".menu")
        assert shown in page.inner_text("main")
    assert "Mondays" not in page.inner_text("main")


def test_users_text_stays_text(page, site, memory):
    stored = memory.store(f"{MARKUP} {LINKS}", commands=["npm install"]).id
    memory.recall_for_call(command="npm install left-pad", conversation="one")
    memory.capture(said(f"Why is {MARKUP} shown?", "OK."), "one")
    views = site.url("memory"), site.url("entry", id=stored), site.url("told"), site.url("conversations")
    for address in (*views, Path(memory.report().path).as_uri()):
        page.goto(address)
        assert MARKUP in page.inner_text("main") and page.locator("img, [href^=javascript]").count() == 0


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_chinese_on_a_phone(page, project, memory, monkeypatch, site, scheme, tmp_path):
    monkeypatch.setenv("LANGUAGE", "zh")
    fill_for_review(project, memory)
    project.log("2026-05-02", "见 [[不存在]]", "\n  ".join(["很长的一步，要先检查构建"] * 20), "x" * 300)
    memory.load(conversation="one")
    page.set_viewport_size({"width": 360, "height": 800})
    page.emulate_media(color_scheme=scheme)
    with served(project) as chinese:
        site.origin = chinese.origin
        for view in ("review", "told", "conversations", "status", "memory"):
            page.goto(chinese.url(view))
            page.screenshot(path=tmp_path / f"{view}.png")
            assert page.evaluate("document.documentElement.scrollWidth") == 360
            if view == "memory":
                page.click("article:has-text('很长') .more")
                assert page.locator(".folded").count() == 0
            page.evaluate("document.querySelectorAll('script, .text, pre, code, textarea').forEach((e) => e.remove())")
            assert re.findall("[A-Za-z]{2,} [a-z]{2,}", page.text_content("body").replace(DRAFTS[1], "")) == []


def event_of(moment, root):
    if "prompt" in moment:
        return {"hook_event_name": "UserPromptSubmit", "prompt": moment["prompt"]}
    if "edit" in moment:
        call = {"tool_name": "Edit", "tool_input": {"file_path": str(root / moment["edit"])}}
    else:
        call = {"tool_name": "Bash", "tool_input": {"command": moment.get("command", "make")}}
    failed = {"hook_event_name": "PostToolUseFailure", "error": moment["error"]} if "error" in moment else {}
    return {"hook_event_name": "PreToolUse"} | call | failed


@pytest.mark.parametrize("name", sorted({json.loads(row)["workspace"] for row in MOMENTS.read_bytes().splitlines()}))
def test_the_page_shows_exactly_what_the_hooks_gave(page, new_project, site, name):
    project = new_project(name)
    shutil.copytree(FOLDERS / name, project.root, dirs_exist_ok=True, copy_function=shutil.copyfile)
    project.run("store", "Never force a push", "--commands", "git push --force", "--guard", "once")
    moments = [moment for moment in map(json.loads, MOMENTS.read_bytes().splitlines()) if moment["workspace"] == name]
    events = [event_of(moment, project.root) for moment in [*moments, {"command": "git push -f"}]]
    given = []
    for event in [{"hook_event_name": "SessionStart", "source": "startup"}, *events]:
        answer = project.run("hook", "claude-code", stdin=event | {"cwd": str(project.root), "session_id": "one"})
        output = json.loads(answer.stdout or "{}").get("hookSpecificOutput", {})
        given += filter(None, [output.get("additionalContext") or output.get("permissionDecisionReason")])
    page.goto(site.url("told", space=project.root))
    shown = ["".join(each.locator("pre").all_text_contents()) for each in page.locator(".given").all()]
    assert len(given) > 5 and "was not run" in given[-1]
    assert "\n".join(shown) == "\n".join(given)
