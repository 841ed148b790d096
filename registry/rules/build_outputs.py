"""Computes a node's outputs from the patterns of a sheet, once its inputs are bound."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import chain
from types import NoneType

from .. import dtypes
from ..diagnostics import Diagnostic, OpsheetError, a_warning, fault
from ..language import numbers, operators, overflow
from ..language.formula import Formula
from ..language.operators import show
from ..language.pattern import (
    BLANKS,
    Alternatives,
    AnyDtype,
    Choice,
    ContainerForm,
    FixedDtypes,
    Form,
    Item,
    TensorForm,
)
from ..language.scope import Scope
from ..language.values import NOTHING_KNOWN, Container, FormulaValue, Ramp, Shape, Tensor, Value, tracked_size
from ..sheets.signature import Slot
from ..symbolic import dims
from ..symbolic.conditions import Truth
from ..symbolic.dims import Dim, Expr
from ..symbolic.facts import Facts
from ..symbolic.unknown import UNKNOWN

MAX_RANK = 1024


def name_unknown_sizes(value: Value, facts: Facts) -> Value:
    """A fresh name keeps an unknown size's identity. The tensors of a sequence may differ, so theirs get none."""
    if isinstance(value, Tensor) and value.shape and NoneType in map(type, value.shape):  # `==` is slow in sympy
        return replace(value, shape=tuple(facts.fresh() if dim is None else dim for dim in value.shape))
    return value


@dataclass(slots=True)
class OutputBuilder:
    slot: Slot
    scope: Scope
    warnings: list[Diagnostic]

    def typed(self) -> Value:
        """Without what `value` and `ramp` say of its elements."""
        port, rank = self.slot.port, None
        if port.rank and type(stated := port.rank(self.scope)) is int:
            rank = stated
        value = name_unknown_sizes(self._build(port.pattern.form, rank), self.scope.facts)
        if port.updates and isinstance(value, Tensor):  # The elements that the input had are gone.
            return Tensor(value.dtype, value.shape)
        if port.length and isinstance(value, Container):
            value = replace(value, length=self._size(port.length(self.scope), port.length))
        return value

    def filled(self, value: Value, has_known_inputs: bool) -> Value:
        """With its elements. A `ramp` is worth computing only if something is known of the elements of each input."""
        port = self.slot.port
        try:
            if isinstance(value, Container):
                return self._with_shapes(value, port.value) if port.value else value
            size = tracked_size(value.dtype, value.shape)
            if size and port.value:
                return self._with_elements(value, size, port.value)
            if size is None and port.ramp and has_known_inputs and value.shape is not None:
                return self._with_ramp(value, port.ramp)
        except OpsheetError as error:  # the shape is still right
            self.warnings += [replace(item, severity="warning") for item in error.diagnostics]
        if isinstance(value, Tensor) and value.ramp and port.value:
            return Tensor(value.dtype, value.shape)
        return value

    def _build(self, form: Form, rank: int | None) -> Value:
        if isinstance(form, TensorForm):
            return self._tensor(form, rank)
        match form:
            case ContainerForm(kind, item, None):
                return Container(kind, self._build(item, None))
            case ContainerForm(kind, item, TensorForm() as key):
                return Container(kind, self._build(item, None), self._dtype(self._head(key), key))
            case Choice(test, yes, no):
                verdict = test.holds(self.scope)
                if verdict is True:
                    return self._build(yes, rank)
                if verdict is False:
                    return self._build(no, rank)
                return self._either([yes, no], rank, verdict)
            case Alternatives(options):
                return self._either(options, rank, UNKNOWN)
        return NOTHING_KNOWN

    def _either(self, forms: Sequence[Form], rank: int | None, condition: Truth) -> Value:
        """What the forms agree on. The first is the one where the condition holds."""
        present = [form for form in forms if form is not None]
        if not present:
            return NOTHING_KNOWN
        if len(present) == 1:
            return self._build(present[0], rank)
        a = self.scope.perhaps(lambda _: self._build(present[0], rank))
        b = self.scope.perhaps(lambda _: self._either(present[1:], rank, UNKNOWN))
        if a is UNKNOWN or b is UNKNOWN:
            return NOTHING_KNOWN
        return operators.join(a, b, self.scope.facts, condition)

    def _head(self, form: TensorForm) -> FormulaValue:
        if isinstance(form.dtype, AnyDtype):
            return UNKNOWN
        if isinstance(form.dtype, FixedDtypes):
            return form.dtype.dtypes[0]
        return form.formula(self.scope)

    def _dtype(self, head: FormulaValue, form: TensorForm) -> str | None:
        if head is None or head is UNKNOWN:
            if self.slot.dtypes and len(self.slot.dtypes) == 1:
                return self.slot.dtypes[0]
            return None
        name = dtypes.named(head)
        if name is None:
            cause = f"`{form.head}` is {show(head)}, which is no dtype"
            raise fault("bad-dtype", cause, form.formula.place, value=show(head))
        if name in dtypes.FOREIGN:
            return None
        return name

    def _tensor(self, form: TensorForm, rank: int | None) -> Value:
        head = self._head(form)
        if form.items is None and isinstance(head, Value):
            return head
        dtype = self._dtype(head, form)
        parts: list[list[Dim | None] | None] = [None]  # None for a part whose length is not known
        if form.items is not None:
            parts = [self._sizes(item) for item in form.items]
        sizes = tuple(chain.from_iterable(filter(None, parts)))
        has_gaps = None in parts
        if rank is not None or len(sizes) > MAX_RANK:
            self._check_rank(len(sizes), rank, has_gaps)
        if not has_gaps:
            return Tensor(dtype, sizes)
        if rank is None:
            return Tensor(dtype)
        gaps = [index for index, part in enumerate(parts) if part is None]
        before = [size for part in parts[: gaps[0]] for size in part or ()]
        after = [size for part in parts[gaps[-1] :] for size in part or ()]
        return Tensor(dtype, (*before, *[None] * (rank - len(before) - len(after)), *after))

    def _check_rank(self, count: int, rank: int | None, has_gaps: bool) -> None:
        """`count` is the number of dims that the pattern gives, and `rank` what the output says apart from it."""
        port = self.slot.port
        if max(count, rank or 0) > MAX_RANK:
            raise fault("too-large", f"the rank is over {MAX_RANK}", port.pattern.place)
        if port.rank and rank is not None and (count > rank or (count < rank and not has_gaps)):
            cause = f"`{port.outside}` has rank {count} by its `type`, and {rank} by its `rank`"
            raise fault("rank-mismatch", cause, port.rank.place, output=port.outside)

    def _sizes(self, item: Item) -> list[Dim | None] | None:
        value = UNKNOWN if item.name in BLANKS else item.formula(self.scope)
        if not item.star:
            return [self._size(value, item.formula)]
        if value is UNKNOWN:
            return None
        if not isinstance(value, list):
            cause = f"`{item.formula}` is {show(value)}, where a list belongs"
            raise fault("bad-dim", cause, item.formula.place, value=show(value))
        return [size if type(size) is dims.Symbol else self._size(size, item.formula) for size in value]

    def _size(self, size: FormulaValue, formula: Formula) -> Dim | None:
        if type(size) is int and 0 <= size < 2**63:
            return size
        if type(size) is dims.Symbol or (type(size) in dims.TYPES and size in self.scope.facts.sizes):
            return size
        if operators.is_undecided(size):  # An open condition counts as 1 or 0.
            size = numbers.cast(size, "int64", self.scope.facts)
        if size is UNKNOWN or (isinstance(size, Expr) and len(dims.text(size)) > dims.MAX_TEXT):
            return None
        if isinstance(size, int) and size in (0, 1):
            return int(size)
        if isinstance(size, Expr) and self.scope.require(self.scope.facts.at_most(0, size)):
            if self.scope.is_guarded and dims.data_values(size):  # To name it would say that it is not negative.
                return None
            if not self.scope.is_guarded and not dims.data_values(size):
                self.scope.facts.sizes.add(size)
            return self.scope.facts.as_size(size)
        name, reason, help = self.slot.port.outside, "is no integer", ""
        if isinstance(size, Dim):
            reason = "is negative or too large"
        if formula.text == "-1":
            help = "Write `?` for a size that depends on the data, or a formula."
        cause = f"`{name}` would have a size of {show(size)}, from `{formula}`, which {reason}"
        raise fault("bad-dim", cause, formula.place, help=help, output=name, value=show(size))

    def _with_shapes(self, sequence: Container, formula: Formula) -> Container:
        shapes = formula(self.scope)
        if not isinstance(shapes, list):
            return sequence
        return replace(sequence, shapes=tuple(self._shape(shape, formula) for shape in shapes), length=None)

    def _shape(self, sizes: FormulaValue, formula: Formula) -> Shape | None:
        if isinstance(sizes, list):
            return tuple(self._size(size, formula) for size in sizes)
        return None

    def _with_elements(self, tensor: Tensor, size: int, formula: Formula) -> Tensor:
        elements = formula(self.scope)
        if elements is None or elements is UNKNOWN:
            return tensor
        if not isinstance(elements, list) or len(elements) != size:
            cause = f"`value` gives {show(elements)}, and {show(tensor)} needs a flat list of {size}"
            raise fault("bad-value", cause, formula.place, value=show(elements))
        cast = tuple([numbers.cast(item, tensor.dtype, self.scope.facts) for item in elements])
        if cast[0] is UNKNOWN and all(item is UNKNOWN for item in cast):
            return Tensor(tensor.dtype, tensor.shape)
        return Tensor(tensor.dtype, tensor.shape, cast)

    def _with_ramp(self, tensor: Tensor, formula: Formula) -> Tensor:
        ramp = formula(self.scope)
        if isinstance(ramp, list) and len(ramp) == 2:
            first, step = ramp
            return Tensor(tensor.dtype, tensor.shape, ramp=self._ramp(first, step, tensor))
        if ramp is not None and ramp is not UNKNOWN:
            cause = f"`ramp` gives {show(ramp)}, and must give [first, step]"
            self.warnings.append(a_warning("bad-value", cause, formula.place, value=show(ramp)))
        return Tensor(tensor.dtype, tensor.shape)

    def _ramp(self, first: FormulaValue, step: FormulaValue, tensor: Tensor) -> Ramp | None:
        """Only integers rise in exact steps, and only while they fit their dtype."""
        if numbers.whole(step) == 0:
            element = numbers.cast(first, tensor.dtype, self.scope.facts)
            return None if element is UNKNOWN else Ramp(element, 0)
        if tensor.dtype not in ("int32", "int64") or not (isinstance(first, Dim) and isinstance(step, Dim)):
            return None
        count = reduce(dims.multiply, tensor.shape or (), 1)
        ends = (first, dims.add(first, dims.multiply(step, dims.add(count, -1))))
        if all(overflow.is_unlikely(end, dtypes.bits(tensor.dtype)) for end in ends):
            return Ramp(+first, +step)
        return None
