"""Several real clients on one project's memory. tests/e2e/hosts.sh runs this."""

import html
import json
from datetime import date, timedelta

import pytest

from support.host_model import is_gate, text_in, tools_in, turns_in, verdict
from support.project import contents, eventually
from support.real_clients import CLIENTS, ClaudeCode, Copilot, Qwen, wait_for_workers
from support.server import memories

pytestmark = [pytest.mark.e2e, pytest.mark.skipif(not CLIENTS, reason="MEMORY_SKILL_TEST_CLIENTS is not set")]

BAN = "Never run tee in this shop, since the watcher rebuilds"
RECENT = "The spring catalogue went to the printer"
OLD, QUESTION = "The warehouse scanner listens on port 7421", "Which port does the warehouse scanner listen on?"


def work(host, model, prompt, calls):
    """The texts of the agent's requests in a turn with these calls."""
    texts, planned = [], iter(calls)

    def answer(request):
        if is_gate(request):
            return memories()
        if not tools_in(request):
            return "Noted."
        texts.append(html.unescape(text_in(request)))
        return next(planned, "Noted.")

    model.script = answer
    host.work(prompt)
    return texts


def test_a_rule_said_in_one_client_holds_a_call_in_others(real_client, scripted, project, memory):
    first, *others = map(real_client, (ClaudeCode, Qwen, Copilot))
    for host in (first, *others):
        project.run("install", host.name)

    def judge(request):
        ruling = verdict(BAN) | {"commands": ["tee"], "guard": True}
        return memories(*[ruling] * (BAN in turns_in(request))) if is_gate(request) else "Noted."

    scripted.script = judge
    first.say(BAN)
    eventually(lambda: memory.guards().guards, seconds=150)
    assert contents(memory) == [BAN]
    for host in others:
        before, after = work(host, scripted, "Carry on", [host.shell("echo ran | tee count")])
        assert after.count(BAN) == before.count(BAN) + 1
        assert not (project.root / "count").exists()


@pytest.mark.parametrize(
    ("kind", "installs"),
    [
        (Copilot, ["claude-code"]),
        (Copilot, ["claude-code --global", "copilot"]),
        (Copilot, ["claude-code", "copilot", "copilot --global"]),
        (Qwen, ["qwen", "qwen --global"]),
    ],
    ids=lambda value: ", ".join(value) if isinstance(value, list) else value.name,
)
def test_memory_comes_once_whichever_hooks_bring_it(real_client, scripted, project, home, memory, kind, installs):
    for age, note in enumerate([RECENT, *(f"Packed {n} crates of order {n}0{n}" for n in range(2, 10)), OLD]):
        project.log(date.today() - timedelta(age), note)
    memory.store(BAN, commands=["tee"], guard="once")
    host = real_client(kind)
    theirs = {"Stop": [{"hooks": [{"type": "command", "command": f"touch '{home}/stopped'"}]}]}
    project.write("/.claude/settings.local.json", json.dumps({"hooks": theirs}))
    for words in installs:
        project.run("install", *words.split())
    guarded = host.shell("echo ran | tee -a count")
    first, held, repeated = work(host, scripted, QUESTION, [guarded, guarded])
    wait_for_workers(home)
    assert (first.count(RECENT), first.count(OLD)) == (1, 1)
    assert held.count(BAN) == repeated.count(BAN) == first.count(BAN) + 1
    assert (project.root / "count").read_text("utf-8") == "ran\n"
    assert project.json("recall", "Which port", "--conversations")["hits"]
    assert (home / "stopped").exists() == (kind is Copilot)  # so it could read Claude Code's settings
