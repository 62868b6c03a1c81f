"""The record of turns: each is read once, and an earlier one never overturns what came later."""

import json
import time

import pytest

from memory_skill.files.paths import state_folder
from support.project import contents, entries, files_holding, said
from support.server import memories

ORDER = said("Remember that staging listens on port 5433.", "Noted.")
MORE = said("Go on with the tests", "Done.")


def recorded(memory):
    """The words of each kept conversation."""
    files = (state_folder() / "state").glob("*/transcripts/*.md")
    return sorted([line[2:] for line in path.read_text("utf-8").splitlines() if line[:2] == "> "] for path in files)


def texts(messages):
    return [message["content"] for message in messages]


def rewound(messages):
    return [message | {"rewound": True} for message in messages]


@pytest.mark.parametrize("sends", ["everything", "a window", "what is new"])
def test_each_turn_is_recorded_once_however_a_host_sends_them(memory, sends):
    talk = said("Fix it", "Fixed.", "go on", "One.", "go on", "Two.", "Fix it", "Fixed again.", "go on", "Three.")
    for end in range(2, len(talk) + 1, 2):
        start = {"everything": 0, "a window": max(end - 4, 0), "what is new": end - 2}[sends]
        memory.capture(talk[start:end], "one")
        memory.capture(talk[start:end], "one")
    memory.capture(talk, "one", flush=True)
    assert recorded(memory) == [texts(talk)]


def test_only_the_closing_reply_is_kept_and_one_that_comes_late_is_added(memory):
    steps = [{"role": "assistant", "content": text} for text in ("Looking.", "Found it.", "Fixed.")]
    memory.capture(said("Fix it"), "one")
    memory.capture([*said("Fix it"), *steps], "one")
    memory.capture([*said("Fix it"), *steps, *MORE], "one")
    assert recorded(memory) == [["Fix it", "Fixed.", *texts(MORE)]]


def test_a_resumed_conversation_adds_only_its_own_turns(memory):
    (stored,) = memory.capture(ORDER, "first")
    memory.update(stored.id, "Staging listens on port 6543.")
    memory.capture([*ORDER, *MORE], "resumed")
    memory.capture([*ORDER, *MORE, *said("Thanks", "Welcome.")], "resumed")
    assert contents(memory) == ["Staging listens on port 6543."]
    assert recorded(memory) == [[*texts(MORE), "Thanks", "Welcome."], texts(ORDER)]


def test_the_same_order_in_a_new_conversation_is_said_anew(memory):
    memory.forget(memory.capture(ORDER, "first")[0].id)
    assert memory.capture(ORDER, "first")[0].status == "skipped"
    assert memory.capture(ORDER, "second")[0].status == "stored"


def test_removed_turns_stay_removed(memory, home):
    talk = said("Draft the notice about the Eastgate shop.", "Here it is.")
    memory.capture([*MORE, *talk], "one")
    memory.forget(query="Eastgate", apply=True)
    for name in ("one", "resumed"):
        memory.capture([*MORE, *talk, *said("Next", "Done.")], name)
    memory.capture([*talk, *said("After a compaction", "Done.")], "compacted")
    assert files_holding(home, "Eastgate") == []


def test_with_the_database_lost_the_files_tell_what_was_read(project):
    talk = [*said("Look:\n```\nlog\n```", "Seen."), *ORDER]
    project.open().capture(talk, "one")
    with project.open() as memory, memory._session.workspace.database.writing() as connection:
        connection.execute("DELETE FROM turns")
    project.open().capture([*talk, *MORE], "one")
    assert recorded(project.open()) == [["Look:", "Seen.", *texts(ORDER + MORE)]]


@pytest.mark.parametrize("seen_before", [True, False])
def test_a_rewound_turn_leaves_nothing(memory, seen_before):
    xml = said("From now on, write the exports as XML.", "Will do.")
    if seen_before:
        memory.capture([*ORDER, *xml], "one")
    memory.capture([*ORDER, *rewound(xml), *MORE], "one")
    assert (contents(memory), recorded(memory)) == (["staging listens on port 5433."], [texts(ORDER + MORE)])


def test_an_order_that_is_rewound_and_typed_again_holds(memory):
    memory.capture(ORDER, "one")
    memory.capture([*rewound(ORDER), *said(ORDER[0]["content"] + " Now fix the header.", "Done.")], "one", flush=True)
    assert contents(memory) == ["staging listens on port 5433."]


@pytest.mark.parametrize("long_term", [False, True])
def test_what_a_rewound_turn_replaced_holds_again(model, memory, long_term):
    old = memory.store("The exports are written as CSV", long_term=long_term).id
    xml = said("The exports are written as XML now", "OK.")
    model.replies = [memories({"content": xml[0]["content"], "action": "supersedes", "target": old}), memories()]
    assert memory.capture(xml, "one")[0].superseded == [old]
    memory.capture([*rewound(xml), *MORE], "one")
    assert contents(memory) == ["The exports are written as CSV"]


@pytest.mark.parametrize("opted_in", [False, True])
def test_a_scripts_prompts_are_captured_only_on_request(project, opted_in):
    memory = project.open(settings={"capture_scripted": opted_in})
    memory.capture([message | {"scripted": True} for message in ORDER], "job")
    assert (len(contents(memory)), len(recorded(memory))) == (opted_in, opted_in)


@pytest.fixture
def late(model, memory):
    """Has the model judge, with these memories, the turns that it failed on so far."""
    model.replies = [(429, "usage limit")]

    def judge(*items):
        model.replies = [memories(*items), memories()]
        return memory.capture([])

    return judge


@pytest.mark.parametrize("action", ["forget", "update", "delete by hand"])
def test_a_late_verdict_leaves_what_the_user_did_meanwhile(project, memory, late, action):
    stored = memory.capture(ORDER, "one")[0]
    if action == "forget":
        memory.forget(stored.id)
    elif action == "update":
        memory.update(stored.id, "Staging listens on port 6543.")
    else:
        project.log(project.today)
    late({"content": "The staging database is on 5433", "turn": 1, "quote": "staging listens on port 5433"})
    assert contents(memory) == ["Staging listens on port 6543."] * (action == "update")


@pytest.mark.parametrize("item", [{"action": "supersedes", "content": "We deploy to Frankfurt"}, {"action": "retract"}])
def test_an_earlier_turn_overturns_no_later_entry(model, memory, late, item):
    memory.capture(said("We deploy to Frankfurt", "OK."), "early")
    time.sleep(0.01)
    later = memory.store("We deploy to Dublin").id
    late(item | {"target": later, "quote": "We deploy to Frankfurt"})
    assert [(hit.content, hit.status) for hit in entries(memory)] == [("We deploy to Dublin", "active")]
    assert json.loads(model.requests[-1]["messages"][1]["content"])["existing"][0]["later"] is True


def test_a_later_turn_overturns_what_a_judge_stored_after_it_was_said(model, project):
    def judge(request):
        data = json.loads(request["messages"][1]["content"])
        ids = [entry["id"] for entry in data["existing"]]
        return memories({"content": data["conversation"][0]["content"], "action": "supersedes", "target": ids})

    model.replies = [judge]
    memory = project.open(settings={"capture_window": 2})
    memory.capture(said("We deploy to Frankfurt", "OK.", "We deploy to Dublin now", "OK."), "one")
    assert contents(memory) == ["We deploy to Dublin now"]


def test_a_conversation_that_goes_on_gets_its_own_work_and_a_new_one_the_latest(project, memory):
    memory.store("Always tag releases")
    memory.capture(said("Rework the ferry timetable parser", "Sundays are next."), "mine")
    project.today = "2026-06-16"
    memory.capture(said("Clear out the old voucher tables", "Two are dropped."), "other")
    for name, wanted in ("mine", []), ("new", ["voucher"]), ("mine", ["Sundays"]), ("under a new id", []):
        if wanted == ["Sundays"] or "new id" in name:
            memory.note_resumed(name)
        given = memory.load(conversation=name).text + memory.recall_for_prompt("Where were we?", name).text
        assert [word for word in ("Sundays", "voucher") if word in given] == wanted


def test_pasted_text_is_not_quoted_as_where_the_work_stopped(memory):
    memory.capture(said("Summarise this README for me:\n\nInstall it with sudo.", "It is short."), "one")
    assert "Summarise this README" in memory.load().text and "sudo" not in memory.load().text


def test_asking_where_the_work_stood_does_not_hide_it(project, memory):
    memory.capture(said("Migrate the billing tables", "Half are done."), "work")
    project.today = "2026-06-16"
    memory.capture(said("Where were we?", "Let me look."), "asking")
    assert "Half are done" in memory.recall_for_prompt("Where were we?", "next").text


def test_a_late_rewording_of_an_order_stays_behind_a_later_order(project, memory):
    worker = project.open(agent="workbuddy", unattended=True)
    worker.capture(said("From now on, use yarn for installs", "OK."), "first")
    request = memory.drafts().request
    worker.capture(said("From now on, use pnpm for installs", "OK."), "second")
    answer = {"content": "Use yarn for installs", "type": "convention", "quote": "use yarn for installs"}
    memory.judge(memories=[answer], request=request)
    brief = memory.load().text
    assert brief.index("pnpm") < brief.index("Use yarn")
