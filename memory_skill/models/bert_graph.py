"""An ONNX graph for a BERT-style encoder that is published only as safetensors."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

from ..messages import tr

_ARCHITECTURES = ("bert", "roberta", "xlm-roberta")


class _Builder:
    def __init__(self, weights: dict[str, Any], config: dict[str, Any]) -> None:
        self.weights, self.config = weights, config
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def constant(self, value: Any, dtype: type = np.float32) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.array(value, dtype=dtype), name))
        return name

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, list(inputs), [name], **attributes))
        return name

    def dense(self, x: str, name: str) -> str:
        product = self.op("MatMul", x, self.constant(self.weights.pop(f"{name}.weight").T))
        return self.op("Add", product, self.constant(self.weights[f"{name}.bias"]))

    def normalise(self, x: str, name: str) -> str:
        scale, bias = (self.constant(self.weights[f"{name}.LayerNorm.{part}"]) for part in ("weight", "bias"))
        return self.op("LayerNormalization", x, scale, bias, epsilon=self.config["layer_norm_eps"])

    def embeddings(self) -> str:
        words = self.op("Gather", self.constant(self.weights.pop("embeddings.word_embeddings.weight")), "input_ids")
        table = (
            self.weights["embeddings.position_embeddings.weight"]
            + self.weights["embeddings.token_type_embeddings.weight"][0]
        )
        # RoBERTa counts positions from after its padding token.
        table = table if self.config["model_type"] == "bert" else table[self.config["pad_token_id"] + 1 :]
        length = self.op("Shape", "input_ids", start=1)
        positions = self.op("Slice", self.constant(table), self.constant([0], np.int64), length)
        return self.normalise(self.op("Add", words, positions), "embeddings")

    def layer(self, x: str, mask: str, name: str) -> str:
        heads, width = self.config["num_attention_heads"], self.config["hidden_size"]
        split = self.constant([0, 0, heads, width // heads], np.int64)
        query, key, value = (
            self.op("Transpose", self.op("Reshape", self.dense(x, f"{name}.attention.self.{part}"), split), perm=order)
            for part, order in (("query", [0, 2, 1, 3]), ("key", [0, 2, 3, 1]), ("value", [0, 2, 1, 3]))
        )
        scores = self.op("Mul", self.op("MatMul", query, key), self.constant((width // heads) ** -0.5))
        mixed = self.op("MatMul", self.op("Softmax", self.op("Add", scores, mask), axis=-1), value)
        joined = self.op(
            "Reshape", self.op("Transpose", mixed, perm=[0, 2, 1, 3]), self.constant([0, 0, width], np.int64)
        )
        x = self.normalise(
            self.op("Add", self.dense(joined, f"{name}.attention.output.dense"), x), f"{name}.attention.output"
        )
        hidden = self.op("Gelu", self.dense(x, f"{name}.intermediate.dense"))
        return self.normalise(self.op("Add", self.dense(hidden, f"{name}.output.dense"), x), f"{name}.output")


def build_graph(weights: Path, config: dict[str, Any], target: Path) -> None:
    if config.get("model_type") not in _ARCHITECTURES or config.get("hidden_act") != "gelu":
        raise ValueError(tr("a {} model needs onnx/model.onnx in its folder", config.get("model_type")))
    named = {name.removeprefix("bert.").removeprefix("roberta."): value for name, value in load_file(weights).items()}
    build = _Builder(named, config)
    padding = build.op("Sub", build.constant(1), build.op("Cast", "attention_mask", to=TensorProto.FLOAT))
    mask = build.op("Unsqueeze", build.op("Mul", padding, build.constant(-1e9)), build.constant([1, 2], np.int64))
    states = build.embeddings()
    for number in range(config["num_hidden_layers"]):
        states = build.layer(states, mask, f"encoder.layer.{number}")
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT64, ["batch", "tokens"])
        for name in ("input_ids", "attention_mask")
    ]
    output = helper.make_tensor_value_info(states, TensorProto.FLOAT, ["batch", "tokens", config["hidden_size"]])
    graph = helper.make_graph(build.nodes, "encoder", inputs, [output], build.constants)
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = target.with_suffix(f".{os.getpid()}.onnx")
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9), temporary)
    os.replace(temporary, target)
