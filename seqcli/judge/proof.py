"""Whether a mismatch proves a claim false. Each step gives the reason why it does not, or nothing."""

from seqcli.evidence.binding import accounted_for
from seqcli.evidence.values import plain_value
from seqcli.judge.case import Case
from seqcli.judge.circumstances import form, is_count, is_cramped, limits, singletons
from seqcli.judge.reasons import Reason, Why
from seqcli.shapes.conditions import CLASSES
from seqcli.shapes.shape import Fixed, Named, Shape, Spliced
from seqcli.shapes.vocabulary import names_contents, names_one_axis


def doubt(case: Case) -> Reason | None:
    """Return why the claim is only disputed, or None if it is contradicted."""
    if reason := _not_firm(case):
        return reason
    if case.broken.call.role == "inner":
        return Why.INNER_CALL()
    if case.broken.observed.value.is_empty:
        return Why.EMPTY()
    if case.broken not in case.record.telling:
        return _about_sizes(case)
    return _unconfirmed(case) or _unexplained(case) or _unread(case) or _under_option(case) or _for_one_form(case)


def lost_batch(case: Case) -> str | None:
    """Return the batch symbol, if it alone is 1 in a call whose result has fewer axes than with a larger batch."""
    broken = case.broken
    ones = singletons(broken).intersection(broken.alternative.shape.names if broken.alternative else ())
    larger = [each.sizes for each in case.peers if each.outcome == "fits" and each.sizes is not None]
    if len(ones) != 1 or broken in case.record.telling or broken.sizes is None or len(larger) < len(case.peers):
        return None
    lost = larger and all(len(broken.sizes) < len(sizes) for sizes in larger)
    return min(ones) if lost and case.contract.is_batch(min(ones)) else None


def _not_firm(case: Case) -> Reason | None:
    """A candidate proves nothing: not of itself, and not through the sizes or the rank that it gave to a call."""
    if case.record.claim.candidate:
        return Why.CANDIDATE()
    broken = case.broken
    inputs = broken.observed.binding.fitting
    firm = (each.claim.names for each in inputs if not each.claim.candidate)
    lent = case.contract.claims.names_behind(Shape(broken.comparison.wrong).names).difference(*firm)
    for found in (each for each in inputs if each.claim.candidate):
        gave_rank = broken.call.origin == "probe" and case.contract.terms(found.name).rank is None
        if lent & found.claim.names or (gave_rank and (case.controls or not (case.reorderings or _is_copy(case)))):
            return Why.CANDIDATE_INPUT(found.claim.promised[0].shape, found.name)
    return None


def _about_sizes(case: Case) -> Reason | None:
    if lost_batch(case):
        unread = case.broken.reason or case.wording.unread or case.wording.remark
        return Why.WARNS_OF_ONE() if unread or case.contract.warns_of_single_batch else None
    if is_cramped(case.broken, case.contract.claims):
        return Why.SMALL_INPUT()
    return Why.SIZE_ONE()


def _unconfirmed(case: Case) -> Reason | None:
    call, scope = case.broken.call, case.broken.observed.binding.scopes[0]
    if call.guessed and (case.controls or not (case.reorderings or _is_copy(case))):
        return Why.GUESSED_RANK(call.guessed[0])
    by_author = any(each.outcome == "breaks" and each.call.origin != "probe" for each in case.peers)
    if case.settings < 2 and (scope.sizes or scope.stars) and not by_author:
        return Why.NO_SECOND_SETTING()
    return None


def _is_copy(case: Case) -> bool:
    dimensions = case.broken.alternative.shape.dimensions if case.broken.alternative else ()
    return len(dimensions) == 1 and isinstance(dimensions[0], Spliced)


def _unexplained(case: Case) -> Reason | None:
    """A shape that the values decide may be a bound, or a letter that is used twice. One that sizes decide is not."""
    sometimes_holds = any(each.outcome == "fits" for each in case.peers)
    if _may_count_labels(case):
        return Why.LABELS_DECIDE()
    if case.repairs or (case.formula_names and case.is_steady and case.settings > 1):
        return None
    if sometimes_holds:
        return Why.SOMETIMES_HOLDS()
    if not case.broken.comparison.wrong or case.is_steady or _exceeds_option(case):
        return None
    return Why.VALUES_DECIDE()


def _may_count_labels(case: Case) -> bool:
    """Probes put the same few labels into every array of whole numbers, so a size that counts those never changes."""
    call, wrong = case.broken.call, case.broken.comparison.wrong
    has_labels = any("int" in (value.dtype or "") for value in call.arguments.values() if value.shape)
    is_made_up = all(each.call.origin == "probe" for each in case.peers if each.outcome == "breaks")
    written = {Fixed(1), *(case.broken.alternative.shape.dimensions if case.broken.alternative else ())}
    is_constant = any(isinstance(each, Fixed) for shape in case.repairs[:1] for each in {*shape.dimensions} - written)
    return has_labels and is_made_up and is_constant and bool(Shape(wrong).names)


def _exceeds_option(case: Case) -> bool:
    broken = case.broken
    assert broken.alternative
    axes = zip(broken.alternative.shape.dimensions, broken.sizes or (), strict=False)
    wrong = [(each, size) for each, size in axes if each in broken.comparison.wrong and isinstance(each, Named)]
    return any(size > limit for each, size in wrong for limit in limits(each, broken, case.contract.claims))


def _unread(case: Case) -> Reason | None:
    broken, wording = case.broken, case.wording
    if case.reorderings and case.settings > 1:
        return None
    if broken.reason:
        return broken.reason
    if wording.unread:
        return Why.UNREAD_WORDS(wording.unread)
    if broken.comparison.wrong:
        restriction = case.contract.preconditions.unread if case.formula_names else ""
        return Why.UNREAD_PRECONDITION(restriction) if restriction else _repeats_layout(case)
    return _unread_rank(case)


def _repeats_layout(case: Case) -> Reason | None:
    """In "(channel, time)" both in and out, the words say what the axes hold. Only an annotation binds them."""
    broken = case.broken
    assert broken.alternative
    names = [str(each) for each in broken.comparison.wrong]
    if case.record.claim.annotated or not all(map(names_contents, names)):
        return None
    for found in broken.observed.binding.fitting:
        if any(each.shape == broken.alternative.shape for each in found.claim.promised):
            return Why.NAMES_OF_AXES(found.name)
    return None


def _unread_rank(case: Case) -> Reason | None:
    """Readers supply an axis, or leave one out, more readily than they take one size for another."""
    broken, wording = case.broken, case.wording
    assert broken.alternative
    shape, scope, call, value = broken.alternative.shape, broken.scope, broken.call, broken.observed.value
    if wording.remark:
        return Why.SPECIAL_CASE(wording.remark)
    # None, or the sum of no arrays, is all that a made-up object may have to give. Not so if `return` is missing.
    has_object = call.class_name or any(each.kind == "object" for each in call.arguments.values())
    is_nothing = value.kind != "array" and plain_value(value) in (None, 0)
    if has_object and is_nothing and not all(each.gives_none for each in case.record.gaps.exits_from(call)):
        return Why.EMPTY_INSTANCE()
    if broken.sizes is None:
        return None
    free = [each.name for each in shape.dimensions if isinstance(each, Named) and not scope.has_size(each.name)]
    if len(broken.sizes) > len(shape.dimensions):
        if wording.may_be_part:
            return Why.ONE_ITEM()
        return next((Why.SEVERAL_AXES(name) for name in free if not names_one_axis(name)), None)
    # A parameter such as `*shape` may hold no size at all.
    if unset := [name for name in free if name in case.contract.parameters and not names_one_axis(name)]:
        return Why.SEVERAL_AXES(unset[0])
    symbols = (Shape((each,)).names for each in shape.dimensions)
    if not wording.announced and all(names and not any(map(scope.has_size, names)) for names in symbols):
        return Why.COMPONENTS()
    if broken.call.role == "construct" and not broken.sizes:
        return Why.SHAPED_LATER()
    return next((Why.NO_BATCH(name) for name in free if case.contract.is_batch(name)), None)


def _under_option(case: Case) -> Reason | None:
    # An annotation holds for every call, whatever the prose says of an option.
    if case.record.claim.annotated:
        return None
    unexcused = (name for name in case.options if not _is_overlooked(name, case))
    if option := next(unexcused, None):
        return Why.UNDER_OPTION(option)
    same_form = (each for each in case.controls if form(each) == form(case.broken))
    for control in () if case.options or case.reorderings else same_form:
        own = case.record.modes[case.broken]
        if others := {name for name, _ in case.record.modes[control].items() ^ own.items()} - case.record.names:
            return Why.OTHER_OPTION_VALUE(min(others))
    return None


def _is_overlooked(option: str, case: Case) -> bool:
    """Tell whether the docstring cannot have told of an option's effect on this shape."""
    call, contract = case.broken.call, case.contract
    terms = contract.terms(option)
    if option in case.wording.words:
        return False
    if is_count(call.passed(option)):
        # Axes that are exchanged at every count are not its doing. A formula claims to name all its options.
        is_formula = any(call.passed(name) for name in case.formula_names) and case.is_steady and not terms.is_axis
        if (case.reorderings and not case.controls) or is_formula:
            return True
    is_cause = case.controls or any(option in each.names for each in case.repairs)
    if not case.repairs or not is_cause:
        return False
    if option in call.arguments and contract.leaves_out(option):
        return True
    if not (isinstance((value := call.passed(option)) and value.literal, bool | str) or terms.is_axis):
        return False
    # Other shapes spell out each value of the option. If those are the inputs', its description may do so for this one.
    claim = case.record.claim
    roles = {each.role for each in contract.claims if option in accounted_for(each.names, contract.claims)}
    return (claim.role in roles and not terms.mentions(claim.name)) or (
        bool(roles) and contract.confines_to_inputs(option)
    )


def _for_one_form(case: Case) -> Reason | None:
    """A claim that fails for one of the documented forms of input is false, unless words may tell of that form."""
    if case.reorderings or not (case.other_forms or case.holds_without_batch):
        return None
    broken, ranks = case.broken, form(case.broken)
    if remark := case.wording.remark or case.contract.remark:
        return Why.SPECIAL_CASE(remark)
    if not case.other_forms:
        return None
    documented = {found.name for found in broken.observed.binding.fitting} | {*broken.call.fitted, CLASSES}
    names = broken.alternative.shape.names if broken.alternative else frozenset()
    for control in case.other_forms:
        differing = {name for name, _ in ranks.items() ^ form(control).items()}
        lacking = [name for name in control.scope.sizes.keys() & names if not broken.scope.has_size(name)]
        if (
            differing <= documented
            and all(ranks.get(name, 1) for name in differing)
            and not (lacking or broken.scope.stars)
        ):
            return None
    return Why.OTHER_RANK()
