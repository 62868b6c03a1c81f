"""The page that `open` serves, without a browser: who may reach it, and what its forms do."""

import html
import re
import socket
import threading
from datetime import date

import pytest

from memory_skill.page import server
from support.judge import Judge
from support.page import Served, served, text_of
from support.project import contents, files_holding, id_of, said
from support.review import DRAFTS, fill_for_review, waiting

RULE = "Caching of invoices is switched off in staging"
PROMPT = "is invoice caching switched off in staging?"


def main_text(page):
    return text_of(page.partition("<main>")[2])


@pytest.fixture
def project(project):
    project.today = date.today().isoformat()  # the server goes by the real clock
    return project


@pytest.fixture
def page(project):
    with served(project) as running:
        yield running


def test_only_the_page_itself_with_its_token_is_answered(page, memory):
    form = {"action": "forget", "id": memory.store(RULE).id}
    attempts = [
        page.send(f"{page.origin}/memory"),
        page.send(page.url("memory", token="错")),
        page.send(page.url("memory", token="", launch=""), form),
        page.send(page.url("memory"), Host="shop.test"),
        page.send(page.url("memory"), form, Origin="http://127.0.0.1:1"),
        page.send(page.url("memory"), form, Origin="null"),
    ]
    assert [(status, RULE in text) for status, text in attempts] == [(403, False)] * 6
    assert RULE in page.get("memory", **form) and contents(memory) == [RULE]  # a link changes nothing


def test_the_browser_gets_an_address_that_works_once_and_an_idle_page_stops(memory, monkeypatch):
    statuses, used = [], threading.Event()

    def browser(address):
        client = Served(printed[0])
        statuses.extend((client.token in address, client.send(address)[0]) for _ in range(2))
        used.set()

    stop = server._stop_when_idle
    monkeypatch.setattr(server.webbrowser, "open", browser)
    monkeypatch.setattr(server, "IDLE_SECONDS", 0.1)
    monkeypatch.setattr(server, "_stop_when_idle", lambda *given: used.wait(60) and stop(*given))
    server.serve(memory, 0, True, (printed := []).append)
    assert statuses == [(False, 200), (False, 403)]


def test_a_port_in_use_is_named(project):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Choose another --port" in project.run("open", "--port", taken.getsockname()[1], code=1).stderr


def test_every_action_on_an_entry_shows_in_the_markdown_and_is_undone(page, project, memory):
    key = memory.store(RULE, "convention", long_term=True).id
    before = project.read("MEMORY.md")
    for action, form, words in (
        ("edit", {"content": "发票缓存\r\n已关闭"}, "发票缓存 "),
        ("pin", {}, "pinned"),
        ("guard", {"guard": "always", "commands": "make cache\r\n"}, "guard:always"),
        ("add", {"content": "Ship on Tuesdays", "type": "decision"}, "Ship on Tuesdays"),
        ("private", {}, None),
        ("forget", {}, None),
    ):
        answer = page.post(action, id=key, **form)
        assert words in project.read("MEMORY.md") if words else RULE not in project.read("MEMORY.md")
        assert "Undone" in page.undo(answer) and project.read("MEMORY.md") == before, action
    answer = page.post("promote", id=key)
    assert RULE in page.get("memory", space="global")
    page.undo(answer)
    assert RULE not in page.get("memory", space="global")


def test_an_edit_made_meanwhile_is_kept_and_so_is_what_was_typed(page, project, memory):
    key, stamp = memory.store(RULE, long_term=True).id, page.get("stamp")
    seen = re.search(r'name="seen" value="(\w+)"', page.get("entry", id=key))[1]
    project.edit("MEMORY.md", "staging", "production")
    assert page.get("stamp") != stamp
    answer = page.post("edit", id=key, seen=seen, content="Typed <here>")
    assert all(words in answer for words in ("changed elsewhere", "Typed &lt;here&gt;", "off in production"))
    assert "Typed" not in project.read("MEMORY.md")


def test_one_item_that_fails_does_not_stop_the_others(page, project, memory):
    fill_for_review(project, memory)
    before = waiting(memory)
    answer = page.post("accept", "review", id=" ".join(["zzzzzzzz", *before["draft"], *before["merge"]]))
    assert "Accepted 3 items" in answer and "zzzzzzzz" in text_of(answer)
    assert all(text in project.read(f"{project.today}.md") for text in DRAFTS)
    page.undo(answer)
    assert waiting(memory) == before


def test_search_is_recall(page, project, memory):
    fill_for_review(project, memory)
    pool = id_of(memory, "连接池")
    memory.compact(plan={"operations": [{"op": "cue", "ids": [pool], "asks": ["checkout stalls at noon"]}]})
    for query in ("为什么连接不够", "checkout stalls", "Valkey", "超时"):
        found = re.findall(r'<article id="(\w+)"', page.get("memory", q=query))
        assert found and found == [hit.id for hit in memory.recall(query)]


def test_not_useful_silences_such_prompts_and_no_others(page, memory):
    key = memory.store(RULE, keywords=["billing", "latency", "preview"]).id
    assert RULE in memory.recall_for_prompt(PROMPT, "one").text
    why = html.unescape(re.search(r'name="why" value="(.*?)"', page.get("told"))[1])
    answer = page.post("not-useful", "told", id=key, why=why)
    assert memory.recall_for_prompt(f"Tell me, {PROMPT}", "two").text == ""
    assert RULE in memory.recall_for_prompt("billing latency in preview", "three").text
    page.undo(answer)
    assert RULE in memory.recall_for_prompt(PROMPT, "four").text


def test_a_conversation_is_forgotten_with_its_entries_and_comes_back_whole(page, project, memory, home):
    words = "Refund ferry trips until 72 hours before"
    answer = {"memories": [{"content": words, "type": "decision", "quote": words}], "summary": "Later, a voucher."}
    with project.open(model=Judge(answer)) as judged:
        (outcome,) = judged.capture(said(words, "OK, Quillfeather."), "one", flush=True)
    (name,) = re.findall(r'<article id="(\w+)"', page.get("conversations"))
    assert f"#{memory.fetch(outcome.id).turn}" in page.get("entry", id=outcome.id)
    memory.load(conversation="one")
    before, told = (main_text(page.get(view, id=name)) for view in ("conversation", "told"))
    assert words in told and "Later, a voucher." in before
    page.post("forget-conversation", "conversations", id=name)
    assert files_holding(home, "Quillfeather") + files_holding(home, "voucher") + contents(memory) == []
    page.post("undo-change", "status", id=memory.history().changes[0].id)
    assert [main_text(page.get(view, id=name)) for view in ("conversation", "told")] == [before, told]


def test_undo_brings_back_nothing_that_was_purged_since(page, memory, home):
    (outcome,) = memory.capture(said("Remember that the supplier is Quillfeather"), "one", flush=True)
    done = page.post("forget-conversation", id=memory.fetch(outcome.id).turn.partition("-")[0])
    memory.forget(outcome.id, purge=True)
    assert "purged since" in page.undo(done) and files_holding(home, "Quillfeather") == []


def test_undo_stays_within_reach_for_one_action_after_another(page, memory):
    for text in (RULE, "Ship on Tuesdays"):
        page.post("add", content=text)
    for left in ([RULE], []):
        page.post("undo", id=re.search(r'class="last">.*?value="(\w+)"', page.get("status"))[1])
        assert contents(memory) == left


def test_a_draft_that_was_edited_meanwhile_is_not_accepted_unseen(page, project, memory):
    (draft,) = memory.capture(said(DRAFTS[1]), "one", flush=True)
    seen = re.search(r'name="seen" value="(\w+)"', page.get("review"))[1]
    project.edit(".private/unconfirmed.md", "Valkey", "Redis")
    assert "changed elsewhere" in page.post("accept", id=draft.id, seen=seen) and memory.fetch(draft.id).draft


def test_not_useful_silences_every_line_of_an_answer(page, project, memory):
    project.write("2026-06-10.md", "## Totals\n- Symptom: off by a cent\n- Root cause: floats\n- Fix: use integers\n")
    ids = [id_of(memory, word) for word in ("Symptom", "Root", "Fix")]
    memory.compact(plan={"operations": [{"op": "cue", "ids": ids, "asks": ["bill amount is wrong"]}]})
    (hit,) = memory.recall_for_prompt("bill amount is wrong", "one").hits
    assert all(word in text_of(page.get("entry", id=hit.id)) for word in ("Symptom", "floats", "integers"))
    page.post("not-useful", id=hit.id, why=hit.explain["why"])
    assert memory.recall_for_prompt("bill amount is wrong").text == ""


def test_only_known_projects_can_be_opened(page, new_project, tmp_path):
    (blog := new_project("blog")).open().store("Posts go out on Mondays")
    assert "Mondays" in page.get("memory", space=blog.root) and "Mondays" not in page.get("memory")
    page.post("add", space="global", content="Answer briefly")
    assert [hit.scope for hit in blog.open().recall("briefly")] == ["global"]
    assert page.send(page.url("memory", space=tmp_path))[0] == 404


def test_odd_addresses_get_a_page_or_a_reason(page):
    for view in ("review", "memory", "told", "conversations", "status"):
        for space in ("", "global"):
            assert "<main>" in page.get(view, space=space, start="-3", show="x", done="x", q=" ")
    assert [page.send(page.url(view, id="../x"))[0] for view in ("entry", "conversation", "nowhere")] == [404] * 3
    assert "not understood" in page.post("fly")
