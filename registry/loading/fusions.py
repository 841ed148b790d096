"""Reads the pattern of a fusion, which is written as a body's line is: `x * (Erf(x / 1.4142) + 1) * 0.5`."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..diagnostics import OpsheetError, fault, suggestion
from ..language import ir, parser
from ..onnx_defs import DEFAULT_DOMAIN, domain_name, history, standard_ops
from ..sheets.records import AttributeTerm, OpTerm

ANYTHING = "_"
OUTPUT = "output"
_COMMUTING = ("+", "*")


@dataclass(slots=True)
class FusionReader:
    """Reads the patterns of one fusion, and gathers their names."""

    tensors: set[str] = field(default_factory=lambda: {OUTPUT})
    attributes: set[str] = field(default_factory=set)

    def pattern(self, text: str) -> OpTerm:
        tree = parser.parse(text)
        term = self._term(tree)
        if not isinstance(term, OpTerm):
            raise _slip(tree, "a pattern needs an op", "Write one such as `Relu(x + y)`.")
        return term

    def _term(self, node: ir.Expression) -> OpTerm | str | float:
        match node:
            case ir.Word(name) if name == OUTPUT:
                raise _slip(node, f"`{OUTPUT}` stands for the result of the fusion", "Choose another name.")
            case ir.Word(name):
                if name != ANYTHING:
                    self.tensors.add(name)
                return name
            case ir.Constant(int() | float() as number):
                return float(number)
            case ir.Arithmetic(sign, left, right) if sign in ir.OPS_OF_SIGNS:
                inputs = (self._term(left), self._term(right))
                return OpTerm(DEFAULT_DOMAIN, ir.OPS_OF_SIGNS[sign], inputs, {}, commutes=sign in _COMMUTING)
            case ir.Application(callee, arguments, keywords):
                domain, op = _op(callee)
                attributes = {each.name: self._attribute(each.value) for each in keywords}
                _check_attributes(node, domain, op)
                return OpTerm(domain, op, tuple(map(self._term, arguments)), attributes)
        help = f"A pattern has ops, the signs {' '.join(ir.OPS_OF_SIGNS)}, names and numbers."
        raise _slip(node, f"`{node.span.text}` can't stand in a pattern", help)

    def _attribute(self, node: ir.Expression) -> AttributeTerm:
        match node:
            case ir.Word(name):
                self.attributes.add(name)
                return AttributeTerm(name=name)
            case ir.Constant(value):
                return AttributeTerm(value)
            case ir.ListLiteral(items) if all(isinstance(item, ir.Constant) for item in items):
                return AttributeTerm([self._attribute(item).value for item in items])
        raise _slip(node, "an attribute in a pattern is a plain value or a name", "Name it, and use `require`.")


def _op(callee: ir.Expression) -> tuple[str, str]:
    """The domain and the name of `Erf`, or of `com.microsoft.Gelu`."""
    *domain, op = callee.span.text.split(".")
    if not all(word.isidentifier() for word in (*domain, op)):
        raise _slip(callee, f"`{callee.span.text}` is not the name of an op", "Write `Op` or `domain.Op`.")
    if not domain and not history(DEFAULT_DOMAIN, op):
        help = suggestion(op, standard_ops()) or "Write a custom op with its domain: `acme.Fold(x)`."
        raise fault("unknown-op", f"there is no standard op `{op}`", callee.span.place, help=help, op=op)
    return domain_name(".".join(domain)), op


def _check_attributes(call: ir.Application, domain: str, op: str) -> None:
    """A misspelt attribute would make a pattern that never matches."""
    schemas = history(domain, op)
    known = {name for schema in schemas for name in schema.attributes}
    for keyword in call.keywords:
        if schemas and keyword.name not in known:
            cause, help = f"{op} has no attribute `{keyword.name}`", suggestion(keyword.name, known)
            raise fault("unknown-name", cause, keyword.span.place, help=help, name=keyword.name)


def _slip(node: ir.Expression, cause: str, help: str) -> OpsheetError:
    return fault("syntax", cause, node.span.place, help=help)
