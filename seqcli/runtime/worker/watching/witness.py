"""Record what the watched functions are called with and return, test by test."""

import contextlib
import functools
import inspect
import sys
import threading
import weakref
from collections.abc import Callable, Iterable
from dataclasses import replace
from traceback import walk_tb
from types import MethodType
from typing import Any

from seqcli.evidence.calls import Call, Change
from seqcli.libraries.estimators import FITS
from seqcli.runtime.tasks import Seed
from seqcli.runtime.worker.errors import error_line
from seqcli.runtime.worker.examples.excuses import need_behind
from seqcli.runtime.worker.identity import identity
from seqcli.runtime.worker.reads import rely_on
from seqcli.runtime.worker.recording.callees import Callee, callee_of
from seqcli.runtime.worker.recording.classes import package_of
from seqcli.runtime.worker.recording.exits import ExitWatch, exit_of, spans_of_returns, written_code
from seqcli.runtime.worker.recording.hands_off import hands_off
from seqcli.runtime.worker.recording.observing import after_fit
from seqcli.runtime.worker.recording.recorder import Recording
from seqcli.runtime.worker.recording.returned import declared_records
from seqcli.runtime.worker.watching.arming import Arming
from seqcli.runtime.worker.watching.instances import Instances, Life, stand_in
from seqcli.runtime.worker.watching.members import OF_THE_CLASS, Watched, function_of, is_test_module
from seqcli.runtime.worker.watching.notebook import Learnt, Memory, Notebook, OpenCall
from seqcli.runtime.worker.watching.novelty import CallOutline, outline
from seqcli.runtime.worker.watching.tracers import is_tracing, unobserved

# After so many calls in a row that teach nothing, a function is watched only for the first few calls of each test.
PATIENCE = 100
PATIENCE_PER_TEST = 20

# Takes the result, and the number of the `return`.
Finish = Callable[[Any, int], None]


class Witness:
    """Watches the functions that are defined in `files`, between `arming.start` and `arming.stop`."""

    def __init__(self, files: Iterable[str], infers: bool = False) -> None:
        self.infers = infers
        self.instances = Instances()
        # During a pause, an instance may be fitted again unseen.
        self.arming = Arming(files, lambda member: _Hook(member, self), self.instances.lose_fitted)
        self.notebook = Notebook()
        self.memory = Memory()
        # The hooks that this test has reached, and the threads that are inside one.
        self.reached: set[_Hook] = set()
        self.busy: set[int] = set()
        self._classes: dict[type, Callee] = {}

    def begin(self, test: str) -> None:
        self._rest()
        self.memory.close()
        file = test.partition("::")[0]
        if is_new := file != self.memory.file:
            self._classes.clear()
        self.arming.renew(everything=is_new)
        self.memory.file, self.notebook.test = file, test

    def end(self, passed: bool) -> tuple[list[Call], list[Seed]]:
        """Return the evidence of the test that has ended."""
        self._rest()
        evidence = self.notebook.close(passed)
        self.memory.close()
        return evidence

    def _rest(self) -> None:
        while self.reached:
            self.reached.pop().rest()

    def dead_ends(self, error: BaseException) -> list[Call]:
        """Return a record for each watched function that an error came out of, unless the machine lacks something."""
        if any(need_behind(error, package) for package in self.arming.packages):
            return []
        constants = (each for frame, _ in walk_tb(error.__traceback__) for each in frame.f_code.co_consts)
        hooks = dict.fromkeys(each for each in constants if type(each) is _Hook)
        call = Call("", "call", "test", error=error_line(error), change=Change("dead end"), test=self.notebook.test)
        return [replace(call, target=identity(hook.member.function)) for hook in hooks]

    def class_callee(self, owner: type) -> Callee:
        if owner not in self._classes:
            self._classes[owner] = callee_of(owner)
        return self._classes[owner]


class _Hook:
    """What one function's spliced code calls. Nothing that goes wrong in here may reach the test."""

    def __init__(self, member: Watched, witness: Witness) -> None:
        self.member = member
        self._witness = witness
        self._code = member.function.__code__
        self._makes_history = member.binding == "method" and member.name in FITS
        self._patience, self._file = PATIENCE, ""
        self._subjects: dict[type | None, Learnt | None] = {}
        # By the id of each running frame.
        self._pending: dict[int, tuple[Finish, ExitWatch]] = {}
        self._written = written_code(member.function)

    def enter(self, *values: Any) -> None:
        if self._pending:
            # An earlier call that raised has left its entry.
            self._pending.pop(id(sys._getframe(1)), None)
        if self._patience <= 0 and not self._makes_history:
            return
        witness, thread = self._witness, threading.get_ident()
        if thread in witness.busy:
            return
        witness.busy.add(thread)
        try:
            witness.reached.add(self)
            if is_tracing():
                witness.arming.pause()
                return
            with hands_off(witness.arming.packages, witness.arming.original), unobserved():
                finish = self._begin(values)
            if finish:
                is_decorated = self._written is not self._code
                self._pending[id(sys._getframe(1))] = finish, ExitWatch(self._written if is_decorated else None)
        except Exception:
            self._patience -= 1
        finally:
            witness.busy.discard(thread)

    def leave(self, result: Any) -> Any:
        if self._pending and (pending := self._pending.pop(id(sys._getframe(1)), None)):
            self._witness.busy.add(threading.get_ident())
            arming = self._witness.arming
            try:
                with contextlib.suppress(Exception), hands_off(arming.packages, arming.original), unobserved():
                    finish, way_out = pending
                    finish(result, exit_of(sys._getframe(1)) if self._written is self._code else way_out.taken())
            finally:
                self._witness.busy.discard(threading.get_ident())
        return result

    def rest(self) -> None:
        while self._pending:
            self._pending.popitem()[1][1].stop()
        self._patience = max(self._patience, PATIENCE_PER_TEST)

    def _begin(self, values: tuple[Any, ...]) -> Finish | None:
        args, kwargs = self._as_passed(values)
        instance = None
        if self.member.binding != "function":
            instance, args = args[0], args[1:]
        is_own = self.member.binding in ("method", "property")
        owner = type(instance) if is_own else None
        if (subject := self._recall(owner)) is None:
            return None
        self._patience -= 1
        if self._patience < 0:
            # Only a fit comes this far without patience.
            if subject.needs_history:
                self._witness.instances.lose(instance)
            return None
        if not is_own:
            return self._of_function(subject, args, kwargs)
        if self.member.name == "__init__":
            return self._of_constructor(subject, instance, args, kwargs)
        return self._of_method(subject, instance, args, kwargs)

    def _recall(self, owner: type | None) -> Learnt | None:
        memory, name = self._witness.memory, f"{self.member.module}.{self.member.qualname}"
        if self._file != memory.file:
            self._patience, self._file, self._subjects = PATIENCE, memory.file, {}
        if owner not in self._subjects:
            self._subjects[owner] = self._subject(owner)
        subject = self._subjects[owner]
        if subject or owner:
            memory.take_up(name, lambda: str(self._patience), lambda text: setattr(self, "_patience", int(text)))
        if subject:
            of_owner = f"{owner.__module__}.{owner.__qualname__}" if owner else ""
            memory.take_up(f"{name} {of_owner}", subject.progress, subject.resume)
        else:
            self._patience -= 1
        return subject

    def _as_passed(self, values: tuple[Any, ...]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        code = self._code
        positional, named = code.co_argcount, code.co_argcount + code.co_kwonlyargcount
        args = values[:positional] + (values[named] if code.co_flags & inspect.CO_VARARGS else ())
        kwargs = dict(zip(code.co_varnames[positional:named], values[positional:named], strict=True))
        return args, kwargs | (values[-1] if code.co_flags & inspect.CO_VARKEYWORDS else {})

    def _subject(self, owner: type | None) -> Learnt | None:
        member, witness = self.member, self._witness
        # Binding it to a real instance would keep that alive.
        function = member.function if member.binding == "function" else MethodType(member.function, object())
        callee = callee_of(function)
        is_generator = self._code.co_flags & inspect.CO_GENERATOR
        has_claims = bool(callee.claims.yields if is_generator else callee.claims or declared_records(function))
        is_of_class = bool(owner and member.name in OF_THE_CLASS and not is_generator)
        if not (has_claims or is_of_class or member.is_public):
            witness.arming.release(member.function)
            return None
        infers = witness.infers and member.is_public
        exits = (
            range(1, len(spans_of_returns(self._written)) + 1) if self._written and (callee.claims or infers) else ()
        )
        if self._written:
            rely_on(self._written)
        if owner is None:
            return Learnt(member, callee, has_claims=has_claims, infers=infers, unreached=set(exits))
        # A test's own subclass keeps none of the promises that it inherits, and `super()` gives only half an answer.
        is_theirs = package_of(owner) in witness.arming.packages and not is_test_module(owner.__module__)
        if not is_theirs or "<locals>" in owner.__qualname__ or function_of(owner, member.name) is not member.function:
            return None
        of_class = witness.class_callee(owner)
        if member.name in ("__call__", "forward"):
            callee = callee_of(function, owner)
        has_claims = has_claims or (is_of_class and bool(of_class.claims))
        tells_of_instance = member.name == "__init__" or self._makes_history
        needs_history = has_claims or (tells_of_instance and (witness.infers or _has_method_with_claims(owner)))
        needs_history = needs_history or infers
        if not (needs_history or member.is_public):
            return None
        callee = of_class if member.name == "__init__" else callee
        return Learnt(member, callee, of_class, has_claims, needs_history, infers, unreached=set(exits))

    def _of_function(self, subject: Learnt, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Finish | None:
        if (entry := self._witness.notebook.open(subject, outline((*args, *kwargs.values())))) is None:
            return None
        given = _given(subject.callee, args, kwargs)
        recording = Recording(subject.callee, given, self._template())
        entry.keep_for_probes(None, None, given)
        return functools.partial(self._finish, entry, recording)

    def _of_constructor(
        self, subject: Learnt, instance: object, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Finish | None:
        seen, of_class = outline((*args, *kwargs.values())), subject.callee
        entry = self._witness.notebook.open(subject, seen)
        if not (entry or subject.needs_history):
            return None
        given = _given(of_class, args, kwargs)
        recording = Recording(of_class, given, self._template())
        if entry and any(value.shape for value in recording.call.arguments.values()):
            entry.keep_for_probes(type(instance), None, given)
        held, options = _held(instance), subject.pack_options(seen, given) if self._witness.infers else None

        def finish(_: None, __: int) -> None:
            self._finish(entry, recording, entry and stand_in(held()), 0)
            assert recording.history
            self._witness.instances.add(held(), recording.history, seen).options = options

        return finish

    def _of_method(
        self, subject: Learnt, instance: object, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Finish | None:
        assert subject.of_class
        instances, notebook = self._witness.instances, self._witness.notebook
        if instances.is_lost(instance):
            return None
        own, fits = outline((*args, *kwargs.values())), self._makes_history and subject.needs_history
        if not (subject.needs_history or subject.tally.wants(own)):
            return None
        life = instances.find(instance) or instances.infer(instance, subject.of_class)
        entry = notebook.open(subject, _with_life(own, life) if subject.needs_history else own)
        if entry is None and (not fits or own == life.fitted_with):
            return None
        if fits:
            # What an earlier fit bound does not hold for the calls that this one makes.
            life.history, life.fitted_with = replace(life.history, fitted={}, off_the_record=False), None
        history, given = life.history, _given(subject.callee, args, kwargs)
        recording = Recording(subject.callee, given, self._template(), history, self.member.name)
        if entry:
            entry.keep_for_probes(instance, replace(history, of_class=None), given, life.options)  # type: ignore[arg-type]
        held = _held(instance)

        def finish(result: Any, taken: int) -> None:
            if fits:
                life.history, life.fitted_with = after_fit(subject.callee, recording.call, history), own
            if entry:
                self._finish(entry, recording, result, taken, stand_in(held()))

        return finish

    def _finish(
        self, entry: OpenCall | None, recording: Recording, result: Any, taken: int, instance: object = None
    ) -> None:
        recording.call = replace(recording.call, exit=taken)
        recording.finish(result, (entry.records if entry else []).append, instance)
        if entry and self._witness.notebook.add(entry, recording.call):
            self._patience = PATIENCE

    def _template(self) -> Call:
        is_generator = bool(self._code.co_flags & inspect.CO_GENERATOR)
        call = Call("", "call", "test", test=self._witness.notebook.test, yielded=is_generator)
        return replace(call, for_inference=True) if self._witness.infers else call


def _has_method_with_claims(owner: type) -> bool:
    functions = (function_of(owner, name) for base in owner.__mro__ for name in vars(base))
    methods = (MethodType(function, object()) for function in functions if function)
    return any(callee_of(method).claims or declared_records(method) for method in methods)


def _given(callee: Callee, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
    """Inside a function, an argument that was left out looks like one that was passed at its default."""
    known = callee.parameters
    named = callee.named(args, kwargs).items()
    return {name: value for name, value in named if name not in known or not known[name].is_default(value)}


def _with_life(call: CallOutline, life: Life) -> CallOutline:
    shapes = [value.shape or () for value in life.history.fitted.values()]
    parts = (life.made_with, *life.settled.values())
    mode = call.mode, tuple(part.mode for part in parts), tuple(map(len, shapes))
    return CallOutline(mode, (*call.sizes, *life.made_with.sizes, *(size for shape in shapes for size in shape)))


def _held(instance: object) -> Callable[[], object]:
    """A call that raises leaves its entry behind, which must not keep the instance's arrays alive."""
    try:
        return weakref.ref(instance)
    except TypeError:
        return lambda: instance
