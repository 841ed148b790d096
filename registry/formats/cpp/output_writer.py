"""Prints the part of a shape function that gives a node its outputs, as `rules/build_outputs.py` does."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ...language import ir
from ...language.kinds import TENSOR
from ...language.pattern import (
    BLANKS,
    Alternatives,
    AnyDtype,
    Choice,
    ComputedHead,
    ContainerForm,
    FixedDtypes,
    Form,
    Item,
    TensorForm,
    tensor_forms,
)
from .formula_writer import FormulaWriter, braces, lambda_of, refusal
from .function_body import FunctionBody, block
from .input_order import container_refusal
from .ports import PortUse
from .text import string


def write_outputs(body: FunctionBody) -> None:
    uses = body.usage.outputs
    counts = ""
    if sum(use.is_list for use in uses) > 1:
        counts = braces(_count(body, use) for use in uses)
    body.add([f"if (!node.place_outputs({counts})) return false;"])
    for use in uses:
        _refuse_shapes_of_bodies(body, use)
        variable = body.new_variable(use.port.name)
        if use.is_list:
            _write_list(body, use, variable)
        else:
            lines = _OutputAtHand(body, use, variable, body.writer()).lines()
            body.add([f"Output {variable} = node.output({use.index});", *lines])


def _count(body: FunctionBody, use: PortUse) -> str:
    if not use.is_list:
        return "none"
    count = body.writer().checked(use.port.count.formula) if use.port.count else "none"
    return f"output_count({count}, {braces(map(body.read, use.port.variadic or ()))})"


def _write_list(body: FunctionBody, use: PortUse, variable: str) -> None:
    if count := use.port.count:
        arguments = f"{use.index}, {body.code(count.formula)}, {string(count.formula.text)}"
        body.add([f"if (node.breaks_output_count({arguments})) return false;"])
    lists = {name: body.read(name) for name in use.port.variadic or ()}
    body.add(
        f"if (node.lacks_items({use.index}, {code}, {string(name)})) return false;" for name, code in lists.items()
    )
    index = body.new_variable("at")
    writer = body.writer({name: f"{code}[{index}]" for name, code in lists.items()})
    lines = [
        f"Output {variable} = node.output({use.index}, {index});",
        *_OutputAtHand(body, use, variable, writer).lines(),
    ]
    body.add(block(f"for (Int {index} = 0; {index} < node.output_places[{use.index}].size(); ++{index})", lines))


def _refuse_shapes_of_bodies(body: FunctionBody, use: PortUse) -> None:
    sheet, port = body.sheet, use.port
    for form in tensor_forms(port.pattern) if sheet.body and not port.updates else ():
        is_whole = sheet.names.get(form.head) is TENSOR or form.head in (*sheet.lets, *(port.variadic or ()))
        if form.items is None and not is_whole:
            construct = f"a shape that only `body` gives, as that of `{port.outside}`"
            raise refusal(construct, "Write the dims in the output's pattern.", port.pattern.place)


@dataclass(frozen=True)
class _OutputAtHand:
    body: FunctionBody
    use: PortUse
    variable: str
    writer: FormulaWriter

    def lines(self) -> list[str]:
        port, name = self.use.port, self.variable
        form, lines = port.pattern.form, []
        if port.rank:
            lines.append(f"{name}.has_rank({self.writer.checked(port.rank)});")
        if port.updates:
            call = f"set_like({self._tensor(form)})"
        elif isinstance(form, TensorForm) and not _may_be_whole(form):
            call = f"set({self._dtype(form)}, {self._parts(form)})"
        else:
            call = f"set({self._tensor(form)})"
        lines.append(f"if (!{name}.{call}) return false;")
        if port.value and not port.updates:
            elements = lambda_of(self.writer.code(port.value.tree))
            lines.append(f"{name}.has_elements({elements}, {string(port.value.text)});")
        return lines

    def _tensor(self, form: Form) -> str:
        match form:
            case TensorForm() if _may_be_whole(form):
                return f"{self.variable}.whole({self.writer.checked(form.formula)}, {string(form.head)})"
            case TensorForm():
                return f"{self.variable}.tensor({self._dtype(form)}, {self._parts(form)})"
            case Choice(test, yes, no):
                return self._choose(self.writer.checked(test), yes, [no])
            case Alternatives([first, *others]):
                return self._choose("unknown", first, others)
            case ContainerForm(kind):
                raise container_refusal(kind, self.use)
        return "none"

    def _choose(self, test: str, yes: Form, others: Sequence[Form]) -> str:
        no = others[0] if len(others) == 1 else Alternatives(tuple(others))
        return f"Output::choose({test}, {lambda_of(self._tensor(yes))}, {lambda_of(self._tensor(no))})"

    def _dtype(self, form: TensorForm) -> str:
        match form.dtype:
            case AnyDtype():
                return "unknown"
            case FixedDtypes(dtypes):
                return string(dtypes[0])
            case ComputedHead():
                return f"Output::dtype({self.writer.checked(form.formula)}, {string(form.head)})"
        return self.writer.code(form.formula.tree)

    def _parts(self, form: TensorForm) -> str:
        if form.items is None:
            return "{dims(unknown)}"
        return braces(map(self._part, form.items))

    def _part(self, item: Item) -> str:
        """It comes with its text, for messages, unless it can't be at fault."""
        tree, arguments = item.formula.tree, ["unknown"]
        if item.name not in BLANKS:
            arguments = [self.writer.argument(tree)]
            is_size = isinstance(tree, ir.Constant) and arguments[0].isdigit()
            if not is_size and item.name not in self.body.plan.plain:
                arguments.append(string(item.formula.text))
        if item.star:
            return f"dims({', '.join(arguments)})"
        return braces(arguments) if len(arguments) > 1 else arguments[0]


def _may_be_whole(form: TensorForm) -> bool:
    return form.items is None and isinstance(form.dtype, ComputedHead)
