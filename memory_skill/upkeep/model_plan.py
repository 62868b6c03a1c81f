"""Plans from a model or the calling agent: what they are shown, and the checks on what they hand back."""

from __future__ import annotations

import json

from ..capture.model_gate import chat_model
from ..core import validation
from ..core.entry import LOG, RETIRED, Entry
from ..core.errors import InvalidInput, ModelError, NotFound
from ..core.secrets import MASK, masked
from ..entries.placement import title_of
from ..index.queries import LIVE, Catalog
from ..language import sameness, similarity
from ..language.prose import is_unspaced, language
from ..language.statements import key_terms
from ..models.chat import ask
from ..models.replies import list_in
from ..storage.errorlog import log_error
from ..storage.paths import template_text
from ..storage.spaces import Space
from .proposals import Proposal, propose

OPERATIONS = ("merge", "reword", "retire", "supersede", "lift", "keep")
_MOST_CANDIDATES = 150
_KEPT_WORDS = 0.5
_SHAPE = 'A plan is {"operations": [{"op": "merge", "ids": ["a", "b"], "content": "...", "reason": "..."}]}.'


def candidates(catalog: Catalog, space: Space) -> list[Entry]:
    """Long-term entries, and what the product wrote lately. Private ones are shown to no model."""
    where = (
        f"scope = :scope AND {LIVE} AND trusted AND NOT private AND shape IN ('item',"
        " 'paragraph') AND (kind = 'long_term' OR instr(meta, '\"id\"'))"
    )
    found = catalog.select(
        where, f"ORDER BY kind != 'long_term', day DESC, path, line LIMIT {_MOST_CANDIDATES}", scope=space.scope
    )
    return [entry for entry in found if MASK not in entry.content]


def as_json(entries: list[Entry]) -> list[dict[str, object]]:
    return [
        {
            "id": entry.id,
            "content": entry.content,
            "type": entry.type,
            "date": entry.date,
            "topic": title_of(entry),
            "in_log": entry.kind == LOG,
        }
        for entry in entries
    ]


def check_wording(sources: list[Entry], content: str) -> None:
    """New words must keep their sources' numbers, names, negations and language, and add none."""
    any_denies = any(sameness.is_negated(source.content) for source in sources)
    for source in sources:
        if lost := sameness.missing_specifics(source.content, content):
            raise InvalidInput(f"the text drops {', '.join(lost[:5])} of {source.id}. Keep every number and name")
        denies = sameness.is_negated(source.content)
        # Another source's negation may stand in a clause of its own.
        counterpart = sameness.closest_clause(source.content, content) if any_denies and not denies else content
        if (
            sameness.opposed(source.content, counterpart)
            or sameness.reordered(source.content, content)
            or (denies and not sameness.is_negated(content))
        ):
            raise InvalidInput(f"the text changes what {source.id} denies or affirms. Keep its negations and order")
        if language(source.content) != language(content):
            raise InvalidInput(f"the text is not in the language of {source.id}. Do not translate")
        words = key_terms(source.content)
        if words and len(words & key_terms(content)) < _KEPT_WORDS * len(words) * (0.6 if is_unspaced(content) else 1):
            raise InvalidInput(
                f"the text keeps too little of {source.id}. Keep what it says, or leave it out of the merge"
            )
    if invented := sameness.missing_specifics(content, "\n".join(source.content for source in sources)):
        raise InvalidInput(f"no source says {', '.join(invented[:5])}. Add nothing")


def _proposal(catalog: Catalog, operation: object, used: set[str], author: str) -> Proposal | None:
    if not isinstance(operation, dict):
        raise InvalidInput("it is not an object")
    kind = validation.choice("op", operation.get("op", operation.get("kind")), OPERATIONS)
    entries = [
        catalog.get(entry_id)
        for entry_id in validation.labels("ids", operation.get("ids", operation.get("sources")), 200)
    ]
    if kind == "keep":
        return None
    wanted = {"merge": len(entries) >= 2, "supersede": len(entries) == 2}.get(kind, len(entries) == 1)
    if not wanted:
        raise InvalidInput("merge takes two or more ids, supersede the older and the newer, and the others one")
    if used & {entry.id for entry in entries} or len({entry.id for entry in entries}) < len(entries):
        raise InvalidInput("an id is used twice. Give each entry one operation")
    if (
        any(
            entry.state or entry.kind == RETIRED or entry.shape == "summary" or MASK in entry.content
            for entry in entries
        )
        or len(
            {
                (entry.scope, entry.visibility, entry.trusted, entry.meta.get("when") if kind == "merge" else "")
                for entry in entries
            }
        )
        > 1
    ):
        raise InvalidInput(
            "its entries are retired, hold a secret, or differ in space, visibility, origin or condition"
        )
    reason = (
        masked(str(operation.get("reason") or f"Proposed by the {author}.")[:300]).encode(errors="replace").decode()
    )
    if kind in ("merge", "reword"):
        entries.sort(key=lambda entry: (not entry.pinned, entry.kind == LOG))
        content = masked(validation.entry_text(operation.get("content") or entries[0].content))
        check_wording(entries, content)
        proposal = propose(
            kind, entries, reason, content, not all(entry.written_by_product for entry in entries), by=author
        )
    elif kind == "lift":
        if entries[0].kind != LOG or entries[0].private or not entries[0].trusted:
            raise InvalidInput("only a trusted entry of a log that is not private can be lifted")
        proposal = propose(kind, entries, reason, by=author)
    elif kind == "retire":
        proposal = propose(kind, entries, reason, needs_review=True, state="finished", by=author)
    else:
        proposal = propose(
            "contradiction", entries, reason, f"{entries[0].content} <> {entries[1].content}", True, by=author
        )
    used.update(proposal.sources)
    return proposal


def validate(catalog: Catalog, plan: object, author: str) -> tuple[list[Proposal], list[str]]:
    """The operations that pass and the faults of the rest. An entry that no operation names stays as it is."""
    operations = plan.get("operations") if isinstance(plan, dict) else plan
    if not isinstance(operations, list):
        raise InvalidInput(f"The plan has no list of operations. {_SHAPE}")
    proposals: list[Proposal] = []
    faults = []
    used: set[str] = set()
    for number, operation in enumerate(operations, 1):
        try:
            proposals += filter(None, [_proposal(catalog, operation, used, author)])
        except (InvalidInput, NotFound) as error:
            faults.append(f"Operation {number}: {str(error).rstrip('.')}.")
    return proposals, faults


def paraphrase_merges(catalog: Catalog, entries: list[Entry]) -> list[Proposal]:
    """Close paraphrases that no guard tells apart. The longer wording stays, and a person decides."""
    proposals = []
    used: set[str] = set()
    texts, meanings = [entry.content for entry in entries], {}
    if catalog.has_embedder:
        from ..search.vectors import close_pairs

        meanings = close_pairs(catalog, texts, 0.88)
    for a, b in similarity.paraphrases(texts, meanings):
        first, second = entries[a], entries[b]
        pair = sorted((first, second), key=lambda entry: (not entry.pinned, entry.kind == LOG, -len(entry.content)))
        same_setting = len({(title_of(entry), entry.visibility, entry.meta.get("when")) for entry in pair}) == 1
        if same_setting and not used & {first.id, second.id} and sameness.compatible(first.content, second.content):
            used |= {first.id, second.id}
            proposals.append(propose("merge", pair, "They seem to say the same in other words.", needs_review=True))
    return proposals


def ask_model(catalog: Catalog, entries: list[Entry]) -> list[Proposal]:
    if len(entries) < 2 or (model := chat_model(catalog)) is None:
        return []
    try:
        reply = ask(
            model,
            template_text("prompts/compact.md"),
            json.dumps({"today": catalog.today, "entries": as_json(entries)}, ensure_ascii=False),
        )
        operations = list_in(reply, "operations")
    except ModelError as error:
        log_error("compaction", error)
        catalog.notify(f"Planned by rules alone, because {error}.")
        return []
    catalog.refresh()
    proposals, faults = validate(catalog, operations, "model")
    for fault in faults:
        catalog.notify(f"Left out of the model's plan. {fault}")
    # An entry that a person changed while the model was thinking is not the one that it read.
    read = {entry.id: entry.content for entry in entries}
    return [
        proposal
        for proposal in proposals
        if all(read.get(entry.id) == entry.content for entry in catalog.many(proposal.sources))
    ]
