"""The examples with which the prover's modules open."""

import doctest

import pytest

from opsheet.registry import symbolic
from opsheet.registry.symbolic import bounds, dims, facts, piecewise, runs, short_dims, short_facts, solver, stretches

MODULES = [symbolic, dims, bounds, runs, stretches, short_dims, solver, facts, short_facts, piecewise]


@pytest.mark.parametrize("module", MODULES, ids=lambda each: each.__name__)
def test_the_example_gives_what_it_shows(module):
    failed, attempted = doctest.testmod(module)
    assert attempted and not failed
