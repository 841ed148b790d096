"""What has been learnt of an op, as a sheet. Each gap in it gets a TODO."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ....registry.text.yaml_writer import Commented
from ..draft import SCHEMA_FILE
from . import shapes, terms
from .conditions import Condition
from .dtype_groups import Group
from .explore import Sample
from .patterns import Patterns
from .records import Argument, Call, Op, Output, Result, Setting
from .shapes import UNKNOWN, Branch, Fitter

_WRITE_THE_DIMS = "Write the dims after the dtype, as formulas over the inputs' dims and the attributes."


@dataclass(frozen=True, slots=True)
class Findings:
    op: Op
    allowed: Sequence[Sample] = ()  # the calls that ran, and that the sheet accepts
    groups: Sequence[Group] = ()
    choices: dict[str, list[str]] = field(default_factory=dict)  # of text attributes
    conditions: Sequence[Condition] = ()
    fitter: Fitter | None = None  # None if nothing can be said of the shapes
    notes: Sequence[str] = ()


def call_text(call: Call) -> str:
    tensors = [f"{name}: {tensor.dtype}{list(tensor.shape)}" for name, tensor in call.tensors.items()]
    settings = [f"{name}: {_plain(value)}" for name, value in call.attributes.items() if value is not None]
    return ", ".join([*tensors, *settings])


def _plain(value: Setting) -> object:
    if isinstance(value, tuple):
        return list(value)
    return value


class Writer:
    def __init__(self, findings: Findings) -> None:
        self._found, self._op = findings, findings.op
        self._taken = {each.name for each in (*self._op.inputs, *self._op.attributes)}
        self._taken |= {each.name for each in self._op.results}
        self._types: dict[str, list[str]] = {}
        self._heads: dict[str, str] = {}  # for each argument that has a dtype, the formula of that dtype
        self._lets: dict[str, str] = {}
        self._data_sizes: dict[str, str] = {}  # their names in `let`
        self._ties: list[str] = []  # the conditions on `dtype` attributes, and on optional outputs
        self._untyped: set[str] = set()  # the results whose dtype is not known
        self._count = ""  # of each list, if there are several
        if sum(each.type == "tensors" for each in self._op.inputs) > 1:
            self._count = self._new_name("tensors")
        self._name_dtypes()
        self._shapes = {each.name: self._fit_shape(each) for each in self._op.results}
        ranks = {terms.holder(each): seen for each in self._op.inputs if (seen := self._ranks(each))}
        texts = [shapes.written(branches) for branches in self._shapes.values() if branches]
        optional = [each.name for each in self._op.inputs if each.is_optional]
        self._patterns = Patterns(ranks, optional, findings.conditions, texts, self._new_name)

    def _new_name(self, name: str) -> str:
        while name in self._taken or re.fullmatch(r"(u?int|b?float|b?f|fp|complex)_?\d+", name, re.IGNORECASE):
            name += "_"
        self._taken.add(name)
        return name

    def _name_dtypes(self) -> None:
        inputs = [each.name for each in self._op.inputs]
        for group in self._found.groups:
            head = group.names[0]
            if len(group.dtypes) == 1:
                head = group.dtypes[0]
            elif head in inputs:
                head = next(name for count in range(99) if (name := f"T{count or ''}") not in self._taken)
                self._types[self._new_name(head)] = group.dtypes
            for name in group.names:
                self._heads[name] = head if name in inputs else name
                if name not in inputs and len(group.dtypes) > 1 and name != head:
                    self._ties.append(f"{name} in [None, {head}]")

    def _ranks(self, argument: Argument) -> set[int]:
        tensors = (call.inputs[argument.name] for call, _ in self._found.allowed)
        return {len(tensor.shape) for tensor in tensors if tensor}

    def _groups_of(self, result: Result) -> list[tuple[Output, ...]]:
        """In each call, the tensors of a result that the op returns."""
        index = self._op.results.index(result)
        return [outcome.results[index] for _, outcome in self._found.allowed]

    def _fit_shape(self, result: Result) -> list[Branch] | None:
        fitter = self._found.fitter
        if result.updates or not fitter or not self._op.has_fake:
            return None
        groups = self._groups_of(result)
        if not any(groups) or any(len({tensor.shape for tensor in group}) > 1 for group in groups):
            return None
        return fitter.shape([next(iter(group), None) for group in groups])

    def lacks_a_dtype(self) -> bool:
        return any(self._output_dtype(each) == UNKNOWN for each in self._op.results if not each.updates)

    def document(self) -> Commented:
        op = self._op
        outputs = {each.name: self._output(each) for each in op.results}
        sections: dict[str, object] = {
            "types": self._types,
            "inputs": {each.name: self._input(each) for each in op.inputs},
            "attributes": {each.name: self._attribute(each) for each in op.attributes},
            "let": self._lets,
            "require": [*self._patterns.require, *self._ties],
            "outputs": outputs,
            "examples": self._examples(),
        }
        body = {"op": op.op, "domain": op.domain, "doc": op.doc or "TODO"}
        lines = [f"yaml-language-server: $schema={SCHEMA_FILE}", f"A draft from {op.schema}", *self._found.notes]
        return Commented(body | {key: value for key, value in sections.items() if value}, "\n".join(lines))

    def _input(self, argument: Argument) -> object:
        pattern = UNKNOWN
        if self._ranks(argument):
            pattern = f"{self._heads.get(argument.name, UNKNOWN)}[{self._patterns.items(terms.holder(argument))}]"
        if argument.type == "tensors":
            entry: dict[str, object] = {"type": pattern, "variadic": True}
            if self._count:
                entry["count"] = self._count
            return Commented(entry, "TODO: its tensors were tried with one shape. List in `variadic` what may differ.")
        if argument.is_optional:
            return f"{pattern} | None"
        return pattern

    def _attribute(self, argument: Argument) -> object:
        entry: dict[str, object] = {"type": argument.type}
        if argument.default is not None:
            entry["default"] = _plain(argument.default)
        elif argument.is_optional:
            entry["optional"] = True
        choices = self._found.choices.get(argument.name)
        for group in self._found.groups:
            if argument.name in group.names:
                choices = group.dtypes
        if choices:
            entry["choices"] = list(dict.fromkeys([*choices, *filter(None, [argument.default])]))
        if argument.name != argument.outside:
            entry["name"] = argument.outside
        if len(entry) == 1:
            return argument.type
        return entry

    def _output(self, result: Result) -> object:
        entry: dict[str, object] = {}
        notes = []
        if result.updates:
            entry["updates"] = result.updates
        else:
            head, branches = self._output_dtype(result), self._shapes[result.name]
            entry["type"] = head
            if branches:
                patterns = [Branch(f"{head}[{text.strip()}]", condition) for text, condition in branches]
                entry["type"] = re.sub(r"\?\d+", self._data_size, self._patterns.text(shapes.written(patterns)))
            if head == UNKNOWN:
                self._untyped.add(result.name)
                notes.append("TODO: no rule was found for its dtype. Write one in place of the first `_`.")
            if not branches:
                notes.append(f"TODO: its shape is not known. {_WRITE_THE_DIMS}")
            elif UNKNOWN in branches[0].text.split(", "):
                notes.append("TODO: no formula of the fake kernel fits every call where a dim is `_`.")
        if result.is_list:
            entry["variadic"] = True
            if count := self._output_count(result):
                entry["count"] = count
        if result.is_optional:
            entry["optional"] = True
            if not result.updates and not self._says_when_present(result):
                notes.append("TODO: the op gives None here in some calls. Rule those out with `require`.")
        written = entry["type"] if list(entry) == ["type"] else entry
        if notes:
            return Commented(written, "\n".join(notes))
        return written

    def _says_when_present(self, result: Result) -> bool:
        """A node may have an optional output only where the op gives it."""
        is_present = np.array(list(map(bool, self._groups_of(result))), bool)
        if is_present.all():
            return True
        is_last = result is self._op.results[-1] and not any(each.is_list for each in self._op.results)
        condition = self._found.fitter and self._found.fitter.condition(is_present)
        if is_last and condition:
            self._ties.append(f"node.outputs < {len(self._op.results)} or {self._patterns.text(condition)}")
        return bool(is_last and condition)

    def _output_count(self, result: Result) -> str | None:
        if result.updates:
            return f"len({result.updates})"
        if self._found.fitter:
            return self._patterns.text(self._found.fitter.number(list(map(len, self._groups_of(result)))) or "")
        return None

    def _output_dtype(self, result: Result) -> str:
        if not self._found.fitter:
            return UNKNOWN
        groups = self._groups_of(result)
        if not any(groups) or any(len({tensor.dtype for tensor in group}) > 1 for group in groups):
            return UNKNOWN
        formula = self._found.fitter.dtype([next(iter(group), None) for group in groups], self._heads) or UNKNOWN
        if formula.isidentifier():
            return formula
        self._lets[name := self._new_name(f"{result.name}_dtype")] = self._patterns.text(formula)
        return name

    def _data_size(self, match: re.Match[str]) -> str:
        """A size that data decides needs a name if it stands in several places, or in a formula."""
        uses = [text for branches in self._shapes.values() for text, _ in branches or () if match[0] in text]
        if len(uses) == 1 and uses[0].count(match[0]) == 1 and " if " not in uses[0]:
            return "?"
        if match[0] not in self._data_sizes:
            self._data_sizes[match[0]] = self._new_name("found")
            self._lets[self._data_sizes[match[0]]] = "fresh()"
        return self._data_sizes[match[0]]

    def _examples(self) -> list[dict[str, object]]:
        """Calls that ran, with their results. `verify` starts from them. Each has a form of its own."""
        taken = [each for each in self._found.allowed if each.outcome.status == "taken"]
        by_form: dict[object, Sample] = {}
        for sample in sorted(taken, key=self._oddness):
            by_form.setdefault(sample.call.form, sample)
        return [self._example(sample) for sample in list(by_form.values())[:2]]

    def _oddness(self, sample: Sample) -> tuple[object, ...]:
        call = sample.call
        unusual = sum(call.dtype(group.names[0]) != group.dtypes[0] for group in self._found.groups)
        absent = len(call.inputs) - len(call.tensors)
        off_rank = abs(max((len(each.shape) for each in call.tensors.values()), default=2) - 2.4)
        repeats = len(call.sizes) - len(set(call.sizes.values()))
        is_large = any(not 0 <= number <= 64 for number in call.numbers.values())
        oddness = sum(each.oddness for each in call.tensors.values())
        return oddness, unusual, is_large, absent, off_rank, repeats, sum(call.numbers.values())

    def _expected(self, result: Result, tensor: Output) -> str:
        """An example may expect only what the sheet says."""
        branches, dtype = self._shapes[result.name], tensor.dtype
        if result.name in self._untyped:
            dtype = UNKNOWN
        if not branches:
            return dtype
        sizes = [str(size) if size >= 0 else "?" for size in tensor.shape]
        items = branches[0].text.split(", ")
        for axis, item in enumerate(items):
            if item != UNKNOWN:
                continue
            if any(earlier.startswith("*") for earlier in items[:axis]):  # After a list, axes count from the end.
                sizes[axis - len(items)] = "?"
            else:
                sizes[axis] = "?"
        return f"{dtype}[{', '.join(sizes)}]"

    def _example(self, sample: Sample) -> dict[str, object]:
        call, inputs, outputs = sample.call, {}, {}
        for each in self._op.inputs:
            if tensor := call.inputs[each.name]:
                text = f"{tensor.dtype}{list(tensor.shape)}"
                inputs[each.name] = [text] * call.length if each.type == "tensors" else text
        for index, result in enumerate(self._op.results):
            if result.updates in inputs:
                outputs[result.name] = inputs[result.updates]
            elif not result.updates and (group := sample.outcome.results[index]):
                texts = [self._expected(result, tensor) for tensor in group]
                outputs[result.name] = texts if result.is_list else texts[0]
        given = {each: call.attributes[each.name] for each in self._op.attributes}
        attributes = {each.name: _plain(value) for each, value in given.items() if value not in (None, each.default)}
        example = {"inputs": inputs, "attributes": attributes, "outputs": outputs}
        return {key: section for key, section in example.items() if section}
