"""Which sizes an inferred model takes.

A choice of sizes is legal if the constraints and the assumptions hold for it. Those on sizes that data decides are not
up to the choice, so they count only where they need a certain room: 5 rows can be picked only from at least 5.
"""

from __future__ import annotations

import numbers
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ...registry.diagnostics import Diagnostic, fault, suggestion
from ...registry.symbolic import conditions, dims, runs
from ...registry.symbolic.conditions import Open, Truth
from ...registry.symbolic.facts import Fact
from ...registry.symbolic.runs import EVERY_SIZE, Runs
from ...registry.symbolic.solver import Logic
from ..inference.result import Inference, sizes_in
from .search import Domains, Search


class Neighbours(NamedTuple):
    """The nearest legal values on each side of some that are not."""

    below: int | None
    above: int | None


def node_errors(result: Inference) -> list[Diagnostic]:
    """With one of these the model fails at every size."""
    return [item for item in result.diagnostics if item.severity == "error" and item.node]


class LegalSizes:
    """`names` has the sizes that the user can choose, in the order of the inputs, and `facts` what they must meet."""

    def __init__(self, result: Inference) -> None:
        self._result = result
        sizes = [size for value in result.sizes.values.values() for size in sizes_in(value)]
        self.names = list(dict.fromkeys(name for size in sizes for name in sorted(map(dims.text, dims.symbols(size)))))
        symbols = set(map(dims.symbol, self.names))
        facts = [*result.constraints, *result.assumptions, *self._implied_facts()]
        self.facts = [fact for fact in facts if conditions.symbols(fact.condition) <= symbols]

    def _implied_facts(self) -> Iterator[Fact]:
        """No input has a negative size, and there is room for each size that data decides."""
        logic, facts = Logic(), self._result.frame.facts
        truths = [logic.at_most(0, size) for value in self._result.sizes.values.values() for size in sizes_in(value)]
        for name, limit in facts.limits.items():
            if name not in facts.lost_names and (least := facts.bounds.range(name)[0]) > 0:
                truths.append(logic.at_most(least, facts.simplify(limit)))
        for truth in dict.fromkeys(truths):
            if isinstance(truth, Open):
                yield Fact(truth, None, None)

    def search(self, domains: Domains, facts: Sequence[Fact] | None = None) -> Search:
        """Under the model's facts, unless others are given."""
        if facts is None:
            facts = self.facts
        everything: dict[str, Runs] = {name: [EVERY_SIZE] for name in self.names}
        return Search([fact.condition for fact in facts], {**everything, **domains})

    def neighbours(self, name: str, wanted: range, domains: Domains) -> Neighbours:
        """Around the `wanted` values of a name, with the other names kept to their domains."""
        search = self.search({**domains, name: [EVERY_SIZE]})
        return Neighbours(search.nearest(name, wanted[0], 0), search.nearest(name, wanted[-1], dims.MAX_SIZE))

    def allows(self, sizes: Mapping[str, int]) -> bool:
        """Whether the sizes that are left out have a legal choice beside these."""
        if not isinstance(sizes, Mapping):
            raise fault("bad-argument", "`allows` takes a mapping from names to sizes, such as {'H': 600}")
        named = {name: dims.symbol(name) for name in self.names} | self._result.sizes.set_sizes
        domains: dict[str, Runs] = {}
        truths: list[Truth] = []
        for name, value in sizes.items():
            if name not in named:
                help = suggestion(str(name), named)
                raise fault("bad-argument", f"no input has a dim `{name}`", help=help, dim=str(name))
            if isinstance(value, bool) or not isinstance(value, numbers.Integral):
                raise fault("bad-argument", f"`{name}` is given as {value!r}, which is no whole number", dim=name)
            if name in self.names:
                domains[name] = runs.clipped([EVERY_SIZE], int(value), int(value))
            else:
                truths.append(Logic().equal(named[name], int(value)))
        if False in truths or node_errors(self._result):
            return False
        asked = [Fact(truth, None, None) for truth in truths if isinstance(truth, Open)]
        return self.search(domains, [*self.facts, *asked]).solution() is not None
