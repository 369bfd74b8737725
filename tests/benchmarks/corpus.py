"""Score the linter's findings on released libraries against the labels in corpus/labels.csv.

Install corpus/requirements.txt beside seqcli. The calls that each library's examples and probes make are recorded once,
outside the repository, so a change to the judge or to a rule is scored in seconds. Record again after a change to the
probes. The status is 1 if an error has no label.
"""

import argparse
import contextlib
import csv
import os
import pickle
import tempfile
import time
from collections import Counter
from pathlib import Path

from seqcli.lint.check.checker import Checker
from seqcli.lint.collect.gather import gather
from seqcli.lint.collect.survey import survey
from seqcli.lint.collect.workers import Workers
from seqcli.lint.config.selection import selected_codes
from seqcli.lint.config.settings import Options, Settings
from seqcli.lint.parallel import map_batches
from seqcli.lint.reports.text import render_finding
from seqcli.lint.results import Report
from seqcli.lint.targets.discovery import discover
from seqcli.runtime.tasks import Witnessed

LABELS = Path(__file__).with_name("corpus") / "labels.csv"
RECORDINGS = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "seqcli-corpus")


def recording(library, settings, again):
    path = RECORDINGS / f"{library}.pickle"
    if again or not path.exists():
        started = time.perf_counter()
        with Workers(settings, Options().job_count, None, lambda *_: None) as workers:
            units = discover([library], settings, workers.resolve)
            surveys = gather(list(map(survey, units)), workers, Witnessed(), examples=True, probes=True)
        RECORDINGS.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps((surveys, time.perf_counter() - started)))
    return pickle.loads(path.read_bytes())


def judged(surveys, settings):
    codes = selected_codes(settings)
    sizes = [len(each.data or b"") for each in surveys]
    return Report.join(map_batches(Checker(settings, codes, None, True), surveys, sizes, Options().job_count), codes)


def key(finding):
    """The versions are pinned, so a line tells the findings of one docstring apart without any of its text."""
    return finding.target, finding.code, str(finding.place.line or "")


def share(labels):
    counts = Counter(labels)
    return f"{counts['real']:4} of {counts.total():<4}"


def main():
    with LABELS.open(newline="") as file:
        rows = list(csv.DictReader(file))
    labels = {(row["target"], row["rule"], row["line"]): row["label"] for row in rows}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("libraries", nargs="*", metavar="LIBRARY", help="default: all that have labels")
    parser.add_argument("--record", action="store_true", help="run the examples and probes again")
    parser.add_argument("--select", default="", help="prefixes of the rules to run, with commas between")
    parser.add_argument(
        "--show", default="unlabelled", help="the findings to print: labels, `unlabelled` or `disputed`"
    )
    options = parser.parse_args()
    shown, table, unlabelled = options.show.split(","), [], 0
    with tempfile.TemporaryDirectory() as empty, contextlib.chdir(empty):
        settings = Settings(Path(empty), select=tuple(filter(None, options.select.split(","))))
        for library in options.libraries or dict.fromkeys(row["library"] for row in rows):
            surveys, seconds = recording(library, settings, options.record)
            report = judged(surveys, settings)
            errors = {key(each): each for each in report.findings if each.severity == "error"}
            found = {each: labels.get(each, "unlabelled") for each in errors}
            unlabelled += list(found.values()).count("unlabelled")
            disputes = [each for each in report.findings if "doubt" in dict(each.details) and "disputed" in shown]
            for finding in [errors[each] for each, label in found.items() if label in shown] + disputes:
                print(f"{','.join((library, *key(finding)))}\n{render_finding(finding)}\n")
            shapes = share(label for (_, code, _), label in found.items() if code.startswith("SHP"))
            claims = " ".join(f"{count:8}" for count in report.claim_counts.values())
            table.append(f"{library:18} {seconds:7.0f} {shapes}   {share(found.values())} {claims}")
    print(f"{'library':18} seconds  real, shapes   real, all  {' '.join(Report().claim_counts)}", *table, sep="\n")
    return unlabelled > 0


if __name__ == "__main__":
    raise SystemExit(main())
