"""Setting one key in the user's config.yaml, keeping its other lines and comments."""

from __future__ import annotations

import json

from ..core.errors import Conflict
from ..markdown.draft import Draft
from ..markdown.safe_yaml import BadYaml, load_mapping
from .config import coerce, user_config_path
from .disk import write_private


def set_user_setting(key: str, value: str) -> None:
    parsed, path = coerce(key, value), user_config_path()
    plain = isinstance(parsed, str) and parsed.isalnum()
    draft = Draft(path, "global")
    places = [n for n, line in enumerate(draft.lines) if line.partition(":")[0].rstrip().replace("-", "_") == key]
    start, end = (places[-1], places[-1] + 1) if places else (len(draft.lines), len(draft.lines))
    draft.splice(start, end, [f"{key}: {parsed if plain else json.dumps(parsed, ensure_ascii=False)}"])
    try:
        load_mapping(draft.text)
    except BadYaml as error:
        raise Conflict(f"{path}:{error.line} cannot be read: {error}. Mend it, then try again.") from None
    write_private(path.resolve(), draft.data or b"")
