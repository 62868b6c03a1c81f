"""`install` and `uninstall` as a person meets them: which hosts, their past conversations, and the first brief."""

import sys

from ..core.errors import InvalidInput
from ..core.hosts import HOSTS
from ..files.spaces import find_root
from ..hosts.client_setup import offer_of, was_declined
from ..hosts.installer import Installation, install_host, installed_hosts, present_hosts
from ..memory import Memory
from ..messages import N_, counted, named, tr
from ..results import Json
from . import terminal
from .output import imported_text


def _may_ask(values: Json) -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty() and not values["json"] and not values["dry_run"]


def _hosts_to_install(values: Json) -> list[str]:
    if not (found := present_hosts()):
        raise InvalidInput(
            tr("No agent was found here. Name yours, as in `memory-skill install workbuddy`: {}.", ", ".join(HOSTS))
        )
    if _may_ask(values) and found[1:]:
        return [host for host in found if terminal.confirm(tr("Connect {}?", host), "yes")]
    return found


def _changes(results: list[Installation]) -> list[str]:
    lines = [
        tr(N_("would {} {}") if result.dry_run else "{} {}", named(change.action), change.path)
        for result in results
        for change in result.changes
    ]
    return [*dict.fromkeys(lines)] or [tr("Nothing to change.")]


def _notes(results: list[Installation]) -> list[str]:
    """Those that all hosts share come once, and the others under their host."""
    shared = [note for note in results[0].notes if all(note in result.notes for result in results)] if results else []
    lines = []
    for result in results:
        if own := [f"  {note}" for note in result.notes if note not in shared]:
            lines += [f"{result.host}:", *own]
    return lines + shared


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


def _declines_client(host: str, values: Json) -> bool:
    """Whether the user does not want this host's client to be run. At a terminal they are asked."""
    if values["no_model"] or values["use_model"]:
        return bool(values["no_model"])
    declined = was_declined(HOSTS[host], None if values["for_user"] else find_root(values["root"]))
    if not _may_ask(values):
        return declined
    if not (offer := offer_of(HOSTS[host], find_root(values["root"]))):
        return declined
    terminal.show("\n".join(offer))
    return not terminal.confirm(tr("Use it?"), "no" if declined else "yes")


def _run(hosts: list[str], values: Json, removing: bool) -> tuple[list[Installation], Json]:
    declined = [host for host in hosts if not removing and _declines_client(host, values)]

    def each(dry_run: bool) -> list[Installation]:
        options = values["root"], values["for_user"], dry_run, removing
        return [install_host(host, *options, no_model=host in declined) for host in hosts]

    if hosts[1:] and not values["dry_run"]:
        each(dry_run=True)  # a settings file that cannot be read stops them all, before any is changed
    results = each(values["dry_run"])
    return results, {**results[0]} if values["host"] else {"hosts": results}


def install(values: Json) -> Json:
    hosts = [values["host"]] if values["host"] else _hosts_to_install(values)
    results, answer = _run(hosts, values, removing=False)
    parts = ["\n".join(_changes(results)), "\n".join(_notes(results))]
    if _may_ask(values):  # a question comes after what it is about
        terminal.show("\n\n".join(filter(None, parts)) + "\n")
        parts = []
    steps = [step for result in results for step in result.next_steps[:-1]]
    steps += results[0].next_steps[-1:] if results else []
    next_steps = "\n".join(tr("Next: {}", step) for step in steps)
    if not hosts or (values["json"] and not values["past"]):
        return {**answer, "text": "\n\n".join(filter(None, [*parts, next_steps]))}
    # As with a hook, a memory folder that this makes stays out of git until `init`.
    with Memory(values["root"], settings={"create_daily_log": False}, unattended=True) as memory:
        parts += ["\n".join(filter(None, (_offer_conversations(memory, host, values) for host in hosts))), next_steps]
        if not values["dry_run"]:
            parts += [f"{tr('A conversation here now starts with this brief:')}\n{memory.load().text}"]
        for notice in dict.fromkeys(memory.notices()):
            terminal.warn(notice)
    return {**answer, "text": "\n\n".join(filter(None, parts))}


def uninstall(values: Json) -> Json:
    hosts = [values["host"]] if values["host"] else installed_hosts(values["root"], values["for_user"])
    results, answer = _run(hosts, values, removing=True)
    lines = _changes(results)
    if any(result.changes for result in results):
        lines += [tr("Your memory files and kept conversations stay.")]
    elif not values["for_user"] and installed_hosts(None, for_user=True):
        lines += [tr("What was installed with --global is removed with --global.")]
    return {**answer, "text": "\n".join(lines)}
