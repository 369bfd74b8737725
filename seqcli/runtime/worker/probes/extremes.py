"""Long axes: code that cuts its input short does so only past some length."""

import time
from dataclasses import replace

from seqcli.runtime.worker.probes.runner import Outcome, Runner
from seqcli.runtime.worker.probes.sizing import elements
from seqcli.runtime.worker.probes.variations import MOST_SYMBOLS, Explorer

LONG_SIZES = (67, 263, 1031)
MOST_ELEMENTS = 100_000
# CPU seconds. The next length may take sixty times as long, so it is tried only after a call that is quicker than this.
_QUICK = 0.01


def lengthen(runner: Runner, success: Outcome) -> None:
    trial, claims = success.trial, success.trial.target.claims
    results = [slot.claim for each in claims.results for slot in each.slots if slot.claim]
    named = claims.names_behind(frozenset().union(*(claim.names for claim in results)))
    # A copied shape names the array, and so stands for all its symbols.
    named = named.union(*(each.shape.names for key, each in trial.shapes.items() if key.name in named))
    for name in [name for name in trial.sizes if name in named][:MOST_SYMBOLS]:
        for size in (size for size in LONG_SIZES if size > trial.sizes[name]):
            plan, started = replace(trial, sizes={**trial.sizes, name: size}), time.process_time()
            if elements(plan) > MOST_ELEMENTS or not Explorer(runner).attempt(
                plan, change=success.changing("size", name)
            ):
                break
            if time.process_time() - started > _QUICK:
                break
