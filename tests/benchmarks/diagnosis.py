"""How much longer `run --check` takes when the result differs, and how much memory `compare` needs.

Times are the CPU time of the whole command with one thread, the least of two runs.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile

import numpy as np

from seqcli import ops
from seqcli.ops.weight_names import pytorch_name
from seqcli.ops.weights import Sizes

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
# A child starts with its parent's peak memory, so the command is run by a small process in between.
MEASURE = """
import resource, subprocess, sys
subprocess.run([sys.executable, "-m", "seqcli", *sys.argv[1:], "--output-format=json"])
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def measured(*arguments):
    """Return the CPU seconds, the peak bytes and the causes of a command."""
    done = subprocess.run([sys.executable, "-c", MEASURE, *arguments], capture_output=True, env=os.environ | ONE_THREAD)
    report, figures = done.stdout.splitlines()
    return *map(float, figures.split()), json.loads(report)["causes"]


def checks(steps, batch, hidden, layers, directions):
    random, sizes = np.random.default_rng(0), Sizes(4, hidden, hidden, None, layers, directions)

    def draw():
        return {pytorch_name(slot): (random.random(shape, "f4") * 2 - 1) / hidden**0.5 for slot, shape in sizes.slots()}

    data, params = random.standard_normal((steps, batch, hidden), "f4"), draw()
    np.save("x.npy", data)
    np.savez("w.npz", **params)
    right = ops.lstm(data, params).output
    onnx_order = {name: array.reshape(4, -1)[[0, 2, 3, 1]].reshape(array.shape) for name, array in params.items()}
    results = {
        "a match": right,
        "unrelated weights": ops.lstm(data, draw()).output,
        "noise": right + 0.02 * right.std() * random.standard_normal(right.shape, "f4"),
        "one mistake": ops.lstm(data, onnx_order).output,
        "two mistakes": ops.lstm(
            data, {name: array * ("bias_hh" not in name) for name, array in onnx_order.items()}
        ).output,
    }
    print(f"LSTM with T={steps}, N={batch}, H={hidden}, {layers} layers, {directions} directions")
    match = None
    for name, output in results.items():
        np.save("y.npy", output)
        seconds, _, causes = min(measured("run", "lstm", "x.npy", "--params=w.npz", "--check=y.npy") for _ in range(2))
        match = match or seconds
        print(f"  {name:18} {seconds:5.2f} s  {seconds / match:4.1f} x  {' '.join(causes)}", flush=True)


def memory():
    expected = np.random.default_rng(0).standard_normal((1000, 64, 800), "f4")
    np.save("a.npy", expected)
    print(f"compare on two arrays of {expected.nbytes / 1e6:.0f} MB: peak memory in arrays")
    for name, actual in (("equal", expected), ("unrelated", np.sin(expected)), ("transposed", expected.swapaxes(0, 1))):
        np.save("b.npy", np.ascontiguousarray(actual))
        seconds, peak, causes = measured("compare", "a.npy", "b.npy")
        print(f"  {name:18} {seconds:5.2f} s  {peak / expected.nbytes:4.1f}  {' '.join(causes)}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", default=["100,8,1024,3,1"], metavar="T,N,H,LAYERS,DIRECTIONS")
    parser.add_argument("--no-memory", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for sizes in options.sizes:
            checks(*map(int, sizes.split(",")))
        if not options.no_memory:
            memory()


if __name__ == "__main__":
    main()
