"""Computes a node's outputs from the patterns of a sheet, once its inputs are bound."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from .. import dtypes
from ..diagnostics import Diagnostic, OpsheetError, fault
from ..language import numbers, operators
from ..language.formula import Formula
from ..language.operators import show, truth
from ..language.pattern import Alternatives, Choice, ContainerForm, Form, Item, TensorForm
from ..language.scope import Scope
from ..language.values import NOTHING_KNOWN, Container, Tensor, Value, tracked_size
from ..sheets.records import Sheet
from ..sheets.signature import Slot
from ..symbolic import dims
from ..symbolic.dims import Dim, Expr
from ..symbolic.facts import Facts
from ..symbolic.unknown import UNKNOWN

MAX_RANK = 1024


def name_unknown_sizes(value: Value, facts: Facts) -> Value:
    """A fresh name keeps an unknown size's identity. The tensors of a sequence may differ, so theirs get none."""
    if isinstance(value, Tensor) and value.shape and None in value.shape:
        return replace(value, shape=tuple(facts.fresh() if dim is None else dim for dim in value.shape))
    return value


class Output:
    def __init__(self, sheet: Sheet, slot: Slot, scope: Scope, warnings: list[Diagnostic]) -> None:
        self.sheet, self.slot, self.scope, self.warnings = sheet, slot, scope, warnings

    def compute(self) -> Value:
        port = self.slot.port
        rank = port.rank(self.scope) if port.rank else None
        value = name_unknown_sizes(
            self._build(port.pattern.form, rank if type(rank) is int else None), self.scope.facts
        )
        if port.length and isinstance(value, Container):
            value = replace(value, length=self._size(port.length(self.scope), port.length))
        try:
            return self._with_elements(value, port.value) if port.value else value
        except OpsheetError as error:  # the shape is still right
            self.warnings += [replace(item, severity="warning") for item in error.diagnostics]
            return value

    def _build(self, form: Form, rank: int | None) -> Value:
        scope = self.scope
        match form:
            case TensorForm():
                return self._tensor(form, rank)
            case ContainerForm(kind, item, key):
                return Container(kind, self._build(item, None), self._dtype(self._head(key), key) if key else None)
            case Choice(test, yes, no):
                verdict = truth(test(scope), scope.facts)
                if isinstance(verdict, bool):
                    return self._build(yes if verdict else no, rank)
                return self._either([yes, no], rank, verdict)
            case Alternatives(options):
                return self._either(options, rank, UNKNOWN)
        return NOTHING_KNOWN

    def _either(self, forms: Sequence[Form], rank: int | None, condition: Any) -> Value:
        given: list[Form] = [form for form in forms if form is not None]
        first, *others = given or [None]
        if not others:
            return self._build(first, rank)
        a = self.scope.perhaps(lambda _: self._build(first, rank))
        b = self.scope.perhaps(lambda _: self._either(others, rank, UNKNOWN))
        if a is UNKNOWN or b is UNKNOWN:
            return NOTHING_KNOWN
        return operators.join(a, b, self.scope.facts, condition)

    def _head(self, form: TensorForm) -> Any:
        return form.formula(self.scope) if form.head in self.sheet.names else dtypes.canonical(form.head)

    def _dtype(self, head: Any, form: TensorForm) -> str | None:
        if head is None or head is UNKNOWN:
            allowed = self.slot.dtypes or ()
            return allowed[0] if len(allowed) == 1 else None
        name = (
            dtypes.NAMES.get(head)
            if isinstance(head, int)
            else dtypes.canonical(head)
            if isinstance(head, str)
            else None
        )
        if name is None:
            raise fault("bad-dtype", f"`{form.head}` is {show(head)}, which is no dtype", form.formula.place)
        return name if name in dtypes.CODES else None

    def _tensor(self, form: TensorForm, rank: int | None) -> Value:
        head = self._head(form)
        if isinstance(head, Tensor | Container) and form.items is None:
            return head
        dtype = self._dtype(head, form)
        parts: list[Any] = [UNKNOWN] if form.items is None else [self._sizes(item) for item in form.items]
        gaps = [index for index, part in enumerate(parts) if part is UNKNOWN]
        count = sum(len(part) for part in parts if part is not UNKNOWN)
        if max(count, rank or 0) > MAX_RANK:
            raise fault("too-large", f"the rank is over {MAX_RANK}", self.slot.port.pattern.place)
        if rank is not None and (count > rank or (count < rank and not gaps)):
            port = self.slot.port
            message = f"`{port.outside}` has rank {count} by its `type`, and {rank} by its `rank`"
            raise fault("rank-mismatch", message, port.rank.place if port.rank else port.place)
        if not gaps:
            return Tensor(dtype, tuple(size for part in parts for size in part))
        if rank is None:
            return Tensor(dtype)
        before, after = ([size for part in side for size in part] for side in (parts[: gaps[0]], parts[gaps[-1] + 1 :]))
        return Tensor(dtype, (*before, *[None] * (rank - len(before) - len(after)), *after))

    def _sizes(self, item: Item) -> Any:
        if item.name in ("_", "?"):
            return UNKNOWN if item.star else [None]
        value = item.formula(self.scope)
        if not item.star:
            return [self._size(value, item.formula)]
        if value is UNKNOWN:
            return UNKNOWN
        if not isinstance(value, list):
            raise fault("bad-dim", f"`{item.formula}` is {show(value)}, where a list belongs", item.formula.place)
        return [self._size(size, item.formula) for size in value]

    def _size(self, size: Any, formula: Formula) -> Dim | None:
        if type(size) is int and 0 <= size < 2**63:
            return size
        if size is UNKNOWN or (isinstance(size, Expr) and len(dims.text(size)) > dims.MAX_TEXT):
            return None
        if isinstance(size, bool):
            return int(size)
        if isinstance(size, Expr) and self.scope.require(self.scope.facts.at_most(0, size)):
            return size
        cause = "is negative or too large" if isinstance(size, int | Expr) else "is no integer"
        cause += "\nWrite `?` for a size that depends on the data, or a formula." * (formula.text == "-1")
        message = f"`{self.slot.port.outside}` would have a size of {show(size)}, from `{formula}`, which {cause}"
        raise fault("bad-dim", message, formula.place)

    def _with_elements(self, value: Value, formula: Formula) -> Value:
        if isinstance(value, Container):
            shapes = formula(self.scope)
            if not isinstance(shapes, list):
                return value
            kept = [
                tuple(self._size(n, formula) for n in shape) if isinstance(shape, list) else None for shape in shapes
            ]
            return replace(value, shapes=tuple(kept), length=None)
        if not (size := tracked_size(value.dtype, value.shape)):
            return value
        elements = formula(self.scope)
        if elements is None or elements is UNKNOWN:
            return value
        if not isinstance(elements, list) or len(elements) != size:
            message = f"`value` gives {show(elements)}, and {show(value)} needs a flat list of {size}"
            raise fault("bad-value", message, formula.place)
        cast = tuple(
            item if item is UNKNOWN else numbers.cast(item, value.dtype, self.scope.facts) for item in elements
        )
        return Tensor(value.dtype, value.shape, cast if any(item is not UNKNOWN for item in cast) else None)
