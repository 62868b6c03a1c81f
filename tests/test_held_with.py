"""A conversation goes only to the client, and the provider, that it was held with."""

import json

import pytest

from memory_skill.hosts import events, worker
from support.project import contents, said
from support.server import memories

RULE = "From now on, number the invoices by fiscal quarter"
CLAUDES_ROW = {"type": "user", "message": {"role": "user", "content": RULE}}


@pytest.fixture
def is_sent(fakes, project, home, monkeypatch):
    """Ends a conversation in a host's hook, and says whether its client got the turn. The rule is kept either way."""
    monkeypatch.setattr(events, "start_worker", worker.work)

    def end(host, path="", rows=(), **fields):
        fakes.add(host, f"print({memories({'content': RULE})!r})")
        project.run("install", host)
        project.run("config", "auto_compact", "off")
        if path:
            (home / path).parent.mkdir(parents=True, exist_ok=True)
            (home / path).write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
            fields["transcript_path"] = str(home / path)
        event = {"hook_event_name": "SessionEnd", "session_id": "one", "prompt": RULE, **fields}
        events.respond([host], event, str(project.root), {})
        assert contents(project.open()) == [RULE]
        return bool(fakes.calls)

    return end


@pytest.mark.parametrize(
    ("path", "row", "fields", "expected"),
    [
        (".claude/projects/shop/one.jsonl", CLAUDES_ROW, {"timestamp": 1}, True),
        ("moved/one.jsonl", CLAUDES_ROW, {}, True),
        (".copilot/session-state/one/events.jsonl", CLAUDES_ROW, {}, False),
        ("Code/User/workspaceStorage/a/GitHub.copilot-chat/transcripts/one.jsonl", CLAUDES_ROW, {}, False),
        (".cursor/projects/shop/agent-transcripts/one.jsonl", CLAUDES_ROW, {}, False),
        ("unheard-of/one.jsonl", {"type": "user.message", "data": {"content": RULE}}, {}, False),
        ("", None, {"cursor_version": "3"}, False),
        ("", None, {"timestamp": "2026-06-15T09:00:00Z"}, False),
    ],
)
def test_another_program_on_claudes_hooks_is_not_sent_to_claude(is_sent, path, row, fields, expected):
    assert is_sent("claude-code", path, [row], **fields) == expected


@pytest.mark.parametrize(
    ("config", "provider", "model", "expected"),
    [
        ("", "openai", "gpt-5.5", True),
        ("", None, "gpt-5.5", True),
        ("", "ollama", "gpt-oss:20b", False),
        ("", None, "gpt-oss:20b", False),
        ("", "corp", "gpt-5.5", False),
        ('model_provider = "corp"', "corp", "in-house", True),
        ('model_provider = "corp"', "openai", "gpt-5.5", False),
    ],
)
def test_codex_with_another_provider_is_not_sent_to_its_default(is_sent, home, config, provider, model, expected):
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text(config, "utf-8")
    row = {"type": "session_meta", "payload": {"model_provider": provider}}
    assert is_sent("codex", ".codex/sessions/one.jsonl", [row], model=model) == expected


def test_an_agent_that_is_no_host_does_not_borrow_a_client(fakes, project):
    fakes.add("claude-code")
    project.run("install", "claude-code")
    project.open(host="claude-code", agent="my-bot").hand_over(said(RULE), "one")
    assert (contents(project.open()), fakes.calls) == ([RULE], [])


@pytest.mark.parametrize("comes_back", [True, False])
def test_waiting_turns_keep_to_the_endpoint_that_they_were_said_to(fakes, project, monkeypatch, comes_back):
    fakes.add("claude-code", f"print({memories({'content': RULE})!r})")
    project.run("install", "claude-code")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://127.0.0.1:9")
    project.open(agent="claude-code").capture(said(RULE), "one")
    with monkeypatch.context() as elsewhere:
        elsewhere.delenv("ANTHROPIC_BASE_URL")
        project.today = project.today if comes_back else "2026-06-17"
        project.open().capture([], flush=True)
        assert fakes.calls == []
    project.open().capture([], flush=True)
    assert (contents(project.open()), len(fakes.calls)) == ([RULE], int(comes_back))


def test_another_programs_drafts_are_not_sent_to_the_client_by_upkeep(fakes, project):
    fakes.add("claude-code")
    project.run("install", "claude-code")
    (outcome,) = project.open(agent="copilot").capture(said("We decided to close the Zanzibar depot"))
    project.open(agent="claude-code").upkeep()
    assert outcome.draft and not any("Zanzibar" in call["request"] for call in fakes.calls)
