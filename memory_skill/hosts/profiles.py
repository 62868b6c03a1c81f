"""What differs between hosts: event names, what each injects itself, and where its settings are."""

from __future__ import annotations

from pathlib import Path

from ..storage.spaces import INJECTED_CHARS
from ..storage.workspace import Workspace

START, PROMPT, TURN_END, FLUSH = "start", "prompt", "turn_end", "flush"
_USUAL_EVENTS = {
    "SessionStart": START,
    "UserPromptSubmit": PROMPT,
    "Stop": TURN_END,
    "PreCompact": FLUSH,
    "SessionEnd": FLUSH,
}
_GEMINI_EVENTS = {
    "SessionStart": START,
    "BeforeAgent": PROMPT,
    "AfterAgent": TURN_END,
    "PreCompress": FLUSH,
    "SessionEnd": FLUSH,
}
MOMENTS = _USUAL_EVENTS | _GEMINI_EVENTS
# Past these a host cuts the context or moves it to a file. Codex allows about 2,500 tokens.
LONGEST_CONTEXT = {"claude-code": 9500, "codex": 3200}

# For each host, the project's place and the user's. `~` is the home folder and `@` the host's own, if it can be moved.
PLACES = {
    "workbuddy": {
        "hooks": (".codebuddy/settings.json", "@/settings.json"),
        "skills": ("@/skills", "@/skills"),
        "mcp": ("@/mcp.json", "@/mcp.json"),
    },
    "codebuddy": {
        "hooks": (".codebuddy/settings.json", "@/settings.json"),
        "skills": (".codebuddy/skills", "@/skills"),
        "mcp": ("@/.mcp.json", "@/.mcp.json"),
    },
    "claude-code": {
        "hooks": (".claude/settings.local.json", "@/settings.json"),
        "skills": (".claude/skills", "@/skills"),
        "mcp": (".mcp.json", "~/.claude.json"),
    },
    "codex": {
        "hooks": (".codex/hooks.json", "@/hooks.json"),
        "skills": (".agents/skills", "~/.agents/skills"),
        "mcp": (".codex/config.toml", "@/config.toml"),
    },
    "gemini": {
        "hooks": (".gemini/settings.json", "@/settings.json"),
        "skills": (".gemini/skills", "@/skills"),
        "mcp": (".gemini/settings.json", "@/settings.json"),
    },
}
HOST_HOMES = {
    "workbuddy": ("WORKBUDDY_CONFIG_DIR", "~/.workbuddy"), "codebuddy": ("", "~/.codebuddy"),
    "claude-code": ("CLAUDE_CONFIG_DIR", "~/.claude"), "codex": ("CODEX_HOME", "~/.codex"), "gemini": ("", "~/.gemini"),
    "openclaw": ("OPENCLAW_STATE_DIR", "~/.openclaw"),
}  # fmt: skip
NEXT_STEPS = {
    "workbuddy": "Restart WorkBuddy, and choose Trust for the memory-skill MCP server.",
    "codebuddy": "Restart CodeBuddy, and confirm the hooks in /hooks.",
    "claude-code": "Restart Claude Code, and approve the memory-skill MCP server when it asks.",
    "codex": "Restart Codex, and trust the hooks in /hooks.",
    "gemini": "Restart Gemini CLI, and trust this folder when it asks.",
    "openclaw": "Restart the gateway: `openclaw gateway restart`.",
}


def events_of(host: str) -> dict[str, str]:
    return _GEMINI_EVENTS if host == "gemini" else _USUAL_EVENTS


def injected_by(host: str, workspace: Workspace, folder: Path) -> dict[Path, int]:
    """The files that the host, working in `folder`, puts into the context itself, and how many characters of each."""
    if host == "workbuddy":
        return {
            folder / ".workbuddy/memory/MEMORY.md": INJECTED_CHARS[host],
            workspace.global_space.long_term: INJECTED_CHARS["global"],
        }
    if host == "openclaw":
        return {folder / name: INJECTED_CHARS[host] for name in ("MEMORY.md", "SOUL.md", "IDENTITY.md", "USER.md")}
    return {}
