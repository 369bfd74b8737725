"""How to go about a function, a layer, an estimator, and any other class."""

import functools
import inspect
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from seqcli.docstrings.claims import read_claims
from seqcli.runtime.probes import refusals
from seqcli.runtime.probes.arrays import Filling, Made
from seqcli.runtime.probes.dtypes import in_other_dtypes
from seqcli.runtime.probes.runner import Outcome, Runner
from seqcli.runtime.probes.sizing import planned, shape_of
from seqcli.runtime.probes.synthesis import CannotMakeUp, attempts, first_success
from seqcli.runtime.probes.trials import OPTION, Target, Trial
from seqcli.runtime.probes.variations import Explorer
from seqcli.runtime.recording import Sample
from seqcli.runtime.recording.arguments import Argument, Shared
from seqcli.runtime.recording.callees import body_of, callee_of, doc_of
from seqcli.runtime.recording.observing import History

MOST_SAMPLES = 4
TRAINING_SIZES = {"n_samples": 41, "n_features": 7, "n_targets": 5, "n_outputs": 5}
QUERY_SIZES = {"n_samples": 19}
CLASSES = 3
_FITS = re.compile(r"(?:partial_)?fit(?:_\w+)?")


@dataclass
class Probing:
    """The probes of one docstring's object."""

    runner: Runner
    owner: Argument
    samples: list[Sample]
    libraries: list[str]
    only_methods: tuple[str, ...] | None = None
    # For each way of calling, a call that succeeded, with distinct sizes.
    successes: list[Outcome] = field(default_factory=list)
    troubles: list[str] = field(default_factory=list)
    _methods_reached: set[str] = field(default_factory=set)

    def function(self) -> None:
        target = Target(self.owner, callee_of(self.owner.value))
        self._explore(target, [Trial(target, sample.arguments) for sample in self.samples])

    def any_class(self) -> None:
        of_class = callee_of(self.owner.value)
        target = Target(self.owner, None, of_class=of_class)
        made = [
            Trial(target, _as_options(each.arguments))
            for each in self.samples
            if each.owner is self.owner.value and each.method is None
        ]
        start = next(filter(None, map(self.runner.run, map(planned, made))), None) or self._made_up(target)
        if start is not None and start.instance is not None:
            instance = start.instance.value
            if callable(getattr(instance, "fit", None)):
                self._estimator(start)
            elif (
                callable(instance)
                and self._wanted("__call__", "forward")
                and (of_class.claims or callee_of(body_of(instance)).claims)
            ):
                self._layer(start)
                self._methods(start, vary=True)
            else:
                self._methods(start, vary=True)
                if of_class.claims.attributes or of_class.claims.inputs:
                    Explorer(self.runner, self._methods).everything(start)
        self._sampled_methods()

    def _wanted(self, *methods: str) -> bool:
        return self.only_methods is None or any(method in self.only_methods for method in methods)

    def _explore(self, target: Target, examples: list[Trial], fixed: Mapping[str, Argument] | None = None) -> None:
        explorer = Explorer(self.runner)
        starts = [outcome for trial in _different(examples) if (outcome := self.runner.run(planned(trial), quiet=True))]
        for start in starts[:2]:
            refusals.of_example(self.runner, start)
        # An example that passes lists or numbers leaves the documented arrays untried.
        if not any(start.trial.shapes for start in starts) and (made := self._made_up(target, fixed)):
            starts.insert(0, made)
        starts.sort(key=lambda start: not start.trial.shapes)
        for start in starts[:1]:
            self.successes.append(explorer.everything(start))
            for trial in _other_ranks(start, self.libraries):
                self.runner.run(trial)
        for start in starts[1:]:
            explorer.switches(explorer.distinct_sizes(start), flags_only=True)

    def _made_up(self, target: Target, fixed: Mapping[str, Argument] | None = None, **plan: Any) -> Outcome | None:
        try:
            found = first_success(self.runner, attempts(target, self.libraries, fixed, **plan))
            if not found and fixed and target.of_class:
                found = first_success(self.runner, attempts(target, self.libraries, None, **plan))
            if found:
                return found
            self.troubles.append(f"every probe raised an error, the last of them {self.runner.last_error}")
            if not target.history and (first := next(attempts(target, self.libraries, fixed, **plan), None)):
                if found := in_other_dtypes(self.runner, first):
                    self.troubles.pop()
                    return found
                refusals.of_made_up_call(self.runner, first)
        except CannotMakeUp as missing:
            self.troubles.append(f"no value can be made up for the parameter `{missing}`")
        return None

    def _calling(self, start: Outcome, method: str) -> tuple[Target, list[Trial]]:
        """Return the target that makes an instance and calls a method on it, and what the examples did of that kind."""
        assert start.instance and start.trial.target.of_class
        of_class, instance = start.trial.target.of_class, start.instance.value
        callee = (
            callee_of(body_of(instance), of_class.doc) if method == "__call__" else callee_of(getattr(instance, method))
        )
        target = Target(self.owner, callee, method, of_class)
        names = ("__call__", "forward") if method == "__call__" else ("fit", "fit_transform", "fit_predict")
        return target, [
            Trial(target, {**_as_options(each.options), **each.arguments})
            for each in self.samples
            if each.method in names and each.options is not None
        ]

    def _layer(self, start: Outcome) -> None:
        target, examples = self._calling(start, "__call__")
        self._methods_reached |= {"__call__", "forward"}
        self._explore(target, examples, start.trial.arguments if self.samples else None)

    def _estimator(self, start: Outcome) -> None:
        target, examples = self._calling(start, "fit")
        assert target.callee
        label = next(iter(list(target.callee.parameters)[1:2]), "")
        parameter = target.parameters.get(label)
        supervised = (
            parameter
            and label.lower() == "y"
            and not re.search(r"(?i)ignored|not used|unused|compatib", f"{parameter.type} {parameter.words[:80]}")
        )
        plan = {"sizes": TRAINING_SIZES, "wanted": (label,) if supervised else ()}
        required = {
            key: each
            for key, each in start.trial.arguments.items()
            if not target.parameters.get(key) or target.parameters[key].is_required
        }
        named = frozenset(
            name
            for method in self._method_names()
            for claim in read_claims(doc_of(self._member(method)))
            for each in claim.alternatives
            for name in each.shape.names
        )
        fitted = None
        for options in (required, start.trial.arguments):
            fitted = fitted or self._first_fit(target, options, label if supervised else None, plan)
        fitted = fitted or next(filter(None, (self.runner.run(planned(trial)) for trial in examples[:2])), None)
        if not fitted:
            return
        self.troubles.clear()
        self.successes.append(fitted)
        self._methods(fitted, vary=True)
        explorer = Explorer(self.runner, self._methods)
        sized = explorer.integers(fitted, named, frozenset({CLASSES, *TRAINING_SIZES.values()}))
        argument = sized.trial.arguments.get(label)
        if isinstance(argument, Made):
            two = replace(argument.filling, fill="labels", count=2)
            explorer.attempt(sized.trial, {label: two})
            explorer.alternatives(sized, {label: two})
        explorer.switches(sized)
        Explorer(self.runner).optional_arrays(sized)

    def _first_fit(
        self, target: Target, options: Mapping[str, Argument], label: str | None, plan: dict[str, Any]
    ) -> Outcome | None:
        try:
            trials = attempts(target, self.libraries, options, **plan)
            first = next(trials)
        except CannotMakeUp as missing:
            self.troubles.append(f"no value can be made up for the parameter `{missing}`")
            return None
        data = next((key for key in first.shapes if not key.startswith(OPTION)), None)
        if data is None:
            return None
        argument = first.arguments[data]
        library = argument.filling.library if isinstance(argument, Made) else "numpy"
        explorer = Explorer(self.runner)
        labels = [Filling(library, "labels", count=count) for count in (CLASSES, 2)] + [Filling(library, seed=1)]
        for fillings in (
            [{data: Filling(library), label: each} for each in labels] if label else [{data: Filling(library)}]
        ):
            if outcome := explorer.attempt(first, fillings):
                return outcome
        self.troubles.append(f"`fit` raised an error on every probe, the last of them {self.runner.last_error}")
        return first_success(self.runner, (trial for trial, _ in zip(trials, range(12), strict=False)))

    def _member(self, name: str) -> Any:
        member = inspect.getattr_static(self.owner.value, name, None)
        if isinstance(member, property | functools.cached_property):
            return member.fget if isinstance(member, property) else member.func
        return getattr(self.owner.value, name, None)

    @functools.cached_property
    def _claiming_methods(self) -> list[str]:
        """The public methods and properties with claims, apart from those inherited from another library."""
        package = self.owner.value.__module__.partition(".")[0]
        bases = [each for each in self.owner.value.__mro__ if each.__module__.partition(".")[0] == package]
        names = sorted({name for base in bases for name in vars(base) if name[0] != "_" and self._wanted(name)})
        return [
            name
            for name in names
            if name != "fit"
            and callable(self._member(name))
            and not isinstance(self._member(name), type)
            and read_claims(doc_of(self._member(name)))
        ]

    def _method_names(self) -> list[str]:
        return self._claiming_methods

    def _methods(self, outcome: Outcome, vary: bool = False) -> None:
        if outcome.instance is None or outcome.history is None:
            return
        for name in self._claiming_methods:
            if name == "forward" and "forward" in self._methods_reached:
                continue
            # Only the first instance is worth a long search for arguments that a method takes.
            if vary or name in self._methods_reached:
                self._method(name, outcome, outcome.instance, outcome.history, vary)

    def _method_target(self, name: str, instance: Argument, history: History) -> Target | None:
        is_property = isinstance(
            inspect.getattr_static(self.owner.value, name, None), property | functools.cached_property
        )
        try:
            member = self._member(name) if is_property else getattr(instance.value, name)
        except Exception:
            return None
        callee = callee_of(member)
        # A fitted estimator can be large, and only fitting changes it.
        shared = history.fitted and not _FITS.fullmatch(name)
        owner = Shared(instance.value, instance.source, instance.setup) if shared else instance
        return Target(
            owner, replace(callee, parameters={}) if is_property else callee, name, None, history, is_property
        )

    def _method(self, name: str, made: Outcome, instance: Argument, history: History, vary: bool) -> None:
        target = self._method_target(name, instance, history)
        if target is None:
            return
        given = {key: each for key, each in made.trial.arguments.items() if key in target.parameters and history.fitted}
        examples = [planned(Trial(target, each.arguments)) for each in self.samples if each.method == name][:1]
        trials = self._method_calls(target, made.trial, given, 12 if vary else 1)
        start = first_success(self.runner, iter([*trials, *examples]))
        if start and vary:
            self._methods_reached.add(name)
            explorer = Explorer(self.runner)
            if not history.fitted:
                self.successes.append(explorer.everything(start))
            elif not _FITS.fullmatch(name):
                self.successes.append(start)
                explorer.switches(explorer.integers(start))
                explorer.ones(start)
                explorer.optional_arrays(start)

    def _method_calls(self, target: Target, made: Trial, given: dict[str, Argument], most: int) -> list[Trial]:
        reused = [planned(Trial(target, given))] if given else []
        if _FITS.fullmatch(target.method or "") and reused:
            return reused
        fitted = bool(target.history and target.history.fitted)
        try:
            found = attempts(target, self.libraries, sizes=QUERY_SIZES if fitted else None)
            trials = [trial for _, trial in zip(range(most), found, strict=False)]
        except CannotMakeUp:
            trials = []
        return [*trials[:3], *reused, *trials[3:]]

    def _sampled_methods(self) -> None:
        """Vary the methods that only the examples have reached, on the examples' own instances."""
        for sample in self.samples:
            name = sample.method or ""
            if (
                sample.receiver
                and sample.history
                and name in self._claiming_methods
                and name not in self._methods_reached
            ):
                target = self._method_target(name, sample.receiver, sample.history)
                if target and (start := self.runner.run(planned(Trial(target, sample.arguments)), quiet=True)):
                    self._methods_reached.add(name)
                    Explorer(self.runner).everything(start)


def _as_options(arguments: Mapping[str, Argument]) -> dict[str, Argument]:
    return {OPTION + name: each for name, each in arguments.items()}


def _different(trials: list[Trial]) -> list[Trial]:
    """Keep the first trial of each kind: the same options, and arrays of the same ranks."""
    kinds: dict[object, Trial] = {}
    for trial in trials:
        shapes = {key: shape_of(trial, key) for key in trial.arguments}
        kind = tuple(
            (key, len(shapes[key] or ()), each.value if isinstance(each.value, str | bool) else None)
            for key, each in trial.arguments.items()
        )
        kinds.setdefault(kind, trial)
    return list(kinds.values())[:MOST_SAMPLES]


def _other_ranks(start: Outcome, libraries: list[str]) -> Iterator[Trial]:
    """Where the rank of an array was a guess, the docstring may have meant another."""
    if start.trial.guessed:
        options = {key: each for key, each in start.trial.arguments.items() if key not in start.trial.shapes}
        yield from (trial for _, trial in zip(range(4), attempts(start.trial.target, libraries, options), strict=False))
