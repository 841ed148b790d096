"""Domains, opsets, and the schemas that onnx itself has for standard ops. onnx is imported on first use."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from onnx.defs import OpSchema

DEFAULT_DOMAIN = "ai.onnx"
ANY_DOMAIN = "*"
LATEST = 2**31 - 1

# The newest opset of each standard domain that the built-in sheets were written for.
COVERED_OPSETS = {DEFAULT_DOMAIN: 29, "ai.onnx.ml": 5}
STANDARD_DOMAINS = (*COVERED_OPSETS, "ai.onnx.preview", "ai.onnx.preview.training")


def onnx_version() -> tuple[int, ...]:
    """The installed one, such as (1, 18)."""
    import onnx

    return tuple(map(int, onnx.__version__.split(".")[:2]))


def domain_name(domain: str) -> str:
    return domain or DEFAULT_DOMAIN


def onnx_schema(domain: str, op: str, opset: int) -> OpSchema | None:
    """onnx's own schema. One that was registered from Python does not count."""
    if domain not in STANDARD_DOMAINS:
        return None
    from onnx import defs

    try:
        schema = defs.get_schema(op, min(opset, LATEST), "" if domain == DEFAULT_DOMAIN else domain)
    except (defs.SchemaError, TypeError):
        return None
    if not schema.line:
        return None
    return schema


@lru_cache(maxsize=1024)
def history(domain: str, op: str) -> tuple[OpSchema, ...]:
    """All of onnx's schemas for the op, newest first."""
    found, opset = [], LATEST
    while schema := onnx_schema(domain, op, opset):
        found.append(schema)
        opset = schema.since_version - 1
    return tuple(found)


def name_of(member: OpSchema.AttrType | OpSchema.FormalParameterOption) -> str:
    """Such as `INTS` or `Optional`. onnx's type stubs leave this field out."""
    return member.name  # type: ignore[union-attr]


def standard_ops() -> list[str]:
    """The names of the ops of the default domain."""
    from onnx import defs

    return [schema.name for schema in defs.get_all_schemas() if not schema.domain]
