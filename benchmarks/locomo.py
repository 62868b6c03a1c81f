"""Recall on LoCoMo's public locomo10.json: the share of each question's evidence within the first 2,000 characters.

Each turn is a bullet in its session's daily log. Categories 1 to 4 count. MEMORY_SKILL_EMBEDDER=local adds vectors.
"""

import argparse
import gzip
import json
import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from statistics import mean
from typing import Any

from scratch import new_project, scratch_home

from memory_skill import Hit, Memory

BUDGET, TOP_K = 2000, 5
GREETINGS = (
    "hi|hello|hey there|good morning|thanks!|thank you, that helps|ok|sounds good|go on|yes please|bye|how are you?"
    "|你好|早上好|谢谢|好的|继续|在吗|辛苦了|再见"
).split("|")


def turns_of(conversation: dict[str, Any]) -> dict[str, tuple[str, str]]:
    """Each turn's day and text, by its id."""
    turns = {}
    for name in filter(re.compile(r"session_\d+").fullmatch, conversation):
        day = datetime.strptime(conversation[f"{name}_date_time"].partition(" on ")[2], "%d %B, %Y").date()
        for turn in conversation[name]:
            photo = f" (photo: {turn['blip_caption']})" if turn.get("blip_caption") else ""
            turns[turn["dia_id"]] = str(day), " ".join(f"{turn['speaker']}: {turn['text']}{photo}".split())
    return turns


def found(hits: Iterable[Hit], evidence: list[str]) -> float:
    """A turn counts when its first 80 characters lie within the budget."""
    context = "\n".join(hit.content for hit in hits)[:BUDGET]
    return mean(text[:80] in context for text in evidence)


def unrelated_prompts() -> list[str]:
    rows = map(json.loads, (Path(__file__).parent / "data/gate-holdout.jsonl").read_text("utf-8").splitlines())
    return [row["messages"][0]["content"] for row in rows if not row["keep"]]


def score(sample: dict[str, Any], scratch: Path, results: dict[str, list[float]]) -> None:
    turns = turns_of(sample["conversation"])
    questions = [
        (item["question"], evidence)
        for item in sample["qa"]
        if item["category"] < 5 and (evidence := [turns[turn][1] for turn in item["evidence"] if turn in turns])
    ]
    with Memory(new_project(scratch, turns.values())) as memory:
        for question, evidence in questions:
            results["recall"].append(found(memory.recall(question, 100), evidence))
            for name, threshold in (("per turn, no threshold", 0), ("per turn", None)):
                hits = memory.recall_for_prompt(question, top_k=TOP_K, threshold=threshold).hits
                results[name].append(found(hits, evidence))
        for name, prompts in (("silent on greetings", GREETINGS), ("silent on coding prompts", unrelated_prompts())):
            results[name] += [not memory.recall_for_prompt(prompt).text for prompt in prompts]
        memory.compact(apply=True)
        results["recall after compaction"] += [
            found(memory.recall(text, 100), evidence) for text, evidence in questions
        ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="locomo10.json, plain or gzipped")
    path = parser.parse_args().file
    scores: dict[str, list[float]] = defaultdict(list)
    with scratch_home() as folder:
        for conversation in json.loads(
            gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        ):
            score(conversation, folder, scores)
    for label, values in scores.items():
        print(f"{label:<26}{mean(values):.3f}  n={len(values)}")
