"""Time and memory with no model, as ratios to the cost of starting Python with the usual standard modules.

Each whole-process figure is the median of several runs, each over a run of the floor. The hooks
run with 1,000 exchanges on record. Peers that are installed (qmd, memsearch) are run on the same files.
Needs a POSIX system.
"""

import argparse
import compileall
import itertools
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from urllib.parse import quote
from urllib.request import urlopen

from scratch import new_project, scratch_home
from synthetic import QUERIES, bullets

import memory_skill

FLOOR = [sys.executable, "-c", "import json,argparse,sqlite3,re,pathlib,dataclasses"]
COMMAND = [sys.executable, "-P", "-m", "memory_skill"]
HOOK = [*COMMAND, "hook", "claude-code"]
CALLS = (("Bash", {"command": "cd web && npm run lint"}), ("Edit", {"file_path": "src/cache/settings.py"}))
EXCHANGES, GUARDS = 1000, 200
SIZES = {"1y": (365, 10), "10y": (3650, 10), "100k": (3650, 28)}
# A child inherits its parent's peak, so the peak is taken from a parent that is small.
PEAK = "import os,sys;print(os.wait4(os.spawnv(os.P_NOWAIT,sys.argv[1],sys.argv[1:]),0)[2].ru_maxrss,file=sys.stderr)"


def guard(number: int) -> str:
    triggers = f'commands:"npm run task{number} --force"', f"paths:src/vault{number}/*.key", f"contains:debug{number}("
    return f"- Never do thing {number} <!-- guard:once {triggers[number % 3]} -->\n"


def seconds(command: list[str], data: str = "", **options: object) -> float:
    start = time.perf_counter()
    subprocess.run(command, input=data.encode(), stdout=subprocess.DEVNULL, check=True, **options)
    return time.perf_counter() - start


def peak_megabytes(command: list[str], data: str = "") -> float:
    measuring = [sys.executable, "-S", "-c", PEAK, *command]
    done = subprocess.run(measuring, input=data.encode(), capture_output=True, check=True)
    return int(done.stderr.split()[-1]) / (1024**2 if sys.platform == "darwin" else 1024)


def report(name: str, measure: Callable[[int], float], runs: int) -> None:
    floors, times = zip(*((seconds(FLOOR), measure(run)) for run in range(runs)), strict=True)
    floor, taken = statistics.median(floors), statistics.median(times)
    # A shared machine changes speed from minute to minute, so each run is compared with its own floor.
    ratio = statistics.median(each / own for each, own in zip(times, floors, strict=True))
    print(f"  {name:<24}{taken * 1000:9.1f} ms {ratio:8.3f}x  (floor {floor * 1000:.0f} ms)", flush=True)


def record_conversations(root: Path) -> None:
    texts = (text for _, text in bullets(EXCHANGES, 6, seed=1))
    with memory_skill.Memory(root) as memory:
        for number in range(EXCHANGES // 10):
            turns = [(("user", 1), ("assistant", 5))[turn % 2] for turn in range(20)]
            messages = [{"role": role, "content": ". ".join(itertools.islice(texts, size))} for role, size in turns]
            memory.capture(messages, f"earlier-{number}")


def measure_page(root: Path, runs: int) -> None:
    with subprocess.Popen([*COMMAND, "open", "--no-browser"], cwd=root, stdout=subprocess.PIPE, text=True) as server:
        origin, token = server.stdout.readline().strip().split("?")

        def fetch(view: str, run: int) -> float:
            start, query = time.perf_counter(), f"memory?q={quote(QUERIES[run % len(QUERIES)])}&"
            urlopen(f"{origin}{query if view == 'search' else f'{view}?'}{token}").read()
            return time.perf_counter() - start

        for name in ("review", "memory", "search", "told", "conversations", "status"):
            report(f"page: {name}", partial(fetch, name), runs)
        server.kill()


def measure_size(scratch: Path, days: int, per_day: int, runs: int) -> Path:
    root = new_project(scratch, bullets(days, per_day))
    place, queries = ["--root", str(root)], itertools.cycle(QUERIES)
    newest = max((root / ".workbuddy" / "memory").iterdir())

    def first_index(_: int) -> float:
        shutil.rmtree(os.environ["MEMORY_SKILL_CACHE"], ignore_errors=True)
        return seconds([*COMMAND, "index", *place])

    def after_edit(run: int) -> float:
        with newest.open("a", encoding="utf-8") as file:
            file.write(f"- Edited by hand, for the {run}th time\n")
        return seconds([*COMMAND, "recall", next(queries), *place])

    def event(run: int, name: str, **fields: object) -> str:
        return json.dumps({"hook_event_name": name, "cwd": str(root), "session_id": str(run), **fields})

    def hook(run: int) -> float:
        return seconds(HOOK, event(run, "UserPromptSubmit", prompt=next(queries)))

    def call(run: int) -> float:
        tool, given = CALLS[run % len(CALLS)]
        return seconds(HOOK, event(run, "PreToolUse", tool_name=tool, tool_input=given))

    report("first index", first_index, 3)
    report("recall", lambda _: seconds([*COMMAND, "recall", next(queries), *place]), runs)
    report("load", lambda _: seconds([*COMMAND, "load", *place]), runs)
    record_conversations(root)
    report("prompt hook", hook, runs)
    report("tool call, no match", call, runs)
    peak = peak_megabytes(HOOK, event(runs, "UserPromptSubmit", prompt=QUERIES[1]))
    print(f"  peak memory: prompt hook {peak:.0f} MB")
    (guards := newest.with_name("guards.md")).write_text("".join(map(guard, range(GUARDS))), "utf-8")
    report("the same, with 200 guards", call, runs)
    guards.unlink()
    report("recall after an edit", after_edit, runs)
    report(
        "store",
        lambda run: seconds([*COMMAND, "store", f"The ledger export of batch {run} needs a lock", *place]),
        runs,
    )
    with memory_skill.Memory(root) as memory:

        def warm(_: int, forget_terms: bool = False) -> float:
            start = time.perf_counter()
            for query in QUERIES * 3:
                if forget_terms:
                    memory._session.index.memo.clear()
                memory.recall(query, limit=10)
            return (time.perf_counter() - start) / len(QUERIES) / 3

        report("warm recall", warm, runs)
        report("warm recall, new words", lambda run: warm(run, True), runs)
    measure_page(root, runs)
    peaks = [
        peak_megabytes([*COMMAND, *words, *place])
        for words in (["index", "--rebuild"], ["recall", QUERIES[0]], ["load"])
    ]
    print("  peak memory: first index {:.0f} MB, recall {:.0f} MB, load {:.0f} MB".format(*peaks))
    return root


def measure_peers(scratch: Path, root: Path) -> None:
    folder = str(root / ".workbuddy" / "memory")
    options = {
        "env": {**os.environ, "HOME": str(scratch), "XDG_CACHE_HOME": str(scratch), "XDG_CONFIG_HOME": str(scratch)},
        "cwd": scratch,
    }
    for peer, indexing in (
        ("qmd", ["collection", "add", folder, "--name", "memory"]),
        ("memsearch", ["index", folder]),
    ):
        if not (program := shutil.which(peer)):
            print(f"  {peer} is not installed")
            continue
        try:
            report(f"{peer}: first index", lambda _, words=[program, *indexing]: seconds(words, **options), 1)
            report(
                f"{peer}: search", lambda run, program=program: seconds([program, "search", QUERIES[run]], **options), 7
            )
        except subprocess.CalledProcessError as error:
            print(f"  {peer} failed with exit code {error.returncode}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", default=list(SIZES), help=", ".join(SIZES))
    parser.add_argument("--runs", type=int, default=15)
    arguments = parser.parse_args()
    compileall.compile_dir(Path(memory_skill.__file__).parent, quiet=1)  # as pip does on installing
    with scratch_home() as scratch_folder:
        config = scratch_folder / "home" / "memory-skill" / "config.yaml"
        config.parent.mkdir(parents=True)
        config.write_text("budget: 4000\n")
        for size in arguments.sizes:
            print(f"{size}: {SIZES[size][0] * SIZES[size][1]:,} entries")
            project = measure_size(scratch_folder, *SIZES[size], arguments.runs)
            if size == "1y":
                measure_peers(scratch_folder, project)
