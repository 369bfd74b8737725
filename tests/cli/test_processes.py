"""What only a real process shows: signals, full disks, pipes and terminals."""

import io
import os
import signal
import subprocess
import sys

import numpy as np
import pytest

pty = pytest.importorskip("pty")

X = np.arange(200_000, dtype=np.float32).reshape(100, 20, 100)
REVERSE = "run sequence-reverse x.npy"
STREAMED = "from seqcli.cli.operators import large; large.MOST_LOADED_BYTES = 0"
FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))"
# Sends the signal once half of the first block is in the file.
SIGNALLED = """
import os, signal, seqcli.files.npy as npy
signal.signal(signal.SIGINT, signal.default_int_handler)
def write_half(file, array):
    file.write(array.tobytes()[: array.nbytes // 2])
    file.flush()
    os.kill(os.getpid(), {})
npy.write_data = write_half
"""
FIX = "lint module.py --static --no-cache --select WRD102 --fix"
MODULE = '"""Hold the the data."""\n' + "# Too much for the full disk.\n" * 5000
BEFORE_RENAME = """
import os, signal
signal.signal(signal.SIGINT, signal.default_int_handler)
os.fsync = lambda _: os.kill(os.getpid(), {})
"""


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        yield pipe


@pytest.fixture
def start(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    np.save("x.npy", X)

    def run(line, *preparations, **streams):
        code = "\n".join([*preparations, "from seqcli.cli import main; main()"])
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
        return subprocess.run([sys.executable, "-c", code, *line.split()], timeout=60, **streams)

    return run


@pytest.mark.parametrize(("target", "way"), [("--in-place", STREAMED), ("-o x.npy", "")], ids=["streamed", "loaded"])
@pytest.mark.parametrize(
    ("accident", "status", "said"),
    [
        (SIGNALLED.format(signal.SIGINT), 130, b"Interrupted.\n"),
        (SIGNALLED.format(signal.SIGTERM), -signal.SIGTERM, b""),
        (SIGNALLED.format(signal.SIGKILL), -signal.SIGKILL, b""),
        (FULL_DISK, 2, b"Error: cannot write x.npy: File too large.\n"),
    ],
    ids=["ctrl-c", "term", "kill", "full disk"],
)
def test_an_accident_in_the_middle_leaves_the_old_file_whole(start, target, way, accident, status, said):
    done = start(f"{REVERSE} {target}", way, accident)
    assert (done.returncode, done.stderr) == (status, said)
    np.testing.assert_array_equal(np.load("x.npy"), X)
    assert os.listdir() == ["x.npy"] or status == -signal.SIGKILL


@pytest.mark.parametrize(
    ("accident", "status"),
    [
        (BEFORE_RENAME.format(signal.SIGINT), 130),
        (BEFORE_RENAME.format(signal.SIGTERM), -signal.SIGTERM),
        (BEFORE_RENAME.format(signal.SIGKILL), -signal.SIGKILL),
        (FULL_DISK, 2),
    ],
    ids=["ctrl-c", "term", "kill", "full disk"],
)
def test_an_accident_in_a_fix_leaves_the_old_file_whole(start, tmp_path, accident, status):
    (tmp_path / "module.py").write_text(MODULE)
    assert start(FIX, accident).returncode == status
    assert (tmp_path / "module.py").read_text() == MODULE
    assert sorted(os.listdir()) == ["module.py", "x.npy"] or status == -signal.SIGKILL


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_a_closed_pipe_does_not_spoil_a_fix(start, tmp_path, closed_pipe, stream):
    (tmp_path / "module.py").write_text(MODULE)
    assert start(FIX, **{stream: closed_pipe}).returncode == 141
    assert (tmp_path / "module.py").read_text() == MODULE.replace("the the", "the")


def test_a_real_pipeline(start):
    done = start("run sequence-reverse - -o -", input=start(f"{REVERSE} -o -", STREAMED).stdout)
    np.testing.assert_array_equal(np.load(io.BytesIO(done.stdout)), X)


@pytest.mark.parametrize("line", [f"{REVERSE} -o -", "show x.npy"])
def test_a_closed_pipe_ends_quietly(start, closed_pipe, line):
    done = start(line, stdout=closed_pipe)
    assert (done.returncode, done.stderr) == (141, b"")


def test_closed_standard_output(start):
    done = start(f"{REVERSE} -o -", preexec_fn=lambda: os.close(1))
    assert (done.returncode, done.stderr) == (2, b"Error: cannot write to standard output: it is closed.\n")


def test_full_standard_output(start):
    with open("y.npy", "wb") as file:
        done = start(f"{REVERSE} -o -", FULL_DISK, stdout=file)
    assert (done.returncode, done.stderr) == (2, b"Error: standard output: File too large.\n")


def test_a_terminal_gets_progress_but_no_binary(start):
    screen, terminal = pty.openpty()
    with open(screen, "rb", buffering=0) as shown, open(terminal, "wb") as device:
        assert b"will not write binary" in start(f"{REVERSE} -o -", stdout=device).stderr
        assert b"nothing is piped in" in start("show -", stdin=device).stderr
        start(f"{REVERSE} -o y.npy", STREAMED, stderr=device)
        assert b"100%" in shown.read(4096)
