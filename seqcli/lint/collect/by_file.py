"""Read or check the files, on all cores, except those for which the cache has the answer."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

from seqcli.docstrings.source.annotations import may_have_shapes
from seqcli.docstrings.source.neighbours import imported_file, possible_files, type_imports
from seqcli.evidence.codec import Codec
from seqcli.lint.collect.cache import digest
from seqcli.lint.collect.parts import PART
from seqcli.lint.collect.survey import Survey
from seqcli.lint.collect.workers import Workers
from seqcli.lint.parallel import map_batches

Result = TypeVar("Result")

_IMPORT = re.compile(r"\bfrom\b[ \t]*(\.*)[ \t]*([\w.]*)[\s\\]*\bimport\b")


@dataclass(frozen=True)
class Stage(Generic[Result]):
    activity: str
    function: Callable[[Sequence[Survey]], list[Result]]
    codec: Codec
    # Runs of different kinds keep their answers side by side. `key` holds all else that `function` depends on.
    kind: str
    key: str
    may_keep: Callable[[Survey], bool] = lambda _: True


def by_file(stage: Stage[Result], surveys: Sequence[Survey], workers: Workers) -> list[tuple[Survey, Result]]:
    """Return each survey with its result, in order. After an interruption, those that were not reached are left out."""
    cache = workers.cache
    results: dict[int, Result] = {}
    names: dict[int, tuple[str, str]] = {}
    for index, survey in enumerate(surveys):
        if cache and stage.may_keep(survey):
            unit = survey.unit
            slot = repr((stage.activity, stage.kind, unit.module, unit.only))
            names[index] = slot, stage.key + digest(survey.data or b"") + repr(survey)
            if (stored := cache.load(*names[index])) is not None:
                results[index] = stage.codec.decode(stored)
    pending = [index for index in range(len(surveys)) if index not in results]
    todo = [surveys[index] for index in pending]
    work = _Work(stage.function, stage.codec if cache else None)
    with workers.interruptible():
        answers = map_batches(work, todo, list(map(_size, todo)), workers.jobs)
        for done, (result, encoded, files) in enumerate(answers):
            index = pending[done]
            results[index] = result
            if cache and index in names and not workers.interrupted:
                cache.store(*names[index], encoded, [files])
            workers.progress(stage.activity, done + 1, len(todo))
    return [(surveys[index], results[index]) for index in sorted(results)]


@dataclass(frozen=True)
class _Work(Generic[Result]):
    """Gives each result with its stored form and the files that it depends on, if there is a cache."""

    function: Callable[[Sequence[Survey]], list[Result]]
    codec: Codec | None
    _imports: dict[Path, tuple[list[Path], list[Path]]] = field(default_factory=dict)

    def __call__(self, surveys: Sequence[Survey]) -> list[tuple[Result, Any, tuple[str, ...]]]:
        pairs = zip(surveys, self.function(surveys), strict=True)
        if self.codec is None:
            return [(result, None, ()) for _, result in pairs]
        return [(result, self.codec.encode(result), self._files(survey)) for survey, result in pairs]

    def _files(self, survey: Survey) -> tuple[str, ...]:
        """Return a package's folder, and the outlines that annotations may take aliases from, present or not."""
        if (file := survey.unit.module.file) is None:
            return ()
        reached, looked_at = [] if survey.unit.is_page else [Path(file)], set()
        for each in reached:
            possible, followed = self._imports_of(each)
            looked_at.update(possible)
            reached += [other for other in followed if other not in reached]
        folder, name = os.path.split(file)
        return (
            *[folder] * (name == "__init__.py"),
            *sorted(f"{each}{PART}outline" for each in looked_at - {Path(file)}),
        )

    def _imports_of(self, file: Path) -> tuple[list[Path], list[Path]]:
        """Return the files that may be opened for a file's annotations, and those whose own imports count too."""
        if file not in self._imports:
            try:
                text = file.read_bytes().decode(errors="replace")
            except OSError:
                text = ""
            imports, followed = type_imports(text), []
            if may_have_shapes(file, text):
                imports += [(len(dots), module) for dots, module in _IMPORT.findall(text)]
                followed = list(dict.fromkeys(filter(None, (imported_file(file, *each) for each in imports))))
            self._imports[file] = [path for each in imports for path in possible_files(file, *each)], followed
        return self._imports[file]


def _size(survey: Survey) -> int:
    try:
        return os.path.getsize(survey.unit.module.file or "")
    except OSError:
        return 0
