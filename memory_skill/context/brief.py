"""The brief: the memory's most useful part in full, and an index to the rest, within a hard budget."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from ..core import validation
from ..core.entry import Entry
from ..core.errors import MemorySkillError
from ..core.injection import CLOSE, OPEN
from ..core.results import Context
from ..core.vocabulary import RECORD_FOLDER
from ..index.queries import View
from ..language.prose import quoted, shorten
from ..session import Session
from ..storage.disk import read_json
from ..storage.paths import log_title
from ..storage.scan import stays_inside
from .brief_sections import IDENTITY_SHARE, Contents, Lasting, Line, recent_lines
from .bullets import Phrases, bullet, phrases_for
from .conversations import given_to, set_given, start_conversation
from .identity import identity_texts
from .newer import newer_than

_SHARES = {"identity": IDENTITY_SHARE, "rules": 0.45, "recent": 0.25, "facts": 0.15}
_SHARES_OF_THE_REST = (
    ("rules", 0.8), ("facts", 0.6), ("recent", 0.7), ("rules", 1), ("facts", 1), ("identity", 1), ("recent", 1),
)  # fmt: skip
_INDEX_SHARE = 0.22
_SMALLEST_BUDGET = 50
_RECENT_DAYS = 7
_MOST_MISSES = 40
_NEWEST = 20
_LONGEST_NEWER = 240


@dataclass(slots=True)
class Brief:
    """What `load` returns."""

    text: str
    omitted: int
    """Entries that are not shown in full."""
    ids: list[str]
    """Entries that are shown or named."""
    shown: list[str]
    budget: int

    def __str__(self) -> str:
        return self.text


class Shown:
    """The entries that the brief shows. One that is possibly outdated brings the newer one with it."""

    def __init__(self, view: View, entries: Iterable[Entry], say: Phrases) -> None:
        self._say = say
        self._newer = {entry.id: newer for entry in entries if (newer := newer_than(view, entry))}
        self.whole: set[str] = set()
        self._below_older: set[str] = set()

    def completed(self, line: Line) -> Line:
        newer = self._newer.get(line.names[0]) if line.names else None
        if not newer or (newer.id in self.whole and newer.id not in self._below_older):
            return line
        below = bullet(newer, self._say, _LONGEST_NEWER).replace("\n", "\n  ")
        return line._replace(text=f"{line.text}\n  {below}", names=(*line.names, newer.id))

    def add(self, line: Line) -> None:
        self.whole.update(line.names[:1] if line.whole else ())
        if line.names[1:] and len((newer := self._newer[line.names[0]]).content) <= _LONGEST_NEWER:
            self.whole.add(newer.id)
            self._below_older.add(newer.id)


class Section:
    """Offered lines in order of priority, of which those that fit are kept."""

    def __init__(self, title: str, offers: Iterable[Line], shown: Shown) -> None:
        self._title = f"## {title}"
        self._offers = iter(offers)
        self._passed_over: list[Line] = []
        self._shown = shown
        self._groups: dict[str, None] = {}
        self.lines: list[Line] = []

    def _cost(self, line: Line) -> int:
        heading = 0 if self.lines else len(self._title) + 2
        return (
            len(line.text) + 1 + heading + (len(line.group) + 1 if line.group and line.group not in self._groups else 0)
        )

    def fill(self, room: int) -> int:
        """Take what fits in `room`, and return what was used. Calling it again reconsiders what was passed over."""
        used, misses = 0, 0
        waiting, self._passed_over = self._passed_over[::-1], []
        while misses < _MOST_MISSES and (line := waiting.pop() if waiting else next(self._offers, None)):
            offer, line = line, self._shown.completed(line)
            if line.whole and line.names[0] in self._shown.whole:
                continue
            summary = (
                next((kept for kept in self.lines if kept.names[:1] == (line.replaces,)), None)
                if line.replaces
                else None
            )
            cost = self._cost(line) - (len(summary.text) + 1 if summary else 0)
            if used + cost > room:
                self._passed_over.append(offer)
                misses += 1
                continue
            if summary:
                self.lines.remove(summary)
            used += cost
            self.lines.append(line)
            self._groups[line.group] = None
            self._shown.add(line)
        self._passed_over += waiting[::-1]
        return used

    def render(self) -> list[str]:
        rendered = ["", self._title] if self.lines else []
        # Lines without a label come first, or they would seem to stand under another's.
        for group in sorted(self._groups, key=bool):
            rendered += [group] if group else []
            rendered += [
                line.text
                for line in sorted((line for line in self.lines if line.group == group), key=lambda line: line.order)
            ]
        return rendered


def _reminders(session: Session, say: Phrases) -> list[str]:
    if not session.view.sees_files:
        return []
    lines = []
    if waiting := len(read_json(session.workspace.state / "proposals.json")):
        lines.append(say("waiting", waiting))
    if drafts := len(session.view.drafts()):
        lines.append(say("drafts", drafts))
    if session.settings.keep_conversations and os.path.isdir(session.workspace.state / RECORD_FOLDER):
        from ..conversations.record import Record

        for name, status in list((files := Record(session).files()).items())[:1]:
            lines.append(say("conversations", len(files), date.fromtimestamp(status.st_mtime), name))
    space = session.workspace.project
    if os.path.isdir(space.folder / "checkpoints") or os.path.isdir(space.private / "checkpoints"):
        from .checkpoints import read_all

        for latest in read_all(session.view)[:1]:
            lines.append(quoted(say("checkpoint", shorten(latest.name, 60), latest.saved[:10])))
    if problems := len(session.view.problems()):
        lines.append(say("problems", problems))
    return lines


def build_brief(session: Session, budget: int, injected: Mapping[Path, int]) -> Brief:
    """`injected` names the files that the host puts into the context itself, and how many characters of each."""
    validation.whole("budget", budget, _SMALLEST_BUDGET)
    lasting = Lasting(session.view, budget, injected)
    recent = session.view.recently_logged(_RECENT_DAYS, budget // 8 + 50)
    sample = lasting.entries[:40] + recent[:40] or session.view.sample(40)
    say = phrases_for(session, sample)
    contents = Contents(session.view, say)
    total = contents.total - len(lasting.given)
    reminders = _reminders(session, say)
    frame = [OPEN, say("preamble"), "", *reminders, say("omitted", total, total), CLOSE]
    room = budget - len("\n".join(frame))
    closing = "omitted"
    if room < 250:
        frame, closing = [OPEN, say("preamble"), "", say("omitted_briefly", total), CLOSE], "omitted_briefly"
        room = budget - len("\n".join(frame)) - 8
    if room < 0:
        return Brief(say("omitted_briefly", total), total, [], [], budget)
    index, index_ids = contents.within(max(int(room * _INDEX_SHARE), min(room // 2, 160)))
    reserved = sum(len(line) + 1 for line in index)
    shown = Shown(session.view, lasting.entries + recent, say)
    named: set[str] = set()
    sections = {
        "identity": Section(say("identity"), lasting.identity(say), shown),
        "rules": Section(say("rules"), lasting.rules(say), shown),
        "facts": Section(say("facts"), lasting.facts(say), shown),
        "recent": Section(say("recent"), recent_lines(recent, session.today, budget, say, named), shown),
    }
    room -= reserved
    for name, share in [(name, int(room * share)) for name, share in _SHARES.items()]:
        room -= sections[name].fill(share)
        named.update(entry_id for line in sections[name].lines for entry_id in line.names)
    for name, part in _SHARES_OF_THE_REST:
        room -= sections[name].fill(int(room * part))
    omitted = max(total - len(shown.whole - lasting.given), 0)
    index, index_ids = contents.within(room + reserved) if omitted else ([], [])
    if omitted:
        frame[-2] = say(closing, omitted, total)
    else:
        frame[-2] = say("complete", total) if total else "" if contents.total or reminders else say("empty")
    body = [line for section in sections.values() for line in section.render()]
    lines = [line for section in sections.values() for line in section.lines]
    names = [name for line in lines for name in line.names if not name.endswith(".md")]
    text = "\n".join([*frame[:2], *body, *index, "", *filter(None, frame[3:])])
    return Brief(text, omitted, list(dict.fromkeys(names + index_ids)), sorted(shown.whole | lasting.given), budget)


def _create_todays_log(session: Session) -> None:
    """The one write that reading makes. It is no step for `undo`, and is skipped in a busy or read-only folder."""
    folder = session.workspace.project.folder
    path = folder / f"{session.today}.md"
    if os.path.lexists(path) or not (folder.is_dir() and stays_inside(folder, folder)):
        return
    from ..markdown.encoding import Encoding

    with suppress(OSError, MemorySkillError), session.write_lock(timeout=0):
        with path.open("xb") as file:
            file.write(title := log_title(session.today).encode())
        session.index.note_encoding(path, title, Encoding())
    session.leave_fresh()


def load(session: Session, budget: int | None, injected: Mapping[Path, int], conversation: str) -> Brief:
    brief = build_brief(session, session.settings.budget if budget is None else budget, injected)
    if session.settings.create_daily_log and not session.caller.shared:
        _create_todays_log(session)
    if conversation:
        start_conversation(session.workspace.state, conversation, brief.shown)
    return brief


def standing_rules(session: Session, budget: int | None, conversation: str) -> Context:
    budget = validation.whole("budget", session.settings.budget if budget is None else budget, _SMALLEST_BUDGET)
    lasting = Lasting(session.view, budget, {})
    say = phrases_for(session, lasting.entries[:40])
    shown = Shown(session.view, lasting.entries, say)
    rules = Section(say("rules"), lasting.rules(say), shown)
    rules.fill(budget - len("\n".join([OPEN, say("preamble"), CLOSE])))
    if conversation:
        set_given(session.workspace.state, conversation, shown.whole)
    return Context(text="\n".join([OPEN, say("preamble"), *rules.render(), CLOSE]) if rules.lines else "")


def orient(session: Session, conversation: str, identity: bool, recent: bool, injected: Mapping[Path, int]) -> Context:
    """The standing context for a host that asks for it on every turn."""
    from .reflection import active_topics

    budget, state, identities = session.settings.budget, session.workspace.state, identity_texts(session.view)
    texts = "\n".join(text for path, text in identities if identity and path not in injected)
    if not recent:
        fits = texts if len(texts) <= budget else texts[:budget].rpartition("\n")[0] + "\n…"
        return Context(text=f"{OPEN}\n{fits}\n{CLOSE}" if texts else "")
    brief = build_brief(session, budget, {**injected, **{path: 0 for path, _ in identities if not identity}})
    newest, known = session.view.newest(5 * _NEWEST), {*brief.ids, *brief.shown}
    say = phrases_for(session, newest)
    others = [newer_than(session.view, entry) or entry for entry in newest[:_NEWEST]]
    lines = list(dict.fromkeys(bullet(entry, say, 100) for entry in others if entry.id not in known))
    lines = [f"## {say('newest')}", *lines] if lines else []
    if topics := active_topics(newest, [])[0] if len(newest) > 5 else []:
        lines.append(quoted(say("topics", ", ".join(topic.topic for topic in topics))))
    if conversation:
        set_given(state, conversation, given_to(state, conversation) | set(brief.shown))
    text = "\n".join([brief.text.removesuffix(f"\n{CLOSE}"), *lines, CLOSE])
    return Context(text=text if brief.ids or brief.omitted or lines or texts else "")
