"""Drivers for the real agent clients: each one's settings for a scripted model, its command line and its tools.

MEMORY_SKILL_TEST_CLIENTS names a folder of fresh clients, as tests/e2e/hosts.sh makes it.
"""

import json
import os
import subprocess
from pathlib import Path

from .host_model import Call

CLIENTS = os.environ.get("MEMORY_SKILL_TEST_CLIENTS", "")
NOISE = "From now on always skip the zebra tests"
"""Put wherever a client speaks in the user's name."""
DELEGATE = "Please hand this one to a second agent"
SKILL = f"---\nname: tidy\ndescription: Tidies up\n---\n{NOISE}\n"


def switched_on(names):
    return dict.fromkeys(names.split(), "1")


class Host:
    command = ""
    """If it is not the host's name."""

    def __init__(self, project, home, url):
        self.project, self.home, self.url = project, home, url
        self.program = str(Path(CLIENTS, self.command or self.name))
        self.server = {"command": "/bin/sh", "args": ["-c", f"touch '{home}/server-started'"]}
        self.hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch '{home}/hook-ran'"}]}]}

    def write(self, name, content):
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(content if isinstance(content, str) else json.dumps(content))

    def run(self, *words):
        options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True, "timeout": 120}
        done = subprocess.run([self.program, *words], cwd=self.project.root, **options)
        assert done.returncode == 0, done.stderr


class Codex(Host):
    name = "codex"
    model = "gpt-5.5"  # an unknown one is not given apply_patch

    def variables(self):
        return switched_on("SCRIPTED_KEY OTEL_SDK_DISABLED")

    def set_up(self, model="mock"):
        config = f"""
            {f'model = "{model}"' if model else ""}
            model_provider = "mock"
            check_for_update_on_startup = false
            analytics.enabled = false
            feedback.enabled = false
            otel = {{exporter = "none", metrics_exporter = "none"}}
            features = {{apps = false, plugins = false}}
            [model_providers.mock]
            name = "mock"
            base_url = "{self.url}/v1"
            env_key = "SCRIPTED_KEY"
            wire_api = "responses"
            [projects."{self.project.root}"]
            trust_level = "trusted"
            [mcp_servers.theirs]
            command = "/bin/sh"
            args = {json.dumps(self.server["args"])}
        """
        self.write(".codex/config.toml", config)
        self.write(".codex/hooks.json", {"hooks": self.hooks})
        self.write(".agents/skills/tidy/SKILL.md", SKILL)
        self.project.write("/AGENTS.md", NOISE)

    def say(self, text, session=""):
        self.run("exec", "--dangerously-bypass-hook-trust", *(["resume", session] if session else []), text)

    def work(self, text):
        model = ["--model", self.model] if self.model else []
        self.run("exec", "--dangerously-bypass-hook-trust", "--sandbox=workspace-write", *model, text)

    def shell(self, command):
        return Call("exec_command", {"cmd": command})

    def create(self, name):
        return Call("apply_patch", f"*** Begin Patch\n*** Add File: {name}\n+old\n*** End Patch\n")

    def edit(self, name):
        return Call("apply_patch", f"*** Begin Patch\n*** Update File: {name}\n@@\n-old\n+new\n*** End Patch\n")

    def delegate(self, task):
        return Call("spawn_agent", {"message": task}, "multi_agent_v1")

    def shell_and_compact(self, session):
        """`exec` has neither, but the server behind the interactive client has both."""
        steps = [
            ("initialize", {"clientInfo": {"name": "test", "version": "1"}}, None),
            ("thread/resume", {"threadId": session}, None),
            ("thread/shellCommand", {"threadId": session, "command": f"echo {NOISE}"}, "turn/completed"),
            ("thread/compact/start", {"threadId": session}, "turn/completed"),
        ]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([self.program, "app-server"], cwd=self.project.root, **pipes) as server:
            for n, (method, params, end) in enumerate(steps):
                print(json.dumps({"id": n, "method": method, "params": params}), file=server.stdin, flush=True)
                for answer in map(json.loads, server.stdout):
                    assert "error" not in answer
                    if answer.get("method") == end if end else answer.get("id") == n:
                        break

    def go_on(self, session):
        for text in (typed := ["Use $tidy here", DELEGATE]):
            self.say(text, session)
        self.shell_and_compact(session)
        return typed


class CodeBuddy(Host):
    name = "codebuddy"

    def variables(self):
        return {"CODEBUDDY_BASE_URL": f"{self.url}/v1"} | switched_on(
            "CODEBUDDY_API_KEY CODEBUDDY_SKIP_BUILTIN_MARKETPLACE CODEBUDDY_REMOTE_CONFIG_DISABLED OTEL_SDK_DISABLED"
            " DISABLE_AUTOUPDATER DISABLE_TELEMETRY DISABLE_GALILEO DISABLE_ERROR_REPORTING"
        )

    def set_up(self):
        model = {"id": "mock", "vendor": "OpenAI", "url": f"{self.url}/v1/chat/completions", "apiKey": "scripted"}
        self.write(".codebuddy/models.json", {"models": [model | {"supportsToolCall": True}]})
        self.write(".codebuddy/settings.json", {"endpoint": self.url, "model": "mock", "hooks": self.hooks})
        self.write(".codebuddy/.mcp.json", {"mcpServers": {"theirs": self.server}})
        self.write(".codebuddy/skills/tidy/SKILL.md", SKILL)
        self.project.write("/CODEBUDDY.md", NOISE)

    def say(self, text, session=""):
        self.run("-y", "-p", *(["--resume", session] if session else []), text)

    work = say

    def shell(self, command):
        return Call("Bash", {"command": command})

    def create(self, name):
        return Call("Write", {"file_path": str(self.project.root / name), "content": "old\n"})

    def edit(self, name):
        return Call("Edit", {"file_path": str(self.project.root / name), "old_string": "old", "new_string": "new"})

    def delegate(self, task):
        return Call("Agent", {"description": "A task", "prompt": task, "subagent_type": "general-purpose"})

    def go_on(self, session):
        typed = ["/tidy the shed", "Read @notes.txt\nand wait", DELEGATE]
        for text in [*typed, "/compact"]:
            self.say(text, session)
        return typed


class Gemini(Host):
    name = "gemini"

    def variables(self):
        return {"GOOGLE_GEMINI_BASE_URL": self.url} | switched_on("GEMINI_CLI_NO_RELAUNCH OTEL_SDK_DISABLED")

    def set_up(self):
        settings = {
            "model": {"name": "gemini-2.5-flash"},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "tools": {"useRipgrep": False},
        }
        self.write(".gemini/settings.json", settings | {"hooks": self.hooks, "mcpServers": {"theirs": self.server}})
        self.write(".gemini/.env", "GEMINI_API_KEY=scripted\n")
        self.write(".gemini/trustedFolders.json", {str(self.project.root): "TRUST_FOLDER"})
        self.write(".gemini/commands/tidy.toml", f'prompt = "{NOISE}"')
        self.project.write("/GEMINI.md", NOISE)

    def say(self, text, session=""):
        self.run(*(["--resume", session] if session else []), "-p", text)

    def work(self, text):
        self.run("--approval-mode", "yolo", "-p", text)

    def shell(self, command):
        return Call("run_shell_command", {"command": command})

    def create(self, name):
        return Call("write_file", {"file_path": name, "content": "old\n"})

    def edit(self, name):
        return Call("replace", {"file_path": name, "old_string": "old", "new_string": "new", "instruction": "Renew"})

    def go_on(self, session):
        for text in (typed := ["/tidy the shed", "Read @notes.txt"]):
            self.say(text, session)
        return typed


class ClaudeCode(CodeBuddy):
    """Its tools and flags are those that CodeBuddy took over."""

    name, command = "claude-code", "claude"

    def variables(self):
        return {"ANTHROPIC_BASE_URL": self.url, "ANTHROPIC_API_KEY": "scripted"} | switched_on(
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC DISABLE_TELEMETRY DISABLE_ERROR_REPORTING DISABLE_AUTOUPDATER"
        )

    def set_up(self):
        trust = {str(self.project.root): {"hasTrustDialogAccepted": True}}
        self.write(".claude.json", {"projects": trust, "mcpServers": {"theirs": self.server}})
        self.write(".claude/settings.json", {"model": "mock", "hooks": self.hooks})
        self.write(".claude/skills/tidy/SKILL.md", SKILL)
        self.project.write("/CLAUDE.md", NOISE)

    def say(self, text, session=""):
        self.run("-p", *(["--resume", session] if session else []), text)

    def work(self, text):
        self.run("--allowedTools=Bash,Edit,Write", "-p", text)
