"""Small helpers that many tests share."""

import json
import os
import subprocess
import textwrap
from pathlib import Path

import numpy as np
import onnx

import opsheet
from opsheet import cli
from opsheet.registry.symbolic import dims

ROOT = Path(__file__).parents[2]


def model(text, opset=18, imports=""):
    """A model from ONNX's text syntax, without the header and the graph's name."""
    extra = "".join(f', "{domain}" : 1' for domain in imports.split())
    return onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["" : {opset}{extra}]>\ng {text}')


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
    return path


def commit_all():
    """Commits the current folder, to the branch `main` of a repository that is made if need be."""
    own = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    own |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for words in ("init -q -b main", "add -A", "commit -q --allow-empty -m change"):
        subprocess.run([*git, *words.split()], env=own, check=True, capture_output=True)


def registry(tmp_path, text):
    return opsheet.load(write(tmp_path / "ops" / "sheet.yaml", text))


def shape(result, name):
    """With each symbolic size as its text."""
    found = result[name].shape
    return None if found is None else [size if isinstance(size, int) else dims.text(size) for size in found]


def texts(facts):
    return [str(fact) for fact in facts]


def codes(result):
    return [(item.severity, item.code) for item in result.diagnostics]


def run(capsys, *arguments):
    """The command's exit status, stdout and stderr."""
    status = cli.main([str(argument) for argument in arguments])
    return status, *capsys.readouterr()


def run_json(capsys, *arguments):
    status, out, err = run(capsys, *arguments, "--format", "json")
    assert not err
    return status, json.loads(out)


def value_of(text, sizes):
    """Evaluates a dim or a condition as plain Python, which is what its text promises."""
    names = {"__builtins__": {}, "min": min, "max": max, "dim": sizes.__getitem__}
    return sizes[text] if text in sizes else eval(text, names, dict(sizes))


def session(proto):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    return onnxruntime.InferenceSession(proto.SerializeToString(), options)


def feeds(proto, sizes):
    def array(info):
        tensor = info.type.tensor_type
        dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
        return np.ones([sizes[dim.dim_param] if dim.dim_param else dim.dim_value for dim in tensor.shape.dim], dtype)

    return {info.name: array(info) for info in proto.graph.input}
