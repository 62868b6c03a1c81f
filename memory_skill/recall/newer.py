"""The entries that have to be shown with an earlier one: what outdates it, and its later twins."""

from ..core.entry import Entry
from ..index.queries import View


def may_be_given(entry: Entry) -> bool:
    """Whether an entry may be given unasked. A draft never is."""
    return entry.trusted and entry.state in ("", "conflicted") and not entry.said_in


def newer_than(view: View, entry: Entry) -> Entry | None:
    """The last word on its subject, of those that this caller may be given."""
    newest, seen = None, {entry.id}
    while (newer_id := entry.replaced_by or entry.outdated_by) and newer_id not in seen:
        seen.add(newer_id)
        if not (found := view.find(newer_id)):
            break
        entry, newest = found, found if may_be_given(found) else newest
    return newest


def given_before(view: View, entry: Entry) -> list[Entry]:
    """What an answer shows ahead of an entry, the latest first."""
    newer = newer_than(view, entry)
    later = [*view.later_twins(newer), newer] if newer else []
    return list({each.id: each for each in later + view.later_twins(entry) if each.id != entry.id}.values())
