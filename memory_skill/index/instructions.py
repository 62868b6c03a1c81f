"""What AGENTS.md and its like say, and which entries repeat that or disagree with it."""

import json
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from ..core.vocabulary import GENERIC_TITLES
from ..files.encoding import split_lines
from ..files.parser import Document
from ..files.spans import MARKER
from ..text import sameness
from ..text.disagreement import forbids, other_number, subject_terms
from ..text.inference import retired_in_prose
from ..text.prose import sentences
from ..text.reach import as_meant, ban_in, limit_of
from ..text.statements import contests, key_terms
from .database import Index
from .problems import work_out_mark
from .rows import as_indexed

_LONGEST = 2000
_LONGEST_RULE = 240
_MOST_CHARS = 200_000
_MOST_COMPARED = 8
_NO_FILES: tuple[str | None, str | None] = (None, None)


class Instruction(NamedTuple):
    file: str
    line: int
    topic: str
    """Its headings, one a line."""
    text: str
    terms: str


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
    if any(map(sameness.is_negated, heading[-1:])):
        return  # there is no telling whether it is an order or a ban
    yield content
    if "```" not in content:
        if ban_in(blocks[0]):
            yield from (as_meant(sentence, blocks[:1]) for block in blocks[1:] for sentence in sentences(block)[:1])
        for block in blocks[:1] if sameness.is_negated(blocks[0]) else blocks:
            yield from (block, *sentences(block))


def replace(index: Index, files: Mapping[str, bytes]) -> None:
    index.db.execute("DELETE FROM instructions")
    index.db.execute(
        "UPDATE entries SET said_in = NULL, disagrees_with = NULL WHERE said_in > '' OR disagrees_with > ''"
    )
    for name, data in files.items():
        text = index.decode(os.path.join(index.workspace.project.root, name), data)[:_MOST_CHARS]
        rows = [
            (name, entry.line, _topic(entry.heading), statement, " ".join(subject_terms(statement)))
            for entry in Document("MEMORY.md", "project", split_lines(text)).entries
            if not (entry.state or entry.shape == "block")
            for statement in dict.fromkeys(_statements(as_indexed(entry.content), entry.heading))
            if len(statement) <= _LONGEST and not retired_in_prose(statement)
        ]
        index.db.executemany("INSERT INTO instructions VALUES (?, ?, ?, ?, ?)", rows)


class Instructions:
    def __init__(self, index: Index) -> None:
        self._all = [Instruction(*row) for row in index.db.execute("SELECT * FROM instructions ORDER BY rowid")]
        self._sizes = [len(each.terms.split()) for each in self._all]
        self._holders: defaultdict[str, list[int]] = defaultdict(list)
        for number, each in enumerate(self._all):
            for term in each.terms.split():
                self._holders[term].append(number)

    def near(self, text: str, file: str = "") -> list[Instruction]:
        """The few that share half of the text's terms, or of their own."""
        wanted = subject_terms(text) if self._all and len(text) <= _LONGEST else frozenset()
        shared = Counter(number for term in wanted for number in self._holders.get(term, ()))
        close = [
            (-count / (len(wanted) + self._sizes[number]), number)
            for number, count in shared.items()
            if 2 * count >= min(len(wanted), self._sizes[number]) and file in ("", self._all[number].file)
        ]
        return [self._all[number] for _, number in sorted(close)[:_MOST_COMPARED]]

    def saying(self, text: str, file: str = "", heading: Sequence[str] = ()) -> str | None:
        """The name of the file that says it. With `file`, only that one is looked at."""
        return _saying(self.near(text, file), as_meant(text, heading), _topic(heading))

    def against(self, text: str, heading: Sequence[str], is_rule: bool, file: str = "") -> Instruction | None:
        return _against(self.near(text, file), as_meant(text, heading), _topic(heading), is_rule)


def _is_within(topic: str, text: str, other_topic: str) -> bool:
    """The text, under its topic, is inside whatever limit the other topic sets."""
    limit, own = limit_of(other_topic.splitlines()), limit_of(topic.splitlines())
    return limit <= key_terms(f"{topic} {text}") or bool(own and own <= limit)


def _saying(near: list[Instruction], text: str, topic: str) -> str | None:
    covering = (each for each in near if _is_within(topic, text, each.topic))
    return next((each.file for each in covering if sameness.restates(each.text, text)), None)


def _against(near: list[Instruction], text: str, topic: str, is_rule: bool) -> Instruction | None:
    for each in near if len(text) <= _LONGEST_RULE else ():
        if len(each.text) > _LONGEST_RULE or len(sentences(each.text)) > 1:
            continue
        # A line for one part of the project is an exception to a general one, or about something else.
        if not (_is_within(topic, text, each.topic) and _is_within(each.topic, each.text, topic)):
            continue
        # "The port" under two headings may be two ports.
        is_apart = topic and each.topic and key_terms(topic).isdisjoint(key_terms(each.topic))
        has_other_value = contests(text, each.text) or (is_rule and other_number(text, each.text))
        if (has_other_value and not is_apart) or forbids(each.text, text) or (is_rule and forbids(text, each.text)):
            return each
    return None


def instructions_of(index: Index) -> Instructions:
    if Instructions not in index.memo:
        index.memo[Instructions] = Instructions(index)
    found: Instructions = index.memo[Instructions]
    return found


def _verdict(instructions: Instructions, content: str, heading: str, is_rule: bool) -> tuple[str | None, str | None]:
    """The file that says the same as an entry, or else the one that disagrees with it."""
    if not (near := instructions.near(content)):
        return None, None
    text, topic = as_meant(content, heading.splitlines()), _topic(heading.splitlines())
    if file := _saying(near, text, topic):
        return file, None
    rival = _against(near, text, topic, is_rule)
    return None, rival.file if rival else None


def compare_entries(index: Index, first: int) -> None:
    """Compare the entries from this number on with the instruction files."""
    instructions = Instructions(index)
    sql = "SELECT n, content, heading, meta, kind != 'log' OR standing > 0 FROM entries WHERE n >= ? AND state = ''"
    for number, content, heading, meta, is_rule in index.db.execute(sql, (first,)).fetchall():
        compare = partial(_verdict, instructions, content, heading, is_rule)
        files = work_out_mark(index.db, number, compare, _NO_FILES)
        if any(files) and "when" not in json.loads(meta or "{}"):
            index.db.execute("UPDATE entries SET said_in = ?, disagrees_with = ? WHERE n = ?", (*files, number))
