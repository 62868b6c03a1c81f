"""Chat models: a configured endpoint, or any function that a host supplies."""

import json
import re
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any

from ..core.errors import ModelError
from ..core.wrappers import text_of
from ..files.paths import model_prompt, short_key
from ..messages import N_, tr
from ..results import Json
from ..text.prose import shorten
from ..text.secrets import masked
from .endpoint import Endpoint, body_of, is_too_long
from .quota import Postponed, pause, reports_a_limit, seconds_paused

_STRING_OR_TAG = r'(?<=[:,\[])\s*"(?:[^"\\\n]|\\.)*"(?=\s*[:,\]}])|(</?think>)'
_MOST_OPENINGS = 20
_LONGEST_REPLY = 200_000

ChatModel = Callable[[list[dict[str, str]]], str]
"""Takes chat messages and returns the reply's text. It may raise anything."""

_REPLY_TOKENS = 8000
_BYTES_FOR_A_TIMEOUT = 8000
_USUAL_CONTEXT, _OLLAMA_CONTEXT, _SMALLEST_CONTEXT = 64_000, 4096, 2048
BYTES_PER_TOKEN = 3
"""About right for Chinese, and on the safe side for English."""


class TooLong(ModelError):
    """The server refused a request for its size. A smaller one may pass."""


def timeout_for(messages: list[dict[str, str]], seconds: float) -> float:
    """How long to wait for the answer to a request. A longer one gets a longer answer, and so more time."""
    return seconds * (1 + len(messages[-1]["content"].encode(errors="replace")) // _BYTES_FOR_A_TIMEOUT)


def room_in(model: ChatModel | None, prompt: str) -> int:
    """The bytes of data that fit beside this prompt and the reply."""
    context = model.context if isinstance(model, EndpointModel) else _USUAL_CONTEXT
    tokens = context - min(_REPLY_TOKENS, context // 4)
    return max(tokens * BYTES_PER_TOKEN - len(model_prompt(prompt).encode()), 1000)


class EndpointModel:
    def __init__(
        self, model: str, base_url: str, api_key: str, timeout: float, context: int = 0, extra_body: str = ""
    ) -> None:
        self._model, self._timeout = model, timeout
        self._endpoint = Endpoint("llm", base_url, api_key, timeout)
        self._pause_name = short_key(f"{self._endpoint.url} {model} {api_key}".encode(errors="replace"))
        # Ollama cuts a long request without a word, so it is known by its port.
        self.context = context or (_OLLAMA_CONTEXT if ":11434" in self._endpoint.url else _USUAL_CONTEXT)
        self._users_fields: dict[str, Any] = json.loads(extra_body or "{}")
        self._options: dict[str, Any] = {
            "response_format": {"type": "json_object"},
            "temperature": 0,
            "max_tokens": min(_REPLY_TOKENS, self.context // 4),
        }
        # By default these think first, which spends the reply's tokens and the time. DashScope even refuses.
        if model.startswith("deepseek-"):
            self._options["thinking"] = {"type": "disabled"}
        if "qwen3" in model.lower():
            self._options["enable_thinking"] = False

    def login(self) -> str:
        return self._endpoint.login()

    def seconds_paused(self) -> float:
        """What is left of the time for which the server asked us to stay away."""
        return seconds_paused(self._pause_name)

    def __call__(self, messages: list[dict[str, str]]) -> str:
        client = self._endpoint.client()
        # The SDK's timeout is per read, so a server that trickles bytes would never trip it.
        answer: list[str | Exception] = []
        seconds = timeout_for(messages, self._timeout)

        def ask() -> None:
            try:
                answer.append(self._ask(client.with_options(timeout=seconds), messages))
            except Exception as error:
                answer.append(error)

        thread = threading.Thread(target=ask, daemon=True)
        thread.start()
        thread.join(seconds + 1)
        if not answer:
            raise self._endpoint.timed_out()
        if isinstance(answer[0], Postponed) and answer[0].seconds:
            pause(self._pause_name, answer[0].seconds)
        if isinstance(answer[0], Exception):
            raise answer[0]
        return answer[0]

    def _ask(self, client: Any, messages: list[dict[str, str]]) -> str:
        import openai

        options = dict(self._options)
        has_tried_not_thinking = "enable_thinking" in options
        create = client.chat.completions.with_raw_response.create
        while True:
            fields = {name: value for name, value in (options | self._users_fields).items() if value is not None}
            try:
                reply = create(model=self._model, messages=messages, extra_body=fields)
                choice = body_of(reply.http_response, "choices")["choices"][0]
                self._options = options  # only now is it known that the dropped ones were at fault
                if choice.get("finish_reason") == "length":
                    raise ModelError(tr("the model's reply was cut off. Try a model that reasons less"))
                return text_of(choice["message"].get("content"))
            except openai.APIStatusError as error:
                if is_too_long(error):
                    raise self._shrink(messages, error) from None
                if "enable_thinking" in str(error) and not has_tried_not_thinking:
                    options["enable_thinking"], has_tried_not_thinking = False, True
                elif error.status_code not in (400, 422) or not _drop_refused(options, str(error)):
                    raise self._endpoint.failure(error) from None
            except openai.OpenAIError as error:
                raise self._endpoint.failure(error) from None
            except (AttributeError, LookupError, TypeError, ValueError):
                raise ModelError(tr("the server's answer is not a chat completion. Check llm_base_url")) from None

    def _shrink(self, messages: list[dict[str, str]], error: Exception) -> ModelError:
        if self.context <= _SMALLEST_CONTEXT:
            return self._endpoint.failure(error, N_("Its context is too small: give it at least 2,048 tokens"))
        asked = sum(len(message["content"].encode()) for message in messages) // BYTES_PER_TOKEN + _REPLY_TOKENS
        self.context = max(min(self.context, asked) // 2, _SMALLEST_CONTEXT)
        for option in self._options.keys() & {"max_tokens", "max_completion_tokens"}:
            self._options[option] = min(_REPLY_TOKENS, self.context // 4)
        return TooLong(str(self._endpoint.failure(error, N_("Set llm_context to the size of its context"))))


def _drop_refused(options: dict[str, Any], complaint: str) -> bool:
    """Drop the options that a server's complaint names, or else all. False if none was left to drop."""
    if not options:
        return False
    named = [option for option in options if option in complaint]
    if "max_tokens" in named and "max_completion_tokens" in complaint:
        options["max_completion_tokens"] = options["max_tokens"]
    for option in named or list(options):
        del options[option]
    return True


# An endpoint remembers which options and sizes its server refused.
endpoint_model = lru_cache(maxsize=2)(EndpointModel)


def pause_of(model: ChatModel | None) -> float:
    """The seconds until this model's server wants to be asked again."""
    return model.seconds_paused() if isinstance(model, EndpointModel) else 0


def ask(model: ChatModel, instructions: str, data: str) -> str:
    try:
        reply = str(model([{"role": "system", "content": instructions}, {"role": "user", "content": data}]) or "")
    except ModelError:
        raise
    except Exception as error:  # a host's model raises whatever it likes
        kind = Postponed if reports_a_limit(f"{type(error).__name__} {error}") else ModelError
        raise kind(tr("the model failed ({}: {})", type(error).__name__, str(error)[:200])) from error
    # Some gateways and clients give their notice of a limit as if the model had said it.
    if not re.search(r"[{\[]\s*[\"{\]]", reply) and reports_a_limit(reply):
        raise Postponed(tr("the model is at a usage limit ({})", shorten(masked(reply[:2000]), 200)))
    return reply


def _object_around(answer: str, position: int, key: str, decoder: json.JSONDecoder) -> Json:
    """The JSON object whose list under `key` starts at a position. Empty if another part of it is malformed."""
    for start in [match.start() for match in re.finditer(r'\{\s{0,200}"', answer[:position])][:-_MOST_OPENINGS:-1]:
        with suppress(ValueError, RecursionError):
            value, end = decoder.raw_decode(answer, start)
            if end > position and key in value:
                return dict(value)
    return {}


def answer_in(reply: str, key: str) -> Json:
    """The last complete JSON object that has a list under `key`. A reply that is only a list also counts."""
    answer = reply[-_LONGEST_REPLY:]
    # A tag inside a JSON string is quoted text, not the model's own.
    tags = [match for match in re.finditer(_STRING_OR_TAG, answer) if match[1]]
    if tags and tags[-1][1] == "<think>":
        raise ModelError(tr("the model never finished thinking"))
    answer = answer[tags[-1].end() :] if tags else answer
    decoder = json.JSONDecoder(strict=False)
    starts = [match.end() for match in re.finditer(rf'"{re.escape(key)}"\s{{0,20}}:\s{{0,200}}(?=\[)', answer)]
    bare = answer.strip().removeprefix("```json").strip("`").strip()
    with suppress(ValueError, RecursionError):
        if isinstance(whole := decoder.decode(bare), dict) and isinstance(whole.get(key), list):
            return whole
    # Only the last candidate counts: an earlier one is a draft, and taking it would hide a cut-off answer.
    text, start = (answer, starts[-1]) if starts else (bare, 0)
    with suppress(ValueError, RecursionError):
        value, end = decoder.raw_decode(text, start)
        if isinstance(value, list) and ("}" in text[end:] if starts else end == len(text)):
            return _object_around(text, start, key, decoder) | {key: value}
    shown = shorten(masked(answer[:2000]), 80)
    if not shown:
        raise ModelError(tr("the model's reply is empty"))
    raise ModelError(tr("the model's reply is not the JSON that was asked for: {!r}", shown))
