"""Text becomes a tree of `ir` nodes whose words mean nothing yet. Python's parser does the reading.

This is the only module that sees `ast`. A formula never reaches `eval`.
"""

from __future__ import annotations

import ast
import re
import warnings

from ..diagnostics import OpsheetError, Place, fault
from ..text.located import Text
from . import ir
from .ir import Expression, Span
from .syntax_hints import formula_hint

MAX_LENGTH = 10_000
MAX_DEPTH = 100

_STRING = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_SIGNS: dict[type[ast.AST], str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%", ast.Pow: "**"},
    **{ast.MatMult: "@", ast.LShift: "<<", ast.RShift: ">>", ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^"},
    **{ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="},
    **{ast.In: "in", ast.NotIn: "not in", ast.Is: "is", ast.IsNot: "is not"},
    **{ast.USub: "-", ast.UAdd: "+", ast.Invert: "~", ast.Not: "not", ast.And: "and", ast.Or: "or"},
}


def parse(origin: str, start: int = 0, end: int | None = None) -> Expression:
    """The formula that stands in `origin[start:end]`. Raises OpsheetError if it can't be read."""
    code = origin[:start] + _without_comments(origin, start, end)
    return _parse(origin, code, code[start:], start)


def parse_pattern(origin: str) -> Expression:
    """Python's grammar has no `T[]` and no `?`, so they are read as `T()` and `_`. The spans still show the text."""

    def swap(match: re.Match[str]) -> str:
        if match[0] == "?":
            return "_"
        if match[1]:
            return f"{match[1]}({match[2]})"
        return match[0]

    code = _without_comments(origin, 0, None)
    return _parse(origin, code, re.sub(rf"{_STRING}|\?|([\w)])\[(\s*)\]", swap, code), 0)


def invalid(origin: str) -> Expression:
    """Stands for a formula that could not be read."""
    return ir.Invalid(span=Span(origin, origin, 0, len(origin)))


def _without_comments(origin: str, start: int, end: int | None) -> str:
    """`origin[start:end]`, with spaces for each comment."""
    code, at = origin[start:end], 0
    while "#" in code and (match := re.compile(f"{_STRING}|#").search(code, at)):
        at = match.end()
        if match[0] == "#":
            at = min(_comment_end(origin, start + match.start()) - start, len(code))
            code = code[: match.start()].ljust(at) + code[at:]
    return code


def _comment_end(origin: str, start: int) -> int:
    """A comment ends with its line in the file, even where YAML has folded the next line onto it."""
    comment = origin[start:].split("\n", 1)[0]
    if isinstance(origin, Text):
        place = origin.span(start, start + 1)
        as_written = place.source[place.column - 1 :].rstrip()
        if as_written and comment.startswith(as_written):
            return start + len(as_written)
    return start + len(comment)


def _parse(origin: str, code: str, python: str, start: int) -> Expression:
    """`python` is what Python reads for `code[start:]`, and is as long."""
    whole = Span(origin, code, 0, len(origin))
    if len(python) > MAX_LENGTH:
        raise fault("too-large", f"a formula has at most {MAX_LENGTH:,} characters", whole.place, help="Use `let`.")
    text = re.sub(r"[\n\r\t\f]", " ", python).lstrip()
    start += len(python) - len(text)
    try:
        return _Converter(origin, code, text, start).convert(_python_tree(text), 1)
    except SyntaxError as error:
        at = start + max(0, min((error.offset or len(text)) - 1, len(text) - 1))
        written = code[start:]
        cause = f"`{written.strip()[:200]}` can't be read: {error.msg}"
        if "?" not in text:  # a pattern may hold one
            written = written.replace("?", "_")
        raise fault("syntax", cause, Span(origin, code, at, at + 1).place, help=formula_hint(written)) from None
    except OpsheetError:
        raise
    except (RecursionError, MemoryError, ValueError):
        raise fault("syntax", "the formula nests too deeply or holds a null character", whole.place) from None


def _python_tree(text: str) -> ast.expr:
    if re.search(r"\\|\b[\d.]+[a-df-z]", text):
        # Python warns of `\d` and `1if`. Its filters are global, so they are touched only then.
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text, mode="eval").body
    return ast.parse(text, mode="eval").body


class _Converter:
    """From Python's tree of `text`, which stands in `origin` at `offset`."""

    def __init__(self, origin: str, code: str, text: str, offset: int) -> None:
        self.origin, self.code, self.offset = origin, code, offset
        self.is_ascii, self.data = text.isascii(), text.encode()

    def span(self, node: ast.expr | ast.keyword) -> Span:
        start, end = node.col_offset, node.end_col_offset or 0
        if not self.is_ascii:  # ast counts bytes
            start, end = len(self.data[:start].decode()), len(self.data[:end].decode())
        return Span(self.origin, self.code, self.offset + start, self.offset + end)

    def place(self) -> Place | None:
        return Span(self.origin, self.code, 0, len(self.origin)).place

    def convert_all(self, nodes: list[ast.expr], depth: int) -> tuple[Expression, ...]:
        return tuple([self.convert(node, depth) for node in nodes])

    def convert_optional(self, node: ast.expr | None, depth: int) -> Expression | None:
        if node is None:
            return None
        return self.convert(node, depth)

    def convert(self, node: ast.expr, depth: int) -> Expression:
        if depth > MAX_DEPTH:
            cause = f"the formula nests deeper than {MAX_DEPTH} levels"
            raise fault("too-large", cause, self.place(), help="Use `let`.")
        span, convert, inner = self.span(node), self.convert, depth + 1
        match node:
            case ast.Name(name):
                return ir.Word(name, span=span)
            case ast.Constant(int() | float() | str() | None as value):
                return ir.Constant(value, span=span)
            case ast.Constant(value) if value is Ellipsis:
                return ir.OtherAxes(span=span)
            case ast.BinOp(left, op, right):
                return ir.Arithmetic(_SIGNS[type(op)], convert(left, inner), convert(right, inner), span=span)
            case ast.Attribute(owner, name):
                return ir.FieldOf(convert(owner, inner), name, span=span)
            case ast.Call(callee, arguments, keywords):
                named = [ir.Keyword(k.arg or "**", convert(k.value, inner), span=self.span(k)) for k in keywords]
                given = self.convert_all(arguments, inner)
                return ir.Application(convert(callee, inner), given, tuple(named), span=span)
            case ast.Subscript(owner, ast.Tuple(parts)):
                return ir.Subscript(convert(owner, inner), self.convert_all(parts, inner), True, span=span)
            case ast.Subscript(owner, part):
                return ir.Subscript(convert(owner, inner), (convert(part, inner),), False, span=span)
            case ast.Starred(items):
                return ir.Spread(convert(items, inner), span=span)
            case ast.Compare(left, [ast.Is()], [ast.Name("unknown")]):
                return ir.IsUnknown(convert(left, inner), span=span)
            case ast.Compare(left, [ast.IsNot()], [ast.Name("unknown")]):
                return ir.Unary("not", ir.IsUnknown(convert(left, inner), span=span), span=span)
            case ast.Compare(left, ops, rest):
                signs = tuple(_SIGNS[type(op)] for op in ops)
                return ir.Comparison(self.convert_all([left, *rest], inner), signs, span=span)
            case ast.IfExp(test, yes, no):
                return ir.Conditional(convert(test, inner), convert(yes, inner), convert(no, inner), span=span)
            case ast.List(items) | ast.Tuple(items):
                return ir.ListLiteral(self.convert_all(items, inner), span=span)
            case ast.BoolOp(op, operands):
                return self.junction(_SIGNS[type(op)], self.convert_all(operands, inner), span)
            case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
                return ir.Constant(-number, span=span)
            case ast.UnaryOp(op, operand):
                return ir.Unary(_SIGNS[type(op)], convert(operand, inner), span=span)
            case ast.Slice(start, stop, step):
                limits = [self.convert_optional(limit, inner) for limit in (start, stop, step)]
                return ir.Cut(*limits, span=span)
            case ast.ListComp(element, clauses) | ast.GeneratorExp(element, clauses):
                if not any(clause.is_async for clause in clauses):
                    loops = tuple(self.clause(clause, inner) for clause in clauses)
                    return ir.Comprehension(convert(element, inner), loops, span=span)
            case ast.Dict(keys, items) if keys and None not in keys:
                given = self.convert_all([key for key in keys if key], inner)
                return ir.MappingLiteral(given, self.convert_all(items, inner), span=span)
        return ir.Unsupported(span=span)

    def junction(self, word: str, operands: tuple[Expression, ...], span: Span) -> Expression:
        """`a or b or c` means the same however it is grouped. Halves keep the tree of a long one shallow."""
        if len(operands) == 1:
            return operands[0]
        middle = len(operands) // 2
        left, right = self.junction(word, operands[:middle], span), self.junction(word, operands[middle:], span)
        return ir.Junction(word, left, right, span=span)

    def clause(self, node: ast.comprehension, depth: int) -> ir.Clause:
        target, source = self.convert(node.target, depth), self.convert(node.iter, depth)
        return ir.Clause(target, source, self.convert_all(node.ifs, depth), span=target.span)
