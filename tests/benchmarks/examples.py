"""Time the examples of 300 docstrings beside a cold `sphinx-build -b doctest`: python tests/benchmarks/examples.py"""

import compileall
import json
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import seqcli

FUNCTION = '''

def scale_{n}(values):
    """Multiply by {n}.

    Examples
    --------
    >>> values = np.arange(3)
    >>> scale_{n}(values).tolist()
    [0, {n}, {twice}]
    """
    return {n} * values
'''
CONF = """
import sys
sys.path.insert(0, {root!r})
extensions = ["sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx.ext.doctest"]
doctest_global_setup = "import numpy as np\\nfrom package import *"
"""
PER_MODULE = 30
ROUNDS = 5


def write_project(root, count):
    (root / "package").mkdir(parents=True)
    (root / "docs").mkdir()
    parts = range(count // PER_MODULE)
    for part in parts:
        numbers = range(part * PER_MODULE, (part + 1) * PER_MODULE)
        source = "import numpy as np\n" + "".join(FUNCTION.format(n=n, twice=2 * n) for n in numbers)
        (root / f"package/part{part}.py").write_text(source)
    (root / "package/__init__.py").write_text("".join(f"from package.part{part} import *\n" for part in parts))
    (root / "docs/conf.py").write_text(CONF.format(root=str(root)))
    (root / "docs/index.rst").write_text("".join(f".. automodule:: package.part{p}\n   :members:\n\n" for p in parts))
    return root


def timed(root, *arguments):
    start = time.perf_counter()
    run = subprocess.run([sys.executable, "-m", *arguments], cwd=root, capture_output=True, text=True, check=True)
    return time.perf_counter() - start, run.stdout


def ours(root, count):
    flags = ["--no-cache", "--no-probes", "--select", "EXA", "--output-format", "json"]
    seconds, report = timed(root, "seqcli", "lint", "package", *flags)
    assert json.loads(report)["summary"]["examples"] == {"passed": count, "failed": 0, "skipped": 0}
    return seconds


def sphinx(root, count):
    shutil.rmtree(root / "out", ignore_errors=True)
    seconds, report = timed(root, "sphinx", "-b", "doctest", "docs", "out")
    assert re.search(rf"{2 * count} tests\s+0 failures in tests", report)
    return seconds


def main():
    # An installed package has its bytecode, as Sphinx does here. A checkout may lack it.
    compileall.compile_dir(Path(seqcli.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        small, large = (write_project(Path(folder, str(count)), count) for count in (300, 3000))
        rounds = [(ours(small, 300), sphinx(small, 300)) for _ in range(ROUNDS)]
        we, they = map(statistics.median, zip(*rounds, strict=True))
        print(f"300 docstrings: seqcli {we:.2f} s, sphinx-build {they:.2f} s, {they / we:.2f}x as fast")
        print(f"ten times the docstrings: {ours(large, 3000) / we:.1f}x the time")


if __name__ == "__main__":
    main()
