"""The functions and classes that `opsheet` exports."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, TypeAlias

import onnx

from opsheet.engine.inference.result import Inference
from opsheet.engine.sizes import illegal
from opsheet.engine.sizes.legal import LegalSizes
from opsheet.registry.diagnostics import Diagnostic, OpsheetError, fault
from opsheet.registry.language.values import Value
from opsheet.registry.lookup.registry import Registry
from opsheet.registry.lookup.registry import load as load_registry
from opsheet.registry.symbolic.facts import Fact

if TYPE_CHECKING:  # These modules are imported by the functions that need them, so that `infer` does not wait.
    from opsheet.engine.hosts import Registration
    from opsheet.engine.placement.report import Report

__all__ = ["Diagnostic", "OpsheetError", "Registry", "Result", "check", "fold", "infer", "load", "lower", "register"]

PathLike: TypeAlias = str | os.PathLike[str]
ModelLike: TypeAlias = PathLike | onnx.ModelProto


class Result(Mapping[str, Value]):
    """What `infer` found. `result[name]` has the `dtype` and `shape` of a tensor; each is None where it is unknown."""

    def __init__(self, found: Inference) -> None:
        self._found = found

    def __getitem__(self, name: str) -> Value:
        return self._found[name]

    def __contains__(self, name: object) -> bool:
        return name in self._found

    def __iter__(self) -> Iterator[str]:
        return iter(self._found)

    def __len__(self) -> int:
        return len(self._found)

    @property
    def constraints(self) -> list[Fact]:
        """The model can't run unless these hold. `str()` of each is a Python expression, and `.node` its source."""
        return self._found.constraints

    @property
    def assumptions(self) -> list[Fact]:
        """The dims are right where these hold."""
        return self._found.assumptions

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return self._found.diagnostics

    def allows(self, sizes: Mapping[str, int]) -> bool:
        """Whether the constraints and the assumptions hold for these sizes, with some choice of the others."""
        return LegalSizes(self._found).allows(sizes)

    def to_model(self) -> onnx.ModelProto:
        """A new model, with `value_info` filled in."""
        return self._found.to_model()


def load(*paths: PathLike | Sequence[PathLike]) -> Registry:
    """The built-in sheets, plus those in these files and folders. Raises OpsheetError with all their faults."""
    listed: list[PathLike] = []
    for given in paths:
        group: Sequence[object] = [given]
        if isinstance(given, list | tuple):
            group = given
        for path in group:
            if not isinstance(path, str | os.PathLike):
                raise fault("bad-argument", "`load` takes paths of sheets, or of folders of sheets")
            listed.append(path)
    registry = load_registry(listed)
    for item in registry.diagnostics:
        if item.code == "sorted-keys":  # The shapes may be wrong with no other sign, so a program must hear of it.
            warnings.warn(str(item), stacklevel=2)
    return registry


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
    return Result(illegal.infer(model, _or_builtin(registry), dims, inputs, strict))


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
