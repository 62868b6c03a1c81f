"""A client for any OpenAI-compatible server."""

from __future__ import annotations

import os
from functools import lru_cache
from typing import TYPE_CHECKING

from ..core.secrets import masked
from ..language.prose import shorten

if TYPE_CHECKING:
    from openai import OpenAI

_ADVICE = {
    401: "Check the API key",
    403: "Check the API key",
    404: "Check the model's name and the base URL",
    429: "Wait, or check the quota",
}


def open_client(base_url: str, api_key: str, timeout: float) -> OpenAI:
    # Local servers need no key, but the SDK insists on one.
    key = api_key or os.environ.get("OPENAI_API_KEY") or "none"
    return _client(base_url or os.environ.get("OPENAI_BASE_URL") or None, key, timeout)


@lru_cache(maxsize=4)
def _client(base_url: str | None, api_key: str, timeout: float) -> OpenAI:
    from openai import OpenAI

    # The queue does the retrying, while nobody waits.
    return OpenAI(base_url=base_url, api_key=api_key, timeout=timeout, max_retries=0)


def explain_failure(who: str, error: Exception) -> str:
    status = getattr(error, "status_code", None)
    detail = shorten(masked(str(error)), 200).rstrip(".")
    if status in (401, 403):
        detail = "not authorised"  # servers echo the key that they refused
    cause = f"answered {status} ({detail})" if status else f"did not answer ({detail})"
    return f"{who} {cause}. {_ADVICE.get(status or 0, 'Check that it is running')}"
