"""Random graphs give the same outputs once they are folded, at every legal size that is tried."""

import os
import random
from functools import cache

import numpy as np
import onnx
import pytest
from random_graphs import Builder, run
from support import session, texts, value_of

import opsheet

SEEDS = range(int(os.environ.get("OPSHEET_TEST_SEEDS", "5")))


def random_model(chance):
    """With only some of its tensors as outputs, so that the others may go."""
    builder = Builder(chance)
    for _ in range(chance.randint(2, 7)):
        builder.grow()
    proto = builder.model()
    kept = [info.name for info in proto.graph.output if chance.random() < (0.7 if info.name in builder.ranks else 0.1)]
    del proto.graph.output[:]
    proto.graph.output.extend(onnx.ValueInfoProto(name=name) for name in kept)
    return proto


def is_legal(result, sizes):
    """What is assumed of a size that data decides is left out, since `fold` does not rely on it."""
    return all(value_of(text, sizes) for text in texts(result.assumptions) if "size_" not in text)


def compare(proto, chance):
    """The number of runs that were compared."""
    result, folded, runs = opsheet.infer(proto), opsheet.fold(proto), 0
    assert opsheet.fold(folded) == folded, onnx.printer.to_text(proto)
    before, after = session(proto), cache(lambda: session(folded))  # With no legal size, it need not load.
    for _ in range(16):
        sizes = {name: chance.choice([0, 1, 1, 2, 3, 4, 5, 6, 9]) for name in "NHW"}
        if not is_legal(result, sizes) or run(before, proto, sizes) is None:
            continue
        runners = [after()]
        if not runs:
            runners.append(session(opsheet.fold(proto, dims=sizes)))
        feeds = {}
        for info in proto.graph.input:
            shape = [sizes.get(dim.dim_param, dim.dim_value) for dim in info.type.tensor_type.shape.dim]
            feeds[info.name] = np.arange(np.prod(shape), dtype=np.float32).reshape(shape) % 7
        story = f"{onnx.printer.to_text(proto)}\n{onnx.printer.to_text(folded)}\n{sizes}"
        for runner in runners:
            for expected, actual in zip(before.run(None, feeds), runner.run(None, feeds), strict=True):
                np.testing.assert_array_equal(actual, expected, story, strict=True)
        runs += 1
    return runs


@pytest.mark.parametrize("seed", SEEDS)
def test_a_folded_graph_gives_the_same_outputs_and_folds_no_further(seed):
    chance = random.Random(seed)
    models = [random_model(chance) for _ in range(12)]
    assert sum(compare(proto, chance) for proto in models if proto.graph.output) > 10
