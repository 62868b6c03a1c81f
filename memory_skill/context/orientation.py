"""The standing context for a host that asks for it on every turn."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from ..core.injection import CLOSE, OPEN
from ..core.results import Result
from ..index.queries import Catalog
from ..language.prose import quoted
from .brief import build_brief
from .conversations import given_to, set_given
from .identity import identity_texts
from .phrases import bullet, phrases_for
from .reflection import active_topics
from .selection import USABLE

_NEWEST = 20
_SUMMARY_CHARS = 100


def orient(catalog: Catalog, conversation: str, identity: bool, recent: bool, injected: Mapping[Path, int]) -> Result:
    budget, identities = catalog.workspace.settings.budget, identity_texts(catalog)
    if not recent:
        texts = "\n".join(text for path, text in identities if identity and path not in injected)
        fits = texts if len(texts) <= budget else texts[:budget].rpartition("\n")[0] + "\n…"
        return Result(text=f"{OPEN}\n{fits}\n{CLOSE}" if texts else "")
    brief = build_brief(catalog, budget, {**injected, **{path: 0 for path, _ in identities if not identity}})
    newest = catalog.select(
        f"day <= :today AND {USABLE}", f"ORDER BY day DESC, path DESC, line DESC LIMIT {5 * _NEWEST}"
    )
    say = phrases_for(catalog, newest)
    lines = [
        bullet(entry, say, _SUMMARY_CHARS) for entry in newest[:_NEWEST] if entry.id not in {*brief.ids, *brief.shown}
    ]
    lines = [f"## {say('newest')}", *lines] if lines else []
    if topics := active_topics(newest, [])[0] if len(newest) > 5 else []:
        lines.append(quoted(say("topics", ", ".join(str(topic["topic"]) for topic in topics))))
    if conversation:
        set_given(catalog, conversation, given_to(catalog, conversation) | set(brief.shown))
    text = "\n".join([brief.text.removesuffix(f"\n{CLOSE}"), *lines, CLOSE])
    return Result(
        text=text
        if brief.ids or brief.omitted or lines or (identity and any(path not in injected for path, _ in identities))
        else ""
    )
