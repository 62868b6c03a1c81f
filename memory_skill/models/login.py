"""A client's login, and the means of reading one from a client's settings."""

import io
import json
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from ..core.errors import ModelError
from ..core.hosts import Host, host_home
from ..messages import tr
from ..results import Json

KEY_VARIABLES = (
    *("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CODEX_API_KEY", "OPENAI_API_KEY"),
    *("GEMINI_API_KEY", "GOOGLE_API_KEY", "CODEBUDDY_API_KEY", "CODEBUDDY_AUTH_TOKEN"),
)
"""Keys that are billed by use. A client gets only those that its interactive form would use."""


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


def parsed_file(path: Path, parse: Callable[[str], object]) -> Json:
    try:
        settings = parse(path.read_text("utf-8-sig")) if path.is_file() else {}
    except (ValueError, OSError):
        settings = None
    if not isinstance(settings, dict):
        raise ModelError(tr("{} cannot be read. Fix it", path))
    return settings


def loose_json(text: str) -> object:
    try:
        return json.loads(text.strip() or "{}")
    except ValueError:
        import json5

        return json5.loads(text)


def json_settings(path: Path) -> Json:
    """A client's JSON file, which may have comments. Empty if it is missing."""
    return parsed_file(path, loose_json)


def table_at(settings: Json, *keys: str) -> Json:
    for key in keys:
        inner = settings.get(key)
        settings = inner if isinstance(inner, dict) else {}
    return settings


def server_of(url: object, vendors: str = "") -> str:
    """A URL's host and port, without any password. Empty if it is the vendor's own."""
    try:
        server = urlsplit(str(url or "")).netloc.rpartition("@")[2]
    except ValueError:
        server = ""
    return "" if not url or (server and server == vendors) else server or "?"


def named_keys(settings: object) -> tuple[str, ...]:
    """The keys that settings refer to by name, as a custom provider's do."""
    return tuple(name for name in KEY_VARIABLES if name in str(settings))


def key_in(name: str) -> str:
    return tr("the key in {}", name)


def dotenv_variables(host: Host) -> dict[str, str]:
    """The variables in the user's own `.env` file that the environment does not override."""
    from dotenv import dotenv_values

    home = host_home(host)
    path = next((path for path in (home / ".env", home.parent / ".env") if path.is_file()), None)
    written = parsed_file(path, lambda text: dotenv_values(stream=io.StringIO(text), interpolate=False)) if path else {}
    return {name: value for name, value in written.items() if value and name not in os.environ}
