"""The tutorial's commands print what it shows, on data that its script still makes."""

import doctest
import re
import runpy
import shutil
import textwrap
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "examples/lstm"


def test_commands_print_what_the_page_shows(cli):
    shutil.copytree(EXAMPLE, ".", dirs_exist_ok=True)
    page = (ROOT / "docs/run-tutorial.rst").read_text().replace("\\\n", "")
    steps = re.findall(r"^   \$ seqcli (.*)\n((?:   (?!\$).*\n)*)", page, re.MULTILINE)
    assert len(steps) == page.count("$ seqcli") > 0
    for line, shown in steps:
        printed = cli(line, status=2 if "Error:" in shown else int("MISMATCH" in shown)).output
        assert doctest.OutputChecker().check_output(textwrap.dedent(shown), printed, doctest.ELLIPSIS), printed


def test_the_script_makes_the_shipped_files(tmp_path):
    runpy.run_path(shutil.copy(EXAMPLE / "make_data.py", tmp_path))
    for name in ("x.npy", "lengths.npy"):
        np.testing.assert_array_equal(np.load(tmp_path / name), np.load(EXAMPLE / name))
    np.testing.assert_equal(dict(np.load(tmp_path / "model.npz")), dict(np.load(EXAMPLE / "model.npz")))
