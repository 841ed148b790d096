"""Starter sheets for the ops of a model that no sheet describes.

A draft is made from all nodes of one op. It says only what they have in common, and marks each guess and each gap
with a comment. Where an attribute says which operator a node stands for, as `ATen`'s does, each operator gets a draft
of its own, with a `when`.
"""

from __future__ import annotations

import keyword
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple, TypeAlias

import numpy as np
from onnx import AttributeProto, NodeProto

from ...registry import dtypes
from ...registry.language.operators import show
from ...registry.language.scope import CONSTANTS
from ...registry.language.values import NOTHING_KNOWN, Container, Value
from ...registry.onnx_defs import DEFAULT_DOMAIN, LATEST, domain_name, onnx_schema
from ...registry.symbolic import dims
from ...registry.text.yaml_writer import Commented
from ..inference.frame import Frame
from ..inference.result import Inference
from ..model import protos
from .guess_formula import Evidence, Guess, Shape, guess

SCHEMA_FILE = ".opsheet.schema.json"  # hidden, so that it is not read as a sheet
_TYPES = ("int", "float", "string", "ints", "floats", "strings", "tensor", "graph")
_WRITE_THE_DIMS = (
    "Write the dims after the dtype, as formulas over those of the\n"
    "inputs and the attributes: T[*x0_dims] for the shape of x0, T[N, 2 * C], or ? for a size that data decides."
)


Settings: TypeAlias = tuple[tuple[str, str], ...]  # the attributes that name an operator, each with its text


class DraftSheet(NamedTuple):
    domain: str
    op: str
    document: Commented
    name: str  # for its file


@dataclass(frozen=True, slots=True)
class Occurrence:
    """One node of the op, with what inference knows of it. A tensor that is left out is None."""

    node: NodeProto
    inputs: list[Value | None]
    outputs: list[Value | None]
    attributes: Mapping[str, object]


def drafts(result: Inference) -> list[DraftSheet]:
    by_op: dict[tuple[str, str], list[Occurrence]] = {}
    for frame, node in _unknown_nodes(result, result.frame):
        inputs = [_value(frame, name) for name in node.input]
        outputs = [_value(frame, name) for name in node.output]
        occurrence = Occurrence(node, inputs, outputs, protos.attributes(node, result.walker.model))
        by_op.setdefault((domain_name(node.domain), node.op_type), []).append(occurrence)
    found = []
    for (domain, op), nodes in by_op.items():
        if not op:
            continue
        for settings, group in _by_operator(nodes).items():
            name = "-".join([op, *(text for _, text in settings)])
            found.append(DraftSheet(domain, op, _Draft(group).document(domain, op, settings), name))
    return found


def _by_operator(nodes: list[Occurrence]) -> dict[Settings, list[Occurrence]]:
    """Only the attributes that all these nodes have tell them apart, so that no two drafts hold for one node."""
    named = [protos.operator_attributes(each.node) for each in nodes]
    shared = {name for own in named for name in own if all(name in other for other in named if other)}
    groups: dict[Settings, list[Occurrence]] = {}
    for each, own in zip(nodes, named):
        groups.setdefault(tuple((name, own[name]) for name in sorted(shared or own) if own), []).append(each)
    return groups


def _value(frame: Frame, name: str) -> Value | None:
    if value := frame.values.get(name):
        return value
    if frame.values.sees(name):  # in an outer graph
        return frame.values[name]
    return NOTHING_KNOWN


def _unknown_nodes(result: Inference, frame: Frame) -> Iterator[tuple[Frame, NodeProto]]:
    walker = result.walker
    for node in frame.nodes:
        domain = domain_name(node.domain)
        known = walker.rule(frame, node) or (domain, node.op_type, node.overload) in walker.functions
        if not known and not onnx_schema(domain, node.op_type, frame.opsets.get(domain, LATEST)):
            yield frame, node
    for child in frame.children.values():
        yield from _unknown_nodes(result, child)


def _columns(stem: str, rows: Sequence[Sequence[Value | None]]) -> dict[str, list[Value | None]]:
    """For each position, its name in the draft and its value in each node."""
    return {f"{stem}{index}": list(column) for index, column in enumerate(zip_longest(*rows))}


class _Draft:
    def __init__(self, nodes: list[Occurrence]) -> None:
        self.nodes = nodes
        self.inputs = _columns("x", [node.inputs for node in nodes])
        self.outputs = _columns("y", [node.outputs or [None] for node in nodes])  # A sheet needs an output.
        self.taken = {*self.inputs, *self.outputs, "node", "_"}
        self.attributes: dict[str, str] = {}  # the name in formulas, by the name in the model
        for name in dict.fromkeys(name for node in nodes for name in node.attributes):
            self.attributes[name] = self._new_name(_identifier(name))
        self.types: dict[str, list[str]] = {}  # the `types` section
        self.variables: dict[str, list[Value | None]] = {}  # the input that each type variable was made for
        self.patterns: dict[str, list[str]] = {}  # of the inputs whose axes an output names

    def _new_name(self, name: str) -> str:
        while name in self.taken or keyword.iskeyword(name) or name in CONSTANTS:
            name += "_"
        self.taken.add(name)
        return name

    def document(self, domain: str, op: str, settings: Settings) -> Commented:
        # Outputs need the type variables of the inputs, and in turn decide which axes the inputs name.
        heads = {name: self._input_head(values) for name, values in self.inputs.items()}
        outputs = {name: self._output(values) for name, values in self.outputs.items()}
        inputs = {name: self._input(name, heads[name], values) for name, values in self.inputs.items()}

        for name in list(self.inputs)[1:]:
            is_read = name in self.patterns or any(f"{name}." in str(each.value) for each in outputs.values())
            if not is_read and _is_one_integer(self.inputs[name]):
                inputs[name] = _scalar_input(heads[name], self.inputs[name])

        body: dict[str, object] = {"op": op, "domain": domain}
        if settings:
            body["when"] = " and ".join(f"{self.attributes[name]} == {text!r}" for name, text in settings)
        body["doc"] = "TODO"
        if domain == DEFAULT_DOMAIN:
            body["domain"] = ""
        if self.types:
            body["types"] = Commented(self.types, "The dtypes in this model. Add the others that the op takes.")
        if inputs:
            body["inputs"] = inputs
        if self.attributes:
            body["attributes"] = {name: self._attribute(outside, name) for outside, name in self.attributes.items()}
        body["outputs"] = outputs
        if example := next(filter(None, map(_example, self.nodes)), None):
            body["examples"] = Commented([example], "What the model declares for one node.")
        count = "1 node" if len(self.nodes) == 1 else f"{len(self.nodes)} nodes"
        return Commented(body, f"yaml-language-server: $schema={SCHEMA_FILE}\nA draft from {count}. Check each line.")

    def _variable_for(self, values: list[Value | None]) -> str | None:
        """The type variable that has these dtypes in all nodes."""
        for variable, others in self.variables.items():
            known = [(value, other) for value, other in zip(values, others) if value and value.dtype]
            if known and all(other and other.dtype == value.dtype for value, other in known):
                return variable
        return None

    def _input_head(self, values: list[Value | None]) -> str:
        if variable := self._variable_for(values):
            return variable
        variable = self._new_name(f"T{len(self.variables) or ''}")
        self.variables[variable] = values
        if seen := _dtypes(values):
            self.types[variable] = seen
        elif not re.fullmatch(r"T\d*", variable):  # Only such names need no entry.
            self.types[variable] = ["floating", "integer"]
        return variable

    def _output_head(self, values: list[Value | None]) -> str:
        if variable := self._variable_for(values):
            return variable
        if len(seen := _dtypes(values)) == 1:
            return seen[0]
        return "_"

    def _input(self, name: str, head: str, values: list[Value | None]) -> Commented | str:
        optional = " | None" if None in values else ""
        if _has_container(values):
            self.types.pop(head, None)
            return f"_{optional}"
        items = self.patterns.get(name, [f"*{self._new_name(f'{name}_dims')}"])
        pattern = f"{head}[{', '.join(items)}]{optional}"
        shapes = list(dict.fromkeys(show(value) for value in values if value and value != NOTHING_KNOWN))
        if not shapes:
            return pattern
        if len(shapes) > 3:
            shapes = [*shapes[:3], "…"]
        return Commented(pattern, f"Seen: {', '.join(shapes)}")

    def _attribute(self, outside: str, name: str) -> Commented | dict[str, object] | str:
        given = [each for seen in self.nodes for each in seen.node.attribute if each.name == outside]
        kinds = [AttributeProto.AttributeType.Name(each.type).lower() for each in given]
        # Where nodes differ, a float type wins, since it takes ints too.
        kind = next((kind for kind in ("floats", "float", *kinds) if kind in kinds and kind in _TYPES), "tensor")
        more: dict[str, object] = {}
        if len(given) < len(self.nodes):
            more["optional"] = True
        if name != outside:
            more["name"] = outside
        entry: dict[str, object] | str = kind
        if more:
            entry = {"type": kind, **more}
        if kind == "graph":
            return entry
        values = [node.attributes[outside] for node in self.nodes if outside in node.attributes]
        texts = list(dict.fromkeys(show(_plain(value) or value)[:40] for value in values))
        return Commented(entry, f"Seen: {', '.join(texts[:5])}")

    def _output(self, values: list[Value | None]) -> Commented:
        pattern, found = "_", None
        if not _has_container(values):
            pattern, found = self._output_head(values), self._guess(values)
        notes = []
        if pattern == "_":
            notes.append("TODO: the model does not tell this dtype. Write one, or a type variable, in place of `_`.")
        if found:
            self.patterns |= found.axes
            pattern += f"[{', '.join(found.items)}]"
            notes.append("A guess: the simplest formula that fits the shapes in the model. Check it against the op.")
            if "_" in found.items:
                notes.append("TODO: no formula was found for each `_`.")
        elif declared := list(dict.fromkeys(show(value) for value in values if value and value.shape is not None)):
            notes.append(f"TODO: no simple formula gives this shape. {_WRITE_THE_DIMS}")
            notes.append(f"Seen: {', '.join(declared[:3])}")
        else:
            notes.append(f"TODO: the model does not tell this shape. {_WRITE_THE_DIMS}")
        if None in values:
            return Commented({"type": pattern, "optional": True}, "\n".join(notes))
        return Commented(pattern, "\n".join(notes))

    def _guess(self, values: list[Value | None]) -> Guess | None:
        declared = [row for row, value in enumerate(values) if value and value.shape is not None]
        if not declared:
            return None
        # One node whose first input has no shape would take that input out of the evidence for all.
        rows = [row for row in declared if not _lacks_shape(self.nodes[row].inputs[:1])] or declared
        inputs = {
            name: shapes
            for name, column in self.inputs.items()
            if None not in column and len(shapes := _shapes(column[row] for row in rows)) == len(rows)
        }
        attributes = {
            name: [self.nodes[row].attributes[outside] for row in rows]
            for outside, name in self.attributes.items()
            if all(outside in node.attributes for node in self.nodes)
        }
        if found := guess(Evidence(_shapes(values[row] for row in rows), inputs, attributes), self.taken):
            return self._reconciled(found)
        return None

    def _reconciled(self, found: Guess) -> Guess:
        """An input has one pattern. Where an earlier output has settled it, this one reads the input's `.shape`."""
        items, axes = found.items, {}
        for name, pattern in found.axes.items():
            ranks = set(map(len, _shapes(self.inputs[name])))
            fits_all_nodes = len(ranks) == 1 or pattern[0].startswith("*")
            if fits_all_nodes and self.patterns.get(name, pattern) == pattern:
                axes[name] = pattern
                continue
            for axis, word in enumerate(pattern):
                part = f"{name}.shape{_subscript(pattern, axis)}"
                items = [re.sub(rf"\b{word.lstrip('*')}\b", part, item) for item in items]
        return Guess(items, axes)


def _is_one_integer(values: list[Value | None]) -> bool:
    given = [value for value in values if value]
    is_integer = all(value.dtype in dtypes.FAMILIES["integer"] for value in given)
    return bool(given) and is_integer and not _has_container(given) and all(value.shape == () for value in given)


def _scalar_input(head: str, values: list[Value | None]) -> Commented:
    entry: dict[str, object] = {"type": f"{head}[]", "scalar": True}
    if None in values:
        entry["optional"] = True
    return Commented(entry, "A guess: it is one integer in each node. Formulas can use its name as that number.")


def _subscript(pattern: list[str], axis: int) -> str:
    """What picks one item of `[a0, a1, …]`, `[*dims]` or `[*lead, last]` from a shape."""
    if not pattern[0].startswith("*"):
        return f"[{axis}]"
    if len(pattern) == 1:
        return ""
    if axis == 0:
        return "[:-1]"
    return "[-1]"


def _identifier(name: str) -> str:
    return re.sub(r"\W|^(?=\d)|^$", "_", name, flags=re.ASCII)


def _dtypes(values: Iterable[Value | None]) -> list[str]:
    return list(dict.fromkeys(value.dtype for value in values if value and value.dtype))


def _shapes(values: Iterable[Value | None]) -> list[Shape]:
    return [value.shape for value in values if value and value.shape is not None]


def _lacks_shape(values: Iterable[Value | None]) -> bool:
    return any(value and value.shape is None for value in values)


def _has_container(values: Iterable[Value | None]) -> bool:
    return any(isinstance(value, Container) for value in values)


def _example(node: Occurrence) -> dict[str, object] | None:
    """None unless all tensors of the node are known, and all its attributes can be written."""
    values = [value for value in (*node.inputs, *node.outputs) if value]
    if not any(node.outputs) or _lacks_shape(values) or not all(value.dtype for value in values):
        return None
    attributes = {name: _plain(value) for name, value in node.attributes.items()}
    if None in attributes.values():
        return None
    example = {"inputs": _samples("x", node.inputs), "attributes": attributes, "outputs": _samples("y", node.outputs)}
    return {key: section for key, section in example.items() if section}


def _samples(stem: str, values: list[Value | None]) -> dict[str, str]:
    return {
        f"{stem}{index}": f"{value.dtype}[{', '.join(map(_sample_size, value.shape or ()))}]"
        for index, value in enumerate(values)
        if value
    }


def _sample_size(size: dims.Dim | None) -> str:
    if size is None:
        return "?"
    return dims.text(dims.substitute(size, _sample_symbol))


def _sample_symbol(symbol: dims.Expr) -> dims.Expr:
    """A model may call a size anything, but an example needs an identifier."""
    name = _identifier(symbol.name)
    if keyword.iskeyword(name):
        name += "_"
    return dims.symbol(name)


def _plain(value: object) -> object:
    """An attribute as YAML can hold it; None for what is too long or too odd to stand in an example."""
    if isinstance(value, list):
        items = list(map(_plain, value))
        if len(items) > 32 or None in items:
            return None
        return items
    if isinstance(value, float | np.floating):
        return float(str(np.float32(value)))  # 0.1, not 0.10000000149011612
    if isinstance(value, int) or (isinstance(value, str) and len(value) < 200 and value.isprintable()):
        return value
    return None
