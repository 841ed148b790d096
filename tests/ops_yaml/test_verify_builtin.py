"""Every built-in sheet that has a CPU kernel agrees with it. scripts/verify_builtin.py tries more cases."""

import pytest
from onnxruntime.capi._pybind_state import get_all_opkernel_def

from opsheet.engine.verify.runtime import Runtime
from opsheet.engine.verify.verify import verify
from opsheet.registry.loading import builtin_index
from opsheet.registry.lookup.registry import Registry
from opsheet.registry.onnx_defs import domain_name

CASES = 5
# These have a kernel that one node with dense inputs can't reach.
OUT_OF_REACH = {
    "com.microsoft:BeamSearch": "needs a decoder's graph",
    "com.microsoft:GreedySearch": "needs a decoder's graph",
    "com.microsoft:Sampling": "needs a decoder's graph",
    "com.microsoft:WhisperBeamSearch": "needs a decoder's graph",
    "com.microsoft:SparseAttention": "needs its inputs and outputs bound to one buffer",
    "com.microsoft:SparseToDenseMatMul": "needs a sparse tensor",
    "com.microsoft:MatMulFpQ4": "needs AVX-512",
}
KERNELS = {
    f"{domain_name(kernel.domain)}:{kernel.op_name}"
    for kernel in get_all_opkernel_def()
    if kernel.provider == "CPUExecutionProvider" and kernel.op_name in builtin_index.words()
}

# test_vendor_hosts.py holds the other lists true.
CHECKED = {
    name for name, (checker,) in builtin_index.checkers().items() if checker.startswith(("ONNX Runtime", "onnxruntime"))
}


BODIES = [(sheet, op) for sheet in Registry().sheets() if sheet.body for op in sheet.ops]


def sheets_of(name):
    domain, op = name.split(":")
    return [(sheet, op) for sheet in builtin_index.sheets_named(op) if sheet.domain == domain and op in sheet.ops]


@pytest.fixture(scope="module")
def runtime():
    with Runtime(timeout=5) as started:
        yield started


@pytest.fixture(scope="module")
def extensions():
    with Runtime([pytest.importorskip("onnxruntime_extensions").get_library_path()], timeout=5) as started:
        yield started


@pytest.mark.parametrize("name", sorted({*filter(sheets_of, KERNELS), *CHECKED} - OUT_OF_REACH.keys()))
def test_the_sheet_agrees_with_its_kernel(name, request):
    (checker,) = builtin_index.checkers().get(name, [""])
    runtime = request.getfixturevalue("extensions" if checker.startswith("onnxruntime-extensions") else "runtime")
    verdicts = [verify(sheet, op, Registry(), runtime, cases=CASES, refusals=False) for sheet, op in sheets_of(name)]
    faults = "\n".join(str(item) for verdict in verdicts for item in verdict.diagnostics)
    statuses = {verdict.status for verdict in verdicts}  # ONNX Runtime has no kernel for some old versions.
    assert "passed" in statuses and "failed" not in statuses, faults
    checked = any(verdict.shaped for verdict in verdicts)
    assert checked == bool(checker), "run scripts/verify_builtin.py"


@pytest.mark.parametrize(("sheet", "op"), BODIES, ids=[f"{sheet.domain}:{op}" for sheet, op in BODIES])
def test_the_body_agrees_with_the_kernel_and_the_examples(sheet, op, runtime):
    verdict = verify(sheet, op, Registry(), runtime, cases=CASES, refusals=False, bodies=True)
    assert verdict.status == "passed", "\n".join(map(str, verdict.diagnostics))
    assert verdict.by_body or {"the kernel", "the body"} <= set(verdict.sides)
