"""One call of a library's kernel on numpy arrays. It prepares the arguments as `Run` in `node.hpp` does."""

from __future__ import annotations

import ctypes
import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import cast

import numpy as np

from ...registry import dtypes
from ...registry.diagnostics import OpsheetError, fault
from ...registry.formats.native.kernel_signature import CPP_TYPES, KernelSignature, TensorArgument
from ...registry.language.operators import show
from ...registry.language.values import Tensor, Value
from ...registry.sheets.records import Attribute, Port
from ..lowering.nodes import Data
from ..model.arrays import dtype_of, numpy_dtype
from .kernel import KernelCall, title
from .library_abi import Allocate, CAttribute, CCall, CKernel, CPort, CTensor
from .results import ResultCheck

# The kernel gets this text. The caller gets the exception itself.
_REFUSED = ctypes.create_string_buffer(b"the output can't be allocated")


@dataclass(slots=True)
class _OutputTensor:
    port: Port
    expected: Tensor
    tensor: CTensor
    array: np.ndarray | None = None  # until it is allocated

    def allocate(self, shape: Sequence[int]) -> np.ndarray:
        self.array = np.zeros(shape, numpy_dtype(self.expected.dtype or ""))
        _point_at(self.tensor, self.array)
        return self.array


class LibraryCall:
    """It holds all memory that the kernel sees, so it must outlive the call."""

    def __init__(self, signature: KernelSignature, call: KernelCall) -> None:
        self._signature, self._call = signature, call
        self._kept: list[np.ndarray] = []
        self._outputs: list[list[_OutputTensor | None]] = []
        self._sized: dict[int, _OutputTensor] = {}  # by the address that the kernel knows it by
        self._check = ResultCheck(call.rule, call.facts)
        self._raised: BaseException | None = None  # by the callback

    def run(self, kernel: CKernel) -> list[object]:
        signature, call = self._signature, self._call
        inputs = [self._input(each.port, self._arrays_of(each.port.name)) for each in signature.inputs]
        outputs = [self._output(each, values) for each, values in zip(signature.outputs, call.computed)]
        attributes = [self._attribute(each.attribute) for each in signature.attributes]
        self._check_dtypes(kernel, [*inputs, *outputs])
        arguments = CCall(
            (CPort * len(inputs))(*inputs),
            (CPort * len(outputs))(*outputs),
            (CAttribute * len(attributes))(*attributes),
        )
        if self._sized:
            arguments.allocate = Allocate(self._allocate)
            with _interrupt_deferred():
                message = kernel.run(ctypes.addressof(kernel), arguments)
        else:
            message = kernel.run(ctypes.addressof(kernel), arguments)
        if self._raised:
            raise self._raised
        if message is not None:
            raise self._fault("kernel-failed", f"failed: {message.decode(errors='replace')}")
        return [self._result(*each) for each in zip(signature.outputs, self._outputs, call.expected)]

    def _fault(self, code: str, what: str, help: str = "") -> OpsheetError:
        op = title(self._call.rule)
        return fault(code, f"the kernel of {op} {what}", self._call.rule.sheet.place, help=help, qualified_op=op)

    def _arrays_of(self, name: str) -> Sequence[Data | None]:
        index = [each.port.name for each in self._signature.inputs].index(name)
        places = self._call.input_places[index]
        return self._call.arrays[places.start : places.stop]

    def _input(self, port: Port, arrays: Sequence[Data | None]) -> CPort:
        tensors = (CTensor * len(arrays))()
        for tensor, array in zip(tensors, arrays):
            if array is None:
                continue
            if isinstance(array, list):
                raise self._fault("bad-kernel", f"is in C++, and can't take a sequence for `{port.outside}`")
            tensor.dtype = self._code(port, dtype_of(array))
            self._kept.append(np.require(array, array.dtype.newbyteorder("="), ("C", "A")))
            _point_at(tensor, self._kept[-1])
        return CPort(tensors, len(tensors))

    def _code(self, port: Port, dtype: str | None) -> int:
        if dtype not in CPP_TYPES:
            raise self._fault("bad-kernel", f"is in C++, which has no type for the {dtype} of `{port.outside}`")
        return dtypes.CODES[dtype]

    def _output(self, argument: TensorArgument, values: Sequence[Value | None]) -> CPort:
        port, tensors = argument.port, (CTensor * len(values))()
        outputs: list[_OutputTensor | None] = [None] * len(values)
        for item, (tensor, value) in enumerate(zip(tensors, values)):
            if value is None:
                continue
            is_sized = argument.role == "Sized"
            if not isinstance(value, Tensor) or not value.dtype or not (is_sized or _is_fixed(value)):
                raise self._fault("bad-kernel", f"can't run: the sheet gives only {show(value)} for `{port.outside}`")
            tensor.dtype = self._code(port, value.dtype)
            outputs[item] = output = _OutputTensor(port, value, tensor)
            if is_sized:
                self._sized[ctypes.addressof(tensor)] = output
                continue
            array = output.allocate(cast(Sequence[int], value.shape))
            if port.updates:
                array[...] = self._updated(port, item)
        self._outputs.append(outputs)
        return CPort(tensors, len(tensors))

    def _updated(self, port: Port, item: int) -> Data:
        sources = self._arrays_of(port.updates or "")
        if item >= len(sources) or (source := sources[item]) is None:
            raise self._fault("bad-kernel", f"can't run: `{port.outside}` updates an input that is absent")
        return source

    def _attribute(self, attribute: Attribute) -> CAttribute:
        value = self._call.attributes[attribute.name]
        if value is None:
            return CAttribute(None, -1)
        if isinstance(value, np.dtype):
            value = dtype_of(np.empty(0, value))
        array: np.ndarray
        if isinstance(value, str):
            array = np.frombuffer(value.encode(errors="surrogateescape"), np.uint8)
        elif attribute.type in ("float", "floats"):
            array = np.array(value, np.float32)
        else:
            array = np.array(value, np.int64)
        self._kept.append(array)
        return CAttribute(array.ctypes.data, array.size)

    def _check_dtypes(self, kernel: CKernel, ports: Sequence[CPort]) -> None:
        """The library would refuse them too, but as if the kernel had failed."""
        given = [(at, each.dtype) for at, port in enumerate(ports) for each in port.tensors[: port.count] if each.dtype]
        for case in range(kernel.cases):
            codes = kernel.dtypes[case * len(ports) : (case + 1) * len(ports)]
            if all(codes[at] in (0, code) for at, code in given):
                return
        names = ", ".join(dtypes.NAMES[code] for _, code in given)
        help = "List them under the sheet's `types`, export it again, and build it."
        raise self._fault("bad-kernel", f"was not built for the dtypes {names}", help)

    def _allocate(self, _: int, address: int, shape: Sequence[int], rank: int) -> int | None:
        """The kernel calls this for a `Sized` output. ctypes would drop an exception, so it is kept for `run`."""
        try:
            self._allocate_sized(self._sized[address], shape[:rank])
        except BaseException as error:
            self._raised = self._raised or error
            return ctypes.addressof(_REFUSED)
        return None

    def _allocate_sized(self, output: _OutputTensor, shape: Sequence[int]) -> None:
        name = output.port.outside
        if output.array is not None:
            raise self._fault("bad-result", f"allocates `{name}` twice", "Call `allocate` once, with the whole shape.")
        try:
            # The sheet judges the shape before it costs any memory.
            hollow = np.broadcast_to(np.zeros((), numpy_dtype(output.expected.dtype or "")), shape)
            self._check.data(output.port, output.expected, hollow)
            output.allocate(shape)
        except OpsheetError:  # It is a ValueError too.
            raise
        except (ValueError, MemoryError):
            raise self._fault("bad-result", f"allocates `{name}` as {shape}, which no tensor can be here") from None

    def _result(
        self, argument: TensorArgument, outputs: Sequence[_OutputTensor | None], wanted: Sequence[Value | None]
    ) -> object:
        arrays = [output and output.array for output in outputs]
        if any(value and array is None for value, array in zip(wanted, arrays)):
            help = "Call its `allocate`, even where it has no elements."
            raise self._fault("bad-result", f"did not allocate `{argument.port.outside}`", help)
        if argument.port.variadic is not None:
            return arrays
        return next(iter(arrays), None)


def _is_fixed(tensor: Tensor) -> bool:
    return tensor.shape is not None and all(isinstance(size, int) for size in tensor.shape)


def _point_at(tensor: CTensor, array: np.ndarray) -> None:
    tensor.data, tensor.rank = array.ctypes.data, array.ndim
    tensor.shape = (ctypes.c_int64 * array.ndim)(*array.shape)


@contextmanager
def _interrupt_deferred() -> Iterator[None]:
    """Python would raise a Ctrl-C on entering the callback, before its `try`, and the kernel would get no memory."""
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield
        return
    caught: list[int] = []
    signal.signal(signal.SIGINT, lambda number, _: caught.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if caught:
            handler(signal.SIGINT, None)
