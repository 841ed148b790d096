"""Runs a body on arrays, in onnx's reference evaluator; and so checks the examples of a sheet."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import onnx
from onnx import NodeProto, helper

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
from ..model.arrays import dtype_of, exact_array, numpy_dtype, to_array
from ..model.names import Names
from .expand import expand
from .nodes import Data, make_node, type_of, with_gaps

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


def ways_to_run(rule: Rule) -> str:
    """The help for an op that has no body."""
    kernels = f'kernels={{"{rule.sheet.domain}:{rule.op}": function}}'
    return (
        "Add `body` to its sheet. Or write its kernel as a numpy function, and run the model as it is after "
        f'opsheet.register(registry, "onnxruntime", {kernels}). The other hosts take `kernels` too.'
    )


def no_body(rule: Rule) -> OpsheetError:
    title = f"{rule.sheet.domain}:{rule.op}"
    cause = f"{title} has shapes, but a body or a kernel is needed to run it"
    return fault("no-body", cause, rule.sheet.place, help=ways_to_run(rule), qualified_op=title)


def run_body(rule: Rule, node: NodeProto, arrays: Sequence[Data | None]) -> list[Data | None]:
    """An array for each output of the node, and None for one that is left out."""
    run = in_evaluator(rule, body_model(rule, node, list(map(type_of, arrays))))
    return with_gaps(node.output, run({name: array for name, array in zip(node.input, arrays) if array is not None}))


def in_evaluator(rule: Rule, body: onnx.ModelProto) -> Callable[[dict[str, Data]], Sequence[Data]]:
    """A function from the inputs of the body's model, by name, to its outputs."""
    from onnx.reference import ReferenceEvaluator

    load = cache(lambda: ReferenceEvaluator(body))

    def run(feeds: dict[str, Data]) -> Sequence[Data]:
        try:
            with np.errstate(all="ignore"):
                results = load().run(None, feeds)
        except Exception as error:  # its ops raise what numpy raises
            reason = str(error.__cause__ or error)
            cause = f"the body of {rule.op} fails in onnx's reference evaluator: {reason}"
            raise fault("body-failed", cause, rule.sheet.body[-1].formula.place, reason=reason) from error
        assert isinstance(results, list)
        return list(map(_as_data, results))

    return run


def _as_data(result: Data | np.generic) -> Data:
    """Some of the evaluator's ops give a scalar as a bare number."""
    if isinstance(result, np.generic):
        return np.asarray(result)
    if isinstance(result, np.ndarray) and result.dtype.names:  # onnx 1.18 has a bfloat16 of its own, and so on.
        return to_array(onnx.numpy_helper.from_array(result))
    return result


def check_body(sheet: Sheet, registry: Registry) -> list[Diagnostic]:
    """Builds the body for each example, and runs it for those whose inputs have values."""
    return [item for example in sheet.examples for item in check_body_with(example, sheet, registry)]


def check_body_with(example: Example, sheet: Sheet, registry: Registry) -> list[Diagnostic]:
    if not sheet.body or example.error is not None:
        return []
    try:
        for rule in run_examples.rules_for(example, sheet, registry):
            _check_example(example, rule)
    except OpsheetError as error:
        # An example may leave open what a model would not.
        return [_of_example(item, example) for item in error.diagnostics if item.code != "cannot-lower"]
    return []


def _of_example(item: Diagnostic, example: Example) -> Diagnostic:
    if item.place != example.place:
        item = item.with_help(f"This is with the example at line {example.place.line}.")
    return replace(item, severity="error")


def _check_example(example: Example, rule: Rule) -> None:
    sizes = run_examples.Sizes(Facts())
    call = run_examples.prepare(example, rule, sizes)
    outside = {name: attribute.outside for name, attribute in rule.sheet.attributes.items()}
    tensors = {
        outside.get(n, n): sample_array(v, sizes) for n, v in example.attributes.items() if isinstance(v, Sample)
    }
    if any(array is None for array in tensors.values()):
        return
    node = make_node(rule, call.inputs, call.attributes | tensors, call.outputs)
    arrays = [sample_array(sample, sizes) for sample in call.input_samples]
    if any(sample and array is None for sample, array in zip(call.input_samples, arrays)):
        body_model(rule, node, call.inputs)
        return
    for sample, actual in zip(call.output_samples, run_body(rule, node, arrays)):
        if sample and isinstance(actual, np.ndarray) and (difference := _difference(sample, actual, sizes)):
            cause = f"this example fails: the body gives {difference}"
            raise fault("example-failed", cause, example.place, difference=difference)


def _difference(sample: Sample, actual: np.ndarray, sizes: run_examples.Sizes) -> str | None:
    """How an output differs from the example's, if it does."""
    declared, expected = run_examples.instantiate(sample, sizes), sample_array(sample, sizes)
    shape = declared.shape
    if shape is not None:
        sizes_differ = any(isinstance(size, int) and size != found for size, found in zip(shape, actual.shape))
        if len(shape) != actual.ndim or sizes_differ:
            return f"the shape {show(actual.shape)}, and the example expects {show(shape)}"
    if expected is None:
        return None
    return differing_element(actual, expected)


def differing_element(actual: np.ndarray, expected: np.ndarray) -> str | None:
    """An example's floats are written with few digits, so they need agree only in those."""
    if "float" in (dtype_of(expected) or ""):
        tolerance = 1e-4 if expected.itemsize >= 4 else 1e-2
        same = np.isclose(actual.astype(np.float64), expected.astype(np.float64), tolerance, 1e-6, equal_nan=True)
    else:
        same = np.asarray(actual == expected)
    if same.all():
        return None
    at = tuple(np.argwhere(~same)[0].tolist())
    found = str(actual[at])
    if at:
        found += f" at {list(at)}"
    return f"{found}, and the example expects {expected[at]!s}"


def sample_array(sample: Sample | None, sizes: run_examples.Sizes) -> np.ndarray | None:
    """None unless the sample gives every element as a plain number."""
    if sample is None:
        return None
    value = run_examples.instantiate(sample, sizes)
    if sample.value is None or not value.dtype or value.shape is None:
        return None
    shape = [size for size in value.shape if isinstance(size, int)]
    if len(shape) < len(value.shape):
        return None
    given = np.array(run_examples.elements(sample.value, sizes), object)
    is_plain = all(isinstance(item, int | np.floating | str) for item in given.flat)
    if not is_plain or math.prod(filter(None, shape)) > _MOST_ELEMENTS:
        return None
    try:
        array = exact_array(given.tolist(), numpy_dtype(value.dtype))
        if array.ndim == 0:  # One element fills the tensor.
            return np.full(shape, array)
        return array.reshape(shape)
    except (OverflowError, ValueError, TypeError) as error:
        cause = f"the `value` does not fit {show(value)}: {error}"
        raise fault("bad-example", cause, sample.type.place, type=show(value)) from None
