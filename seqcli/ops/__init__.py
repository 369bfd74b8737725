"""Exact NumPy references for sequence, indexing and recurrent operators, with their gradients."""

from collections.abc import Callable
from typing import Any

from seqcli.ops.batching import decide_slices, get_batch_axis, run_sliced
from seqcli.ops.indexing import multiplex, multiplex_grad, pick, pick_grad
from seqcli.ops.recurrent import gru, lstm, rnn
from seqcli.ops.recurrent_grad import gru_grad, lstm_grad, rnn_grad
from seqcli.ops.reshaping import reshape, reshape_grad
from seqcli.ops.sequence import sequence_last, sequence_mask, sequence_reverse
from seqcli.ops.sequence_grad import sequence_last_grad, sequence_mask_grad, sequence_reverse_grad

__all__ = [
    "decide_slices",
    "get_batch_axis",
    "gru",
    "gru_grad",
    "lstm",
    "lstm_grad",
    "multiplex",
    "multiplex_grad",
    "pick",
    "pick_grad",
    "reshape",
    "reshape_grad",
    "rnn",
    "rnn_grad",
    "run_sliced",
    "sequence_last",
    "sequence_last_grad",
    "sequence_mask",
    "sequence_mask_grad",
    "sequence_reverse",
    "sequence_reverse_grad",
]

# Private. Each entry becomes a `seqcli run` command, a `seqcli grad` command and a page of the manual.
OPERATORS: dict[str, Callable[..., Any]] = {
    operator.__name__: operator
    for operator in (sequence_mask, sequence_last, sequence_reverse, pick, multiplex, reshape, rnn, lstm, gru)
}
