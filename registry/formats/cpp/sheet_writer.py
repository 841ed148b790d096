"""One sheet as a C++ function that declares its tensors and attributes, binds a node, and checks the conditions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...language import ir
from ...language.formula import Formula
from ...language.kinds import TENSOR
from ...language.pattern import Alternatives, Choice, ContainerForm, FixedDtypes, Form, Item, TensorForm, tensor_forms
from ...onnx_defs import ANY_DOMAIN, history
from ...sheets.attributes import convert
from ...sheets.records import Attribute, Condition, Port, Sheet
from ...sheets.signature import Signature, Slot, first_opset, signature
from .formula_writer import FormulaWriter, Functions, braces, literal, refusal
from .text import comment, digest, guarded, string, word


@dataclass(frozen=True)
class SheetWriter:
    sheet: Sheet
    functions: Functions

    def lines(self) -> list[str]:
        """Its name holds a digest of its code, so two headers share it only if they agree on it."""
        sheet = self.sheet
        body, entries = [f"  {line}" for line in self._body()], list(self._entries())
        name = f"{word(sheet.ops[0])}_{digest(repr((body, entries)))}"
        return guarded(
            name,
            [
                *comment(f"{sheet.domain}: {', '.join(sheet.ops)}, since version {sheet.since}"),
                *comment(sheet.doc),
                f"inline void {name}(Node& node) {{",
                *body,
                "}",
                f"inline const bool {name}_entered = enter({{",
                *(f"    {{{entry}, {name}}}," for entry in entries),
                "});",
            ],
        )

    def _entries(self) -> Iterator[str]:
        sheet = self.sheet
        names = [(sheet.domain, op, 2) for op in sheet.ops]
        names += [(domain, name, int(domain != ANY_DOMAIN)) for domain, name in sheet.aliases]
        for domain, name, standing in names:
            op = name if name in sheet.ops else sheet.ops[0]
            if (since := first_opset(sheet, op)) >= 2**63:
                raise refusal("a version of more than 64 bits", "Use a smaller `since`.", sheet.place)
            typed = "true" if sheet.types else "false"
            yield f"{string(domain)}, {string(name)}, {since}, {standing}, {string(op)}, {typed}"

    def _body(self) -> Iterator[str]:
        sheet = self.sheet
        self._refuse_what_the_runtime_lacks()
        if sheet.bound:
            yield f"node.binds({braces(map(string, sorted(sheet.bound)))});"
        for name, allowed in sheet.types.items():
            yield f"node.type({string(name)}, {string(' '.join(allowed))});"
        for port in sheet.inputs:
            yield self._port("input", port)
        for port in sheet.outputs:
            self._check_own_shape(port)
            yield self._port("output", port)
        yield from self._signatures()
        for name, formula in sheet.lets.items():
            yield f"node.let({string(name)}, {self._formula(formula)});"
        yield "if (!node.bind()) return;"
        for condition in sheet.require:
            yield from self._condition(condition)

    def _refuse_what_the_runtime_lacks(self) -> None:
        step = "Use `opsheet.infer` for this op, or write its sheet without that."
        if self.sheet.when:
            raise refusal("`when`", step, self.sheet.when.place)
        for port in (*self.sheet.inputs, *self.sheet.outputs):
            for key, value in {"count": port.count, "scalar": port.scalar, "updates": port.updates}.items():
                if value:
                    raise refusal(f"`{key}`, which `{port.outside}` has", step, port.place)
            for form in tensor_forms(port.pattern):
                for solution in form.plan.solutions if form.plan else ():
                    if not _is_read(solution.name, self.sheet):
                        construct = f"a solved dim, as `{solution.name}` is"
                        raise refusal(construct, "Name the size, and compute the rest in `let`.", port.pattern.place)

    def _check_own_shape(self, port: Port) -> None:
        for form in tensor_forms(port.pattern) if self.sheet.body else ():
            is_whole = self.sheet.names.get(form.head) is TENSOR or form.head in self.sheet.lets
            if form.items is None and not is_whole:
                construct = f"a shape that only `body` gives, as that of `{port.outside}`"
                raise refusal(construct, "Write the dims in the output's pattern.", port.pattern.place)

    def _port(self, side: str, port: Port) -> str:
        more = [
            f".called({string(port.outside)})" * (port.outside != port.name),
            ".optional()" * port.optional,
            f".variadic({braces(map(string, port.variadic))})" if port.variadic is not None else "",
            f".rank({self._formula(port.rank)})" if port.rank else "",
            f".value({self._formula(port.value)})" if port.value else "",
        ]
        head = f"node.{side}({string(port.name)}, {string(port.pattern.text)},"
        return f"{head} {self._form(port.pattern.form, port)}){''.join(more)};"

    def _form(self, form: Form, port: Port) -> str:
        match form:
            case TensorForm(_, None):
                return f"tensor({self._head(form)})"
            case TensorForm(_, items):
                return f"tensor({self._head(form)}, {braces(map(self._item, items or ()))})"
            case Alternatives(options):
                return f"one_of({braces(self._form(option, port) for option in options)})"
            case Choice(test, yes, no):
                return f"choice({self._formula(test)}, {self._form(yes, port)}, {self._form(no, port)})"
            case ContainerForm(kind):
                step = "The header knows only tensors. Use `opsheet.infer` for this op."
                raise refusal(f"`{kind}[…]`, the type of `{port.outside}`", step, port.pattern.place)
        return "nullptr"

    def _head(self, form: TensorForm) -> str:
        if form.head in self.sheet.names:
            return string(form.head)
        allowed = form.dtype.dtypes if isinstance(form.dtype, FixedDtypes) else ()
        return f"Head({string(form.head)}, {string(' '.join(allowed))})"

    def _item(self, item: Item) -> str:
        code = string(item.name or "") if item.name in ("_", "?") else self._formula(item.formula)
        return f"dims({code})" if item.star else f"at_axis({code}, {self._formula(item.axis)})" if item.axis else code

    def _formula(self, formula: Formula) -> str:
        match formula.tree:
            case ir.Name(name) | ir.OwnName(name) | ir.LetName(name):
                return string(name)
            case ir.Constant(int(size)) if str(size) == formula.text and size is not True and 0 < size < 2**31:
                return str(size)
        return f"{{{string(formula.text)}, [] {{ return {self._code(formula)}; }}}}"

    def _code(self, formula: Formula) -> str:
        return FormulaWriter(self.functions, {}).code(formula.tree)

    def _condition(self, condition: Condition) -> Iterator[str]:
        text, code = string(condition.check.text), self._code(condition.check)
        if condition.message:
            parts = (string(part) if isinstance(part, str) else self._code(part) for part in condition.message.parts)
            message = f"message({braces(parts)})"
        else:
            names = [name for name in condition.check.names if name in self.sheet.names and name != "node"]
            message = f"node.does_not_hold({text}, {braces(map(string, names))})"
        if condition.warns:
            yield from (f"if (node.doubts({code}))", f"  node.warn({message});")
        else:
            yield f"if (node.breaks({text}, {code}))"
            yield f"  return node.refuse({message});"

    def _signatures(self) -> Iterator[str]:
        """A standard op has a signature for each of its versions in onnx."""
        tests: dict[tuple[str, ...], list[str]] = {}
        for op in self.sheet.ops:
            first = first_opset(self.sheet, op)
            later = sorted({s.since_version for s in history(self.sheet.domain, op) if s.since_version > first})
            for start, end in zip([first, *later], [*(f", {version - 1}" for version in later), ""]):
                lines = tuple(_signature(signature(self.sheet, op, start)))
                tests.setdefault(lines, []).append(f"node.is({string(op)}, {start}{end})")
        for lines, versions in tests.items():
            if len(tests) == 1:
                yield from lines
            elif lines:
                yield from (f"if ({' || '.join(versions)}) {{", *(f"  {line}" for line in lines), "}")


def _is_read(name: str, sheet: Sheet) -> bool:
    """Whether some input has the name bare."""
    plans = [form.plan for port in sheet.inputs for form in tensor_forms(port.pattern) if form.plan]
    return any(read.name == name for plan in plans for read in plan.reads)


def _signature(found: Signature) -> Iterator[str]:
    if found.schema:
        yield f"node.standard({_slots(found.inputs)}, {_slots(found.outputs)});"
    yield from map(_attribute, found.attributes.values())


def _slots(slots: Sequence[Slot]) -> str:
    arities = ("Variadic" if slot.variadic else "Optional" if slot.optional else "Required" for slot in slots)
    return braces(braces([arity, string(" ".join(slot.dtypes or ()))]) for arity, slot in zip(arities, slots))


def _attribute(attribute: Attribute) -> str:
    kind, place = attribute.type, attribute.place
    code = f"node.attribute({string(attribute.name)}, {string(kind)})"
    code += f".called({string(attribute.outside)})" * (attribute.outside != attribute.name)
    if attribute.default is not None:
        code += f".otherwise({literal(convert(attribute.default, kind), place)})"
    elif not attribute.required:
        code += ".optional()"
    if choices := attribute.choices:
        of_items = kind in ("ints", "floats", "strings") and not all(isinstance(each, list) for each in choices)
        code += f".among({braces(literal(convert(each, kind[:-1] if of_items else kind), place) for each in choices)})"
    return code + ";"
