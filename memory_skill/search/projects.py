"""Other registered projects, which are searched only on request."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from ..core import validation
from ..core.errors import InvalidInput
from ..core.results import Result
from ..index.queries import Catalog
from ..storage.registry import known_roots
from ..storage.spaces import project_space
from ..storage.workspace import Workspace


def describe_projects(catalog: Catalog) -> Result:
    catalog.require_local("Listing projects")
    spaces = [project_space(root) for root in known_roots()]
    return Result(
        projects=[
            {
                "name": space.root.name,
                "path": str(space.root),
                "layout": space.layout if space.exists else None,
                "missing": not space.root.is_dir(),
                "current": space.root == catalog.workspace.project.root,
            }
            for space in spaces
        ]
    )


def resolve_projects(names: Sequence[str]) -> list[Path]:
    """Roots for names or paths; `all` is every project that has memory."""
    roots = [root for root in known_roots() if project_space(root).exists]
    chosen: list[Path] = []
    for name in validation.labels("projects", names, 100):
        matches = [root for root in roots if name in ("all", root.name) or Path(name).expanduser().resolve() == root]
        if name != "all" and len(matches) != 1:
            listed = ", ".join(map(str, (matches or roots)[:20])) or "none"
            raise InvalidInput(f"{name!r} names {len(matches)} projects. Give `all` or one of these paths: {listed}.")
        chosen += matches
    return list(dict.fromkeys(chosen))


def other_catalogs(catalog: Catalog, roots: Sequence[Path]) -> Iterator[Catalog]:
    import sqlite3

    for root in roots:
        if root != catalog.workspace.project.root:
            other = Catalog(
                Workspace(root, catalog.workspace.overrides), "shared" if catalog.shared else "owner", catalog.clock
            )
            other.embedder = catalog.embedder
            try:
                try:
                    other.refresh()
                except sqlite3.DatabaseError:
                    other.index.discard()
                    other.refresh()
                yield other
            finally:
                other.index.close()
