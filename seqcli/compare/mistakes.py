"""The mistakes that ports of a recurrent layer make, each as a change to a call of the reference."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import permutations

import numpy as np

from seqcli.compare.diagnosis import Cause
from seqcli.compare.precision import HALF_FORMATS, Format
from seqcli.ops.cells import Variant, relu
from seqcli.ops.checks import Array
from seqcli.ops.stack import Stack
from seqcli.ops.weight_names import GATES
from seqcli.ops.weights import Weights

_KNOWN_ORDERS = {
    "iofg": "ONNX",
    "igfo": "TensorFlow 1",
    "ifog": "Caffe",
    "gifo": "Paddle Fluid's dynamic_lstm",
    "zrn": "ONNX and Keras",
}
_HARD_SIGMOIDS = {"0.2 * x": (0.2, "Keras 2 and ONNX"), "x / 6": (1 / 6, "PyTorch and Keras 3")}


def _unchanged(weights: Weights) -> Weights:
    return weights


@dataclass(frozen=True)
class Mistake:
    """What to change in a call. `edit` applies to the layers and directions for which `scope` holds."""

    cause: Cause
    variant: Variant = field(default_factory=Variant)
    edit: Callable[[Weights], Weights] = _unchanged
    scope: Callable[[int, int], bool] = lambda layer, direction: True
    ignored: tuple[str, ...] = ()
    round_data: Format | None = None
    mask_data: bool = False
    mask_output: bool = False


def everywhere(stack: Stack) -> Iterator[Mistake]:
    """List the mistakes that affect every layer and direction."""
    yield from _weight_mistakes(stack, rare_orders=True)
    yield from _cell_mistakes(stack)
    yield from _ignored_arguments(stack)
    for form in HALF_FORMATS:
        for what, data in (("weights", None), ("weights and data", form)):
            cause = Cause("precision", f"their {what} were rounded to {form.name}", "keep them in full precision")
            yield Mistake(cause, edit=partial(_rounded, form), round_data=data)


def in_part(stack: Stack) -> Iterator[Mistake]:
    """List the mistakes of a weight conversion that treats some layers or one direction differently."""
    scopes: dict[str, Callable[[int, int], bool]] = {}
    if stack.parameters.sizes.directions == 2:
        scopes["the backward direction"] = lambda _, direction: direction == 1
        scopes["the forward direction"] = lambda _, direction: direction == 0
    if stack.parameters.sizes.layers > 1:
        scopes["the layers after the first"] = lambda layer, _: layer > 0
        scopes["the first layer"] = lambda layer, _: layer == 0
    for where, scope in scopes.items():
        for mistake in _weight_mistakes(stack, rare_orders=False):
            cause = mistake.cause._replace(finding=f"in {where} only, {mistake.cause.finding}")
            yield replace(mistake, cause=cause, scope=scope)


def in_pairs(stack: Stack) -> Iterator[Mistake]:
    """List the two mistakes that come together when weights go unconverted to ONNX's GRU or TensorFlow 1's LSTM."""
    if stack.operator == "gru":
        first, second = _gate_order("rzn", "zrn"), _RESET_BEFORE_PRODUCT
    elif stack.operator == "lstm":
        first, second = _gate_order("ifgo", "igfo"), _FORGET_BIAS
    else:
        return
    both = f"two mistakes together explain it: {first.cause.finding}, and {second.cause.finding}"
    cause = Cause(None, both, f"{first.cause.remedy}; then {second.cause.remedy}")
    yield Mistake(cause, second.variant, lambda weights: second.edit(first.edit(weights)))


def _weight_mistakes(stack: Stack, *, rare_orders: bool) -> Iterator[Mistake]:
    ours = GATES[stack.operator]
    for theirs in map("".join, permutations(ours)):
        if theirs != ours and (rare_orders or {theirs, _inverse(ours, theirs)} & _KNOWN_ORDERS.keys()):
            yield _gate_order(ours, theirs)
    for finding, names in (
        ("they leave out the recurrent bias (h2h_bias, bias_hh)", ["h2h_bias"]),
        ("they leave out the input bias (i2h_bias, bias_ih)", ["i2h_bias"]),
        ("they leave out both biases", ["i2h_bias", "h2h_bias"]),
    ):
        remedy = "load both biases; a cell that has only one takes their sum"
        remedy += ", except for gate n, whose recurrent bias the reset gate scales" * (stack.operator == "gru")
        yield Mistake(Cause("bias-dropped", finding, remedy), edit=partial(_zeroed, names))
    if stack.operator == "lstm":
        yield _FORGET_BIAS
    yield from _transpositions(stack)


def _inverse(ours: str, theirs: str) -> str:
    return "".join(ours[theirs.index(gate)] for gate in ours)


def _gate_order(ours: str, theirs: str) -> Mistake:
    blocks = [theirs.index(gate) for gate in ours]

    def misread(weights: Weights) -> Weights:
        moved = (array.reshape(len(ours), -1)[blocks].reshape(array.shape) for array in weights[:4])
        return weights._replace(**dict(zip(Weights._fields, moved, strict=False)))

    finding = f"their gates are in the order {', '.join(theirs)}"
    remedy = f"reorder the gate blocks of each weight and bias from {', '.join(ours)} to {', '.join(theirs)}"
    if theirs in _KNOWN_ORDERS:
        finding += f", as in {_KNOWN_ORDERS[theirs]}"
    elif (stored := _inverse(ours, theirs)) in _KNOWN_ORDERS:
        finding += f", as if weights arranged for {_KNOWN_ORDERS[stored]} ({', '.join(stored)}) were read unconverted"
    return Mistake(Cause("gate-order", finding, remedy), edit=misread)


def _zeroed(names: list[str], weights: Weights) -> Weights:
    return weights._replace(**{name: np.zeros_like(weights.i2h_bias) for name in names})


def _rounded(form: Format, weights: Weights) -> Weights:
    return weights._replace(**{name: form.round(w) for name, w in weights._asdict().items() if w is not None})


def _raised_forget_bias(weights: Weights) -> Weights:
    is_forget_gate = np.repeat([gate == "f" for gate in GATES["lstm"]], len(weights.i2h_bias) // 4)
    return weights._replace(i2h_bias=weights.i2h_bias + is_forget_gate)


_FORGET_BIAS = Mistake(
    Cause(
        "forget-bias",
        "they add 1 to the forget gate, as TensorFlow 1's cells do",
        "set forget_bias to 0, or subtract 1 from that gate's bias",
    ),
    edit=_raised_forget_bias,
)
_RESET_BEFORE_PRODUCT = Mistake(
    Cause(
        "reset-before-product",
        "they apply the reset gate to the state before the recurrent product, as ONNX does by default",
        "compute r * (h @ W.T + b): linear_before_reset=1 in ONNX, reset_after=True in Keras",
    ),
    Variant(reset_before_product=True),
)


def _transpositions(stack: Stack) -> Iterator[Mistake]:
    sizes = stack.parameters.sizes
    forms: dict[str, Callable[[Array], Array]] = {}
    if sizes.state == sizes.hidden:
        blocks = (sizes.gates, sizes.hidden, sizes.hidden)
        forms["transposed" + " within each gate" * (sizes.gates > 1)] = lambda w: w.reshape(blocks).swapaxes(1, 2)
    if sizes.gates > 1:
        forms["reshaped where they should be transposed"] = lambda w: w.reshape(w.shape[::-1]).T
        forms["transposed in memory, but read with the old shape"] = lambda w: w.T
    for how, change in forms.items():
        cause = Cause(
            "recurrent-weights-transposed",
            f"their recurrent weights are {how}",
            "compute h @ h2h_weight.T: the matrix has one row for each unit of each gate",
        )
        yield Mistake(cause, edit=partial(_with_recurrent_weight, change))


def _with_recurrent_weight(change: Callable[[Array], Array], weights: Weights) -> Weights:
    return weights._replace(h2h_weight=change(weights.h2h_weight).reshape(weights.h2h_weight.shape))


def _cell_mistakes(stack: Stack) -> Iterator[Mistake]:
    ours, theirs = ("relu", "tanh") if stack.activation == "relu" else ("tanh", "relu")
    defaults = "; Gluon's RNN layer defaults to relu, and PyTorch's to tanh" * (stack.operator == "rnn")
    cause = Cause("activation", f"they use {theirs} in place of {ours}", f"set the activation to {ours}{defaults}")
    yield Mistake(cause, Variant(activation=relu if theirs == "relu" else np.tanh))
    if stack.operator != "rnn":
        for formula, (slope, source) in _HARD_SIGMOIDS.items():
            finding = f"their gates use the hard sigmoid clip({formula} + 0.5, 0, 1) of {source}"
            cause = Cause("activation", finding, "use the logistic function (recurrent_activation='sigmoid' in Keras)")
            yield Mistake(cause, Variant(gate=partial(_hard_sigmoid, slope)))
    if stack.operator == "gru":
        yield _RESET_BEFORE_PRODUCT


def _hard_sigmoid(slope: float, x: Array, out: Array) -> None:
    np.clip(slope * x + 0.5, 0, 1, out=out)


def _ignored_arguments(stack: Stack) -> Iterator[Mistake]:
    if stack.lengths is not None:
        remedy = "pass the lengths to the layer (pack_padded_sequence in PyTorch, sequence_lens in ONNX)"
        for mask_data, mask_output in ((False, False), (False, True), (True, False), (True, True)):
            masked = " and ".join(["input"] * mask_data + ["output"] * mask_output)
            finding = "they ignore the lengths and run on through the padding"
            finding += f", which masking the {masked} does not undo" * bool(masked)
            cause = Cause("lengths-ignored", finding, remedy)
            yield Mistake(cause, ignored=("sequence_length",), mask_data=mask_data, mask_output=mask_output)
    given = tuple(name for name, values in stack.initial.items() if values is not None)
    for names in [(name,) for name in given] + [given] * (len(given) > 1):
        finding = f"they start from zeros and ignore the initial {' and '.join(names)}"
        yield Mistake(Cause("state-ignored", finding, "pass it to the layer"), ignored=names)
