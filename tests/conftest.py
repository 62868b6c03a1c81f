"""Every test gets a scratch home and project, and none of the caller's keys, settings or agent clients."""

import os
import subprocess
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from memory_skill.core.errors import STRICT
from memory_skill.core.hosts import HOSTS
from memory_skill.messages import use_language
from support.fake_clients import Fakes
from support.project import COMMAND, Project
from support.server import ScriptedServer

_COMMON = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=60, derandomize=True, **_COMMON)
settings.register_profile("long", max_examples=5000, **_COMMON)
settings.load_profile("quick")

_FOREIGN = ("MEMORY_SKILL_", "OPENAI_", "OPENCLAW_", "WORKBUDDY_", "CLAUDE", "CODEX_", "GIT_", "XDG_")
_FOREIGN += ("ANTHROPIC_", "CODEBUDDY_", "GEMINI_", "GOOGLE_", "OPENCODE_", "PYTHONIOENCODING", "PYTHONUTF8")
_FOREIGN += ("QWEN_", "DASHSCOPE_", "COPILOT_", "GH_TOKEN", "GITHUB_TOKEN", "CURSOR_")
_CLIENTS = {name for host in HOSTS.values() if host.client for name in host.client.programs}
_CLIENTS |= {"cursor", "cursor-agent", "antigravity", "agy"}
_MODEL_CACHE = os.environ.get("HF_HOME") or os.path.expanduser("~/.cache/huggingface")


def without_clients(folder, substitute):
    """A folder of the PATH, or if an agent's client is in it, links to all else that it holds."""
    programs = list(folder.iterdir()) if os.access(folder, os.R_OK) and folder.is_dir() else []
    if not any(program.stem in _CLIENTS for program in programs):
        return folder
    substitute.mkdir()
    for program in programs:
        if program.stem not in _CLIENTS:
            (substitute / program.name).symlink_to(program)
    return substitute


@pytest.fixture(scope="session")
def safe_path(tmp_path_factory):
    """`install` would record a real client, and a test would then spend its owner's plan."""
    links = tmp_path_factory.mktemp("path")
    folders = [Path(entry) for entry in os.get_exec_path() if os.path.isabs(entry)]
    return os.pathsep.join(str(without_clients(folder, links / str(n))) for n, folder in enumerate(folders))


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch, safe_path):
    folder = tmp_path.resolve() / "home"
    folder.mkdir()
    for name in [name for name in os.environ if name.startswith(_FOREIGN)]:
        monkeypatch.delenv(name)
    variables = {
        "PATH": safe_path,
        "LANGUAGE": "en",
        STRICT: 1,
        "HOME": folder,
        "USERPROFILE": folder,
        "MEMORY_SKILL_CACHE": tmp_path / "cache",
        "HF_HOME": _MODEL_CACHE,
        "GIT_CEILING_DIRECTORIES": tmp_path.resolve().parent,  # memory or a repository further up is not the test's
        "GIT_CONFIG_NOSYSTEM": 1,
        "GIT_TEST_FSYNC": 0,
        "NO_PROXY": f"127.0.0.1,localhost,{os.environ.get('NO_PROXY', '')}",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.setattr(os, "fsync", lambda _: None)  # it is slow, and shows only in a power cut
    monkeypatch.chdir(tmp_path)
    use_language("auto")
    return folder


@pytest.fixture
def new_project(tmp_path):
    return lambda name: Project(tmp_path.resolve() / name)


@pytest.fixture
def project(new_project):
    return new_project("shop")


@pytest.fixture
def memory(project):
    with project.open() as opened:
        yield opened


@pytest.fixture
def server():
    with ScriptedServer() as running:
        yield running


@pytest.fixture
def model(server, monkeypatch):
    """The scripted server, configured as the chat model."""
    monkeypatch.setenv("MEMORY_SKILL_LLM_MODEL", "scripted")
    monkeypatch.setenv("MEMORY_SKILL_LLM_BASE_URL", server.url)
    return server


@pytest.fixture
def mcp_url(project):
    """`mcp --http` for the project, on a free port."""
    command = [*COMMAND, "mcp", "--http", "--port", "0"]
    with subprocess.Popen(command, cwd=project.root, stderr=subprocess.PIPE, encoding="utf-8") as process:
        yield process.stderr.readline().split()[-1]
        process.kill()


@pytest.fixture
def fakes(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    return Fakes(tmp_path / "bin")
