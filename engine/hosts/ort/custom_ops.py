"""`OrtCustomOp`s whose functions are Python callbacks, and the `SessionOptions` that hold them.

Ops can be added to a `SessionOptions` but never taken out, and each domain only once. So the options hold *slots*.
Before a session is made, they are given the ops of its model, and the spare ones a name that no model has.

ONNX Runtime may call into a slot for as long as the process lives, so slots are never freed. No exception may leave a
callback: each becomes a status, which ONNX Runtime raises as its own error.
"""

from __future__ import annotations

import ctypes
import itertools
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from ctypes import CFUNCTYPE, c_int, c_size_t, c_void_p
from dataclasses import dataclass
from functools import cache, partial
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from ....registry.diagnostics import OpsheetError
from ...kernels.runner import BodyLoader, NodeRunner
from ...model.arrays import dtype_of
from ..common import Op, naming
from . import c_api, shim
from .c_api import OrtApi, Pointer
from .model_ops import DtypeSignature, ModelOp

if TYPE_CHECKING:
    import onnxruntime

_OPTIONAL = 1  # of OrtCustomOpInputOutputCharacteristic. The sheet says what a node must have, in better words.
_FUNCTIONS = """CreateKernel GetName GetExecutionProviderType GetInputType GetInputTypeCount GetOutputType
GetOutputTypeCount KernelCompute KernelDestroy GetInputCharacteristic GetOutputCharacteristic GetInputMemoryType
GetVariadicInputMinArity GetVariadicInputHomogeneity GetVariadicOutputMinArity GetVariadicOutputHomogeneity
CreateKernelV2 KernelComputeV2 InferOutputShapeFn GetStartVersion GetEndVersion""".split()  # noqa: SIM905


class _OrtCustomOp(ctypes.Structure):
    _fields_: ClassVar = [("version", ctypes.c_uint32), *((name, c_void_p) for name in _FUNCTIONS)]


@dataclass(frozen=True, slots=True)
class _RunningNode:
    op: Op
    label: str
    runner: NodeRunner


class SessionKernels:
    """What one session runs. It must live as long as the session does."""

    def __init__(self, load_body: BodyLoader) -> None:
        self.load_body = load_body
        self.handles: list[int] = []

    def release(self) -> None:
        for handle in self.handles:
            del _RUNNING[handle]


class _OpSlot:
    def __init__(self) -> None:
        self.struct = _OrtCustomOp(c_api.VERSION, **_bridge().functions)
        # While Python shuts down, it may free this slot before a session, which then reads `KernelDestroy` from it.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self.struct))
        self.address = ctypes.addressof(self.struct)
        self.empty()
        _SLOTS[self.address] = self

    def empty(self) -> None:
        self.name = ctypes.create_string_buffer(f"opsheet spare {self.address}".encode())
        self.signature = DtypeSignature((), (1,))
        self.op: ModelOp | None = None
        self.session: SessionKernels | None = None

    def fill(self, op: ModelOp, signature: DtypeSignature, session: SessionKernels) -> None:
        self.name = ctypes.create_string_buffer(op.op.name.encode())
        self.signature, self.op, self.session = signature, op, session


_SLOTS: dict[Pointer, _OpSlot] = {}
_RUNNING: dict[int, _RunningNode] = {}  # by the handle that stands for ONNX Runtime's pointer to a kernel
_HANDLES = itertools.count(1)


class OptionSlots:
    """The slots of one `SessionOptions`."""

    def __init__(self) -> None:
        self._domains: dict[str, Pointer] = {}
        self._slots: dict[str, list[_OpSlot]] = {}
        self._lock = threading.Lock()

    @contextmanager
    def filled(
        self, options: onnxruntime.SessionOptions, ops: Sequence[ModelOp], session: SessionKernels
    ) -> Iterator[None]:
        """Around the making of one session."""
        with self._lock:
            try:
                for op in ops:
                    for signature in op.signatures():
                        self._spare(options, op.op.onnx_domain).fill(op, signature, session)
                yield
            finally:
                for slot in itertools.chain(*self._slots.values()):
                    slot.empty()

    def _spare(self, options: onnxruntime.SessionOptions, domain: str) -> _OpSlot:
        bridge, slots = _bridge(), self._slots.setdefault(domain, [])
        for slot in slots:
            if slot.op is None:
                return slot
        if domain not in self._domains:
            self._domains[domain] = bridge.add_domain(options, domain)
        slots.append(_OpSlot())
        bridge.api.add_op(self._domains[domain], slots[-1].address)
        return slots[-1]


class _Bridge:
    """The shim, and the C functions that all slots share."""

    api: OrtApi  # from the first library call on
    functions: dict[str, c_void_p]  # by their names in `OrtCustomOp`

    def __init__(self) -> None:
        self._path = str(shim.library())
        library = ctypes.CDLL(self._path)
        self._lock, self._new_domain, self._added = threading.Lock(), "", 0
        op, index = c_void_p, c_size_t
        self._callbacks = {
            "GetName": CFUNCTYPE(c_void_p, op)(lambda op: ctypes.addressof(_SLOTS[op].name)),
            "GetExecutionProviderType": CFUNCTYPE(c_void_p, op)(lambda op: None),  # which means the CPU
            "GetInputTypeCount": CFUNCTYPE(c_size_t, op)(lambda op: len(_SLOTS[op].signature.inputs)),
            "GetOutputTypeCount": CFUNCTYPE(c_size_t, op)(lambda op: len(_SLOTS[op].signature.outputs)),
            "GetInputType": CFUNCTYPE(c_int, op, index)(lambda op, at: _SLOTS[op].signature.inputs[at]),
            "GetOutputType": CFUNCTYPE(c_int, op, index)(lambda op, at: _SLOTS[op].signature.outputs[at]),
            "GetInputCharacteristic": CFUNCTYPE(c_int, op, index)(lambda op, at: _OPTIONAL),
            "GetOutputCharacteristic": CFUNCTYPE(c_int, op, index)(lambda op, at: _OPTIONAL),
            "GetInputMemoryType": CFUNCTYPE(c_int, op, index)(lambda op, at: 0),
            "CreateKernelV2": self._with_status(self._create_kernel, 4),
            "KernelComputeV2": self._with_status(self._compute, 2),
            "InferOutputShapeFn": self._with_status(self._infer, 2),
        }
        self.functions = {name: ctypes.cast(each, c_void_p) for name, each in self._callbacks.items()}
        # A session may be freed while Python shuts down, when no callback could run.
        self.functions["KernelDestroy"] = ctypes.cast(library.opsheet_nothing, c_void_p)
        self._entry = self._with_status(self._register, 2)
        self._hook = c_void_p.in_dll(library, "opsheet_hook")

    def _with_status(self, function: Callable[..., None], pointers: int) -> ctypes._CData:
        def call(*arguments: Pointer) -> object:
            try:
                function(*arguments)
            except OpsheetError as error:
                return self.api.failure("\n".join(item.message for item in error.diagnostics))
            except BaseException as error:  # ctypes would print it, and tell ONNX Runtime that all went well.
                return self.api.failure(f"{type(error).__name__}: {error}")
            return None

        return CFUNCTYPE(c_void_p, *[c_void_p] * pointers)(call)

    def add_domain(self, options: onnxruntime.SessionOptions, name: str) -> Pointer:
        """Only a library's entry point is given the C object behind the options."""
        with self._lock:
            self._hook.value, self._new_domain = ctypes.cast(self._entry, c_void_p).value, name
            options.register_custom_ops_library(self._path)
            return self._added

    def _register(self, options: Pointer, base: Pointer) -> None:
        if not hasattr(self, "api"):
            self.api = OrtApi(base)
        self._added = self.api.new_domain(self._new_domain)
        self.api.add_domain(options, self._added)

    def _create_kernel(self, address: Pointer, _: Pointer, info: Pointer, result: Pointer) -> None:
        api, model_op, session = self.api, _SLOTS[address].op, _SLOTS[address].session
        assert model_op and session
        name, outputs = api.node_name(info), api.output_names(info)
        op, label = model_op.op, name or next(filter(None, outputs), "")
        with naming(op, label):
            found = model_op.node_for_kernel(partial(api.node_attribute, info), name, api.input_names(info), outputs)
            rule = found.version.rule_for(found.node)
            runner = NodeRunner(rule, found.node, op.kernels.of(rule), session.load_body)
        handle = next(_HANDLES)
        _RUNNING[handle] = _RunningNode(op, label, runner)
        session.handles.append(handle)
        c_void_p.from_address(result).value = handle

    def _compute(self, handle: int, context: Pointer) -> None:
        api, node = self.api, _RUNNING[handle]
        arrays = [api.read_input(context, index) for index in range(len(node.runner.node.input))]
        with naming(node.op, node.label):
            results = node.runner(arrays, are_copies=True)
        for index, array in enumerate(results):
            if array is not None:
                assert isinstance(array, np.ndarray)
                api.write_output(context, index, array, dtype_of(array) or "")

    def _infer(self, address: Pointer, context: Pointer) -> None:
        """For an output of unknown rank nothing is set: a dtype with no dims would declare a scalar."""
        api, model_op = self.api, _SLOTS[address].op
        if model_op is None:
            return
        read = partial(api.inferred_attribute, context)
        for index, (code, sizes) in model_op.output_types(read, api.inferred_inputs(context)):
            try:
                api.set_output_type(context, index, code, sizes)
            except c_api.OrtError:  # Another node of the op has more outputs than this one.
                return


_BRIDGE_LOCK = threading.Lock()


def _bridge() -> _Bridge:
    with _BRIDGE_LOCK:
        return _only_bridge()


@cache
def _only_bridge() -> _Bridge:
    return _Bridge()


def prepare() -> None:
    """Builds and loads the shim. Raises OpsheetError if that can't be done."""
    _bridge()
