from pathlib import Path

import numpy as np
import pytest


def test_one_array(cli):
    np.save("x.npy", np.array([[1.5, np.nan, -np.inf], [-2, np.nan, 0]], ">f4").T)
    assert cli("show x.npy").stdout.splitlines()[:8] == [
        "x.npy: .npy file",
        "shape  (3, 2)",
        "dtype  >f4",
        "order  Fortran",
        "range  -2 to 1.5",
        "NaN    2",
        "inf    1",
        "[[ 1.5, -2. ],",
    ]


def test_members_of_every_kind(cli):
    members = {"n": np.arange(5), "empty": np.ones((0, 2)), "ragged": np.array([{}]), "flag": np.array(True)}
    np.savez("a.npz", **members, z=np.array([3 + 4j]), text=np.array(["a\nb"]))
    result = cli("show a.npz")
    assert [" ".join(line.split()) for line in result.stdout.splitlines()[2:]] == [
        "n (5,) int64 C 0 to 4 0 0 0, 1, 2, ...",
        "empty (0, 2) float64 C - 0 0",
        "ragged unreadable",
        "flag () bool C True to True 0 0 True",
        "z (1,) complex128 C 5 to 5 in magnitude 0 0 3+4j",
        "text (1,) <U3 C - - - 'a\\nb'",
    ]
    assert "a.npz:ragged holds pickled" in result.stderr
    assert cli("show a.npz:n").stdout.endswith("[0, 1, 2, 3, 4]\n")


def test_bfloat16(cli):
    np.save("x.npy", np.frombuffer(b"\xc0\x3f\x00\xc0", "V2"))
    assert "V2" in cli("show x.npy").stdout
    assert "-2 to 1.5" in cli("show x.npy --bfloat16").stdout


def test_converting(cli, params_bytes):
    arrays = {"arg:weight": np.arange(6, dtype=np.float32).reshape(2, 3), "aux:steps": np.arange(2)}
    Path("a.params").write_bytes(params_bytes(arrays))
    assert cli("show a.params -o a.npz").output == ""
    np.testing.assert_equal(dict(np.load("a.npz")), arrays)
    cli("show a.npz:aux:steps -o steps.npy")
    cli("show steps.npy -o steps.npy")
    cli("show steps.npy -o steps.npz")
    np.testing.assert_equal(dict(np.load("steps.npz")), {"arr_0": [0, 1]})
    assert cli("show steps.npz -o -").stdout_bytes == Path("steps.npy").read_bytes()


@pytest.mark.parametrize(("target", "said"), [("b.npy", "holds 2 arrays"), ("b.npz", "a.npz:ragged holds pickled")])
def test_converting_never_drops_an_array(cli, target, said):
    np.savez("a.npz", n=np.arange(5), ragged=np.array([{}]))
    before = Path("a.npz").read_bytes()
    assert said in cli(f"show a.npz -o {target}", status=2).stderr
    assert {path.name: path.read_bytes() for path in Path().iterdir()} == {"a.npz": before}


@pytest.mark.filterwarnings("ignore:Stored array in format")
@pytest.mark.parametrize("fields", [["größe→"], [f"field_{number}" for number in range(4000)]], ids=["utf-8", "long"])
def test_converting_a_header_that_needs_a_later_version(cli, fields):
    array = np.ones(2, [(name, "i1") for name in fields])
    np.savez("a.npz", array)
    cli("show a.npz -o b.npy")
    np.testing.assert_array_equal(np.load("b.npy", max_header_size=10**6), array, strict=True)
