"""The table of commands, and their argument parsers. Flags come from the operations' signatures."""

import argparse
from functools import partial

from .. import toolset
from ..core.hosts import HOSTS
from ..core.validation import suggestion
from ..core.vocabulary import AUDIENCES, TIDY_BRANCH
from ..messages import N_, tr
from ..results import Json
from ..text.prose import sentences


class Command:
    def __init__(
        self, name: str, positional: str = "", example: str = "", method: str | None = None, summary: str = ""
    ) -> None:
        self.name = name
        self.method = "" if summary else method or name
        """The method of Memory that it calls. Without one, it has a function of its own in `standalone`."""
        self.positional = positional.split()
        self._example = example
        self.summary = summary

    @property
    def parameters(self) -> tuple[toolset.Parameter, ...]:
        return toolset.parameters_of(self.method) if self.method else ()

    @property
    def example(self) -> str:
        return f"memory-skill {self.name} {tr(self._example)}".strip()


GROUPS = {
    N_("Everyday"): (
        Command("init", example="demo --example", summary=N_("Create a project's memory folder, or put it under git.")),
        Command("load", example="--budget 2000"),
        Command("store", "content", N_('"Use poetry, not pip" --keywords "package manager"')),
        Command("capture", example="< messages.json"),
        Command("recall", "query", N_('"what did we decide about the cache last week" --explain')),
        Command("search", "query", N_('"slow start-up"')),
        Command("fetch", "memory_id", "k3x9q2ab"),
        Command("list", example="--date 2026-03"),
        Command("update", "memory_id content", "k3x9q2ab --importance 0.9 --pinned"),
        Command("forget", "memory_id", "k3x9q2ab"),
        Command("guards", "call", '"git push -f origin main"'),
    ),
    N_("Upkeep"): (
        Command("drafts"),
        Command("judge", example="< answer.json"),
        Command("study", example="--dry-run"),
        Command("compact", example="--apply"),
        Command("promote", "memory_id"),
        Command("review", "action ids", "accept p3k9x2a"),
        Command("undo", "change_id"),
        Command("restore"),
        Command("history", "memory_id", "k3x9q2ab"),
        Command("sync", example="--remote origin"),
        Command("import", "source", "~/.openclaw/workspace", "import_from"),
        Command("check"),
        Command("stats"),
        Command("projects"),
        Command("open", example="--no-browser", summary=N_("Review and correct the memory in your browser.")),
        Command("report", example="--output memory.html"),
    ),
    N_("Relations and hand-overs"): (
        Command("connect", "from_memory_id to_memory_id relationship_type", "k3x9q2ab m7p2w4cd causes"),
        Command("disconnect", "from_memory_id to_memory_id", "k3x9q2ab m7p2w4cd"),
        Command("explore", "start_memory_id", "k3x9q2ab --mermaid"),
        Command("reflect", example="--time-window month"),
        Command("awaken"),
        Command(
            "context save", "name", N_('cache-work --description "Valkey is in; the TTLs are not"'), "save_context"
        ),
        Command("context restore", "name", "cache-work", "restore_context"),
        Command("context list", method="list_contexts"),
        Command("artifact save", "path content", "/logs/build.txt --file build.log", "save_artifact"),
        Command("artifact retrieve", "path", "/logs/build.txt", "retrieve_artifact"),
        Command("artifact delete", "path", "/logs/build.txt", "delete_artifact"),
        Command("artifact list", "prefix", method="list_artifacts"),
    ),
    N_("Hosts and set-up"): (
        Command(
            "install", example="claude-code", summary=N_("Put the skill, hooks and MCP entry in place for a host.")
        ),
        Command("uninstall", example="claude-code", summary=N_("Remove what install added.")),
        Command("doctor", summary=N_("Check the whole chain, and name each fix.")),
        Command(
            "hook",
            example="claude-code < event.json",
            summary=N_("Answer a host's event, given as JSON on standard input."),
        ),
        Command("mcp", example="--tools core", summary=N_("Serve the tools over MCP.")),
        Command(
            "token", example="create laptop --read-only", summary=N_("Create, list or revoke tokens for `mcp --http`.")
        ),
        Command("watch", summary=N_("Keep the index and vectors warm, and answer hooks' semantic queries.")),
        Command("index", example="--rebuild"),
        Command(
            "config", example="embedder local", summary=N_("Show the settings, or set one in the user's config.yaml.")
        ),
        Command("completion", example="bash", summary=N_("Print a shell completion script.")),
    ),
}
COMMANDS = {command.name: command for group in GROUPS.values() for command in group}

# argparse would look for its own messages in the locale's language, and Python ships none.
vars(argparse)["_"] = tr
ARGPARSE_MESSAGES = (
    N_("usage: "), N_("options"), N_("positional arguments"), N_("show this help message and exit"),
    N_("%(prog)s: error: %(message)s\n"), N_("argument %(argument_name)s: %(message)s"), N_("expected one argument"),
    N_("invalid choice: %(value)r (choose from %(choices)s)"), N_("invalid %(type)s value: %(value)r"),
    N_("the following arguments are required: %s"), N_("ignored explicit argument %r"),
)  # fmt: skip

_ALIASES = {
    "memory_type": ["--type"],
    "memory_types": ["--type"],
    "tags": ["--tag"],
    "limit": ["-n"],
    "projects": ["--project"],
    "start_date": ["--since"],
    "end_date": ["--until"],
    "output": ["-o"],
}
_FROM_INPUT = ("messages", "verdicts", "memories")
_SWITCH: Json = {"action": "store_true"}
_REPEATABLE: Json = {"action": "append", "default": []}
_INSTALLING: dict[str, Json] = {
    "host": {"choices": [*HOSTS], "nargs": "?", "help": N_("all that are found, if none is named")},
    "--global": {**_SWITCH, "dest": "for_user", "help": N_("for the user, not just this project")},
    "--dry-run": {**_SWITCH, "help": N_("show what would change")},
}
# The arguments that come from no signature, by command.
_EXTRA: dict[str, dict[str, Json]] = {
    "init": {
        "directory": {"nargs": "?", "metavar": "DIR"},
        "--example": {**_SWITCH, "help": N_("fill it with a small example")},
    },
    "explore": {"--mermaid": {**_SWITCH, "help": N_("print a Mermaid flowchart")}},
    "artifact save": {"--file": {"help": N_("take the content from this file")}},
    "artifact retrieve": {"--file": {"help": N_("write the content to this file")}},
    "install": {
        **_INSTALLING,
        "--no-model": {**_SWITCH, "help": N_("never run the host's client to judge conversations")},
        "--use-model": {**_SWITCH, "help": N_("run it without asking, even if you declined before")},
        "--import": {
            **_SWITCH,
            "dest": "past",
            "help": N_("bring in past conversations and commit messages without asking"),
        },
        "--study": {**_SWITCH, "help": N_("have the model study the existing notes now, without asking")},
    },
    "uninstall": _INSTALLING,
    "hook": {"host": {"choices": [*HOSTS]}},
    "mcp": {
        "--tools": {"choices": ("all", "core"), "default": "all"},
        "--http": {**_SWITCH, "help": N_("serve HTTP with bearer tokens instead of stdio")},
        "--host": {"default": "127.0.0.1"},
        "--port": {"type": int, "default": 8765},
        "--allow-host": {**_REPEATABLE, "help": N_("another name by which clients reach the server")},
    },
    "open": {
        "--port": {"type": int, "default": 0, "help": N_("any free one by default")},
        "--no-browser": {**_SWITCH, "help": N_("only print the address")},
    },
    "token": {
        "action": {"choices": ("create", "list", "revoke")},
        "name": {"nargs": "?"},
        "--space": {**_REPEATABLE, "help": N_("a project folder, and `global` to add that; both by default")},
        "--read-only": _SWITCH,
    },
    "config": {"key": {"nargs": "?"}, "value": {"nargs": "?"}},
    "completion": {"shell": {"choices": ("bash", "zsh", "tcsh")}},
}


def _summary(command: Command) -> str:
    return tr(command.summary or toolset.summary_of(command.method))


def _first_sentence(text: str) -> str:
    return sentences(text)[0].rstrip(".。")


def _add_parameter(parser: argparse.ArgumentParser, command: Command, parameter: toolset.Parameter) -> None:
    name = parameter.name
    choices = ", ".join(toolset.CHOICES.get(name, ()))
    default = tr("default: {}", parameter.default) if parameter.default and parameter.kind != "boolean" else ""
    options: Json = {
        "help": tr("; ").join(filter(None, [tr(toolset.HINTS.get(name, "")), choices, default])) or None,
        "default": None,
    }
    flags = [f"--{name.replace('_', '-')}", *_ALIASES.get(name, ())]
    if parameter.kind == "boolean":
        negatable = parameter.default is not False
        parser.add_argument(*flags, action=argparse.BooleanOptionalAction if negatable else "store_true", **options)
        return
    options["type"] = {"integer": int, "number": float}.get(parameter.kind, str)
    if name in command.positional:
        if name == "content":
            options["help"] = tr("`-` reads standard input")
        nargs = "*" if parameter.kind == "array" else "?"
        parser.add_argument(f"{name}_", metavar=name.upper(), nargs=nargs, **options)
        options["help"] = argparse.SUPPRESS
    if name == "branch" and command.name == "compact":
        options |= {"nargs": "?", "const": TIDY_BRANCH}
        options["help"] = tr("commit the plan to a new branch, and leave the files as they are")
    if name == "explain":
        options["help"] = tr("why each hit ranked")
        if command.name == "recall":
            options["help"] += tr("; with no query, what was injected lately")
    if name == "plan":
        options["help"] = tr("a JSON file, or `-` for standard input")
    if name == "scope":
        parser.add_argument("--global", dest="scope", action="store_const", const="global", help=tr("the global space"))
    metavar = {"integer": "N", "number": "X", "array": "TEXT" if name == "contains" else "A,B"}.get(
        parameter.kind, name.rpartition("_")[2].upper()
    )
    parser.add_argument(*flags, action="append" if parameter.kind == "array" else "store", metavar=metavar, **options)


def add_arguments(parser: argparse.ArgumentParser, command: Command) -> None:
    for parameter in command.parameters:
        if parameter.name not in _FROM_INPUT:
            _add_parameter(parser, command, parameter)
    for name, options in _EXTRA.get(command.name, {}).items():
        parser.add_argument(name, **options).help = tr(options.get("help", "")) or None
    parser.add_argument("--root", metavar="DIR", help=tr("the project; found from the working directory by default"))
    parser.add_argument("--json", action="store_true", help=tr("print one JSON object"))
    if command.method or command.name in ("mcp", "token"):
        parser.add_argument(
            "--audience", choices=AUDIENCES, default="owner", help=tr("`shared` sees only shareable entries")
        )
        parser.add_argument("--agent", metavar="NAME", help=tr("who is writing"))


def parse(command: Command, argv: list[str]) -> Json:
    parser = argparse.ArgumentParser(
        f"memory-skill {command.name}",
        description=_summary(command),
        epilog=tr("example:") + f"\n  {command.example}",
        formatter_class=partial(argparse.RawDescriptionHelpFormatter, max_help_position=36, width=100),
        allow_abbrev=False,
    )
    add_arguments(parser, command)
    # One line, since argparse would indent a second by characters and not by their width.
    extra = [(name, options) for name, options in _EXTRA.get(command.name, {}).items() if name[0] != "-"]
    needed = {parameter.name for parameter in command.parameters if parameter.required}
    given = [name if name in needed else f"[{name}]" for name in command.positional]
    given += [f"[{name}]" if "nargs" in options else name for name, options in extra]
    parser.usage = " ".join(["%(prog)s", *map(str.upper, given), tr("[options]")])
    found, unknown = parser.parse_known_args(argv)
    if unknown and "--" not in argv:
        found, unknown = parser.parse_known_intermixed_args(argv)
    if unknown:
        hint = tr(" Put quotes around text that has spaces.")
        if unknown[0].startswith("-"):
            hint = suggestion(unknown[0], list(parser._option_string_actions))
        parser.error(tr("unexpected {!r}.{}", " ".join(unknown)[:100], hint))
    values = vars(found)
    for name in command.positional:
        value = values.pop(f"{name}_")
        if value not in (None, []):
            values[name] = value
    for parameter in command.parameters:
        from_elsewhere = parameter.name in _FROM_INPUT or (parameter.name == "content" and values.get("file"))
        is_optional = from_elsewhere or (command.name == "recall" and values["explain"])
        if parameter.required and not is_optional and values[parameter.name] is None:
            parser.error(tr("{} is missing. For example: {}", parameter.name.upper(), command.example))
    return values


def overview() -> str:
    lines = [tr("usage: memory-skill COMMAND [--root DIR] [--json]"), ""]
    lines += [tr("Long-term memory for AI agents, kept in plain markdown.")]
    for title, commands in GROUPS.items():
        lines += ["", tr("{}:", tr(title))]
        lines += [f"  {command.name:<18} {_first_sentence(_summary(command))}" for command in commands]
    lines += ["", tr("Examples:"), *(f"  {COMMANDS[name].example}" for name in ("init", "load", "store"))]
    return "\n".join([*lines, "", tr("`memory-skill COMMAND --help` gives a command's options.")])


def completion_script(shell: str) -> str:
    import shtab

    root = argparse.ArgumentParser("memory-skill")
    levels = {"": root.add_subparsers()}
    for command in COMMANDS.values():
        parent, _, name = command.name.rpartition(" ")
        if parent not in levels:
            levels[parent] = levels[""].add_parser(parent, help=parent).add_subparsers()
        summary = _first_sentence(_summary(command)).replace("`", "")
        add_arguments(levels[parent].add_parser(name, help=summary), command)
    return str(shtab.complete(root, shell))
