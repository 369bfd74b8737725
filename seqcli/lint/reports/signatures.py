"""The reports of `seqcli shapes`."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from seqcli.infer.signature import UNKNOWN, ShapeCase, Shaped
from seqcli.lint.reports.machine import JSON_VERSION
from seqcli.lint.reports.plain import INCOMPLETE, about_tests, count, printable
from seqcli.lint.results import PlacedSignature, Report


def signatures_as_json(report: Report) -> str:
    reached = [
        {**_place(each), "cases": list(map(_case, each.inferred.cases)), "documented": dict(each.documented)}
        | {"instance_varied": each.inferred.instance_varied, "open_ranks": list(each.inferred.open_ranks)}
        for each in report.signatures
        if each.inferred.cases
    ]
    unreached = [
        {**_place(each), "reason": each.reason, "remedy": each.remedy} for each in report.signatures if each.reason
    ]
    data = {"version": JSON_VERSION, "signatures": reached, "unreached": unreached}
    return json.dumps(data | ({"interrupted": True} if report.interrupted else {}), indent=2)


def _place(signature: PlacedSignature) -> dict[str, Any]:
    return {"target": signature.target, "path": signature.place.path, "line": signature.place.line}


def _case(case: ShapeCase) -> dict[str, Any]:
    return {
        "when": dict(case.when),
        "inputs": {each.name: _axes(each, case) for each in case.inputs},
        "results": [_axes(each, case) for each in case.results],
        "tuple": case.is_tuple,
        "by_values": [
            [i, at]
            for i, each in enumerate(case.results)
            for at, axis in enumerate(each.axes or ())
            if axis in case.by_values
        ],
        "dtypes": {
            "inputs": {each.name: each.dtype for each in case.inputs},
            "results": [each.dtype for each in case.results],
        },
    }


def _axes(shaped: Shaped, case: ShapeCase) -> list[str] | None:
    return None if shaped.axes is None else [UNKNOWN if axis in case.by_values else axis for axis in shaped.axes]


def signatures_as_text(report: Report) -> str:
    shown = [each for each in report.signatures if any(map(has_arrays, each.inferred.cases))]
    lines, path = [], None
    for each in shown:
        if (home := each.place.path or each.target.removesuffix(f".{each.qualname}")) != path:
            lines += ["", path := home]
        lines += (f"  {line}" for line in signature_lines(each))
    unreached: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for each in (each for each in report.signatures if each.reason):
        unreached[each.reason, each.remedy].append(each.target)
    for (reason, remedy), targets in sorted(unreached.items(), key=lambda pair: -len(pair[1])):
        lines += ["", f"Not reached, since {reason}:", *(f"  {target}" for target in targets)]
        lines += [f"  Hint: {remedy}."] * bool(remedy)
    missed = sum(map(len, unreached.values()))
    is_open = sum(any(UNKNOWN in _call(case, each) for case in each.inferred.cases) for each in shown)
    lines += ["", *(about_tests(report.tests, False) if report.tests else ()), *[INCOMPLETE] * report.interrupted]
    lines.append(
        f"{count(len(shown), 'signature')}, {is_open} with a `{UNKNOWN}`; "
        f"{count(len(report.signatures) - len(shown) - missed, 'callable')} without arrays; {missed} not reached."
    )
    return "\n".join(map(printable, lines)).lstrip("\n")


def signature_lines(signature: PlacedSignature, documented: bool = True) -> Iterator[str]:
    """Yield a line for each distinct case, and then what the docstring says."""
    settings: defaultdict[str, list[str]] = defaultdict(list)
    for case in signature.inferred.cases:
        settings[_call(case, signature)].append(" and ".join(_condition(*each) for each in case.when))
    for call, whens in settings.items():
        yield call + (f"  if {' or '.join(whens)}" if all(whens) else "")
    if any(case.by_values for case in signature.inferred.cases):
        yield f"  an axis shown as `{UNKNOWN}` depends on the values"
    if names := signature.inferred.open_ranks:
        yield f"  {' and '.join(names)} may have other numbers of axes too"
    if signature.inferred.instance_varied is False:
        yield "  its instance could not be varied"
    if documented and signature.documented:
        yield "  docstring: " + ", ".join(
            f"{about.removeprefix('input ')}: {shape}" for about, shape in signature.documented
        )


def _condition(name: str, value: str) -> str:
    return f"{name} is {value}" if re.fullmatch("(not )?None", value) else f"{name}={value}"


def has_arrays(case: ShapeCase) -> bool:
    return any(each.axes or (each.kind == "array" and each.axes is None) for each in (*case.inputs, *case.results))


def _call(case: ShapeCase, signature: PlacedSignature) -> str:
    inputs = ", ".join(f"{each.name}: {shape_text(each, case)}" for each in case.inputs)
    results = ", ".join(f"{each.name}: " * bool(each.name) + shape_text(each, case) for each in case.results)
    return f"{signature.qualname}({inputs})" + (f" -> {results}" if results else "")


def shape_text(shaped: Shaped, case: ShapeCase) -> str:
    if (axes := _axes(shaped, case)) is None:
        return UNKNOWN if shaped.kind == "array" else "other"
    text = f"({', '.join(axes)}{',' * (len(axes) == 1 and axes != ['...'])})"
    if shaped.kind == "number":
        return "number"
    return f"list {text}" if shaped.kind == "sequence" else f"{shaped.dtype} {text}" if shaped.dtype else text
