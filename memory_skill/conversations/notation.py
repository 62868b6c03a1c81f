"""The format of a conversation's file: the judge's summaries first, then the turns. Every line of text is quoted.

## summary 2026-03-02 14:07 <!-- id:cq81x0k2a-7d1fz0 turn:cq81x0k2a-90mmb3 through:cq81x0k2a-t5e2c8 -->

> Uploads are retried three times, since the gateway drops one in fifty.

asks: "files go missing after sending"

<!-- summarised: 90mmb3 t5e2c8 -->

## user 2026-03-02 14:05 <!-- id:cq81x0k2a-90mmb3 -->

> Some uploads get lost.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from ..text.patterns import lazy

_HEADING = lazy(
    r"## (user|assistant|summary) (\d{4}-\d\d-\d\d(?: \d\d:\d\d)?) <!-- id:([\w-]+)"
    r"(?: turn:([\w-]+) through:([\w-]+)(?: amends:([\w,-]+))?)? -->\s*$"
)
_SUMMARISED = "<!-- summarised: "


@dataclass(repr=False)
class Said:
    """A turn as its conversation's file has it."""

    id: str
    """The conversation's id, a dash, and the turn's own."""
    role: str
    time: str
    text: str
    line: int = 0
    is_summarised: bool = False
    """The judge has said what there is to say of it, which may be nothing."""


@dataclass(repr=False)
class Summary:
    """The judge's account of one subject of a conversation."""

    id: str
    time: str
    text: str
    turn: str
    """The turn in which the subject came to its present state."""
    through: str
    """The last turn that the judge had read."""
    amends: list[str] = field(default_factory=list)
    """The summaries of other conversations that are on the same subject, and say otherwise."""
    cue: str = ""
    """Its `asks` and `errors`, as a cue file has them."""
    line: int = 0

    def as_turn(self) -> Said:
        """Its words and its cue in the form of a turn, for what looks for words to remove."""
        return Said(self.id, "summary", self.time, f"{self.text}\n{self.cue}".strip(), self.line)


@dataclass(repr=False)
class Conversation:
    turns: list[Said] = field(default_factory=list)
    summaries: list[Summary] = field(default_factory=list)
    """In the order of their turns."""


def _unquoted(lines: Iterable[str]) -> str:
    return "\n".join(line[1:].removeprefix(" ") if line.startswith(">") else line for line in lines).strip()


def parse(text: str) -> Conversation:
    sections: list[tuple[int, tuple[str, ...], list[str]]] = []
    summarised: set[str] = set()
    for number, line in enumerate(text.replace("\r\n", "\n").split("\n"), 1):
        if line.startswith("## ") and (match := _HEADING.match(line)):
            sections.append((number, match.groups(""), []))
        elif line.startswith(_SUMMARISED):
            summarised.update(line.split())
        elif sections:
            sections[-1][2].append(line)
    found = Conversation()
    for number, (role, time, name, turn, through, amends), lines in sections:
        cues = [line for line in lines if line.startswith(("asks: ", "errors: "))] if role == "summary" else []
        if not (words := _unquoted(line for line in lines if line not in cues)):
            continue
        if role == "summary":
            amended = amends.split(",") if amends else []
            found.summaries.append(Summary(name, time, words, turn, through, amended, " ".join(cues), number))
        else:
            found.turns.append(Said(name, role, time, words, number, name.partition("-")[2] in summarised))
    return found


def _section(title: str, time: str, marks: str, text: str) -> str:
    return f"## {title} {time} <!-- id:{marks} -->\n\n" + "".join(f"> {line}\n" for line in text.split("\n"))


def as_markdown(turns: Iterable[Said]) -> str:
    return "\n".join(_section(turn.role, turn.time, turn.id, turn.text) for turn in turns)


def written(name: str, conversation: Conversation) -> str:
    parts = [f"# Conversation {name}\n"]
    for summary in conversation.summaries:
        marks = f"{summary.id} turn:{summary.turn} through:{summary.through}"
        marks += f" amends:{','.join(summary.amends)}" if summary.amends else ""
        parts += [
            _section("summary", summary.time, marks, summary.text),
            *([f"{summary.cue}\n"] if summary.cue else []),
        ]
    if summarised := [turn.id.partition("-")[2] for turn in conversation.turns if turn.is_summarised]:
        parts.append(f"{_SUMMARISED}{' '.join(summarised)} -->\n")
    return "\n".join([*parts, as_markdown(conversation.turns)])
