"""How the instances that tests use came to be, without keeping them alive or running their code."""

import contextlib
import weakref
from collections.abc import Mapping
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any

from seqcli.evidence.calls import Call
from seqcli.runtime.worker.recording.callees import Callee
from seqcli.runtime.worker.recording.observing import History, before_call, constructed
from seqcli.runtime.worker.recording.values import describe
from seqcli.runtime.worker.watching.novelty import Outline, outline

# Where PyTorch and Paddle keep the weights that they show as attributes.
_STORES = ("_parameters", "_buffers")


@dataclass(slots=True)
class Life:
    history: History
    # The constructor's arguments, and the attributes of the same names as it left them.
    made_with: Outline
    settled: Mapping[str, Outline]
    fitted_with: Outline | None = None


def stored(instance: object) -> dict[str, Any]:
    """Return the attributes that can be read without running a property, which might warn or fill a cache."""
    own = {}
    with contextlib.suppress(AttributeError):
        own = object.__getattribute__(instance, "__dict__")
    return {
        name: value
        for store in (*map(own.get, _STORES), own)
        if isinstance(store, dict)
        for name, value in store.items()
    }


def stand_in(instance: object) -> object:
    return SimpleNamespace(**stored(instance))


class Instances:
    def __init__(self) -> None:
        self._lives: dict[int, tuple[weakref.ref[object], Life]] = {}

    def add(self, instance: object, history: History, made_with: Outline) -> Life:
        attributes, key = stored(instance), id(instance)
        settled = {name: outline([attributes[name]]) for name in history.options if name in attributes}
        life = Life(history, made_with, settled)
        with contextlib.suppress(TypeError):
            self._lives[key] = weakref.ref(instance, lambda _: self._lives.pop(key, None)), life
        return life

    def forget(self, instance: object) -> None:
        self._lives.pop(id(instance), None)

    def find(self, instance: object) -> Life | None:
        """Return an instance's life, brought up to date with the options that were set after it was made."""
        if (found := self._lives.get(id(instance))) is None:
            return None
        life, attributes = found[1], stored(instance)
        now = {name: outline([attributes.get(name)]) for name in life.settled}
        if altered := [name for name in now if now[name] != life.settled[name]]:
            history = life.history
            options = {**history.options, **{name: describe(attributes.get(name)) for name in altered}}
            changed, given = (tuple(dict.fromkeys([*names, *altered])) for names in (history.changed, history.given))
            life.history, life.settled = replace(history, options=options, changed=changed, given=given), now
        return life

    def infer(self, instance: object, of_class: Callee) -> Life | None:
        """Tell the options of an instance that was not seen being made, such as a dataclass or a copy."""
        attributes = stored(instance)
        if not all(name in attributes for name in of_class.parameters):
            return None
        given = {
            name: attributes[name]
            for name, each in of_class.parameters.items()
            if not each.is_default(attributes[name])
        }
        call = before_call(of_class, given, Call("", "call", "test"))
        return self.add(instance, constructed(of_class, call, None, lambda _: None), outline(given.values()))
