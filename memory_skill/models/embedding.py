"""Embedders: an OpenAI-compatible endpoint, or a sentence-transformers model that onnxruntime runs."""

import json
import os
import threading
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from ..core.entry import digest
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
_CONFIGS = ["config.json", "tokenizer.json", "sentence_bert_config.json", "1_Pooling/config.json"]
_GRAPHS = ("onnx/model.onnx", "model.onnx")
_WEIGHTS = "model.safetensors"
_BATCH = 16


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
        """Embed in batches. Servers word their limits in many ways, so a refusal halves the batch or cuts the text."""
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


def _json(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_text("utf-8"))) if path.is_file() else {}


def _locate(model: str) -> Path:
    """The model's folder, downloaded on first use. The weights are fetched only if no ONNX file is published."""
    if Path(model).expanduser().is_dir():
        return Path(model).expanduser()
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    if isinstance(tokenizer := try_to_load_from_cache(model, "tokenizer.json"), str):
        folder = Path(tokenizer).parent
        if _published_graph(folder) or (folder / _WEIGHTS).is_file():
            return folder
    folder = Path(str(snapshot_download(model, allow_patterns=[*_CONFIGS, *(f"{graph}*" for graph in _GRAPHS)])))
    if not _published_graph(folder):
        snapshot_download(model, allow_patterns=[_WEIGHTS])
    return folder


def _published_graph(folder: Path) -> Path | None:
    return next((folder / name for name in _GRAPHS if (folder / name).is_file()), None)


class LocalEmbedder:
    remote = False

    def __init__(self, model: str, graphs: Path) -> None:
        self.name = model
        self._graphs = graphs
        self._session: Any = None
        self._loading = threading.Lock()

    def _load(self) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        folder = _locate(self.name)
        graph = _published_graph(folder)
        if graph is None:
            weights = folder / _WEIGHTS
            graph = self._graphs / f"{digest(weights.resolve(), weights.stat().st_mtime_ns)}.onnx"
            if not graph.is_file():
                from .bert_graph import build_graph

                build_graph(weights, _json(folder / "config.json"), graph)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        self._truncation = Truncation(min(_json(folder / "sentence_bert_config.json").get("max_seq_length", 256), 512))
        self._first_token = bool(_json(folder / "1_Pooling/config.json").get("pooling_mode_cls_token"))
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self._session = onnxruntime.InferenceSession(str(graph), options, providers=["CPUExecutionProvider"])
        except Exception:
            if graph.parent == self._graphs:
                graph.unlink()  # built again next time
            raise

    def embed(self, texts: Sequence[str]) -> Matrix:
        try:
            with self._loading:
                if self._session is None:
                    self._load()
            encodings = self._tokenizer.encode_batch(list(texts), padding=None, truncation=self._truncation)
            order = sorted(range(len(texts)), key=lambda position: len(encodings[position]))
            batches = [
                [encodings[position].ids for position in order[start : start + _BATCH]]
                for start in range(0, len(order), _BATCH)
            ]
            return np.concatenate([self._run(batch) for batch in batches])[np.argsort(order)]
        except ImportError as error:
            raise ModelError(
                tr('the local embedder needs {}. Install again from the clone, with ".[semantic]" for "."', error.name)
            ) from error
        except Exception as error:  # the hub and the runtime share no base class
            cause = str(error).strip().partition("\n")[0][:200]
            raise ModelError(
                tr("the model {} cannot be loaded ({}). Check embedding_model and the network", self.name, cause)
            ) from error

    def _run(self, batch: list[list[int]]) -> Matrix:
        ids = np.zeros((len(batch), max(map(len, batch))), dtype=np.int64)
        mask = np.zeros_like(ids)
        for row, tokens in enumerate(batch):
            ids[row, : len(tokens)], mask[row, : len(tokens)] = tokens, 1
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(None, {item.name: inputs[item.name] for item in self._session.get_inputs()})[0]
        if states.ndim == 3:
            mean = (states * mask[:, :, None]).sum(1) / mask.sum(1, keepdims=True)
            states = states[:, 0] if self._first_token else mean
        return np.asarray(states, dtype=np.float32)


# A model is loaded once a process.
_local = lru_cache(maxsize=2)(LocalEmbedder)


def configured_embedder(settings: Settings) -> Embedder | None:
    if settings.embedder == "local":
        return _local(settings.embedding_model or DEFAULT_LOCAL_MODEL, cache_folder() / "models")
    return EndpointEmbedder(settings) if settings.embedder == "openai" else None
