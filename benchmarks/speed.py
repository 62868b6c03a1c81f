"""How long each command, MCP tool, hook and view of the page takes, with no model.

    python speed.py [example | 1y | 10y | 100k | FOLDER ...] [--answers FILE] [--only PATTERN] [--cpu]

A figure is in floors: the median of a run's time over that of starting Python with the usual standard modules.
A FOLDER is a project, which is copied. Its cues come from `--answers`, as in moments.py; other cues are made up.
All rows but the first three run with what furnish.py adds. Peers that are installed (qmd, memsearch) are run on `1y`.
Needs a POSIX system.
"""

import argparse
import compileall
import itertools
import json
import os
import re
import resource
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote
from urllib.request import urlopen

import furnish
from moments import study
from scratch import new_project, scratch_home
from synthetic import QUERIES, bullets

import memory_skill
from memory_skill import Memory
from memory_skill.cli.commands import COMMANDS
from memory_skill.core.hosts import HOOK_TOOL
from memory_skill.toolset import TOOLS
from memory_skill.upkeep.schedule import mark_done

Json = dict[str, Any]

FLOOR = [sys.executable, "-c", "import json,argparse,sqlite3,re,pathlib,dataclasses"]
COMMAND = [sys.executable, "-P", "-m", "memory_skill"]
HOOK = [*COMMAND, "hook", "claude-code"]
SIZES = {"1y": (365, 10), "10y": (3650, 10), "100k": (3650, 28)}
PROMPTS = 48
"""As many as in a long conversation."""
SECONDS_FOR_A_ROW = 0.5
"""A row that has taken this long is not run again."""
SLOW_ROWS, LARGE = "upkeep|index --rebuild|sync|restore|mcp: compact", 10_000
"""These rows read every file. With more entries than this, they are measured only if `--only` names them."""
# A child inherits its parent's peak, so the peak is taken from a parent that is small.
PEAK = "import os,sys;print(os.wait4(os.spawnv(os.P_NOWAIT,sys.argv[1],sys.argv[1:]),0)[2].ru_maxrss,file=sys.stderr)"
USERS_PATH = os.environ["PATH"]
NUMBERS, ASKED = itertools.count(), itertools.cycle(QUERIES)
SET_UP = ("init", "install claude-code", "doctor", "uninstall claude-code", "config", "token list", "completion bash")


def children_cpu() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def seconds(command: list[str], data: str = "", **where: Any) -> float:
    """A process's time. `check` and `doctor` end with 1 for what they find, so only a message is a failure."""
    clock = children_cpu if options.cpu else time.perf_counter
    start = clock()
    done = subprocess.run(command, input=data, capture_output=True, encoding="utf-8", check=False, **where)
    if done.returncode and (done.returncode > 1 or not {"check", "doctor"} & set(command)):
        raise RuntimeError(f"{command} failed: {done.stderr}")
    return clock() - start


def timed(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def report(name: str, measure: Callable[[], float], least_runs: int = 1, most_runs: int = 0) -> None:
    if not re.search(options.only, name) or re.match(options.skipped, name):
        return
    floors, times, end = [], [], time.monotonic() + SECONDS_FOR_A_ROW
    while len(times) < least_runs or (len(times) < (most_runs or options.runs) and time.monotonic() < end):
        floors.append(seconds(FLOOR))
        times.append(measure())
    # A shared machine changes speed from minute to minute, so each run is compared with its own floor.
    ratio = statistics.median(each / own for each, own in zip(times, floors, strict=True))
    print(f"  {name:<34}{ratio:8.2f} floors {statistics.median(times) * 1000:9.1f} ms  n={len(times)}", flush=True)


def new_text() -> str:
    return f"The ledger export of batch {next(NUMBERS)} needs a lock"


def arguments_for(memory: Memory, method: str) -> Json:
    """The arguments for one run of an operation. What it acts on is made first."""
    match method:
        case "store":
            return {"content": new_text()}
        case "capture":
            return {"messages": [{"role": "user", "content": f"Remember: {new_text()}"}]}
        case "recall" | "search":
            return {"query": next(ASKED)}
        case "fetch" | "forget":
            return {"memory_id": memory.store(new_text()).id}
        case "update":
            return {"memory_id": memory.store(new_text()).id, "content": new_text()}
        case "undo":
            memory.store(new_text())
        case "judge":
            memory.capture([{"role": "user", "content": f"I think that {new_text()}"}], "judged")
            return {"memories": [], "request": memory.drafts().request}
        case "connect" | "disconnect" | "explore":
            first, second = memory.store(new_text()).id, memory.store(new_text()).id
            pair = {"from_memory_id": first, "to_memory_id": second}
            if method == "connect":
                return pair | {"relationship_type": "causes"}
            memory.connect(first, second, "causes")
            return pair if method == "disconnect" else {"start_memory_id": first}
        case "save_context":
            return {"name": f"work-{next(NUMBERS)}", "description": next(ASKED)}
        case "restore_context":
            memory.save_context(f"work-{next(NUMBERS)}", next(ASKED))
        case "save_artifact":
            return {"path": "/build.txt", "content": new_text()}
        case "retrieve_artifact" | "delete_artifact":
            return {"path": memory.save_artifact("/build.txt", new_text()).path}
        case "study":
            return {"dry_run": True}
        case "import_from":
            return {"source": "git"}
        case "restore":
            memory.index()
            shutil.rmtree(memory.locations().folders[0])
        case "sync":
            return {"remote": "origin"}
    return {}


def run_command(memory: Memory, name: str) -> float:
    given = arguments_for(memory, COMMANDS[name].method)
    if name in ("capture", "judge"):
        return seconds([*COMMAND, name], json.dumps(given))
    flags = [f"--{key.replace('_', '-')}{'' if value is True else f'={value}'}" for key, value in given.items()]
    return seconds([*COMMAND, *name.split(), *flags])


def measure_commands(memory: Memory) -> None:
    def after_edit() -> float:
        with (Path(memory.locations().folders[0]) / f"{time.strftime('%F')}.md").open("a", encoding="utf-8") as file:
            file.write(f"- {new_text()}\n")
        return run_command(memory, "recall")

    for name in (name for name, command in COMMANDS.items() if command.method and name not in ("sync", "restore")):
        report(name, partial(run_command, memory, name))
    report("recall after an edit", after_edit)
    for line in ("index --rebuild", "--help"):
        report(line, partial(seconds, [*COMMAND, *line.split()]))


@contextmanager
def mcp_server() -> Iterator[Callable[[str, Json], Json]]:
    """A function that sends a request to a running server, and gives its result."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([*COMMAND, "mcp", "--agent", "claude-code"], **pipes) as server:

        def send(**message: object) -> None:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

        def ask(method: str, params: Json) -> Json:
            send(id=next(NUMBERS), method=method, params=params)
            answer = json.loads(server.stdout.readline())
            if "error" in answer or answer["result"].get("isError"):
                raise RuntimeError(f"{params} failed: {answer}")
            return answer["result"]

        client = {"name": "benchmark", "version": "1"}
        ask("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
        send(method="notifications/initialized")
        yield ask
        server.kill()


def send_hook(ask: Callable[[str, Json], Json], name: str) -> float:
    return timed(ask, "tools/call", {"name": HOOK_TOOL, "arguments": EVENTS[name]()})


def measure_tools(memory: Memory) -> None:
    def start() -> None:
        with mcp_server() as ask:
            ask("tools/list", {})

    def call(name: str) -> float:
        return timed(ask, "tools/call", {"name": name, "arguments": arguments_for(memory, TOOLS[name].method)})

    report("mcp: start", partial(timed, start))
    with mcp_server() as ask:
        for name in ("prompt", "tool failure"):
            report(f"mcp: hook, {name}", partial(send_hook, ask, name), PROMPTS)
        for name in TOOLS:
            report(f"mcp: {name}", partial(call, name))


def event(name: str, **fields: object) -> Json:
    """An event of a new conversation, to which nothing has been said yet."""
    return {"hook_event_name": name, "cwd": os.getcwd(), "session_id": f"talk-{next(NUMBERS)}", **fields}


def tool_event(name: str, command: str, **fields: object) -> Json:
    return event(name, tool_name="Bash", tool_input={"command": command}, **fields)


EVENTS = {
    "start": lambda: event("SessionStart", source="startup"),
    "sub-agent": lambda: event("SubagentStart", agent_id="helper"),
    "prompt": lambda: event("UserPromptSubmit", prompt=next(ASKED)),
    "tool call, no match": lambda: tool_event("PreToolUse", "cd web && ls"),
    "tool call, held": lambda: tool_event("PreToolUse", "npm run task3 --force"),
    "tool failure": lambda: tool_event("PostToolUseFailure", "make", error=f"Error: {next(ASKED)}"),
}
# Each of these leaves a worker running, so they come last.
LAST_EVENTS = {
    "turn's end": lambda: event("Stop", last_assistant_message=new_text()),
    "conversation's end": lambda: event("SessionEnd"),
}


def measure_hooks(events: dict[str, Callable[[], Json]], pause: float = 0) -> None:
    def run(make: Callable[[], Json]) -> float:
        taken = seconds(HOOK, json.dumps(make()))
        time.sleep(pause)
        return taken

    for name, make in events.items():
        report(f"hook: {name}", partial(run, make), 1 if pause else options.runs)


def measure_page() -> None:
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen([*COMMAND, "open", "--no-browser"], **pipes) as server:
        origin, token = server.stdout.readline().strip().split("?")

        def fetch(view: str) -> None:
            path = f"memory?q={quote(next(ASKED))}&" if view == "search" else f"{view}?"
            urlopen(f"{origin}{path}{token}").read()

        for name in ("review", "memory", "search", "told", "conversations", "status"):
            report(f"page: {name}", partial(timed, fetch, name))
        server.kill()


def report_peak(name: str, command: list[str], data: str = "") -> None:
    if re.search(options.only, f"peak: {name}"):
        measuring = [sys.executable, "-S", "-c", PEAK, *command]
        done = subprocess.run(measuring, input=data.encode(), capture_output=True, check=True)
        megabytes = int(done.stderr.split()[-1]) / (1024**2 if sys.platform == "darwin" else 1024)
        print(f"  {f'peak: {name}':<34}{megabytes:8.0f} MB")


def measure_peers(folder: str) -> None:
    indexing = {"qmd": ["collection", "add", folder, "--name", "memory"], "memsearch": ["index", folder]}
    for peer, words in indexing.items():
        if program := shutil.which(peer, path=USERS_PATH):
            run = partial(seconds, env={**os.environ, "PATH": USERS_PATH})
            report(f"{peer}: first index", partial(run, [program, *words]), most_runs=1)
            report(f"{peer}: search", lambda run=run, program=program: run([program, "search", next(ASKED)]))


def first_index() -> float:
    shutil.rmtree(os.environ["MEMORY_SKILL_CACHE"], ignore_errors=True)
    return seconds([*COMMAND, "index"])


def measure(scratch: Path, name: str) -> None:
    root = scratch / "project"
    if name in SIZES:
        new_project(scratch, bullets(*SIZES[name]), root.name)
    elif name == "example":
        Memory.init(root, example=True)
    else:
        shutil.copytree(name, root, copy_function=shutil.copyfile, ignore=shutil.ignore_patterns(".git"))
    with chdir(root), Memory(root) as memory:
        print(f"{name}:")
        folder = memory.locations().folders[0]
        if name == "1y":
            measure_peers(folder)
        report("first index", first_index, 3 if name == "1y" else 1)
        entries = memory.list().total
        print(f"  ({entries:,} entries)")
        options.skipped = SLOW_ROWS if entries > LARGE and not options.only else "^$"
        furnish.add_conversations(root)
        report("store, with conversations only", partial(run_command, memory, "store"), 15)
        with mcp_server() as ask:
            report("mcp: hook, conversations only", partial(send_hook, ask, "prompt"), PROMPTS)
        furnish.add_summaries(root)
        if not (options.answers and study(root, Path(name).name, options.answers)):
            furnish.add_cues(root)
        furnish.add_guards(Path(folder))
        furnish.add_commits(root)
        report("upkeep, in the background", partial(timed, memory.upkeep), most_runs=1)
        mark_done(memory._session)  # or the first hook would start it
        measure_hooks(EVENTS)
        report_peak("prompt hook", HOOK, json.dumps(EVENTS["prompt"]()))
        measure_commands(memory)
        measure_tools(memory)
        measure_page()
        for line in SET_UP:
            report(line, partial(seconds, [*COMMAND, *line.split()]), most_runs=1)
        report("sync, the first", partial(run_command, memory, "sync"), most_runs=1)
        report("sync", partial(run_command, memory, "sync"))
        report("restore", partial(run_command, memory, "restore"), most_runs=1)
        measure_hooks(LAST_EVENTS, pause=1)


def isolate(scratch: Path) -> None:
    """Give the product a home of its own, and a PATH with git alone, so that it finds no model and no real settings."""
    (scratch / "bin").mkdir()
    (scratch / "bin" / "git").symlink_to(shutil.which("git", path=USERS_PATH))
    (scratch / ".gitconfig").write_text("[user]\nname = A\nemail = a@example.com\n")
    kept = {key: os.environ[key] for key in ("MEMORY_SKILL_HOME", "MEMORY_SKILL_CACHE")}
    os.environ.clear()
    os.environ.update(kept, HOME=str(scratch), PATH=str(scratch / "bin"))
    config = scratch / "home" / "memory-skill" / "config.yaml"
    config.parent.mkdir(parents=True)
    config.write_text("budget: 4000\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("projects", nargs="*", default=["example", "1y", "10y"])
    parser.add_argument("--answers", type=lambda path: Path(path).resolve())
    parser.add_argument("--only", default="", metavar="PATTERN", help="the rows to measure")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--cpu", action="store_true", help="for whole processes, CPU time and not the clock's")
    parser.set_defaults(skipped="^$")
    options = parser.parse_args()
    compileall.compile_dir(Path(memory_skill.__file__).parent, quiet=1)  # as pip does on installing
    for project in options.projects:
        with scratch_home() as scratch_folder:
            isolate(scratch_folder)
            measure(scratch_folder, project)
