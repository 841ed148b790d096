"""Synthetic models whose nodes all differ, so that no remembered result helps. Each takes the number of its parts."""

from __future__ import annotations

from collections.abc import Iterable

import onnx


def _model(inputs: Iterable[str], lines: Iterable[str], output: str) -> onnx.ModelProto:
    head = f'<ir_version: 10, opset_import: ["" : 18]> graph ({", ".join(inputs)}) => (float[] {output})'
    return onnx.parser.parse_model(f"{head} {{ {' '.join(lines)} }}")


def pools(count: int) -> onnx.ModelProto:
    inputs = [f"float[1, 4, length{k}] x{k}" for k in range(count)]
    return _model(inputs, [f"y{k} = AveragePool<kernel_shape = [5], strides = [3]>(x{k})" for k in range(count)], "y0")


def joined_inputs(count: int) -> onnx.ModelProto:
    """As a recommender's features: each batch has no name, and all must be equal."""
    names = [f"feature{k}" for k in range(count)]
    return _model([f"float[?, 8] {name}" for name in names], [f"y = Concat<axis = 1>({', '.join(names)})"], "y")


def attention_layers(count: int) -> onnx.ModelProto:
    inputs = ["float[batch, new, 16] x", "float[batch, 1, total] mask"]
    inputs += [f"float[?, ?, 16] past{k}" for k in range(count)]
    lines = [
        f"""keys{k} = Concat<axis = 1>(past{k}, x)  scores{k} = Einsum<equation = "bnd,btd->bnt">(x, keys{k})
            masked{k} = Add(scores{k}, mask)  y{k} = MatMul(masked{k}, keys{k})"""
        for k in range(count)
    ]
    return _model(inputs, lines, "y0")


def branches(count: int) -> onnx.ModelProto:
    lines = [
        f"""found{k} = Unique(x{k})
            x{k + 1} = If(flag) <then_branch = yes () => (float[] a{k}) {{ a{k} = Abs(found{k}) }},
                                 else_branch = no () => (float[] b{k}) {{ b{k} = Exp(found{k}) }}>"""
        for k in range(count)
    ]
    return _model(["float[n] x0", "bool flag"], lines, f"x{count}")


def _loop(k: int, start: str, lines: str) -> str:
    """Its state is `state{k}`, and the lines make `next{k}`."""
    return f"""end{k} = Loop(turns, "", {start}) <body = body (int64 i{k}, bool go{k}, float[] state{k})
               => (bool on{k}, float[] next{k}) {{ on{k} = Identity(go{k})  {lines} }}>"""


def loops_in_a_row(count: int) -> onnx.ModelProto:
    lines = [_loop(k, f"end{k - 1}" if k else "x", f"next{k} = Concat<axis = 0>(state{k}, x)") for k in range(count)]
    return _model(["float[n, 2] x", "int64 turns"], lines, f"end{count - 1}")


def nested_loops(count: int) -> onnx.ModelProto:
    text = f"end{count} = Relu(state{count - 1})"
    for k in reversed(range(count)):
        text = _loop(k, f"state{k - 1}" if k else "x", f"{text}  next{k} = Concat<axis = 0>(end{k + 1}, x)")
    return _model(["float[n, 2] x", "int64 turns"], [text], "end0")


# With a number of parts that takes about a tenth of a second.
CASES = [
    ("pools, each over a size of its own", pools, 200),
    ("inputs whose batches must be equal", joined_inputs, 300),
    ("attention layers with caches of unnamed sizes", attention_layers, 50),
    ("`If`s, each on a size that data decides", branches, 200),
    ("loops in a row, each growing its state", loops_in_a_row, 50),
]
