"""A simulated year in three projects, with repeats, changes and weekly compaction."""

import argparse
import random
import re
from collections import defaultdict
from datetime import date, datetime, timedelta
from pathlib import Path

from scratch import new_project, scratch_home
from synthetic import CHINESE_THINGS, THINGS, bullets

from memory_skill import Memory

PROJECTS = ("harbour", "lantern", "orchard")
DAYS = 365
RULES_EACH, SETTINGS_EACH = 40, 10


class Project:
    """One project's script for the year, and what must be true at its end."""

    def __init__(self, scratch: Path, name: str, rng: random.Random) -> None:
        self.root, self.rng, self.now = new_project(scratch, name=name), rng, datetime.now()
        self.memory = Memory(self.root, clock=lambda: self.now)
        self.script: defaultdict[int, list[tuple[str, str]]] = defaultdict(list)
        self.ids: dict[str, str] = {}
        self.rules: list[str] = []
        self.superseded: list[str] = []
        self.former: dict[str, str] = {}
        """For each change of a setting, the text that it supersedes."""
        self.largest = 0
        for n, (_, text) in enumerate(bullets(DAYS, 3, seed=rng.randrange(1000))):
            if not text.startswith(("Always", "We decided")):
                self.script[n // 3].append(("by hand", text))
        for n in range(RULES_EACH):
            english = f"Always ask the {name} owners before changing {THINGS[n]} limits"
            self.rules.append(english if n % 2 else f"{name} 的{CHINESE_THINGS[n // 2]}改动必须先过评审")
            for day in rng.sample(range(DAYS), rng.randint(1, 3)):
                self.script[day].append(("store", self.rules[-1]))
        for thing in rng.sample(THINGS, SETTINGS_EACH):
            self._plan_changes(thing)

    def _plan_changes(self, thing: str) -> None:
        first, *later = sorted(self.rng.sample(range(DAYS), 3))
        values = self.rng.sample(range(1000, 9999), 3)
        texts = [f"The {thing} port is {values[0]}", *(f"Moved the {thing} port to {value}" for value in values[1:])]
        for day, text in zip([first, *later], texts, strict=True):
            self.script[day].append(("decision", text))
        self.superseded += texts[:-1]
        self.former.update(zip(texts[1:], texts, strict=False))

    def live(self, day: int) -> None:
        self.now = datetime.combine(date.today() - timedelta(DAYS - day), datetime.min.time())
        for how, text in self.script[day]:
            if how == "by hand":
                with (self.root / f".workbuddy/memory/{self.now:%Y-%m-%d}.md").open("a", encoding="utf-8") as log:
                    log.write(f"- {text}\n")
            else:
                kind = "convention" if how == "store" else how
                self.ids[text] = str(
                    self.memory.store(text, kind, supersedes=self.ids.get(self.former.get(text, ""))).id
                )
        if day % 7 == 0:
            self.memory.compact(apply=True)
            self.largest = max(self.largest, self.memory.stats().spaces[0]["long_term_chars"])

    def report(self) -> None:
        brief = self.memory.load()
        topics = re.findall(r"[:;] ([^:;\n]+?) \(\d+, \w+\)", brief.text)
        listed = {hit.id for topic in topics for hit in self.memory.list(10_000, topic=topic).entries}
        shown = sum(self.ids[rule] in brief.ids for rule in self.rules) / RULES_EACH
        reached = sum(self.ids[rule] in listed.union(brief.ids) for rule in self.rules) / RULES_EACH
        long_term = (self.root / ".workbuddy/memory/MEMORY.md").read_text("utf-8")
        stale = sum(text in brief.text + long_term for text in self.superseded)
        print(
            f"{self.root.name}: MEMORY.md at most {self.largest:,} of 8,000 characters; rules in the brief {shown:.2f},"
            f" in it or under a topic of its index {reached:.2f}; superseded values {stale} of {len(self.superseded)}"
        )


def simulate(scratch: Path, seed: int) -> None:
    rng = random.Random(seed)
    projects = [Project(scratch, name, rng) for name in PROJECTS]
    for day in range(DAYS):
        for project in projects:
            project.live(day)
    for project in projects:
        project.report()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    with scratch_home() as folder:
        simulate(folder, parser.parse_args().seed)
