"""Store, dedup, supersession and explicit edits."""

import os
from datetime import UTC, datetime, timedelta

import anyio
import pytest
from mcp import Client, StdioServerParameters

from memory_skill import Conflict, InvalidInput, NotFound
from memory_skill.entries.store import Note, store_all
from support.project import COMMAND, TODAY, contents, entries, files_holding, id_of


def test_what_is_written_is_an_ordinary_bullet(project, memory):
    outcome = memory.store("Cache layer is Redis", "decision", 0.9, tags=["cache"])
    line = f"- 10:30 [decision] Cache layer is Redis #cache <!-- id:{outcome.id} importance:0.9 -->"
    assert project.read(f"{TODAY}.md") == f"# {TODAY}\n\n{line}\n"


def test_an_append_never_lands_in_someone_elses_section(project, memory):
    project.write(f"{TODAY}.md", "## Login bug\n- The pool was too small\n")
    assert "pool" not in memory.fetch(memory.store("Use poetry").id).section


def test_a_fenced_heading_stays_inside_its_note(memory):
    note = "README shape:\n```md\n## Install\n\n- step\n```"
    memory.store(note)
    memory.store("Next")
    assert contents(memory) == [note, "Next"]


def test_frontmatter_is_untouched_by_any_write(project, memory):
    front = "---\n# a comment\nversion: 1.10\ncountry: no\n---\n"
    project.write("MEMORY.md", f"{front}\n## Facts\n- One thing\n- Another thing\n- Another thing\n")
    memory.update(id_of(memory, "One thing"), "One better thing")
    memory.forget(memory.store("Gone soon", long_term=True).id)
    memory.compact(apply=True)
    assert project.read("MEMORY.md").startswith(front)
    assert contents(memory) == ["One better thing", "Another thing"]


@pytest.mark.parametrize("hours", [14, 8, -12])
def test_the_log_is_the_local_days(project, hours):
    def local_day():
        return f"{datetime.now(UTC) + timedelta(hours=hours):%Y-%m-%d}.md"

    before, stored = local_day(), project.json("store", "A note", env={**os.environ, "TZ": f"LOC{-hours}"})
    assert os.path.basename(stored["path"]) in (before, local_day())


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("timeout is 30 s", "timeout is 60 s"),
        ("启用缓存", "不启用缓存"),
        ("A calls B", "B calls A"),
        ("Run ls -r first", "Run ls -R first"),
        ("Write it in C", "Write it in C++"),
        ("Keep x < 3", "Keep x > 3"),
        ("Deploy to staging", "Deploy to staging on Mondays"),
        ("The owner is Dana", "The owner is Dina"),
        ("订单服务调用库存服务", "库存服务调用订单服务"),
        ("Pin it to 1.10", "Pin it to 1.1"),
    ],
)
def test_different_facts_are_never_duplicates(memory, first, second):
    memory.store(first)
    assert memory.store(second).status == "stored"
    assert contents(memory) == [first, second]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Use poetry, not pip", "use poetry not pip."),
        ("The tests run on staging", "Tests run on staging"),
        ("缓存层使用Redis", "缓存层用 Redis。"),
    ],
)
def test_a_restatement_is_a_duplicate(memory, first, second):
    known = memory.store(first)
    outcome = memory.store(second)
    assert (outcome.status, outcome.id, contents(memory)) == ("duplicate", known.id, [first])


def test_a_repeat_is_noted_once_a_day_and_old_files_stay(project, memory):
    project.write("MEMORY.md", "- Use poetry, not pip\n")
    for project.today in (TODAY, TODAY, "2026-06-22"):
        outcome = memory.store("Use poetry, not pip")
    fetched = memory.fetch(outcome.id)
    assert (fetched.repeats, fetched.last_seen) == (2, "2026-06-22")
    assert project.read("MEMORY.md") == "- Use poetry, not pip\n"
    assert len(entries(memory)) == 1


def test_an_entry_that_says_several_things_is_not_retired_by_a_change_to_one(memory):
    memory.store("The cache is Redis. The queue is RabbitMQ.")
    assert memory.store("moved the cache to Valkey").superseded == []


def test_going_back_to_an_old_value_is_news(memory):
    first = memory.store("The cache is Redis")
    second = memory.store("The cache is Valkey", supersedes=first.id)
    assert memory.store("The cache is Redis", supersedes=second.id).status == "stored"
    assert contents(memory) == ["The cache is Redis"]


def test_an_entry_expires(project, memory):
    memory.store("Never deploy during the freeze", expires=TODAY)
    assert "freeze" in memory.load().text
    project.today = "2026-06-16"
    assert "freeze" not in memory.load().text
    assert memory.recall("freeze")[0].status == "expired"


def test_an_update_changes_one_span_and_keeps_a_persons_edit(project, memory):
    project.write("MEMORY.md", "* First\n* Second\n")
    known = id_of(memory, "Second")
    project.write("MEMORY.md", "* Typed meanwhile  \n* First\n* Second\n")
    memory.update(known, "Second, mended")
    assert project.read("MEMORY.md") == f"* Typed meanwhile  \n* First\n* Second, mended <!-- id:{known} -->\n"


def test_an_update_changes_only_the_given_fields(memory):
    known = memory.store("Use tabs", "preference", 0.9, 0.6, tags=["style"]).id
    memory.update_memory(known, importance=0.4)
    now = memory.fetch(known)
    assert (now.content, now.type, now.importance, now.confidence) == ("Use tabs", "preference", 0.4, 0.6)
    assert now.tags == ["style"]


def test_a_conflicted_file_is_not_rewritten(project, memory):
    text = "- Good\n<<<<<<< HEAD\n- Ours\n=======\n- Theirs\n>>>>>>> other\n"
    project.write(f"{TODAY}.md", text)
    assert memory.store("Still stored").status == "stored"
    with pytest.raises(Conflict, match="conflict markers"):
        memory.update(id_of(memory, "Good"), "Better")
    assert project.read(f"{TODAY}.md") == text


def test_forget_can_be_undone(project, memory):
    project.write("MEMORY.md", "- Keep\n- Drop\n")
    before, known = project.files(), id_of(memory, "Drop")
    memory.forget(known)
    assert memory.recall("Drop") == []
    with pytest.raises(NotFound):
        memory.fetch(known)
    memory.undo()
    assert project.files() == before


@pytest.mark.parametrize("text", ["The merger target is Quillfeather", "收购对象是青羽科技"])
def test_purge_leaves_no_trace(project, memory, tmp_path, text):
    memory.store("Unrelated")
    known = memory.store(text, "decision").id
    memory.save_context("work", memory_ids=[known])
    project.today = "2026-08-01"
    memory.compact(apply=True)
    memory.report()
    memory.forget(known)
    assert "Git history" in memory.forget(known, purge=True).message
    assert contents(memory) == ["Unrelated"]
    assert files_holding(tmp_path, text) == []


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"content": " "}, "empty"),
        ({"memory_type": "decison"}, "Valid values: fact"),
        ({"importance": 2}, "0 to 1"),
        ({"importance": float("nan")}, "0 to 1"),
        ({"tags": list("abcdefghijk")}, "limit is 10"),
        ({"expires": "soon"}, "2026-03-01"),
        ({"visibility": "public"}, "shareable"),
        ({"supersedes": "nothing"}, "recall"),
    ],
)
def test_bad_input_says_what_is_valid_and_writes_nothing(project, memory, options, advice):
    with pytest.raises((InvalidInput, NotFound), match=advice):
        memory.store(**{"content": "A note"} | options)
    assert project.files() == {}


LOOKALIKE = "The sample in the manual is password=Tr0ub4dor&3x"


def test_a_false_hit_can_be_kept_until_its_words_change(project, memory):
    kept = memory.store(LOOKALIKE, not_secret=True)
    assert "not_secret:yes" in project.read(f"{TODAY}.md")
    assert memory.update(kept.id, importance=0.9).content == LOOKALIKE
    assert (contents(memory), memory.check().problems) == ([LOOKALIKE], [])
    assert "Xk29" not in memory.update(kept.id, "The real one is password=Xk29!vmQ7pLz").content
    assert "not_secret" not in project.read(f"{TODAY}.md")


def test_a_false_hit_written_by_hand_can_be_marked(project, memory):
    project.write("MEMORY.md", f"- {LOOKALIKE}\n- 手册里的示例密码是 Zq81!mmT4x <!-- not_secret:yes -->\n")
    assert [problem.line for problem in memory.check().problems] == [1]
    memory.update(id_of(memory, "sample"), not_secret=True)
    assert (contents(memory), memory.check().problems) == ([LOOKALIKE, "手册里的示例密码是 Zq81!mmT4x"], [])
    memory.update(id_of(memory, "sample"), not_secret=False)
    assert [problem.line for problem in memory.check().problems] == [1]


def test_an_agent_cannot_mark_a_secret_as_none(project):
    async def play():
        server = StdioServerParameters(
            command=COMMAND[0], args=[*COMMAND[1:], "mcp"], env=dict(os.environ), cwd=project.root
        )
        async with Client(server) as client:
            await client.call_tool("store", {"content": LOOKALIKE, "not_secret": True})
            return str(await client.list_tools())

    listed = anyio.run(play)
    assert "update_memory" in listed
    assert "not_secret" not in listed
    assert files_holding(project.root, "Tr0ub4dor") == []


@pytest.mark.parametrize(
    "names",
    [
        ("user_id", "user_ids"),
        ("getUser", "getUsers"),
        ("`order`", "`orders`"),
        ("test.py", "tests.py"),
        ("--tag", "--tags"),
    ],
)
@pytest.mark.parametrize("sentence", ["The export needs {}", "导出时要用 {}"])
def test_identifiers_are_not_stemmed_into_duplicates(memory, sentence, names):
    assert [memory.store(sentence.format(name)).status for name in names] == ["stored", "stored"]


def test_a_list_that_is_sent_again_with_more_items_grows_in_place(project, memory):
    first = memory.store("- Boiler serviced\n- Gutter cleared")
    again = memory.store("- Boiler serviced\n- Gutter cleared\n- Fence painted")
    assert (again.id, contents(memory)) == (first.id, ["- Boiler serviced\n- Gutter cleared\n- Fence painted"])


def test_a_batch_is_one_change_whose_notes_are_compared_with_each_other(memory):
    texts = ["Staging runs on port 8080", "Staging runs on port 9090", "Staging runs on port 8080."]
    session = memory._session
    outcomes = session.run(lambda: store_all(session, [Note(text, gated=True) for text in texts]))
    assert (outcomes[2].status, outcomes[2].id) == ("duplicate", outcomes[0].id)
    assert [hit.content for hit in memory.recall("port 9090")] == texts[:2]
    assert len(memory.history().changes) == 1
    memory.undo()
    assert contents(memory, include_history=True) == []


def test_a_note_that_is_stored_late_counts_from_when_it_was_said(memory):
    memory.store("Staging runs on port 9090")
    session, late = memory._session, Note("Staging runs on port 8080", {"time": "00:05"}, gated=True)
    session.run(lambda: store_all(session, [late]))
    assert "9090" in memory.recall("port 8080")[0].content


def test_a_gated_note_of_today_is_later_than_a_twin_in_another_file(memory):
    memory.store("Staging runs on port 9090")
    session = memory._session
    note = Note("Staging runs on port 8080", {"date": "", "visibility": "private"}, gated=True)
    session.run(lambda: store_all(session, [note]))
    assert "8080" in memory.recall("port 9090")[0].content
