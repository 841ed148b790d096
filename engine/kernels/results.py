"""Holds what a kernel gives to what the sheet says, so that no runtime gets a tensor that it does not expect."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ...registry.diagnostics import OpsheetError, fault
from ...registry.language.operators import show
from ...registry.language.values import Container, Tensor, Value
from ...registry.rules.rule import Rule
from ...registry.sheets.records import Port
from ...registry.symbolic import dims
from ...registry.symbolic.dims import Dim
from ...registry.symbolic.facts import Facts
from ..lowering.nodes import Data
from ..model.arrays import dtype_of, exact_array, numpy_dtype
from .kernel import title


@dataclass(slots=True)
class ResultCheck:
    """For one call. A size that data decides may be anything within its bound, and is then the same in every output."""

    rule: Rule
    facts: Facts
    sizes: dict[str, int] = field(default_factory=dict)  # of the fresh names, as first met
    _formulas: list[tuple[Port, Tensor, np.ndarray]] = field(default_factory=list)  # outputs to check once all are met

    def data(self, port: Port, expected: Value, result: object) -> Data:
        if isinstance(expected, Container):
            if not isinstance(result, list | tuple):
                raise self.refusal(port, expected, result)
            item = Tensor(expected.dtype)
            return [self._array(port, item, each) for each in result]
        return self._array(port, expected, result)

    def _array(self, port: Port, expected: Tensor, result: object) -> np.ndarray:
        if type(result) in (bool, int, float) and expected.dtype:
            result = _as_scalar(result, expected.dtype)
        if not isinstance(result, np.ndarray | np.generic):
            raise self.refusal(port, expected, result)
        array = np.asarray(result)
        dtype = dtype_of(array)
        if dtype is None or (expected.dtype and dtype != expected.dtype):
            raise self.refusal(port, expected, array)
        if expected.shape is not None and expected.shape != array.shape:
            if len(expected.shape) != array.ndim or not all(map(self._takes, expected.shape, array.shape)):
                raise self.refusal(port, expected, array)
            self._formulas.append((port, expected, array))
        if not array.dtype.isnative:  # The hosts copy bytes.
            return array.astype(array.dtype.newbyteorder("="))
        return array

    def _takes(self, size: Dim | None, actual: int) -> bool:
        if size is None:
            return True
        low, high = self.facts.bounds.range(size)
        if isinstance(size, dims.Symbol) and self.sizes.setdefault(size.name, actual) != actual:
            return False
        return low <= actual <= high

    def finish(self) -> None:
        """Checks the sizes that are formulas of fresh names, such as `2 * k`."""
        for port, expected, array in self._formulas:
            for size, actual in zip(expected.shape or (), array.shape):
                is_decided = size is not None and all(name.name in self.sizes for name in dims.symbols(size))
                if is_decided and dims.evaluate(size, self.sizes) != actual:
                    raise self.refusal(port, expected, array)

    def refusal(self, port: Port, expected: Value, result: object) -> OpsheetError:
        op, found, help = title(self.rule), f"a {type(result).__name__}", "Return a numpy array."
        if result is None:
            found, help = "nothing", "Return a tuple, with an array for each output."
        elif isinstance(result, np.ndarray):
            found = show(Tensor(dtype_of(result) or str(result.dtype), result.shape))
            help = self._fresh_sizes(expected) or "Mend the kernel, or the sheet."
        cause = f"the kernel of {op} gives {found} for `{port.outside}`, and the sheet says {show(expected)}"
        values = {"qualified_op": op, "output": port.outside, "found": found, "expected": show(expected)}
        return fault("bad-result", cause, port.pattern.place, help=help, **values)

    def _fresh_sizes(self, expected: Value) -> str:
        parts = []
        for name in sorted({name for size in expected.shape or () for name in dims.symbols(size or 0)}, key=str):
            most = self.facts.bounds.range(name)[1]
            if name.name in self.sizes and self.sizes[name.name] <= most:
                parts.append(f"{name} is {self.sizes[name.name]} where it first stands.")
            elif most < dims.MAX_SIZE:
                parts.append(f"{name} is at most {most}.")
        return " ".join(parts)


def _as_scalar(number: object, dtype: str) -> object:
    """A Python number has no dtype of its own, so it takes the output's, if that is of its kind."""
    wanted = numpy_dtype(dtype)
    try:
        if np.can_cast(np.min_scalar_type(number), wanted, "same_kind"):  # type: ignore[arg-type]
            return exact_array(number, wanted)
    except OverflowError:
        pass
    return np.asarray(number)
