"""The process in which a provider is loaded and asked. A model is only loaded, never run.

The first request is the provider's name, library and options, and each later one a model. The status of an answer is
`ran` if the model loads, with the JSON of its partitions: for each, whether the provider has it.
"""

from __future__ import annotations

import json
import pickle
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

from ..verify.worker import isolate

if TYPE_CHECKING:
    from onnxruntime import InferenceSession


def _loader(name: str, library: str | None, given: dict[str, str]) -> tuple[Callable[[bytes], InferenceSession], str]:
    """The function that loads a model, and the versions of what it loads it with."""
    import onnxruntime as ort

    ort.set_default_logger_severity(4)
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    versions = f"ONNX Runtime {ort.__version__}"
    providers = None
    if library:
        ort.register_execution_provider_library(name, library)
        devices = [device for device in ort.get_ep_devices() if device.ep_name == name]
        if not devices:
            listed = ", ".join(sorted({device.ep_name for device in ort.get_ep_devices()}))
            raise LookupError(f"the library has no device under that name. There are devices for {listed}")
        options.add_provider_for_devices(devices[:1], given)
        if version := devices[0].ep_metadata.get("version"):
            versions = f"version {version}, in {versions}"
    elif name in ort.get_available_providers():
        providers = [(name, given)]
    else:
        raise LookupError(f"{versions} has only {', '.join(ort.get_available_providers())}")

    def load(model: bytes) -> InferenceSession:
        session = ort.InferenceSession(model, options, providers, enable_fallback=0)
        if name not in session.get_providers():  # One that lacks its driver is dropped with no error.
            raise LookupError("ONNX Runtime goes on without it, as when a library that it needs is missing")
        return session

    return load, versions


def main() -> None:
    send = isolate()
    name, library, options = pickle.load(sys.stdin.buffer)
    try:
        load, versions = _loader(name, library, options)
    except Exception as error:  # ONNX Runtime's errors share no base class.
        return send({"status": "unloaded", "text": str(error)})
    send({"status": "ready", "text": versions})
    while True:  # until the parent ends it
        model = pickle.load(sys.stdin.buffer)
        try:
            partitions = [part.ep_name == name for part in load(model).get_provider_graph_assignment_info()]
            send({"status": "ran", "text": json.dumps(partitions)})
        except Exception as error:
            send({"status": "unloaded", "text": str(error)})


if __name__ == "__main__":
    main()
