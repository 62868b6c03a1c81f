"""Ranking, filters and the freshness of the index."""

import os
import shutil
from pathlib import Path

import pytest

from memory_skill import InvalidInput
from memory_skill.index import update
from support.project import id_of

CACHE, PINNED = "缓存层改用Redis，部署在测试环境", "pinned @acme/ui-kit 3.11.2 in src/app.ts"
RETRY = "The getUserProfile call retries on connection failures"


@pytest.fixture
def notes(project):
    project.log("2026-03-02", CACHE, PINNED, RETRY, "The logo is teal", "周会挪到周三")


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        *((query, CACHE) for query in ("缓存", "缓存部署", "redis", "缓存层用什么", "ＲＥＤＩＳ")),
        *((query, PINNED) for query in ("@acme/ui-kit", "ui-kit", "3.11.2", "src/app.ts", "app.ts", "what's pinned?")),
        *((query, RETRY) for query in ("user profile", "getuserprofile", "retrying", "conection")),
    ],
)
def test_it_is_found(notes, memory, query, expected):
    assert memory.recall(query)[0].content == expected


@pytest.mark.parametrize("query", ['"', "a AND (", "NEAR(", "*", "'; DROP TABLE entries; --", "%", "\0", "13月45日"])
def test_no_query_is_a_syntax_error(notes, memory, query):
    assert memory.recall(query) == []
    assert [hit.content for hit in memory.recall(f"{query} logo")] == ["The logo is teal"]


@pytest.mark.parametrize(
    ("query", "day"),
    [
        ("deploy last week", "2026-06-10"),
        ("deploy in May", "2026-05-04"),
        ("3月中旬 deploy", "2026-03-15"),
        ("昨天 deploy", "2026-06-14"),
        ("deploy on 2026-03-01", "2026-03-01"),
    ],
)
def test_dates_named_in_the_query(project, memory, query, day):
    for n, logged in enumerate(["2026-03-01", "2026-03-15", "2026-05-04", "2026-06-10", "2026-06-15"]):
        project.log(logged, f"Deployed build {n + 700}")
    project.log("2026-06-14", "Deployed a somewhat longer list of small fixes")
    assert memory.recall(query)[0].date == day


def test_keywords_find_what_the_text_does_not_say(notes, memory):
    known = memory.store("Ask Wren first", keywords=["approval"]).id
    assert memory.recall("who gives approval?")[0].id == known


def test_a_tasks_bullets_explain_each_other(project, memory):
    project.write(
        "2026-03-02.md", "## Ticket\n- Checkout hung at payment\n- Raised the pool to 50\n## Other\n- Lunch\n"
    )
    assert [hit.content for hit in memory.recall("checkout hung")][1:] == ["Raised the pool to 50"]


def test_twins_collapse(project, memory):
    for day in ("2026-03-01", "2026-03-02"):
        project.log(day, "The nightly backup finished cleanly")
    assert len(memory.recall("backup")) == 1


def test_filters_and_sorting(project, memory):
    project.log("2026-03-01", "Cache warmed")
    project.log("2026-03-05", "[decision] Cache stays #infra <!-- importance:0.9 -->")
    project.log("2026-03-09", "Cache flushed by hand")

    def days(**options):
        return [int(hit.date[-1]) for hit in memory.recall("cache", **options)]

    assert days(sort="created_asc") == days(sort="created_desc")[::-1] == [1, 5, 9]
    assert days(start_date="2026-03-05", end_date="2026-03-05") == days(limit=1) == [5]
    assert len(days(start_date="2026-03", end_date="2026-03")) == 3
    assert days(memory_types=["decision"]) == days(tags=["infra"]) == days(importance_threshold=0.8) == [5]
    assert "fetch" in memory.recall("cache", max_content_length=5)[0].content


def test_weights_are_normalised_and_explained(notes, memory):
    assert memory.recall("logo", bm25_weight=4, vector_weight=4, graph_weight=2) == memory.recall("logo")
    assert "logo" in memory.recall("logo", explain=True)[0].explain["terms"]


@pytest.mark.parametrize("options", [{"limit": 0}, {"limit": 101}, {"sort": "best"}, {"end_date": "2026-02-30"}])
def test_bad_options(memory, options):
    with pytest.raises(InvalidInput, match=next(iter(options))):
        memory.recall("anything", **options)


def test_an_edit_of_the_same_size_and_mtime_is_seen(project, memory):
    path = project.log("2026-03-02", "alpha")
    for _ in range(8):
        assert [hit.content for hit in memory.recall("alpha")] == ["alpha"]
    before = path.stat()
    project.log("2026-03-02", "omega")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (len(memory.recall("omega")), memory.recall("alpha")) == (1, [])
    path.unlink()
    assert memory.recall("omega") == []


@pytest.mark.parametrize("damage", ["delete", "truncate", "garbage"])
def test_a_damaged_index_is_rebuilt_with_the_same_answer(notes, project, memory, tmp_path, damage):
    expected, path = memory.recall("缓存 pinned logo"), Path(memory.locations().index)
    if damage == "delete":
        if os.name == "nt":  # it deletes no open file
            memory.close()
        shutil.rmtree(tmp_path / "cache")
    else:
        path.write_bytes(path.read_bytes()[:5000] if damage == "truncate" else b"not a database" * 900)
    assert project.open().recall("缓存 pinned logo") == memory.recall("缓存 pinned logo") == expected


@pytest.mark.parametrize("other_rules", [0, 2000])
def test_a_rule_surfaces_for_the_prompt_that_would_break_it(notes, project, memory, other_rules):
    project.log("2026-03-03", *(f"Always run check{n}" for n in range(other_rules)))
    project.write("MEMORY.md", "## Rules\n- edit staging/, never prod/\n")
    assert "edit staging/, never prod/" in memory.recall_for_prompt("fix the header in prod/").text


@pytest.mark.parametrize("prompt", ["hi", "你好", "thanks!", "write a haiku about autumn", "今天天气怎么样", ""])
def test_nothing_is_injected_when_nothing_is_relevant(notes, memory, prompt):
    assert memory.recall_for_prompt(prompt).text == ""


def test_a_conversation_is_given_an_entry_once(notes, memory):
    def given(conversation):
        return [hit.id for hit in memory.recall_for_prompt("缓存层用什么", conversation).hits]

    known = id_of(memory, "缓存层")
    assert (given("a"), given("a"), given("b")) == ([known], [], [known])
    memory.load(conversation="c")
    assert given("c") == []


def test_per_turn_recall_keeps_to_top_k_and_its_budget(project, memory):
    project.log("2026-03-02", *(f"Webhook signature check {n} " + "detail " * 100 for n in range(20)))
    result = memory.recall_for_prompt("x " * 9000 + "webhook signature", top_k=3, budget=700)
    assert 0 < len(result.hits) <= 3
    assert len(result.text) <= 700


def test_a_large_edit_renumbers_the_index_so_that_the_next_store_need_not(project, memory, monkeypatch):
    monkeypatch.setattr(update, "_SPARE_NUMBERS", 0)
    project.log("2026-03-02", *(f"Crate {n} left the yard" for n in range(20)))
    memory.index()
    project.log("2026-03-02", *(f"Crate {n} came back to the yard" for n in range(20)))
    memory.index()
    assert 0 not in memory._session.index.columns.flags
    assert memory.recall("crate 7 came back")[0].content == "Crate 7 came back to the yard"
