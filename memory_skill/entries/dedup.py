"""How a new text stands to what is already remembered."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from ..core.entry import GLOBAL, Entry, usual_ids
from ..core.vocabulary import GENERIC_TITLES
from ..search.ranking import Weights
from ..search.recall import rank
from ..session import Session
from ..text import lexicon, sameness, similarity
from ..text.changes import overturns
from ..text.patterns import simplified
from ..text.prose import sentences
from ..text.reach import as_meant, crosses_headings
from ..text.statements import (
    USE_WORDS,
    Statement,
    contests,
    is_limited,
    is_qualified,
    is_unsettled,
    key_terms,
    main_clause,
    rival_values,
    slot_of,
    statement_in,
)
from ..text.support import covers

_CANDIDATES = 20
_SIMILAR_WORDING = 0.72
_SIMILAR_MEANING = 0.75
_MOST_SIMILAR = 5
_SAMPLE = 2000


@dataclass(slots=True)
class Comparison:
    duplicate: Entry | None = None
    replaces: Entry | None = None
    """The one clear target of a change that the text spells out."""
    outdates: list[Entry] = field(default_factory=list)
    """Guesses. They stay visible."""
    drafts: list[Entry] = field(default_factory=list)
    """Those that a confirmed text repeats or overturns."""
    extends: Entry | None = None
    """A list that the text repeats and adds to."""
    similar: list[tuple[Entry, float]] = field(default_factory=list)


class Unsaved:
    """What the change under way has added and replaced. The index does not know of it yet."""

    def __init__(self) -> None:
        self.replaced: set[str] = set()
        self._entries: dict[str, Entry] = {}
        self._holders: defaultdict[object, list[str]] = defaultdict(list)

    @staticmethod
    def _keys(text: str) -> list[object]:
        return [sameness.essence(text), *sorted(key_terms(text[:_SAMPLE]))]

    def add(self, entry: Entry) -> None:
        self._entries[entry.id] = entry
        for key in self._keys(entry.content):
            self._holders[key].append(entry.id)

    def near(self, text: str) -> list[Entry]:
        shared: defaultdict[str, float] = defaultdict(float)
        for holders in filter(None, map(self._holders.get, self._keys(text))):
            for entry_id in holders[-_CANDIDATES:]:
                shared[entry_id] += 1 / len(holders)
        return [self._entries[entry_id] for entry_id, _ in Counter(shared).most_common(_CANDIDATES // 2)]


def nearest(session: Session, text: str, limit: int = _CANDIDATES) -> list[Entry]:
    """Live entries that share words with the text."""
    found, _ = rank(session, text[:_SAMPLE], limit, weights=Weights(1, 0, 0))
    return [entry for entry, _, _ in found if not entry.state]


def paraphrases(session: Session, text: str, private: bool) -> dict[str, float]:
    """Ids that the embedder nominates. This may be slow, so it is done before the lock is taken."""
    if not session.has_embedder:
        return {}
    from ..search.vectors import similarities_to, working_embedder

    embedder = working_embedder(session)
    if embedder is None or (private and embedder.remote):
        return {}
    cosines = similarities_to(session, text, by_sentence=False)
    close = sorted(
        (number for number, cosine in cosines.items() if cosine >= _SIMILAR_MEANING),
        key=lambda number: -cosines[number],
    )
    return {entry.id: cosines[number] for number, entry in session.view.numbered(close[:_MOST_SIMILAR]).items()}


def _states_one_thing(entry: Entry) -> bool:
    """Retiring an entry that says several things would hide those that still hold."""
    rest = (
        simplified(entry.content)
        .casefold()
        .partition(main_clause(entry.content).casefold()[-12:])[2]
        .strip(" ,，.。`*")
    )
    is_reason = not rest or rest.startswith(lexicon.words("REASON_STARTS"))
    return is_reason and len(sentences(entry.content)) == 1 and not entry.pinned


def _affected(change: Statement, text: str, entry: Entry) -> tuple[bool, bool]:
    """Whether a spelt-out change may be about this entry, and whether it clearly is."""
    words = key_terms(main_clause(entry.content))
    if change.old:
        denied = sameness.negated_terms(entry.content)
        if (
            not change.old <= key_terms(entry.content)
            or change.old & denied
            or (change.value and key_terms(change.value) <= words)
        ):
            return False, False
        rest = words - change.old
        on_subject = bool(change.subject) and change.subject <= words | key_terms(" ".join(entry.heading))
        known = statement_in(entry.content)
        states_choice = (
            len(rest) <= 1
            or bool(known and change.old <= key_terms(known.value))
            or any(word in (rest if word.isascii() else entry.content) for word in USE_WORDS)
        )
        chosen = change.old <= words and states_choice and len(rest) <= 6
        # A subject that the entry does not name may be another thing, or another party.
        in_scope = on_subject or not change.subject
        return in_scope or (chosen and rest <= USE_WORDS), chosen and in_scope
    if slot_of(entry.content):
        is_rival = rival_values(text, entry.content)
        return is_rival, is_rival
    known = statement_in(entry.content)
    return bool(known and known.subject == change.subject and " " not in known.value), False


def _disagrees(text: str, entry: Entry) -> bool:
    new, old = slot_of(text), slot_of(entry.content)
    if new and old and new[0] == old[0]:
        is_general = (entry.heading[-1:] or ("",))[0] in GENERIC_TITLES
        return contests(text, entry.content) and (is_general or crosses_headings(text, entry.heading, False))
    return sameness.contradict(text, entry.content) and not is_unsettled(text)


def _extends(text: str, entry: Entry) -> bool:
    return text.startswith(("- ", "* ")) and text.startswith(f"{entry.content}\n") and entry.trusted


def compare(
    session: Session,
    text: str,
    meta: dict[str, str],
    scope: str,
    trusted: bool,
    nominated: dict[str, float],
    unsaved: Unsaved,
) -> Comparison:
    candidates = {entry.id: entry for entry in session.view.many(usual_ids(text, scope)) + unsaved.near(text)}
    candidates |= {entry.id: entry for entry in nearest(session, text) + session.view.many(list(nominated))}
    if slot := slot_of(text):
        candidates |= {entry.id: entry for entry in session.view.with_slot(slot[0])}
    live = [entry for entry in candidates.values() if not entry.state and (entry.scope == GLOBAL or scope != GLOBAL)]
    live = sorted((entry for entry in live if entry.id not in unsaved.replaced), key=lambda entry: entry.scope != scope)
    result, is_draft = Comparison(), "draft" in meta
    if trusted and not is_draft:
        buffers = [entry for entry in live if entry.draft]
        result.drafts = [e for e in buffers if sameness.restates(text, e.content) or covers(text, e.content)]
        result.extends = next((entry for entry in live if entry.scope == scope and _extends(text, entry)), None)
    for entry in live:
        # The owner's text never repeats an untrusted entry, and going back to an outdated value is a change.
        comparable = meta.get("when", "") in ("", entry.meta.get("when")) and (entry.trusted or not trusted)
        comparable = comparable or (is_draft and entry.draft)
        meant = as_meant(entry.content, entry.heading)
        if comparable and sameness.restates(meant, text) and not (entry.outdated_by and slot):
            result.duplicate = entry
            return result
    rivals = (
        [entry for entry in live if entry.scope == scope and entry.meta.get("when", "") == meta.get("when", "")]
        if trusted
        else []
    )
    change = statement_in(text)
    if change and change.changed:
        affected = {entry.id: verdict[1] for entry in rivals if (verdict := _affected(change, text, entry))[0]}
        clear = [candidates[entry_id] for entry_id, is_clear in affected.items() if is_clear]
        if len(clear) == 1 and _states_one_thing(clear[0]) and not (is_draft or clear[0].draft or is_qualified(text)):
            result.replaces = None if is_limited(text, clear[0].content) else clear[0]
        marked = set(affected)
    else:
        marked = {entry.id for entry in rivals if _disagrees(text, entry)}
    result.outdates = [
        entry
        for entry in rivals
        if entry is not result.replaces and (entry.id in marked or overturns(text, entry.content))
    ][:3]
    if not is_draft:  # a shared entry must not name a draft
        result.drafts += [entry for entry in result.outdates if entry.draft and entry not in result.drafts]
        result.outdates, live = ([e for e in entries if not e.draft] for entries in (result.outdates, live))
    for entry in live:
        wording = similarity.spelling(text[:_SAMPLE], entry.content[:_SAMPLE])
        if entry is not result.replaces and (
            wording >= _SIMILAR_WORDING or entry.id in nominated or entry in result.outdates
        ):
            result.similar.append((entry, max(wording, nominated.get(entry.id, 0))))
    result.similar = sorted(result.similar, key=lambda item: (item[0] not in result.outdates, -item[1]))[:_MOST_SIMILAR]
    return result
