"""What to write in place of things that people bring from Python, C and torch."""

from __future__ import annotations

import re

_HINTS = {
    r"\.\.\.": "For any number of dims, write a starred name: T[*batch, n].",
    r"&&|\|\||!(?!=)": "Write `and`, `or` and `not`.",
    r"\^": "A power is written `**`.",
    r"(?<![=!<>(,\w])\s*=(?!=)|^\w+=(?!=)": "A comparison is written `==`.",
    r"\b(math|np|numpy|torch|sympy)\.": "Functions have no prefix: `floor(…)`.",
    r"\.size\(": "A dim is `x.shape[1]`, or a name in the input's pattern.",
    r"\.\w+\(": "Tensors have no methods. In a body, call an ONNX op: `Reshape(x, …)`.",
    r"^(int|round)\(": "Write `floor(…)` or `ceil(…)`.",
    r"\?": "For a size that depends on the data, write `fresh()`.",
    r"\[[^\]]*:[^\]]*,|,\s*:": "A list has one axis. In a body, cut a tensor with `Slice(…)`.",
}

_SECTIONS = {
    "types": "T: [float32, float16]",
    "inputs": "x: T[N, C]",
    "outputs": "y: T[N, C]",
    "attributes": "k: {type: int, default: 2}",
    "let": "half: n // 2",
    "body": "y: Relu(x)",
    "cores": "acme/dsp: {T: [int8]}",
    "ops": "Relu: {T: [int8]}",
    "functions": "half(n): n // 2",
}


def formula_hint(text: str) -> str:
    """A line to end a message with, or nothing."""
    return next((f"\n{hint}" for pattern, hint in _HINTS.items() if re.search(pattern, text[:300])), "")


def section_hint(section: str) -> str:
    return f"\nEach entry of `{section}` is a line such as `{_SECTIONS[section]}`." if section in _SECTIONS else ""
