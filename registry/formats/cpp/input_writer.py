"""Prints the part of a shape function that matches a node's inputs, in the three passes of `rules/bind_inputs.py`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from ...language.pattern import (
    BLANKS,
    AroundAxis,
    ComputedHead,
    DimCondition,
    FixedDtypes,
    FixedPositions,
    Item,
    ShapePlan,
    TensorForm,
    TypeVariable,
)
from ...sheets.records import ListCount
from .formula_writer import FormulaWriter, braces
from .function_body import FunctionBody, block
from .input_order import Guard, MatchStep, Option, SolveStep
from .ports import PortUse
from .text import string


@dataclass(frozen=True, slots=True)
class _InputAtHand:
    """The tensor that some lines are about: an input, or in a loop each one of a list."""

    variable: str
    writer: FormulaWriter

    def call(self, method: str, *arguments: object) -> str:
        return f"{self.variable}.{method}({', '.join(map(str, arguments))})"

    def unless(self, *tests: str) -> list[str]:
        """Refuses the node unless all hold."""
        if not tests:
            return []
        return [f"if ({' || '.join(f'!{test}' for test in tests)}) return {self.call('refuse')};"]


class InputWriter:
    def __init__(self, body: FunctionBody) -> None:
        self._body = body
        self._index, self._item = body.new_variable("i"), body.new_variable("item")

    def write(self) -> None:
        body = self._body
        self._place()
        for step in body.plan.steps:
            if isinstance(step, MatchStep):
                self._match(step)
            else:
                self._solve(step)
        body.close_names()
        for step in body.plan.steps:
            if isinstance(step, MatchStep):
                self._check_sizes(step)
        for use in body.usage.inputs:
            if count := use.port.count:
                arguments = f"{use.index}, {body.code(count.formula)}, {string(count.formula.text)}"
                body.add([f"if (node.breaks_input_count({arguments})) return false;"])

    # Where each input lies among the node's

    def _place(self) -> None:
        body = self._body
        counts = [use.port.count for use in body.usage.inputs]
        if name := next((count.decides.name for count in counts if count and count.decides), None):
            parts = braces(map(self._factor_and_offset, counts))
            total = " + ".join(count.formula.text if count else "1" for count in counts)
            body.add([f"{body.read(name)}.bind(node.decide_count({string(name)}, {parts}, {string(total)}), nullptr);"])
            body.add([f"if (node.fails({body.read(name)})) return false;"])
        lengths = braces(map(self._length, counts)) if any(counts) else ""
        body.add([f"if (!node.place_inputs({lengths})) return false;"])

    def _factor_and_offset(self, count: ListCount | None) -> str:
        if count is None:
            return "{0, 1}"
        if count.decides is None:
            return braces(["0", f"as_count({self._body.code(count.formula)}, {string(count.formula.text)})"])
        parts = (count.decides.factor, count.decides.offset)
        return braces(f"as_count({self._body.code(part)}, {string(part.text)}, true)" for part in parts)

    def _length(self, count: ListCount | None) -> str:
        if count is None or not count.is_early:
            return "none"
        return f"as_count({self._body.code(count.formula)}, {string(count.formula.text)})"

    # One tensor, or each of a list

    def _at_hand(self, use: PortUse) -> _InputAtHand:
        body = self._body
        if not use.is_list:
            return _InputAtHand(body.variable(use.port.name), body.writer())
        own = {name: f"{body.read(name)}.at({self._index})" for name in use.port.variadic or ()}
        return _InputAtHand(self._item, body.writer(own))

    def _for_each(self, use: PortUse, lines: list[str]) -> list[str]:
        if not lines:
            return []
        name, index = self._body.variable(use.port.name), self._index
        if use.is_list:
            first = f"Input& {self._item} = node.input({use.index}, {index});"
            return block(f"for (Int {index} = 0; {index} < {name}.count(); ++{index})", [first, *lines])
        if use.is_required:
            return lines
        return block(f"if ({name}.is_present())", lines)

    def _bindable(self, name: str, tensor: _InputAtHand) -> str:
        return tensor.writer.own.get(name) or self._body.read(name)

    # The first pass

    def _match(self, step: MatchStep) -> None:
        body, use = self._body, step.use
        if not step.has_choice and not _asks_anything(step.options[0].form):
            return
        tensor = self._at_hand(use)
        if step.has_choice:
            lines = [line for option in step.options for line in self._trial(option, tensor)]
            lines += tensor.unless(tensor.call("choose"))
        else:
            form = step.options[0].form
            lines = [*tensor.unless(*self._tests(form, tensor)), *self._reads(form, tensor)]
        lists = [body.read(name) for name in tensor.writer.own]
        starts = [f"if (!{each}.start(node, {use.index})) return false;" for each in lists]
        body.add([*starts, *self._for_each(use, lines), *(f"{each}.gather();" for each in lists)])

    def _trial(self, option: Option, tensor: _InputAtHand) -> list[str]:
        """Sizes are compared here too, since they may tell the forms apart."""
        guards = [_guard(guard, tensor.writer) for guard in option.guards]
        while len(guards) > 1:
            guards[:2] = [f"both({guards[0]}, {guards[1]})"]
        tests = " && ".join([tensor.call("tries", option.number, *guards), *self._tests(option.form, tensor)])
        expected = [_expect(condition, tensor) for condition in _conditions(option.form)]
        return block(f"if ({tests})", [*self._reads(option.form, tensor), *expected]) or [f"(void)({tests});"]

    def _tests(self, form: TensorForm, tensor: _InputAtHand) -> Iterator[str]:
        match form.dtype:
            case TypeVariable(name):
                yield tensor.call("has_dtype", self._bindable(name, tensor))
            case FixedDtypes([dtype]):
                yield tensor.call("has_dtype", string(dtype))
            case FixedDtypes(dtypes):
                yield tensor.call("has_dtype", string(" ".join(dtypes)), string(form.head))
            case ComputedHead(formula):
                yield tensor.call("has_computed_dtype", tensor.writer.checked(formula))
        if form.plan:
            yield _rank_test(form.plan, tensor)

    def _reads(self, form: TensorForm, tensor: _InputAtHand) -> Iterator[str]:
        for read in form.plan.reads if form.plan else ():
            if read.name in self._body.plan.plain:
                yield self._body.define(read.name, tensor.call("size", read.index))
            else:
                yield tensor.call("read", self._bindable(read.name, tensor), read.index) + ";"

    # The second pass

    def _solve(self, step: SolveStep) -> None:
        solution, tensor = step.solution, self._at_hand(step.match.use)
        factor, offset = tensor.writer.checked(solution.factor), tensor.writer.checked(solution.offset)
        name = self._bindable(solution.name, tensor)
        lines = tensor.unless(tensor.call("solve", name, solution.index, factor, offset))
        if step.match.has_choice:
            lines = block(f"if ({tensor.call('may_be', step.option.number)})", lines)
        lines = self._for_each(step.match.use, lines)
        if solution.name in tensor.writer.own:
            lines.append(f"{self._body.read(solution.name)}.gather();")
        self._body.add(lines)

    # The third pass

    def _check_sizes(self, step: MatchStep) -> None:
        plans = [option.form.plan for option in step.options if option.form.plan]
        plain = self._body.plan.plain
        if not any(plan.conditions or {read.name for read in plan.reads} - plain for plan in plans):
            return
        tensor, lines = self._at_hand(step.use), list[str]()
        for option in step.options:
            conditions = _conditions(option.form)
            if step.has_choice:
                late = [each for each in conditions if each.formula.all_names() & self._body.sheet.bound]
                lines += block(f"if ({tensor.call('may_be', option.number)})", [_expect(each, tensor) for each in late])
            else:
                lines += [_expect(condition, tensor) for condition in conditions]
        self._body.add(self._for_each(step.use, lines + tensor.unless(tensor.call("sizes_fit"))))


def _asks_anything(form: TensorForm) -> bool:
    return form.plan is not None or isinstance(form.dtype, TypeVariable | FixedDtypes | ComputedHead)


def _conditions(form: TensorForm) -> tuple[DimCondition, ...]:
    return form.plan.conditions if form.plan else ()


def _expect(condition: DimCondition, tensor: _InputAtHand) -> str:
    formula = condition.formula
    return tensor.call("expect", condition.index, tensor.writer.argument(formula.tree), string(formula.text)) + ";"


def _guard(guard: Guard, writer: FormulaWriter) -> str:
    test = writer.checked(guard.test)
    return test if guard.holds else f"!{test}"


def _rank_test(plan: ShapePlan, tensor: _InputAtHand) -> str:
    if isinstance(plan.layout, AroundAxis):
        return tensor.call("has_axis", tensor.writer.checked(plan.layout.axis))
    if not isinstance(plan.layout, FixedPositions):
        return tensor.call("has_widths", f"Items{braces(_width(item, tensor.writer) for item in plan.layout.items)}")
    if plan.is_rank_fixed:
        return tensor.call("has_rank", plan.least_rank)
    star = next(index for index, position in enumerate(plan.layout.positions) if isinstance(position, slice))
    return tensor.call("has_least_rank", plan.least_rank, star)


def _width(item: Item, writer: FormulaWriter) -> str:
    if not item.star:
        return "none"
    if item.name in BLANKS:
        return "unknown"
    return f"width({writer.checked(item.formula)})"
