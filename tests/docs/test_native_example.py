"""The C++ kernel of `examples/ops`."""

import shutil
import subprocess

import pytest
from support import ROOT, run, run_json


@pytest.mark.host
def test_the_kernel_agrees_with_the_body(capsys, tmp_path):
    sheets, build = ROOT / "examples" / "ops", tmp_path / "build"
    assert run(capsys, "export", sheets, "--to", "native", "-o", tmp_path)[0] == 0
    shutil.copy(ROOT / "examples" / "native" / "pixel_unshuffle.hpp", tmp_path / "kernels.hpp")
    subprocess.run(["cmake", "-S", tmp_path, "-B", build, "-DCMAKE_BUILD_TYPE=Debug"], check=True)
    subprocess.run(["cmake", "--build", build, "--target", "opsheet_ops"], check=True)
    status, report = run_json(capsys, "verify", sheets, "--library", build / "libopsheet_ops.so", "--cases", "15")
    assert (status, report["diagnostics"]) == (0, [])
    assert report["ops"][0]["sides"] == ["the C++ kernel", "ONNX Runtime's kernel", "the body"]
