"""One call of an op: on fake tensors, on real ones, or traced on symbolic sizes."""

from __future__ import annotations

import math
import re
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial, reduce

import torch
from torch._dynamo.source import ConstantSource
from torch._library import fake_impl
from torch._subclasses import FakeTensorMode
from torch.fx.experimental.symbolic_shapes import DimDynamic, ShapeEnv

from ....registry.symbolic import dims
from ....registry.symbolic.dims import Dim, Expr
from ...hosts.torch_values import DTYPES, TORCH_DTYPES
from . import terms
from .records import DIFFER, Call, Guard, Op, Outcome, Output, Position, Results, Trace
from .schemas import fake_function, overload_of

_MOST_ELEMENTS = 1 << 18  # of a tensor that the CPU kernel takes or gives
_MOST_NUMBER = 4096  # of an attribute, which may count the turns of a loop
_OPERATIONS: dict[str, Callable[[Dim, Dim], Dim]] = {
    "Add": dims.add,
    "Mul": dims.multiply,
    "FloorDiv": dims.floor_divide,
    "CleanDiv": dims.floor_divide,
    "Mod": dims.modulo,
    "PythonMod": dims.modulo,
    "Min": lambda a, b: dims.extreme(dims.Least, (a, b)),
    "Max": lambda a, b: dims.extreme(dims.Greatest, (a, b)),
}


def warm_up() -> None:
    """torch imports much on the first use of fake tensors, which each process after a crash would do again."""
    with FakeTensorMode(shape_env=ShapeEnv()):
        torch._check(torch.empty(2, 2).sum(0).new_empty(2).size(0) == 2)


def run(op: Op, call: Call) -> Outcome:
    fake = None
    if op.has_fake:
        with FakeTensorMode(shape_env=ShapeEnv(), allow_fallback_kernels=False):
            fake = _attempt(op, call, torch.empty)
        if fake.status == "refused":
            return fake
    if _is_large(call, fake):
        return replace(fake or Outcome("taken"), status="unconfirmed")
    if fake and not op.has_cpu:
        return fake
    real = _attempt(op, call, partial(_filled, index=0))
    if real.status == "refused" and any(tensor.dtype in ("int32", "int64") for tensor in call.tensors.values()):
        real = _attempt(op, call, partial(_filled, index=1))  # They may be lengths or divisors, and no indices.
    if fake is None:
        return real
    if real.status == "refused":
        return replace(real, has_passed_fake=True)
    if not _agree(fake.results, real.results):
        reason = f"{DIFFER}: the fake one gives {_text(fake.results)}, and the real one {_text(real.results)}"
        return Outcome("refused", reason=reason, has_passed_fake=True)
    return fake


def _is_large(call: Call, fake: Outcome | None) -> bool:
    shapes = [tensor.shape for tensor in call.tensors.values()]
    if fake:
        shapes += [tensor.shape for result in fake.results for tensor in result]
    if any(math.prod(max(size, 1) for size in shape) > _MOST_ELEMENTS for shape in shapes):
        return True
    return any(abs(number) > _MOST_NUMBER for at, number in call.numbers.items() if at not in call.sizes)


def _filled(shape: list[int], dtype: torch.dtype, index: int) -> torch.Tensor:
    if dtype in (torch.int32, torch.int64):
        return torch.full(shape, index, dtype=dtype)
    if not dtype.is_floating_point:
        return torch.ones(shape, dtype=dtype)
    # Rising, and between 0 and 1: such numbers can be probabilities, the corners of boxes, or the index 0.
    numbers = torch.rand(shape, generator=torch.Generator().manual_seed(0)).sort().values
    return (0.1 + 0.8 * numbers).to(dtype)


def _agree(fake: Results, real: Results) -> bool:
    if list(map(len, fake)) != list(map(len, real)):
        return False
    for said, found in zip(sum(fake, ()), sum(real, ())):
        if said.dtype != found.dtype or len(said.shape) != len(found.shape):
            return False
        if any(0 <= size != other for size, other in zip(said.shape, found.shape)):
            return False
    return True


def _text(results: Results) -> str:
    return ", ".join(f"{tensor.dtype}{list(tensor.shape)}" for result in results for tensor in result) or "nothing"


def _attempt(op: Op, call: Call, make: Callable[..., torch.Tensor]) -> Outcome:
    try:
        arguments = _arguments(op, call, make, call.numbers.__getitem__)
        return Outcome("taken", _described(_results(op, overload_of(op), arguments)))
    except Exception as error:  # The user's code can raise anything.
        lines = tuple(line for _, line in traceback.walk_tb(error.__traceback__))
        message = str(error).strip().split("\n")[0]
        message = re.sub(r"(?<!\S)/\S+/", "", message)[:400]  # C++ gives the whole path of its source.
        return Outcome("refused", reason=f"{type(error).__name__}: {message}".removesuffix(": "), lines=lines[2:])


def _arguments(
    op: Op, call: Call, make: Callable[..., torch.Tensor], number: Callable[[Position], int | torch.SymInt]
) -> dict[str, object]:
    """By their names in the schema. `number` gives each size and each int."""
    given: dict[str, object] = {}
    for each in op.inputs:
        given[each.outside] = None
        if tensor := call.inputs[each.name]:
            shape = [number(Position(each.name, axis)) for axis in range(len(tensor.shape))]
            new = partial(make, shape, dtype=TORCH_DTYPES[tensor.dtype])
            given[each.outside] = [new() for _ in range(call.length)] if each.type == "tensors" else new()
    for each in op.attributes:
        given[each.outside] = value = call.attributes[each.name]
        if isinstance(value, tuple) and each.type == "ints":
            given[each.outside] = [number(Position(each.name, at)) for at in range(len(value))]
        elif isinstance(value, tuple):
            given[each.outside] = list(value)
        elif value is not None and each.type == "int":
            given[each.outside] = number(Position(each.name, None))
        elif isinstance(value, str) and each.type == "dtype":
            given[each.outside] = TORCH_DTYPES[value]
    return given


def _results(op: Op, function: Callable[..., object], arguments: dict[str, object]) -> list[list[torch.Tensor]]:
    """The tensors of each result that the op returns."""
    schema = overload_of(op)._schema
    positional = [arguments[each.name] for each in schema.arguments if not each.kwarg_only]
    by_keyword = {each.name: arguments[each.name] for each in schema.arguments if each.kwarg_only}
    with torch.no_grad():
        found = function(*positional, **by_keyword)
    if len(schema.returns) == 1 or not isinstance(found, tuple | list):
        found = [found][: len(schema.returns)]
    return [torch.utils._pytree.tree_leaves(each) if each is not None else [] for each in found]


def _described(results: list[list[torch.Tensor]]) -> Results:
    of_data: dict[str, int] = {}

    def number(size: int | torch.SymInt) -> int:
        if isinstance(size, int) or size.node.expr.is_Integer:
            return int(size)
        return of_data.setdefault(str(size), -1 - len(of_data))

    return tuple(
        tuple(Output(DTYPES.get(tensor.dtype, "_"), tuple(map(number, tensor.shape))) for tensor in result)
        for result in results
    )


def trace(op: Op, call: Call) -> Trace | None:
    """None if the fake kernel can't take symbolic sizes. What a sheet can't say, such as a float, is left out."""
    shapes = ShapeEnv(duck_shape=False, specialize_zero_one=False)
    names: dict[Expr, str] = {}

    def symbolic(position: Position) -> torch.SymInt:
        number, source = call.numbers[position], ConstantSource(f"number{len(names)}")
        if position in call.sizes:
            symbol = shapes.create_symbol(number, source, DimDynamic.DYNAMIC)
        else:
            symbol = shapes.create_unspecified_symbol(number, source, DimDynamic.DYNAMIC)
        names[symbol] = terms.at_position(op, position)
        return shapes.create_symintnode(symbol, hint=number, source=source)

    overload = overload_of(op)
    try:
        with FakeTensorMode(shape_env=shapes, allow_fallback_kernels=False) as mode:
            arguments, first_guard = _arguments(op, call, torch.empty, symbolic), len(shapes.guards)
            # The dispatcher would turn the symbol for an `int` into its number, so the kernel is called directly.
            with fake_impl.set_ctx_getter(lambda: fake_impl.FakeImplCtx(mode, overload)):
                results = _results(op, fake_function(overload) or overload, arguments)
    except Exception:  # The user's code can raise anything.
        return None
    formulas, guards = [], []
    for size in (size for result in results for tensor in result for size in tensor.shape):
        with suppress(_UntranslatableError):
            formulas.append(size if isinstance(size, int) else _dim(size.node.expr, names))
    values = {symbol: call.numbers[terms.position_of(op, call, name)] for symbol, name in names.items()}
    for comparison in (each for guard in shapes.guards[first_guard:] for each in _comparisons(guard.expr)):
        with suppress(_UntranslatableError):
            left, right = _dim(comparison.lhs, names), _dim(comparison.rhs, names)
            held = comparison if comparison.xreplace(values) else comparison.negated
            guards.append(Guard(left, held.rel_op, right))
    return Trace(tuple(formulas), tuple(guards))


class _UntranslatableError(Exception):
    pass


def _comparisons(condition: Expr) -> Iterator[Expr]:
    if condition.is_Relational:
        yield condition
    else:
        for part in condition.args:
            yield from _comparisons(part)


def _dim(size: Expr, names: dict[Expr, str]) -> Dim:
    """From torch's own kinds of sympy expression."""
    kind = type(size).__name__
    if size.is_Integer:
        return int(size)
    if size in names:
        return dims.symbol(names[size])
    if kind in _OPERATIONS:
        return reduce(_OPERATIONS[kind], [_dim(part, names) for part in size.args])
    if kind in ("Pow", "PowByNatural") and size.args[1].is_Integer and size.args[1] > 0:
        return reduce(dims.multiply, [_dim(size.args[0], names)] * int(size.args[1]))
    if kind in ("FloorToInt", "CeilToInt") and type(size.args[0]).__name__ == "IntTrueDiv":
        top, bottom = (_dim(part, names) for part in size.args[0].args)
        if kind == "FloorToInt":
            return dims.floor_divide(top, bottom)
        return dims.floor_divide(dims.add(top, dims.subtract(bottom, 1)), bottom)  # if the divisor is positive
    raise _UntranslatableError
