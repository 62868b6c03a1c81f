"""How many of the facts that a project's owner would most want are in its brief.

    python brief.py [--set FACTS FOLDERS] [--only NAME ...]

FACTS has a JSON object on each line: a `workspace`, which names a project in FOLDERS, and `needs`, texts of which any
shows the fact. By default it is the model-written set that was never tuned on.
"""

import argparse
from pathlib import Path

from moments import DATA, place_of, workspaces
from scratch import scratch_home

from memory_skill import Memory

HELD_OUT = DATA / "moments-holdout"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    default = (HELD_OUT / "facts.jsonl", HELD_OUT)
    parser.add_argument("--set", nargs=2, type=Path, default=default, metavar=("FACTS", "FOLDERS"))
    parser.add_argument("--only", nargs="+", metavar="NAME")
    arguments = parser.parse_args()
    results = []
    with scratch_home() as scratch:
        for _, root, facts in workspaces(*arguments.set, arguments.only, scratch):
            with Memory(root) as memory:
                text = memory.load().text
            held = [place_of(fact["needs"], text) is not None for fact in facts]
            print(f"{facts[0]['workspace']:16}{sum(held)} of {len(held)}, in {len(text)} characters")
            results += held
    print(f"{'all':16}{sum(results)} of {len(results)}")


if __name__ == "__main__":
    main()
