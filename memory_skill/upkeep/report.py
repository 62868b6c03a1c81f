"""One self-contained HTML page for the person who reviews the memory."""

import base64
import hashlib
import json
import os
from pathlib import Path

from ..context.brief import build_brief
from ..context.reasons import injected_lately
from ..core.entry import LOG, RETIRED, Entry
from ..core.errors import InvalidInput
from ..core.messages import tr
from ..core.results import Json, Report
from ..core.scoring import score
from ..exit_check import ExitCheck
from ..language.dates import ordinal
from ..search.graph import contradictions, graph_of
from ..session import Session
from ..storage.disk import write_private
from ..storage.paths import template
from . import health
from .plan import preview
from .proposals import ReviewQueue

_STALE_DAYS = {"task": 30}
_STALE_AFTER = 365
_MOST_INJECTIONS = 50


def _staleness(entry: Entry, today: str) -> str:
    """Why a person might want to look at it again. Logs are history, and do not go stale."""
    if entry.kind in (LOG, RETIRED) and (entry.type != "task" or entry.state):
        return ""
    if entry.state:
        return entry.state
    seen = max(entry.date or "", entry.last_seen or "")
    age = ordinal(today) - ordinal(seen) if seen else 0
    return tr("not seen for {} days", age) if age > _STALE_DAYS.get(entry.type, _STALE_AFTER) else ""


def _data(session: Session) -> Json:
    workspace, queue = session.workspace, ReviewQueue(session.workspace.state)
    brief = build_brief(session, workspace.settings.budget, {})
    shown = set(brief.shown)
    entries = session.view.present()
    places = {path: workspace.display(path) for path in {entry.path for entry in entries}}
    return {
        "project": workspace.project.root.name,
        "today": session.today,
        "stats": health.stats(session),
        "brief": {"text": brief.text, "budget": brief.budget, "omitted": brief.omitted},
        "entries": [
            {
                "id": entry.id,
                "content": entry.content,
                "type": entry.type,
                "date": entry.date,
                "heading": " > ".join(entry.heading),
                "place": f"{places[entry.path]}:{entry.line}",
                "origin": entry.origin,
                "scope": entry.scope,
                "visibility": entry.visibility,
                "score": round(score(entry, session.today), 2),
                "status": entry.state or "active",
                "inBrief": entry.id in shown,
                "stale": _staleness(entry, session.today),
            }
            for entry in entries
        ],
        # Conversations are never put in a report.
        "injections": [
            {key: item[key] for key in ("time", "moment", "why", "id")}
            for item in injected_lately(session, _MOST_INJECTIONS).injections
            if item.status != "quotation"
        ],
        "edges": graph_of(session.view).edges,
        "contradictions": [[older.id, newer.id] for older, newer in contradictions(session.view)],
        "problems": [{**problem, "path": workspace.display(problem.path)} for problem in health.problems(session)],
        "proposals": preview(session, queue.undecided(queue.pending.values()))[0] if session.view.sees_files else [],
    }


def write_report(session: Session, output: str | os.PathLike[str] | None) -> Report:
    """Only the default one, which lies outside the project, shows private entries and what was injected."""
    path = Path(output).expanduser().resolve() if output else session.workspace.state / "report.html"
    if path.suffix.lower() not in (".html", ".htm") or not (path.parent.is_dir() or not output):
        raise InvalidInput(tr("{} is not an .html file in a folder that exists. Give one such as memory.html.", path))
    page, style, script = (
        template(f"report/{name}").read_text("utf-8") for name in ("page.html", "style.css", "script.js")
    )
    if output:
        check = ExitCheck(session.view)
        data = _data(session.replace(caller=session.caller.replace(without_private=True)))
        # A proposal's reason or a checkpoint's name may quote what has since become private.
        for part in [data["brief"], *data["proposals"]]:
            part |= {key: check.cleaned(value) for key, value in part.items() if key in ("text", "reason")}
        if private := session.view.private():
            session.notify(tr("Private entries are left out ({}). A report without --output has them.", len(private)))
    else:
        data = _data(session)
    parts = {
        "HASH": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        "STYLE": style,
        "SCRIPT": script,
        # Last, so that nothing in it is taken for a placeholder; and without `<`, so that it cannot end its element.
        "DATA": json.dumps(data, ensure_ascii=False).replace("<", "\\u003c"),
    }
    for name, text in parts.items():
        page = page.replace(f"@{name}@", text, 1)
    write_private(path, page.encode(errors="replace"), sync=False)
    return Report(path=str(path), entries=len(data["entries"]))
