"""An OpenAI-compatible server: its address, the key that it may be sent, and its failures in words."""

from __future__ import annotations

import os
import re
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from ..core.errors import ModelError
from ..core.messages import N_, tr
from ..core.secrets import masked
from ..language.prose import shorten

if TYPE_CHECKING:
    from openai import OpenAI

_OPENAI = "https://api.openai.com/v1"
_URL = re.compile(r"(?i)https?://(?:[^/\s]*@)?((?:[\w.-]+|\[[\da-f:.]+\])(?::\d+)?)(?:/\S*)?")
_TOO_LONG = re.compile(r"(?i)context.{0,20}(?:length|size|window)|too (?:long|large|many tokens)|input length")
# {0} is llm or embedding.
_ADVICE = {
    401: "Check {0}_api_key",
    402: N_("Add credit to the account"),
    403: N_("Check that {0}_api_key may use this model, from this region"),
    404: N_("Check {0}_model and {0}_base_url, which usually ends in /v1"),
    413: N_("Raise the server's limit on the size of a request"),
    429: N_("Wait, or check the account's quota"),
}


def url_of(base_url: str) -> str:
    return (base_url or os.environ.get("OPENAI_BASE_URL") or _OPENAI).strip().rstrip("/")


def is_too_long(error: Exception) -> bool:
    """llama.cpp says so with a 500. A 429 may speak of too many tokens, but means a minute's."""
    status = getattr(error, "status_code", None)
    return status == 413 or (status in (400, 422, 500) and bool(_TOO_LONG.search(str(error))))


class Endpoint:
    """`kind` is how its settings' names begin: llm or embedding."""

    def __init__(self, kind: str, base_url: str, api_key: str, timeout: float) -> None:
        self.url, self._kind, self._timeout = url_of(base_url), kind, timeout
        self._is_ambient = self.url in (url_of(""), _OPENAI)
        self._key = (api_key or (os.environ.get("OPENAI_API_KEY", "") if self._is_ambient else "")).strip()
        self._host = address[1] if (address := _URL.fullmatch(self.url)) else ""
        self._who = (
            tr("the model at {}", self._host) if kind == "llm" else tr("the embeddings endpoint at {}", self._host)
        )

    def client(self) -> OpenAI:
        if not self._host:
            raise ModelError(tr("{}_base_url is not a URL. Write it like http://127.0.0.1:8080/v1", self._kind))
        if not (self._key.isascii() and self._key.isprintable()):
            raise ModelError(tr("the API key holds a character that no key has. Set {}_api_key again", self._kind))
        # Local servers need no key, but the SDK insists on one.
        return _client(self.url, self._key or "none", self._timeout, self._is_ambient)

    def timed_out(self) -> ModelError:
        return ModelError(
            tr("{} did not answer within {:g} s. Raise llm_timeout if it is just slow", self._who, self._timeout)
        )

    def failure(self, error: Exception, advice: str = "") -> ModelError:
        from openai import APIStatusError, APITimeoutError

        if isinstance(error, APITimeoutError):
            return self.timed_out()
        if not isinstance(error, APIStatusError):
            cause = self._redacted(error.__cause__ or error)
            return ModelError(
                tr("{} cannot be reached ({}). Check that it is running, and {}_base_url", self._who, cause, self._kind)
            )
        status, body = error.status_code, error.body
        if status in (401, 403) and not self._key:
            advice = N_("No key was sent: set {0}_api_key. OPENAI_API_KEY goes only to OpenAI or to OPENAI_BASE_URL")
        usual = N_("The fault is the server's: try later, or read its log") if status >= 500 else N_("Check {0}_model")
        said = self._redacted(body.get("message", body) if isinstance(body, dict) else body or tr("no reason given"))
        return ModelError(
            tr(
                "{} answered {} ({}). {}",
                self._who,
                status,
                said,
                tr(advice or _ADVICE.get(status, usual), self._kind),
            )
        )

    def _redacted(self, message: object) -> str:
        """Servers echo the key that they refused, whole or with its middle starred out."""
        text = re.sub(r"[\w-]*\*{3,}[\w-]*", "[key]", str(message)[:2000])
        text = re.sub(rf"(?a)(?<!\w){re.escape(self._key)}(?!\w)", "[key]", text) if self._key else text
        return shorten(masked(text), 200).rstrip(".")


@lru_cache(maxsize=4)
def _client(url: str, key: str, timeout: float, is_ambient: bool) -> OpenAI:
    from openai import OpenAI, omit

    # The SDK adds these from the environment, and they belong with OPENAI_API_KEY.
    custom = re.findall(r"(?im)^\s*(?!authorization)([\w-]+)\s*:", os.environ.get("OPENAI_CUSTOM_HEADERS", ""))
    own = dict.fromkeys(["OpenAI-Organization", "OpenAI-Project", *custom], omit) | {"Authorization": f"Bearer {key}"}
    headers: Any = None if is_ambient else own
    # The queue does the retrying, while nobody waits.
    return OpenAI(base_url=url, api_key=key, timeout=timeout, max_retries=0, default_headers=headers)
