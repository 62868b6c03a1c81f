"""One self-contained HTML page for the person who reviews the memory."""

from __future__ import annotations

import base64
import hashlib
import json
import os
from dataclasses import asdict
from pathlib import Path

from ..context.brief import build_brief
from ..context.reflection import contradictions
from ..core.entry import LOG, Entry
from ..core.errors import InvalidInput
from ..core.results import Json, Result
from ..core.scoring import score
from ..index.queries import PRESENT, Catalog
from ..language.dates import ordinal
from ..search.graph import edge_json, graph_of
from ..storage.disk import write_private
from ..storage.paths import template
from . import health
from .review import review

_STALE_DAYS = {"task": 30}
_STALE_AFTER = 365


def _staleness(entry: Entry, today: str) -> str:
    """Why a person might want to look at it again. Logs are history, and do not go stale."""
    if entry.kind in (LOG, "retired") and entry.type != "task":
        return ""
    if entry.state:
        return entry.state if entry.kind not in (LOG, "retired") else ""
    seen = max(entry.date or "", entry.last_seen or "")
    age = ordinal(today) - ordinal(seen) if seen else 0
    return f"not seen for {age} days" if age > _STALE_DAYS.get(entry.type, _STALE_AFTER) else ""


def _data(catalog: Catalog) -> Json:
    workspace = catalog.workspace
    brief = build_brief(catalog, workspace.settings.budget, {})
    shown = set(brief.shown)
    entries = catalog.select(PRESENT)
    places = {path: workspace.display(path) for path in {entry.path for entry in entries}}
    return {
        "project": workspace.project.root.name,
        "today": catalog.today,
        "stats": health.stats(catalog),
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
                "score": round(score(entry, catalog.today), 2),
                "status": entry.state or "active",
                "inBrief": entry.id in shown,
                "stale": _staleness(entry, catalog.today),
            }
            for entry in entries
        ],
        "edges": [edge_json(edge) for edge in graph_of(catalog).edges],
        "contradictions": [[older.id, newer.id] for older, newer in contradictions(catalog)],
        "problems": [
            {**asdict(problem), "path": workspace.display(problem.path)} for problem in health.problems(catalog)
        ],
        "proposals": [] if catalog.shared else review(catalog, "list", None, False, None).proposals,
    }


def write_report(catalog: Catalog, output: str | os.PathLike[str] | None) -> Result:
    """By default it is written outside the project, since it shows private entries too."""
    path = Path(output).expanduser().resolve() if output else catalog.workspace.state / "report.html"
    if path.suffix.lower() not in (".html", ".htm") or not (path.parent.is_dir() or not output):
        raise InvalidInput(f"{path} is not an .html file in a folder that exists. Give one such as memory.html.")
    page, style, script = (
        template(f"report/{name}").read_text("utf-8") for name in ("page.html", "style.css", "script.js")
    )
    data = _data(catalog)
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
    return Result(path=str(path), entries=len(data["entries"]))
