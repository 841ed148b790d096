"""The models that are put to a provider, and the rows that its answers become."""

import itertools
import random
from dataclasses import replace

import onnx
import onnxruntime
import pytest

import opsheet
from opsheet.engine.probing import forms
from opsheet.engine.probing.interview import Taken
from opsheet.engine.probing.question import Question
from opsheet.engine.probing.rows import rows
from opsheet.engine.probing.samples import samples

REGISTRY = opsheet.load()


def question(op, opset):
    case = samples(REGISTRY, "ai.onnx", op, opset)[0]
    case = forms.with_dtypes(case, [(choice, choice.options[0]) for choice in forms.choices(case)])
    return Question(case, frozenset(range(1, len(case.inputs))))


@pytest.mark.parametrize("opset", [11, 21])
@pytest.mark.parametrize("op", ["Conv", "Concat", "Where", "Resize"])
def test_each_quantised_form_is_a_model_that_loads(op, opset):
    groups = list(forms.quantised(question(op, opset)))
    assert len(groups) >= 4
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    for group in groups:
        model = group.model()
        onnx.checker.check_model(model, full_check=True)
        onnxruntime.InferenceSession(model.SerializeToString(), options)


def test_the_usual_quantised_conv_is_among_the_rows():
    found = rows([Taken(group, frozenset([1]), 4) for group in forms.quantised(question("Conv", 21))])
    (row,) = (row for row in found if "per_channel" in str(row["B"]) and row["X"]["type"] == "uint8")
    assert row["W"] == {"type": ["int16", "int4", "int8", "uint8"], "quant": "per_channel", "static": True}
    assert (row["B"]["type"], row["Y"], row["require"]) == ("int32", row["X"], ["X.rank <= 4"])


@pytest.mark.parametrize("seed", range(10))
def test_merged_rows_allow_just_the_forms_that_were_taken(seed):
    start, names = question("Cast", 21), ["int8", "bool", "float32", "int64"]
    pairs = random.Random(seed).sample(list(itertools.product(names, names)), 9)
    choices = forms.choices(start.case)
    cases = [forms.with_dtypes(start.case, list(zip(choices, pair))) for pair in pairs]
    found = rows([Taken(replace(start, case=case), frozenset(), None) for case in cases])
    cells = [[[cell] if isinstance(cell, str) else cell for cell in (row["T1"], row["T2"])] for row in found]
    assert {pair for row in cells for pair in itertools.product(*row)} == set(pairs)
    assert len(found) <= len(names)
