"""The `promote` operation: offers lessons for the global MEMORY.md, or hands an entry on to an instruction file."""

import json
import os
import re
from collections import Counter, defaultdict
from contextlib import suppress
from functools import cache
from itertools import combinations
from pathlib import Path

from ..core import validation
from ..core.entry import GLOBAL, PROJECT, Entry
from ..core.errors import Conflict, InvalidInput, ModelError
from ..core.fields import FIELDS
from ..core.hosts import INSTRUCTION_FILES
from ..core.vocabulary import GENERIC_TITLES, SECTION_TITLES
from ..exit_check import ExitCheck
from ..files.buffer import Buffer, is_section, section_of
from ..files.errorlog import log_error
from ..files.notation import as_item
from ..files.paths import model_prompt
from ..files.records import DISAGREES
from ..files.registry import resolve_projects
from ..files.scan import instruction_file
from ..git.run import GitError, checkout_of
from ..index.instructions import instructions_of
from ..messages import named, tr
from ..results import Plan, Proposal
from ..search.recall import read_project
from ..session import Session
from ..text import lexicon
from ..text.patterns import MASK, lazy, simplified
from ..text.prose import language, shorten, spelt_like
from ..text.sameness import Known
from ..text.secrets import masked
from ..text.structure import as_meant, ban_in
from .first_files import without_example
from .plan import apply, attach_diffs, preview
from .proposals import PROMOTION_PREFIX, ReviewQueue, propose

_PLACE = lazy(
    r"(?i)://|(?:^|[\s`(（])(?:~|\.{1,2})?/(?!dev/null|tmp\b)\w|\b[a-z]:\\|(?<![\w/])[a-z_.][\w.-]{1,60}/[\w./-]"
    r"|\w\.(?:com|org|net|io|dev|cn|internal|local|corp|lan|example|test)\b|\d+\.\d+\.\d+\.\d+|\blocalhost\b"
    r"|\w:\d{2,5}\b|\w@\w|\s#[a-z]+-\w|(?-i:\b[A-Z]{2,8}-\d{3,})",
    re.ASCII,  # so that a word ends where Chinese begins
)
"""A URL, path, host, port, address, channel or ticket."""
_LESSON_TYPES = ("lesson", "correction", "preference", "convention", "strategy", "insight")
_MOST_FOR_MODEL = 200
_LEAST_SHARED = 3
"""Two projects may well begin with the same rule or two."""
_SAME_SHARE = 0.7

Sourced = tuple[Entry, Path]
"""An entry and the root of its project."""


def _address(url: str, top: Path) -> str:
    """A remote's address, the same for its https and ssh forms."""
    remote = re.fullmatch(r"(?:\w+://)?(?:[^/@]+@)?([\w.-]{2,})(?::\d+/|:/?|(?<!\.)/)(.+)", url)
    if remote and ":" in url:
        return f"{remote[1]}/{remote[2]}".lower().rstrip("/").removesuffix(".git")
    return os.path.realpath(top / url.removeprefix("file://")).removesuffix(".git").rstrip(os.sep)


def _origins(root: Path) -> set[tuple[str, Path]]:
    """A project's first commits and remotes, each with its place in the checkout, which may hold several projects."""
    with suppress(GitError):
        if git := checkout_of(root):
            commits = git.bounded("rev-list", "--max-parents=0", "HEAD", "--")[0].decode().split()
            remotes = git.bounded("config", "--local", "--get-regexp", r"^remote\..*\.url$")[0].decode(errors="replace")
            names = [*commits, *(_address(line.partition(" ")[2], git.folder) for line in remotes.splitlines())]
            return {(name, root.relative_to(git.folder)) for name in [*names, str(git.folder)] if names}
    return set()


def _projects_of(session: Session, roots: list[Path]) -> dict[Path, Path]:
    """For each root, the first of those that are its clones, worktrees or copies."""
    origins = cache(_origins)

    @cache
    def lines(root: Path) -> set[tuple[str | None, str]]:
        entries = read_project(session, root, lambda there: there.view.present(PROJECT))
        return {(entry.date, entry.content) for entry in entries}

    def is_same(a: Path, b: Path) -> bool:
        if origins(a) and origins(b):
            return bool(origins(a) & origins(b))
        return len(lines(a) & lines(b)) >= max(_LEAST_SHARED, _SAME_SHARE * min(len(lines(a)), len(lines(b))))

    pairs = [[a, b] for a, b in combinations(range(len(roots)), 2) if is_same(roots[a], roots[b])]
    firsts = {position: min(group) for group in _joined(len(roots), pairs) for position in group}
    return {root: roots[firsts[position]] for position, root in enumerate(roots)}


def _is_portable(entry: Entry, roots: list[Path]) -> bool:
    """Whether the entry is marked as general, or is a lesson that names no place and none of these projects."""
    if MASK in entry.content:
        return False
    if entry.meta.get("general"):
        return True
    text = simplified(entry.content)
    names = (re.escape(simplified(root.name)) for root in roots if len(root.name.encode()) > 3)
    names_a_project = any(re.search(rf"(?ai)(?<![a-z\d]){name}(?![a-z\d])", text) for name in names)
    return entry.type in _LESSON_TYPES and not names_a_project and not _PLACE.search(text)


def _same_texts(texts: list[str]) -> list[list[int]]:
    """Groups of positions whose texts say the same."""
    positions: defaultdict[str, list[int]] = defaultdict(list)
    for position, text in enumerate(texts):
        positions[text].append(position)
    known = Known(positions)
    return [own + positions[other] for text, own in positions.items() for other in known.restated_by(text)]


def _same_lessons(session: Session, sourced: list[Sourced]) -> list[list[int]]:
    """Groups of positions that the model takes for one lesson. It sees each project's most important entries."""
    ranks, seen = {}, Counter[Path]()
    for position in sorted(range(len(sourced)), key=lambda n: (sourced[n][0].importance, n), reverse=True):
        root = sourced[position][1]
        ranks[position] = seen[root]
        seen[root] += 1
    shown = sorted(ranks, key=ranks.__getitem__)[:_MOST_FOR_MODEL]
    notes = [{"n": n, "content": sourced[position][0].content} for n, position in enumerate(shown)]
    try:
        answer = session.ask(model_prompt("promote"), notes, "groups")["groups"]
    except ModelError as error:
        log_error("promote", error)
        session.notify(tr("Matched by rules alone, because {}.", error))
        return []
    groups = (group for group in answer if isinstance(group, list))
    return [[shown[n] for n in group if isinstance(n, int) and 0 <= n < len(shown)] for group in groups]


def _joined(count: int, groups: list[list[int]]) -> set[frozenset[int]]:
    """The positions below `count` in sets, so that groups which overlap become one."""
    sets = {position: frozenset([position]) for position in range(count)}
    for group in groups:
        union = frozenset[int]().union(*(sets[position] for position in group))
        sets.update(dict.fromkeys(union, union))
    return set(sets.values())


def _offer(members: list[Sourced], reason: str) -> Proposal:
    """A proposal to make the first of these wordings of one lesson global."""
    entries = [entry for entry, _ in members]
    proposal = propose("promote", entries, reason, needs_review=True)
    proposal.options = {key: entries[0].meta.get(key, "") for key, field in FIELDS.items() if field.promoted}
    proposal.options["from"] = ",".join(dict.fromkeys(root.name for _, root in members))
    proposal.options["roots"] = json.dumps([str(root) for _, root in members])
    # One lesson keeps one id however many projects come to repeat it, so a rejection holds.
    oldest = min(entries, key=lambda entry: (entry.date or "", entry.id))
    proposal.id = PROMOTION_PREFIX + propose("promote", [oldest], "").id[1:]
    return proposal


def _reason(members: list[Sourced], projects: dict[Path, Path]) -> str:
    """Why to offer this lesson, with its other wordings for the owner to judge. Empty when there is no reason."""
    (entry, root), *others = members
    own = projects.get(root)
    elsewhere = {projects[place]: other.content for other, place in reversed(others) if projects[place] != own}
    quotes = [
        place.name + ("" if content == entry.content else tr(' as "{}"', shorten(content, 160)))
        for place, content in elsewhere.items()
    ]
    if quotes:
        return tr("It is in {}, and recurs in {}.", root.name, tr(" and in ").join(quotes))
    is_general = any(member.meta.get("general") for member, _ in members)
    return tr("In {} it was marked as holding for other projects too.", root.name) if is_general else ""


def find_offers(session: Session) -> list[Proposal]:
    """Offers of the lessons that recur in two projects or are marked as general, and are not global yet."""
    roots, global_root = resolve_projects(["all"]), session.workspace.global_space.root
    projects = _projects_of(session, sorted({session.workspace.project.root, *roots}))

    def portable_entries(there: Session) -> list[Entry]:
        return [entry for entry in without_example(there.view.promotion_candidates()) if _is_portable(entry, roots)]

    distinct: dict[tuple[Path, str], Sourced] = {}  # a line that several clones have counts once
    for root, project in projects.items():
        for entry in read_project(session, root, portable_entries):
            distinct.setdefault((project, entry.id), (entry, root))
    sourced = sorted(distinct.values(), key=lambda item: (item[0].date or "", str(item[1]), item[0].id))
    known = [entry for entry in session.view.every_line(GLOBAL) if ExitCheck.may_leave(entry)]
    sourced += [(entry, global_root) for entry in known]
    offers, promoted = [], {entry.id for entry in known}
    groups = _same_texts([entry.content for entry, _ in sourced])
    if session.chat_model and len({project for project, _ in distinct}) > 1:
        groups += _same_lessons(session, sourced)
    for group in sorted(_joined(len(sourced), groups), key=min):
        members = sorted(
            (sourced[position] for position in group),
            key=lambda item: (-item[0].importance, -len(item[0].content), item[0].id),
        )
        if any(entry.id in promoted for entry, _ in members):
            continue
        reason = _reason(members, projects)
        if reason:
            offers.append(_offer(members, reason))
    return ReviewQueue(session.workspace.state).undecided(offers)


def own_offers(session: Session) -> list[Proposal]:
    """Offers of this project's general entries. No other project is read, so `review` can afford it."""
    general = session.view.promotion_candidates(only_general=True)
    if not general or session.caller.confined:
        return []
    root, known = session.workspace.project.root, list(session.view.every_line(GLOBAL))
    promoted, restated = {entry.id for entry in known}, Known(entry.content for entry in known)
    wanted = [entry for entry in general if entry.id not in promoted and not restated.restated_by(entry.content)]
    return [_offer([(e, root)], _reason([(e, root)], {})) for e in wanted if _is_portable(e, [])]


def _titles(entry: Entry) -> list[str]:
    """The headings that say what the entry is about, where it holds, or that it is a ban."""
    return [
        title
        for title in (() if entry.shape in ("file", "summary") else entry.heading)
        if title not in GENERIC_TITLES
        if not any(is_section(title, section) for section in SECTION_TITLES)
    ]


def _append(buffer: Buffer, text: str, section: str, topic: str) -> None:
    """Add a bullet under its topic or its section's title, since the file's last heading may be about anything."""
    headings, lines = buffer.document.headings, as_item(text)
    titles = (topic,) if topic else lexicon.titles(section)
    # A heading below another, other than the file's title, has that one's limits.
    outer = [n for n, each in enumerate(headings) if all(above.level >= each.level for above in headings[1:n])]
    outer = [n for n in outer if headings[0].level == 1 or headings[0].level >= headings[n].level]
    own = next((n for n in outer if headings[n].title in titles), None)
    end = len(buffer.lines) if own is None or own + 1 == len(headings) else headings[own + 1].line
    while end and not buffer.lines[end - 1].strip():
        end -= 1
    if own is None:
        title = topic or spelt_like(lexicon.title(language(buffer.text or text), section), buffer.text or text)
        lines = [*[""] * bool(end), f"## {title}", "", *lines]
    elif not buffer.lines[end - 1].startswith(("- ", "* ", "  ")):
        lines = ["", *lines]
    buffer.splice(end, end, lines)
    if not any(text.split("\n")[0] in entry.content for entry in buffer.document.entries if entry.shape != "block"):
        raise Conflict(tr("The entry would not be read at that place in {}. Add it by hand.", buffer.path))


def _hand_on(session: Session, entry: Entry, name: str) -> Plan:
    """Add the entry to an instruction file as a plain bullet. The edit is for a person to review and commit."""
    validation.choice(tr("instruction file"), name, INSTRUCTION_FILES)
    path = instruction_file(session.workspace.project, name)
    if path is None:
        raise Conflict(tr("{} is a link that leads outside the project's own documents. Edit it by hand.", name))
    if (DISAGREES, name) in entry.marks:
        raise InvalidInput(tr("{} disagrees with {}. Correct one of them, or reject that in `review`.", entry.id, name))
    if "expires" in entry.meta:
        raise InvalidInput(tr("{} expires, which a line in {} cannot. Add it by hand.", entry.id, name))
    with session.write_lock():
        session.refresh()
        change = session.new_change("promote")
        _, written = change.as_written(entry)
        when = entry.meta.get("when")
        text = entry.content + (f" ({tr('when: {}', when, language=language(entry.content))})" if when else "")
        titles = _titles(entry)
        topic = " > ".join(title for title in titles if not ban_in(title))
        # Alone, a "Don't" stays a heading. Beside a topic it would be missed there.
        text, topic = (as_meant(text, titles), topic) if topic else (text, "".join(titles[:1]))
        is_clean = change.exit_check.cleaned(text) == masked(text) and change.exit_check.cleaned(topic) == topic
        if not (change.exit_check.may_leave(written) and is_clean and masked(topic) == topic):
            raise InvalidInput(
                tr("{} holds a secret or quotes a private entry. Reword it with `update` first.", entry.id)
            )
        if instructions_of(session.index).saying(text, name, titles):
            raise InvalidInput(tr("{} already says this.", name))
        _append(change.buffer(Path(path)), text, section_of(entry.type), topic)
        change.ids, change.summary = [entry.id], tr("Add {} to {}", entry.id, name)
        proposal = propose("promote", [entry], tr("Added to {}. Review the edit, then commit it.", name), text)
        proposal.diff = attach_diffs(change, [])
        buffers = change.commit()
        session.saved.extend(buffer.path for buffer in buffers)
    session.leave_fresh(buffers)
    return Plan(proposals=[proposal], applied=True, waiting=0, diff=proposal.diff)


def _refusal(entry: Entry, to: str | None) -> str:
    """Why the entry cannot be promoted. Empty if it can."""
    if entry.scope == GLOBAL and to is None:
        return tr("is global already")
    if entry.draft:
        return tr("is a draft. Confirm it first: `review accept {}`", entry.id)
    if entry.private:
        return tr("is private. Run `update --visibility normal` on it first")
    if not entry.trusted:
        return tr("has an untrusted origin. Accept it in `review` first")
    if entry.state:
        return tr("is {}. Promote what holds now", named(entry.state))
    return tr("may be outdated by {}. Settle that in `review` first", entry.outdated_by) if entry.outdated_by else ""


def promote(session: Session, memory_id: str | None, to: str | None = None) -> Plan:
    """Make offers or, given an id, copy that entry to the global MEMORY.md or to an instruction file."""
    session.caller.require_local(tr("Promotion"))
    if memory_id is None and to is not None:
        raise InvalidInput(tr("Name the entry to hand on, as in `promote ID --to AGENTS.md`."))
    if memory_id is None:
        offers, _ = preview(session, find_offers(session))
        with session.write_lock():
            ReviewQueue(session.workspace.state).replace(offers, promotions=True)
        return Plan(proposals=offers, applied=False, waiting=len(offers))
    entry = session.view.get(memory_id)
    refusal = _refusal(entry, to)
    if refusal:
        raise InvalidInput(tr("{} {}.", entry.id, refusal))
    if to is not None:
        return _hand_on(session, entry, to)
    applied = apply(session, [_offer([(entry, session.workspace.project.root)], tr("Promoted by hand."))], "promote")
    if applied.skipped:
        raise InvalidInput(applied.skipped[0].reason)
    return Plan(proposals=applied.done, applied=True, waiting=0, diff=attach_diffs(applied.change, applied.done))
