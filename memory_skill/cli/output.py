"""Results as text for a person."""

import json
from collections.abc import Mapping, Sequence
from itertools import groupby

from ..core import results
from ..core.results import Hit, Json, Outcome, Proposal
from ..core.vocabulary import GENERIC_TITLES, UNTRUSTED_ORIGINS
from ..language.prose import counted, shorten
from ..memory import Memory
from .terminal import coloured_diff, style, table

_MOST_SYNCED = 20
_MOMENTS = {"prompt": "on a prompt", "call": "before a tool call", "error": "after an error"}
_TO_CORRECT = """To correct this:
  memory-skill update ID "new text"          reword it; --paths and --commands name the calls that it is for
  memory-skill forget ID                     remove it
  memory-skill config recall_threshold 0.7   a higher value gives less on prompts and after errors"""


def _joined(separator: str, *parts: str | None) -> str:
    return separator.join(filter(None, parts))


def _facts(result: Mapping[str, object], *keys: str) -> list[str]:
    texts = {key: ", ".join(value) if isinstance(value := result[key], list) else value for key in keys}
    return [f"{key.replace('_', ' ')}: {text}" for key, text in texts.items() if text]


def _columns(items: Sequence[Json], noun: str, *columns: str) -> str:
    return table([[item[column] or "-" for column in columns] for item in items], columns) if items else f"No {noun}."


def _occasion(injection: Json) -> str:
    moment = _MOMENTS.get(injection["moment"], injection["moment"])
    return _joined(", for: ", f"{injection['time']} {moment}", injection["why"])


def _injections(items: Sequence[results.Injection], memory: Memory) -> str:
    blocks = []
    for item in items:
        status = "" if item.status == "active" else style(f"[{item.status}]", "yellow")
        place = style(f"{memory.display(item.path)}:{item.line}", "dim")
        head = _joined("  ", style(item.id, "cyan"), status, place)
        blocks.append(f"{head}\n  {shorten(item.content, 300)}\n  {style(_occasion(item), 'dim')}")
    return "\n\n".join([*blocks, _TO_CORRECT]) if blocks else "Nothing was injected lately."


def _hit(hit: Hit | results.Updated, memory: Memory) -> str:
    status = {"active": "", "outdated": "possibly outdated"}.get(hit.status, hit.status)
    flags = [
        status and _joined(" by ", status, hit.replaced_by),
        "unconfirmed draft" if hit.draft else "",
        f"untrusted ({hit.origin})" if hit.origin in UNTRUSTED_ORIGINS else "",
        *hit.warnings,
    ]
    place = f"{memory.display(hit.path)}:{hit.line}"
    facts = style(
        _joined(
            "  ",
            hit.date,
            hit.author and f"by {hit.author}",
            "" if hit.type == "fact" else hit.type,
            hit.heading,
            place,
        ),
        "dim",
    )
    lines = [_joined("  ", style(hit.id, "cyan"), *(style(f"[{flag}]", "yellow") for flag in flags if flag), facts)]
    lines += [f"  {line}" for line in hit.content.split("\n")]
    lines += [f"  when: {hit.condition}"] if hit.condition else []
    if hit.explain and "terms" in hit.explain:
        words = " ".join(f"{term}={value}" for term, value in hit.explain["terms"].items())
        parts = ", ".join(f"{name} {value}" for name, value in hit.explain.items() if name not in ("terms", "injected"))
        lines.append(style(f"  score {hit.score}: {parts}; words: {words or 'none'}", "dim"))
    if hit.explain and "injected" in hit.explain:
        lines.append(style(f"  last injected {_occasion(hit.explain['injected'])}", "dim"))
    return "\n".join(lines)


def _outcome(outcome: Outcome, given: str | None, memory: Memory) -> str:
    status = style(outcome.status, "green" if outcome.status == "stored" else "yellow")
    head = _joined(" ", status, outcome.id, outcome.path and f"in {memory.display(outcome.path)}")
    lines = [_joined(": ", head, outcome.reason)]
    lines += [f"  {outcome.content}"] if outcome.content and outcome.content != given else []
    for hit in outcome.similar:
        lines.append(f"  {'possibly outdated now' if hit.status == 'outdated' else 'similar'}: {hit.id} {hit.content}")
    if outcome.suggest_promotion:
        lines.append(f"  This may hold in other projects too: memory-skill promote {outcome.id}")
    return "\n".join(lines)


def _fetched(result: results.Fetched, memory: Memory) -> str:
    keys = "importance origin agent tags keywords paths commands expires pinned repeats artifacts turn".split()
    if result.status == "quotation":
        return result.section
    lines = [_hit(result, memory), style(f"  {'; '.join(_facts(result, *keys))}", "dim")]
    lines += [f"  {_edge(edge)}" for edge in result.relations]
    has_neighbours = f"\n{result.section}".count("\n- ") > 1
    return "\n".join([*lines, "", result.section] if has_neighbours else lines)


def _edge(edge: results.Edge) -> str:
    return f"{edge.from_} {edge.type} {edge.to} ({edge.strength:g})"


def _page(page: results.EntryPage, offset: int) -> str:
    rows = []
    for hit in page.entries:
        title = hit.heading.rpartition(" > ")[2]
        kind = hit.status if hit.status != "active" else "draft" if hit.draft else hit.type
        # A long heading would push the entry itself off the line.
        topic = "" if title in GENERIC_TITLES else f"{shorten(title, 24 if title.isascii() else 12)}: "
        warnings = "".join(f"[{warning}] " for warning in hit.warnings)
        warnings += f"[by {hit.author}] " if hit.author else ""
        rows.append((hit.id, hit.date or "-", kind, warnings + topic + hit.content))
    shown = offset + len(rows)
    more = f"\n{shown} of {page.total}; --offset {shown} gives the next page." if page.has_more else ""
    return table(rows, ("id", "date", "type", "content")) + more if rows else "No entries."


def _stats(stats: results.Stats) -> str:
    rows = [
        ("entries", f"{stats.entries:,}, and {stats.history:,} kept as history"),
        ("types", ", ".join(f"{name} {number}" for name, number in stats.types.items()) or "-"),
        ("dates", f"{stats.first_date} to {stats.last_date}" if stats.first_date else "-"),
        ("relations", stats.relations),
    ]
    if "spaces" in stats:
        for space in stats.spaces:
            used = f"MEMORY.md uses {space.long_term_chars:,} of {space.long_term_budget:,} characters"
            rows.append((space.scope, f"{counted(space.entries, 'entry')} in {counted(space.files, 'file')}; {used}"))
        waiting = {
            "proposal": stats.proposals,
            "draft": stats.drafts,
            "queued turn": stats.queued,
            "problem": stats.problems,
        }
        rows.append(("waiting", ", ".join(counted(number, noun) for noun, number in waiting.items())))
        rows.append(("record", counted(stats.conversations, "conversation")))
        rows.append(("model", f"{counted(stats.model.calls, 'call')} today, {stats.model.failures} failed"))
    return table(rows)


def proposal_text(proposal: Proposal, with_diff: bool) -> str:
    head = f"{style(proposal.id, 'cyan')}  {style(proposal.kind, 'bold')}  {shorten(proposal.content, 160)}"
    return f"{head}\n  {style(proposal.reason, 'dim')}" + (
        f"\n{coloured_diff(proposal.diff)}\n" if with_diff and proposal.diff else ""
    )


def _skipped(result: results.Plan | results.Review) -> list[str]:
    return [f"Skipped {_joined(' ', item.kind, item.id)}: {item.reason}" for item in result.get("skipped", ())]


def _plan(plan: results.Plan) -> str:
    if "candidates" in plan:
        rows = "\n".join(json.dumps(candidate, ensure_ascii=False) for candidate in plan.candidates)
        more = f" {plan.unread:,} entries are left for the next batch." if plan.unread else ""
        return (
            f'{plan.instructions}\n"latest": {json.dumps(plan.latest)}\n{rows}\nAnswer with `compact --plan -`.{more}'
        )
    lines = [proposal_text(proposal, False) for proposal in plan.proposals] + _skipped(plan)
    if not lines:
        return "Nothing to propose."
    ready = len(plan.proposals) - plan.waiting
    lines += ["", coloured_diff(plan.diff)] if plan.get("diff") and not plan.applied else []
    if plan.applied and ready:
        lines += ["", f"Applied {counted(ready, 'step')}. `memory-skill undo` reverses that."]
    elif plan.get("branch"):
        lines += ["", f"Committed to the branch {plan.branch}. Your files are unchanged."]
    elif ready:
        lines += ["", f"Dry run: nothing changed. `memory-skill compact --apply` carries out {counted(ready, 'step')}."]
    lines += [f"Waiting for your decision: {plan.waiting}. Run `memory-skill review`."] if plan.waiting else []
    return "\n".join(lines)


def _review(review: results.Review, offset: int) -> str:
    if review.action != "list":
        done = f"{review.action.capitalize()}ed {counted(len(review.proposals), 'proposal')}; {review.waiting} waiting."
        return "\n".join([*_skipped(review), done])
    lines = []
    for kind, group in groupby(review.proposals, key=lambda proposal: proposal.kind):
        lines.append(style(f"{kind}: {review.kinds.get(kind, 0)}", "bold"))
        lines += [proposal_text(proposal, True) for proposal in group]
    if not review.waiting:
        return "\n".join([*_skipped(review), "Nothing waits for review."])
    end, counts = offset + len(review.proposals), ", ".join(f"{n} {kind}" for kind, n in review.kinds.items())
    more = f" --offset {end} gives the next page, and --kind KIND one kind." if end < review.waiting else ""
    advice = "Decide with `memory-skill review accept ID`, `reject ID`, or `--all` with or without `--kind KIND`."
    return "\n".join([*lines, *_skipped(review), f"Waiting: {counts}.{more}", advice])


def _history(history: results.History) -> str:
    rows = []
    for change in history.changes:
        summary = f"(undone) {change.summary}" if change.undone else change.summary
        rows.append((change.id, change.time[:16].replace("T", " "), summary))
        rows += [("", "", line) for line in change.get("lines", ())]
    if "id" not in history:
        return table(rows, ("change", "time", "what")) if rows else "No changes yet."
    rows += [(c.commit, c.time[:16].replace("T", " "), f"{c.subject} ({c.author})") for c in history.commits]
    facts = _facts(history, "status", "places", "seen_again", "supersedes", "replaced_by")
    return "\n".join([f"{history.id}  {history.content or ''}", *(f"  {fact}" for fact in facts), table(rows)])


def _reflection(result: results.Reflection) -> str:
    head = style(f"{result.start_date} to {result.end_date}: {counted(result.total, 'entry')}", "bold")
    summaries = {
        "Topics": [f"{topic.topic} ({topic.count}, {topic.trend})" for topic in result.topics],
        "Faded": result.faded_topics,
        "Types": [f"{name} {number}" for name, number in result.types.items()],
    }
    lines = [_joined("\n", head, result.narrative), *_facts(summaries, *summaries)]
    for title, entries in (
        ("Top memories", result.top_memories),
        ("Contradictions", [entry for pair in result.contradictions for entry in (pair.older, pair.newer)]),
        ("Superseded", result.superseded),
        ("Open tasks", result.open_tasks),
    ):
        if entries:
            lines += ["", style(title, "bold"), table([(entry.id, entry.content) for entry in entries])]
    return "\n".join(lines)


def _synced(result: results.Synced) -> str:
    counts = f"Pulled {counted(len(result.pulled), 'file')} and pushed {len(result.pushed)}"
    clash = "Both sides changed {}; both versions are kept. `memory-skill check` shows where."
    lines = [f"{counts} ({result.branch} at {result.remote})."]
    for title, entries in (
        ("Added here", result.added),
        ("Removed here (`undo` brings them back)", result.removed),
        ("Sent", result.sent),
        ("Removed from the branch", result.retracted),
        ("Restored, as nobody forgot them (`sync --forget-restored` or `forget ID` does)", result.restored),
    ):
        lines += [f"{title}:"] * bool(entries) + [f"  {entry.id} {entry.content}" for entry in entries[:_MOST_SYNCED]]
        if len(entries) > _MOST_SYNCED:
            lines.append(f"  and {len(entries) - _MOST_SYNCED:,} more; `--json` lists all")
    return "\n".join([*lines, *map(clash.format, result.conflicts)])


def render(command: str, result: object, values: Json, memory: Memory) -> str:
    match result:
        case list() if command in ("capture", "judge"):
            return "\n".join(_outcome(outcome, None, memory) for outcome in result) or "Nothing to do."
        case list():
            nothing = "Nothing matches. Try other words, or `memory-skill list`."
            return "\n\n".join(_hit(hit, memory) for hit in result) or nothing
        case Outcome():
            return _outcome(result, values["content"], memory)
        case results.Fetched():
            return _fetched(result, memory)
        case results.Updated():
            return _hit(result, memory)
        case results.Injections():
            return _injections(result.injections, memory)
        case results.EntryPage():
            return _page(result, values["offset"] or 0)
        case results.Forgotten() if "entries" in result:
            going = [(item.id, item.date or "-", item.type, item.content) for item in result.entries + result.turns]
            return _joined("\n", table(going) if going else "", result.message)
        case results.Drafts():
            data = json.dumps({key: result[key] for key in ("drafts", "existing")}, ensure_ascii=False, indent=1)
            shown = f"{result.instructions}\n{data}\n{len(result.drafts)} of {result.waiting} are shown."
            return shown if result.drafts else "No draft waits."
        case results.Forgotten():
            return f"{result.id}: {result.message}"
        case results.Plan():
            return _plan(result)
        case results.Review():
            return _review(result, values["offset"] or 0)
        case results.PastChange():
            return f"Undid change {result.id}: {result.summary}"
        case results.History():
            return _history(result)
        case results.Synced():
            return _synced(result)
        case results.Imported():
            verb = "Would import" if result.dry_run else "Imported"
            if "conversations" in result:
                found = f": {counted(result.imported, 'entry')}, of which {result.drafts} wait as drafts"
                return f"{verb} {counted(result.conversations, 'conversation')}{'' if result.dry_run else found}."
            return f"{verb} {counted(result.imported, 'entry')}; {result.duplicates:,} already known."
        case results.Check():
            lines = [f"{memory.display(p.path)}:{p.line}: {p.message}" for p in result.problems]
            return "\n".join(lines) or f"No problems in {counted(result.entries, 'entry')}."
        case results.Stats():
            return _stats(result)
        case results.Projects():
            rows = [(p.name, "missing" if p.missing else p.layout or "empty", p.path) for p in result.projects]
            return table(rows, ("name", "memory", "path"))
        case results.Report():
            return f"Wrote {result.path}"
        case results.Edge():
            return _edge(result)
        case results.Disconnected():
            return f"Disconnected {result.from_} from {result.to}."
        case results.Walk():
            from .diagrams import mermaid, tree

            return mermaid(result) if values["mermaid"] else tree(result)
        case results.Reflection():
            return _reflection(result)
        case results.Identity():
            return result.text
        case results.SavedCheckpoint():
            return f"Saved {result.name!r} with {counted(len(result.memory_ids), 'memory')}."
        case results.RestoredCheckpoint():
            title = style(f"{result.name}  {result.saved}", "bold")
            gone = f"No longer there: {', '.join(result.missing)}" if result.missing else ""
            return _joined("\n\n", title, result.description, *(_hit(hit, memory) for hit in result.memories), gone)
        case results.CheckpointPage():
            described = ["description"] if values["include_descriptions"] else []
            return _columns(result.contexts, "checkpoints", "id", "saved", "memories", "name", *described)
        case results.Artifact():
            return "" if "content" in result else f"Saved {result.path} ({result.size:,} bytes)."
        case results.DeletedArtifact():
            return f"Deleted {result.path}. `memory-skill undo` brings it back."
        case results.ArtifactPage():
            return _columns(result.artifacts, "artifacts", "size", "content_type", "path")
        case results.Indexed():
            vectors = "" if result.vectors is None else f", {result.vectors:,} with vectors"
            return f"Indexed {counted(result.entries, 'entry')}{vectors}."
    return str(result)
