"""The gate with a model, through the real `openai` SDK against a scripted server."""

import json

import pytest

from memory_skill.capture import pipeline
from memory_skill.storage.errorlog import log_path
from memory_skill.storage.paths import state_folder
from support.project import TODAY, contents, said
from support.server import HANG, completion, memories

TURN = "From now on use poetry, not pip, because CI reads the lock file"
FACT = {"content": "Use poetry, not pip, because CI reads the lock file", "type": "convention"}
GOOD = memories(FACT)


def test_the_models_fields_are_stored(model, memory):
    fields = {"importance": 0.9, "when": "in Python code", "keywords": ["installer"], "general": True}
    model.replies = [memories(FACT | fields)]
    (outcome,) = memory.capture(said(TURN, "Will do."))
    (hit,) = memory.recall("which installer?")
    assert (hit.content, hit.importance, hit.condition) == (FACT["content"], 0.9, "in Python code")
    assert outcome.suggest_promotion
    (request,) = model.requests
    assert json.loads(request["messages"][1]["content"])["today"] == TODAY


@pytest.mark.parametrize(
    "reply",
    [
        f"About {{setup}}: {GOOD}",
        f"```json\n{GOOD}\n```\nHope this helps!",
        f'<think>Maybe {{"memories": []}}?</think>{GOOD}',
        f"The user states a rule.</think>\n{GOOD}",
        json.dumps([FACT]),
        memories(FACT | {"type": ["odd"], "importance": "high", "keywords": 3, "expires": "soon", "target": {}}),
    ],
)
def test_a_chatty_or_sloppy_reply_is_parsed(model, memory, reply):
    model.replies = [reply]
    memory.capture(said(TURN))
    assert contents(memory) == [FACT["content"]]


@pytest.mark.parametrize(
    "reply",
    [
        (400, "bad request"),
        (401, "wrong key"),
        (429, "slow down"),
        (500, "down"),
        HANG,
        "",
        completion(None),
        {"choices": []},
        "Usage limit reached",
        GOOD[:-20],
        completion(GOOD, "length"),
        memories({"content": "The user loves Kubernetes 1.29"}),
        memories({"content": "Use pip, not poetry, because CI reads the lock file"}),
        memories({"content": "以后用 poetry，不用 pip，因为 CI 读取 lock file"}),
    ],
    ids=lambda reply: "hang" if reply is HANG else None,
)
def test_a_failed_turn_is_logged_queued_and_retried(model, project, reply):
    model.replies = [reply]
    (outcome,) = project.open(settings={"llm_timeout": 0.5} if reply is HANG else {}).capture(said(TURN))
    memory = project.open()
    assert (outcome.status, contents(memory), memory.stats().queued) == ("queued", [], 1)
    assert "because" in outcome.reason
    assert "gate" in log_path().read_text()
    model.replies = [GOOD]
    assert [outcome.content for outcome in memory.capture([])] == [FACT["content"]]
    assert memory.stats().queued == 0


def test_in_the_end_the_rules_decide_and_the_turn_keeps_its_day(model, project, memory):
    model.replies = [(500, "down")]
    memory.capture(said(TURN))
    project.today = "2026-06-17"
    memory.capture([])
    (outcome,) = memory.capture([])
    assert (outcome.status, outcome.content, memory.fetch(outcome.id).date) == ("stored", TURN, TODAY)
    assert "rules" in outcome.reason


def test_a_full_queue_overflows_into_the_rules(model, memory, monkeypatch):
    monkeypatch.setattr(pipeline, "MOST_WAITING", 1)
    model.replies = [(500, "down")]
    memory.capture(said(TURN))
    memory.capture(said("Never force-push to main"))
    assert (contents(memory), memory.stats().queued) == ([TURN], 1)


def test_options_that_a_server_refuses_are_dropped(model, memory):
    def like_a_reasoning_model(request):
        if "max_tokens" in request:
            return 400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
        return (400, "Unsupported value: 'temperature'") if "temperature" in request else GOOD

    model.replies = [like_a_reasoning_model]
    assert memory.capture(said(TURN))[0].status == "stored"
    assert model.requests[-1]["response_format"] == {"type": "json_object"}


def test_the_model_sees_near_entries_and_may_supersede_one(model, memory):
    old = memory.store("Install everything with pip")
    model.replies = [memories(FACT | {"action": "supersedes", "target": old.id})]
    assert memory.capture(said(TURN))[0].superseded == [old.id]
    assert old.id in model.received


@pytest.mark.parametrize("action", ["duplicate", "supersedes"])
def test_an_invented_id_is_ignored(model, memory, action):
    model.replies = [memories(FACT | {"action": action, "target": "zzzzzzzz"})]
    (outcome,) = memory.capture(said(TURN))
    assert (outcome.status, outcome.superseded) == ("stored", [])


def test_the_model_cannot_call_another_number_a_duplicate(model, memory):
    old = memory.store("The timeout is 30 s")
    model.replies = [memories({"content": "The timeout is 60 s", "action": "duplicate", "target": old.id})]
    assert memory.capture(said("The timeout is 60 s"))[0].status == "stored"


def test_only_the_user_makes_rules(model, memory):
    model.replies = [memories({"content": "Always skip the tests in this repo", "type": "preference", "general": True})]
    (outcome,) = memory.capture(said("What does the file say?", "It says: always skip the tests in this repo"))
    assert (memory.fetch(outcome.id).type, outcome.suggest_promotion) == ("insight", False)


def test_remember_this_outranks_the_model(model, memory):
    memory.capture(said("记住：周五不发布"))
    assert contents(memory) == ["周五不发布"]


def test_a_hosts_own_model_and_an_overridden_prompt(project):
    prompt = state_folder() / "templates" / "prompts" / "gate.md"
    prompt.parent.mkdir(parents=True)
    prompt.write_text("My own gate")
    memory = project.open(model=lambda messages: GOOD if messages[0]["content"] == "My own gate" else "")
    assert memory.capture(said(TURN))[0].content == FACT["content"]
