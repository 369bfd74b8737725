"""Spread reading and rule checking over the cores."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any, TypeVar

from seqcli.errors import SeqcliError

Item = TypeVar("Item")
Result = TypeVar("Result")

# With less source than this, starting processes costs more than it saves.
MIN_BATCH_BYTES = 300_000
# A batch's syntax trees are in memory together, at about 40 times the size of their source.
MAX_BATCH_BYTES = 2_000_000
CAN_FORK = sys.platform == "linux"
# Windows can wait for no more at once, and `ProcessPoolExecutor` refuses them.
MAX_JOBS = 61 if sys.platform == "win32" else sys.maxsize
_work: list[Callable[[int], list[Any]]] = []


def map_batches(
    function: Callable[[Sequence[Item]], list[Result]], items: Sequence[Item], sizes: Sequence[int], jobs: int
) -> Iterator[Result]:
    """Yield the results in order."""
    batches = list(_batches(items, sizes, jobs))
    jobs = min(jobs, len(batches), MAX_JOBS)
    with _collector_paused():
        yield from _in_processes(function, batches, jobs) if jobs > 1 else chain.from_iterable(map(function, batches))


def _in_processes(
    function: Callable[[Sequence[Item]], list[Result]], batches: list[Sequence[Item]], jobs: int
) -> Iterator[Result]:
    import multiprocessing
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    context = multiprocessing.get_context("fork" if CAN_FORK and threading.active_count() == 1 else "spawn")
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(jobs, context, _start_worker, (function, batches)) as executor:
        try:
            for future in [executor.submit(_run_in_worker, index) for index in range(len(batches))]:
                yield from future.result()
        except BrokenProcessPool:
            raise SeqcliError("a process that was reading files died.", "try again with --jobs 1.") from None
        except BaseException:
            # Otherwise Ctrl-C would wait for all the batches.
            for worker in set(multiprocessing.active_children()) - others:
                worker.kill()
            raise


def _batches(items: Sequence[Item], sizes: Sequence[int], jobs: int) -> Iterator[Sequence[Item]]:
    """Start large, since each batch has a fixed cost, and end small, so that the workers finish together."""
    start, left = 0, sum(sizes)
    while start < len(items):
        wanted = min(max(left // (2 * jobs), MIN_BATCH_BYTES), MAX_BATCH_BYTES)
        end, filled = start, 0
        while end < len(items) and filled < wanted:
            filled += sizes[end]
            end += 1
        yield items[start:end]
        start, left = end, left - filled


@contextmanager
def _collector_paused() -> Iterator[None]:
    # Syntax trees are many small objects with no cycles, so collecting while they grow is wasted time.
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _start_worker(function: Callable[[Sequence[Item]], list[Result]], batches: list[Sequence[Item]]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    gc.disable()
    _work.append(lambda index: function(batches[index]))


def _run_in_worker(index: int) -> list[Any]:
    return _work[0](index)


def _exit_with_parent() -> None:
    import multiprocessing

    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
