"""The part of `install` that lets the host's own client judge conversations, and tells the user what that means."""

from pathlib import Path

from ..core.errors import ModelError
from ..core.hosts import Host
from ..files.config import Settings, load_settings
from ..messages import N_, tr
from ..models.client_logins import is_barred
from ..models.client_records import chosen, read_records, save_records, with_program
from ..models.endpoint import Endpoint
from ..models.host_client import GOOGLE_LOGIN, HostClient, find_program, model_setting, projects_around

_DRAFTS = N_("so the agent will be asked to judge drafts instead.")
_AGENT_JUDGES = N_(
    "Model: none. This host has no client that can be run, so its agent will be asked to judge what to remember,"
    " at most once in ten exchanges."
)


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


def forget_client(host: Host, root: Path | None) -> None:
    save_records(with_program(read_records(), host.name, root, None))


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
        " one, plus upkeep; at most {} calls a day (setting `model_calls_per_day`). The client adds"
        " about {:,} characters to each call.",
        settings.model_calls_per_day,
        host.client.added_chars,
    )
    return [*lines, cost]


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
        return "", [tr(_AGENT_JUDGES)]
    if declined:
        return "", [tr("Model: none, as you asked, {}", tr(_DRAFTS)), tr("  `--use-model` takes that back.")]
    if is_barred(host):
        return "", [tr("Model: none, {}", tr(_DRAFTS)), f"  {tr(GOOGLE_LOGIN)}"]
    record = chosen(records, host.name, root)
    if not record:
        return "", [tr("Model: none. No `{}` client was found on the PATH, {}", host.client.programs[0], tr(_DRAFTS))]
    program = record["program"]
    if dry_run:
        opening = tr(
            "Model: {} would be run, with no tools, to judge what to remember. `--no-model` declines.", program
        )
    else:
        opening = tr("Model: {} will be run, with no tools, to judge what to remember. `--no-model` declines.", program)
    return program, [opening, *_about_calls(host, Path(program), project, settings)]
