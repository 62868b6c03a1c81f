"""Results as text for a person."""

import json
import os
import shlex
from collections.abc import Mapping, Sequence

from .. import results
from ..core import limits
from ..core.hosts import HOSTS
from ..core.vocabulary import GENERIC_TITLES, SYNCED_WHOLE, UNTRUSTED_ORIGINS
from ..memory import Memory
from ..messages import N_, counted, named, tr
from ..results import Hit, Json, Outcome, Proposal
from ..text.prose import shorten
from .guards import guards_text
from .terminal import coloured_diff, style, table

_MOST_SYNCED = 20
_MOMENTS = {
    "prompt": N_("on a prompt"),
    "call": N_("before a tool call"),
    "error": N_("after an error"),
    "held": N_("holding a call"),
}
_TO_CORRECT = N_("""To correct this:
  memory-skill update ID "new text"          reword it; --paths and --commands name the calls that it is for
  memory-skill forget ID                     remove it
  memory-skill config recall_threshold 0.7   a higher value gives less on prompts and after errors""")


def _joined(separator: str, *parts: str | None) -> str:
    return separator.join(filter(None, parts))


def _facts(result: Mapping[str, object], *keys: str) -> list[str]:
    texts = {key: tr(", ").join(value) if isinstance(value := result[key], list) else value for key in keys}
    texts |= {key: named(str(texts[key])) for key in texts.keys() & {"status", "origin"} if texts[key]}
    return [tr("{}: {}", named(key).replace("_", " "), text) for key, text in texts.items() if text]


def _columns(items: Sequence[Json], nothing: str, *columns: str) -> str:
    return table([[item[column] or "-" for column in columns] for item in items], columns) if items else nothing


def _occasion(injection: Json) -> str:
    moment = tr(_MOMENTS.get(injection["moment"]) or injection["moment"])
    return _joined(tr(", for: "), f"{injection['time']} {moment}", tr(injection["why"]))


def _injections(items: Sequence[results.Injection], memory: Memory) -> str:
    blocks = []
    for item in items:
        status = "" if item.status == "active" else style(f"[{named(item.status)}]", "yellow")
        place = style(f"{memory.display(item.path)}:{item.line}", "dim")
        head = _joined("  ", style(item.id, "cyan"), status, place)
        blocks.append("\n  ".join([head, *(item.given or item.content).split("\n"), style(_occasion(item), "dim")]))
    return "\n\n".join([*blocks, tr(_TO_CORRECT)]) if blocks else tr("Nothing was injected lately.")


def _hit(hit: Hit | results.Updated, memory: Memory) -> str:
    status = {"active": "", "outdated": tr("possibly outdated")}.get(hit.status, named(hit.status))
    flags = [
        tr("{} by {}", status, hit.replaced_by) if status and hit.replaced_by else status,
        tr("unconfirmed draft") if hit.draft else "",
        tr("untrusted ({})", named(hit.origin)) if hit.origin in UNTRUSTED_ORIGINS else "",
        tr("noted by {}", hit.scope) if hit.scope in HOSTS else "",
        *hit.warnings,
    ]
    place = f"{memory.display(hit.path)}:{hit.line}" if hit.line else ""
    author = hit.author and tr("by {}", hit.author)
    kind = "" if hit.type == "fact" else named(hit.type)
    facts = style(_joined("  ", hit.date, author, kind, "" if hit.draft else hit.heading, place), "dim")
    lines = [_joined("  ", style(hit.id, "cyan"), *(style(f"[{flag}]", "yellow") for flag in flags if flag), facts)]
    lines += [f"  {line}" for line in hit.content.split("\n")]
    lines += [tr("  when: {}", hit.condition)] if hit.condition else []
    if hit.explain and "terms" in hit.explain:
        words = " ".join(f"{term}={value}" for term, value in hit.explain["terms"].items())
        parts = tr(", ").join(
            f"{named(name)} {value}" for name, value in hit.explain.items() if name not in ("terms", "injected")
        )
        lines.append(style(tr("  score {}: {}; words: {}", hit.score, parts, words or named("none")), "dim"))
    if hit.explain and "injected" in hit.explain:
        lines.append(style(tr("  last injected {}", _occasion(hit.explain["injected"])), "dim"))
    return "\n".join(lines)


def _outcome(outcome: Outcome, given: str | None, memory: Memory) -> str:
    status = style(named(outcome.status), "green" if outcome.status == "stored" else "yellow")
    head = _joined(" ", status, outcome.id) + (tr(" in {}", memory.display(outcome.path)) if outcome.path else "")
    lines = [tr("{}: {}", head, outcome.reason) if outcome.reason else head]
    lines += [f"  {outcome.content}"] if outcome.content and outcome.content != given else []
    for hit in outcome.similar:
        how = tr("possibly outdated now") if hit.status == "outdated" else tr("similar")
        lines.append(tr("{}: {}", f"  {how}", f"{hit.id} {hit.content}"))
    if outcome.suggest_promotion:
        lines.append(tr("  This may hold in other projects too: memory-skill promote {}", outcome.id))
    return "\n".join(lines)


def _fetched(result: results.Fetched, memory: Memory) -> str:
    keys = "importance origin agent tags keywords paths commands guard contains expires pinned repeats".split()
    keys += ["artifacts", "turn"]
    if result.status in ("quotation", "summary", "commit"):
        return result.section
    lines = [_hit(result, memory), style(f"  {tr('; ').join(_facts(result, *keys))}", "dim")]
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
        topic = "" if title in GENERIC_TITLES or hit.draft else f"{shorten(title, 24 if title.isascii() else 12)}: "
        warnings = "".join(f"[{warning}] " for warning in hit.warnings)
        warnings += tr("[by {}] ", hit.author) if hit.author else ""
        rows.append((hit.id, hit.date or "-", named(kind), warnings + topic + hit.content))
    shown = offset + len(rows)
    more = tr("\n{} of {}; --offset {} gives the next page.", shown, page.total, shown) if page.has_more else ""
    return table(rows, ("id", "date", "type", "content")) + more if rows else tr("No entries.")


def _stats(stats: results.Stats) -> str:
    rows = [
        ("entries", tr("{:,}, and {:,} kept as history", stats.entries, stats.history)),
        ("types", tr(", ").join(f"{named(name)} {number}" for name, number in stats.types.items()) or "-"),
        ("dates", tr("{} to {}", stats.first_date, stats.last_date) if stats.first_date else "-"),
        ("relations", stats.relations),
    ]
    if "spaces" in stats:
        for space in stats.spaces:
            used = tr("MEMORY.md uses {:,} of {:,} characters", space.long_term_chars, space.long_term_budget)
            entries, files = counted(space.entries, "entry"), counted(space.files, "file")
            rows.append((space.scope, tr("{} in {}; {}", entries, files, used)))
        waiting = [counted(stats.proposals, "proposal"), counted(stats.drafts, "draft")]
        waiting += [counted(stats.queued, "queued turn"), counted(stats.problems, "problem")]
        rows.append(("waiting", tr(", ").join(waiting)))
        rows.append(("studied", tr("{:,} of {:,} entries", stats.studied, stats.studied + stats.unstudied)))
        rows.append(("record", counted(stats.conversations, "conversation")))
        rows.append(("model", tr("{} today, {} failed", counted(stats.model.calls, "call"), stats.model.failures)))
    return table([(named(name), value) for name, value in rows])


def study_text(study: results.Study) -> str:
    if "tokens" in study and study.unstudied:
        cost = counted(study.requests, "call"), round(study.tokens, -3) or 1000
        waiting = counted(study.unstudied, "entry")
        return tr("Not yet studied: {}. That takes about {} to the model, with {:,} tokens sent.", waiting, *cost)
    if study.requests and "tokens" not in study:
        return tr("Studied in {}: {}.", counted(study.requests, "call"), counted(study.studied, "entry"))
    return tr("Everything is studied ({}).", counted(study.studied, "entry"))


def proposal_text(proposal: Proposal, with_diff: bool) -> str:
    head = f"{style(proposal.id, 'cyan')}  {style(named(proposal.kind), 'bold')}  {shorten(proposal.content, 160)}"
    quote = proposal.get("quote", proposal.content)
    said = tr(' The user said: "{}"', shorten(quote, 300)) if quote != proposal.content else ""
    effects = [tr("Accept: {} Reject: {}", proposal.accepting, proposal.rejecting)] if "accepting" in proposal else []
    text = "\n  ".join([head, *(style(line, "dim") for line in [proposal.reason + said, *effects])])
    return f"{text}\n{coloured_diff(proposal.diff)}\n" if with_diff and proposal.diff else text


def _skipped(result: results.Plan | results.Review) -> list[str]:
    return [
        tr("Skipped {}: {}", _joined(" ", named(item.kind), item.id), item.reason) for item in result.get("skipped", ())
    ]


def _plan(plan: results.Plan) -> str:
    if "candidates" in plan:
        rows = "\n".join(json.dumps(candidate, ensure_ascii=False) for candidate in plan.candidates)
        rows += f'\n"lines": {json.dumps(plan.lines, ensure_ascii=False)}' if plan.lines else ""
        more = tr(" {:,} entries are left for the next batch.", plan.unread) if plan.unread else ""
        answer = tr("Answer with `compact --plan -`.")
        return f'{plan.instructions}\n"latest": {json.dumps(plan.latest)}\n{rows}\n{answer}{more}'
    ready = len(plan.proposals) - plan.waiting
    shown = plan.proposals[: ready + limits.REVIEW_PAGE]
    lines = [proposal_text(proposal, False) for proposal in shown]
    lines[ready:ready] = ["", style(tr("These need your decision:"), "bold")] if 0 < ready < len(shown) else []
    lines += _skipped(plan)
    if plan.get("cues") or plan.get("marks"):
        lines.append(tr("In effect now: {} cues and {} marks.", plan.cues, plan.marks))
    if not lines:
        return tr("Nothing to propose.")
    lines += ["", coloured_diff(plan.diff)] if plan.get("diff") and not plan.applied else []
    if plan.applied and ready:
        lines += ["", tr("Applied {}. `memory-skill undo` reverses that.", counted(ready, "step"))]
    elif plan.get("branch"):
        lines += ["", tr("Committed to the branch {}. Your files are unchanged.", plan.branch)]
    elif ready:
        steps = counted(ready, "step")
        lines += ["", tr("Dry run: nothing changed. `memory-skill compact --apply` carries out {}.", steps)]
    lines += [tr("Waiting for your decision: {}. Run `memory-skill review`.", plan.waiting)] if plan.waiting else []
    return "\n".join(lines)


def _kind(kind: str) -> str:
    """A kind of proposal in the user's language, with the word that --kind takes."""
    return kind if named(kind) == kind else tr("{} ({})", named(kind), kind)


def overflow_notice(review: results.Review) -> list[str]:
    advice = N_(
        "Rules that do not fit in the brief: {}. They come only when a prompt or call is about them. Pin those that"
        " matter most (`update ID --pinned`), forget or shorten others, or raise `budget` if your host takes more."
    )
    return [tr(advice, review.rules_left_out)] if review.get("rules_left_out") else []


def _review(review: results.Review, offset: int, chosen_kind: str | None) -> str:
    if "rejected" in review:
        numbers = len(review.proposals), len(review.rejected), len(review.forgotten), review.waiting
        return "\n".join([*_skipped(review), tr("Accepted {}, rejected {}, forgot {}; {} waiting.", *numbers)])
    if review.action != "list":
        done = N_("Accepted {}; {} waiting.") if review.action == "accept" else N_("Rejected {}; {} waiting.")
        return "\n".join([*_skipped(review), tr(done, counted(len(review.proposals), "proposal"), review.waiting)])
    lines = []
    for kind in dict.fromkeys(proposal.kind for proposal in review.proposals):
        lines.append(style(tr("{}: {}", _kind(kind), review.kinds.get(kind, 0)), "bold"))
        lines += [proposal_text(proposal, True) for proposal in review.proposals if proposal.kind == kind]
    lines += overflow_notice(review)
    if not review.waiting:
        return "\n".join([*lines, *_skipped(review), tr("Nothing waits for review.")])
    end = offset + len(review.proposals)
    counts = tr(", ").join(tr("{0} {1:,}", named(kind), number) for kind, number in review.kinds.items())
    total = review.kinds.get(chosen_kind, 0) if chosen_kind else review.waiting
    more = (
        tr(" The rest matter less, and can wait: --offset {} gives more, and --kind KIND one kind.", end)
        if end < total
        else ""
    )
    advice = tr("Decide with `memory-skill review accept ID`, `reject ID`, or `--all` with or without `--kind KIND`.")
    return "\n".join([*lines, *_skipped(review), tr("Waiting: {}.{}", counts, more), advice])


def _how_to_undo(review: results.Review, memory: Memory) -> str:
    has_changed = "rejected" in review and (review.proposals or review.forgotten)
    last = memory.history().changes if has_changed else []
    root = f'"{memory.root}"' if os.name == "nt" else shlex.quote(str(memory.root))
    return tr("To reverse it: {}", f"memory-skill undo {last[0].id} --root {root}") if last else ""


def _tree(walk: results.Walk) -> str:
    nodes = {node.id: node for node in walk.nodes}
    unused = list(walk.edges)
    lines = [f"{style(walk.start, 'cyan')} {nodes[walk.start].preview}"]
    drawn = {walk.start}

    def branch(node_id: str, indent: str) -> None:
        edges = [edge for edge in unused if node_id in (edge.from_, edge.to)]
        for edge in edges:
            unused.remove(edge)
        for edge in edges:
            outgoing = edge.from_ == node_id
            other = edge.to if outgoing else edge.from_
            last, is_child = edge is edges[-1], other not in drawn and nodes[other].depth > nodes[node_id].depth
            arrow = f"{edge.type} →" if outgoing else f"← {edge.type}"
            lines.append(
                f"{indent}{'└─' if last else '├─'} {arrow} ({edge.strength:g}) {style(other, 'cyan')}"
                f" {nodes[other].preview if is_child else '↺'}"
            )
            if is_child:
                drawn.add(other)
                branch(other, indent + ("   " if last else "│  "))

    branch(walk.start, "")
    return "\n".join([*lines, tr("… more; lower --max-depth or filter the relations.")] if walk.truncated else lines)


def _mermaid(walk: results.Walk) -> str:
    def label(text: str) -> str:
        return "".join(c if c.isalnum() or c in " .,…" else f"#{ord(c)};" for c in text)

    names = {node.id: f"n{number}" for number, node in enumerate(walk.nodes)}
    nodes = [f'  {names[node.id]}["{label(node.id)}: {label(node.preview)}"]' for node in walk.nodes]
    edges = [f"  {names[edge.from_]} -->|{edge.type}| {names[edge.to]}" for edge in walk.edges]
    return "\n".join(["flowchart LR", *nodes, *edges])


def _history(history: results.History) -> str:
    rows = []
    for change in history.changes:
        summary = tr("(undone) {}", change.summary) if change.undone else change.summary
        rows.append((change.id, change.time[:16].replace("T", " "), summary))
        rows += [("", "", line) for line in change.get("lines", ())]
    if "id" not in history:
        return table(rows, ("change", "time", "what")) if rows else tr("No changes yet.")
    rows += [(c.commit, c.time[:16].replace("T", " "), f"{c.subject} ({c.author})") for c in history.commits]
    facts = _facts(history, "status", "places", "seen_again", "supersedes", "replaced_by")
    return "\n".join([f"{history.id}  {history.content or ''}", *(f"  {fact}" for fact in facts), table(rows)])


def _reflection(result: results.Reflection) -> str:
    head = style(tr("{} to {}: {}", result.start_date, result.end_date, counted(result.total, "entry")), "bold")
    summaries = {
        tr("Topics"): [tr("{} ({}, {})", topic.topic, topic.count, named(topic.trend)) for topic in result.topics],
        tr("Faded"): result.faded_topics,
        tr("Types"): [f"{named(name)} {number}" for name, number in result.types.items()],
    }
    lines = [_joined("\n", head, result.narrative), *_facts(summaries, *summaries)]
    for title, entries in (
        (tr("Top memories"), result.top_memories),
        (tr("Contradictions"), [entry for pair in result.contradictions for entry in (pair.older, pair.newer)]),
        (tr("Superseded"), result.superseded),
        (tr("Open tasks"), result.open_tasks),
    ):
        if entries:
            lines += ["", style(title, "bold"), table([(entry.id, entry.content) for entry in entries])]
    return "\n".join(lines)


def _synced(result: results.Synced) -> str:
    counts = tr("Pulled {} and pushed {}", counted(len(result.pulled), "file"), len(result.pushed))
    clash = tr("Both sides changed {}; both versions are kept. `memory-skill check` shows where.")
    lines = [tr("{} ({} at {}).", counts, result.branch, result.remote)]
    for title, entries in (
        (tr("Added here"), result.added),
        (tr("Removed here (`undo` brings them back)"), result.removed),
        (tr("Sent"), result.sent),
        (tr("Removed from the branch"), result.retracted),
        (tr("Restored, as nobody forgot them (`sync --forget-restored` or `forget ID` does)"), result.restored),
    ):
        if entries:
            lines += [tr("{}:", title), *(f"  {entry.id} {entry.content}" for entry in entries[:_MOST_SYNCED])]
        if len(entries) > _MOST_SYNCED:
            lines.append(tr("  and {:,} more; `--json` lists all", len(entries) - _MOST_SYNCED))
    copied = tr("Both sides changed {}. Theirs is kept beside it, with `.theirs-` in its name.")
    clashes = [(copied if name.startswith(SYNCED_WHOLE) else clash).format(name) for name in result.conflicts]
    return "\n".join([*lines, *clashes])


def imported_text(result: results.Imported) -> str:
    entries = counted(result.commits, "commit message") if "commits" in result else counted(result.imported, "entry")
    if "conversations" not in result:
        done = N_("Would import {}; {:,} already known.") if result.dry_run else N_("Imported {}; {:,} already known.")
        return tr(done, entries, result.duplicates)
    conversations = counted(result.conversations, "conversation")
    if result.dry_run:
        return tr("Would import {}.", conversations)
    return tr("Imported {}: {} (drafts: {}).", conversations, entries, result.drafts)


def render(command: str, result: object, values: Json, memory: Memory) -> str:
    match result:
        case list() if command in ("capture", "judge"):
            return "\n".join(_outcome(outcome, None, memory) for outcome in result) or tr("Nothing to do.")
        case list():
            nothing = tr("Nothing matches. Try other words, or `memory-skill list`.")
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
            going = [
                (item.id, item.date or "-", named(item.type), item.content) for item in result.entries + result.turns
            ]
            return _joined("\n", table(going) if going else "", result.message)
        case results.Drafts():
            request = {key: value for key, value in result.items() if key != "instructions"}
            shown = f"{result.instructions}\n{json.dumps(request, ensure_ascii=False, indent=1)}"
            return shown if result.instructions else tr("No draft waits.")
        case results.Forgotten():
            return tr("{}: {}", result.id, result.message)
        case results.Plan():
            return _plan(result)
        case results.Review():
            return _joined("\n", _review(result, values["offset"] or 0, values["kind"]), _how_to_undo(result, memory))
        case results.PastChange():
            return tr("Undid change {} in {}: {}", result.id, memory.root, result.summary)
        case results.History():
            return _history(result)
        case results.Synced():
            return _synced(result)
        case results.Imported():
            return imported_text(result)
        case results.Check():
            lines = [f"{memory.display(p.path)}:{p.line}: {p.message}" for p in result.problems]
            lines = lines or [tr("No problems in {}.", counted(result.entries, "entry"))]
            lines += [tr("{} was read as {}.", memory.display(path), name) for path, name in result.encodings.items()]
            return "\n".join(lines)
        case results.Restored():
            lines = [tr("Restored {}.", counted(len(result.ids), "entry")), *map(memory.display, result.files)]
            return "\n".join(lines) if result.files else tr("What vanished stays gone, and is no longer reported.")
        case results.Guards():
            return guards_text(result)
        case results.Study():
            return study_text(result)
        case results.Stats():
            return _stats(result)
        case results.Projects():
            rows = [(p.name, named("missing" if p.missing else p.layout or "empty"), p.path) for p in result.projects]
            return table(rows, ("name", "memory", "path"))
        case results.Report():
            return tr("Wrote {}", result.path)
        case results.Edge():
            return _edge(result)
        case results.Disconnected():
            return tr("Disconnected {} from {}.", result.from_, result.to)
        case results.Walk():
            return _mermaid(result) if values["mermaid"] else _tree(result)
        case results.Reflection():
            return _reflection(result)
        case results.Identity():
            return result.text
        case results.SavedCheckpoint():
            return tr("Saved {!r} with {}.", result.name, counted(len(result.memory_ids), "memory"))
        case results.RestoredCheckpoint():
            title = style(f"{result.name}  {result.saved}", "bold")
            gone = tr("No longer there: {}", ", ".join(result.missing)) if result.missing else ""
            return _joined("\n\n", title, result.description, *(_hit(hit, memory) for hit in result.memories), gone)
        case results.CheckpointPage():
            described = ["description"] if values["include_descriptions"] else []
            return _columns(result.contexts, tr("No checkpoints."), "id", "saved", "memories", "name", *described)
        case results.Artifact():
            return "" if "content" in result else tr("Saved {} ({:,} bytes).", result.path, result.size)
        case results.DeletedArtifact():
            return tr("Deleted {}. `memory-skill undo` brings it back.", result.path)
        case results.ArtifactPage():
            return _columns(result.artifacts, tr("No artifacts."), "size", "content_type", "path")
        case results.Indexed():
            vectors = "" if result.vectors is None else tr(", {:,} with vectors", result.vectors)
            return tr("Indexed {}{}.", counted(result.entries, "entry"), vectors)
    return str(result)
