"""Run the tagger's GRU in PyTorch, and write port.npz and port-grads.npz. Without --fixed, the port is wrong."""

import argparse

import numpy as np
import torch
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--fixed", action="store_true", help="use the converted weights, and pass the lengths")
fixed = parser.parse_args().fixed

batch = {name: torch.tensor(array) for name, array in np.load("batch.npz").items()}
data = batch["data"].requires_grad_()
layer = torch.nn.GRU(5, 8, batch_first=True, bidirectional=True)

if not fixed:
    kernels, weights = np.load("kernels.npz"), {}
    for side, suffix in (("forward", "_l0"), ("backward", "_l0_reverse")):
        kernel, recurrent, biases = (kernels[f"layers/bidirectional/{side}_layer/cell/vars/{n}"] for n in range(3))
        weights |= {"weight_ih" + suffix: kernel.T, "weight_hh" + suffix: recurrent.T}
        weights |= {"bias_ih" + suffix: biases[0], "bias_hh" + suffix: biases[1]}
    layer.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    output, state = layer(data)
else:
    layer.load_state_dict({name: torch.tensor(array) for name, array in np.load("weights.npz").items()})
    packed, state = layer(pack_padded_sequence(data, batch["lengths"], batch_first=True, enforce_sorted=False))
    output, _ = pad_packed_sequence(packed, batch_first=True, total_length=data.shape[1])

output.backward(batch["grad_output"])
np.savez("port.npz", output=output.detach(), state=state.detach())
np.savez("port-grads.npz", grad_data=data.grad, **{name: weight.grad for name, weight in layer.named_parameters()})
