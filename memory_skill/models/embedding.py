"""The seam to embedders."""

import os
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from ..core.errors import ModelError
from ..files.config import Settings
from ..files.paths import cache_folder
from ..messages import tr
from .endpoint import Endpoint, body_of, is_too_long, url_of

Matrix = NDArray[np.float32]
DEFAULT_LOCAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
DEFAULT_REMOTE_MODEL = "text-embedding-3-small"
_MOST_TEXTS = 64
_SHORT_TEXT = 100
"""Characters. A text this short is not refused for its length."""


class Embedder(Protocol):
    name: str
    """Names the model in the vector cache."""
    remote: bool
    """Whether text leaves the process."""

    def embed(self, texts: Sequence[str]) -> Matrix:
        """One row a text. Raises ModelError."""


class EndpointEmbedder:
    remote = True

    def __init__(self, settings: Settings) -> None:
        base_url, key = settings.embedding_base_url or settings.llm_base_url, settings.embedding_api_key
        # A key of its own without an address of its own may be for OpenAI or for the chat model's server.
        self._is_unclear = bool(base_url and not settings.embedding_base_url) and key not in ("", settings.llm_api_key)
        key = key or (settings.llm_api_key if url_of(base_url) == url_of(settings.llm_base_url) else "")
        self._endpoint = Endpoint("embedding", base_url, key, settings.llm_timeout)
        self._model, self._most = settings.embedding_model or DEFAULT_REMOTE_MODEL, _MOST_TEXTS
        self.name = f"{base_url or os.environ.get('OPENAI_BASE_URL', '')}#{self._model}"

    def embed(self, texts: Sequence[str]) -> Matrix:
        """Servers word their limits in many ways, so any refusal is met with fewer texts, then with a shorter one."""
        import openai

        if self._is_unclear:
            raise ModelError(tr("embedding_api_key does not say which server it is for. Set embedding_base_url too"))
        waiting, parts = list(texts), []
        while batch := waiting[: self._most]:
            try:
                parts.append(self._request(batch))
                del waiting[: len(batch)]
            except openai.OpenAIError as error:
                is_refused = is_too_long(error) or getattr(error, "status_code", None) in (400, 422)
                if is_refused and len(batch) > 1:
                    self._most = (len(batch) + 1) // 2
                elif is_refused and len(batch[0]) > _SHORT_TEXT:
                    waiting[0] = batch[0][: len(batch[0]) * 2 // 3]
                else:
                    raise self._endpoint.failure(error) from None
        return np.concatenate(parts)

    def _request(self, texts: list[str]) -> Matrix:
        try:
            embeddings = self._endpoint.client().embeddings.with_raw_response
            reply = embeddings.create(model=self._model, input=texts, encoding_format="float")
            items = sorted(body_of(reply.http_response, "data")["data"], key=lambda item: item.get("index") or 0)
            matrix = np.array([item["embedding"] for item in items], dtype=np.float32)
        except (TypeError, ValueError, AttributeError, LookupError):
            matrix = np.zeros(0, dtype=np.float32)
        if matrix.ndim != 2 or len(matrix) != len(texts) or not matrix.size or not np.isfinite(matrix).all():
            raise ModelError(
                tr("the embeddings endpoint did not answer with a vector for each text. Check embedding_base_url")
            )
        return matrix


@lru_cache(maxsize=2)
def _local(model: str, cache: Path) -> Embedder:
    from .local_embedder import LocalEmbedder

    return LocalEmbedder(model, cache / "models")


def configured_embedder(settings: Settings) -> Embedder | None:
    if settings.embedder == "local":
        return _local(settings.embedding_model or DEFAULT_LOCAL_MODEL, cache_folder())
    return EndpointEmbedder(settings) if settings.embedder == "openai" else None
