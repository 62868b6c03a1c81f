"""Lessons that hold across projects, offered for the global MEMORY.md."""

from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path

from ..core import sameness
from ..core.entry import GLOBAL, Entry
from ..core.errors import InvalidInput, ModelError
from ..core.patterns import lazy
from ..core.redaction import MASK
from ..core.results import Result
from ..core.statements import slot_of
from ..files.errorlog import log_error
from ..files.locations import template_text
from ..intake.model_gate import chat_model
from ..models.chat import ask
from ..models.replies import list_in
from ..search.catalog import LIVE, Catalog
from ..search.projects import other_catalogs, resolve_projects
from .applying import with_diffs
from .likeness import alike_pairs
from .proposals import PROMOTION, Desk, Proposal, propose

_LOCAL_DETAIL = lazy(
    r"(?i)://|(?:^|[\s`(（])(?:~|\.{1,2})?/(?!dev/null|tmp\b)\w|\b[a-z]:\\|(?<![\w/])(?!ci/cd|and/or|i/o|a/b|read/write|async/await|try/\w+|tcp/ip)[a-z_.][\w.-]{1,60}/[\w./-]"
    r"|\w\.(?:com|org|net|io|dev|cn|internal|local|corp|lan|example)\b|\d+\.\d+\.\d+\.\d+|\blocalhost\b"
    r"|(?:\bport |端口.?|\w:)\d{2,5}\b|\w@\w|(?-i:\b[A-Z]{2,8}-\d{3,})"
    r"|\b(?:this|our) (?:project|repo|repository|codebase|service|app)\b|本项目|这个项目|该项目|本仓库|这个仓库"
)
_CANDIDATES = f"""scope = 'project' AND {LIVE} AND trusted AND NOT private AND length(content) BETWEEN 6 AND 500
    AND shape IN ('item', 'paragraph') AND outdated_by IS NULL AND contested_by IS NULL AND type != 'task'
    AND (standing > 0 OR type = 'insight' OR kind != 'log' OR instr(meta, '"id"'))"""
_LESSON_TYPES = ("lesson", "correction", "preference", "convention", "strategy", "insight")
_ADVICE = lazy(
    r"(?i)\b(?:before|after|should|must|always|never|avoid|otherwise|instead|unless|needs? to|don'?t)\b|[要先别]|否则"
    r"|不然|避免|记得|不能"
)
_MOST_FOR_MODEL = 150

Sourced = tuple[Entry, Path]


def _is_portable(entry: Entry, roots: list[Path]) -> bool:
    lowered = entry.content.casefold()
    words = set(sameness.tokens(lowered))
    names = any(
        root.name.casefold() in (words if root.name.isascii() else lowered)
        for root in roots
        if len(root.name.encode()) > 3
    )
    advises = entry.type in _LESSON_TYPES or bool(entry.meta.get("general")) or bool(_ADVICE.search(entry.content))
    return advises and not (names or MASK in entry.content or _LOCAL_DETAIL.search(entry.content))


def _agree(first: Entry, second: Entry) -> bool:
    a, b = first.content, second.content
    numbers = [{item for item in sameness.specifics(text) if item[0].isdigit()} for text in (a, b)]
    slots = slot_of(a), slot_of(b)
    rivals = bool(slots[0] and slots[1] and slots[0][0] == slots[1][0] and slots[0][1] != slots[1][1])
    names_differ = sameness.missing_specifics(a, b) and sameness.missing_specifics(b, a)
    return not (
        rivals or names_differ or sameness.opposed(a, b) or numbers[0] != numbers[1] or sameness.one_word_swapped(a, b)
    )


def _model_pairs(catalog: Catalog, entries: list[Entry]) -> list[tuple[Entry, Entry]]:
    if len(entries) < 2 or (model := chat_model(catalog)) is None:
        return []
    shown = sorted(entries, key=lambda entry: -entry.importance)[:_MOST_FOR_MODEL]
    try:
        data = json.dumps([{"n": n, "content": entry.content} for n, entry in enumerate(shown)], ensure_ascii=False)
        groups = list_in(ask(model, template_text("prompts/promote.md"), data), "groups")
    except ModelError as error:
        log_error("promotion", error)
        catalog.notify(f"Matched by rules alone, because {error}.")
        return []
    valid = [
        [shown[n] for n in group if isinstance(n, int) and 0 <= n < len(shown)]
        for group in groups
        if isinstance(group, list)
    ]
    return [(group[0], other) for group in valid for other in group[1:]]


def _offer(members: list[Sourced], reason: str) -> Proposal:
    entry = members[0][0]
    carried = {key: entry.meta.get(key, "") for key in ("when", "keywords", "importance", "expires")}
    names = ",".join(dict.fromkeys(root.name for _, root in members))
    proposal = propose(PROMOTION, [entry for entry, _ in members], reason, needs_review=True)
    proposal.options = {
        **carried,
        "type": entry.type,
        "from": names,
        "roots": json.dumps([str(root) for _, root in members]),
    }
    # One lesson keeps one id however many projects come to repeat it, so a rejection holds.
    proposal.id = propose(
        PROMOTION, [min((entry for entry, _ in members), key=lambda entry: (entry.date or "", entry.id))], ""
    ).id
    return proposal


def find_offers(catalog: Catalog, use_model: bool = True) -> list[Proposal]:
    roots = resolve_projects(["all"])
    sourced: list[Sourced] = [(entry, catalog.workspace.project.root) for entry in catalog.select(_CANDIDATES)]
    for other in other_catalogs(catalog, roots):
        sourced += [(entry, other.workspace.project.root) for entry in other.select(_CANDIDATES)]
    sourced = sorted(
        (item for item in sourced if _is_portable(item[0], roots)),
        key=lambda item: (item[0].date or "", str(item[1]), item[0].id),
    )
    known = catalog.select("scope = 'global' AND NOT private")
    entries = [entry for entry, _ in sourced]
    root_of = {id(entry): root for entry, root in sourced}
    groups = {id(entry): [entry] for entry in entries + known}
    pairs = alike_pairs(catalog, entries + known, words=0.5, cosine=0.72) + (
        _model_pairs(catalog, entries) if use_model and len(roots) > 1 else []
    )
    for first, second in pairs:
        a, b = groups[id(first)], groups[id(second)]
        if a is not b and all(_agree(x, y) for x in a[:5] for y in b[:5]):
            a += b
            groups.update(dict.fromkeys(map(id, b), a))
    offers, promoted = [], {entry.id for entry in known}
    for group in {id(group): group for group in groups.values()}.values():
        if not any(entry.id in promoted for entry in group):
            members = sorted(
                ((entry, root_of[id(entry)]) for entry in group),
                key=lambda item: (-item[0].importance, -len(item[0].content), item[0].id),
            )
            projects = list(dict.fromkeys(root for _, root in members))
            if len(projects) > 1:
                offers.append(_offer(members, f"It recurs in {', '.join(root.name for root in projects)}."))
            elif any(entry.meta.get("general") for entry in group):
                offers.append(
                    _offer(members, f"In {projects[0].name} it was marked as holding for other projects too.")
                )
    return Desk(catalog.workspace.state).undecided(offers)


def current_sources(catalog: Catalog, proposal: Proposal) -> list[Entry]:
    found = []
    for source, root in zip(proposal.sources, map(Path, json.loads(proposal.options["roots"])), strict=True):
        if root == catalog.workspace.project.root:
            found += catalog.many([source])
        for other in other_catalogs(catalog, [root] if root.is_dir() else []):
            found += other.many([source])
    return found


def promote(catalog: Catalog, memory_id: str | None) -> Result:
    """Without an id this only makes offers. Naming an id is the owner's yes."""
    from .compaction import apply

    catalog.require_local("Promotion")
    if memory_id is None:
        offers, _ = with_diffs(catalog, find_offers(catalog))
        with catalog.workspace.write_lock():
            Desk(catalog.workspace.state).replace(offers, promotions=True)
        return Result(proposals=[asdict(offer) for offer in offers], applied=False, waiting=len(offers))
    entry = catalog.get(memory_id)
    refusal = (
        "is global already" if entry.scope == GLOBAL
        else "is private. Run `update --visibility normal` on it first" if entry.private
        else "has an untrusted origin. Accept it in `review` first" if not entry.trusted
        else f"is {entry.state}. Promote what holds now" if entry.state
        else ""
    )  # fmt: skip
    if refusal:
        raise InvalidInput(f"{entry.id} {refusal}.")
    done, skipped, diff = apply(
        catalog, [_offer([(entry, catalog.workspace.project.root)], "Promoted by hand.")], PROMOTION
    )
    if skipped:
        raise InvalidInput(skipped[0]["reason"])
    return Result(proposals=[asdict(offer) for offer in done], applied=True, waiting=0, diff=diff)
