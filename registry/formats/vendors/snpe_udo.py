"""SNPE's UDO JSON."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, TypeGuard

from ...diagnostics import fault
from . import located_json
from .definition import (
    Definition,
    Notes,
    Option,
    Parameter,
    Use,
    Variant,
    VendorTensor,
    agreed,
    carried,
    malformed,
    mapping_at,
    note_foreign_layouts,
    note_one_layout,
    spell,
    typed_default,
    unique,
)
from .located_json import JsonObject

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
_LAYOUTS = ("NHWC", "NCHW")
_PER_CORE = ("per_core_data_types", "per_core_data_type")  # The guide's prose has the second.
_PARAMETER_DTYPES = {"float": "FLOAT_32", "floats": "FLOAT_32", "tensor": "FLOAT_32", "string": "STRING"}


class _Pick(NamedTuple):
    """The one dtype that the file gives a tensor on a core."""

    data_type: str
    use: Use


def recognises(root: object) -> TypeGuard[JsonObject]:
    return isinstance(root, dict) and any(isinstance(item, dict) and "Operators" in item for item in root.values())


def read(root: JsonObject, notes: Notes) -> list[Definition]:
    packages = {key: item for key, item in root.fields().items() if isinstance(item, JsonObject)}
    ops = []
    for key, package in packages.items():
        for op in package.objects("Operators", required=True):
            with notes.leaving_out_if_faulty(op.get("type")):
                ops.append(_read_op(op, {"key": key, "package": package.others("Operators")}))
                note_foreign_layouts("import-doubtful", ops[-1], _LAYOUTS, "SNPE UDO", notes)
    return ops


def _read_op(op: JsonObject, package: dict[str, object]) -> Definition:
    inputs, outputs = op.objects("inputs", required=True), op.objects("outputs", required=True)
    tensors = inputs + outputs
    cores = unique(op.choose(word, CORES, "an SNPE core") for word in op.words("core_types"))
    if not cores:
        help = 'List the cores, as in "core_types": ["CPU"].'
        raise malformed("`core_types` is missing or empty", op.place, help=help)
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
        op.text("type", required=True),
        None,
        tuple(map(_read_slot, inputs)),
        tuple(map(_read_slot, outputs)),
        (*scalars, *lists),
        tuple(unique(variants)),
        op.place,
        vendor=carried(NAME, package | {"fields": rest}),
    )


def _per_core(tensor: JsonObject) -> dict[str, object]:
    given = tensor.mapping(_PER_CORE[0]) or tensor.mapping(_PER_CORE[1])
    return {tensor.choose(core, CORES, "an SNPE core"): name for core, name in given.items()}


def _read_use(tensor: JsonObject, core: str) -> Use:
    name = _per_core(tensor).get(core, tensor.get("data_type"))
    if name is None:
        help = f"Give `data_type`, or add {core} to `per_core_data_types`."
        raise malformed(f"this tensor has no dtype on {core}", tensor.place, help=help, core=core)
    option = tensor.choose(name, DTYPES, "an SNPE dtype")
    return Use((option,), tensor.text("tensor_layout") or None, static=tensor.flag("static"))


def _quantised(use: Use, tensor: JsonObject) -> Use:
    """A static tensor with one dtype for all cores is a table of true integers, unless it says otherwise."""
    (option,) = use.options
    stored = use.static and len(set(map(str, _per_core(tensor).values()))) < 2 and "quantization_mode" not in tensor
    if stored or option.dtype not in ("uint8", "uint16"):
        return use
    return replace(use, options=(Option(option.dtype, True),))


def _read_slot(tensor: JsonObject) -> VendorTensor:
    rest = tensor.others("name", "data_type", *_PER_CORE, "static", "tensor_layout")
    fixed = str(_per_core(tensor).get("DSP", tensor.get("data_type"))).upper().startswith("FIXED")
    return VendorTensor(tensor.text("name"), vendor=carried(NAME, rest | {"fixed": fixed or None}))


def _read_parameter(item: JsonObject, *, scalar: bool) -> Parameter:
    name = item.get("data_type", next(iter(_per_core(item).values()), None))
    if name is None:
        raise malformed("this parameter has no dtype", item.place, help="Give `data_type`.")
    option = item.choose(name, DTYPES, "an SNPE dtype")
    kind = {"string": "string", "float32": "float", "float16": "float"}.get(option.dtype, "int")
    if not scalar:
        kind += "s"
    given = item.get("default_value")
    default = typed_default(given, kind)
    rest = item.others("name", "data_type")
    if default is not None:
        del rest["default_value"]
    if _NAMES[option] != _PARAMETER_DTYPES.get(kind, "INT_32") and "data_type" in item:
        rest["data_type"] = _NAMES[option]
    return Parameter(item.text("name", required=True), kind, given is None, default, vendor=carried(NAME, rest))


def write(ops: Sequence[Definition], notes: Notes) -> str:
    """An op goes back into the package that it came from, and any other into one named after the first op."""
    root: dict[str, object] = {}
    operators: dict[str, list[object]] = {}  # by the name of their package
    for op in ops:
        kept = mapping_at(op.vendor, NAME)
        package = {"UDO_PACKAGE_NAME": f"{ops[0].op}UdoPackage"} | mapping_at(kept, "package")
        name = str(package["UDO_PACKAGE_NAME"])
        if name not in operators:
            keys = [str(kept.get("key") or ""), *(f"UdoPackage_{number}" for number in range(len(ops) + 1))]
            free = next(key for key in keys if key and key not in root)
            operators[name] = []
            root[free] = package | {"Operators": operators[name]}
        operators[name].append(_write_op(op, notes))
    return located_json.write(root)


def _write_op(op: Definition, notes: Notes) -> dict[str, object]:
    if not op.inputs:
        raise fault("export-unsupported", f"{op.op}: a UDO needs an input, and this op has none", op.place, op=op.op)
    for slot in op.slots:
        if slot.optional or slot.variadic:
            kind = "variadic" if slot.variadic else "optional"
            cause = f"`{slot.name}` is {kind}; the file has it as one required tensor"
            notes.add("export-narrowed", op, cause, tensor=slot.name)
    for index, slot in enumerate(op.slots):
        if layouts := [layout for variant in op.variants if (layout := variant.uses[index].layout)]:
            note_one_layout(op, slot, layouts, notes)
    note_foreign_layouts("export-doubtful", op, _LAYOUTS, "SNPE UDO", notes)
    cores = {core: _choose(op, core, notes) for core in unique(variant.core for variant in op.variants)}
    tensors = [
        _write_tensor(slot, {core: picks[index] for core, picks in cores.items()})
        for index, slot in enumerate(op.slots)
    ]
    lists = {"inputs": tensors[: len(op.inputs)], "outputs": tensors[len(op.inputs) :]}
    for item in op.parameters:
        key = "scalar_params"
        if item.type in ("ints", "floats", "strings", "tensor"):
            key = "tensor_params"
        lists.setdefault(key, []).append(_write_parameter(op, item, notes))
    notes.dropped(
        op,
        {
            "the domain": op.domain,
            "docs": op.has_docs,
            "`updates`": op.updates_inputs,
            "ranks": any(use.rank is not None for use in op.uses),
            "choices": any(item.choices for item in op.parameters),
            "limits on attributes": any(variant.defaults_only for variant in op.variants),
        },
    )
    return {**mapping_at(op.vendor, NAME, "fields"), "type": op.op, **lists, "core_types": list(cores)}


def _write_parameter(op: Definition, item: Parameter, notes: Notes) -> dict[str, object]:
    kept = mapping_at(item.vendor, NAME)
    fields: dict[str, object] = {"name": item.name}
    if not kept.keys() & _PER_CORE:
        fields["data_type"] = (_PARAMETER_DTYPES | {"strings": "STRING"}).get(item.type, "INT_32")
    fields |= kept
    default = item.default_in_onnx
    if isinstance(default, bool):
        fields["default_value"] = int(default)
    elif default is not None:
        fields["default_value"] = default
    elif not item.required and "default_value" not in fields:
        cause = f"`{item.name}` has no default, so the file has it as required"
        notes.add("export-narrowed", op, cause, parameter=item.name)
    return fields


def _spell(op: Definition, slot: VendorTensor, option: Option, core: str | None) -> str:
    name = spell(option, _NAMES, op, slot, "SNPE UDO")
    if core == "DSP" and name in ("FIXED_8", "FIXED_16") and not mapping_at(slot.vendor, NAME).get("fixed"):
        return name.replace("FIXED", "UINT")
    return name


def _choose(op: Definition, core: str | None, notes: Notes) -> list[_Pick]:
    """A core has one dtype for each tensor: the first that its first row allows."""
    rows = [variant.uses for variant in op.variants if variant.core == core]
    spelt = [
        [unique(_spell(op, slot, option, core) for option in use.options) for slot, use in zip(op.slots, uses)]
        for uses in rows
    ]
    chosen = [names[0] for names in spelt[0]]
    if any(names != [name] for row in spelt for names, name in zip(row, chosen)):
        picks = ", ".join(f"{slot.name} {name}" for slot, name in zip(op.slots, chosen))
        cause = f"{core} can have one dtype for each tensor, so the file has only the first: {picks}"
        notes.add("export-narrowed", op, cause, core=str(core))
    return list(map(_Pick, chosen, rows[0]))


def _write_tensor(slot: VendorTensor, picks: dict[str | None, _Pick]) -> dict[str, object]:
    fields: dict[str, object] = {"name": slot.name}
    if data_type := agreed(pick.data_type for pick in picks.values()):
        fields["data_type"] = data_type
    else:
        fields[_PER_CORE[0]] = {core: pick.data_type for core, pick in picks.items()}
    if any(pick.use.static for pick in picks.values()):
        fields["static"] = True
    if layouts := [pick.use.layout for pick in picks.values() if pick.use.layout]:
        fields["tensor_layout"] = layouts[0]
    kept = mapping_at(slot.vendor, NAME)
    return fields | {key: value for key, value in kept.items() if key not in fields and key != "fixed"}
