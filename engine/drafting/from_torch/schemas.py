"""The ops that importing a module adds to torch, with their schemas in a sheet's words."""

from __future__ import annotations

import inspect
import keyword
import traceback
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from enum import EnumMeta
from itertools import islice
from types import CodeType, FunctionType
from unittest import mock

import torch
from torch._library import custom_ops, simple_registry
from torch._ops import OpOverload

from ....registry.language.scope import CONSTANTS
from ...hosts.torch_existing import KEYS_THAT_RUN, KEYS_THAT_TRACE, has_any, spelt_type
from ...hosts.torch_values import DTYPES
from ...verify.user_module import imported
from .records import Argument, Op, Result, Setting

_TYPES = {"Tensor": "tensor", "Tensor[]": "tensors", "str": "string", "str[]": "strings", "ScalarType": "dtype"}
_TYPES |= {"int": "int", "int[]": "ints", "float": "float", "float[]": "floats", "Scalar": "float", "bool": "bool"}
_MOST_CONSTANTS = 400


def ops_of(module: str) -> list[Op]:
    """Of an op with several overloads, the plain one, or else the first."""
    before, owners = set(torch._C._dispatch_get_all_op_names()), {}
    define = torch.library.Library.define

    def noting_owner(library: torch.library.Library, *arguments: object, **keywords: object) -> str:
        name: str = define(library, *arguments, **keywords)
        frames = (frame for frame, _ in traceback.walk_stack(None) if frame.f_code.co_name == "<module>")
        owners[f"{library.ns}::{name}"] = next(frames).f_globals.get("__name__", "")
        return name

    with mock.patch.object(torch.library.Library, "define", noting_owner):
        imported(module)
    found: dict[str, OpOverload] = {}
    for name in sorted(set(torch._C._dispatch_get_all_op_names()) - before):
        owner = owners.get(name, "")
        if owner == module or not owner.startswith("torch."):  # torch defines some ops as its own modules are imported.
            found.setdefault(name.partition(".")[0], torch._library.utils.lookup_op(name))
    return list(map(_op, found.values()))


def overload_of(op: Op) -> OpOverload:
    return getattr(getattr(getattr(torch.ops, op.domain), op.op), op.overload)


def fake_function(overload: OpOverload) -> Callable[..., object] | None:
    """The fake kernel, if it was given with `register_fake`."""
    if definition := custom_ops._maybe_get_opdef(overload):
        return definition._abstract_fn
    if kernel := simple_registry.singleton.find(overload.name()).fake_impl.kernel:
        return kernel.func
    return None


def _op(overload: OpOverload) -> Op:
    schema = overload._schema
    op = Op(overload.namespace, schema.name.partition("::")[2], schema.overload_name or "default", str(schema))
    if obstacle := _obstacle(schema):
        return replace(op, obstacle=obstacle)
    taken = {"node", "_", *CONSTANTS}
    arguments = [_argument(each, _new_name(each.name, taken)) for each in schema.arguments]
    fake, definition = fake_function(overload), custom_ops._maybe_get_opdef(overload)
    kernel = definition and definition._init_fn
    constants = list(islice(_constants([fake, kernel], set()), _MOST_CONSTANTS))
    return replace(
        op,
        inputs=tuple(each for each in arguments if each.type.startswith("tensor")),
        attributes=tuple(each for each in arguments if not each.type.startswith("tensor")),
        results=tuple(_results(schema, arguments, taken)),
        doc=" ".join(((kernel and inspect.getdoc(kernel)) or "").split("\n\n")[0].split()),
        has_fake=bool(fake or (not definition and has_any(overload, KEYS_THAT_TRACE))),
        has_cpu=has_any(overload, KEYS_THAT_RUN),
        numbers=tuple(dict.fromkeys(each for each in constants if not isinstance(each, str))),
        words=tuple(dict.fromkeys(each for each in constants if isinstance(each, str))),
    )


def _obstacle(schema: torch.FunctionSchema) -> str:
    for each in schema.arguments:
        if spelt_type(each) not in _TYPES:
            return f"`{each.name}` is a {each.real_type}, which no node can have"
    if not all(spelt_type(each) in ("Tensor", "Tensor[]") for each in schema.returns):
        return "it returns something other than tensors"
    if not schema.returns and not schema.is_mutable:
        return "it has no output"
    return ""


def _new_name(name: str, taken: set[str]) -> str:
    while name in taken or keyword.iskeyword(name):
        name += "_"
    taken.add(name)
    return name


def _argument(argument: torch.Argument, name: str) -> Argument:
    kind = _TYPES[spelt_type(argument)]
    default: Setting = argument.default_value
    if isinstance(default, list):
        default = tuple(default)
    elif default is not None and kind == "dtype":  # A schema has torch's number for it.
        default = DTYPES.get(torch.ops.aten.empty([0], dtype=default).dtype)
    elif isinstance(default, int) and kind == "float":
        default = float(default)
    is_updated = argument.alias_info is not None and argument.alias_info.is_write
    return Argument(name, argument.name, kind, isinstance(argument.type, torch.OptionalType), default, is_updated)


def _results(schema: torch.FunctionSchema, arguments: list[Argument], taken: set[str]) -> Iterator[Result]:
    """What the op returns, and then each argument that it changes without returning it."""
    updated = [(ours, theirs) for ours, theirs in zip(arguments, schema.arguments) if ours.is_updated]
    returned = []
    for index, each in enumerate(schema.returns):
        name = each.name or "y"
        if not each.name and len(schema.returns) > 1:
            name = f"y{index}"
        aliases = each.alias_info.before_set if each.alias_info else set()
        same = next((ours.name for ours, theirs in updated if aliases & theirs.alias_info.before_set), None)
        returned.append(same)
        is_optional = isinstance(each.type, torch.OptionalType)
        yield Result(_new_name(name, taken), spelt_type(each) == "Tensor[]", is_optional, same)
    for ours, _ in updated:
        if ours.name not in returned:
            yield Result(_new_name(f"new_{ours.name}", taken), ours.type == "tensors", ours.is_optional, ours.name)


def _constants(value: object, seen: set[int]) -> Iterator[int | float | str]:
    """Those in a function's code, and in the tables and functions that it names. torch's own code is passed over."""
    if type(value) in (int, float) or (isinstance(value, str) and 0 < len(value) < 24 and " " not in value):
        assert isinstance(value, int | float | str)
        yield value
    if id(value) in seen:
        return
    seen.add(id(value))
    parts: list[object] = []
    if isinstance(value, FunctionType):
        parts = [getattr(value, "__wrapped__", None), *inspect.getclosurevars(value).nonlocals.values()]
        if not (value.__module__ or "").startswith("torch."):
            parts += [value.__code__, *map(value.__globals__.get, value.__code__.co_names)]
    elif isinstance(value, CodeType):
        parts = list(value.co_consts)
    elif isinstance(value, EnumMeta):
        parts = list(value.__members__)
    elif isinstance(value, Mapping):
        parts = list(value.items())
    elif isinstance(value, list | tuple):
        parts = list(value)
    elif isinstance(value, set | frozenset):
        parts = sorted(value, key=repr)
    for part in parts:
        yield from _constants(part, seen)
