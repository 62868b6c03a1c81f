"""What AGENTS.md and its like say, which entries repeat that, and which the judge found at odds with it."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass
from functools import cached_property, partial

from ..core.entry import Entry, digest
from ..core.vocabulary import GENERIC_TITLES
from ..files.blocks import MARKER
from ..files.encoding import split_lines
from ..files.parser import Document
from ..text import sameness
from ..text.prose import sentences
from ..text.structure import as_meant, ban_in, is_negated, limit_of, retired_in_prose
from ..text.terms import key_terms, worth
from .database import Index
from .links import work_out_mark
from .rows import as_indexed

_LONGEST = 2000
_MOST_CHARS = 200_000
_MOST_NEAR = 8


@dataclass(frozen=True, slots=True)
class Instruction:
    """One statement of an instruction file."""

    file: str
    line: int
    topic: str
    """Its headings, one a line."""
    text: str

    @property
    def id(self) -> str:
        """Its name in an entry's `conflicts`. It holds while the words stay, wherever the line moves."""
        return f"{self.file}#{digest(self.text)}"


def _topic(heading: Iterable[str]) -> str:
    return "\n".join(title for title in heading if title not in GENERIC_TITLES and not ban_in(title))


def _statements(content: str, heading: Sequence[str]) -> Iterator[str]:
    """The whole, and each part that stands alone. What follows "Never:" does so only with that word."""
    blocks: list[str] = []
    for line in content.split("\n"):
        if (marker := MARKER.match(line.lstrip())) or not blocks:
            blocks.append(line.lstrip()[marker.end() if marker else 0 :])
        else:
            blocks[-1] += f" {line.strip()}"
    if any(map(ban_in, heading)):
        # A second sentence may say what to do instead.
        yield from (as_meant(sentence, heading) for sentence in sentences(blocks[0])[:1])
        return
    if any(map(is_negated, heading[-1:])):
        return  # there is no telling whether it is an order or a ban
    yield content
    if "```" not in content:
        if ban_in(blocks[0]):
            yield from (as_meant(sentence, blocks[:1]) for block in blocks[1:] for sentence in sentences(block)[:1])
        for block in blocks[:1] if is_negated(blocks[0]) else blocks:
            yield from (block, *sentences(block))


def replace(index: Index, files: Mapping[str, bytes]) -> None:
    """Index these instruction files in place of the earlier ones."""
    index.db.execute("DELETE FROM instructions")
    index.db.execute(
        "UPDATE entries SET said_in = NULL, disagrees_with = NULL WHERE said_in > '' OR disagrees_with > ''"
    )
    for name, data in files.items():
        text = index.decode(os.path.join(index.workspace.project.root, name), data)[:_MOST_CHARS]
        rows = [
            astuple(Instruction(name, entry.line, _topic(entry.heading), statement))
            for entry in Document("MEMORY.md", "project", split_lines(text)).entries
            if not (entry.state or entry.shape == "block")
            for statement in dict.fromkeys(_statements(as_indexed(entry.content), entry.heading))
            if len(statement) <= _LONGEST and not retired_in_prose(statement)
        ]
        index.db.executemany("INSERT INTO instructions VALUES (?, ?, ?, ?)", rows)


class Instructions:
    """The statements of all of a project's instruction files."""

    def __init__(self, index: Index) -> None:
        self._all = [Instruction(*row) for row in index.db.execute("SELECT * FROM instructions ORDER BY rowid")]

    @cached_property
    def _known(self) -> sameness.Known:
        return sameness.Known(each.text for each in self._all)

    @cached_property
    def _holders(self) -> dict[str, list[Instruction]]:
        """The single sentences that hold each term."""
        holders = defaultdict(list)
        for each in self._all:
            if len(sentences(each.text)) == 1:
                for term in key_terms(each.text):
                    holders[term].append(each)
        return holders

    def near(self, text: str) -> list[Instruction]:
        """The few sentences that share the most telling words with the text, the closest first."""
        scores: defaultdict[Instruction, float] = defaultdict(float)
        for term in sorted(key_terms(text)):
            holders = self._holders.get(term, [])
            for each in holders:
                scores[each] += worth(term) / len(holders)
        return sorted(filter(scores.get, scores), key=lambda each: -scores[each])[:_MOST_NEAR]

    def saying(self, text: str, file: str = "", heading: Sequence[str] = ()) -> str | None:
        """The name of the file that says the same. With `file`, only that one is looked at."""
        if not self._all or len(text) > _LONGEST:
            return None
        same = self._known.restated_by(as_meant(text, heading))
        for each in self._all if same else ():
            if each.text in same and file in ("", each.file) and _is_within(_topic(heading), text, each.topic):
                return each.file
        return None

    def named(self, ids: Sequence[str]) -> Instruction | None:
        """The first line that still has one of these ids."""
        return next((each for each in self._all if each.id in ids), None) if ids else None

    def conflicting(self, entry: Entry) -> Instruction | None:
        """The line that the judge found at odds with the entry, if it is still there."""
        return self.named(entry.labels("conflicts"))


def _is_within(topic: str, text: str, other_topic: str) -> bool:
    """Whether the text, under its topic, is inside whatever limit the other topic sets."""
    limit, own = limit_of(other_topic.splitlines()), limit_of(topic.splitlines())
    return limit <= key_terms(f"{topic} {text}") or bool(own and own <= limit)


def instructions_of(index: Index) -> Instructions:
    if Instructions not in index.memo:
        index.memo[Instructions] = Instructions(index)
    found: Instructions = index.memo[Instructions]
    return found


def compare_entries(index: Index, first: int) -> None:
    """Note for the entries from this number on which file says the same, and which holds a line in conflict."""
    instructions = Instructions(index)
    sql = "SELECT n, content, heading, meta FROM entries WHERE n >= ? AND state = ''"
    for number, content, heading, written in index.db.execute(sql, (first,)).fetchall():
        meta = json.loads(written or "{}")
        saying = partial(instructions.saying, content, "", heading.splitlines())
        said_in = None if "when" in meta else work_out_mark(index.db, number, saying, None)
        rival = instructions.named(meta["conflicts"].split(",")) if "conflicts" in meta else None
        if said_in or rival:
            row = (said_in, rival.file if rival else None, number)
            index.db.execute("UPDATE entries SET said_in = ?, disagrees_with = ? WHERE n = ?", row)
