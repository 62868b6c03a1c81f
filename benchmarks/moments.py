"""How often the needed memory is given for a prompt, a tool call and an error, and how often nothing is when none is.

    python moments.py [--set MOMENTS FOLDERS] [--answers FILE] [--only NAME ...]

MOMENTS has a JSON object on each line: a `workspace`, which names a project in FOLDERS; a `prompt`, an `edit`, a
`command` or an `error`; `needs`, texts of which any shows the useful memory, or none; and perhaps `stale`, outdated
statements. By default it is the model-written set that was never tuned on.

`--answers` first gives each project what a model answered on studying it: a line of `workspace` and `operations`.
"""

import argparse
import re
import shutil
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from gate import read_rows
from scratch import scratch_home

from memory_skill import Memory

DATA = Path(__file__).with_name("data")
Moment = dict[str, Any]


def own_set(name: str) -> tuple[Path, Path]:
    return DATA / f"moments-{name}" / "moments.jsonl", DATA / f"moments-{name}"


def workspaces(
    file: Path, folders: Path, only: list[str] | None, scratch: Path
) -> Iterator[tuple[str, Path, list[Moment]]]:
    """The name and a copy of each project, with its moments."""
    moments = read_rows(file)
    for name in sorted({moment["workspace"] for moment in moments if not only or moment["workspace"] in only}):
        root = Path(mkdtemp(dir=scratch))
        for path in filter(Path.is_file, (folders / name).rglob("*")):
            (copy := root / path.relative_to(folders / name)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)
        yield name, root, [moment for moment in moments if moment["workspace"] == name]


def study(root: Path, name: str, answers: Path) -> bool:
    """Apply a model's answers to a project. False if the file has none for it."""
    plans = [plan for plan in read_rows(answers) if plan["workspace"] == name]
    with Memory(root) as memory:
        for plan in plans:
            memory.compact(plan=plan)
    return bool(plans)


def kind_of(moment: Moment) -> str:
    return "prompt" if "prompt" in moment else "error" if "error" in moment else "call"


def given(memory: Memory, moment: Moment) -> str:
    if "prompt" in moment:
        return memory.recall_for_prompt(moment["prompt"]).text
    if "error" in moment:
        return memory.recall_for_error(moment["error"]).text
    return memory.recall_for_call([moment["edit"]] if "edit" in moment else [], moment.get("command", "")).text


def place_of(parts: list[str], text: str) -> int | None:
    text, *parts = (re.sub(r"[\s*`]+", "", each) for each in (text, *parts))
    return min((text.index(part) for part in parts if part in text), default=None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--set", nargs=2, type=Path, default=own_set("holdout"), metavar=("MOMENTS", "FOLDERS"))
    parser.add_argument("--only", nargs="+", metavar="NAME")
    parser.add_argument("--answers", type=Path)
    arguments = parser.parse_args()
    results = defaultdict(list)
    with scratch_home() as scratch:
        for project, root, moments in workspaces(*arguments.set, arguments.only, scratch):
            if arguments.answers:
                study(root, project, arguments.answers)
            with Memory(root) as memory:
                for moment in moments:
                    text = given(memory, moment)
                    needed, stale = place_of(moment["needs"], text), place_of(moment.get("stale", []), text)
                    name = f"{kind_of(moment)} {'hit' if moment['needs'] else 'silent'}"
                    results[name].append(needed is not None if moment["needs"] else not text)
                    results[f"{kind_of(moment)} length"] += [len(text)] if text else []
                    if "stale" in moment:
                        results["stale first"].append(stale is not None and (needed is None or stale < needed))
    for name, values in sorted(item for item in results.items() if item[1]):
        print(f"{name:16}{sum(values) / len(values):.2f} of {len(values)}")


if __name__ == "__main__":
    main()
