"""One record for each field of an entry's metadata: how it is given, checked, searched and carried along."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ..messages import tr
from ..text.dates import parse_day
from ..text.patterns import lazy
from ..text.secrets import masked
from . import limits, validation
from .calls import command_keys, simple_commands
from .entry import fraction
from .errors import InvalidInput
from .guard_names import ALWAYS, NO_GUARD, ONCE, OR
from .vocabulary import DEFAULT_CONFIDENCE, ORIGINS, RELATIONS, TYPES, VISIBILITIES


class Field(NamedTuple):
    key: str
    """As it is written in the file."""
    kind: str = "text"
    """text, texts, list, choice, fraction, day or flag."""
    parameter: str = ""
    """Its name in `store` and `update`, if callers may set it."""
    hint: str = ""
    choices: tuple[str, ...] = ()
    most: int = 0
    """The limit on a list's items."""
    default: str = ""
    """A value that is not written."""
    searched: bool = False
    merged: bool = False
    """The entry that survives a merge takes it over from the others."""
    promoted: bool = False
    """It goes along to the global space."""

    def from_caller(self, value: object) -> str:
        """An argument as the text to write; empty for the default."""
        name = self.parameter
        match self.kind:
            case "list":
                items = validation.labels(name, value, self.most)
                if name in ("paths", "commands") and (cut := next(filter(_is_cut_short, items), None)):
                    raise InvalidInput(
                        tr("A comma separates {}, so {!r} is cut short. Give each one in full.", name, cut)
                    )
                text = ",".join(_label(name, item) for item in items)
            case "texts":
                text = OR.join(_literals(name, value, self.most))
            case "choice":
                text = validation.choice(name.replace("_", " "), value, self.choices)
            case "fraction":
                text = f"{validation.number(name, value):g}"
            case "day":
                text = validation.day(name, value or None) or ""
            case "flag":
                text = "yes" if value else ""
            case _:
                text = _label(name, value)
        return "" if text == self.default else text

    def from_file(self, value: str) -> str:
        """A written value in its usual form. Raises ValueError with what it must be."""
        if self.kind == "choice" and (value := value.lower()) not in self.choices:
            raise ValueError(tr("one of {}", ", ".join(self.choices)))
        if self.kind == "fraction" and fraction(value, -1) < 0:
            raise ValueError(tr("a number from 0 to 1"))
        if self.kind == "day" and not (value := parse_day(value) or ""):
            raise ValueError(tr("a date such as 2026-03-01"))
        return value


_IMPORTANCE_HINT = "0.9 never forget, 0.5 normal, 0.3 background"
_SOURCE_HINT = "`user` if the user said it; else it is the agent's note, and no rule"
_KEYWORDS_HINT = "Words to find it by"
_PATHS_HINT = "Files, folders or globs: shown before an edit"
_COMMANDS_HINT = "Such as `git push`: shown before one runs"
_GUARD_HINT = "Hold the calls that it names"
_CONTAINS_HINT = "Literal text that a guard forbids in a command or an edit"
FIELDS = {
    field.key: field
    for field in (
        Field("type", "choice", "memory_type", choices=TYPES),
        Field("importance", "fraction", "importance", _IMPORTANCE_HINT, merged=True, promoted=True),
        Field("confidence", "fraction", "confidence", "0 to 1; 0.8 by default", default=f"{DEFAULT_CONFIDENCE:g}"),
        Field("source", "text", "source_type", _SOURCE_HINT),
        Field("tags", "list", "tags", most=limits.TAGS, searched=True, merged=True, promoted=True),
        Field("keywords", "list", "keywords", _KEYWORDS_HINT, most=20, searched=True, merged=True, promoted=True),
        Field("when", "text", "condition", "When it applies", searched=True, promoted=True),
        Field("paths", "list", "paths", _PATHS_HINT, most=20, searched=True, merged=True, promoted=True),
        Field("commands", "list", "commands", _COMMANDS_HINT, most=20, searched=True, merged=True, promoted=True),
        Field("guard", "choice", "guard", _GUARD_HINT, (ONCE, ALWAYS, NO_GUARD), default=NO_GUARD, promoted=True),
        Field("contains", "texts", "contains", _CONTAINS_HINT, most=20, searched=True, promoted=True),
        Field("readable", "flag", "readable", "A guard's paths may be read, and only changes are held", promoted=True),
        Field("expires", "day", "expires", "Last day on which it holds", promoted=True),
        Field("visibility", "choice", "visibility", choices=VISIBILITIES, default="normal"),
        Field("pinned", "flag", "pinned", "Always in the brief and in MEMORY.md"),
        Field("not_secret", "flag", "not_secret", "It only looks like a secret: do not mask it", promoted=True),
        Field("origin", "choice", choices=ORIGINS),
        Field("date", "day"),
        Field("artifacts", "list", merged=True),
        Field("general", "flag"),
        Field("lasting", "flag"),
        Field("unseen", "flag"),
        Field("escaped", "flag"),
        *map(Field, ("id", "time", "agent", "user", "app", "repeat", "retired", "into", "outdates", "from")),
        *map(Field, ("draft", "turn", "branch", "edited", "conflicts", "said")),
        *(Field(relation, "list") for relation in RELATIONS),
    )
}
BY_PARAMETER = {field.parameter: field for field in FIELDS.values() if field.parameter}


def _is_cut_short(item: str) -> bool:
    """Whether a comma cut an item inside braces, as in `*.{ts,tsx}`."""
    return item.count("{") > item.count("}")


def _label(name: str, value: object) -> str:
    return " ".join(masked(validation.text(name, value, limits.LABEL_CHARS)).split()) if value else ""


def _literals(name: str, value: object, most: int) -> list[str]:
    """Texts that are looked for as they are, commas included."""
    given = [each for each in (value if isinstance(value, list | tuple) else [value]) if each != ""]
    texts = [masked(validation.text(name, each, limits.LABEL_CHARS)) for each in given]
    if len(texts) > most or any(OR in text or not text.isprintable() for text in texts):
        raise InvalidInput(tr("{} takes up to {} texts of one line each, and none with {!r} in it.", name, most, OR))
    return texts


def metadata(**arguments: object) -> dict[str, str]:
    """A caller's arguments as metadata. Those that are None are left out."""
    meta = {}
    for parameter, value in arguments.items():
        if value is not None:
            field = BY_PARAMETER[parameter]
            key, text = field.key, field.from_caller(value)
            if key == "source" and text in ORIGINS:  # these decide trust, so they have a key of their own
                key, text = "origin", "" if text == "user" else text
            meta[key] = text
    return meta


SEARCHED = [*(key for key, field in FIELDS.items() if field.searched), "description"]
"""The metadata whose words find an entry."""


_MOST = 8
_CHARACTER_SET = lazy(r"\[[^\]]*\]")
_EVERYDAY = frozenset(
    "git ls cat echo bash sh zsh python node npm pnpm yarn bun uv poetry pipenv pdm bundle go cargo".split()
)
"""Programs that say nothing without a subcommand or a flag."""


def _texts(given: object) -> Iterator[str]:
    """The values in a model's answer that can be stored as labels: short, printable, with no comma or secret."""
    for text in given if isinstance(given, list) else [given]:
        if not isinstance(text, str) or len(text) > limits.LABEL_CHARS:
            continue
        if text.isprintable() and "," not in text and masked(text) == text:
            yield text


def _narrow_commands(line: str) -> Iterator[str]:
    """The parts of a command line that are specific enough to be triggers. Each part of `a && b` counts alone."""
    parts = list(simple_commands(line))
    for words in parts:
        program, *rest = command_keys(words)
        if program[1:2].isalnum() and program != "$cd" and (rest or program[1:] not in _EVERYDAY):
            yield " ".join(words) if parts[1:] else line


def named_in(answer: Mapping[str, object]) -> dict[str, list[str]]:
    """The usable `paths` and `commands` in a model's answer."""
    paths = [path for path in _texts(answer.get("paths")) if any(map(str.isalnum, _CHARACTER_SET.sub("", path)))]
    commands = [command for line in _texts(answer.get("commands")) for command in _narrow_commands(line)]
    return {"paths": paths[:_MOST], "commands": commands[:_MOST]}


def _expanded(glob: str) -> list[str]:
    """`*.{ts,tsx}` as two globs."""
    (before, _, rest), (_, closed, after) = glob.partition("{"), glob.partition("}")
    return [before + part + after for part in rest.partition("}")[0].split(",")] if closed else [glob]


def forbidden_in(answer: Mapping[str, object]) -> dict[str, str]:
    """The guard in a model's answer, as metadata. It may forbid a program as a whole, which no reminder is about."""
    given, commands = answer.get("contains"), list(_texts(answer.get("commands")))[:_MOST]
    texts = [text for text in (given if isinstance(given, list) else [given]) if isinstance(text, str) and text.strip()]
    texts = [text for text in texts if len(text) <= limits.LABEL_CHARS and text.isprintable() and OR not in text]
    named = answer.get("paths")
    paths = [each for path in (named if isinstance(named, list) else [named]) for each in _expanded(str(path or ""))]
    return metadata(
        guard=ONCE, commands=commands, paths=named_in({"paths": paths})["paths"], contains=texts[:_MOST],
        readable=answer.get("readable") is True,
    )  # fmt: skip
