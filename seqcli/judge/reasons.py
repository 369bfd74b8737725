"""Why a claim is neither verified nor proved false. A reason is data, and becomes a sentence only here."""

from dataclasses import dataclass
from enum import Enum, unique

from seqcli.evidence.reasons import Obstacle, Untried, in_words

_EACH_CASE = 'state each case as a shape with a condition, such as "(N, 1) if keepdims is True"'
_SUCH_A_CALL = "add an example that makes such a call"
_THIS_DTYPE = "add an example that passes this dtype"
_OWN_NAMES = "give each size its own name"
_PRECONDITION = 'state what the sizes must be, such as "N >= k"'


@unique
class Why(Enum):
    """Each member is a sentence and, if there is one, the remedy. Call it with what the sentence names."""

    # Doubts about the call that broke a claim.
    INNER_CALL = "the library made this call itself, so it cannot be shown on its own", _SUCH_A_CALL
    GUESSED_RANK = "the rank of `{}` is not documented, so the probe had to guess it", "give that input a shape"
    NO_SECOND_SETTING = "no second setting of the sizes confirms it", _SUCH_A_CALL
    SMALL_INPUT = "an input was smaller than a size that the shape names", _PRECONDITION
    SIZE_ONE = "it breaks only where an axis has the size 1", _EACH_CASE
    SOMETIMES_HOLDS = "it holds for some inputs, and no other shape fits them all", _EACH_CASE
    VALUES_DECIDE = "the size may depend on the values", "give that axis a name of its own"
    LABELS_DECIDE = "the size may be the number of labels that the probe made up", _SUCH_A_CALL
    EMPTY = "the value was empty, and may only stand for nothing", "give an empty result the documented axes too"
    OTHER_RANK = "it holds for inputs of another rank", _EACH_CASE
    UNDER_OPTION = "it breaks under `{}`, whose description may tell of that", _EACH_CASE
    OTHER_OPTION_VALUE = "it holds with another value of `{}`, whose description may tell of that", _EACH_CASE
    EMPTY_INSTANCE = "the instance may hold nothing yet", _EACH_CASE
    SHAPED_LATER = "the attribute may get its shape later", _EACH_CASE

    # Doubts about what its words mean.
    CANDIDATE = "no word says that this is a shape", 'mend it if it is one, and write "of shape" before it'
    CANDIDATE_INPUT = "it rests on reading {} as the shape of `{}`", 'write "of shape" before that'
    CANDIDATE_UNFIT = "a call passes the shape {}", 'mend it if it is a shape, and write "of shape" before it'
    UNREAD_WORDS = 'some words were not understood: "{}"', _EACH_CASE
    UNREAD_CONDITION = "the shape is given under a condition that cannot be evaluated", _EACH_CASE
    UNREAD_PRECONDITION = 'the sizes may be restricted: "{}"', _PRECONDITION
    SPECIAL_CASE = 'the docstring may tell of this case: "{}"', _EACH_CASE
    WARNS_OF_ONE = "the docstring may warn of this", _EACH_CASE
    ALSO_MENTIONED = "the entry also mentions {}", _EACH_CASE
    ONE_ITEM = "the shape may be that of one item", 'give the shape of the whole, or write "list of arrays of shape"'
    SEVERAL_AXES = "`{}` may stand for several axes", "write a star for any number of axes"
    COMPONENTS = "the brackets may list the components of an axis", _EACH_CASE
    NAMES_OF_AXES = "it repeats the shape of `{}`, whose words may name axes and not sizes", _OWN_NAMES
    NO_BATCH = "the call had no batch `{}`", _EACH_CASE
    STAR_NOT_EMPTY = "the star may stand for at least one axis", "write that axis out beside the star"
    OTHER_MEANING = "`{}` may mean something else by `{}`", "use one name for one size in both docstrings"
    MAKERS_OPTION = "`{}` may tell of what `{}` does to it", _EACH_CASE
    OTHER_SECTION = "another section gives this result a shape that holds", "make the two sections agree"
    OTHER_ENTRY = "another entry gives `{}` another size", "give each size a name of its own"
    ANY_SIZE = "`{}` has another size in each result, so it may stand for any size", _OWN_NAMES
    AXIS_IS_NO_ARGUMENT = (
        "in every call its axis `{0}` had another size than the argument `{0}`",
        "give the axis a name of its own, or the formula for its size",
    )

    # The number of axes was right, and no more is known.
    NO_SIZE = "nothing gives a size to {}", "say what that is in a where-clause or in `symbols`"
    RIVAL_FITS = "every call fits {} too", "add an example with distinct sizes"
    ONLY_ONES = "every call had an axis of size 1", "add an example with distinct sizes"
    ONE_SETTING = "it was not accepted at two settings with distinct sizes", "add such an example"

    # No call decided it.
    NOT_RUN = ("{}",)
    NO_PROBE = "{}", _SUCH_A_CALL
    UNREADABLE = "the shape is given in words or in a notation that cannot be read", "write it as a list of sizes"
    UNPLACED = (
        "the text does not tie it to a parameter, a result or an attribute",
        "move it into the entry of its value",
    )
    NO_CALL = "no example calls it, and no probe could", _SUCH_A_CALL
    NO_CALL_APPLIES = "no call was seen that it applies to", "add an example that shows it"
    NO_FIRST_ITEM = ("no probe got a first item from it",)
    NO_ATTRIBUTE = "no instance had this attribute", _SUCH_A_CALL
    NEVER_PASSED = "no call that succeeded passed it in this shape", _SUCH_A_CALL
    NEVER_PAIRED = (
        "no call had both inputs of the documented shapes and results that pair with the documented ones",
        _SUCH_A_CALL,
    )
    ONLY_STORED = "the constructor takes any shape", "add an example that makes an instance"
    CONDITION_NEVER_HELD = "its condition did not hold in any call", "add an example in which it applies"
    CASE_NEVER_SEEN = "it is given for one case, and no call gave that shape", "add an example in which it applies"
    TWIN_CASE = ("another case has the same shape, so no call tells them apart",)
    NO_ARRAY = "the value was {}", "add an example in which it applies"
    SHAPE_NEVER_SEEN = "no call gave the shape {}", "add an example that does"
    LINE_DID_NOT_RUN = ("its line did not run, or has no value",)
    LAST_AXES = ("it may give only the last axes",)

    # It held in every call, but something is untried.
    UNFINISHED = "{}", "let the probes run to their end"
    NEVER_VARIED = "{}", "give its arrays their shapes, from which probes start"
    ALWAYS_RAISES = "{}", "mend that option, or add an example in which it works"
    SHAPE_NEVER_GIVEN = "no call gave `{}` a value", "add an example or a test that does"
    UNREACHED_RETURN = "no call reached the `return` in line {}", "add an example or a test that does"
    NOT_AT_CLASS_SIZE = "no call had its axis `{}` at the size that the class gives that name", _SUCH_A_CALL
    RIVAL_UNDER_OPTION = "every call with `{}={}` fits {} too", "add such an example with distinct sizes"
    SIZES_ALIKE = "`{}` and `{}` had the same size in every call", "add an example in which they differ"

    # Dtypes, memory and layouts.
    HEDGED_DTYPE = "it depends on a condition that cannot be evaluated", 'state it as in "float64 for integer input"'
    DTYPE_OF_OTHER_INPUTS = ("it may hold for other inputs",)
    DTYPE_UNDER_OPTION = ("it may hold only at the default of `{}`",)
    DTYPE_OF_PROBE = ("the instance may hand back an array whose dtype the probe chose",)
    DTYPE_FOR_OTHER_OPTION = "it fails, but may be meant for another value of `{}`", _THIS_DTYPE
    NEEDS_DEVICE = "it fails here, but half precision often needs another device", _THIS_DTYPE
    WEIGHTS_NOT_CAST = "it fails, but the instance's own weights may have to be cast first", _THIS_DTYPE
    OTHER_KIND_OF_VIEW = ("the view may be a picture of something, and no promise about memory",)
    ONLY_THE_SEQUENCES = ("the words may mean the sequences, and not the state",)
    SHAPE_OF_OTHER_LAYOUT = ("the shape may be that of another value than the layout is about",)
    NO_SHAPE_TO_BREAK = ("no documented shape says that the axis stays",)

    # Plain types.
    TYPE_OF_ITEMS = "the type may be that of the items", 'document it as an array, such as "ndarray of shape (n,)"'
    ELEMENTWISE = "every call passed an array where the docstring asks for none", "add an example that passes a number"

    # Values.
    MADE_UP_VALUES = "the probe made up values, which the code may not be meant for", "state the range of the inputs"
    VALUES_UNDER_OPTION = ("the promise may hold only at the default of `{}`",)
    UNUSUAL_INPUTS = "the inputs may not be what their entries ask for", "state the range of the inputs"
    INPUTS_OUT_OF_BOUNDS = "no call had inputs that are known to be what their entries ask for", _SUCH_A_CALL
    ROWS_IN_ORDER = "the rows may be in the order of something else", "name the axis"
    COPY_NOT_WRITTEN = ("no input was changed, so the copy may be meant loosely",)
    OTHER_REFUSAL = ("the entry may tell of another bad value than the probe's",)

    # Choices.
    RESTRICTED_CHOICE = ("the entry says that it does not always work",)
    CHOICE_FOR_OTHER_INPUTS = ("the code tests for this value, so it may suit other inputs",)
    NO_CHOICE_ACCEPTED = ("none of the listed values is accepted, so they may be the values of something else",)
    MERE_REPEAT = ("the list may be complete all the same",)
    STALE_ANNOTATION = ("the annotation may be the one that is out of date",)

    # Parameters.
    NOT_ITS_OWN_DEF = ("the parameters or the docstring come from another definition",)
    TEST_CODE = ("a fixture lists what its request holds, and a test may be wrong on purpose",)
    IN_CALL_FORM = ("the docstring's own call form gives that name",)
    BY_POSITION = ("the argument is passed by position, so the name may be only a label",)
    NOT_AN_ENTRY = ("the entry may be a remark, or describe the parts of another parameter",)
    NAME_IN_CODE = ("the code knows that name, so the entry may describe a key, an attribute or another function",)
    DECORATED = ("a decorator may add it",)
    ANY_KEYWORD = ("the callable takes any keyword",)
    OF_OTHER_CALLABLE = ("the sentence may be about another callable, or about a setting",)

    # Defaults.
    NO_DEFAULT = ("the docstring may mean the usual value",)
    OTHERS_DEFAULT = ("it may be the default of something else, or for one case",)
    NO_LITERAL = ("the signature gives the default by a name, whose value may be another at run time",)
    NOT_GIVEN = ('the default in the signature may stand for "not given"',)
    OTHER_SPELLING = ("the two may be spellings of one value",)

    def __init__(self, sentence: str, remedy: str | None = None) -> None:
        self.sentence, self.remedy = sentence, remedy

    def __call__(self, *named: object) -> "Reason":
        return Reason(self, named)


@dataclass(frozen=True, slots=True)
class Reason:
    why: Why
    named: tuple[object, ...] = ()

    def __str__(self) -> str:
        named = (in_words(each) if isinstance(each, Obstacle | Untried) else each for each in self.named)
        return self.why.sentence.format(*named)

    @property
    def remedy(self) -> str | None:
        return self.why.remedy
