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
from memory_skill.hosts.openclaw_plugin import plugin_folder
from memory_skill.storage.paths import template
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
    ours = {str(path) for path in written if not path.name.startswith("installs.")}
    assert {change["path"]: change["action"] for change in planned} == dict.fromkeys(ours, "create")
    assert installed["next_steps"][:2] == [HOSTS[host].next_step, "`memory-skill doctor` checks the set-up."]
    assert any(name.endswith("workbuddy-memory/SKILL.md") for name in files_in(home) | project.files())
    assert project.json("install", host, *where)["changes"] == []
    assert f"{host}: installed, but never fired" in project.run("doctor").stdout
    project.run("uninstall", host, *where)
    assert host_files(project, home) == {}


def test_other_settings_are_kept_even_when_edited_in_between(project):
    path = project.write("/.claude/settings.local.json", json.dumps(THEIRS))
    project.run("install", "claude-code")
    settings = json.loads(path.read_text())
    assert settings["hooks"]["Stop"][0] == THEIRS["hooks"]["Stop"][0]
    path.write_text(json.dumps(settings | {"theme": "dark"}))
    project.run("uninstall", "claude-code")
    assert json.loads(path.read_text()) == THEIRS | {"theme": "dark"}


@pytest.mark.parametrize("host", ["workbuddy", "codebuddy", "claude-code", "codex", "gemini"])
def test_an_install_without_the_tool_events_is_told_of_them_and_gains_them(project, host):
    project.run("install", host)
    path = project.root / HOSTS[host].hooks[0]
    settings, newer = json.loads(path.read_text()), [event for event, _ in HOSTS[host].events[5:]]
    ours, theirs = settings["hooks"], THEIRS["hooks"]["Stop"]
    older = {event: ([] if event in newer else groups) + theirs for event, groups in ours.items()}
    path.write_text(json.dumps(settings | {"hooks": older}))
    assert f"more to offer: the events {', '.join(newer)}" in project.run("doctor").stdout
    project.run("install", host)
    assert json.loads(path.read_text())["hooks"] == older | {event: theirs + ours[event] for event in newer}
    assert "more to offer" not in project.run("doctor").stdout
    project.run("uninstall", host)
    assert json.loads(path.read_text()) == {"hooks": dict.fromkeys(ours, theirs)}


def test_doctor_tells_of_an_older_plugin(project):
    project.run("install", "openclaw", "--global")
    (plugin_folder() / "index.js").write_text("// older")
    assert "a newer plugin" in project.run("doctor").stdout


def test_toml_keeps_its_comments_and_gemini_counts_in_milliseconds(project):
    path = project.write("/.codex/config.toml", '# mine\nmodel = "large"\n')
    project.run("install", "codex"), project.run("install", "gemini")
    assert path.read_text().startswith("# mine\n")
    assert tomllib.loads(path.read_text())["mcp_servers"]["memory-skill"]["command"] == sys.executable
    settings = json.loads((project.root / ".gemini/settings.json").read_text())
    assert settings["hooks"]["BeforeAgent"][0]["hooks"][0]["timeout"] == 15_000
    assert "memory-skill" in settings["mcpServers"]


@pytest.mark.parametrize("text", ["{broken", "[]", '{"mcpServers": 3}'])
def test_a_file_that_cannot_be_parsed_stops_everything(project, text):
    project.write("/.gemini/settings.json", text)
    assert "nothing was changed" in project.run("install", "gemini", code=1).stderr
    assert project.files() == {".gemini/settings.json": text.encode()}


@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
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
    assert [name for name, check in checks.items() if check["status"] == "ok"] == ["index", "embedder"]
    assert all(checks[name]["fix"] for name in ("files", "queue", "model", "hooks", "errors"))
