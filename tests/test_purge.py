"""Purge removes an entry's traces and only those, and what was removed stays away."""

import pytest

from memory_skill.files.errorlog import log_error, log_path
from support.project import contents, entries, files_holding, id_of, said
from support.server import memories

RULES = {
    "Zanzibar": "From now on, always send the invoices to the Zanzibar office",
    "桑给巴尔": "记住：以后发票一律寄到桑给巴尔办事处",
}
RULE, OTHER = RULES["Zanzibar"], "From now on, never force-push to main"


def test_other_entries_and_projects_can_still_be_undone(memory, new_project, tmp_path):
    (other := new_project("blog").open()).store(RULE)
    memory.store("Releases go out on Tuesdays")
    target = memory.store(RULE).id
    memory.store("周五不发布")
    memory.forget(target, purge=True)
    memory.undo()
    assert contents(memory) == ["Releases go out on Tuesdays"]
    memory.undo()
    assert (contents(memory), contents(other)) == ([], [RULE])
    other.undo()
    assert contents(other) == []


@pytest.mark.parametrize("word", RULES)
def test_a_record_shared_with_others_loses_only_that_entry(project, memory, tmp_path, word):
    memory.capture(said(RULES[word], "Noted.", OTHER))
    project.today = "2026-09-01"
    memory.compact(apply=True)
    memory.forget(id_of(memory, word), purge=True)
    assert files_holding(tmp_path, word) == []
    memory.undo()
    assert (contents(memory), files_holding(tmp_path, word)) == ([OTHER], [])
    memory.undo()
    assert contents(memory) == []


def test_earlier_wordings_go_too(project, memory, tmp_path):
    project.log("2026-03-02", RULE, OTHER)
    memory.compact(apply=True)
    memory.update(target := id_of(memory, "Zanzibar"), "Invoices go to Mombasa")
    memory.forget(target, purge=True)
    assert files_holding(tmp_path, "Zanzibar") + files_holding(tmp_path, "Mombasa") == []


@pytest.mark.parametrize("word", RULES)
def test_all_that_waits_loses_the_text_and_keeps_the_rest(model, project, memory, tmp_path, word):
    model.replies = [(400, "down")]
    memory.hand_over(said(RULES[word], "Noted."), "one")
    memory.store("Always sign commits")
    assert len(memory.compact().proposals) == 2
    memory.capture(said(RULES[word], "Noted.", OTHER), "two")
    memory.note_prompt(RULES[word], "three")
    memory.note_prompt(OTHER, "four")
    log_error("gate", ValueError(f"Cannot use {memory.fetch(id_of(memory, word)).content}"))
    memory.report()
    memory.forget(id_of(memory, word), purge=True)
    assert files_holding(tmp_path, word) == []
    assert "Cannot use" in log_path().read_text("utf-8")
    assert memory.take_prompt("four") == OTHER
    assert [proposal.content for proposal in memory.review().proposals] == ["Always sign commits"]
    memory.capture([], flush=True)
    assert contents(memory) == ["Always sign commits", OTHER]


def test_a_global_entry_leaves_what_other_projects_keep(memory, new_project, tmp_path):
    other = new_project("blog").open()
    target = other.store(RULE, scope="global").id
    other.store(OTHER)
    other.note_prompt(RULE, "one")
    memory.forget(target, purge=True)
    assert files_holding(tmp_path, "Zanzibar") == []
    other.undo()
    assert contents(other) == []


@pytest.mark.parametrize("conversation", ["one", "resumed"])
@pytest.mark.parametrize(
    ("word", "purge"), [("Zanzibar", False), ("Zanzibar", True), ("桑给巴尔", False), ("桑给巴尔", True)]
)
def test_a_resumed_conversation_does_not_bring_it_back(memory, word, purge, conversation):
    start = (RULES[word], "Noted.")
    memory.hand_over(said(*start), "one")
    memory.forget(id_of(memory, word), purge=purge)
    assert [outcome.status for outcome in memory.hand_over(said(*start), conversation)] == ["skipped"]
    memory.hand_over(said(*start, OTHER, "Understood."), conversation)
    assert contents(memory) == [OTHER]
    assert memory.restore_context().description == f"- user: {OTHER}\n- assistant: Understood."


@pytest.mark.parametrize("conversation", ["one", "resumed"])
@pytest.mark.parametrize("purge", [False, True])
def test_nor_does_a_model_that_rewords_it(model, memory, purge, conversation):
    model.replies = [memories({"content": "Send the invoices to the Zanzibar office", "quote": RULE})]
    memory.forget(memory.capture(said(RULE, "Noted."), "one")[0].id, purge=purge)
    model.requests.clear()
    model.replies = [memories({"content": "Invoices always go to the office in Zanzibar"}, {"content": OTHER})]
    memory.capture(said(RULE, "Noted.", OTHER, "Understood."), conversation)
    assert [hit.content for hit in memory.list().entries if not hit.draft] == [OTHER]
    assert "Zanzibar" not in model.received


@pytest.mark.parametrize("purge", [False, True])
def test_the_rolling_checkpoint_loses_it_at_once(memory, purge):
    memory.hand_over(said(RULES["桑给巴尔"], "好的，寄到桑给巴尔。", OTHER, "Understood."), "one")
    memory.forget(id_of(memory, "桑给巴尔"), purge=purge)
    assert memory.restore_context().description == f"- user: {OTHER}\n- assistant: Understood."


@pytest.mark.parametrize("purge", [False, True])
@pytest.mark.parametrize(
    ("conversation", "turns"),
    [
        ("two", (RULE, "I will.")),
        ("two", (RULE,)),
        ("one", (RULE, "Noted.", "Forget that", "Done.", RULE, "Noted.")),
    ],
)
def test_a_user_who_says_it_anew_gets_it_stored(memory, purge, conversation, turns):
    memory.forget(memory.capture(said(RULE, "Noted."), "one")[0].id, purge=purge)
    memory.capture(said(*turns), conversation)
    assert contents(memory) == [RULE]
    memory.forget(id_of(memory, RULE), purge=purge)
    memory.capture(said(*turns, *["I will."][: len(turns) % 2], OTHER), "resumed")
    assert contents(memory) == [OTHER]


@pytest.mark.parametrize("purged", [OTHER, f"Rules for the Zanzibar office:\n  - {OTHER}"])
def test_undo_keeps_another_entry_with_the_same_words(project, memory, purged):
    project.log("2026-03-02", purged, "Moved to Valkey")
    project.log("2026-03-03", OTHER)
    memory.compact(apply=True)
    memory.forget(
        next(hit.id for hit in entries(memory) if hit.date == "2026-03-02" and OTHER in hit.content), purge=True
    )
    memory.undo()
    assert contents(memory) == ["Moved to Valkey", OTHER]


def test_history_does_not_quote_it_in_a_checkpoints_name(memory):
    target = memory.store("发票寄到桑给巴尔").id
    memory.save_context("发票寄到桑给巴尔", "下周继续")
    memory.forget(target, purge=True)
    assert [change.summary for change in memory.history().changes] == ["Save checkpoint: (purged)"]
