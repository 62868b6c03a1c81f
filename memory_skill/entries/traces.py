"""Where else an entry stands in the memory files: its copies, what was merged into it, and what quotes it."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from ..change import Change
from ..core.entry import PROJECT, Entry, digest
from ..core.errors import Conflict
from ..exit_check import Quotations
from ..index.queries import View
from ..language.sameness import essence
from ..markdown.encoding import split_lines


def fingerprint(text: str) -> str:
    """Recognises a restatement of purged words without keeping them."""
    return digest("purged", *essence(text), length=6)


def copies_of(view: View, entry: Entry) -> list[Entry]:
    """A line in another space counts only if it has the same words: anyone can write an id there."""
    copies = [copy for copy in view.copies(entry.id) if copy.scope == entry.scope or copy.content == entry.content]
    twins = [twin for twin in view.merged_into(entry.id) if twin.scope == entry.scope]
    return copies + [copy for twin in twins for copy in view.copies(twin.id) if copy.scope == entry.scope]


def remove_lines(change: Change, entries: Sequence[Entry]) -> list[Entry]:
    """Take every line with these ids out of these entries' files. Returns them as they were written."""
    ids: defaultdict[str, set[str]] = defaultdict(set)
    for entry in entries:
        ids[entry.path].add(entry.id)
    removed = []
    for path, wanted in ids.items():
        draft = change.draft(path)
        removed += (found := [line for entry_id in sorted(wanted) for line in draft.find(entry_id)])
        draft.remove(*found)
    return removed


def scrub_quotations(change: Change, entries: Sequence[Entry], mark: str, keep_members: bool) -> None:
    """In digests and checkpoints. With `keep_members` a checkpoint still lists the ids."""
    quotations, workspace = Quotations(entries), change.workspace
    for space in map(workspace.space, {PROJECT, *(entry.scope for entry in entries)}):
        paths = [*space.archive.glob("*/DIGEST.md"), *space.folder.glob("checkpoints/*.md")]
        for path in paths + ([] if keep_members else list(space.private.glob("checkpoints/*.md"))):
            with suppress(Conflict):  # `check` names a file that cannot be written
                draft = change.draft(path)
                text = quotations.scrubbed(draft.text, mark, keep_members and path.name != "DIGEST.md")
                draft.set_lines(split_lines(text))
