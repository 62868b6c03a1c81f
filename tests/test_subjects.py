"""An entry's `paths` and `commands`: who fills them in, and that they stay with it."""

import pytest

from memory_skill import InvalidInput
from support.project import id_of, said
from support.server import memories

# Its words name no file or command, so only the fields can bring it up.
RULE = "Always keep the lock file as the robot wrote it"
NAMED = {"paths": ["web/*.lock"], "commands": ["npm install"]}
NONE = {"paths": [], "commands": []}


def fields_of(memory, entry_id):
    return {key: memory.fetch(entry_id)[key] for key in NAMED}


def given(memory):
    calls = (memory.recall_for_call(["web/yarn.lock"]), memory.recall_for_call(command="npm install left-pad"))
    return [hit.id for call in calls for hit in call.hits]


def assert_named(memory, entry_id):
    assert (fields_of(memory, entry_id), given(memory)) == (NAMED, [entry_id] * 2)


def test_the_gate_fills_them_in(model, memory):
    model.replies = [memories({"content": RULE, "type": "convention", **NAMED})]
    (outcome,) = memory.capture(said(RULE))
    assert_named(memory, outcome.id)
    assert memory.recall_for_call(["web/app.ts"], "npm test").hits == []
    assert all(f'"{key}"' in model.requests[0]["messages"][0]["content"] for key in NAMED)


@pytest.mark.parametrize(
    ("answer", "kept"),
    [
        ({"paths": ["*", "**/*", "*.*", ".", "/", "./**", "[a-z]*", " ", "*.sql"]}, {"paths": ["*.sql"]}),
        ({"paths": [3, None, ["a"], "a\nb", "\ud800", "x" * 201, "*.{ts,tsx}", "文档/"]}, {"paths": ["文档/"]}),
        (
            {"commands": ["git", "git *", "sudo git", "*", "--force", "python3", "", "''", "pytest"]},
            {"commands": ["pytest"]},
        ),
        ({"commands": ["cd web && npm ci", "python -m pytest -x"]}, {"commands": ["npm ci", "pytest -x"]}),
        ({"commands": ["mysql --password=hunter2x9"], "paths": {"a": 1}}, {}),
        ({"commands": "git push --force", "paths": True}, {"commands": ["git push --force"]}),
        ({"paths": [f"f{n}.py" for n in range(30)]}, {"paths": [f"f{n}.py" for n in range(8)]}),
    ],
)
def test_a_bad_value_is_dropped_and_the_entry_kept(model, memory, answer, kept):
    model.replies = [memories({"content": RULE, "type": "convention", **answer})]
    (outcome,) = memory.capture(said(RULE))
    assert (outcome.content, outcome.draft, fields_of(memory, outcome.id)) == (RULE, False, NONE | kept)


def test_a_verdict_on_a_draft_fills_them_in(memory):
    (draft,) = memory.capture(said("We decided to keep the monorepo"), "one")
    assert '"commands"' in memory.drafts().instructions
    (outcome,) = memory.judge([{"id": draft.id, "keep": True, **NAMED, "paths": ["*", *NAMED["paths"]]}])
    assert_named(memory, outcome.id)


def test_a_distilled_note_fills_them_in(project, memory):
    project.log("2026-06-10", "The robot wrote the lock file again, and my edit was lost")
    note = {"op": "note", "type": "lesson", "ids": [id_of(memory, "robot")], "content": RULE, **NAMED}
    assert '"commands"' in memory.compact(candidates=True).instructions
    plan = memory.compact(plan={"operations": [note | {"commands": ["git", "npm install"]}]})
    assert 'commands:"npm install"' in memory.review().proposals[0].diff
    memory.review("accept", [plan.proposals[0].id])
    assert_named(memory, id_of(memory, RULE))


@pytest.fixture
def lifted(project, memory):
    stored = memory.store(RULE, "convention", **NAMED).id
    memory.compact(apply=True)
    assert RULE in project.read("MEMORY.md")
    return stored


def test_they_survive_lifting_and_new_words(memory, lifted):
    assert_named(memory, lifted)
    memory.update(lifted, "Never touch the lock file", importance=0.9)
    assert_named(memory, lifted)


def test_a_merge_joins_them(project, memory):
    comments = ("paths:web/*.lock", 'paths:web/*.lock commands:"npm install"')
    project.write("MEMORY.md", "".join(f"- {RULE} <!-- id:aaaaaaa{n} {c} -->\n" for n, c in enumerate(comments)))
    plan = memory.compact(plan={"operations": [{"op": "merge", "ids": ["aaaaaaa0", "aaaaaaa1"]}]})
    memory.review("accept", [plan.proposals[0].id])
    assert_named(memory, "aaaaaaa0")


def test_they_survive_import_and_promotion(project, memory, lifted, new_project):
    with new_project("blog").open() as other:
        other.import_from(project.root)
        assert fields_of(other, id_of(other, RULE)) == NAMED
    memory.promote(lifted)
    with new_project("wiki").open() as other:
        assert_named(other, lifted)


def test_a_lifted_entry_is_not_given_for_what_was_cleared(memory, lifted):
    memory.update(lifted, **NONE)
    assert (fields_of(memory, lifted), given(memory)) == (NONE, [])


def test_an_empty_value_clears_them(project, memory):
    stored = memory.store(RULE, "convention", **NAMED).id
    assert "paths: web/*.lock; commands: npm install" in project.run("fetch", stored).stdout
    project.run("update", stored, "--paths", "")
    assert (fields_of(memory, stored), given(memory)) == (NAMED | {"paths": []}, [stored])
    project.run("update", stored, "--commands", "")
    assert (fields_of(memory, stored), given(memory)) == (NONE, [])


@pytest.mark.parametrize(
    "value",
    ["My Documents/a b.md", "git push --force", "--force", "**/*.py", "a --> b", "<!-- x", 'git commit -m "x"',
     r"src\win\a.cs", "设计/说明 书.md", "a &#62; b", "find -exec rm {} +"],
)  # fmt: skip
def test_odd_values_come_back_from_the_file(project, memory, value):
    stored = project.json("store", RULE, f"--paths={value}", f"--commands={value}", "--commands", "make")["id"]
    assert fields_of(memory, stored) == {"paths": [value], "commands": [value, "make"]}
    assert (memory.fetch(stored).content, memory.check().problems) == (RULE, [])


def test_a_comma_inside_braces_is_refused(memory):
    with pytest.raises(InvalidInput, match="A comma separates paths"):
        memory.store(RULE, paths=["src/*.{ts,tsx}"])
