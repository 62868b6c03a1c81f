"""A sentence-transformers model run by onnxruntime, without torch."""

import json
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.entry import digest
from ..core.errors import ModelError
from ..messages import tr

_CONFIGS = ["config.json", "tokenizer.json", "sentence_bert_config.json", "1_Pooling/config.json"]
_GRAPHS = ("onnx/model.onnx", "model.onnx")
_WEIGHTS = "model.safetensors"
_BATCH = 16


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

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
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

    def _run(self, batch: list[list[int]]) -> NDArray[np.float32]:
        ids = np.zeros((len(batch), max(map(len, batch))), dtype=np.int64)
        mask = np.zeros_like(ids)
        for row, tokens in enumerate(batch):
            ids[row, : len(tokens)], mask[row, : len(tokens)] = tokens, 1
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(None, {item.name: inputs[item.name] for item in self._session.get_inputs()})[0]
        if states.ndim == 3:
            states = (
                states[:, 0] if self._first_token else (states * mask[:, :, None]).sum(1) / mask.sum(1, keepdims=True)
            )
        return np.asarray(states, dtype=np.float32)
