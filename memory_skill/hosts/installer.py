"""`install` and `uninstall`. Every file is worked out before any is written."""

import base64
import os
import re
import shutil
import stat
from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path

from ..core import validation
from ..core.errors import InvalidInput, ModelError
from ..core.hosts import CLAUDE_CODE, COPILOT, HOSTS, Host
from ..files import disk
from ..files.config import Settings, load_settings
from ..files.journal import checksum
from ..files.locks import locked
from ..files.paths import state_folder
from ..files.spaces import default_root, find_root
from ..files.state import State
from ..git.run import Git, checkout_of, with_block
from ..git.work_tree import is_submodule
from ..messages import N_, tr
from ..models.client_logins import chosen, is_barred, read_records, save_records, with_program
from ..models.endpoint import Endpoint
from ..models.host_client import GOOGLE_LOGIN, HostClient, find_program, model_setting, projects_around
from ..results import Json, Result
from .hook_setup import (
    HARMLESS_TOOLS,
    Step,
    approves_tools,
    has_own_section,
    hook_steps,
    is_current,
    is_present,
    place,
    stray_servers,
)
from .ledger import created_files, former_roots, installed_hosts, read_ledger, record_write
from .plugin_setup import plugin_steps
from .settings_files import Edit, edited

_DRAFTS = N_("so the agent will be asked to judge drafts instead.")
_AGENT_JUDGES = N_(
    "Model: none. This host has no client that can be run, so its agent will be asked to judge what to remember,"
    " at most once in ten exchanges."
)
_NOT_CAPTURED = N_("This host does not tell its hooks what is said, so only what its agent stores is remembered.")
_OWN_PROVIDER = N_("  Conversations with a provider of your own are not sent to it. For those, set llm_model.")


def about_conversations() -> list[str]:
    """What the user is told of the conversations that are kept."""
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


def _about_calls(host: Host, program: Path, project: Path, settings: Settings) -> list[str]:
    """Which model and login the client's calls use, and how many there are."""
    assert host.client
    try:
        model, login = HostClient(host.name, program, project, settings).describe()
        lines = [
            tr("  It calls {}. `memory-skill config {} NAME` chooses another.", model, model_setting(host.name)),
            tr("  Login: {}.", login),
        ]
    except ModelError as error:
        lines = [tr("  Its model and login are not known, and it is not called: {}.", error)]
    cost = tr(
        "  Cost: one call on that login for each conversation, or for every 10 exchanges of a long"
        " one, plus studying new notes; at most {} calls a day (setting `model_calls_per_day`). The client adds"
        " about {:,} characters to each call.",
        settings.model_calls_per_day,
        host.client.added_chars,
    )
    return [*lines, cost, *([tr(_OWN_PROVIDER)] if host is COPILOT else [])]


def offer_of(host: Host, project: Path) -> list[str]:
    """What the user should know before they allow the host's client. Nothing if `install` would not use one."""
    settings, program = load_settings(None, {})[0], find_program(host, projects_around(project))
    if settings.llm_model or not program or is_barred(host):
        return []
    opening = tr("{} can be run, with no tools, to judge what to remember.", program)
    return [opening, *_about_calls(host, program, project, settings)]


def was_declined(host: Host, root: Path | None) -> bool:
    """Whether the user said no to this client at an earlier `install`, for this project or for all."""
    programs = {record["root"]: record["program"] for record in read_records() if record["host"] == host.name}
    return programs.get(str(root or ""), programs.get("")) == ""


def set_up_client(host: Host, root: Path | None, project: Path, declined: bool, dry_run: bool) -> tuple[str, list[str]]:
    """The program that will be run, if any, and what to tell the user."""
    records, settings = read_records(), load_settings(None, {})[0]
    if declined:
        records = with_program(records, host.name, root, "" if host.client else None)
    elif not settings.llm_model:
        found = None if is_barred(host) else find_program(host, projects_around(project))
        records = with_program(records, host.name, root, str(found) if found else None)
    if not dry_run:
        save_records(records)
    if settings.llm_model:
        endpoint = Endpoint("llm", settings.llm_base_url, settings.llm_api_key, settings.llm_timeout)
        return "", [
            tr("Model: {}, which you configured, judges what to remember.", settings.llm_model),
            tr("  Login: {}.", endpoint.login()),
        ]
    if host.uses_plugin:
        return "", [tr("Model: the host lends its own to judge what to remember.")]
    if not host.client:
        return "", [tr(_AGENT_JUDGES if host.asks_agent else _NOT_CAPTURED)]
    if declined:
        return "", [tr("Model: none, as you asked, {}", tr(_DRAFTS)), tr("  `--use-model` takes that back.")]
    if is_barred(host):
        return "", [tr("Model: none, {}", tr(_DRAFTS)), f"  {tr(GOOGLE_LOGIN)}"]
    record = chosen(records, host.name, root)
    if not record:
        return "", [tr("Model: none. No `{}` client was found on the PATH, {}", host.client.programs[0], tr(_DRAFTS))]
    program = record["program"]
    will = N_("Model: {} will be run, with no tools, to judge what to remember. `--no-model` declines.")
    would = N_("Model: {} would be run, with no tools, to judge what to remember. `--no-model` declines.")
    return program, [tr(would if dry_run else will, program), *_about_calls(host, Path(program), project, settings)]


class FileAction(Result):
    action: str
    path: str


class Installation(Result):
    host: str
    changes: list[FileAction]
    dry_run: bool
    client: str
    """The program that will be run as the model, if any."""
    notes: list[str]
    next_steps: list[str]


def present_hosts() -> list[str]:
    return [host.name for host in HOSTS.values() if is_present(host)]


def _git(folder: Path) -> Git | None:
    git = checkout_of(folder) if shutil.which("git") else None
    return git if git and not git.attempt("rev-parse").returncode else None


def _in_other_worktrees(root: Path) -> list[Path]:
    """The same project in the repository's other worktrees."""
    git = _git(root)
    if not git:
        return []
    tops = re.findall(r"(?m)^worktree (.+)$", git.text("worktree", "list", "--porcelain"))
    twins = [Path(top).resolve() / root.relative_to(git.folder) for top in tops]
    return [twin for twin in twins if twin != root and twin.is_dir() and find_root(twin) == root]


def _is_tracked(path: Path) -> bool:
    git = _git(path.parent)
    return bool(git and git.text("ls-files", "--", f":(literal){path.relative_to(git.folder).as_posix()}"))


def _exclude_files(root: Path, host: str, folders: Iterable[Path], created: Sequence[Path]) -> dict[Path, bytes | None]:
    """Git's exclude files, changed to keep what this install created out of `git status`. A submodule has its own."""
    outer = _git(root)
    if not outer:
        return {}
    repositories = {git.folder: git for folder in folders if (git := _git(folder)) and is_submodule(git.folder)}
    names: defaultdict[Path, list[str]] = defaultdict(list)
    for file in created:
        if git := checkout_of(file.parent):
            repository = git.folder if git.folder in repositories else outer.folder
            names[repository].append(file.relative_to(git.folder).as_posix())
    title = f"install {host} in {root.relative_to(outer.folder).as_posix()}"
    blocks = (with_block(git, title, names[git.folder]) for git in (outer, *repositories.values()))
    return {path: data for block in blocks for path, data in block.items()}


def folders_to_serve(host: Host, root: Path, start: Path, ledger: Json) -> list[Path]:
    """The folders that need the host's settings: each worktree, and the subfolders if it does not look upward."""
    if host.uses_plugin:
        return [root]
    earlier = map(Path, ledger["served"].get(f"{host.name} {root}", ()))
    folders = [root, *_in_other_worktrees(root), *earlier, *([] if host.looks_upward else [start])]
    return [folder for folder in dict.fromkeys(folders) if folder.is_dir()]


def _steps(host: Host, root: Path | None, folders: list[Path], ledger: Json) -> list[Step]:
    if host.uses_plugin:
        return plugin_steps(root)
    places: list[Path | None] = [*folders] or [None]
    return [step for folder in places for step in hook_steps(host, root, folder, created_files(ledger)).values()]


def _left_behind(host: Host, root: Path | None) -> list[Step]:
    """The steps that take us out of the sections which the host's own files have for a moved project's old paths."""
    olds = [] if host.uses_plugin else former_roots(root)
    steps = (step for old in olds for step in hook_steps(host, old, old, ()).values())
    return [
        (path, (edits[1], edits[1]))
        for path, edits in steps
        if not isinstance(edits, bytes) and has_own_section(host, path) and path.is_file()
    ]


def contents(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def _write(path: Path, data: bytes | None, made_folders: list[str]) -> None:
    target = path.resolve()
    if data is None:
        target.unlink(missing_ok=True)
        for folder in target.parents:
            with suppress(OSError):
                if str(folder) in made_folders:
                    folder.rmdir()
        return
    made_folders += [str(folder) for folder in target.parents if not folder.exists()]
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = target.with_name(f".{target.name}.memory-skill.tmp")
    disk.stage(temporary, data, stat.S_IMODE(target.stat().st_mode) if target.exists() else 0o666)
    disk.replace(temporary, target)


def _plan(steps: list[Step], user: list[str], removing: bool, ledger: Json) -> dict[Path, bytes | None]:
    """The bytes that each file should have, or None if it should go. `user` is the host and the project's root."""
    wanted: dict[Path, bytes | None] = {}
    host = HOSTS[user[0]]
    for path, content in steps:
        current = wanted.get(path, contents(path))
        others = [other for other in ledger["files"].get(str(path), {}).get("users", ()) if other != user]
        if not removing:
            wanted[path] = content if isinstance(content, bytes) else edited(path, current, content[0])
        elif any(other[0] == host.name for other in others) and not has_own_section(host, path):
            wanted[path] = current  # another project still uses it
        elif isinstance(content, bytes):
            is_unused = is_current(current, content) and not others
            wanted[path] = _restored(path, None if is_unused else current, user, ledger)
        else:
            restored = wanted.get(path, _restored(path, current, user, ledger))
            wanted[path] = _without_us(path, restored, content[1], ledger)
    return wanted


def _restored(path: Path, otherwise: bytes | None, user: list[str], ledger: Json) -> bytes | None:
    """The file as it was before the install, if only this install has changed it since."""
    record = ledger["files"].get(str(path), {})
    if record.get("users") == [user] and record["written"] == checksum(contents(path)):
        return None if record["original"] is None else base64.b64decode(record["original"])
    return otherwise


def _without_us(path: Path, current: bytes | None, edit: Edit, ledger: Json) -> bytes | None:
    data = edited(path, current, edit)
    is_needless = str(path) in created_files(ledger) and (data or b"").strip() in (b"", b"{}")
    return None if is_needless else data


def _refuse_links(steps: list[Step], folders: list[Path]) -> None:
    for path, _ in steps:
        inside = [folder for folder in folders if path.is_relative_to(folder)]
        if inside and not any(map(path.resolve().is_relative_to, folders)):
            raise InvalidInput(tr("{} is a link that leaves the project. Remove it, or use --global.", path))


def _notes(host: Host, root: Path | None, tracked: list[Path]) -> list[str]:
    notes = [
        tr(
            "Git tracks {}, and it gets this machine's paths: do not commit that change. To leave the file"
            " alone, run `memory-skill uninstall {}`, then `memory-skill install {} --global`.",
            path,
            host.name,
            host.name,
        )
        for path in tracked
    ]
    if root and not host.uses_plugin:
        where = tr("in a new worktree") if host.looks_upward else tr("in a new worktree or a subfolder")
        notes.append(tr("Before you start the host {}, run `install` there too. --global covers every folder.", where))
    if approves_tools(host, root):
        notes.append(tr("Allowed without asking, until `uninstall`: the MCP tools {}.", ", ".join(HARMLESS_TOOLS)))
    return notes


def _for_copilot(root: Path | None, project: Path) -> list[str]:
    """The steps without which Copilot would not find our hooks, or would refuse Claude Code's settings."""
    steps, file = [], place(CLAUDE_CODE, CLAUDE_CODE.hooks, project)
    if root and (git := checkout_of(root)) and git.folder != root:
        steps.append(tr("Copilot reads only the hooks in {}. Run `memory-skill install copilot --global`.", git.folder))
    if b'"mcp_tool"' in (contents(file) or b"") and CLAUDE_CODE.name in installed_hosts(project, False):
        steps.append(tr("Run `memory-skill install claude-code` again, so that Copilot can read {}.", file))
    return steps


def _changes(files: dict[Path, bytes | None]) -> list[FileAction]:
    changes = []
    for path, data in files.items():
        before = contents(path)
        if data != before:
            action = "remove" if data is None else "create" if before is None else "update"
            changes.append(FileAction(action=action, path=str(path)))
    return changes


def _apply(files: dict[Path, bytes | None], in_use: Container[Path], user: list[str], ledger: Json) -> None:
    """Write the files. The ledger is saved after each, so that an install that breaks off can be undone."""
    for path, data in files.items():
        before = contents(path)
        if data != before:
            _write(path, data, ledger["folders"])
        record_write(ledger, path, before, data, user, removing=path not in in_use)
        State().put("installs", {"": ledger})


def install_host(
    host: str,
    project: str | os.PathLike[str] | None,
    for_user: bool,
    dry_run: bool,
    removing: bool,
    no_model: bool = False,
) -> Installation:
    record = HOSTS[validation.choice("host", host, [*HOSTS])]
    here = find_root(project)
    root = None if for_user else here
    if root == default_root():
        if not record.uses_plugin:
            raise InvalidInput(tr("This folder is no project. Run it in one, or give --global."))
        root = None
    with locked(state_folder() / "installs.lock") if not dry_run else nullcontext():
        ledger, user = read_ledger(root), [host, str(root)]
        folders = folders_to_serve(record, root, Path(project or ".").expanduser().resolve(), ledger) if root else []
        steps = _steps(record, root, folders, ledger)
        strays = stray_servers(record, root, created_files(ledger)) if record.mcp_fallbacks else {}
        if removing:
            steps += [(path, (remove, remove)) for path, remove in strays.items()]
            strays = {}
        _refuse_links(steps, folders)
        steps += _left_behind(record, root)
        wanted = _plan(steps, user, removing, ledger)
        left = {
            path: _without_us(path, _restored(path, contents(path), user, ledger), remove, ledger)
            for path, remove in strays.items()
        }
        in_project = [] if removing else [path for path in wanted if any(map(path.is_relative_to, folders))]
        created = [path for path in in_project if str(path) in created_files(ledger) or not path.exists()]
        excludes = _exclude_files(root, host, folders, created) if root else {}
        ledger["served"].pop(" ".join(user), None)
        if len(folders) > 1 and not removing:
            ledger["served"][" ".join(user)] = [str(folder) for folder in folders]
        changes = _changes(wanted | left | excludes)
        if not dry_run:
            _apply(wanted | left | excludes, () if removing else wanted, user, ledger)
        if removing:
            if not dry_run:
                save_records(with_program(read_records(), host, root, None))
            return Installation(host=host, changes=changes, dry_run=dry_run, client="", notes=[], next_steps=[])
        client, notes = set_up_client(record, root, here, no_model, dry_run)
    tracked = [path for path in in_project if path.suffix != ".md" and _is_tracked(path)]
    notes = [*_notes(record, root, tracked), *notes, *about_conversations()]
    next_steps = _for_copilot(root, here) if record is COPILOT else []
    next_steps += [tr(record.next_step), tr("`memory-skill doctor` checks the set-up.")]
    return Installation(host=host, changes=changes, dry_run=dry_run, client=client, notes=notes, next_steps=next_steps)
