"""Messages in the user's language. The source has the English, and locale/ a gettext catalogue for each other one."""

import os
import re
import sys
from contextvars import ContextVar
from functools import cache

SOURCE = "en"
TRANSLATED = ("zh",)
FOLDER = os.path.join(os.path.dirname(__file__), "locale")

_setting = ContextVar("language", default="auto")
_FIELD = r"\{(\d*)[^{}]*\}"
_FEWEST_FIXED_BYTES = 14


def use_language(setting: str) -> None:
    """From now on, in this thread or task."""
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
    import gettext

    with open(os.path.join(FOLDER, f"{code}.mo"), "rb") as file:
        return dict(vars(gettext.GNUTranslations(file))["_catalog"])


def N_(message: str) -> str:
    """Marks a message that `tr` is given later."""
    return message


def tr(message: str, *values: object) -> str:
    if message and (code := user_language()) != SOURCE:
        message = catalogue(code).get(message, message)
    return message.format(*values) if values else message


def named(name: str) -> str:
    """A status, type or key of the JSON, as a person reads it."""
    code = user_language()
    return name if code == SOURCE else catalogue(code).get(f"name\x04{name}", name)


def counted(number: int, noun: str) -> str:
    """The catalogue has it as `{:,} noun`."""
    if number == 1 or user_language() != SOURCE:
        return tr(f"{{:,}} {noun}", number)
    return f"{number:,} {noun[:-1] + 'ies' if noun.endswith('ry') else noun + 's'}"


SYSTEM_MESSAGES = (
    N_("No such file or directory"), N_("Permission denied"), N_("Is a directory"), N_("Not a directory"),
    N_("No space left on device"), N_("Read-only file system"), N_("File exists"), N_("File name too long"),
    N_("File too large"), N_("Operation not permitted"), N_("Address already in use"), N_("Invalid argument"),
    N_("Too many levels of symbolic links"),
)  # fmt: skip


def cause(error: OSError) -> str:
    """Python leaves the system's own messages in English, so the catalogue has the usual ones."""
    return tr(error.strerror or str(error)).rstrip(".。")  # Windows gives a sentence


def _values_in(text: str, template: str) -> list[str] | None:
    parts = re.split(_FIELD, template)
    fixed, numbers = parts[::2], parts[1::2]
    # With few fixed words, a template would also fit what a person or a model wrote.
    if (numbers and len("".join(fixed).encode()) < _FEWEST_FIXED_BYTES) or not all(part in text for part in fixed):
        return None
    if not (match := re.fullmatch("(.*?)".join(map(re.escape, fixed)), text, re.DOTALL)):
        return None
    return [value for _, value in sorted(zip(numbers, match.groups(), strict=True), key=lambda pair: pair[0])]


def retold(text: str) -> str:
    """A message that was stored, perhaps by a process with another locale, in the user's language."""
    wanted = user_language()
    if not text or len(text) > 1000 or (wanted == SOURCE and text.isascii()):
        return text
    everything = [pair for code in TRANSLATED for pair in catalogue(code).items()]
    pairs = [pair for pair in everything if "\x04" not in pair[0]]
    pairs = pairs if wanted == SOURCE else [(english, english) for english, _ in pairs]
    for english, written in sorted(pairs, key=lambda pair: -len(pair[1])):
        if " " in english and (values := _values_in(text, written)) is not None:
            template = re.sub(_FIELD, r"{\1}", tr(english))
            names = {own: key.partition("\x04")[2] for key, own in everything if "\x04" in key}
            values = [named(names.get(value) or retold(value)) for value in values]
            return template.format(*values) if values else tr(english)
    return text
