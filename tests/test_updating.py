"""`update`, `forget` and `promote` on lines that people typed: each does what it says, or says why not."""

import base64

import pytest

from memory_skill.core.errors import Conflict
from support.project import files_holding, files_in, id_of


@pytest.mark.parametrize(
    ("typed", "ban"),
    [("## Don't\n- edit vendored files", "Don't"), ("## 数据库\n### 禁止\n- 直接修改线上数据", "禁止")],
)
def test_a_promoted_ban_stays_a_ban(project, memory, new_project, typed, ban):
    project.write("MEMORY.md", f"{typed}\n")
    words = typed.rpartition("- ")[2]
    memory.promote(id_of(memory, words))
    before, found, _ = new_project("blog").open().load().text.partition(words)
    assert found and ban in before[-20:]


def test_undoing_an_edit_brings_back_cues_and_marks(project, memory):
    project.log("2026-06-01", "The cache is Redis <!-- id:redisaaa -->", "Lunch is ordered in the wiki")
    project.log("2026-06-10", "The cache is Valkey <!-- id:valkeyaa -->")
    cue = {"op": "cue", "ids": ["redisaaa"], "asks": ["hungry sandwich"]}
    memory.compact(plan={"operations": [cue, {"op": "outdated", "ids": ["redisaaa", "valkeyaa"]}]})
    memory.update("redisaaa", "The cache is Redis 6")
    (change,) = memory.last_changes()
    assert not files_holding(project.root, "sandwich")
    memory.compact(plan={"operations": [cue | {"ids": [id_of(memory, "Lunch")], "asks": ["noon meal"]}]})
    memory.undo(change)
    assert "redisaaa" in [hit.id for hit in memory.recall("sandwich")] and memory.recall("meal")
    assert memory.fetch("redisaaa").replaced_by == "valkeyaa"


def test_a_purge_takes_cues_out_of_the_journal(memory, home):
    first, second = (memory.store(text).id for text in ("Lunch is in the wiki", "The supplier is in Leeds"))
    memory.compact(plan={"operations": [{"op": "cue", "ids": [key], "asks": [key * 3]} for key in (first, second)]})
    memory.update(first, "Lunch is on the board")
    forms = [base64.b64encode((second * 3).encode()[start:][:15]) for start in range(3)]

    def is_kept():
        return any(form in data for data in files_in(home).values() for form in forms)

    assert is_kept()
    memory.forget(second, purge=True)
    assert not is_kept()


@pytest.mark.parametrize("change", [lambda m, key: m.forget(key), lambda m, key: m.update(key, "Use yarn")])
def test_a_global_copy_and_an_equal_line_that_stay_are_named(project, memory, change):
    project.log("2026-06-01", "Use pnpm, not npm <!-- id:twinaaaa -->")
    project.write("MEMORY.md", "- Use pnpm, not npm <!-- id:ruleaaaa -->\n")
    memory.promote("ruleaaaa")
    change(memory, "ruleaaaa")
    assert [notice.split()[0] for notice in memory.notices()] == ["ruleaaaa", "twinaaaa"]


def test_unpinning_takes_a_typed_pin_away(project, memory):
    project.write("MEMORY.md", "- 📌 Prices are in cents\n")
    assert memory.update(id_of(memory, "Prices"), pinned=False).content == "Prices are in cents"


@pytest.mark.parametrize(
    ("typed", "change", "reason"),
    [
        ("- The staging door <!-- private -->", {"visibility": "normal"}, "keeps it private"),
        ("- The staging password is hunter2Xk9!pQ", {"content": "The db password is [REDACTED]"}, "hidden value"),
    ],
)
def test_what_cannot_be_done_is_refused(project, memory, typed, change, reason):
    project.write("MEMORY.md", f"{typed}\n")
    with pytest.raises(Conflict, match=reason):
        memory.update(id_of(memory, "staging"), **change)
    assert project.read("MEMORY.md") == f"{typed}\n"
