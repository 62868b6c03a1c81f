"""An OpenAI-compatible server: its address, the key that it may be sent, and its failures in words."""

from __future__ import annotations

import ipaddress
import os
import re
from functools import lru_cache
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from ..core.errors import ModelError
from ..messages import N_, tr
from ..results import Json
from ..text.prose import shorten
from ..text.secrets import masked
from .quota import Postponed, reports_a_limit, retry_after

if TYPE_CHECKING:
    from httpx2 import Response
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
    """Whether a server refused a request for its size. llama.cpp uses a 500; a 429 is about a minute's tokens."""
    status = getattr(error, "status_code", None)
    return status == 413 or (status in (200, 400, 422, 500) and bool(_TOO_LONG.search(str(error))))


def is_loopback(url: str) -> bool:
    """Whether the address is this machine's own, which a proxy cannot reach and should not see."""
    try:
        name = (urlsplit(url).hostname or "").rstrip(".")
        if name == "localhost" or name.endswith(".localhost"):
            return True
        address = ipaddress.ip_address(name)
    except ValueError:
        return False
    return address.is_loopback or address.is_unspecified


def body_of(response: Response, wanted: str) -> Json:
    """The JSON of a 200. Some gateways put an error there, which is raised as if it had come with its own status."""
    from httpx2 import Response
    from openai import APIStatusError

    body = response.json()
    choices = body.get("choices") or [{}]
    error = choices[0].get("error")
    if not body.get(wanted):
        error = body.get("error") or (body if body.get("message") else None)
    if not error:
        return dict(body)
    code = str(error.get("code")) if isinstance(error, dict) else ""
    status = 429 if reports_a_limit(str(error)) else response.status_code
    if re.fullmatch("[45][0-9][0-9]", code):
        status = int(code)
    headers = {"retry-after": response.headers.get("retry-after", "")}
    raise APIStatusError(str(error), response=Response(status, headers=headers, request=response.request), body=error)


class Endpoint:
    """A server and its key. `kind` is how its settings' names begin: llm or embedding."""

    def __init__(self, kind: str, base_url: str, api_key: str, timeout: float) -> None:
        self.url, self._kind, self._timeout = url_of(base_url), kind, timeout
        self._is_ambient = self.url in (url_of(""), _OPENAI)
        self._key = (api_key or (os.environ.get("OPENAI_API_KEY", "") if self._is_ambient else "")).strip()
        self._key_name = f"{kind}_api_key" if api_key else "OPENAI_API_KEY"
        address = _URL.fullmatch(self.url)
        self._host = address[1] if address else ""
        self._who = tr(N_("the model at {}") if kind == "llm" else N_("the embeddings endpoint at {}"), self._host)

    def client(self) -> OpenAI:
        if not self._host:
            raise ModelError(tr("{}_base_url is not a URL. Write it like http://127.0.0.1:8080/v1", self._kind))
        if not (self._key.isascii() and self._key.isprintable()):
            raise ModelError(tr("the API key holds a character that no key has. Set {}_api_key again", self._kind))
        from httpx2 import InvalidURL

        try:
            # Local servers need no key, but the SDK insists on one.
            return _client(self.url, self._key or "none", self._timeout, self._is_ambient)
        except (ValueError, ImportError, InvalidURL):  # their messages may hold the proxy's password
            raise ModelError(
                tr(
                    "{} cannot be reached with these proxy settings. Check NO_PROXY, and write HTTP_PROXY,"
                    " HTTPS_PROXY and ALL_PROXY like http://HOST:PORT or socks5://HOST:PORT",
                    self._who,
                )
            ) from None

    def login(self) -> str:
        """Which key goes to which server, in words."""
        if not self._key:
            return tr("no key, at {}", self._host)
        return tr("the key in {}, at {}", self._key_name, self._host)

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
        next_step = tr(advice or _ADVICE.get(status, usual), self._kind)
        message = tr("{} answered {} ({}). {}", self._who, status, said, next_step)
        seconds = retry_after(error.response.headers)
        if status in (402, 429, 529) or (status == 503 and seconds):
            return Postponed(message, seconds)
        return ModelError(message)

    def _redacted(self, message: object) -> str:
        """A server's message without the key, which servers echo whole or with its middle starred out."""
        text = re.sub(r"[\w-]*\*{3,}[\w-]*", "[key]", str(message)[:2000])
        text = re.sub(rf"(?a)(?<!\w){re.escape(self._key)}(?!\w)", "[key]", text) if self._key else text
        return shorten(masked(text), 200).rstrip(".")


@lru_cache(maxsize=4)
def _client(url: str, key: str, timeout: float, is_ambient: bool) -> OpenAI:
    from httpx2 import HTTPTransport
    from openai import DefaultHttpxClient, OpenAI, omit

    # The SDK adds these from the environment, and they belong with OPENAI_API_KEY.
    custom = re.findall(r"(?im)^\s*(?!authorization)([\w-]+)\s*:", os.environ.get("OPENAI_CUSTOM_HEADERS", ""))
    own = dict.fromkeys(["OpenAI-Organization", "OpenAI-Project", *custom], omit) | {"Authorization": f"Bearer {key}"}
    headers: Any = None if is_ambient else own
    # A client that is given a transport ignores the environment's proxies.
    direct = DefaultHttpxClient(transport=HTTPTransport()) if is_loopback(url) else None
    # Waiting turns are tried again later, in the background.
    return OpenAI(
        base_url=url, api_key=key, timeout=timeout, max_retries=0, default_headers=headers, http_client=direct
    )
