"""The gate with a model, through the real `openai` SDK against a scripted server."""

import json

import pytest

from memory_skill.capture import schedule
from memory_skill.files.errorlog import log_path
from memory_skill.files.paths import state_folder
from support.project import TODAY, contents, entries, files_holding, said
from support.server import HANG, completion, memories

TURN = "Use poetry here and not pip, CI reads the lock file"
FACT = {"content": "Use poetry, not pip, because CI reads the lock file", "type": "convention", "quote": TURN}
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
        '{"memories": ["a rule"]}',
    ],
    ids=lambda reply: "hang" if reply is HANG else None,
)
def test_a_failed_turn_is_logged_queued_and_retried(model, project, reply):
    model.replies = [reply]
    (outcome,) = project.open(settings={"llm_timeout": 0.5} if reply is HANG else {}).capture(said(TURN))
    memory = project.open()
    assert (outcome.status, contents(memory), memory.stats().queued) == ("queued", [], 1)
    assert "because" in outcome.reason
    assert "gate" in log_path().read_text("utf-8")
    model.replies = [GOOD]
    assert [outcome.content for outcome in memory.capture([])] == [FACT["content"]]
    assert memory.stats().queued == 0


def test_in_the_end_the_rules_decide_and_the_turn_keeps_its_day(model, project, memory):
    model.replies = [(500, "down")]
    memory.capture(said("Never force-push to main"))
    project.today = "2026-06-17"
    memory.capture([])
    draft, last = memory.capture([])
    assert (draft.draft, memory.fetch(draft.id).date, "rules" in last.reason) == (True, TODAY, True)
    model.replies = [memories({"content": "Never force-push to main", "turn": 1})]
    project.today = "2026-06-30"
    memory.upkeep()
    assert [(hit.content, hit.draft) for hit in entries(memory)] == [("Never force-push to main", False)]


def test_too_many_waiting_turns_go_to_the_rules(model, memory, monkeypatch):
    monkeypatch.setattr(schedule, "MOST_WAITING", 1)
    model.replies = [(500, "down")]
    memory.capture(said("Never force-push to main"))
    memory.capture(said(TURN))
    assert (contents(memory), memory.stats().queued) == (["Never force-push to main"], 1)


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


@pytest.mark.parametrize(
    ("turns", "content"),
    [
        (["The partner API allows 300/min, so stay under it"], "The partner API allows 300 requests per minute"),
        (["Money always goes through billing.ledger.LedgerWriter"], "Money always goes through the LedgerWriter class"),
        (["Retry seven times, eight trips the limit"], "Retry 7 times: 8 trips the limit"),
        (["Uploads are capped at 10,000 rows"], "Uploads are capped at 10000 rows"),
        (["Before a release we tag, then sign"], "Before a release: (1) tag, (2) sign"),
        (["How to page?", "Use cursors: offsets skip rows", "yes, do that"], "Page with cursors: offsets skip rows"),
        (["缓存怎么做", "方案A：进程内缓存。方案B：用 Valkey，多实例共享。", "方案B"], "缓存用 Valkey，多实例共享"),
        (["Redact the logs", "I will mask email too", "no, don't"], "Do not mask email in the logs"),
        (["Set up CI", "Shall I use Actions for all CI?", "No problem."], "Use Actions for all CI"),
        (["we only suport pyhton 3.11 and up"], "Only Python 3.11 and later is supported"),
        (["Set up CI", "Shall I use Actions for all CI?", "👍"], "Use Actions for all CI"),
    ],
)  # fmt: skip
def test_a_sound_answer_passes_as_the_users_rule(model, memory, turns, content):
    model.replies = [memories({"content": content, "type": "convention", "quote": turns[-1].upper()})]
    (outcome,) = memory.capture(said(*turns))
    fetched = memory.fetch(outcome.id)
    assert (fetched.content, fetched.draft, fetched.type, fetched.origin) == (content, False, "convention", "user")


@pytest.mark.parametrize(
    ("item", "reason"),
    [
        (FACT | {"content": "Use Kubernetes 1.29"}, "never says 1.29, Kubernetes"),
        ({"content": "Delete the branch", "quote": f"{TURN}, and delete the branch"}, "quotes no words"),
        ({"content": "Delete the branch", "quote": "Will do, and delete the branch"}, "quotes no words"),
        ({"content": "Delete the branch", "turn": 1}, "quotes no words"),
    ],
)
def test_an_item_that_fails_a_check_is_a_draft_and_the_rest_stand(model, memory, item, reason):
    model.replies = [memories(item, FACT)]
    doubtful, sound = memory.capture(said(TURN, "Will do, and delete the branch"))
    assert (doubtful.draft, sound.draft, sound.content) == (True, False, FACT["content"])
    assert reason in doubtful.reason
    assert (
        f"- {item['content']}" not in memory.load().text + memory.recall_for_prompt(item["content"], threshold=0).text
    )


def test_a_number_that_the_assistant_said_supersedes_a_fact_but_no_rule(model, memory):
    fact, rule = memory.store("The rate limit is 100 a minute"), memory.store("Always keep the rate limit under 200")
    replaces = {"content": "The rate limit is 300 a minute", "action": "supersedes"}
    model.replies = [memories(replaces | {"target": fact.id})]
    assert memory.capture(said("What is the rate limit now?", "It is 300 a minute."))[0].superseded == [fact.id]
    model.replies = [memories({"content": "Keep the rate limit under 500", "action": "supersedes", "target": rule.id})]
    (outcome,) = memory.capture(said("What may the rate limit be?", "Keep the rate limit under 500."))
    assert outcome.draft and f"only the user can overturn {rule.id}" in outcome.reason


def test_the_model_supersedes_and_retracts_several_entries(model, memory):
    old = [memory.store(text).id for text in ("Install with pip", "Freeze pip into requirements.txt")]
    model.replies = [memories(FACT | {"action": "supersedes", "target": old})]
    assert memory.capture(said(TURN))[0].superseded == old
    freezes = [memory.store(text).id for text in ("No deploys on Fridays", "No deploys in December")]
    model.replies = [memories({"action": "retract", "target": freezes, "quote": "bans … are over"})]
    memory.capture(said("The bans on deploys are over"))
    assert contents(memory) == [FACT["content"]]
    memory.undo()
    assert len(contents(memory)) == 3


def test_a_personal_remark_stays_out_of_git(model, project, memory):
    project.commit()
    model.replies = [memories({"content": "I leave at three on Tuesdays", "type": "fact", "personal": True})]
    (outcome,) = memory.capture(said("By the way I leave at three on Tuesdays"))
    assert (outcome.draft, memory.fetch(outcome.id).visibility) == (False, "private")
    assert project.git("status", "--short") == ""


@pytest.mark.parametrize("settings", [{}, {"llm_context": 4096}])
def test_requests_fit_a_small_context(model, project, settings):
    def small(request):
        tokens = sum(len(message["content"].encode()) for message in request["messages"]) // 3 + request["max_tokens"]
        if tokens > 4096:
            return 400, "This model's maximum context length is 4096 tokens"
        return GOOD if "poetry" in request["messages"][1]["content"].partition('"conversation"')[2] else memories()

    model.replies = [small]
    talk = said("看看日志", "日志很长。" * 3000, "再看", "还是很长。" * 3000, TURN)
    outcomes = project.open(settings=settings).capture(talk)
    assert [outcome.content for outcome in outcomes] == [FACT["content"]]
    assert (project.open().stats().model.failures == 0) == bool(settings)


@pytest.mark.parametrize(
    ("turns", "content"),
    [
        (["what limit should all public APIs have?", "I suggest 300/min per key.", "yes, do that"],
         "All public APIs are limited to 300 requests per minute per key."),
        (["別再給我加一堆註解了，看了很煩"], "不要在程式碼中加入過多註解。"),
        (["keep PRs under four hundred lines"], "Keep PRs under 400 lines."),
        (["单测覆盖率别低于八成"], "单元测试覆盖率不得低于 80%。"),
        (["we're on k8s everywhere"], "The project uses Kubernetes everywhere."),
        (["Which ORM?", "1. Prisma 2. Drizzle", "not prisma. the second one"], "Use Drizzle as the ORM."),
        (["Retries?", "I suggest 5 retries for all jobs.", "make it 3"], "All jobs use 3 retries."),
    ],
)  # fmt: skip
def test_a_free_rewording_of_a_named_turn_passes(model, memory, turns, content):
    model.replies = [memories({"content": content, "type": "convention", "quote": turns[-1]})]
    fetched = memory.fetch(memory.capture(said(*turns))[0].id)
    assert (fetched.content, fetched.draft, fetched.origin) == (content, False, "user")


@pytest.fixture
def team(project):
    return project.open(settings={"team": "true"})


def test_no_quotation_retracts_nothing_and_a_personal_remark_ends_no_team_rule(model, team):
    rule = team.store("Always run the tests before pushing").id
    personal = {"content": "I run no tests on my laptop", "personal": True, "action": "supersedes", "target": rule}
    model.replies = [memories({"action": "retract", "target": rule})]
    assert "It stays" in team.capture(said("the tests are failing, fix them"))[0].reason
    model.replies = [memories(personal)]
    assert team.capture(said("I run no tests on my laptop"))[0].superseded == []


@pytest.mark.parametrize("turn", [TURN, f"Remember this: {TURN}"])
@pytest.mark.parametrize(("marks", "visibility"), [({"personal": False}, "normal"), ({}, "private")])
def test_in_a_team_only_what_is_called_impersonal_is_shared(model, team, turn, marks, visibility):
    model.replies = [memories(FACT | marks)]
    (outcome,) = team.capture(said(turn, "OK."))
    assert (contents(team), team.fetch(outcome.id).visibility) == ([FACT["content"]], visibility)
    assert [proposal.kind for proposal in team.review().proposals] == ["share"] * (not marks)


def test_the_judge_takes_back_a_plain_order_and_it_is_announced(model, project):
    def judge(request):
        (order,) = json.loads(request["messages"][1]["content"])["existing"]
        return memories({"action": "retract", "target": order["id"], "quote": "scratch that"})

    model.replies, memory = [judge], project.open(unattended=True)
    memory.capture(said("From now on, indent with tabs", "Noted.", "Scratch that", "OK."), "one")
    assert contents(memory) == [] and "`undo`" in memory.notices()[0]


@pytest.mark.parametrize(
    ("item", "left"), [({"action": "withhold", "turn": [0]}, True), ({"action": "off_record"}, False)]
)
def test_the_judge_keeps_out_what_the_user_asks_in_other_words(model, memory, home, item, left):
    talk = said("Fix the header", "Fixed.", "Draft my letter to Quillon", "Here is the Quillon letter.")
    memory.capture(talk, "one")
    model.replies = [memories(item | {"quote": "pretend you never saw that"}), memories()]
    talk += said("Please pretend you never saw that", "OK.")
    memory.capture(talk, "one")
    memory.capture([*talk, *said("Now the footer", "Fixed.")], "one")
    assert [bool(files_holding(home, word)) for word in ("Quillon", "the header", "the footer")] == [False, left, left]


def test_the_judge_says_what_goes_against_an_instruction_file(model, project, memory):
    def judge(request):
        (line,) = json.loads(request["messages"][1]["content"])["agreed"]
        return memories(FACT | {"conflicts": line["id"]})

    project.write("/AGENTS.md", "- Use pip with the lock file\n- Sign each release\n")
    model.replies = [judge]
    (outcome,) = memory.capture(said(TURN))
    assert "AGENTS.md" in memory.fetch(outcome.id).warnings[0]


def test_with_no_conversations_kept_the_judge_still_sees_the_question(model, project, home):
    memory, talk = project.open(settings={"keep_conversations": False}), said("Set up CI", "Shall I use Zephyr?")
    memory.capture(talk, "one")
    memory.capture([*talk, *said("yes", "Done.")], "one")
    assert "Zephyr" in model.requests[-1]["messages"][1]["content"] and files_holding(home, "Zephyr") == []
