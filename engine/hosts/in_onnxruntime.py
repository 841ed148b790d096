"""ONNX Runtime: while ops are registered, each new `InferenceSession` gets custom ops for those that its model has."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Sequence
from functools import cache, partial

import onnx
import onnxruntime
from google.protobuf.message import DecodeError
from onnxruntime import InferenceSession, SessionOptions

from ...registry.diagnostics import Diagnostic, OpsheetError, fault
from ...registry.language.pattern import ContainerForm, walk
from ...registry.loading.catalog import Catalog
from ...registry.lookup.registry import Registry
from ...registry.rules.rule import Rule
from ..inference.infer import infer
from ..lowering.nodes import Data
from ..model import protos
from ..model.file import Model, read_model
from .common import Host, Op
from .ort import custom_ops
from .ort.model_ops import ModelOp, model_ops
from .private_calls import PrivateCall, changed_host

_CREATE = "_create_inference_session"  # the method that makes the C++ session, and makes it again for `set_providers`


class _OnnxRuntime(Host):
    """The ops for every session, or for those that are made with one `SessionOptions`."""

    private_calls = (
        PrivateCall(f"onnxruntime:InferenceSession.{_CREATE}"),
        PrivateCall("onnxruntime.capi._pybind_state:get_all_opkernel_def"),
    )

    def has(self, op: Op) -> bool:
        return (op.onnx_domain, op.name) in _own_ops()

    def refusal(self, op: Op) -> str | None:
        if reason := super().refusal(op):
            return reason
        sheets = [rule.sheet for version in op.versions for rule in op.at(version).rules]
        forms = (
            form for sheet in sheets for port in (*sheet.inputs, *sheet.outputs) for form in walk(port.pattern.form)
        )
        if any(isinstance(form, ContainerForm) for form in forms):
            return "ONNX Runtime's custom ops take only tensors"
        return None

    def install(self, op: Op) -> None:
        custom_ops.prepare()
        _ACTIVE.add(self)
        if not isinstance(InferenceSession.__dict__[_CREATE], _SessionHook):
            setattr(InferenceSession, _CREATE, _SessionHook(getattr(InferenceSession, _CREATE)))

    def uninstall(self, op: Op) -> None:
        if not self.layers:
            _ACTIVE.discard(self)
        hook = InferenceSession.__dict__[_CREATE]
        if not _ACTIVE and isinstance(hook, _SessionHook):
            setattr(InferenceSession, _CREATE, hook.stock)


_EVERY_SESSION = _OnnxRuntime()
_BY_OPTIONS: weakref.WeakKeyDictionary[SessionOptions, _OnnxRuntime] = weakref.WeakKeyDictionary()
_SLOTS: weakref.WeakKeyDictionary[SessionOptions, custom_ops.OptionSlots] = weakref.WeakKeyDictionary()
_ACTIVE: weakref.WeakSet[_OnnxRuntime] = weakref.WeakSet()


def host(options: object) -> Host:
    if options is None:
        return _EVERY_SESSION
    if not isinstance(options, SessionOptions):
        cause = f"`options` is a {type(options).__name__}"
        raise fault("bad-argument", cause, help="Give an onnxruntime.SessionOptions.")
    return _BY_OPTIONS.setdefault(options, _OnnxRuntime())


@cache
def _own_ops() -> set[tuple[str, str]]:
    kernels = onnxruntime.capi._pybind_state.get_all_opkernel_def()
    return {(kernel.domain, kernel.op_name) for kernel in kernels if kernel.provider == "CPUExecutionProvider"}


class _SessionHook:
    """Stands for `InferenceSession._create_inference_session`."""

    def __init__(self, stock: Callable[..., None]) -> None:
        self.stock = stock

    def __get__(self, session: InferenceSession | None, owner: type) -> Callable[..., None]:
        if session is None:
            return self
        return partial(self, session)

    def __call__(self, session: InferenceSession, *arguments: object, **keywords: object) -> None:
        for field in ("_sess_options", "_model_path", "_model_bytes"):  # Only an instance shows these.
            if not hasattr(session, field):
                raise changed_host("onnxruntime", f"`InferenceSession.{field}` is gone")
        hosts = [_EVERY_SESSION]
        if session._sess_options is not None and session._sess_options in _BY_OPTIONS:
            hosts.insert(0, _BY_OPTIONS[session._sess_options])
        ops, faults = _ops_of_model(session, hosts)
        if not ops and session._sess_options not in list(_SLOTS):
            self.stock(session, *arguments, **keywords)
            return
        options = session._sess_options = session._sess_options or SessionOptions()
        kernels = custom_ops.SessionKernels(_load_body)
        weakref.finalize(session, kernels.release).atexit = False
        try:
            with _SLOTS.setdefault(options, custom_ops.OptionSlots()).filled(options, ops, kernels):
                self.stock(session, *arguments, **keywords)
        except Exception as error:
            if not faults:
                raise
            # ONNX Runtime sees only what follows from the fault, such as an output of another dtype.
            raise type(error)("\n".join([*map(str, faults), str(error)])) from None


def _ops_of_model(session: InferenceSession, hosts: Sequence[Host]) -> tuple[list[ModelOp], list[Diagnostic]]:
    """The registered ops that the session's model has, and the errors at their nodes. An earlier host wins."""

    def find(domain: str, name: str) -> Op | None:
        return next(filter(None, (host.current(domain, name) for host in hosts)), None)

    model = _read(session) if any(host.layers for host in hosts) else None
    if model is None:
        return [], []
    graphs = [model.proto.graph, *model.proto.functions]
    used = {op for graph in graphs for node in protos.all_nodes(graph.node) if (op := find(node.domain, node.op_type))}  # type: ignore[attr-defined]
    if not used:
        return [], []
    result = infer(model, _registry_of(used))
    names = {op.name for op in used}
    return model_ops(result, find), [
        item for item in result.diagnostics if item.severity == "error" and item.op in names
    ]


def _read(session: InferenceSession) -> Model | None:
    """None for what is no ONNX model. ONNX Runtime then loads it, or says what is wrong with it."""
    try:
        return read_model(session._model_path or onnx.ModelProto.FromString(session._model_bytes))
    except (OpsheetError, DecodeError):
        return None


def _registry_of(ops: set[Op]) -> Registry:
    """One with the sheets of all these ops, which may come from several registrations."""
    first, *others = sorted(ops, key=str)
    if all(op.registry is first.registry for op in others):
        return first.registry
    sheets = [rule.sheet for op in ops for version in op.versions for rule in op.at(version).rules]
    return first.registry.under(Catalog(sheets=list(dict.fromkeys(sheets))))


def _load_body(rule: Rule, body: onnx.ModelProto) -> Callable[[dict[str, Data]], Sequence[Data]]:
    """A body runs in a session of its own, on the thread that ONNX Runtime has called on."""
    options = SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    session = InferenceSession(body.SerializeToString(), options, providers=["CPUExecutionProvider"])
    return partial(session.run, None)
