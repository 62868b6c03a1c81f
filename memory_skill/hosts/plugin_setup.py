"""What installing for OpenClaw consists of: our plugin's files, and the edits that switch it on and off."""

import json
import os
from functools import partial
from pathlib import Path
from typing import Any

from .. import __version__
from ..core.hosts import OPENCLAW, host_home
from ..core.shells import module_command
from ..files.paths import state_folder, template
from ..toolset import CORE_TOOLS, TOOLS, summary_of
from .hook_setup import NAME, Step, home_variables, skill_step
from .settings_files import prune, section

TOOL_PREFIX = "memory_skill_"
OPTIONS: dict[str, dict[str, object]] = {
    "memoryMode": {"type": "string", "enum": ["enhance", "standalone"]},
    "tools": {"type": "string", "enum": ["core", "all"]},
    "owners": {"type": "array", "items": {"type": "string"}},
    **{name: {"type": "boolean"} for name in ("autoAwaken", "autoOrient", "autoRecall", "autoCapture")},
    "topK": {"type": "integer", "minimum": 1, "maximum": 100},
    "threshold": {"type": "number", "minimum": 0, "maximum": 1},
    "captureWindowSize": {"type": "integer", "minimum": 2, "maximum": 100},
    **{
        name: {"type": "string"}
        for name in ("apiBaseUrl", "apiKey", "projectId", "agentId", "userId", "sourceApp", "workspacePath")
    },
}


def config_file() -> Path:
    return Path(os.environ.get("OPENCLAW_CONFIG_PATH") or host_home(OPENCLAW) / "openclaw.json").expanduser()


def plugin_folder() -> Path:
    return state_folder() / "openclaw-plugin"


def _tools(core: bool) -> list[dict[str, object]]:
    return [
        {
            "name": TOOL_PREFIX + name,
            "tool": name,
            "description": summary_of(tool.method),
            "parameters": tool.schema(core),
        }
        for name, tool in (CORE_TOOLS if core else TOOLS).items()
    ]


def _generated() -> dict[str, object]:
    tools = _tools(core=False)
    description = "Long-term memory in plain markdown"
    return {
        "package.json": {
            "name": NAME,
            "version": __version__,
            "private": True,
            "type": "module",
            "openclaw": {"extensions": ["./index.js"]},
        },
        "openclaw.plugin.json": {
            "id": NAME,
            "name": NAME,
            "description": description,
            "activation": {"onStartup": True},
            "skills": ["./skills"],
            "contracts": {"tools": [tool["name"] for tool in tools], "agentToolResultMiddleware": ["openclaw"]},
            "cliCommands": [{"name": NAME, "description": description, "hasSubcommands": True}],
            "configSchema": {"type": "object", "additionalProperties": False, "properties": OPTIONS},
            "uiHints": {"apiKey": {"sensitive": True}},
        },
        "runtime.json": {
            "command": [*module_command(), "memory_skill.hosts.bridge"],
            "env": home_variables(),
            "tools": tools,
            "core": _tools(core=True),
            "watched": OPENCLAW.shells + OPENCLAW.editors,
            "readers": OPENCLAW.readers,
        },
    }


def _enable(settings: Any, root: Path | None) -> None:
    plugins = section(settings, "plugins")
    paths = section(plugins, "load").setdefault("paths", [])
    if str(plugin_folder()) not in paths:
        paths.append(str(plugin_folder()))
    # Starting an allow list would switch off every other plugin.
    if plugins.get("allow") and NAME not in plugins["allow"]:
        plugins["allow"].append(NAME)
    entry = section(plugins, "entries", NAME)
    entry["enabled"] = section(entry, "hooks")["allowConversationAccess"] = True
    if root:
        section(entry, "config")["workspacePath"] = str(root)


def _disable(settings: Any) -> None:
    plugins = settings.get("plugins", {})
    plugins.get("entries", {}).pop(NAME, None)
    for listed, ours in (
        (plugins.get("load", {}).get("paths", []), str(plugin_folder())),
        (plugins.get("allow", []), NAME),
    ):
        listed[:] = [item for item in listed if item != ours]
    prune(settings, "plugins", "load", "paths")
    prune(settings, "plugins", "entries")


def plugin_steps(root: Path | None) -> list[Step]:
    folder = plugin_folder()
    steps: list[Step] = [(folder / path.name, path.read_bytes()) for path in sorted(template("openclaw").glob("*.js"))]
    steps += [(folder / name, json.dumps(value, indent=2).encode()) for name, value in _generated().items()]
    return [*steps, skill_step(folder / "skills"), (config_file(), (partial(_enable, root=root), _disable))]
