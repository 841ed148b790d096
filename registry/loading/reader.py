"""Makes the records of `sheet.py` from a document whose structure is right."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from .. import dtypes
from ..diagnostics import Diagnostic, OpsheetError, Place, fault, suggest
from ..language.formula import Formula, Function, parse_formula, parse_template
from ..language.pattern import Alternatives, Choice, Form, TensorForm, parse_pattern
from ..onnx_defs import DEFAULT_DOMAIN, domain_name
from ..sheets.attributes import check_choice, convert
from ..sheets.records import Assignment, Attribute, Cell, Condition, CoreTable, Example, Port, Row, Sample, Sheet
from ..text.located import Fields, Items, Text, as_text, plain
from . import declarations

BODY_OPSET = 18


def _entries(document: Fields, key: str) -> Iterator[tuple[Text, Any, Fields]]:
    """Each key and value of a mapping that may be absent, and the mapping."""
    fields = document.get(key, {})
    return ((name, value, fields) for name, value in fields.items())


def _one_or_many(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _may_be_absent(form: Form) -> bool:
    branches = (
        form.options if isinstance(form, Alternatives) else (form.yes, form.no) if isinstance(form, Choice) else ()
    )
    return form is None or any(map(_may_be_absent, branches))


def qualified(name: str, domain: str) -> tuple[str, str]:
    """`Name`, `domain:Name` or `domain::Name` as (domain, name)."""
    before, colon, op = name.strip().rpartition(":")
    return domain_name(before.removesuffix(":")) if colon else domain, op


class Reader:
    """Reads the documents of one file. A fault is reported, and reading goes on with the next part."""

    def __init__(self, report: list[Diagnostic], builtin: bool) -> None:
        self.report, self.builtin = report, builtin
        self.functions: dict[str, Function] = {}

    @contextmanager
    def _part(self) -> Iterator[None]:
        try:
            yield
        except OpsheetError as error:
            self.report += error.diagnostics

    def _each(self, read: Callable[..., Any], parts: Any) -> list[Any]:
        done = []
        for part in parts:
            with self._part():
                done.append(read(*part))
        return done

    def _formula(self, parent: Fields | Items, key: Any) -> Formula:
        """One that can't be read stands as a name of no kind, so that what uses it is still checked."""
        text = as_text(parent, key)
        with self._part():
            return parse_formula(text, self.functions)
        return declarations.unreadable(text)

    def add_functions(self, document: Fields) -> list[Function]:
        def read(heading: Text, _: Any, fields: Fields) -> Function:
            match = re.fullmatch(r"\s*(\w+)\s*\(([\w\s,]*)\)\s*", heading)
            parameters = tuple(re.findall(r"\w+", match[2])) if match else ()
            if not match or len(set(parameters)) < len(parameters):
                raise fault(
                    "syntax", f"`{heading}` is no heading of a function\nWrite it as half(n, up).", heading.place
                )
            if match[1] in self.functions:
                first = self.functions[match[1]].formula.place
                raise fault(
                    "duplicate", f"the function `{match[1]}` is also defined at {first}\nRename one.", heading.place
                )
            self.functions[match[1]] = function = Function(match[1], parameters, self._formula(fields, heading))
            return function

        return self._each(read, _entries(document, "functions"))

    def sheet(self, document: Fields) -> Sheet:
        domain = domain_name(document["domain"].strip())
        ops = tuple(dict.fromkeys(map(str.strip, _one_or_many(document["op"]))))
        types = {str(name): self._dtypes(value) for name, value, _ in _entries(document, "types")}
        inputs, outputs = (
            tuple(self._port(*entry) for entry in _entries(document, key)) for key in ("inputs", "outputs")
        )
        attributes = {str(name): self._attribute(name, value) for name, value, _ in _entries(document, "attributes")}
        lets = {name: self._formula(fields, name) for name, _, fields in _entries(document, "let")}
        kinds, bound = declarations.declare(document, domain, ops, inputs, outputs, attributes, self.report)
        body = [(name, self._formula(fields, name)) for name, _, fields in _entries(document, "body")]
        return Sheet(
            ops=ops,
            domain=domain,
            since=document.get("since", 1),
            aliases=tuple(qualified(str(alias), domain) for alias in document.get("aliases", ())),
            doc=str(document.get("doc", "")).strip(),
            types=types,
            inputs=inputs,
            attributes=attributes,
            lets={str(name): formula for name, formula in lets.items()},
            require=self._conditions(document),
            outputs=outputs,
            cores={str(core): self._rows(rows) for core, rows, _ in _entries(document, "cores")},
            body=tuple(Assignment(tuple(part.strip() for part in key.split(",")), formula) for key, formula in body),
            opset=document.get("opset", BODY_OPSET),
            examples=tuple(self._each(self._example, zip(document.get("examples", ())))),
            vendor=plain(document.get("vendor", {})),
            functions=self.functions,
            names=kinds,
            bound=bound,
            place=document.key("op").place,
            builtin=self.builtin,
        )

    def table(self, document: Fields) -> CoreTable:
        return CoreTable(
            core=str(document["core"]),
            extends=plain(document.get("extends")),
            source=str(document.get("source", "")).strip(),
            doc=str(document.get("doc", "")).strip(),
            complete=document.get("complete", False),
            tensors=self._conditions(document.get("tensors", {})),
            ops={qualified(str(op), DEFAULT_DOMAIN): self._rows(rows) for op, rows, _ in _entries(document, "ops")},
            place=document.key("core").place,
            builtin=self.builtin,
        )

    def _dtypes(self, value: Any) -> tuple[str, ...]:
        found: list[str] = []
        for word in _one_or_many(value):
            name = dtypes.canonical(word)
            found += [name] if name else dtypes.FAMILIES.get(word.lower(), ())
            if not name and word.lower() not in dtypes.FAMILIES:
                message = f"`{word}` is no dtype{suggest(word, [*dtypes.CODES, *dtypes.FAMILIES])}"
                self.report.append(Diagnostic("error", "unknown-dtype", message, word.place))
        return tuple(dict.fromkeys(found))

    def _port(self, name: Text, value: Any, _: Fields) -> Port:
        fields: Any = value if isinstance(value, Fields) else {"type": value}
        pattern = declarations.unreadable_pattern(fields["type"])
        with self._part():
            pattern = parse_pattern(fields["type"], self.functions)
        variadic = fields.get("variadic", False)
        return Port(
            name=str(name),
            outside=str(fields.get("name", name)),
            pattern=pattern,
            place=name.place,
            optional=fields.get("optional", False) or _may_be_absent(pattern.form),
            variadic=None if variadic is False else () if variadic is True else tuple(map(str, variadic)),
            static=fields.get("static", False),
            rank=self._formula(fields, "rank") if "rank" in fields else None,
            value=self._formula(fields, "value") if "value" in fields else None,
            length=self._formula(fields, "length") if "length" in fields else None,
            layout=plain(fields.get("layout")),
            doc=str(fields.get("doc", "")).strip(),
            vendor=plain(fields.get("vendor", {})),
        )

    def _attribute(self, name: Text, value: Any) -> Attribute:
        fields: Any = value if isinstance(value, Fields) else {"type": value}
        kind, default = str(fields["type"]), plain(fields.get("default"))
        attribute = Attribute(
            name=str(name),
            outside=str(fields.get("name", name)),
            type=kind,
            required="default" not in fields and not fields.get("optional", False),
            default=dtypes.canonical(default) or default if kind == "dtype" and isinstance(default, str) else default,
            choices=tuple(plain(fields["choices"])) if "choices" in fields else None,
            doc=str(fields.get("doc", "")).strip(),
            vendor=plain(fields.get("vendor", {})),
            place=name.place,
        )
        for key, given in (*(("choices", choice) for choice in attribute.choices or ()), ("default", default)):
            try:
                if given is not None:
                    each = kind[:-1] if key == "choices" and kind[-1] == "s" and not isinstance(given, list) else kind
                    converted = convert(given, each)
                    if key == "default" and attribute.choices:
                        check_choice(converted, attribute)
            except TypeError as error:
                hint = suggest(given, dtypes.CODES) if kind == "dtype" and isinstance(given, str) else ""
                message = f"{'a choice' if key == 'choices' else 'the default'} of `{name}` {error}{hint}"
                self.report.append(Diagnostic("error", "bad-value", message, fields.places[key].place))
                break
        return attribute

    def _conditions(self, owner: Mapping[str, Any]) -> tuple[Condition, ...]:
        def read(index: int, entry: Any) -> Condition:
            if not isinstance(entry, Fields):
                return Condition(self._formula(owner["require"], index), None)
            check, message = self._formula(entry, "check"), None
            with self._part():
                message = parse_template(entry["message"], self.functions) if "message" in entry else None
            return Condition(check, message, entry.get("severity") == "warning")

        return tuple(self._each(read, enumerate(owner.get("require", ()))))

    def _rows(self, rows: Any) -> tuple[Row, ...]:
        return tuple(map(self._row, _one_or_many(rows)))

    def _row(self, row: Fields) -> Row:
        cells = {str(k): self._cell(row[k], row.key(k).place) for k in row if k not in ("require", "opsets")}
        opsets: Any = (*row["opsets"], None)[:2] if "opsets" in row else None
        return Row(cells, self._conditions(row), opsets, row.place)

    def _cell(self, value: Any, place: Place) -> Cell:
        fields: Any = value if isinstance(value, Fields) else {"type": value}
        quant = tuple(map(str, _one_or_many(fields.get("quant", []))))
        allowed = self._dtypes(fields.get("type", []))
        return Cell(allowed, fields.get("static", False), quant, plain(fields.get("layout")), place)

    def _example(self, fields: Fields) -> Example:
        if ("outputs" in fields) == ("error" in fields):
            raise fault("bad-example", "an example has either `outputs` or `error`\nGive one of them.", fields.place)
        inputs, outputs = ({k: self._samples(v) for k, v, _ in _entries(fields, key)} for key in ("inputs", "outputs"))
        attributes = {
            name: self._samples(value)
            if isinstance(value, Fields) and isinstance(value.get("type"), str)
            else plain(value)
            for name, value, _ in _entries(fields, "attributes")
        }
        given = {name: sample for name, sample in outputs.items() if sample is not None}
        op, error = plain(fields.get("op")), plain(fields.get("error"))
        return Example(inputs, attributes, given, error, op, fields.get("opset"), fields.place)  # type: ignore[arg-type]

    def _samples(self, value: Any) -> Any:
        if value is None or isinstance(value, list):
            return value if value is None else tuple(map(self._samples, value))
        fields: Any = value if isinstance(value, Fields) else {"type": value}
        pattern = parse_pattern(fields["type"], self.functions)
        is_text = isinstance(pattern.form, TensorForm) and dtypes.canonical(pattern.form.head) == "string"
        return Sample(pattern, self._elements(fields.get("value"), is_text))

    def _elements(self, value: Any, is_text: bool) -> Any:
        if isinstance(value, list):
            return [self._elements(item, is_text) for item in value]
        if isinstance(value, Fields):
            raise fault("bad-example", "an element is a number, a bool, text or a formula", value.place)
        return parse_formula(value, self.functions) if isinstance(value, Text) and not is_text else plain(value)
