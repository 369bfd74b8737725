"""What workers observe: values and calls, and their JSON form."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

ValueKind = Literal["array", "number", "text", "none", "sequence", "mapping", "object"]


@dataclass(frozen=True, slots=True)
class Value:
    """A description of one Python value, taken at one moment."""

    kind: ValueKind
    type: str
    # An array's shape; () for a number; for a sequence or mapping, the shape that it would stack to, if any.
    shape: tuple[int, ...] | None = None
    dtype: str | None = None
    literal: bool | int | float | str | None = None
    length: int | None = None
    # The first few items of a sequence or mapping, and their names where they have some.
    items: tuple["Value", ...] = ()
    fields: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        data = {name: value for name in self.__slots__ if (value := getattr(self, name)) is not None}
        data["items"] = [item.to_json() for item in self.items]
        return {name: value for name, value in data.items() if name == "shape" or value not in ([], ())}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Value":
        tuples = {name: tuple(data[name]) for name in ("shape", "fields") if name in data}
        return cls(**{**data, **tuples, "items": tuple(map(cls.from_json, data.get("items", ())))})


@dataclass(frozen=True, slots=True)
class Call:
    """One observed call.

    Running `setup` and then evaluating `expression` repeats it.
    """

    # `seqcli.runtime.identity.identity` of the object whose docstring speaks of this call.
    target: str
    # Under a class: "construct" made an instance, "fit" fitted one, and "call" called one.
    # A "comment" is no call, but a value whose shape a comment in the examples states.
    # An "inner" call is one that the probed code made to a private helper; nothing repeats it on its own.
    role: Literal["call", "construct", "fit", "comment", "inner"]
    origin: Literal["example", "probe"]
    # Every parameter of the callee in order, defaults included, as it was before the call.
    arguments: Mapping[str, Value]
    given: tuple[str, ...] = ()
    name: str = ""
    class_name: str = ""
    options_given: tuple[str, ...] = ()
    # For a method or a callable instance: the constructor's arguments, the arguments of `fit`, and the attributes.
    options: Mapping[str, Value] = field(default_factory=dict)
    fitted: Mapping[str, Value] = field(default_factory=dict)
    attributes: Mapping[str, Value] = field(default_factory=dict)
    # The symbols that the instance's own arrays have bound, and whether those broke their documented shapes.
    instance_sizes: Mapping[str, int] = field(default_factory=dict)
    off_the_record: bool = False
    # The options that are not at their default, each with what the docstring says of it.
    changed: Mapping[str, str] = field(default_factory=dict)
    result: Value | None = None
    error: str | None = None
    setup: str = ""
    # Empty where the call has no source that would run on its own.
    expression: str = ""
    # The part of `expression` that gives the instance.
    instance: str = ""
    # A probe that differs in one thing from a call that succeeded names that parameter or symbol, and that call.
    varied: str | None = None
    control: str | None = None
    # What a special probe measured or set out to try, under that probe's own keys.
    facts: Mapping[str, Any] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        data = {name: getattr(self, name) for name in self.__slots__}
        for name in _VALUE_TABLES:
            data[name] = {key: value.to_json() for key, value in data[name].items()}
        return {**data, "result": self.result and self.result.to_json()}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Call":
        tables = {name: {key: Value.from_json(value) for key, value in data[name].items()} for name in _VALUE_TABLES}
        names = {name: tuple(data[name]) for name in ("given", "options_given")}
        result = data["result"] and Value.from_json(data["result"])
        return cls(**{**data, **tables, **names, "result": result})


_VALUE_TABLES = ("arguments", "options", "fitted", "attributes")
