"""Gradients of the recurrent operators."""

from typing import Literal

from seqcli.ops.backprop import backpropagate
from seqcli.ops.checks import Array, Integers, Params
from seqcli.ops.results import deliver
from seqcli.ops.stack import read_stack


def rnn_grad(
    data: Array,
    params: Params,
    *,
    grad_output: Array,
    grad_state: Array | None = None,
    activation: Literal["relu", "tanh"],
    layout: Literal["TNC", "NTC"] = "TNC",
    state: Array | None = None,
    sequence_length: Integers | None = None,
    hidden_size: int | None = None,
    num_layers: int | None = None,
    bidirectional: bool | None = None,
    out: Array | None = None,
    accumulate: bool = False,
) -> dict[str, Array]:
    """Backpropagate through `rnn`. The slope of relu at 0 is taken as 0.

    Parameters
    ----------
    data, params, activation, layout, state, sequence_length, hidden_size, num_layers, bidirectional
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
        named ``parameters``.

    Examples
    --------
    >>> import numpy as np
    >>> data, params = np.ones((6, 3, 5)), np.full(98, 0.1)
    >>> grads = rnn_grad(data, params, activation="tanh", hidden_size=7, grad_output=np.ones((6, 3, 7)))
    >>> {name: grad.shape for name, grad in grads.items()}
    {'grad_data': (6, 3, 5), 'grad_params.parameters': (98,)}
    """
    stack = read_stack(
        "rnn",
        data,
        params,
        activation=activation,
        layout=layout,
        state=state,
        sequence_length=sequence_length,
        hidden_size=hidden_size,
        num_layers=num_layers,
        bidirectional=bidirectional,
    )
    grads = backpropagate(stack, grad_output, grad_state)
    return grads | {"grad_data": deliver(grads["grad_data"], out, accumulate)}


def lstm_grad(
    data: Array,
    params: Params,
    *,
    grad_output: Array,
    grad_state: Array | None = None,
    grad_cell: Array | None = None,
    layout: Literal["TNC", "NTC"] = "TNC",
    state: Array | None = None,
    cell: Array | None = None,
    sequence_length: Integers | None = None,
    hidden_size: int | None = None,
    projection_size: int | None = None,
    num_layers: int | None = None,
    bidirectional: bool | None = None,
    out: Array | None = None,
    accumulate: bool = False,
) -> dict[str, Array]:
    """Backpropagate through `lstm`.

    Parameters
    ----------
    data, params, layout, state, cell, sequence_length, hidden_size, projection_size, num_layers, bidirectional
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
        named ``parameters``.

    Examples
    --------
    >>> import numpy as np
    >>> data, params = np.ones((6, 3, 5)), np.full(392, 0.1)
    >>> grads = lstm_grad(data, params, hidden_size=7, grad_output=np.ones((6, 3, 7)))
    >>> {name: grad.shape for name, grad in grads.items()}
    {'grad_data': (6, 3, 5), 'grad_params.parameters': (392,)}
    """
    stack = read_stack(
        "lstm",
        data,
        params,
        layout=layout,
        state=state,
        cell=cell,
        sequence_length=sequence_length,
        hidden_size=hidden_size,
        projection_size=projection_size,
        num_layers=num_layers,
        bidirectional=bidirectional,
    )
    grads = backpropagate(stack, grad_output, grad_state, grad_cell)
    return grads | {"grad_data": deliver(grads["grad_data"], out, accumulate)}


def gru_grad(
    data: Array,
    params: Params,
    *,
    grad_output: Array,
    grad_state: Array | None = None,
    layout: Literal["TNC", "NTC"] = "TNC",
    state: Array | None = None,
    sequence_length: Integers | None = None,
    hidden_size: int | None = None,
    num_layers: int | None = None,
    bidirectional: bool | None = None,
    out: Array | None = None,
    accumulate: bool = False,
) -> dict[str, Array]:
    """Backpropagate through `gru`.

    Parameters
    ----------
    data, params, layout, state, sequence_length, hidden_size, num_layers, bidirectional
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
        named ``parameters``.

    Examples
    --------
    >>> import numpy as np
    >>> data, params = np.ones((6, 3, 5)), np.full(294, 0.1)
    >>> grads = gru_grad(data, params, hidden_size=7, grad_output=np.ones((6, 3, 7)))
    >>> {name: grad.shape for name, grad in grads.items()}
    {'grad_data': (6, 3, 5), 'grad_params.parameters': (294,)}
    """
    stack = read_stack(
        "gru",
        data,
        params,
        layout=layout,
        state=state,
        sequence_length=sequence_length,
        hidden_size=hidden_size,
        num_layers=num_layers,
        bidirectional=bidirectional,
    )
    grads = backpropagate(stack, grad_output, grad_state)
    return grads | {"grad_data": deliver(grads["grad_data"], out, accumulate)}
