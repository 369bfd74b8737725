"""Keep a worker's accidents inside it. This is no sandbox: code that wants to get out can."""

import functools
import os
import socket
import sys
import tempfile
from collections.abc import Callable
from typing import Any, NoReturn

from seqcli.runtime.tasks import LISTED, LOOKED_FOR

_LOOKUPS = {"socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"}
_SENDS = {"socket.connect", "socket.sendto", "socket.sendmsg"}
_LAUNCHES = {"subprocess.Popen", "os.system", "os.exec", "os.fork", "os.forkpty", "os.posix_spawn", "os.spawn"}
_LISTINGS = {"os.listdir", "os.scandir"}
_WATCHED = frozenset(_LOOKUPS | _SENDS | _LAUNCHES | {"os.startfile", "webbrowser.open", "open"} | _LISTINGS)
_STATISTICS = "/proc/self/statm"
_HOME_VARIABLES = ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")


class _Guard:
    network_blocked = False
    processes_blocked = False
    on_network: Callable[[], None] | None = None
    on_read: Callable[[str], None]


_guard = _Guard()


def install(allow_network: bool, on_read: Callable[[str], None]) -> None:
    """Start watching this process and its forks. `on_read` is told of each path that is read, listed or looked for."""
    _guard.on_read = on_read
    _guard.network_blocked = not allow_network
    sys.addaudithook(_audit)
    _watch_stat()


def on_network(callback: Callable[[], None] | None) -> None:
    """Have `callback` called before each refused use of the network."""
    _guard.on_network = callback


def block_processes() -> None:
    """Refuse from now on to start any process."""
    _guard.processes_blocked = True
    if sys.platform != "win32":
        import _posixsubprocess

        # multiprocessing calls this directly, and it raises no audit event.
        _posixsubprocess.fork_exec = _refuse_process


def enter_folder(folder: str, working_folder: str | None) -> None:
    """Take an empty working folder, home and temporary folder under `folder`."""
    work, home, temporary = (os.path.join(folder, name) for name in ("work", "home", "tmp"))
    for path in (work, home, temporary):
        os.mkdir(path)
    os.chdir(working_folder or work)
    for name in _HOME_VARIABLES:
        os.environ.pop(name, None)
    # Matplotlib takes seconds to list the fonts, so all workers share that list.
    shared = os.path.join(os.path.dirname(folder), "matplotlib")
    os.environ.update(HOME=home, USERPROFILE=home, TMPDIR=temporary, PWD=os.getcwd(), MPLCONFIGDIR=shared)
    tempfile.tempdir = None


def limit_memory(extra: int) -> None:
    """Allow `extra` more bytes than are in use now. Only Linux says how many that is, and enforces the limit.

    The limit is on writable memory, because frameworks reserve far more address space than they ever use.
    """
    if sys.platform == "win32":
        return
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if extra and os.path.exists(_STATISTICS):
        descriptor = os.open(_STATISTICS, os.O_RDONLY)
        limit = min(int(os.read(descriptor, 256).split()[5]) * resource.getpagesize() + extra, sys.maxsize)
        os.close(descriptor)
        _, most = resource.getrlimit(resource.RLIMIT_DATA)
        resource.setrlimit(resource.RLIMIT_DATA, (limit if most == resource.RLIM_INFINITY else min(limit, most), most))


def _watch_stat() -> None:
    """Asking whether a file exists raises no audit event."""
    real = os.stat

    @functools.wraps(real)
    def stat(path: Any, *arguments: Any, **options: Any) -> os.stat_result:
        if isinstance(path, str | os.PathLike) and options.get("dir_fd") is None:
            _guard.on_read(os.fsdecode(path) + LOOKED_FOR)
        return real(path, *arguments, **options)

    for group in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
        if real in group:
            group.add(stat)
    os.stat = stat


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in _WATCHED:
        return
    if event == "open":
        path, _, flags = arguments
        if not isinstance(path, int) and not flags & (os.O_WRONLY | os.O_TRUNC):
            _guard.on_read(os.fsdecode(path))
    elif event in _LISTINGS:
        # The import system lists every folder on the path, and cares only for the modules in them.
        if not isinstance(arguments[0], int) and "importlib" not in sys._getframe(1).f_code.co_filename:
            _guard.on_read(os.fsdecode(arguments[0] or ".") + LISTED)
    elif event.startswith("socket."):
        if _guard.network_blocked and _needs_network(event, arguments):
            if _guard.on_network is not None:
                _guard.on_network()
            raise ConnectionRefusedError("seqcli blocks the network; set `allow-network` to allow it")
    elif _guard.processes_blocked:
        _refuse_process()


def _needs_network(event: str, arguments: tuple[Any, ...]) -> bool:
    if event in _LOOKUPS:
        return arguments[0] not in (None, "", "localhost", "127.0.0.1", "::1", "0.0.0.0", socket.gethostname())
    return arguments[0].family in (socket.AF_INET, socket.AF_INET6)


def _refuse_process(*_: object) -> NoReturn:
    raise PermissionError("seqcli does not let a probe start a process")
