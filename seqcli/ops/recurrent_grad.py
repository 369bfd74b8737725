"""Gradients of the recurrent operators."""

from typing import Literal

from seqcli.ops.backprop import backpropagate
from seqcli.ops.checks import Array, Integers, Params


def rnn_grad(
    data: Array,
    params: Params,
    *,
    grad_output: Array,
    grad_state: Array | None = None,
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
    out: Array | None = None,
    accumulate: bool = False,
) -> dict[str, Array]:
    """Backpropagate through `rnn`. The slope of relu at 0 is taken as 0.

    Parameters
    ----------
    data, params, activation, layout, state, sequence_length, hidden_size, num_layers, bidirectional
        As in `rnn`.
    reverse, mask, clip
        As in `rnn`.
    grad_output : ndarray
        Gradient of the loss with respect to the output. Its padding is never read.
    grad_state : ndarray, optional
        Gradient of the loss with respect to the final state. Zeros by default.
    out : ndarray, optional
        Array that receives ``grad_data``.
    accumulate : bool, default False
        Add ``grad_data`` to `out` instead of overwriting it.

    Returns
    -------
    dict
        The gradients ``grad_data``, which is 0 in the padding; ``grad_state``, if an initial
        state was given; and ``grad_params.<name>`` for each weight. A flat vector is
        named ``parameters``. A model file's weights keep the names and shapes that they have there.

    Examples
    --------
    >>> import numpy as np
    >>> data, params = np.ones((6, 3, 5)), np.full(98, 0.1)
    >>> grads = rnn_grad(data, params, activation="tanh", hidden_size=7, grad_output=np.ones((6, 3, 7)))
    >>> {name: grad.shape for name, grad in grads.items()}
    {'grad_data': (6, 3, 5), 'grad_params.parameters': (98,)}
    """
    return backpropagate("rnn", **locals())


def lstm_grad(
    data: Array,
    params: Params,
    *,
    grad_output: Array,
    grad_state: Array | None = None,
    grad_cell: Array | None = None,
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
    out: Array | None = None,
    accumulate: bool = False,
) -> dict[str, Array]:
    """Backpropagate through `lstm`.

    Parameters
    ----------
    data, params, layout, state, cell, sequence_length, hidden_size, projection_size, num_layers, bidirectional
        As in `lstm`.
    reverse, mask, activation, gate_activation, clip, coupled
        As in `lstm`.
    grad_output : ndarray
        Gradient of the loss with respect to the output. Its padding is never read.
    grad_state : ndarray, optional
        Gradient of the loss with respect to the final state. Zeros by default.
    grad_cell : ndarray, optional
        Gradient of the loss with respect to the final cell. Zeros by default.
    out : ndarray, optional
        Array that receives ``grad_data``.
    accumulate : bool, default False
        Add ``grad_data`` to `out` instead of overwriting it.

    Returns
    -------
    dict
        The gradients ``grad_data``, which is 0 in the padding; ``grad_state`` and ``grad_cell``, for those
        initial values that were given; and ``grad_params.<name>`` for each weight. A flat vector is
        named ``parameters``. A model file's weights keep the names and shapes that they have there.

    Examples
    --------
    >>> import numpy as np
    >>> data, params = np.ones((6, 3, 5)), np.full(392, 0.1)
    >>> grads = lstm_grad(data, params, hidden_size=7, grad_output=np.ones((6, 3, 7)))
    >>> {name: grad.shape for name, grad in grads.items()}
    {'grad_data': (6, 3, 5), 'grad_params.parameters': (392,)}
    """
    return backpropagate("lstm", **locals())


def gru_grad(
    data: Array,
    params: Params,
    *,
    grad_output: Array,
    grad_state: Array | None = None,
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
    out: Array | None = None,
    accumulate: bool = False,
) -> dict[str, Array]:
    """Backpropagate through `gru`.

    Parameters
    ----------
    data, params, layout, state, sequence_length, hidden_size, num_layers, bidirectional
        As in `gru`.
    reverse, mask, activation, gate_activation, clip, reset_before
        As in `gru`.
    grad_output : ndarray
        Gradient of the loss with respect to the output. Its padding is never read.
    grad_state : ndarray, optional
        Gradient of the loss with respect to the final state. Zeros by default.
    out : ndarray, optional
        Array that receives ``grad_data``.
    accumulate : bool, default False
        Add ``grad_data`` to `out` instead of overwriting it.

    Returns
    -------
    dict
        The gradients ``grad_data``, which is 0 in the padding; ``grad_state``, if an initial
        state was given; and ``grad_params.<name>`` for each weight. A flat vector is
        named ``parameters``. A model file's weights keep the names and shapes that they have there.

    Examples
    --------
    >>> import numpy as np
    >>> data, params = np.ones((6, 3, 5)), np.full(294, 0.1)
    >>> grads = gru_grad(data, params, hidden_size=7, grad_output=np.ones((6, 3, 7)))
    >>> {name: grad.shape for name, grad in grads.items()}
    {'grad_data': (6, 3, 5), 'grad_params.parameters': (294,)}
    """
    return backpropagate("gru", **locals())
