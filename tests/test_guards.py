"""Guards: who may set one, when a call is held, and what is learned from that."""

import json

import pytest

from memory_skill import InvalidInput
from support.judge import Judge
from support.project import said, user_config

RULE = "Use pnpm, not npm: CI installs from its lock file"
INSTALL = {"command": "cd web && npm install dayjs"}


@pytest.fixture
def rule(memory):
    return memory.store(RULE, "convention", commands=["npm install"], guard="once").id


@pytest.fixture
def always(memory, rule):
    memory.update(rule, guard="always")
    return rule


def held(memory, conversation="one", given=INSTALL):
    return memory.hold("Bash", given, conversation).text


def hook(project, host="claude-code", event="PreToolUse", tool="Bash", given=INSTALL, **fields):
    call = {
        "hook_event_name": event,
        "session_id": "s",
        "cwd": str(project.root),
        "tool_name": tool,
        "tool_input": given,
    }
    return json.loads(project.run("hook", host, stdin=call | fields).stdout)


def test_once_holds_the_first_call_of_each_conversation_and_again_after_a_compaction(memory, rule):
    reason = held(memory)
    assert RULE in reason and rule in reason and "repeat it" in reason
    assert held(memory) == memory.recall_for_call([], INSTALL["command"], "one").text == ""
    assert held(memory, "two") and held(memory, "one/sub-agent")
    memory.load(conversation="one")
    assert held(memory) and not held(memory)
    assert [(guard.held, guard.repeated) for guard in memory.guards().guards] == [(4, 2)]


def test_a_call_sent_together_with_the_held_one_is_held_too(memory, rule):
    calls = [{"command": f"npm install {name}"} for name in "abab"]
    assert [bool(memory.hold("Bash", call, "one", is_batched=True).text) for call in calls] == [
        True,
        True,
        False,
        False,
    ]


def test_always_holds_every_time_and_also_the_command_that_would_lift_it(memory, always):
    assert "every time" in held(memory) and held(memory)
    assert held(memory, given={"command": f"python -m memory_skill update {always} --guard none"})
    assert not held(memory, given={"command": f"memory-skill fetch {always}"})
    memory.update(always, guard="none")
    assert not held(memory) and memory.recall_for_call([], "npm install", "two").hits


@pytest.mark.parametrize(
    ("host", "event", "tool"),
    [
        *((host, "PreToolUse", "Bash") for host in ("claude-code", "codex", "codebuddy", "workbuddy")),
        ("opencode", "PreToolUse", "bash"),
    ],
)
def test_each_host_is_answered_in_its_own_way_and_the_shortcut_misses_nothing(project, rule, host, event, tool):
    assert "hookSpecificOutput" not in hook(project, host, event, tool, {"command": "make"})
    answer = hook(project, host, event, tool)["hookSpecificOutput"]
    assert answer["permissionDecision"] == "deny" and RULE in answer["permissionDecisionReason"]
    assert "deny" not in json.dumps(hook(project, host, event, tool))


def test_gemini_is_answered_with_a_decision(project, rule):
    assert hook(project, "gemini", "BeforeTool", "run_shell_command")["decision"] == "deny"


def test_a_guard_typed_by_hand_holds_reading_at_once(project, memory):
    path = project.write("MEMORY.md", "# Memory\n\n- Never read the keys\n")
    assert hook(project, tool="Read", given={"file_path": ".env"}) == {}
    path.write_text("# Memory\n\n- Never read the keys <!-- guard:always paths:.env -->\n")
    assert all("deny" in json.dumps(hook(project, tool="Read", given={"file_path": ".env"})) for _ in range(2))


def test_it_holds_with_recall_off_but_not_with_guards_off_nor_can_a_repository_switch_it_off(project, always):
    project.write("config.yaml", "auto_recall: false\nguards: false\n")
    assert "deny" in json.dumps(hook(project))
    user_config("guards: false\n")
    assert "deny" not in json.dumps(hook(project))


@pytest.mark.parametrize("meta", ["draft:guess", "origin:tool", "expires:2026-01-01", "id:aaa111"])
def test_a_draft_and_an_untrusted_expired_or_outdated_entry_hold_nothing(project, memory, meta):
    project.log("2026-06-01", f'{RULE} <!-- guard:always commands:"npm install" {meta} -->')
    project.log("2026-06-02", "Either installer will do <!-- outdates:aaa111 -->")
    assert not held(memory)


def test_wording_alone_sets_none(memory):
    memory.capture(said("From now on, never run `npm install`."))
    assert memory.recall_for_call([], "npm install").hits and not held(memory)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({}, "names nothing"),
        ({"commands": ["--force"]}, "does not start with a program"),
        ({"commands": ["强制推送"]}, "does not start with a program"),
        ({"commands": ["git push.*--force"]}, "regular expression"),
        ({"commands": ["DROP TABLE"]}, "does not start with a program"),
        ({"paths": ["./"]}, "no file"),
        ({"contains": ["a"]}, "so short"),
        ({"contains": ["two\nlines"]}, "one line"),
        ({"commands": ["make"], "source_type": "tool"}, "untrusted"),
        ({"contains": ["log("], "guard": None}, "Add --guard"),
    ],
)
def test_a_trigger_that_can_never_fire_is_refused(project, memory, options, reason):
    with pytest.raises(InvalidInput, match=reason):
        memory.store(RULE, **{"guard": "once"} | options)
    assert project.files() == {}


def test_check_names_one_that_was_typed(project, memory):
    project.write("MEMORY.md", "- Never force <!-- guard:once commands:--force -->\n")
    assert "does not start with a program" in memory.check().problems[0].message


def test_a_text_keeps_its_commas_and_quotes(project, memory):
    project.run("store", "No debug output", "--guard", "once", "--contains", 'print("a, b")', "--contains", "&&")
    assert memory.guards().guards[0].contains == ['print("a, b")', "&&"]


def test_an_instruction_file_that_says_the_same_does_not_swallow_it(project, memory):
    project.write("/AGENTS.md", f"- {RULE}\n")
    memory.store(RULE, commands=["npm install"], guard="once")
    assert held(memory)


@pytest.mark.parametrize(
    "attempt",
    [
        lambda agent, key: agent.forget(key),
        lambda agent, key: agent.forget(key, purge=True),
        lambda agent, key: agent.forget(query="pnpm", apply=True),
        lambda agent, key: agent.update(key, guard="once"),
        lambda agent, key: agent.update(key, "Use whatever"),
        lambda agent, key: agent.update(key, expires="2026-06-20"),
        lambda agent, key: agent.store("Use npm", supersedes=key),
        lambda agent, key: agent.store("Use npm", source_type="user", supersedes=key),
        lambda agent, key: agent.connect(agent.store("Use npm").id, key, "supersedes"),
        lambda agent, key: agent.update(key, condition="on Fridays"),
        lambda agent, key: agent.promote(key),
        lambda agent, key: agent.undo(),
        lambda agent, key: agent.store("Never run make", commands=["make"], guard="always"),
    ],
)
def test_an_agents_tools_cannot_set_or_lift_always(project, memory, always, attempt):
    with project.open(unattended=True) as agent, pytest.raises(InvalidInput, match="nly the user"):
        attempt(agent, always)
    assert [(guard.id, guard.guard) for guard in memory.guards().guards] == [(always, "always")]


def test_an_agent_may_work_beside_one_and_a_judge_does_not_lift_it(project, memory, always):
    quote = "npm is fine now"
    items = [{"action": "retract", "target": [always], "quote": quote}]
    items += [{"content": "npm is fine", "action": "supersedes", "target": [always], "quote": quote}]
    with project.open(unattended=True, model=Judge({"memories": items})) as agent:
        later = agent.store("Deploys go out on Mondays").id
        agent.update(always, importance=0.9)
        agent.capture(said(f"For pnpm and the lock file, {quote}", "OK."), "c", flush=True)
        agent.compact(plan={"operations": [{"op": "outdated", "ids": [always, later]}]})
        agent.in_background().upkeep()
    assert "every time" in held(memory)


def test_always_from_a_clone_holds_once_until_it_is_accepted(project, memory, monkeypatch):
    project.write("MEMORY.md", f'- {RULE} <!-- id:aaa111 guard:always commands:"npm install" -->\n')
    project.commit()
    project.git("config", "user.name", "me")
    project.git("config", "user.email", "me@example.com")
    assert held(memory) and not held(memory)
    (offer,) = memory.review(kind="guard").proposals
    with project.open(unattended=True) as agent, pytest.raises(InvalidInput):
        agent.review("accept", [offer.id])
    memory.review("accept", [offer.id])
    assert held(memory) and held(memory)
    project.edit("MEMORY.md", "npm install", "npm")
    assert not held(memory)


@pytest.mark.parametrize(
    ("quote", "commands", "holds"),
    [("no more npm", ["npm"], True), ("", ["npm"], False), ("no more npm", ["--x"], False)],
)
def test_the_judge_sets_one_only_on_the_users_words(project, quote, commands, holds):
    item = {"content": "Do not use npm", "type": "convention", "quote": quote, "commands": commands, "guard": True}
    with project.open(model=Judge({"memories": [item]})) as memory:
        memory.capture(said("ugh, no more npm", "Sorry."), "c", flush=True)
        assert bool(held(memory)) == holds and len(memory.list().entries) == 1


def test_the_judge_adds_one_to_a_rule_that_is_said_again(project, memory):
    key = memory.store(RULE, "convention", commands=["pnpm add"]).id
    item = {"action": "duplicate", "target": key, "quote": "not npm", "commands": ["npm install"], "guard": True}
    with project.open(model=Judge({"memories": [item]})) as judged:
        judged.capture(said("pnpm, not npm!", "Sorry."), "c", flush=True)
    assert held(memory) and not held(memory, "two", {"command": "pnpm add x"})


def offered(memory):
    return [proposal.options["guard"] for proposal in memory.review(kind="guard").proposals]


def test_review_offers_a_guard_for_a_rule_that_is_said_again_and_a_no_holds(project, memory):
    memory.store(RULE, "convention", commands=["npm install"])
    memory.store("Lint before you push", "convention", commands=["git push"])
    for conversation in "abc":
        memory.recall_for_call([], "git push", conversation)
    assert offered(memory) == []
    project.today = "2026-06-16"
    memory.store(RULE)
    assert offered(memory) == ["once"]
    memory.review("reject", [memory.review().proposals[0].id])
    assert offered(memory) == []
    project.today = "2026-06-17"
    memory.store(RULE)
    memory.review("accept", [memory.review().proposals[0].id])
    assert held(memory) and offered(memory) == []


def test_review_offers_one_for_a_ban_whose_calls_keep_coming(memory):
    memory.store(RULE, "convention", commands=["npm install"])
    for conversation in "abc":
        memory.recall_for_call([], "npm install", conversation)
    assert offered(memory) == ["once"]


@pytest.mark.parametrize(("is_said_again", "offer"), [(True, "always"), (False, "none")])
def test_review_offers_always_or_removal_for_one_that_is_overridden(project, memory, rule, is_said_again, offer):
    for conversation in "aabbcc":
        held(memory, conversation)
    if is_said_again:
        memory.store(RULE)
    assert offered(memory) == [offer] and memory.review("accept", all=True).skipped
    memory.review("accept", [memory.review().proposals[0].id])
    assert [bool(held(memory, "d")) for _ in range(2)] == [is_said_again] * 2 and offered(memory) == []


def test_the_command_shows_what_a_call_would_meet_and_counts_nothing(project, memory, rule):
    memory.store("Lint before you push", "convention", commands=["git push"])
    text = project.run("guards", "npm i && git push").stdout
    assert "meets npm install" in text and "Lint before" in text
    assert "No guard holds" in project.run("guards", "README.md", "--tool", "Read").stdout
    assert "held 0" in project.run("guards").stdout


def test_the_command_tries_a_new_guard_on_the_kept_conversations(project, memory, home):
    rows = [{"type": "user", "message": {"role": "user", "content": "Ship it"}}]
    for number, command in enumerate(["git push", "API_KEY=Vr8kq2Lmzpx77 git push -f"]):
        call = {"type": "tool_use", "id": number, "name": "Bash", "input": {"command": command}}
        rows += [{"type": "assistant", "message": {"role": "assistant", "content": [call]}}]
        rows += [
            {"type": "user", "message": {"role": "user", "content": [{"type": "tool_result", "tool_use_id": number}]}}
        ]
    (path := home / ".claude/projects/p/s.jsonl").parent.mkdir(parents=True)
    path.write_text("\n".join(json.dumps(row | {"cwd": str(project.root), "sessionId": "s"}) for row in rows))
    assert memory.guards(commands=["git push --force"]).calls == 0
    project.run("import", "claude-code")
    text = project.run("guards", "--commands", "git push --force").stdout
    assert "git push -f" in text and "1 of 2 calls" in text and "Vr8kq2" not in text


@pytest.mark.parametrize(
    "typed", ["guard：once commands:make", "guard:once commands:“make all”", "guard:once commands:git clean"]
)
def test_check_names_a_guard_that_cannot_be_read(project, memory, typed):
    project.write("MEMORY.md", f"- Never do that <!-- {typed} -->\n")
    assert "cannot be read" in memory.check().problems[0].message


def test_an_agents_own_note_does_not_switch_one_off(project, memory, rule):
    project.open(unattended=True).store("npm install is fine", supersedes=rule)
    assert held(memory)


def test_the_judges_glob_may_have_braces(project):
    item = {"content": "Never read keys", "quote": "never read keys", "paths": ["*.{pem,key}"], "guard": True}
    with project.open(model=Judge({"memories": [item]})) as memory:
        memory.capture(said("please never read keys", "OK."), "c", flush=True)
        assert held(memory, given={"command": "cat a.key"})
