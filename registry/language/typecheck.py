"""From the parser's tree to the checked one: each word is resolved, and each node gets its kind.

A fault is reported, the part becomes `Invalid`, and checking goes on, so that one run shows every fault.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

from .. import onnx_defs
from ..diagnostics import Diagnostic, Fix, advice, an_error, did_you_mean, suggestion
from ..symbolic.unknown import UNKNOWN
from . import ir, kinds
from .builtins import BUILTINS, Builtin
from .ir import Expression
from .kinds import ANY, BOOL, FRACTION, INT, LIST, NONE, STRING, TENSOR, Kind, ListOf, MappingTo, either, item_kind
from .scope import CONSTANTS
from .syntax_hints import formula_hint

_LITERALS: dict[type, Kind] = {bool: BOOL, int: INT, float: FRACTION, str: STRING, type(None): NONE}
_BODY_SIGNS = ("@", "&", "|", "^", "~")  # Elsewhere these are slips: `^` for a power, `&` for `and`.
_WHOLE_SIGNS = ("<<", ">>", "&", "|", "^")
_ORDERING_SIGNS = {"<", "<=", ">", ">="}


class Namespace(Protocol):
    """What the words of a formula may mean. See `namespaces`."""

    def find(self, word: ir.Word) -> Expression | None: ...

    def quoted_name(self, call: ir.Application) -> ir.Word | None: ...

    def find_function(self, name: str) -> ir.Function | None: ...

    def words(self) -> list[str]: ...

    def function_names(self) -> list[str]: ...


@dataclass(slots=True)
class Checker:
    namespace: Namespace
    report: list[Diagnostic]
    opset: int | None = None  # Only a body has one. There, a capitalised call is an op of ONNX.
    inner: Mapping[str, ir.Local | ir.OwnName] = field(default_factory=dict)  # names that hide the namespace's

    @property
    def in_body(self) -> bool:
        return self.opset is not None

    def fail(self, node: Expression, code: str, cause: str, help: str = "") -> Expression:
        self.report.append(an_error(code, cause, node.span.place, help=help, text=node.span.text))
        return ir.Invalid(span=node.span)

    def check(self, node: Expression, wanted: Kind = ANY) -> Expression:
        checked = self.check_or_mapping(node)
        if isinstance(checked.kind, MappingTo):
            help = f"Look a value up in it, as in `{node.span.text}[key]`, or test a key with `in`."
            return self.fail(node, "wrong-kind", f"`{node.span.text}` is a mapping, which is no value", help)
        return self._expect(checked, wanted)

    def dim(self, node: Expression) -> Expression:
        checked = self.check(node)
        if isinstance(checked.kind, ListOf):
            help = f"Write `*{node.span.text}` for all of its items, or pick one with `[…]`."
            if node.span.start:  # A whole formula, such as a `rank`, takes no star.
                help = advice(help, Fix(node.span.text, f"*{node.span.text}"))
            return self.fail(node, "wrong-kind", f"`{node.span.text}` is a list, where one dim belongs", help)
        if checked.kind is FRACTION:
            return self._fractional(node)
        return self._expect(checked, INT)

    def dims(self, node: Expression) -> Expression:
        checked = self.check(node)
        each = item_kind(checked.kind)
        if each is FRACTION:
            return self._fractional(node)
        if each not in (ANY, INT, BOOL, NONE):
            return self.fail(node, "wrong-kind", f"`{node.span.text}` holds {each}, where a dim belongs")
        return self._expect(checked, LIST)

    def _fractional(self, node: Expression) -> Expression:
        fixes = [Fix(node.span.text, f"{function}({node.span.text})") for function in ("floor", "ceil")]
        help = advice("Put `floor(…)` or `ceil(…)` around it, or divide with `//`.", *fixes)
        return self.fail(node, "fractional-dim", f"`{node.span.text}` can give a fraction, and a dim is whole", help)

    def _expect(self, node: Expression, wanted: Kind) -> Expression:
        if kinds.fits(node.kind, wanted):
            return node
        text, help = node.span.text, ""
        if node.kind is TENSOR:
            fitting = [name for name in ("shape", "rank", "value") if kinds.fits(kinds.TENSOR_FIELDS[name], wanted)]
            fixes = [Fix(text, f"{text}.{name}") for name in fitting]
            help = advice(f"Use `{text}.shape`, `{text}.rank` or `{text}.value`.", *fixes)
        place = "a number" if wanted is FRACTION else wanted
        return self.fail(node, "wrong-kind", f"`{text}` is {node.kind}, where {place} belongs", help)

    def check_or_mapping(self, node: Expression) -> Expression:
        span = node.span
        match node:
            case ir.Word():
                return self._word(node)
            case ir.Constant(value):
                return ir.Constant(value, span=span, kind=_LITERALS[type(value)])
            case ir.FieldOf():
                return self._field(node)
            case ir.Arithmetic(sign) if self.in_body or sign not in _BODY_SIGNS:
                return self._arithmetic(node)
            case ir.Application(ir.Word() as callee):
                return self._call(callee, node)
            case ir.Subscript():
                return self._subscript(node)
            case ir.Comparison():
                return self._comparison(node)
            case ir.Conditional(test, yes, no):
                test, yes, no = self.check(test), self.check(yes), self.check(no)
                return ir.Conditional(test, yes, no, span=span, kind=either([yes.kind, no.kind]))
            case ir.Junction(word, left, right):
                left, right = self.check(left), self.check(right)
                return ir.Junction(word, left, right, span=span, kind=either([left.kind, right.kind]))
            case ir.ListLiteral(items):
                items = tuple([self._item(item, ANY) for item in items])
                return ir.ListLiteral(items, span=span, kind=ListOf(either(item.kind for item in items)))
            case ir.Comprehension():
                return self._comprehension(node)
            case ir.Unary("not", operand):
                return ir.Unary("not", self.check(operand), span=span, kind=BOOL)
            case ir.Unary(sign, operand) if self.in_body or sign not in _BODY_SIGNS:
                operand = self.check(operand, ANY if self.in_body else FRACTION)
                return ir.Unary(sign, operand, span=span, kind=operand.kind)
            case ir.IsUnknown(operand):
                return ir.IsUnknown(self.check(operand), span=span, kind=BOOL)
            case ir.MappingLiteral():
                return self._mapping(node)
            case ir.Invalid():
                return node
        return self._unsupported(node)

    def _unsupported(self, node: Expression) -> Expression:
        text = node.span.text
        return self.fail(node, "syntax", f"`{text}` is not part of the formula language", formula_hint(text))

    def _item(self, node: Expression, wanted: Kind) -> Expression:
        """One of a list, or of a call's arguments. A `Spread` has the kind of its items."""
        if isinstance(node, ir.Spread):
            items = self.check(node.items, LIST)
            return ir.Spread(items, span=node.span, kind=item_kind(items.kind))
        return self.check(node, wanted)

    def _word(self, word: ir.Word) -> Expression:
        if word.name == "_" and word.span.text == "?":  # as in `T[? if c else n]`
            return ir.Constant(UNKNOWN, span=word.span)
        if word.name in self.inner:
            return replace(self.inner[word.name], span=word.span)
        if found := self.namespace.find(word):
            return found
        known = [*self.inner, *self.namespace.words()]
        help = did_you_mean(word.name, [*known, *CONSTANTS, "True", "False", "None"]) or suggestion(word.name, known)
        return self.fail(word, "unknown-name", f"`{word.name}` is not defined", help)

    def _field(self, node: ir.FieldOf) -> Expression:
        owner, fields = self.check(node.owner), dict[str, Kind]()
        if owner.kind in (TENSOR, ANY):
            fields |= kinds.TENSOR_FIELDS
        if owner.kind in (kinds.NODE, ANY):
            fields |= kinds.NODE_FIELDS
        if node.name not in fields:
            cause = f"`{owner.span.text}` has no `.{node.name}`"
            return self.fail(node, "unknown-name", cause, suggestion(node.name, fields))
        return ir.FieldOf(owner, node.name, span=node.span, kind=fields[node.name])

    def _arithmetic(self, node: ir.Arithmetic) -> Expression:
        left, right = self.check(node.left), self.check(node.right)
        if kind := self._arithmetic_kind(node.sign, [left.kind, right.kind]):
            return ir.Arithmetic(node.sign, left, right, span=node.span, kind=kind)
        help = ""
        if TENSOR in (left.kind, right.kind):
            help = "Use the tensor's `.shape`, `.rank` or `.value`."
        return self.fail(node, "wrong-kind", f"`{node.sign}` does not work on {left.kind} and {right.kind}", help)

    def _arithmetic_kind(self, sign: str, sides: list[Kind]) -> Kind | None:
        """None where the sign has no meaning for these."""
        if self.in_body and TENSOR in sides:
            return TENSOR
        if self.in_body and (ANY in sides or sign == "@"):
            return ANY
        lists = [kind for kind in sides if kinds.is_sequence(kind)]
        if sign == "+" and len(lists) == 2:
            return either(lists)
        if sign == "+" and lists and ANY in sides:
            return ANY
        if sign == "*" and len(lists) == 1 and FRACTION not in sides:
            return lists[0]
        operand = INT if sign in _WHOLE_SIGNS else FRACTION
        if not all(kinds.fits(kind, operand) for kind in sides):
            return None
        if sign == "/" or FRACTION in sides:
            return FRACTION
        if ANY in sides:
            return ANY
        return INT

    def _comparison(self, node: ir.Comparison) -> Expression:
        wanted = ANY
        if _ORDERING_SIGNS.issuperset(node.signs) and not self.in_body:
            wanted = FRACTION
        operands = [self.check(node.operands[0], wanted)]
        for sign, operand in zip(node.signs, node.operands[1:]):
            if sign in ("in", "not in"):
                operands.append(self.check_or_mapping(operand))
            else:
                operands.append(self.check(operand, wanted))
        kind = BOOL
        if self.in_body and any(operand.kind is TENSOR for operand in operands):
            kind = ANY
        return ir.Comparison(tuple(operands), node.signs, span=node.span, kind=kind)

    def _mapping(self, node: ir.MappingLiteral) -> Expression:
        keys, items = tuple(map(self.check, node.keys)), tuple(map(self.check, node.items))
        seen = []
        for key in keys:
            if isinstance(key, ir.Constant):
                if key.value in seen:
                    self.fail(key, "duplicate", f"the key `{key.span.text}` stands twice", "Remove one.")
                seen.append(key.value)
        return ir.MappingLiteral(keys, items, span=node.span, kind=MappingTo(either(item.kind for item in items)))

    def _subscript(self, node: ir.Subscript) -> Expression:
        if node.has_comma and not self.in_body:
            return self._unsupported(node)
        owner = mapping = self.check_or_mapping(node.owner)
        while isinstance(mapping, ir.LetName):
            mapping = mapping.definition
        if isinstance(mapping, ir.MappingLiteral) and not node.has_comma:
            return ir.Lookup(mapping, self.check(node.parts[0]), span=node.span, kind=item_kind(owner.kind))
        may_be_tensor = self.in_body and owner.kind in (TENSOR, ANY)
        if node.has_comma or (may_be_tensor and (owner.kind is TENSOR or isinstance(node.parts[0], ir.OtherAxes))):
            return self._tensor_index(self._expect(owner, TENSOR), node)
        owner = self._expect(owner, LIST)
        if isinstance(node.parts[0], ir.Cut):
            return ir.Index(owner, self._cut(node.parts[0], may_be_tensor), span=node.span, kind=owner.kind)
        index = self.check(node.parts[0], ANY if may_be_tensor else INT)
        return ir.Index(owner, index, span=node.span, kind=item_kind(owner.kind))

    def _cut(self, node: ir.Cut, of_tensor: bool) -> ir.Cut:
        wanted = ANY if of_tensor else INT
        start, stop, step = (limit and self.check(limit, wanted) for limit in (node.start, node.stop, node.step))
        return ir.Cut(start, stop, step, span=node.span)

    def _tensor_index(self, tensor: Expression, node: ir.Subscript) -> Expression:
        parts: list[Expression] = []
        for part in node.parts:
            if isinstance(part, ir.Cut):
                parts.append(self._cut(part, of_tensor=True))
            elif isinstance(part, ir.OtherAxes):
                parts.append(part)
            else:
                parts.append(self.check(part))
        if sum(isinstance(part, ir.OtherAxes) for part in parts) > 1:
            return self.fail(node, "syntax", "`...` stands twice in this index", "Write `:` for each other axis.")
        return ir.TensorIndex(tensor, tuple(parts), span=node.span, kind=TENSOR)

    def _comprehension(self, node: ir.Comprehension) -> Expression:
        names = dict(self.inner)
        checker, clauses = replace(self, inner=names), []
        for clause in node.clauses:
            source = checker.check(clause.source, LIST)
            target = self._target(clause.target, item_kind(source.kind), names)
            clauses.append(ir.Clause(target, source, tuple(map(checker.check, clause.tests)), span=clause.span))
        element = checker.check(node.element)
        return ir.Comprehension(element, tuple(clauses), span=node.span, kind=ListOf(element.kind))

    def _target(self, node: Expression, kind: Kind, names: dict[str, ir.Local | ir.OwnName]) -> Expression:
        """Adds the variables of a loop to `names`."""
        if isinstance(node, ir.Word):
            names[node.name] = ir.Local(ir.Variable(node.name), span=node.span, kind=kind)
            return names[node.name]
        if isinstance(node, ir.ListLiteral):
            return ir.ListLiteral(tuple(self._target(item, ANY, names) for item in node.items), span=node.span)
        for word in ir.free_words(node):
            names[word] = ir.Local(ir.Variable(word), span=node.span)
        return self.fail(node, "syntax", "a loop assigns to plain names")

    def _call(self, callee: ir.Word, node: ir.Application) -> Expression:
        name = callee.name
        if word := self.namespace.quoted_name(node):
            return self._word(word)
        if function := self.namespace.find_function(name):  # A sheet's own function wins over a built-in one.
            return self._function_call(function, node)
        if self.opset is not None and name[0].isupper():
            return self._op_call(callee, node, self.opset)
        if name in BUILTINS:
            return self._builtin_call(BUILTINS[name], node)
        help = suggestion(name, [*self.namespace.function_names(), *BUILTINS])
        if self.in_body and onnx_defs.history(onnx_defs.DEFAULT_DOMAIN, name.capitalize()):
            help = suggestion(name, [name.capitalize()])
        return self.fail(callee, "unknown-name", f"there is no function `{name}`", help)

    def _function_call(self, function: ir.Function, node: ir.Application) -> Expression:
        count = len(function.parameters)
        if cause := _call_fault(function.name, node, count, count, None):
            return self.fail(node, "bad-call", cause)
        arguments = tuple([self.check(argument) for argument in node.arguments])
        return ir.FunctionCall(function, arguments, span=node.span, kind=function.body.kind)

    def _builtin_call(self, builtin: Builtin, node: ir.Application) -> Expression:
        parameters, repeats = builtin.parameters, builtin.parameters[-1].repeats
        least = sum(not parameter.is_optional for parameter in parameters)
        if cause := _call_fault(builtin.name, node, least, None if repeats else len(parameters), builtin.keyword):
            return self.fail(node, "bad-call", cause)
        given = [*node.arguments, *(keyword.value for keyword in node.keywords)]
        if repeats:
            parameters *= len(given)
        arguments = tuple([self._item(argument, parameter.kind) for argument, parameter in zip(given, parameters)])
        kind = builtin.gives([argument.kind for argument in arguments]) if callable(builtin.gives) else builtin.gives
        return ir.BuiltinCall(builtin, arguments, span=node.span, kind=kind)

    def _op_call(self, callee: ir.Word, node: ir.Application, opset: int) -> Expression:
        op = callee.name
        inputs = tuple(self._item(argument, ANY) for argument in node.arguments)
        attributes = tuple(replace(keyword, value=self.check(keyword.value)) for keyword in node.keywords)
        schema = onnx_defs.onnx_schema(onnx_defs.DEFAULT_DOMAIN, op, opset)
        if schema is None:
            help = suggestion(op, onnx_defs.standard_ops())
            if versions := onnx_defs.history(onnx_defs.DEFAULT_DOMAIN, op):
                help = f"It came in opset {versions[-1].since_version}: set `opset`."
            return self.fail(callee, "unknown-name", f"ONNX opset {opset} has no op `{op}`", help)
        declared = schema.attributes if attributes else {}
        for keyword in attributes:
            if keyword.name not in declared:
                help = suggestion(keyword.name, declared)
                if any(parameter.name == keyword.name for parameter in schema.inputs):
                    help = "It is an input: give it by position."
                self.fail(keyword, "unknown-name", f"{op} has no attribute `{keyword.name}` in opset {opset}", help)
        return ir.OpCall(op, opset, inputs, attributes, span=node.span, kind=TENSOR)


def _call_fault(name: str, node: ir.Application, least: int, most: int | None, keyword: str | None) -> str | None:
    """What is wrong with the number or the form of a call's arguments."""
    if any(each.name != keyword for each in node.keywords):
        if keyword:
            return f"`{name}` takes only `{keyword}`"
        return f"`{name}` takes no keywords"
    given: Sequence[Expression] = (*node.arguments, *node.keywords)
    if most is not None and any(isinstance(argument, ir.Spread) for argument in given):
        return f"`{name}` takes a fixed number of arguments, so `*` can't be used"
    if least <= len(given) and (most is None or len(given) <= most):
        return None
    if most is None:
        count = f"{least} or more arguments"
    elif most > least:
        count = f"{least} to {most} arguments"
    elif most == 1:
        count = "1 argument"
    else:
        count = f"{most} arguments"
    return f"`{name}` takes {count}, not {len(given)}"
