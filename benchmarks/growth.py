"""How time grows on long, repetitive input: 4 is linear for four times the text, and 16 is quadratic."""

import time
from pathlib import Path

from scratch import new_project, scratch_home

from memory_skill import Memory

UNITS = (
    *"a A 1 _ - . , : / @ # | ` * \" ' ( [ [[ < <!-- ~~ **a a- a. a/ a@ 1. 2026- ``` password= token ://a:"
    " sk- eyJ".split(),
    *"<think> <memory-skill 缓 不 从 的 ， 。 一 月 密码 是 我".split(),
    *(" ", "a ", "> ", "- ", "i ", "we ", "not ", "use ", "ok, ", "\n", "\n- a", "\n```", "\n<!--", "\n| a |", "\n# a"),
)


def seconds(scratch: Path, text: str) -> float:
    root = new_project(scratch)
    (root / ".workbuddy/memory/MEMORY.md").write_text(f"# {text}\n- {text}\n\n{text}\n", "utf-8")
    start = time.process_time()
    with Memory(root) as memory:
        memory.load()
        memory.recall_for_prompt(text)
        memory.capture([{"role": role, "content": text} for role in ("user", "assistant")])
        memory.save_artifact("/a.txt", text)
    return time.process_time() - start


if __name__ == "__main__":
    with scratch_home() as folder:
        seconds(folder, "Warm up the imports")
        rows = []
        for unit in UNITS:
            small, large = (seconds(folder, f"x{unit * (size // len(unit))}y") for size in (20_000, 80_000))
            rows.append((large / small, large, unit))
        for growth, taken, unit in sorted(rows, reverse=True)[:5]:
            print(f"{unit!r:16} grows {growth:.1f}x, to {taken:.2f} s")
        print("slowest: {1:.2f} s for {2!r}, of {3} kinds".format(*max(rows, key=lambda row: row[1]), len(rows)))
