"""Domains, opsets, and the schemas that onnx itself has for standard ops."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

DEFAULT_DOMAIN = "ai.onnx"

ANY_DOMAIN = "*"


def domain_name(domain: str) -> str:
    return domain or DEFAULT_DOMAIN


# The newest opset of each standard domain that the built-in sheets were written for.
COVERED_OPSETS = {DEFAULT_DOMAIN: 29, "ai.onnx.ml": 5}

STANDARD_DOMAINS = (*COVERED_OPSETS, "ai.onnx.preview", "ai.onnx.preview.training")

LATEST = 2**31 - 1


def onnx_schema(domain: str, op: str, opset: int) -> Any:
    """onnx's own schema. One that was registered from Python does not count."""
    from onnx import defs

    if domain not in STANDARD_DOMAINS:
        return None
    try:
        schema = defs.get_schema(op, min(opset, LATEST), "" if domain == DEFAULT_DOMAIN else domain)
    except (defs.SchemaError, TypeError):
        return None
    return schema if schema.line else None


@lru_cache(maxsize=1024)
def history(domain: str, op: str) -> tuple[Any, ...]:
    """All of onnx's schemas for the op, newest first."""
    found: list[Any] = []
    while schema := onnx_schema(domain, op, found[-1].since_version - 1 if found else LATEST):
        found.append(schema)
    return tuple(found)
