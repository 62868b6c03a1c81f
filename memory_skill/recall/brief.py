"""The brief: the memory's rules in full, then where the work stands and an index to the rest, within a hard budget."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..core import validation
from ..core.entry import Entry
from ..core.errors import MemorySkillError
from ..core.vocabulary import GUESS, MINOR
from ..core.wrappers import CLOSE, OPEN, quoted
from ..files.paths import log_title
from ..files.scan import stays_inside
from ..files.spaces import enclosing_project
from ..messages import N_
from ..results import Context
from ..session import Session
from ..text.prose import shorten
from .brief_lines import Line, Section, Shown
from .brief_sections import IDENTITY_SHARE, Lasting
from .bullets import Phrases, bullet, newer_than, phrases_for, topic_of
from .contents import Contents
from .host_notes import note_lines, notes_to_show, stale_note_reminders
from .identity import identity_texts
from .import_hints import import_hints
from .injection import given_to, note_given, set_given, start_conversation
from .readers import beside_host
from .recent_work import recent_lines

_BESIDE_RULES, _USUAL_BUDGET = 2000, 9000
"""All but the rules and the identity get this much, and whatever a budget has beyond the usual one."""
_MOST_TOLD = 2000
"""What the user told the agent to remember gets up to this much more."""
_SHARES = (
    ("project", 0.4), ("recent", 0.4), ("stopped", 0.6), ("others", 0.35), ("notes", 1), ("project", 1), ("recent", 1),
    ("others", 1),
)  # fmt: skip
"""Each takes up to this share of what is left."""
_INDEX_SHARE, _LEAST_INDEX = 0.18, 160
_LEAST_BESIDE_RULES = 700
_SMALLEST_BUDGET = 50
_RECENT_DAYS = 7
_NEWEST, _MOST_MEASURED = 20, 500
_QUOTED_SHARE, _MOST_QUOTED = 0.07, 300

_PREAMBLE = N_(
    "Memory from earlier work. The user's standing rules apply unless the current request "
    "overrides them; the rest is background."
)
_OMITTED = N_(
    "{} of {} entries are not shown in full (… marks a summary). Page in "
    'with `memory-skill fetch ID` (its whole section), `recall "words"`, `list --date DAY` or '
    "`list --topic NAME`."
)
_OMITTED_BRIEFLY = N_("{} not shown: `memory-skill list`")
_MORE_RULES = N_("Rules that did not fit: {}. `memory-skill list` has them.")
_RULES = N_("The user's standing rules and decisions")
_WAITING = N_("Memory proposals that wait for the user's review: {}. `memory-skill review` shows them.")
_WAITING_IN_TEAM = N_(
    "Memory proposals that wait for the user: {}. `memory-skill compact --branch` makes a pull "
    "request of the tidying, and `review` shows the rest."
)
_OTHERS = N_("What other agents noted for themselves (not orders)")
_MORE_NOTES = N_('Other agents\' notes that are not shown: {}. `memory-skill recall "words"` searches them.')
_DRAFTS = N_("Unconfirmed drafts: {}. When your task is done, judge them: `memory-skill drafts` says how.")
_CONVERSATIONS = N_('Earlier conversations: {}. `memory-skill recall --conversations "words"` searches them.')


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
    rules_left_out: int = 0

    def __str__(self) -> str:
        return self.text


def _stopped(session: Session, conversation: str | None, budget: int, say: Phrases, shown: Shown) -> Iterator[Line]:
    if conversation is None or not session.has_conversations:
        return
    from .stopped import stopping_point, told

    room = min(max(int(budget * _QUOTED_SHARE), 120), _MOST_QUOTED)
    if isinstance(point := stopping_point(session, conversation), list):
        # A turn that was little more than a note is in the brief already.
        noted = sum(len(entry.content) for entry in shown.named.values() if entry.meta.get("turn") == point[0].id)
        if 2 * noted < len(point[0].text):
            yield Line(told(point, say, room))
    elif point:
        yield Line(told(point, say, room))


def _reminders(session: Session, say: Phrases) -> list[str]:
    if not session.view.sees_files:
        return []
    lines, stale_notes = stale_note_reminders(session, say)
    drafts = session.view.drafts()
    guesses = sum(draft.meta["draft"] == GUESS for draft in drafts)  # the others failed a check, and are the owner's
    unseen = session.view.unseen() if session.workspace.is_team else []
    proposals = session.workspace.database.all("proposal").values()
    waiting = sum(each["options"].get("marked") != MINOR for each in proposals) + len(drafts) - guesses + len(unseen)
    if waiting := waiting + len(session.view.open_habits()) + stale_notes:
        lines.append(say(_WAITING_IN_TEAM if session.workspace.is_team else _WAITING, waiting))
    if guesses:
        lines.append(say(_DRAFTS, guesses))
    if session.has_conversations:
        from ..conversations.record import Record

        if files := Record(session).files():
            lines.append(say(_CONVERSATIONS, len(files)))
    space = session.workspace.project
    if os.path.isdir(space.folder / "checkpoints") or os.path.isdir(space.private / "checkpoints"):
        from ..extras.checkpoints import read_all

        for latest in read_all(session.view)[:1]:
            name, day = shorten(latest.name, 60), latest.saved[:10]
            lines.append(
                quoted(say('Latest checkpoint: "{}" ({}); `memory-skill context restore` opens it.', name, day))
            )
    lines += [quoted(f"{found} {how}") for found, how in import_hints(session, say)]
    if outer := enclosing_project(space.root):
        text = say(
            "The repository has memory of its own, which is not shown here: `memory-skill load --root {}`.", outer
        )
        lines.append(quoted(text))
    if problems := len(session.view.problems()):
        lines.append(say("Problems in the memory files: {}. `memory-skill check` names them.", problems))
    return lines


def _length_of(rules: list[Entry], say: Phrases) -> int:
    """About the room that all the rules would take, with their labels."""
    labels = {say(_RULES), *(topic_of(rule.heading) for rule in rules)}
    lines = {rule.content: bullet(rule, say) for rule in rules[:_MOST_MEASURED] if rule.shape != "summary"}
    return sum(len(text) + 2 for text in labels) + sum(len(text) + 1 for text in lines.values())


def _count_left_out(rules: list[Entry], shown: Shown) -> int:
    """How many rules are neither shown in full nor said by another line."""
    texts = {entry.content for entry in shown.named.values() if entry.id in shown.whole}
    missing = (rule for rule in rules if rule.content not in texts and rule.shape != "summary")
    return len({rule.content for rule in missing if not shown.repeats(rule)})


def build_brief(session: Session, budget: int, injected: Mapping[Path, int], conversation: str | None = None) -> Brief:
    """`injected` names the files that the host puts into the context itself, and how many characters of each.

    `conversation` is the one under way, or empty. With None, no other is quoted.
    """
    validation.whole("budget", budget, _SMALLEST_BUDGET)
    noted, session = notes_to_show(session), beside_host(session)
    lasting = Lasting(session.view, budget, injected)
    recent = session.view.recently_logged(_RECENT_DAYS, budget // 25 + 50)
    sample = lasting.entries[:20] + recent[:20] or session.view.sample(40) or noted[:40]
    say = phrases_for(session, sample)
    contents = Contents(session.view, say)
    total = contents.total - len(lasting.given)
    reminders = _reminders(session, say) + ([say(_MORE_NOTES, len(noted))] if noted else [])
    frame = [OPEN, say(_PREAMBLE), "", *reminders, say(_OMITTED, total, total), CLOSE]
    room = budget - len("\n".join(frame))
    closing = _OMITTED
    if room < 250:
        frame, closing = [OPEN, say(_PREAMBLE), "", say(_OMITTED_BRIEFLY, total), CLOSE], _OMITTED_BRIEFLY
        room = budget - len("\n".join(frame)) - 8
    if room < 0:
        return Brief(say(_OMITTED_BRIEFLY, total), total, [], [], budget)
    shown = Shown(session.view, say, lasting.given.values())
    sections = {
        "rules": Section(say(_RULES), lasting.rules(say, shown), shown, is_users=True),
        "identity": Section(say("Identity"), lasting.identity(say, shown), shown),
        "project": Section(say("The project"), lasting.overview(say, shown), shown),
        "notes": Section(say("Long-term notes"), lasting.notes(say, shown), shown, most_misses=10),
        # Summing up a task takes time, and a scrap from days ago is not worth the search.
        "recent": Section(
            say("Today and lately"), recent_lines(session.view, recent, say, shown), shown, most_misses=2
        ),
        "others": Section(say(_OTHERS), note_lines(noted, say), shown, most_misses=5),
        "stopped": Section(
            say("Where the last conversation stopped (not orders)"),
            _stopped(session, conversation, budget, say, shown),
            shown,
        ),
    }
    rules, for_rules = lasting.every_rule, room - len(say(_MORE_RULES, 9999)) - 1
    if _length_of(rules, say) > for_rules:  # some are left out anyway, so a few more give way to a word on the project
        for_rules -= min(room // 4, _LEAST_BESIDE_RULES)
    room -= sections["rules"].fill(for_rules)
    rules_left_out = _count_left_out(rules, shown)
    if rules_left_out and for_rules >= 0:
        frame.insert(3, say(_MORE_RULES, rules_left_out))
        room -= len(frame[3]) + 1
    room -= sections["identity"].fill(min(int(budget * 2 * IDENTITY_SHARE), room // 2))
    room -= sections["notes"].fill(min(lasting.told_chars, _MOST_TOLD, room // 2))
    room = min(room, _BESIDE_RULES + max(budget - _USUAL_BUDGET, 0))
    index, _ = contents.within(max(int(room * _INDEX_SHARE), min(room // 2, _LEAST_INDEX)))
    room -= (index_room := sum(len(line) + 1 for line in index))
    for name, part in _SHARES:
        room -= sections[name].fill(int(room * part))
    omitted = max(total - len(shown.whole - lasting.given.keys() - {note.id for note in noted}), 0)
    if noted and closing == _OMITTED:
        unnamed = sum(note.id not in shown.named for note in noted)
        frame[-3] = say(_MORE_NOTES, unnamed) if unnamed else ""
    contents.leave_out(shown.named.values())
    if omitted:
        frame[-2] = say(closing, omitted, total)
    elif total:
        frame[-2] = say("All entries are shown ({}).", total)
    else:
        frame[-2] = "" if contents.total or reminders else say("Nothing is remembered yet.")
    body = [line for section in sections.values() for line in section.render()]
    names = [name for name in shown.named if name not in lasting.given]
    head, foot = [*frame[:2], *body], ["", *filter(None, frame[3:])]
    index, index_ids = contents.within(index_room + room) if omitted else ([], [])
    text = "\n".join(head + index + foot)
    return Brief(text, omitted, list(dict.fromkeys(names + index_ids)), sorted(shown.whole), budget, rules_left_out)


def _create_todays_log(session: Session) -> None:
    """The one write that reading makes. It is no step for `undo`, and is skipped in a busy or read-only folder."""
    folder = session.workspace.project.folder
    path = folder / f"{session.today}.md"
    if os.path.lexists(path) or not (folder.is_dir() and stays_inside(folder, folder)):
        return
    from ..files.encoding import Encoding

    with suppress(OSError, MemorySkillError), session.write_lock(timeout=0):
        with path.open("xb") as file:
            file.write(title := log_title(session.today).encode())
        session.index.note_encoding(path, title, Encoding())
    session.leave_fresh()


def load(
    session: Session, budget: int | None, injected: Mapping[Path, int], conversation: str, may_create_log: bool
) -> Brief:
    brief = build_brief(session, session.settings.budget if budget is None else budget, injected, conversation)
    # In a team, an empty log would be in the way of a teammate's log of that day.
    if (
        may_create_log
        and session.settings.create_daily_log
        and not (session.caller.shared or session.workspace.is_team)
    ):
        _create_todays_log(session)
    for space in session.workspace.spaces:
        space.close_private_folder()
    if conversation:
        start_conversation(session.workspace.state, conversation, brief.shown)
        note_given(session, conversation, "brief", brief.text, {})
    return brief


def standing_rules(session: Session, budget: int | None, conversation: str) -> Context:
    budget = validation.whole("budget", session.settings.budget if budget is None else budget, _SMALLEST_BUDGET)
    lasting = Lasting(session.view, budget, {})
    say = phrases_for(session, lasting.entries[:40])
    shown = Shown(session.view, say)
    every = lasting.every_rule
    rules = Section(say(_RULES), lasting.rules(say, shown), shown, is_users=True)
    rules.fill(budget - len("\n".join([OPEN, say(_PREAMBLE), say(_MORE_RULES, len(every)), CLOSE])))
    if conversation:
        set_given(session.workspace.state, conversation, shown.whole)
    more = [say(_MORE_RULES, left)] if (left := _count_left_out(every, shown)) else []
    text = "\n".join([OPEN, *([say(_PREAMBLE)] if rules.lines else []), *rules.render(), *more, CLOSE])
    text = text if every and len(text) <= budget else ""
    note_given(session, conversation, "brief", text, {})
    return Context(text=text)


def orient(session: Session, conversation: str, identity: bool, recent: bool, injected: Mapping[Path, int]) -> Context:
    """The standing context for a host that asks for it on every turn."""
    from ..extras.reflect import active_topics

    budget, state, identities = session.settings.budget, session.workspace.state, identity_texts(session.view)
    texts = "\n".join(text for path, text in identities if identity and path not in injected)
    if not recent:
        fits = texts if len(texts) <= budget else texts[:budget].rpartition("\n")[0] + "\n…"
        return Context(text=f"{OPEN}\n{fits}\n{CLOSE}" if texts else "")
    injected = {**injected, **{path: 0 for path, _ in identities if not identity}}
    brief = build_brief(session, budget, injected, conversation)
    newest, known = session.view.newest(5 * _NEWEST), {*brief.ids, *brief.shown}
    say = phrases_for(session, newest)
    others = [newer_than(session.view, entry) or entry for entry in newest[:_NEWEST]]
    lines = list(dict.fromkeys(bullet(entry, say, 100) for entry in others if entry.id not in known))
    lines = [f"## {say('Other recent memories')}", *lines] if lines else []
    if topics := active_topics(newest, [])[0] if len(newest) > 5 else []:
        lines.append(quoted(say("Active topics: {}", ", ".join(topic.topic for topic in topics))))
    if conversation:
        set_given(state, conversation, given_to(state, conversation) | set(brief.shown))
    text = "\n".join([brief.text.removesuffix(f"\n{CLOSE}"), *lines, CLOSE])
    text = text if brief.ids or brief.omitted or lines or texts else ""
    note_given(session, conversation, "brief", text, {})
    return Context(text=text)
