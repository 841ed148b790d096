"""The examples with which the prover's modules open."""

import doctest

import pytest

from opsheet.registry import symbolic
from opsheet.registry.symbolic import bounds, dims, facts, piecewise, solver


@pytest.mark.parametrize("module", [symbolic, dims, bounds, solver, facts, piecewise], ids=lambda each: each.__name__)
def test_the_example_gives_what_it_shows(module):
    failed, attempted = doctest.testmod(module)
    assert attempted and not failed
