"""Run the commands of the porting guide, and hold them to the output that it shows."""

import doctest
import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BLOCKS = re.findall(r"code-block:: console\n\n((?:   .*\n)+)", (ROOT / "docs/porting.rst").read_text())
STEPS = [step.split("\n", 1) for block in BLOCKS for step in re.split(r"(?m)^\$ ", textwrap.dedent(block))[1:]]

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the guide is written for a POSIX shell")


def follow(steps, folder):
    shutil.copytree(ROOT / "examples/porting", folder, dirs_exist_ok=True)
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for command, shown in steps:
        if assignment := re.fullmatch(r'(\w+)="(.*)"', command):
            environment[assignment[1]] = assignment[2]
            continue
        done = subprocess.run(command, shell=True, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == bool(re.search("MISMATCH|Cause", shown)), done.stderr
        assert doctest.OutputChecker().check_output(shown, done.stdout, doctest.ELLIPSIS), done.stdout


def test_the_steps_that_need_no_port(tmp_path):
    follow([step for step in STEPS if not re.search(r"\bport\b", step[0])], tmp_path)
    assert {"golden.npz", "kernels.npz", "weights.npz", "golden-mxnet.npz"} < {path.name for path in tmp_path.iterdir()}


@pytest.mark.peers
def test_the_whole_guide(tmp_path):
    follow(STEPS, tmp_path)
    assert (tmp_path / "errors.png").read_bytes().startswith(b"\x89PNG")
