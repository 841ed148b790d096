"""Makes the records of `sheets.records` from a document whose structure is right, and checks what they say."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from .. import dtypes
from ..diagnostics import Diagnostic, Fix, OpsheetError, Place, a_warning, advice, an_error, suggestion
from ..language import pattern_syntax
from ..language.formula import Formula
from ..language.kinds import BOOL, DTYPE, STRING, TENSOR, ListOf
from ..language.namespaces import FunctionNames, Library, OpenNames, SheetNames
from ..onnx_defs import DEFAULT_DOMAIN, domain_name, history
from ..sheets.attributes import check_choice, convert
from ..sheets.records import Attribute, Cell, Condition, CoreTable, Example, Fusion, Port, Row, RowsByOp, Sheet
from ..text.located import Fields, Items, Text, as_text, locate, plain
from . import ports
from .body_lines import read_body
from .declarations import Declarations, WrittenPort, WrittenSheet, check_distinct, declare
from .examples import read_example
from .fusions import FusionReader
from .libraries import read_dtypes

BODY_OPSET = 18
_ROW_KEYS = ("require", "opsets")  # the keys of a row that are no cells


def qualified(name: str, domain: str) -> tuple[str, str]:
    """`Name`, `domain:Name` or `domain::Name` as (domain, name). The domain may hold colons of its own."""
    before, colon, op = name.strip().rpartition(":")
    if colon:
        return domain_name(before.removesuffix(":")), op
    return domain, op


def _listed(value: object) -> list:  # type: ignore[type-arg]
    """Where one item may stand for a list of one."""
    if isinstance(value, list):
        return value
    return [value]


def _long_form(parent: Fields, name: str) -> Fields:
    """`x: T[n]` is short for `x: {type: T[n]}`."""
    value, spot = parent[name], parent.places[name]
    if isinstance(value, Fields):
        return value
    fields = locate(Fields(type=value), spot.source, spot.start, spot.end)
    fields.places = {"type": spot}
    return fields


def _tensors(document: Fields, side: str) -> Iterator[tuple[Text, Fields]]:
    """Each input or output in order, from a mapping, or from a list of mappings of one entry each."""
    for group in _listed(document.get(side, [])):
        for name in group:
            yield name, _long_form(group, name)


@dataclass(slots=True)
class Reader:
    """Reads one document. A fault is reported, and reading goes on with the next part."""

    library: Library
    report: list[Diagnostic]
    builtin: bool

    @contextmanager
    def _part(self) -> Iterator[None]:
        try:
            yield
        except OpsheetError as error:
            self.report += error.diagnostics

    def _fail(self, code: str, cause: str, place: Place | None, help: str = "") -> None:
        self.report.append(an_error(code, cause, place, help=help))

    def sheet(self, document: Fields) -> Sheet:
        domain = domain_name(document["domain"].strip())
        ops = tuple(dict.fromkeys(map(str.strip, _listed(document["op"]))))
        written = self._written(document, domain, ops)
        declared = declare(written, self.report)
        parse = FunctionNames(self.library, self.report).parse
        trees = {str(name): parse(document["let"].text(name)) for name in written.lets}
        names = SheetNames(self.library, self.report, declared.kinds, trees)
        lets = {name: Formula(names.let(name)) for name in trees}
        inputs = tuple(self._port(port, True, written, declared, names) for port in written.inputs)
        outputs = tuple(self._port(port, False, written, declared, names) for port in written.outputs)
        ports.check_counts(inputs, self.report)
        ports.check_updates(inputs, outputs, self.report)
        self._check_key_order(document)
        opset = document.get("opset", BODY_OPSET)
        sheet = Sheet(
            ops=ops,
            domain=domain,
            since=document.get("since", 1),
            aliases=tuple(qualified(str(alias), domain) for alias in document.get("aliases", ())),
            doc=str(document.get("doc", "")).strip(),
            types=written.types,
            inputs=inputs,
            attributes=written.attributes,
            lets=lets,
            require=self._conditions(document, names),
            outputs=outputs,
            cores={str(core): self._rows(rows, names) for core, rows in document.get("cores", {}).items()},
            body=read_body(document["body"], names, outputs, opset) if document.get("body") else (),
            opset=opset,
            examples=self._examples(document, inputs),
            vendor=plain(document.get("vendor", {})),
            dtype_sets=self.library.dtype_sets,
            names=declared.kinds | {name: let.tree.kind for name, let in lets.items()},
            bound=frozenset(declared.bound.keys() | declared.counted),
            place=document.key("op").place,
            builtin=self.builtin,
            when=self._when(document, names, [*declared.bound, *declared.counted, *(port.name for port in inputs)]),
            macs=self._macs(document, names),
        )
        if sheet.cores:
            self._check_row_keys(sheet, written)
        return sheet

    def table(self, document: Fields) -> CoreTable:
        each_tensor = SheetNames(self.library, self.report, {"tensor": TENSOR}, {})
        names = OpenNames(self.library, self.report)  # A table does not know the names of its ops.
        fusions = document.get("fusions", {})
        return CoreTable(
            core=str(document["core"]),
            extends=plain(document.get("extends")),
            source=str(document.get("source", "")).strip(),
            doc=str(document.get("doc", "")).strip(),
            complete=document.get("complete", False),
            tensors=self._conditions(document.get("tensors", {}), each_tensor),
            ops=self._rows_by_op(document.get("ops", {}), names),
            limits=self._rows_by_op(document.get("limits", {}), names),
            fusions={str(name): self._fusion(name, fields, names) for name, fields in fusions.items()},
            opsets={domain_name(str(domain)): newest for domain, newest in document.get("opsets", {}).items()},
            ir_version=document.get("ir_version"),
            fixed_sizes=document.get("fixed_sizes"),
            node_units=document.get("node_units"),
            computes_data=document.get("computes_data"),
            partitioner=document.get("partitioner"),
            place=document.key("core").place,
            builtin=self.builtin,
        )

    def _rows_by_op(self, written: Mapping[Text, Fields | Items], names: FunctionNames) -> RowsByOp:
        """A key may name several ops, as in `Relu, Tanh`. An op that stands in several keys has the rows of all."""
        found: dict[tuple[str, str], tuple[Row, ...]] = {}
        for ops, listed in written.items():
            rows = self._rows(listed, names)
            for op in filter(str.strip, str(ops).split(",")):
                key = qualified(op, DEFAULT_DOMAIN)
                found[key] = (*found.get(key, ()), *rows)
        return found

    def _fusion(self, name: Text, fields: Fields, names: FunctionNames) -> Fusion:
        reader, patterns = FusionReader(), []
        for text in _listed(fields["match"]):
            with self._part():
                patterns.append(reader.pattern(text))
        rows: tuple[Row, ...] = (Row({}, (), None, name.place),)
        if "rows" in fields:
            rows = self._rows(fields["rows"], names)
        return Fusion(
            name=str(name),
            patterns=tuple(patterns),
            tensors=frozenset(reader.tensors),
            attributes=frozenset(reader.attributes),
            rows=rows,
            place=name.place,
        )

    def _written(self, document: Fields, domain: str, ops: Sequence[str]) -> WrittenSheet:
        types, attributes, lets = (document.get(key, {}) for key in ("types", "attributes", "let"))
        inputs = [self._written_port(name, fields, []) for name, fields in _tensors(document, "inputs")]
        outputs = [self._written_port(name, fields, inputs) for name, fields in _tensors(document, "outputs")]
        input_names = [port.name for port in inputs]
        check_distinct({"types": types, "inputs": input_names, "attributes": attributes, "let": lets}, self.report)
        for index, port in enumerate(outputs):
            if any(port.name == other.name for other in outputs[:index]):
                self._fail("duplicate", f"`{port.name}` stands twice under `outputs`", port.name.place, "Rename one.")
        return WrittenSheet(
            schemas=[schema for op in ops for schema in reversed(history(domain, op))],
            types={str(name): read_dtypes(listed, self.library, self.report) for name, listed in types.items()},
            inputs=inputs,
            outputs=outputs,
            attributes={str(name): self._attribute(name, _long_form(attributes, name)) for name in attributes},
            lets=lets,
            library=self.library,
        )

    def _written_port(self, name: Text, fields: Fields, inputs: Sequence[WrittenPort]) -> WrittenPort:
        if "updates" in fields:
            return self._updating_port(name, fields, inputs)
        pattern = pattern_syntax.invalid_pattern(fields["type"])
        with self._part():
            pattern = pattern_syntax.parse_pattern(fields["type"])
        variadic, count = None, None
        if isinstance(fields.get("variadic"), list):
            variadic = tuple(map(str, fields["variadic"]))
        elif fields.get("variadic"):
            variadic = ()
        if "count" in fields:
            count = FunctionNames(self.library, self.report).parse(fields.text("count"))
        return WrittenPort(name, fields, pattern, variadic, count)

    def _updating_port(self, name: Text, fields: Fields, inputs: Sequence[WrittenPort]) -> WrittenPort:
        """Its pattern is the input's name, which stands for that tensor. It is a list if the input is one."""
        updated = fields["updates"]
        for key in fields.keys() & {"type", "variadic", "count", "rank", "length", "value", "ramp"}:
            cause = f"`{name}` is `{updated}` changed in place, and so has no `{key}` of its own"
            self._fail("bad-value", cause, fields.key(key).place, "Remove it.")
        for port in inputs:
            if port.name == updated and updated.isidentifier():
                variadic = None if port.variadic is None else (str(updated),)
                return WrittenPort(name, fields, pattern_syntax.parse_pattern(updated), variadic, None)
        help = suggestion(updated, [port.name for port in inputs])
        self._fail("unknown-name", f"there is no input `{updated}`", updated.place, help)
        return WrittenPort(name, fields, pattern_syntax.invalid_pattern(updated), None, None)

    def _port(
        self, port: WrittenPort, is_input: bool, sheet: WrittenSheet, declared: Declarations, names: SheetNames
    ) -> Port:
        checker = names.checker_for_each(port.variadic or ())
        return ports.PortReader(port, is_input, sheet, declared, names, checker).read()

    def _check_key_order(self, document: Fields) -> None:
        """Nobody writes `op` after `inputs`, so a document whose keys are all in order has been through a tool."""
        if list(document) != sorted(document) or "inputs" not in document:
            return
        for side in ("inputs", "outputs"):
            tensors = document[side]
            if isinstance(tensors, Fields) and len(tensors) > 1 and list(tensors) == sorted(tensors):
                cause = f"the keys of this sheet look sorted, so its {side} may have lost their order"
                as_list = ", ".join(f"{{{name}: …}}" for name in tensors)
                help = f"Write them as a list, in the node's order, which no tool changes: {side}: [{as_list}]"
                place = document.key(side).place
                self.report.append(a_warning("sorted-keys", cause, place, help=help, names=tuple(map(str, tensors))))

    def _attribute(self, name: Text, fields: Fields) -> Attribute:
        kind, default = str(fields["type"]), plain(fields.get("default"))
        if kind == "dtype" and isinstance(default, str):
            default = dtypes.canonical(default) or default
        attribute = Attribute(
            name=str(name),
            outside=str(fields.get("name", name)),
            type=kind,
            required="default" not in fields and not fields.get("optional", False),
            default=default,
            choices=tuple(plain(fields.get("choices", []))) or None,
            doc=str(fields.get("doc", "")).strip(),
            vendor=plain(fields.get("vendor", {})),
            place=name.place,
        )
        self._check_values(attribute, fields)
        return attribute

    def _check_values(self, attribute: Attribute, fields: Fields) -> None:
        """The choices and the default must be of the attribute's type."""
        key, subject, given = "choices", "a choice", None
        try:
            for given in attribute.choices or ():
                if isinstance(given, list):
                    convert(given, attribute.type)
                elif given is not None:
                    convert(given, attribute.type.removesuffix("s"))
            key, subject, given = "default", "the default", attribute.default
            if given is not None:
                value = convert(given, attribute.type)
                if attribute.choices:
                    check_choice(value, attribute)
        except TypeError as error:
            help = ""
            if attribute.type == "dtype" and isinstance(given, str):
                help = suggestion(given, dtypes.CODES)
            self._fail("bad-value", f"{subject} of `{attribute.name}` {error}", fields.places[key].place, help)

    def _condition(self, text: Text, names: FunctionNames) -> Formula:
        formula = names.formula(text)
        kind = formula.tree.kind
        if kind is STRING:
            self._fail("wrong-kind", "this is text, not a condition", formula.place, "Remove the inner quotes.")
        elif kind == ListOf(BOOL):
            help = advice("Put `all(…)` around it.", Fix(formula.text, f"all({formula.text})"))
            self._fail("wrong-kind", "this is a list, not a condition", formula.place, help)
        return formula

    def _conditions(self, owner: Mapping[str, Items], names: FunctionNames) -> tuple[Condition, ...]:
        conditions = []
        for index, entry in enumerate(owner.get("require", ())):
            if not isinstance(entry, Fields):
                conditions.append(Condition(self._condition(as_text(owner["require"], index), names), None))
                continue
            check, message = self._condition(entry.text("check"), names), None
            if "message" in entry:
                with self._part():
                    message = names.template(entry["message"])
            conditions.append(Condition(check, message, warns=entry.get("severity") == "warning"))
        return tuple(conditions)

    def _when(self, document: Fields, names: SheetNames, from_inputs: Sequence[str]) -> Formula | None:
        if "when" not in document:
            return None
        formula = self._condition(document.text("when"), names)
        if wrong := sorted(formula.all_names().intersection(from_inputs)):
            cause = f"`when` chooses a sheet by the node's attributes, and `{wrong[0]}` comes from its inputs"
            self._fail("bad-value", cause, formula.place, "Choose by inputs within one sheet: `P if c else Q`.")
        return formula

    def _macs(self, document: Fields, names: SheetNames) -> Formula | None:
        if "macs" not in document:
            return None
        return Formula(names.checker().dim(names.parse(document.text("macs"))))

    def _rows(self, rows: Fields | Items, names: FunctionNames) -> tuple[Row, ...]:
        return tuple(self._row(row, names) for row in _listed(rows))

    def _row(self, row: Fields, names: FunctionNames) -> Row:
        cells = {str(key): self._cell(row[key], row.key(key).place) for key in row if key not in _ROW_KEYS}
        opsets = None
        if "opsets" in row:
            first, *last = row["opsets"]
            opsets = (first, next(iter(last), None))
        return Row(cells, self._conditions(row, names), opsets, row.place)

    def _cell(self, value: object, place: Place) -> Cell:
        fields = value if isinstance(value, Fields) else {"type": value}
        words = _listed(fields.get("type", []))
        return Cell(
            dtypes=read_dtypes([word for word in words if word is not None], self.library, self.report),
            static=bool(fields.get("static")),
            quant=tuple(map(str, _listed(fields.get("quant", [])))),
            layouts=tuple(map(str, _listed(fields.get("layout", [])))),
            place=place,
            lists_absent=None in words,
        )

    def _check_row_keys(self, sheet: Sheet, written: WrittenSheet) -> None:
        keys = {name for name, kind in sheet.names.items() if kind is DTYPE and name not in sheet.lets}
        for each in (*sheet.inputs, *sheet.outputs, *sheet.attributes.values()):
            keys |= {each.name, each.outside}  # type: ignore[attr-defined]
        for schema in written.schemas:
            keys |= {name for formal in (*schema.inputs, *schema.outputs) for name in (formal.name, formal.type_str)}
        for rows in sheet.cores.values():
            for key, cell in (entry for row in rows for entry in row.cells.items()):
                if key not in keys:
                    cause = f"`{key}` is no tensor or type variable of this sheet"
                    self._fail("unknown-name", cause, cell.place, suggestion(key, keys))

    def _examples(self, document: Fields, inputs: tuple[Port, ...]) -> tuple[Example, ...]:
        examples = []
        for fields in document.get("examples", ()):
            with self._part():
                examples.append(read_example(fields, self.library, inputs))
        return tuple(examples)
