"""The `recall` and `search` operations: checked arguments in, hits out."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy

from ..core import limits, validation
from ..core.results import Hit, Result
from ..core.vocabulary import SORTS
from ..index.filters import Filters, Weights
from ..index.queries import Catalog
from .recall import hits, rank


def search(
    catalog: Catalog,
    query: str,
    limit: int,
    filters: Filters,
    weights: Weights,
    sort: str,
    max_content_length: int | None,
    projects: Sequence[str] | None,
    explain: bool,
) -> list[Hit]:
    query = validation.text("query", query, limits.QUERY_CHARS, "Search with the words that matter.")
    validation.whole("limit", limit, 1, limits.RECALL_HITS)
    validation.choice("sort", sort, SORTS)
    longest = None if max_content_length is None else validation.whole("max_content_length", max_content_length, 1)
    found = hits(*rank(catalog, query, limit, filters, weights), explain)
    if projects:
        from .projects import other_catalogs, resolve_projects

        catalog.require_local("Searching other projects")
        elsewhere = copy(filters)
        elsewhere.project_only = True
        for other in other_catalogs(catalog, resolve_projects(projects)):
            for hit in hits(*rank(other, query, limit, elsewhere, weights), explain):
                hit.project = str(other.workspace.project.root)
                found.append(hit)
        found = sorted(found, key=lambda hit: -hit.score)[:limit]
    if sort != "relevance":
        found.sort(key=lambda hit: (hit.date or "", hit.path, hit.line), reverse=sort == "created_desc")
    for hit in found:
        if longest and len(hit.content) > longest:
            hit.content = f"{hit.content[:longest]}… [fetch {hit.id} for the rest]"
    return found


def warm_up(catalog: Catalog, rebuild: bool) -> Result:
    if rebuild:
        catalog.index.discard()
        catalog.refresh()
    embedded = None
    if catalog.has_embedder:
        from . import vectors

        if embedder := vectors.embedder_of(catalog):
            if rebuild:
                vectors.store_path(embedder).unlink(missing_ok=True)
            if rebuild or not vectors.store_path(embedder).exists():
                embedder.embed(["ready"])  # fails now, not at the first search, if the model is missing
            embedded = len(vectors.entry_vectors(catalog, embedder)[0])
    return Result(entries=catalog.index.totals["entries"], vectors=embedded, path=str(catalog.index.path))
