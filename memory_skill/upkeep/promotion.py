"""Lessons that hold across projects, offered for the global MEMORY.md."""

from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path

from ..capture.model_gate import chat_model
from ..core.entry import GLOBAL, Entry
from ..core.errors import InvalidInput, ModelError
from ..core.results import Result
from ..index.queries import LIVE, Catalog
from ..language import sameness, similarity
from ..language.prose import shorten
from ..models.chat import ask
from ..models.replies import list_in
from ..search.projects import other_catalogs, resolve_projects
from ..storage.errorlog import log_error
from ..storage.paths import template_text
from .portability import is_portable
from .previewing import with_diffs
from .proposals import PROMOTION, Desk, Proposal, propose

_CANDIDATES = f"""scope = 'project' AND {LIVE} AND trusted AND NOT private AND length(content) BETWEEN 6 AND 500
    AND shape IN ('item', 'paragraph') AND outdated_by IS NULL AND contested_by IS NULL AND type != 'task'
    AND (standing > 0 OR type = 'insight' OR kind != 'log' OR instr(meta, '"id"'))"""
_MOST_FOR_MODEL = 150
_LEAST_COSINE = 0.3

Sourced = tuple[Entry, Path]


def _model_pairs(catalog: Catalog, entries: list[Entry]) -> list[tuple[int, int]]:
    if len(entries) < 2 or (model := chat_model(catalog)) is None:
        return []
    shown = sorted(range(len(entries)), key=lambda position: -entries[position].importance)[:_MOST_FOR_MODEL]
    try:
        notes = [{"n": n, "content": entries[position].content} for n, position in enumerate(shown)]
        data = json.dumps(notes, ensure_ascii=False)
        groups = list_in(ask(model, template_text("prompts/promote.md"), data), "groups")
    except ModelError as error:
        log_error("promotion", error)
        catalog.notify(f"Matched by rules alone, because {error}.")
        return []
    valid = [
        sorted({shown[n] for n in group if isinstance(n, int) and 0 <= n < len(shown)})
        for group in groups
        if isinstance(group, list)
    ]
    return [(group[0], other) for group in valid for other in group[1:]]


def _offer(members: list[Sourced], reason: str) -> Proposal:
    entry = members[0][0]
    carried = {key: entry.meta.get(key, "") for key in ("when", "keywords", "tags", "importance", "expires")}
    names = ",".join(dict.fromkeys(root.name for _, root in members))
    proposal = propose(PROMOTION, [entry for entry, _ in members], reason, needs_review=True)
    proposal.options = {
        **carried,
        "from": names,
        "roots": json.dumps([str(root) for _, root in members]),
    }
    # One lesson keeps one id however many projects come to repeat it, so a rejection holds.
    proposal.id = propose(
        PROMOTION, [min((entry for entry, _ in members), key=lambda entry: (entry.date or "", entry.id))], ""
    ).id
    return proposal


def _groups(catalog: Catalog, entries: list[Entry], places: list[Path], use_model: bool) -> list[list[int]]:
    """Positions that teach one lesson. A loose match counts only between two projects' best for each other."""
    texts, meanings = [entry.content for entry in entries], {}
    if catalog.has_embedder:
        from ..search.vectors import close_pairs

        meanings = close_pairs(catalog, texts, _LEAST_COSINE)
    likeness = similarity.recurrences(texts, meanings)
    likeness |= dict.fromkeys(_model_pairs(catalog, entries) if use_model else (), 1.0)
    groups = {position: [position] for position in range(len(entries))}
    for first, second in sorted(likeness, key=lambda pair: (-likeness[pair], pair)):
        a, b = groups[first], groups[second]
        unmatched = len({places[n] for n in a}) == len({places[n] for n in b}) == 1 and places[first] != places[second]
        if (
            a is not b
            and (unmatched or likeness[first, second] >= similarity.CLOSE)
            and all(sameness.agree(entries[x].content, entries[y].content) for x in a[:5] for y in b[:5])
        ):
            a += b
            groups.update(dict.fromkeys(b, a))
    return list({id(group): group for group in groups.values()}.values())


def _reason(members: list[Sourced]) -> str:
    """Empty when there is none. The other wordings are quoted, so that the owner can judge the match."""
    (entry, root), *others = members
    elsewhere = {place: other.content for other, place in reversed(others) if place != root}
    quotes = [
        place.name + ("" if content == entry.content else f' as "{shorten(content, 160)}"')
        for place, content in elsewhere.items()
    ]
    if quotes:
        return f"It is in {root.name}, and recurs in {' and in '.join(quotes)}."
    is_general = any(member.meta.get("general") for member, _ in members)
    return f"In {root.name} it was marked as holding for other projects too." if is_general else ""


def find_offers(catalog: Catalog) -> list[Proposal]:
    roots, global_root = resolve_projects(["all"]), catalog.workspace.global_space.root
    sourced: list[Sourced] = [(entry, catalog.workspace.project.root) for entry in catalog.select(_CANDIDATES)]
    for other in other_catalogs(catalog, roots):
        sourced += [(entry, other.workspace.project.root) for entry in other.select(_CANDIDATES)]
    sourced = sorted(
        (item for item in sourced if is_portable(item[0], roots)),
        key=lambda item: (item[0].date or "", str(item[1]), item[0].id),
    )
    known = catalog.select("scope = 'global' AND NOT private")
    sourced += [(entry, global_root) for entry in known]
    offers, promoted = [], {entry.id for entry in known}
    for group in _groups(catalog, [entry for entry, _ in sourced], [root for _, root in sourced], len(roots) > 1):
        members = sorted(
            (sourced[position] for position in group),
            key=lambda item: (-item[0].importance, -len(item[0].content), item[0].id),
        )
        if not any(entry.id in promoted for entry, _ in members) and (reason := _reason(members)):
            offers.append(_offer(members, reason))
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
