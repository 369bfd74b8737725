"""Files, mappings and connections that are already open. The system checks rights only when they are opened."""

import contextlib
import ctypes
import mmap
import os
import socket
import stat
import sys
from pathlib import Path

from seqcli.runtime.confinement.native import libc
from seqcli.runtime.confinement.policy import Policy, is_within

_MAP_FIXED = 0x10


def path_of(descriptor: int) -> str:
    if sys.platform == "darwin":
        import fcntl

        return os.fsdecode(fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0"))
    return os.readlink(f"/proc/self/fd/{descriptor}")


def disarm(policy: Policy) -> bool:
    """Make all that is open under the `writable` folders read-only, and cut connections. Tell whether that worked."""
    if sys.platform == "win32":
        return False
    import fcntl

    def is_lent(path: str) -> bool:
        return is_within(path, policy.writable) and not is_within(path, policy.own)

    had_files = False
    for descriptor in map(int, os.listdir("/dev/fd")):
        with contextlib.suppress(OSError):
            mode = os.fstat(descriptor).st_mode
            if stat.S_ISSOCK(mode) and policy.allow_network and _leads_outside(descriptor, policy):
                _reopen(descriptor, os.devnull)
            is_written = stat.S_ISREG(mode) and fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE
            if is_written and is_lent(path := path_of(descriptor)) and os.path.exists(path):
                had_files, position = True, os.lseek(descriptor, 0, os.SEEK_CUR)
                _reopen(descriptor, path if os.access(path, os.R_OK) else os.devnull)
                os.lseek(descriptor, position, os.SEEK_SET)
    if sys.platform != "linux":
        # Nothing lists the mappings here, but Python's keep their file open.
        return not had_files
    mappings = (line.split(maxsplit=5) for line in os.fsdecode(Path("/proc/self/maps").read_bytes()).splitlines())
    shared = [row for row in mappings if len(row) == 6 and row[1] == "rw-s" and is_lent(row[5])]
    return all(_make_private(span, int(offset, 16), path) for span, _, offset, _, _, path in shared)


def _leads_outside(descriptor: int, policy: Policy) -> bool:
    with socket.socket(fileno=os.dup(descriptor)) as connection:
        if connection.family != socket.AF_UNIX:
            return True
        peer = connection.getpeername()
        return bool(peer) and not is_within(os.fsdecode(peer), policy.own)


def _reopen(descriptor: int, path: str) -> None:
    with open(path, "rb", buffering=0) as file:
        os.dup2(file.fileno(), descriptor, inheritable=False)


def _make_private(span: str, offset: int, path: str) -> bool:
    """Map the same bytes at the same address, so that writes stay in memory."""
    if not os.path.exists(path):
        return True
    start, end = (int(address, 16) for address in span.split("-"))
    remap = libc().mmap
    remap.restype = ctypes.c_void_p
    remap.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int, ctypes.c_int, ctypes.c_int, ctypes.c_long]
    with open(path, "rb") as file:
        rights, flags = mmap.PROT_READ | mmap.PROT_WRITE, mmap.MAP_PRIVATE | _MAP_FIXED
        return bool(remap(start, end - start, rights, flags, file.fileno(), offset) == start)
