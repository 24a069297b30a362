"""Builds an ONNX graph for a BERT or MPNet model that is published only as `model.safetensors`.

This needs no PyTorch. The large matrices are quantized to 8 bits, which makes the model about twice as fast.
The graph takes one text at a time, so it has no padding and no attention mask.
"""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

MAX_TOKENS = 512
_RUNTIME_OPERATORS = "com.microsoft"
# What each kind of model calls the attention's query, key, value, output and normalization.
_ATTENTION_NAMES = {
    "bert": ("self.query", "self.key", "self.value", "output.dense", "output.LayerNorm"),
    "mpnet": ("attn.q", "attn.k", "attn.v", "attn.o", "LayerNorm"),
}


def build(folder: Path) -> bytes:
    """Return the serialized model. It gives each token's state, or a score if the model is a cross-encoder."""
    config = json.loads((folder / "config.json").read_bytes())
    if config.get("model_type") not in _ATTENTION_NAMES or config.get("hidden_act") != "gelu":
        raise ValueError("only BERT and MPNet models run without an ONNX file")
    stored = load_file(folder / "model.safetensors")
    weights = {name.removeprefix(f"{config['model_type']}."): array for name, array in stored.items()}
    graph = _Graph(config, weights)
    states = graph.embeddings()
    for number in range(config["num_hidden_layers"]):
        states = graph.layer(states, f"encoder.layer.{number}")
    return graph.serialized(graph.classifier(states) if "classifier.weight" in weights else states)


class _Graph:
    """Builds the ONNX graph. Each method adds nodes, and returns the name of their result."""

    def __init__(self, config: dict[str, Any], weights: dict[str, NDArray[Any]]) -> None:
        self._config, self._weights = config, weights
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._length = self._node("Shape", "input_ids", start=1)
        self._position_bias = self._relative_positions() if config["model_type"] == "mpnet" else None

    def embeddings(self) -> str:
        total = self._node("Gather", self._weight("embeddings.word_embeddings.weight"), "input_ids")
        first_position = 2 if self._config["model_type"] == "mpnet" else 0
        positions = self._weights["embeddings.position_embeddings.weight"][first_position:].astype(np.float32)
        total = self._node("Add", total, self._cut_to_length(self._constant(positions), axis=0))
        token_types = "embeddings.token_type_embeddings.weight"
        if token_types in self._weights:
            total = self._node("Add", total, self._node("Gather", self._weight(token_types), "token_type_ids"))
        return self._normalized(total, "embeddings.LayerNorm")

    def layer(self, states: str, name: str) -> str:
        attention_names = [f"{name}.attention.{part}" for part in _ATTENTION_NAMES[self._config["model_type"]]]
        query, key, value, output, normalization = attention_names
        attended = self._attention(*(self._dense(states, part) for part in (query, key, value)))
        states = self._normalized(self._node("Add", states, self._dense(attended, output)), normalization)
        inner = self._node("Gelu", self._dense(states, f"{name}.intermediate.dense"))
        # MPNet has a few huge values here, and 8 bits would round all of the others to nothing.
        dense = self._exact_dense if self._config["model_type"] == "mpnet" else self._dense
        outer = dense(inner, f"{name}.output.dense")
        return self._normalized(self._node("Add", states, outer), f"{name}.output.LayerNorm")

    def classifier(self, states: str) -> str:
        first_token = self._node("Gather", states, self._constant(np.array(0)), axis=1)
        return self._dense(self._node("Tanh", self._dense(first_token, "pooler.dense")), "classifier")

    def serialized(self, result: str) -> bytes:
        names = ("input_ids", "token_type_ids")
        inputs = [helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"]) for name in names]
        output = helper.make_tensor_value_info(result, TensorProto.FLOAT, None)
        graph = helper.make_graph(self._nodes, "encoder", inputs, [output], self._constants)
        operator_sets = [helper.make_opsetid("", 20), helper.make_opsetid(_RUNTIME_OPERATORS, 1)]
        model: Any = helper.make_model(graph, opset_imports=operator_sets, ir_version=9)
        return bytes(model.SerializeToString())

    def _attention(self, query: str, key: str, value: str) -> str:
        heads = self._config["num_attention_heads"]
        head_size = self._config["hidden_size"] // heads

        def by_head(states: str, order: list[int]) -> str:
            split = self._node("Reshape", states, self._constant(np.array([1, -1, heads, head_size])))
            return self._node("Transpose", split, perm=order)

        scores = self._node("MatMul", by_head(query, [0, 2, 1, 3]), by_head(key, [0, 2, 3, 1]))
        scores = self._node("Mul", scores, self._constant(np.array(head_size**-0.5, np.float32)))
        if self._position_bias:
            scores = self._node("Add", scores, self._position_bias)
        mixed = self._node("MatMul", self._node("Softmax", scores), by_head(value, [0, 2, 1, 3]))
        by_token = self._node("Transpose", mixed, perm=[0, 2, 1, 3])
        return self._node("Reshape", by_token, self._constant(np.array([1, -1, heads * head_size])))

    def _relative_positions(self) -> str:
        """Add the nodes for MPNet's bias, which depends on the distance between two tokens.

        Return the result's name.

        There are 16 buckets for each direction. Distances under 8 have a bucket each, and those up to 128 share the
        other eight on a logarithmic scale.
        """
        offsets = np.arange(MAX_TOKENS)[np.newaxis] - np.arange(MAX_TOKENS)[:, np.newaxis]
        distances = np.abs(offsets)
        far = 8 + (np.log(distances.clip(min=8) / 8) / math.log(128 / 8) * 8).astype(int)
        buckets = np.where(distances < 8, distances, far.clip(max=15)) + 16 * (offsets > 0)
        needed = self._cut_to_length(self._cut_to_length(self._constant(buckets), axis=0), axis=1)
        biases = self._node("Gather", self._weight("encoder.relative_attention_bias.weight"), needed)
        return self._node("Transpose", biases, perm=[2, 0, 1])

    def _dense(self, states: str, name: str) -> str:
        matrix = self._weights[f"{name}.weight"].astype(np.float32).T
        scales = np.abs(matrix).max(axis=0).clip(min=1e-9) / 127
        quantized = (np.round(matrix / scales) + 128).astype(np.uint8)
        zero_points = np.full(len(scales), 128, np.uint8)
        inputs = [*map(self._constant, (quantized, scales, zero_points)), self._weight(f"{name}.bias")]
        return self._node("DynamicQuantizeMatMul", states, *inputs, domain=_RUNTIME_OPERATORS)

    def _exact_dense(self, states: str, name: str) -> str:
        matrix = self._constant(self._weights[f"{name}.weight"].astype(np.float32).T)
        return self._node("Add", self._node("MatMul", states, matrix), self._weight(f"{name}.bias"))

    def _normalized(self, states: str, name: str) -> str:
        scale, bias = self._weight(f"{name}.weight"), self._weight(f"{name}.bias")
        return self._node("LayerNormalization", states, scale, bias, epsilon=self._config["layer_norm_eps"])

    def _cut_to_length(self, table: str, axis: int) -> str:
        return self._node("Slice", table, self._constant(np.array([0])), self._length, self._constant(np.array([axis])))

    def _weight(self, name: str) -> str:
        return self._constant(self._weights[name].astype(np.float32))

    def _constant(self, array: NDArray[Any]) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array, name))
        return name

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"node{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name
