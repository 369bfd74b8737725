"""Linting text that is not saved. Workers import the files on disk, and are told of the new docstrings instead."""

import inspect
import os
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from seqcli.docstrings.source.definitions import read_definitions
from seqcli.docstrings.source.text import UnreadableSource, parse_source
from seqcli.lint.collect.earlier import Earlier
from seqcli.plans.briefs import Question
from seqcli.runtime.tasks import Described, Exercised, Outcome, RunTests, Task, Witnessed


@dataclass(frozen=True)
class Drafts:
    """New contents for files, by absolute path. Unless the run is static, only their docstrings may be new.

    Runs that share `memory` repeat only the work that their drafts bear on, and run the tests once. It holds for as
    long as no file on disk changes.
    """

    files: Mapping[str, bytes] = field(default_factory=dict)
    # Each outcome with its worker's questions, as they were answered.
    memory: dict[Task, tuple[Outcome, list[Question]]] = field(default_factory=dict)
    # By file. A run that gathers evidence leaves it here, and a static run judges its drafts against it.
    evidence: dict[str | None, Earlier] = field(default_factory=dict)
    # The qualified names to check, if not all.
    only: tuple[str, ...] | None = None

    def recall(self, task: Task) -> Outcome | None:
        outcome, answered = self.memory.get(task, (None, []))
        if answered != self._answered(outcome):
            return None
        return replace(outcome, seconds=0.0) if isinstance(outcome, Exercised) else outcome

    def recall_tests(self, task: RunTests) -> Witnessed | None:
        """A run for inference has kept all that a new claim can need."""
        witnessed = self.recall(task) or self.recall(replace(task, infer=True))
        if not isinstance(witnessed, Witnessed):
            return None
        edited = {name for namesakes in self._docstrings.values() for (_, name), new in namesakes.items() if new}
        seeds = (
            replace(each, only_for_inference=False) if each.qualname.removesuffix(".__init__") in edited else each
            for each in witnessed.seeds
        )
        return replace(witnessed, seeds=tuple(seeds), ran=0)

    def remember(self, outcomes: Mapping[Task, Outcome]) -> None:
        self.memory.update({task: (each, self._answered(each)) for task, each in outcomes.items()})

    def reworded(self, question: Question) -> Question:
        file, qualname = question.source
        # The texts after the first are those of its class.
        texts = (replace(each, text=self._text(each.text, each.home or file, qualname)) for each in question.texts)
        return replace(question, texts=tuple(texts))

    def described(self, outcome: Described, file: str | None) -> Described:
        members = (
            replace(each, doc=each.doc and self._text(each.doc, file, each.qualname)) for each in outcome.members
        )
        return replace(outcome, members=tuple(members))

    def _answered(self, outcome: Outcome | None) -> list[Question]:
        return list(map(self.reworded, outcome.asked)) if isinstance(outcome, Exercised) else []

    def _text(self, live: str, file: str | None, qualname: str) -> str:
        if not (namesakes := self._docstrings.get(_clean(live))):
            return live
        if (own := (os.path.realpath(file or ""), qualname)) in namesakes:
            return namesakes[own] or live
        # It is a copy, or its owner is not known.
        ways = set(namesakes.values())
        return (len(ways) == 1 and ways.pop()) or live

    @cached_property
    def _docstrings(self) -> dict[str, dict[tuple[str, str], str | None]]:
        """For each saved text, the definitions that have it, with their new text or None."""
        found: dict[str, dict[tuple[str, str], str | None]] = defaultdict(dict)
        for file, data in self.files.items():
            # The run reports a file that cannot be read.
            with suppress(OSError, UnreadableSource):
                new = {each.qualname: each.text for each in read_definitions(parse_source(data).tree)}
                for each in read_definitions(parse_source(Path(file).read_bytes()).tree):
                    text = new.get(each.qualname, each.text)
                    found[_clean(each.text)][os.path.realpath(file), each.qualname] = (
                        None if text == each.text else text
                    )
        found.pop("", None)
        return found


def _clean(text: str) -> str:
    return inspect.cleandoc(text).strip()
