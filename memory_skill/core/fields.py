"""A caller's options for an entry, checked and turned into metadata."""

from __future__ import annotations

from collections.abc import Sequence

from . import limits, validation
from .secrets import masked
from .vocabulary import DEFAULT_CONFIDENCE, ORIGINS, TYPES, VISIBILITIES


def _label(name: str, value: str) -> str:
    return " ".join(masked(validation.text(name, value, limits.LABEL_CHARS)).split()) if value else ""


def metadata(
    memory_type: str | None = None,
    importance: float | None = None,
    confidence: float | None = None,
    source_type: str | None = None,
    tags: Sequence[str] | None = None,
    keywords: Sequence[str] | None = None,
    condition: str | None = None,
    expires: object = None,
    visibility: str | None = None,
    pinned: bool | None = None,
) -> dict[str, str]:
    """Only what was given. An empty value means the default, which is not written."""
    meta = {}
    if memory_type is not None:
        meta["type"] = validation.choice("memory type", memory_type, TYPES)
    if importance is not None:
        meta["importance"] = f"{validation.number('importance', importance):g}"
    if confidence is not None:
        meta["confidence"] = (
            "" if confidence == DEFAULT_CONFIDENCE else f"{validation.number('confidence', confidence):g}"
        )
    if source_type is not None:
        source = _label("source_type", source_type)
        meta["origin" if source in ORIGINS else "source"] = "" if source == "user" else source
    for key, values, most in (("tags", tags, limits.TAGS), ("keywords", keywords, limits.KEYWORDS)):
        if values is not None:
            meta[key] = ",".join(_label(key, value) for value in validation.labels(key, values, most))
    if condition is not None:
        meta["when"] = _label("condition", condition)
    if expires is not None:
        meta["expires"] = validation.day("expires", expires or None) or ""
    if visibility is not None:
        meta["visibility"] = "" if visibility == "normal" else validation.choice("visibility", visibility, VISIBILITIES)
    if pinned is not None:
        meta["pinned"] = "yes" if pinned else ""
    return meta
