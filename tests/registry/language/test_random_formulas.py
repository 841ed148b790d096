"""Random formulas and conditions over symbols, against plain integers."""

import itertools
import os
import random

import pytest
import sympy
from support import value_of

from opsheet.registry.language.namespaces import open_formula
from opsheet.registry.language.scope import Scope
from opsheet.registry.symbolic import conditions, dims
from opsheet.registry.symbolic.facts import Facts
from opsheet.registry.symbolic.unknown import UNKNOWN

SEEDS = range(int(os.environ.get("OPSHEET_TEST_SEEDS", "3")))
SIZES = [dict(zip("abc", sizes)) for sizes in itertools.product([0, 1, 2, 3, 7, 16], [0, 1, 2, 5, 33], [0, 1, 4])]


def number(chance, depth):
    if not depth or chance.random() < 0.15:
        return chance.choice(["a", "a", "b", "c", str(chance.randint(-3, 9))])
    left, right, k = number(chance, depth - 1), number(chance, depth - 1), chance.choice([2, 2, 3, 4, 7, 8, -2])
    forms = ["({l} + {r})", "({l} - {r})", "({l} * {r})", "({l} * {k})", "({l} // {k})", "({l} % {k})", "(-{l})"]
    forms += ["min({l}, {r})", "max({l}, {r})", "({l} // {r})", "({l} % {r})", "abs({l})", "(({l} + {r}) // {k})"]
    if chance.random() < 0.08:
        return f"({left} if {condition(chance, depth - 1)} else {right})"
    return chance.choice(forms).format(l=left, r=right, k=k)


def condition(chance, depth):
    if depth and chance.random() < 0.3:
        return (
            f"({condition(chance, depth - 1)} {chance.choice(['and', 'or', 'and not'])} {condition(chance, depth - 1)})"
        )
    return f"{number(chance, depth)} {chance.choice(['<', '<=', '==', '!=', '>', '>='])} {number(chance, depth // 2)}"


def symbolic(text, facts):
    scope = Scope(facts)
    scope.update({name: dims.symbol(name) for name in "abc"})
    return scope.perhaps(open_formula(text))


def plain(text):
    """Each set of sizes at which the formula is defined, with its value there."""
    code = compile(text, "test", "eval")
    for sizes in SIZES:
        try:
            yield sizes, eval(code, {}, dict(sizes))
        except ZeroDivisionError:
            continue


def agrees(text, sizes, expected):
    """A divisor of 0 can stand in a branch that is not taken. It then gives no value, but never a wrong one."""
    try:
        return value_of(text, sizes) == expected
    except ZeroDivisionError:
        return True


@pytest.mark.parametrize("seed", SEEDS)
def test_a_formula_and_its_text_have_the_value_of_plain_integers(seed):
    chance, known = random.Random(seed), 0
    for _ in range(60):
        text = number(chance, 3)
        if (size := symbolic(text, Facts())) is not UNKNOWN:
            known += 1
            for sizes, expected in plain(text):
                assert agrees(dims.text(size), sizes, expected), (text, dims.text(size), sizes)
    assert known > 35


@pytest.mark.parametrize("seed", SEEDS)
def test_what_is_learnt_never_changes_a_value_where_it_holds(seed):
    chance, compared = random.Random(seed), 0
    for _ in range(40):
        facts, allowed = Facts(), SIZES
        for text in (condition(chance, 1), condition(chance, 2)):
            truth = symbolic(text, facts)
            if truth is UNKNOWN:
                continue
            answers = [(sizes, answer) for sizes, answer in plain(text) if sizes in allowed]
            for sizes, answer in answers:
                assert agrees(str(truth), sizes, answer), (text, str(truth), sizes)
            facts.require(truth)
            allowed = [sizes for sizes, answer in answers if answer]
        reported, _ = facts.report()
        text = number(chance, 2)
        size = symbolic(text, facts)
        for sizes, expected in plain(text):
            if sizes in allowed and size is not UNKNOWN:
                compared += 1
                assert agrees(dims.text(facts.simplify(size)), sizes, expected), (text, reported, sizes)
                assert all(agrees(str(fact), sizes, True) for fact in reported)
    assert compared > 200


@pytest.mark.parametrize("seed", SEEDS)
def test_the_reported_constraints_say_as_much_as_all_of_them(seed):
    chance = random.Random(seed)
    for _ in range(25):
        facts = Facts()
        for _ in range(4):
            if " // (" not in (text := condition(chance, 1)) and not any(
                f"{s} {n}" in text for s in "/%" for n in "abc"
            ):
                facts.require(symbolic(text, facts))
        for sizes in SIZES:
            said = [
                all(conditions.evaluate(f.condition, sizes) for f in listed)
                for listed in (facts.constraints, facts.report()[0])
            ]
            assert said[0] == said[1], (list(map(str, facts.constraints)), list(map(str, facts.report()[0])), sizes)


@pytest.mark.parametrize(
    ("text", "short"),
    [
        ("(((((a + 1) // 2 + 1) // 2 + 1) // 2 + 1) // 2 + 1) // 2", "(a + 31)//32"),
        ("a + (7 - a % 7) % 7", "7*((a + 6)//7)"),
        ("(a + a % 2) // 2", "(a + 1)//2"),
        ("2 * (a % 3) % 8", "2*(a % 3)"),
        ("a * (b + c) * 64 // (8 * a * (b + c))", "8"),
        ("min(min(a, 512), 600)", "min(a, 512)"),
        ("max(a + b, a)", "a + b"),
        ("max(max(a // 2, 1) // 2, 1)", "max(a//4, 1)"),
        ("(a + 1) * (b + 1)", "(a + 1)*(b + 1)"),
        ("a if a > b else b", "max(a, b)"),
        ("ceil(a / 4)", "(a + 3)//4"),
        ("floor(10 * 0.7)", "7"),
        ("floor(a * 1.5)", "3*a//2"),
        ("(a - 3) // 2 + 1", "(a - 1)//2"),
    ],
)
def test_sizes_stay_short(text, short):
    assert dims.text(symbolic(text, Facts())) == short


def test_a_float_factor_that_float32_rounds_otherwise_gives_no_formula():
    import numpy as np

    sizes = np.arange(65537)
    for factor in ("0.1", "0.3", "0.7", "0.9", "1.1", "1.3", "2.3", "0.35"):
        truth = np.floor(sizes.astype(np.float32) * np.float32(factor))
        size = symbolic(f"floor(a * {factor})", Facts())
        exact = sizes * sympy.Rational(factor).p // sympy.Rational(factor).q
        assert (size is not UNKNOWN) == np.array_equal(truth, exact), factor


def test_sizes_are_sympy_expressions_that_can_be_substituted():
    size = symbolic("min((a + 31) // 32, b) + a % (b + 1)", Facts())
    assert size.subs({"a": 100, "b": 6}) == 4 + 2
    assert symbolic("2 * a + 1", Facts()) == 2 * sympy.Symbol("a") + 1


def test_sums_and_products_are_built_as_sympy_would_build_them():
    chance = random.Random(0)
    for _ in range(100):
        size = symbolic(number(chance, 3), Facts())
        for part in sympy.preorder_traversal(size) if isinstance(size, sympy.Expr) else ():
            assert not part.args or part.func(*part.args) == part
