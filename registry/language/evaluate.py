"""What a checked formula means. `Evaluator` turns its tree into closures once, and each node then runs those.

A body has the same meaning: its compiler is a subclass, which adds what tensors need.

Most values are plain ints and lists. Each closure deals with those itself, and leaves the rest to `operators`.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias, cast
from weakref import WeakKeyDictionary

from ..symbolic.conditions import Open, Truth
from ..symbolic.unknown import UNKNOWN
from . import ir, numbers, operators
from .operators import as_list, show, truth
from .scope import Callback, Scope
from .values import FormulaValue, Tensor

Test: TypeAlias = Callable[[Scope], Truth]
Assign: TypeAlias = Callable[[Scope, FormulaValue], None]

_ON_INTS = {"+": operator.add, "-": operator.sub}  # the signs that can't fail on two ints, nor make them huge
_IS_SAME = {"is": True, "==": True, "is not": False, "!=": False}
_FUNCTION_BODIES: WeakKeyDictionary[ir.Function, Callback] = WeakKeyDictionary()


@dataclass(frozen=True, slots=True)
class _Loop:
    source: Callback
    assign: Assign
    tests: list[Test]


class Evaluator:
    def compile(self, node: ir.Expression) -> Callback:
        match node:
            case ir.Name(name):
                return self.name(name)
            case ir.Constant(value):
                return _constant(value)
            case ir.Local(variable):
                return operator.itemgetter(variable)
            case ir.LetName():
                return self.let(node)
            case ir.FieldOf(owner, name):
                return self.field(self.compile(owner), name)
            case ir.Arithmetic():
                return self.arithmetic(node)
            case ir.BuiltinCall():
                return self.builtin_call(node)
            case ir.Comparison():
                return self.comparison(node)
            case ir.Conditional():
                return self.conditional(node)
            case ir.Junction():
                return self.junction(node)
            case ir.Index():
                return self.index(node)
            case ir.ListLiteral(items) | ir.MappingLiteral(items):
                return self.list_of(items)
            case ir.Comprehension():
                return self.comprehension(node)
            case ir.FunctionCall():
                return self.function_call(node)
            case ir.Unary("not", operand):
                return _negation(self.test(operand))
            case ir.Unary():
                return self.unary(node)
            case ir.IsUnknown(operand):
                return self.is_unknown(self.compile(operand))
            case ir.Lookup():
                return self.lookup(node)
            case ir.OwnName(name):
                return lambda scope: scope.own[name]
        raise AssertionError(f"`{node.span.text}` has not been checked")

    def test(self, node: ir.Expression) -> Test:
        """For a formula that stands where a condition belongs, so that only its truth matters."""
        if not isinstance(node, ir.Junction):
            condition = self.condition(node)
            if _is_condition(node):
                return cast(Test, condition)
            return lambda scope: truth(condition(scope), scope.facts)
        left, right, is_or = self.test(node.left), self.test(node.right), node.word == "or"

        def run(scope: Scope) -> Truth:
            a = left(scope)
            if a is is_or:
                return a
            if type(a) is bool:
                return right(scope)
            b = scope.perhaps(right)
            return _joined(is_or, scope.facts.restate(a), b, scope)  # the right side may have assumed something

        return run

    def condition(self, node: ir.Expression) -> Callback:
        """For a value whose truth will be asked."""
        return self.compile(node)

    def either(self, test: Truth, yes: FormulaValue, no: FormulaValue, scope: Scope) -> FormulaValue:
        """The value of `yes if test else no`, where the test is not decided."""
        return operators.agree(test, yes, no, scope.facts)

    def name(self, name: str) -> Callback:
        return operator.itemgetter(name)

    def let(self, node: ir.LetName) -> Callback:
        return operator.itemgetter(node.name)

    def field(self, owner: Callback, name: str) -> Callback:
        of_tensor = operators.FIELDS_OF_TENSORS.get(name)

        def run(scope: Scope) -> FormulaValue:
            value = owner(scope)
            if of_tensor and type(value) is Tensor:
                return of_tensor(value)
            return operators.field(value, name)

        return run

    def is_unknown(self, operand: Callback) -> Callback:
        return lambda scope: operand(scope) is UNKNOWN

    def arithmetic(self, node: ir.Arithmetic) -> Callback:
        left, sign, right = self.compile(node.left), node.sign, self.compile(node.right)
        on_ints = _ON_INTS.get(sign)

        def run(scope: Scope) -> FormulaValue:
            a, b = left(scope), right(scope)
            if on_ints and type(a) is int and type(b) is int:
                return on_ints(a, b)
            return operators.arithmetic(sign, a, b, scope)

        return run

    def unary(self, node: ir.Unary) -> Callback:
        sign, operand = node.sign, self.compile(node.operand)
        return lambda scope: operators.signed(sign, operand(scope), scope)

    def comparison(self, node: ir.Comparison) -> Callback:
        operands, signs = [self.compile(operand) for operand in node.operands], node.signs
        if len(signs) > 1:
            return lambda scope: compare_chain(signs, [operand(scope) for operand in operands], scope)
        (left, right), (sign,) = operands, signs
        other = node.operands[1]
        if sign in _IS_SAME and isinstance(other, ir.Constant) and other.value is None:
            return _absence(left, _IS_SAME[sign])
        on_ints, compare = operators.COMPARE_INTS.get(sign), operators.COMPARISONS[sign]

        def run(scope: Scope) -> FormulaValue:
            a, b = left(scope), right(scope)
            if on_ints and type(a) is int and type(b) is int:
                return on_ints(a, b)
            return compare(a, b, scope)

        return run

    def junction(self, node: ir.Junction) -> Callback:
        """Conditions give a condition, and sizes a size: `n or 1` is `max(n, 1)`."""
        left, right, is_or = self.condition(node.left), self.compile(node.right), node.word == "or"

        def run(scope: Scope) -> FormulaValue:
            a = left(scope)
            test = truth(a, scope.facts)
            if test is is_or:
                return a
            if isinstance(test, bool):
                return right(scope)
            b = scope.perhaps(right)
            test = scope.facts.restate(test)
            # `and` gives its left side only where that is 0, which is False.
            if isinstance(b, bool | Open) and (not is_or or a is UNKNOWN or isinstance(a, Open)):
                return _joined(is_or, test, b, scope)
            if isinstance(a, Open):
                a = is_or
            if is_or:
                return self.either(test, a, b, scope)
            return self.either(test, b, a, scope)

        return run

    def conditional(self, node: ir.Conditional) -> Callback:
        condition, yes, no = self.test(node.test), self.compile(node.yes), self.compile(node.no)

        def run(scope: Scope) -> FormulaValue:
            test = condition(scope)
            if test is True:
                return yes(scope)
            if test is False:
                return no(scope)
            return self.either(test, scope.perhaps(yes), scope.perhaps(no), scope)

        return run

    def lookup(self, node: ir.Lookup) -> Callback:
        key, keys = self.compile(node.key), [self.compile(each) for each in node.mapping.keys]
        items = [self.compile(item) for item in node.mapping.items]
        words = [each.value for each in node.mapping.keys if isinstance(each, ir.Constant) and type(each.value) is str]
        by_word = dict(zip(words, items)) if len(set(words)) == len(items) else {}

        def run(scope: Scope) -> FormulaValue:
            wanted = key(scope)
            if type(wanted) is str and wanted in by_word:
                return by_word[wanted](scope)
            known = [each(scope) for each in keys]
            tests = [operators.equal(wanted, each, scope) for each in known]
            options = [(test, item) for test, item in zip(tests, items) if test is not False]
            if not scope.require(scope.facts.any_of(tests)):
                raise IndexError(f"{show(wanted)} is not among the keys {show(known)}")
            if len(options) == 1:
                return options[0][1](scope)
            value = scope.perhaps(options.pop()[1])
            for test, item in reversed(options):
                value = self.either(test, scope.perhaps(item), value, scope)
            return value

        return run

    def index(self, node: ir.Index) -> Callback:
        items = self.compile(node.items)
        if isinstance(node.index, ir.Cut):
            start, stop, step = self.limits(node.index)
            return lambda scope: operators.items_between(items(scope), (start(scope), stop(scope), step(scope)), scope)
        index = self.compile(node.index)
        return lambda scope: operators.item_at(items(scope), index(scope), scope)

    def limits(self, cut: ir.Cut) -> list[Callback]:
        return [self.compile(limit or ir.Constant(None, span=cut.span)) for limit in (cut.start, cut.stop, cut.step)]

    def list_of(self, nodes: Sequence[ir.Expression]) -> Callback:
        """It is unknown if a list that is spread into it is."""
        if not any(isinstance(node, ir.Spread) for node in nodes):
            return _plain_list([self.compile(node) for node in nodes])
        parts = [
            (self.compile(node.items), True) if isinstance(node, ir.Spread) else (self.compile(node), False)
            for node in nodes
        ]

        def run(scope: Scope) -> FormulaValue:
            items = []
            for part, is_spread in parts:
                value = part(scope)
                if not is_spread:
                    items.append(value)
                elif value is UNKNOWN:
                    return UNKNOWN
                else:
                    items += as_list(value, scope)
            scope.spend(len(items))
            return items

        return run

    def builtin_call(self, node: ir.BuiltinCall) -> Callback:
        call, sees_unknown = node.builtin.call, node.builtin.sees_unknown
        if len(node.arguments) == 1 and not isinstance(node.arguments[0], ir.Spread):
            return _call_with_one(call, self.compile(node.arguments[0]), sees_unknown)
        arguments = self.list_of(node.arguments)

        def run(scope: Scope) -> FormulaValue:
            values = arguments(scope)
            if not isinstance(values, list):
                return UNKNOWN
            if not sees_unknown:
                for value in values:
                    if value is UNKNOWN:
                        return UNKNOWN
            return call(scope, *values)

        return run

    def function_call(self, node: ir.FunctionCall) -> Callback:
        body, parameters = self.function_body(node.function), node.function.parameters
        arguments = [self.compile(argument) for argument in node.arguments]

        def run(scope: Scope) -> FormulaValue:
            scope.spend(1 + len(arguments))
            # No function calls itself, so each parameter can have one place in the scope.
            scope.update(zip(parameters, [argument(scope) for argument in arguments]))
            return body(scope)

        return run

    def function_body(self, function: ir.Function) -> Callback:
        if function not in _FUNCTION_BODIES:
            _FUNCTION_BODIES[function] = Evaluator().compile(function.body)
        return _FUNCTION_BODIES[function]

    def comprehension(self, node: ir.Comprehension) -> Callback:
        element = self.compile(node.element)
        loops = [
            _Loop(self.loop_source(clause.source), _assignment(clause.target), list(map(self.filter, clause.tests)))
            for clause in node.clauses
        ]
        first, *inner = loops

        def run(scope: Scope) -> FormulaValue:
            items: list[FormulaValue] = []
            if _collect(first, inner, element, scope, items):
                return items
            return UNKNOWN

        return run

    def loop_source(self, node: ir.Expression) -> Callback:
        return self.compile(node)

    def filter(self, node: ir.Expression) -> Test:
        return self.test(node)


def _joined(is_or: bool, a: Truth, b: Truth, scope: Scope) -> Truth:
    if is_or:
        return scope.facts.any_of([a, b])
    return scope.facts.all_of([a, b])


def compare_chain(signs: Sequence[str], values: Sequence[FormulaValue], scope: Scope) -> Truth:
    pairs = zip(signs, values, values[1:])
    return scope.facts.all_of([operators.compare(sign, a, b, scope) for sign, a, b in pairs])


def _is_condition(node: ir.Expression) -> bool:
    """Whether its value is always a `Truth`."""
    return isinstance(node, ir.Comparison | ir.IsUnknown) or (isinstance(node, ir.Unary) and node.sign == "not")


def _negation(test: Test) -> Callback:
    def run(scope: Scope) -> FormulaValue:
        verdict = test(scope)
        if type(verdict) is bool:
            return not verdict
        return scope.facts.negate(verdict)

    return run


def _absence(operand: Callback, if_absent: bool) -> Callback:
    def run(scope: Scope) -> FormulaValue:
        value = operand(scope)
        if value is UNKNOWN:
            return UNKNOWN
        return (value is None) is if_absent

    return run


def _call_with_one(call: Callable[..., FormulaValue], argument: Callback, sees_unknown: bool) -> Callback:
    def run(scope: Scope) -> FormulaValue:
        value = argument(scope)
        if value is UNKNOWN and not sees_unknown:
            return UNKNOWN
        return call(scope, value)

    return run


def _constant(written: ir.ConstantValue) -> Callback:
    value: FormulaValue = numbers.single(written) if isinstance(written, float) else written
    return lambda scope: value


def _plain_list(parts: Sequence[Callback]) -> Callback:
    def run(scope: Scope) -> FormulaValue:
        scope.spend(len(parts))
        return [part(scope) for part in parts]

    return run


def _collect(loop: _Loop, inner: Sequence[_Loop], element: Callback, scope: Scope, items: list[FormulaValue]) -> bool:
    """Adds the item of each turn. False as soon as it is not known whether a turn gives one."""
    source = loop.source(scope)
    if source is UNKNOWN:
        return False
    values = as_list(source, scope)
    scope.spend(len(values))
    for value in values:
        loop.assign(scope, value)
        for test in loop.tests:
            if (passes := test(scope)) is False:
                break
            if passes is not True:
                if isinstance(passes, Open):
                    scope.open_filter = passes
                return False
        else:
            if not inner:
                items.append(element(scope))
            elif not _collect(inner[0], inner[1:], element, scope, items):
                return False
    return True


def _assignment(target: ir.Expression) -> Assign:
    if isinstance(target, ir.Local):
        variable = target.variable

        def store(scope: Scope, value: FormulaValue) -> None:
            scope[variable] = value

        return store
    assert isinstance(target, ir.ListLiteral)
    parts = [_assignment(item) for item in target.items]
    variables = [item.variable for item in target.items if isinstance(item, ir.Local)]

    def unpack(scope: Scope, value: FormulaValue) -> None:
        if value is UNKNOWN:
            value = [UNKNOWN] * len(parts)
        items = as_list(value, scope)
        if len(items) != len(parts):
            raise ValueError(f"{show(value)} does not have {len(parts)} items")
        if len(variables) == len(parts):
            scope.update(zip(variables, items))
            return
        for assign, item in zip(parts, items):
            assign(scope, item)

    return unpack
