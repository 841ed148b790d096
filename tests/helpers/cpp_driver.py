"""Talks to tests/registry/formats/cpp/driver.cpp, and compares what it says with Python."""

import json
import math
import os
import random
import shutil
import subprocess
from dataclasses import dataclass, replace

import numpy as np
import pytest

from opsheet.engine.verify import generate, mutate
from opsheet.engine.verify.repair import is_small
from opsheet.registry.diagnostics import OpsheetError
from opsheet.registry.language.values import Container, Tensor
from opsheet.registry.loading.catalog import Catalog
from opsheet.registry.lookup.registry import Registry
from opsheet.registry.rules.rule import Rule
from opsheet.registry.sheets.signature import first_opset
from opsheet.registry.symbolic import dims
from opsheet.registry.symbolic.facts import Facts
from opsheet.registry.symbolic.unknown import UNKNOWN

FLAGS = ["-std=c++17", "-Wall", "-Wextra", "-Werror", "-pedantic", "-O0", "-pipe", "-fno-exceptions", "-fno-rtti"]
FLAGS += os.environ.get("CXXFLAGS", "").split()  # such as -fsanitize=address,undefined


@dataclass(frozen=True)
class Node:
    rule: Rule
    inputs: list
    attributes: dict
    outputs: tuple = (True,)
    called: tuple | None = None  # the domain and name to look up, if not the rule's


@dataclass(frozen=True)
class Answer:
    code: str
    error: str
    warnings: list
    outputs: list  # the dtype, shape and elements of each, with None for what is not known


class Expression(str):
    """A dim that C++ computed from names."""


def _token(item):
    if isinstance(item, str | dims.Symbol):
        return "s" + str(item).encode().hex()
    if isinstance(item, float | np.floating):
        return f"f{float(item)!r}"
    return "?" if item is None or item is UNKNOWN else f"i{int(item)}"


def _tokens(items):
    return " ".join([str(len(items)), *map(_token, items)])


def _tensor(tensor):
    if tensor is None:
        return "absent"
    if tensor.shape is None:
        return f"unranked {_token(tensor.dtype or '')}"
    return f"ranked {_token(tensor.dtype or '')} {_tokens(tensor.shape)} {_tokens(tensor.value or ())}"


def _attribute(value):
    if isinstance(value, Tensor):
        return f"tensor {_tensor(value)}"
    return f"list {_tokens(value)}" if isinstance(value, list) else f"one {_token(value)}"


def _line(node):
    called = node.called or (node.rule.sheet.domain, node.rule.op)
    attributes = [f"{_token(name)} {_attribute(value)}" for name, value in node.attributes.items()]
    inputs, outputs = list(map(_tensor, node.inputs)), list(map(int, node.outputs))
    words = [*map(_token, called), node.rule.opset, len(inputs), *inputs, len(attributes), *attributes]
    return " ".join(map(str, [*words, len(outputs), *outputs]))


def _decoded(item):
    if isinstance(item, list):
        return [_decoded(part) for part in item[:-1]]
    if item is None or item[0] == "?":
        return None
    if item[0] in "if":
        return (int if item[0] == "i" else float)(item[1:])
    return (Expression if item[0] == "e" else str)(bytes.fromhex(item[1:]).decode())


def build(folder, *arguments):
    """Compiles a program, whose headers are in `folder`."""
    if not shutil.which("g++"):
        pytest.skip("needs g++")
    command = ["g++", *FLAGS, "-I", folder, *arguments, "-o", folder / "program"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, ""), done.stderr[:4000]
    return folder / "program"


def in_cpp(program, nodes):
    done = subprocess.run([program], input="\n".join(map(_line, nodes)), capture_output=True, text=True)
    lines = done.stdout.splitlines()
    assert (done.returncode, done.stderr, len(lines)) == (0, "", len(nodes)), _line(nodes[len(lines) - 1])
    return [Answer(*_decoded(json.loads(line))) for line in lines]


def in_python(node):
    facts = Facts()

    def plain(item):
        if isinstance(item, dims.Expr):
            is_fresh = not facts.fresh_names.isdisjoint(dims.symbols(item))
            return None if is_fresh else (str if isinstance(item, dims.Symbol) else Expression)(dims.text(item))
        return float(item) if isinstance(item, np.floating) else item if isinstance(item, int | str) else None

    try:
        applied = node.rule.apply(node.inputs, node.attributes, node.outputs, facts)
    except OpsheetError as error:
        return Answer(error.diagnostics[0].code, error.diagnostics[0].message, [], [])
    outputs = []
    for tensor in applied.outputs:
        shape = None if tensor.shape is None else list(map(plain, tensor.shape))
        elements = list(map(plain, tensor.value or ()))
        outputs.append([tensor.dtype or "", shape, elements if any(e is not None for e in elements) else []])
    return Answer("", "", [item.message.splitlines()[0] for item in applied.warnings], outputs)


def differs(ours, theirs):
    """How C++ differs from Python on a node without names, if it does."""
    if (ours.code, ours.error) != (theirs.code, theirs.error):
        return f"C++ says {ours.code} {ours.error!r}, and Python {theirs.code} {theirs.error!r}"
    if not ours.code and sorted(ours.warnings) != sorted(theirs.warnings):
        return f"C++ warns of {ours.warnings}, and Python of {theirs.warnings}"
    if _no_nan(ours.outputs) != _no_nan(theirs.outputs):
        return f"C++ gives {ours.outputs}, and Python {theirs.outputs}"
    return None


def _no_nan(item):
    return list(map(_no_nan, item)) if isinstance(item, list) else "nan" if item != item else item


def misleads(named, concrete, sizes):
    """How an answer with names, or with less known, goes against the answer for the numbers behind them."""
    if concrete.code:
        return None
    if named.code:
        return f"a sound node is refused: {named.error}"
    for (dtype, shape, elements), (true_dtype, true_shape, true_elements) in zip(named.outputs, concrete.outputs):
        if dtype not in ("", true_dtype) or (None not in (shape, true_shape) and len(shape) != len(true_shape)):
            return f"{named.outputs} stands for {concrete.outputs}"
        pairs = [*zip(shape or (), true_shape or ()), *zip(elements, true_elements * (dtype != "string"))]
        for item, truth in pairs:
            if isinstance(item, str):
                scope = {"__builtins__": {}, "min": min, "max": max, "dim": sizes.get, **sizes}
                item = eval(item, scope) if isinstance(item, Expression) else sizes[item]
            if None not in (item, truth) and item != truth and not math.isnan(item):
                return f"{named.outputs} at {sizes} stands for {concrete.outputs}"
    return None


def with_names(node, chance, blur=0.0):
    """The node with names for its sizes, and their numbers. `blur` is the share of facts that become unknown."""
    sizes, share, by_value = {}, chance.choice([0.5, 1]), chance.random() < 0.5

    def name(size):
        if type(size) is not int or not 0 <= size < 2**31 - 1 or chance.random() > share:
            return size
        key = f"n{size}" if by_value else chance.choice(["d{}", "d{}", 'a "{}"']).format(len(sizes))
        sizes[key] = size
        return None if chance.random() < blur else dims.symbol(key)

    def named(tensor):
        if chance.random() < blur:
            return Tensor(chance.choice([tensor.dtype, None]))
        if tensor.value and len(tensor.shape) <= 1 and chance.random() < 0.8:
            counts = tensor.dtype == "int64" and chance.random() < 0.3
            return replace(tensor, value=tuple(map(name, tensor.value))) if counts else tensor
        return Tensor(tensor.dtype, tuple(map(name, tensor.shape)))

    return replace(node, inputs=[tensor and named(tensor) for tensor in node.inputs]), sizes


CHANGES = (mutate._rank, mutate._elements, mutate._dtype, mutate._attribute, mutate._outputs, None, None)
ALL_CHANGES = (*CHANGES, mutate._size, mutate._lengths, mutate._presence)


def draw(rule, seed, changes, kinds=CHANGES):
    """Nodes from the sheet's examples and patterns, and near them. Many are at fault."""
    chance = random.Random(f"{seed} {rule.op}")
    examples = [each for each in rule.sheet.examples if each.op in (None, rule.op)]
    cases = [generate.from_example(each, rule, chance) for each in examples] + [generate.from_patterns(rule, chance)]
    cases = [case for case in cases if case and is_small(case.inputs)]
    for case in chance.choices(cases, k=changes) if cases else ():
        change = chance.choice(kinds)
        cases.append(change(case, chance) if change else mutate.resized(case, chance)[0])
    return [
        Node(rule, case.known, dict(case.attributes), case.outputs)
        for case in cases
        if case and case.outputs and is_small(case.inputs)
        if not any(isinstance(value, Container) for value in (*case.inputs, *case.attributes.values()))
    ]


def faults_of(program, nodes, chance):
    """Where C++ differs from Python on the nodes, or misleads once they have names; and Python's answers."""
    expected = list(map(in_python, nodes))
    found = [(node, differs(*pair)) for node, *pair in zip(nodes, in_cpp(program, nodes), expected)]
    sound = [(node, answer) for node, answer in zip(nodes, expected) if not answer.code]
    for blur in (0, 0.2):
        named = [with_names(node, chance, blur) for node, _ in sound]
        answers = in_cpp(program, [node for node, _ in named])
        found += [(n, misleads(ours, truth, sizes)) for (n, sizes), ours, (_, truth) in zip(named, answers, sound)]
    return [f"{n.rule.op} at {n.rule.opset} {n.inputs} {n.attributes}: {why}" for n, why in found if why], expected


def rules_of(sheets, oldest=False):
    registry = Registry([Catalog(sheets)])
    for sheet in sheets:
        for op in sheet.ops:
            yield registry.find(sheet.domain, op, first_opset(sheet, op) if oldest else registry.last_opset(sheet, op))
