"""Results as text for a person."""

from __future__ import annotations

from collections.abc import Callable

from ..core.results import Json
from ..core.vocabulary import GENERIC_TITLES
from ..language.prose import counted, shorten
from .terminal import coloured_diff, style, table

Renderer = Callable[[Json, Json], str]


def _hit(hit: Json, values: Json) -> str:
    status = (
        ""
        if hit["status"] == "active"
        else " ".join(
            filter(
                None,
                [
                    hit["status"].replace("outdated", "possibly outdated"),
                    hit["replaced_by"] and f"by {hit['replaced_by']}",
                ],
            )
        )
    )
    flags = [status, f"untrusted ({hit['origin']})" if hit["origin"] in ("tool", "group") else ""]
    facts = [
        hit["date"],
        hit["type"] if hit["type"] != "fact" else "",
        hit["heading"],
        f"{values['display'](hit['path'])}:{hit['line']}",
    ]
    lines = [
        "  ".join(
            filter(
                None,
                [
                    style(hit["id"], "cyan"),
                    *(style(f"[{flag}]", "yellow") for flag in flags if flag),
                    style("  ".join(filter(None, facts)), "dim"),
                ],
            )
        )
    ]
    lines += [f"  {line}" for line in hit["content"].split("\n")] + (
        [f"  when: {hit['condition']}"] if hit["condition"] else []
    )
    if why := hit["explain"]:
        words = " ".join(f"{term}={value}" for term, value in why["terms"].items())
        lines.append(
            style(
                f"  score {hit['score']}:"
                f" {', '.join(f'{name} {value}' for name, value in why.items() if name != 'terms')}; words:"
                f" {words or 'none'}",
                "dim",
            )
        )
    return "\n".join(lines)


def _hits(result: Json, values: Json) -> str:
    return (
        "\n\n".join(_hit(hit, values) for hit in result["hits"])
        or "Nothing matches. Try other words, or `memory-skill list`."
    )


def _outcome(outcome: Json, values: Json) -> str:
    place = f"in {values['display'](outcome['path'])}" if outcome["path"] else ""
    head = " ".join(
        filter(
            None,
            [style(outcome["status"], "green" if outcome["status"] == "stored" else "yellow"), outcome["id"], place],
        )
    )
    lines = [f"{head}: {outcome['reason']}" if outcome["reason"] else head]
    lines += [f"  {outcome['content']}"] if outcome["content"] and outcome["content"] != values.get("content") else []
    lines += [
        f"  {'possibly outdated now' if hit['status'] == 'outdated' else 'similar'}: {hit['id']} {hit['content']}"
        for hit in outcome["similar"]
    ]
    if outcome["suggest_promotion"]:
        lines.append(f"  This may hold in other projects too: memory-skill promote {outcome['id']}")
    return "\n".join(lines)


def _fetched(result: Json, values: Json) -> str:
    details = [
        f"{key}: {', '.join(result[key]) if isinstance(result[key], list) else result[key]}"
        for key in ("importance", "origin", "agent", "tags", "keywords", "expires", "pinned", "repeats", "artifacts")
        if result[key]
    ]
    lines = [
        _hit(result, values),
        style(f"  {'; '.join(details)}", "dim"),
        *(f"  {edge['from']} {edge['type']} {edge['to']} ({edge['strength']:g})" for edge in result["relations"]),
    ]
    return "\n".join(
        [*lines, "", result["section"]]
        if result["section"].count("\n- ") + result["section"].startswith("- ") > 1
        else lines
    )


def _listed(hit: Json) -> tuple[str, ...]:
    title = hit["heading"].rpartition(" > ")[2]
    # A long heading would push the entry itself off the line.
    topic = "" if title in GENERIC_TITLES else f"{shorten(title, 24 if title.isascii() else 12)}: "
    kind = hit["type"] if hit["status"] == "active" else hit["status"]
    return hit["id"], hit["date"] or "-", kind, topic + hit["content"]


def _listing(result: Json, values: Json) -> str:
    rows = [_listed(hit) for hit in result["entries"]]
    shown = (values["offset"] or 0) + len(rows)
    more = f"\n{shown} of {result['total']}; --offset {shown} gives the next page." if result["has_more"] else ""
    return table(rows, ("id", "date", "type", "content")) + more if rows else "No entries."


def _check(result: Json, values: Json) -> str:
    lines = [
        f"{values['display'](problem['path'])}:{problem['line']}: {problem['message']}"
        for problem in result["problems"]
    ]
    return "\n".join(lines) or f"No problems in {counted(result['entries'], 'entry')}."


def _stats(result: Json, values: Json) -> str:
    rows = [
        ("entries", f"{result['entries']:,}, and {result['history']:,} kept as history"),
        ("types", ", ".join(f"{name} {number}" for name, number in result["types"].items()) or "-"),
        ("dates", f"{result['first_date']} to {result['last_date']}" if result["first_date"] else "-"),
        ("relations", result["relations"]),
    ]
    for space in result.get("spaces", ()):
        rows.append(
            (
                space["scope"],
                f"{counted(space['entries'], 'entry')} in {counted(space['files'], 'file')};"
                f" MEMORY.md uses {space['long_term_chars']:,} of {space['long_term_budget']:,} characters",
            )
        )
    if "queued" in result:
        rows.append(
            (
                "waiting",
                f"{counted(result['proposals'], 'proposal')}, {counted(result['queued'], 'queued turn')},"
                f" {counted(result['problems'], 'problem')}",
            )
        )
    return table(rows)


def proposal_text(proposal: Json, with_diff: bool) -> str:
    head = (
        f"{style(proposal['id'], 'cyan')}  {style(proposal['kind'], 'bold')} "
        f" {shorten(proposal['content'], 160)}\n  {style(proposal['reason'], 'dim')}"
    )
    return f"{head}\n{coloured_diff(proposal['diff'])}\n" if with_diff else head


def _skipped(result: Json) -> list[str]:
    return [f"Skipped {item['kind']} {item['id']}: {item['reason']}" for item in result.get("skipped", ())]


def _plan(result: Json, values: Json) -> str:
    if "candidates" in result:
        import json

        return f"{result['instructions']}\n{json.dumps(result['candidates'], ensure_ascii=False, indent=1)}"
    lines = [proposal_text(proposal, False) for proposal in result["proposals"]] + _skipped(result)
    if not lines:
        return "Nothing to propose."
    ready = len(result["proposals"]) - result["waiting"]
    lines += ["", coloured_diff(result["diff"])] if result.get("diff") and not result["applied"] else []
    if result["applied"] and ready:
        lines += ["", f"Applied {counted(ready, 'step')}. `memory-skill undo` reverses that."]
    elif result.get("branch"):
        lines += ["", f"Committed to the branch {result['branch']}. Your files are unchanged."]
    elif ready:
        lines += ["", f"Dry run: nothing changed. `memory-skill compact --apply` carries out {counted(ready, 'step')}."]
    return "\n".join(
        lines
        + ([f"Waiting for your decision: {result['waiting']}. Run `memory-skill review`."] if result["waiting"] else [])
    )


def _review(result: Json, values: Json) -> str:
    if result["action"] != "list":
        return "\n".join(
            [
                *_skipped(result),
                f"{result['action'].capitalize()}ed {counted(len(result['proposals']), 'proposal')};"
                f" {result['waiting']} waiting.",
            ]
        )
    shown = [proposal_text(proposal, True) for proposal in result["proposals"]]
    return "\n".join(
        [
            *shown,
            *_skipped(result),
            "Decide with `memory-skill review accept ID`, `reject ID` or `--all`."
            if shown
            else "Nothing waits for review.",
        ]
    )


def _history(result: Json, values: Json) -> str:
    rows = []
    for change in result["changes"]:
        rows += [
            (change["id"], change["time"][:16].replace("T", " "), "(undone) " * change["undone"] + change["summary"]),
            *(("", "", line) for line in change.get("lines", ())),
        ]
    rows += [
        (commit["commit"], commit["time"][:16].replace("T", " "), f"{commit['subject']} ({commit['author']})")
        for commit in result.get("commits", ())
    ]
    if "id" not in result:
        return table(rows, ("change", "time", "what")) if rows else "No changes yet."
    facts = [
        f"{key.replace('_', ' ')}: {', '.join(result[key]) if isinstance(result[key], list) else result[key]}"
        for key in ("status", "places", "seen_again", "supersedes", "replaced_by")
        if result[key]
    ]
    return "\n".join([f"{result['id']}  {result['content'] or ''}", *(f"  {fact}" for fact in facts), table(rows)])


def _explored(result: Json, values: Json) -> str:
    from .diagrams import mermaid, tree

    return (mermaid if values["mermaid"] else tree)(result)


def _reflection(result: Json, values: Json) -> str:
    lines = [
        style(f"{result['start_date']} to {result['end_date']}: {counted(result['total'], 'entry')}", "bold"),
        *filter(None, [result["narrative"]]),
    ]
    topics = ", ".join(f"{topic['topic']} ({topic['count']}, {topic['trend']})" for topic in result["topics"])
    summaries = (
        ("Topics", topics),
        ("Faded", ", ".join(result["faded_topics"])),
        ("Types", ", ".join(f"{name} {n}" for name, n in result["types"].items())),
    )
    lines += [f"{title}: {text}" for title, text in summaries if text]
    pairs = [entry for pair in result["contradictions"] for entry in pair.values()]
    for title, entries in (
        ("Top memories", result["top_memories"]),
        ("Contradictions", pairs),
        ("Superseded", result["superseded"]),
        ("Open tasks", result["open_tasks"]),
    ):
        lines += (
            ["", style(title, "bold"), table([(entry["id"], entry["content"]) for entry in entries])] if entries else []
        )
    return "\n".join(lines)


def _restored(result: Json, values: Json) -> str:
    gone = [f"No longer there: {', '.join(result['missing'])}"] if result["missing"] else []
    return "\n\n".join(
        filter(
            None,
            [
                style(f"{result['name']}  {result['saved']}", "bold"),
                result["description"],
                *(_hit(hit, values) for hit in result["memories"]),
                *gone,
            ],
        )
    )


def _synced(result: Json, values: Json) -> str:
    clashes = "".join(
        f"\nBoth sides changed {name}; both versions are kept. `memory-skill check` shows where."
        for name in result["conflicts"]
    )
    return (
        f"Pulled {counted(len(result['pulled']), 'file')} and pushed {len(result['pushed'])} ({result['branch']}"
        f" at {result['remote']}).{clashes}"
    )


def _rows(key: str, *columns: str) -> Renderer:
    return lambda result, _: (
        table([[item[column] or "-" for column in columns] for item in result[key]], columns)
        if result[key]
        else f"No {key.replace('contexts', 'checkpoints')}."
    )


def _sentence(template: str) -> Renderer:
    return lambda result, _: template.format(**result)


_RENDERERS: dict[str, Renderer] = {
    "store": _outcome,
    "capture": lambda result, values: (
        "\n".join(_outcome(outcome, values) for outcome in result["outcomes"]) or "Nothing to do."
    ),
    "recall": _hits,
    "search": _hits,
    "fetch": _fetched,
    "list": _listing,
    "update": _hit,
    "forget": _sentence("{id}: {message}"),
    "compact": _plan,
    "promote": _plan,
    "review": _review,
    "undo": _sentence("Undid change {id}: {summary}"),
    "history": _history,
    "sync": _synced,
    "import": lambda result, _: (
        f"{'Would import' if result['dry_run'] else 'Imported'} {counted(result['imported'], 'entry')};"
        f" {result['duplicates']:,} already known."
    ),
    "check": _check,
    "stats": _stats,
    "projects": lambda result, _: table(
        [
            (project["name"], "missing" if project["missing"] else project["layout"] or "empty", project["path"])
            for project in result["projects"]
        ],
        ("name", "memory", "path"),
    ),
    "report": _sentence("Wrote {path}"),
    "connect": _sentence("{from} {type} {to} ({strength:g})"),
    "disconnect": _sentence("Disconnected {from} from {to}."),
    "explore": _explored,
    "reflect": _reflection,
    "context save": lambda result, _: f"Saved {result['name']!r} with {counted(len(result['memory_ids']), 'memory')}.",
    "context restore": _restored,
    "context list": lambda result, values: _rows(
        "contexts", "id", "saved", "memories", "name", *["description"] * bool(values["include_descriptions"])
    )(result, values),
    "artifact save": _sentence("Saved {path} ({size:,} bytes)."),
    "artifact retrieve": _sentence(""),
    "artifact delete": _sentence("Deleted {path}. `memory-skill undo` brings it back."),
    "artifact list": _rows("artifacts", "size", "content_type", "path"),
    "index": lambda result, _: (
        f"Indexed {counted(result['entries'], 'entry')}"
        + ("." if result["vectors"] is None else f", {result['vectors']:,} with vectors.")
    ),
}


def render(name: str, result: Json, values: Json) -> str:
    return _RENDERERS[name](result, values) if name in _RENDERERS else str(result.get("text", ""))
