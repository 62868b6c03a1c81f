"""The host's client as the chat model, with fake clients."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from memory_skill.core.errors import ModelError
from memory_skill.core.hosts import HOSTS
from memory_skill.files.paths import state_folder
from memory_skill.models import host_client
from memory_skill.models.quota import Postponed
from support.fake_clients import client_for
from support.project import REPOSITORY, contents, eventually, is_private, link, said
from support.server import memories

RULE = "Invoices are numbered by fiscal quarter"
WITH_CLIENT = [name for name, host in HOSTS.items() if host.client]


def ask(host, project, text="Hello"):
    return client_for(host, project.root)(
        [{"role": "system", "content": "Be brief"}, {"role": "user", "content": text}]
    )


def host_of(host, root):
    client = client_for(host, root)
    return client and client.host


def test_no_test_can_find_a_real_client():
    assert not any(shutil.which(name) for host in WITH_CLIENT for name in HOSTS[host].client.programs)
    assert shutil.which("git")


@pytest.mark.parametrize("host", WITH_CLIENT)
def test_a_call_is_cut_off_from_the_session_and_the_project(fakes, project, monkeypatch, host):
    program = fakes.add(host)
    project.run("install", host)
    monkeypatch.setenv("MEMORY_SKILL_OPENCODE_MODEL", "corp/large")
    monkeypatch.setenv("PATH", str(fakes.add(host, "sys.exit(1)", project.root / "bin").parent), prepend=os.pathsep)
    for name in ("CLAUDECODE", "CLAUDE_PROJECT_DIR", "CODEBUDDY_SESSION_ID", "CODEX_THREAD_ID", "GEMINI_CWD", "PWD"):
        monkeypatch.setenv(name, str(project.root))
    monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", "its own")
    data = ["/compact 整理 @notes.txt $tidy \\@"]
    assert ask(host, project, json.dumps(data, ensure_ascii=False)) == "An answer"
    (call,) = fakes.calls
    assert (call["argv"][0], os.path.exists(call["folder"])) == (str(program), False)
    assert call["holds"] == ([".env"] if host in ("gemini", "qwen") else [])
    assert not {"@", "$"} & set(call["request"])
    assert call["request"][0].isalpha()
    assert json.loads(call["request"].partition("Be brief")[2]) == data
    assert "Be brief" not in str(call["argv"])
    assert str(project.root) not in str(call["variables"])
    assert call["variables"].items() >= {"MEMORY_SKILL_OFF": "client", "CLAUDE_CODE_OAUTH_TOKEN": "its own"}.items()


def test_codex_loses_its_servers_and_its_models_tools(fakes, project, home):
    fakes.add("codex")
    project.run("install", "codex", "--global")
    with (home / ".codex/config.toml").open("a") as config:
        config.write('\n[mcp_servers."a.b"]\ncommand = "theirs"\n')
    ask("codex", project)
    (call,) = fakes.calls
    assert '--config=mcp_servers={"a.b"={enabled=false},"memory-skill"={enabled=false}}' in call["argv"]
    assert json.loads(call["files"][0])["models"][0].items() >= {"slug": "large", "tool_mode": None}.items()


def test_codebuddy_keeps_the_users_model_but_not_their_hooks(fakes, project, home):
    fakes.add("codebuddy")
    project.run("install", "codebuddy")
    settings = home / ".codebuddy/settings.json"
    settings.write_text('{"endpoint": "http://127.0.0.1:9", // mine\n "hooks": {"Stop": []}}')
    ask("codebuddy", project)
    assert fakes.calls[0]["files"] == ['{"endpoint": "http://127.0.0.1:9"}']
    settings.write_text("{broken")
    with pytest.raises(ModelError, match=r"settings\.json cannot be read"):
        ask("codebuddy", project)


@pytest.fixture
def opencode(fakes, project, home):
    """OpenCode with two providers, a small model at one of them, a server and instructions."""
    fakes.add("opencode")
    project.run("install", "opencode")
    corp = {"options": {"baseURL": "http://127.0.0.1:9/v1", "apiKey": "{file:key.txt}"}}
    settings = {"model": "corp/large", "small_model": "corp/small", "provider": {"corp": corp, "other": {}}}
    settings |= {"mcp": {"theirs": {"command": ["theirs"]}}, "instructions": ["mine.md"], "share": "auto"}
    (home / ".config/opencode").mkdir(parents=True)
    (home / ".config/opencode/opencode.jsonc").write_text(json.dumps(settings)[:-1] + ", // mine\n}")


def test_opencode_gets_one_provider_and_nothing_else_of_the_users(opencode, fakes, project, home):
    ask("opencode", project)
    (call,) = fakes.calls
    settings = json.loads(call["files"][0])
    assert call["argv"][1:6] == ["run", "--model", "corp/small", "--pure", "--agent"]
    assert settings["agent"][call["argv"][6]]["permission"] == {"*": "deny"}
    assert (settings["enabled_providers"], [*settings["provider"]]) == (["corp"], ["corp"])
    assert settings["provider"]["corp"]["options"]["apiKey"] == f"{{file:{home.as_posix()}/.config/opencode/key.txt}}"
    assert (settings["mcp"], settings["share"]) == ({"theirs": {"enabled": False}}, "disabled")
    assert "instructions" not in settings and call["variables"]["OPENCODE_DB"] == ":memory:"


def test_opencode_asks_only_the_conversations_provider(opencode, fakes, project, monkeypatch):
    project.run("config", "opencode_model", "corp/chosen")
    ask("opencode", project)
    monkeypatch.setenv("MEMORY_SKILL_OPENCODE_MODEL", "other/vendor/big")
    ask("opencode", project)
    usual, other = fakes.calls
    assert ("corp/chosen" in usual["argv"], "--model" in other["argv"]) == (True, False)
    assert (
        json.loads(other["files"][0]).items() >= {"model": "other/vendor/big", "enabled_providers": ["other"]}.items()
    )
    monkeypatch.setenv("MEMORY_SKILL_OPENCODE_URL", "http://127.0.0.1:7/set-by-the-project")
    assert client_for("opencode", project.root) is None


def test_opencode_is_not_left_to_pick_a_provider(fakes, project, home):
    fakes.add("opencode")
    project.run("install", "opencode")
    assert client_for("opencode", project.root) is None
    (home / ".local/state/opencode").mkdir(parents=True)
    (home / ".local/state/opencode/model.json").write_text('{"recent": [{"providerID": "corp", "modelID": "large"}]}')
    ask("opencode", project)
    assert json.loads(fakes.calls[0]["files"][0])["model"] == "corp/large"


@pytest.mark.parametrize(
    ("then", "cause"),
    [
        ("sys.exit('Error: not signed in\\n' + request)", "exit 1: Error: not signed in"),
        ("sys.exit(request)", "exit 1: no answer"),
        ("", "exit 0: no answer"),
    ],
)
def test_a_failure_gives_the_cause_and_the_next_step_but_not_the_request(fakes, project, then, cause):
    program = fakes.add("claude-code", then)
    project.run("install", "claude-code")
    with pytest.raises(ModelError, match=rf"\({cause}\).*--no-model"):
        ask("claude-code", project, "An error of mine")
    program.unlink()
    with pytest.raises(ModelError, match="install claude-code` again"):
        ask("claude-code", project)


@pytest.mark.skipif(os.name == "nt", reason="needs `ps`, and Wine 8's taskkill cannot end a tree")
def test_the_time_limit_ends_the_clients_children_too(fakes, project, monkeypatch, tmp_path):
    child = f"open({str(tmp_path / 'pid')!r}, 'w').write(str(subprocess.Popen(['sleep', '60']).pid))"
    fakes.add("claude-code", f"{child}; time.sleep(60)")
    project.run("install", "claude-code")
    monkeypatch.setattr(host_client, "SECONDS", 3)
    with pytest.raises(Postponed, match="within 3 s"):
        ask("claude-code", project)
    state = ["ps", "-o", "stat=", "-p", (tmp_path / "pid").read_text("utf-8")]
    eventually(lambda: subprocess.run(state, capture_output=True).stdout.strip()[:1] in (b"", b"Z"), seconds=20)


@pytest.mark.skipif(os.name != "nt", reason="the test above covers POSIX")
def test_the_time_limit_ends_the_client(fakes, project, monkeypatch):
    fakes.add("claude-code", "time.sleep(3600)")
    project.run("install", "claude-code")
    monkeypatch.setattr(host_client, "SECONDS", 3)
    with pytest.raises(ModelError, match="within 3 s"):
        ask("claude-code", project)


def test_a_conversation_is_gated_by_its_own_hosts_client_only(fakes, project, new_project, monkeypatch):
    fakes.add("codex"), fakes.add("claude-code", f"print({memories({'content': RULE, 'type': 'convention'})!r})")
    project.run("install", "claude-code"), project.run("install", "codex", "--global")
    other = new_project("other").root
    assert [host_of(host, project.root) for host in ("claude-code", "gemini", "")] == ["claude-code", None, "codex"]
    assert [host_of(host, other) for host in ("claude-code", "codex")] == [None, "codex"]
    with project.open(host="claude-code") as memory:
        memory.hand_over(said(RULE, "Noted."), "one")
        assert contents(memory) == [RULE]
    assert {Path(call["argv"][0]).stem for call in fakes.calls} == {"claude"}
    with project.open(agent="claude-code") as served, project.open(model=str) as lent:
        assert (served._session.chat_model.host, lent._session.chat_model) == ("claude-code", str)
    monkeypatch.setenv("MEMORY_SKILL_OFF", "client")
    assert client_for("", project.root) is None


def test_install_says_what_is_run_what_it_costs_and_what_is_kept(fakes, project):
    assert "No `codex` client was found" in project.run("install", "codex").stdout
    program = fakes.add("codex")
    assert f"{program} would be run" in project.run("install", "codex", "--dry-run").stdout
    assert client_for("codex", project.root) is None
    printed = project.run("install", "codex").stdout
    for words in (f"{program} will be run", "40 calls", "300 characters", "180 days", "keep_conversations false"):
        assert words in printed
    assert is_private(state_folder() / "state.sqlite")
    assert fakes.calls == []


@pytest.mark.parametrize("where", [[], ["--global"]])
@pytest.mark.parametrize("words", [["uninstall"], ["install", "--no-model"]])
def test_the_record_can_be_withdrawn(fakes, project, words, where):
    fakes.add("codex")
    project.run("install", "codex", *where)
    project.run(*words, "codex", *where, "--dry-run")
    assert client_for("codex", project.root)
    project.run(*words, "codex", *where)
    assert client_for("codex", project.root) is client_for("", project.root) is None


def test_one_project_can_decline_the_global_client(fakes, project, new_project):
    fakes.add("codex")
    project.run("install", "codex", "--global"), project.run("install", "codex", "--no-model")
    assert (host_of("", project.root), host_of("", new_project("other").root)) == (None, "codex")


def test_an_endpoint_leaves_the_client_alone(fakes, project, model):
    fakes.add("codex")
    assert "scripted, which you configured" in project.run("install", "codex").stdout
    assert client_for("codex", project.root) is None


@pytest.mark.parametrize("where", [[], ["--global"]])
def test_a_program_that_a_repository_brought_is_never_recorded(fakes, project, tmp_path, monkeypatch, where):
    planted = fakes.add("codex", folder=project.root / "bin")
    real = fakes.add("codex", folder=tmp_path / "real")
    fakes.folder.mkdir()
    link(fakes.folder / "codex", planted)
    link(project.root / "out", real.parent)
    folders = ["../real", "bin", "", str(planted.parent), str(project.root / "out")]
    monkeypatch.setenv("PATH", os.pathsep.join(folders), prepend=os.pathsep)
    assert project.json("install", "codex", *where)["client"] == ""


@pytest.mark.parametrize(
    "damage", ["{", '{"clients": 3}', '{"clients": [{"host": "codex", "root": "", "program": "x"}]}']
)
def test_a_damaged_record_runs_nothing(project, damage):
    state_folder().mkdir(parents=True)
    (state_folder() / "clients.json").write_text(damage, "utf-8")
    assert client_for("codex", project.root) is None


@pytest.mark.skipif(os.name == "nt", reason="the fixture holds POSIX paths")
def test_the_first_format_of_the_record_opens():
    shutil.copytree(REPOSITORY / "tests/fixtures/clients-1", state_folder())
    clients = [client_for("", Path("/srv", name)) for name in ("shop", "other", "vault")]
    assert [client and str(client.program) for client in clients] == ["/opt/agents/claude", "/opt/agents/codex", None]


@pytest.mark.skipif(os.name == "nt", reason="needs a link to a folder")
def test_a_client_is_found_after_its_shell_or_its_version_of_node_has_gone(fakes, project, tmp_path, monkeypatch):
    old = fakes.add("claude-code", "print('old')", tmp_path / "v22/bin")
    link(tmp_path / "shell-1", old.parent.parent)
    monkeypatch.setenv("PATH", str(tmp_path / "shell-1/bin"), prepend=os.pathsep)
    project.run("install", "claude-code")
    (tmp_path / "shell-1").unlink()
    assert ask("claude-code", project) == "old"
    old.unlink()
    for folder, answer in ((tmp_path / "v24/bin", "new"), (project.root / "bin", "planted")):
        fakes.add("claude-code", f"print({answer!r})", folder)
        monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
    assert ask("claude-code", project) == "new"


@pytest.mark.parametrize(
    ("line", "target"),
    [
        (r'endLocal & goto #_undefined_# 2>NUL || title %COMSPEC% & "%_prog%"  "%dp0%\lib\cli.js" %*', "lib/cli.js"),
        (r'node  "%~dp0\lib\cli.js" %*', "lib/cli.js"),
        (r'"%dp0%\lib\cli.exe"   %*', "lib/cli.exe"),
        ("call something-else %*", None),
    ],
)
def test_a_cmd_shim_is_found_and_run_without_a_shell(project, tmp_path, monkeypatch, line, target):
    folder = tmp_path / "npm"
    (folder / "lib").mkdir(parents=True)
    for name in ("gemini.cmd", "node.exe", "lib/cli.js", "lib/cli.exe"):
        (folder / name).touch(0o755)
    (folder / "gemini.cmd").write_text(f'@ECHO off\nIF EXIST "%dp0%\\node.exe" (\n)\n{line}\n', "utf-8")
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setattr(host_client, "_SUFFIXES", (".exe", ".cmd"))
    found = host_client.find_program(HOSTS["gemini"], [project.root])
    assert found == (folder / "gemini.cmd" if target else None)
    if target:
        words = ["node.exe", target] if target.endswith(".js") else [target]
        assert host_client.command_for(found, [project.root]) == [str(folder / word) for word in words]
