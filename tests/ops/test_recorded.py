"""Results recorded from the frameworks; see tests/data/operators/README.md."""

import json
import warnings
from pathlib import Path

import numpy as np
import pytest

from seqcli import SeqcliError, SeqcliWarning, ops
from seqcli.files.arguments import read_side

FOLDER = Path(__file__).parents[1] / "data" / "operators"
CASES = json.loads((FOLDER / "cases.json").read_text())
SLICES = json.loads((FOLDER / "slices.json").read_text())


def members(arrays, prefix):
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


def arguments(case, arrays):
    given = members(arrays, "in.")
    options = dict(case["attrs"]) | {name: array for name, array in given.items() if "." not in name}
    if inputs := members(given, "inputs."):
        options["inputs"] = [inputs[str(number)] for number in range(len(inputs))]
    if "params_file" in case:
        options["params"] = read_side(str(FOLDER / case["params_file"])).arrays
    elif params := members(given, "params."):
        options["params"] = params.get("parameters", params)
    request = options.pop("req", None) or options.pop("grad_req", None)
    if request == "inplace":
        options["out"] = options["data"]
    if "grad_data" in options:
        options["out"] = options.pop("grad_data")
    return options | ({"accumulate": True} if request == "add" else {})


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_operator_agrees_with_the_recording(case):
    with np.load(FOLDER / case["file"]) as archive:
        arrays = dict(archive)
    operator, options = getattr(ops, case["op"]), arguments(case, arrays)
    if case.get("error"):
        with pytest.raises(SeqcliError):
            operator(**options)
        return
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = operator(**options)
    assert [warning.category for warning in caught] == [SeqcliWarning] * bool(case.get("warns"))
    if not isinstance(result, dict):
        result = result._asdict() if isinstance(result, tuple) else {"output": result}
    wanted = members(arrays, "out.")
    assert result.keys() >= wanted.keys()
    if "out" in options:
        assert next(iter(result.values())) is options["out"]
    for name, want in wanted.items():
        assert (result[name].shape, result[name].dtype) == (want.shape, want.dtype)
        if case["rtol"] or case["atol"]:
            np.testing.assert_allclose(result[name], want, case["rtol"], case["atol"], err_msg=name)
        else:
            np.testing.assert_array_equal(result[name], want, err_msg=name)


def test_batch_axes():
    for case in SLICES["get_batch_axis"]:
        assert ops.get_batch_axis(case["layout"]) == case["axis"]


@pytest.mark.parametrize("case", SLICES["split"])
def test_split(case):
    inputs = {"data": ((case["batch_size"],), "N")}
    if case["slices"] is None:
        with pytest.raises(SeqcliError):
            ops.decide_slices(inputs, case["workload"])
    else:
        assert ops.decide_slices(inputs, case["workload"]).slices == case["slices"]


@pytest.mark.parametrize("case", SLICES["decide_slices"])
def test_decide_slices(case):
    inputs = {entry["name"]: (entry["shape"], entry["layout"]) for entry in case["inputs"]}
    if case.get("error"):
        with pytest.raises(SeqcliError):
            ops.decide_slices(inputs, case["workload"])
    else:
        plan = ops.decide_slices(inputs, case["workload"])._asdict()
        assert plan == {field: case.get(field, plan[field]) for field in plan}
