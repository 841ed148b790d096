"""What `validate` finds in an open file, and what its sheets compute for their first examples."""

from __future__ import annotations

import os
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from opsheet.engine.lowering.run_body import check_body_with
from opsheet.engine.validation import check_without_bodies
from opsheet.lsp.outline import Document
from opsheet.lsp.project import File
from opsheet.registry.diagnostics import Diagnostic, Fix, OpsheetError, Place
from opsheet.registry.language.values import FormulaValue
from opsheet.registry.loading.catalog import Catalog, read_texts
from opsheet.registry.lookup.registry import Registry
from opsheet.registry.rules.applied import Applied
from opsheet.registry.rules.rule import Rule, with_elements
from opsheet.registry.sheets.records import Sheet
from opsheet.registry.symbolic.facts import Facts
from opsheet.registry.text.yaml_reader import LINE_BREAK
from opsheet.registry.tools import run_examples


@dataclass(frozen=True, slots=True)
class Edit:
    start: int
    end: int
    text: str


@dataclass(frozen=True, slots=True)
class Finding:
    diagnostic: Diagnostic
    start: int
    end: int
    edits: list[Edit]  # Any one of them mends it.


@dataclass(frozen=True, slots=True)
class _BodyCheck:
    sheet: Sheet
    example: int
    passed: set[int]  # It joins these if all is well.


@lru_cache(maxsize=512)
def _passed_examples(texts: tuple[str, ...], needed: tuple[File, ...], opsets: tuple[int, ...]) -> set[int]:
    """One set for each body that depends on just these, so that typing in one sheet does not build its neighbours."""
    return set()


class Checked:
    """A file that has been read with the files that it needs."""

    def __init__(self, file: File, needed: tuple[File, ...]) -> None:
        self.file, self.needed = file, needed
        self._line_starts = [0, *(match.end() for match in LINE_BREAK.finditer(file.text)), len(file.text)]
        catalogs = read_texts(_layers(file, needed))
        self._registry = Registry(catalogs)
        self._own = Catalog(
            sheets=[sheet for sheet in catalogs[0].sheets if sheet.place.file == file.path],
            tables=[table for table in catalogs[0].tables if table.place.file == file.path],
        )
        self._in_reading = [item for item in catalogs[0].diagnostics if item.place and item.place.file == file.path]
        self._unbuilt: deque[_BodyCheck] = deque()

    @cached_property
    def findings(self) -> list[Finding]:
        """Those so far. Bodies take most of a check's time, so `build_next` adds theirs one example at a time."""
        found, passed = check_without_bodies(self._own, self._registry)
        for sheet in passed:
            if sheet.body:
                done = self._passed_before(sheet)
                self._unbuilt += [_BodyCheck(sheet, at, done) for at in range(len(sheet.examples)) if at not in done]
        return [self._finding(item) for item in (*self._in_reading, *found)]

    def build_next(self) -> bool:
        """False once `findings` is complete."""
        findings = self.findings
        if self._unbuilt:
            step = self._unbuilt[0]
            found = check_body_with(step.sheet.examples[step.example], step.sheet, self._registry)
            findings += map(self._finding, found)
            if not found:
                step.passed.add(step.example)
            self._unbuilt.popleft()
        return bool(self._unbuilt)

    def _passed_before(self, sheet: Sheet) -> set[int]:
        own = self._document(self._offset(sheet.place))
        documents = [each for each in self.file.outline.documents if each is own or not each.has("op")]
        texts = tuple(self.file.text[each.start : each.end] for each in documents)
        return _passed_examples(texts, self.needed, tuple(self._registry.last_opset(sheet, op) for op in sheet.ops))

    def _document(self, offset: int) -> Document:
        return next(document for document in self.file.outline.documents if offset <= document.end)

    def _offset(self, place: Place) -> int:
        return min(self._line_start(place) + max(place.column - 1, 0), len(self.file.text))

    def _finding(self, item: Diagnostic) -> Finding:
        place = item.place or Place(self.file.path)
        if place.file != self.file.path:  # An example has failed inside a library's function.
            return Finding(replace(item, message=f"{place}: {item.cause}"), 0, 0, [])
        line_start, start = self._line_start(place), self._offset(place)
        end = min(start + place.length, line_start + len(place.source))
        edits = [edit for fix in item.fixes if (edit := self._edit(fix, line_start, start))]
        return Finding(item, start, max(start, end), edits)

    def _line_start(self, place: Place) -> int:
        return self._line_starts[min(max(place.line - 1, 0), len(self._line_starts) - 1)]

    def _edit(self, fix: Fix, line_start: int, start: int) -> Edit | None:
        """A fix may be for a later line than its diagnostic's, as in an example. Prose is passed over there."""
        outline, end = self.file.outline, self._document(start).end
        for match in re.compile(rf"(?<!\w){re.escape(fix.old)}(?!\w)").finditer(outline.text, line_start, end):
            if match.end() <= start:
                continue
            found = outline.at(match.start())
            if match.start() <= start or (found and "doc" not in found[1].keys):
                return Edit(match.start(), match.end(), fix.new)
        return None

    def value(self, name: str, section: str, document: Document) -> str | None:
        """What a name of this sheet holds, in the first example that the sheet does not refuse."""
        for sheet in self._own.sheets:
            if document.start <= self._offset(sheet.place) < document.end:
                try:
                    return next(map(with_elements, self._values(sheet, name, section)), None)
                except OpsheetError:  # The example fails, which is among the findings.
                    return None
        return None

    def _values(self, sheet: Sheet, name: str, section: str) -> Iterator[FormulaValue]:
        """One, or none if the example does not tell."""
        example = next((each for each in sheet.examples if each.error is None), None)
        if example is None:
            return
        rule = next(run_examples.rules_for(example, sheet, self._registry))
        sizes = run_examples.Sizes(Facts())
        call = run_examples.prepare(example, rule, sizes)
        applied = rule.apply(call.inputs, call.attributes, call.outputs, sizes.facts)
        if section == "outputs":
            yield from _output(name, rule, applied, call.outputs)
        elif section == "body":
            scope = rule.body_scope(applied)
            yield from (scope[each] for line in sheet.body for each in line.variables if each.name == name)
        elif name in applied.scope or name in sheet.lets:
            yield applied.scope[name]


def _output(name: str, rule: Rule, applied: Applied, wanted: list[str]) -> Iterator[FormulaValue]:
    for slot, places in zip(rule.signature.outputs, applied.output_places):
        values: list[FormulaValue] = [applied.outputs[at] for at in places if wanted[at]]
        if slot.port.name == name and slot.variadic:
            yield values
        elif slot.port.name == name:
            yield from values


def _layers(file: File, needed: tuple[File, ...]) -> list[dict[str, str]]:
    """A layer for each folder, since two folders may be two versions. The file is last in its own, and so is the one
    that is told of a duplicate.
    """
    own = os.path.dirname(file.path)
    layers: dict[str, dict[str, str]] = {own: {}}
    for each in (*needed, file):
        layers.setdefault(os.path.dirname(each.path), {})[each.path] = each.text
    return list(layers.values())
