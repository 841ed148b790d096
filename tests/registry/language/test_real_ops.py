"""Sheets for awkward ops of other projects load, and their examples hold."""

from pathlib import Path

from support import run_json


def test_they_validate_without_a_warning(capsys):
    status, report = run_json(capsys, "validate", Path(__file__).with_name("real_ops.yaml"), "--strict")
    assert (status, report["diagnostics"], report["sheets"]) == (0, [], 8)
