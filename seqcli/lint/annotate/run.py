"""Infer the signatures, draft the missing shapes, and lint the draft until all that is left in it verifies."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from seqcli.atomic import is_read_only
from seqcli.docstrings.model import MAX_DOCSTRING_CHARACTERS, Doc
from seqcli.docstrings.sections.reader import read_doc
from seqcli.docstrings.writing.habits import Habits
from seqcli.errors import SeqcliError
from seqcli.lint.annotate.files import File
from seqcli.lint.annotate.verifying import drop_unverified
from seqcli.lint.annotate.wanted import wanted
from seqcli.lint.collect.drafts import Drafts
from seqcli.lint.collect.workers import Progress
from seqcli.lint.config.settings import Options, Settings
from seqcli.lint.findings import Edit
from seqcli.lint.fixes.changes import FileChange
from seqcli.lint.gate import apply_gate
from seqcli.lint.results import Report
from seqcli.lint.run import lint
from seqcli.lint.targets.discovery import discover

# A shape that goes takes its names from the others, so what is left is linted again.
_MOST_ROUNDS = 4
# This much source shows a project's habits.
_SAMPLE_BYTES = 2_000_000


@dataclass(frozen=True, slots=True)
class Annotated:
    report: Report
    files: list[File]
    changes: list[FileChange]

    def edits(self, target: str) -> list[Edit]:
        """Return the insertions for one callable, by its dotted name, into its file as it is saved."""
        return [edit for file in self.files for each in file.proposals if each.target == target for edit in each.edits]


def annotate(
    targets: Sequence[str], settings: Settings, options: Options, progress: Progress | None = None
) -> Annotated:
    """Return the changes that add the missing shapes. Nothing is written."""
    # The project's choice of rules says what it wants reported, and a shape has to be true all the same.
    settings = replace(settings, select=settings.select and (*settings.select, "SHP"), fail_under=None)
    settings = replace(settings, ignore=tuple(each for each in settings.ignore if not each.upper().startswith("SHP")))
    drafts = Drafts()
    report = lint(targets, settings, replace(options, infer=True, only_lacking=True), progress, drafts=drafts)
    files = _proposed(report)

    def gated(found: Report) -> Report:
        return replace(found, findings=(*found.findings, *apply_gate(found, settings, options).faults))

    def lint_draft(contents: dict[str, bytes]) -> Report:
        return gated(lint(targets, settings, options, progress, drafts=replace(drafts, files=contents)))

    habits = Habits(_docs_of_project(files, settings)) if files else Habits()
    contents = _settle(files, habits, gated(report), lint_draft)
    changes = (
        FileChange(file.path, file.source.data, new, is_read_only(file.path))
        for file in files
        if (new := contents.get(os.path.abspath(file.path)))
    )
    return Annotated(report, files, list(changes))


def _settle(
    files: list[File], habits: Habits, before: Report, lint_draft: Callable[[dict[str, bytes]], Report]
) -> dict[str, bytes]:
    def draft() -> dict[str, bytes]:
        drafted = ((file, file.draft(habits)) for file in files)
        return {os.path.abspath(file.path): data for file, data in drafted if data != file.source.data}

    failed = []
    for _ in range(_MOST_ROUNDS):
        if not (contents := draft()):
            return contents
        proposals = [each for file in files for each in file.proposals if each.additions]
        failed = drop_unverified(proposals, before, lint_draft(contents))
        if not any(each.additions for each in failed):
            break
    for proposal in failed:
        proposal.drop_all("it rests on shapes that would not be verified")
    return draft()


def _proposed(report: Report) -> list[File]:
    files: dict[str, File] = {}
    for each in report.signatures:
        if each.place.path and (shapes := wanted(each.inferred)):
            file = files[each.place.path] = files.get(each.place.path) or File(each.place.path)
            file.propose(each.target, each.place.line, shapes)
    return [file for file in files.values() if file.proposals]


def _docs_of_project(files: list[File], settings: Settings) -> Iterator[Doc]:
    """Yield the docstrings of these files, and then of the others in their packages."""
    tops = {_top_folder(Path(file.path).absolute()) for file in files}
    units = discover(sorted(map(str, tops)), settings, None)
    others = (unit.module.file for unit in units if unit.module.file and not unit.is_page)
    room = _SAMPLE_BYTES
    for path in dict.fromkeys([*(os.path.abspath(file.path) for file in files), *others]):
        with suppress(SeqcliError):
            file = File(path)
            yield from (read_doc(e.text) for e in file.definitions if 0 < len(e.text) <= MAX_DOCSTRING_CHARACTERS)
            room -= len(file.source.data)
        if room < 0:
            return


def _top_folder(path: Path) -> Path:
    while (path.parent / "__init__.py").is_file() and path.parent != path:
        path = path.parent
    return path
