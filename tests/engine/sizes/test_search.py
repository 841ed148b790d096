"""The search for legal sizes, against trying every choice."""

import itertools
import os
import random

import pytest
from random_sizes import random_condition

from opsheet.engine.sizes import search
from opsheet.engine.sizes.search import Search
from opsheet.registry.diagnostics import OpsheetError
from opsheet.registry.language.typed_sizes import parse_dim
from opsheet.registry.symbolic import conditions, dims
from opsheet.registry.symbolic.solver import Logic

SEEDS = range(int(os.environ.get("OPSHEET_TEST_SEEDS", "5")))
WIDE = range(1, 100_001)


def equation(text):
    return Logic().equal(*(parse_dim(side, dims.symbol) for side in text.split(" == ")))


@pytest.mark.parametrize("seed", SEEDS)
def test_legal_values_are_those_of_some_choice_that_meets_all_conditions(seed):
    chance = random.Random(seed)
    for _ in range(6):
        names = chance.choice(["ab", "ab", "abc"])
        tests = [random_condition(chance, names, chance.randint(1, 2)) for _ in range(chance.randint(1, 2))]
        tests = [test for test in tests if len(conditions.symbols(test)) > 1] or tests[:1]
        ranges = {name: range(chance.randint(0, 3), {2: 60, 3: 18}[len(names)]) for name in names}
        choices = [dict(zip(names, values)) for values in itertools.product(*ranges.values())]
        legal = [choice for choice in choices if all(conditions.evaluate(test, choice) for test in tests)]
        found = Search(tests, {name: [values] for name, values in ranges.items()})
        assert found.solution() in (legal or [None])
        for name in names if legal else ():
            values = sorted({choice[name] for choice in legal})
            assert found.legal_values(name) == values, list(map(str, tests))
            assert found.nearest(name, 9, 0) == max((n for n in values if n <= 9), default=None)
            assert found.nearest(name, 9, 99) == min((n for n in values if n >= 9), default=None)


@pytest.mark.parametrize(
    ("text", "is_legal"),
    [
        ("a == b", lambda a: True),
        ("a == b + c + 5", lambda a: a >= 5),
        ("a + b == 2048", lambda a: a <= 2048),
        ("a == 2*b", lambda a: a % 2 == 0),
        ("a == 6*b + 4*c", lambda a: a % 2 == 0 and a >= 4),
        ("a//16 == b//16", lambda a: True),
        ("(a//16)*(b//16) == 196", lambda a: a >= 16 and 196 % (a // 16) == 0),
        ("a*(b + 3) % (9*(a//3)*(b//3 + 1)) == 0", lambda a: a % 3 == 0),
        ("(a*b + 1) % 6 == 0", lambda a: a % 6 in (1, 5)),
    ],
)
def test_a_wide_range_needs_few_searches(monkeypatch, text, is_legal):
    searches = []
    solve = Search._solve
    monkeypatch.setattr(Search, "_solve", lambda *arguments: searches.append(1) or solve(*arguments))
    assert Search([equation(text)], {"a": [WIDE]}).legal_values("a") == list(filter(is_legal, WIDE))
    assert len(searches) < len(WIDE) / 10


def test_a_size_that_is_tied_to_one_with_no_value_has_none():
    assert Search([equation("a == b")], {"a": [WIDE], "b": []}).legal_values("a") == []


def test_a_search_that_runs_out_of_steps_says_so(monkeypatch):
    monkeypatch.setattr(search, "_MOST_BRANCHES", 20)
    with pytest.raises(OpsheetError, match="undecided-sizes"):
        Search([equation("a*a == 2*b*b")], {"a": [WIDE], "b": [WIDE]}).solution()
