"""How a new text stands to what is already remembered."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from ..core.entry import GLOBAL, Entry, usual_ids
from ..search.ranking import Weights
from ..search.recall import rank
from ..session import Session
from ..text import sameness, similarity
from ..text.structure import as_meant
from ..text.terms import key_terms

_CANDIDATES = 20
_SIMILAR_WORDING = 0.72
_SIMILAR_MEANING = 0.75
_MOST_SIMILAR = 5
_SAMPLE = 2000


@dataclass(slots=True, eq=False, repr=False)
class Comparison:
    duplicate: Entry | None = None
    drafts: list[Entry] = field(default_factory=list)
    """The drafts that a confirmed text repeats."""
    extends: Entry | None = None
    """A list that the text repeats and adds to."""
    twins: list[Entry] = field(default_factory=list)
    """The entries that have nearly its words, but are other statements."""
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
    """The cosine by id of the entries that an embedder finds close. It may be slow, so call it outside the lock."""
    if not session.has_embedder:
        return {}
    from ..search.vectors import similarities_to, working_embedder

    embedder = working_embedder(session)
    if embedder is None or (private and embedder.remote):
        return {}
    cosines = similarities_to(session, text, by_sentence=False)
    close = [number for number, cosine in Counter(cosines).most_common(_MOST_SIMILAR) if cosine >= _SIMILAR_MEANING]
    return {entry.id: cosines[number] for number, entry in session.view.numbered(close).items()}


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
    """Find what the text repeats, extends or resembles. Nothing here decides that it overturns an entry."""
    candidates = {entry.id: entry for entry in session.view.many(usual_ids(text, scope)) + unsaved.near(text)}
    candidates |= {entry.id: entry for entry in nearest(session, text) + session.view.many(list(nominated))}
    live = [entry for entry in candidates.values() if not entry.state and (entry.scope == GLOBAL or scope != GLOBAL)]
    live = sorted((entry for entry in live if entry.id not in unsaved.replaced), key=lambda entry: entry.scope != scope)
    result, is_draft = Comparison(), "draft" in meta
    same = [entry for entry in live if sameness.restates(as_meant(entry.content, entry.heading), text)]
    if trusted and not is_draft:
        result.drafts = [entry for entry in same if entry.draft]
        result.extends = next((entry for entry in live if entry.scope == scope and _extends(text, entry)), None)
    for entry in same:
        # The owner's text never repeats an untrusted entry.
        is_comparable = meta.get("when", "") in ("", entry.meta.get("when")) and (entry.trusted or not trusted)
        if is_comparable or (is_draft and entry.draft):
            result.duplicate = entry
            break
    others = [entry for entry in live if entry is not result.duplicate and (is_draft or not entry.draft)]
    words = set(similarity.words_of(text))
    result.twins = [
        e for e in others if e not in same and similarity.are_alike(words, set(similarity.words_of(e.content)))
    ]
    for entry in others:
        wording = similarity.spelling(text[:_SAMPLE], entry.content[:_SAMPLE])
        if wording >= _SIMILAR_WORDING or entry.id in nominated or entry in result.twins:
            result.similar.append((entry, max(wording, nominated.get(entry.id, 0))))
    result.similar = sorted(result.similar, key=lambda item: -item[1])[:_MOST_SIMILAR]
    return result
