"""Random configurations against PyTorch and ONNX Runtime. Run with `pytest -m peers`."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from seqcli import ops

pytestmark = pytest.mark.peers
each_seed = pytest.mark.parametrize("seed", range(500))


@pytest.fixture(scope="module")
def peers():
    return SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "operator_peers.py")))


@each_seed
@pytest.mark.filterwarnings("ignore:LSTM with projections")
def test_layers_and_their_gradients_against_pytorch(seed, peers, random_layer, assert_all_close):
    torch, case, batch_first = peers.torch, random_layer(seed, most=9), bool(seed % 2)
    options = {"num_layers": case.layers, "bidirectional": case.directions == 2, "batch_first": batch_first}
    options |= {"proj_size": case.projection} if case.projection else {}
    options |= {"nonlinearity": case.options["activation"]} if case.name == "rnn" else {}
    module = peers.torch_layer(case.name, case.data.shape[2], case.hidden, dtype=torch.float64, **options)
    module.load_state_dict({name: torch.tensor(array) for name, array in case.params.items()})
    data = case.data.swapaxes(0, seed % 2)
    upstream = case.upstream | {"grad_output": case.upstream["grad_output"].swapaxes(0, seed % 2)}

    x, *initial = (torch.tensor(array, requires_grad=True) for array in (data, *case.initial))
    packed = torch.nn.utils.rnn.pack_padded_sequence(x, case.lengths.tolist(), batch_first, enforce_sorted=False)
    packed, final = module(packed, tuple(initial) if case.name == "lstm" else initial[0])
    output, _ = torch.nn.utils.rnn.pad_packed_sequence(packed, batch_first, total_length=len(case.data))
    results = [output, *final] if case.name == "lstm" else [output, final]
    torch.autograd.backward(results, [torch.tensor(array) for array in upstream.values()])
    leaves = {"data": x} | {k: v for k, v in zip(("state", "cell"), initial, strict=False) if k in case.options}
    leaves |= {f"params.{name}": getattr(module, name) for name in case.params}

    ours = case.options | {"layout": "NTC" if batch_first else "TNC"}
    assert_all_close(case.run(data, case.params, **ours), [result.detach().numpy() for result in results])
    grads = {f"grad_{name}": leaf.grad.numpy() for name, leaf in leaves.items()}
    assert_all_close(case.grad(data, case.params, **upstream, **ours), grads)


@each_seed
def test_layers_against_onnx_runtime(seed, peers, random_layer):
    # ONNX has no projection.
    case = next(c for s in range(seed, 10**6, 501) if not (c := random_layer(s, most=9)).projection)
    params = {name: array.astype("f4") for name, array in case.params.items()}
    batch, finals, activation = case.data.astype("f4"), [], case.options.get("activation", "tanh")
    got = case.run(batch, params, **case.options)
    for layer in range(case.layers):
        initial = [np.split(state.astype("f4"), case.layers)[layer] for state in case.initial]
        output, *final = peers.onnx_layer(case.name, batch, params, layer, case.lengths, initial, activation)()
        batch = output.swapaxes(1, 2).reshape(*batch.shape[:2], -1)
        finals.append(final)
    for ours, theirs in zip(got, [batch, *map(np.concatenate, zip(*finals, strict=True))], strict=True):
        np.testing.assert_allclose(ours, theirs, 1e-4, 1e-5)


@each_seed
def test_moving_operators_against_both(seed, peers):
    random, axis = np.random.default_rng(seed), seed % 2
    shape = random.integers(1, 9, random.integers(2, 6))
    inputs = [(100 * random.normal(size=shape)).astype(("f4", "f8", "i8")[seed % 3]) for _ in range(2 + seed % 5)]
    data, index = inputs[0], random.integers(0, len(inputs), shape[0])
    for name in ("mask", "last", "reverse"):
        lengths = random.integers(name == "last", shape[axis] + 1, shape[1 - axis])
        ours = getattr(ops, f"sequence_{name}")(data, lengths, axis=axis)
        np.testing.assert_array_equal(ours, peers.torch_sequence(name, data, lengths, axis)().numpy(), strict=True)
        np.testing.assert_array_equal(ours, peers.onnx_sequence(name, data, lengths, axis)()[0], strict=True)
    ours = ops.multiplex(inputs, index)
    np.testing.assert_array_equal(ours, peers.torch_multiplex(inputs, index)().numpy(), strict=True)
    np.testing.assert_array_equal(ours, peers.onnx_multiplex(inputs, index)()[0], strict=True)
