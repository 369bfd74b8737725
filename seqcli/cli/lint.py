"""`seqcli lint`."""

import gc
import math
import os
import shlex
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from seqcli.cli.failures import INTERRUPTED
from seqcli.cli.progress import shown_progress
from seqcli.errors import SeqcliError
from seqcli.lint.baseline.file import read_baseline, read_to_update
from seqcli.lint.baseline.renewal import write_baseline
from seqcli.lint.config.settings import Options, Settings, load_settings
from seqcli.lint.gate import apply_gate
from seqcli.lint.reports.advice import next_steps
from seqcli.lint.reports.machine import render_github, render_json, render_sarif
from seqcli.lint.reports.plain import count, printable, slowest
from seqcli.lint.reports.text import render_concise, render_text
from seqcli.lint.results import Report
from seqcli.lint.run import infer_signatures, lint

_STYLES: dict[str, dict[str, Any]] = {
    "error": {"fg": "red", "bold": True},
    "warning": {"fg": "yellow", "bold": True},
    "note": {"fg": "cyan"},
    "strong": {"bold": True},
    "faint": {"dim": True},
}
_RENDERERS: dict[str, Callable[[Report, bool], str]] = {
    "text": lambda report, verbose: render_text(report, verbose, _paint),
    "concise": lambda report, verbose: render_concise(report, verbose, _paint),
    "json": render_json,
    "sarif": render_sarif,
    "github": render_github,
    "html": lambda report, verbose: _render_html(report, verbose),
}
# One fix can uncover or overlap another.
_MAX_FIX_PASSES = 5
_MOST_TEST_PATHS = 3
_FILE = click.Path(dir_okay=False, path_type=Path)
TARGETS = click.argument("targets", nargs=-1, metavar="[TARGET]...", type=click.Path(readable=False))
JOBS = click.option(
    "-j", "--jobs", type=click.IntRange(min=1), metavar="N", help="Worker processes. Default: one per core."
)
NO_CACHE = click.option("--no-cache", is_flag=True, help="Neither read nor write the cache.")


def _finite(ctx: click.Context, parameter: click.Parameter, value: float | None) -> float | None:
    if value is not None and not math.isfinite(value):
        raise click.BadParameter(f"{value} is not a finite number.")
    return value


def _codes(ctx: click.Context, parameter: click.Parameter, values: Sequence[str]) -> tuple[str, ...]:
    return tuple(code for value in values for code in value.upper().replace(",", " ").split() or [""])


def _complete_code(ctx: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    from seqcli.cli.rule import complete_code

    before, comma, last = typed.rpartition(",")
    return [before + comma + code for code in complete_code(ctx, parameter, last)]


_CODES: dict[str, Any] = {"metavar": "CODES", "multiple": True, "callback": _codes, "shell_complete": _complete_code}


@click.command("lint")
@TARGETS
@click.option("--static", is_flag=True, help="Import and execute nothing.")
@click.option("--no-probes", is_flag=True, help="Run the examples, but make no calls of our own.")
@click.option(
    "--tests",
    multiple=True,
    type=click.Path(),
    metavar="PATH",
    help="Run these pytest tests, and check their calls too.",
)
@click.option("--pages", is_flag=True, help="Also lint the project's documentation pages.")
@click.option("--select", help="Run only these rules: codes or prefixes, such as SHP,SIG101.", **_CODES)
@click.option("--ignore", help="Leave out these rules.", **_CODES)
@JOBS
@click.option(
    "--timeout",
    type=click.FloatRange(min=0, min_open=True),
    callback=_finite,
    metavar="SECONDS",
    help="Time limit for one docstring's examples.",
)
@click.option("--fix", is_flag=True, help="Rewrite docstrings where that cannot change their meaning.")
@click.option("--unsafe-fixes", is_flag=True, help="With --fix or --diff, also make the fixes that need a review.")
@click.option("--diff", is_flag=True, help="Show what --fix would change, and write nothing.")
@click.option(
    "--output-format",
    type=click.Choice(list(_RENDERERS)),
    default="text",
    show_default=True,
    help="Form of the report.",
)
@click.option("--baseline", type=_FILE, metavar="FILE", help="Fail only on what is new or worse than in this file.")
@click.option("--no-baseline", is_flag=True, help="Ignore the baseline setting, to see or fix old findings.")
@click.option("--write-baseline", "new_baseline", type=_FILE, metavar="FILE", help="Record today's results there.")
@click.option(
    "--allow-unchecked",
    is_flag=True,
    help="Against a baseline, excuse what unchanged code loses to a time-out or a missing package or GPU.",
)
@click.option(
    "--fail-under",
    type=click.FloatRange(0, 100),
    callback=_finite,
    metavar="PERCENT",
    help="Fail if a smaller share of the claims is verified.",
)
@click.option("--strict", is_flag=True, help="Make each note to review an error.")
@NO_CACHE
@click.option(
    "-v",
    "--verbose",
    is_flag=True,
    help="Also list all notes in full, all that was not checked, and the slowest docstrings.",
)
@click.pass_context
def command(ctx: click.Context, /, targets: tuple[str, ...], **flags: Any) -> None:
    """Check what docstrings claim by running the code.

    A TARGET is a file, a folder, or the dotted name of a module, class or function. The default is the packages of
    the project in the current folder. Settings are read from [tool.seqcli] in pyproject.toml.

    \b
    Examples:
      seqcli lint
      seqcli lint src/mypackage docs --select SHP,EXA
      seqcli lint sklearn.decomposition.PCA -v
      seqcli lint --static --fix
    """
    if flags["diff"] and flags["output_format"] not in ("text", "concise"):
        raise SeqcliError(f"--diff prints a diff, so it cannot be used with --output-format {flags['output_format']}.")
    # A report and its evidence are many small records with no cycles.
    gc.set_threshold(50_000)
    settings = _override(load_settings(targets), flags)
    options = Options(flags["static"], not flags["no_probes"], not flags["no_cache"], flags["jobs"], flags["pages"])
    options = replace(options, partial=not flags["diff"])
    settings = replace(settings, baseline=_baseline_to_apply(settings, flags))

    def run() -> Report:
        with shown_progress() as progress:
            report = lint(targets, settings, options, progress)
        if report.interrupted:
            _show(apply_gate(report, settings, options), flags)
            click.echo(_after_interruption(flags), err=True)
            ctx.exit(INTERRUPTED)
        if not report.docstrings and not report.faults:
            raise _nothing_found(targets, report)
        return apply_gate(report, settings, options)

    report = run()
    if flags["diff"]:
        _show_diff(report, flags["unsafe_fixes"])
        ctx.exit(1 if report.faults else 0)
    if flags["fix"]:
        report = _fix(report, run, flags["unsafe_fixes"])
    elif flags["unsafe_fixes"]:
        _warn("--unsafe-fixes changes nothing without --fix or --diff.")
    if flags["new_baseline"]:
        _write_baseline(report, flags["new_baseline"], settings, options)
        report = apply_gate(report, replace(settings, baseline=str(flags["new_baseline"].absolute())), options)
    if options.thorough:
        report = replace(report, next_steps=next_steps(report, _unused_tests(report, settings)))
    if flags["fail_under"] is not None:
        report = replace(report, fail_under=flags["fail_under"])
    if flags["output_format"] == "html" and options.thorough and any(code.startswith("SHP") for code in report.codes):
        report = _with_signatures(report, targets, settings, options)
    _show(report, flags)
    if report.interrupted:
        click.echo("Interrupted: the page has all the findings, and lacks some signatures.", err=True)
        ctx.exit(INTERRUPTED)
    _warn_of_gaps(report, options)
    if report.shortfall:
        click.echo(f"Failed: {report.shortfall}. -v lists the others.", err=True)
    ctx.exit(1 if report.faults or report.shortfall else 0)


def _with_signatures(report: Report, targets: Sequence[str], settings: Settings, options: Options) -> Report:
    """Inference keeps more of the tests' calls, which could change a verdict, so it has a run of its own."""
    try:
        with shown_progress() as progress:
            inferred = infer_signatures(targets, settings, options, progress)
    except SeqcliError as error:
        _warn(printable(f"the page has no signatures: {error.message}"))
        return report
    return replace(report, signatures=inferred.signatures, interrupted=inferred.interrupted)


def _render_html(report: Report, verbose: bool) -> str:
    from seqcli.lint.reports.html.page import render_html

    return render_html(report, verbose)


def _write_baseline(report: Report, path: Path, settings: Settings, options: Options) -> None:
    written = write_baseline(report, path, options, settings.allow_unchecked)
    others = f", and kept {written.kept} that this run did not settle" if written.kept else ""
    held = f" It guards {count(written.guarded, 'claim')}." if written.guarded else ""
    lowered = f" It has given up the earlier verdict on {count(written.lowered, 'claim')}." if written.lowered else ""
    click.echo(f"Wrote {count(written.recorded, 'finding')} to {path}{others}.{held}{lowered}", err=True)


def _show(report: Report, flags: dict[str, Any]) -> None:
    echo(_RENDERERS[flags["output_format"]](report, flags["verbose"]))
    for line in slowest(report) if flags["verbose"] else ():
        click.echo(line, err=True)


def _after_interruption(flags: dict[str, Any]) -> str:
    sentences = {
        "Interrupted: these are the findings so far.": True,
        "No baseline was written.": flags["new_baseline"],
        "They have not been fixed.": flags["fix"],
        "The next run goes on from here.": not flags["no_cache"],
    }
    return " ".join(filter(sentences.get, sentences))


def _override(settings: Settings, flags: dict[str, Any]) -> Settings:
    return replace(
        settings,
        tests=tuple(map(os.path.abspath, flags["tests"])) or settings.tests,
        select=flags["select"] or settings.select,
        ignore=(*(code for code in settings.ignore if code.upper() not in flags["select"]), *flags["ignore"]),
        timeout=flags["timeout"] or settings.timeout,
        strict=flags["strict"] or settings.strict,
        allow_unchecked=flags["allow_unchecked"] or settings.allow_unchecked,
    )


def _baseline_to_apply(settings: Settings, flags: dict[str, Any]) -> str | None:
    """Return the baseline that silences findings. A bad file is refused here, before the long part."""
    if flags["baseline"] and flags["no_baseline"]:
        raise SeqcliError("--baseline and --no-baseline contradict each other.", "leave one of them out.")
    if flags["new_baseline"]:
        read_to_update(flags["new_baseline"])
    if flags["new_baseline"] or flags["no_baseline"]:
        return None
    baseline = flags["baseline"] or (settings.root / settings.baseline if settings.baseline else None)
    if baseline:
        read_baseline(baseline)
    return str(baseline.absolute()) if baseline else None


def _unused_tests(report: Report, settings: Settings) -> str | None:
    """An installed library is not what the tests in this folder are about."""
    is_own = any(
        Path(path).resolve().is_relative_to(settings.root.resolve())
        for path in report.paths
        if "site-packages" not in path
    )
    has_open_claims = report.claim_counts["unchecked"] or report.claim_counts["rank_only"]
    return options_for_tests(settings) if is_own and has_open_claims and not settings.tests else None


def options_for_tests(settings: Settings) -> str | None:
    """Return the options that name the project's tests, if it has any."""
    from seqcli.lint.adoption.layout import find_tests, is_project

    try:
        # Any other folder may be as large as a home folder.
        paths = find_tests(settings.root, settings.targets, search_all=is_project(settings.root))
    except (SeqcliError, OSError):
        # Settings that pytest could not read either are no reason to withhold a report.
        return None
    if len(paths) > _MOST_TEST_PATHS and (package := os.path.commonpath(paths)):
        paths = [package]
    return " ".join(f"--tests {shlex.quote(os.path.relpath(settings.root / path))}" for path in paths) or None


def _nothing_found(targets: Sequence[str], report: Report) -> SeqcliError:
    message = f"found no docstring in {', '.join(targets) or 'the project in this folder'}."
    if report.unread:
        return SeqcliError(message, _not_read(report.unread))
    if report.unreached:
        return SeqcliError(message, f"{report.unreached[0].path}: {printable(report.unreached[0].reason)}")
    return SeqcliError(
        message, "name a file, a folder or a module that has some; excluded and ignored files are skipped."
    )


def _not_read(paths: Sequence[str]) -> str:
    others = f" and {len(paths) - 1} more" if len(paths) > 1 else ""
    return f"notebooks and .pyi files are not read: {printable(paths[0])}{others}."


def _show_diff(report: Report, unsafe: bool) -> None:
    from seqcli.lint.fixes.changes import plan_changes

    planned = plan_changes(report.faults, unsafe=unsafe)
    _warn_of_read_only(change.path for change in planned if change.read_only)
    changes = [change for change in planned if not change.read_only]
    echo_diff(b"".join(change.diff() for change in changes))
    click.echo(f"{count(len(report.faults), 'finding')}; --fix would change {count(len(changes), 'file')}.", err=True)


def _fix(report: Report, run: Callable[[], Report], unsafe: bool) -> Report:
    from seqcli.lint.fixes.changes import plan_changes

    before = len(report.faults)
    changed = set()
    for _ in range(_MAX_FIX_PASSES):
        planned = plan_changes(report.faults, unsafe=unsafe)
        if not (changes := [change for change in planned if not change.read_only]):
            break
        for change in changes:
            change.write()
            changed.add(change.path)
        report = run()
    _warn_of_read_only(change.path for change in planned if change.read_only)
    click.echo(
        f"Fixed {count(max(before - len(report.faults), 0), 'finding')} in {count(len(changed), 'file')}.", err=True
    )
    return report


def _warn_of_read_only(paths: Iterable[str]) -> None:
    for path in paths:
        _warn(printable(f"{path} is read-only, so it is not fixed."))


def _warn_of_gaps(report: Report, options: Options) -> None:
    if report.verified_nothing:
        why = "--static runs nothing" if options.static else "no example ran and no claim was checked"
        _warn(f"NOTHING WAS VERIFIED: {why}." + ("" if options.static else " -v lists the reasons."))
    if report.unread:
        _warn(_not_read(report.unread) + " List them in `exclude` to hide this.")
    reported = {finding.place.path or finding.target for finding in report.findings}
    for file in report.unreached:
        if not file.only_read and file.path not in reported and not {"SRC101", "SRC102"} <= set(report.codes):
            _warn(printable(f"{file.path} was not fully checked: {file.reason}"))


def _paint(text: str, role: str) -> str:
    return click.style(text, **_STYLES[role])


def _warn(message: str) -> None:
    click.echo(f"{_paint('Warning:', 'warning')} {message}", err=True)


def echo(text: str) -> None:
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    click.echo(text.encode(encoding, "backslashreplace").decode(encoding))


def echo_diff(diff: bytes) -> None:
    if sys.stdout.isatty():
        echo("\n".join(printable(line.decode(errors="replace")) for line in diff.splitlines()))
    else:
        click.echo(diff, nl=False)
