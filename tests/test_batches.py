"""When a host's own client is called: once for a conversation, and within a daily cap."""

from datetime import datetime, timedelta
from pathlib import Path

import pytest

from memory_skill import Memory
from memory_skill.capture import schedule
from memory_skill.hosts import worker
from support.project import contents, said
from support.server import memories

RULE = "Invoices are numbered by fiscal quarter"
TALK = said(RULE, "Noted.", "Now fix the header", "Fixed.")


@pytest.fixture
def at(project, fakes):
    """Opens the memory as a hook's worker does, some minutes into the day."""
    fakes.add("claude-code", f"print({memories({'content': RULE})!r} if 'fiscal' in request else {memories()!r})")
    project.run("install", "claude-code")

    def opened(minutes, **settings):
        now = datetime(2026, 6, 15, 9) + timedelta(minutes=minutes)
        return Memory(project.root, agent="claude-code", unattended=True, clock=lambda: now, settings=settings)

    return opened


@pytest.mark.parametrize("trigger", ["end", "pause", "many turns"])
def test_a_conversation_is_judged_in_one_call(at, fakes, trigger):
    assert [at(0).capture(TALK[:end], "one")[0].status for end in (2, 4)] == ["queued", "queued"]
    at(5).capture(said("Another conversation starts here"), "two")
    assert (fakes.calls, at(5).seconds_until_idle(), at(5).notices()) == ([], 300, [])
    if trigger == "end":
        at(6).hand_over(TALK, "one")
    elif trigger == "pause":
        at(11).capture([])
    else:
        at(6).capture([*TALK, *said(*(f"This is turn number {n}" for n in range(16)))], "one")
    (call,) = fakes.calls
    assert "fix the header" in call["request"] and "Another" not in call["request"]
    assert (contents(at(12)), at(12).stats().queued) == ([RULE], 1)


def test_a_worker_stays_until_the_pause(at, project, fakes, monkeypatch):
    monkeypatch.setattr(schedule, "IDLE_SECONDS", 2)
    job = {"root": project.root, "host": "claude-code", "conversation": "one", "prompt": RULE, "closing": "Noted."}
    worker.work(job)
    assert (contents(project.open()), len(fakes.calls)) == ([RULE], 1)


def test_a_plain_order_does_not_wait_and_is_not_stored_twice(at, fakes):
    talk = said(f"Remember this: {RULE.lower()}, always", "Noted.")
    assert [outcome.status for outcome in at(0).capture(talk, "one")] == ["stored", "queued"]
    at(1).hand_over(talk, "one")
    assert (len(contents(at(2))), len(fakes.calls)) == (1, 1)


def test_past_the_cap_turns_wait_for_the_next_day(at, fakes):
    at(0, model_calls_per_day=1).hand_over(said("Fix the header of the page"), "one")
    (outcome,) = at(1, model_calls_per_day=1).hand_over(TALK, "two")
    assert (outcome.status, "model_calls_per_day" in outcome.reason, len(fakes.calls)) == ("queued", True, 1)
    for minutes in (2, 3, 4, 24 * 60):
        at(minutes, model_calls_per_day=1).capture([])
    assert (contents(at(24 * 60)), len(fakes.calls)) == ([RULE], 2)


def test_stats_and_doctor_show_calls_and_failures(at, fakes):
    fakes.add("claude-code", "sys.exit('not signed in')")
    memory = at(0)
    outcome, _ = memory.hand_over(said("Never force-push to main"), "one")
    assert (outcome.status, "not signed in" in memory.notices()[0]) == ("stored", True)
    assert (memory.stats().model.calls, memory.stats().model.failures) == (1, 1)
    findings = {finding.name: finding for finding in memory.diagnose()}
    assert findings["model"].status == "fail" and "2 of 40 today, 2 failed" in findings["calls"].detail


def test_what_is_taken_back_while_it_waits_never_reaches_the_model(at, fakes):
    at(0).capture(TALK[:2], "one")
    at(1).hand_over([*TALK[:2], *said("Don't remember that.", "OK."), *TALK[2:]], "one")
    assert ["fiscal" in call["request"] for call in fakes.calls] == [False]


def test_another_hosts_worker_does_not_send_the_turns_to_its_own_client(at, project, fakes):
    fakes.add("codex")
    project.run("install", "codex")
    at(0).capture(TALK, "one")
    project.open(host="codex", agent="codex").capture([])
    assert [Path(call["argv"][0]).stem for call in fakes.calls] == ["claude"]


@pytest.mark.parametrize(
    "then",
    [
        'sys.exit(print("You\'ve hit your limit · resets 3:45pm") or 1)',
        "sys.exit('ERROR: exceeded retry limit, last status: 429 Too Many Requests')",
        "sys.exit('TerminalQuotaError: You have exhausted your daily quota\\n    at run (cli.js:1:2)\\nError: ended')",
        "print('Claude AI usage limit reached|1781500000')",
        "print('当前额度已用完，请稍后再试')",
    ],
)
def test_a_usage_limit_only_delays_judging(at, fakes, then):
    working = (program := next(fakes.folder.iterdir())).read_bytes()
    fakes.add("claude-code", then)
    assert [outcome.status for outcome in at(0).hand_over(TALK, "one")] == ["queued"]
    for minutes in range(1, schedule.MOST_ATTEMPTS + 1):
        at(minutes).capture([], flush=True)
    program.write_bytes(working)
    assert [(outcome.content, outcome.draft) for outcome in at(300).capture([])] == [(RULE, False)]


def test_one_clients_limit_does_not_hold_up_another(at, project, fakes):
    fakes.add("codex", "sys.exit('You have hit your usage limit')")
    project.run("install", "codex")
    project.open(agent="codex").hand_over(said("Fix the header of the page"), "theirs")
    at(0).hand_over(TALK, "one")
    assert (contents(at(1)), at(1).stats().queued) == ([RULE], 1)


@pytest.mark.parametrize("text", ["hi", "thanks a lot!", "👋", "下午好", "use Go", "用中文"])
def test_a_few_words_cost_no_call_of_their_own_and_go_with_the_next(at, fakes, text):
    at(0).hand_over(said(text, "Hello! What would you like to work on?"), "one")
    assert (fakes.calls, at(20).seconds_until_idle()) == ([], None)
    at(20).hand_over(TALK, "two")
    (call,) = fakes.calls
    assert text in call["request"].rpartition('"conversation"')[2] and at(21).stats().queued == 0


def test_a_short_answer_to_a_question_is_judged(at, fakes):
    at(0).hand_over(said("hi", "Hello! Shall I number invoices by quarter?", "yes"), "one")
    assert len(fakes.calls) == 1
