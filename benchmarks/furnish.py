"""What a memory has after months of use, besides its entries: conversations with summaries, cues, guards and commits."""

import itertools
import json
import subprocess
import time
from pathlib import Path

from synthetic import QUERIES, THINGS, bullets

from memory_skill import Memory

EXCHANGES, GUARDS, COMMITS = 1000, 200, 1000
_PAGE = 100


def add_conversations(root: Path) -> None:
    """Conversations of ten exchanges, each with the summary that a scripted judge gives it."""
    texts = (text for _, text in bullets(EXCHANGES, 6, seed=1))
    for number in range(EXCHANGES // 10):
        turns = [("user", 1), ("assistant", 5)] * 10
        messages = [{"role": role, "content": ". ".join(itertools.islice(texts, size))} for role, size in turns]
        summary = {"text": messages[-1]["content"], "asks": [QUERIES[number % len(QUERIES)]]}
        answer = json.dumps({"memories": [], "summary": [summary]})
        with Memory(root, model=lambda _, answer=answer: answer) as memory:
            memory.capture(messages, f"earlier-{number}", flush=True)


def add_cues(root: Path) -> None:
    """A made-up cue for every third entry, which is about the share that a model gives one."""
    with Memory(root) as memory:
        pages = (memory.list(_PAGE, offset).entries for offset in itertools.count(0, _PAGE))
        entries = [entry for page in itertools.takewhile(bool, pages) for entry in page]
        operations = [
            {"op": "cue", "ids": [entry.id], "asks": [f"why is the {thing} slow", f"who owns the {thing} code"]}
            for entry, thing in zip(entries[::3], itertools.cycle(THINGS))
        ]
        for start in range(0, len(operations), 10 * _PAGE):
            memory.compact(plan={"operations": operations[start : start + 10 * _PAGE]})


def _guard(number: int) -> str:
    triggers = f'commands:"npm run task{number} --force"', f"paths:src/vault{number}/*.key", f"contains:debug{number}("
    return f"- Never do thing {number} <!-- guard:once {triggers[number % 3]} -->\n"


def add_guards(folder: Path) -> None:
    (folder / "guards.md").write_text("".join(map(_guard, range(GUARDS))), "utf-8")


def add_commits(root: Path) -> None:
    """Make the project a repository with a history and a remote, and import the messages."""
    script, now = "", int(time.time())
    for number, (_, text) in enumerate(bullets(COMMITS, 1, seed=2)):
        message = f"Change the {THINGS[number % len(THINGS)]}\n\n{text}\n"
        script += f"commit refs/heads/main\ncommitter A <a@example.com> {now - 3600 * (COMMITS - number)} +0000\n"
        script += f"data {len(message.encode())}\n{message}"
    remote = f"{root}.git"
    for command in (["init", "-b", "main"], ["init", "--bare", remote], ["remote", "add", "origin", remote]):
        subprocess.run(["git", *command], cwd=root, check=True, capture_output=True)
    subprocess.run(["git", "fast-import", "--quiet"], cwd=root, input=script.encode(), check=True)
    with Memory(root) as memory:
        memory.import_from("git")
