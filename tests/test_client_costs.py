"""Which login and model a host's client is called with, and what the user is told of that."""

import json

import pytest

from memory_skill.models.host_client import model_setting
from memory_skill.models.login import KEY_VARIABLES
from support.fake_clients import client_for
from support.project import contents, said
from support.server import memories

RULE = "Invoices are numbered by fiscal quarter"
JUDGES = f"print({memories({'content': RULE})!r})"
REFUSES = f"'--model' in sys.argv and sys.exit('Error: no such model')\n{JUDGES}"
KEY = "made-up-value-that-is-long-enough-to-cut"
OAUTH = {".gemini/settings.json": {"security": {"auth": {"selectedType": "oauth-personal"}}}}
OWN_PROVIDER = 'model_provider = "corp"\n[model_providers.corp]\nenv_key = "CODEX_API_KEY"\n'


@pytest.fixture
def install(fakes, project, home, monkeypatch):
    """Gives a host these files and variables, installs for it, and returns what `install` printed."""

    def run(host, settings=None, then=JUDGES):
        for name, value in (settings or {}).items():
            if name.startswith("."):
                (home / name).parent.mkdir(exist_ok=True)
                (home / name).write_text(value if isinstance(value, str) else json.dumps(value), "utf-8")
            else:
                monkeypatch.setenv(name, value)
        fakes.add(host, then)
        return project.run("install", host).stdout

    return run


def converse(project, host):
    project.open(agent=host).hand_over(said(RULE, "Noted."), "one")


def value_of(flag, call):
    return call["argv"][call["argv"].index(flag) + 1] if flag in call["argv"] else None


def answered(answer):
    return {".claude.json": {"customApiKeyResponses": {answer: [KEY[-20:]]}, "oauthAccount": {"emailAddress": "a@b.c"}}}


@pytest.mark.parametrize(
    ("host", "settings", "passed", "login"),
    [
        ("claude-code", answered("approved"), ["ANTHROPIC_API_KEY"], "the key in ANTHROPIC_API_KEY"),
        ("claude-code", answered("rejected"), [], "signed in to (a@b.c), not ANTHROPIC_API_KEY"),
        ("claude-code", {}, [], "signed in to, not ANTHROPIC_API_KEY"),
        ("claude-code", {"ANTHROPIC_AUTH_TOKEN": KEY}, ["ANTHROPIC_AUTH_TOKEN"], "the key in ANTHROPIC_AUTH_TOKEN"),
        ("codex", {}, [], "signed in to, not CODEX_API_KEY"),
        ("codex", {".codex/auth.json": {"OPENAI_API_KEY": KEY}}, [], "the API key that codex has saved"),
        ("codex", {".codex/config.toml": OWN_PROVIDER}, ["CODEX_API_KEY"], "the key in CODEX_API_KEY, at corp"),
        ("gemini", {}, ["GEMINI_API_KEY"], "the key in GEMINI_API_KEY"),
        ("codebuddy", {}, ["CODEBUDDY_API_KEY"], "the key in CODEBUDDY_API_KEY"),
    ],
)
def test_only_a_key_that_the_interactive_client_uses_is_passed_on(
    install, fakes, project, host, settings, passed, login
):
    in_the_shell = dict.fromkeys((name for name in KEY_VARIABLES if name.endswith("_KEY")), KEY)
    told = install(host, in_the_shell | settings)
    converse(project, host)
    (call,) = fakes.calls
    assert [name for name, value in call["variables"].items() if value == KEY] == passed
    assert login in told and KEY not in told


@pytest.mark.parametrize(
    ("host", "settings", "model", "effort"),
    [
        ("claude-code", {}, "haiku", "low"),
        ("claude-code", {"ANTHROPIC_BASE_URL": "https://api.anthropic.com"}, "haiku", "low"),
        ("claude-code", {".claude/settings.json": {"env": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:9"}}}, None, None),
        ("claude-code", {"CLAUDE_CODE_USE_BEDROCK": "1"}, None, None),
        ("claude-code", {"CLAUDE_CODE_USE_BEDROCK": "1", "ANTHROPIC_DEFAULT_HAIKU_MODEL": "small"}, "haiku", None),
        ("gemini", {}, "flash", None),
        ("gemini", {".gemini/.env": "GOOGLE_GEMINI_BASE_URL=http://127.0.0.1:9"}, None, None),
        ("codebuddy", {}, "fast-model", "low"),
        ("codebuddy", {".codebuddy/settings.json": {"variantModels": {"lite": "small"}}}, "small", "low"),
        ("codebuddy", {"CODEBUDDY_MODEL": "mine", ".codebuddy/models.json": {"models": [{"id": "mine"}]}}, None, None),
        ("codex", {".codex/config.toml": 'model = "large"'}, None, None),
    ],
)
def test_calls_go_to_a_cheaper_tier_where_the_provider_knows_one(
    install, fakes, project, host, settings, model, effort
):
    told = install(host, settings)
    converse(project, host)
    (call,) = fakes.calls
    assert (value_of("--model", call), value_of("--effort", call)) == (model, effort)
    assert ("--config=service_tier=default" in call["argv"]) == (host == "codex")
    assert f"It calls {model}." in told if model else "your own" in told or "default model" in told


@pytest.mark.parametrize("host", ["claude-code", "codex", "gemini", "codebuddy"])
@pytest.mark.parametrize(("value", "model"), [("larger", "larger"), ("own", None)])
def test_the_users_setting_chooses_the_model_and_a_projects_cannot(install, fakes, project, host, value, model):
    project.run("config", model_setting(host), value)
    project.write("config.yaml", f"{model_setting(host)}: dearest\n")
    install(host)
    converse(project, host)
    assert value_of("--model", fakes.calls[0]) == model


def test_a_refused_tier_gives_way_to_the_users_own_model(install, fakes, project):
    install("claude-code", then=REFUSES)
    converse(project, "claude-code")
    project.open(agent="claude-code").hand_over(said("Now fix the header"), "two")
    assert [value_of("--model", call) for call in fakes.calls] == ["haiku", None, None]
    assert contents(project.open()) == [RULE]


def test_a_failure_that_the_tier_did_not_cause_does_not_cost_the_tier(install, fakes, project):
    install("claude-code", then="sys.exit('Error: the model could not be reached')")
    converse(project, "claude-code")
    assert "It calls haiku" in install("claude-code")


def test_turns_wait_while_the_users_own_choice_is_refused(install, project):
    project.run("config", "claude_code_model", "hiaku")
    install("claude-code", then=REFUSES)
    (outcome,) = project.open(agent="claude-code").hand_over(said(RULE), "one")
    assert (outcome.status, "Check the setting claude_code_model" in outcome.reason) == ("queued", True)
    project.run("config", "claude_code_model", "own")
    assert [outcome.content for outcome in project.open().capture([])] == [RULE]


@pytest.mark.parametrize(
    "login",
    [OAUTH, OAUTH | {"GEMINI_API_KEY": KEY}, {".gemini/oauth_creds.json": {}}, {"GOOGLE_GENAI_USE_GCA": "true"}],
)
def test_gemini_is_not_used_with_a_google_account(install, fakes, project, login):
    assert "Google account" in install("gemini", login)
    converse(project, "gemini")
    assert (client_for("gemini", project.root), fakes.calls) == (None, [])


def test_gemini_is_left_alone_once_it_signs_in_with_google(install, fakes, project, home):
    install("gemini", {".gemini/settings.json": {}})
    (home / ".gemini/settings.json").write_text(json.dumps(*OAUTH.values()), "utf-8")
    converse(project, "gemini")
    assert "Google account" in project.run("doctor").stdout
    assert fakes.calls == []


def test_gemini_gets_the_users_env_file_but_no_other_and_no_oauth_file(install, fakes, project):
    look = "print(repr(open('.env').read()), os.listdir(os.environ['GEMINI_CLI_HOME'] + '/.gemini'))"
    install("gemini", {".gemini/.env": f'export GEMINI_API_KEY="{KEY}"', ".gemini/oauth_creds.json": {}}, look)
    assert client_for("gemini", project.root)([]) == "'' ['settings.json']"
    assert fakes.calls[0]["variables"]["GEMINI_API_KEY"] == KEY


@pytest.mark.parametrize(("then", "status"), [(JUDGES, "ok"), (REFUSES, "note")], ids=["answers", "refuses"])
def test_doctor_makes_one_counted_call_and_names_model_and_login(install, fakes, project, then, status):
    install("codex"), install("claude-code", answered("rejected"), then)
    checks = {check["name"]: check for check in project.json("doctor")["checks"]}
    assert (len(fakes.calls), checks["model"]["status"]) == (1, status)
    assert "haiku" in checks["model"]["detail"] and "a@b.c" in checks["model"]["detail"]
    assert checks["calls"]["detail"].startswith("1 of 40")


def test_doctor_names_an_endpoints_model_and_key(model, memory):
    details = {finding.name: finding.detail for finding in memory.diagnose()}
    assert details["model"] == f"scripted (login: no key, at 127.0.0.1:{model.server_port}) answers"
    assert (len(model.requests), memory.stats().model.calls) == (1, 1)
