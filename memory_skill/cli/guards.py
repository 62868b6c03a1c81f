"""The text of the `guards` command."""

from ..messages import counted, named, tr
from ..results import Guard, Guards
from ..text.prose import shorten
from .terminal import style, table


def _guard(guard: Guard) -> str:
    triggers = {"commands": guard.commands, "paths": guard.paths, "contains": guard.contains}
    forbidden = [tr("{}: {}", named(key), tr(", ").join(texts)) for key, texts in triggers.items() if texts]
    forbidden += [tr("may be read")] * guard.readable
    counts = tr("held {}, repeated anyway {}, said again {}", guard.held, guard.repeated, guard.said_again)
    details = (
        [tr("holds this call before it runs, as it meets {}", guard.met)]
        if guard.met
        else [tr("; ").join(forbidden), counts]
    )
    head = f"{style(guard.id, 'cyan')}  {style(named(guard.guard), 'bold')}  {shorten(guard.content, 160)}"
    return "\n".join([head, *(f"  {style(line, 'dim')}" for line in details)])


def guards_text(result: Guards) -> str:
    if "calls" in result:
        if not result.calls:
            return tr("No kept conversation has a call in its host's transcript. Try `memory-skill import HOST`.")
        rows = table([(call.date, call.call) for call in result.would_hold]) + "\n" if result.would_hold else ""
        return rows + tr("It matches {:,} of {}.", result.matching, counted(result.calls, "call"))
    lines = list(map(_guard, result.guards))
    if "recalled" not in result:
        return "\n".join(lines) or tr(
            "There is no guard. `memory-skill store RULE --commands COMMAND --guard once` sets one."
        )
    given = [f"{style(hit.id, 'cyan')}  {shorten(hit.content, 160)}" for hit in result.recalled]
    return "\n".join([*(lines or [tr("No guard holds this call.")]), *([tr("It is given:"), *given] if given else [])])
