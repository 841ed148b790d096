"""Writes the core tables of ONNX Runtime.

    python scripts/ort_cores.py cpu > ops_yaml/cores/ort-cpu.yaml
    python scripts/ort_cores.py cuda OperatorKernels.md --version "1.30.0" --onnx 1.22.0 > ops_yaml/cores/ort-cuda.yaml

`cpu` reads the kernel registry of the installed onnxruntime. `cuda` reads docs/OperatorKernels.md of its source.
The conditions on attributes are in ort_limits.yaml.
"""

from __future__ import annotations

import argparse
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import onnx
import onnxruntime
import yaml
from onnx import defs, helper
from onnxruntime.capi import _pybind_state as runtime

from opsheet.registry import dtypes
from opsheet.registry.text.yaml_writer import Commented, dump

OPEN = 2**31 - 1
LIMITS = Path(__file__).with_name("ort_limits.yaml")
Cells = dict[str, frozenset[str]]


@dataclass(frozen=True)
class Kernel:
    first: int
    last: int
    types: dict[str, list[str]]

    def serves(self, since: int) -> bool:
        # An open range serves only the version of the op that it starts at.
        return self.first == since or self.first < since <= self.last < OPEN


@dataclass(frozen=True)
class Versions:
    """The newest opsets that a release loads."""

    opset: int
    ml_opset: int


Kernels = dict[tuple[str, str], list[Kernel]]


def installed_kernels() -> Kernels:
    kernels: Kernels = defaultdict(list)
    for item in runtime.get_all_opkernel_def():
        if item.provider == "CPUExecutionProvider":
            kernels[item.domain, item.op_name].append(Kernel(*item.version_range, item.type_constraints))
    return kernels


def published_kernels(text: str, provider: str) -> Kernels:
    kernels: Kernels = defaultdict(list)
    domain = op = ""
    for line in text.split(f"## Operators implemented by {provider}")[1].split("\n## ")[0].splitlines():
        if heading := re.search(r"Operator Domain:\*\* \*(.*?)\*", line):
            domain = "" if heading[1] == "ai.onnx" else heading[1]
        elif row := re.fullmatch(r"\|(\w*)\|.*\|\[?(\d+)(\+|, \d+\]|)\|(.*)\|", line):
            op = row[1] or op
            last = OPEN if row[3] == "+" else int(row[3].strip(", ]") or row[2])
            types = {key: names.split(", ") for key, names in re.findall(r"\*\*(\w+)\*\* = ([^<]*)", row[4])}
            kernels[domain, op].append(Kernel(int(row[2]), last, types))
    return kernels


def elements(types: list[str]) -> frozenset[str]:
    """The dtypes in these types, whatever holds them."""
    names = (dtypes.canonical(re.split(r"[(,]", text.strip().rstrip(")"))[-1]) for text in types)
    return frozenset(name for name in names if name)


def type_name(formal: Any) -> str:
    return formal.type_str if hasattr(formal, "type_str") else formal.typeStr


def allowed(schema: Any) -> Cells:
    return {item.type_param_str: elements(item.allowed_type_strs) for item in schema.type_constraints}


def kernel_rows(schema: Any, kernels: Kernels, *, casts: bool) -> list[Cells]:
    """Rows by type variable. A kernel may name an input in place of its variable."""
    limits = allowed(schema)
    variables = {item.name: type_name(item) for item in schema.inputs} | {name: name for name in limits}
    rows = []
    for kernel in kernels.get((schema.domain, schema.name), []):
        if not kernel.serves(schema.since_version):
            continue
        row = {variables[key]: elements(types) for key, types in kernel.types.items() if variables.get(key) in limits}
        fed = [limits[name] & row.get(name, limits[name]) for name in map(type_name, schema.inputs) if name in limits]
        if casts and any("float32" in names for names in fed):
            # A node with a float16 input and no kernel for it runs in float32, between casts.
            row = {key: names | {"float16"} if "float32" in names else names for key, names in row.items()}
        row = {key: names & limits[key] for key, names in row.items()}
        if all(row.values()):
            rows.append(limits | row)
    return rows


def trial_node(schema: defs.OpSchema, *, every_input: bool) -> onnx.NodeProto:
    """A node with the required tensors, and a value for each attribute that a body could read."""
    inputs = [item.name for item in schema.inputs if every_input or item.option.name != "Optional"]
    outputs = [item.name for item in schema.outputs if item.option.name != "Optional"]
    node = helper.make_node(schema.name, inputs, outputs, domain=schema.domain)
    for name, attribute in schema.attributes.items():
        if attribute.default_value.name:
            node.attribute.append(attribute.default_value)
        elif attribute.required:
            node.attribute.append(helper.make_attribute(name, [1] if attribute.type.name == "INTS" else 1))
    return node


def body_of(schema: Any, node: onnx.NodeProto, types: list[onnx.TypeProto], opset: int) -> onnx.FunctionProto | None:
    if versions := [v for v in schema.context_dependent_function_opset_versions if v <= opset]:
        given = node.SerializeToString(), [item.SerializeToString() for item in types]
        data = schema.get_context_dependent_function_with_opset_version(max(versions), *given)
    elif versions := [v for v in schema.function_opset_versions if v <= opset]:
        data = schema.get_function_with_opset_version(max(versions))
        # ONNX Runtime refuses a fixed body if one of its ops has had a new version since it was written.
        ops = {inner.op_type for inner in onnx.FunctionProto.FromString(data).node}
        if any(not defs.has(op, opset) or defs.get_schema(op, opset).since_version > max(versions) for op in ops):
            return None
    else:
        return None
    return onnx.FunctionProto.FromString(data) if data else None


class Provider:
    def __init__(self, kernels: Kernels, *, casts: bool) -> None:
        self.rows = cache(lambda op, opset: kernel_rows(defs.get_schema(op, opset), kernels, casts=casts))

    def runs(self, node: onnx.NodeProto, types: dict[str, onnx.TypeProto], opset: int) -> bool:
        if node.op_type == "Constant":  # It becomes an initializer.
            return True
        if not defs.has(node.op_type, opset):
            return False
        schema = defs.get_schema(node.op_type, opset)
        bound = {
            type_name(formals[min(index, len(formals) - 1)]): dtypes.NAMES.get(types[name].tensor_type.elem_type)
            for formals, names in ((schema.outputs, node.output), (schema.inputs, node.input))
            for index, name in enumerate(names)
            if name in types and types[name].tensor_type.elem_type
        }
        rows = self.rows(node.op_type, opset)
        if any(all(dtype in row[key] for key, dtype in bound.items() if key in row) for row in rows):
            return True
        return self.runs_body(schema, node, [types.get(name, onnx.TypeProto()) for name in node.input], opset)

    def runs_body(self, schema: Any, node: onnx.NodeProto, types: list[onnx.TypeProto], opset: int) -> bool:
        body = body_of(schema, node, types, opset)
        if not body or not body.node:
            return False
        given = {item.name: item for item in node.attribute}
        for inner in body.node:
            inner.input[:] = ["" if name in body.input[len(types) :] else name for name in inner.input]
            for attribute in [item for item in inner.attribute if item.ref_attr_name]:
                name = attribute.name
                if attribute.ref_attr_name in given:
                    attribute.CopyFrom(given[attribute.ref_attr_name])
                    attribute.name = name
                else:
                    inner.attribute.remove(attribute)
        inputs = [helper.make_value_info(name, item) for name, item in zip(body.input, types)]
        graph = helper.make_graph(body.node, "body", inputs, [])
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)])
        try:
            graph = onnx.shape_inference.infer_shapes(model).graph
        except onnx.shape_inference.InferenceError:
            return False
        known = {item.name: item.type for item in (*graph.input, *graph.value_info)}
        return all(self.runs(inner, known, opset) for inner in graph.node)

    def body_rows(self, schema: defs.OpSchema, opset: int) -> Iterator[Cells]:
        """An op with no kernel for its dtypes still runs if each node of its function body does."""
        if any(item.type.name == "GRAPH" for item in schema.attributes.values()):
            yield allowed(schema)  # Its subgraph decides.
            return
        rows = list(self.trials(schema, trial_node(schema, every_input=False), opset))
        # An attribute's default may call for an optional input.
        yield from rows or self.trials(schema, trial_node(schema, every_input=True), opset)

    def trials(self, schema: defs.OpSchema, node: onnx.NodeProto, opset: int) -> Iterator[Cells]:
        limits = allowed(schema)
        formals = {item.name: item for item in schema.inputs if item.name in node.input}
        choices = {item.type_str: sorted(elements(list(item.types))) for item in formals.values()}
        for choice in itertools.product(*choices.values()):
            bound = dict(zip(choices, choice))
            codes = [dtypes.CODES[bound[item.type_str]] for item in formals.values()]
            if self.runs_body(schema, node, [helper.make_tensor_type_proto(code, None) for code in codes], opset):
                yield limits | {key: frozenset([dtype]) for key, dtype in bound.items() if key in limits}


def merged(rows: list[Cells]) -> list[Cells]:
    """The same combinations in fewer rows."""
    for key in [*rows[0]] * 2 if rows else []:
        groups: dict[tuple[frozenset[str], ...], Cells] = {}
        for row in rows:
            group = groups.setdefault(tuple(row[other] for other in sorted(row) if other != key), dict(row))
            group[key] |= row[key]
        rows = list(groups.values())
    unique = [row for index, row in enumerate(rows) if row not in rows[:index]]
    return [a for a in unique if not any(a is not b and all(a[key] <= b[key] for key in a) for b in unique)]


def spelled(names: frozenset[str]) -> str | list[str]:
    families = [family for family, members in dtypes.FAMILIES.items() if names.issuperset(members)]
    rest = names.difference(*(dtypes.FAMILIES[family] for family in families))
    words = families + sorted(rest, key=lambda name: (name.rstrip("0123456789"), len(name), name))
    return words[0] if len(words) == 1 else words


def standard_rows(domain: str, op: str, kernels: Kernels, provider: Provider, last: int, *, casts: bool) -> list[Any]:
    spans: list[dict[str, Any]] = []
    for opset in range(1, last + 1):
        if not defs.has(op, opset, domain):
            continue
        schema = defs.get_schema(op, opset, domain)
        rows, limits = kernel_rows(schema, kernels, casts=casts), allowed(schema)
        if op == "Constant":
            rows = [limits]
        elif not domain and (schema.has_function or schema.has_context_dependent_function):  # type: ignore[attr-defined]
            rows += provider.body_rows(schema, opset)
        for row in merged(rows):
            # An earlier row goes on if, of the dtypes that this version of the op has, it allows the same.
            for span in spans:
                same = span["last"] == opset - 1 and span["row"].keys() == row.keys()
                if same and all(row[key] & span["limits"][key] == span["row"][key] for key in row):
                    span.update(last=opset, row=row, limits=limits)
                    break
            else:
                spans.append({"first": opset, "last": opset, "row": row, "limits": limits})
    return [
        {"opsets": [span["first"], span["last"]]}
        | {key: spelled(names) for key, names in span["row"].items() if names != span["limits"][key]}
        for span in spans
    ]


def own_rows(schema: Any, kernels: Kernels, *, casts: bool) -> list[Any]:
    """Rows of an op that onnx lacks. Sheets name its tensors as they please, so these rows go by position."""
    keys: dict[str, str] = {}
    for side, formals in (("input", schema.inputs), ("output", schema.outputs)):
        for index, formal in enumerate(formals):
            keys.setdefault(type_name(formal), f"{side}.{index}")
    limits = allowed(schema)
    return [
        {key: spelled(row[name]) for name, key in keys.items() if name in row and row[name] != limits[name]}
        or {"input.0": spelled(elements(list(schema.inputs[0].types)))}
        for row in merged(kernel_rows(schema, kernels, casts=casts))
    ]


def table_ops(kernels: Kernels, versions: Versions, *, casts: bool) -> dict[str, Any]:
    provider = Provider(kernels, casts=casts)
    ops = {}
    for domain, op in sorted({(item.domain, item.name) for item in defs.get_all_schemas()}):
        newest = versions.ml_opset if domain else versions.opset
        ops[domain, op] = standard_rows(domain, op, kernels, provider, newest, casts=casts)
    for schema in sorted(runtime.get_all_operator_schema(), key=lambda item: item.since_version):
        key = schema.domain, schema.name
        if key not in kernels or "internal" in schema.domain:
            continue
        if not defs.has(schema.name, schema.domain) and schema.deprecated:  # It ends the op.
            ops[key] = [{"opsets": [1, schema.since_version - 1]} | row for row in ops.get(key, [])]
        elif not defs.has(schema.name, schema.domain):
            ops[key] = own_rows(schema, kernels, casts=casts) or ops.get(key, [])
        elif not defs.has(schema.name, schema.since_version, schema.domain):  # It had the op before onnx did.
            end = next(opset for opset in itertools.count(1) if defs.has(schema.name, opset + 1, schema.domain))
            early = [{"opsets": [schema.since_version, end]} | row for row in own_rows(schema, kernels, casts=casts)]
            ops[key] = early + ops[key]
    return {
        f"{domain}:{op}" if domain else op: rows[0] if len(rows) == 1 else rows
        for (domain, op), rows in sorted(ops.items())
        if rows
    }


def loads(opset: int, ir_version: int) -> bool:
    model = onnx.parser.parse_model(
        f'<opset_import: ["": {opset}]> g (float[1] x) => (float[1] y) {{ y = Identity(x) }}'
    )
    model.ir_version = ir_version
    try:
        onnxruntime.InferenceSession(model.SerializeToString())
    except (runtime.Fail, runtime.NotImplemented, runtime.InvalidGraph):
        return False
    return True


def installed_versions() -> Versions:
    opset = next(each for each in range(defs.onnx_opset_version(), 0, -1) if loads(each, 10))
    return Versions(opset, defs.onnx_ml_opset_version())


def installed_ir_version() -> int:
    """It is the same for every provider, so that two tables of one runtime never disagree on a file."""
    return next(each for each in itertools.count(10) if not loads(21, each + 1))


def versions_of(release: str) -> Versions:
    """A release of ONNX Runtime loads what the onnx that it is built with has."""
    for name, _, opset, ml_opset, *_ in helper.VERSION_TABLE:
        if name == release:
            return Versions(opset, ml_opset)
    raise argparse.ArgumentTypeError(f"the installed onnx does not know the release {release}")


def limits_of(provider: str) -> dict[str, Any]:
    sections = yaml.safe_load(LIMITS.read_text(encoding="utf-8"))
    return {**sections["shared"], **sections.get(provider, {})}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    providers = parser.add_subparsers(dest="provider", required=True)
    providers.add_parser("cpu")
    cuda = providers.add_parser("cuda")
    cuda.add_argument("page", type=Path, help="docs/OperatorKernels.md")
    cuda.add_argument("--version", required=True, help="the release or commit that the page is from")
    cuda.add_argument("--onnx", type=versions_of, required=True, help="the release of onnx in its cmake/deps.txt")
    args = parser.parse_args()
    table: dict[str, Any] = {"core": f"ort/{args.provider}"}
    if args.provider == "cpu":
        versions = installed_versions()
        table["source"] = f"ONNX Runtime {onnxruntime.__version__}, the kernel registry"
        table["doc"] = (
            "What loads on the CPU provider, by a kernel, by float16 casts or by a function body. "
            "Compared with real sessions, on a node for each op and dtype and on public test models."
        )
        table["computes_data"] = True
        ops = table_ops(installed_kernels(), versions, casts=True)
        # An Identity of a constant is removed before it needs a kernel.
        ops["Identity"] = [*ops["Identity"], {"input": {"static": True}}]
    else:
        versions = args.onnx
        table["source"] = f"ONNX Runtime {args.version}, docs/OperatorKernels.md"
        table["doc"] = "What the CUDA provider takes, by a kernel or by a function body. Not compared with a GPU."
        kernels = published_kernels(args.page.read_text(encoding="utf-8"), "CUDAExecutionProvider")
        ops = table_ops(kernels, versions, casts=False)
    table |= {
        "complete": True,
        "ir_version": installed_ir_version(),
        "opsets": {"ai.onnx": versions.opset, "ai.onnx.ml": versions.ml_opset},
        "limits": limits_of(args.provider),
        "ops": ops,
    }
    print(dump([Commented(table, "Written by scripts/ort_cores.py.")]), end="")


if __name__ == "__main__":
    main()
