"""Time the operators beside PyTorch, ONNX Runtime and onnx.reference, and print ratios beside the targets.

    python tests/benchmarks/operators.py [moving] [layers] [scaling] [-v]

Contenders take turns on one thread, the best CPU time is kept, and all results must agree.
"""

import os

# BLAS reads these when it is loaded.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import argparse
import time
import tracemalloc
from functools import partial
from statistics import geometric_mean

import numpy as np
import operator_peers as peers
import torch

from seqcli import ops

MOVING_SHAPES = [(256, 64, 512), (512, 4096, 1), (8, 100_000, 4)]
LAYER_SHAPES = [(100, 32, 256), (50, 128, 512), (200, 1, 128), (1000, 4, 32)]
GATES = {"rnn": 1, "gru": 3, "lstm": 4}
RANDOM = np.random.default_rng(0)


def race(label, contenders, options, tolerance=0.0, **yardsticks):
    """Return everyone's best time. Yardsticks compute something else, so their results are not compared."""
    ours = None
    for name, call in contenders.items():
        result = call()
        result = np.asarray(result[0] if isinstance(result, list | tuple) else result)
        ours = result.copy() if ours is None else ours
        np.testing.assert_allclose(result.reshape(ours.shape), ours, 0, tolerance, err_msg=f"{label}: {name}")
    best = dict.fromkeys(contenders | yardsticks, np.inf)
    for _ in range(options.rounds):
        for name, call in (contenders | yardsticks).items():
            # Short calls are repeated, so that they are timed warm.
            end = time.process_time() + 0.02
            while (start := time.process_time()) < end:
                call()
                best[name] = min(best[name], time.process_time() - start)
    if options.verbose:
        print(f"  {label:36}", "  ".join(f"{name} {seconds * 1e3:.3f} ms" for name, seconds in best.items()))
    return best


def report(work, races, slower, faster, at_least=None, at_most=None):
    ratios = [times[slower] / times[faster] for times in races]
    mean, target = geometric_mean(ratios), ""
    if at_least or at_most:
        met = mean >= at_least if at_least else mean <= at_most
        target = f"{f'>= {at_least}' if at_least else f'<= {at_most}':7} {'met' if met else 'MISSED'}"
    each = " ".join(f"{ratio:.2f}" for ratio in ratios) if len(ratios) <= 6 else ""
    print(f"{work:34} {f'{slower} / {faster}':23} {mean:6.2f}  {target:15} {each}")


def noise(*shape):
    return RANDOM.standard_normal(shape, np.float32)


def race_sequence(name, shape, axis, options):
    steps, batch, features = shape
    data = noise(batch, steps, features) if axis else noise(*shape)
    lengths = RANDOM.integers(1, steps + 1, batch)
    ours = partial(getattr(ops, f"sequence_{name.split()[0]}"), data, lengths, axis=axis)
    if name == "mask in place":
        contenders = {
            "ours": partial(ours, out=data),
            "PyTorch": peers.torch_sequence(name, data.copy(), lengths, axis),
        }
    else:
        contenders = {"ours": ours, "PyTorch": peers.torch_sequence(name, data, lengths, axis)}
        contenders["ORT"] = peers.onnx_sequence(name, data, lengths, axis)
    return race(f"{name} {shape} axis {axis}", contenders, options, copy=data.copy)


def race_multiplex(shape, options):
    rows = shape[0] * shape[1]
    inputs, index = [noise(rows, shape[2]) for _ in range(4)], RANDOM.integers(0, 4, rows)
    contenders = {
        "ours": partial(ops.multiplex, inputs, index),
        "PyTorch": peers.torch_multiplex(inputs, index),
        "ORT": peers.onnx_multiplex(inputs, index),
    }
    return race(f"multiplex {shape}", contenders, options, copy=inputs[0].copy)


def moving(options):
    races = {
        name: [race_sequence(name, shape, axis, options) for shape in MOVING_SHAPES for axis in (0, 1)]
        for name in ("mask", "mask in place", "reverse", "last")
    }
    races["multiplex"] = [race_multiplex(shape, options) for shape in MOVING_SHAPES]
    for name, times in races.items():
        report(name, times, "PyTorch", "ours", at_least=1.2 if name == "last" else 3)
    del races["mask in place"]
    for name, times in races.items():
        report(name, times, "ORT", "ours")
    report("those four together", [one for times in races.values() for one in times], "ORT", "ours", at_least=1.5)
    report("mask, 512 features", races["mask"][:2], "ours", "copy", at_most=1.3)
    report("reverse, 512 features", races["reverse"][:2], "ours", "copy", at_most=2)
    report("multiplex, 512 features", races["multiplex"][:1], "ours", "copy", at_most=2)


def layer_pair(name, width):
    """Return PyTorch's layer, its weights, and our layer with the same weights."""
    module = peers.torch_layer(name, width, width)
    params = {key: value.numpy() for key, value in module.state_dict().items()}
    return module, params, partial(getattr(ops, name), params=params, **{"activation": "tanh"} if name == "rnn" else {})


def race_layer(name, shape, options):
    steps, batch, width = shape
    module, params, ours = layer_pair(name, width)
    data = noise(*shape)
    batch_major = np.ascontiguousarray(data.swapaxes(0, 1))
    contenders = {
        "ours": partial(ours, data),
        "NTC": lambda: ours(batch_major, layout="NTC").output.swapaxes(0, 1),
        "PyTorch": partial(module, torch.from_numpy(data)),
        "ORT": peers.onnx_layer(name, data, params),
        "onnx.reference": peers.onnx_layer(name, data, params, reference=True),
    }
    products = partial(np.matmul, noise(steps * batch, 2 * width), noise(2 * width, GATES[name] * width))
    return race(f"{name} {shape}", contenders, options, 1e-4, products=products)


def peak_over_output(name, layout):
    data, (_, _, ours) = noise(512, 256, 64), layer_pair(name, 64)
    tracemalloc.start()
    output = ours(data, layout=layout).output
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return {"peak": peak, "output": output.nbytes}


def layers(options):
    races = {name: [race_layer(name, shape, options) for shape in LAYER_SHAPES] for name in GATES}
    report("rnn", races["rnn"], "PyTorch", "ours", at_least=1.5)
    report("gru", races["gru"], "PyTorch", "ours", at_least=1.5)
    report("lstm, batch of 32 or more", races["lstm"][:2], "ours", "PyTorch", at_most=1.4)
    report("lstm, small", races["lstm"][2:], "ours", "PyTorch")
    for name, times in races.items():
        report(name, times, "onnx.reference", "ours", at_least=2)
        report(name, times, "ORT", "ours")
        report(f"{name}, batch of 32 or more", times[:2], "ours", "products", at_most=1.6)
        report(name, times, "NTC", "ours", at_most=1.1)
    report("memory in NTC", [peak_over_output(name, "NTC") for name in GATES], "peak", "output")


def scaling(options):
    def calls(steps, batch):
        data, lengths = noise(steps, batch, 32), RANDOM.integers(1, steps + 1, batch)
        moves = (ops.sequence_mask, ops.sequence_last, ops.sequence_reverse)
        operators = [*moves, *(layer_pair(name, 32)[2] for name in GATES)]
        return [partial(operator, data, sequence_length=lengths) for operator in operators]

    for what, larger in (("steps", (1000, 32)), ("batch", (100, 320))):
        pairs = zip(calls(100, 32), calls(*larger), strict=True)
        races = [race(f"ten times the {what}", {}, options, once=once, tenfold=tenfold) for once, tenfold in pairs]
        report(f"ten times the {what}", races, "tenfold", "once", at_most=12)


def main():
    parts = {part.__name__: part for part in (moving, layers, scaling)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)}; all by default")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("-v", "--verbose", action="store_true", help="print every time")
    options = parser.parse_args()
    if set(options.parts) - set(parts):
        parser.error(f"a part is one of {', '.join(parts)}")
    torch.set_num_threads(1)
    torch.manual_seed(0)
    print(f"NumPy {np.__version__}, PyTorch {torch.__version__}, ONNX Runtime {peers.onnxruntime.__version__}")
    print(f"{'work':34} {'ratio':23} {'mean':>6}  {'target':15} each shape")
    with torch.no_grad():
        for name in options.parts or parts:
            parts[name](options)


if __name__ == "__main__":
    main()
