"""What was injected lately and why: the library and `recall --explain`."""

from datetime import date
from pathlib import Path

import pytest

from memory_skill import InvalidInput
from memory_skill.files import records
from memory_skill.toolset import TOOLS
from support.project import TODAY, files_holding, id_of, said

RULE = "Caching of invoices is switched off in staging"
NOW = f"{TODAY} 10:30"


def state_of(memory):
    return Path(memory.locations().state)


def listed(memory):
    return [(item.moment, item.id, item.why) for item in memory.injections().injections]


def ask(memory, prompt, conversation="one"):
    assert memory.recall_for_prompt(prompt, conversation, threshold=0).hits


@pytest.fixture
def rule(memory):
    stored = memory.store(RULE, long_term=True).id
    ask(memory, "is the invoice cached?")
    return stored


def test_each_moment_is_listed_with_its_reason_the_latest_first(project, rule):
    memory = project.open(settings={"recall_threshold": 0.01})
    pnpm = memory.store("The lock file belongs to another tool", commands=["npm install"]).id
    lesson = memory.store("EADDRINUSE means that the preview server still runs", "lesson").id
    memory.recall_for_call(command="npm install left-pad", conversation="one")
    memory.recall_for_error("Error: listen EADDRINUSE", "one")
    assert listed(memory) == [
        ("error", lesson, "EADDRINUSE"),
        ("call", pnpm, "npm install"),
        ("prompt", rule, "Caching, invoices"),
    ]
    assert [item.id for item in memory.injections(1).injections] == [lesson]
    with pytest.raises(InvalidInput, match="limit"):
        memory.injections(0)


def test_an_item_has_the_present_text_and_place(project, memory, rule):
    memory.update(rule, text := "Caching is on everywhere")
    project.write("MEMORY.md", "\n\n" + project.read("MEMORY.md"))
    line = next(n for n, row in enumerate(project.read("MEMORY.md").split("\n"), 1) if text in row)
    assert memory.injections().injections == [
        {"time": NOW, "moment": "prompt", "why": "Caching", "id": rule, "content": text,
         "path": str(project.folder / "MEMORY.md"), "line": line, "status": "active",
         "given": f"- {RULE} [{TODAY}; {rule}]"}
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("text", "terms", "words"),
    [
        ("The cache holds retries", "retri, cach", "cache, retries"),
        ("Edit src/app.ts with care", "app.ts, app, ts", "src/app.ts"),
        ("先看连接，数据库连接池太小", "连接, 接池, 池", "连接池"),
        ("发票抬头最长五十个字", "抬头, 发票, 五十", "发票抬头, 五十"),
        ("Orders live in Postgres", "@database", "Postgres"),
        ("详情页的缓存十分钟过期", "@cache", "缓存"),
        ("The freeze starts tomorrow", f"#{date(2026, 6, 16).toordinal()}, freez", "freeze, 2026-06-16"),
    ],
)
def test_reasons_are_the_entrys_own_words(memory, text, terms, words):
    stored = memory.store(text).id
    records.note_injection(state_of(memory), {"time": NOW, "moment": "prompt", "why": {stored: terms}})
    assert listed(memory) == [("prompt", stored, words)]


def test_a_cues_words_are_reasons_too(memory):
    stored = memory.store("网关超时改为 60 秒").id
    memory.compact(plan={"operations": [{"op": "cue", "ids": [stored], "asks": ["结账卡住"]}]})
    ask(memory, "结账卡住")
    assert listed(memory) == [("prompt", stored, "结账卡住")]


def test_words_come_from_the_whole_task_until_their_line_is_forgotten(project, memory):
    project.write("2026-06-10.md", "## Export hangs\n\n- Cause: the proxy buffers it\n- Fix: streaming the rows\n")
    ask(memory, "export proxy buffering, streams?")
    assert listed(memory) == [("prompt", id_of(memory, "Cause"), "proxy, buffers, Export, streaming")]
    memory.forget(id_of(memory, "Fix"))
    assert listed(memory)[0][2] == "proxy, buffers, Export"


def test_a_forgotten_entry_is_left_out(memory, rule):
    memory.forget(rule)
    assert listed(memory) == []


@pytest.mark.parametrize("scope", ["project", "global"])
def test_a_purge_leaves_no_trace_in_the_notes(memory, new_project, home, scope):
    stored = memory.store("The supplier is Quillfeather", scope=scope).id
    asker = new_project("blog").open() if scope == "global" else memory
    ask(asker, "who is Quillfeather?")
    assert files_holding(home / ".workbuddy", "quillfeath") == ["memory-skill/state.sqlite"]
    memory.forget(stored, purge=True)
    assert (files_holding(home, "quillfeath"), records.read_injections(state_of(asker))) == ([], [])


@pytest.mark.parametrize("scope", ["project", "global"])
def test_a_purge_reaches_a_brief_that_was_given_and_a_rating(memory, new_project, home, scope):
    stored = memory.store("Always buy from Quillfeather", "convention", scope=scope, long_term=True).id
    asker = new_project("blog").open() if scope == "global" else memory
    assert "Quillfeather" in asker.load(conversation="one").text
    asker.rate(stored, "quillfeath", False)
    memory.forget(stored, purge=True)
    assert files_holding(home, "Quillfeather") + files_holding(home, "quillfeath") == []


def test_a_quotation_is_listed_while_its_conversation_is_kept(memory):
    memory.capture(said("Which font should the invoices get?", "Garamond reads best on invoices."), "earlier")
    ask(memory, "which font did the invoices get?")
    (item,) = memory.injections().injections
    turn = memory.fetch(item.id)
    assert (item.status, item.content, item.path, item.line) == ("quotation", turn.content, turn.path, turn.line)
    Path(item.path).unlink()
    assert listed(memory) == []


def test_nothing_is_noted_off_the_record(memory):
    memory.store(RULE, commands=["make invoices"])
    records.mark_off_record("one")
    ask(memory, "is the invoice cached?")
    assert memory.recall_for_call(command="make invoices", conversation="one/sub-agent").hits
    assert records.read_injections(state_of(memory)) == []


@pytest.mark.parametrize(
    "remove",
    [
        lambda memory: memory.capture(said("This conversation is off the record"), "one"),
        lambda memory: memory.forget(conversation="one", apply=True),
    ],
)
def test_the_notes_go_with_a_conversation(memory, rule, remove):
    memory.capture(said("is the invoice cached?", "Not in staging."), "one")
    assert listed(memory)
    remove(memory)
    assert records.read_injections(state_of(memory)) == []


def test_only_the_owner_sees_them(project, memory, rule):
    memory.update(rule, visibility="shareable")
    assert listed(project.open(audience="shared")) == []
    (hit,) = project.json("recall", "invoices", "--explain", "--audience", "shared")["hits"]
    assert "injected" not in hit["explain"]


@pytest.mark.parametrize(
    "damage",
    [
        '{"injections": [{"ti',
        "[]",
        '{"injections": 3}',
        '{"injections": [3, {}, {"why": []}, {"why": {"ID": "cach"}}]}',
        '{"injections": [{"time": "t", "moment": "prompt", "why": {"ID": 3, "\\ud800": ""}}]}',
    ],
)
def test_a_damaged_file_of_an_earlier_format_is_empty(memory, damage):
    rule = memory.store(RULE, long_term=True).id
    (state_of(memory) / "injected.json").write_text(damage.replace("ID", rule), "utf-8")
    assert listed(memory) == []
    ask(memory, "is the invoice cached?", "two")
    assert listed(memory) == [("prompt", rule, "Caching, invoices")]


def test_explain_without_a_query_lists_them_and_says_how_to_correct(project, memory, rule):
    shown = project.run("recall", "--explain").stdout
    assert shown.startswith(f"{rule}  .workbuddy/memory/MEMORY.md:{memory.fetch(rule).line}\n  - {RULE} [")
    assert f"{NOW} on a prompt, for: Caching, invoices" in shown
    advice = shown.partition("To correct this:")[2]
    assert all(words in advice for words in ("update ID", "--paths", "--commands", "forget ID", "recall_threshold"))
    assert project.json("recall", "--explain", "-n", "5") == memory.injections()
    assert "--start-date needs a query" in project.run("recall", "--explain", "--since", TODAY, code=1).stderr


def test_explain_with_a_query_says_when_a_hit_was_last_injected(project, memory, rule):
    project.today = "2026-06-16"
    ask(memory, "what about staging?", "two")
    other = memory.store("Invoices are numbered by year").id
    hits = {hit["id"]: hit["explain"] for hit in project.json("recall", "invoices", "--explain")["hits"]}
    assert hits[rule]["injected"] == {"time": "2026-06-16 10:30", "moment": "prompt", "why": "staging"}
    assert "terms" in hits[rule] and "injected" not in hits[other]
    shown = project.run("recall", "invoices", "--explain").stdout
    assert shown.count("injected") == shown.count("last injected 2026-06-16 10:30 on a prompt, for: staging") == 1


def test_the_query_is_otherwise_still_needed(project):
    assert project.run("recall", "--explain").stdout == "Nothing was injected lately.\n"
    assert "QUERY is missing" in project.run("recall", code=2).stderr
    assert "QUERY is missing" in project.run("search", "--explain", code=2).stderr
    assert TOOLS["recall"].schema()["required"] == ["query"]
