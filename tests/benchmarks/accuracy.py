"""Measure `seqcli lint` on whole libraries: its time, the claims that it decides, and a sample of findings to judge.

The libraries must be installed beside seqcli. Each sampled reproducer is run, confined.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

LINT = [sys.executable, "-m", "seqcli", "lint", "--no-cache", "-v", "--output-format", "json"]
CONFINED = """
import os, sys
from seqcli.runtime.confinement.policy import Policy
from seqcli.runtime.confinement.walls import Walls
from seqcli.runtime.containment import enter_folder, share_caches
os.mkdir(scratch := os.path.abspath("scratch"))
Walls(Policy.of((scratch,), (), allow_network=False), os.getcwd(), None, bool)
share_caches(scratch)
enter_folder(scratch, None)
exec(sys.stdin.read())
"""


def report_on(library, folder):
    """Lint a library, unless its report is in the folder already."""
    path = folder / f"{library}.json"
    if not path.exists():
        start = time.perf_counter()
        with tempfile.TemporaryDirectory() as empty:
            run = subprocess.run([*LINT, library], cwd=empty, stdout=subprocess.PIPE, check=False)
        if run.returncode > 1:
            sys.exit(f"{library} could not be linted")
        path.write_text(json.dumps({**json.loads(run.stdout), "seconds": round(time.perf_counter() - start)}))
    return json.loads(path.read_text())


def is_public(target):
    name = target.rpartition(".")[2]
    return not name.startswith("_") or name.endswith("__")


def shares(report, counted):
    """Count the docstrings with a claim about a result or attribute, and give the shares that were decided."""
    statuses = defaultdict(set)
    for claim in report["claims"]:
        if claim["about"].startswith(("result", "attribute", "yield")) and counted(claim["target"]):
            statuses[claim["target"]].add(claim["status"])
    decided = sum(each != {"unchecked"} for each in statuses.values())
    sized = sum(bool(each & {"verified", "contradicted"}) for each in statuses.values())
    total = max(len(statuses), 1)
    return f"{len(statuses):5} {decided / total:8.0%} {sized / total:12.0%}"


def faults(report, prefixes):
    return [each for each in report["findings"] if each["severity"] != "note" and each["code"].startswith(prefixes)]


def reproduce(source):
    with tempfile.TemporaryDirectory() as empty:
        command = [sys.executable, "-c", CONFINED]
        run = subprocess.run(command, input=source, cwd=empty, capture_output=True, text=True, check=False)
    lines = (run.stderr if run.returncode else run.stdout).strip().splitlines() or [""]
    return f"{'FAILED: ' if run.returncode else ''}{lines[-1]}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("libraries", nargs="+", metavar="LIBRARY")
    parser.add_argument("--reports", type=Path, required=True, help="folder in which the reports are kept and reused")
    parser.add_argument("--select", default="SHP", help="prefixes of the codes to sample, with commas between")
    parser.add_argument("--sample", type=int, default=60, help="how many findings to draw")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    options.reports.mkdir(parents=True, exist_ok=True)

    findings = []
    print(f"{'library':14} seconds findings   all  decided  beyond rank | public  decided  beyond rank")
    for library in options.libraries:
        report = report_on(library, options.reports)
        findings += (found := faults(report, tuple(options.select.split(","))))
        figures = f"{shares(report, bool)} |  {shares(report, is_public)}"
        print(f"{library:14} {report.get('seconds', '?'):>7} {len(found):8} {figures}", flush=True)

    findings.sort(key=lambda each: (each["target"], each["code"], each["line"] or 0, each["message"]))
    for each in random.Random(options.seed).sample(findings, min(options.sample, len(findings))):
        print(f"\n{each['code']} {each['target']}:{each['line']}\n  {each['message']}")
        if each["reproducer"]:
            print(f"  {reproduce(each['reproducer'])}", flush=True)


if __name__ == "__main__":
    main()
