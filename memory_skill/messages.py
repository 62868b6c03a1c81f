"""Messages in the user's language. The source has the English, and locale/ a gettext catalogue for each other one."""

import json
import os
import sys
from contextvars import ContextVar
from functools import cache

SOURCE = "en"
TRANSLATED = ("zh",)
FOLDER = os.path.join(os.path.dirname(__file__), "locale")

_setting = ContextVar("language", default="auto")


def use_language(setting: str) -> None:
    """Set the user's language from now on, in this thread or task."""
    _setting.set(setting)


@cache
def _windows_locale() -> str:
    if sys.platform != "win32":
        return ""
    import ctypes
    import locale

    return locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "")


def user_language() -> str:
    """The `language` setting, or else the locale's."""
    if (setting := _setting.get()) != "auto":
        return setting
    variables = map(os.environ.get, ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"))
    code = (next(filter(None, variables), "") or _windows_locale())[:2].lower()
    return code if code in TRANSLATED else SOURCE


@cache
def catalogue(code: str) -> dict[str, str]:
    """A language's translations by their English. scripts/messages.py compiles them to JSON, which loads fastest."""
    with open(os.path.join(FOLDER, f"{code}.json"), "rb") as file:
        return dict(json.load(file))


def N_(message: str) -> str:
    """Marks a message that `tr` is given later."""
    return message


def tr(message: str, *values: object, language: str = "") -> str:
    """The message with its values, in the given language or else the user's. What is not translated is in English."""
    code = language or user_language()
    if message and code in TRANSLATED:
        message = catalogue(code).get(message, message)
    return message.format(*values) if values else message


def named(name: str) -> str:
    """A status, type or key of the JSON, as a person reads it."""
    code = user_language()
    return name if code == SOURCE else catalogue(code).get(f"name\x04{name}", name)


def counted(number: int, noun: str) -> str:
    """A number with its noun, which the catalogue has as `{:,} noun`."""
    if number == 1 or user_language() != SOURCE:
        return tr(f"{{:,}} {noun}", number)
    return f"{number:,} {noun[:-1] + 'ies' if noun.endswith('ry') else noun + 's'}"


SPEAKERS = {"user": N_("user: "), "assistant": N_("assistant: ")}
MARKS = {
    "gone": N_("{} is gone from the repository"),
    "renamed": N_("{} is now {}"),
    "disagrees": N_("disagrees with {}"),
    "unmerged": N_("noted on branch {}, which is not merged here"),
}
"""What the repository or an instruction file may hold against an entry."""
SYSTEM_MESSAGES = (
    N_("No such file or directory"), N_("Permission denied"), N_("Is a directory"), N_("Not a directory"),
    N_("No space left on device"), N_("Read-only file system"), N_("File exists"), N_("File name too long"),
    N_("File too large"), N_("Operation not permitted"), N_("Address already in use"), N_("Invalid argument"),
    N_("Too many levels of symbolic links"),
)  # fmt: skip


def cause(error: OSError) -> str:
    """The system's reason for an error. Python leaves it in English, so the catalogue has the usual ones."""
    return tr(error.strerror or str(error)).rstrip(".。")  # Windows gives a sentence
