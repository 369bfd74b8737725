"""How to go about a function, a layer, an estimator, and any other class."""

from seqcli.libraries.known import layer_of
from seqcli.runtime.worker.probes import refusals
from seqcli.runtime.worker.probes.estimators import probe_estimator
from seqcli.runtime.worker.probes.methods import Methods
from seqcli.runtime.worker.probes.probing import Probing
from seqcli.runtime.worker.probes.runner import Outcome
from seqcli.runtime.worker.probes.sizing import planned
from seqcli.runtime.worker.probes.stock import is_hollow
from seqcli.runtime.worker.probes.synthesis import first_success
from seqcli.runtime.worker.probes.trials import Target, Trial, keyed
from seqcli.runtime.worker.probes.variations import Explorer
from seqcli.runtime.worker.recording.callees import body_of, callee_of

_CALLS = ("__call__", "forward")


def probe_function(probing: Probing) -> None:
    target = Target(probing.owner, callee_of(probing.owner.value))
    probing.explore(target, [Trial(target, keyed(sample.arguments)) for sample in probing.samples])


def probe_class(probing: Probing, only_methods: tuple[str, ...] | None) -> None:
    of_class, methods = callee_of(probing.owner.value), Methods(probing, only_methods)
    layer_class = layer_of(probing.owner.value)
    bodies = (*_CALLS, layer_class.body) if layer_class else _CALLS
    called = methods.wanted(*bodies) and bool(of_class.claims or any(map(methods.makes_claim, bodies)))
    if not (of_class.is_claimed or called or methods.names or methods.makes_claim("fit")):
        return
    probing.runner.allow_for(len(methods.names))
    target = Target(probing.owner, None, of_class=of_class)
    samples = (each for each in probing.samples if each.owner is probing.owner.value and each.method is None)
    examples = (planned(Trial(target, keyed(each.arguments, of_class=True))) for each in samples)
    made = first_success(probing.runner, examples) or probing.made_up(target)
    instance = made.instance.value if made and made.instance else None
    if methods.names and (made is None or is_hollow(made)) and (filled := probing.stock.filled(target)):
        methods.explore(filled)
    if made is None:
        methods.explore(None)
    elif _is_estimator(instance):
        probe_estimator(probing, methods, *_calling(probing, made, "fit"))
    elif callable(instance) and called:
        layer, made_by, calls = _calling(probing, made, "__call__")
        probing.explore(layer, calls, made_by.arguments if probing.samples else None)
        methods.names = [name for name in methods.names if name not in bodies]
        methods.explore(made)
    else:
        methods.explore(made)
        if any(of_class.claims) or of_class.initializer or any(methods.symbols()):
            refusals.of_misfits(probing.runner, Explorer(probing.runner, methods.repeat).everything(made))
    methods.explore_samples()


def _is_estimator(instance: object) -> bool:
    """A model that gets its data when it is made has a `fit` too, but one that needs no argument."""
    fit = getattr(instance, "fit", None)
    return callable(fit) and any(each.is_required or name == "X" for name, each in callee_of(fit).parameters.items())


def _calling(probing: Probing, made: Outcome, method: str) -> tuple[Target, Trial, list[Trial]]:
    """Return the target that makes an instance and calls a method, the construction, and the examples' like calls."""
    assert made.instance and made.trial.target.of_class
    of_class, instance = made.trial.target.of_class, made.instance.value
    is_call = method == "__call__"
    callee = callee_of(body_of(instance), of_class.contract.doc) if is_call else callee_of(getattr(instance, method))
    target = Target(probing.owner, callee, method, of_class)
    names = _CALLS if is_call else ("fit", "fit_transform", "fit_predict")
    samples = [each for each in probing.samples if each.method in names and each.options is not None]
    return (
        target,
        made.trial,
        [Trial(target, keyed(each.options or {}, of_class=True) | keyed(each.arguments)) for each in samples],
    )
