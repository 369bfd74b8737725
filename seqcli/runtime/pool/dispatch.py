"""Run tasks in confined workers, each in a process of its own. The parent keeps the clock."""

import contextlib
import os
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from typing import Any, Self, TypeVar

from seqcli.docstrings.briefing import Reader
from seqcli.evidence.reasons import Stopped
from seqcli.runtime.confinement.journal import Journal
from seqcli.runtime.events import (
    Asking,
    Done,
    Phase,
)
from seqcli.runtime.pool.clock import Clock
from seqcli.runtime.pool.endings import CrowdedOut, timed_out
from seqcli.runtime.pool.examples import with_blocks
from seqcli.runtime.pool.routes import Planner, Route
from seqcli.runtime.pool.servers import MIN_IMPORT_PAUSE, ImportFailed, Servers
from seqcli.runtime.pool.suites import Followed, follow_tests
from seqcli.runtime.pool.talk import Talk, next_event, one_at_a_time
from seqcli.runtime.pool.transcript import Transcript
from seqcli.runtime.pool.turns import Turns
from seqcli.runtime.tasks import (
    Conditions,
    Describe,
    Described,
    ExampleResult,
    Exercise,
    Exercised,
    FileGroups,
    Hindrance,
    ImportFailure,
    Outcome,
    Resolve,
    Resolved,
    RunTests,
    Task,
    time_limit,
    to_json,
)

AnyTask = TypeVar("AnyTask", bound=Task)

# Failed examples run again with these seeds, to tell random output from wrong output.
OTHER_SEEDS = (1, 2, 3)


class Pool:
    """A context manager. No process starts before the first task, and none is left after the block."""

    def __init__(self, conditions: Conditions, jobs: int = 1, reader: Reader | None = None) -> None:
        self._reader = reader or Reader()
        self._conditions = conditions
        self._path = [os.path.abspath(entry) for entry in sys.path]
        self._planner = Planner(self._path)
        self._jobs = jobs
        self._threads = ThreadPoolExecutor(jobs)
        self._turns = Turns()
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
        sent = [with_blocks(task) if isinstance(task, Exercise) else task for task in batch]
        # Neighbours in this order share their servers.
        planned = sorted(zip(self._planner.plan(sent), sent, batch, strict=True), key=lambda each: each[0])
        futures = {self._threads.submit(self._do, servers, route, full): task for route, full, task in planned}
        for future in as_completed(futures):
            yield futures[future], replace(future.result(), confined=servers.confined)

    def _do(self, servers: Servers, route: Route, task: Task) -> Outcome | Followed:
        """What the other jobs have spoilt is done again without them, so that outcomes do not depend on `jobs`."""
        if isinstance(task, RunTests):
            return follow_tests(servers, route, task, self._conditions.timeout, self._reader)
        if self._jobs > 1:
            with contextlib.suppress(CrowdedOut), self._turns.take(servers.watch.is_crowded, alone=False):
                return self._attempt(servers, route, task, alone=False)
        with self._turns.take(servers.watch.is_crowded, alone=True):
            try:
                return self._attempt(servers, route, task, alone=True)
            except CrowdedOut as crowded:
                return _undone(task, ImportFailure(str(crowded), refused=True), str(crowded), (), "memory", True)

    def _attempt(self, servers: Servers, route: Route, task: Resolve | Describe | Exercise, alone: bool) -> Outcome:
        try:
            if isinstance(task, Exercise):
                return self._exercise(servers, route, task, alone)
            return self._look(servers, route, task)
        except ImportFailed as failed:
            failure, ending = failed.failure, failed.ending
            hindrance = ending.hindrance if ending else "means" if failure.missing else None
            reason = f"its module cannot be imported: {failure.message}"
            return _undone(task, failure, reason, failed.files, hindrance, ending is not None)

    def _look(self, servers: Servers, route: Route, task: Resolve | Describe) -> Resolved | Described:
        pause = max(self._conditions.timeout, MIN_IMPORT_PAUSE)
        with servers.worker(route) as worker:
            try:
                worker.process.channel.send({"task": to_json(task)})
                while not isinstance(done := next_event(Clock(worker.process, pause)), Done):
                    pass
            except (TimeoutError, EOFError, ConnectionError) as error:
                ending = timed_out(pause) if isinstance(error, TimeoutError) else servers.ending(worker)
                ending.raise_if_crowded()
                raise ImportFailed(ImportFailure(ending.reason), worker.files, ending) from None
        assert done.outcome
        return replace(done.outcome, files=(*worker.files, done.files))

    def _exercise(self, servers: Servers, route: Route, task: Exercise, alone: bool) -> Exercised:
        transcript = self._follow(servers, route, task)
        fresh = transcript.fork_suspected
        if fresh:
            transcript = self._follow(servers, route, task, fresh=True)
        for seed in OTHER_SEEDS:
            if transcript.may_be_chance():
                transcript.compare(self._follow(servers, route, replace(task, probe=False), seed, fresh))
        if transcript.met_namesake and not alone:
            raise CrowdedOut
        return transcript.outcome(self._conditions.timeout)

    def _follow(self, servers: Servers, route: Route, task: Exercise, seed: int = 0, fresh: bool = False) -> Transcript:
        timeout = time_limit(self._conditions.timeout, task.pace)
        with servers.worker(route, fresh) as worker:
            talk = Talk(worker.process, self._reader)
            transcript = Transcript(task, worker.files, talk)
            clock = Clock(worker.process, max(timeout, MIN_IMPORT_PAUSE))
            worker.ward.finish_imports()
            try:
                worker.process.channel.send({"task": to_json(replace(task, text="", included=())), "seed": seed})
                while not isinstance(event := talk.receive(clock), Done):
                    with one_at_a_time(clock) if isinstance(event, Asking) else contextlib.nullcontext():
                        transcript.add(event)
                    if isinstance(event, Phase):
                        clock = Clock(worker.process, timeout)
                transcript.add(event)
            except TimeoutError:
                transcript.cut(timed_out(timeout))
            except (EOFError, ConnectionError):
                ending = servers.ending(worker)
                ending.raise_if_crowded()
                transcript.cut(ending)
            transcript.met_namesake = Journal(worker.ward.folder).met_namesake()
            if worker.parent is not None and worker.parent.native_threads and worker.ward.ending is None:
                transcript.fork_suspected = transcript.examples_cut_short
        return transcript


def _undone(
    task: Resolve | Describe | Exercise,
    failure: ImportFailure,
    reason: str,
    files: FileGroups,
    hindrance: Hindrance | None,
    cut_short: bool,
) -> Outcome:
    if isinstance(task, Describe):
        return Described(failure, hindrance=hindrance, files=files)
    if isinstance(task, Resolve):
        absent = failure.missing == task.name.partition(".")[0]
        return Resolved(failure=None if absent else failure, files=files)
    examples = ExampleResult("skipped", reason, hindrance=hindrance, finished=False) if task.run_examples else None
    return Exercised(
        examples, (), Stopped(reason or failure.message) if task.probe else None, cut_short, files, hindrance=hindrance
    )
