"""One pytest item per docstring. Collecting only reads the source; the first item to run lints for all of them."""

import contextlib
import os
import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from seqcli.errors import SeqcliError
from seqcli.lint.baseline.matching import apply_baseline
from seqcli.lint.config.settings import Options, load_settings
from seqcli.lint.findings import Finding, Place
from seqcli.lint.reports.plain import closing_lines
from seqcli.lint.reports.text import render_finding
from seqcli.lint.results import Linted, Report
from seqcli.lint.run import lint


class Docstrings:
    """The plugin that `--seqcli` registers."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._folder = config.invocation_params.dir
        self._paths_given = config.args_source == pytest.Config.ArgsSource.ARGS
        self._items: list[_Item] = []
        self._report: Report | None = None
        self._error: SeqcliError | None = None
        # Not lazy properties: older versions of pytest read every property of a plugin before any item has run.
        self._findings: defaultdict[tuple[Path, str], list[Finding]] = defaultdict(list)
        self._docstrings: defaultdict[tuple[Path, str], list[Linted]] = defaultdict(list)

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
        if self._paths_given and file_path in self.listing:
            return _File.from_parent(parent, path=file_path, plugin=self)
        return None

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makemodule(self, module_path: Path, parent: pytest.Collector) -> pytest.Module | None:
        # A test module that cannot be imported would stop a run that wants none of its tests.
        if self._config.getoption("markexpr").strip() == "seqcli":
            return _UnreadModule.from_parent(parent, path=module_path)
        return None

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, session: pytest.Session, items: list[pytest.Item]) -> None:
        # Left to itself pytest would look only in `testpaths`, which seldom holds the package.
        if not self._paths_given:
            for path in self.listing:
                nodeid = Path(os.path.relpath(path, self._config.rootpath)).as_posix()
                items += session.genitems(_File.from_parent(session, path=path, nodeid=nodeid, plugin=self))

    def pytest_sessionstart(self) -> None:
        try:
            found = self.listing
        except SeqcliError as error:
            raise pytest.UsageError(_explain(error)) from None
        if not found and not self._paths_given:
            raise pytest.UsageError("seqcli: found no docstring in the project.\nHint: set `targets` in [tool.seqcli].")

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._items = [item for item in session.items if isinstance(item, _Item)]

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._report is not None:
            terminalreporter.write_line(f"seqcli: {closing_lines(self._report, verbose=False)[-1]}")

    @cached_property
    def listing(self) -> dict[Path, dict[str, Place]]:
        """The docstrings in each file. A file that cannot be read gets an item too."""
        report = self._lint(Options(static=True))
        files: defaultdict[Path, dict[str, Place]] = defaultdict(dict)
        entries: list[Linted | Finding] = [*report.docstrings, *report.faults]
        for entry in entries:
            if entry.place.path:
                files[self._absolute(entry.place.path)].setdefault(entry.target, entry.place)
        return dict(files)

    def outcome(self, item: "_Item") -> tuple[list[Finding], list[Linted]]:
        if self._report is None and self._error is None:
            try:
                with self._one_process_at_a_time():
                    self._report = self._lint(Options())
                self._share_out(self._report)
            except SeqcliError as error:
                self._error = error
        if self._error is not None:
            pytest.fail(_explain(self._error), pytrace=False)
        return self._findings[item.path, item.name], self._docstrings[item.path, item.name]

    def _share_out(self, report: Report) -> None:
        for docstring in report.docstrings:
            self._docstrings[self._absolute(docstring.place.path), docstring.target].append(docstring)
        for finding in report.faults:
            path, name = self._absolute(finding.place.path), finding.target
            if name not in self.listing.get(path, ()):
                # A failed import or a docstring made at run time has no item of its own, and must still fail one.
                host = next((item for item in self._items if item.path == path), self._items[0])
                path, name = host.path, host.name
            self._findings[path, name].append(finding)

    def _lint(self, options: Options) -> Report:
        targets = [argument.partition("::")[0] for argument in self._config.args] if self._paths_given else []
        # An earlier test may have left the process in another folder.
        with contextlib.chdir(self._folder):
            targets = [t for t in targets if not os.path.isfile(t) or t.endswith((".py", ".rst"))]
            if self._paths_given and not targets:
                return Report()
            settings = load_settings(targets)
            report = lint(targets, settings, options)
            return apply_baseline(report, settings.root / settings.baseline) if settings.baseline else report

    def _absolute(self, path: str | None) -> Path:
        return Path(os.path.abspath(self._folder / (path or "")))

    @contextlib.contextmanager
    def _one_process_at_a_time(self) -> Iterator[None]:
        """Under pytest-xdist one process does the work, and the others then find it in the cache."""
        if sys.platform == "win32" or not hasattr(self._config, "workerinput"):
            yield
            return
        import fcntl

        with contextlib.ExitStack() as stack:
            descriptor = os.open(self._folder, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            with contextlib.suppress(OSError):
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield


class _UnreadModule(pytest.Module):
    def collect(self) -> list[pytest.Item]:
        return []


class _File(pytest.File):
    def __init__(self, *, plugin: Docstrings, **options: Any) -> None:
        super().__init__(**options)
        self.plugin = plugin

    def collect(self) -> Iterator[pytest.Item]:
        for target, place in self.plugin.listing[self.path].items():
            yield _Item.from_parent(self, name=target, plugin=self.plugin, line=place.line or 1)


class _Item(pytest.Item):
    def __init__(self, *, plugin: Docstrings, line: int, **options: Any) -> None:
        super().__init__(**options)
        self._plugin = plugin
        self._line = line
        self.add_marker("seqcli")

    def runtest(self) -> None:
        findings, docstrings = self._plugin.outcome(self)
        if findings:
            pytest.fail("\n\n".join(map(render_finding, findings)), pytrace=False)
        gaps = [claim.reason for docstring in docstrings for claim in docstring.claims]
        gaps += [docstring.examples.reason for docstring in docstrings if docstring.examples]
        if gaps and Report(docstrings=tuple(docstrings)).verified_nothing:
            raise pytest.skip.Exception(f"nothing was verified: {gaps[-1]}", _use_item_location=True)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self._line - 1, f"[seqcli] {self.name}"


def _explain(error: SeqcliError) -> str:
    return f"seqcli: {error.message}" + (f"\nHint: {error.hint}" if error.hint else "")
