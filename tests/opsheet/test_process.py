"""The command in a process of its own: its streams, and signals."""

import json
import os
import signal
import subprocess
import sys

import onnx
import pytest
from support import ROOT, model, write

from opsheet.cli import main

COMMAND = [sys.executable, "-m", "opsheet"]
MODEL, OPS = ROOT / "examples/model.onnxtxt", ROOT / "examples/ops"
INFER = ["infer", MODEL, "--ops", OPS]
# Waits in the middle of a write: the temporary file is there, and the output is not yet replaced.
STALLED = """
import os, sys
from opsheet.cli import main
os.fsync = lambda _: (print("writing", flush=True), sys.stdin.read())
sys.exit(main())
"""


def shell(redirection, *arguments, **options):
    words = ["sh", "-c", f'exec "$@" {redirection}', "sh", *COMMAND, *arguments]
    return subprocess.run(words, capture_output=True, **options)


@pytest.mark.parametrize(
    ("redirection", "arguments", "words"),
    [
        ("> /dev/full", ["schema"], "No space left"),
        ("> /dev/full", ["--help"], "No space left"),
        ("> /dev/full", [*INFER, "-o", "-", "--format", "json"], "No space left"),
        ("> /dev/full 2> /dev/full", ["schema"], ""),
        (">&-", ["schema"], "it is closed"),
        (">&- 2>&-", ["schema"], ""),
        ("1< /dev/null", ["--version"], "Bad file"),
    ],
)
def test_a_full_or_closed_stdout_is_status_2(redirection, arguments, words):
    done = shell(redirection, *arguments, text=True, env={**os.environ, "PYTHONUNBUFFERED": ""})
    assert (done.returncode, words in done.stderr, done.stderr.count("\n")) == (2, True, bool(words))


def test_a_reader_that_has_left_gets_no_message():
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*COMMAND, "schema"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (2, b"")


@pytest.mark.parametrize("name", ["-", "/dev/stdout", "/dev/fd/1", "link"])
def test_the_file_behind_stdout_gains_the_result_and_nothing_else(tmp_path, monkeypatch, capfdbinary, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "link").symlink_to("/dev/stdout")
    assert main([*map(str, INFER), "-o", "plain.onnx"]) == 0
    capfdbinary.readouterr()
    os.write(1, b"before")
    assert main([*map(str, INFER), "-o", name]) == 0
    out, err = capfdbinary.readouterr()
    assert (out, b"Constraints" in err) == (b"before" + (tmp_path / "plain.onnx").read_bytes(), True)
    assert sorted(os.listdir()) == ["link", "plain.onnx"]


def test_stdout_is_appended_to_even_with_stderr_closed(tmp_path):
    write(tmp_path / "log", "before\n")
    assert shell(">> log 2>&-", "draft", MODEL, "-o", "/dev/stdout", cwd=tmp_path).returncode == 0
    text = (tmp_path / "log").read_text()
    assert text.startswith("before\n#") and "op: PixelUnshuffle" in text and "Wrote" not in text


@pytest.mark.parametrize(
    ("arguments", "start"),
    [
        (["fold", MODEL, "--ops", OPS, "-o"], b"\x08"),
        (["lower", MODEL, "--ops", OPS, "-o"], b"\x08"),
        (["draft", MODEL, "-o"], b"# "),
        (["export", OPS, "--to", "markdown", "-o"], b"# "),
        (["export", OPS, "--to", "cpp", "-o"], b"//"),
        (["check", MODEL, "--ops", OPS, "--core", "ort/cpu", "--html"], b"<!DOCTYPE"),
    ],
)
def test_each_command_writes_to_stdout(tmp_path, monkeypatch, capfdbinary, arguments, start):
    monkeypatch.chdir(tmp_path)
    assert main([*map(str, arguments), "-", "--format", "json"]) in (0, 1)
    out, err = capfdbinary.readouterr()
    assert (out.lstrip().startswith(start), b'"diagnostics"' in out, os.listdir()) == (True, False, [])
    assert "diagnostics" in json.loads(err)


def test_a_project_needs_a_folder(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    assert main(["export", str(OPS), "--to", "native", "-o", "-"]) == 2
    assert ("Give a folder" in capfd.readouterr().err, os.listdir()) == (True, [])


def test_a_pipe_gets_utf_8_whatever_the_locale(tmp_path):
    proto = model("(float[N] x) => (y) { y = acme.Op(x) }", imports="acme")
    proto.graph.node[0].name = proto.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "größe長"
    onnx.save(proto, tmp_path / "m.onnx")
    done = shell("", "infer", tmp_path / "m.onnx", env={**os.environ, "PYTHONIOENCODING": "cp1252"})
    assert "größe長".encode() in done.stdout and "größe長".encode() in done.stderr


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_no_temporary_file(tmp_path, number):
    output = write(tmp_path / "out.onnx", "old")
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    words = [sys.executable, "-c", STALLED, *INFER, "-o", output]
    with subprocess.Popen(words, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL), **pipes) as process:
        assert (process.stdout.readline(), len(os.listdir(tmp_path))) == (b"writing\n", 2)
        process.send_signal(number)
        assert (process.wait(60), process.stderr.read()) == (-number, b"")
    assert (os.listdir(tmp_path), output.read_text()) == (["out.onnx"], "old")


def test_under_nohup_a_hangup_changes_nothing(tmp_path):
    words = ["nohup", sys.executable, "-c", STALLED, *INFER, "-o", tmp_path / "out.onnx"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGHUP)
        process.communicate()
    assert (process.returncode, os.listdir(tmp_path)) == (0, ["out.onnx"])
