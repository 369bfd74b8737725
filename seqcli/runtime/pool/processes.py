"""The parent's hold on worker processes: starting, forking and ending them."""

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from dataclasses import astuple, dataclass
from pathlib import Path

import psutil

import seqcli
from seqcli.errors import SeqcliError
from seqcli.runtime.channel import FORK, RELEASE, REQUEST, WAIT, Channel, Message
from seqcli.runtime.confinement.journal import Journal
from seqcli.runtime.confinement.policy import Policy
from seqcli.runtime.confinement.supervisor import Supervisor
from seqcli.runtime.pool.families import end_family
from seqcli.runtime.pool.folders import make_folder
from seqcli.runtime.tasks import Conditions
from seqcli.runtime.variables import OF_WORKERS

# The worker must load this very copy of seqcli, and must not leave its folder on the path.
# Imports make little garbage, so looking for it would be wasted time.
_BOOT = (
    "import gc, sys; gc.disable(); sys.path.insert(0, sys.argv[1]); import seqcli; del sys.path[0]; "
    "import seqcli.runtime.worker.main as w; gc.freeze(); gc.enable(); w.main()"
)
# It is not confined, so it sees nothing of the project or of the user's variables.
_JANITOR = "import sys; sys.path += sys.argv[1:]; import seqcli.runtime.pool.janitor as j, os; j.main(); os._exit(0)"
_HOME, _HOME_OF_PSUTIL = (str(Path(str(package.__file__)).parent.parent) for package in (seqcli, psutil))
_JANITOR_STARTS = sys.platform == "linux"
# On Windows, a virtual environment's python.exe only launches the interpreter, as another process.
_MAY_HAVE_LAUNCHER = sys.platform == "win32"
# Windows has no sessions. This keeps Ctrl-C from a process there.
_OWN_GROUP = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
_HINT = "`--static` needs no worker."


@dataclass(frozen=True)
class Process:
    # It is known to be ours, and psutil sees if the number passes to another.
    handle: psutil.Process
    channel: Channel
    # Collects the ended process and, if told to wait for it, its exit status. None if that is not known.
    reap: Callable[[bool], int | None]

    @property
    def pid(self) -> int:
        return self.handle.pid


class Nursery:
    """Starts workers, and sees to it that none outlives this process."""

    def __init__(self, conditions: Conditions) -> None:
        self.folder, canaries = (os.path.realpath(tempfile.mkdtemp(prefix="seqcli-")) for _ in range(2))
        own = filter(None, [self.folder, conditions.library_caches])
        writable = filter(None, [*conditions.writable, conditions.working_folder])
        policy = Policy.of(tuple(own), tuple(writable), conditions.allow_network)
        self._supervisor = Supervisor(policy) if sys.platform == "linux" else None
        door = post = None
        with contextlib.ExitStack() as stack:
            if self._supervisor:
                # Through this the janitor gets the socket of each worker that it is to start.
                self._post, theirs = socket.socketpair(type=socket.SOCK_DGRAM)
                door, post = self._supervisor.door.fileno(), stack.enter_context(theirs).fileno()
            arguments = ["-I", "-S", "-B", "-c", _JANITOR, _HOME, _HOME_OF_PSUTIL]
            self._janitor = _launch(arguments, {}, (door, post))
        # What a new interpreter needs to confine itself.
        self.confinement: Message = {"policy": astuple(policy), "canaries": canaries, "door": door}
        self._lock = threading.RLock()
        self._tell(folders=[self.folder, canaries], post=post)

    def spawn(self) -> Process:
        arguments = ["-P", "-c", _BOOT, _HOME]
        if not _JANITOR_STARTS:
            return self._adopt(_launch(arguments, OF_WORKERS, (self.confinement["door"],)))

        def start(connection: int) -> int:
            with self._lock:
                socket.send_fds(self._post, [b"s"], [connection])
                self._tell(start=[sys.executable, *arguments], variables=os.environ | OF_WORKERS)
                return _answer(self._janitor, "forked")

        def reap(pid: int, wait: bool) -> int | None:
            with self._lock:
                return _answer(self._janitor, "reaped") if wait and self._tell(wait=pid) else None

        try:
            return self._bear(self._janitor, start, reap)
        except (EOFError, OSError):
            raise SeqcliError("A worker could not start: the system refused a process.", _HINT) from None

    def fork(self, server: Process, lock: threading.Lock) -> Process:
        """Have a server fork. `lock` guards its channel. Raise EOFError or OSError if it is gone or confused."""

        def start(connection: int) -> int:
            with lock:
                socket.send_fds(server.channel.socket, [REQUEST.pack(FORK, 0)], [connection])
                return _answer(server, "forked")

        def reap(pid: int, wait: bool) -> int | None:
            with lock:
                server.channel.socket.sendall(REQUEST.pack(WAIT if wait else RELEASE, pid))
                return _answer(server, "reaped") if wait else None

        return self._bear(server, start, reap)

    def house(self, process: Process) -> str:
        """Return a new folder for a process that has had no orders yet, and keep its journal from now on."""
        folder = make_folder(self.folder)
        if self._supervisor:
            self._supervisor.journals[process.pid] = Journal(folder)
            _lend_peak_switch(process)
        return folder

    def release(self, process: Process, wait: bool = False) -> int | None:
        """Let go of a process that has been killed. Waiting for its exit status holds up its server."""
        if self._supervisor:
            self._supervisor.journals.pop(process.pid, None)
        process.channel.socket.close()
        status = process.reap(wait)
        self._tell(drop=process.pid)
        return status

    def close(self) -> None:
        """End every process that is left, and remove the folder and the blocks of shared memory."""
        with self._lock:
            # A process that our host has forked may hold the socket open, so its end alone would not do.
            self._tell(end=True)
            self._janitor.channel.socket.close()
        self._janitor.reap(True)
        if self._supervisor:
            self._post.close()
            self._supervisor.close()

    def _bear(self, parent: Process, start: Callable[[int], int], reap: Callable[[int, bool], int | None]) -> Process:
        """`start` has `parent` make a child with one end of a new channel."""

        def collect(wait: bool) -> int | None:
            with contextlib.suppress(EOFError, OSError):
                return reap(handle.pid, wait)
            return None

        ours, theirs = socket.socketpair()
        with theirs, contextlib.ExitStack() as on_failure:
            on_failure.enter_context(ours)
            handle = _child_of(parent, start(theirs.fileno()))
            on_failure.pop_all()
        return self._adopt(Process(handle, Channel(ours), collect))

    def _adopt(self, process: Process) -> Process:
        # A worker does nothing before its first message, and leaves if the channel closes instead.
        if not self._tell(keep=process.pid):
            end_family(process.handle)
            self.release(process)
            raise InterruptedError("the pool is closed")
        return process

    def _tell(self, **message: object) -> bool:
        with self._lock, contextlib.suppress(OSError):
            self._janitor.channel.send(message)
            return True
        return False


def _answer(process: Process, event: str) -> int:
    message = process.channel.receive()
    if message.get("event") != event or type(answer := message.get("answer")) is not int:
        raise EOFError
    return answer


def _child_of(parent: Process, pid: int) -> psutil.Process:
    """The project's code runs in a server, and the number that it answers will be signalled."""
    with contextlib.suppress(psutil.Error, OverflowError):
        if pid > 1 and (handle := psutil.Process(pid)).ppid() == parent.pid:
            return handle
    raise EOFError


def _lend_peak_switch(process: Process) -> None:
    """Send the file that resets a process's peak memory. No rule of Landlock can grant a fork just its own."""
    with contextlib.ExitStack() as stack:
        descriptors = []
        with contextlib.suppress(OSError):
            descriptors.append(os.open(f"/proc/{process.pid}/clear_refs", os.O_WRONLY))
            stack.callback(os.close, descriptors[0])
        with contextlib.suppress(OSError):
            socket.send_fds(process.channel.socket, [b"p"], descriptors)


def _launch(arguments: list[str], environment: dict[str, str], descriptors: tuple[int | None, ...]) -> Process:
    """Start an interpreter as our own child."""
    interpreter, variables = _interpreter()
    ours, theirs = socket.socketpair()
    with theirs:
        child = subprocess.Popen(
            [interpreter, *arguments],
            stdin=subprocess.PIPE if sys.platform == "win32" else theirs.fileno(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=os.environ | environment | variables,
            pass_fds=tuple(filter(None, descriptors)),
            start_new_session=True,
            creationflags=_OWN_GROUP,
        )
        if sys.platform == "win32" and child.stdin:
            with child.stdin:
                child.stdin.write(theirs.share(child.pid))
    return Process(psutil.Process(child.pid), Channel(ours), lambda _: child.wait())


def _interpreter() -> tuple[str, dict[str, str]]:
    """Return the program to start and its variables. A socket is shared by process id, so pass by any launcher."""
    base = getattr(sys, "_base_executable", sys.executable)
    if not _MAY_HAVE_LAUNCHER or os.path.normcase(base) == os.path.normcase(sys.executable):
        return sys.executable, {}
    # The interpreter takes the virtual environment from this, and then unsets it. `multiprocessing` does the same.
    return base, {"__PYVENV_LAUNCHER__": sys.executable}
