"""Starter sheets for the ops of a model that no sheet describes."""

from __future__ import annotations

import keyword
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import AttributeProto, NodeProto

from ...registry.language.operators import show
from ...registry.language.scope import CONSTANTS
from ...registry.language.values import NOTHING_KNOWN, Container, Tensor, Value
from ...registry.onnx_defs import DEFAULT_DOMAIN, LATEST, domain_name, onnx_schema
from ...registry.symbolic import dims
from ...registry.text.yaml_writer import Commented
from ..inference.frame import Frame
from ..inference.result import Inference
from ..model import protos
from .guess_formula import Evidence, Guess, guess

SCHEMA_FILE = ".opsheet.schema.json"  # hidden, so that it is not read as a sheet
_TYPES = ("int", "float", "string", "ints", "floats", "strings", "tensor", "graph")
_UNKNOWN_SHAPE = (
    "TODO: the model does not tell this shape. Write the dims after the dtype, as formulas over those of the\n"
    "inputs and the attributes: T[*x0_dims] for the shape of x0, T[N, 2 * C], or ? for a size that data decides."
)


@dataclass(frozen=True, slots=True)
class Use:
    node: NodeProto
    inputs: list[Value | None]
    outputs: list[Value | None]
    attributes: dict[str, Any]


def drafts(result: Inference) -> list[tuple[str, str, Commented]]:
    """The domain, the name and the document of each."""
    uses: dict[tuple[str, str], list[Use]] = {}
    for frame, node in _unknown_nodes(result, result.frame):
        inputs, outputs = (
            [frame.values.get(n) or _outer(frame, n) for n in names] for names in (node.input, node.output)
        )
        use = Use(node, inputs, outputs, protos.attributes(node, result.walker.model))
        uses.setdefault((domain_name(node.domain), node.op_type), []).append(use)
    return [(domain, op, _Draft(listed).document(domain, op)) for (domain, op), listed in uses.items() if op]


def _outer(frame: Frame, name: str) -> Value | None:
    return frame.values[name] if frame.values.sees(name) else NOTHING_KNOWN


def _unknown_nodes(result: Inference, frame: Frame) -> Iterator[tuple[Frame, NodeProto]]:
    walker = result.walker
    for node in frame.nodes:
        domain = domain_name(node.domain)
        known = walker.rule(frame, node) or (domain, node.op_type, node.overload) in walker.functions
        if not known and not onnx_schema(domain, node.op_type, frame.opsets.get(domain, LATEST)):
            yield frame, node
    for child in frame.children.values():
        yield from _unknown_nodes(result, child)


def _column(rows: Sequence[Sequence[Value | None]], index: int) -> list[Value | None]:
    return [row[index] if index < len(row) else None for row in rows]


class _Draft:
    def __init__(self, uses: list[Use]) -> None:
        self.uses = uses
        ins, outs = [use.inputs for use in uses], [use.outputs for use in uses]
        self.inputs = {f"x{i}": _column(ins, i) for i in range(max(map(len, ins)))}
        self.outputs = {f"y{i}": _column(outs, i) for i in range(max(1, *map(len, outs)))}
        self.taken = {*self.inputs, *self.outputs, "node", "_"}
        self.attributes: dict[str, str] = {}  # the name in formulas, by the name in the model
        for name in dict.fromkeys(name for use in uses for name in use.attributes):
            self.attributes[name] = self._new_name(re.sub(r"\W|^(?=\d)|^$", "_", name, flags=re.ASCII))
        self.types: dict[str, list[str]] = {}
        self.variables: dict[str, list[Value | None]] = {}
        self.patterns: dict[str, list[str]] = {}

    def _new_name(self, name: str) -> str:
        while name in self.taken or keyword.iskeyword(name) or name in CONSTANTS:
            name += "_"
        self.taken.add(name)
        return name

    def document(self, domain: str, op: str) -> Commented:
        heads = {name: self._head(values, is_input=True) for name, values in self.inputs.items()}
        outputs = {name: self._output(name, values) for name, values in self.outputs.items()}
        inputs = {name: self._input(name, heads[name], values) for name, values in self.inputs.items()}
        seen = Commented(self.types, "The dtypes in this model. Add the others that the op takes.")
        sections = {
            "types": seen if self.types else None,
            "inputs": inputs,
            "attributes": {name: self._attribute(outside, name) for outside, name in self.attributes.items()},
            "outputs": outputs,
            "examples": self._examples(),
        }
        body = {"op": op, "domain": "" if domain == DEFAULT_DOMAIN else domain, "doc": "TODO"}
        count = f"{len(self.uses)} node{'s' * (len(self.uses) > 1)}"
        comment = f"yaml-language-server: $schema={SCHEMA_FILE}\nA draft from {count}. Check each line."
        return Commented(body | {key: value for key, value in sections.items() if value}, comment)

    def _head(self, values: list[Value | None], is_input: bool) -> str:
        """A type variable that has these dtypes in all nodes, else a new one, or the one dtype of an output."""
        own = [value.dtype if value else None for value in values]
        seen = list(dict.fromkeys(filter(None, own)))
        for variable, others in self.variables.items():
            pairs = [(a, b and b.dtype) for a, b in zip(own, others) if a]
            if pairs and all(a == b for a, b in pairs):
                return variable
        if not is_input:
            return seen[0] if len(seen) == 1 else "_"
        variable = self._new_name(f"T{len(self.variables) or ''}")
        self.variables[variable] = values
        if seen or not re.fullmatch(r"T\d*", variable):
            self.types[variable] = seen or ["floating", "integer"]
        return variable

    def _input(self, name: str, head: str, values: list[Value | None]) -> Any:
        if any(isinstance(value, Container) for value in values):
            self.types.pop(head, None)
            return "_ | None" if None in values else "_"
        items = self.patterns.get(name, [f"*{self._new_name(f'{name}_dims')}"])
        pattern = f"{head}[{', '.join(items)}]" + " | None" * (None in values)
        shapes = list(dict.fromkeys(show(value) for value in values if value and value != NOTHING_KNOWN))
        return Commented(pattern, f"Seen: {', '.join(shapes[:3])}{', …' * (len(shapes) > 3)}") if shapes else pattern

    def _attribute(self, outside: str, name: str) -> Any:
        given = [each for use in self.uses for each in use.node.attribute if each.name == outside]
        kinds = list(dict.fromkeys(AttributeProto.AttributeType.Name(each.type).lower() for each in given))
        kind = next((kind for kind in ("floats", "float", *kinds) if kind in kinds and kind in _TYPES), "tensor")
        fields: dict[str, Any] = {"type": kind} | ({"optional": True} if len(given) < len(self.uses) else {})
        fields |= {"name": outside} if name != outside else {}
        values = dict.fromkeys(
            show(_plain(use.attributes[outside]) or use.attributes[outside])[:40]
            for use in self.uses
            if outside in use.attributes
        )
        entry = fields if len(fields) > 1 else kind
        return entry if kind == "graph" else Commented(entry, f"Seen: {', '.join(list(values)[:5])}")

    def _output(self, name: str, values: list[Value | None]) -> Commented:
        head, found = self._head(values, is_input=False), self._guess(values)
        notes = []
        if any(isinstance(value, Container) for value in values):
            head, found = "_", None
        if head == "_":
            notes.append("TODO: the model does not tell this dtype. Write one, or a type variable, in place of `_`.")
        if found:
            self.patterns |= found.axes
            notes.append("A guess: the simplest formula that fits the shapes in the model. Check it against the op.")
            notes += ["TODO: no formula was found for each `_`."] * ("_" in found.items)
        else:
            declared = list(dict.fromkeys(show(value) for value in values if value and value.shape is not None))
            notes.append(
                _UNKNOWN_SHAPE.replace("the model does not tell", "no simple formula gives")
                if declared
                else _UNKNOWN_SHAPE
            )
            notes += [f"Seen: {', '.join(declared[:3])}"] * bool(declared)
        pattern = f"{head}[{', '.join(found.items)}]" if found else head
        return Commented({"type": pattern, "optional": True} if None in values else pattern, "\n".join(notes))

    def _guess(self, values: list[Value | None]) -> Guess | None:
        rows = [index for index, value in enumerate(values) if value and value.shape is not None]
        rows = [i for i in rows if all(not v or v.shape is not None for v in self.uses[i].inputs[:1])] or rows
        if not rows:
            return None
        shapes = {name: [getattr(column[i], "shape", None) for i in rows] for name, column in self.inputs.items()}
        inputs: dict[str, Any] = {
            name: listed for name, listed in shapes.items() if None not in listed and None not in self.inputs[name]
        }
        attributes = {
            name: [self.uses[i].attributes[outside] for i in rows]
            for outside, name in self.attributes.items()
            if all(outside in use.attributes for use in self.uses)
        }
        found = guess(Evidence([getattr(values[i], "shape", ()) for i in rows], inputs, attributes), self.taken)
        return found and self._reconciled(found)

    def _reconciled(self, found: Guess) -> Guess | None:
        """An input has one pattern. Where an earlier output has settled it, this one reads the input's `.shape`."""
        items, axes = found.items, {}
        for name, pattern in found.axes.items():
            ranks = {len(v.shape) for v in self.inputs[name] if v and v.shape is not None}
            if self.patterns.get(name, pattern) == pattern and (len(ranks) == 1 or pattern[0][0] == "*"):
                axes[name] = pattern
                continue
            for axis, word in enumerate(pattern):
                part = (
                    f"[{axis - len(pattern) * (pattern[0][0] == '*')}]"
                    if word[0] != "*"
                    else "[:-1]" * (len(pattern) > 1)
                )
                items = [re.sub(rf"\b{word.lstrip('*')}\b", f"{name}.shape{part}", item) for item in items]
        return Guess(items, axes)

    def _examples(self) -> Commented | None:
        """From the first node whose tensors are all known."""
        for use in self.uses:
            tensors = [value for value in (*use.inputs, *use.outputs) if value]
            if all(isinstance(v, Tensor) and v.dtype and v.shape is not None for v in tensors) and any(use.outputs):
                attributes = {name: _plain(value) for name, value in use.attributes.items()}
                if None not in attributes.values():
                    example = {
                        "inputs": _samples("x", use.inputs),
                        "attributes": attributes,
                        "outputs": _samples("y", use.outputs),
                    }
                    return Commented([{k: v for k, v in example.items() if v}], "What the model declares for one node.")
        return None


def _samples(stem: str, values: list[Value | None]) -> dict[str, str]:
    def name(leaf: dims.Expr) -> dims.Expr:
        text = re.sub(r"\W|^(?=\d)", "_", leaf.name, flags=re.ASCII)
        return dims.symbol(text + "_" * keyword.iskeyword(text))

    def size(dim: Any) -> str:
        return "?" if dim is None else dims.text(dims.substitute(dim, name))

    return {f"{stem}{i}": f"{v.dtype}[{', '.join(map(size, v.shape or ()))}]" for i, v in enumerate(values) if v}


def _plain(value: Any) -> Any:
    """None for what is too long or too odd to stand in an example."""
    if isinstance(value, list):
        items = list(map(_plain, value))
        return items if len(items) <= 32 and None not in items else None
    if isinstance(value, float | np.floating):
        return float(str(np.float32(value)))
    return (
        value
        if isinstance(value, int) or (isinstance(value, str) and len(value) < 200 and value.isprintable())
        else None
    )
