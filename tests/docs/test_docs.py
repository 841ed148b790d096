"""The commands, sheets and code that the docs show. The pages of the hosts and of C++ are run by their own tests."""

import ast
import contextlib
import doctest
import io
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from support import ROOT, commit_all, run, run_json, write

from opsheet import cli

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page):
    """The text before each code block, its language, and its text."""
    return re.findall(r"(.*?)^```(\w*)\n(.*?)^```$", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def output_of(command):
    if command.startswith("python "):
        command = shlex.quote(sys.executable) + command.removeprefix("python")
    if not command.startswith("opsheet"):
        return subprocess.run(command, shell=True, capture_output=True, text=True, check=True).stdout
    command, _, target = command.partition(" > ")
    with contextlib.redirect_stdout(text := io.StringIO()), contextlib.redirect_stderr(text):
        assert cli.main(shlex.split(command)[1:]) == 0, text.getvalue()
    if target:
        write(Path(target), text.getvalue())
    return "" if target else text.getvalue()


@pytest.mark.parametrize(
    "name",
    [
        "README.md",
        pytest.param("docs/tutorial.md", marks=[pytest.mark.host, pytest.mark.above_floors]),
        "docs/command.md",
        "docs/library.md",
        "docs/editors.md",
        "docs/fold.md",
    ],
)
def test_a_page_works_word_for_word(name, tmp_path, monkeypatch):
    if "tutorial" not in name:
        shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    ran = 0
    for before, language, text in blocks(ROOT / name):
        if step := re.search(r"(Save\s+this\s+as|Add\s+this\s+to\s+the\s+end\s+of)\s+`([^`]+)`[^#]*$", before):
            path = Path(step[2])
            write(path, (path.read_text() if step[1].startswith("Add") else "") + text)
        elif language == "python":
            exec(text, {})
            ran += 1
        elif language == "console":
            for command, expected in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
                found = output_of(command)
                assert doctest.OutputChecker().check_output(expected, found, doctest.ELLIPSIS), f"{command}\n{found}"
                ran += 1
    assert ran


def test_the_examples_have_the_tutorials_kernel():
    (shown,) = [text for _, language, text in blocks(ROOT / "docs" / "tutorial.md") if language == "cpp"]
    assert (ROOT / "examples" / "native" / "frame_stack.hpp").read_text(encoding="utf-8") == shown


def test_every_whole_sheet_of_the_docs_validates(capsys, tmp_path):
    sheets = [
        text
        for page in PAGES
        for _, language, text in blocks(page)
        if language == "yaml" and re.search("^op:", text, re.MULTILINE)
    ]
    assert len(sheets) > 8
    for text in sheets:
        assert run_json(capsys, "validate", write(tmp_path / "a.yaml", text))[0] == 0, text


def test_links_lead_somewhere():
    for page in PAGES:
        text = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
        for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
            target = page.parent / file if file else page
            assert target.exists(), (page, file)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings], (page, anchor)


def test_every_diagnostic_code_is_in_the_reference():
    listed = set(re.findall(r"`([a-z-]+)`", (ROOT / "docs" / "diagnostics.md").read_text(encoding="utf-8")))
    used = set()
    for path in (path for folder in ("registry", "engine", "opsheet") for path in (ROOT / folder).rglob("*.py")):
        for call in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(call, ast.Call) and re.search(
                "fault|an_error|Diagnostic|fail|report|Misfit|note|warn", ast.unparse(call.func)
            ):
                words = [
                    each.value
                    for each in call.args[:3]
                    if isinstance(each, ast.Constant) and isinstance(each.value, str)
                ]
                used.update(
                    [
                        w
                        for w in words
                        if re.fullmatch("[a-z-]+", w) and w not in ("error", "warning", "note", "json", "bool")
                    ][:1]
                )
    assert len(used) > 80
    assert used - listed == set()


@pytest.mark.parametrize("name", ["list_builtin.py", "list_functions.py"])
def test_generated_pages_are_current(name):
    script = runpy.run_path(ROOT / "scripts" / name)
    assert script["PAGE"].read_text(encoding="utf-8") == script["page"](), f"Run scripts/{name}."


def test_the_hook_and_the_workflow_run_real_commands(capsys, tmp_path, monkeypatch):
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    steps = yaml.safe_load((ROOT / "examples" / "github-workflow.yml").read_text())["jobs"]["validate"]["steps"]
    commands = [
        " ".join([hook["entry"], *hook["args"]]),
        *(c for s in steps for c in re.findall("opsheet .*", s.get("run", ""))),
    ]
    shutil.copytree(ROOT / "examples" / "ops", tmp_path / "ops")
    monkeypatch.chdir(tmp_path)
    commit_all()
    commit_all()
    assert [run(capsys, *command.split()[1:])[0] for command in commands] == [0, 0, 0]
