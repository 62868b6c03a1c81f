"""How CPU time grows with the input. Name the measurements to run, or none for all.

`text`: long, repetitive input, where 4 is linear for four times the text, and 16 is quadratic.
`compact`, `import`, `capture`, `promote`: ten times the input, which may take twelve times as long.
"""

import argparse
import gc
import random
import time
from collections.abc import Callable
from pathlib import Path

from scratch import new_project, scratch_home

from memory_skill import Memory

UNITS = (
    *"a A 1 _ - . , : / @ # | ` * \" ' ( [ [[ < <!-- ~~ **a a- a. a/ a@ 1. 2026- ``` password= token ://a:"
    " sk- eyJ".split(),
    *"<think> <memory-skill 缓 不 从 的 ， 。 一 月 密码 是 我".split(),
    *("“", " '", "<a>\n", "remember ", "forget that i ", "this is ", "以后", "不要"),
    *(" ", "a ", "> ", "- ", "i ", "we ", "not ", "use ", "ok, ", "\n", "\n- a", "\n```", "\n<!--", "\n| a |", "\n# a"),
)


def seconds(scratch: Path, text: str) -> float:
    root = new_project(scratch)
    (root / ".workbuddy/memory/MEMORY.md").write_text(f"# {text}\n- {text}\n\n{text}\n", "utf-8")
    start = time.process_time()
    with Memory(root) as memory:
        memory.load()
        memory.recall_for_prompt(text)
        memory.recall_for_call([text], text)
        memory.recall_for_error(text)
        memory.capture([{"role": role, "content": text} for role in ("user", "assistant")])
        memory.save_artifact("/a.txt", text)
    return time.process_time() - start


def long_text() -> None:
    with scratch_home() as folder:
        seconds(folder, "Warm up the imports")
        rows = []
        for unit in UNITS:
            small, large = (seconds(folder, f"x{unit * (size // len(unit))}y") for size in (20_000, 80_000))
            rows.append((large / small, large, unit))
        for growth, taken, unit in sorted(rows, reverse=True)[:5]:
            print(f"{unit!r:16} grows {growth:.1f}x, to {taken:.2f} s")
        print("slowest: {1:.2f} s for {2!r}, of {3} kinds".format(*max(rows, key=lambda row: row[1]), len(rows)))


def word(key: object) -> str:
    choose = random.Random(str(key)).choice
    return "".join(choose("bdfgklmnprtvz") + choose("aiou") for _ in range(4))


def rule(key: object) -> str:
    first, second, third = (word((key, place)) for place in range(3))
    return f"Always run {first} before {second}, because {third} breaks otherwise"


def sections(n: int, salt: str) -> str:
    return "".join(f"## {word((salt, k)).title()} conventions\n\n- {rule((salt, k))}\n\n" for k in range(n))


# Each sets up an input of size n, and returns the work. That says how many of the n it dealt with.
Work = Callable[[], int]


def compacting(scratch: Path, n: int, salt: str) -> Work:
    root = new_project(scratch)
    (root / ".workbuddy/memory/2020-01-06.md").write_text(sections(n, salt), "utf-8")
    memory = Memory(root, settings={"long_term_budget": 1_000_000})
    return lambda: sum(len(step.sources) for step in memory.compact(apply=True).proposals if step.kind == "lift")


def importing(scratch: Path, n: int, salt: str) -> Work:
    source, memory = new_project(scratch), Memory(new_project(scratch))
    (source / ".workbuddy/memory/MEMORY.md").write_text(sections(n, salt), "utf-8")
    return lambda: memory.import_from(source).imported


def capturing(scratch: Path, n: int, salt: str) -> Work:
    memory, messages = Memory(new_project(scratch)), [{"role": "user", "content": rule((salt, k))} for k in range(n)]
    return lambda: sum(outcome.status == "stored" for outcome in memory.capture(messages))


def promoting(scratch: Path, n: int, salt: str) -> Work:
    """Each lesson is in two projects."""
    for k in range(n):
        with Memory(root := new_project(scratch, [("2020-01-06", rule((salt, k // 2)))])) as other:
            other.index()
    memory = Memory(root)
    return lambda: sum(len(offer.sources) for offer in memory.promote().proposals)


OPERATIONS = {
    "compact": (compacting, "headings"),
    "import": (importing, "entries"),
    "capture": (capturing, "notes"),
    "promote": (promoting, "projects"),
}


def cpu_time(name: str, n: int, run: int) -> float:
    """Each run has words of its own, so that none gains from another's caches."""
    with scratch_home() as folder:
        work = OPERATIONS[name][0](folder, n, f"{name} {n} {run}")
        gc.collect()
        start = time.process_time()
        done = work()
        taken = time.process_time() - start
    assert done == n, f"{name} dealt with {done} of {n}"
    return taken


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("-n", type=int, default=50, help="the smaller size, an even number")
    parser.add_argument("--runs", type=int, default=3, help="the fastest counts")
    options = parser.parse_args()
    for name in options.names or [*OPERATIONS, "text"]:
        if name == "text":
            long_text()
            continue
        cpu_time(name, 4, 0)  # warms up the imports
        sizes = options.n, 10 * options.n
        small, large = (min(cpu_time(name, n, run) for run in range(options.runs)) for n in sizes)
        times = f"{small:.3f} s for {sizes[0]} {OPERATIONS[name][1]}, {large:.3f} s for {sizes[1]}"
        print(f"{name:8} grows {large / small:.1f}x: {times}", flush=True)
