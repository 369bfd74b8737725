"""The peak memory of one call, also where a library allocates behind Python's back."""

import contextlib
import ctypes
import gc
import re
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import Any

_M_MMAP_THRESHOLD = -3
_PR_SET_THP_DISABLE = 41
_RESET_PEAK = "5"


def traced_peak(call: Callable[[], Any]) -> tuple[Any, int]:
    """Return the result, and the most bytes that Python and NumPy held for the call at one time."""
    tracemalloc.start()
    try:
        return call(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def can_see_resident_peak() -> bool:
    try:
        _reset_peak()
        return _resident("HWM") > 0
    except OSError:
        return False


def resident_peak(call: Callable[[], Any]) -> tuple[Any, int]:
    """Return the result, and how far the process's resident memory rose. This needs Linux, and sees any library."""
    gc.collect(1)
    libc = ctypes.CDLL(None)
    # Memory that the allocator kept from an earlier call, or took in huge pages, would blur the figure.
    with contextlib.suppress(AttributeError):
        libc.prctl(_PR_SET_THP_DISABLE, 1, 0, 0, 0)
        libc.mallopt(_M_MMAP_THRESHOLD, 1 << 16)
        libc.malloc_trim(0)
    _reset_peak()
    before = _resident("RSS")
    result = call()
    return result, _resident("HWM") - before


def _reset_peak() -> None:
    Path("/proc/self/clear_refs").write_text(_RESET_PEAK)


def _resident(field: str) -> int:
    found = re.search(rf"Vm{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())
    return int(found[1]) * 1024 if found else 0
