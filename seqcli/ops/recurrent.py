"""The recurrent operators. Their arithmetic is in `cells`, and `layers` stacks it."""

from typing import Literal, NamedTuple

from seqcli.ops.checks import Array, Integers, Params
from seqcli.ops.layers import run_layers


class LayerResult(NamedTuple):
    """What `rnn` and `gru` return."""

    output: Array
    state: Array


class LstmResult(NamedTuple):
    """What `lstm` returns."""

    output: Array
    state: Array
    cell: Array


def rnn(
    data: Array,
    params: Params,
    *,
    activation: Literal["tanh", "relu", "sigmoid", "linear"] | None = None,
    layout: Literal["TNC", "NTC"] | None = None,
    state: Array | None = None,
    sequence_length: Integers | None = None,
    hidden_size: int | None = None,
    num_layers: int | None = None,
    bidirectional: bool | None = None,
    reverse: bool | None = None,
    mask: Array | None = None,
    clip: float | None = None,
) -> LayerResult:
    """Run a stack of plain (Elman) recurrent layers.

    Each step turns the input ``x`` and the state ``h`` into the next state, which is also the output::

        h = activation(x @ i2h_weight.T + i2h_bias + h @ h2h_weight.T + h2h_bias)

    Parameters
    ----------
    data : ndarray of shape (T, N, C) if layout is "TNC", or (N, T, C) if layout is "NTC"
        A batch of N sequences, padded to T steps of C features, in a float dtype.
    params : mapping or ndarray
        Weights under Gluon's names (``l0_i2h_weight``) or PyTorch's (``weight_ih_l0``), or MXNet's
        flat vector. Each input and recurrent weight has ``hidden_size`` rows. A layer from a model
        file also supplies each option that is left out.
    activation : {"tanh", "relu", "sigmoid", "linear"}, optional
        Required unless a model file gives it, because Gluon's layer uses relu and PyTorch's uses tanh.
    layout : {"TNC", "NTC"}, optional
        Order of the time, batch and feature axes in `data` and in the output. TNC by default.
    state : ndarray of shape (num_layers * D, N, hidden_size), optional
        Initial state, in row ``layer * D + direction`` for either layout. Zeros by default.
    sequence_length : ndarray of shape (N,) or (N, 1), optional
        Number of real steps in each sequence, from 1 to T; T by default. Padding is never read.
    hidden_size : int, optional
        Number of units in a layer. A flat vector needs it; named weights are checked against it.
    num_layers : int, optional
        Number of stacked layers. Read from named weights; 1 for a flat vector by default.
    bidirectional : bool, optional
        Whether each layer also runs backward, from each sequence's last real step. Read from named
        weights; off for a flat vector by default.
    reverse : bool, optional
        Run a layer of one direction backward, from each sequence's last real step. The output's steps
        stay in the order of the input. Off by default.
    mask : ndarray of shape (T, N) if layout is "TNC", or (N, T) if layout is "NTC", optional
        Boolean, and False at each step to skip. Such a step is never read, keeps the state and outputs 0.
    clip : float, optional
        Bound on the input of the activation, as in ONNX Runtime.

    Returns
    -------
    output : ndarray of shape (T, N, D * hidden_size) if layout is "TNC", or (N, T, D * hidden_size) if layout is "NTC"
        The last layer's state at each step, forward direction first, and 0 in the padding,
        where D is 2 if bidirectional, otherwise 1.
    state : ndarray of shape (num_layers * D, N, hidden_size)
        Each layer's state after its last real step. The batch is on axis 1 in both layouts.

    Notes
    -----
    NTC is at most a few percent slower than TNC: it is read and written some steps at a time, with
    no transposed copy of the input or output. A batch of one keeps its batch axis. Results have the
    dtype of `data`; float16 is computed in float32. There is no dropout.

    Examples
    --------
    >>> import numpy as np
    >>> params = {
    ...     "l0_i2h_weight": np.full((7, 5), 0.1),
    ...     "l0_h2h_weight": np.full((7, 7), 0.1),
    ...     "l0_i2h_bias": np.zeros(7),
    ...     "l0_h2h_bias": np.zeros(7),
    ... }
    >>> output, state = rnn(np.ones((6, 3, 5)), params, activation="tanh", hidden_size=7, num_layers=1)
    >>> output.shape, state.shape
    ((6, 3, 7), (1, 3, 7))

    Two bidirectional layers from a flat vector, on sequences of unequal length:

    >>> output, state = rnn(
    ...     np.ones((3, 6, 5)),
    ...     np.full(518, 0.1),
    ...     activation="relu",
    ...     layout="NTC",
    ...     state=np.zeros((4, 3, 7)),
    ...     sequence_length=np.array([6, 2, 4]),
    ...     hidden_size=7,
    ...     num_layers=2,
    ...     bidirectional=True,
    ... )
    >>> output.shape, state.shape
    ((3, 6, 14), (4, 3, 7))
    """
    return LayerResult(*run_layers("rnn", **locals()))


def lstm(
    data: Array,
    params: Params,
    *,
    layout: Literal["TNC", "NTC"] | None = None,
    state: Array | None = None,
    cell: Array | None = None,
    sequence_length: Integers | None = None,
    hidden_size: int | None = None,
    projection_size: int | None = None,
    num_layers: int | None = None,
    bidirectional: bool | None = None,
    reverse: bool | None = None,
    mask: Array | None = None,
    activation: Literal["tanh", "relu", "sigmoid", "linear"] | None = None,
    gate_activation: Literal["sigmoid", "hard_sigmoid", "hard_sigmoid_0.2"] | None = None,
    clip: float | None = None,
    coupled: bool | None = None,
) -> LstmResult:
    """Run a stack of long short-term memory layers.

    Each step turns the input ``x``, the state ``h`` and the cell ``c`` into the next state, which is
    also the output, and the next cell. The gates are in the order of MXNet and PyTorch::

        i, f, g, o = split(x @ i2h_weight.T + i2h_bias + h @ h2h_weight.T + h2h_bias)
        c = sigmoid(f) * c + sigmoid(i) * tanh(g)
        h = sigmoid(o) * tanh(c)
        h = h @ h2r_weight.T        # only with a projection

    Peepholes are a weight of three rows, ``weight_ch_l0``. They add the old cell times the first two rows to ``i``
    and ``f``, and the new cell times the third to ``o``.

    Parameters
    ----------
    data : ndarray of shape (T, N, C) if layout is "TNC", or (N, T, C) if layout is "NTC"
        A batch of N sequences, padded to T steps of C features, in a float dtype.
    params : mapping or ndarray
        Weights under Gluon's names (``l0_i2h_weight``) or PyTorch's (``weight_ih_l0``), or MXNet's
        flat vector. Each input and recurrent weight has ``4 * hidden_size`` rows. A layer from a model
        file also supplies each option that is left out.
    layout : {"TNC", "NTC"}, optional
        Order of the time, batch and feature axes in `data` and in the output. TNC by default.
    state : ndarray of shape (num_layers * D, N, R), optional
        Initial state, in row ``layer * D + direction`` for either layout. Zeros by default.
    cell : ndarray of shape (num_layers * D, N, hidden_size), optional
        Initial cell, with its rows ordered like those of `state`. Zeros by default.
    sequence_length : ndarray of shape (N,) or (N, 1), optional
        Number of real steps in each sequence, from 1 to T; T by default. Padding is never read.
    hidden_size : int, optional
        Number of units in a layer. A flat vector needs it; named weights are checked against it.
    projection_size : int, optional
        Width that the state is projected to. Read from named weights; none for a flat vector by default.
    num_layers : int, optional
        Number of stacked layers. Read from named weights; 1 for a flat vector by default.
    bidirectional : bool, optional
        Whether each layer also runs backward, from each sequence's last real step. Read from named
        weights; off for a flat vector by default.
    reverse : bool, optional
        Run a layer of one direction backward, from each sequence's last real step. The output's steps
        stay in the order of the input. Off by default.
    mask : ndarray of shape (T, N) if layout is "TNC", or (N, T) if layout is "NTC", optional
        Boolean, and False at each step to skip. Such a step is never read, keeps the state and outputs 0.
    activation : {"tanh", "relu", "sigmoid", "linear"}, optional
        The function in the place of tanh.
    gate_activation : {"sigmoid", "hard_sigmoid", "hard_sigmoid_0.2"}, optional
        The function in the place of sigmoid. A hard sigmoid is a line through (0, 0.5), cut off at 0 and 1. Its
        slope is 1/6 in Keras 3 and PyTorch, and 0.2 in Keras 2 and ONNX.
    clip : float, optional
        Bound on the input of each gate and of ``g``, but not on the cell, as in ONNX Runtime.
    coupled : bool, optional
        Take 1 minus the input gate as the forget gate, whose own weights are then not read. Off by default.

    Returns
    -------
    output : ndarray of shape (T, N, D * R) if layout is "TNC", or (N, T, D * R) if layout is "NTC"
        The last layer's state at each step, forward direction first, and 0 in the padding,
        where D is 2 if bidirectional, otherwise 1, and R is projection_size if given, otherwise hidden_size.
    state : ndarray of shape (num_layers * D, N, R)
        Each layer's state after its last real step. The batch is on axis 1 in both layouts.
    cell : ndarray of shape (num_layers * D, N, hidden_size)
        Each layer's cell after its last real step.

    Notes
    -----
    NTC is at most a few percent slower than TNC: it is read and written some steps at a time, with
    no transposed copy of the input or output. A batch of one keeps its batch axis. Results have the
    dtype of `data`; float16 is computed in float32. There is no dropout.

    Examples
    --------
    >>> import numpy as np
    >>> params = {
    ...     "l0_i2h_weight": np.full((28, 5), 0.1),
    ...     "l0_h2h_weight": np.full((28, 7), 0.1),
    ...     "l0_i2h_bias": np.zeros(28),
    ...     "l0_h2h_bias": np.zeros(28),
    ... }
    >>> output, state, cell = lstm(np.ones((6, 3, 5)), params, hidden_size=7, num_layers=1)
    >>> output.shape, state.shape
    ((6, 3, 7), (1, 3, 7))

    Two bidirectional layers from a flat vector, on sequences of unequal length:

    >>> output, state, cell = lstm(
    ...     np.ones((3, 6, 5)),
    ...     np.full(3564, 0.1),
    ...     layout="NTC",
    ...     state=np.zeros((4, 3, 7)),
    ...     cell=np.zeros((4, 3, 11)),
    ...     sequence_length=np.array([6, 2, 4]),
    ...     hidden_size=11,
    ...     projection_size=7,
    ...     num_layers=2,
    ...     bidirectional=True,
    ... )
    >>> output.shape, state.shape, cell.shape
    ((3, 6, 14), (4, 3, 7), (4, 3, 11))
    """
    return LstmResult(*run_layers("lstm", **locals()))


def gru(
    data: Array,
    params: Params,
    *,
    layout: Literal["TNC", "NTC"] | None = None,
    state: Array | None = None,
    sequence_length: Integers | None = None,
    hidden_size: int | None = None,
    num_layers: int | None = None,
    bidirectional: bool | None = None,
    reverse: bool | None = None,
    mask: Array | None = None,
    activation: Literal["tanh", "relu", "sigmoid", "linear"] | None = None,
    gate_activation: Literal["sigmoid", "hard_sigmoid", "hard_sigmoid_0.2"] | None = None,
    clip: float | None = None,
    reset_before: bool | None = None,
) -> LayerResult:
    """Run a stack of gated recurrent unit layers.

    Each step turns the input ``x`` and the state ``h`` into the next state, which is also the output.
    As in MXNet and PyTorch, the reset gate applies after the recurrent product::

        u_r, u_z, u_n = split(x @ i2h_weight.T + i2h_bias)
        v_r, v_z, v_n = split(h @ h2h_weight.T + h2h_bias)
        r = sigmoid(u_r + v_r)
        z = sigmoid(u_z + v_z)
        n = tanh(u_n + r * v_n)
        h = (1 - z) * n + z * h

    Parameters
    ----------
    data : ndarray of shape (T, N, C) if layout is "TNC", or (N, T, C) if layout is "NTC"
        A batch of N sequences, padded to T steps of C features, in a float dtype.
    params : mapping or ndarray
        Weights under Gluon's names (``l0_i2h_weight``) or PyTorch's (``weight_ih_l0``), or MXNet's
        flat vector. Each input and recurrent weight has ``3 * hidden_size`` rows. A layer from a model
        file also supplies each option that is left out.
    layout : {"TNC", "NTC"}, optional
        Order of the time, batch and feature axes in `data` and in the output. TNC by default.
    state : ndarray of shape (num_layers * D, N, hidden_size), optional
        Initial state, in row ``layer * D + direction`` for either layout. Zeros by default.
    sequence_length : ndarray of shape (N,) or (N, 1), optional
        Number of real steps in each sequence, from 1 to T; T by default. Padding is never read.
    hidden_size : int, optional
        Number of units in a layer. A flat vector needs it; named weights are checked against it.
    num_layers : int, optional
        Number of stacked layers. Read from named weights; 1 for a flat vector by default.
    bidirectional : bool, optional
        Whether each layer also runs backward, from each sequence's last real step. Read from named
        weights; off for a flat vector by default.
    reverse : bool, optional
        Run a layer of one direction backward, from each sequence's last real step. The output's steps
        stay in the order of the input. Off by default.
    mask : ndarray of shape (T, N) if layout is "TNC", or (N, T) if layout is "NTC", optional
        Boolean, and False at each step to skip. Such a step is never read, keeps the state and outputs 0.
    activation : {"tanh", "relu", "sigmoid", "linear"}, optional
        The function in the place of tanh.
    gate_activation : {"sigmoid", "hard_sigmoid", "hard_sigmoid_0.2"}, optional
        The function in the place of sigmoid. A hard sigmoid is a line through (0, 0.5), cut off at 0 and 1. Its
        slope is 1/6 in Keras 3 and PyTorch, and 0.2 in Keras 2 and ONNX.
    clip : float, optional
        Bound on the input of each gate and of ``n``, as in ONNX Runtime.
    reset_before : bool, optional
        Apply the reset gate to the state before the recurrent product, as ONNX does unless told otherwise:
        ``n = tanh(u_n + (r * h) @ W_n.T + b_n)``. Off by default.

    Returns
    -------
    output : ndarray of shape (T, N, D * hidden_size) if layout is "TNC", or (N, T, D * hidden_size) if layout is "NTC"
        The last layer's state at each step, forward direction first, and 0 in the padding,
        where D is 2 if bidirectional, otherwise 1.
    state : ndarray of shape (num_layers * D, N, hidden_size)
        Each layer's state after its last real step. The batch is on axis 1 in both layouts.

    Notes
    -----
    NTC is at most a few percent slower than TNC: it is read and written some steps at a time, with
    no transposed copy of the input or output. A batch of one keeps its batch axis. Results have the
    dtype of `data`; float16 is computed in float32. There is no dropout.

    Examples
    --------
    >>> import numpy as np
    >>> params = {
    ...     "l0_i2h_weight": np.full((21, 5), 0.1),
    ...     "l0_h2h_weight": np.full((21, 7), 0.1),
    ...     "l0_i2h_bias": np.zeros(21),
    ...     "l0_h2h_bias": np.zeros(21),
    ... }
    >>> output, state = gru(np.ones((6, 3, 5)), params, hidden_size=7, num_layers=1)
    >>> output.shape, state.shape
    ((6, 3, 7), (1, 3, 7))

    Two bidirectional layers from a flat vector, on sequences of unequal length:

    >>> output, state = gru(
    ...     np.ones((3, 6, 5)),
    ...     np.full(1554, 0.1),
    ...     layout="NTC",
    ...     state=np.zeros((4, 3, 7)),
    ...     sequence_length=np.array([6, 2, 4]),
    ...     hidden_size=7,
    ...     num_layers=2,
    ...     bidirectional=True,
    ... )
    >>> output.shape, state.shape
    ((3, 6, 14), (4, 3, 7))
    """
    return LayerResult(*run_layers("gru", **locals()))
