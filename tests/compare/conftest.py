import json

import numpy as np
import pytest
from click.testing import CliRunner

from seqcli.cli import main


@pytest.fixture
def seqcli(tmp_path, monkeypatch):
    """Run the command, with each array or dict of arrays among the arguments saved to a file first."""
    monkeypatch.chdir(tmp_path)

    def saved(position, argument):
        if isinstance(argument, dict):
            np.savez(f"{position}.npz", **argument)
            return f"{position}.npz"
        if isinstance(argument, np.ndarray | np.generic):
            np.save(f"{position}.npy", argument)
            return f"{position}.npy"
        return argument

    def run(*arguments):
        return CliRunner().invoke(main, [saved(*item) for item in enumerate(arguments)], catch_exceptions=False)

    return run


@pytest.fixture
def verdict(seqcli):
    """Run the command and return its JSON report."""

    def run(*arguments):
        done = seqcli(*arguments, "--output-format=json")
        assert all(line.startswith("Read ") for line in done.stderr.splitlines())
        report = json.loads(done.stdout)
        assert done.exit_code == (0 if report["match"] else 1)
        return report

    return run
