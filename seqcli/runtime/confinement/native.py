"""The C library, for the calls that Python does not wrap or that must pass by the audit hook."""

import ctypes
import functools
import os

_SET_NO_NEW_PRIVILEGES = 38


@functools.cache
def libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def system_call(number: int, *arguments: int | bytes | None) -> int:
    words = (ctypes.c_long(each) if isinstance(each, int) else each for each in (number, *arguments))
    result: int = libc().syscall(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def give_up_new_privileges() -> None:
    """Linux asks this of a process that restricts itself."""
    libc().prctl(*map(ctypes.c_ulong, (_SET_NO_NEW_PRIVILEGES, 1, 0, 0, 0)))
