"""Every rewriting of a size or a condition means exactly what the original does. The texts are run as Python."""

import itertools
import os
import random

import pytest
from random_sizes import random_condition, random_size
from support import texts, value_of

from opsheet.registry.symbolic import conditions, dims, runs, short_facts, stretches
from opsheet.registry.symbolic.facts import Fact
from opsheet.registry.symbolic.short_dims import Shortener
from opsheet.registry.symbolic.solver import Logic

SEEDS = range(int(os.environ.get("OPSHEET_TEST_SEEDS", "4")))
VALUES = [*range(260), *range(10**6, 10**6 + 50), *range(dims.MAX_SIZE - 50, dims.MAX_SIZE + 1)]


def meets(facts):
    code = compile(" and ".join(f"({fact})" for fact in facts) or "True", "facts", "eval")
    return lambda **sizes: value_of(code, sizes)


def as_facts(found):
    return [Fact(condition, f"node{index}", "Op") for index, condition in enumerate(found)]


@pytest.mark.parametrize("seed", SEEDS)
def test_runs_hold_just_the_values_that_meet_a_condition(seed):
    chance = random.Random(seed)
    for _ in range(20):
        condition = random_condition(chance, ["a", "b"])
        line = runs.Line(chance.randint(0, 9), chance.randint(0, 3))
        given = range(chance.randint(0, 9), 400, chance.randint(1, 3))
        found = runs.where(condition, [given], {"a": runs.ITSELF, "b": line})
        wanted = [a for a in given if conditions.evaluate(condition, {"a": a, "b": line.start + line.step * a})]
        assert sorted(itertools.chain(*found)) == wanted, str(condition)


@pytest.mark.parametrize("seed", SEEDS)
def test_stretches_hold_the_same_values(seed):
    chance = random.Random(seed)
    for _ in range(20):
        period = chance.choice([1, 2, 6, 8, 12])
        residues = chance.sample(range(period), chance.randint(1, period))
        values = [range(r + period * chance.randint(0, 2), chance.choice([90, 300]), period) for r in residues]
        parts = stretches.stretches(values)
        if parts is not None:
            found = [n for part in parts for n in range(part.low, part.high + 1) if n % part.period in part.residues]
            assert found == sorted(itertools.chain(*values))


@pytest.mark.parametrize("seed", SEEDS)
def test_solved_conditions_on_one_name_are_equivalent(seed):
    chance, changed = random.Random(seed), 0
    for _ in range(15):
        name = chance.choice(["n", "a.b"])  # The terms of `n % 4` stand in another order if the name is no word.
        facts = as_facts(random_condition(chance, [name]) for _ in range(chance.randint(1, 3)))
        solved = short_facts.restated(facts, [])
        changed += solved != facts
        before, after = meets(facts), meets(solved)
        assert all(before(**{name: n}) == after(**{name: n}) for n in VALUES), (texts(facts), texts(solved))
        assert {fact.node for fact in solved} <= {fact.node for fact in facts}
    assert changed


@pytest.mark.parametrize("seed", SEEDS)
def test_conditions_on_several_names_stay_equivalent(seed):
    chance, logic = random.Random(seed), Logic()
    for _ in range(8):
        left, right = 1, 1
        for name in map(dims.symbol, "ab"):
            d = chance.choice([2, 3, 7])
            size = dims.add(name, chance.choice([0, 0, 1, -2, d]))
            rounded = dims.multiply(d, dims.floor_divide(dims.add(size, chance.choice([0, 0, 1, d - 1])), d))
            left, right = dims.multiply(left, size), dims.multiply(right, chance.choice([rounded] * 4 + [size]))
        if left == right:
            continue
        found = [logic.equal(left, right), *(random_condition(chance, [name], 2) for name in "ab")]
        facts = as_facts([*found[: chance.randint(1, 3)], random_condition(chance, ["a", "b"], 2)])
        before, after = meets(facts), meets(short_facts.restated(facts, []))
        assert all(before(a=a, b=b) == after(a=a, b=b) for a in range(45) for b in range(45)), texts(facts)


def test_an_exact_division_by_a_size_is_a_remainder():
    a, b = dims.symbol("a"), dims.symbol("b")
    exact = Logic().equal(dims.multiply(b, dims.floor_divide(a, b)), a)
    assert texts(short_facts.restated(as_facts([exact]), [])) == ["a % b == 0"]


def test_an_equation_of_products_is_split():
    logic, h, w = Logic(), dims.symbol("H"), dims.symbol("W")
    windows = dims.multiply(dims.floor_divide(h, 7), dims.floor_divide(w, 7))
    fits = logic.equal(dims.multiply(h, w), dims.multiply(49, windows))
    assert texts(short_facts.restated(as_facts([fits]), [])) == ["H % 7 == 0 or W == 0", "H == 0 or W % 7 == 0"]
    facts = as_facts([logic.at_most(1, h), logic.at_most(1, w), fits])
    assert texts(short_facts.restated(facts, [])) == ["H % 7 == 0", "H >= 7", "W % 7 == 0", "W >= 7"]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_shortened_size_has_the_same_values(seed):
    chance, changed = random.Random(seed), 0
    for _ in range(40):
        step = chance.choice([1, 1, 4, 16])
        values = [range(start, chance.choice([200, dims.MAX_SIZE]), step) for start in {0, chance.randrange(step)}]
        size = random_size(chance, chance.choice(["a", "a", "ab"]), 4)
        short = Shortener(lambda name, values=values: values).shortest(size)
        assert len(dims.text(short)) <= len(dims.text(size))
        changed += short != size
        tried = [value for run in values for value in (*run[:60], *run[-5:])]
        for a in tried:
            sizes = {"a": a, "b": chance.choice(tried)}
            assert dims.evaluate(short, sizes) == dims.evaluate(size, sizes), (dims.text(size), dims.text(short))
    assert changed
