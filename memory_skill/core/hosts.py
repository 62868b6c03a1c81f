"""One record for each agent host. Installers, hooks and the search for memory folders all read these."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ..messages import N_

# The moments at which a hook runs.
START, PROMPT, TURN_END, FLUSH = "start", "prompt", "turn_end", "flush"
BEFORE_CALL, AFTER_CALL, SUB_AGENT = "before_call", "after_call", "sub_agent"
WITH_RESULT = "with_result"
"""After a tool call, in a host that cannot add context before one."""
TO_HOLD = "to_hold"
"""Before a tool call, in such a host. It can still deny the call."""
MAY_HOLD = (BEFORE_CALL, TO_HOLD)
AT_A_CALL = (*MAY_HOLD, AFTER_CALL, WITH_RESULT)

_EVENTS = (
    ("SessionStart", START),
    ("UserPromptSubmit", PROMPT),
    ("Stop", TURN_END),
    ("PreCompact", FLUSH),
    ("SessionEnd", FLUSH),
)
_EARLY_EVENTS = (("PreToolUse", BEFORE_CALL), ("SubagentStart", SUB_AGENT))
"""CodeBuddy fires these too, but drops what a hook adds."""

HOOK_TOOL = "hook"
"""The MCP tool to which a host sends events. It is not listed, so no model is offered it."""

NO_LIMIT = 1_000_000
Places = tuple[str, str]
"""In the project, and for the user. `~` is the home folder, `@` the host's own, `^` its own only if moved."""


class Client(NamedTuple):
    """How a host's own program answers one request on standard input: no hooks, tools, MCP or saved session."""

    programs: tuple[str, ...]
    arguments: tuple[str, ...]
    """Here and in `variables`, `{name}` is filled in by `models/host_client.py`."""
    variables: Mapping[str, str] = {}
    session_variables: tuple[str, ...] = ()
    """Patterns for those that tie a child process to the running session or its project."""
    kept_settings: tuple[str, ...] = ()
    """The user's settings that are passed on when the rest are shut out."""
    empty_files: tuple[str, ...] = ()
    """Files that it looks for from its folder upwards. It is given empty ones, so that it finds nobody else's."""
    added_chars: int = 0
    """What it adds to each request, besides the user's global instructions."""


class Host(NamedTuple):
    name: str
    home: str
    next_step: str
    """What the user must do after `install`."""
    home_variable: str = ""
    parent_variable: str = ""
    """Names the folder that its home is in."""
    project_variable: str = ""
    """Names the folder in which it was started, where an event's `cwd` follows `cd`."""
    signs: tuple[str, ...] = (".",)
    """What in its home shows that it is on this machine."""

    # How it is connected.
    uses_plugin: bool = False
    hooks: Places = ("", "")
    """A settings file, or for a host with no command hooks the script that calls ours and adds the MCP server."""
    skills: Places = ("", "")
    mcp: Places = ("", "")
    mcp_key: str = "mcpServers"
    mcp_fallbacks: tuple[str, ...] = ()
    """It reads only the first of its files that exists."""
    mcp_by_project: bool = False
    """The user's file has a section for each project."""
    defers_tools: bool = False
    """Unless a server says otherwise, its tools are called through one general tool, which needs approval itself."""
    mcp_settings: Mapping[str, int] = {}
    """Set beside the servers, unless the user has."""
    approves_in: str = "permissions"
    """Where a tool is allowed: the hooks' file's `permissions`, the `server` entry, or a `policy` file."""
    looks_upward: bool = False
    """Started in a subfolder, it still finds the project's settings."""
    hook_seconds: Mapping[str, int] = {}
    """For the events whose time it limits."""
    ticks_per_second: int = 1
    """The unit of a hook's timeout."""
    events: tuple[tuple[str, str], ...] = (*_EVENTS, ("PreToolUse", TO_HOLD), ("PostToolUse", WITH_RESULT))
    served: Mapping[str, str] = {}
    """The moments that it sends to our MCP server, each with the event's own fields. A call is not held there, since
    the host runs it if the server is down."""
    hides_environment: bool = False
    """It gives an MCP server only the variables that the server's entry names."""
    shells: tuple[str, ...] = ("Bash", "PowerShell")
    editors: tuple[str, ...] = ("Edit", "MultiEdit", "Write", "NotebookEdit")
    readers: tuple[str, ...] = ("Read", "Grep")
    """Its tools that run commands, those that edit files, and those that read them."""
    mcp_tools: str = "mcp__.*"
    """A pattern for the names of its MCP tools."""
    denies_by_decision: bool = False
    """A hook denies a call with `decision`, and not in the way of Claude Code."""
    injects_output: bool = False
    """Unless told not to, it gives the model all that a hook prints, even `{}`."""
    longest_context: int = NO_LIMIT
    """Past this many characters it cuts a hook's text, or moves it to a file."""
    uncapped: Mapping[str, int] = {}
    """A hook's settings that lift that limit."""
    escapes_context: bool = False
    """It turns < and > in a hook's text into entities."""
    false_alarm: str = ""
    """An event that announces a compaction before every model call."""
    compaction_mark: bytes = b""
    """What its transcript gains by a compaction, if no event follows one."""
    late_brief_variable: str = ""
    """Set by a host that would put the start's text in front of the prompt, and then take both for its own."""
    client: Client | None = None
    asks_agent: bool = False
    """It has no client, so its agent is asked to judge at the end of a turn."""

    instructions: str = ""
    """The file in a project's root in which people write their standing orders to it."""

    # Its transcripts.
    transcripts: tuple[str, ...] = ()
    """Patterns below its home."""
    folder_named_in: str = ""
    """The file, relative to a transcript's folder, that names the working folder if the rows do not."""
    own_notes: tuple[str, ...] = ()
    """The starts of messages that it writes in the user's or the assistant's name, with no mark."""
    expands_prompt: bool = False
    """Its hooks get the prompt with files and commands filled in, so only the transcript says what was typed."""

    # The memory that it keeps itself, if any.
    folder: str = ""
    """Holds `memory/`, with MEMORY.md in it. With `.`, MEMORY.md stands beside `memory/` in the project's root."""
    rank: int = 9
    """Where a project has several hosts' folders, the lowest is written to."""
    long_term_budget: int = 8000
    """Past this many characters it cuts or rewrites MEMORY.md."""
    injects: tuple[str, ...] = ()
    """The project's files that it puts into the context itself."""
    injects_global: bool = False
    deletes_old_logs: bool = False


_CODEBUDDY_CLIENT = Client(
    ("codebuddy", "cbc"),
    (
        *"-p --setting-sources none --settings {kept_settings} --strict-mcp-config --no-session-persistence".split(),
        *("--system-prompt", "{role}", "--tools", ""),
    ),
    # Its traces would keep the request, and its memory and CODEBUDDY.md would be sent with it.
    variables={
        f"CODEBUDDY_DISABLE_{part}": "1"
        for part in ("TRACE_COLLECTOR", "FILE_LOGS", "AUTO_MEMORY", "SYSTEM_REMINDER_MD", "SHELL_SNAPSHOT", "IDE")
    },
    session_variables=(
        *(f"CODEBUDDY_{name}" for name in "SESSION_* CONVERSATION_* ROOT_* PROJECT_DIR SERVICE_PROXY_URL".split()),
        "BAGGAGE",
    ),
    kept_settings=("model", "endpoint", "env", "apiKeyHelper"),
    added_chars=200,
)
_CLAUDE_CLIENT = Client(
    ("claude",),
    (*"-p --safe-mode --strict-mcp-config --no-session-persistence --system-prompt {role} --tools".split(), ""),
    session_variables=(
        *("CLAUDECODE", "CLAUDE_PROJECT_DIR", "CLAUDE_SESSION_ID", "CLAUDE_ENV_FILE", "CLAUDE_PLUGIN_*"),
        *(f"CLAUDE_CODE_{name}" for name in ("ENTRYPOINT", "SSE_PORT", "SESSION_ID", "CHILD_SESSION")),
    ),
    added_chars=1300,
)
_CODEX_FEATURES = (
    "hooks apps plugins memories goals multi_agent multi_agent_v2 shell_tool unified_exec shell_snapshot view_image"
    " sleep_tool image_generation browser_use computer_use tool_suggest code_mode code_mode_only code_mode_host"
    " current_time_reminder send_message_to_user_async request_permissions_tool unbounded_connection_retries"
)
_CODEX_SETTINGS = (
    "mcp_servers={servers_off} model_catalog_json={catalog} model_instructions_file={role_file} notify=[]"
    " model_reasoning_effort=low web_search=disabled agents.enabled=false skills.include_instructions=false"
    " tools.update_plan.enabled=false tools.experimental_request_user_input.enabled=false"
    " include_environment_context=false include_permissions_instructions=false"
    " include_collaboration_mode_instructions=false"
)
_CODEX_CLIENT = Client(
    ("codex",),
    (
        *"exec --ephemeral --skip-git-repo-check --sandbox read-only".split(),
        # Unlike --disable, this form is no error for a feature that another version lacks.
        *(f"--config=features.{name}=false" for name in _CODEX_FEATURES.split()),
        *(f"--config={setting}" for setting in _CODEX_SETTINGS.split()),
        "-",
    ),
    session_variables=("CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_TOOL_CALL_*", "CODEX_ROLLOUT_TRACE_ROOT"),
    added_chars=300,
)
_GEMINI_CLIENT = Client(
    ("gemini",),
    tuple("--skip-trust --policy {deny_tools} --extensions none --allowed-mcp-server-names none".split()),
    variables={"GEMINI_CLI_HOME": "{bare_home}", "GEMINI_SYSTEM_MD": "{role_file}", "NO_BROWSER": "1"},
    session_variables=tuple(f"GEMINI_{name}" for name in "CLI CLI_IDE_* SESSION_ID PROJECT_DIR PLANS_DIR CWD".split()),
    kept_settings=("model", "security", "privacy", "general", "admin"),
    empty_files=(".env",),
    added_chars=700,
)
_OPENCODE_CLIENT = Client(
    ("opencode",),
    tuple("run --pure --agent memory-skill --title memory-skill".split()),  # a title saves the call that makes one
    variables={
        "XDG_CONFIG_HOME": "{bare_config}",
        "OPENCODE_DB": ":memory:",
        **{
            f"OPENCODE_DISABLE_{part}": "1"
            for part in ("PROJECT_CONFIG", "CLAUDE_CODE", "EXTERNAL_SKILLS", "AUTOUPDATE", "AUTOCOMPACT")
        },
    },
    session_variables=(
        "OPENCODE",
        *(f"OPENCODE_{name}" for name in "PID CLIENT CONFIG* PERMISSION AUTO_SHARE WORKSPACE_ID".split()),
    ),
    added_chars=500,
)

WORKBUDDY = Host(
    "workbuddy",
    "~/.workbuddy",
    N_("Restart WorkBuddy, and choose Trust for the memory-skill MCP server."),
    home_variable="WORKBUDDY_CONFIG_DIR",
    signs=("projects", "memory", "skills", "settings.json", "mcp.json", "SOUL.md"),  # we make that home too
    project_variable="CODEBUDDY_PROJECT_DIR",
    hooks=(".codebuddy/settings.local.json", "@/settings.json"),
    skills=("@/skills", "@/skills"),
    mcp=("@/mcp.json", "@/mcp.json"),
    defers_tools=True,
    asks_agent=True,
    transcripts=("projects/*/*.jsonl",),
    folder=".workbuddy",
    rank=1,
    injects=(".workbuddy/memory/MEMORY.md",),
    injects_global=True,
    deletes_old_logs=True,
)
CODEBUDDY = Host(
    "codebuddy",
    "~/.codebuddy",
    N_("Restart CodeBuddy, and confirm the hooks in /hooks."),
    home_variable="CODEBUDDY_CONFIG_DIR",
    project_variable="CODEBUDDY_PROJECT_DIR",
    hooks=(".codebuddy/settings.local.json", "@/settings.json"),
    skills=(".codebuddy/skills", "@/skills"),
    mcp=("@/.mcp.json", "@/.mcp.json"),
    defers_tools=True,
    mcp_fallbacks=("@/mcp.json", "^/.codebuddy.json"),
    injects_output=True,
    client=_CODEBUDDY_CLIENT,
    instructions="CODEBUDDY.md",
    transcripts=("projects/*/*.jsonl",),
    folder=".codebuddy",
    rank=2,
)
CLAUDE_CODE = Host(
    "claude-code",
    "~/.claude",
    N_("Restart Claude Code."),
    home_variable="CLAUDE_CONFIG_DIR",
    project_variable="CLAUDE_PROJECT_DIR",
    hooks=(".claude/settings.local.json", "@/settings.json"),
    skills=(".claude/skills", "@/skills"),
    mcp=("^/.claude.json", "^/.claude.json"),
    mcp_by_project=True,
    looks_upward=True,
    events=(*_EVENTS, *_EARLY_EVENTS, ("PostToolUseFailure", AFTER_CALL)),
    served={PROMPT: "prompt agent_id", AFTER_CALL: "tool_name tool_input error is_interrupt agent_id"},
    longest_context=9500,
    client=_CLAUDE_CLIENT,
    instructions="CLAUDE.md",
    transcripts=("projects/*/*.jsonl",),
    own_notes=(
        "<task-notification>",
        "Caveat: The messages below",
        "This session is being continued",
        "Stop hook feedback",
    ),
    folder=".claude",
    rank=3,
    long_term_budget=20_000,
)
CODEX = Host(
    "codex",
    "~/.codex",
    N_("Restart Codex, and trust the hooks in /hooks."),
    home_variable="CODEX_HOME",
    hooks=(".codex/hooks.json", "@/hooks.json"),
    skills=(".agents/skills", "~/.agents/skills"),
    mcp=(".codex/config.toml", "@/config.toml"),
    mcp_key="mcp_servers",
    # By default it waits one second for a server. The odd figure tells `uninstall` that this is ours.
    mcp_settings={"mcp_optional_startup_grace_ms": 30_001},
    approves_in="server",
    looks_upward=True,
    hook_seconds={"SessionEnd": 3},
    events=(*_EVENTS, *_EARLY_EVENTS, ("PostToolUse", AFTER_CALL)),
    # It drops a hook that names a field which the event lacks, as most lack `agent_id`.
    served={PROMPT: "prompt model", AFTER_CALL: "tool_name tool_input tool_use_id tool_response model"},
    hides_environment=True,
    shells=("Bash",),
    editors=("apply_patch",),
    readers=(),
    longest_context=3200,  # about 2,500 tokens of Chinese
    uncapped={"additionalContextLimit": 0},
    client=_CODEX_CLIENT,
    instructions="AGENTS.md",
    transcripts=("sessions/**/*.jsonl", "archived_sessions/**/*.jsonl"),
)
GEMINI = Host(
    "gemini",
    "~/.gemini",
    N_("Restart Gemini CLI, and trust this folder when it asks."),
    parent_variable="GEMINI_CLI_HOME",
    hooks=(".gemini/settings.json", "@/settings.json"),
    skills=(".gemini/skills", "@/skills"),
    mcp=(".gemini/settings.json", "@/settings.json"),
    approves_in="policy",
    ticks_per_second=1000,
    escapes_context=True,
    false_alarm="PreCompress",
    late_brief_variable="GEMINI_SESSION_ID",
    compaction_mark=b'"Got it. Thanks for the additional context!"',
    events=(
        ("SessionStart", START),
        ("BeforeAgent", PROMPT),
        ("AfterAgent", TURN_END),
        ("PreCompress", FLUSH),
        ("SessionEnd", FLUSH),
        ("BeforeTool", TO_HOLD),
        ("AfterTool", WITH_RESULT),
    ),
    shells=("run_shell_command",),
    editors=("replace", "write_file"),
    readers=("read_file", "read_many_files", "grep_search", "search_file_content"),
    mcp_tools="mcp_.*",
    denies_by_decision=True,
    client=_GEMINI_CLIENT,
    instructions="GEMINI.md",
    transcripts=("tmp/*/chats/session-*.json*",),
    folder_named_in="../.project_root",
    own_notes=("System: Potential loop", "I ran the following shell command:\n", "Got it. Thanks for the additional"),
    expands_prompt=True,
)
OPENCODE = Host(
    "opencode",
    "~/.config/opencode",
    N_("Restart OpenCode."),
    home_variable="OPENCODE_CONFIG_DIR",
    parent_variable="XDG_CONFIG_HOME",
    hooks=(".opencode/plugins/memory-skill.js", "@/plugins/memory-skill.js"),
    skills=(".opencode/skills", "@/skills"),
    looks_upward=True,
    events=(*_EVENTS, ("SubagentStart", SUB_AGENT), ("PreToolUse", TO_HOLD), ("PostToolUse", WITH_RESULT)),
    shells=("bash",),
    editors=("edit", "write", "apply_patch"),
    readers=("read", "grep"),
    client=_OPENCODE_CLIENT,
    instructions="AGENTS.md",
)
OPENCLAW = Host(
    "openclaw",
    "~/.openclaw",
    N_("Restart the gateway: `openclaw gateway restart`."),
    home_variable="OPENCLAW_STATE_DIR",
    uses_plugin=True,
    shells=("exec",),
    editors=("edit", "write", "apply_patch"),
    readers=("read",),
    instructions="AGENTS.md",
    folder=".",
    rank=4,
    long_term_budget=20_000,
    injects=("MEMORY.md", "SOUL.md", "IDENTITY.md", "USER.md"),
)

HOSTS = {host.name: host for host in (WORKBUDDY, CODEBUDDY, CLAUDE_CODE, CODEX, GEMINI, OPENCODE, OPENCLAW)}
_MOMENTS = dict(event for host in HOSTS.values() for event in host.events)
INSTRUCTION_FILES = tuple(sorted({host.instructions for host in HOSTS.values() if host.instructions}))


def moment_of(host: Host | None, event: str) -> str | None:
    """The moment that an event stands for. One name may be a different moment in another host."""
    return dict(host.events if host else ()).get(event) or _MOMENTS.get(event)


def host_home(host: Host) -> Path:
    parent = os.environ.get(host.parent_variable)
    usual = Path(parent, Path(host.home).name) if parent else host.home
    return Path(os.environ.get(host.home_variable) or usual).expanduser()
