"""The JSON inside a model's reply, whatever it wrapped around it."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from typing import Any

from ..core.errors import ModelError
from ..core.secrets import masked
from ..language.prose import shorten

_LONGEST_REPLY = 200_000


def list_in(reply: str, key: str) -> list[Any]:
    """The list under `key` in the last complete JSON object that has one. A reply that is only a list also counts."""
    answer = reply[-_LONGEST_REPLY:].rpartition("</think>")[2]
    if "<think>" in answer:
        raise ModelError("the model never finished thinking")
    decoder = json.JSONDecoder(strict=False)
    starts = [match.end() for match in re.finditer(rf'"{re.escape(key)}"\s{{0,20}}:\s{{0,200}}(?=\[)', answer)]
    bare = answer.strip().removeprefix("```json").strip("`").strip()
    with suppress(ValueError, RecursionError):
        if isinstance(whole := decoder.decode(bare), dict) and isinstance(whole.get(key), list):
            return list(whole[key])
    # Only the last candidate counts: an earlier one is a draft, and taking it would hide a cut-off answer.
    text, start = (answer, starts[-1]) if starts else (bare, 0)
    with suppress(ValueError, RecursionError):
        value, end = decoder.raw_decode(text, start)
        if isinstance(value, list) and ("}" in text[end:] if starts else end == len(text)):
            return value
    shown = shorten(masked(answer[:2000]), 80)
    raise ModelError(
        f"the model's reply is not the JSON that was asked for: {shown!r}" if shown else "the model's reply is empty"
    )
