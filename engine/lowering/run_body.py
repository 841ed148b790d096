"""Runs a body on arrays, in onnx's reference evaluator; and so checks the examples of a sheet."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import onnx
from onnx import NodeProto, helper

from ...registry import dtypes
from ...registry.diagnostics import Diagnostic, OpsheetError, fault
from ...registry.language.operators import show
from ...registry.language.values import Value
from ...registry.lookup.registry import Registry
from ...registry.rules.rule import Rule
from ...registry.sheets.records import Example, Sample, Sheet
from ...registry.symbolic import dims
from ...registry.symbolic.facts import Facts
from ...registry.tools import run_examples
from ..model import protos
from ..model.names import Names
from .expand import expand
from .nodes import make_node, type_of

Array: TypeAlias = np.ndarray[Any, Any]
_MOST_ELEMENTS = 1 << 22  # of a tensor in an example that one `value` fills


def body_model(rule: Rule, node: NodeProto, inputs: Sequence[Value | None], opset: int = 0) -> onnx.ModelProto:
    """The body of one node as a model with the node's inputs and outputs, at the sheet's opset unless one is given."""
    if not rule.sheet.body:
        raise no_body(rule)
    opset = opset or rule.sheet.opset
    nodes, outputs = expand(rule, node, inputs, opset, Names({*node.input, *node.output}))
    graph = helper.make_graph(nodes, rule.op, [], [])
    for infos, names, values in ((graph.input, node.input, inputs), (graph.output, node.output, outputs)):
        for name, value in dict(zip(names, values)).items():
            if name and value:
                protos.write_type(value, infos.add(name=name).type, dims.text)
    imports = [helper.make_opsetid("", opset)]
    return helper.make_model(graph, opset_imports=imports, ir_version=max(8, helper.find_min_ir_version_for(imports)))


def no_body(rule: Rule) -> OpsheetError:
    message = f"{rule.sheet.domain}:{rule.op} has shapes, but a body or a kernel is needed to run it"
    return fault("no-body", f"{message}\nAdd `body` to its sheet, or give the runtime a kernel.", rule.sheet.place)


def run_body(rule: Rule, node: NodeProto, arrays: Sequence[Any]) -> list[Any]:
    """An array for each output of the node, and None for one that is left out."""
    from onnx.reference import ReferenceEvaluator

    model = body_model(rule, node, list(map(type_of, arrays)))
    try:
        with np.errstate(all="ignore"):
            feeds = {name: array for name, array in zip(node.input, arrays) if name}
            results = ReferenceEvaluator(model).run(None, feeds)
    except Exception as error:  # its ops raise what numpy raises
        message = f"the body of {rule.op} fails in onnx's reference evaluator: {error.__cause__ or error}"
        raise fault("body-failed", message, rule.sheet.body[-1].formula.place) from error
    found = dict(zip(filter(None, node.output), results))
    return [np.asarray(found[n]) if isinstance(found.get(n), np.generic) else found.get(n) for n in node.output]


def check_body(sheet: Sheet, registry: Registry) -> list[Diagnostic]:
    """Builds the body for each example, and runs it for those whose inputs have values."""
    report: list[Diagnostic] = []
    for example in sheet.examples if sheet.body else ():
        try:
            for rule in run_examples.rules_for(example, sheet, registry) if example.error is None else ():
                _check_example(example, rule)
        except OpsheetError as error:
            for item in error.diagnostics:
                where = f"\nThis is with the example at line {example.place.line}." * (item.place != example.place)
                if item.code != "cannot-lower":  # an example may leave open what a model would not
                    report.append(Diagnostic("error", item.code, item.message + where, item.place))
    return report


def _check_example(example: Example, rule: Rule) -> None:
    sizes = run_examples.Sizes(Facts())
    call = run_examples.prepare(example, rule, sizes)
    outside = {name: attribute.outside for name, attribute in rule.sheet.attributes.items()}
    tensors = {outside.get(n, n): _array(v, sizes) for n, v in example.attributes.items() if isinstance(v, Sample)}
    if any(array is None for array in tensors.values()):
        return
    node = make_node(rule, call.inputs, call.attributes | tensors, call.outputs)
    arrays = [sample and _array(sample, sizes) for sample in call.input_samples]
    if any(sample and array is None for sample, array in zip(call.input_samples, arrays)):
        body_model(rule, node, call.inputs)
        return
    for sample, actual in zip(call.output_samples, run_body(rule, node, arrays)):
        if sample and isinstance(actual, np.ndarray) and (difference := _difference(sample, actual, sizes)):
            raise fault("example-failed", f"this example fails: the body gives {difference}", example.place)


def _difference(sample: Sample, actual: Array, sizes: run_examples.Sizes) -> str | None:
    declared, expected = run_examples.instantiate(sample, sizes), _array(sample, sizes)
    shape = actual.shape if declared.shape is None else declared.shape
    if len(shape) != actual.ndim or any(isinstance(n, int) and n != m for n, m in zip(shape, actual.shape)):
        return f"the shape {show(actual.shape)}, and the example expects {show(shape)}"
    if expected is None:
        return None
    if "float" in (declared.dtype or ""):
        tolerance = 1e-4 if expected.itemsize >= 4 else 1e-2
        same = np.isclose(actual.astype(np.float64), expected.astype(np.float64), tolerance, 1e-6, equal_nan=True)
    else:
        same = np.asarray(actual == expected)
    if same.all():
        return None
    at = tuple(np.argwhere(~same)[0].tolist())
    return f"{actual[at]!s}{f' at {list(at)}' * bool(at)}, and the example expects {expected[at]!s}"


def _array(sample: Sample, sizes: run_examples.Sizes) -> Array | None:
    """None unless the sample gives every element as a plain number."""
    value = run_examples.instantiate(sample, sizes)
    shape = value.shape
    if sample.value is None or not value.dtype or shape is None or not all(isinstance(n, int) for n in shape):
        return None
    given = np.array(run_examples.elements(sample.value, sizes), object)
    if math.prod(filter(None, shape)) > _MOST_ELEMENTS or not all(
        isinstance(x, int | np.floating | str) for x in given.flat
    ):
        return None
    try:
        array = np.array(given.tolist(), helper.tensor_dtype_to_np_dtype(dtypes.CODES[value.dtype]))
        return array.reshape(shape) if array.ndim else np.full(shape, array)
    except (OverflowError, ValueError, TypeError) as error:
        raise fault("bad-example", f"the `value` does not fit {show(value)}: {error}", sample.type.place) from None
