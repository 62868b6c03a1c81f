"""Installed outside the checkout, from a built wheel and from a git URL."""

import json
import os
import subprocess
import sys

import pytest

from memory_skill.hosts.hook_setup import commands_in
from support.project import REPOSITORY

pytestmark = pytest.mark.e2e

# pip finds its index through the real home.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_example_and_the_templates_are_there(tmp_path, source):
    def python(program, *words):
        subprocess.run([program, "-m", *words], env=ENVIRONMENT, check=True)

    target = f"git+{REPOSITORY.as_uri()}"
    if source == "wheel":
        python(sys.executable, "build", "--outdir", tmp_path, REPOSITORY)
        (target,) = tmp_path.glob("*.whl")
    python(sys.executable, "venv", tmp_path / "env")
    programs = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")
    python(programs / "python", "pip", "install", "--quiet", target)
    for words in ("init demo --example", "install openclaw --global", "report --root demo", "load --root demo"):
        done = subprocess.run([programs / "memory-skill", *words.split()], stdout=subprocess.PIPE, check=True)
    assert b"Use poetry, not pip" in done.stdout


@pytest.mark.parametrize("source", [str(REPOSITORY), f"git+{REPOSITORY.as_uri()}"], ids=["clone", "git"])
@pytest.mark.parametrize("tool", ["uv tool", "pipx"])
def test_the_readmes_install_gives_a_host_whose_hook_answers_in_chinese(tmp_path, project, home, program, tool, source):
    places = dict.fromkeys(("UV_TOOL_BIN_DIR", "PIPX_BIN_DIR"), str(tmp_path / "bin"))
    places |= dict.fromkeys(("UV_TOOL_DIR", "PIPX_HOME", "PIPX_MAN_DIR"), str(tmp_path / "tools"))
    name, *words = tool.split()
    subprocess.run([program(name), *words, "install", source], env=ENVIRONMENT | places, check=True)
    (home / ".workbuddy/projects").mkdir(parents=True)
    for words in ("config language zh", "init --example", "install", "compact", "report", "doctor"):
        subprocess.run([tmp_path / "bin/memory-skill", *words.split()], cwd=project.root, check=True)
    command = commands_in(json.loads((project.root / ".codebuddy/settings.local.json").read_bytes()))["SessionStart"]
    event = json.dumps({"hook_event_name": "SessionStart", "cwd": str(project.root)}).encode()
    assert (tmp_path / "tools").as_posix() in command
    assert "最后一间房" in subprocess.run(command, shell=True, input=event, capture_output=True).stdout.decode()
