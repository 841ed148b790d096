"""Makes sheets known to other tools. Each host has a module here, which is imported when it is asked for."""

from __future__ import annotations

import importlib
import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import metadata
from types import ModuleType
from typing import TYPE_CHECKING, Self

from ...registry.diagnostics import fault, suggestion
from ...registry.lookup.registry import Registry
from ..arguments import names_argument
from ..kernels.given import read_kernels
from .common import Host, Op, ops_of
from .private_calls import changed_host, check_private

if TYPE_CHECKING:
    import openvino


@dataclass(frozen=True, slots=True)
class _Need:
    """The package of a host, and the oldest version that has the interface we use."""

    module: str
    package: str
    oldest: tuple[int, ...]


_HOSTS = {
    "onnx": _Need("onnx", "onnx", (1, 23)),
    "onnxruntime": _Need("onnxruntime", "onnxruntime", (1, 24)),
    "openvino": _Need("openvino", "openvino", (2025, 4)),
    "tvm": _Need("tvm", "apache-tvm", (0, 27)),
    "torch": _Need("torch", "torch", (2, 10)),
    "onnx-shape-inference": _Need("onnx_shape_inference", "onnx-shape-inference", (0, 2)),
}
_LOCK = threading.RLock()


class Registration:
    """`registered` and `skipped` name ops as `domain:Op`. As a context manager, it is undone at the end."""

    def __init__(self, host: Host) -> None:
        self.registered: list[str] = []
        self.skipped: dict[str, str] = {}  # with the reason
        self._host = host
        self._ops: list[Op] = []

    def _add(self, op: Op) -> None:
        if reason := self._host.refusal(op):
            if op.key in op.kernels.by_op:
                cause = f"there is a kernel for {op}, which can't be registered: {reason}"
                raise fault("bad-kernel", cause, help="Leave it out of `kernels`.", qualified_op=str(op))
            self.skipped[str(op)] = reason
            return
        self._host.push(op)
        self._ops.append(op)
        self.registered.append(str(op))

    def undo(self) -> None:
        """Takes the ops out again, and puts back those of an earlier registration that they replaced."""
        with _LOCK:
            while self._ops:
                self._host.remove(self._ops.pop())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.undo()

    def __repr__(self) -> str:
        return f"Registration(registered={self.registered}, skipped={list(self.skipped)})"


def register(
    registry: Registry,
    host: str,
    domains: Sequence[str] = (),
    core: openvino.Core | None = None,
    kernels: object = None,
    options: object = None,
) -> Registration:
    """Tells `host` of the user's ops, and of the built-in ones of `domains`."""
    _check_name(host)
    if core is not None and host != "openvino":
        raise fault("bad-argument", f"`core` is an openvino.Core, and the host `{host}` takes none", host=host)
    if options is not None and host != "onnxruntime":
        cause = f"`options` is an onnxruntime.SessionOptions, and the host `{host}` takes none"
        raise fault("bad-argument", cause, host=host)
    if kernels is not None and host == "onnx-shape-inference":
        raise fault("bad-argument", f"the host `{host}` runs nothing, so it takes no `kernels`", host=host)
    ops = ops_of(registry, names_argument(domains, "domains"), read_kernels(kernels, registry))
    _check_installed(host, _HOSTS[host])
    module = _our_module(_HOSTS[host])
    with _LOCK:
        handle = Registration(_host_of(module, host, core or options))
        check_private(handle._host.private_calls)
        try:
            for op in ops:
                handle._add(op)
        except BaseException:  # Nothing is left half registered.
            handle.undo()
            raise
    return handle


def _our_module(need: _Need) -> ModuleType:
    """The host itself can be imported by now, so what fails is a name that our module takes from it."""
    try:
        return importlib.import_module(f"{__name__}.in_{need.module}")
    except (ImportError, AttributeError) as error:
        raise changed_host(need.module, str(error)) from error


def _host_of(module: ModuleType, name: str, target: object) -> Host:
    """Two hosts keep their ops in an object of the caller's."""
    if name in ("openvino", "onnxruntime"):
        return module.host(target)
    return module.HOST


def _check_name(host: object) -> None:
    if isinstance(host, str) and host in _HOSTS:
        return
    name = str(host)
    help = suggestion(name, _HOSTS)
    if name.lower() == "ort":
        help = suggestion("onnxruntime", _HOSTS)
    raise fault("bad-argument", f"there is no host `{name}`", help=help, host=name)


def _check_installed(host: str, need: _Need) -> None:
    target = f"'opsheet[{host}]'"
    if host == "onnx":  # It is no extra.
        target = "onnx"
    try:
        module = importlib.import_module(need.module)
    except (ImportError, OSError) as error:
        cause = f"the host `{host}` can't be imported: {error}"
        raise fault("missing-host", cause, help=f"Run: pip install {target}", host=host) from error
    version = str(getattr(module, "__version__", None) or metadata.version(need.package))
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < need.oldest:
        oldest = ".".join(map(str, need.oldest))
        cause = f"{need.package} {version} is too old: {oldest} or later is needed"
        help = f"Run: pip install -U {target}"
        raise fault("missing-host", cause, help=help, host=host, version=version, oldest=oldest)
