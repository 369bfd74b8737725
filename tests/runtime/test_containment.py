"""Examples that misbehave cost their own docstring and nothing else."""

import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc, and needs Linux's memory limit")

INNOCENT = """
>>> import os
>>> os.listdir(), os.listdir(os.path.expanduser("~")), np.array([1 / 3]), hasattr(np, "changed")
([], [], array([0.33333333]), False)
"""
# The last line of each is the one at fault.
FAILING = {
    "exit": (">>> import sys\n>>> sys.exit(0)", "exception", "SystemExit: 0"),
    "hard exit": (">>> import os\n>>> os._exit(0)", "crash", "exited with status 0"),
    "segfault": (">>> import ctypes\n>>> ctypes.string_at(0)", "crash", "SIGSEGV"),
    "input": (">>> input()", "exception", "waits for input"),
    "memory": (">>> np.ones(1 << 27)", "memory", "Unable to allocate"),
    # The system refuses it, or the parent sees it, or both.
    "growing memory": (">>> x = []\n>>> while True: x.append(bytearray(1 << 20))", "memory", "MemoryError"),
    "closed stdout": (">>> import sys\n>>> sys.stdout.close()", "exception", "closes sys.stdout"),
    "interrupt": (">>> raise KeyboardInterrupt", "exception", "KeyboardInterrupt"),
    "flood": (">>> print('start', 'x' * 30_000_000, 'end')", "output", "output left out"),
    "crash beside a fork": (
        ">>> import os, time\n>>> _ = os.fork() or time.sleep(60)\n>>> os.abort()",
        "crash",
        "SIGABRT",
    ),
}
HARMLESS = {
    "writes": ">>> import pathlib\n>>> pathlib.Path('left').touch(); (pathlib.Path.home() / 'left').touch()",
    "state": ">>> import os\n>>> os.chdir('/'); np.set_printoptions(precision=1); np.changed = True",
    "plot": ">>> import os\n>>> os.environ['MPLBACKEND']\n'Agg'",
    "replaced stdout": ">>> import io, sys\n>>> sys.stdout = io.StringIO()\n>>> 1\n1",
    "thread": ">>> import threading, time\n>>> threading.Thread(target=time.sleep, args=(600,)).start()",
    "closed descriptor": ">>> import os\n>>> os.close(1); os.close(2)\n>>> 1\n1",
    "reserved memory": ">>> import mmap\n>>> m = mmap.mmap(-1, 1 << 36, mmap.MAP_PRIVATE, prot=0)",
}


def alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("project")


@pytest.fixture(scope="module")
def results(run_texts, folder):
    texts = {key: text for key, (text, _, _) in FAILING.items()} | HARMLESS
    texts["child"] = (
        f">>> import subprocess as s\n>>> print(s.Popen(['sleep', '600']).pid, file=open('{folder}/pid', 'w'))"
    )
    texts["shell"] = ">>> import os\n>>> os.system('echo noise')\nnoise\n0"
    texts["kills its server"] = ">>> import os\n>>> os.kill(os.getppid(), 9)"
    paired = {key: text for name in texts for key, text in [(name, texts[name]), (f"after {name}", INNOCENT)]}
    return run_texts(paired, jobs=1, memory_limit=256 << 20, writable=(str(folder),))


@pytest.mark.parametrize("case", FAILING)
def test_an_accident_fails_at_its_line(results, case):
    text, kind, words = FAILING[case]
    failure, *more = results[case].failures
    assert not more or (case, [each.kind for each in more]) == ("growing memory", ["memory"])
    assert (results[case].status, failure.kind) == ("failed", kind)
    assert words in failure.got or (case == "growing memory" and "more than 256 MiB, the `memory-limit`" in failure.got)
    assert text[slice(*failure.source)] == text.rpartition(">>> ")[2]


@pytest.mark.parametrize("case", HARMLESS)
def test_untidy_examples_pass(results, case):
    assert (results[case].status, results[case].failures) == ("passed", ())


def test_no_accident_reaches_the_next_docstring(results):
    assert {result.status for key, result in results.items() if key.startswith("after")} == {"passed"}


def test_a_flood_is_cut_to_both_ends(results):
    got = results["flood"].failures[0].got
    assert got.startswith("start") and got.endswith("end\n") and len(got) < 5000


def test_a_child_process_is_ended(results, folder):
    assert eventually(lambda: not alive(int((folder / "pid").read_text())))


def test_output_below_python_is_not_compared(results):
    assert results["shell"].status == "failed"


def test_an_endless_loop_is_stopped_at_its_line(run_texts, capfd):
    text = ">>> import os; _ = os.system('echo noise; echo noise >&2')\n>>> while True: os.times(); time.sleep(1)"
    results = run_texts({"loop": text}, timeout=1.5, setup="import time")
    (failure,) = results["loop"].failures
    assert (failure.kind, text[slice(*failure.source)][:5]) == ("timeout", "while")
    assert capfd.readouterr() == ("", "")


def test_examples_that_need_the_network_are_skipped_without_reaching_it(run_texts):
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f"socket.create_connection({server.getsockname()})"
        wrapped = f">>> try: {connect}\n... except OSError: raise RuntimeError('download failed') from None"
        texts = {
            "plain": f">>> {connect}\n>>> 1\n2",
            "url": f">>> import urllib.request as u\n>>> u.urlopen('http://127.0.0.1:{server.getsockname()[1]}')",
            "wrapped": wrapped,
            "retried": f">>> while True:\n...     try: {connect}\n...     except: pass",
            "in a thread": f">>> t = threading.Thread(target=lambda: {connect}); t.start(); t.join()",
        }
        texts["url"] = f">>> import os; os.environ['no_proxy'] = '*'\n{texts['url']}"
        results = run_texts(texts, setup="import socket, threading")
        assert {(r.status, r.reason) for r in results.values()} == {("skipped", "it needs the network")}
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
        allowed = run_texts({"": f">>> {connect}.close()"}, setup="import socket", allow_network=True)
        assert allowed[""].status == "passed"
        server.accept()[0].close()


@pytest.mark.parametrize(("method", "stop"), [("fork", "SIGINT"), ("fork", "SIGKILL"), ("spawn", "SIGKILL")])
def test_a_stopped_parent_leaves_nothing_behind(tmp_path, method, stop):
    note = tmp_path / "pids"
    example = f""">>> import os, pathlib, subprocess, time
>>> pids = os.getpid(), subprocess.Popen(['sleep', '600']).pid, {"os.getppid()" if method == "fork" else ""}
>>> _ = pathlib.Path('{note}').write_text(' '.join(map(str, pids)) + '.')
>>> time.sleep(600)"""
    script = f"""
import signal
from seqcli.runtime.pool.dispatch import Pool
from seqcli.runtime.tasks import *
signal.signal(signal.SIGINT, signal.default_int_handler)
with Pool(Conditions(timeout=600, writable=({str(tmp_path)!r},)), 1) as pool:
    list(pool.run([Exercise(None, '', {example!r})] * 3))"""
    scratch = tmp_path / "tmp"
    scratch.mkdir()
    environment = os.environ | {"TMPDIR": str(scratch), "SEQCLI_START_METHOD": method}
    with subprocess.Popen([sys.executable, "-c", script], env=environment, stderr=subprocess.DEVNULL) as parent:
        started = eventually(lambda: note.exists() and note.read_text().endswith("."))
        parent.send_signal(signal.Signals[stop])
        assert parent.wait(30) != 0
    assert started
    assert eventually(lambda: not any(map(alive, note.read_text()[:-1].split())))
    assert eventually(lambda: not any(scratch.iterdir()))
