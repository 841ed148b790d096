"""Cases from nothing: from a sheet's examples, and from its patterns alone."""

from __future__ import annotations

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ...registry import dtypes
from ...registry.diagnostics import OpsheetError
from ...registry.language import ir
from ...registry.language.kinds import STRING
from ...registry.language.pattern import Alternatives, Choice, ContainerForm, Form, TensorForm, tensor_forms
from ...registry.language.values import Container, Tensor, Value
from ...registry.rules.rule import Rule
from ...registry.sheets.records import Attribute, Example, Sample
from ...registry.sheets.signature import Slot
from ...registry.symbolic.dims import Dim
from ...registry.symbolic.facts import Facts
from ...registry.tools import run_examples
from . import lists
from .case import Case, Setting, Shape, as_list, innermost, trimmed, with_innermost

_SIZES = (1, 1, 2, 2, 3, 3, 4, 5, 6, 7, 8, 9, 13)
_COMMON_DTYPES = ("float32", "int64", "int32", "float16", "float64", "uint8", "int8", "bool", "string")
_WHEN_TRIES = 50
_SIGNED = re.compile("ax[ie]s|dim$|^start|^end|offset|shift", re.IGNORECASE)


def draw_size(chance: random.Random, empty: float = 0.04) -> int:
    """`empty` is the share of zeros."""
    if chance.random() < empty:
        return 0
    return chance.choice(_SIZES)


class _Drawn(run_examples.Sizes):
    """Gives each name of an example a number when it is first used."""

    def __init__(self, chance: random.Random) -> None:
        super().__init__(Facts())
        self.chance = chance

    def __missing__(self, name: object) -> Dim:
        self[name] = draw_size(self.chance)
        return self[name]


def from_example(example: Example, rule: Rule, chance: random.Random) -> Case | None:
    """None if the sizes that were drawn don't suit the example."""
    sizes = _Drawn(chance)
    try:
        call = run_examples.prepare(example, rule, sizes)
        inputs = [
            value and _concrete(value, sample, sizes, chance) for value, sample in zip(call.inputs, call.input_samples)
        ]
        attributes: dict[str, Setting] = {}
        for (name, value), sample in zip(call.attributes.items(), example.attributes.values()):
            if value is not None and isinstance(sample, Sample):
                attributes[name] = _concrete(value, sample, sizes, chance)
            elif value is not None:
                attributes[name] = value
    except OpsheetError:
        return None
    return Case(rule, tuple(inputs), attributes, tuple(map(bool, call.outputs)), chance.getrandbits(32))


def _concrete(value: Value, sample: Sample | None, sizes: _Drawn, chance: random.Random) -> Value:
    """Draws what the example leaves unknown. Unlike inference, a run needs the elements of large tensors too."""
    if isinstance(value, Container):
        item = _concrete(value.item, None, sizes, chance)
        if value.kind == "sequence" and value.shapes is not None:
            return replace(value, item=replace(value.item, dtype=item.dtype))  # type: ignore[arg-type]
        return replace(value, item=item, shapes=_draw_shapes(value.kind, item, chance))
    given = value.shape
    if given is None:
        given = (None,) * chance.randint(0, 3)
    shape = tuple(size if isinstance(size, int) else draw_size(chance) for size in given)
    elements = None
    if sample and sample.value is not None:
        flat = np.array(run_examples.elements(sample.value, sizes), object).ravel()
        if flat.size and all(isinstance(element, int | float | str | np.number) for element in flat):
            elements = tuple(flat)
    if value.dtype in dtypes.CODES:
        return Tensor(value.dtype, shape, elements)
    return Tensor("float32", shape, elements)


def _draw_shapes(kind: str, item: Value, chance: random.Random) -> tuple[Shape | None, ...] | None:
    """For a sequence, one to three tensors like `item`."""
    if kind != "sequence":
        return None
    return (item.shape,) * chance.randint(1, 3)


def type_variable(slot: Slot) -> str:
    """What the inputs that must share a dtype have in common."""
    return slot.variable or next((form.head for form in tensor_forms(slot.port.pattern)), "_")


def allowed_dtypes(rule: Rule, slot: Slot) -> list[str]:
    found: list[str] = []
    for head in (form.head for form in tensor_forms(slot.port.pattern)):
        if named := rule.sheet.types.get(head) or rule.sheet.dtype_sets.get(head) or dtypes.FAMILIES.get(head):
            found += named
        elif head not in rule.sheet.names and (plain := dtypes.canonical(head)):
            found.append(plain)
        else:
            found += slot.dtypes or _COMMON_DTYPES
    return [name for name in dict.fromkeys(found) if name in (slot.dtypes or dtypes.CODES)] or ["float32"]


def _draw_dtype(allowed: list[str], chance: random.Random) -> str:
    """Mostly the one that is likeliest to have a kernel."""
    likeliest = next((name for name in _COMMON_DTYPES if name in allowed), None)
    if likeliest and chance.random() < 0.6:
        return likeliest
    return chance.choice(allowed)


class _PatternDraw:
    """Draws the inputs of one case. A dim or a type variable that stands in several patterns is drawn once."""

    def __init__(self, rule: Rule, chance: random.Random) -> None:
        self.rule, self.chance = rule, chance
        self.length = chance.choice([0, 1, 1, 2, 2, 2, 3])  # of most lists of dims, and so of most list attributes
        self.present = chance.choice([0, 0.3, 0.7, 1])  # the share of what is optional that is there
        self.unit = chance.choice([1, 1, 1, 1, 8, 16])  # Many kernels want a last axis that fills their vectors.
        self._dtypes: dict[str, str] = {}
        self._sizes: dict[str, list[int]] = {}
        self._own_sizes: list[dict[str, list[int]]] = [{}, {}, {}]  # of the first tensors of every list

    def presence(self, slot: Slot) -> list[bool]:
        """For each place of the slot in the node, whether a tensor stands there."""
        if slot.variadic:
            return [True] * self.chance.randint(1, 3)
        return [not slot.optional or self.chance.random() < self.present]

    def value(self, form: Form, slot: Slot) -> Value:
        if isinstance(form, Alternatives):
            return self._one_of(form.options, slot)
        if isinstance(form, Choice):
            return self._one_of((form.yes, form.no), slot)
        if isinstance(form, ContainerForm):
            item = self.value(form.item, slot)
            shapes = _draw_shapes(form.kind, item, self.chance)
            if form.key:
                return Container(form.kind, item, self.chance.choice(["int64", "string"]), shapes)
            return Container(form.kind, item, shapes=shapes)
        drawn = _draw_dtype(allowed_dtypes(self.rule, slot), self.chance)
        return Tensor(self._dtypes.setdefault(type_variable(slot), drawn), tuple(self._shape(form)))

    def group(self, slot: Slot) -> list[Value]:
        """The tensors to fill an input with, or none if it is absent. Those of a list differ in the names that may."""
        if slot.optional and self.chance.random() >= self.present:
            return []
        shared, tensors = self._sizes, []
        own = slot.port.variadic or ()
        for sizes in self._own_sizes[: 3 if slot.variadic else 1]:
            self._sizes = {name: size for name, size in shared.items() if name not in own} | sizes
            tensors.append(self.value(slot.port.pattern.form, slot))
            for name, size in self._sizes.items():
                (sizes if name in own else shared)[name] = size
        self._sizes = shared
        return tensors

    def _one_of(self, options: Sequence[Form], slot: Slot) -> Value:
        return self.value(self.chance.choice([option for option in options if option] or [None]), slot)

    def _shape(self, form: Form) -> list[int]:
        chance = self.chance
        if not isinstance(form, TensorForm) or form.items is None:
            return [draw_size(chance) for _ in range(chance.choice([0, 1, self.length]))]
        shape: list[int] = []
        for entry in form.items:
            if entry.star:
                sizes = [draw_size(chance, 0.02) for _ in range(self._list_length())]
            elif entry is form.items[-1] and len(form.items) > 1:
                sizes = [self.unit * draw_size(chance, 0.02)]
            else:
                sizes = [draw_size(chance, 0.02)]
            if entry.formula.text not in ("_", "?"):
                sizes = self._sizes.setdefault(entry.formula.text, sizes)
            shape += sizes
        return shape

    def _list_length(self) -> int:
        if self.chance.random() < 0.6:
            return self.length
        return self.chance.randint(0, 3)


def from_patterns(rule: Rule, chance: random.Random) -> Case:
    """The ranks and dtypes fit the patterns. The sizes are still to be repaired."""
    draw = _PatternDraw(rule, chance)
    slots = [(slot, wanted) for slot in rule.signature.inputs for wanted in draw.presence(slot)]
    inputs = [draw.value(slot.port.pattern.form, slot) if wanted else None for slot, wanted in slots]
    outputs = trimmed([wanted for slot in rule.signature.outputs for wanted in draw.presence(slot)]) or (True,)
    case = Case(rule, trimmed(inputs), {}, outputs, chance.getrandbits(32))
    for _ in range(_WHEN_TRIES):
        case = _with_attributes(replace(case, attributes={}), draw)
        if rule.is_for(case.attributes):
            break
    if lists.is_counted(rule):
        groups = [draw.group(slot) for slot in rule.signature.inputs]
        case = chance.choice(list(lists.relisted(case, groups)) or [case])
    return case


def _with_attributes(case: Case, draw: _PatternDraw) -> Case:
    when = case.rule.sheet.when
    for name, attribute in case.rule.signature.attributes.items():
        if when and attribute.name in when.names and draw.chance.random() < 0.7:
            named = _named_in_when(case.rule, attribute)
            if named:
                case = case.with_attribute(name, draw.chance.choice(named))
                continue
        if attribute.required or draw.chance.random() < draw.present / 2:
            case = case.with_attribute(name, draw_attribute(case, attribute, draw.chance, draw.length))
    return case


def _named_in_when(rule: Rule, attribute: Attribute) -> list[Setting]:
    """The constants of the sheet's `when` that the attribute could be, and for an int those next to them."""
    assert rule.sheet.when
    constants = [node.value for node in ir.walk(rule.sheet.when.tree) if isinstance(node, ir.Constant)]
    if attribute.type == "int":
        return [value + step for value in constants if isinstance(value, int) for step in (0, 0, 1, -1)]
    if attribute.type in ("string", "dtype"):
        return [value for value in constants if isinstance(value, str)]
    if attribute.type == "bool":
        return [False, True]
    return []


def draw_attribute(
    case: Case, attribute: Attribute, chance: random.Random, length: int | None = None
) -> Setting | None:
    """One of its choices, a value from an example, or one near the present value. None leaves it out."""
    seen = _values_seen(case.rule, attribute.outside)
    now = case.attributes.get(attribute.outside, attribute.default)
    is_list = attribute.type in ("ints", "floats", "strings")
    choices = list(attribute.choices or ())
    if choices and (not is_list or isinstance(choices[0], list)):
        return chance.choice(choices)
    if seen and chance.random() < 0.3:
        return chance.choice(seen)
    numbers = [item for value in seen for item in as_list(value)]
    signed = bool(_SIGNED.search(attribute.outside)) or any(isinstance(n, int) and n < 0 for n in numbers)

    def one(near: Setting | None) -> Setting:
        match attribute.type.removesuffix("s"):
            case _ if choices:
                return chance.choice(choices)
            case "int":
                options = [0, 1, 1, 2, 2, 3, 4, -1, -2]
                if isinstance(near, int) and abs(near) < 1000:
                    options += [near - 1, near + 1, 2 * near]
                return chance.choice([option for option in options if signed or option >= 0])
            case "float":
                return chance.choice([0.25, 0.5, 0.75, 1.0, 1.5, 2.0])
            case "bool":
                return chance.random() < 0.5
            case "dtype":
                return chance.choice(_COMMON_DTYPES)
            case "string":
                return chance.choice([*_words(case.rule, attribute.outside), *numbers] or ["a"])
        return Tensor(chance.choice(_COMMON_DTYPES[:3]), (1,), (1,))

    if attribute.type in ("graph", "graphs"):
        return None
    if not is_list:
        return one(now)
    if isinstance(now, list) and now and chance.random() < 0.7:
        at = chance.randrange(len(now))
        if chance.random() < 0.2:
            return chance.sample(now, len(now))
        return [*now[:at], one(now[at]), *now[at + 1 :]]
    rank = 1
    if case.inputs and case.inputs[0]:
        rank = len(innermost(case.inputs[0]).shape or ())
    if length is None:
        length = max(rank - 2, 1)  # the spatial axes
    count = chance.choice([length, length, length, 2 * length, rank, 1]) or 1
    if attribute.type == "ints" and not choices and chance.random() < 0.15:
        return chance.sample(range(count), count)  # a permutation
    return [one(None) for _ in range(count)]


@lru_cache(maxsize=256)
def _values_seen(rule: Rule, outside: str) -> list[Setting]:
    """The attribute's default, and what the examples give it."""
    attribute = rule.signature.attributes[outside]
    given = (
        each.attributes.get(attribute.name, each.attributes.get(outside))
        for each in rule.sheet.examples
        if not each.error
    )
    return [value for value in (attribute.default, *given) if value is not None and not isinstance(value, Sample)]


@lru_cache(maxsize=256)
def _words(rule: Rule, outside: str) -> list[str]:
    """What a string attribute may be: what the formulas compare it with, and what onnx's text on it quotes."""
    name, schema = rule.signature.attributes[outside].name, rule.signature.schema
    text = ""
    if schema and outside in schema.attributes:
        text = schema.attributes[outside].description
    words = [a or b for a, b in re.findall(r"""['"`](\w+)['"`]|\b([A-Z][A-Z_]{3,})\b""", text)]
    for parts in _comparisons(rule):
        if any(isinstance(part, ir.Name) and part.name == name for part in parts):
            words += [str(part.value) for part in parts if isinstance(part, ir.Constant) and part.kind is STRING]
    return sorted(set(words))


def _comparisons(rule: Rule) -> Iterator[list[ir.Expression]]:
    """The nodes inside each comparison of the sheet, and inside each lookup but for its items."""
    for node in (node for formula in rule.sheet.formulas() for node in ir.walk(formula.tree)):
        if isinstance(node, ir.Comparison):
            yield list(ir.walk(node))
        elif isinstance(node, ir.Lookup):
            yield [node.key, *node.mapping.keys]


def with_dtype(case: Case, index: int, dtype: str) -> Case:
    """The other inputs of the same type variable change too."""
    slots, old = case.slots, case.inputs[index]
    assert old
    for other, value in enumerate(case.inputs):
        if value and value.dtype == old.dtype and type_variable(slots[other]) == type_variable(slots[index]):
            if "string" in (dtype, old.dtype):  # The elements can't be cast.
                value = with_innermost(value, value=None)
            case = case.with_input(other, with_innermost(value, dtype=dtype))
    return case
