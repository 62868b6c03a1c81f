"""The candidates for the brief's lasting sections: identity, rules and long-term notes."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from ..core.entry import LOG, LONG_TERM, TOPIC, Entry
from ..core.scoring import score
from ..core.vocabulary import IDENTITY_TYPES, STANDING_TYPES
from ..index.queries import LIVE, Catalog
from ..language.patterns import lazy
from ..language.prose import quoted, shorten
from .identity import identity_texts
from .lines import Line
from .phrases import Phrases, bullet, topic_of

IDENTITY_SHARE = 0.15
_LINK = lazy(r"\[([^\]\n]{1,200})\]\(([^):\n]{1,200}\.md)\)[\s—–:：-]*(.*)")
USABLE = f"{LIVE} AND trusted"


def _injected_lines(injected: Mapping[Path, int]) -> dict[str, int]:
    """For each file that the host injects itself, the last line that it reaches."""
    from ..markdown.encoding import decode

    reach = {}
    for path, characters in injected.items():
        with suppress(OSError), path.open("rb") as file:
            text = decode(file.read(4 * characters + 4))
            reach[str(path)] = text.count("\n", 0, characters) + (len(text) <= characters)
    return reach


def _link_in(entry: Entry) -> re.Match[str] | None:
    return _LINK.match(entry.content) if entry.kind == LONG_TERM and entry.content.startswith("[") else None


def _is_detail(entry: Entry) -> bool:
    """Part of a long topic file that a person wrote, as opposed to the file's summary."""
    return entry.kind == TOPIC and entry.shape not in ("file", "summary") and "id" not in entry.meta


def _candidates(catalog: Catalog, most: int) -> list[Entry]:
    order = f"ORDER BY kind, shape NOT IN ('file', 'summary'), importance DESC, day DESC, path, line LIMIT {5 * most}"
    found = catalog.select(f"kind != 'log' AND {USABLE}", order)
    # Importance, age and repeats all lift a score, so the best by each are candidates.
    for where, order in (
        ("standing > 0", "standing DESC, day DESC"),
        ("day > '' AND +standing > 0", "day DESC"),
        ("derived AND repeats", "last_seen DESC"),
    ):
        found += catalog.select(f"{where} AND kind = 'log' AND {USABLE}", f"ORDER BY {order}, path, line LIMIT {most}")
    return list({entry.id: entry for entry in found}.values())


class Selection:
    """What lasts, best first."""

    def __init__(self, catalog: Catalog, budget: int, injected: Mapping[Path, int]) -> None:
        self.catalog, self.budget, self.injected = catalog, budget, injected
        reach = _injected_lines(injected) if injected else {}
        found = _candidates(catalog, budget // 40 + 20)
        self.given = {entry.id for entry in found if entry.end_line <= reach.get(entry.path, 0)}
        """What the host injects itself."""
        links = [match for entry in sorted(found, key=lambda entry: entry.line) if (match := _link_in(entry))]
        self._captions = {os.path.basename(match[2]): match[3] and f"{match[1]}: {match[3]}" for match in links}
        """What MEMORY.md says of each file that it links to, in its order."""
        self._link_order = {name: place for place, name in enumerate(self._captions)}
        # A MEMORY.md that is mostly links is a table of contents, and its prose is only about itself.
        self._is_contents = 2 * len(links) > sum(entry.kind == LONG_TERM for entry in found) > 4
        topics: dict[tuple[str, tuple[str, ...]], list[Entry]] = {}
        for entry in sorted(found, key=lambda entry: (entry.path, entry.line)):
            if entry.id not in self.given and not _link_in(entry):
                topics.setdefault((entry.path, entry.heading), []).append(entry)
        opening = dict(reversed(topics))
        ranked = [
            (self._priority(entry, 0 if opening[path] == heading else place + 1, _is_detail(entry) and place), entry)
            for (path, heading), entries in topics.items()
            for place, entry in enumerate(entries)
        ]
        self.lasting = [entry for _, entry in sorted(ranked, key=lambda item: item[0])]

    def _priority(self, entry: Entry, place: int, is_further_detail: int) -> tuple[object, ...]:
        """A file opens with its overview; after that, each topic's first lines come before any topic's last."""
        value = score(entry, self.catalog.today) * (0.95 if entry.scope == "global" else 1)
        if _is_detail(entry):
            value *= 0.25 if is_further_detail else 0.6
        elif entry.type not in STANDING_TYPES and entry.kind == LONG_TERM and "id" not in entry.meta:
            value *= 0.3 if self._is_contents and entry.shape == "paragraph" else 0.96 ** min(place, 10)
        # Topic files keep the order in which MEMORY.md links to them, and a later rule is a newer one.
        linked = self._link_order.get(os.path.basename(entry.path), len(self._link_order))
        return -round(value, 2), linked, entry.path, -entry.line if entry.type in STANDING_TYPES else entry.line

    def identity(self, say: Phrases) -> Iterator[Line]:
        texts = [(path, text) for path, text in identity_texts(self.catalog) if path not in self.injected]
        room = int(self.budget * IDENTITY_SHARE * 0.8 / (len(texts) or 1)) - 12
        longer = []
        for number, (path, text) in enumerate(texts):
            if len(text) <= room:
                yield Line(text, order=(0, number))
                continue
            pointer = f"… ({path.name}: `memory-skill awaken`)"
            summary = shorten(text, max(room - len(pointer), 20)).rstrip("…") + pointer
            yield Line(summary, order=(0, number), names=(path.name,))
            if len(text) <= self.budget * 0.3:
                longer.append(Line(text, order=(0, number), replaces=path.name))
        yield from self._lines([entry for entry in self.lasting if entry.type in IDENTITY_TYPES], say)
        yield from longer

    def _lines(self, entries: list[Entry], say: Phrases) -> Iterator[Line]:
        longest, seen = max(self.budget // 8, 160), set()
        summarised = []
        for entry in entries:
            whole_file = entry.shape in ("file", "summary")
            topic = "" if whole_file else topic_of(entry.heading)
            if (entry.content, len(entry.content) < 30 and topic) in seen:
                continue
            seen.add((entry.content, len(entry.content) < 30 and topic))
            group = quoted(f"{topic}:") if topic else ""
            order = (1, entry.scope == "global", entry.kind == LOG, entry.path, entry.line)
            dated = entry.date is not None and entry.date not in topic
            whole = Line(bullet(entry, say, dated=dated), group, order, (entry.id,), True)
            if whole_file and (caption := self._captions.get(os.path.basename(entry.path))):
                yield Line(quoted(f"- {shorten(caption, 170).rstrip('…')}… [{entry.id}]"), group, order, (entry.id,))
                summarised += [whole._replace(replaces=entry.id)] if entry.shape == "file" else []
            elif len(entry.content) <= longest:
                yield whole
            else:
                yield Line(bullet(entry, say, min(longest, 170), dated), group, order, (entry.id,))
                summarised.append(whole._replace(replaces=entry.id))
        yield from summarised

    def _is_rule(self, entry: Entry) -> bool:
        lasting = entry.type in STANDING_TYPES or entry.pinned
        return lasting and not (_is_detail(entry) and entry.content.partition("\n")[0].rstrip("*").endswith(":"))

    def rules(self, say: Phrases) -> Iterator[Line]:
        return self._lines(
            [entry for entry in self.lasting if self._is_rule(entry) and entry.type not in IDENTITY_TYPES], say
        )

    def facts(self, say: Phrases) -> Iterator[Line]:
        return self._lines([entry for entry in self.lasting if not self._is_rule(entry)], say)
