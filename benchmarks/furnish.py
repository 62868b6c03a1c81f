"""What a memory has after months of use, besides entries: conversations, summaries, cues, guards and commits."""

import itertools
import subprocess
import time
from pathlib import Path

from synthetic import QUERIES, THINGS, bullets

from memory_skill import Memory
from memory_skill.conversations.catalogue import update_index
from memory_skill.conversations.notation import Summary
from memory_skill.conversations.record import Record
from memory_skill.core.entry import CUES_FOLDER, PROJECT
from memory_skill.entries.cues import studied
from memory_skill.files.cues import CUE, Finding, written, written_words

EXCHANGES, GUARDS, COMMITS = 1000, 200, 1000
_CUES_IN_A_FILE = 300


def add_conversations(root: Path) -> None:
    """Conversations of ten exchanges."""
    texts = (text for _, text in bullets(EXCHANGES, 6, seed=1))
    with Memory(root) as memory:
        for number in range(EXCHANGES // 10):
            turns = [("user", 1), ("assistant", 5)] * 10
            messages = [{"role": role, "content": ". ".join(itertools.islice(texts, size))} for role, size in turns]
            memory.capture(messages, f"earlier-{number}")


def add_summaries(root: Path) -> None:
    """Summarise the later half, as if the earlier were imported. Each summary is a reply, and answers a query."""
    with Memory(root) as memory:
        record = Record(memory._session)
        for name, asked in zip(list(record.files())[: EXCHANGES // 20], itertools.cycle(QUERIES)):
            conversation = record.open(name)
            last, cue = conversation.turns[-1], written_words({"asks": [asked]})
            conversation.summaries = [Summary(f"{name}-000000", last.time, last.text, last.id, last.id, [], cue)]
            for turn in conversation.turns:
                turn.is_summarised = True
            record.write(name, conversation, record.path(name).stat().st_mtime)
        update_index(record)


def add_cues(root: Path) -> None:
    """A made-up cue for every third entry, which is about the share that a model gives one."""
    with Memory(root) as memory:
        folder = Path(memory.locations().folders[0], CUES_FOLDER)
        entries = memory._session.view.present(PROJECT)
    asks = itertools.cycle([f"why is the {thing} slow", f"who owns the {thing} code"] for thing in THINGS)
    findings = [Finding.about(CUE, [entry], {"asks": next(asks)}) for entry in entries[::3]]
    findings += [Finding.about(*verdict) for verdict in studied(entries)]
    folder.mkdir(exist_ok=True)
    for start in range(0, len(findings), _CUES_IN_A_FILE):
        (folder / f"made-up-{start}.md").write_bytes(written(findings[start : start + _CUES_IN_A_FILE]))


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
