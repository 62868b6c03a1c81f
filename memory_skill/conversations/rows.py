"""Reading the JSON rows of a host's transcript, in which any field may be missing or of another type."""

import json

from ..results import Json


def part(row: Json, key: str) -> Json:
    return value if isinstance(value := row.get(key), dict) else {}


def parts(row: Json, key: str) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value := row.get(key), list) else []


def object_in(value: object) -> Json:
    """An object that a host keeps as it is, or as JSON text."""
    try:
        value = json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
