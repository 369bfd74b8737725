"""The same operators in PyTorch and ONNX, for the benchmark and the differential test.

Each function does its set-up and returns a callable that does only the work. Neither framework has
mask, last or multiplex, and PyTorch has no reverse, so those are short compositions.
"""

import numpy as np
import onnxruntime
import torch
from onnx import helper, numpy_helper
from onnx.helper import make_node
from onnx.reference import ReferenceEvaluator

# Where each of ONNX's gates (i, o, f, g and z, r, n) stands in PyTorch's order.
ONNX_GATES = {"rnn": [0], "lstm": [0, 3, 1, 2], "gru": [1, 0, 2]}


def positions(shape, axis):
    """Number the steps of a batch, so that they broadcast against it."""
    return np.arange(shape[axis]).reshape([-1 if i == axis else 1 for i in range(len(shape))])


def torch_sequence(name, data, lengths, axis):
    x, sizes = torch.from_numpy(data), torch.from_numpy(lengths)
    steps, sequences = torch.from_numpy(positions(data.shape, axis)), torch.arange(len(lengths))
    limit = sizes.reshape(positions(data.shape, 1 - axis).shape)

    def reverse():
        index = torch.where(steps < limit, limit - 1 - steps, steps).reshape(data.shape[:2])
        return x[index, sequences] if axis == 0 else x[sequences[:, None], index]

    return {
        "mask": lambda: x.masked_fill(steps >= limit, 0),
        "mask in place": lambda: x.masked_fill_(steps >= limit, 0),
        "last": lambda: x[sizes - 1, sequences] if axis == 0 else x[sequences, sizes - 1],
        "reverse": reverse,
    }[name]


def torch_multiplex(inputs, index):
    tensors, chosen, rows = [torch.from_numpy(x) for x in inputs], torch.from_numpy(index), torch.arange(len(index))
    return lambda: torch.stack(tensors)[chosen, rows]


def torch_layer(name, features, hidden, **options):
    return getattr(torch.nn, name.upper())(features, hidden, **options)


def onnx_call(nodes, feeds, constants, outputs=("y",), reference=False):
    def described(name, dtype, shape=None):
        return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(dtype), shape)

    graph = helper.make_graph(
        nodes,
        "peer",
        [described(name, array.dtype, array.shape) for name, array in feeds.items()],
        [described(name, next(iter(feeds.values())).dtype) for name in outputs],
        [numpy_helper.from_array(np.asarray(array), name) for name, array in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)
    if reference:
        session = ReferenceEvaluator(model)
    else:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        session = onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
    return lambda: session.run(None, feeds)


def onnx_sequence(name, data, lengths, axis):
    if name == "reverse":
        node = make_node("ReverseSequence", ["x", "lengths"], ["y"], time_axis=axis, batch_axis=1 - axis)
        return onnx_call([node], {"x": data, "lengths": lengths}, {})
    if name == "mask":
        nodes = [make_node("Less", ["steps", "lengths"], ["real"]), make_node("Where", ["real", "x", "zero"], ["y"])]
        feeds = {"x": data, "lengths": lengths.reshape(positions(data.shape, 1 - axis).shape)}
        return onnx_call(nodes, feeds, {"steps": positions(data.shape, axis), "zero": np.zeros((), data.dtype)})
    nodes = [
        make_node("Sub", ["lengths", "one"], ["step"]),
        make_node("Concat", ["sequence", "step"] if axis else ["step", "sequence"], ["index"], axis=1),
        make_node("GatherND", ["x", "index"], ["y"]),
    ]
    constants = {"one": np.int64(1), "sequence": np.arange(len(lengths))[:, None]}
    return onnx_call(nodes, {"x": data, "lengths": lengths[:, None]}, constants)


def onnx_multiplex(inputs, index):
    nodes, result = [], "x0"
    for i in range(1, len(inputs)):
        nodes.append(make_node("Equal", ["index", f"number{i}"], [f"is{i}"]))
        nodes.append(make_node("Where", [f"is{i}", f"x{i}", result], [result := f"y{i}"]))
    feeds = {f"x{i}": x for i, x in enumerate(inputs)} | {"index": index.reshape(positions(inputs[0].shape, 0).shape)}
    return onnx_call(nodes, feeds, {f"number{i}": np.int64(i) for i in range(1, len(inputs))}, [result])


def onnx_layer(name, data, params, layer=0, lengths=None, initial=(), activation="tanh", reference=False):
    """Run one layer of weights under PyTorch's names on TNC data. The output is (T, D, N, H)."""
    sides = [side for side in ("", "_reverse") if f"weight_ih_l0{side}" in params]

    def packed(role):
        split = [np.split(params[f"{role}_l{layer}{side}"], len(ONNX_GATES[name])) for side in sides]
        return np.stack([np.concatenate([gates[i] for i in ONNX_GATES[name]]) for gates in split])

    weights = {
        "w": packed("weight_ih"),
        "r": packed("weight_hh"),
        "b": np.hstack([packed("bias_ih"), packed("bias_hh")]),
    }
    states = dict(zip(("h", "c"), initial, strict=False))
    feeds = {"x": data} | states | ({} if lengths is None else {"lengths": lengths.astype(np.int32)})
    special = {"rnn": {"activations": [activation.title()] * len(sides)}, "gru": {"linear_before_reset": 1}, "lstm": {}}
    outputs = ["y", "y_h", "y_c"] if name == "lstm" and not reference else ["y", "y_h"]
    node = make_node(
        name.upper(),
        ["x", *weights, "" if lengths is None else "lengths", *states],
        outputs,
        hidden_size=weights["r"].shape[2],
        direction="bidirectional" if len(sides) == 2 else "forward",
        **special[name],
    )
    return onnx_call([node], feeds, weights, outputs, reference)
