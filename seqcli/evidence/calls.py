"""One observed call, and for a probe, what it set out to try."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from seqcli.evidence.values import Value

ChangeKind = Literal[
    "size",  # a symbol has another size
    "one",  # a symbol has the size 1
    "values",  # the same shapes hold other values
    "option",  # an option has another value
    "default",  # an option is left out
    "form",  # an array has another of its documented shapes, or an optional one is added
    "dtype",  # an array is cast
    "misfit",  # an array has a shape that is not documented
    "leading",  # arrays have `name` further leading axes, and each slice gave what it gives alone
    "instance",  # the instance is made anew, so that its constructor's arguments can change
    "ranks",  # other numbers of axes were tried, and the arrays in `name` take one; the record is that of the control
    "picked",  # the code indexed past the end of a last axis that had one entry less
    # These four are recorded only for a call that failed, when all other causes have been ruled out.
    "refused size",
    "refused shape",
    "refused dtype",
    "refused choice",
    # An argument is bad on purpose, to see what is raised. It is no evidence about any other claim.
    "spoilt",
    # No change, and no evidence: one of the calls of something that failed in every call.
    "dead end",
]


@dataclass(frozen=True, slots=True)
class Change:
    """The one thing in which a probe differs from its control, a call that succeeded."""

    kind: ChangeKind
    # The parameter or symbol.
    name: str = ""
    control: str = ""
    # For a refusal: the statements that the control needs, and what it passed for the parameter.
    control_setup: str = ""
    accepted: Value | None = None


@dataclass(frozen=True, slots=True)
class Sharing:
    """What a call did to the memory of its arguments. `promise` is the key of the promise that it tests."""

    promise: str
    shares: bool
    # The arguments that it wrote to.
    changed: tuple[str, ...]
    # Those that a write to the result would change.
    exposed: tuple[str, ...] = ()
    # The argument whose values the result holds, the one that it rearranges, and the one that it takes the place of.
    copy_of: str | None = None
    rearranged: str | None = None
    instead_of: str | None = None


@dataclass(frozen=True, slots=True)
class Peak:
    """The most memory, in bytes, that a call took under one value of a layout option."""

    option: str
    batch: int
    traced: bool
    peak: int
    data: str
    data_bytes: int


@dataclass(frozen=True, slots=True)
class Raised:
    """How a spoilt argument was refused."""

    cause: str
    # The names of the exception's class and its bases, and whether it came from a `raise` of the project's.
    types: tuple[str, ...]
    is_meant: bool


@dataclass(frozen=True, slots=True)
class Reading:
    """The least and the greatest of some quantity of an array, once for each axis that may be meant."""

    spans: tuple[tuple[float, float], ...]
    # The precision of the dtype, 0 for integers, and the largest magnitude among the values.
    epsilon: float = 0.0
    largest: float = 0.0
    # Some values were NaN or infinite, and are left out.
    has_gaps: bool = False


@dataclass(frozen=True, slots=True)
class Call:
    """Running `setup` and then evaluating `expression` repeats it."""

    # The identity of the object whose docstring speaks of this call.
    target: str
    # Under a class: "construct" made an instance, "fit" fitted one, and "call" called one.
    # A "comment" is no call, but a value whose shape a comment states; `name` is the line of the example.
    # An "inner" call is one that the probed code made to a private helper; nothing repeats it on its own.
    # "returned" is a call of anything that gave an instance of this class; `result` holds the documented fields.
    role: Literal["call", "construct", "fit", "comment", "inner", "returned"]
    origin: Literal["example", "test", "probe"]
    # Every parameter of the callee in order, defaults included, as it was before the call.
    arguments: Mapping[str, Value] = field(default_factory=dict)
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
    # For "returned": the symbols that the inputs have bound under the callee's own docstring.
    sizes: Mapping[str, int] = field(default_factory=dict)
    # The options that are not at their default.
    changed: tuple[str, ...] = ()
    # The arrays whose rank neither the docstring nor an example gives.
    guessed: tuple[str, ...] = ()
    # Every axis that the code lets grow is larger than the options and the numbers that the claims name.
    roomy: bool = False
    result: Value | None = None
    # Which of `syntax.returns_in` the function left by, from 1; 0 if none or unknown. Lines move with every docstring.
    exit: int = 0
    # The result is the first item of a generator.
    yielded: bool = False
    error: str | None = None
    setup: str = ""
    # Empty where the call has no source that would run on its own.
    expression: str = ""
    # The part of `expression` that gives the instance.
    instance: str = ""
    change: Change | None = None
    measured: Sharing | Peak | Raised | None = None
    # By `Bound.key`, where the docstring promises something of the result's values.
    readings: Mapping[str, Reading] = field(default_factory=dict)
    # The node id of the test that made the call, or whose call the probe varies.
    test: str = ""
    # Where the record is for another docstring than the callee's own: the identity of what was called.
    callee: str = ""
    # The file and qualified name of a callee with no claim, whose module may not be imported to learn its identity.
    defined: tuple[str, str] | None = None
    # A signature is to be inferred, so the call counts whatever it passes, and whether or not there is a claim.
    for_inference: bool = False

    @property
    def shows_arrays(self) -> bool:
        """Tell whether anything with an axis went in or came out, be it a list of numbers."""
        passed = self.options if self.role == "construct" else self.arguments
        return any(each.has_axes for each in (*passed.values(), self.result) if each)

    def addressed_to(self, target: str) -> "Call":
        return replace(self, target=target, callee=self.callee or self.target, defined=None)

    def passed(self, name: str) -> Value | None:
        """Return the value of a parameter, of the call or else of the constructor."""
        return self.arguments.get(name) or self.options.get(name)

    def tried(self, kind: ChangeKind, name: str | None = None) -> bool:
        return self.change is not None and self.change.kind == kind and name in (None, self.change.name)
