"""A reference page for each op."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from .. import dtypes
from ..loading.catalog import Catalog
from ..lookup.registry import Registry, rule_of
from ..sheets.records import Cell, Row, Sheet
from ..tools.describe import (
    SheetDescription,
    TensorDescription,
    attribute_text,
    cell_notes,
    describe,
    row_notes,
    tensor_notes,
)


class MarkdownPage(NamedTuple):
    name: str
    text: str


def pages(catalog: Catalog, registry: Registry, core: str | None) -> list[MarkdownPage]:
    """With a `core`, a page has only that one's rows."""
    found = []
    for sheet in catalog.sheets:
        for op in sheet.ops:
            page = describe(rule_of(sheet, op, registry.last_opset(sheet, op)))
            listed = {t.core: rows for t in registry.user_tables() if (rows := t.ops.get((sheet.domain, op)))}
            cores = {name: rows for name, rows in {**sheet.cores, **listed}.items() if core in (None, name)}
            found.append(MarkdownPage(f"{sheet.domain}.{op}", "\n\n".join(_sections(page, sheet, cores)) + "\n"))
    return found


def _text(text: str) -> str:
    """The user's words, which must not become markup."""
    escaped = re.sub(r"[\\`*_\[\]|~#!$]|^[-+=]|(?<=\d)[.)](?= )|:(?=//)", r"\\\g<0>", " ".join(text.split()))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _code(text: str, in_table: bool = True) -> str:
    """A code span; or escaped text, where it holds what a careless renderer would take for HTML."""
    text = " ".join(text.split())
    if re.search(r"`|<[A-Za-z/!?]|\\\|", text):
        return _text(text)
    if not text:
        return ""
    if in_table:
        text = text.replace("|", "\\|")
    return f"`{text}`"


def _prose(text: str) -> str:
    """Docs name things in backticks, so those spans stay code."""
    parts = re.split(r"(`[\w .,:/()+*-]+`)", " ".join(text.split()))
    for index in range(0, len(parts), 2):  # what stands between the spans, with the spaces at its ends
        words = parts[index].strip()
        parts[index] = parts[index].replace(words, _text(words), 1)
    return "".join(parts)


def _table(title: str, heads: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    """Without its empty columns, and nothing if it has no row."""
    listed = list(rows)
    kept = [index for index in range(len(heads)) if any(row[index] for row in listed)]
    if listed:
        yield f"## {title}"
        yield "\n".join(f"| {' | '.join(row[i] for i in kept)} |" for row in (heads, ["---"] * len(heads), *listed))


def _sections(page: SheetDescription, sheet: Sheet, cores: dict[str, tuple[Row, ...]]) -> Iterator[str]:
    yield f"# {_text(page['op'])}"
    origin = f"Domain {_code(page['domain'], in_table=False)}, since version {page['since']}."
    if page["aliases"]:
        origin += f" Also named {', '.join(_code(alias, in_table=False) for alias in page['aliases'])}."
    yield origin
    if page["when"]:
        yield f"For the nodes with {_code(page['when'], in_table=False)}."
    yield from map(_prose, filter(None, page["doc"].split("\n\n")))
    inputs = ", ".join(each["name"] for each in page["inputs"])
    outputs = ", ".join(each["name"] for each in page["outputs"])
    yield _code(f"{page['op']}({inputs}) → {outputs}", in_table=False)

    def tensors(listed: list[TensorDescription]) -> Iterator[list[str]]:
        for each in listed:
            formulas = [_code(text or "") for text in (each["name"], each["type"], each["rank"], each["value"])]
            allowed = ""
            if not sheet.types:  # Otherwise the table of types has them.
                allowed = ", ".join(each["dtypes"])
            yield [*formulas, allowed, ", ".join(map(_text, tensor_notes(each))), _prose(each["doc"])]

    heads = ["name", "type", "rank", "value", "dtypes", "notes", "meaning"]
    yield from _table("Types", ["variable", "dtypes"], ([_code(k), ", ".join(v)] for k, v in page["types"].items()))
    yield from _table("Inputs", heads, tensors(page["inputs"]))
    attributes = ([_code(a["name"]), a["type"], _text(attribute_text(a)), _prose(a["doc"])] for a in page["attributes"])
    yield from _table("Attributes", ["name", "type", "value", "meaning"], attributes)
    yield from _table("Outputs", heads, tensors(page["outputs"]))
    yield from _table("Formulas", ["name", "formula"], ([_code(k), _code(v)] for k, v in page["let"].items()))
    yield from _table("Conditions", ["every node must meet"], ([_code(text)] for text in page["require"]))
    if page["macs"]:
        yield from _table("Cost", ["multiply-accumulates"], [[_code(page["macs"])]])
    yield from _cores(cores)
    yield from _table("Body", ["name", "computed as"], ([_code(k), _code(v)] for k, v in page["body"].items()))


def _mark(cell: Cell, dtype: str) -> str:
    if cell.must_be_absent or (cell.dtypes and dtype not in cell.dtypes):
        return ""
    return "✓"


def _cores(cores: dict[str, tuple[Row, ...]]) -> Iterator[str]:
    """A line for each tensor of each row, and a column for each dtype."""
    used = {dtype for rows in cores.values() for row in rows for cell in row.cells.values() for dtype in cell.dtypes}
    columns = [dtype for dtype in (*dtypes.FAMILIES["floating"], *dtypes.FAMILIES["integer"]) if dtype in used]
    columns += sorted(used - set(columns))
    lines = []
    for core, rows in cores.items():
        for number, row in enumerate(rows, 1):
            label = _code(core)
            if len(rows) > 1:
                label += f", row {number}"
            conditions = list(map(_code, row_notes(row)))
            for key, cell in row.cells.items():
                marks = [_mark(cell, dtype) for dtype in columns]
                lines.append([label, _code(key), *marks, ", ".join([*map(_text, cell_notes(cell)), *conditions])])
            if not row.cells:
                lines.append([label, "all", *["✓"] * len(columns), ", ".join(conditions)])
    yield from _table("Cores", ["core", "for", *columns, "notes"], lines)
