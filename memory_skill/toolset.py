"""Each operation's parameters, read from its signature, for the command line, MCP, the plugin and the docs."""

import inspect
from collections.abc import Mapping, Sequence
from functools import cache
from types import UnionType

from .core import validation
from .core.errors import InvalidInput
from .core.fields import BY_PARAMETER
from .core.hosts import INSTRUCTION_FILES
from .core.vocabulary import RELATIONS, REVIEW_ACTIONS, SORTS, TIME_WINDOWS, TYPES
from .core.wrappers import visible, without_host_tags
from .memory import Memory
from .messages import tr
from .results import Json, plain

CHOICES: dict[str, tuple[str, ...]] = {
    "memory_types": TYPES, "relationship_type": RELATIONS, "relationship_types": RELATIONS, "sort": SORTS,
    "scope": ("project", "global"), "time_window": tuple(TIME_WINDOWS), "action": REVIEW_ACTIONS,
    "to": INSTRUCTION_FILES,
    "encoding": ("text", "base64"), **{name: field.choices for name, field in BY_PARAMETER.items() if field.choices},
}  # fmt: skip
# Only what a name does not say: every word here costs an agent tokens on every turn.
HINTS = {
    "budget": "Characters",
    **{name: field.hint for name, field in BY_PARAMETER.items() if field.hint},
    "supersedes": "Id that this replaces",
    "long_term": "Into MEMORY.md rather than today's log",
    "start_date": "YYYY-MM-DD",
    "end_date": "Inclusive",
    "date": "YYYY-MM[-DD]",
    "topic": "Part of a heading or file name",
    "projects": "Other projects to search too: names, paths or all",
    "strength": "0 to 1",
    "path": "Such as /logs/build.txt",
    "plan": "As the candidates' instructions say",
    "forget_restored": "First forget what the last sync put back",
    "accept": "Ids of proposals and drafts to accept",
    "reject": "Ids of proposals and drafts to reject",
    "forget": "Ids of entries to forget",
    "purge": "Also scrub every trace",
    "conversations": "Also conversations, commits",
    "flush": "It has ended: judge it now, by rules if the model fails",
    "call": "A command, a path, or the tool's arguments as JSON",
    "tool": "Such as Read, Edit or PowerShell",
    "messages": "Each with role and content",
}
_LIBRARY_ONLY = ("self", "injected", "similarities", "seen")
_WEIGHTS = ("bm25_weight", "vector_weight", "graph_weight")
_JSON_TYPES = {Sequence: "array", Mapping: "object", bool: "boolean", int: "integer", float: "number"}
_PYTHON_TYPES: dict[str, tuple[type, ...]] = {
    "array": (list, str),
    "object": (dict, list),
    "boolean": (bool,),
    "integer": (int,),
    "number": (int, float),
    "string": (str,),
}
_LIST_KEYS = {"recall": "hits", "search": "hits", "capture": "outcomes", "hand_over": "outcomes", "judge": "outcomes"}


def _json_type(annotation: object) -> tuple[str, str]:
    """The JSON type and, for an array, that of its items. Text stands for any type that JSON lacks."""
    for option in annotation.__args__ if isinstance(annotation, UnionType) else (annotation,):
        if kind := _JSON_TYPES.get(getattr(option, "__origin__", option)):
            return kind, _json_type(option.__args__[0])[0] if kind == "array" else ""
    return "string", ""


class Parameter:
    def __init__(self, source: inspect.Parameter) -> None:
        self.name = source.name
        self.required = source.default is source.empty
        self.default = None if self.required else source.default
        self.kind, self.item_kind = _json_type(source.annotation)
        self._may_be_text = str in getattr(source.annotation, "__args__", ()) and self.item_kind == "object"

    def checked(self, value: object) -> object:
        """A JSON argument in this parameter's type. Some hosts and models send every value as a string."""
        if isinstance(value, str) and self._may_be_text and not value.lstrip().startswith(("[{", "[]", "{")):
            return value
        if isinstance(value, str) and self.kind != "string":
            decoded = validation.from_json(value.lower() if self.kind == "boolean" else value)
            if decoded is None:
                return None
            # `labels` reads a list of words from text, in which "2024" is a word.
            value = value if self.item_kind == "string" and not isinstance(decoded, str | dict) else decoded
        if self.item_kind == "object" and isinstance(value, list):
            value = list(map(validation.from_json, value))
        if self.kind == "integer" and isinstance(value, float) and value.is_integer():
            value = int(value)
        if type(value) in _PYTHON_TYPES[self.kind]:
            return value
        raise InvalidInput(
            tr("{} must be of type {}, not {}. Send it as JSON.", self.name, self.kind, type(value).__name__)
        )

    def schema(self, core: bool = False) -> Json:
        schema: Json = {"type": self.kind}
        if self.item_kind:
            schema["items"] = {"type": self.item_kind}
        if self.name in CHOICES and self.kind == "string":
            schema["enum"] = list(CHOICES[self.name])
        if self.name in HINTS:
            schema["description"] = HINTS[self.name]
        if self.default and not core:
            schema["default"] = self.default
        return schema


@cache
def parameters_of(method: str) -> tuple[Parameter, ...]:
    signature = inspect.signature(getattr(Memory, "recall" if method == "search" else method))
    hidden = _LIBRARY_ONLY + (_WEIGHTS if method == "search" else ())
    return tuple(Parameter(source) for name, source in signature.parameters.items() if name not in hidden)


def summary_of(method: str) -> str:
    return str(getattr(Memory, method).__doc__).strip()


def as_json(method: str, result: object) -> Json:
    """An operation's result as one JSON object."""
    return {_LIST_KEYS[method]: plain(result)} if method in _LIST_KEYS else dict(plain(result))


class Tool:
    """An operation as agents see it."""

    def __init__(self, name: str, effect: str, core: str | None = None, hidden: str = "") -> None:
        self.name = name
        self.method = "update" if name == "update_memory" else name
        self.read_only, self.destructive = effect == "reads", effect == "destroys"
        self.core = None if core is None else core.split()
        """The optional parameters that it keeps in the core set, if it is in that set."""
        self._hidden = hidden.split()

    def parameters(self, core: bool = False) -> list[Parameter]:
        shown = [parameter for parameter in parameters_of(self.method) if parameter.name not in self._hidden]
        return [each for each in shown if not core or each.required or each.name in (self.core or ())]

    def schema(self, core: bool = False) -> Json:
        parameters = self.parameters(core)
        required = [parameter.name for parameter in parameters if parameter.required]
        schema: Json = {"type": "object", "properties": {each.name: each.schema(core) for each in parameters}}
        return schema | {"required": required} if required else schema

    def call(self, memory: Memory, arguments: Mapping[str, object]) -> Json:
        """Check JSON arguments, run the operation, and keep the answer short."""
        known = {parameter.name: parameter for parameter in self.parameters()}
        checked = {
            name: known[validation.choice(tr("parameter of {}", self.name), name, tuple(known))].checked(value)
            for name, value in arguments.items()
            if value is not None
        }
        given = {name: value for name, value in checked.items() if value is not None}
        if missing := [name for name, parameter in known.items() if parameter.required and name not in given]:
            raise InvalidInput(tr("{} needs {}.", self.name, ", ".join(missing)))
        with memory.lock:
            result = as_json(self.method, getattr(memory, self.method)(**given)) | {"notices": memory.notices()}
        return {
            key: _for_an_agent(value)
            for key, value in result.items()
            if key not in _OMITTED and value not in (None, "") and (value or key != "notices")
        }


_OMITTED = ("shown", "budget", "expected", "options")
_DEFAULTS = {
    "status": "active",
    "scope": "project",
    "origin": "user",
    "repeats": 0,
    "tags": [],
    "warnings": [],
    "heading": "",
    "draft": False,
}


def _for_an_agent(value: object) -> object:
    """A result without its default values, and with no text that could pass for the host's."""
    if isinstance(value, str):
        return without_host_tags(visible(value))
    if isinstance(value, list):
        return [_for_an_agent(item) for item in value]
    if isinstance(value, dict):
        return {
            key: _for_an_agent(item)
            for key, item in value.items()
            if item is not None and key not in _OMITTED and _DEFAULTS.get(key) != item
        }
    return value


_DAILY = "memory_type importance source_type keywords condition supersedes visibility expires scope paths commands"
TOOLS = {
    tool.name: tool
    for tool in (
        Tool("load", "reads", core="", hidden="conversation"),
        Tool("store", "adds", core=f"{_DAILY} guard", hidden="not_secret readable"),
        Tool("capture", "adds", hidden="flush"),
        Tool("recall", "reads", core="limit conversations", hidden="explain"),
        Tool("search", "reads", hidden="explain conversations"),
        Tool("fetch", "reads", core=""),
        Tool("list", "reads", core="offset date topic"),
        Tool("update_memory", "destroys", core="content", hidden="not_secret paths commands guard contains readable"),
        Tool("forget", "destroys", core="memory_id query apply"),
        Tool("drafts", "reads", core="", hidden="limit"),
        Tool("judge", "adds", core="verdicts memories summary request"),
        Tool("connect", "adds"),
        Tool("disconnect", "destroys"),
        Tool("explore", "reads"),
        Tool("save_context", "adds"),
        Tool("restore_context", "reads"),
        Tool("list_contexts", "reads"),
        Tool("reflect", "reads"),
        Tool("save_artifact", "destroys"),
        Tool("retrieve_artifact", "reads"),
        Tool("delete_artifact", "destroys"),
        Tool("list_artifacts", "reads"),
        Tool("awaken", "reads"),
        Tool("stats", "reads"),
        Tool("compact", "destroys", hidden="branch"),
        Tool("review", "destroys", hidden="offset accept reject forget"),
        Tool("promote", "adds", hidden="to"),
        Tool("undo", "destroys", core=""),
    )
}
CORE_TOOLS = {name: tool for name, tool in TOOLS.items() if tool.core is not None}
# For the OpenClaw plugin, in process or across HTTP. They are not listed, since no model should call them.
HOST_TOOLS = {
    tool.name: tool
    for tool in (
        Tool("orient", "reads"),
        Tool("hold", "reads"),
        Tool("recall_for_prompt", "reads"),
        Tool("hand_over", "adds"),
    )
}
