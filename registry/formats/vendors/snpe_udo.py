"""SNPE's UDO JSON."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...diagnostics import fault
from . import located_json
from .definition import (
    Definition,
    Notes,
    Option,
    Parameter,
    Slot,
    Use,
    Variant,
    carried,
    malformed,
    mapping_at,
    spell,
    typed_default,
    unique,
)
from .located_json import Fields

NAME = "snpe-udo"
CORES = {name: name for name in ("CPU", "GPU", "DSP")}
DTYPES = {
    "FLOAT_32": Option("float32"),
    "FLOAT_16": Option("float16"),
    "UINT_8": Option("uint8"),
    "UINT_16": Option("uint16"),
    "UINT_32": Option("uint32"),
    "INT_32": Option("int32"),
    "STRING": Option("string"),
    **{f"FIXED_{bits}": Option(f"uint{bits}", True) for bits in (4, 8, 16)},
}
_NAMES = {option: name for name, option in DTYPES.items()}
_PER_CORE = ("per_core_data_types", "per_core_data_type")  # The guide's prose has the second.
_PARAMETER_DTYPES = {"float": "FLOAT_32", "floats": "FLOAT_32", "tensor": "FLOAT_32", "string": "STRING"}


def recognises(root: Any) -> bool:
    return isinstance(root, dict) and any(isinstance(item, dict) and "Operators" in item for item in root.values())


def read(root: Fields, notes: Notes) -> list[Definition]:
    packages = {key: item for key, item in root.items() if isinstance(item, Fields)}
    return [
        _read_op(op, {"key": key, "package": package.others("Operators")})
        for key, package in packages.items()
        for op in package.objects("Operators", required=True)
    ]


def _read_op(op: Fields, package: dict[str, Any]) -> Definition:
    inputs, outputs = op.objects("inputs", required=True), op.objects("outputs", required=True)
    tensors = inputs + outputs
    cores = unique(op.choose(word, CORES, "an SNPE core") for word in op.words("core_types"))
    if not cores:
        raise malformed('`core_types` is missing or empty\nList the cores, as in "core_types": ["CPU"].', op.place)
    variants = []
    for core in cores:
        uses = tuple(_read_use(tensor, core) for tensor in tensors)
        variants.append(Variant(f"snpe/{core.lower()}", uses))
        if core == "DSP":  # Its integers are also those that SNPE's quantiser makes of a float model.
            variants.append(Variant("snpe/dsp", tuple(map(_quantised, uses, tensors))))
    scalars = [_read_parameter(item, scalar=True) for item in op.objects("scalar_params")]
    lists = [_read_parameter(item, scalar=False) for item in op.objects("tensor_params")]
    rest = op.others("type", "inputs", "outputs", "scalar_params", "tensor_params", "core_types")
    return Definition(
        op.take("type", str),
        None,
        tuple(map(_read_slot, inputs)),
        tuple(map(_read_slot, outputs)),
        (*scalars, *lists),
        tuple(unique(variants)),
        op.place,
        vendor=carried(NAME, package | {"fields": rest}),
    )


def _per_core(tensor: Fields) -> dict[str, Any]:
    given = tensor.take(_PER_CORE[0], dict, None) or tensor.take(_PER_CORE[1], dict, {})
    return {tensor.choose(core, CORES, "an SNPE core"): name for core, name in given.items()}


def _read_use(tensor: Fields, core: str) -> Use:
    name = _per_core(tensor).get(core, tensor.get("data_type"))
    if name is None:
        message = f"this tensor has no dtype on {core}\nGive `data_type`, or add {core} to `per_core_data_types`."
        raise malformed(message, tensor.place)
    option = tensor.choose(name, DTYPES, "an SNPE dtype")
    return Use((option,), tensor.take("tensor_layout", str, None) or None, static=tensor.take("static", bool, False))


def _quantised(use: Use, tensor: Fields) -> Use:
    """A static tensor with one dtype for all cores is a table of true integers, unless it says otherwise."""
    (option,) = use.options
    stored = use.static and len(set(map(str, _per_core(tensor).values()))) < 2 and "quantization_mode" not in tensor
    if stored or option.dtype not in ("uint8", "uint16"):
        return use
    return replace(use, options=(Option(option.dtype, True),))


def _read_slot(tensor: Fields) -> Slot:
    rest = tensor.others("name", "data_type", *_PER_CORE, "static", "tensor_layout")
    fixed = str(_per_core(tensor).get("DSP", tensor.get("data_type"))).upper().startswith("FIXED")
    return Slot(tensor.take("name", str, ""), vendor=carried(NAME, rest | {"fixed": fixed or None}))


def _read_parameter(item: Fields, *, scalar: bool) -> Parameter:
    name = item.get("data_type", next(iter(_per_core(item).values()), None))
    if name is None:
        raise malformed("this parameter has no dtype\nGive `data_type`.", item.place)
    option = item.choose(name, DTYPES, "an SNPE dtype")
    kind = "string" if option.dtype == "string" else "float" if "float" in option.dtype else "int"
    kind += "" if scalar else "s"
    given = item.get("default_value")
    default = typed_default(given, kind)
    rest = item.others("name", "data_type", *(["default_value"] if default is not None else []))
    if _NAMES[option] != _PARAMETER_DTYPES.get(kind, "INT_32") and "data_type" in item:
        rest["data_type"] = _NAMES[option]
    return Parameter(item.take("name", str), kind, given is None, default, vendor=carried(NAME, rest))


def write(ops: Sequence[Definition], notes: Notes) -> str:
    root: dict[str, Any] = {}
    keys: dict[str, str] = {}
    for op in ops:
        kept = mapping_at(op.vendor, NAME)
        package = {"UDO_PACKAGE_NAME": f"{ops[0].op}UdoPackage"} | mapping_at(kept, "package")
        name = str(package["UDO_PACKAGE_NAME"])
        if name not in keys:
            free = (key for key in (kept.get("key"), *(f"UdoPackage_{n}" for n in range(len(ops) + 1))) if key)
            keys[name] = next(str(key) for key in free if str(key) not in root)
            root[keys[name]] = package | {"Operators": []}
        root[keys[name]]["Operators"].append(_write_op(op, notes))
    return located_json.write(root)


def _write_op(op: Definition, notes: Notes) -> dict[str, Any]:
    if not op.inputs:
        raise fault("export-unsupported", f"{op.op}: a UDO needs an input, and this op has none", op.place)
    for slot in op.slots:
        if slot.optional or slot.variadic:
            kind = "variadic" if slot.variadic else "optional"
            notes.add("export-narrowed", op, f"`{slot.name}` is {kind}; the file has it as one required tensor")
    cores = {core: _choose(op, core, notes) for core in unique(variant.core for variant in op.variants)}
    tensors = [_write_tensor(op, index, cores) for index in range(len(op.slots))]
    written = {"type": op.op, "inputs": tensors[: len(op.inputs)], "outputs": tensors[len(op.inputs) :]}
    for item in op.parameters:
        scalar = item.type not in ("ints", "floats", "strings", "tensor")
        dtype = "STRING" if item.type == "strings" else _PARAMETER_DTYPES.get(item.type, "INT_32")
        kept = mapping_at(item.vendor, NAME)
        fields: dict[str, Any] = {"name": item.name} | ({} if kept.keys() & _PER_CORE else {"data_type": dtype}) | kept
        if item.default is not None:
            fields["default_value"] = int(item.default) if item.type == "bool" else item.default
        elif not item.required and "default_value" not in fields:
            notes.add("export-narrowed", op, f"`{item.name}` has no default, so the file has it as required")
        written.setdefault("scalar_params" if scalar else "tensor_params", []).append(fields)  # type: ignore[attr-defined]
    uses = [use for variant in op.variants for use in variant.uses]
    notes.dropped(
        op,
        {
            "the domain": op.domain,
            "docs": op.doc or any(item.doc for item in op.slots) or any(item.doc for item in op.parameters),
            "ranks": any(use.rank is not None for use in uses),
            "choices": any(item.choices for item in op.parameters),
            "limits on attributes": any(variant.defaults_only for variant in op.variants),
        },
    )
    return mapping_at(op.vendor, NAME, "fields") | written | {"core_types": list(cores)}


def _spell(op: Definition, slot: Slot, option: Option, core: str | None) -> str:
    name = spell(option, _NAMES, op, slot, "SNPE UDO")
    if core == "DSP" and name in ("FIXED_8", "FIXED_16") and not mapping_at(slot.vendor, NAME).get("fixed"):
        return name.replace("FIXED", "UINT")
    return name


def _choose(op: Definition, core: str | None, notes: Notes) -> list[tuple[str, Use]]:
    """A core has one dtype for each tensor: the first that its first row allows."""
    rows = [variant.uses for variant in op.variants if variant.core == core]
    spelt = [
        [unique(_spell(op, slot, option, core) for option in use.options) for slot, use in zip(op.slots, uses)]
        for uses in rows
    ]
    chosen = [names[0] for names in spelt[0]]
    if any(names != [name] for row in spelt for names, name in zip(row, chosen)):
        picks = ", ".join(f"{slot.name} {name}" for slot, name in zip(op.slots, chosen))
        message = f"{core} can have one dtype for each tensor, so the file has only the first: {picks}"
        notes.add("export-narrowed", op, message)
    return list(zip(chosen, rows[0]))


def _write_tensor(op: Definition, index: int, cores: dict[Any, list[tuple[str, Use]]]) -> dict[str, Any]:
    slot = op.slots[index]
    names = {core: row[index][0] for core, row in cores.items()}
    uses = [row[index][1] for row in cores.values()]
    fields: dict[str, Any] = {"name": slot.name}
    if len(set(names.values())) == 1:
        fields["data_type"] = next(iter(names.values()))
    else:
        fields[_PER_CORE[0]] = names
    if any(use.static for use in uses):
        fields["static"] = True
    if layouts := [use.layout for use in uses if use.layout]:
        fields["tensor_layout"] = layouts[0]
    return fields | {
        key: value for key, value in mapping_at(slot.vendor, NAME).items() if key not in (*fields, "fixed")
    }
