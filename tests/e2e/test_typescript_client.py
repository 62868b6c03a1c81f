"""The TypeScript MCP SDK, installed from npm into a scratch folder."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from memory_skill.mcp import tokens
from memory_skill.toolset import TOOLS
from support.project import COMMAND

pytestmark = pytest.mark.e2e

# npm finds its registry through the real home.
ENVIRONMENT = dict(os.environ)


def test_it_lists_and_calls_the_tools(program, project, mcp_url, tmp_path):
    install = [program("npm"), "install", "--ignore-scripts", "--prefix", tmp_path, "@modelcontextprotocol/sdk@1"]
    subprocess.run(install, env=ENVIRONMENT, check=True)
    script = shutil.copy(Path(__file__).with_name("client.mjs"), tmp_path)
    command = [program("node"), script, mcp_url, tokens.read_all()[0].token, *COMMAND, "mcp", "--root", project.root]
    lines = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout.splitlines()
    assert lines == [f"{len(TOOLS)} {status} 缓存层改用Redis" for status in ("stored", "duplicate")]
