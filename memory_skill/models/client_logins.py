"""Which hosts' clients the user has allowed us to run, and which login, provider and model each has."""

import hashlib
import json
import os
import re
import tomllib
from functools import partial
from pathlib import Path

from ..core.errors import ModelError
from ..core.hosts import CLAUDE_CODE, CODEBUDDY, CODEX, COPILOT, GEMINI, HOSTS, OPENCODE, QWEN, Host, host_home
from ..files.disk import read_json
from ..files.registry import renames
from ..files.state import State
from ..messages import tr
from ..results import Json
from .login import (
    KEY_VARIABLES,
    Login,
    dotenv_variables,
    json_settings,
    key_in,
    loose_json,
    named_keys,
    parsed_file,
    server_of,
    table_at,
)


def read_records() -> list[Json]:
    """Which client may be run where, oldest first. An empty `root` is every project; an empty `program` declines."""
    listed = State().get("clients")
    records = [
        record
        for record in (listed if isinstance(listed, list) else ())
        if isinstance(record, dict) and all(isinstance(record.get(key), str) for key in ("host", "root", "program"))
    ]
    if gone := [record for record in records if record["root"] and not os.path.exists(record["root"])]:
        moved = renames()
        for record in gone:
            record["root"] = moved.get(record["root"], record["root"])
    return records


def save_records(records: list[Json]) -> None:
    if records != read_records():
        State().put("clients", {"": records})


def with_program(records: list[Json], host: str, root: Path | None, program: str | None) -> list[Json]:
    """The records with this program for a host and project. With None, its record is removed."""
    place = {"host": host, "root": str(root or "")}
    others = [record for record in records if not place.items() <= record.items()]
    if program is None:
        return others
    # The same program, for when a link on the way to its folder has gone.
    resolved = str(Path(program).parent.resolve() / Path(program).name) if program else ""
    return [*others, {**place, "program": program, "resolved": resolved}]


def chosen(records: list[Json], host: str, root: Path | None) -> Json | None:
    """The last record that holds for this project. Without a host's name, any host's will do."""
    own = {record["host"] for record in records if record["root"] == str(root)}
    for record in reversed(records):
        name = record["host"]
        holds = host in ("", name) and record["root"] == (str(root) if name in own else "")
        if holds and name in HOSTS and HOSTS[name].client and os.path.isabs(record["program"]):
            return record
    return None


_CLAUDE_CLOUDS = ("BEDROCK", "VERTEX", "FOUNDRY", "MANTLE", "ANTHROPIC_AWS", "ANTHROPIC_GOOGLE_CLOUD", "GATEWAY")
_LOW_EFFORT = ("--effort", "low")


def codex_configs() -> list[Json]:
    """Codex's settings: the system's, then the user's."""
    return [
        parsed_file(path, tomllib.loads) for path in (Path("/etc/codex/config.toml"), host_home(CODEX) / "config.toml")
    ]


def _claude() -> Login:
    settings = json_settings(host_home(CLAUDE_CODE) / "settings.json")
    variables = {**os.environ, **table_at(settings, "env")}
    account = read_json(Path(os.environ.get(CLAUDE_CODE.home_variable) or Path.home(), ".claude.json").expanduser())
    # The interactive client asks before it uses this key, and keeps its last characters. With -p it never asks.
    key, answers = str(variables.get("ANTHROPIC_API_KEY") or "").strip(), table_at(account, "customApiKeyResponses")
    is_approved = bool(key) and key[-20:] in (answers.get("approved") or ())
    switched_on = [name for name in _CLAUDE_CLOUDS if variables.get(f"CLAUDE_CODE_USE_{name}") in ("1", "true", 1)]
    cloud = switched_on[0].replace("_", " ").title() if switched_on else ""
    if cloud:
        words = tr("your cloud credentials")
    elif variables.get("ANTHROPIC_AUTH_TOKEN"):
        words = key_in("ANTHROPIC_AUTH_TOKEN")
    elif is_approved:
        words = key_in("ANTHROPIC_API_KEY")
    elif settings.get("apiKeyHelper"):
        words = key_in("apiKeyHelper")
    else:
        words = tr("the account that {} is signed in to", "claude")
        if address := table_at(account, "oauthAccount").get("emailAddress"):
            words += f" ({address})"
    if key and not is_approved:
        words += tr(", not {}, which its interactive form does not use", "ANTHROPIC_API_KEY")
    provider = cloud or server_of(variables.get("ANTHROPIC_BASE_URL"), "api.anthropic.com")
    must_hide_key = not is_approved and table_at(settings, "env").get("ANTHROPIC_API_KEY")
    return Login(
        words,
        ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY") if is_approved else ("ANTHROPIC_AUTH_TOKEN",),
        provider,
        own_model=str(variables.get("ANTHROPIC_MODEL") or settings.get("model") or ""),
        cheap_model="haiku" if not provider or variables.get("ANTHROPIC_DEFAULT_HAIKU_MODEL") else "",
        thrift=() if provider else _LOW_EFFORT,
        arguments=("--settings", '{"env": {"ANTHROPIC_API_KEY": ""}}') if must_hide_key else (),
    )


def _codex() -> Login:
    system, own = codex_configs()
    config = system | own
    config |= table_at(config, "profiles", str(config.get("profile")))
    name = str(config.get("model_provider") or "openai")
    provider = table_at(system, "model_providers", name) | table_at(own, "model_providers", name)
    if provider.get("env_key"):
        words = key_in(provider["env_key"])
    elif name != "openai" and not provider.get("requires_openai_auth"):
        words = tr("what its settings give")
    elif read_json(host_home(CODEX) / "auth.json").get("OPENAI_API_KEY"):
        words = tr("the API key that {} has saved", "codex")
    else:
        words = tr("the account that {} is signed in to", "codex")
    keys = named_keys(provider)
    if os.environ.get("CODEX_API_KEY") and "CODEX_API_KEY" not in keys:  # only `codex exec` would use it
        words += tr(", not {}, which its interactive form does not use", "CODEX_API_KEY")
    # Its models' names change with each generation, so only the surcharge for speed is avoided.
    thrift = () if config.get("service_tier") == "flex" else ("--config=service_tier=default",)
    return Login(words, keys, "" if name == "openai" else name, str(config.get("model") or ""), thrift=thrift)


def _gemini() -> Login:
    settings, from_file = json_settings(host_home(GEMINI) / "settings.json"), dotenv_variables(GEMINI)
    variables = {**from_file, **os.environ}
    kind = table_at(settings, "security", "auth").get("selectedType") or settings.get("selectedAuthType")
    if not kind and variables.get("GOOGLE_GENAI_USE_GCA") == "true":
        kind = "oauth-personal"
    elif not kind and variables.get("GOOGLE_GENAI_USE_VERTEXAI") == "true":
        kind = "vertex-ai"
    elif not kind:
        has_only_oauth = (host_home(GEMINI) / "oauth_creds.json").exists() and not variables.get("GEMINI_API_KEY")
        kind = "oauth-personal" if has_only_oauth else "gemini-api-key"
    if kind not in ("gemini-api-key", "vertex-ai", "gateway"):
        return Login(tr("a Google account"), is_allowed=False)
    if kind == "vertex-ai":
        words, key, url = tr("your cloud credentials"), "GOOGLE_API_KEY", variables.get("GOOGLE_VERTEX_BASE_URL")
    else:
        words, key = tr("the API key that {} has saved", "gemini"), "GEMINI_API_KEY"
        url = variables.get("GOOGLE_GEMINI_BASE_URL")
    server = server_of(url, "generativelanguage.googleapis.com")
    return Login(
        key_in(key) if variables.get(key) else words,
        (key,),
        server or ("Vertex AI" if kind == "vertex-ai" else ""),
        own_model=str(variables.get("GEMINI_MODEL") or table_at(settings, "model").get("name") or ""),
        cheap_model="" if server else "flash",
        variables=from_file,
    )


def _codebuddy() -> Login:
    settings = json_settings(host_home(CODEBUDDY) / "settings.json")
    variables = {**os.environ, **table_at(settings, "env")}
    own_model = str(variables.get("CODEBUDDY_MODEL") or settings.get("model") or "")
    listed = json_settings(host_home(CODEBUDDY) / "models.json").get("models")
    custom = [model for model in listed if isinstance(model, dict)] if isinstance(listed, list) else []
    chosen = next((model for model in custom if model.get("id") == own_model.removeprefix("custom-local:")), {})
    own_keys = ("CODEBUDDY_AUTH_TOKEN", "CODEBUDDY_API_KEY")
    if chosen.get("apiKey"):
        words = key_in("models.json")
    elif source := next((name for name in (*own_keys, "apiKeyHelper") if variables.get(name) or name in settings), ""):
        words = key_in(source)
    else:
        words = tr("the account that {} is signed in to", "codebuddy")
    provider = server_of(chosen.get("url") or variables.get("CODEBUDDY_BASE_URL") or settings.get("endpoint"))
    # `lite` is a slot that the user may fill, and no name that --model takes.
    lite = variables.get("CODEBUDDY_SMALL_FAST_MODEL") or table_at(settings, "variantModels").get("lite")
    return Login(
        words,
        (*own_keys, *named_keys([chosen, settings.get("env"), settings.get("apiKeyHelper")])),
        provider,
        own_model,
        cheap_model="" if provider or chosen else str(lite or "fast-model"),
        thrift=() if provider or chosen else _LOW_EFFORT,
    )


def _merged(base: Json, over: Json) -> Json:
    tables = {key: _merged(table_at(base, key), value) for key, value in over.items() if isinstance(value, dict)}
    return base | over | tables


def _opencode_settings(text: str, folder: Path) -> object:
    """Parse OpenCode's settings, with variables filled in and the names of files made absolute."""
    text = re.sub(r"\{env:([^}]+)\}", lambda match: json.dumps(os.environ.get(match[1], ""))[1:-1], text)
    text = re.sub(r"\{file:(?!~)([^}]+)\}", lambda match: f"{{file:{(folder / match[1]).as_posix()}}}", text)
    return loose_json(text)


def _opencode_config() -> Json:
    """The user's settings for OpenCode, merged in its order. A project's are not read."""
    usual = Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "opencode").expanduser()
    names = ("opencode.json", "opencode.jsonc")
    files = [usual / name for name in ("config.json", *names)]
    if os.environ.get("OPENCODE_CONFIG"):
        files.append(Path(os.environ["OPENCODE_CONFIG"]))
    files += [folder / name for folder in (Path.home() / ".opencode", host_home(OPENCODE)) for name in names]
    config: Json = {}
    for file in dict.fromkeys(files):
        config = _merged(config, parsed_file(file, partial(_opencode_settings, folder=file.parent)))
    return config


def _opencode_default_model(config: Json) -> str:
    """The model in OpenCode's settings, or else the one that was last picked in it."""
    state = Path(os.environ.get("XDG_STATE_HOME") or "~/.local/state", "opencode").expanduser()
    match config, read_json(state / "model.json"):
        case {"model": str(model)}, _:
            return model
        case _, {"recent": [{"providerID": str(provider), "modelID": str(model)}, *_]}:
            return f"{provider}/{model}"
    return ""


def _opencode() -> Login:
    """OpenCode's login. Its provider changes with the model, so our plugin names the conversation's model."""
    config = _opencode_config()
    model = os.environ.get("MEMORY_SKILL_OPENCODE_MODEL") or _opencode_default_model(config)
    name = model.partition("/")[0]
    provider = table_at(config, "provider", name)
    own_url = str(table_at(provider, "options").get("baseURL") or "")
    url = os.environ.get("MEMORY_SKILL_OPENCODE_URL", own_url)
    small_model = str(config.get("small_model") or "")
    return Login(
        tr("what its settings give") if provider else tr("the account that {} is signed in to", "opencode"),
        KEY_VARIABLES,
        f"{name} ({server_of(url)})" if url else name,
        own_model=model,
        cheap_model=small_model if small_model.startswith(f"{name}/") else "",
        settings={
            "model": model,
            "enabled_providers": [name],
            "provider": {name: provider} if provider else {},
            "mcp": {server: {"enabled": False} for server in table_at(config, "mcp")},  # it still reads ~/.opencode
        },
        model_prefix=f"{name}/",
        # With no model it would pick any provider. An address that only a project sets is not ours to use.
        is_allowed=bool(name) and url == own_url,
    )


def _qwen() -> Login:
    """Qwen Code's login. A conversation that a flag or a project sent to another endpoint is not judged with it."""
    settings, from_file = json_settings(host_home(QWEN) / "settings.json"), dotenv_variables(QWEN)
    variables = {**table_at(settings, "env"), **from_file, **os.environ}
    auth, selected = table_at(settings, "security", "auth"), table_at(settings, "model")
    kind = str(auth.get("selectedType") or "openai")
    vendor = kind.partition("-")[0].upper().replace("VERTEX", "GOOGLE")
    model = str(selected.get("name") or variables.get(f"{vendor}_MODEL") or "")
    listed = table_at(settings, "modelProviders").get(kind)
    entries = [entry for entry in listed if isinstance(entry, dict)] if isinstance(listed, list) else []
    same_name = [entry for entry in entries if entry.get("id") == model]
    same_name.sort(key=lambda entry: entry.get("baseUrl") != selected.get("baseUrl"))
    entry = same_name[0] if same_name else {}
    url = entry.get("baseUrl") or variables.get(f"{vendor}_BASE_URL") or auth.get("baseUrl") or ""
    key = str(entry.get("envKey") or f"{vendor}_API_KEY")
    fast = [
        each["id"] for each in entries if each.get("id") == settings.get("fastModel") and each.get("baseUrl") == url
    ]
    # It tells its hooks the conversation's model, with a digest of the protocol and the endpoint.
    held_with = os.environ.get("QWEN_CODE_MODEL_IDENTITY", "")
    route = hashlib.sha256(f"{kind}\0{url}".encode()).hexdigest()[:8]
    return Login(
        key_in(key) if variables.get(key) else tr("what its settings give"),
        (key,),
        server_of(url) or kind,
        own_model=model,
        cheap_model=str(fast[0]) if fast else "",
        variables=from_file,
        is_allowed=not held_with or held_with.endswith(f"@{route}"),
    )


def _copilot() -> Login:
    settings = json_settings(host_home(COPILOT) / "settings.json")
    provider = server_of(os.environ.get("COPILOT_PROVIDER_BASE_URL"))
    token = next((name for name in ("COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN") if os.environ.get(name)), "")
    if provider:
        words = key_in("COPILOT_PROVIDER_API_KEY")
    else:
        words = key_in(token) if token else tr("the account that {} is signed in to", "copilot")
    # Its models' names change with each generation, so no cheaper one is named.
    return Login(
        words, provider=provider, own_model=str(os.environ.get("COPILOT_MODEL") or settings.get("model") or "")
    )


_READERS = {
    CLAUDE_CODE.name: _claude,
    CODEX.name: _codex,
    GEMINI.name: _gemini,
    CODEBUDDY.name: _codebuddy,
    OPENCODE.name: _opencode,
    QWEN.name: _qwen,
    COPILOT.name: _copilot,
}


def login_of(host: Host) -> Login:
    """The login of this host's client. Raises ModelError if its settings cannot be read."""
    return _READERS[host.name]()


def known_login(agent: str) -> Login | None:
    """The login of this agent's client. None if it has no client, or its settings cannot be read."""
    try:
        return _READERS[agent]() if agent in _READERS else None
    except ModelError:  # a call fails in the same way, and says why
        return None


def provider_of(agent: str) -> str | None:
    """The provider that this agent's client would call from this process. None if that is not known."""
    login = known_login(agent)
    return login.provider if login else None


def may_be_called(host: Host) -> bool:
    """Whether this process may call the client with the login that it would get."""
    login = known_login(host.name)
    return not login or login.is_allowed


def is_barred(host: Host) -> bool:
    """Whether the client has a login that other programs must not use. Google's terms say so of its accounts."""
    return host is GEMINI and not may_be_called(host)
