"""An op as vendors' files state it: tensors, parameters and dtypes, but no shapes. Imports and exports meet here."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...diagnostics import Diagnostic, OpsheetError, Place, fault


class Option(NamedTuple):
    """A dtype. A quantised one is a float in the ONNX model, behind DequantizeLinear or QuantizeLinear."""

    dtype: str
    quantised: bool = False

    def __str__(self) -> str:
        return f"quantised {self.dtype}" if self.quantised else self.dtype


@dataclass(frozen=True, slots=True)
class Slot:
    """An input or an output."""

    name: str
    optional: bool = False
    variadic: bool = False
    doc: str = ""
    vendor: Mapping[str, Any] = field(default_factory=dict)  # by format


@dataclass(frozen=True, slots=True)
class Use:
    """What one variant takes for one slot. Uses with the same `tie` take the same option."""

    options: tuple[Option, ...]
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
    default: Any = None
    choices: tuple[Any, ...] | None = None
    doc: str = ""
    vendor: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Definition:
    op: str
    domain: str | None  # None where the format has none
    inputs: tuple[Slot, ...]
    outputs: tuple[Slot, ...]
    parameters: tuple[Parameter, ...]
    variants: tuple[Variant, ...]
    place: Place
    doc: str = ""
    vendor: Mapping[str, Any] = field(default_factory=dict)

    @property
    def slots(self) -> tuple[Slot, ...]:
        return self.inputs + self.outputs


class Notes(list[Diagnostic]):
    """What an import or an export could not keep. Each thing is said once."""

    def add(self, code: str, op: Definition, message: str) -> None:
        note = Diagnostic("note" if code.endswith("dropped") else "warning", code, f"{op.op}: {message}", op.place)
        if note not in self:
            self.append(note)

    def dropped(self, op: Definition, things: Mapping[str, object]) -> None:
        """Reports those of the named things that the op has."""
        if names := [name for name, present in things.items() if present]:
            start = f"{op.op}: the format can't hold these: "
            earlier = [note for note in self if note.place == op.place and note.message.startswith(start)]
            self[:] = [note for note in self if note not in earlier]
            names = [note.message.removeprefix(start) for note in earlier] + names
            self.append(Diagnostic("note", "export-dropped", start + ", ".join(names), op.place))


def carried(name: str, fields: Mapping[str, Any]) -> dict[str, Any]:
    """A `vendor` mapping for the format of this name."""
    kept = {key: value for key, value in fields.items() if value not in (None, "", [], {})}
    return {name: kept} if kept else {}


def mapping_at(fields: Any, *keys: str) -> dict[str, Any]:
    """A mapping under `vendor`, which people edit and no schema checks."""
    for key in keys:
        fields = fields.get(key) if isinstance(fields, Mapping) else None
    return {str(key): value for key, value in fields.items()} if isinstance(fields, Mapping) else {}


def unique(items: Iterable[Any]) -> list[Any]:
    return list(dict.fromkeys(items))


def spell(option: Option, names: Mapping[Option, str], op: Definition, slot: Slot, title: str) -> str:
    if option not in names:
        message = (
            f"{op.op}: `{slot.name}` can be {option}, which {title} lacks\n"
            f"It has: {', '.join(map(str, names))}.\n"
            "Give the core a row under `cores` with just the dtypes that its kernel takes."
        )
        raise fault("export-dtype", message, op.place)
    return names[option]


def malformed(message: str, place: Place) -> OpsheetError:
    return fault("bad-vendor-file", message, place)


def typed_default(value: Any, kind: str) -> Any:
    """A default as a value of its attribute type, or None. Vendors paste defaults into C++, so any spelling occurs."""
    if kind in ("ints", "floats", "strings"):
        if isinstance(value, str):
            value = [word.strip().strip('"') for word in re.split(r"[,{}\[\]]", value) if word.strip()]
        items = [typed_default(item, kind[:-1]) for item in (value if isinstance(value, list) else [value])]
        return None if None in items else items
    if kind == "string":
        return str(value) if isinstance(value, str | int | float) else None
    if kind not in ("int", "float", "bool") or not isinstance(value, str | int | float):
        return None
    text = str(value).strip().lower()
    text = {"true": "1", "false": "0"}.get(text, re.sub(r"(?<=[\d.])(f|u?l{0,2})$", "", text))
    try:
        number = int(text) if kind == "int" and text.lstrip("+-").isdigit() else float(text)
    except ValueError:
        return None
    if kind == "float":
        return number if math.isfinite(number) else None
    if kind == "bool":
        return bool(number) if number in (0, 1) else None
    return int(number) if abs(number) < 2**63 and number == int(number) else None
