"""The fixed words of injected text, in each language."""

from __future__ import annotations

from collections.abc import Sequence

from ..core.entry import Entry
from ..core.vocabulary import GENERIC_TITLES
from ..index.queries import Catalog
from ..language import lexicon
from ..language.prose import main_language, quoted, shorten


class Phrases:
    def __init__(self, lang: str) -> None:
        self.language = lang

    def __call__(self, key: str, *values: object) -> str:
        return lexicon.message(self.language, key, *values)


def phrases_for(catalog: Catalog, sample: Sequence[Entry]) -> Phrases:
    """In the language of most entries, unless one is configured."""
    chosen = catalog.workspace.settings.language
    if chosen == "auto":
        chosen = main_language(entry.content[:200] for entry in sample)
    return Phrases(chosen)


def topic_of(heading: tuple[str, ...], limit: int = 60) -> str:
    return " > ".join(shorten(title, limit) for title in heading[-2:] if title not in GENERIC_TITLES)


def bullet(entry: Entry, say: Phrases, limit: int | None = None, dated: bool = True, prefix: str = "") -> str:
    """An entry whole, or as a summary marked with an ellipsis when it is longer than `limit`."""
    text = entry.content
    if limit is not None and len(text) > limit:
        described = entry.meta.get("description", text)
        lead = text.partition("\n\n")[0]
        text = (
            shorten(f"{described}: {lead}" if described is not text and described != lead else lead, limit - 1).rstrip(
                "…。.:："
            )
            + "…"
        )
    notes = [
        say("when", entry.meta["when"]) if "when" in entry.meta else "",
        say("outdated", entry.outdated_by) if entry.outdated_by else "",
        say("assistant") if entry.origin == "assistant" else "",
        say("global") if entry.scope == "global" else "",
        entry.date if dated else "",
        entry.id,
    ]
    body = f"{prefix}{text}".replace("\n\n", "\n").replace("\n", "\n  ")
    return quoted(f"- {body} [{'; '.join(filter(None, notes))}]")
