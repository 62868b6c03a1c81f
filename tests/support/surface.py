"""The public names as lines of text. `python tests/support/surface.py` prints those of today."""

import argparse
import dataclasses
import inspect

import memory_skill
from memory_skill.cli.commands import COMMANDS, add_arguments
from memory_skill.core import vocabulary
from memory_skill.core.hosts import HOSTS
from memory_skill.files.config import KEYS
from memory_skill.hosts.openclaw_plugin import OPTIONS
from memory_skill.toolset import TOOLS


def _parameters(function):
    """A parameter that can be given by position is known by that position too."""
    parameters = [item for item in inspect.signature(function).parameters.values() if item.name != "self"]
    return [
        f"{n}:" * (item.kind is item.POSITIONAL_OR_KEYWORD) + item.name + "?" * (item.default is not item.empty)
        for n, item in enumerate(parameters)
    ]


def flags_of(command):
    parser = argparse.ArgumentParser(add_help=False)
    add_arguments(parser, command)
    return [flag for action in parser._actions for flag in action.option_strings]


def public_names():
    memory = memory_skill.Memory
    names = {
        "exports": memory_skill.__all__,
        "settings": KEYS,
        "HOSTS": HOSTS,
        "plugin options": OPTIONS,
        "Memory": _parameters(memory),
    }
    names |= {name: getattr(vocabulary, name) for name in ("TYPES", "RELATIONS", "SORTS", "VISIBILITIES")}
    for result in (memory_skill.Hit, memory_skill.Outcome):
        names[result.__name__] = [field.name for field in dataclasses.fields(result)]
    names |= {f"Memory.{name}": _parameters(getattr(memory, name)) for name in dir(memory) if name[0] != "_"}
    names |= {f"command {name}": flags_of(command) for name, command in COMMANDS.items()}
    return names | {f"tool {name}": tool.schema()["properties"] for name, tool in TOOLS.items()}


if __name__ == "__main__":
    for owner, members in public_names().items():
        print(owner, "=", *members)
