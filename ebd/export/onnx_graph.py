"""Serialisation of `MobileVerifier` as one ONNX graph.

ONNX has no methods, so the graph enrols if `enrolment` is empty and verifies otherwise. An application can
pass an empty enrolment by mistake, so only an accepted verification returns the reason code `ACCEPTED`: an
enrolment returns `ENROLLED` and `REJECTION_SCORE`. Likewise, only an enrolment returns a vector.
"""

import io
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from avcore.dsp.constants import FRAME_RATE_HZ
from ebd.common import reasons
from ebd.common.utterances import MAX_PHRASE_SECONDS
from ebd.export.mobile_module import MobileVerifier

_OPSET_VERSION = 17
_FLOAT, _INT64 = TensorProto.FLOAT, TensorProto.INT64
_INPUTS = {
    "samples": (_FLOAT, ["utterance_count", "sample_count"]),
    "lengths": (_INT64, ["length_count"]),
    "rate": (_INT64, []),
    "enrolment": (_FLOAT, ["enrolment_size"]),
}
_OUTPUTS = {"enrolled": (_FLOAT, ["enrolled_size"]), "score": (_FLOAT, []), "reason": (_INT64, [])}

type _Outputs = tuple[Tensor, Tensor, Tensor]  # in the order of _OUTPUTS


class _Branch(nn.Module):
    def __init__(self, verifier: MobileVerifier) -> None:
        super().__init__()
        self.verifier = verifier


class _EnrolBranch(_Branch):
    def forward(self, samples: Tensor, lengths: Tensor, rate: Tensor, enrolment: Tensor) -> _Outputs:
        enrolled, reason = self.verifier.enrol_padded(samples, lengths, rate)
        score = torch.full_like(enrolled[0], reasons.REJECTION_SCORE)
        return enrolled, score, torch.where(reason == reasons.ACCEPTED, reasons.ENROLLED, reason)


class _VerifyBranch(_Branch):
    def forward(self, samples: Tensor, lengths: Tensor, rate: Tensor, enrolment: Tensor) -> _Outputs:
        score, reason = self.verifier.verify_padded(enrolment, samples[:1], lengths[:1], rate)
        return enrolment[:0], score, reason


def serialize_onnx(verifier: MobileVerifier) -> bytes:
    """Return the content of an `.onnx` file that enrols and verifies with `verifier`."""
    enrol_model, verify_model = _trace_branch(_EnrolBranch(verifier)), _trace_branch(_VerifyBranch(verifier))
    initializers = {  # the branches share their weights
        tensor.name: tensor for model in (enrol_model, verify_model) for tensor in model.graph.initializer
    }
    constants: dict[bytes, onnx.NodeProto] = {}
    dispatch_node = helper.make_node(
        "If",
        ["is_enrolling"],
        [f"valid_{name}" for name in _OUTPUTS],
        then_branch=_make_subgraph(enrol_model.graph, "e", constants),
        else_branch=_make_subgraph(verify_model.graph, "v", constants),
    )
    rejection_nodes = [
        _make_constant("invalid_enrolled", np.zeros(0, np.float32)),
        _make_constant("invalid_score", np.array(reasons.REJECTION_SCORE, np.float32)),
        _make_constant("invalid_reason", np.array(reasons.UNUSABLE_INPUT, np.int64)),
    ]
    nodes = [
        *constants.values(),
        *_make_condition_nodes(),
        helper.make_node(
            "If",
            ["has_valid_shapes"],
            list(_OUTPUTS),
            then_branch=helper.make_graph(
                [dispatch_node], "valid", [], _describe_tensors(_OUTPUTS, "valid_")
            ),
            else_branch=helper.make_graph(
                rejection_nodes, "invalid", [], _describe_tensors(_OUTPUTS, "invalid_")
            ),
        ),
    ]
    graph = helper.make_graph(
        nodes, "ebd", _describe_tensors(_INPUTS), _describe_tensors(_OUTPUTS), list(initializers.values())
    )
    model = helper.make_model(
        graph, opset_imports=enrol_model.opset_import, ir_version=enrol_model.ir_version
    )
    return model.SerializeToString()


def _make_condition_nodes() -> list[onnx.NodeProto]:
    """Return the nodes that compute `is_enrolling` and `has_valid_shapes`.

    The shapes are valid if `samples` has at least one row, and each row has a length that fits in the row.
    """
    operations = [  # (output, operator, inputs)
        ("enrolment_size", "Size", ["enrolment"]),
        ("is_enrolling", "Equal", ["enrolment_size", "zero"]),
        ("samples_shape", "Shape", ["samples"]),
        ("row_count", "Gather", ["samples_shape", "zero"]),
        ("row_size", "Gather", ["samples_shape", "last_axis"]),
        ("has_rows", "Greater", ["row_count", "zero"]),
        ("length_count", "Size", ["lengths"]),
        ("has_length_per_row", "Equal", ["length_count", "row_count"]),
        ("is_negative", "Less", ["lengths", "zero"]),
        ("is_beyond_row", "Greater", ["lengths", "row_size"]),
        ("is_out_of_range", "Or", ["is_negative", "is_beyond_row"]),
        ("out_of_range_indices", "NonZero", ["is_out_of_range"]),
        ("out_of_range_count", "Size", ["out_of_range_indices"]),
        ("has_valid_lengths", "Equal", ["out_of_range_count", "zero"]),
        ("has_valid_rows", "And", ["has_rows", "has_length_per_row"]),
        ("has_valid_shapes", "And", ["has_valid_rows", "has_valid_lengths"]),
    ]
    return [
        _make_constant("zero", np.array(0, np.int64)),
        _make_constant("last_axis", np.array(-1, np.int64)),
        *(helper.make_node(operator, inputs, [output]) for output, operator, inputs in operations),
    ]


def _make_constant(name: str, value: np.ndarray) -> onnx.NodeProto:
    return helper.make_node("Constant", [], [name], value=numpy_helper.from_array(value))


def _describe_tensors(tensor_types: dict[str, Any], prefix: str = "") -> list[onnx.ValueInfoProto]:
    return [
        helper.make_tensor_value_info(prefix + name, element_type, shape)
        for name, (element_type, shape) in tensor_types.items()
    ]


def _trace_branch(branch: _Branch) -> onnx.ModelProto:
    symbolics: dict[str, Any] = {
        "aten::cummax": _convert_cummax,
        "aten::searchsorted": _convert_searchsorted,
        "aten::exp2": _convert_exp2,
    }
    for name, symbolic in symbolics.items():
        torch.onnx.register_custom_op_symbolic(name, symbolic, _OPSET_VERSION)
    example_inputs = (
        torch.randn(2, 48_000, generator=torch.Generator().manual_seed(0)),
        torch.tensor([48_000, 40_000]),
        torch.tensor(48_000),
        torch.zeros(branch.verifier.vector_size),
    )
    buffer: Any = io.BytesIO()
    torch.onnx.export(
        branch.eval(),
        example_inputs,
        buffer,
        input_names=list(_INPUTS),
        dynamic_axes={name: dict(enumerate(axes)) for name, (_, axes) in _INPUTS.items()},
        opset_version=_OPSET_VERSION,
        do_constant_folding=False,  # Folding would store the DFT matrices.
        dynamo=False,  # The dynamo exporter fixes the LSTM's sequence length to the example's.
    )
    return onnx.load_from_string(buffer.getvalue())


def _make_subgraph(
    graph: onnx.GraphProto, prefix: str, constants: dict[bytes, onnx.NodeProto]
) -> onnx.GraphProto:
    """Return `graph` as a branch whose value names are short and start with `prefix`.

    Constant nodes are deduplicated into `constants`. Names and constants are most of a small build's size.
    """
    short_names: dict[str, str] = {}
    nodes = []
    for node in graph.node:
        if node.op_type == "Constant":
            constant = helper.make_node("Constant", [], [f"c{len(constants):x}"])
            constant.attribute.extend(node.attribute)
            constant = constants.setdefault(node.attribute[0].SerializeToString(), constant)
            short_names[node.output[0]] = constant.output[0]
            continue
        for nested_node in _iter_nested_nodes(node):
            nested_node.name = nested_node.doc_string = ""
            for name in filter(None, nested_node.output):
                short_names[name] = f"{prefix}{len(short_names):x}"
        nodes.append(node)
    for node in nodes:
        for nested_node in _iter_nested_nodes(node):
            nested_node.input[:] = [short_names.get(name, name) for name in nested_node.input]
            nested_node.output[:] = [short_names.get(name, name) for name in nested_node.output]
            for output in (output for attribute in nested_node.attribute for output in attribute.g.output):
                output.name = short_names.get(output.name, output.name)
    outputs = [
        helper.make_tensor_value_info(short_names[output.name], output.type.tensor_type.elem_type, None)
        for output in graph.output
    ]
    return helper.make_graph(nodes, prefix, [], outputs)


def _iter_nested_nodes(node: onnx.NodeProto) -> Iterator[onnx.NodeProto]:
    """Yield `node` and, recursively, the nodes of its subgraphs."""
    yield node
    for attribute in node.attribute:
        for nested_node in attribute.g.node:
            yield from _iter_nested_nodes(nested_node)


def _convert_exp2(graph: Any, values: Any) -> Any:
    return graph.op("Exp", graph.op("Mul", values, graph.op("Constant", value_t=torch.tensor(math.log(2)))))


def _convert_cummax(graph: Any, values: Any, dim: Any) -> Any:
    """Convert `cummax` over the last dimension to a causal max pool. The index output is a placeholder."""
    kernel_frames = (MAX_PHRASE_SECONDS + 1) * FRAME_RATE_HZ  # covers the longest utterance
    rows = graph.op(
        "Unsqueeze", graph.op("Flatten", values, axis_i=-1), graph.op("Constant", value_t=torch.tensor([0]))
    )
    pooled = graph.op("MaxPool", rows, kernel_shape_i=[kernel_frames], pads_i=[kernel_frames - 1, 0])
    maxima = graph.op("Reshape", pooled, graph.op("Shape", values)).setType(values.type())
    return maxima, maxima


def _convert_searchsorted(graph: Any, sorted_rows: Any, values: Any, *_: Any) -> Any:
    """Convert `searchsorted` with one of `values` for each of `sorted_rows`."""
    is_less = graph.op("Cast", graph.op("Less", sorted_rows, values), to_i=_INT64)
    return graph.op("ReduceSum", is_less, graph.op("Constant", value_t=torch.tensor([-1])))
