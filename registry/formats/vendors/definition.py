"""An op as vendors' files state it: tensors, parameters and dtypes, but no shapes. Imports and exports meet here.

    vendor's file  <->  Definition  <->  sheet

A definition lists its tensors once, and then the ways in which the op runs. An op from `x` to `y`, in floats on a CPU
and quantised on a DSP, has two variants, each with one use for `x` and one for `y`:

    Variant("snpe/cpu", (Use((Option("float32"),)), Use((Option("float32"),))))
    Variant("snpe/dsp", (Use((Option("uint8", True),)), Use((Option("uint8", True),))))

What a file says beyond this is carried in `vendor`, under the format's name, so that an export can write it back.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from ... import dtypes
from ...diagnostics import Detail, Diagnostic, OpsheetError, Place, a_note, a_warning, fault, suggestion

MAX_COLUMNS = 4096  # combinations of dtypes and layouts that one op lists
_T = TypeVar("_T")


class Option(NamedTuple):
    """A dtype. A quantised one is a float in the ONNX model, behind DequantizeLinear or QuantizeLinear."""

    dtype: str
    quantised: bool = False

    def __str__(self) -> str:
        if self.quantised:
            return f"quantised {self.dtype}"
        return self.dtype


@dataclass(frozen=True, slots=True)
class VendorTensor:
    """An input or an output."""

    name: str
    optional: bool = False
    variadic: bool = False
    doc: str = ""
    vendor: Mapping[str, object] = field(default_factory=dict)  # by format
    updates: int | None = None  # the position of the input that this output is, changed in place


@dataclass(frozen=True, slots=True)
class Use:
    """What one variant takes for one tensor. Uses with the same `tie` take the same option."""

    options: tuple[Option, ...]  # In an import, none means that the tensor is absent.
    layout: str | None = None
    rank: int | None = None
    static: bool = False
    tie: str | None = None


@dataclass(frozen=True, slots=True)
class Variant:
    """One way to run the op. `uses` go with the inputs and then the outputs."""

    core: str | None
    uses: tuple[Use, ...]
    defaults_only: tuple[str, ...] = ()  # parameters that must keep their default


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    type: str  # an attribute type of sheets
    required: bool
    default: object = None  # That of a dtype is its name.
    choices: tuple[object, ...] | None = None
    doc: str = ""
    vendor: Mapping[str, object] = field(default_factory=dict)

    @property
    def default_in_onnx(self) -> object:
        """For formats whose converter hands over the node's attribute as it is."""
        if self.type == "dtype":
            return dtypes.CODES.get(str(self.default))
        return self.default


@dataclass(frozen=True, slots=True)
class Definition:
    op: str
    domain: str | None  # None where the format has none
    inputs: tuple[VendorTensor, ...]
    outputs: tuple[VendorTensor, ...]
    parameters: tuple[Parameter, ...]
    variants: tuple[Variant, ...]
    place: Place
    doc: str = ""
    vendor: Mapping[str, object] = field(default_factory=dict)
    default_core: str | None = None  # of variants that name none, unless the user gives one

    @property
    def slots(self) -> tuple[VendorTensor, ...]:
        return self.inputs + self.outputs

    @property
    def uses(self) -> list[Use]:
        return [use for variant in self.variants for use in variant.uses]

    @property
    def updates_inputs(self) -> bool:
        return any(slot.updates is not None for slot in self.outputs)

    @property
    def has_docs(self) -> bool:
        return bool(self.doc) or any(slot.doc for slot in self.slots) or any(item.doc for item in self.parameters)


class Notes(list[Diagnostic]):
    """What an import or an export could not keep. Each thing is said once."""

    def add(self, code: str, op: Definition, cause: str, *, help: str = "", **values: Detail) -> None:
        make = a_warning
        if code in ("import-dropped", "export-dropped"):
            make = a_note
        note = make(code, f"{op.op}: {cause}", op.place, help=help, op=op.op, **values)
        if note not in self:
            self.append(note)

    @contextmanager
    def leaving_out_if_faulty(self, op: object) -> Iterator[None]:
        """Around the import of one op. Its fault is noted as an error, and the work goes on with the next op."""
        try:
            yield
        except OpsheetError as error:
            self.extend(item.with_help(f"`{op!s:.100}` is not imported from this file.") for item in error.diagnostics)

    def dropped(self, op: Definition, things: Mapping[str, object]) -> None:
        """Reports those of the named things that the op has. All of an op's stand in one note."""
        names = tuple(name for name, present in things.items() if present)
        if not names:
            return
        for note in self:
            earlier = note.values.get("not_held")
            if isinstance(earlier, tuple) and note.place == op.place and note.values["op"] == op.op:
                names = earlier + names
                self.remove(note)
                break
        self.add("export-dropped", op, f"the format can't hold these: {', '.join(names)}", not_held=names)


def carried(name: str, fields: Mapping[str, object]) -> dict[str, object]:
    """A `vendor` mapping for the format of this name."""
    kept = {key: value for key, value in fields.items() if value not in (None, "", [], {})}
    if not kept:
        return {}
    return {name: kept}


def mapping_at(fields: object, *keys: str) -> dict[str, object]:
    """A mapping under `vendor`, which people edit and no schema checks. It is empty where there is none."""
    if not isinstance(fields, Mapping):
        return {}
    if keys:
        return mapping_at(fields.get(keys[0]), *keys[1:])
    return {str(key): value for key, value in fields.items()}


def unique(items: Iterable[_T]) -> list[_T]:
    return list(dict.fromkeys(items))


def agreed(items: Iterable[_T]) -> _T | None:
    """The value that all the items have, or None if they differ."""
    values = unique(items)
    if len(values) == 1:
        return values[0]
    return None


def on_core(core: str | None) -> str:
    """Words to end a cause with, if there is a core."""
    if core:
        return f" on {core}"
    return ""


def note_one_layout(op: Definition, slot: VendorTensor, layouts: Iterable[str | None], notes: Notes) -> None:
    """For a format that has only the first of these layouts."""
    first, *others = unique(layouts)
    if others:
        cause = f"`{slot.name}` has several layouts, and the file has only the first: {first or 'none'}"
        notes.add("export-narrowed", op, cause, tensor=slot.name)


def note_foreign_layouts(code: str, op: Definition, known: Sequence[str], title: str, notes: Notes) -> None:
    """For the format that has these layouts and this `title`."""
    for index, slot in enumerate(op.slots):
        for layout in unique(variant.uses[index].layout for variant in op.variants):
            if layout and layout not in known:
                cause = f"`{slot.name}` has the layout `{layout}`, which {title} lacks; it is kept as written"
                alike = [name for name in known if layout.upper() in name.split("_")]  # NZ is FRACTAL_NZ
                help = suggestion(layout, alike or known)
                notes.add(code, op, cause, help=help, tensor=slot.name, layout=layout)


def spell(option: Option, names: Mapping[Option, str], op: Definition, slot: VendorTensor, title: str) -> str:
    """The name of a dtype in the format that has these `names` and this `title`."""
    if option not in names:
        cause = f"{op.op}: `{slot.name}` can be {option}, which {title} lacks"
        help = (
            f"It has: {', '.join(map(str, names))}.\n"
            "Give the core a row under `cores` with just the dtypes that its kernel takes."
        )
        raise fault("export-dtype", cause, op.place, help=help, op=op.op, tensor=slot.name, dtype=str(option))
    return names[option]


def malformed(cause: str, place: Place, *, help: str = "", **values: Detail) -> OpsheetError:
    return fault("bad-vendor-file", cause, place, help=help, **values)


def typed_default(value: object, kind: str) -> object:
    """A default as a value of its attribute type, or None. Vendors paste defaults into C++, so any spelling occurs."""
    if kind in ("ints", "floats", "strings"):
        items = [typed_default(item, kind.removesuffix("s")) for item in _default_items(value)]
        if None in items:
            return None
        return items
    if not isinstance(value, str | int | float):
        return None
    if kind == "string":
        return str(value)
    number = _number(str(value), exact=kind == "int")
    if number is None:
        return None
    if kind == "float" and math.isfinite(number):
        return number
    if kind == "bool" and number in (0, 1):
        return bool(number)
    if kind == "int" and abs(number) < 2**63 and number == int(number):
        return int(number)
    return None


def _default_items(value: object) -> list[object]:
    """Of a list, of text such as `{1, 2}`, or of a single value."""
    if isinstance(value, list):
        return value
    if isinstance(value, str):
        return [word.strip().strip('"') for word in re.split(r"[,{}\[\]]", value) if word.strip()]
    return [value]


def _number(text: str, *, exact: bool) -> int | float | None:
    """Reads C++'s `1.5f`, `8UL` and `true`. With `exact`, a whole number keeps all its digits."""
    text = text.strip().lower()
    text = {"true": "1", "false": "0"}.get(text, re.sub(r"(?<=[\d.])(f|u?l{0,2})$", "", text))
    try:
        if exact and text.lstrip("+-").isdigit():
            return int(text)
        return float(text)
    except ValueError:
        return None
