"""The standard ops that a body calls for one node, with the type of each tensor between them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from .. import dtypes
from ..diagnostics import OpsheetError, Place, fault
from ..language import numbers
from ..language.numbers import Ratio, Real
from ..language.operators import show
from ..language.scope import NodeInfo
from ..language.values import Container, Tensor, Value, tracked_size
from ..lookup.registry import Registry
from ..onnx_defs import DEFAULT_DOMAIN, onnx_schema
from ..sheets.signature import Slot
from ..symbolic.conditions import AllOf, AnyOf, Differs, Open, Within
from ..symbolic.dims import Expr
from ..symbolic.facts import Facts
from ..symbolic.unknown import UNKNOWN

OPERATORS = {"+": "Add", "-": "Sub", "*": "Mul", "/": "Div", "**": "Pow"}
OPERATORS |= {"==": "Equal", "<": "Less", "<=": "LessOrEqual", ">": "Greater", ">=": "GreaterOrEqual"}
OWN_OPSET = 18  # of the calls that Python code makes
_STANDARD = Registry()


@dataclass(frozen=True, slots=True, eq=False)
class Step:
    """One call of a standard op. `attributes` is as `Rule.apply` takes it."""

    op: str
    opset: int
    inputs: Sequence[Value | None]
    attributes: Mapping[str, Any]
    outputs: Sequence[Value]
    place: Place | None


@dataclass(frozen=True, slots=True, eq=False)
class Literal:
    """The flat elements of a tensor that was written as numbers. They may be symbolic or unknown."""

    elements: Sequence[Any]
    place: Place | None


@dataclass(frozen=True, slots=True)
class Pending:
    """Float arithmetic on symbolic sizes, such as `n ** 0.5`, which only the running model can do."""

    sign: str
    left: Any
    right: Any

    def __str__(self) -> str:
        return f"({show(self.left)} {self.sign} {show(self.right)})"


def is_tensor(value: Any) -> bool:
    return isinstance(value, Tensor | Container)


def is_symbolic(value: Any) -> bool:
    return isinstance(value, int | Expr) and not isinstance(value, int)


def is_float(dtype: str | None) -> bool:
    return "float" in (dtype or "")


class Trace:
    """A tensor is told from an equal one by its identity."""

    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self.place: Place | None = None  # of the formula that is being built
        self.made: dict[int, tuple[Value, Step | Literal]] = {}

    def call(self, op: str, *arguments: Any, **attributes: Any) -> Any:
        return self.step(op, OWN_OPSET, arguments, attributes, 1).outputs[0]

    def step(self, op: str, opset: int, arguments: Sequence[Any], given: Mapping[str, Any], count: int) -> Step:
        rule = _STANDARD.find(DEFAULT_DOMAIN, op, opset)
        if rule is None or (schema := onnx_schema(DEFAULT_DOMAIN, op, opset)) is None:
            raise fault("bad-body", f"a body can't call `{op}`", self.place)
        declared = rule.signature.inputs
        if len(arguments) > schema.max_input or count > schema.max_output:
            message = f"in opset {opset}, {op} has at most {schema.max_input} inputs and {schema.max_output} outputs"
            raise fault("bad-body", f"{message}\nGive attributes by keyword.", self.place)
        slots = [declared[min(index, len(declared) - 1)] for index in range(len(arguments))]
        inputs = [self._input(argument, slot, list(zip(slots, arguments))) for slot, argument in zip(slots, arguments)]
        attributes = {
            name: self._attribute(value, schema.attributes[name].type.name, f"`{name}` of {op}")
            for name, value in given.items()
            if value is not None
        }
        try:
            outputs = rule.apply(inputs, attributes, [True] * max(count, schema.min_output), self.facts).outputs
        except OpsheetError as error:
            found = (replace(d, message=f"{op} in the body: {d.message}", place=self.place) for d in error.diagnostics)
            raise OpsheetError(*found) from None
        step = Step(op, opset, inputs, attributes, [replace(value) for value in outputs], self.place)
        self.made |= {id(value): (value, step) for value in step.outputs}
        return step

    def _input(self, given: Any, slot: Slot, others: Sequence[tuple[Slot, Any]]) -> Value | None:
        if given is None or is_tensor(given):
            return given
        allowed = slot.dtypes or ()
        if len(allowed) == 1:
            return self.tensor(given, allowed[0])
        tensors = [(other, value) for other, value in others if is_tensor(value)]
        for other, value in tensors:
            if other.variable == slot.variable:
                return self.beside(given, value)
        if tensors and is_float(dtype := tensors[0][1].dtype) and dtype in allowed:
            return self.tensor(given, dtype)
        dtype = _own_dtype([value for other, value in others if other.variable == slot.variable and value is not None])
        return self.tensor(given, dtype if dtype in allowed or "float32" not in allowed else "float32")

    def _attribute(self, value: Any, kind: str, label: str) -> Any:
        if kind == "TENSOR":
            return value if is_tensor(value) else self.tensor(value if isinstance(value, list) else [value])
        if isinstance(value, list):
            return [self._attribute(item, kind[:-1], label) for item in value]
        if kind == "INT" and isinstance(value, str) and value in dtypes.CODES:
            return dtypes.CODES[value]
        if isinstance(value, Ratio) and isinstance(value.top, int) and isinstance(value.bottom, int):
            return value.top / value.bottom
        if value is UNKNOWN or isinstance(value, Expr | Ratio | Real | Pending | Open):
            raise undecided(f"the attribute {label} must be a constant, and is {show(value)} here", self.place)
        return int(value) if isinstance(value, bool) else value

    def beside(self, given: Any, other: Value) -> Value:
        """`given` as a tensor of the dtype of `other`."""
        if is_tensor(given) or other.dtype:
            return self.tensor(given, other.dtype)
        return self.call("CastLike", self.tensor(given), other)

    def tensor(self, given: Any, dtype: str | None = None) -> Value:
        """A number, a condition or a list as a tensor."""
        if is_tensor(given):
            return given
        dtype = dtype or _own_dtype(given)
        if isinstance(given, Open):
            return self._cast(self._condition(given), dtype)
        if isinstance(given, Ratio | Real | Pending) and not _is_plain(given):
            if not is_float(dtype):
                raise self._misfit("a fraction", dtype)
            return self._cast(self._float(given, "float64" if dtype == "float64" else "float32"), dtype)
        shape, flat = _flattened(given)
        if any(isinstance(item, NodeInfo) for item in flat):
            raise ValueError("`node` is no tensor")
        if not all(_is_plain(item) or item is UNKNOWN or is_symbolic(item) for item in flat):
            parts = [self.call("Reshape", self.tensor(item, dtype), [-1]) for item in flat]
            joined = self.call("Concat", *parts, axis=0)
            return joined if len(shape) == 1 else self.call("Reshape", joined, list(shape))
        own = "int64" if any(is_symbolic(item) for item in flat) else dtype
        flat = [self._element(item, own) for item in flat]
        known = tuple(numbers.cast(item, own, self.facts) for item in flat) if tracked_size(own, shape) else None
        value = Tensor(own) if given is UNKNOWN else Tensor(own, shape, known)
        self.made[id(value)] = value, Literal(flat, self.place)
        return self._cast(value, dtype)

    def _element(self, item: Any, dtype: str) -> Any:
        if item is UNKNOWN or is_symbolic(item):
            return item
        if isinstance(item, str) != (dtype == "string"):
            raise self._misfit(show(item), dtype)
        item = np.float64(item.top / item.bottom) if isinstance(item, Ratio) else item
        if limits := (0, 1) if dtype == "bool" else dtypes.integer_range(dtype):
            if (whole := numbers.whole(item)) is None or not limits[0] <= whole <= limits[1]:
                raise self._misfit(show(item), dtype)
            return whole
        return item

    def _misfit(self, what: str, dtype: str) -> OpsheetError:
        message = f"{what} stands where a tensor of {dtype} belongs, which can't hold it"
        return fault("bad-body", f"{message}\nCast the tensor beside it first.", self.place)

    def _cast(self, value: Value, dtype: str) -> Value:
        return value if value.dtype == dtype else self.call("Cast", value, to=dtype)

    @staticmethod
    def changes_nothing(step: Step) -> bool:
        """A body casts for the dtypes that need it, and the others should not pay with a node."""
        dtype = step.outputs[0].dtype
        return step.op in ("Cast", "CastLike") and dtype is not None and dtype == getattr(step.inputs[0], "dtype", None)

    def _float(self, number: Ratio | Real | Pending, dtype: str) -> Value:
        if isinstance(number, Pending):
            return self.operate(number.sign, self.tensor(number.left, dtype), number.right)
        if isinstance(number, Ratio):
            return self.operate("/", self.tensor(number.top, dtype), number.bottom)
        steps = [(sign, constant) for sign, constant, _ in number.steps if sign != "cast"]
        value = self.tensor(number.base, dtype)
        for sign, constant in steps if number.over is None else [("/", number.over)]:
            value = self.operate(sign, value, constant)
        return value

    def _condition(self, condition: Open) -> Value:
        if isinstance(condition, AllOf | AnyOf):
            op, parts = "And" if isinstance(condition, AllOf) else "Or", list(map(self._condition, condition.parts))
            return reduce(lambda a, b: self.call(op, a, b), parts)
        size = self.tensor(condition.base)
        if isinstance(condition, Differs):
            return self.operate("!=", size, condition.value)
        assert isinstance(condition, Within)
        ends = [(">", condition.low, -1), ("<", condition.high, 1)]
        tests = [self.operate(sign, size, end + step) for sign, end, step in ends if end is not None]
        return reduce(lambda a, b: self.call("And", a, b), tests)

    def operate(self, sign: str, a: Any, b: Any) -> Value:
        """`a sign b`, where one at least is a tensor."""
        if a is None or b is None:
            message = f"one side of `{sign}` is absent here\nGuard it: `x if bias is None else x + bias`."
            raise fault("bad-body", message, self.place)
        a, b = (a, self.beside(b, a)) if is_tensor(a) else (self.beside(a, b), b)
        if sign in OPERATORS:
            return self.call(OPERATORS[sign], a, b)
        if sign == "!=":
            return self.call("Not", self.call("Equal", a, b))
        if not (dtype := a.dtype or b.dtype):
            raise undecided(f"`{sign}` needs the dtype of its tensors, which is not known here", self.place)
        if is_float(dtype):
            quotient = self.call("Floor", self.call("Div", a, b))
            return quotient if sign == "//" else self.call("Sub", a, self.call("Mul", quotient, b))
        rest = self.call("Mod", a, b)
        return rest if sign == "%" else self.call("Div", self.call("Sub", a, rest), b)


def undecided(cause: str, place: Place | None) -> OpsheetError:
    """The body is sound, and too little is known of this node."""
    step = "Give the model fixed sizes (`opsheet infer --dim` or `--input`, with `-o`), or compute this with ops."
    return fault("cannot-lower", f"{cause}\n{step}", place)


def _is_plain(item: Any) -> bool:
    if isinstance(item, Ratio):
        return isinstance(item.top, int) and isinstance(item.bottom, int)
    return isinstance(item, int | np.floating | str)


def _flattened(given: Any) -> tuple[tuple[int, ...], list[Any]]:
    if given is None:
        raise ValueError("it holds None, where a number belongs")
    if not isinstance(given, list):
        return (), [given]
    parts = list(map(_flattened, given))
    if len({shape for shape, _ in parts}) > 1:
        raise ValueError("its rows differ in length")
    return (len(parts), *(parts[0][0] if parts else ())), [item for _, flat in parts for item in flat]


def _own_dtype(given: Any) -> str:
    if isinstance(given, list):
        found = set(map(_own_dtype, given))
        return min(found - {"int64", "bool"} or found - {"bool"} or found or {"int64"})
    if is_tensor(given):
        return given.dtype or "int64"
    if isinstance(given, np.floating | Ratio | Real | Pending):
        return "float32"
    return "bool" if isinstance(given, bool | Open) else "string" if isinstance(given, str) else "int64"
