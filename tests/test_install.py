"""`install`, `uninstall` and `doctor`, always in a scratch home."""

import json
import os
import shutil
import subprocess
import sys
import tomllib

import pytest
import skills_ref

from memory_skill.core.hosts import HOSTS
from memory_skill.files.paths import template
from memory_skill.hosts.doctor import examine
from memory_skill.hosts.installer import install_host
from memory_skill.hosts.plugin_setup import plugin_folder
from support.project import files_in

THEIRS = {"model": "large", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}


def host_files(project, home):
    return project.files() | {name: data for name, data in files_in(home).items() if "/memory-skill/" not in name}


@pytest.mark.parametrize("where", [[], ["--global"]])
@pytest.mark.parametrize("host", HOSTS)
def test_install_is_idempotent_and_reversible(project, home, host, where):
    planned = project.json("install", host, *where, "--dry-run")["changes"]
    assert host_files(project, home) == {}
    installed = project.json("install", host, *where)
    assert installed["changes"] == planned
    written = [project.root / name for name in project.files()] + [home / name for name in files_in(home)]
    ours = {str(path) for path in written if not path.name.startswith(("installs.", "state."))}
    assert {change["path"]: change["action"] for change in planned} == dict.fromkeys(ours, "create")
    assert installed["next_steps"][:2] == [HOSTS[host].next_step, "`memory-skill doctor` checks the set-up."]
    assert any(name.endswith("workbuddy-memory/SKILL.md") for name in files_in(home) | project.files())
    assert project.json("install", host, *where)["changes"] == []
    assert f"{host}: installed, but never fired" in project.run("doctor").stdout
    project.run("uninstall", host, *where)
    assert host_files(project, home) == {}


def test_doctor_tells_that_codex_must_trust_changed_hooks_again(project):
    project.run("install", "codex")
    project.run("hook", "codex", stdin={"hook_event_name": "SessionStart", "session_id": "one"})
    assert "codex: last fired" in project.run("doctor").stdout
    hooks = project.root / ".codex" / "hooks.json"
    hooks.write_bytes(hooks.read_bytes())
    report = project.run("doctor").stdout
    assert "codex: changed since they last fired" in report and "trust the hooks" in report


def test_other_settings_are_kept_even_when_edited_in_between(project):
    path = project.write("/.claude/settings.local.json", json.dumps(THEIRS))
    project.run("install", "claude-code")
    settings = json.loads(path.read_text("utf-8"))
    assert settings["hooks"]["Stop"][0] == THEIRS["hooks"]["Stop"][0]
    path.write_text(json.dumps(settings | {"theme": "dark"}))
    project.run("uninstall", "claude-code")
    assert json.loads(path.read_text("utf-8")) == THEIRS | {"theme": "dark"}


@pytest.mark.parametrize("host", ["workbuddy", "codebuddy", "claude-code", "codex", "gemini"])
def test_an_install_without_the_tool_events_is_told_of_them_and_gains_them(project, host):
    project.run("install", host)
    path = project.root / HOSTS[host].hooks[0]
    settings, newer = json.loads(path.read_text("utf-8")), [event for event, _ in HOSTS[host].events[5:]]
    ours, theirs = settings["hooks"], THEIRS["hooks"]["Stop"]
    older = {event: ([] if event in newer else groups) + theirs for event, groups in ours.items()}
    path.write_text(json.dumps(settings | {"hooks": older}))
    assert "more to offer: hook settings" in project.run("doctor").stdout
    project.run("install", host)
    assert json.loads(path.read_text("utf-8"))["hooks"] == older | {event: theirs + ours[event] for event in newer}
    assert "more to offer" not in project.run("doctor").stdout
    project.run("uninstall", host)
    assert json.loads(path.read_text("utf-8")) == {"hooks": dict.fromkeys(ours, theirs)}


def test_doctor_tells_of_an_older_plugin(project):
    project.run("install", "openclaw", "--global")
    (plugin_folder() / "index.js").write_text("// older")
    assert "a newer plugin" in project.run("doctor").stdout


def test_toml_keeps_its_comments_and_gemini_counts_in_milliseconds(project):
    path = project.write("/.codex/config.toml", '# mine\nmodel = "large"\n')
    project.run("install", "codex"), project.run("install", "gemini")
    assert path.read_text("utf-8").startswith("# mine\n")
    assert tomllib.loads(path.read_text("utf-8"))["mcp_servers"]["memory-skill"]["command"] == sys.executable
    settings = json.loads((project.root / ".gemini/settings.json").read_text("utf-8"))
    assert settings["hooks"]["BeforeAgent"][0]["hooks"][0]["timeout"] == 15_000
    assert "memory-skill" in settings["mcpServers"]


@pytest.mark.parametrize("text", ["{broken", "[]", '{"mcpServers": 3}'])
def test_a_file_that_cannot_be_parsed_stops_everything(project, text):
    project.write("/.gemini/settings.json", text)
    assert "nothing was changed" in project.run("install", "gemini", code=1).stderr
    assert project.files() == {".gemini/settings.json": text.encode()}


@pytest.mark.skipif(os.name == "nt", reason="links a POSIX Python; test_windows.py runs the hook in each shell")
def test_the_hook_runs_with_no_path_from_a_folder_with_spaces_and_chinese(new_project, tmp_path):
    project, python = new_project("Test User/我的项目"), tmp_path / "Test User" / "我的 env"
    python.symlink_to(sys.prefix)
    project.write("MEMORY.md", "- 提交信息用中文写\n")
    install = [python / os.path.relpath(sys.executable, sys.prefix), "-m", "memory_skill", "install", "claude-code"]
    subprocess.run(install, cwd=project.root, check=True)
    settings = json.loads((project.root / ".claude/settings.local.json").read_text("utf-8"))
    command = settings["hooks"]["SessionStart"][0]["hooks"][0]["command"]
    event = json.dumps({"hook_event_name": "SessionStart", "cwd": str(project.root)}).encode()
    done = subprocess.run(command, shell=True, input=event, capture_output=True, env={**os.environ, "PATH": ""})
    assert "我的 env" in command
    assert "提交信息用中文写" in done.stdout.decode()


def test_the_skill_is_valid_when_copied_by_hand(tmp_path):
    assert skills_ref.validate(shutil.copytree(template("workbuddy-memory"), tmp_path / "workbuddy-memory")) == []


def test_doctor_names_each_fix(model, project, memory):
    model.replies = [(401, "wrong key")]
    project.write("MEMORY.md", "```\n")
    memory.capture([{"role": "user", "content": "Always use tabs"}])
    checks = {check["name"]: check for check in project.json("doctor", code=1)["checks"]}
    assert [name for name, check in checks.items() if check["status"] == "ok"] == ["versions", "index", "embedder"]
    assert all(checks[name]["fix"] for name in ("files", "queue", "model", "hooks", "errors"))


def install(project, host, removing=False, for_user=False):
    return install_host(host, project.root, for_user, False, removing, True)


def read(path):
    return json.loads(path.read_text("utf-8"))


def write(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value))
    return path


def hooks_found(memory):
    return [(check.status, check.detail) for check in examine(memory).checks if check.name == "hooks"]


@pytest.mark.parametrize("host", ["codebuddy", "claude-code", "codex", "gemini", "opencode"])
def test_a_project_install_reaches_worktrees_and_leaves_git_status_clean(project, tmp_path, host):
    project.write("/notes.txt", "x")
    project.commit()
    project.git("worktree", "add", "-q", str(tree := tmp_path.resolve() / "tree"))
    rules = (exclude := project.write("/.git/info/exclude", "# Theirs\n")).read_bytes()
    install(project, host)
    assert (tree / HOSTS[host].hooks[0]).is_file()
    assert project.git("status", "--short") == project.git("-C", str(tree), "status", "--short") == ""
    assert install(project, host).changes == []
    install(project, host, removing=True)
    assert (exclude.read_bytes(), sorted(os.listdir(tree))) == (rules, [".git", "notes.txt"])
    assert project.git("status", "--short", "--ignored") == ""


def test_a_subfolder_is_served_until_uninstall_and_a_tracked_file_is_named(project):
    path = project.write("/.gemini/settings.json", "// ours\n{}\n")
    below = project.write("/api/notes.txt", "x").parent
    project.commit()
    notes = install_host("gemini", below, False, False, False, True).notes
    assert [note.partition(",")[0] for note in notes if "Git tracks" in note] == [f"Git tracks {path}"]
    assert path.read_text("utf-8").startswith("// ours\n")
    assert "BeforeAgent" in read(below / ".gemini/settings.json")["hooks"]
    install(project, "gemini", removing=True)
    assert project.git("status", "--short", "--ignored") == ""


def test_only_the_harmless_tools_are_approved(project, home):
    for host in ("claude-code", "codex", "gemini"):
        assert any("Allowed without asking" in note for note in install(project, host).notes)
    server = tomllib.loads((project.root / ".codex/config.toml").read_text("utf-8"))["mcp_servers"]["memory-skill"]
    assert "--tools core" in " ".join(server["args"])
    for names in (
        read(project.root / ".claude/settings.local.json")["permissions"]["allow"],
        tomllib.loads((home / ".gemini/policies/memory-skill.toml").read_text("utf-8"))["rule"][0]["toolName"],
        server["tools"],
    ):
        tools = {name.rpartition("skill_")[2].lstrip("_") for name in names}
        assert {"store", "recall"} <= tools
        assert not tools & {"forget", "update_memory", "undo"}


def test_codexs_limits_are_met_and_the_users_own_choices_kept(project):
    path = project.write("/.codex/config.toml", "mcp_optional_startup_grace_ms = 0\n")
    install(project, "codex")
    hooks = {
        event: groups[0]["hooks"][0] for event, groups in read(project.root / ".codex/hooks.json")["hooks"].items()
    }
    assert (hooks["SessionEnd"]["timeout"], hooks["SessionStart"]["additionalContextLimit"]) == (3, 0)
    assert "additionalContextLimit" not in hooks["Stop"]
    path.write_text(path.read_text("utf-8").replace('"approve"', '"prompt"'), "utf-8")
    assert install(project, "codex").changes == []
    install(project, "codex", removing=True)
    assert tomllib.loads(path.read_text("utf-8")) == {"mcp_optional_startup_grace_ms": 0}


@pytest.mark.parametrize("name", [".codebuddy/mcp.json", ".codebuddy.json"])
@pytest.mark.parametrize("hidden", [False, True])
def test_codebuddy_keeps_seeing_the_users_servers(project, home, name, hidden):
    if hidden:
        install(project, "codebuddy")
    path = write(home / name, {"mcpServers": {"theirs": {}}})
    install(project, "codebuddy")
    assert list(read(path)["mcpServers"]) == ["theirs", "memory-skill"]
    assert read(path)["mcpServers"]["memory-skill"]["alwaysLoad"] is True
    assert not (home / ".codebuddy/.mcp.json").exists()
    install(project, "codebuddy", removing=True)
    assert read(path) == {"mcpServers": {"theirs": {}}}


def test_claude_code_has_a_server_for_each_project(project, new_project, home):
    other = new_project("other")
    install(project, "claude-code"), install(other, "claude-code"), install(project, "claude-code", removing=True)
    assert list(read(home / ".claude.json")["projects"]) == [other.root.as_posix()]


@pytest.mark.parametrize(
    ("host", "variable", "name"),
    [
        ("claude-code", "CLAUDE_CONFIG_DIR", ".claude.json"),
        ("codebuddy", "CODEBUDDY_CONFIG_DIR", ".mcp.json"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json"),
        ("opencode", "XDG_CONFIG_HOME", "opencode/plugins/memory-skill.js"),
    ],
)
def test_a_moved_home_is_followed(project, tmp_path, monkeypatch, host, variable, name):
    monkeypatch.setenv(variable, str(tmp_path / "moved"))
    paths = [change.path for change in install(project, host, for_user=True).changes]
    assert str(tmp_path / "moved" / name) in paths
    assert all(path.startswith(str(tmp_path / "moved")) for path in paths)


@pytest.mark.parametrize("is_installed_again", [False, True])
def test_uninstall_is_clean_after_the_project_has_moved(project, new_project, home, is_installed_again):
    project.commit()
    for host in ("claude-code", "codex"):
        project.run("install", host, "--no-model")
    project.root.rename(project.root.with_name("moved"))
    moved = new_project("moved")
    assert "server is not connected" in moved.run("doctor", code=1).stdout
    for host in ("claude-code", "codex") if is_installed_again else ():
        moved.run("install", host, "--no-model")
        assert list(json.loads((home / ".claude.json").read_bytes())["projects"]) == [moved.root.as_posix()]
    moved.run("uninstall")
    assert host_files(moved, home) == {}


def test_doctor_says_that_git_ignores_a_memory_that_an_agent_began(project):
    project.open(unattended=True).store("The logo is teal")
    assert "git ignores this memory" in project.run("doctor").stdout
    project.run("init")
    assert "git ignores" not in project.run("doctor").stdout
