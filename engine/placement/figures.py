"""Sums of sizes, such as bytes or MACs. A figure is an int, a formula, or None where it is not known."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import TypeAlias

from ...registry.diagnostics import OpsheetError
from ...registry.symbolic import dims
from ...registry.symbolic.dims import Dim, Expr, Monomial
from ..inference.result import Inference
from ..sizes.legal import LegalSizes

Figure: TypeAlias = Dim | None

_SAMPLE_SIZE = 128


def total(figures: Iterable[Figure]) -> Figure:
    terms: Counter[Monomial] = Counter()
    for figure, times in Counter(figures).items():
        if figure is None:
            return None
        for monomial, coefficient in dims.terms(figure).items():
            terms[monomial] += times * coefficient
    try:
        return dims.build({monomial: coefficient for monomial, coefficient in terms.items() if coefficient})
    except dims.TooLargeError:
        return None


def product(figures: Iterable[Figure]) -> Figure:
    result: Dim = 1
    for figure in figures:
        if figure is None:
            return None
        try:
            result = dims.multiply(result, figure)
        except dims.TooLargeError:
            return None
    return result


class Sample:
    """A number for each named size. Formulas can't be ranked or drawn, so their values at these sizes are.

    Each is as near to 128 as the model allows. One that data decides is kept within its limit.
    """

    def __init__(self, inference: Inference) -> None:
        self.sizes: dict[str, int] = {}  # those that have been asked for
        self._inference, self._facts = inference, inference.frame.facts
        self._values: dict[Dim, int] = {}

    def value(self, figure: Figure) -> int:
        """0 for what is not known."""
        if not isinstance(figure, Expr):
            return figure or 0
        if figure not in self._values:
            for name in dims.symbols(figure):
                if dims.text(name) not in self.sizes:
                    self.sizes[dims.text(name)] = self._choice(name)
            try:
                self._values[figure] = max(dims.evaluate(figure, self.sizes), 0)
            except ZeroDivisionError:
                self._values[figure] = 0
        return self._values[figure]

    def is_settable(self, name: str) -> bool:
        return dims.symbol(name) in self._inference.sizes.symbols

    def _choice(self, name: Expr) -> int:
        if dims.text(name) in self._input_sizes:
            return self._input_sizes[dims.text(name)]
        low, high = self._facts.bounds.range(name)
        if name in self._facts.limits:
            high = min(high, self.value(self._facts.limits[name]))
        return int(max(min(_SAMPLE_SIZE, high), low))

    @cached_property
    def _input_sizes(self) -> dict[str, int]:
        """Chosen one after another, so that they are legal together. Empty if no such choice is found."""
        legal = LegalSizes(self._inference)
        chosen: dict[str, int] = {}
        for name in legal.names:
            search = legal.search({other: [range(size, size + 1)] for other, size in chosen.items()})
            try:
                size = search.nearest(name, _SAMPLE_SIZE, dims.MAX_SIZE) or search.nearest(name, _SAMPLE_SIZE, 0)
            except OpsheetError:  # The search has run out of steps.
                return {}
            if size is None:
                return {}
            chosen[name] = size
        return chosen
