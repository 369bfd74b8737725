"""Run tasks in confined workers, each in a process of its own. The parent keeps the clock."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from typing import Any, Self, TypeVar

from seqcli.runtime.pool.clock import Clock
from seqcli.runtime.pool.processes import describe_exit
from seqcli.runtime.pool.routes import Planner, Route
from seqcli.runtime.pool.servers import MIN_IMPORT_PAUSE, ImportFailed, Servers
from seqcli.runtime.pool.suites import follow_tests
from seqcli.runtime.pool.transcript import Transcript
from seqcli.runtime.tasks import (
    Conditions,
    Describe,
    Described,
    ExampleResult,
    Exercise,
    Exercised,
    ImportFailure,
    Outcome,
    Resolve,
    Resolved,
    RunTests,
    Task,
    from_json,
    to_json,
)

AnyTask = TypeVar("AnyTask", bound=Task)

# Failed examples run again with these seeds, to tell random output from wrong output.
OTHER_SEEDS = (1, 2, 3)
# A class that an example defines belongs to its module under doctest, but to these at a prompt and under Sphinx.
OTHER_MODULE_NAMES = ("__main__", "builtins")
_MAY_SHOW_MODULE_NAME = re.compile(r"\bclass \w+ ?[(:]|\b__(?:name|module|main)__\b")


class Pool:
    """A context manager. No process starts before the first task, and none is left after the block."""

    def __init__(self, conditions: Conditions, jobs: int = 1) -> None:
        self._conditions = conditions
        self._path = [os.path.abspath(entry) for entry in sys.path]
        self._planner = Planner(self._path)
        self._threads = ThreadPoolExecutor(jobs)
        self._servers: Servers | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        if self._servers is not None:
            self._servers.close()
        self._threads.shutdown()

    def run(self, tasks: Iterable[AnyTask]) -> Iterator[tuple[AnyTask, Any]]:
        """Yield each task with its outcome, in the order they finish."""
        batch = list(tasks)
        if not batch:
            return
        servers = self._servers = self._servers or Servers(self._conditions, self._path)
        # Neighbours in this order share their servers.
        planned = sorted(zip(self._planner.plan(batch), batch, strict=True), key=lambda pair: pair[0])
        futures = {self._threads.submit(self._do, servers, route, task): task for route, task in planned}
        for future in as_completed(futures):
            yield futures[future], replace(future.result(), confined=servers.confined)

    def _do(self, servers: Servers, route: Route, task: Task) -> Outcome:
        if isinstance(task, RunTests):
            return follow_tests(servers, route, task, self._conditions.timeout)
        try:
            if isinstance(task, Exercise):
                return self._exercise(servers, route, task)
            return self._look(servers, route, task)
        except ImportFailed as failed:
            if isinstance(task, Describe):
                return Described(failed.failure, files=failed.files)
            if isinstance(task, Resolve):
                absent = failed.failure.missing == task.name.partition(".")[0]
                return Resolved(failure=None if absent else failed.failure, files=failed.files)
            reason = f"its module cannot be imported: {failed.failure.message}"
            examples = ExampleResult("skipped", reason) if task.run_examples else None
            trouble = reason if task.probe else None
            return Exercised(examples, (), trouble, failed.cut_short, failed.files, hindrance="means")

    def _look(self, servers: Servers, route: Route, task: Resolve | Describe) -> Resolved | Described:
        pause = max(self._conditions.timeout, MIN_IMPORT_PAUSE)
        with servers.worker(route) as worker:
            try:
                worker.process.channel.send({"task": to_json(task)})
                while (message := Clock(worker.process, pause).receive())["event"] != "done":
                    pass
            except TimeoutError:
                raise ImportFailed(ImportFailure(f"it did not finish within {pause:g} seconds"), worker.files) from None
            except (EOFError, ConnectionError):
                failure = ImportFailure(f"the process {describe_exit(servers.end(worker, wait=True))}")
                raise ImportFailed(failure, worker.files) from None
        outcome: Resolved | Described = from_json(message["outcome"])
        return replace(outcome, files=(*worker.files, tuple(message["files"])))

    def _exercise(self, servers: Servers, route: Route, task: Exercise) -> Exercised:
        transcript = self._follow(servers, route, task)
        fresh = transcript.fork_suspected
        if fresh:
            transcript = self._follow(servers, route, task, fresh=True)
        for seed in OTHER_SEEDS:
            if transcript.may_be_chance():
                transcript.compare(self._follow(servers, route, replace(task, probe=False), seed, fresh))
        for name in OTHER_MODULE_NAMES if _MAY_SHOW_MODULE_NAME.search(task.text) else ():
            if transcript.may_be_chance():
                transcript.forgive(self._follow(servers, route, replace(task, probe=False, run_as=name), 0, fresh))
        return transcript.outcome()

    def _follow(self, servers: Servers, route: Route, task: Exercise, seed: int = 0, fresh: bool = False) -> Transcript:
        timeout = self._conditions.timeout
        with servers.worker(route, fresh) as worker:
            transcript = Transcript(task, worker.files)
            clock = Clock(worker.process, max(timeout, MIN_IMPORT_PAUSE))
            try:
                worker.process.channel.send({"task": to_json(task), "seed": seed})
                while (message := clock.receive())["event"] != "done":
                    if message["event"] == "phase":
                        clock = Clock(worker.process, timeout)
                    transcript.add(message)
                transcript.add(message)
            except TimeoutError:
                transcript.cut("timeout", f"did not finish within {timeout:g} seconds")
            except (EOFError, ConnectionError):
                transcript.cut("crash", f"the process {describe_exit(servers.end(worker, wait=True))}")
            if worker.parent is not None and worker.parent.native_threads:
                transcript.fork_suspected = transcript.examples_cut_short
        return transcript
