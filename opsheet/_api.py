"""The functions and classes that `opsheet` exports."""

from __future__ import annotations

import json
import os
import re
import textwrap
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import onnx

from opsheet._result import Question, Result
from opsheet.engine.sizes import illegal
from opsheet.registry.diagnostics import Diagnostic, OpsheetError, Place, fault
from opsheet.registry.loading.catalog import InMemory
from opsheet.registry.lookup.registry import Registry
from opsheet.registry.lookup.registry import load as load_registry

if TYPE_CHECKING:  # These modules are imported by the functions that need them, so that `infer` does not wait.
    import onnx_ir

    from opsheet.engine.hosts import Registration
    from opsheet.engine.placement.report import Report

__all__ = ["Diagnostic", "OpsheetError", "Registry", "Result", "check", "fold", "infer", "load", "lower", "register"]

PathLike: TypeAlias = str | os.PathLike[str]
ModelLike: TypeAlias = "PathLike | onnx.ModelProto | onnx_ir.Model"
SheetsLike: TypeAlias = PathLike | Mapping[str, object]


def load(*paths: SheetsLike | Sequence[SheetsLike]) -> Registry:
    """The built-in sheets, plus these. Raises OpsheetError with all their faults.

    Each is a file, a folder, the text of a file, or one document as a mapping.
    """
    listed: list[object] = []
    for given in paths:
        listed += given if isinstance(given, list | tuple) else [given]
    registry = load_registry([_source(each, number) for number, each in enumerate(listed, 1)])
    for item in registry.diagnostics:
        if item.code == "sorted-keys":  # The shapes may be wrong with no other sign, so a program must hear of it.
            warnings.warn(str(item), stacklevel=2)
    return registry


def _source(given: object, number: int) -> PathLike | InMemory:
    """Diagnostics call what is no file by its number among the arguments."""
    if isinstance(given, str) and re.search(r"\n|^\s*\{", given) and not os.path.exists(given):
        return InMemory(f"<text {number}>", textwrap.dedent(given.removeprefix("\ufeff")))
    if isinstance(given, str | os.PathLike):
        return given
    if not isinstance(given, Mapping):
        kind = type(given).__name__
        raise fault("bad-argument", f"`load` takes paths, the text of sheets, or mappings, not {kind}", type=kind)
    try:
        return InMemory(f"<mapping {number}>", json.dumps(given, indent=2, ensure_ascii=False, default=_as_json))
    except (TypeError, ValueError) as error:
        raise fault("bad-argument", f"this mapping is no sheet: {error}", Place(f"<mapping {number}>")) from None


def _as_json(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise TypeError(f"it holds a {type(value).__name__}")


def _or_builtin(registry: Registry | None) -> Registry:
    if registry is not None and not isinstance(registry, Registry):
        given = type(registry).__name__
        raise fault("bad-argument", f"`registry` is a {given}", help="Make one with opsheet.load(path).", type=given)
    return registry or load()


def infer(
    model: ModelLike,
    registry: Registry | None = None,
    *,
    dims: Mapping[str, int | str] | None = None,
    inputs: Mapping[str, Sequence[int | str]] | None = None,
    strict: bool = False,
) -> Result:
    """The type of every tensor. The model is left unchanged.

    `dims` sets named sizes, and `inputs` whole shapes, to ints or formulas. A fault in a node is a diagnostic. With
    `strict`, it raises OpsheetError, as does an op with no sheet.
    """
    registry = _or_builtin(registry)
    found = illegal.infer(model, registry, dims, inputs, strict)
    shapes = {name: list(shape) for name, shape in (inputs or {}).items()}
    return Result(Question(found.walker.model, registry, dict(dims or {}), shapes), found)


def check(
    model: ModelLike,
    registry: Registry | None = None,
    cores: Sequence[str] = (),
    *,
    will_quantize: bool = False,
    dims: Mapping[str, int | str] | None = None,
    inputs: Mapping[str, Sequence[int | str]] | None = None,
) -> Report:
    """Places each node on the first of `cores` that takes it. The report has `placement` and `diagnostics`."""
    from opsheet.engine.placement import place

    return place.check(model, _or_builtin(registry), cores, will_quantize=will_quantize, dims=dims, inputs=inputs)


def lower(
    model: ModelLike,
    registry: Registry | None = None,
    *,
    inline_functions: bool = False,
    only: str | Sequence[str] | None = None,
    keep: str | Sequence[str] | None = None,
    opset: int | None = None,
) -> onnx.ModelProto:
    """A new model, in which each op that has a body is replaced by it; if asked, each call of a function too.

    `only` and `keep` name the domains or ops to lower, and to leave alone. `opset` raises the model's opset first.
    """
    from opsheet.engine.lowering import lower as lowering
    from opsheet.engine.lowering.selection import Selection, read_names

    selection = Selection(read_names("only", only), read_names("keep", keep))
    return lowering.lower(model, _or_builtin(registry), lowering.Options(selection, opset, inline_functions))


def fold(
    model: ModelLike,
    registry: Registry | None = None,
    *,
    dims: Mapping[str, int | str] | None = None,
    inputs: Mapping[str, Sequence[int | str]] | None = None,
) -> onnx.ModelProto:
    """A new model, without the shape arithmetic that can be done ahead. `dims` and `inputs` are as for `infer`.

    It computes what the original does, for every input that meets the constraints and assumptions of `infer`.
    """
    from opsheet.engine.folding import fold as folding

    return folding.fold(model, _or_builtin(registry), dims, inputs)


def register(
    registry: Registry,
    host: str,
    *,
    domains: Sequence[str] = (),
    core: object = None,
    kernels: Mapping[str, Callable[..., object]] | str | os.PathLike[str] | None = None,
    options: object = None,
) -> Registration:
    """Makes the user's sheets, and the built-in ones of `domains`, known to a host. The handle has `undo()`.

    `kernels` has a numpy function for each `domain:Op` that should run by one, or is the path of a library built from
    `export --to native`. `core` is for the host `openvino`, and `options` for `onnxruntime`.
    """
    from opsheet.engine import hosts

    return hosts.register(_or_builtin(registry), host, domains=domains, core=core, kernels=kernels, options=options)
