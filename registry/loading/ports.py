"""Makes the checked `Port` of an input or an output, with the plan that matches a tensor to an input's pattern."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..diagnostics import Diagnostic, Place, an_error, suggestion
from ..language import ir
from ..language.formula import Formula
from ..language.kinds import ANY, DTYPE, INT, LIST, NONE, STRING, TENSOR
from ..language.linear import linear
from ..language.namespaces import SheetNames
from ..language.pattern import (
    BLANKS,
    Alternatives,
    AnyDtype,
    AroundAxis,
    ByLengths,
    Choice,
    ComputedHead,
    ContainerForm,
    DimCondition,
    DimRead,
    DimSolution,
    FixedDtypes,
    FixedPositions,
    Form,
    Head,
    Item,
    Pattern,
    Position,
    ShapePlan,
    TensorForm,
    TypeVariable,
    formulas,
    may_be_absent,
    tensor_forms,
    walk,
)
from ..language.typecheck import Checker
from ..sheets.records import CountedName, ListCount, Port
from ..symbolic.unknown import UNKNOWN
from ..text.located import plain
from .declarations import Declarations, WrittenPort, WrittenSheet, bare_names, fixed_dtypes

_SOLVABLE = (
    "A size binds one new name that it only adds to or multiplies, as `2 * n + 1` does. "
    "Otherwise name the size, and compute the rest in `let`."
)


@dataclass(slots=True)
class PortReader:
    written: WrittenPort
    is_input: bool
    sheet: WrittenSheet
    declared: Declarations
    names: SheetNames
    checker: Checker  # in which the port's own names stand for one tensor's

    def fail(self, code: str, cause: str, place: Place | None, help: str = "") -> None:
        self.checker.report.append(an_error(code, cause, place, help=help, tensor=str(self.written.name)))

    def read(self) -> Port:
        written, fields = self.written, self.written.fields
        self._check_variadic()
        pattern = Pattern(self._form(written.pattern.form), written.pattern.span)
        if fields.get("scalar"):
            self._check_scalar(pattern)
        return Port(
            name=str(written.name),
            outside=str(fields.get("name", written.name)),
            pattern=pattern,
            place=written.name.place,
            optional=fields.get("optional", False) or may_be_absent(pattern.form),
            variadic=written.variadic,
            static=fields.get("static", False),
            rank=self._size("rank"),
            value=self._elements("value"),
            ramp=self._elements("ramp"),
            length=self._size("length"),
            layout=plain(fields.get("layout")),
            doc=str(fields.get("doc", "")).strip(),
            vendor=plain(fields.get("vendor", {})),
            count=self._count(),
            scalar=fields.get("scalar", False),
            updates=plain(fields.get("updates")),
        )

    def _size(self, key: str) -> Formula | None:
        if key not in self.written.fields:
            return None
        return Formula(self.checker.dim(self.names.parse(self.written.fields.text(key))))

    def _elements(self, key: str) -> Formula | None:
        if key not in self.written.fields:
            return None
        tree = self.names.parse(self.written.fields.text(key))
        return Formula(self.checker.check(tree, ANY if tree.span.text == "None" else LIST))

    def _count(self) -> ListCount | None:
        written = self.written
        if written.count is None:
            return None
        if written.variadic is None:
            cause = f"`count` is the number of tensors in a list, and `{written.name}` is one tensor"
            self.fail("bad-value", cause, written.count.span.place, "Add `variadic: true`.")
        formula = Formula(self.names.checker().dim(written.count))
        read = formula.all_names()
        late = {*self.declared.bound, *(port.name for port in self.sheet.inputs)} - self.declared.counted
        counted = read & self.declared.counted
        if not counted or not self.is_input:
            return ListCount(formula, is_early=read.isdisjoint(late))
        name = min(counted)
        parts = linear(formula.tree, name) if name in formula.names else None
        if parts is None or read & late or len(counted) > 1:
            return ListCount(formula, is_early=False)
        return ListCount(formula, True, CountedName(name, Formula(parts.factor), Formula(parts.offset)))

    def _check_variadic(self) -> None:
        if not self.written.variadic:
            return
        allowed = set(self.names.words())
        if self.is_input:
            # A formula may read a name that another list binds.
            lists = {name for port in self.sheet.inputs for name in self._bound_by(port) & set(port.variadic or ())}
            read = {word for formula in formulas(self.written.pattern) for word in ir.free_words(formula.tree)}
            allowed = self._bound_by(self.written) | (read & lists)
        for name in self.written.variadic:
            if name not in allowed:
                cause = f"`variadic` lists `{name}`, which this tensor does not have"
                self.fail("unknown-name", cause, self.written.name.place, suggestion(name, allowed))

    def _bound_by(self, port: WrittenPort) -> set[str]:
        names = set()
        for form in tensor_forms(port.pattern):
            names |= {form.head, *bare_names(form)}
            names.update(name for item in form.items or () for name in self.declared.solved.get(item, ()))
        return names & self.declared.bound.keys()

    def _check_scalar(self, pattern: Pattern) -> None:
        forms = tensor_forms(pattern)
        is_one_number = self.written.variadic is None and not any(form.items for form in forms)
        if not is_one_number or any(isinstance(form, ContainerForm) for form in walk(pattern.form)):
            cause = f"`{self.written.name}` is one number, so it has no dims and is no list"
            self.fail("bad-value", cause, pattern.place, 'Write it as {type: "int64[]", scalar: true}.')

    def _form(self, form: Form) -> Form:
        match form:
            case TensorForm():
                return self._tensor(form)
            case ContainerForm(kind, item, key):
                return ContainerForm(kind, self._form(item), key and self._tensor(key))
            case Alternatives(options):
                return Alternatives(tuple(map(self._form, options)))
            case Choice(test, yes, no):
                return Choice(Formula(self.checker.check(test.tree)), self._form(yes), self._form(no))
        return None

    def _tensor(self, form: TensorForm) -> TensorForm:
        written = form.items
        if written is None and self.written.fields.get("scalar"):  # A bare dtype means rank 0 here.
            written = ()
        formula = Formula(ir.Constant(form.head, span=form.formula.tree.span, kind=DTYPE))
        if form.head in self.names:
            formula = Formula(self.checker.check(form.formula.tree))
        head = self._head(form, formula)
        if written is None:
            return TensorForm(form.head, None, formula, head)
        items = tuple([self._item(item) for item in written])
        if not self.is_input:
            return TensorForm(form.head, items, formula, head)
        return TensorForm(form.head, items, formula, head, self._plan(written, items))

    def _head(self, form: TensorForm, formula: Formula) -> Head:
        name, kind = form.head, formula.tree.kind
        if name not in self.names:
            fixed = fixed_dtypes(name, self.names.library)
            if not fixed:
                return AnyDtype()
            if len(fixed) > 1 and not self.is_input:
                cause = f"`{name}` is several dtypes, and an output has one"
                self.fail("wrong-kind", cause, formula.place, "Use a type variable of an input.")
            return FixedDtypes(fixed)
        is_bound = name in self.declared.bound
        is_whole = kind is TENSOR and form.items is None and not self.is_input
        is_dim = kind is INT and is_bound
        if is_dim or not (is_whole or kind in (DTYPE, INT, STRING, ANY, NONE)):
            help = f"Name `{name}.dtype` in `let`, and use that." if kind is TENSOR else ""
            self.fail("wrong-kind", f"`{name}` is {kind}, not a dtype", formula.place, help)
        if is_bound:
            return TypeVariable(name, self.sheet.types.get(name, ()))
        return ComputedHead(formula)

    def _item(self, item: Item) -> Item:
        tree, axis = item.formula.tree, None
        if item.axis:
            axis = Formula(self.checker.check(item.axis.tree, INT))
            if not self.is_input:
                self.fail("syntax", "`@` is for inputs", axis.place, "Leave it out: T[*before, n, *after].")
        if item.name in BLANKS:
            tree = ir.Constant(UNKNOWN, span=tree.span)
        elif self.is_input and item.name in self.declared.bound:  # Its kind is whatever declaring it has made it.
            tree = self.checker.check(tree)
        elif item.star:
            tree = self.checker.dims(tree)
        elif self.is_input:
            tree = self._input_size(tree)
        else:
            tree = self.checker.dim(tree)
        return Item(Formula(tree), item.name, item.star, axis)

    def _input_size(self, tree: ir.Expression) -> ir.Expression:
        """A new name here is one that the size could not be solved for."""
        found: list[Diagnostic] = []
        checked = replace(self.checker, report=found).dim(tree)
        for item in found:
            if item.code == "unknown-name" and item.values["text"] in ir.free_words(tree):
                item = item.with_help(_SOLVABLE)
            self.checker.report.append(item)
        return checked

    def _plan(self, written: Sequence[Item], items: tuple[Item, ...]) -> ShapePlan:
        reads, solutions, conditions = [], [], []
        for index, item in enumerate(items):
            if item.name in BLANKS:
                continue
            if item.name in self.declared.bound:
                reads.append(DimRead(index, item.name))
                continue
            conditions.append(DimCondition(index, item.formula))
            for name in self.declared.solved.get(written[index], ()):
                if parts := linear(item.formula.tree, name):
                    solutions.append(DimSolution(index, name, Formula(parts.factor), Formula(parts.offset)))
        stars = sum(item.star for item in items)
        layout = _layout(items, stars)
        return ShapePlan(len(items) - stars, not stars, layout, tuple(reads), tuple(solutions), tuple(conditions))


def _layout(items: tuple[Item, ...], stars: int) -> FixedPositions | AroundAxis | ByLengths:
    if len(items) == 3 and items[1].axis:
        return AroundAxis(items[1].axis)
    if stars > 1:
        return ByLengths(items)
    positions: list[Position] = []
    is_past_star = False
    for index, item in enumerate(items):
        from_back = index - len(items)
        if item.star:
            positions.append(slice(index, from_back + 1 or None))
            is_past_star = True
        elif is_past_star:
            positions.append(from_back)
        else:
            positions.append(index)
    return FixedPositions(tuple(positions))


def check_counts(inputs: Sequence[Port], report: list[Diagnostic]) -> None:
    """The number of a node's inputs can tell one thing: the value of one new name, or the length of one list."""
    lists = [port for port in inputs if port.variadic is not None]
    counts = [port.count for port in lists if port.count]
    if not counts:
        return
    open_lists = [f"the length of `{port.name}`" for port in lists if not (port.count and port.count.is_early)]
    names = dict.fromkeys(f"`{count.decides.name}`" for count in counts if count.decides)
    if len(unknowns := [*names, *open_lists]) > 1:
        cause = f"the number of a node's inputs can't tell both {unknowns[0]} and {unknowns[1]}"
        help = "Give each list a `count` made of attributes, numbers and one new name, such as `count: 2 * groups`."
        report.append(an_error("bad-count", cause, counts[-1].formula.place, help=help))


def check_updates(inputs: Sequence[Port], outputs: Sequence[Port], report: list[Diagnostic]) -> None:
    updated: dict[str, str] = {}
    for port in outputs:
        if port.updates is None:
            continue
        if port.updates in updated:
            cause = f"`{updated[port.updates]}` updates `{port.updates}` already"
            report.append(an_error("duplicate", cause, port.pattern.place, help="Remove one of the two outputs."))
        elif any(each.name == port.updates and (each.scalar or each.static) for each in inputs):
            cause = f"`{port.updates}` is a number or a constant, and can't be changed in place"
            report.append(an_error("bad-value", cause, port.pattern.place, help="Give the output a `type`."))
        updated[port.updates] = port.name
