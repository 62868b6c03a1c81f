"""Fit the models in recall/relevance.py, and print its `WEIGHTS` table.

    MEMORY_SKILL_EMBEDDER=local python fit_relevance.py --set moments.jsonl real --answers answers.jsonl \\
        --only deathwatch deepfusion minicode --unrelated prompts.jsonl --chats recall-*.jsonl.gz

It reads data/moments-tune too. Without an embedder, the weights for vectors are printed as they stand.

The other data is not in this repository; docs/benchmarks.md names its sources. Files are JSON lines, plain or gzipped.
moments.py describes `--set` and `--answers`. `--unrelated` has real prompts from other projects:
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
from math import log
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from gate import read_rows
from locomo import GREETINGS
from moments import DATA, Moment, given, kind_of, own_set, place_of, study, workspaces
from numpy.typing import NDArray
from scratch import new_project, scratch_home

from memory_skill import Memory
from memory_skill.messages import tr
from memory_skill.recall.excerpts import chosen
from memory_skill.recall.relevance import WEIGHTS, Evidence, Signs
from memory_skill.text.prose import language

# How much each kind of example counts in all, whatever its number. Most errors are new.
SHARES = {
    ("work", True): 200, ("work", False): 190, ("others", False): 200, ("chat", True): 25, ("chat", False): 25,
    ("rules", True): 25, ("rules", False): 25, ("error", True): 40, ("error", False): 80,
}  # fmt: skip
# The fitted likelihood at which each model speaks, chosen to balance hits and silence. It is moved to 0.5.
BARS = {"studied": 0.28, "unstudied": 0.24, "error": 0.4}
DRAWN, RIDGE, SHOWN = 100, 0.5, 6

Vector = NDArray[np.float64]
Case = tuple[Path, list[tuple[str, Moment]]]
"""A project, and its moments, each with its kind of example."""


class Example(NamedTuple):
    kind: str
    related: bool
    signs: list[Signs]
    """Of each unit that was found."""
    answers: list[bool]
    is_studied: list[bool]


def first_half(text: str) -> str:
    words, space = (text.split(), " ") if text.isascii() else (list(text), "")
    return space.join(words[: len(words) // 2])


def cases(arguments: argparse.Namespace, scratch: Path) -> Iterator[Case]:
    chance, others = random.Random(0), sorted({row["user"] for row in read_rows(arguments.unrelated)})

    def unrelated(kind: str, prompts: list[str]) -> list[tuple[str, Moment]]:
        return [(kind, {"prompt": text, "needs": []}) for text in chance.sample(prompts, min(len(prompts), DRAWN))]

    for answers in (None, *arguments.answers):
        for name, root, moments in [
            *workspaces(*arguments.set, arguments.only, scratch),
            *workspaces(*own_set("tune"), None, scratch),
        ]:
            if answers and not study(root, name, answers):
                continue
            code = language(" ".join(moment.get("prompt", "") for moment in moments))
            own = [("error" if "error" in each else "work", each) for each in moments if kind_of(each) != "call"]
            yield root, own + unrelated("others", [text for text in others if language(text) == code])
    # A new user has a handful of rules.
    for file in sorted(DATA.glob("lessons-tune-*.json")):
        pairs = json.loads(file.read_text("utf-8"))["lessons"]
        for some, rest in ((pairs[:3], pairs[3:15]), (pairs[15:40], pairs[:15])):
            asked = [("rules", {"prompt": first_half(reworded), "needs": [stored[:20]]}) for stored, reworded in some]
            foreign = [*GREETINGS, *chance.sample(others, 30), *(first_half(text) for _, text in rest)]
            root = new_project(scratch, [("2026-01-01", f"[lesson] {stored}") for stored, _ in some])
            yield root, asked + unrelated("rules", foreign)
    sets = {path: read_rows(path) for path in sorted(arguments.chats)}
    for path, (row, *_) in sets.items():
        foreign = [item["text"] for other in sets if other != path for row in sets[other] for item in row["questions"]]
        asked = [("chat", {"prompt": item["text"], "needs": [""]}) for item in chance.sample(row["questions"], 60)]
        root = new_project(scratch, [(entry["date"], entry["text"]) for entry in row["entries"]])
        yield root, asked + unrelated("chat", [*GREETINGS, *chance.sample(foreign, 30), *chance.sample(others, 30)])


def gather(all_cases: list[Case], vectors: bool) -> Iterator[Example]:
    seen: list[Evidence] = []
    for root, moments in all_cases:
        with (
            Memory(root, settings={} if vectors else {"embedder": "none"}) as memory,
            patch.object(Evidence, "likelihood", lambda evidence, _=False: seen.append(evidence) or 1.0),
        ):
            for kind, moment in moments:
                seen.clear()
                given(memory, moment)
                if not seen or (vectors and not seen[0].has_vectors):
                    continue
                view, units = memory._session.view, seen[0].units
                texts = ("\n".join(each.text(tr) for each in chosen(view, [unit], 1800, tr, set())) for unit in units)
                answers = [place_of(moment["needs"], text) is not None for text in texts]
                studied = [bool(unit.cues) or view.was_studied(unit.lead) for unit in units]
                yield Example(kind, bool(moment["needs"]), [seen[0].signs[unit] for unit in units], answers, studied)
            # A failed embedder falls back to words, which would spoil the fit unseen.
            if notices := memory.notices():
                sys.exit(notices[0])


def table(rows: list[Signs], names: Signs) -> Vector:
    return np.array([[row[name] for name in names] for row in rows], dtype=float)


def rounded(names: Signs, weights: Vector) -> Signs:
    return {name: round(weight, 2) for name, weight in zip(names, weights.tolist(), strict=True)}


def fit_order(examples: list[Example]) -> Signs:
    """A conditional logit, by Newton's method: which of the units is the answer?"""
    names = WEIGHTS["order"]
    choices = [
        (table(each.signs, names), each.answers) for each in examples if each.kind == "work" and any(each.answers)
    ]
    weights = np.zeros(len(names))
    for _ in range(15):
        slope, curvature = weights.copy(), np.eye(len(names))
        for signs, answers in choices:
            odds = np.exp(signs @ weights)
            mean, wanted = odds @ signs / odds.sum(), (odds * answers) @ signs / (odds @ answers)
            slope += mean - wanted
            curvature += (signs.T * odds / odds.sum()) @ signs - np.outer(mean, mean)
        weights -= np.linalg.solve(curvature, slope)
    return rounded(names, weights)


def best_units(examples: list[Example], order: Signs) -> Iterator[tuple[str, Example, Signs]]:
    """The model that decides each example, and the signs that it sees. One whose answer is missed teaches nothing."""
    for example in examples:
        places = np.argsort(-table(example.signs, order) @ list(order.values()))
        if not example.related or any(example.answers[place] for place in places[:SHOWN]):
            model = "error" if example.kind == "error" else "studied" if example.is_studied[places[0]] else "unstudied"
            yield model, example, example.signs[places[0]]


def fit(name: str, rows: list[tuple[str, Example, Signs]], fixed: dict[str, Signs]) -> Signs:
    """Logistic regression by Newton's method, on top of what the `fixed` models say."""
    signs, sizes = table([row[2] for row in rows], WEIGHTS[name]), Counter(row[1][:2] for row in rows)
    related = np.array([example.related for _, example, _ in rows])
    counts = np.array([SHARES[example[:2]] / sizes[example[:2]] for _, example, _ in rows])
    offsets = np.array([sum(w * own[key] for key, w in fixed.get(model, {}).items()) for model, _, own in rows])
    bars = np.array([log(BARS[model] / (1 - BARS[model])) for model, _, _ in rows])
    weights = np.zeros(signs.shape[1])
    for _ in range(50):
        likelihood = 1 / (1 + np.exp(-(signs @ weights + offsets + bars)))
        curvature = (signs.T * counts * likelihood * (1 - likelihood)) @ signs + RIDGE * np.eye(len(weights))
        weights -= np.linalg.solve(curvature, signs.T @ (counts * (likelihood - related)) + RIDGE * weights)
    shown = Counter(row[1][:2] for row, value in zip(rows, signs @ weights + offsets, strict=True) if value >= 0)
    for (kind, is_related), size in sorted(sizes.items()):
        print(
            f"{name}: {kind}, {'' if is_related else 'un'}related: {shown[kind, is_related]} of {size}", file=sys.stderr
        )
    return rounded(WEIGHTS[name], weights)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--set", required=True, nargs=2, type=Path, metavar=("MOMENTS", "FOLDERS"))
    parser.add_argument("--only", nargs="+", metavar="NAME", help="the projects of the set to fit on")
    parser.add_argument("--answers", required=True, nargs="+", type=Path, help="each is fitted on by itself")
    parser.add_argument("--unrelated", required=True, type=Path)
    parser.add_argument("--chats", required=True, nargs="+", type=Path)
    arguments, models = parser.parse_args(), dict(WEIGHTS)
    with scratch_home() as scratch:
        all_cases = list(cases(arguments, scratch))
        examples = list(gather(all_cases, vectors=False))
        models["order"] = fit_order(examples)
        rows = list(best_units(examples, models["order"]))
        for name in BARS:
            models[name] = fit(name, [row for row in rows if row[0] == name], {})
        if os.environ.get("MEMORY_SKILL_EMBEDDER", "none") != "none":
            rows = list(best_units(list(gather(all_cases, vectors=True)), models["order"]))
            models["vectors"] = fit("vectors", rows, models)
    print(f"WEIGHTS: dict[str, Signs] = {models}".replace("'", '"'))


if __name__ == "__main__":
    main()
