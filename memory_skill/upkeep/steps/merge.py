"""Steps that keep one wording and archive the others."""

from dataclasses import replace
from functools import partial

from ...change import Change
from ...core import validation
from ...core.entry import LOG, Entry, digest, fraction
from ...core.errors import InvalidInput
from ...core.fields import FIELDS
from ...entries import placement
from ...entries.edit import amend
from ...entries.placement import Retirement, title_of
from ...messages import tr
from ...results import JsonLike, Proposal
from ...search.recall import close_pairs
from ...session import Session
from ...text import sameness, similarity
from ...text.prose import is_unspaced, language
from ...text.secrets import masked
from ...text.statements import key_terms, statement_in
from ...text.support import added_specifics, reverses
from ..proposals import propose
from .record import Batch, Operation, Step, Survey, is_curated

_INHERITED = [field for field in FIELDS.values() if field.merged]
_PARAPHRASE_COSINE = 0.88
_KEPT_WORDS = 0.5
_KEPT_BIGRAMS = 0.3
"""Rewording breaks more of Chinese's bigrams than of English's words."""


def _find(survey: Survey) -> list[Proposal]:
    proposals = []
    for survivor, *others in survey.equal_groups:
        # A person's log is a record of the day, and is left as it is.
        losers = [entry for entry in others if entry.written_by_product or (is_curated(entry) and not survey.only_own)]
        changes_survivor = any(field.key in entry.meta for entry in losers for field in _INHERITED)
        if losers and (survey.may_change(survivor) or not changes_survivor):
            proposals.append(propose("merge", [survivor, *losers], tr("They say the same.")))
    return proposals


def find_paraphrases(session: Session, entries: list[Entry]) -> list[Proposal]:
    """Close paraphrases that no guard tells apart. The longer wording stays, and a person decides."""
    proposals = []
    used: set[str] = set()
    texts = [entry.content for entry in entries]
    for a, b in similarity.paraphrases(texts, close_pairs(session, texts, _PARAPHRASE_COSINE)):
        first, second = entries[a], entries[b]
        pair = sorted((first, second), key=lambda entry: (not entry.pinned, entry.kind == LOG, -len(entry.content)))
        same_setting = len({(title_of(entry), entry.visibility, entry.meta.get("when")) for entry in pair}) == 1
        if same_setting and not used & {first.id, second.id} and sameness.compatible(first.content, second.content):
            used |= {first.id, second.id}
            reason, fuller = tr("They seem to say the same in other words."), max((e.content for e in pair), key=len)
            proposals.append(propose("merge", pair, reason, fuller, needs_review=True))
    return proposals


def _check_wording(sources: list[Entry], content: str) -> None:
    """New words must keep their sources' numbers, names, negations and language, and add none."""
    any_denies = any(sameness.is_negated(source.content) for source in sources)
    for source in sources:
        if lost := added_specifics(source.content, content, may_count=False):
            raise InvalidInput(
                tr("the text drops {} of {}. Keep every number and name", ", ".join(lost[:5]), source.id)
            )
        denies = sameness.is_negated(source.content)
        # Another source's negation may stand in a clause of its own.
        counterpart = sameness.closest_clause(source.content, content) if any_denies and not denies else content
        change = statement_in(source.content)
        if change and change.changed and not denies:
            is_flipped = reverses(source.content, content)
        else:
            is_flipped = sameness.opposed(source.content, counterpart) or (denies and not sameness.is_negated(content))
        if sameness.one_word_swapped(source.content, content, even_small=len(sources) == 1):
            raise InvalidInput(
                tr("the text puts another word in place of one of {}, which changes the fact", source.id)
            )
        if is_flipped or sameness.reordered(source.content, content):
            raise InvalidInput(
                tr("the text changes what {} denies or affirms. Keep its negations and order", source.id)
            )
        if language(content) not in {language(each.content) for each in sources}:
            raise InvalidInput(tr("the text is not in the language of {}. Do not translate", source.id))
        words, share = key_terms(source.content), _KEPT_BIGRAMS if is_unspaced(content) else _KEPT_WORDS
        if len(words & key_terms(content)) < share * len(words):
            raise InvalidInput(tr("the text keeps too little of {}. Keep what it says, or leave it out", source.id))
    said = "\n".join(part for source in sources for part in (*source.heading, source.content))
    if invented := added_specifics(content, said, may_count=False):
        raise InvalidInput(tr("no source says {}. Add nothing", ", ".join(invented[:5])))


def _ask(kind: str, entries: list[Entry], asked: JsonLike, reason: str) -> Proposal:
    if len({entry.meta.get("when") for entry in entries}) > 1:
        raise InvalidInput(tr("its entries hold under different conditions"))
    entries.sort(key=lambda entry: (not entry.pinned, entry.kind == LOG))
    content = masked(validation.entry_text(asked.get("content") or entries[0].content))
    _check_wording(entries, content)
    return propose(kind, entries, reason, content, not all(entry.written_by_product for entry in entries))


def _inherited(survivor: Entry, others: list[Entry]) -> dict[str, str]:
    """Lists are joined, of numbers the highest counts, and of other values the first."""
    meta = {}
    for field in _INHERITED:
        entries = [survivor, *others]
        if not any(field.key in entry.meta for entry in others):
            continue
        if field.kind == "list":
            meta[field.key] = ",".join(dict.fromkeys(label for entry in entries for label in entry.labels(field.key)))
        elif field.kind == "fraction":
            # An entry may have a value that is not written, such as its inferred importance.
            values = [getattr(entry, field.key, fraction(entry.meta.get(field.key), -1)) for entry in entries]
            if max(values) > values[0]:
                meta[field.key] = f"{max(values):g}"
        else:
            meta[field.key] = next(entry.meta[field.key] for entry in entries if field.key in entry.meta)
    return {key: value for key, value in meta.items() if value != survivor.meta.get(key)}


def _merge(change: Change, batch: Batch) -> None:
    """The first entry stays, with the proposal's words. Every other wording goes to the archive."""
    losers = [Retirement(other, "merged", survivor.id) for _, (survivor, *others) in batch for other in others]
    placement.retire(change, *losers)
    for proposal, (survivor, *others) in batch:
        meta, reworded = _inherited(survivor, others), proposal.content != survivor.content
        if reworded:
            _, written = change.as_written(survivor)
            former = replace(written, id=digest("former", survivor.id, written.content), meta={})
            placement.archive(change, Retirement(former, "merged", survivor.id))
        if reworded or meta:
            amend(change, survivor, proposal.content if reworded else None, meta)


_ASK_TO_MERGE = Operation("merge", range(2, 201), partial(_ask, "merge"))
MERGE = Step("merge", _merge, _find, operation=_ASK_TO_MERGE, removes_entries=True, editable=True)
REWORD = Step("reword", _merge, operation=Operation("reword", range(1, 2), partial(_ask, "reword")), editable=True)
