"""The state of the memory: `check` and `stats`."""

from __future__ import annotations

import os
from dataclasses import asdict

from ..capture.queue import Queue
from ..core import limits
from ..core.entry import Problem
from ..core.results import Result
from ..index.queries import LIVE, PRESENT, Catalog
from ..markdown.encoding import decode
from ..search.graph import graph_of
from ..storage.disk import read_json


def problems(catalog: Catalog) -> list[Problem]:
    found = catalog.problems()
    if catalog.shared:
        return found
    for path, line, relation, target in graph_of(catalog).dangling:
        # A global entry may point into a project that is not this one.
        if catalog.workspace.scope_of(path) == "project" and not (relation == "supersedes" and catalog.copies(target)):
            found.append(
                Problem(
                    path,
                    line,
                    f"`{relation}` points to {target}, which does not exist. Mend the link,"
                    " or remove it with `disconnect`.",
                )
            )
    for entry in catalog.select("private AND NOT instr(path, '.private')"):
        found.append(
            Problem(
                entry.path,
                entry.line,
                "A private entry is in a file that git and hosts see."
                f" Move it to {catalog.workspace.space(entry.scope).private}.",
            )
        )
    return sorted(found, key=lambda problem: (problem.path, problem.line))


def check(catalog: Catalog) -> Result:
    return Result(problems=[asdict(problem) for problem in problems(catalog)], entries=catalog.count(PRESENT))


def stats(catalog: Catalog) -> Result:
    workspace = catalog.workspace
    first, last = catalog.rows("min(day), max(day)", PRESENT)[0]
    result = Result(
        entries=catalog.count(LIVE),
        history=catalog.count(f"{PRESENT} AND NOT ({LIVE})"),
        types=dict(catalog.rows("type, count(*)", LIVE, "GROUP BY type ORDER BY 2 DESC, 1")),
        relations=len(graph_of(catalog).edges),
        first_date=first,
        last_date=last,
    )
    if catalog.shared:
        return result
    spaces = []
    for space in workspace.spaces:
        stamps = [
            stamp
            for folder, names in catalog.index.listing.items()
            for name, stamp in names.items()
            if workspace.scope_of(f"{folder}{os.sep}{name}") == space.scope
        ]
        stamp = catalog.index.listing.get(str(space.long_term.parent), {}).get(space.long_term.name, (0, 0, 0, 0))
        used = len(decode(space.long_term.read_bytes())) if 0 < stamp[0] <= limits.FILE_BYTES else max(stamp[0], 0)
        budget = workspace.long_term_budget(space)
        spaces.append(
            {
                "scope": space.scope,
                "layout": space.layout,
                "folder": str(space.folder),
                "files": len(stamps),
                "bytes": sum(max(stamp[0], 0) for stamp in stamps),
                "entries": catalog.count(f"scope = :scope AND {LIVE}", scope=space.scope),
                "long_term_chars": used,
                "long_term_budget": budget,
                "headroom": budget - used,
            }
        )
    return Result(
        result,
        spaces=spaces,
        proposals=len(read_json(workspace.state / "proposals.json")),
        queued=len(Queue(workspace.state).files()),
        problems=len(problems(catalog)),
        last_upkeep=read_json(workspace.state / "upkeep.json").get("day"),
    )
