"""Lessons that hold across projects, offered for the global MEMORY.md."""

import json
import re
from itertools import combinations
from pathlib import Path

from ..core.entry import GLOBAL, Entry
from ..core.errors import InvalidInput, ModelError
from ..core.fields import FIELDS
from ..exit_check import ExitCheck
from ..files.errorlog import log_error
from ..files.registry import resolve_projects
from ..messages import named, tr
from ..results import Plan, Proposal
from ..search.other_projects import read_project
from ..search.recall import close_pairs
from ..session import Session
from ..text import lexicon, sameness, similarity
from ..text.patterns import lazy, simplified
from ..text.prose import shorten
from ..text.sameness import tokens
from ..text.secrets import MASK
from .clones import projects_of
from .diffs import attach_diffs
from .first_files import without_example
from .hand_on import hand_on
from .plan import apply, preview
from .proposals import PROMOTION_PREFIX, ReviewQueue, propose

_PLACE = lazy(
    r"(?i)://|(?:^|[\s`(（])(?:~|\.{1,2})?/(?!dev/null|tmp\b)\w|\b[a-z]:\\"
    rf"|(?<![\w/])(?!{lexicon.source('NOT_A_PATH')})[a-z_.][\w.-]{{1,60}}/[\w./-]"
    r"|\w\.(?:com|org|net|io|dev|cn|internal|local|corp|lan|example|test)\b|\d+\.\d+\.\d+\.\d+|\blocalhost\b"
    r"|\w:\d{2,5}\b|\w@\w|\s#[a-z]+-\w|(?-i:\b[A-Z]{2,8}-\d{3,})"
    f"|{lexicon.source('PORT')}|{lexicon.source('THIS_PROJECT')}",
    re.ASCII,  # so that a word ends where Chinese begins
)
_LOCAL_SIGNS = (_PLACE, lexicon.pattern("NAMED_PART"), lexicon.pattern("NAMED_PARTY"))
_LESSON_TYPES = ("lesson", "correction", "preference", "convention", "strategy", "insight")
_ADVICE = lexicon.pattern("ADVICE", re.IGNORECASE)
_THIS_MACHINE, _DID_WORK, _THIS_PROJECT = (
    lexicon.pattern(name, re.IGNORECASE) for name in ("THIS_MACHINE", "DID_WORK", "THIS_PROJECT")
)

_MOST_FOR_MODEL = 150
_LEAST_COSINE = 0.3

Sourced = tuple[Entry, Path]
Likeness = dict[similarity.Pair, float]


def _is_about_machine(text: str) -> bool:
    return bool(_THIS_MACHINE.search(text)) and not (_DID_WORK.search(text) or _THIS_PROJECT.search(text))


def is_portable(entry: Entry, project_names: set[str]) -> bool:
    text = simplified(entry.content)
    words = set(tokens(text.casefold()))
    # Chinese has no spaces, so there a name is looked for inside the text.
    inside = () if text.isascii() else (name for name in project_names if not name.isascii())
    names_a_project = not words.isdisjoint(project_names) or any(name in text.casefold() for name in inside)
    if _is_about_machine(text):  # its ports and paths are the same in every project
        return not (names_a_project or MASK in text)
    advises = entry.type in _LESSON_TYPES or bool(entry.meta.get("general")) or bool(_ADVICE.search(text))
    is_local = names_a_project or MASK in text or any(sign.search(text) for sign in _LOCAL_SIGNS)
    return advises and not is_local


def _judged(session: Session, entries: list[Entry], likeness: Likeness) -> Likeness:
    """With the pairs that the model finds, and without the loose ones that it saw and did not confirm."""
    loose = sorted((a, b) for a, b in likeness if not sameness.restates(entries[a].content, entries[b].content))
    in_doubt = [position for pair in sorted(loose, key=lambda pair: -likeness[pair]) for position in pair]
    by_importance = sorted(range(len(entries)), key=lambda position: -entries[position].importance)
    shown = list(dict.fromkeys(in_doubt[: _MOST_FOR_MODEL * 2 // 3] + by_importance))[:_MOST_FOR_MODEL]
    number = {position: n for n, position in enumerate(shown)}
    asked = {(a, b) for a, b in loose if a in number and b in number}
    notes = [
        {"n": n, "content": entries[position].content, "like": sorted(number[b] for a, b in asked if a == position)}
        for n, position in enumerate(shown)
    ]
    try:
        groups = session.ask("promote", notes, "groups")
    except ModelError as error:  # which is no rejection
        log_error("promote", error)
        session.notify(tr("Matched by rules alone, because {}.", error))
        return likeness
    judged = {pair: score for pair, score in likeness.items() if pair not in asked}
    for group in (group for group in groups if isinstance(group, list)):
        members = sorted({shown[n] for n in group if isinstance(n, int) and 0 <= n < len(shown)})
        judged |= dict.fromkeys(combinations(members, 2), 1.0)
    return judged


def _offer(members: list[Sourced], reason: str) -> Proposal:
    entries = [entry for entry, _ in members]
    proposal = propose("promote", entries, reason, needs_review=True)
    proposal.options = {key: entries[0].meta.get(key, "") for key, field in FIELDS.items() if field.promoted}
    proposal.options["from"] = ",".join(dict.fromkeys(root.name for _, root in members))
    proposal.options["roots"] = json.dumps([str(root) for _, root in members])
    # One lesson keeps one id however many projects come to repeat it, so a rejection holds.
    oldest = min(entries, key=lambda entry: (entry.date or "", entry.id))
    proposal.id = PROMOTION_PREFIX + propose("promote", [oldest], "").id[1:]
    return proposal


def _groups(session: Session, entries: list[Entry], places: list[Path], use_model: bool) -> list[list[int]]:
    """Positions that teach one lesson. A loose match counts only between two projects' best for each other."""
    texts = [entry.content for entry in entries]
    likeness = similarity.recurrences(texts, close_pairs(session, texts, _LEAST_COSINE))
    if use_model and len(entries) > 1 and session.chat_model:
        likeness = _judged(session, entries, likeness)
    groups = {position: [position] for position in range(len(entries))}
    for first, second in sorted(likeness, key=lambda pair: (-likeness[pair], pair)):
        a, b = groups[first], groups[second]
        if a is b:
            continue
        apart = places[first] != places[second]
        unmatched = apart and all(places[n] == places[group[0]] for group in (a, b) for n in group)
        close = unmatched or likeness[first, second] >= similarity.CLOSE
        if close and all(sameness.agree(texts[x], texts[y]) for x in a[:5] for y in b[:5]):
            a, b = sorted((a, b), key=len, reverse=True)
            a += b
            groups.update(dict.fromkeys(b, a))
    return list({id(group): group for group in groups.values()}.values())


def _reason(members: list[Sourced], projects: dict[Path, Path]) -> str:
    """Empty when there is none. The other wordings are quoted, so that the owner can judge the match."""
    (entry, root), *others = members
    own = projects.get(root)
    elsewhere = {projects[place]: other.content for other, place in reversed(others) if projects[place] != own}
    quotes = [
        place.name + ("" if content == entry.content else tr(' as "{}"', shorten(content, 160)))
        for place, content in elsewhere.items()
    ]
    if quotes:
        return tr("It is in {}, and recurs in {}.", root.name, tr(" and in ").join(quotes))
    if _is_about_machine(entry.content):
        return tr("It is in {}, but is about this machine.", root.name)
    is_general = any(member.meta.get("general") for member, _ in members)
    return tr("In {} it was marked as holding for other projects too.", root.name) if is_general else ""


def _names_of(roots: list[Path]) -> set[str]:
    return {simplified(root.name).casefold() for root in roots if len(root.name.encode()) > 3}


def find_offers(session: Session) -> list[Proposal]:
    roots, global_root = resolve_projects(["all"]), session.workspace.global_space.root
    names = _names_of(roots)
    projects = projects_of(session, sorted({session.workspace.project.root, *roots}))

    def portable_entries(there: Session) -> list[Entry]:
        return [entry for entry in without_example(there.view.promotion_candidates()) if is_portable(entry, names)]

    distinct: dict[tuple[Path, str], Sourced] = {}  # a line that several clones have counts once
    for root, project in projects.items():
        for entry in read_project(session, root, portable_entries):
            distinct.setdefault((project, entry.id), (entry, root))
    sourced = sorted(distinct.values(), key=lambda item: (item[0].date or "", str(item[1]), item[0].id))
    known = [entry for entry in session.view.every_line(GLOBAL) if ExitCheck.may_leave(entry)]
    sourced += [(entry, global_root) for entry in known]
    offers, promoted = [], {entry.id for entry in known}
    places = [projects.get(root, root) for _, root in sourced]
    for group in _groups(session, [entry for entry, _ in sourced], places, len(set(projects.values())) > 1):
        members = sorted(
            (sourced[position] for position in group),
            key=lambda item: (-item[0].importance, -len(item[0].content), item[0].id),
        )
        if not any(entry.id in promoted for entry, _ in members) and (reason := _reason(members, projects)):
            offers.append(_offer(members, reason))
    return ReviewQueue(session.workspace.state).undecided(offers)


def own_offers(session: Session) -> list[Proposal]:
    """What was said here to hold in every project. No other project is read, so `review` can afford it."""
    general = [entry for entry in session.view.promotion_candidates() if entry.meta.get("general")]
    if not general or session.caller.confined:
        return []
    root, known = session.workspace.project.root, list(session.view.every_line(GLOBAL))
    promoted, restated = {entry.id for entry in known}, sameness.Known(entry.content for entry in known)
    wanted = [entry for entry in general if entry.id not in promoted and not restated.restated_by(entry.content)]
    names = _names_of([root])
    return [_offer([(e, root)], _reason([(e, root)], {})) for e in wanted if is_portable(e, names)]


def promote(session: Session, memory_id: str | None, to: str | None = None) -> Plan:
    """Without an id this only makes offers. Naming an id is the owner's yes."""
    session.caller.require_local(tr("Promotion"))
    if memory_id is None and to is not None:
        raise InvalidInput(tr("Name the entry to hand on, as in `promote ID --to AGENTS.md`."))
    if memory_id is None:
        offers, _ = preview(session, find_offers(session))
        with session.write_lock():
            ReviewQueue(session.workspace.state).replace(offers, promotions=True)
        return Plan(proposals=offers, applied=False, waiting=len(offers))
    entry = session.view.get(memory_id)
    refusal = (
        tr("is global already") if entry.scope == GLOBAL and to is None
        else tr("is a draft. Confirm it first: `review accept {}`", entry.id) if entry.draft
        else tr("is private. Run `update --visibility normal` on it first") if entry.private
        else tr("has an untrusted origin. Accept it in `review` first") if not entry.trusted
        else tr("is {}. Promote what holds now", named(entry.state)) if entry.state
        else tr("may be outdated by {}. Settle that in `review` first", entry.outdated_by) if entry.outdated_by
        else ""
    )  # fmt: skip
    if refusal:
        raise InvalidInput(tr("{} {}.", entry.id, refusal))
    if to is not None:
        return hand_on(session, entry, to)
    applied = apply(session, [_offer([(entry, session.workspace.project.root)], tr("Promoted by hand."))], "promote")
    if applied.skipped:
        raise InvalidInput(applied.skipped[0].reason)
    return Plan(proposals=applied.done, applied=True, waiting=0, diff=attach_diffs(applied.change, applied.done))
