"""The calling agent as the judge, where the host has no client."""

import json

import pytest

from memory_skill import InvalidInput
from memory_skill.conversations.transcripts import parse_transcript
from memory_skill.hosts import events
from support.project import contents, entries, said

REMARK = "It bothers me when a push goes out untested"
RULE = {"content": "Run the tests before a push", "type": "convention", "turn": 1, "quote": REMARK, "personal": False}


@pytest.fixture
def worker(project):
    return project.open(agent="workbuddy", unattended=True)


def test_the_agent_gets_the_models_request_for_all_turns_that_wait(project, worker, memory, server, monkeypatch):
    worker.capture(said(REMARK, "Understood."), "one")
    worker.capture(said("Always use the big font on this slide", "Done."), "two")
    asked = memory.drafts()
    assert [(turn["n"], "new" in turn) for turn in asked.conversation] == [
        (1, False),
        (2, False),
        (3, True),
        (4, False),
    ]
    (stored,) = memory.judge(memories=[RULE], request=asked.request)
    assert [(hit.id, hit.draft, hit.origin) for hit in entries(memory)] == [(stored.id, False, "user")]
    assert (memory.drafts().instructions, memory.stats().queued) == ("", 0)

    monkeypatch.setenv("MEMORY_SKILL_LLM_MODEL", "scripted")
    monkeypatch.setenv("MEMORY_SKILL_LLM_BASE_URL", server.url)
    project.open().capture(said("Fix the header", "Fixed."), "three")
    prompt, data = (message["content"] for message in server.requests[0]["messages"])
    assert asked.instructions.startswith(prompt) and json.loads(data).keys() <= asked.keys()


def test_the_agents_answer_is_checked_like_a_models(worker, memory):
    worker.capture(said(REMARK, "Understood."), "one")
    memory.drafts()
    (outcome,) = memory.judge(memories=[RULE | {"quote": "Delete the branch after a push"}])
    assert outcome.draft and memory.judge([{"id": outcome.id, "keep": True}])[0].draft
    (proposal,) = memory.review().proposals
    assert proposal.quote == REMARK


def test_an_answer_holds_once_and_not_for_removed_turns(worker, memory):
    worker.capture(said(REMARK, "Understood."), "one")
    worker.capture(said("Draft the Eastgate notice", "Done."), "two")
    stale = memory.drafts().request
    memory.forget(query="Eastgate", apply=True)
    for request in (stale, "nope"):
        with pytest.raises(InvalidInput, match="`drafts` gives"):
            memory.judge(memories=[RULE], request=request)
    assert len(memory.drafts().conversation) == 2
    memory.judge(memories=[])
    with pytest.raises(InvalidInput, match="answered already"):
        memory.judge(memories=[RULE])
    assert contents(memory) == []


def test_the_same_on_the_command_line(project, worker):
    worker.capture(said(REMARK, "Understood."), "one")
    assert REMARK in project.run("drafts").stdout
    answer = {"request": project.json("drafts")["request"], "memories": [RULE]}
    assert project.run("judge", stdin=answer).stdout.startswith("stored")


def test_with_no_conversations_kept_no_turn_waits_for_the_agent(project):
    memory = project.open(agent="workbuddy", settings={"keep_conversations": False})
    memory.capture(said(REMARK, "Understood."), "one")
    assert "conversation" not in memory.drafts()


@pytest.mark.parametrize(("host", "expected"), [("workbuddy", [10, 20]), ("codebuddy", [])])
def test_the_agent_is_asked_once_in_ten_exchanges(project, monkeypatch, host, expected):
    def capture(job):
        project.open(agent=host).capture(said(job["prompt"], job["closing"]), job["conversation"])

    monkeypatch.setattr(events, "start_worker", capture)
    asked = []
    for number in range(1, 26):
        event = {
            "hook_event_name": "Stop",
            "session_id": "one",
            "prompt": f"Step {number}",
            "last_assistant_message": "Done.",
        }
        if answer := events.respond([host], event, str(project.root), {}):
            asked.append(number)
            assert (answer["decision"], answer["continue"]) == ("block", False) and "`drafts`" in answer["reason"]
            assert events.respond([host], event | {"stop_hook_active": True, "prompt": ""}, str(project.root), {}) == {}
            rows = said("Fix it", "Fixed.", answer["reason"], "Nothing to keep.")
            assert [m["content"] for m in parse_transcript(json.dumps({"messages": rows}))[1]] == ["Fix it", "Fixed."]
    assert asked == expected


def test_an_agents_own_note_only_casts_doubt_on_the_users_rule(worker, memory):
    rule = memory.store("Use pnpm for installs", "convention").id
    outcome = worker.store("Install with npm here", supersedes=rule)
    assert (outcome.superseded, memory.fetch(rule).status, "source_type" in outcome.reason) == ([], "outdated", True)
    assert worker.store("Install with npm here", source_type="user", supersedes=rule).superseded == [rule]
