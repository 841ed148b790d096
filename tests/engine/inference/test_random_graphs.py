"""Random small graphs over symbolic sizes, against ONNX Runtime at several sizes."""

import os
import random
import re

import numpy as np
import onnx
import pytest
from random_graphs import Builder, run
from support import session, shape, texts, value_of

import opsheet

SEEDS = range(int(os.environ.get("OPSHEET_TEST_SEEDS", "8")))
FRESH_NAME = re.compile(r"size_\d+")


def compare(proto, chance):
    """The numbers of runs and of dims that were compared."""
    result, runs, compared = opsheet.infer(proto), 0, 0
    runner = session(proto)
    for _ in range(12):
        sizes = {name: chance.choice([0, 1, 1, 2, 3, 4, 5, 6, 9]) for name in "NHW"}
        if (arrays := run(runner, proto, sizes)) is None:
            continue
        shapes = {name: shape(result, name) for name in arrays}
        for name, listed in shapes.items():  # a fresh name has the size at which it first stands alone
            for size, actual in zip(listed, arrays[name].shape):
                if isinstance(size, str) and size.isidentifier():
                    sizes.setdefault(size, actual)
        story = (onnx.printer.to_text(proto), sizes)
        try:
            if not all(value_of(text, sizes) for text in texts(result.assumptions)):
                continue
            assert [text for text in texts(result.constraints) if not value_of(text, sizes)] == [], story
            for name, listed in shapes.items():
                assert [value_of(str(size), sizes) for size in listed] == list(arrays[name].shape), (
                    name,
                    listed,
                    *story,
                )
                compared += len(listed)
        except NameError as error:
            if not FRESH_NAME.fullmatch(error.name):  # Only a fresh name that never stands alone has no number.
                raise
            continue
        runs += 1
    return runs, compared


@pytest.mark.parametrize("seed", SEEDS)
def test_every_dim_and_constraint_holds_in_onnx_runtime(seed):
    chance, totals = random.Random(seed), np.zeros(2, int)
    for _ in range(12):
        builder = Builder(chance)
        for _ in range(chance.randint(2, 5)):
            builder.grow()
        if builder.nodes:
            totals += compare(builder.model(), chance)
    assert totals[0] > 15 and totals[1] > 200
