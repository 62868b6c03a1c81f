"""What was said or done after a turn. A turn that is read late never overturns that."""

from functools import cached_property

from ..conversations.turns import Turn
from ..core.entry import Entry
from ..entries.traces import fingerprint
from ..files.journal import Journal
from ..files.removals import PURGED, removed_ids
from ..results import Json
from ..session import Session
from ..text.sameness import Known, restates
from ..text.similarity import spelling
from .checks import overlap

SOURCE = "source"
"""The kind of record that has, for an entry's id, the last `turn` that stated it, its `stamp`, and the `quote`."""
_BY_A_PERSON = ("update", "forget", "review", "undo")
_NEARLY_THE_SAME = 0.8


def is_much_like(text: str, entry: Entry) -> bool:
    return spelling(text[:2000], entry.content[:2000]) >= _NEARLY_THE_SAME or restates(entry.content, text)


class Precedence:
    """Answers for turns that were said at or after `since`, a stamp."""

    def __init__(self, session: Session, since: float) -> None:
        self._session, self._view, self._since = session, session.view, since

    @cached_property
    def _sources(self) -> dict[str, Json]:
        return self._session.workspace.database.all(SOURCE)

    @cached_property
    def _changes(self) -> dict[tuple[str, str], float]:
        """When each action last changed each entry, by action and id."""
        found: dict[tuple[str, str], float] = {}
        for _, record in Journal(self._session.workspace.state / "journal").newest_first():
            stamp = record.get("stamp", 0) / 1e9
            if stamp < self._since:
                break
            for entry_id in record["ids"]:
                found.setdefault((record["action"], entry_id), stamp)
        return found

    def _was_changed(self, entry_id: str, turn: Turn, actions: tuple[str, ...] = _BY_A_PERSON) -> bool:
        return any(self._changes.get((action, entry_id), 0) > turn.stamp for action in actions)

    def is_later(self, entry: Entry, turn: Turn) -> bool:
        """Whether the user said or edited an entry after a turn."""
        if self._was_changed(entry.id, turn):
            return True
        if entry.origin == "assistant":
            return False
        if entry.id in self._sources:
            return self.was_said_since(entry.id, turn)
        return (entry.date or "") > turn.day or self._was_changed(entry.id, turn, ("store",))

    def was_said_since(self, entry_id: str, turn: Turn) -> bool:
        """Whether a later turn than this one stated an entry."""
        return bool(entry_id in self._sources and self._sources[entry_id]["stamp"] > turn.stamp)

    def later_twin(self, text: str, turn: Turn, near: list[Entry]) -> Entry | None:
        """An entry from after the turn that differs from the text in little, such as one value."""
        twins = (entry for entry in near if is_much_like(text, entry) and not restates(entry.content, text))
        return next((entry for entry in twins if not entry.draft and self.is_later(entry, turn)), None)

    def stated_by(self, turn: Turn, quote: str) -> list[str]:
        """The ids of the entries that came of the same words of a turn."""
        sources = self._sources.items()
        return [key for key, source in sources if source["turn"] == turn.id and overlap(source["quote"], quote)]

    def is_untouched(self, entry_id: str, turn: Turn) -> bool:
        """Whether an entry that came of a turn still stands as it was written."""
        entry = self._view.find(entry_id)
        if entry is None or entry.state or self._was_changed(entry_id, turn):
            return False
        return entry.written_by_product or entry.meta.get("turn") != turn.id

    @cached_property
    def _purged(self) -> set[str]:
        workspace = self._session.workspace
        return set().union(*(removed_ids(workspace.state_of(space.scope), PURGED) for space in workspace.spaces))

    @cached_property
    def _forgotten(self) -> list[Entry]:
        return self._view.forgotten()

    @cached_property
    def _forgotten_texts(self) -> Known:
        return Known(entry.content for entry in self._forgotten)

    def was_forgotten(self, text: str, turn: Turn) -> bool:
        """Whether the user removed this after the turn. For a turn that was not just said, any removal counts."""
        if any(self._was_changed(entry.id, turn) and is_much_like(text, entry) for entry in self._forgotten):
            return True
        if turn.fresh or not (fingerprint(text) in self._purged or self._forgotten_texts.restated_by(text)):
            return False
        return all(entry.state for entry in self._view.with_text(text))
