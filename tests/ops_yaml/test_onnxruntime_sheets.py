"""The sheets of ONNX Runtime's own ops, against its schema table, its shape functions and the kernels that need more
than `opsheet verify` can give."""

from dataclasses import replace

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import opsheet
from opsheet.engine.verify.case import Case, to_model
from opsheet.registry import dtypes
from opsheet.registry.language.pattern import tensor_forms
from opsheet.registry.language.values import Tensor
from opsheet.registry.symbolic.facts import Facts
from opsheet.registry.tools.run_examples import Sizes, prepare

ort = pytest.importorskip("onnxruntime")
tables = ort.capi._pybind_state

STANDARD = {(schema.name, schema.since_version) for schema in onnx.defs.get_all_schemas_with_history()}


def is_its_own(schema):
    """A private op of the default domain. One that is newer than the installed onnx is a standard op."""
    is_newer = schema.since_version > onnx.defs.onnx_opset_version()
    return not (schema.domain or schema.deprecated or is_newer or (schema.name, schema.since_version) in STANDARD)


SCHEMAS = {
    f"{schema.domain or 'ai.onnx'}:{schema.name}": schema
    for schema in tables.get_all_operator_schema()
    if schema.domain in ("com.microsoft", "com.microsoft.nchwc") or is_its_own(schema)
}
# These sheets follow TensorRT's plugins, which are what runs them.
SCHEMAS = {name: schema for name, schema in SCHEMAS.items() if not name.endswith("_TRT")}
ON_CPU = {f"{kernel.domain or 'ai.onnx'}:{kernel.op_name}" for kernel in tables.get_all_opkernel_def()}
REGISTRY = opsheet.load()


def rule_of(name):
    rule = REGISTRY.find(*name.split(":"), 1)
    assert rule, f"{name} has no sheet"
    return rule


def allowed_by_schema(schema, parameter):
    variables = {each.type_param_str: each.allowed_type_strs for each in schema.type_constraints}
    types = variables.get(parameter.typeStr, [parameter.typeStr])
    return {dtypes.canonical(text.removeprefix("sparse_")) for text in types if not text.startswith("seq")}


def default_of(attribute, kind):
    proto = onnx.AttributeProto.FromString(attribute._default_value)
    if not proto.type:
        return None
    plain = {"dtype": dtypes.NAMES.get, "string": bytes.decode, "float": lambda x: pytest.approx(x, abs=0, rel=1e-6)}
    return plain.get(kind, lambda x: x)(helper.get_attribute_value(proto))


def calls(rule, **sizes):
    """The examples that the sheet accepts."""
    for example in rule.sheet.examples:
        if not example.error:
            scope = Sizes(Facts())
            scope.update(sizes)
            yield prepare(example, rule, scope), scope.facts


def session(model, **settings):
    options = ort.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    for key, value in settings.items():
        options.add_session_config_entry(f"session.{key}", value)
    return ort.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])


@pytest.mark.parametrize("name", SCHEMAS)
def test_tensors_agree_with_the_schema(name):
    schema, sheet = SCHEMAS[name], rule_of(name).sheet
    for ports, parameters in ((sheet.inputs, schema.inputs), (sheet.outputs, schema.outputs)):
        kinds = ["Variadic" if p.variadic is not None else "Optional" if p.optional else "Single" for p in ports]
        assert [port.outside for port in ports] == [parameter.name for parameter in parameters]
        assert kinds == [parameter.option.name for parameter in parameters]
    for port, parameter in zip(sheet.inputs, schema.inputs):
        heads = {form.head for form in tensor_forms(port.pattern)}
        allowed = {dtype for head in heads for dtype in sheet.types.get(head, [head])}
        assert allowed == allowed_by_schema(schema, parameter), port.name


@pytest.mark.parametrize("name", SCHEMAS)
def test_attributes_agree_with_the_schema(name):
    declared, own = SCHEMAS[name].attributes, rule_of(name).signature.attributes
    assert own.keys() == declared.keys()
    for key, attribute in own.items():
        assert attribute.type.replace("dtype", "int") == declared[key].type.name.lower(), key
        assert attribute.default == default_of(declared[key], attribute.type), key
        # An example can't hold a graph, so the sheets require none.
        assert attribute.required == (declared[key].required and attribute.type != "graph"), key


@pytest.mark.parametrize("name", SCHEMAS)
def test_examples_give_the_dtypes_of_the_schema_and_stand_unknown_inputs(name):
    schema, rule = SCHEMAS[name], rule_of(name)
    examples = list(calls(rule))
    assert examples
    for call, facts in examples:
        full = rule.apply(call.inputs, call.attributes, call.outputs, facts).outputs
        for value, parameter in zip(full, schema.outputs):
            assert value.dtype in {None, *allowed_by_schema(schema, parameter)}
        for index in (index for index, value in enumerate(call.inputs) if value):
            inputs = [*call.inputs[:index], Tensor(call.inputs[index].dtype), *call.inputs[index + 1 :]]
            for less, more in zip(rule.apply(inputs, call.attributes, call.outputs, Facts()).outputs, full):
                assert less.dtype == more.dtype
                if less.shape is not None and more.shape is not None:
                    assert len(less.shape) == len(more.shape)
                    assert all(a == b for a, b in zip(less.shape, more.shape) if type(a) is type(b) is int)


def objection(rule, call, outputs):
    """What ONNX Runtime says to a node, with no CPU kernel, whose outputs are declared to be these."""
    case = Case(rule, tuple(call.inputs), call.attributes, tuple(map(bool, call.outputs)))
    model, _ = to_model(case, outputs)
    for declared, value in zip(model.graph.output, (v for v, wanted in zip(outputs, call.outputs) if wanted)):
        shape = value.shape and [size if type(size) is int else None for size in value.shape]
        declared.type.CopyFrom(helper.make_tensor_type_proto(dtypes.CODES[value.dtype or "float32"], shape))
    with pytest.raises(Exception, match="ONNXRuntimeError") as caught:
        session(model, strict_shape_type_inference="1")
    return "" if "NOT_IMPLEMENTED" in str(caught.value) else str(caught.value)


def concrete(name):
    rule = rule_of(name)
    for call, facts in calls(rule, **dict(zip("ABCHKLMNPRSVW", range(2, 15)))):
        yield rule, call, rule.apply(call.inputs, call.attributes, call.outputs, facts).outputs


@pytest.mark.parametrize("name", sorted(SCHEMAS.keys() - ON_CPU))
def test_ops_without_a_cpu_kernel_agree_with_their_shape_function(name):
    assert [objection(*each) for each in concrete(name) if objection(*each)] == []


def test_a_shape_function_objects_to_a_wrong_dim():
    rule, call, (output,) = next(concrete("com.microsoft:BiasSplitGelu"))
    assert "ShapeInferenceError" in objection(rule, call, [replace(output, shape=(*output.shape[:2], 1281))])


DECODER = onnx.parser.parse_graph("""
    decoder (int32[b, s] input_ids, int32[b, s] position_ids, int32[b, t] attention_mask, float[2, b, 1, p, 10] past_0)
        => (float[b, s, 10] logits, float[2, b, 1, t, 10] present_0)
    <float[10] row = {0, 0, 1, 2, 3, 4, 5, 6, 7, 8}, int64[1] last = {-1}, int64[2] outer = {0, 2}>
    {
        ids = Cast<to = 1>(input_ids)
        column = Unsqueeze(ids, last)
        logits = Add(column, row)
        head = Unsqueeze(logits, outer)
        pair = Concat<axis = 0>(head, head)
        present_0 = Concat<axis = 3>(past_0, pair)
    }
""")


def one_node(op, inputs, outputs, **attributes):
    """A model whose inputs are constants, and the shapes that opsheet gives its outputs."""
    names = ["" if value is None else f"in{index}" for index, value in enumerate(inputs)]
    constants = [numpy_helper.from_array(value, name) for name, value in zip(names, inputs) if name]
    node = helper.make_node(op, names, outputs, domain="com.microsoft", **attributes)
    graph = helper.make_graph([node], op, [], list(map(helper.make_empty_tensor_value_info, outputs)), constants)
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10)


def inferred(model):
    result = opsheet.infer(model)
    assert all(item.severity == "note" for item in result.diagnostics)
    return [(result[output.name].dtype, result[output.name].shape) for output in model.graph.output]


@pytest.mark.parametrize(
    ("op", "more", "outputs"),
    [
        ("GreedySearch", [], ["sequences"]),
        ("Sampling", [], ["sequences"]),
        (
            "BeamSearch",
            [np.int32([1]), np.int32([4]), np.int32([2]), np.float32([1])],
            ["sequences", "final", "scores"],
        ),
    ],
)
def test_searches_agree_with_their_kernel(op, more, outputs):
    inputs = [np.full((3, 5), 2, np.int32), np.int32([11]), *more]
    model = one_node(op, inputs, outputs, decoder=DECODER, eos_token_id=1, pad_token_id=0, vocab_size=10)
    assert inferred(model) == [(str(array.dtype), array.shape) for array in session(model).run(None, {})]


def test_sparse_attention_agrees_with_its_kernel_which_needs_the_cache_bound_in_place():
    cache = np.zeros((2, 1, 16, 8), np.float32)
    layout = [np.int32([[0, 1]]), np.int32([[0]])]
    inputs = [np.ones((2, 3, 32), np.float32), None, None, cache, cache, *layout, np.int32([3]), np.int32([3, 3])]
    model = one_node("SparseAttention", inputs, ["y", "k", "v"], num_heads=2, kv_num_heads=1, sparse_block_size=16)
    model.graph.input.extend(helper.make_tensor_value_info(name, 1, cache.shape) for name in ("in3", "in4"))
    expected = inferred(model)
    runner = session(model)
    binding = runner.io_binding()
    binding.bind_output("y")
    for past, present in (("in3", "k"), ("in4", "v")):
        buffer = ort.OrtValue.ortvalue_from_numpy(cache.copy())
        binding.bind_ortvalue_input(past, buffer)
        binding.bind_ortvalue_output(present, buffer)
    runner.run_with_iobinding(binding)
    assert expected == [(str(array.dtype), array.shape) for array in binding.copy_outputs_to_cpu()]


def test_the_sparse_product_agrees_with_its_kernel():
    model = one_node("SparseToDenseMatMul", [np.float32(0), np.ones((5, 3), np.float32)], ["y"], transA=1, transB=1)
    del model.graph.initializer[0]
    # With its sizes known, ONNX Runtime refuses the model: its shape function overlooks the transposes.
    model.graph.input.append(helper.make_sparse_tensor_value_info("in0", 1, ["k", "m"]))
    sparse = ort.SparseTensor.sparse_coo_from_numpy(
        [3, 2], np.float32([1]), np.int64([[0, 0]]), ort.OrtDevice.make("cpu", 0)
    )
    (y,) = session(model).run_with_ort_values(["y"], {"in0": ort.OrtValue.ort_value_from_sparse_tensor(sparse)})
    assert opsheet.infer(model, dims={"m": 2})["y"].shape == tuple(y.shape()) == (2, 5)
