"""`export --to cpp`. One program is built from the headers, and its answers are compared with Python's."""

import itertools
import random
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from cpp_driver import Expression, Node, build, draw, faults_of, in_cpp, in_python, rules_of, with_names

from opsheet.cli import main
from opsheet.registry.formats.cpp.formula_writer import CPP_BUILTINS
from opsheet.registry.formats.cpp.header import header
from opsheet.registry.language.builtins import BUILTINS, CORE_BUILTINS
from opsheet.registry.language.pattern import ContainerForm, walk
from opsheet.registry.language.values import Tensor
from opsheet.registry.loading.builtin_files import BUILTIN
from opsheet.registry.loading.catalog import Catalog, read_paths
from opsheet.registry.lookup.registry import Registry, rule_of
from opsheet.registry.symbolic import dims

pytestmark = pytest.mark.host  # Its program has every built-in sheet, and takes half a minute to build.

HERE = Path(__file__).parent / "cpp"
STANDARD = ("ai.onnx", "ai.onnx.ml")

# The ops for which `draw` may give no sound node, so that only their refusals are compared.
NEVER_SOUND = {
    ("ai.onnx.contrib", "BertTokenizer"): "it takes one string or two, and the sizes that are drawn are larger",
}
NEVER_SOUND_AT_FIRST_OPSET = {
    ("ai.onnx", "Resize"): "opset 11 requires `roi`, which the examples leave out",
    ("ai.onnx", "BatchNormalization"): "opset 1 requires `consumed_inputs`, which the examples leave out",
}
# The ops of which C++ may know fewer dims than Python.
LOSES_DIMS = {
    ("TRT", "ResizeNearest_TRT"): "C++ has no formula for a name times a float",
    ("com.microsoft", "Tokenizer"): "its rank rests on an `assume` that no size is 0, from which C++ learns nothing",
}

# Each gives a number from the sizes `a` and `b`, the int `k` and the float `f`.
FORMULAS = """
(a - 5) // k + (a - 5) % k * 100
(a - 7) // (b - 3) + (a - 7) % (b - 3) * 100
(6 * a * b + 4 * b + 1) // (2 * b) - (6 * a + b + 3) % 3 + (4 * a + 2) // -2
floor((a - 5) / k) * 100 + ceil((a - 5) / k) + ceil(a / (b - 2)) * 7 + ceil(a / (b + 1))
floor(a / 3 + b / k - 1 / 2) + (a / 2) // (k / 3) + (a / 3 <= b / 2) + (a / k == b / k)
floor(a * f) + ceil(b / f) * 100
floor((a - 4.5) // f * 10) + floor((k + 0.25) % f * 1000) + floor(a**0.5 * 100) + floor(f**2 * 10)
(a + b) ** 2 - a * a + floor(2**k) + k**3
max(a, b) - min(a, 3, b) + abs(a - b) + max([k, 1]) + floor(max(f, k)) + -min(a - 2, b) // 2
(a if a > b else b) + (k and a) + (a or b) + (not a) + (1 < a <= b != 4)
(a < f) + (f <= k) * 2 + (a == f) * 4 + (k in [a, 2]) * 8 + (a not in [0, 1]) * 16
sum([1, 2, 3, 4, 5][k:] + [a, b, 3][::k or 1] + [1, 2, 4, 8][a:k:-1]) + [a, b, 7][k]
sum(i * j for i in range(k, a, 2) for j in range(b) if j != i if j % 2) + len([a] * k)
prod(broadcast([a, 1], [b, k * k], [1])) + sum(put([1, 2, 3], [k], [a])[:2])
slice_len(a, k, b, 2) + 10 * slice_len(a, b - 3, k, -1) + 100 * slice_len(a, k, 9223372036854775807, k)
sorted([a, k, b])[1] + len(distinct([a, b, 2])) + reversed([a, b])[0] + all([a, b]) + any([a > 2, k > 0])
cast(a * 100 + k, int8) + cast(k, uint8) + cast(f * k, int32) + cast(a / -2, int64) + floor(cast(2049 + a, float16))
a // b if b else 0
sum(n + m for n, (m, _) in [[a, [k, 0]], [b, [1, 2]]]) + sum(1 for _ in range(a)) + len([x for x, x in [[a, b]] if x])
round(a / 2) + round((a - 5) / k) * 10 + round(a * f) * 100 + round(k) + round(a / (b + 1))
int((a - 5) / k) + int(f * k) * 10 + int(a > b) * 100 + int(-a / 2) + int(" -12 ") + int("+1_0")
int(["7", "1__0", "_1", "1_", "", "-", "1 2", "0x1", "-0_9", "1.0", "+3"][a])
(a << b) + (k >> b) + (a >> 1) + (a << 2) + (a << k)
{0: a, 1: a // b, -2: 7, 3: k}[k] + (k in {1: 0, 2: 0}) + {1: 2, 0: 5}[a > b]
{1: 10, 2: 20, 3: a, 4: 0, 5: 0}[b] + (a not in {1: 0, 2: 0})
(a if assume(a >= 1) else 7) + (b // a if a > 0 else 0)
""".strip().splitlines()
LIMITS = ["k + k", "k - 1", "0 - k", "k * 3", "k // -1", "k % -1", "k / -1", "k**2", "abs(k)", "floor(k * 2.0)"]
LIMITS += ["k << 1"]


def formula_sheets():
    for index, formula in enumerate([*FORMULAS, *LIMITS]):
        yield (
            f"op: F{index}\ndomain: sums\ninputs: {{x: 'T[a, b]'}}\nattributes: {{k: int, f: float}}\n"
            f"let:\n  result: '{formula}'\nrequire: [result is not None]\n"
            "outputs: {y: {type: 'int64[]', value: '[result]'}}\n"
        )


def has_containers(sheet):
    ports = (*sheet.inputs, *sheet.outputs)
    return any(isinstance(form, ContainerForm) for port in ports for form in walk(port.pattern.form))


@pytest.fixture(scope="module")
def sheets():
    """The built-in custom sheets, and the standard ones of tensors."""
    custom = read_paths(path for path in sorted(BUILTIN.iterdir()) if path.is_dir() and path.name not in STANDARD)
    standard = read_paths(BUILTIN / name for name in STANDARD)
    assert not custom.diagnostics
    assert len(custom.sheets) > 150
    return {"custom": custom.sheets, "standard": [sheet for sheet in standard.sheets if not has_containers(sheet)]}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cpp")
    (folder / "sums.yaml").write_text("---\n".join(formula_sheets()))
    return folder


@pytest.fixture(scope="module")
def own_paths():
    """With a file whose sheets are in the other header too."""
    return [str(HERE / "own.yaml"), str(BUILTIN / "npu")]


@pytest.fixture(scope="module")
def own(own_paths, folder):
    return Registry([read_paths([*own_paths, folder / "sums.yaml"])])


@pytest.fixture(scope="module")
def program(sheets, folder, own_paths, own):
    rival = replace(own.find("acme", "Rival").sheet, outputs=own.find("acme", "Parts").sheet.outputs)
    sums = [sheet for sheet in own.user_sheets() if sheet.domain == "sums"]
    catalog = Catalog([*sheets["custom"], *sheets["standard"], *sums, rival])
    (folder / "builtin.hpp").write_text(header(catalog, Registry(), None, []))
    assert main(["export", *own_paths, "--to", "cpp", "-o", str(folder / "own.hpp")]) == 0
    return build(folder, HERE / "driver.cpp", HERE / "api.cpp")


@pytest.mark.parametrize(("group", "oldest", "changes"), [("custom", 0, 8), ("standard", 0, 2), ("standard", 1, 0)])
def test_built_in_sheets_agree_with_python(program, sheets, group, oldest, changes):
    nodes = [node for rule in rules_of(sheets[group], oldest) for node in draw(rule, 0, changes)]
    faults, expected = faults_of(program, nodes, random.Random(0))
    assert not faults, "\n".join(faults[:5])
    assert any(answer.code == "unmet-condition" for answer in expected)
    accepted = {node.rule.sheet for node, answer in zip(nodes, expected) if not answer.code}
    never_sound = {(sheet.domain, sheet.ops[0]) for sheet in sheets[group] if sheet not in accepted}
    known = NEVER_SOUND_AT_FIRST_OPSET if oldest else NEVER_SOUND
    assert never_sound - known.keys() == set()


def test_names_pass_through_as_in_python(program, sheets):
    """C++ learns nothing from open conditions, so a few dims may be unknown where Python has them."""
    chance = random.Random(1)
    sound = ([node for node in draw(rule, 1, 0) if not in_python(node).code] for rule in rules_of(sheets["custom"]))
    nodes = [with_names(node, chance)[0] for some in sound for node in some[:1]]
    kinds, losing = set(), set()
    for node, ours in zip(nodes, in_cpp(program, nodes)):
        for (_, shape, _), (_, expected, _) in zip(ours.outputs, in_python(node).outputs, strict=True):
            for size, wanted in itertools.zip_longest(shape or (), expected or ()):
                kinds.add(type(size))
                is_lost = wanted is not None and size is None
                is_no_longer_a_name = type(wanted) is str and type(size) is not str
                if is_lost or is_no_longer_a_name:
                    losing.add((node.rule.sheet.domain, node.rule.op))
    assert losing - LOSES_DIMS.keys() == set()
    assert {int, str, Expression} <= kinds


def test_formulas_agree_with_python(program, own):
    chance = random.Random(2)
    nodes = [
        Node(
            own.find("sums", f"F{index}", 1),
            [Tensor("int8", (chance.randint(0, 10), chance.randint(0, 6)))],
            {"k": chance.randint(-4, 4), "f": chance.choice([0.7, 0.1, 1.5, -2.5, 3.0, 0.0])},
        )
        for index in range(len(FORMULAS))
        for _ in range(40)
    ]
    faults, expected = faults_of(program, nodes, chance)
    assert not faults, "\n".join(faults[:5])
    computed = {node.rule.op for node, answer in zip(nodes, expected) if not answer.code and answer.outputs[0][2]}
    assert len(computed) == len(FORMULAS)
    assert any("is divided by 0" in answer.error for answer in expected)


def test_overflow_is_an_error(program, own):
    rules = [own.find("sums", f"F{len(FORMULAS) + index}", 1) for index in range(len(LIMITS))]
    cases = list(itertools.product(zip(LIMITS, rules), [-(2**63), 2**63 - 1, 2**62, 3037000499, 3037000500]))
    nodes = [Node(rule, [Tensor("int8", (1, 1))], {"k": k, "f": 1.0}) for (_, rule), k in cases]
    for ((formula, _), k), answer in zip(cases, in_cpp(program, nodes)):
        exact = int(np.float32(k)) * 2 if "floor" in formula else eval(formula.replace(" / ", " // "), {"k": k})
        if -(2**63) <= exact < 2**63:
            assert answer.outputs == [["int64", [], [exact]]], (formula, k)
        else:
            assert answer.error == f"`{formula}` can't be computed: the result does not fit 64 bits"


def test_lookup_by_alias_and_version(program, own):
    names = itertools.product(["acme", "other", ""], ["Pad", "OldPad", "Grow", "AnyPad", "pad"], [0, 1, 2, 3, 9])
    nodes, found = [], []
    for domain, name, opset in names:
        found.append(rule := own.find(domain, name, opset) if (domain, name) != ("", "Pad") else None)
        rule = rule or rule_of(own.find("acme", "Pad").sheet, "Pad", opset)
        nodes.append(Node(rule, [Tensor("int8", (5,))], {"pads": [1]}, called=(domain or "none", name)))
    expected = [in_python(node).outputs if rule else "not-found" for node, rule in zip(nodes, found)]
    assert [answer.code or answer.outputs for answer in in_cpp(program, nodes)] == expected
    assert all(answer in expected for answer in ("not-found", [["int8", [6], []]], [["int8", [7], []]]))


def test_a_scalar_serves_as_a_list_and_a_list_as_a_tensor(program, own):
    maps, tokens = [Tensor("float32", (1, 8, 3, 5))] * 2, [Tensor("float32", (2, 1, 2, 1, 1))]
    nodes = [
        Node(own.find("TRT", "PriorBox_TRT", 1), maps, {"minSize": 30.0, "flip": 0}),
        Node(own.find("TRT", "CustomFCPluginDynamic", 1), tokens, {"out_dims": 1, "type_id": 0, "W": [0.5, 0.5]}),
    ]
    for answers in (in_cpp(program, nodes), list(map(in_python, nodes))):
        assert [answer.outputs[0][1] for answer in answers] == [[1, 2, 60, 1], [2, 1, 1, 1, 1]]


def test_a_list_of_one_item_serves_as_the_scalar_of_a_custom_op(program, own):
    x = [Tensor("float32", (4, 6))]
    custom = [Node(own.find("npu", "SwiGlu", 1), x, {"dim": dim}) for dim in ([0], [0, 1], [0.5])]
    nodes = [*custom, Node(own.find("", "Softmax", 13), x, {"axis": [0]})]
    for answers in (in_cpp(program, nodes), list(map(in_python, nodes))):
        assert answers[0].outputs == [["float32", [2, 6], []]]
        assert [answer.code for answer in answers[1:]] == ["bad-attribute"] * 3


def test_text_stays_text(program, own, folder):
    ops = own.find("class", "delete").sheet.ops
    sound = [Node(own.find("class", op), [Tensor("int64", (3,), (4, 5, 6))], {"int": "x"}) for op in ops]
    refused = [replace(sound[0], attributes={"int": text}) for text in ('??="\\\né1\0z', "y")]
    nodes = [*sound, *refused, replace(sound[0], inputs=[])]
    answers = in_cpp(program, nodes)
    assert answers == list(map(in_python, nodes))
    assert answers[0].outputs == [["float32", [4, 12], []]]
    assert answers[len(ops)].error.startswith('"quoted" \\n */ ??/ ???! %s é1\0\n{ ??="')
    assert (folder / "own.hpp").read_bytes().isascii()


def test_an_open_condition_is_no_failure(program, own):
    node = Node(own.find("com.microsoft", "BiasGelu", 1), [], {})
    n, m = dims.symbol("N"), dims.symbol("M")
    nodes = [replace(node, inputs=[Tensor("float32", (2, n)), Tensor("float32", (size,))]) for size in (m, n)]
    assert [answer.outputs for answer in in_cpp(program, nodes)] == [[["float32", [2, "N"], []]]] * 2


def test_the_api_from_a_second_translation_unit(program):
    assert subprocess.run([program, "api"], capture_output=True, text=True, check=True).stdout.splitlines() == [
        "float32[N, 5, H + 4]",
        "float16[?, 3] bool[?, 3]",
        "None bool[4]",
        "float32[]",
        "float32[N + 1]",
        'int8[(dim("a b") + 2) + 4]',
        "float32",
        "unmet-condition: 2 pads for rank 1",
        "bad-dim: input 0 is float32[-1], and no size is negative",
        "bad-dtype: input 0 has the dtype `flaot`, which is no dtype",
        "bad-value: input 0 is int8[2], and has 3 values",
        "unknown-op: no sheet describes acme:Pad at version 0",
        "float32[N]",
        "ambiguous-node: output `parts` is variadic",
        "float32[N, M]",
        "duplicate: two headers of this program describe acme:Rival differently",
    ]


def test_every_function_has_its_like():
    assert BUILTINS.keys() - CPP_BUILTINS.keys() == {"einsum_macs", *CORE_BUILTINS}  # C++ has no `macs` or cores.
    assert CPP_BUILTINS.keys() <= BUILTINS.keys()


@pytest.mark.parametrize(
    ("lines", "construct"),
    [
        ("outputs: {y: 'sequence[T[n]]'}", "`sequence[…]`, the type of `y`"),
        ("outputs: {y: 'T[n % 99999999999999999999]'}", "an integer of more than 64 bits"),
        ("outputs: {y: T}\nbody: {y: Relu(x)}", "a shape that only `body` gives"),
    ],
)
def test_a_construct_is_refused_by_name(tmp_path, capsys, lines, construct):
    (tmp_path / "op.yaml").write_text(f"op: Odd\ndomain: acme\ninputs: {{x: 'T[n]'}}\n{lines}\n")
    assert main(["export", str(tmp_path / "op.yaml"), "--to", "cpp", "-o", str(tmp_path / "op.hpp")]) == 2
    error = capsys.readouterr().err
    assert "op.yaml:4:" in error
    assert f"error[cpp-unsupported]: acme:Odd: C++ can't express {construct}" in error
    assert not (tmp_path / "op.hpp").exists()
