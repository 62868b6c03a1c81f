"""An entry as a line of injected text, and the later entries that have to come before it."""

from collections.abc import Callable, Sequence
from functools import partial

from ..core.entry import UNKNOWN_AUTHOR, Entry
from ..core.errors import contained
from ..core.vocabulary import GENERIC_TITLES
from ..core.wrappers import quoted
from ..index.queries import View
from ..messages import MARKS, tr, user_language
from ..session import Session
from ..text.dates import with_dates
from ..text.prose import main_language, shorten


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


def is_overturned(view: View, entry: Entry) -> bool:
    """Whether a later entry overturns this one. A note about work on another branch does not yet."""
    return bool(entry.outdated_by) and entry.outdated_by not in view.unmerged


def given_before(view: View, entry: Entry) -> list[Entry]:
    """What an answer shows ahead of an entry, the latest first."""
    newer = newer_than(view, entry)
    later = [*view.later_twins(newer), newer] if newer else []
    return list({each.id: each for each in later + view.later_twins(entry) if each.id != entry.id}.values())


Phrases = Callable[..., str]
"""`tr` in one language. The catalogue takes the messages of calls that are named `say`."""


def phrases_for(session: Session, sample: Sequence[Entry]) -> Phrases:
    """In the language of most entries, unless one is configured."""
    chosen = session.settings.language if sample else user_language()
    return partial(tr, language=main_language(e.content[:200] for e in sample) if chosen == "auto" else chosen)


def topic_of(heading: tuple[str, ...], limit: int = 60) -> str:
    return " > ".join(shorten(title, limit) for title in heading[-2:] if title not in GENERIC_TITLES)


def by_line(author: str, say: Phrases) -> str:
    return say("from the repository, author unknown") if author == UNKNOWN_AUTHOR else say("by {}", author)


def notes_on(entry: Entry, say: Phrases, of_its_file: bool = False) -> list[str]:
    own = [
        say("when: {}", entry.meta["when"]) if "when" in entry.meta else "",
        say("possibly outdated, see {}", entry.outdated_by) if entry.outdated_by else "",
        *(say(MARKS[mark], *values) for mark, *values in entry.marks),
        say("noted by the assistant") if entry.origin == "assistant" and not entry.host else "",
    ]
    place = [by_line(entry.author, say) if entry.author else "", say("global") if entry.scope == "global" else ""]
    place += [say("noted by {}", entry.host)] if entry.host else []
    return list(filter(None, [*([] if of_its_file else own), *place]))


def log_fault(entry: Entry, error: Exception) -> None:
    """Log a fault in presenting an entry, which `doctor` then shows."""
    from ..files.errorlog import log_error

    log_error(f"{entry.path}:{entry.line}", error)


def dated_text(entry: Entry, part: str = "") -> str:
    """Its text or a part of it, with the date after each "yesterday" or "next Friday"."""
    text = part or entry.content
    return contained(partial(with_dates, text, entry.date), text, partial(log_fault, entry))


def bullet(entry: Entry, say: Phrases, limit: int | None = None, dated: bool = True, prefix: str = "") -> str:
    """An entry whole, or as a summary marked with an ellipsis when it is longer than `limit`."""
    text = dated_text(entry)
    if limit is not None and len(text) > limit:
        described = entry.meta.get("description", text)
        lead = text.partition("\n\n")[0]
        summary = f"{described}: {lead}" if described is not text and described != lead else lead
        text = shorten(summary, limit - 1).rstrip("…。.:：") + "…"
    notes = [*notes_on(entry, say), entry.date if dated else "", entry.id]
    body = f"{prefix}{text}".replace("\n\n", "\n").replace("\n", "\n  ")
    return quoted(f"- {body} [{'; '.join(filter(None, notes))}]")
