"""The one check that keeps an agent's tools from setting, changing or lifting a guard that always holds."""

from collections.abc import Iterable, Sequence

from .core.entry import Entry, digest
from .core.errors import InvalidInput
from .core.guard_names import ALWAYS, GUARD_KEYS
from .files.buffer import Buffer
from .files.encoding import decode, split_lines
from .files.parser import Document
from .index.queries import View
from .messages import tr


def signature(entry: Entry) -> str:
    """A checksum of all that decides what a guard holds, and what the agent is then told."""
    return digest(entry.content, *(entry.meta.get(key, "") for key in (*GUARD_KEYS, "expires", "origin", "when")))


def _entries(buffer: Buffer, data: bytes | None) -> list[Entry]:
    return Document(str(buffer.path), buffer.scope, split_lines(decode(data or b"")), buffer.subfolder).entries


def _standing(entries: Iterable[Entry]) -> set[tuple[str, str]]:
    return {
        (entry.id, entry.scope + signature(entry)) for entry in entries if entry.guard == ALWAYS and not entry.state
    }


def _overturned(entries: Iterable[Entry]) -> set[str]:
    labels = (label for entry in entries for key in ("supersedes", "outdates") for label in entry.labels(key))
    return {label.partition("@")[0] for label in labels}


def require_untouched(view: View, changed: Sequence[Buffer]) -> None:
    """Raise unless a change leaves such guards as they are. It may move or copy one."""
    known, files = _standing(view.guards()), [buffer for buffer in changed if buffer.path.suffix == ".md"]
    if not (known or any(ALWAYS in buffer.text for buffer in files)):
        return
    before = [entry for buffer in files for entry in _entries(buffer, buffer.original)]
    after = [entry for buffer in files for entry in _entries(buffer, buffer.data)]
    ids = {key for key, _ in (_standing(before) & known) - _standing(after)}
    ids |= {key for key, _ in known} & _overturned(after) - _overturned(before)
    if ids:
        message = tr(
            "{} always holds, and only the user can change that. They can run `memory-skill update {} --guard none`.",
            *[min(ids)] * 2,
        )
        raise InvalidInput(message)
    if _standing(after) - _standing(before) - known:
        raise InvalidInput(
            tr("Only the user can set a guard that always holds. Use `once`, or ask them to run the command.")
        )
