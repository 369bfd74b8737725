"""The sizes in a call's arguments, under the labels by which probes and inference both know them."""

from collections.abc import Mapping

from seqcli.evidence.values import Value

# Before the name of an argument of the constructor, in the call of a method.
OF_INSTANCE = "self."
# Between the labels in the name of a change.
TOGETHER = " "


def is_count(value: Value) -> bool:
    return value.kind == "number" and type(value.literal) is int


def axes_of(value: Value) -> tuple[int, ...] | None:
    """A list whose items differ in shape has just its length."""
    if value.kind == "sequence":
        return value.shape or (value.length or 0,)
    return value.shape if value.kind in ("array", "number") else None


def is_bundle(value: Value) -> bool:
    """Tell a tuple of arrays or of sizes, whose members each have their own meaning, from a sequence of data."""
    is_short = value.kind == "sequence" and value.type != "list" and value.length == len(value.items) > 0
    return is_short and (value.holds_arrays or all(map(is_count, value.items)))


def unbundled(values: Mapping[str, Value]) -> dict[str, Value]:
    found: dict[str, Value] = {}
    for name, value in values.items():
        found |= {f"{name}[{i}]": item for i, item in enumerate(value.items)} if is_bundle(value) else {name: value}
    return found


def axis_label(name: str, axis: int, rank: int) -> str:
    """It counts from the end, so that leading axes leave it as it is."""
    return f"{name}#{axis % rank - rank}"


def topic(parameter: str) -> str | None:
    """Return the word by which a package's parameters are taken to mean the same. A letter means too many things."""
    word = parameter.rpartition("_")[2].removesuffix("s")
    return word if len(word) > 2 else None
