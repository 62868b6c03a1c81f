"""Which login, provider and model each host's client has, read from the user's own settings and environment."""

import io
import json
import os
import re
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from ..core.errors import ModelError
from ..core.hosts import CLAUDE_CODE, CODEBUDDY, CODEX, GEMINI, Host, host_home
from ..files.disk import read_json
from ..messages import tr
from ..results import Json

KEY_VARIABLES = (
    *("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CODEX_API_KEY", "OPENAI_API_KEY"),
    *("GEMINI_API_KEY", "GOOGLE_API_KEY", "CODEBUDDY_API_KEY", "CODEBUDDY_AUTH_TOKEN"),
)
"""Keys that are billed by use. A client gets only those that its interactive form would use."""

_STRING_OR_COMMENT = r'(?s)("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/'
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
    is_allowed: bool = True


def _parsed(path: Path, parse: Callable[[str], object]) -> Json:
    try:
        settings = parse(path.read_text("utf-8-sig")) if path.is_file() else {}
    except (ValueError, OSError):
        settings = None
    if not isinstance(settings, dict):
        raise ModelError(tr("{} cannot be read. Fix it", path))
    return settings


def json_settings(path: Path) -> Json:
    """A client's JSON file, which may have comments. Empty if it is missing."""
    return _parsed(path, lambda text: json.loads(re.sub(_STRING_OR_COMMENT, r"\1", text).strip() or "{}"))


def codex_configs() -> list[Json]:
    """The system's, then the user's."""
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


_READERS = {CLAUDE_CODE.name: _claude, CODEX.name: _codex, GEMINI.name: _gemini, CODEBUDDY.name: _codebuddy}


def login_of(host: Host) -> Login:
    """The login of this host's client. Raises ModelError if its settings cannot be read."""
    return _READERS[host.name]()


def provider_of(agent: str) -> str | None:
    """The provider that this agent's client would call from this process. None if that is not known."""
    try:
        return _READERS[agent]().provider if agent in _READERS else None
    except ModelError:
        return None


def is_barred(host: Host) -> bool:
    """Whether the client has a login that other programs must not use. Google's terms say so of its accounts."""
    try:
        return host is GEMINI and not _gemini().is_allowed
    except ModelError:  # a call fails in the same way, and says why
        return False
