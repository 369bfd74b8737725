"""Measure `seqcli lint`: a static run beside pydoclint, a cached run beside a cold one, and growth with size.

The first needs scikit-learn and pydoclint. pydoclint may live in another environment, if it is on PATH.
"""

import argparse
import importlib.util
import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

LINT = [sys.executable, "-m", "seqcli", "lint", "--output-format", "json"]
FUNCTIONS_PER_MODULE = 10
FUNCTION = '''
def pool_{number}(x):
    """Add up the steps of each sequence, and scale the sum by {number}.

    Parameters
    ----------
    x : ndarray of shape (T, N, C)
        A batch with time first.

    Returns
    -------
    ndarray of shape (N, C)

    Examples
    --------
    >>> pool_{number}(np.ones((5, 3, 2))).shape
    (3, 2)
    """
    return {number} * x.sum(axis=0)
'''


def measure(command):
    """Return the wall seconds, the CPU seconds of all its processes, and the output of a command."""
    start, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, capture_output=True)
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    assert done.returncode in (0, 1), done.stderr.decode()
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, done.stdout


def compare(label, first, second, rounds):
    """Run two commands in turn, print the median ratio of their times, and return their last outputs."""
    runs = [(measure(first), measure(second)) for _ in range(rounds)]
    seconds = [statistics.median(run[side][0] for run in runs) for side in (0, 1)]
    wall, cpu = (statistics.median(a[kind] / b[kind] for a, b in runs) for kind in (0, 1))
    print(f"{label:52} {seconds[0]:7.2f} {seconds[1]:7.2f} {wall:7.2f} {cpu:7.2f}", flush=True)
    return runs[-1][0][2], runs[-1][1][2]


def write_package(name, docstrings):
    Path(name).mkdir()
    Path(name, "__init__.py").touch()
    for first in range(0, docstrings, FUNCTIONS_PER_MODULE):
        functions = (FUNCTION.format(number=first + index) for index in range(FUNCTIONS_PER_MODULE))
        Path(name, f"part_{first}.py").write_text("import numpy as np\n\n" + "\n".join(functions))
    return name


def beside_pydoclint(rounds):
    spec, program = importlib.util.find_spec("sklearn"), shutil.which("pydoclint")
    if not (spec and program):
        print("pydoclint / static: left out, since scikit-learn or pydoclint is missing")
        return
    folder = spec.submodule_search_locations[0]
    ours = [*LINT, "--static", "--no-cache", folder]
    _, output = compare("pydoclint / static, scikit-learn", [program, "--quiet", folder], ours, rounds)
    assert output == measure([*ours, "--jobs", "1"])[2]


def cached(rounds):
    for docstrings in (10, 300):
        command = [*LINT, write_package(f"cached_{docstrings}", docstrings)]
        measure(command)
        cold, warm = compare(f"cold / cached, {docstrings} docstrings", [*command, "--no-cache"], command, rounds)
        assert cold == warm and json.loads(warm)["summary"]["examples"]["passed"] == docstrings


def growth(rounds):
    for mode, flags, size in (("static", ["--static"], 2000), ("full", [], 50)):
        commands = ([*LINT, "--no-cache", *flags, write_package(f"{mode}_{n}", n)] for n in (10 * size, size))
        outputs = compare(f"{10 * size} / {size} docstrings, {mode}", *commands, rounds)
        assert [json.loads(output)["summary"]["docstrings"] for output in outputs] == [10 * size, size]


def main():
    parts = {"static": beside_pydoclint, "cache": cached, "growth": growth}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, help="run one part")
    parser.add_argument("--rounds", type=int, default=3, help="runs to take the median of")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        # An installed package has its bytecode.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        measure([*LINT, "--no-cache", write_package("warm_up", FUNCTIONS_PER_MODULE)])
        print(f"{'A / B':52} {'A, s':>7} {'B, s':>7} {'wall':>7} {'CPU':>7}")
        for name in [args.only] if args.only else parts:
            parts[name](args.rounds)


if __name__ == "__main__":
    main()
