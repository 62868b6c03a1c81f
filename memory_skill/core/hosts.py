"""One record for each agent host. Installers, hooks and the search for memory folders all read these."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ..messages import N_
from . import clients

# The moments at which a hook runs.
START, PROMPT, TURN_END, FLUSH = "start", "prompt", "turn_end", "flush"
BEFORE_CALL, AFTER_CALL, SUB_AGENT = "before_call", "after_call", "sub_agent"
WITH_RESULT = "with_result"
"""After a tool call, in a host that cannot add context before one."""
TO_HOLD = "to_hold"
"""Before a tool call, in such a host. It can still deny the call."""
MAY_HOLD = (BEFORE_CALL, TO_HOLD)
AT_A_CALL = (*MAY_HOLD, AFTER_CALL, WITH_RESULT)
_ALL_MOMENTS = (START, PROMPT, TURN_END, FLUSH, SUB_AGENT, *AT_A_CALL)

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
    server_entry: Mapping[str, object] = {}
    """Set in our server's entry, unless the user has."""
    server_arguments: tuple[str, ...] = ()
    mcp_settings: Mapping[str, int] = {}
    """Set beside the servers, unless the user has."""
    approves_in: str = "permissions"
    """Where a tool is allowed: the hooks' file's `permissions`, the `server` entry, a `policy` file, a file of
    `locations`, or nowhere."""
    hooks_key: str = "hooks"
    new_hooks_file: Mapping[str, int] = {}
    """What a file of hooks starts with."""
    ungrouped: tuple[str, ...] = ()
    """The moments whose hooks stand in the event's list themselves, and not in a group with a matcher."""
    names_events: bool = True
    """Its events say which they are. Otherwise the hook's command does."""
    looks_upward: bool = False
    """Started in a subfolder, it still finds the project's settings."""
    skips_changed_hooks: bool = False
    """It runs a hook whose command has changed only once the user trusts it again."""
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
    recalls_late: bool = False
    """A hook cannot add to a prompt, so what the prompt needs comes with the result of the turn's first call."""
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
    client: clients.Client | None = None
    asks_agent: bool = False
    """It has no client, so its agent is asked to judge at the end of a turn."""

    instructions: str = ""
    """The file in a project's root in which people write their standing orders to it."""

    # Its transcripts.
    transcripts: tuple[str, ...] = ()
    """Patterns below its home."""
    folder_named_in: str = ""
    """The file, relative to a transcript's folder, that names the working folder if the rows do not."""
    files_by_project: bool = False
    """Only the name of a transcript's folder below `projects` tells its project."""
    transcript_lags: bool = False
    """It writes a turn to the transcript only after the turn's last hook."""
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
    server_entry={"alwaysLoad": True},  # or its tools are called through a general one, which needs approval itself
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
    server_entry={"alwaysLoad": True},
    mcp_fallbacks=("@/mcp.json", "^/.codebuddy.json"),
    injects_output=True,
    client=clients.CODEBUDDY,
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
    server_entry={"alwaysLoad": True},  # or the model has to search for the tools first
    looks_upward=True,
    events=(*_EVENTS, *_EARLY_EVENTS, ("PostToolUseFailure", AFTER_CALL)),
    served={PROMPT: "prompt agent_id", AFTER_CALL: "tool_name tool_input error is_interrupt agent_id"},
    longest_context=9500,
    client=clients.CLAUDE,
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
    skips_changed_hooks=True,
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
    client=clients.CODEX,
    instructions="AGENTS.md",
    transcripts=("sessions/**/*.jsonl", "archived_sessions/**/*.jsonl"),
)
GEMINI = Host(
    "gemini",
    "~/.gemini",
    N_(
        "Restart Gemini CLI, and trust this folder when it asks. It no longer serves personal Google accounts: for"
        " its successor, run `memory-skill install antigravity`."
    ),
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
    client=clients.GEMINI,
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
    client=clients.OPENCODE,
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
QWEN = Host(
    "qwen",
    "~/.qwen",
    N_("Restart Qwen Code, and approve the memory-skill MCP server if it asks."),
    home_variable="QWEN_HOME",
    project_variable="QWEN_PROJECT_DIR",
    hooks=(".qwen/settings.json", "@/settings.json"),
    skills=(".qwen/skills", "@/skills"),
    mcp=(".qwen/settings.json", "@/settings.json"),
    server_entry={"alwaysLoadTools": True},
    new_hooks_file={"$version": 4},
    events=(*_EVENTS, ("PreToolUse", TO_HOLD), ("PostToolUse", WITH_RESULT), ("PostToolUseFailure", WITH_RESULT)),
    shells=("run_shell_command", "monitor"),
    editors=("edit", "write_file", "notebook_edit"),
    readers=("read_file", "grep_search"),
    escapes_context=True,
    client=clients.QWEN,
    instructions="QWEN.md",
    transcripts=("projects/*/chats/*.jsonl",),
    own_notes=("Base directory for this skill: ",),
    expands_prompt=True,
)
COPILOT = Host(
    "copilot",
    "~/.copilot",
    N_("Restart Copilot CLI, and trust this folder when it asks."),
    home_variable="COPILOT_HOME",
    hooks=(".github/hooks/memory-skill.json", "@/hooks/memory-skill.json"),
    skills=(".agents/skills", "~/.agents/skills"),
    mcp=("@/mcp-config.json", "@/mcp-config.json"),
    server_entry={"tools": ["*"]},
    approves_in="locations",
    new_hooks_file={"version": 1},
    ungrouped=_ALL_MOMENTS,
    looks_upward=True,
    events=(*_EVENTS, *_EARLY_EVENTS, ("PostToolUse", WITH_RESULT)),
    # Its hooks get Claude Code's names for the tools, and its transcript has its own.
    shells=("Bash", "bash", "powershell"),
    editors=("Edit", "Write", "edit", "create", "apply_patch"),
    readers=("Read", "Grep", "view"),
    mcp_tools=".+-.+",
    longest_context=9500,
    compaction_mark=b'"type":"session.compaction_complete"',
    client=clients.COPILOT,
    instructions="AGENTS.md",
    transcripts=("session-state/*/events.jsonl",),
    transcript_lags=True,
    own_notes=('The user explicitly invoked the "',),
    expands_prompt=True,
)
CURSOR = Host(
    "cursor",
    "~/.cursor",
    N_("Restart Cursor, and switch on the memory-skill MCP server in its settings."),
    project_variable="CURSOR_PROJECT_DIR",
    hooks=(".cursor/hooks.json", "@/hooks.json"),
    skills=(".agents/skills", "~/.agents/skills"),
    mcp=(".cursor/mcp.json", "@/mcp.json"),
    server_entry={"type": "stdio"},
    server_arguments=("--root", "${workspaceFolder}"),
    approves_in="",
    new_hooks_file={"version": 1},
    ungrouped=_ALL_MOMENTS,
    events=(
        ("sessionStart", START),
        ("beforeSubmitPrompt", PROMPT),
        ("stop", TURN_END),
        ("preCompact", FLUSH),
        ("sessionEnd", FLUSH),
        ("preToolUse", TO_HOLD),
        ("postToolUse", WITH_RESULT),
    ),
    shells=("Shell",),
    editors=("Write", "Delete"),
    mcp_tools="MCP:.*",
    recalls_late=True,
    asks_agent=True,  # its client has no way to run without tools, hooks and a saved session
    instructions="AGENTS.md",
    transcripts=("projects/*/agent-transcripts/*.jsonl", "projects/*/agent-transcripts/*/*.jsonl"),
    files_by_project=True,
)
ANTIGRAVITY = Host(
    "antigravity",
    "~/.gemini/antigravity-cli",
    N_("Restart Antigravity CLI. /hooks lists the hooks."),
    hooks=(".agents/hooks.json", "~/.gemini/config/hooks.json"),
    skills=(".agents/skills", "~/.gemini/config/skills"),
    mcp=(".agents/mcp_config.json", "~/.gemini/config/mcp_config.json"),
    approves_in="",
    hooks_key="memory-skill",
    ungrouped=(START,),
    names_events=False,
    # No event has the prompt, and the form of its transcript is not documented, so turns are not captured.
    events=(("SessionStart", START), ("PreToolUse", TO_HOLD)),
    shells=("run_command",),
    editors=("write_to_file", "replace_file_content", "multi_replace_file_content"),
    readers=(),  # its hook cannot abstain, so the user would be asked before each read
    mcp_tools="",
    instructions="AGENTS.md",
)

_ALL = (WORKBUDDY, CODEBUDDY, CLAUDE_CODE, CODEX, GEMINI, OPENCODE, OPENCLAW, QWEN, COPILOT, CURSOR, ANTIGRAVITY)
HOSTS = {host.name: host for host in _ALL}
_MOMENTS = dict(event for host in reversed(_ALL) for event in host.events)
INSTRUCTION_FILES = tuple(sorted({host.instructions for host in HOSTS.values() if host.instructions}))


def moment_of(host: Host | None, event: str) -> str | None:
    """The moment that an event stands for. One name may be a different moment in another host."""
    return dict(host.events if host else ()).get(event) or _MOMENTS.get(event)


def host_home(host: Host) -> Path:
    parent = os.environ.get(host.parent_variable)
    usual = Path(parent, Path(host.home).name) if parent else host.home
    return Path(os.environ.get(host.home_variable) or usual).expanduser()
