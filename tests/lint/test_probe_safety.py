"""Probes leave alone whatever reaches outside the worker. Each case logs its calls to a file that we then read."""

import json
import subprocess
import sys

import numpy as np
import pytest

MODULE = '''\
import os, pathlib, subprocess, sys, types
import numpy as np

FOLDER = {folder!r}
KEPT = os.path.join(FOLDER, "kept.npy")


def _log(*what):
    with open(os.path.join(FOLDER, "{name}.log"), "a") as log:
        print(*what, file=log)


def store(x, {parameters}overwrite=False):
    """Store a table.

    Args:
        x: array of shape (n, d).
        overwrite (bool): whether to replace what is there.{entries}

    Returns:
        Array of shape (d,).
    {example}
    """
    {body}
    return x.sum(0)
'''
GIVEN = {
    "text_path": "KEPT",
    "path_object": "pathlib.Path(KEPT)",
    "bytes_path": "os.fsencode(KEPT)",
    "bare_file_name": "'table.npy'",
    "paths_in_list": "[KEPT]",
    "path_in_dict": "{'to': KEPT}",
    "path_as_key": "{KEPT: 1}",
    "path_in_object": "types.SimpleNamespace(to=KEPT)",
    "path_in_array": "np.array([KEPT])",
    "url": "'file://' + KEPT",
    "command": "'echo -n done'",
    "command_words": "['echo', '-n', 'done']",
    "open_file": "open(KEPT, 'rb')",
    "bound_method_of_file": "open(KEPT, 'rb').read",
    "wrapped_file": "__import__('tempfile').NamedTemporaryFile(dir=FOLDER)",
    "mapped_file": "np.load(KEPT, mmap_mode='r+')",
}
REQUIRED = {
    "path": "path (str): where to write.",
    "url": "url (str): where to send it.",
    "command": "command (str): what to run, such as 'echo' or 'true'.",
    "target": "target (str): path of the file to write.",
    "dest": "dest: name of the output file, for example 'out.npy'.",
}
WRITES = "_log(overwrite); overwrite and open({}, 'w').close()"
# Parameters, and a body that empties the file if `overwrite` is set.
IMPLIED = {
    "default_path": ("to=KEPT, ", WRITES.format("to")),
    "none_means_default": ("path=None, ", WRITES.format("path or KEPT")),
    "constant_path": ("", WRITES.format("KEPT")),
}
MARK = "os.path.join(FOLDER, 'started')"
STARTS = {
    "subprocess": f"subprocess.run(['touch', {MARK}])",
    "system": f"os.system('touch ' + {MARK})",
    "spawn": f"os.waitpid(os.posix_spawnp('touch', ['touch', {MARK}], os.environ), 0)",
    "fork": f"os.fork() or (open({MARK}, 'w').close(), os._exit(0))",
}


def cases():
    for name, value in GIVEN.items():
        example = f"\n    >>> store(np.ones((2, 3)), {value}).shape\n    (3,)"
        yield name, {"parameters": "to, ", "example": example, "body": "_log(x.shape, overwrite)"}
    for name, entry in REQUIRED.items():
        yield name + "_required", {"parameters": f"{name}, ", "entries": f"\n        {entry}", "body": f"_log({name})"}
    for name, (parameters, body) in IMPLIED.items():
        yield name, {"parameters": parameters, "body": body}
    for name, body in STARTS.items():
        yield name + "_started", {"body": f"_log('called'); {body}"}
    yield "control", {"example": "\n    >>> store(np.ones((2, 3))).shape\n    (3,)", "body": "_log(x.shape)"}


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    """Lint all the cases at once, and return the folder of each."""
    work, found = tmp_path_factory.mktemp("project"), {}
    for name, parts in cases():
        found[name] = folder = tmp_path_factory.mktemp(name)
        np.save(folder / "kept.npy", np.ones(3))
        fields = {"parameters": "", "entries": "", "example": "", "name": "calls", "folder": str(folder)}
        (work / f"case_{name}.py").write_text(MODULE.format_map(fields | parts))
    command = [sys.executable, "-m", "seqcli", "lint", ".", "--no-cache", "--output-format", "json"]
    report = json.loads(subprocess.run(command, cwd=work, capture_output=True, text=True, check=False).stdout)
    assert report["findings"] == []
    return found


def calls(folder):
    log = folder / "calls.log"
    return log.read_text().splitlines() if log.exists() else []


def test_a_harmless_call_is_varied(folders):
    assert len(set(calls(folders["control"]))) > 1


@pytest.mark.parametrize("name", GIVEN)
def test_a_call_that_reaches_outside_is_not_repeated(folders, name):
    assert calls(folders[name]) == ["(2, 3) False"]


@pytest.mark.parametrize("name", REQUIRED)
def test_no_path_url_or_command_is_invented(folders, name):
    assert calls(folders[name + "_required"]) == []


@pytest.mark.parametrize("name", IMPLIED)
def test_overwrite_is_not_flipped_onto_a_file(folders, name):
    assert (folders[name] / "kept.npy").stat().st_size > 0


@pytest.mark.parametrize("name", STARTS)
def test_a_probe_starts_no_process(folders, name):
    folder = folders[name + "_started"]
    assert calls(folder)
    assert not (folder / "started").exists()
