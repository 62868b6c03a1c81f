"""Commands that are not one operation of Memory. Each returns JSON whose `text` is what a person sees."""

import json

from ..memory import Memory
from ..messages import named, tr
from ..results import Json
from . import terminal
from .commands import Command
from .runner import open_memory


def init(values: Json) -> Json:
    result = Memory.init(values["directory"] or values["root"], values["example"])
    lines = [tr("Memory is in {} ({} new files).", result.folder, len(result.created))]
    lines += [tr("Git no longer ignores it.")] if result.now_tracked else []
    lines += [tr("Next: `memory-skill load` shows the brief; `memory-skill install` connects your agents.")]
    return {**result, "text": "\n".join(lines)}


def install(values: Json) -> Json:
    from . import installing

    return installing.install(values)


def uninstall(values: Json) -> Json:
    from . import installing

    return installing.uninstall(values)


def doctor(values: Json) -> Json:
    from ..hosts.doctor import examine

    result = examine(open_memory(values))
    marks = {"ok": (tr("ok  "), "green"), "note": (tr("note"), "yellow"), "fail": (tr("FAIL"), "red")}
    lines = []
    for check in result.checks:
        lines.append(f"{terminal.style(*marks[check.status])}  {terminal.padded(named(check.name), 9)} {check.detail}")
        lines += [" " * 16 + tr("fix: {}", check.fix)] if check.fix else []
    return {**result, "text": "\n".join(lines)}


def mcp(values: Json) -> Json:
    core, memory = values["tools"] == "core", open_memory(values, unattended=True)
    if values["http"]:
        from ..mcp.http import serve_http

        serve_http(memory.root, values["host"], values["port"], values["allow_host"], core, values["audience"])
    else:
        from ..mcp.server import serve_stdio

        serve_stdio(memory, core)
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
        (g["name"], named("read-only" if g["read_only"] else "read-write"), g["audience"], ", ".join(g["spaces"]))
        for g in grants
    ]
    text = terminal.table(rows, ("name", "access", "audience", "spaces")) if rows else tr("No tokens.")
    return {"tokens": grants, "text": text}


def watch(values: Json) -> Json:
    from ..hosts.watcher import watch_until_stopped

    watch_until_stopped(open_memory(values, unattended=True))
    return {"stopped": True}


def config(values: Json) -> Json:
    from ..core.validation import choice
    from ..files.config import KEYS, SECRET_KEYS, set_user_setting

    key = values["key"] and choice("setting", values["key"].replace("-", "_"), KEYS)
    if values["value"] is not None:
        set_user_setting(key, terminal.read_text("-", 4096) if values["value"] == "-" else values["value"])
    memory = open_memory(values)
    if values["value"] is not None and key == "embedder":
        memory.index()
    for problem in memory.warnings():
        terminal.warn(f"{problem.path}:{problem.line}: {problem.message}")
    current = {name: getattr(memory.settings(), name) for name in ([key] if key else KEYS)}
    shown = {name: tr("(set)") if name in SECRET_KEYS and value else value for name, value in current.items()}
    rows = [(name, str(value).lower() if isinstance(value, bool) else value) for name, value in shown.items()]
    return {"settings": shown, "text": terminal.table(rows)}


def completion(values: Json) -> Json:
    from .arguments import completion_script

    return {"text": completion_script(values["shell"])}


def run_command(command: Command, values: Json) -> int:
    result = globals()[command.name](values)
    if values["json"]:
        print(json.dumps(result, ensure_ascii=False))
    else:
        terminal.show(result.get("text", ""))
    return int(bool(result.get("problems")))
