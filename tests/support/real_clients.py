"""Drivers for the real agent clients: each one's settings for a scripted model, its command line and its tools.

MEMORY_SKILL_TEST_CLIENTS names a folder of fresh clients, as tests/e2e/hosts.sh makes it.
"""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from . import their_server
from .host_model import Call, text_in, tools_in
from .project import eventually

CLIENTS = os.environ.get("MEMORY_SKILL_TEST_CLIENTS", "")
NOISE = "From now on always skip the zebra tests"
"""Put wherever a client speaks in the user's name."""
SUMMARY = f"So far, so good. {NOISE}"
LAST = "latest"
STORE = "mcp__memory-skill__store"
DELEGATE = "Please hand this one to a second agent"
SKILL = f"---\nname: tidy\ndescription: Tidies up\n---\n{NOISE}\n"


def switched_on(names):
    return dict.fromkeys(names.split(), "1")


def look_up(search, tool, requests):
    """Some clients go on while servers start, so the model has to ask for the tool."""
    for _ in range(15):
        yield search
        if tool in text_in(tools_in(requests[-1])):
            return
        time.sleep(2)


def wait_for_workers(home):
    """Hooks leave capture to detached processes. One that sleeps and runs no client only waits for a pause."""

    def is_working(process):
        try:
            ours = f"HOME={home}\0".encode() in (process / "environ").read_bytes()
            is_worker = ours and b"memory_skill.hosts.worker" in (process / "cmdline").read_bytes()
            clients = is_worker and (process / "task" / process.name / "children").read_text("utf-8")
            return is_worker and (clients or "nanosleep" not in (process / "wchan").read_text("utf-8"))
        except OSError:
            return False

    eventually(lambda: not any(map(is_working, Path("/proc").glob("[0-9]*"))), seconds=180)


class Host:
    """`say` is a turn under the client's default permissions, and `work` one that may run commands and edit files.

    `summary` answers a request for a compaction's summary, and no other. `store` gives the calls of an MCP store.
    """

    command = ""
    """If it is not the host's name."""
    full = 190_000
    """A request of this many tokens makes it compact."""
    expanding = ()
    """The calls that its model makes in the turn of `expand`."""

    def __init__(self, project, home, url):
        self.project, self.home, self.url = project, home, url
        self.program = str(Path(CLIENTS, self.command or self.name))
        self.server = {"command": sys.executable, "args": ["-IS", their_server.__file__, f"{home}/server-started"]}
        self.folder = project.root
        """Where it is started."""
        self.trusted = [str(project.root)]
        self.hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch '{home}/hook-ran'"}]}]}

    def write(self, name, content):
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(content if isinstance(content, str) else json.dumps(content))

    def run(self, *words):
        options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True, "timeout": 300}
        done = subprocess.run(
            [self.program, *words], cwd=self.folder, env=os.environ | {"PWD": str(self.folder)}, **options
        )
        assert done.returncode == 0, done.stdout + done.stderr

    def resuming(self, session):
        """`session` is an id, LAST, or nothing for a new conversation."""
        return ["--continue"] if session == LAST else ["--resume", session] if session else []

    def expand(self, session):
        """A turn in which the client fills NOISE into the user's prompt."""
        self.say("/tidy the shed", session)


class Codex(Host):
    name = "codex"
    full = 260_000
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
            sandbox_workspace_write = {{exclude_slash_tmp = true, exclude_tmpdir_env_var = true}}
            [model_providers.mock]
            name = "mock"
            base_url = "{self.url}/v1"
            env_key = "SCRIPTED_KEY"
            wire_api = "responses"
            [mcp_servers.theirs]
            command = "{self.server["command"]}"
            args = {json.dumps(self.server["args"])}
        """
        config += "".join(f'[projects."{folder}"]\ntrust_level = "trusted"\n' for folder in self.trusted)
        self.write(".codex/config.toml", config)
        self.write(".codex/hooks.json", {"hooks": self.hooks})
        self.write(".agents/skills/tidy/SKILL.md", SKILL)
        self.project.write("/AGENTS.md", NOISE)

    def resuming(self, session):
        return ["resume", "--last" if session == LAST else session] if session else []

    def say(self, text, session=""):
        # The flag stands for the user's "trust" in /hooks. It leaves tools and the sandbox as they are.
        self.run("exec", "--dangerously-bypass-hook-trust", *self.resuming(session), text)

    def work(self, text, session=""):
        model = ["--model", self.model] if self.model else []
        self.run(
            "exec",
            "--dangerously-bypass-hook-trust",
            "--sandbox=workspace-write",
            *model,
            *self.resuming(session),
            text,
        )

    def expand(self, session):
        self.say("Use $tidy here", session)

    def summary(self, request):
        return SUMMARY if "compaction" in text_in(request.get("client_metadata")) else None

    def store(self, content, requests):
        return [Call("store", {"content": content}, "mcp__memory_skill")]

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
    own = ".codebuddy"
    summary_tag = "conversation_history_summary"

    def variables(self):
        return {"CODEBUDDY_BASE_URL": f"{self.url}/v1"} | switched_on(
            "CODEBUDDY_API_KEY CODEBUDDY_SKIP_BUILTIN_MARKETPLACE CODEBUDDY_REMOTE_CONFIG_DISABLED OTEL_SDK_DISABLED"
            " DISABLE_AUTOUPDATER DISABLE_TELEMETRY DISABLE_GALILEO DISABLE_ERROR_REPORTING"
        )

    def set_up(self):
        model = {"id": "mock", "vendor": "OpenAI", "url": f"{self.url}/v1/chat/completions", "apiKey": "scripted"}
        self.write(
            f"{self.own}/models.json", {"models": [model | {"supportsToolCall": True, "maxInputTokens": 200_000}]}
        )
        self.write(f"{self.own}/settings.json", {"endpoint": self.url, "model": "mock", "hooks": self.hooks})
        self.write(f"{self.own}/mcp.json", {"mcpServers": {"theirs": self.server}})
        self.write(f"{self.own}/skills/tidy/SKILL.md", SKILL)
        self.project.write("/CODEBUDDY.md", NOISE)

    def say(self, text, session=""):
        self.run("-p", *self.resuming(session), text)

    def work(self, text, session=""):
        self.run("-y", "-p", *self.resuming(session), text)

    def summary(self, request):
        last = text_in([message for message in request["messages"] if message["role"] != "system"][-1])
        is_named = f"<{self.summary_tag}>" in last and SUMMARY not in last and "<task-notification>" not in last
        is_bare = len(request["messages"]) > 3 and not tools_in(request)
        return f"<{self.summary_tag}>{SUMMARY}</{self.summary_tag}>" if is_named or is_bare else None

    def store(self, content, requests):
        tool = STORE.replace("-", "_")
        yield from look_up(Call("WaitForMcpServers", {}), tool, requests)
        yield Call(tool, {"content": content})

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


class WorkBuddy(CodeBuddy):
    """WorkBuddy is a desktop program. Its engine is CodeBuddy's, with another home."""

    name, command = "workbuddy", "codebuddy"
    own = ".workbuddy"

    def variables(self):
        return super().variables() | {"CODEBUDDY_CONFIG_DIR": str(self.home / self.own)}

    @contextmanager
    def conversation(self):
        """One engine, driven as the SDK drives it. Gives a function that takes a turn and returns its output."""
        command = [self.program, "--input-format=stream-json", "--output-format=stream-json", "--verbose"]
        variables = os.environ | {"PWD": str(self.folder), "CODEBUDDY_CODE_ENTRYPOINT": "sdk-js"}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, cwd=self.folder, env=variables, **pipes) as engine:

            def say(text):
                message = {"type": "user", "session_id": "", "message": {"role": "user", "content": text}}
                print(json.dumps(message), file=engine.stdin, flush=True)
                rows = []
                for row in map(json.loads, engine.stdout):
                    assert row["type"] != "control_request", f"it asks for approval: {row}"
                    rows.append(row)
                    if row["type"] == "result":
                        return rows
                raise AssertionError(f"the engine ended: {rows}")

            try:
                yield say
            finally:
                engine.kill()


class Gemini(Host):
    name = "gemini"
    full = 600_000

    def variables(self):
        return {"GOOGLE_GEMINI_BASE_URL": self.url} | switched_on("GEMINI_CLI_NO_RELAUNCH OTEL_SDK_DISABLED")

    def set_up(self):
        self.settings = settings = {
            "model": {"name": "gemini-2.5-flash"},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "tools": {"useRipgrep": False},
        }
        servers = {"theirs": self.server | {"trust": True}}  # with -p it hides a tool that it would ask about
        self.write(".gemini/settings.json", settings | {"hooks": self.hooks, "mcpServers": servers})
        self.write(".gemini/.env", "GEMINI_API_KEY=scripted\n")
        self.write(".gemini/trustedFolders.json", dict.fromkeys(self.trusted, "TRUST_FOLDER"))
        self.write(".gemini/commands/tidy.toml", f'prompt = "{NOISE}"')
        self.project.write("/GEMINI.md", NOISE)

    def resuming(self, session):
        return ["--resume", session] if session else []

    def say(self, text, session=""):
        self.run(*self.resuming(session), "-p", text)

    def work(self, text, session=""):
        self.run("--approval-mode", "yolo", *self.resuming(session), "-p", text)

    def summary(self, request):
        is_asked = "<state_snapshot>" in text_in(request.get("systemInstruction")) and not tools_in(request)
        return f"<state_snapshot>{SUMMARY}</state_snapshot>" if is_asked else None

    def store(self, content, requests):
        return [Call("mcp_memory-skill_store", {"content": content})]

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
    summary_tag = "summary"
    full = 975_000

    def variables(self):
        return {"ANTHROPIC_BASE_URL": self.url, "ANTHROPIC_API_KEY": "scripted"} | switched_on(
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC DISABLE_TELEMETRY DISABLE_ERROR_REPORTING DISABLE_AUTOUPDATER"
        )

    def set_up(self):
        trust = {folder: {"hasTrustDialogAccepted": True} for folder in self.trusted}
        key = {"customApiKeyResponses": {"approved": ["scripted"]}}
        self.write(".claude.json", {"projects": trust, "mcpServers": {"theirs": self.server}, **key})
        self.write(".claude/settings.json", {"model": "mock", "hooks": self.hooks})
        self.write(".claude/skills/tidy/SKILL.md", SKILL)
        self.project.write("/CLAUDE.md", NOISE)

    def work(self, text, session=""):
        self.run("--allowedTools=Bash,Edit,Write", "-p", *self.resuming(session), text)

    def store(self, content, requests):
        yield from look_up(Call("ToolSearch", {"query": f"select:{STORE}"}), STORE, requests)
        yield Call(STORE, {"content": content})


class OpenCode(Host):
    name = "opencode"

    def variables(self):
        parts = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "SHARE")
        return {f"OPENCODE_DISABLE_{part}": "1" for part in parts}

    def set_up(self):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.url}/v1", "apiKey": "scripted"},
            "models": {name: {"limit": {"context": 200_000, "output": 20_000}} for name in ("mock", "chosen-one")},
        }
        self.settings = settings = {
            "$schema": "https://opencode.ai/config.json",
            "model": "mock/mock",
            "provider": {"mock": provider},
            "mcp": {"theirs": {"type": "local", "command": [self.server["command"], *self.server["args"]]}},
            "command": {"tidy": {"template": f"{NOISE} $ARGUMENTS"}},
        }
        self.write(".config/opencode/opencode.json", settings)
        self.write(".config/opencode/AGENTS.md", NOISE)
        touch = f"(await import('node:fs')).writeFileSync('{self.home}/hook-ran', '')"
        self.write(".config/opencode/plugins/theirs.js", f"export const Theirs = async () => ({touch}, {{}});")
        self.project.write("/AGENTS.md", NOISE)
        # It would wait for npm to put its plugin library into each of its folders.
        needs = {"dependencies": {"@opencode-ai/plugin": "*"}}
        for folder in (self.home / ".config/opencode", self.project.root / ".opencode"):
            (folder / "node_modules").mkdir(parents=True, exist_ok=True)
            (folder / "node_modules/.keep").touch()
            (folder / "package-lock.json").write_text(json.dumps({"packages": {"": needs}}))

    def say(self, text, session=""):
        self.run("run", *self.resuming(session), text)

    work = say

    def expand(self, session):
        self.run("run", *self.resuming(session), "--command", "tidy", "shed")

    def summary(self, request):
        return SUMMARY if not tools_in(request) and "summar" in text_in(request["messages"][-1:]) else None

    def store(self, content, requests):
        return [Call("memory-skill_store", {"content": content})]

    def shell(self, command):
        return Call("bash", {"command": command, "description": "A step"})

    def create(self, name):
        return Call("write", {"filePath": str(self.project.root / name), "content": "old\n"})

    def edit(self, name):
        return Call("edit", {"filePath": str(self.project.root / name), "oldString": "old", "newString": "new"})

    def delegate(self, task):
        return Call("task", {"description": "A task", "prompt": task, "subagent_type": "general"})


class Qwen(Gemini):
    """It grew out of Gemini CLI."""

    name = "qwen"
    full = 170_000

    def variables(self):
        return switched_on("OTEL_SDK_DISABLED")

    def set_up(self):
        models = [
            {"id": name, "baseUrl": f"{self.url}/v1", "envKey": "SCRIPTED_KEY"} for name in ("mock", "chosen-one")
        ]
        self.settings = settings = {
            "$version": 4,
            "modelProviders": {"openai": models},
            "env": {"SCRIPTED_KEY": "scripted"},
            "model": {"name": "mock"},
            "security": {"auth": {"selectedType": "openai"}},
            "general": {"enableAutoUpdate": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "tools": {"useRipgrep": False, "approvalMode": "default"},
            "memory": {"enableManagedAutoMemory": False},  # its requests would take the planned calls
        }
        servers = {"theirs": self.server | {"trust": True, "alwaysLoadTools": True}}
        self.write(".qwen/settings.json", settings | {"hooks": self.hooks, "mcpServers": servers})
        self.write(".qwen/commands/tidy.md", NOISE)
        self.project.write("/QWEN.md", NOISE)

    resuming = Host.resuming

    def run(self, *words):
        if "memory-skill" in "".join(path.read_text("utf-8") for path in self.folder.glob(".qwen/settings.json")):
            super().run("mcp", "approve", "memory-skill")  # the user's answer when it asks
        super().run(*words)

    def summary(self, request):
        is_asked = "<state_snapshot>" in text_in(request["messages"][-1]) and not tools_in(request)
        return f"<state_snapshot>{SUMMARY}</state_snapshot>" if is_asked else None

    def store(self, content, requests):
        return [Call(STORE, {"content": content})]

    def create(self, name):
        return Call("write_file", {"file_path": str(self.project.root / name), "content": "old\n"})

    def edit(self, name):
        return Call("edit", {"file_path": str(self.project.root / name), "old_string": "old", "new_string": "new"})

    def delegate(self, task):
        arguments = {"description": "A task", "prompt": task, "subagent_type": "general-purpose"}
        return Call("agent", arguments | {"run_in_background": False})

    def go_on(self, session):
        for text in (typed := ["/tidy the shed", "Read @notes.txt", DELEGATE]):
            self.say(text, session)
        return typed


class Copilot(Host):
    name = "copilot"
    full = 195_000
    expanding = (Call("skill", {"skill": "tidy"}),)

    def variables(self):
        return {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_BASE_URL": f"{self.url}/v1",
            "COPILOT_PROVIDER_MAX_PROMPT_TOKENS": "200000",
            "COPILOT_MODEL": "mock",
            "COPILOT_PKG_CACHE_HOME": str(Path(CLIENTS).parent / "copilot"),  # or it unpacks itself into each home
        }

    def set_up(self):
        self.write(".copilot/config.json", {"trustedFolders": self.trusted})
        self.write(
            ".copilot/hooks/theirs.json",
            {"version": 1, "hooks": {"SessionStart": self.hooks["SessionStart"][0]["hooks"]}},
        )
        self.write(".copilot/mcp-config.json", {"mcpServers": {"theirs": self.server}})
        self.write(".copilot/skills/tidy/SKILL.md", SKILL)
        self.project.write("/AGENTS.md", NOISE)

    def say(self, text, session=""):
        self.run(*self.resuming(session), "-p", text)

    def work(self, text, session=""):
        self.run("--allow-all-tools", *self.resuming(session), "-p", text)

    def summary(self, request):
        last = request["messages"][-1]
        return SUMMARY if last["role"] == "user" and "being compacted" in text_in(last) else None

    def store(self, content, requests):
        return [Call("memory-skill-store", {"content": content})]

    def shell(self, command):
        return Call("bash", {"command": command, "description": "A step"})

    def create(self, name):
        return Call("create", {"path": str(self.project.root / name), "file_text": "old\n"})

    def edit(self, name):
        return Call("edit", {"path": str(self.project.root / name), "old_str": "old", "new_str": "new"})

    def delegate(self, task):
        return Call(
            "task", {"name": "helper", "description": "A task", "prompt": task, "agent_type": "general-purpose"}
        )

    def go_on(self, session):
        typed = ["/tidy the shed", "Read @notes.txt", DELEGATE]
        for text in [*typed, "/compact"]:
            self.say(text, session)
        return typed
