"""What to write in place of things that people bring from Python, C and torch."""

from __future__ import annotations

import re

from ..diagnostics import Fix, advice

_HINTS = {
    r"\.\.\.": "For any number of dims, write a starred name: T[*batch, n].",
    r"&&|\|\||!(?!=)|[&~]": "Write `and`, `or` and `not`.",
    r"\^": "A power is written `**`.",
    r"(?<![=!<>(,\w])\s*=(?!=)|^\w+=(?!=)": "A comparison is written `==`.",
    r"\b(math|np|numpy|torch|sympy)\.": "Functions have no prefix: `floor(…)`.",
    r"\.size\(": "A dim is `x.shape[1]`, or a name in the input's pattern.",
    r"\.\w+\(": "Tensors have no methods. In a body, call an ONNX op: `Reshape(x, …)`.",
    r"\?": "For a size that depends on the data, write `fresh()`.",
    r"\[[^\]]*:[^\]]*,|,\s*:": "A list has one axis. Only a body can cut a tensor.",
    r"@": "Only a body can multiply tensors.",
}
_RESPELLINGS = {
    r" *&&? *": " and ",
    r" *\|\| *": " or ",
    r"!(?!=) *": "not ",
    r"\^": "**",
    r"(?<= )=(?= )": "==",
    r"\b(math|np|numpy|torch|sympy)\.": "",
}


def formula_hint(text: str) -> str:
    """Help for a formula that can't be read, or nothing."""
    for pattern, hint in _HINTS.items():
        if re.search(pattern, text[:300]):
            return advice(hint, *_respelt(text.strip()))
    return ""


def _respelt(text: str) -> list[Fix]:
    """None for a formula with quotes, between which these signs are only text."""
    better = text
    for pattern, spelling in _RESPELLINGS.items():
        better = re.sub(pattern, spelling, better)
    if better == text or "'" in text or '"' in text:
        return []
    return [Fix(text, better)]
