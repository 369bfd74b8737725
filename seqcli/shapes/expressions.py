"""Size arithmetic and conditions, evaluated over an allow-list of syntax. Nothing here calls `eval`."""

import ast
import keyword
import math
import operator
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from typing import Any

MAX_LENGTH = 1_000
MAX_DEPTH = 20
MAX_SIZE = 2**63

Lookup = Callable[[str], Any]


class Unknown(Exception):
    """An expression has no value. The argument is the name that is missing, or else the expression."""


@dataclass(frozen=True, slots=True)
class Array:
    """All that an expression can know of an array."""

    shape: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Holder:
    """All that an expression can know of another object, such as a config: its whole numbers, by name."""

    sizes: tuple[tuple[str, int], ...]


@dataclass(frozen=True, slots=True)
class Expression:
    text: str
    names: frozenset[str] = field(compare=False)
    node: ast.expr = field(compare=False, repr=False)

    def value(self, lookup: Lookup) -> Any:
        """Evaluate exactly: `/` gives a fraction, which the caller may round either way."""
        try:
            return _evaluate(self.node, lookup)
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            raise Unknown(self.text) from error

    def truth(self, lookup: Lookup) -> bool | None:
        try:
            return bool(self.value(lookup))
        except Unknown:
            return None


def _length(value: Any) -> int:
    return value.shape[0] if isinstance(value, Array) else len(value)


def _items(*values: Any) -> Any:
    return values[0] if len(values) == 1 and isinstance(values[0], tuple) else values


def _product(values: Any) -> int:
    # A lone integer stands for the same size on an unknown number of axes.
    return int(math.prod(_number(value) for value in values))


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "floor": math.floor,
    "ceil": math.ceil,
    "int": int,
    "round": lambda value: round(value),
    "abs": abs,
    "len": _length,
    "min": lambda *values: min(_items(*values)),
    "max": lambda *values: max(_items(*values)),
    "sum": lambda values: sum(map(_number, values)),
    "prod": _product,
}
_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: lambda left, right: Fraction(left) / right,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
}
_COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
}
_SYNTAX = (
    *(ast.Constant, ast.Name, ast.Load, ast.BinOp, ast.UnaryOp, ast.USub, ast.Not, ast.Call, ast.Attribute),
    *(ast.Subscript, ast.Slice, ast.Tuple, ast.Compare, ast.BoolOp, ast.And, ast.Or, ast.IfExp),
    *_ARITHMETIC,
    *_COMPARISONS,
)
_NAMESPACE = re.compile(r"\b(?:np|numpy|math|self)\.")


@lru_cache(maxsize=8192)
def parse_expression(text: str) -> Expression | None:
    """Parse plain arithmetic; return None for anything else, or for text past the limits."""
    text = text.strip()
    if not text or len(text) > MAX_LENGTH:
        return None
    if text.isidentifier() and not keyword.iskeyword(text):
        return Expression(text, frozenset([text]), ast.Name(text))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            node = ast.parse(_NAMESPACE.sub("", text), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    names: set[str] = set()
    return Expression(text, frozenset(names), node) if _allowed(node, names, MAX_DEPTH) else None


def _allowed(node: ast.AST, names: set[str], depth: int) -> bool:
    if depth < 0 or not isinstance(node, _SYNTAX):
        return False
    children = list(ast.iter_child_nodes(node))
    match node:
        case ast.Name(id=name):
            names.add(name)
        case ast.Call(func=ast.Name(id=name)) if name in _FUNCTIONS:
            children.remove(node.func)
        case ast.Call(func=ast.Attribute(attr="size" | "dim" | "numel")):
            pass
        case ast.Call():
            return False
    return all(_allowed(child, names, depth - 1) for child in children)


def _number(value: Any) -> int | Fraction:
    if isinstance(value, float):
        return Fraction(repr(value))
    if isinstance(value, tuple) and len(value) == 1:
        return _number(value[0])
    if not isinstance(value, int | Fraction) or max(abs(value.numerator), value.denominator) > MAX_SIZE:
        raise TypeError(value)
    return value


def _evaluate(node: ast.expr, lookup: Lookup) -> Any:
    match node:
        case ast.Constant(value=constant):
            return constant
        case ast.Name(id=name):
            return lookup(name)
        case ast.Tuple(elts=items):
            return tuple(_evaluate(item, lookup) for item in items)
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return not _evaluate(operand, lookup)
        case ast.UnaryOp(operand=operand):
            return -_number(_evaluate(operand, lookup))
        case ast.BinOp(left=left, op=op, right=right):
            return _arithmetic(op, _evaluate(left, lookup), _evaluate(right, lookup))
        case ast.Attribute(value=owner, attr=name):
            return _attribute(_evaluate(owner, lookup), name)
        case ast.Subscript(value=owner, slice=index):
            return _item(_evaluate(owner, lookup), index, lookup)
        case ast.Call(func=ast.Name(id=name), args=arguments):
            return _FUNCTIONS[name](*(_evaluate(argument, lookup) for argument in arguments))
        case ast.Call(func=ast.Attribute(value=owner, attr=name), args=arguments):
            array = _evaluate(owner, lookup)
            found = _attribute(array, {"size": "shape", "dim": "ndim", "numel": "size"}[name])
            return found[_evaluate(arguments[0], lookup)] if arguments else found
        case ast.IfExp(test=test, body=body, orelse=orelse):
            return _evaluate(body if _evaluate(test, lookup) else orelse, lookup)
        case ast.Compare(left=left, ops=ops, comparators=others):
            values = [_evaluate(operand, lookup) for operand in (left, *others)]
            return all(_COMPARISONS[type(op)](*values[i : i + 2]) for i, op in enumerate(ops))
        case ast.BoolOp(op=op, values=operands):
            return _logic(isinstance(op, ast.Or), operands, lookup)
    raise TypeError(node)


def _arithmetic(op: ast.operator, left: Any, right: Any) -> Any:
    if isinstance(op, ast.Add) and isinstance(left, tuple) and isinstance(right, tuple):
        return left + right
    left, right = _number(left), _number(right)
    if isinstance(op, ast.Pow) and abs(right) > MAX_SIZE.bit_length():
        raise OverflowError(right)
    return _number(_ARITHMETIC[type(op)](left, right))


def _attribute(owner: Any, name: str) -> Any:
    if isinstance(owner, Holder):
        return dict(owner.sizes)[name]
    if isinstance(owner, tuple) and all(isinstance(item, int | float) for item in owner):
        owner = Array((len(owner),))
    elif isinstance(owner, int | float):
        owner = Array(())
    if not isinstance(owner, Array):
        raise TypeError(owner)
    return {"shape": owner.shape, "ndim": len(owner.shape), "size": math.prod(owner.shape)}[name]


def _item(owner: Any, index: ast.expr, lookup: Lookup) -> Any:
    if isinstance(index, ast.Slice):
        return owner[slice(*(part and _evaluate(part, lookup) for part in (index.lower, index.upper, index.step)))]
    # `stride[1]` of an integer is that integer: layers take one number for every axis.
    return owner if isinstance(owner, int | float) else owner[_evaluate(index, lookup)]


def _logic(deciding: bool, operands: list[ast.expr], lookup: Lookup) -> bool:
    """Evaluate `or` (True decides) or `and` (False decides), where one known operand may be enough."""
    missing: Exception | None = None
    for operand in operands:
        try:
            if bool(_evaluate(operand, lookup)) is deciding:
                return deciding
        except (Unknown, TypeError) as error:
            missing = error
    if missing:
        raise missing
    return not deciding
