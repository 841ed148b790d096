"""Sums of sizes, such as bytes or MACs. A figure is an int, a formula, or None where it is not known."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import TypeAlias

from ...registry.symbolic import dims
from ...registry.symbolic.dims import Dim, Expr, Monomial
from ..inference.result import Inference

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
    """A number for each named size. Formulas can't be ranked or drawn, so their values at these sizes are."""

    def __init__(self, inference: Inference) -> None:
        self.sizes: dict[str, int] = {}  # those that have been asked for
        self._facts = inference.frame.facts
        self._values: dict[Dim, int] = {}

    def value(self, figure: Figure) -> int:
        """0 for what is not known."""
        if not isinstance(figure, Expr):
            return figure or 0
        if figure not in self._values:
            for name in dims.symbols(figure):
                self.sizes.setdefault(dims.text(name), self._choice(name))
            try:
                self._values[figure] = max(dims.evaluate(figure, self.sizes), 0)
            except ZeroDivisionError:
                self._values[figure] = 0
        return self._values[figure]

    def _choice(self, name: Expr) -> int:
        low, high = self._facts.bounds.range(name)
        return int(min(max(_SAMPLE_SIZE, low), high))
