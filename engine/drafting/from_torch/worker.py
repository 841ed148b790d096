"""The process in which the module is imported and its ops run. It answers with the ops, and then each `Request`."""

from __future__ import annotations

import os
import pickle
import signal
import sys
from collections.abc import Callable
from io import BufferedReader

from ....registry.diagnostics import OpsheetError
from ...verify.worker import end_with, isolate
from .records import HUNG

# For one request. The signal of either timer ends the process, even in a loop of C++.
_CPU_SECONDS = 3
_SECONDS = 15  # for a kernel that waits for ever


def _serve(requests: BufferedReader, answer: Callable[[dict[str, object]], None], has_timer: bool) -> None:
    from . import kernels

    while requests.peek(1):
        request = pickle.load(requests)
        if has_timer:
            signal.setitimer(signal.ITIMER_PROF, _CPU_SECONDS)
            signal.alarm(_SECONDS)
        job = {"run": kernels.run, "trace": kernels.trace}[request.kind]
        payload = job(request.op, request.call)
        if has_timer:
            signal.alarm(0)
        answer({"status": "ran", "text": "", "payload": payload})


def _serve_in_children(requests: BufferedReader, answer: Callable[[dict[str, object]], None]) -> None:
    """After a crash, a fork takes milliseconds where a new import of torch takes seconds."""
    parent = os.getpid()
    while child := os.fork():
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if code == 0:
            return
        if -code in (signal.SIGPROF, signal.SIGALRM):
            answer({"status": "refused", "text": HUNG})
        else:
            answer({"status": "refused", "text": f"the kernel crashed, with exit status {code}"})
    end_with(parent)
    _serve(requests, answer, has_timer=True)
    os._exit(0)


def main(module: str) -> None:
    answer = isolate()
    requests, sys.stdin = open(os.dup(0), "rb"), open(os.devnull)  # noqa: SIM115
    import torch

    from .schemas import ops_of

    torch.set_num_threads(1)
    try:
        ops = ops_of(module)
    except OpsheetError as error:
        return answer({"status": "refused", "text": "", "finding": error.diagnostics[0]})
    from . import kernels  # Only now, since this import defines ops of torch's own.

    kernels.warm_up()
    answer({"status": "ready", "text": "", "payload": ops})
    if sys.platform == "linux":
        _serve_in_children(requests, answer)
    else:
        _serve(requests, answer, has_timer=False)


if __name__ == "__main__":
    main(sys.argv[1])
