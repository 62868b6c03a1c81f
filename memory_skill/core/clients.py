"""One record for each host's own program, which is run as the judge."""

from collections.abc import Mapping
from typing import NamedTuple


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


CODEBUDDY = Client(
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
CLAUDE = Client(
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
CODEX = Client(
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
GEMINI = Client(
    ("gemini",),
    tuple("--skip-trust --policy {deny_tools} --extensions none --allowed-mcp-server-names none".split()),
    variables={"GEMINI_CLI_HOME": "{bare_home}", "GEMINI_SYSTEM_MD": "{role_file}", "NO_BROWSER": "1"},
    session_variables=tuple(f"GEMINI_{name}" for name in "CLI CLI_IDE_* SESSION_ID PROJECT_DIR PLANS_DIR CWD".split()),
    kept_settings=("model", "security", "privacy", "general", "admin"),
    empty_files=(".env",),
    added_chars=700,
)
OPENCODE = Client(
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
_QWEN_TOOLS = (
    "agent skill glob grep_search list_directory read_file zoom_image edit write_file notebook_edit run_shell_command"
    " monitor web_fetch web_search tool_call tool_search read_mcp_resource get_goal update_goal list_agents"
    " send_message task_stop cron_create cron_delete cron_list loop_wakeup enter_worktree exit_worktree"
    " record_artifact report_findings"
)
QWEN = Client(
    ("qwen",),
    (
        *"--safe-mode --chat-recording=false --approval-mode=default --system-prompt {role}".split(),
        # Tools are hidden only by name. A call of one that is not named here ends the run.
        f"--exclude-tools={_QWEN_TOOLS.replace(' ', ',')}",
        "--max-tool-calls=0",
    ),
    session_variables=(
        "QWEN_CODE",
        "QWEN_PROJECT_DIR",
        *(f"QWEN_CODE_{name}" for name in "*_ID CLI LAUNCHER_PID MANAGED_* MODEL* PRIVATE_* PROJECT_DIR IDE_*".split()),
    ),
    empty_files=(".env",),
    added_chars=7000,
)
COPILOT = Client(
    ("copilot",),
    (
        *"--silent --available-tools=none --disable-builtin-mcps --no-custom-instructions".split(),
        *"--no-auto-update --no-remote-export".split(),
    ),
    variables={"COPILOT_HOME": "{signed_in_home}"},
    session_variables=tuple(
        f"COPILOT_{name}" for name in "CLI CLI_RESOLVED_* AGENT_* PROJECT_DIR HOOK_DIR ALLOW_ALL".split()
    ),
    kept_settings=("model", "proxyUrl", "proxyKerberosServicePrincipal"),
    added_chars=7600,
)
