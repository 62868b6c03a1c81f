"""Commands that are not one operation of Memory. Each returns JSON whose `text` is what a person sees."""

from __future__ import annotations

import sys
from pathlib import Path

from ..core.results import Json
from ..memory import Memory
from . import terminal
from .runner import open_memory


def init(values: Json) -> Json:
    result = Memory.init(values["directory"] or values["root"], values["example"])
    lines = [f"Memory is in {result.folder} ({len(result.created)} new files)."]
    lines += ["Git no longer ignores it."] * result.now_tracked
    return {
        **result,
        "text": "\n".join(
            [*lines, "Next: `memory-skill load` shows the brief; `memory-skill install HOST` connects an agent."]
        ),
    }


def install(values: Json, removing: bool = False) -> Json:
    from ..hosts.installer import install_host

    result = install_host(values["host"], values["root"], values["for_user"], values["dry_run"], removing)
    lines = [f"{'would ' * values['dry_run']}{change['action']} {change['path']}" for change in result.changes] or [
        "Nothing to change."
    ]
    return {**result, "text": "\n".join(lines + [f"Next: {step}" for step in result.next_steps])}


def uninstall(values: Json) -> Json:
    return install(values, removing=True)


def doctor(values: Json) -> Json:
    from ..hosts.doctor import examine

    result = examine(open_memory(values))
    marks = {
        "ok": terminal.style("ok  ", "green"),
        "note": terminal.style("note", "yellow"),
        "fail": terminal.style("FAIL", "red"),
    }
    lines = [
        f"{marks[check['status']]}  {check['name']:<9} {check['detail']}"
        + (f"\n{'':16}fix: {check['fix']}" if check["fix"] else "")
        for check in result.checks
    ]
    return {**result, "text": "\n".join(lines)}


def mcp(values: Json) -> Json:
    core = values["tools"] == "core"
    if values["http"]:
        from ..mcp.http import serve_http

        serve_http(
            open_memory(values).root, values["host"], values["port"], values["allow_host"], core, values["audience"]
        )
    else:
        from ..mcp.server import serve_stdio

        serve_stdio(open_memory(values), core)
    raise SystemExit(0)


def token(values: Json) -> Json:
    from ..mcp import tokens

    if values["action"] == "create":
        spaces = values["space"] or [values["root"] or ".", "global"]
        secret = tokens.create(values["name"], spaces, values["read_only"], values["audience"])
        return {"name": values["name"], "token": secret, "text": secret}
    if values["action"] == "revoke":
        tokens.revoke(values["name"])
    grants = [{key: value for key, value in grant._asdict().items() if key != "token"} for grant in tokens.read_all()]
    rows = [
        (
            grant["name"],
            "read-only" if grant["read_only"] else "read-write",
            grant["audience"],
            ", ".join(grant["spaces"]),
        )
        for grant in grants
    ]
    return {
        "tokens": grants,
        "text": terminal.table(rows, ("name", "access", "audience", "spaces")) if rows else "No tokens.",
    }


def watch(values: Json) -> Json:
    from ..hosts.watcher import watch_until_stopped

    watch_until_stopped(open_memory(values))
    return {"stopped": True}


def config(values: Json) -> Json:
    from ..core.validation import choice
    from ..storage.config import KEYS, SECRET_KEYS
    from ..storage.config_editing import set_user_setting

    key = values["key"] and choice("setting", values["key"].replace("-", "_"), KEYS)
    if values["value"] is not None:
        set_user_setting(key, terminal.read_text("-", 4096) if values["value"] == "-" else values["value"])
    memory = open_memory(values)
    if values["value"] is not None and key == "embedder":
        memory.index()
    for problem in memory.catalog.workspace.config_problems:
        terminal.warn(f"{problem.path}:{problem.line}: {problem.message}")
    current = {name: getattr(memory.catalog.workspace.settings, name) for name in ([key] if key else KEYS)}
    shown = {name: "(set)" if name in SECRET_KEYS and value else value for name, value in current.items()}
    return {
        "settings": shown,
        "text": terminal.table(
            [(name, str(value).lower() if isinstance(value, bool) else value) for name, value in shown.items()]
        ),
    }


def completion(values: Json) -> Json:
    from .arguments import completion_script

    return {"text": completion_script(values["shell"])}


def write_artifact(result: Json, file: str | None) -> None:
    from base64 import b64decode

    data = b64decode(result["content"]) if result["encoding"] == "base64" else result["content"].encode()
    if file:
        Path(file).write_bytes(data)
    elif sys.stdout.isatty():
        terminal.show(
            result["content"]
            if result["encoding"] == "text"
            else "This artifact is binary. Write it to a file with --file."
        )
    else:
        sys.stdout.buffer.write(data)
