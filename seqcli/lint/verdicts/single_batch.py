"""A batch of one that loses its axis, in a result whose shape the docstring does not give."""

import re

from seqcli.docstrings.model import Doc
from seqcli.lint.verdicts import Judgement, simplicity
from seqcli.lint.verdicts.excuses import SQUEEZES
from seqcli.runtime.binding import Input
from seqcli.runtime.calls import Call

_BATCH = re.compile(r"B|N|\w*batch\w*")


def undocumented_loss(judgement: Judgement, doc: Doc) -> tuple[Input, Call, Call] | None:
    """Return the batched input, a call with a batch of one, and a like call whose result has more axes."""
    claimed = any(slot.claim for results in judgement.claims.results for slot in results.slots)
    if claimed or "batch" not in doc.text.lower() or SQUEEZES.search(doc.text):
        return None
    calls = [(call, binding) for call, binding in judgement.allowed_calls if call.role == "call" and binding.fitting]
    calls.sort(key=lambda pair: simplicity(pair[0]))
    for single, binding in calls:
        batch, found = single.facts.get("one", ""), binding.fitting[0]
        if not _BATCH.fullmatch(batch) or len(found.claim.promised) != 1 or (few := _result_shape(single)) is None:
            continue
        for other, bound in calls:
            size, many = bound.scopes[0].sizes.get(batch, 1), _result_shape(other) or ()
            if size > 1 and other.changed == single.changed and many == (size, *few):
                return found, single, other
    return None


def _result_shape(call: Call) -> tuple[int, ...] | None:
    return call.result.shape if call.result and call.result.kind == "array" else None
