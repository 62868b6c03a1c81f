"""Folders outside any project."""

import os
import sys
from functools import lru_cache
from pathlib import Path
from zlib import adler32, crc32

from ..messages import SOURCE, user_language


def short_key(data: bytes) -> str:
    """A file name for any bytes, without the cost of importing hashlib."""
    return f"{crc32(data):08x}{adler32(data):08x}"


def text_key(text: str) -> str:
    return short_key(text.encode(errors="replace"))


def path_key(path: Path) -> str:
    return short_key(os.fsencode(os.path.normcase(path)))


def home() -> Path:
    """The folder that holds the global MEMORY.md."""
    chosen = os.environ.get("MEMORY_SKILL_HOME") or os.environ.get("WORKBUDDY_CONFIG_DIR") or "~/.workbuddy"
    return _resolved(os.path.abspath(os.path.expanduser(chosen)))


@lru_cache(maxsize=8)
def _resolved(path: str) -> Path:
    return Path(os.path.realpath(path))


def state_folder() -> Path:
    return _state_folder(home())


@lru_cache(maxsize=8)
def _state_folder(home: Path) -> Path:
    return home / "memory-skill"


def cache_folder() -> Path:
    """The platform's cache folder. Importing `platformdirs` would add a seventh to the hook of every tool call."""
    if chosen := os.environ.get("MEMORY_SKILL_CACHE"):
        return Path(os.path.abspath(os.path.expanduser(chosen)))
    if sys.platform == "win32":
        base = os.environ.get("LOCALAPPDATA") or "~/AppData/Local"
    elif sys.platform == "darwin":
        base = "~/Library/Caches"
    else:
        base = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    return Path(base).expanduser() / "memory-skill"


def template(name: str) -> Path:
    """A shipped template: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parents[1]
    if (package / "templates").is_dir():
        return package / "templates" / name
    return package.parent / (".workbuddy.example" if name == "example" else f"templates/{name}")


def translated_template(name: str, code: str = "") -> Path:
    """A template in the given language, or else the user's; in English if there is no translation."""
    own = template(f"{code or user_language()}/{name}")
    return own if own.exists() else template(name)


def template_text(name: str, code: str = "") -> str:
    """A template's text; a file of that name in the user's own `templates/` wins."""
    override = state_folder() / "templates" / name
    return (override if override.is_file() else translated_template(name, code)).read_text("utf-8-sig")


def model_prompt(name: str) -> str:
    """A prompt for a model, always in English, so that what it decides does not depend on the locale."""
    return template_text(f"prompts/{name}.md", SOURCE)


def log_title(day: str) -> str:
    return template_text("daily-log.md").replace("{date}", day)
