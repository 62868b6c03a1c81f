"""Settings: defaults, then the user's config.yaml, then the project's, then the environment."""

import json
import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from unicodedata import normalize
from zlib import adler32, crc32

from ..core import limits, validation
from ..core.errors import Conflict, InvalidInput
from ..messages import cause, tr, user_language
from ..results import Json, Problem
from ..text import lexicon
from .disk import read_json, write_json, write_private
from .paths import cache_folder, state_folder

SWITCHES: Mapping[str, object] = {
    "auto_capture": False,
    "capture_scripted": False,
    "keep_conversations": False,
    "auto_recall": False,
    "create_daily_log": False,
    "auto_compact": "off",
    "team": "true",
}
"""The opt-outs with their cautious values. Once the user's file gives that value, a project's cannot change it."""
NO_RECORDING: Mapping[str, object] = {"auto_capture": False, "keep_conversations": False}

_NO_MODEL = {"llm_model": "", "model_calls_per_day": 0}
_IF_UNREADABLE: Mapping[str, Mapping[str, object]] = {
    **{key: {key: value} for key, value in SWITCHES.items() if key != "team"},
    "model_calls_per_day": {"model_calls_per_day": 0},
    # Without these, text would go to another model than the one that the user chose.
    "llm_model": _NO_MODEL,
    "llm_base_url": _NO_MODEL,
    "embedding_base_url": {"embedder": "none"},
}
_LIKENESS = 0.8


def _keys_meant(line: str, keys: Collection[str]) -> Iterator[str]:
    """The settings that a line names, however it is spelt or punctuated."""
    from difflib import get_close_matches

    yield from (key for key in keys if key in line)
    name = re.sub(r"\W+", "_", re.split("[:=]", line)[0]).strip("_")
    for word in (name, *re.findall(r"\w+", line)):
        yield from get_close_matches(word, keys, 1, _LIKENESS)


def overridden(text: str, values: Mapping[str, object]) -> Iterator[tuple[int, str]]:
    """The number and key of each well-written opt-out that YAML has let a later line or an indentation undo."""
    for number, line in enumerate(text.lower().splitlines(), 1):
        key, _, value = (part.strip() for part in line.partition("#")[0].partition(":"))
        if key in NO_RECORDING and value in ("false", "no", "off") and values and values.get(key) is not False:
            yield number, key


def in_doubt(text: str, understood: Collection[str], keys: Collection[str]) -> dict[str, object]:
    """The cautious values for a faulty config file: what it names but does not set clearly counts as switched off."""
    cautious: dict[str, object] = {}
    for written in normalize("NFKC", text).lower().splitlines():
        line = written.partition("#")[0].replace("-", "_")
        meant = set(_keys_meant(line, keys))
        for key in meant.difference(understood):
            cautious |= _IF_UNREADABLE.get(key, {})
        may_switch_off = re.search(r"\b(?:false|no|off)\W*$", line) or not line.isascii()
        if may_switch_off and not meant:  # there is no telling what
            cautious |= NO_RECORDING
    return cautious


class Settings:
    """Every key with its default."""

    budget: int = 9000
    language: str = "auto"
    create_daily_log: bool = True
    auto_recall: bool = True
    auto_capture: bool = True
    guards: bool = True
    capture_scripted: bool = False
    keep_conversations: bool = True
    conversation_days: int = 180
    conversation_megabytes: int = 20
    top_k: int = 8
    recall_budget: int = 2000
    recall_threshold: float = 0.5
    capture_window: int = 6
    long_term_budget: int = 0
    archive_after_days: int = 21
    auto_compact: str = "own"
    compact_every_days: int = 7
    team: str = "auto"
    git_commit: bool = False
    follow_symlinks: bool = False
    llm_model: str = ""
    llm_base_url: str = ""
    llm_api_key: str = ""
    llm_timeout: float = 20.0
    llm_context: int = 0
    llm_extra_body: str = ""
    model_calls_per_day: int = 40
    claude_code_model: str = ""
    codex_model: str = ""
    gemini_model: str = ""
    codebuddy_model: str = ""
    opencode_model: str = ""
    qwen_model: str = ""
    copilot_model: str = ""
    embedder: str = "none"
    embedding_model: str = ""
    embedding_base_url: str = ""
    embedding_api_key: str = ""


KEYS = tuple(Settings.__annotations__)
SECRET_KEYS = ("llm_api_key", "embedding_api_key")
# A cloned repository is not trusted: nothing that names an endpoint or a path, runs git, or widens what runs unasked.
PROJECT_KEYS = """budget language create_daily_log auto_recall auto_capture top_k recall_budget recall_threshold
capture_window long_term_budget archive_after_days auto_compact compact_every_days keep_conversations team""".split()
_CHOICES = {
    "language": ("auto", *lexicon.CODES),
    "auto_compact": ("off", "own", "lossless"),
    "team": ("auto", "true", "false"),
    "embedder": ("none", "local", "openai"),
}
_RANGES = {
    "budget": (200, 1_000_000), "top_k": (1, limits.RECALL_HITS), "recall_budget": (200, 100_000),
    "recall_threshold": (0, 1), "capture_window": (2, 100), "long_term_budget": (0, limits.FILE_BYTES),
    "archive_after_days": (1, 36_500), "compact_every_days": (1, 3650), "llm_timeout": (0, 600),
    "llm_context": (0, 10_000_000), "model_calls_per_day": (0, 100_000), "conversation_days": (1, 36_500),
    "conversation_megabytes": (1, 1000),
}  # fmt: skip
_BOOLEANS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}
_CACHE_VERSION = 2
FROM_ENVIRONMENT = [key for key in KEYS if key.startswith(("llm_", "embed"))]


def user_config_path() -> Path:
    return state_folder() / "config.yaml"


def _typed(value: object) -> object:
    """YAML's scalars, which are read as text, as the booleans and numbers that they spell."""
    if isinstance(value, dict):
        return {name: _typed(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_typed(item) for item in value]
    with suppress(ValueError):
        if isinstance(value, str):
            return json.loads(value.lower() if value in ("True", "False") else value)
    return value


def _request_fields(value: object) -> str:
    """`llm_extra_body` as JSON text, from that or from a mapping."""
    if value == "":
        return ""
    fields = _typed(value)
    if not isinstance(fields, dict) or fields.keys() & {"model", "messages", "stream"}:
        example = '{"enable_thinking": false}'
        raise InvalidInput(tr("llm_extra_body takes fields other than model, messages and stream, as in {}.", example))
    return json.dumps(fields, ensure_ascii=False)


def coerce(key: str, value: object) -> object:
    """A written value as its key's type."""
    default = getattr(Settings, validation.choice("setting", key, KEYS))
    if key == "llm_extra_body":
        return _request_fields(value)
    if isinstance(value, dict | list):
        raise InvalidInput(tr("{} takes a single value, as in `{}: {}`.", key, key, default))
    text = str(value).strip()
    if isinstance(default, bool):
        return _BOOLEANS[validation.choice(key, text.lower(), tuple(_BOOLEANS))]
    if key in _CHOICES:
        switch = _BOOLEANS.get(text.lower())
        spelt = {"auto_compact": {False: "off"}, "team": {False: "false", True: "true"}}.get(key, {})
        return validation.choice(key, text.lower() if switch is None else spelt.get(switch, text), _CHOICES[key])
    if isinstance(default, str):
        return text
    number: object = text
    with suppress(ValueError):
        number = type(default)(text)
    check = validation.whole if isinstance(default, int) else validation.number
    return check(key, number, *_RANGES[key])


def _flattened(written: Mapping[str, object]) -> dict[str, object]:
    """`llm: {model: x}` as `llm_model: x`."""
    flat: dict[str, object] = {}
    for name, value in written.items():
        if isinstance(value, dict) and name not in KEYS:
            flat |= {f"{name}_{inner}": item for inner, item in value.items()}
        else:
            flat[name] = value
    return flat


def _values_in(text: str, trusted: bool) -> tuple[dict[str, object], list[tuple[int, str]]]:
    """The settings that are written correctly, and the line and message of each problem."""
    from .safe_yaml import BadYaml, load_mapping

    try:
        written = _flattened(load_mapping(text))
    except BadYaml as error:
        return {}, [(error.line, tr("These settings are ignored: {}. Fix the file.", error))]
    values, problems = {}, []
    lines = [line.strip() for line in text.splitlines()]
    for name, value in written.items():
        key = name.strip().lower().replace("-", "_")
        try:
            if value != "" or key not in KEYS or key in NO_RECORDING:
                parsed = coerce(key, value)
                if not trusted and (key not in PROJECT_KEYS or parsed == "lossless"):
                    raise InvalidInput(tr("A project may not set {} to that. Move it to the user's config.yaml.", key))
                values[key] = parsed
        except InvalidInput as error:
            line = next((n for n, line in enumerate(lines, 1) if line.startswith(name)), 1)
            problems.append((line, tr("{} This line is ignored.", error)))
    return values, problems


def _failing_closed(
    values: Mapping[str, object], problems: list[tuple[int, str]], cautious: Mapping[str, object]
) -> Json:
    """A file's settings with the cautious values on top, which its first problem then names."""
    if cautious:
        line, message = problems[0]
        held = ", ".join(f"{key}: {json.dumps(value)}" for key, value in cautious.items())
        problems = [(line, tr("{} Until it is fixed, these hold: {}.", message, held)), *problems[1:]]
    return {"values": {**values, **cautious}, "problems": problems}


def _parse(data: bytes, trusted: bool) -> Json:
    from .encoding import decode

    text = decode(data)
    values, problems = _values_in(text, trusted)
    for line, key in overridden(text, values):
        problems.append((line, tr("{} is switched off here, but the line is repeated or indented. Fix it.", key)))
        values.pop(key, None)
    cautious = in_doubt(text, values, KEYS) if problems else {}
    if len(data) > limits.FRONTMATTER_BYTES:  # its end was not read
        cautious |= NO_RECORDING
    return _failing_closed(values, problems, {k: v for k, v in cautious.items() if trusted or k in PROJECT_KEYS})


def _read(path: Path, trusted: bool) -> Json:
    """A file's settings and problems. They are cached, so that a hook need not import a YAML parser."""
    try:
        if path.is_symlink() and not (trusted and path.exists()):
            raise OSError(0, tr("it is a symbolic link"))
        with path.open("rb") as file:
            data = file.read(limits.FRONTMATTER_BYTES + 1)
    except (FileNotFoundError, NotADirectoryError):
        return {"values": {}, "problems": []}
    except OSError as error:
        problem = (1, tr("These settings cannot be read ({}). Fix the file.", cause(error)))
        return _failing_closed({}, [problem], NO_RECORDING)
    cached = cache_folder() / "settings" / f"{crc32(bytes(path)):08x}.json"
    stamp = [_CACHE_VERSION, str(path), trusted, len(KEYS), len(data), crc32(data), adler32(data)]
    parsed = read_json(cached)
    is_foreign = parsed.get("problems") and parsed.get("language") != user_language()
    if parsed.get("stamp") != stamp or is_foreign:
        parsed = {**_parse(data, trusted), "stamp": stamp, "language": user_language()}
        with suppress(OSError):
            write_json(cached, parsed, sync=False)
    return parsed


def load_settings(
    project_config: Path | None, overrides: Mapping[str, object], other_configs: Sequence[Path] = ()
) -> tuple[Settings, list[Problem]]:
    """The settings and their problems. Of the configs in a project's other layouts, only the opt-outs count."""
    settings, problems = Settings(), []
    for path, trusted in ((user_config_path(), True), (project_config, False)):
        if path is None:
            continue
        parsed = _read(path, trusted)
        switched_off = {key for key, cautious in SWITCHES.items() if getattr(settings, key) == cautious}
        allowed = {key: value for key, value in parsed["values"].items() if trusted or key not in switched_off}
        vars(settings).update(allowed)
        problems += [Problem(path=str(path), line=line, message=message) for line, message in parsed["problems"]]
    for path in other_configs:
        vars(settings).update(_read(path, False)["values"].items() & SWITCHES.items())
    for key in FROM_ENVIRONMENT:
        variable = f"MEMORY_SKILL_{key.upper()}"
        if value := os.environ.get(variable):
            try:
                setattr(settings, key, coerce(key, value))
            except InvalidInput as error:
                problems.append(Problem(path=f"${variable}", line=1, message=tr("{} The variable is ignored.", error)))
    vars(settings).update({key: coerce(key, value) for key, value in overrides.items()})
    return settings, problems


def set_user_setting(key: str, value: str) -> None:
    """Set one key in the user's config.yaml, keeping its other lines and comments."""
    from .buffer import Buffer
    from .safe_yaml import BadYaml, load_mapping

    parsed, path = coerce(key, value), user_config_path()
    plain = isinstance(parsed, str) and parsed.isalnum()
    buffer = Buffer(path, "global")
    places = [n for n, line in enumerate(buffer.lines) if line.partition(":")[0].rstrip().replace("-", "_") == key]
    start, end = (places[-1], places[-1] + 1) if places else (len(buffer.lines), len(buffer.lines))
    buffer.splice(start, end, [f"{key}: {parsed if plain else json.dumps(parsed, ensure_ascii=False)}"])
    try:
        load_mapping(buffer.text)
    except BadYaml as error:
        raise Conflict(tr("{}:{} cannot be read: {}. Fix it, then try again.", path, error.line, error)) from None
    write_private(path.resolve(), buffer.data or b"")
