"""A docstring's programs and shared memory end with it, and a run's with the run, however it ends."""

import os
import signal
import subprocess
import sys
import time
import uuid
from pathlib import Path

import psutil
import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets a process adopt orphans")
needs_shm = pytest.mark.skipif(not os.access("/dev/shm", os.W_OK), reason="needs /dev/shm")

SETUP = """
import os, pathlib, subprocess, time
from multiprocessing.shared_memory import SharedMemory
def daemon(note): subprocess.run(f"sleep 60 & echo $! >> {note}", shell=True, start_new_session=True)
"""
RUN = f"""
import signal, sys
from seqcli.runtime.pool.dispatch import Pool
from seqcli.runtime.tasks import *
signal.signal(signal.SIGINT, signal.default_int_handler)
with Pool(Conditions(timeout=60, doctest_setup={SETUP!r}, writable=(sys.argv[1],)), 2) as pool:
    list(pool.run([Exercise(None, str(index), text) for index, text in enumerate(sys.argv[2:])]))
"""


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


@pytest.fixture
def block():
    path = Path("/dev/shm", f"seqcli-test-{uuid.uuid4()}")
    yield path
    path.unlink(missing_ok=True)


@pytest.mark.parametrize("end", ["pass", "os.abort()"])
def test_a_daemon_ends_with_its_docstring(run_texts, tmp_path, end):
    note = tmp_path / "pid"
    is_there = f"os.path.exists('/proc/' + open('{note}').read().strip())"
    texts = {"first": f">>> daemon('{note}')\n>>> {end}", "next": f">>> while {is_there}: time.sleep(0.02)"}
    assert run_texts(texts, jobs=1, doctest_setup=SETUP, writable=(str(tmp_path),))["next"].status == "passed"


def test_a_daemon_that_an_import_starts_serves_every_docstring(run_texts, tmp_path, write_module):
    note = tmp_path / "pid"
    module = write_module(tmp_path, "served", f"{SETUP}daemon('{note}')\nPID = int(open('{note}').read())")
    texts = dict.fromkeys("ab", ">>> time.sleep(0.3); os.path.exists(f'/proc/{PID}')\nTrue")
    results = run_texts(texts, module, jobs=1, writable=(str(tmp_path),))
    assert {result.status for result in results.values()} == {"passed"}
    assert not psutil.pid_exists(int(note.read_text()))


@needs_shm
@pytest.mark.parametrize("jobs", [1, 2])
def test_docstrings_may_give_their_blocks_one_name(run_texts, block, jobs):
    text = f">>> kept = SharedMemory('{block.name}', create=True, size=8)\n>>> time.sleep(0.5)"
    results = run_texts(dict.fromkeys("abc", text), jobs=jobs, doctest_setup=SETUP)
    assert {result.status for result in results.values()} == {"passed"} and not block.exists()


@needs_shm
@pytest.mark.parametrize("before", ["pass", "open('{0}', 'w').close(); os.remove('{0}')"])
def test_a_block_that_another_program_makes_during_the_run_is_kept(tmp_path, block, before):
    text = f""">>> {before.format(block)}
>>> pathlib.Path('{tmp_path}/ready').touch()
>>> while not os.path.exists('{block}'): time.sleep(0.02)
>>> os.remove('{block}')"""
    with subprocess.Popen([sys.executable, "-c", RUN, tmp_path, text]) as run:
        assert eventually((tmp_path / "ready").exists)
        block.write_text("data")
    assert (run.returncode, block.read_text()) == (0, "data")


@needs_shm
@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_stopped_run_leaves_no_daemon_and_no_block(tmp_path, block, stop):
    note = tmp_path / "pid"
    text = f">>> kept = SharedMemory('{block.name}', create=True, size=8); daemon('{note}'); time.sleep(60)"
    with subprocess.Popen([sys.executable, "-c", RUN, tmp_path, text], stderr=subprocess.DEVNULL) as run:
        started = eventually(lambda: note.exists() and note.read_text()) and block.exists()
        run.send_signal(signal.Signals[stop])
    assert started and eventually(lambda: not block.exists() and not psutil.pid_exists(int(note.read_text())))


def test_no_process_is_left_for_others_to_reap(tmp_path):
    adopter = """
import os, subprocess, sys
from seqcli.runtime.confinement.native import adopt_orphans
adopt_orphans(True)
subprocess.run(sys.argv[1:], check=True)
os.wait()"""
    run = [sys.executable, "-c", RUN, tmp_path, ">>> 1\n1", ">>> os.abort()", f">>> daemon('{tmp_path}/pid')"]
    done = subprocess.run([sys.executable, "-c", adopter, *run], capture_output=True, text=True, check=False)
    assert "ChildProcessError" in done.stderr
