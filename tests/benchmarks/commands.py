"""Measure whole `seqcli run` commands: start-up beside importing NumPy and click, and large files beside a copy.

The large files need four times --gib of free space in the folder for temporary files.
"""

import argparse
import io
import math
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

SEQCLI = [str(Path(sys.executable).with_name("seqcli")), "run"]
BASELINE = [sys.executable, "-c", "import numpy, click"]
COPY = [sys.executable, "-c", "import shutil; shutil.copyfileobj(open('a.npy', 'rb'), open('y.npy', 'wb'), 1 << 22)"]
# A child starts with its parent's peak memory, so a bare interpreter launches it.
LAUNCHER = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(status, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
"""
# Steps and features; the batch fills the file.
SHAPES = [(256, 512), (512, 1), (8, 4), (65536, 128)]
HEADER_BYTES = 128
random = np.random.default_rng(0)


def measure(command):
    """Return the CPU seconds and the peak MiB of a command."""
    status, seconds, peak = subprocess.check_output([sys.executable, "-S", "-c", LAUNCHER, *command]).split()
    assert int(status) == 0, command
    return float(seconds), float(peak)


def start_up(rounds):
    np.save("x.npy", np.ones((5, 3, 4), "f4"))
    np.savez("w.npz", weight_ih_l0=np.ones((8, 4), "f4"), weight_hh_l0=np.ones((8, 2), "f4"))
    commands = {
        "import numpy, click": BASELINE,
        "sequence-mask, .npy": [*SEQCLI, "sequence-mask", "x.npy", "--sequence-length", "5,1,2", "-o", "y.npy"],
        "lstm, .npz": [*SEQCLI, "lstm", "x.npy", "--params", "w.npz", "-o", "y.npz"],
    }
    times = [[measure(command)[0] for command in commands.values()] for _ in range(rounds + 1)][1:]
    print("start-up               CPU ms  ratio")
    for column, name in enumerate(commands):
        ratio = statistics.median(row[column] / row[0] for row in times)
        print(f"{name:22} {1000 * statistics.median(row[column] for row in times):6.0f}  {ratio:5.2f}")


def write_counting(path, first, count):
    """Write elements that hold their own number, so that any element of a result shows where it came from."""
    with open(path, "wb") as file:
        file.seek(HEADER_BYTES)
        for start in range(first, first + count, 1 << 20):
            file.write(np.arange(start, min(start + (1 << 20), first + count), dtype="<u4"))


def set_shape(path, shape):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<u4", "fortran_order": False, "shape": shape})
    assert header.tell() == HEADER_BYTES
    with open(path, "r+b") as file:
        file.write(header.getvalue())


def check(expected):
    result = np.load("y.npy", mmap_mode="r")
    where = tuple(random.integers(0, size, 5000) for size in result.shape)
    np.testing.assert_array_equal(result[where], expected(*where))
    os.remove("y.npy")


def sequence_cases(steps, batch, width, axis):
    shape = (batch, steps, width) if axis else (steps, batch, width)
    set_shape("a.npy", shape)
    lengths = random.integers(1, steps + 1, batch)
    np.save("lengths.npy", lengths)

    def element(t, n, f):
        return np.ravel_multi_index((n, t, f) if axis else (t, n, f), shape)

    def by_axis(expected):
        return lambda a, b, f: expected(b, a, f) if axis else expected(a, b, f)

    for name, expected in {
        "mask": by_axis(lambda t, n, f: np.where(t < lengths[n], element(t, n, f), 0)),
        "last": lambda n, f: element(lengths[n] - 1, n, f),
        "reverse": by_axis(lambda t, n, f: element(np.where(t < lengths[n], lengths[n] - 1 - t, t), n, f)),
    }.items():
        options = ["--sequence-length", "lengths.npy", "--axis", str(axis)]
        yield f"{name}, axis {axis}", [f"sequence-{name}", "a.npy", *options], expected


def cases(steps, batch, width):
    for axis in (0, 1):
        yield from sequence_cases(steps, batch, width, axis)
    rows = steps * batch
    for path in ("a.npy", "b.npy"):
        set_shape(path, (rows, width))
    index = random.integers(0, 2, rows, np.uint8)
    np.save("index.npy", index)
    arguments = ["multiplex", "a.npy", "b.npy", "--index", "index.npy"]
    yield "multiplex", arguments, lambda m, f: (index[m].astype(int) * rows + m) * width + f


def large_files(gib):
    count = 2 ** round(math.log2(gib * 2**28))
    write_counting("a.npy", 0, count)
    write_counting("b.npy", count, count)
    print(f"\n{count / 2**28:g} GiB: T, N, C        operator         peak MiB  CPU s  times a copy")
    for steps, width in SHAPES:
        batch = count // (steps * width)
        copy, _ = measure(COPY)
        os.remove("y.npy")
        for name, arguments, expected in cases(steps, batch, width):
            seconds, peak = measure([*SEQCLI, *arguments, "-o", "y.npy"])
            check(expected)
            print(
                f"{(steps, batch, width)!s:21} {name:16} {peak:8.0f} {seconds:6.1f} {seconds / copy:6.1f}", flush=True
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=31, help="start-ups to take the median of")
    parser.add_argument("--gib", type=float, default=2, help="size of the large files; 0 leaves them out")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        # An installed package has its bytecode. BLAS threads would add their own CPU time to both sides.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.update(PYTHONPYCACHEPREFIX=f"{folder}/bytecode", OPENBLAS_NUM_THREADS="1")
        start_up(args.rounds)
        if args.gib:
            large_files(args.gib)


if __name__ == "__main__":
    main()
