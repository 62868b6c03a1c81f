"""Fit the logistic models in recall/answers.py, and print its `_WEIGHTS` table.

    MEMORY_SKILL_EMBEDDER=local python fit_relevance.py --set moments.jsonl real \\
        --only deathwatch deepfusion minicode --exchanges exchanges.jsonl.gz --chats recall-*.jsonl.gz

It reads data/moments-tune too. Without an embedder, the model for vectors is printed as it stands.

The other data is not in this repository; docs/benchmarks.md names its sources. Files are JSON lines, plain or gzipped.
moments.py describes `--set`. `--exchanges` has real messages from other projects, which stand for unrelated prompts:
    {"user": "..."}
Each of `--chats` has a memory on each line:
    {"entries": [{"date": "2025-01-01", "text": "..."}], "questions": [{"text": "..."}]}
"""

import argparse
import json
import os
import random
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from gate import read_rows
from locomo import GREETINGS
from moments import DATA, Moment, given, kind_of, own_set, place_of, workspaces
from numpy.typing import NDArray
from scratch import new_project, scratch_home

from memory_skill import Memory
from memory_skill.recall import answers
from memory_skill.text.prose import language

# How much each kind of example counts in all, whatever its number. For a prompt, staying silent costs more than a
# needless block. Most errors are new.
SHARES = {
    ("work", True): 230, ("work", False): 110, ("others", False): 50, ("chat", True): 40, ("chat", False): 40,
    ("rules", True): 30, ("rules", False): 30, ("error", True): 30, ("error", False): 90,
}  # fmt: skip
DRAWN = 60
# There are few errors to learn from.
ERROR_SIGNS = ("base", "in_a_line", "covered", "explains")
RIDGE = 0.3

Signs = dict[str, float]
Case = tuple[Path, list[tuple[str, Moment]]]
"""A project, and its moments, each with its kind of example."""


class Example(NamedTuple):
    kind: str
    related: bool
    signs: Signs


def first_half(text: str) -> str:
    words, space = (text.split(), " ") if text.isascii() else (list(text), "")
    return space.join(words[: len(words) // 2])


def cases(arguments: argparse.Namespace, scratch: Path) -> Iterator[Case]:
    chance, others = random.Random(0), sorted({row["user"] for row in read_rows(arguments.exchanges)})

    def unrelated(kind: str, prompts: list[str]) -> list[tuple[str, Moment]]:
        return [(kind, {"prompt": text, "needs": []}) for text in chance.sample(prompts, min(len(prompts), DRAWN))]

    for root, moments in [
        *workspaces(*arguments.set, arguments.only, scratch),
        *workspaces(*own_set("tune"), None, scratch),
    ]:
        code = language(" ".join(moment.get("prompt", "") for moment in moments))
        own = [("error" if "error" in each else "work", each) for each in moments if kind_of(each) != "call"]
        yield root, own + unrelated("others", [text for text in others if language(text) == code])
    # A new user has a handful of rules.
    for file in sorted(DATA.glob("lessons-tune-*.json")):
        pairs = json.loads(file.read_text("utf-8"))["lessons"]
        for some, rest in ((pairs[:3], pairs[3:15]), (pairs[15:40], pairs[:15])):
            asked = [("rules", {"prompt": first_half(reworded), "needs": [stored[:20]]}) for stored, reworded in some]
            root = new_project(scratch, [("2026-01-01", f"[lesson] {stored}") for stored, _ in some])
            yield (
                root,
                asked
                + unrelated("rules", [*GREETINGS, *chance.sample(others, 30), *(first_half(text) for _, text in rest)]),
            )
    sets = {path: read_rows(path) for path in sorted(arguments.chats)}
    for path, rows in sets.items():
        foreign = [item["text"] for other in sets if other != path for row in sets[other] for item in row["questions"]]
        for row in rows[:1]:
            asked = [
                ("chat", {"prompt": item["text"], "needs": [""]}) for item in chance.sample(row["questions"], DRAWN)
            ]
            root = new_project(scratch, [(entry["date"], entry["text"]) for entry in row["entries"]])
            yield root, asked + unrelated("chat", [*GREETINGS, *chance.sample(foreign, 30), *chance.sample(others, 30)])


def gather(all_cases: list[Case], vectors: bool) -> list[Example]:
    """A prompt whose needed memory is not found teaches nothing about when to speak."""
    examples, seen = [], []

    def record(evidence: answers.Evidence, of_error: bool = False) -> float:
        seen.append(evidence.signs())
        return 1.0

    for root, moments in all_cases:
        with (
            Memory(root, settings={} if vectors else {"embedder": "none"}) as memory,
            patch.object(answers.Evidence, "likelihood", record),
        ):
            for kind, moment in moments:
                seen.clear()
                text = given(memory, moment)
                if seen and (not moment["needs"] or place_of(moment["needs"], text) is not None):
                    examples.append(Example(kind, bool(moment["needs"]), seen[0]))
            # A failed embedder falls back to words, which would spoil the fit unseen.
            if notices := memory.notices():
                sys.exit(notices[0])
    return examples


def fit(examples: list[Example], names: list[str]) -> Signs:
    """Logistic regression by Newton's method."""
    signs = np.array([[example.signs[name] for name in names] for example in examples], dtype=float)
    related, sizes = np.array([example.related for example in examples]), Counter(each[:2] for each in examples)
    counts = np.array([SHARES[example[:2]] / sizes[example[:2]] for example in examples])
    weights: NDArray[np.float64] = np.zeros(len(names))
    for _ in range(50):
        likelihood = 1 / (1 + np.exp(-signs @ weights))
        slope = signs.T @ (counts * (likelihood - related)) + RIDGE * weights
        curvature = (signs.T * counts * likelihood * (1 - likelihood)) @ signs + RIDGE * np.eye(len(names))
        weights -= np.linalg.solve(curvature, slope)
    shown = Counter(example[:2] for example, value in zip(examples, signs @ weights, strict=True) if value >= 0)
    for (kind, is_related), size in sorted(sizes.items()):
        print(
            f"{kind}, {'' if is_related else 'un'}related: shown for {shown[kind, is_related]} of {size}",
            file=sys.stderr,
        )
    return {name: round(weight, 2) for name, weight in zip(names, weights.tolist(), strict=True) if round(weight, 2)}


def fit_prompts(examples: list[Example]) -> Signs:
    return fit([example for example in examples if example.kind != "error"], list(examples[0].signs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--set", required=True, nargs=2, type=Path, metavar=("MOMENTS", "FOLDERS"))
    parser.add_argument("--only", nargs="+", metavar="NAME", help="the projects of the set to fit on")
    parser.add_argument("--exchanges", required=True, type=Path)
    parser.add_argument("--chats", required=True, nargs="+", type=Path)
    parser.add_argument("--cache", type=Path, help="a folder that keeps the vectors for the next run")
    arguments = parser.parse_args()
    with scratch_home() as scratch:
        if arguments.cache:
            os.environ["MEMORY_SKILL_CACHE"] = str(arguments.cache.resolve())
        all_cases = list(cases(arguments, scratch))
        examples, models = gather(all_cases, vectors=False), dict(answers._WEIGHTS)
        models["words"] = fit_prompts(examples)
        models["error"] = fit([example for example in examples if example.kind == "error"], list(ERROR_SIGNS))
        if os.environ.get("MEMORY_SKILL_EMBEDDER", "none") != "none":
            models["vectors"] = fit_prompts(gather(all_cases, vectors=True))
    print(f"_WEIGHTS: dict[str, dict[str, float]] = {models}".replace("'", '"'))


if __name__ == "__main__":
    main()
