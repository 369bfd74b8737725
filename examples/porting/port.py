"""Run the tagger's LSTM in PyTorch, and write port.npz and port-grads.npz. Without --pack, the port is wrong."""

import argparse
import re

import numpy as np
import torch
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--pack", action="store_true", help="tell the layer where each sequence ends")
pack = parser.parse_args().pack

layer = torch.nn.LSTM(5, 8, num_layers=2, bidirectional=True, batch_first=True)
weights = {}
for name, array in np.load("weights.npz").items():
    # Gluon's r1_i2h_weight is PyTorch's weight_ih_l1_reverse. Shapes and gate order are the same.
    if match := re.fullmatch(r"arg:tagger_lstm0_([lr])(\d+)_([ih])2h_(weight|bias)", name):
        direction, depth, source, kind = match.groups()
        weights[name] = layer.get_parameter(f"{kind}_{source}h_l{depth}" + ("_reverse" if direction == "r" else ""))
        weights[name].data = torch.tensor(array)

batch = {name: torch.tensor(array) for name, array in np.load("batch.npz").items()}
data = batch["data"].requires_grad_()
if pack:
    packed, (state, cell) = layer(pack_padded_sequence(data, batch["lengths"], batch_first=True, enforce_sorted=False))
    output, _ = pad_packed_sequence(packed, batch_first=True, total_length=data.shape[1])
else:
    output, (state, cell) = layer(data)
output.backward(batch["grad_output"])

# seqcli pairs the members of two files by name.
np.savez("port.npz", output=output.detach(), state=state.detach(), cell=cell.detach())
np.savez("port-grads.npz", grad_data=data.grad, **{f"grad_params.{name}": w.grad for name, w in weights.items()})
