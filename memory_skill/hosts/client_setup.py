"""The part of `install` that lets the host's own client judge conversations, and tells the user what that means."""

import os
import sys
from pathlib import Path

from ..core.hosts import Host
from ..core.messages import N_, tr
from ..models.client_call import is_inside
from ..models.client_records import chosen, read_records, save_records, with_program
from ..storage.config import load_settings
from ..storage.work_tree import top_of

_DRAFTS = N_("so the agent will be asked to judge drafts instead.")


def _find_program(host: Host, project: Path) -> str | None:
    """Never one that a repository brought. A link is kept as it is, since updates move its target."""
    # In a worktree, the project's root is the main checkout.
    projects = [project, top_of(Path.cwd()) or project]
    for folder in filter(os.path.isabs, os.get_exec_path()):
        for name in host.client.programs if host.client else ():
            path = Path(folder, f"{name}.exe" if sys.platform == "win32" else name)  # a .cmd file would need a shell
            if os.path.isfile(path) and os.access(path, os.X_OK) and not any(is_inside(path, p) for p in projects):
                return str(path)
    return None


def about_conversations() -> list[str]:
    settings = load_settings(None, {})[0]
    if not settings.keep_conversations:
        return [tr("Conversations are not kept, since keep_conversations is false.")]
    return [
        tr(
            "Conversations (typed text and closing replies, redacted) are kept in your home, readable only by"
            " you, for {} days and at most {} MB a project. They are never synced or shown in a group.",
            settings.conversation_days,
            settings.conversation_megabytes,
        ),
        tr(
            "  To keep none: `memory-skill config keep_conversations false`. To leave one out: set"
            ' MEMORY_SKILL_OFF=1 or say "off the record". To remove some: `memory-skill forget` with'
            " --conversation, --query or --since and --until. `forget ID --purge` reaches them too."
        ),
    ]


def forget_client(host: Host, root: Path | None) -> None:
    save_records(with_program(read_records(), host.name, root, None))


def set_up_client(host: Host, root: Path | None, project: Path, declined: bool, dry_run: bool) -> tuple[str, list[str]]:
    """The program that will be run, if any, and what to tell the user."""
    records, settings = read_records(), load_settings(None, {})[0]
    endpoint = settings.llm_model
    if declined:
        records = with_program(records, host.name, root, "" if root and host.client else None)
    elif not endpoint:
        records = with_program(records, host.name, root, _find_program(host, project))
    if not dry_run:
        save_records(records)
    if endpoint:
        return "", [tr("Model: {}, which you configured, judges what to remember.", endpoint)]
    if host.uses_plugin:
        return "", [tr("Model: the host lends its own to judge what to remember.")]
    if not host.client:
        return "", [tr("Model: none. This host has no client that can be run, {}", tr(_DRAFTS))]
    if declined:
        return "", [tr("Model: none, as you asked, {}", tr(_DRAFTS))]
    if not (record := chosen(records, host.name, root)):
        return "", [tr("Model: none. No `{}` client was found on the PATH, {}", host.client.programs[0], tr(_DRAFTS))]
    return record["program"], [
        tr(
            "Model: {} would be run, with no tools, to judge what to remember. `--no-model` declines.",
            record["program"],
        )
        if dry_run
        else tr(
            "Model: {} will be run, with no tools, to judge what to remember. `--no-model` declines.", record["program"]
        ),
        tr(
            "  Cost: one call on your own plan for each conversation, or for every 10 exchanges of a long"
            " one, plus upkeep; at most {} calls a day (setting `model_calls_per_day`). The client adds"
            " about {:,} characters to each call.",
            settings.model_calls_per_day,
            host.client.added_chars,
        ),
    ]
