"""Score the gate on model-labelled coding turns: the rules, or the model that your environment names."""

import argparse
import json
from collections import Counter
from pathlib import Path

from scratch import new_project, scratch_home

from memory_skill import Memory


def score(path: Path, scratch: Path, show_errors: bool) -> None:
    counts: Counter[tuple[bool, bool]] = Counter()
    queued = 0
    for row in map(json.loads, path.read_text("utf-8").splitlines()):
        with Memory(new_project(scratch)) as memory:
            statuses = {outcome.status for outcome in memory.capture(row["messages"])}
        stored = "stored" in statuses
        counts[row["keep"], stored] += 1
        queued += "queued" in statuses
        if show_errors and stored != row["keep"]:
            print(f"  {'missed' if row['keep'] else 'kept'} {row['kind']}: {row['messages'][-1]['content'][:120]!r}")
    kept, wrongly = (counts[keep, True] / (counts[keep, True] + counts[keep, False]) for keep in (True, False))
    print(f"{path.stem}: kept {kept:.3f}, wrongly kept {wrongly:.3f}, model failed on {queued}, n={counts.total()}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=sorted(Path(__file__).with_name("data").glob("gate-*")))
    parser.add_argument("--errors", action="store_true", help="print the misjudged turns")
    arguments = parser.parse_args()
    with scratch_home() as folder:
        for file in arguments.files:
            score(file, folder, arguments.errors)
