"""The entry point: find the command, run it, and turn failure into a message and an exit code.

Every hook starts here, so what only other commands need is imported late.
"""

import gc
import json
import os
import sys
from contextlib import suppress
from itertools import pairwise

from ..messages import tr, use_language


def _find_command(argv: list[str]) -> tuple[str, list[str]]:
    """The command's name and its arguments. `--root` and `--json` may come before it."""
    leading: list[str] = []
    while argv and argv[0].partition("=")[0] in ("--json", "--root"):
        taken = 2 if argv[0] == "--root" else 1
        leading, argv = leading + argv[:taken], argv[taken:]
    words = 2 if argv[:1] in (["context"], ["artifact"]) else 1
    return " ".join(argv[:words]), leading + argv[words:]


def _choose_language(argv: list[str]) -> None:
    """Use the configured language for help and usage errors, which come before any memory is opened."""
    from ..files.config import load_settings
    from ..files.spaces import find_root, project_space

    words = [part for word in argv for part in (word.split("=", 1) if word.startswith("--root=") else [word])]
    config = None
    with suppress(Exception):  # the command itself will say what is wrong
        config = project_space(find_root(dict(pairwise(words)).get("--root"))).folder / "config.yaml"
    with suppress(Exception):
        use_language(load_settings(config, {})[0].language)


def _without_command(name: str) -> int:
    from .. import __version__
    from ..core.validation import suggestion
    from .commands import COMMANDS, overview

    if name == "--version":
        print(f"memory-skill {__version__}")
    elif name in ("", "help") or name.endswith(("-h", "--help")):
        print(overview(), file=sys.stdout if name else sys.stderr)
        return 0 if name else 2
    else:
        family = [known for known in COMMANDS if known.startswith(name.partition(" ")[0] + " ")]
        hint = tr(" Try: {}.", ", ".join(family)) if family else suggestion(name, list(COMMANDS))
        message = tr("memory-skill: there is no command {!r}.{} `memory-skill --help` lists them.", name[:60], hint)
        print(message, file=sys.stderr)
        return 2
    return 0


def _fail(name: str, error: Exception, as_json: bool) -> int:
    from ..files.errorlog import explain

    message = explain(name, error)
    with suppress(OSError):  # the failure may be that nothing can be written
        print(tr("error: {}", message), file=sys.stderr)
        if as_json:
            print(json.dumps({"error": message}, ensure_ascii=False))
    return 1


def main(argv: list[str]) -> int:
    name, rest = _find_command(argv)
    if name == "hook" and not {"-h", "--help"} & set(rest):
        # Not through argparse, whose exit code 2 would block the user's prompt.
        from ..hosts.hook import run_hook

        return run_hook(rest)
    from .commands import COMMANDS, parse

    _choose_language(rest)
    if name not in COMMANDS:
        return _without_command(name)
    if COMMANDS[name].method:
        from .runner import run_operation as run_command
    else:
        from .standalone import run_command
    try:
        code = run_command(COMMANDS[name], parse(COMMANDS[name], rest))
        sys.stdout.flush()
        return code
    except BrokenPipeError:
        return 0
    except KeyboardInterrupt:
        return 130
    except SystemExit as stop:
        return int(stop.code or 0)
    except Exception as error:
        if sys.platform == "win32" and isinstance(error, OSError) and (error.errno, error.filename) == (22, None):
            return 0  # EINVAL is its word for a broken pipe
        return _fail(name, error, "--json" in rest)


def run() -> None:
    if "PYTHONPATH" in os.environ and not sys.flags.ignore_environment:
        from ..core.shells import demote_python_path

        demote_python_path()
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # the caller closed it
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115
        getattr(sys, name).reconfigure(encoding="utf-8", errors="replace", newline="\n")
    # A short process gains nothing from frequent collections, and a hook nothing from any.
    gc.set_threshold(0 if sys.argv[1:2] == ["hook"] else 50_000)
    code = main(sys.argv[1:])
    with suppress(OSError):
        sys.stdout.flush()
    os._exit(code)  # everything is saved, and shutting the interpreter down only costs time
