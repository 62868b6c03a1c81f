"""Commands that are not one operation of Memory. Each returns JSON whose `text` is what a person sees."""

import json
import sys
from collections.abc import Container
from contextlib import suppress
from functools import lru_cache

from ..core.errors import InvalidInput, MemorySkillError, ModelError
from ..core.hosts import HOSTS
from ..core.validation import choice
from ..files.config import KEYS, SECRET_KEYS, set_user_setting
from ..files.spaces import find_root
from ..hosts.doctor import examine
from ..hosts.installer import Installation, install_host, offer_of, present_hosts, was_declined
from ..hosts.ledger import installed_hosts
from ..mcp import tokens
from ..memory import Memory
from ..messages import N_, counted, named, tr
from ..results import Json
from . import terminal
from .commands import Command, completion_script
from .output import imported_text, study_text
from .runner import open_memory


def init(values: Json) -> Json:
    result = Memory.init(values["directory"] or values["root"], values["example"])
    lines = [tr("Memory is in {} ({} new files).", result.folder, len(result.created))]
    lines += [tr("Git no longer ignores it.")] if result.now_tracked else []
    lines += [tr("Next: `memory-skill load` shows the brief; `memory-skill install` connects your agents.")]
    return {**result, "text": "\n".join(lines)}


def _may_ask(values: Json) -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty() and not values["json"] and not values["dry_run"]


def _hosts_to_install(values: Json) -> list[str]:
    found = present_hosts()
    if not found:
        raise InvalidInput(
            tr("No agent was found here. Name yours, as in `memory-skill install workbuddy`: {}.", ", ".join(HOSTS))
        )
    if _may_ask(values) and len(found) > 1:
        return [host for host in found if terminal.confirm(tr("Connect {}?", host), "yes")]
    return found


def _changes(results: list[Installation]) -> list[str]:
    lines = [
        tr(N_("would {} {}") if result.dry_run else "{} {}", named(change.action), change.path)
        for result in results
        for change in result.changes
    ]
    return [*dict.fromkeys(lines)] or [tr("Nothing to change.")]


def _notes(results: list[Installation], told: Container[str]) -> list[str]:
    """The notes of each install: those that all hosts share come once, and the others under their host."""
    shared = [note for note in results[0].notes if all(note in result.notes for result in results)] if results else []
    lines = []
    for result in results:
        if own := [f"  {note}" for note in result.notes if note not in shared and note not in told]:
            lines += [f"{result.host}:", *own]
    return lines + [note for note in shared if note not in told]


def _offer_conversations(memory: Memory, host: str, values: Json) -> str:
    try:
        count = memory.import_from(host, dry_run=True).unseen if memory.settings().keep_conversations else 0
    except InvalidInput:  # it has none
        return ""
    if not count:
        return ""
    found = tr("{} has {} from this folder.", host, counted(count, "conversation"))
    question = tr("{} Bring them in? No model is called.", found)
    if not values["dry_run"] and (values["past"] or (_may_ask(values) and terminal.confirm(question, "no"))):
        return imported_text(memory.import_from(host))
    return tr("{} `memory-skill import {}` brings them in.", found, host)


def _offer_commits(memory: Memory, values: Json) -> str:
    try:
        count = memory.import_from("git", dry_run=True).commits
    except MemorySkillError:  # there is no repository, or no git
        return ""
    if not count:
        return ""
    found = tr("This repository has {} with an explanation.", counted(count, "commit message"))
    question = tr("{} Make them searchable? No model is called.", found)
    if not values["dry_run"] and (values["past"] or (_may_ask(values) and terminal.confirm(question, "no"))):
        return imported_text(memory.import_from("git"))
    return tr("{} `memory-skill import {}` brings them in.", found, "git")


def _offer_study(memory: Memory, values: Json) -> str:
    estimate = memory.study(dry_run=True)
    if not (estimate.unstudied and estimate.judge):
        return ""
    cost = study_text(estimate)
    question = tr("{} Study them now? Recall is much better afterwards.", cost)
    if not values["dry_run"] and (values["study"] or (_may_ask(values) and terminal.confirm(question, "no"))):
        try:
            return study_text(memory.study())
        except (ModelError, InvalidInput) as error:  # the installation itself has succeeded
            return str(error)
    return tr("{} It happens bit by bit in the background; `memory-skill study` does it now.", cost)


def _declines_client(host: str, values: Json) -> bool:
    """Whether the user does not want this host's client to be run. At a terminal they are asked."""
    if values["no_model"] or values["use_model"]:
        return bool(values["no_model"])
    declined = was_declined(HOSTS[host], None if values["for_user"] else find_root(values["root"]))
    offer = offer_of(HOSTS[host], find_root(values["root"])) if _may_ask(values) else []
    if not offer:
        return declined
    terminal.show("\n".join(offer))
    values["told"] = [*values.get("told", ()), *offer]
    return not terminal.confirm(tr("Use it?"), "no" if declined else "yes")


def _install_all(hosts: list[str], values: Json, removing: bool) -> tuple[list[Installation], Json]:
    declined = [host for host in hosts if not removing and _declines_client(host, values)]

    def each(dry_run: bool) -> list[Installation]:
        options = values["root"], values["for_user"], dry_run, removing
        return [install_host(host, *options, no_model=host in declined) for host in hosts]

    if len(hosts) > 1 and not values["dry_run"]:
        each(dry_run=True)  # a settings file that cannot be read stops them all, before any is changed
    results = each(values["dry_run"])
    return results, {**results[0]} if values["host"] else {"hosts": results}


def install(values: Json) -> Json:
    hosts = [values["host"]] if values["host"] else _hosts_to_install(values)
    results, answer = _install_all(hosts, values, removing=False)
    parts = ["\n".join(_changes(results)), "\n".join(_notes(results, values.get("told", ())))]
    if _may_ask(values):  # a question comes after what it is about
        terminal.show("\n\n".join(filter(None, parts)) + "\n")
        parts = []
    steps = [step for result in results for step in result.next_steps[:-1]]
    steps += results[0].next_steps[-1:] if results else []
    next_steps = "\n".join(tr("Next: {}", step) for step in steps)
    if not hosts or (values["json"] and not (values["past"] or values["study"])):
        return {**answer, "text": "\n\n".join(filter(None, [*parts, next_steps]))}
    # As with a hook, a memory folder that this makes stays out of git until `init`.
    settings = {"create_daily_log": False}
    with Memory(values["root"], settings=settings, unattended=True, progress=terminal.progress_bar()) as memory:
        offers = [*(_offer_conversations(memory, host, values) for host in hosts), _offer_commits(memory, values)]
        offers.append(_offer_study(memory, values))
        parts += ["\n".join(filter(None, offers)), next_steps]
        if not values["dry_run"]:
            parts += [f"{tr('A conversation here now starts with this brief:')}\n{memory.load().text}"]
        for notice in dict.fromkeys(memory.notices()):
            terminal.warn(notice)
    return {**answer, "text": "\n\n".join(filter(None, parts))}


def uninstall(values: Json) -> Json:
    hosts = [values["host"]] if values["host"] else installed_hosts(values["root"], values["for_user"])
    results, answer = _install_all(hosts, values, removing=True)
    lines = _changes(results)
    if any(result.changes for result in results):
        lines += [tr("Your memory files and kept conversations stay.")]
    elif not values["for_user"] and installed_hosts(None, for_user=True):
        lines += [tr("What was installed with --global is removed with --global.")]
    return {**answer, "text": "\n".join(lines)}


def doctor(values: Json) -> Json:
    result = examine(open_memory(values))
    marks = {"ok": (tr("ok  "), "green"), "note": (tr("note"), "yellow"), "fail": (tr("FAIL"), "red")}
    lines = []
    for check in result.checks:
        lines.append(f"{terminal.style(*marks[check.status])}  {terminal.padded(named(check.name), 9)} {check.detail}")
        lines += [" " * 16 + tr("fix: {}", check.fix)] if check.fix else []
    return {**result, "text": "\n".join(lines)}


def mcp(values: Json) -> Json:
    opened = lru_cache(1)(lambda _: open_memory(values, unattended=True))

    def current() -> Memory:
        return opened(find_root(values["root"]))  # another project, once the folder is renamed or gets memory

    core, memory = values["tools"] == "core", current()
    if values["http"]:
        from ..mcp.http import serve_http  # the SDK takes a second to import

        serve_http(memory.root, values["host"], values["port"], values["allow_host"], core, values["audience"])
    else:
        from ..hosts.served import hooks_for
        from ..mcp.stdio import serve_stdio

        serve_stdio(current, core, hooks_for(values["agent"]) if values["audience"] == "owner" else None)
    raise SystemExit(0)


def open_page(values: Json) -> Json:
    from ..page.server import serve

    def announce(address: str) -> None:
        print(json.dumps({"url": address}) if values["json"] else address, flush=True)
        print(tr("It stops after half an hour without use, or with Ctrl+C."), file=sys.stderr, flush=True)

    with suppress(KeyboardInterrupt):
        serve(open_memory(values), values["port"], not values["no_browser"], announce)
    raise SystemExit(0)


def token(values: Json) -> Json:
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
    return {"text": completion_script(values["shell"])}


_FUNCTIONS = {each.__name__: each for each in (init, install, uninstall, doctor, mcp, token, watch, config, completion)}
_FUNCTIONS["open"] = open_page


def run_command(command: Command, values: Json) -> int:
    result = _FUNCTIONS[command.name](values)
    if values["json"]:
        print(json.dumps(result, ensure_ascii=False))
    else:
        terminal.show(result.get("text", ""))
    return int(bool(result.get("problems")))
