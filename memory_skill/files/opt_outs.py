"""Settings with which a user switches something off, and how they hold against a repository or a slip in the file."""

from collections.abc import Collection, Iterator, Mapping

SWITCHES: Mapping[str, object] = {
    "auto_capture": False,
    "capture_scripted": False,
    "keep_conversations": False,
    "auto_recall": False,
    "create_daily_log": False,
    "auto_compact": "off",
    "team": "true",
}
"""Each with its cautious value. Once the user's file gives that value, a project's file cannot change it."""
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
    import re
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
    import re
    from unicodedata import normalize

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
