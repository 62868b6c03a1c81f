"""Which hosts' clients the user has allowed us to run, and which login, provider and model each has."""

import io
import json
import os
import re
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from ..core.errors import ModelError
from ..core.hosts import CLAUDE_CODE, CODEBUDDY, CODEX, GEMINI, HOSTS, OPENCODE, Host, host_home
from ..files.disk import read_json
from ..files.registry import renames
from ..files.state import State
from ..messages import tr
from ..results import Json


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


KEY_VARIABLES = (
    *("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CODEX_API_KEY", "OPENAI_API_KEY"),
    *("GEMINI_API_KEY", "GOOGLE_API_KEY", "CODEBUDDY_API_KEY", "CODEBUDDY_AUTH_TOKEN"),
)
"""Keys that are billed by use. A client gets only those that its interactive form would use."""

_CLAUDE_CLOUDS = ("BEDROCK", "VERTEX", "FOUNDRY", "MANTLE", "ANTHROPIC_AWS", "ANTHROPIC_GOOGLE_CLOUD", "GATEWAY")
_LOW_EFFORT = ("--effort", "low")


@dataclass(frozen=True)
class Login:
    words: str
    """Who pays, as the user is told. It never holds a key."""
    keys: tuple[str, ...] = ()
    """Those of KEY_VARIABLES that are passed on."""
    provider: str = ""
    """The endpoint or provider, if it is not the client's vendor."""
    own_model: str = ""
    """The model in the user's settings, if they name one."""
    cheap_model: str = ""
    """A stable name for a cheaper tier, if this provider knows one."""
    thrift: tuple[str, ...] = ()
    """Other arguments that make a call cheaper. An older client may refuse them."""
    arguments: tuple[str, ...] = ()
    variables: Mapping[str, str] = field(default_factory=dict)
    """With `arguments`, what a call needs in order to get this login."""
    settings: Json = field(default_factory=dict)
    """What a call is given in place of the user's settings."""
    model_prefix: str = ""
    """How the names of this provider's models start, in a client that serves several providers."""
    is_allowed: bool = True


def _parsed(path: Path, parse: Callable[[str], object]) -> Json:
    try:
        settings = parse(path.read_text("utf-8-sig")) if path.is_file() else {}
    except (ValueError, OSError):
        settings = None
    if not isinstance(settings, dict):
        raise ModelError(tr("{} cannot be read. Fix it", path))
    return settings


def _loose_json(text: str) -> object:
    try:
        return json.loads(text.strip() or "{}")
    except ValueError:
        import json5

        return json5.loads(text)


def json_settings(path: Path) -> Json:
    """A client's JSON file, which may have comments. Empty if it is missing."""
    return _parsed(path, _loose_json)


def codex_configs() -> list[Json]:
    """Codex's settings: the system's, then the user's."""
    return [_parsed(path, tomllib.loads) for path in (Path("/etc/codex/config.toml"), host_home(CODEX) / "config.toml")]


def _part(settings: Json, *keys: str) -> Json:
    for key in keys:
        inner = settings.get(key)
        settings = inner if isinstance(inner, dict) else {}
    return settings


def _server(url: object, vendors: str = "") -> str:
    """A URL's host and port, without any password. Empty if it is the vendor's own."""
    try:
        server = urlsplit(str(url or "")).netloc.rpartition("@")[2]
    except ValueError:
        server = ""
    return "" if not url or (server and server == vendors) else server or "?"


def _named_keys(settings: object) -> tuple[str, ...]:
    """The keys that settings refer to by name, as a custom provider's do."""
    return tuple(name for name in KEY_VARIABLES if name in str(settings))


def _key_in(name: str) -> str:
    return tr("the key in {}", name)


def _claude() -> Login:
    settings = json_settings(host_home(CLAUDE_CODE) / "settings.json")
    variables = {**os.environ, **_part(settings, "env")}
    account = read_json(Path(os.environ.get(CLAUDE_CODE.home_variable) or Path.home(), ".claude.json").expanduser())
    # The interactive client asks before it uses this key, and keeps its last characters. With -p it never asks.
    key, answers = str(variables.get("ANTHROPIC_API_KEY") or "").strip(), _part(account, "customApiKeyResponses")
    is_approved = bool(key) and key[-20:] in (answers.get("approved") or ())
    switched_on = [name for name in _CLAUDE_CLOUDS if variables.get(f"CLAUDE_CODE_USE_{name}") in ("1", "true", 1)]
    cloud = switched_on[0].replace("_", " ").title() if switched_on else ""
    if cloud:
        words = tr("your cloud credentials")
    elif variables.get("ANTHROPIC_AUTH_TOKEN"):
        words = _key_in("ANTHROPIC_AUTH_TOKEN")
    elif is_approved:
        words = _key_in("ANTHROPIC_API_KEY")
    elif settings.get("apiKeyHelper"):
        words = _key_in("apiKeyHelper")
    else:
        words = tr("the account that {} is signed in to", "claude")
        if address := _part(account, "oauthAccount").get("emailAddress"):
            words += f" ({address})"
    if key and not is_approved:
        words += tr(", not {}, which its interactive form does not use", "ANTHROPIC_API_KEY")
    provider = cloud or _server(variables.get("ANTHROPIC_BASE_URL"), "api.anthropic.com")
    must_hide_key = not is_approved and _part(settings, "env").get("ANTHROPIC_API_KEY")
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
    config |= _part(config, "profiles", str(config.get("profile")))
    name = str(config.get("model_provider") or "openai")
    provider = _part(system, "model_providers", name) | _part(own, "model_providers", name)
    if provider.get("env_key"):
        words = _key_in(provider["env_key"])
    elif name != "openai" and not provider.get("requires_openai_auth"):
        words = tr("what its settings give")
    elif read_json(host_home(CODEX) / "auth.json").get("OPENAI_API_KEY"):
        words = tr("the API key that {} has saved", "codex")
    else:
        words = tr("the account that {} is signed in to", "codex")
    keys = _named_keys(provider)
    if os.environ.get("CODEX_API_KEY") and "CODEX_API_KEY" not in keys:  # only `codex exec` would use it
        words += tr(", not {}, which its interactive form does not use", "CODEX_API_KEY")
    # Its models' names change with each generation, so only the surcharge for speed is avoided.
    thrift = () if config.get("service_tier") == "flex" else ("--config=service_tier=default",)
    return Login(words, keys, "" if name == "openai" else name, str(config.get("model") or ""), thrift=thrift)


def _gemini_variables() -> dict[str, str]:
    """The variables in the user's own `.env` file that the environment does not override."""
    from dotenv import dotenv_values

    home = host_home(GEMINI)
    path = next((path for path in (home / ".env", home.parent / ".env") if path.is_file()), None)
    written = _parsed(path, lambda text: dotenv_values(stream=io.StringIO(text), interpolate=False)) if path else {}
    return {name: value for name, value in written.items() if value and name not in os.environ}


def _gemini() -> Login:
    settings, from_file = json_settings(host_home(GEMINI) / "settings.json"), _gemini_variables()
    variables = {**from_file, **os.environ}
    kind = _part(settings, "security", "auth").get("selectedType") or settings.get("selectedAuthType")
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
    server = _server(url, "generativelanguage.googleapis.com")
    return Login(
        _key_in(key) if variables.get(key) else words,
        (key,),
        server or ("Vertex AI" if kind == "vertex-ai" else ""),
        own_model=str(variables.get("GEMINI_MODEL") or _part(settings, "model").get("name") or ""),
        cheap_model="" if server else "flash",
        variables=from_file,
    )


def _codebuddy() -> Login:
    settings = json_settings(host_home(CODEBUDDY) / "settings.json")
    variables = {**os.environ, **_part(settings, "env")}
    own_model = str(variables.get("CODEBUDDY_MODEL") or settings.get("model") or "")
    listed = json_settings(host_home(CODEBUDDY) / "models.json").get("models")
    custom = [model for model in listed if isinstance(model, dict)] if isinstance(listed, list) else []
    chosen = next((model for model in custom if model.get("id") == own_model.removeprefix("custom-local:")), {})
    own_keys = ("CODEBUDDY_AUTH_TOKEN", "CODEBUDDY_API_KEY")
    if chosen.get("apiKey"):
        words = _key_in("models.json")
    elif source := next((name for name in (*own_keys, "apiKeyHelper") if variables.get(name) or name in settings), ""):
        words = _key_in(source)
    else:
        words = tr("the account that {} is signed in to", "codebuddy")
    provider = _server(chosen.get("url") or variables.get("CODEBUDDY_BASE_URL") or settings.get("endpoint"))
    # `lite` is a slot that the user may fill, and no name that --model takes.
    lite = variables.get("CODEBUDDY_SMALL_FAST_MODEL") or _part(settings, "variantModels").get("lite")
    return Login(
        words,
        (*own_keys, *_named_keys([chosen, settings.get("env"), settings.get("apiKeyHelper")])),
        provider,
        own_model,
        cheap_model="" if provider or chosen else str(lite or "fast-model"),
        thrift=() if provider or chosen else _LOW_EFFORT,
    )


def _merged(base: Json, over: Json) -> Json:
    tables = {key: _merged(_part(base, key), value) for key, value in over.items() if isinstance(value, dict)}
    return base | over | tables


def _opencode_settings(text: str, folder: Path) -> object:
    """Parse OpenCode's settings, with variables filled in and the names of files made absolute."""
    text = re.sub(r"\{env:([^}]+)\}", lambda match: json.dumps(os.environ.get(match[1], ""))[1:-1], text)
    text = re.sub(r"\{file:(?!~)([^}]+)\}", lambda match: f"{{file:{(folder / match[1]).as_posix()}}}", text)
    return _loose_json(text)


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
        config = _merged(config, _parsed(file, partial(_opencode_settings, folder=file.parent)))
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
    provider = _part(config, "provider", name)
    own_url = str(_part(provider, "options").get("baseURL") or "")
    url = os.environ.get("MEMORY_SKILL_OPENCODE_URL", own_url)
    small_model = str(config.get("small_model") or "")
    return Login(
        tr("what its settings give") if provider else tr("the account that {} is signed in to", "opencode"),
        KEY_VARIABLES,
        f"{name} ({_server(url)})" if url else name,
        own_model=model,
        cheap_model=small_model if small_model.startswith(f"{name}/") else "",
        settings={
            "model": model,
            "enabled_providers": [name],
            "provider": {name: provider} if provider else {},
            "mcp": {server: {"enabled": False} for server in _part(config, "mcp")},  # it still reads ~/.opencode
        },
        model_prefix=f"{name}/",
        # With no model it would pick any provider. An address that only a project sets is not ours to use.
        is_allowed=bool(name) and url == own_url,
    )


_READERS = {
    CLAUDE_CODE.name: _claude,
    CODEX.name: _codex,
    GEMINI.name: _gemini,
    CODEBUDDY.name: _codebuddy,
    OPENCODE.name: _opencode,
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
