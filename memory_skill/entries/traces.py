"""Where else an entry stands in the memory files: its copies, what was merged into it, and what quotes it."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress

from ..change import Change
from ..core.entry import PROJECT, Entry, digest
from ..core.errors import Conflict
from ..core.vocabulary import ROLLING_CHECKPOINT
from ..exit_check import Quotations
from ..files.buffer import Buffer
from ..files.encoding import split_lines
from ..index.queries import View
from ..messages import SPEAKERS, tr
from ..text import lexicon
from ..text.sameness import essence
from ..text.terms import Subjects


class Mentions:
    """Finds some entries in a conversation, which has them in other words."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self._quotations = Quotations(entries)
        self._subjects = Subjects(entry.content for entry in entries)

    def found_in(self, text: str) -> bool:
        return self._quotations.found_in(text) or self._subjects.found_in(text)


def fingerprint(text: str) -> str:
    """Recognises a restatement of purged words without keeping them."""
    return digest("purged", *essence(text), length=6)


def copies_of(view: View, entry: Entry) -> list[Entry]:
    """A line in another space counts only if it has the same words: anyone can write an id there."""
    copies = [copy for copy in view.copies(entry.id) if copy.scope == entry.scope or copy.content == entry.content]
    twins = [twin for twin in view.merged_into(entry.id) if twin.scope == entry.scope]
    return copies + [copy for twin in twins for copy in view.copies(twin.id) if copy.scope == entry.scope]


def _pin_twins(buffer: Buffer, leaving: set[str]) -> None:
    """Equal lines of one file are told apart by counting, so one that stays would inherit the id of one that goes."""
    texts = {entry.content for entry_id in leaving for entry in buffer.find(entry_id) if "id" not in entry.meta}
    twins = [entry for entry in buffer.document.entries if entry.content in texts and "id" not in entry.meta]
    for twin in reversed(twins if any(twin.id not in leaving for twin in twins) else []):
        buffer.rewrite(twin, twin.content, twin.meta)


def remove_lines(change: Change, entries: Sequence[Entry]) -> list[Entry]:
    """Take every line with these ids out of these entries' files. Returns them as they were written."""
    ids: defaultdict[str, set[str]] = defaultdict(set)
    for entry in entries:
        ids[entry.path].add(entry.id)
    removed = []
    for path, wanted in ids.items():
        buffer = change.buffer(path)
        leaving = {line.id for entry_id in wanted for line in buffer.find(entry_id)}  # it may be a former id
        _pin_twins(buffer, leaving)
        removed += (found := [line for entry_id in sorted(leaving) for line in buffer.find(entry_id)])
        buffer.remove(*found)
    return removed


def scrub_quotations(change: Change, entries: Sequence[Entry], mark: str, keep_members: bool) -> None:
    """In digests and checkpoints. With `keep_members` a checkpoint still lists the ids."""
    quotations, workspace = Quotations(entries), change.workspace
    for space in map(workspace.space, {PROJECT, *(entry.scope for entry in entries)}):
        paths = [*space.archive.glob("*/DIGEST.md"), *space.folder.glob("checkpoints/*.md")]
        for path in paths + ([] if keep_members else list(space.private.glob("checkpoints/*.md"))):
            with suppress(Conflict):  # `check` names a file that cannot be written
                buffer = change.buffer(path)
                text = quotations.scrubbed(buffer.text, mark, keep_members and path.name != "DIGEST.md")
                buffer.set_lines(split_lines(text) if buffer.exists else None)


def scrub_rolling_checkpoint(change: Change, goes: Callable[[str], bool]) -> None:
    """It holds the last turns of a conversation. An exchange goes with its reply."""
    user, assistant = (
        "|".join(tr(SPEAKERS[role], language=code) for code in lexicon.CODES) for role in ("user", "assistant")
    )
    for path in change.workspace.project.private.glob(f"checkpoints/{ROLLING_CHECKPOINT}-*.md"):
        with suppress(Conflict):
            buffer = change.buffer(path)
            text = re.sub(
                rf"(?m)^- (?:{user}|{assistant}).*\n(?:- (?:{assistant}).*\n)*",
                lambda exchange: "" if goes(exchange[0]) else exchange[0],
                buffer.text,
            )
            if text != buffer.text:
                buffer.set_lines(split_lines(text) if "\n- " in text else None)
