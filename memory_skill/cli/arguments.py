"""Argument parsers, built only for the command that runs."""

import argparse
from functools import partial

from .. import toolset
from ..core.hosts import HOSTS
from ..core.vocabulary import AUDIENCES, TIDY_BRANCH
from ..messages import N_, tr
from ..results import Json
from ..text.prose import sentences
from .commands import COMMANDS, GROUPS, Command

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
    "relationship_types": ["--type"],
}
_FROM_INPUT = ("messages", "verdicts")
_SWITCH: Json = {"action": "store_true"}
_INSTALLING = [
    ("host", {"choices": [*HOSTS], "nargs": "?", "help": N_("all that are found, if none is named")}),
    ("--global", {**_SWITCH, "dest": "for_user", "help": N_("for the user, not just this project")}),
    ("--dry-run", {**_SWITCH, "help": N_("show what would change")}),
]
_EXTRA: dict[str, list[tuple[str, Json]]] = {
    "init": [
        ("directory", {"nargs": "?", "metavar": "DIR"}),
        ("--example", {**_SWITCH, "help": N_("fill it with a small example")}),
    ],
    "explore": [("--mermaid", {**_SWITCH, "help": N_("print a Mermaid flowchart")})],
    "artifact save": [("--file", {"help": N_("take the content from this file")})],
    "artifact retrieve": [("--file", {"help": N_("write the content to this file")})],
    "install": [
        *_INSTALLING,
        ("--no-model", {**_SWITCH, "help": N_("never run the host's client to judge conversations")}),
        ("--use-model", {**_SWITCH, "help": N_("run it without asking, even if you declined before")}),
        ("--import", {**_SWITCH, "dest": "past", "help": N_("bring in past conversations without asking")}),
    ],
    "uninstall": _INSTALLING,
    "hook": [("host", {"choices": [*HOSTS]})],
    "mcp": [
        ("--tools", {"choices": ("all", "core"), "default": "all"}),
        ("--http", {**_SWITCH, "help": N_("serve HTTP with bearer tokens instead of stdio")}),
        ("--host", {"default": "127.0.0.1"}),
        ("--port", {"type": int, "default": 8765}),
        (
            "--allow-host",
            {"action": "append", "default": [], "help": N_("another name by which clients reach the server")},
        ),
    ],
    "token": [
        ("action", {"choices": ("create", "list", "revoke")}),
        ("name", {"nargs": "?"}),
        (
            "--space",
            {"action": "append", "default": [], "help": N_("a project folder, or `global`; both by default")},
        ),
        ("--read-only", _SWITCH),
    ],
    "config": [("key", {"nargs": "?"}), ("value", {"nargs": "?"})],
    "completion": [("shell", {"choices": ("bash", "zsh", "tcsh")})],
}


def summary(command: Command) -> str:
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
        hint = tr("`-` reads standard input") if name == "content" else options["help"]
        parser.add_argument(
            f"{name}_",
            metavar=name.upper(),
            nargs="*" if parameter.kind == "array" else "?",
            **{**options, "help": hint},
        )
        options["help"] = argparse.SUPPRESS
    if name == "branch" and command.name == "compact":
        options |= {
            "nargs": "?",
            "const": TIDY_BRANCH,
            "help": tr("commit the plan to a new branch, and leave the files as they are"),
        }
    if name == "explain":
        options["help"] = tr("why each hit ranked") + tr("; with no query, what was injected lately") * (
            command.name == "recall"
        )
    if name == "plan":
        options["help"] = tr("a JSON file, or `-` for standard input")
    if name == "scope":
        parser.add_argument("--global", dest="scope", action="store_const", const="global", help=tr("the global space"))
    metavar = {"integer": "N", "number": "X", "array": "A,B"}.get(parameter.kind, name.rpartition("_")[2].upper())
    parser.add_argument(*flags, action="append" if parameter.kind == "array" else "store", metavar=metavar, **options)


def add_arguments(parser: argparse.ArgumentParser, command: Command) -> None:
    for parameter in toolset.parameters_of(command.method) if command.method else ():
        if parameter.name not in _FROM_INPUT:
            _add_parameter(parser, command, parameter)
    for name, options in _EXTRA.get(command.name, ()):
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
        description=summary(command),
        epilog=tr("example:") + f"\n  {command.example}",
        # With a width given, argparse does not import shutil to find one.
        formatter_class=partial(argparse.RawDescriptionHelpFormatter, max_help_position=36, width=100),
        allow_abbrev=False,
    )
    add_arguments(parser, command)
    # One line, since argparse would indent a second by characters and not by their width.
    extra = [(name, options) for name, options in _EXTRA.get(command.name, ()) if name[0] != "-"]
    needed = {each.name for each in toolset.parameters_of(command.method) if each.required} if command.method else ()
    given = [name if name in needed else f"[{name}]" for name in command.positional]
    given += [f"[{name}]" if "nargs" in options else name for name, options in extra]
    parser.usage = " ".join(["%(prog)s", *map(str.upper, given), tr("[options]")])
    found, unknown = parser.parse_known_args(argv)
    if unknown and "--" not in argv:
        found, unknown = parser.parse_known_intermixed_args(argv)
    if unknown:
        from ..core.validation import suggestion

        hint = (
            suggestion(unknown[0], list(parser._option_string_actions))
            if unknown[0].startswith("-")
            else tr(" Put quotes around text that has spaces.")
        )
        parser.error(tr("unexpected {!r}.{}", " ".join(unknown)[:100], hint))
    values = vars(found)
    for name in command.positional:
        if (value := values.pop(f"{name}_")) not in (None, []):
            values[name] = value
    for parameter in toolset.parameters_of(command.method) if command.method else ():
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
        lines += [f"  {command.name:<18} {_first_sentence(summary(command))}" for command in commands]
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
        add_arguments(levels[parent].add_parser(name, help=_first_sentence(summary(command)).replace("`", "")), command)
    return str(shtab.complete(root, shell))
