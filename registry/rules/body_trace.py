"""The standard ops that a body calls for one node, with the type of each tensor between them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import TypeGuard

import numpy as np

from .. import dtypes
from ..diagnostics import OpsheetError, Place, fault
from ..dtypes import is_float
from ..language import numbers
from ..language.ir import OPS_OF_SIGNS
from ..language.numbers import Ratio, Real
from ..language.operators import is_undecided, show
from ..language.values import Container, FormulaValue, NodeInfo, Pending, ScalarInput, Tensor, Value, tracked_size
from ..onnx_defs import name_of
from ..sheets.signature import Slot
from ..symbolic.conditions import AllOf, AnyOf, Differs, Open, Within
from ..symbolic.dims import Expr
from ..symbolic.facts import Facts
from ..symbolic.unknown import UNKNOWN
from .applied import FindStandard

OWN_OPSET = 18  # of the calls that Python code makes
_OPS = {
    **OPS_OF_SIGNS,
    **{"min": "Min", "max": "Max"},
    **{"==": "Equal", "<": "Less", "<=": "LessOrEqual", ">": "Greater", ">=": "GreaterOrEqual"},
}
_ON_BOOLS = {"&": "And", "|": "Or", "^": "Xor", "~": "Not"}
_ON_BITS = {"&": "BitwiseAnd", "|": "BitwiseOr", "^": "BitwiseXor", "~": "BitwiseNot"}
_DIRECTIONS = {"<<": "LEFT", ">>": "RIGHT"}
_SHIFTED = ("uint8", "uint32", "uint64")  # the dtypes that runtimes have a BitShift for
_WHOLE_SIGNS = ("+", "-", "*", "//", "%", *_ON_BITS, *_DIRECTIONS)


@dataclass(frozen=True, slots=True, eq=False)
class Step:
    """One call of a standard op. `attributes` is as `Rule.apply` takes it."""

    op: str
    opset: int
    inputs: Sequence[Value | None]
    attributes: Mapping[str, object]
    outputs: Sequence[Value]
    place: Place | None


@dataclass(frozen=True, slots=True, eq=False)
class Literal:
    """The flat elements of a tensor that was written as numbers. They may be symbolic or unknown."""

    elements: Sequence[FormulaValue]
    place: Place | None


def is_tensor(value: object) -> TypeGuard[Value]:
    return isinstance(value, Tensor | Container)


def is_symbolic(value: object) -> bool:
    return isinstance(value, Expr)


def undecided(cause: str, place: Place | None) -> OpsheetError:
    """The body is sound, and too little is known of this node."""
    help = "Give the model fixed sizes (`opsheet infer --dim` or `--input`, with `-o`), or compute this with ops."
    return fault("cannot-lower", cause, place, help=help)


class Trace:
    """A tensor is told from an equal one by its identity."""

    def __init__(self, facts: Facts, find_standard: FindStandard) -> None:
        self.facts, self._find_standard = facts, find_standard
        self.place: Place | None = None  # of the formula that is being built
        self.made: dict[int, tuple[Value, Step | Literal]] = {}

    def call(self, op: str, *arguments: FormulaValue, **attributes: FormulaValue) -> Value:
        return self.step(op, OWN_OPSET, arguments, attributes, 1).outputs[0]

    def step(
        self, op: str, opset: int, arguments: Sequence[FormulaValue], given: Mapping[str, FormulaValue], count: int
    ) -> Step:
        """A fault that the op's rule finds has the rule's own words as its value `reason`."""
        rule = self._find_standard(op, opset)
        if rule is None or (schema := rule.signature.schema) is None:
            raise fault("bad-body", f"a body can't call `{op}`", self.place)
        if len(arguments) > schema.max_input or count > schema.max_output:
            cause = f"in opset {opset}, {op} has at most {schema.max_input} inputs and {schema.max_output} outputs"
            raise fault("bad-body", cause, self.place, help="Give attributes by keyword.")
        declared = rule.signature.inputs
        slotted = [(declared[min(index, len(declared) - 1)], value) for index, value in enumerate(arguments)]
        inputs = [self._input(value, slot, slotted) for slot, value in slotted]
        attributes = {
            name: self._attribute(value, name_of(schema.attributes[name].type), f"`{name}` of {op}")
            for name, value in given.items()
            if value is not None
        }
        try:
            outputs = rule.apply(inputs, attributes, [True] * max(count, schema.min_output), self.facts).outputs
        except OpsheetError as error:
            found = [replace(item, place=self.place, values={"reason": item.cause}) for item in error.diagnostics]
            raise OpsheetError(*(item.with_cause(f"{op} in the body: {item.cause}") for item in found)) from None
        step = Step(op, opset, inputs, attributes, [replace(value) for value in outputs], self.place)
        self.made |= {id(value): (value, step) for value in step.outputs}
        return step

    def _input(self, given: FormulaValue, slot: Slot, others: Sequence[tuple[Slot, FormulaValue]]) -> Value | None:
        """A number takes the dtype that the op asks for, else that of a tensor beside it, else its own."""
        if given is None or is_tensor(given):
            return given
        allowed = slot.dtypes or ()
        if len(allowed) == 1:
            return self.tensor(given, allowed[0])
        alike = [value for other, value in others if other.variable == slot.variable and value is not None]
        for value in alike:
            if is_tensor(value):
                return self.beside(given, value)
        first = next((value.dtype for _, value in others if is_tensor(value)), None)
        if is_float(first) and first in allowed:
            return self.tensor(given, first)
        dtype = _own_dtype(alike)
        if dtype not in allowed and "float32" in allowed:
            dtype = "float32"
        return self.tensor(given, dtype)

    def _attribute(self, value: FormulaValue, kind: str, label: str) -> object:
        if kind == "TENSOR":
            return self.tensor(value if is_tensor(value) or isinstance(value, list) else [value])
        if isinstance(value, list):
            return [self._attribute(item, kind.removesuffix("S"), label) for item in value]
        if kind == "INT" and isinstance(value, str) and value in dtypes.CODES:
            return dtypes.CODES[value]
        if isinstance(value, Ratio) and _is_plain(value):
            return value.top / value.bottom
        if is_undecided(value) or isinstance(value, Expr | Ratio | Real):
            raise undecided(f"the attribute {label} must be a constant, and is {show(value)} here", self.place)
        if isinstance(value, bool):
            return int(value)
        return value

    # Numbers as tensors

    def beside(self, given: FormulaValue, other: Value) -> Value:
        """`given` as a tensor of the dtype of `other`."""
        if is_tensor(given) or other.dtype:
            return self.tensor(given, other.dtype)
        return self.call("CastLike", self.tensor(given), other)

    def tensor(self, given: FormulaValue, dtype: str | None = None) -> Value:
        """A number, a condition or a list as a tensor. A tensor stays as it is."""
        if is_tensor(given):
            return given
        dtype = dtype or _own_dtype(given)
        if isinstance(given, Open):
            return self.cast(self._condition(given), dtype)
        if isinstance(given, Ratio | Real | Pending | ScalarInput) and not _is_plain(given):
            return self.cast(self._computed(given, dtype), dtype)
        shape, flat = _flattened(given)
        if any(isinstance(item, NodeInfo) for item in flat):
            raise ValueError("`node` is no tensor")
        if all(_is_plain(item) or item is UNKNOWN or is_symbolic(item) for item in flat):
            return self.cast(self._literal(flat, None if given is UNKNOWN else shape, dtype), dtype)
        joined = self.call("Concat", *(self.call("Reshape", self.tensor(item, dtype), [-1]) for item in flat), axis=0)
        if len(shape) == 1:
            return joined
        return self.call("Reshape", joined, list(shape))

    def _literal(self, flat: Sequence[FormulaValue], shape: tuple[int, ...] | None, dtype: str) -> Value:
        if any(map(is_symbolic, flat)):
            dtype = "int64"
        elements, known = [self._element(item, dtype) for item in flat], None
        if tracked_size(dtype, shape):
            known = tuple(numbers.cast(item, dtype, self.facts) for item in elements)
        value = Tensor(dtype, shape, known)
        self.made[id(value)] = value, Literal(elements, self.place)
        return value

    def _element(self, item: FormulaValue, dtype: str) -> FormulaValue:
        if item is UNKNOWN or is_symbolic(item):
            return item
        if isinstance(item, str) != (dtype == "string"):
            raise self._misfit(show(item), dtype)
        if isinstance(item, Ratio):
            item = np.float64(item.top / item.bottom)
        limits = (0, 1) if dtype == "bool" else dtypes.integer_range(dtype)
        if limits is None:
            return item
        whole = numbers.whole(item)
        if whole is None or not limits[0] <= whole <= limits[1]:
            raise self._misfit(show(item), dtype)
        return whole

    def _misfit(self, what: str, dtype: str) -> OpsheetError:
        cause = f"{what} stands where a tensor of {dtype} belongs, which can't hold it"
        return fault("bad-body", cause, self.place, help="Cast the tensor beside it first.", dtype=dtype)

    def cast(self, value: Value, dtype: str) -> Value:
        if value.dtype == dtype:
            return value
        return self.call("Cast", value, to=dtype)

    @staticmethod
    def changes_nothing(step: Step) -> bool:
        """A body casts for the dtypes that need it, and the others should not pay with a node."""
        if step.op not in ("Cast", "CastLike") or not step.inputs[0]:
            return False
        return step.outputs[0].dtype is not None and step.outputs[0].dtype == step.inputs[0].dtype

    def _computed(self, number: Ratio | Real | Pending | ScalarInput, wanted: str) -> Value:
        """The ops for a number that is known only when the model runs. A whole one is computed in int64."""
        dtype = "float32"
        if _is_whole(number):
            dtype = "int64"
        elif wanted == "float64":
            dtype = wanted
        elif not is_float(wanted):
            raise self._misfit("a fraction", wanted)
        match number:
            case ScalarInput(tensor):
                return tensor
            case Pending(sign, left, right):
                return self.operate(sign, self.tensor(left, dtype), right)
            case Ratio(top, bottom):
                return self.operate("/", self.tensor(top, dtype), bottom)
        value = self.tensor(number.base, dtype)
        if number.over is not None:
            value = self.operate("/", value, number.over)
        for step in number.steps:
            if step.sign == "cast":
                value = self.cast(self.cast(value, step.constant.dtype.name), dtype)
            else:
                value = self.operate(step.sign, value, step.constant)
        return value

    def _condition(self, condition: Open) -> Value:
        if isinstance(condition, AllOf | AnyOf):
            op = "And" if isinstance(condition, AllOf) else "Or"
            return reduce(lambda a, b: self.call(op, a, b), map(self._condition, condition.parts))
        size = self.tensor(condition.base)
        if isinstance(condition, Differs):
            return self.operate("!=", size, condition.value)
        assert isinstance(condition, Within)
        tests = []
        if condition.low is not None:
            tests.append(self.operate(">", size, condition.low - 1))
        if condition.high is not None:
            tests.append(self.operate("<", size, condition.high + 1))
        return reduce(lambda a, b: self.call("And", a, b), tests)

    # Operators on tensors

    def unary(self, sign: str, value: Value) -> Value:
        if sign == "-":
            return self.call("Neg", value)
        if sign == "~":
            return self._bitwise(sign, value)
        return value

    def operate(self, sign: str, left: FormulaValue, right: FormulaValue) -> Value:
        """`left sign right`, where one at least is a tensor."""
        if left is None or right is None:
            help = "Guard it: `x if bias is None else x + bias`."
            raise fault("bad-body", f"one side of `{sign}` is absent here", self.place, help=help)
        if is_tensor(left):
            a, b = left, self.beside(right, left)
        else:
            b = self.tensor(right)
            a = self.beside(left, b)
        if sign in _OPS:
            return self.call(_OPS[sign], a, b)
        if sign == "!=":
            return self.call("Not", self.call("Equal", a, b))
        if sign in _ON_BITS:
            return self._bitwise(sign, a, b)
        if sign in _DIRECTIONS:
            return self._shift(sign, a, b)
        return self._divide(sign, a, b)

    def _known_dtype(self, sign: str, *tensors: Value) -> str:
        for tensor in tensors:
            if tensor.dtype:
                return tensor.dtype
        raise undecided(f"`{sign}` needs the dtype of its tensors, which is not known here", self.place)

    def _divide(self, sign: str, a: Value, b: Value) -> Value:
        """Python's `//` and `%`, which round down where ONNX's `Div` truncates."""
        if is_float(self._known_dtype(sign, a, b)):
            quotient = self.call("Floor", self.call("Div", a, b))
            if sign == "//":
                return quotient
            return self.call("Sub", a, self.call("Mul", quotient, b))
        rest = self.call("Mod", a, b)
        if sign == "%":
            return rest
        return self.call("Div", self.call("Sub", a, rest), b)

    def _bitwise(self, sign: str, *tensors: Value) -> Value:
        if self._known_dtype(sign, *tensors) == "bool":
            return self.call(_ON_BOOLS[sign], *tensors)
        return self.call(_ON_BITS[sign], *tensors)

    def _shift(self, sign: str, a: Value, count: Value) -> Value:
        """`BitShift` takes only unsigned integers, so the others go through 64 bits."""
        dtype = self._known_dtype(sign, a, count)
        if not dtypes.integer_range(dtype) or is_float(count.dtype):
            raise fault("bad-body", f"`{sign}` takes integers, and has {show(a)} and {show(count)}", self.place)
        if dtype in _SHIFTED:
            return self.call("BitShift", a, self.cast(count, dtype), direction=_DIRECTIONS[sign])
        wide = self.cast(a, "int64")
        if sign == "<<" or dtype.startswith("u"):
            return self.cast(self._shift(sign, self.cast(wide, "uint64"), count), dtype)
        # A negative number keeps its sign: `a >> n` is `~(~a >> n)`, and `~a` is `-1 - a`.
        is_negative = self.operate("<", wide, 0)
        plain = self.call("Where", is_negative, self.operate("-", -1, wide), wide)
        shifted = self.cast(self._shift(sign, self.cast(plain, "uint64"), count), "int64")
        return self.cast(self.call("Where", is_negative, self.operate("-", -1, shifted), shifted), dtype)


def _is_plain(item: FormulaValue) -> bool:
    if isinstance(item, Ratio):
        return isinstance(item.top, int) and isinstance(item.bottom, int)
    return isinstance(item, int | np.floating | str)


def _is_whole(number: FormulaValue) -> bool:
    match number:
        case ScalarInput(tensor):
            return not is_float(tensor.dtype)
        case Pending("**", left, int(exponent)):
            return exponent >= 0 and _is_whole(left)
        case Pending(sign, left, right):
            return sign in _WHOLE_SIGNS and _is_whole(left) and _is_whole(right)
    return isinstance(number, int | Expr | Open)


def _flattened(given: FormulaValue) -> tuple[tuple[int, ...], list[FormulaValue]]:
    """The shape and the elements of nested lists."""
    if given is None:
        raise ValueError("it holds None, where a number belongs")
    if not isinstance(given, list):
        return (), [given]
    parts = list(map(_flattened, given))
    shapes = {shape for shape, _ in parts} or {()}
    if len(shapes) > 1:
        raise ValueError("its rows differ in length")
    return (len(parts), *shapes.pop()), [item for _, flat in parts for item in flat]


def _own_dtype(given: FormulaValue) -> str:
    """Of a list: that of a tensor or a fraction in it, else int64, and bool only if all is bool."""
    match given:
        case list():
            found = set(map(_own_dtype, given))
            return min(found - {"int64", "bool"} or found - {"bool"} or found or {"int64"})
        case Tensor() | Container():
            return given.dtype or "int64"
        case ScalarInput(Tensor("bool")) | bool() | Within() | Differs() | AllOf() | AnyOf():
            return "bool"
        case str():
            return "string"
    if given is UNKNOWN or given is None or _is_whole(given):
        return "int64"
    return "float32"
