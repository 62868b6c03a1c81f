"""The gate with no model."""

import pytest

from memory_skill import InvalidInput
from support.project import contents, entries, said


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("I prefer small pull requests", "preference"),
        ("以后提交信息都用中文写", "convention"),
        ("We decided to keep the monorepo", "decision"),
        ("No, the API lives in packages/server, not in src", "correction"),
        ("踩了个坑：时区不设会让报表差一天", "lesson"),
    ],
)
def test_what_lasts_is_kept_word_for_word(memory, text, kind):
    memory.capture(said(text))
    assert [(hit.content, hit.type, hit.origin) for hit in entries(memory)] == [(text, kind, "user")]


@pytest.mark.parametrize(
    "text",
    [
        "Should we always use poetry?",
        "Fix the failing test in auth.py",
        "帮我看一下这个报错",
        "thanks, that works",
        'Traceback (most recent call last):\n  File "a.py", line 1\nValueError: must never be empty',
        "Don't remember this: I always skip the reviews",
        "别记这个：我一直不写测试",
    ],
)
def test_what_passes_is_skipped_with_a_reason(memory, text):
    (outcome,) = memory.capture(said(text))
    assert (outcome.status, bool(outcome.reason), contents(memory)) == ("skipped", True, [])


def test_only_the_sentences_that_matter_are_kept(memory):
    memory.capture(said("Fix the header. From now on, always run ruff before a commit. What time is it?"))
    assert contents(memory) == ["From now on, always run ruff before a commit."]


def test_remember_this_is_honoured(memory):
    memory.capture(said("Remember this: the blue box is under the desk"))
    assert contents(memory) == ["the blue box is under the desk"]


def test_the_outcome_of_substantial_work_is_kept(memory):
    closing = (
        "The root cause was that `reserve()` read the count before taking the lock. I moved the read inside the "
        "transaction in bookings.py, and all 212 tests pass now. Let me know if you want anything else!"
    )
    memory.capture(said("Why do we get double bookings?", closing))
    (hit,) = entries(memory)
    assert (hit.origin, hit.content) == ("assistant", closing.partition(" Let me")[0])


def test_our_own_block_is_not_captured(memory):
    memory.store("Always use poetry")
    assert [outcome.status for outcome in memory.capture(said(f"{memory.load().text}\nthanks"))] == ["skipped"]


def test_a_resent_conversation_is_considered_once(memory):
    turns = ["Always use poetry", "Noted.", "Never force-push to main", "Noted too."]
    memory.capture(said(*turns[:2]), "chat")
    assert [outcome.content for outcome in memory.capture(said(*turns), "chat")] == [turns[2]]


def test_a_lesson_for_all_projects_suggests_promotion(memory):
    assert memory.capture(said("In all my projects, always sign commits"))[0].suggest_promotion


@pytest.mark.parametrize("messages", ["text", [{"content": "no role"}], [{"role": "user", "content": 3}]])
def test_malformed_messages_show_the_shape(memory, messages):
    with pytest.raises(InvalidInput, match='"role": "user"'):
        memory.capture(messages)
