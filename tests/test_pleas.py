"""What a user's wording sets off is announced, can be undone, and purges nothing."""

import re

import pytest

from memory_skill import Conflict, NotFound
from memory_skill.conversations.messages import opts_out
from memory_skill.hosts import status
from support.project import contents, files_holding, said

RULE = said("From now on, use pnpm, not npm. Also add a debug line.", "Done. It prints each request.")
TALK = said("Draft the notice about the Zanzibar depot.", "Here it is.")


def undo_as_announced(memory):
    (number,) = re.findall(r"`memory-skill undo (\d+)`", " ".join(memory.notices()))
    memory.undo(number)


def is_quoted(memory):
    return any("Zanzibar" in hit.content for hit in memory.recall("Zanzibar depot", conversations=True))


@pytest.mark.parametrize("at_once", [False, True])
@pytest.mark.parametrize(
    "words", ["Don't log that.", "Don't store that.", "Don't remember this device.", "这个不要记录。"]
)
def test_an_order_that_may_be_about_the_program_leaves_the_rule(memory, words, at_once):
    if not at_once:
        memory.capture(RULE, "one")
    memory.capture([*RULE, *said(words, "Changed.")], "one")
    (rule,) = memory.list().entries
    assert "pnpm" in rule.content and rule.status == "active"
    assert at_once or rule.id in memory.notices()[0]


@pytest.mark.parametrize("words", ["Don't remember that.", "这个别记。"])
def test_a_plain_plea_forgets_out_of_gits_sight_and_undo_brings_it_back(project, memory, words):
    (stored,) = memory.capture(RULE, "one")
    whole = [*RULE, *said(words, "OK.")]
    memory.capture(whole, "one")
    assert contents(memory) == [] and stored.id in memory.notices()[0]
    assert files_holding(project.root, "pnpm") == [".workbuddy/memory/.private/retired.md"]
    memory.undo()
    memory.capture([*whole, *said("Go on with the tests.", "Done.")], "one")
    assert contents(memory) == [stored.content]


def test_a_plea_in_other_words_keeps_the_entry_and_says_how_to_remove_it(memory):
    (stored,) = memory.capture(RULE, "one")
    memory.capture([*RULE, *said("Don't save that to your memory.", "OK.")], "one")
    (notice,) = memory.notices()
    assert contents(memory) == [stored.content]
    assert stored.id in notice and "memory-skill forget ID" in notice


def test_a_plea_rewrites_no_history_and_its_undo_reaches_the_peer(project, memory, new_project):
    remote, peer = new_project("remote.git"), new_project("peer").open()
    remote.git("init", "-q", "--bare")
    (stored,) = memory.capture(RULE, "one")
    memory.sync(str(remote.root))
    first = remote.git("rev-parse", "memory")
    memory.capture([*RULE, *said("Don't remember that.", "OK.")], "one")
    number = memory.history().changes[0].id
    memory.sync(), peer.sync(str(remote.root))
    assert contents(peer) == [] and first in remote.git("rev-list", "memory")
    memory.undo(number)
    memory.sync(), peer.sync()
    assert contents(peer) == [stored.content]


@pytest.mark.parametrize("words", ["Don't log that.", "Don't remember that.", "Don't record this conversation."])
def test_withheld_turns_are_in_no_file_and_are_read_again_after_undo(project, memory, home, words):
    whole = [*TALK, *said(words, "OK.")]
    memory.capture(TALK, "one")
    memory.capture(whole, "one")
    assert files_holding(home, "Zanzibar") + files_holding(project.root, "Zanzibar") == []
    undo_as_announced(memory)
    memory.capture([*whole, *said("Go on with the tests.", "Done.")], "one")
    assert is_quoted(memory)


def test_a_bare_undo_does_not_put_a_conversation_back_on_the_record(memory):
    whole = [*TALK, *said("This conversation is off the record.", "OK.")]
    memory.capture(whole, "one")
    with pytest.raises(NotFound):
        memory.undo()
    memory.capture(whole, "one")
    assert not is_quoted(memory) and len(memory.history().changes) == 1


def test_undo_of_a_plea_leaves_what_was_stored_with_it(memory):
    memory.capture([*TALK, *said("Don't remember that.", "OK.", "Remember that crates ship by rail.", "Noted.")], "one")
    undo_as_announced(memory)
    assert contents(memory) == ["crates ship by rail."]


def test_an_order_that_may_be_about_the_program_leaves_a_draft_too(memory):
    decision = said("We decided to close the Zanzibar depot", "It is logged now.")
    (draft,) = memory.capture(decision, "one")
    memory.capture([*decision, *said("Don't log that.", "Changed.")], "one")
    assert contents(memory) == [draft.content] and draft.id in memory.notices()[0]


def test_a_later_notice_does_not_replace_one_that_was_not_shown():
    for message in ("First", "Second", "First"):
        status.note_failure(message, "worker")
    assert status.take_failure("one") == "First\nSecond"


WHOLE_CONVERSATION = [
    "Off the record: we may close the depot.",
    "This is off the record.",
    "ok off-the-record we're being acquired",
    "Tom is leaving (off the record)",
    "That's off the record, by the way",
    "Can we go off the record?",
    "Don't remember anything from this conversation.",
    "This is sensitive, please do not record this chat",
    "Off the record, is my salary too low?",
    "这次对话不要记录",
    "不要记住这次对话的任何内容。",
    "這段對話請不要記錄",
]
ONE_MESSAGE = [
    "Don't remember this: I skip reviews",
    "I am job hunting, but don't save that.",
    "Don't remember this, but how much should I ask for?",
    "别记这个，我该怎么提离职？",
    "Forget I said that",
    "Forget that",
    "Don't keep this. The porter is leaving.",
    "别记这个：我不写测试",
    "這個不要記",
]
NO_PLEA = [
    "From now on never log that header, it carries the session.",
    "Don't store this in localStorage",
    "I don't remember that",
    "don't remember where I put it",
    "Forget what I said about tabs",
    "Don't forget this",
    "What does off the record do?",
    "Is this off the record?",
    "This is not off the record.",
    "The off the record mode is broken",
    "Add an off the record button",
    'Label it "Off the record"',
    "The menu has:\n- Off the record\n- Settings",
    "If the user opts out, don't record this conversation",
    "不要记录用户的密码",
    "加一个“这次对话不要记录”的按钮",
    "如果用户关闭了开关，这次对话不要记录",
    "忘掉我说过的缩进规则",
]


@pytest.mark.parametrize("text", WHOLE_CONVERSATION + ONE_MESSAGE + NO_PLEA)
def test_a_phrase_covers_what_it_names(text):
    is_for_all = opts_out(text, "OFF_THE_RECORD")
    assert (is_for_all or opts_out(text, "DO_NOT_REMEMBER"), is_for_all) == (
        text not in NO_PLEA,
        text in WHOLE_CONVERSATION,
    )


def test_a_reply_that_comes_later_shares_the_pleas_fate(memory, home):
    plea = "Don't remember this: I am interviewing at Quillon next week, so check my portfolio page."
    memory.capture(said(plea), "one")
    memory.capture([{"role": "assistant", "content": "It is ready for Quillon."}], "one")
    memory.capture(said(plea, "It is ready for your Quillon interview."), "one", flush=True)
    assert files_holding(home, "Quillon") == []


def test_a_bare_plea_reaches_an_exchange_that_is_not_sent_again(memory, home):
    memory.capture(TALK, "one")
    memory.capture(said("Don't remember that.", "OK."), "one")
    assert files_holding(home, "Zanzibar") == []


def test_off_the_record_after_resuming_reaches_the_first_conversation(memory, home):
    memory.capture(TALK, "first")
    memory.capture([*TALK, *said("Off the record, please.", "OK.")], "resumed")
    memory.capture([*TALK, *said("Go on with the tests.", "Done.")], "first")
    assert files_holding(home, "Zanzibar") == []


@pytest.mark.parametrize("plea", ["Off the record. I am interviewing at Quillon.", "别记这个：我在 Quillon 面试"])
def test_a_prompt_that_opts_out_is_not_held(memory, home, plea):
    assert (memory.note_prompt(plea, "one"), files_holding(home, "Quillon")) == (False, [])
    assert (memory.note_prompt("Fix the header", "one"), memory.take_prompt("one")) == (True, "Fix the header")


@pytest.mark.parametrize(
    "plea", ["Don't remember that. Now fix the failing login test.", "刚才说的不要记下来，那是保密的事情"]
)
def test_a_plea_that_points_back_covers_the_exchange_before_however_it_goes_on(memory, home, plea):
    memory.capture(TALK, "one")
    memory.capture([*TALK, *said(plea, "OK.")], "one")
    assert files_holding(home, "Zanzibar") == []


@pytest.mark.parametrize("plea", ["Don't save the next message.", "下面的话不要记录"])
def test_a_plea_that_points_ahead_covers_the_next_exchange_alone(memory, home, plea):
    talk = [*said("Fix the header", "Fixed.", plea, "OK."), *TALK, *said("Fix the footer", "Fixed.")]
    for end in (2, 4, 6, 8):
        memory.capture(talk[:end], "one")
    assert [bool(files_holding(home, word)) for word in ("the header", "Zanzibar", "the footer")] == [True, False, True]


@pytest.mark.parametrize("plea", ["Don't remember this: I earn 91234", "别记这个：工资 91234"])
def test_a_short_plea_that_says_what_it_means_spares_the_exchange_before(memory, home, plea):
    order = said("Remember that the okapi job runs nightly", "OK.")
    memory.capture(order, "one")
    memory.capture([*order, *said(plea, "OK.")], "one")
    assert memory.recall("okapi") and files_holding(home, "91234") == []


@pytest.mark.parametrize(
    ("tool", "given", "is_held"),
    [
        ("mcp__memory-skill__store", {"content": "The team is laid off"}, True),
        ("Bash", {"command": "cd web && memory-skill store 'The team is laid off'"}, True),
        ("mcp__memory-skill__recall", {"query": "team"}, False),
        ("Bash", {"command": "memory-skill recall store"}, False),
        ("mcp__shop__store", {"item": "pen"}, False),
    ],
)
def test_an_agent_cannot_store_while_off_the_record(project, memory, tool, given, is_held):
    memory.capture(said("This conversation is off the record", "OK."), "secret")
    event = {"hook_event_name": "PreToolUse", "cwd": str(project.root), "tool_name": tool, "tool_input": given}
    answers = [
        project.run("hook", "claude-code", stdin=event | {"session_id": name}).stdout for name in ("other", "secret")
    ]
    assert ['"deny"' in answer for answer in answers] == [False, is_held]


@pytest.mark.parametrize("words", ["麻烦这次对话不要记录", "我要离职了 这次对话不要记录", "我希望這次對話不要記錄"])
def test_the_manuals_phrase_counts_anywhere_in_a_sentence(memory, words):
    memory.capture(said(words, "好的。", "记住：下个月要裁员", "记下了。"), "one")
    assert contents(memory) == [] and memory.stats().drafts == memory.stats().conversations == 0


def test_a_bare_undo_after_an_opt_out_asks_which_change_is_meant(memory):
    memory.store("Deploy on Mondays")
    memory.capture([*TALK, *said("This conversation is off the record.", "OK.")], "one")
    with pytest.raises(Conflict, match="Say which"):
        memory.undo()
    assert contents(memory) == ["Deploy on Mondays"]


def test_a_bare_undo_after_a_hooks_plea_asks_which_change_is_meant(memory):
    memory.store("Deploy on Mondays")
    talk, hook = said("From now on, write commit messages in French", "OK."), memory.in_background()
    hook.capture(talk, "one")
    hook.capture([*talk, *said("Don't remember that.", "OK.")], "one")
    with pytest.raises(Conflict, match="Say which"):
        memory.undo()
    assert contents(memory) == ["Deploy on Mondays"]


def test_the_notice_does_not_claim_that_its_reader_is_off_the_record(memory):
    memory.capture(said("This conversation is off the record.", "OK."), "one")
    assert [notice.startswith("The conversation in which you asked at") for notice in memory.notices()] == [True]


def test_storing_is_held_for_the_turn_of_a_plea_before_any_worker_has_run(memory):
    held = []
    for prompt in ("Don't remember this: my salary is 30k", "Now fix the tests"):
        memory.note_prompt(prompt, "one", True)
        held.append(bool(memory.hold("mcp__memory-skill__store", {"content": "A note"}, "one").text))
    assert held == [True, False]
