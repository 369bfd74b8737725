"""Run tasks on the workers, or answer them from the cache."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from seqcli.errors import SeqcliError
from seqcli.lint.collect.cache import Cache, code_digest
from seqcli.lint.collect.introspection import looks_of_text
from seqcli.lint.collect.kernels import current_kernels, homes_of
from seqcli.lint.collect.pacing import Pacing
from seqcli.lint.collect.parts import PART, whole_files
from seqcli.lint.config.pages import page_settings
from seqcli.lint.config.settings import Settings
from seqcli.lint.results import Paced
from seqcli.runtime import tasks as forms
from seqcli.runtime.pool.machine import total_memory
from seqcli.runtime.tasks import (
    Conditions,
    Describe,
    Described,
    Exercise,
    Exercised,
    Outcome,
    Pace,
    Resolve,
    Resolved,
    RunTests,
    Task,
    Witnessed,
)

if TYPE_CHECKING:
    from seqcli.docstrings.briefing import Reader
    from seqcli.lint.collect.drafts import Drafts
    from seqcli.runtime.pool.dispatch import Pool
    from seqcli.runtime.pool.suites import Followed

WORKER_PACKAGES = ("runtime", "judge", "evidence", "docstrings", "libraries", "plans", "shapes")
# Enough to read and check the largest batch of files. The processes that do so are not weighed, only counted.
_MEMORY_FOR_A_JOB = 128 << 20
# Called with what is being done, how many of those are done, and how many there are.
Progress = Callable[[str, int, int], None]


class Workers(ExitStack):
    """A context manager that starts workers only when the cache has no answer."""

    def __init__(
        self,
        settings: Settings,
        jobs: int,
        cache: Cache | None,
        progress: Progress,
        paces: Sequence[Paced] | None = None,
        drafts: "Drafts | None" = None,
    ) -> None:
        super().__init__()
        self._settings = settings
        self._conditions = _conditions(settings)
        self.jobs = max(1, min(jobs, total_memory(self._conditions.total_memory) // _MEMORY_FOR_A_JOB))
        self.cache = cache
        self.drafts = drafts
        self.pacing = Pacing(paces)
        self.progress = progress
        # False once an outcome might be different in another run.
        self.repeatable = True
        # False once code has run that the operating system did not confine.
        self.confined = True
        self.linted_files: tuple[str, ...] = ()
        self._homes: set[Path] = set()
        # Whether the first Ctrl-C only ends the work in hand. After it, all answers come from the cache.
        self.may_interrupt = False
        self.interrupted = False
        # For each docstring and page that ran.
        self.seconds: defaultdict[str, float] = defaultdict(float)

    def __exit__(self, *error: Any) -> Any:
        if self.cache:
            self.cache.keep_contents()
        return super().__exit__(*error)

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        try:
            yield
        except KeyboardInterrupt:
            if self.interrupted or not self.may_interrupt:
                raise
            self.interrupted, self.repeatable = True, False
            self.close()

    def resolve(self, task: Resolve) -> Resolved:
        resolved: Resolved = self._run([task], "Finding targets")[task]
        return resolved

    def describe(self, tasks: Sequence[Describe]) -> dict[Describe, Described]:
        outcomes, drafts = self._run(tasks, "Importing modules"), self.drafts
        return {task: drafts.described(each, task.module.file) if drafts else each for task, each in outcomes.items()}

    def exercise(self, tasks: Sequence[Exercise]) -> dict[Exercise, Exercised]:
        outcomes = self._run(tasks, "Running examples and probes")
        for task, outcome in outcomes.items():
            self.count_time(f"{task.module.name}.{task.qualname}".rstrip("."), outcome)
        return outcomes

    def count_time(self, target: str, outcome: Exercised) -> None:
        if outcome.seconds:
            self.seconds[target] += outcome.seconds

    def run_tests(self, task: RunTests) -> Witnessed | None:
        from seqcli.lint.collect.retesting import Retesting, joined

        paced = replace(task, pace=self.pacing.paces([task]).get(task))
        if self.drafts and (known := self.drafts.recall_tests(task)):
            self.pacing.note(task, known.pace)
            return known
        if self.cache:
            witnessed = Retesting(self.cache, self._reader, self._key, self._follow).witness(paced)
        else:
            witnessed = joined(followed) if (followed := self._follow(paced)) else None
        if witnessed:
            self.pacing.note(task, witnessed.pace)
            if self.drafts:
                self.drafts.remember({task: witnessed})
        return witnessed

    def _follow(self, task: RunTests) -> "Followed | None":
        if not self.interrupted:
            with self.interruptible():
                self.progress("Running the tests", 0, 1)
                self._renew_kernels(task)
                followed: Followed = dict(self._pool.run([task]))[task]
                self.progress("Running the tests", 1, 1)
                if not followed.confined:
                    self.confined = self.repeatable = False
                return followed
        return None

    def give_examples(self, names: str) -> None:
        """Run code before all later examples. The workers that have started know nothing of it, so they are ended."""
        self.close()
        self._settings = replace(self._settings, example_names=names)
        self._conditions, self._homes = _conditions(self._settings), set()
        for stale in ("_pool", "_key"):
            vars(self).pop(stale, None)

    def exercise_pages(self, tasks: Sequence[Exercise], conf: str | None) -> dict[Exercise, Exercised]:
        with Workers(page_settings(self._settings, conf), self.jobs, self.cache, self.progress) as workers:
            workers.may_interrupt, workers.interrupted = self.may_interrupt, self.interrupted
            workers.pacing, workers.drafts = self.pacing, self.drafts
            outcomes = workers._run(tasks, "Running the examples of pages")
        self.interrupted |= workers.interrupted
        self.repeatable &= workers.repeatable
        self.confined &= workers.confined
        return outcomes

    @cached_property
    def _pool(self) -> "Pool":
        from seqcli.runtime.pool.dispatch import Pool

        for folder in self._conditions.writable:
            _make_folder(folder)
        caches = self.cache.folder_for_libraries() if self.cache else None
        return self.enter_context(Pool(replace(self._conditions, library_caches=caches), self.jobs, self._reader))

    @cached_property
    def _reader(self) -> "Reader":
        from seqcli.docstrings.briefing import Reader

        return Reader(self.drafts.reworded if self.drafts else None)

    @cached_property
    def _key(self) -> str:
        return code_digest(*WORKER_PACKAGES) + repr(self._conditions)

    def _run(self, tasks: Sequence[Task], activity: str) -> dict[Any, Any]:
        """Return the outcomes in the order of the tasks, whichever finished first. An interruption leaves some out."""
        # No baseline rests on the probes for a signature.
        timed = [task for task in tasks if isinstance(task, Exercise) and not task.infer]
        paces: dict[Task, Pace] = dict(self.pacing.paces(timed).items())
        outcomes = {task: self._recall(task, paces.get(task)) for task in tasks}
        pending = {_paced(task, paces.get(task)): task for task, outcome in outcomes.items() if outcome is None}
        if pending and not self.interrupted:
            with self.interruptible():
                self.progress(activity, 0, len(pending))
                self._renew_kernels(next(iter(pending)))
                for done, (task, outcome) in enumerate(self._pool.run(pending), 1):
                    outcomes[pending[task]] = outcome
                    self._remember(pending[task], outcome)
                    self.progress(activity, done, len(pending))
        known = {task: outcome for task, outcome in outcomes.items() if outcome}
        if self.drafts:
            self.drafts.remember(known)
        for task in timed:
            if isinstance(outcome := known.get(task), Exercised):
                self.pacing.note(task, outcome.pace)
        if not all(outcome.confined for outcome in known.values()):
            self.confined = self.repeatable = False
        return known

    def _renew_kernels(self, task: Task) -> None:
        files = set(self.linted_files)
        if isinstance(task, Resolve):
            # Finding a target imports it, before any file is known.
            top = task.name.partition(".")[0]
            files = {os.path.join(root, name) for root in task.roots for name in (f"{top}.py", f"{top}/__init__.py")}
        if self.cache and (homes := homes_of(files) - self._homes):
            self._homes |= homes
            self.enter_context(current_kernels(self.cache, homes))

    def _recall(self, task: Task, pace: Pace | None) -> Outcome | None:
        if self.drafts and (known := self.drafts.recall(task)):
            return known
        if not self.cache or not (stored := self.cache.load(_slot(task), self._key + repr(_unworded(task)))):
            return None
        outcome: Outcome = forms.from_json(stored["outcome"])
        if pace is not None and isinstance(outcome, Exercised) and outcome.pace.stops != pace.stops:
            return None
        if isinstance(outcome, Exercised):
            from seqcli.lint.collect.answers import answers_hold

            if self.drafts:
                outcome = replace(outcome, asked=tuple(forms.from_json(each) for each, _ in stored["answers"]["asked"]))
            return (
                outcome if answers_hold(stored["answers"], outcome, _own_text(task), self.cache, self._reader) else None
            )
        return outcome

    def _remember(self, task: Task, outcome: Outcome) -> None:
        if _is_unsettled(outcome) or not outcome.files:
            self.repeatable = False
        elif self.cache:
            module = None if isinstance(task, Resolve) else task.module
            stored = {"outcome": forms.to_json(outcome)}
            if isinstance(outcome, Exercised):
                from seqcli.lint.collect.answers import note_answers

                looks = looks_of_text(self._key + repr(_unworded(task)))
                groups, stored["answers"] = note_answers(outcome, _own_text(task), looks, self.cache, self._reader)
            else:
                # So every edit is followed by a new import, which shows the live docstrings and what now fails.
                groups = list(map(whole_files, outcome.files))
            groups.append((module.root,) if module and module.root else self._settings.search_roots)
            if isinstance(outcome, Exercised) and outcome.cut_short:
                # The worker could not say which files it had loaded by the end.
                groups.append(tuple(f"{file}{PART}code" for file in self.linted_files if file.endswith(".py")))
            self.cache.store(_slot(task), self._key + repr(_unworded(task)), stored, groups)


def _own_text(task: Task) -> str:
    return task.text if isinstance(task, Exercise) and task.module else ""


def _unworded(task: Task) -> Task:
    return replace(task, text="") if isinstance(task, Exercise) and task.module else task


def _paced(task: Task, pace: Pace | None) -> Task:
    return replace(task, pace=pace) if isinstance(task, Exercise) else task


def _is_unsettled(outcome: Outcome) -> bool:
    """Tell whether a busy or ill-equipped machine may be to blame for a finding.

    Probes that were cut short make no finding, and most large libraries have some, so those are worth keeping.
    """
    if not isinstance(outcome, Exercised):
        return isinstance(outcome, Witnessed) or outcome.failure is not None
    if outcome.hindrance == "memory":
        return True
    return outcome.cut_short and outcome.examples is not None and not outcome.examples.finished


def _slot(task: Task) -> str:
    """Name a task without its docstring or its seeds, so that an edit replaces the old entry."""
    if isinstance(task, Exercise) and task.seeds:
        return repr((task.module, task.qualname, task.seeds[0].owner, task.infer))
    return repr(_unworded(task))


def _conditions(settings: Settings) -> Conditions:
    default = Conditions()
    return Conditions(
        timeout=settings.timeout or default.timeout,
        memory_limit=default.memory_limit if settings.memory_limit is None else settings.memory_limit,
        total_memory=settings.total_memory or 0,
        allow_network=settings.allow_network,
        setup=settings.setup,
        samples=tuple(settings.samples.items()),
        doctest_setup=settings.doctest_setup,
        doctest_cleanup=settings.doctest_cleanup,
        doctest_flags=settings.doctest_flags,
        example_names=settings.example_names,
        working_folder=None if settings.working_folder is None else str(settings.root / settings.working_folder),
        writable=tuple(str(settings.root / os.path.expanduser(name)) for name in settings.writable),
        allow_unconfined=settings.allow_unconfined,
        root=str(settings.root),
    )


def _make_folder(folder: str) -> None:
    """The system grants only folders that exist, and a fresh checkout lacks those that git ignores."""
    try:
        os.makedirs(folder, exist_ok=True)
    except OSError as error:
        raise SeqcliError(f"cannot make the `writable` folder {folder}: {error.strerror}.") from None
