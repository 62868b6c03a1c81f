"""A markdown file as entries and problems. It never raises on what a person wrote."""

import os
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import TypeVar

from ..core.entry import GLOBAL, LOG, LONG_TERM, PRIVATE_FOLDER, PROJECT, RETIRED, TOPIC, Entry, digest, fraction
from ..core.errors import DATE, MARKS, TYPE, contained, loss_message
from ..core.fields import FIELDS
from ..core.vocabulary import DRAFTS_FILE, GUESS, STANDING_TYPES, TYPES
from ..core.wrappers import visible
from ..messages import N_, named, tr
from ..results import Problem
from ..text import dates, lexicon
from ..text.patterns import lazy, simplified
from ..text.prose import size
from ..text.secrets import find_secrets
from ..text.structure import TYPE_ALIASES, infer_importance, infer_type, retired_in_prose, tells_of_work
from . import notation
from .blocks import Body, Span, group, text_of
from .encoding import readable

T = TypeVar("T")

_FEWEST_WORDS = 3
_SHORT_TOPIC = 1800
_ODD_SPACE = lazy(r"^(#{1,6}|[-+*]|\d{1,9}[.)])[\xa0\u3000]")
_STEP = lazy(r" {0,3}(\d{1,9})[.)]")
_ID = lazy(r"[\w-]{3,40}")
_UNREAD_GUARD = lazy(r"(?<!`)<!--[^>\n]{0,400}?\bguard ?[:：]")
_NOTHING = lazy(r"[\s_*.…-]*$|</?(?:details|div|br|p|center|hr)\b[^<>]{0,80}>$")
_ARCHIVE = lazy(r"^archive(?:/[\d-]+)*(?:/|$)")
_CODE = lazy(r"`[^`]*`")
# OpenClaw saves a chat under this title, with these fields.
_SESSION_TITLE = lazy(r"Session: \d{4}-\d\d-\d\d")
_SESSION_FIELD = lazy(r"\*\*(?:Session Key|Session ID|Source|Reason)\*\*: ?[^\n]{0,200}$")
_CHAT_TURN = lazy(r"(?:user|assistant): |(?is:user: .*\nassistant: )")
_PRIVATE_MARK = lazy(
    rf"(?i)<!--(?:[^<>]{{0,2000}}?(?:{lexicon.source('VISIBILITY_LABEL')})\W{{1,20}}(?:{lexicon.source('PRIVATE_MARK')})"
    rf"|\W{{0,20}}(?:{lexicon.source('PRIVATE_MARK')})(?:\W{{1,4}}(?:true|yes))?\W{{0,20}}-->)"
)
_SECRET = N_(
    "A secret ({}) is written here. Output masks it; remove it from the file and replace it. If it is"
    " none, end the line with `<!-- not_secret:yes -->`, or run `update ID --not-secret`."
)
_heading_day = lru_cache(maxsize=1024)(dates.parse_day)


_RETIRED_NAME = lazy(r"retired(?:-b[0-9a-f]{7})?")  # in a team, each branch has its own


def classify(path: str) -> tuple[str, str | None]:
    """A file's kind and, for a log, its day."""
    folder, name = os.path.split(path)
    stem = os.path.splitext(name)[0]
    if stem.upper() == "MEMORY":
        return LONG_TERM, None
    if _RETIRED_NAME.fullmatch(stem) and os.path.basename(folder) in ("archive", PRIVATE_FOLDER):
        return RETIRED, None
    day = dates.parse_day(stem)
    return (LOG, day) if day else (TOPIC, None)


class Document:
    """One parsed file. Entries hold the text as written; the index masks secrets."""

    def __init__(self, path: str, scope: str, lines: list[str], subfolder: str = "") -> None:
        self.path, self.scope = path, scope
        self.kind, self.day = classify(path)
        self.problems: list[Problem] = []
        self.entries: list[Entry] = []
        self.repeats: list[Entry] = []
        """Lines that only record that another entry was said again."""
        self._stem = os.path.splitext(os.path.basename(path))[0]
        self._folder = _ARCHIVE.sub("", subfolder)
        self._seen: Counter[str] = Counter()
        self._written_ids: dict[str, str] = {}
        self._lines = self._readable(lines)
        self._body = body = Body(self._lines, scope not in (PROJECT, GLOBAL))
        self.conflicted, self.body_start = bool(body.conflicts), body.body_start
        for number, message in body.problems:
            self._complain(number, message)
        self._check_name()
        self._front_day = dates.parse_day(self._front("date"))
        self._private = PRIVATE_FOLDER in subfolder.split("/") or any(
            _PRIVATE_MARK.match(f"<!-- {key}: {self._front(key)} -->")
            for key in ("visibility", "private", *body.front)
            if self._front(key)
        )
        spans, self.headings = group(body)
        self._is_chat = self.kind != LONG_TERM and any(_SESSION_TITLE.match(each.title) for each in self.headings[:1])
        for span in self._topic_spans(spans) if self.kind == TOPIC else spans:
            self._add(span)
        self._apply_private_marks()

    @cached_property
    def by_id(self) -> dict[str | None, list[Entry]]:
        found: dict[str | None, list[Entry]] = {}
        for entry in self.entries:
            for entry_id in (entry.id, entry.former_id):
                found.setdefault(entry_id, []).append(entry)
        return found

    def work_out(self, line: int, what: str, work: Callable[[], T], fallback: T) -> T:
        """Compute one property of the entry at a line. A failure gives `fallback`, and is listed as a problem."""
        return contained(work, fallback, lambda error: self._complain(line - 1, loss_message(what, error)))

    def secrets(self) -> list[Problem]:
        """A problem for each line that holds a secret and is not marked `not_secret`."""
        text = "\n".join(self._lines)
        problems, line, position = [], 1, 0
        marked = [range(entry.line, entry.end_line + 1) for entry in self.entries if "not_secret" in entry.meta]
        for start, _, kind in find_secrets(text):
            line, position = line + text.count("\n", position, start), start
            if "<!-- not_secret:yes" not in self._lines[line - 1] and not any(line in lines for lines in marked):
                problems.append(Problem(path=self.path, line=line, message=tr(_SECRET, named(kind))))
        return problems

    def _apply_private_marks(self) -> None:
        """Mark as private the entries that a comment calls so. A comment between two entries may mark both."""
        for number, line in enumerate(self._lines, 1):
            if "<!--" not in line or "<!--" not in (text := _CODE.sub("", line)):
                continue
            if "-->" not in text.rpartition("<!--")[2]:  # the comment goes on below
                text += "".join(" ".join(["", *self._lines[number : number + 20]]).partition("-->")[:2])
            if not _PRIVATE_MARK.search(text):
                continue
            after = bisect_left(self.entries, number, key=lambda entry: entry.end_line)
            marked = self.entries[after : after + 1]
            if marked and marked[0].line <= number:
                # These may be the entry's own words: in a fence, or stored as they are.
                fenced = sum("```" in above for above in self._lines[marked[0].line - 1 : number]) % 2
                marked = [] if fenced or marked[0].written_by_product else marked
            elif after and (self.entries[after - 1].end_line == number - 1 or not marked):
                marked.append(self.entries[after - 1])
            for entry in marked:
                entry.private = True

    def _complain(self, number: int, message: str) -> None:
        self.problems.append(Problem(path=self.path, line=number + 1, message=message))

    def _readable(self, lines: list[str]) -> list[str]:
        clean = [readable(line).rstrip("\r\n") for line in lines]
        # Input methods and web pages put a wide or no-break space after a marker.
        clean = [_ODD_SPACE.sub(r"\1 ", line) if "\xa0" in line or "\u3000" in line else line for line in clean]
        damaged = next((n for n, line in enumerate(clean) if "\ufffd" in line or "\0" in line), None)
        if damaged is not None:
            self._complain(damaged, tr("These bytes are damaged, or in another encoding than the file. Retype them."))
            clean = [line.replace("\0", "\ufffd") for line in clean]
        return clean

    def _check_name(self) -> None:
        if self.kind == TOPIC and (found := dates.readings(self._stem)) is not None:
            meaning = tr("could be {}", tr(" or ").join(found)) if found else tr("does not exist")
            self._complain(
                0, tr("The date in the file name {}, so it is not used. Rename it to YYYY-MM-DD.md.", meaning)
            )

    def _front(self, key: str) -> str:
        nested = self._body.front.get("metadata")
        value = self._body.front.get(key) or (nested.get(key) if isinstance(nested, dict) else None)
        if isinstance(value, list):
            return ",".join(item for item in value if isinstance(item, str))
        return readable(value).strip() if isinstance(value, str) else ""

    def _topic_spans(self, spans: list[Span]) -> list[Span]:
        """A topic file's spans. With a name or description, a short file is one entry and a long one gets a summary."""
        body, name = self._body, (self._front("name") or self._front("title") or self._stem)[:200]
        if not self.headings or self.headings[0].level != 1:
            for span in spans:
                span.heading = (name, *span.heading)
        if not (self._front("name") or self._front("description")):
            return spans
        lines = body.lines[body.body_start :]
        if spans and sum(map(len, lines)) <= _SHORT_TOPIC and not any("<!-- id:" in line for line in lines):
            return [Span("file", body.blocks[0][1], body.blocks[-1][2], (name,))]
        return [Span("summary", 0, 1, (name,)), *spans] if self._front("description") else spans

    def _text_and_meta(self, span: Span) -> tuple[str, dict[str, str]]:
        lines = self._body.lines[span.start : span.end]
        if span.shape == "summary":
            return self._front("description"), {}
        if span.shape in ("block", "file"):
            return "\n".join(lines).strip(), dict(self._body.comments.get(span.start - 1, {}))
        if span.shape == "row":
            row, meta = notation.split_comment(lines[0].rstrip().removesuffix("|"))
            return f"{span.header.strip()}\n{row.strip() + ' |' if meta else lines[0].strip()}", meta
        return notation.read(text_of(span.shape, lines))

    def _add(self, span: Span) -> None:
        content, meta = self._text_and_meta(span)
        says_nothing = _NOTHING.match(visible(content)) or (self._is_chat and _SESSION_FIELD.match(content))
        if says_nothing and not (content and "id" in meta):
            return
        self._check_meta(span.start, meta)
        if "<!--" in content and _UNREAD_GUARD.search(content):
            example = '<!-- guard:once commands:"git push --force" -->'
            self._complain(span.start, tr("This guard cannot be read. Use plain colons and quotes: {}", example))
        if self._private and f"{self._stem}.md" == DRAFTS_FILE:
            meta.setdefault("draft", GUESS)  # editing a line does not confirm it
        version = f"{meta.get('id')} {meta.get('edited')}"
        if "id" in meta and self._written_ids.setdefault(version, content) != content and self.kind != RETIRED:
            taken = meta.pop("id")
            self._complain(span.start, tr("The id {} is on an earlier entry too. Keep one, or remove this id.", taken))
        if span.shape in ("file", "summary"):
            described = {"description": self._front("description"), "tags": self._front("tags")}
            meta = {key: value for key, value in described.items() if value} | meta
        front_type = self._front("type").lower() if self._body.front else ""
        front_type = TYPE_ALIASES.get(simplified(front_type), front_type)
        memory_type = meta.get("type") or (front_type if front_type in TYPES and front_type != "fact" else "")
        heading = tuple(filter(None, [meta.get("from")])) if self.kind == RETIRED else self._without_title(span.heading)
        is_chat = "id" not in meta and (self._is_chat or (self.kind == LOG and _CHAT_TURN.match(content)))
        line = span.start + 1
        memory_type = memory_type or ("conversation" if is_chat else "")
        memory_type = memory_type or self.work_out(line, TYPE, lambda: self._infer_type(content, heading), "fact")
        if "importance" in meta:
            importance = fraction(meta["importance"], -1)
        else:
            importance = self.work_out(line, TYPE, lambda: infer_importance(memory_type, content, heading), 0.5)
        entry_id, former_id = (meta["id"], None) if "id" in meta else self._derive_id(content)
        step = _STEP.match(self._lines[span.start]) if span.shape == "item" else None
        entry = Entry(
            id=entry_id,
            former_id=former_id,
            content=content,
            type=memory_type,
            importance=importance,
            date=self.work_out(line, DATE, lambda: self._date(content, meta, span.heading), self.day),
            path=self.path,
            line=line,
            end_line=span.end,
            heading=tuple(title for title in heading if len(title) != 10 or not _heading_day(title)),
            kind=self.kind,
            scope=self.scope,
            meta=meta,
            state=self._state(content, meta, span),
            shape=span.shape,
            step=int(step[1]) if step else 0,
            private=self._private or meta.get("visibility") == "private",
        )
        if entry.state == "struck" and entry.written_by_product and not any(map(retired_in_prose, span.heading)):
            entry.state = ""  # those words were stored as they are; nobody struck the entry out
        (self.repeats if "repeat" in meta else self.entries).append(entry)

    def _infer_type(self, content: str, heading: tuple[str, ...]) -> str:
        """The type by heading and wording. In a log, a report or a fragment under "Lessons" is no lesson."""
        found = infer_type(content, heading)
        if self.kind != LOG or found not in STANDING_TYPES:
            return found
        if tells_of_work(content, found):
            by_wording = infer_type(content)
            return "fact" if by_wording == "convention" else by_wording
        return infer_type(content) if heading and size(content) < _FEWEST_WORDS else found

    def _without_title(self, heading: tuple[str, ...]) -> tuple[str, ...]:
        """A heading path without the title of a log or of MEMORY.md, which only names the file."""
        levels = [each.level for each in self.headings[:2]]
        if self.kind == TOPIC or levels[:1] != [1] or (self.kind == LONG_TERM and levels == [1, 1]):
            return heading
        return heading[1:] if self.headings[0].title in heading[:1] else heading

    def _derive_id(self, content: str) -> tuple[str, str | None]:
        """A typed entry's id and former id. They come from its words, so they survive moves and re-wrapping."""
        words = " ".join(content.split())
        self._seen[words] += 1
        in_file = digest(self.scope, self._stem if self.kind == TOPIC else self._log_name(), self._seen[words], words)
        return (digest(self._folder, in_file), in_file) if self._folder else (in_file, None)

    def _log_name(self) -> str:
        slug = self._stem[10:] if self.day and self._stem.startswith(self.day) else ""
        return f"{self.day or ''}{slug}"

    def _date(self, content: str, meta: dict[str, str], heading: tuple[str, ...]) -> str | None:
        stamp = meta.get("date") or ("time" not in meta and dates.stamp_of(content))
        return stamp or next(filter(None, map(_heading_day, reversed(heading))), None) or self.day or self._front_day

    def _state(self, content: str, meta: dict[str, str], span: Span) -> str:
        if "retired" in meta or self.kind == RETIRED:
            return meta.get("retired", "superseded")
        if any(span.start in conflict for conflict in self._body.conflicts):
            return "conflicted"
        texts = (content, *span.heading)
        is_struck = self.work_out(span.start + 1, MARKS, lambda: any(map(retired_in_prose, texts)), False)
        return "struck" if is_struck else ""

    def _check_meta(self, number: int, meta: dict[str, str]) -> None:
        """Name and drop values that make no sense. Unknown keys are kept for whoever wrote them."""
        for key, value in list(meta.items()):
            try:
                if key == "id" and not _ID.fullmatch(value):
                    raise ValueError(tr("3 to 40 letters and digits"))
                if key in FIELDS:
                    meta[key] = FIELDS[key].from_file(value)
            except ValueError as expected:
                self._complain(number, tr("`{}:{}` is ignored. It must be {}.", key, value[:40], expected))
                del meta[key]
