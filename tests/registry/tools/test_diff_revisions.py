"""`opsheet diff` on the files of a git revision."""

import os
import shutil
from pathlib import Path

import pytest
from support import commit_all, run, run_json, write

SHEET = "op: A\ndomain: a\nuse: [lib]\ninputs:\n  x: T[n]\nrequire: ['fits(n)']\noutputs:\n  y: T[n]\n"
LIBRARY = "library: lib\nfunctions:\n  fits(n): n <= 256\n"


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path))
    write(tmp_path / "repo/ops/sub/größe 1.YML", SHEET)
    write(tmp_path / "repo/ops/.hidden/broken.yaml", "[")
    write(tmp_path / "repo/ops/README.md", "[")
    write(tmp_path / "repo/.gitattributes", "ops/sub/* export-ignore\n")
    (tmp_path / "repo/lib.yaml").write_text(LIBRARY, encoding="utf-16")
    (tmp_path / "repo/ops/lib.yaml").symlink_to("../lib.yaml")
    (tmp_path / "repo/ops/again.yaml").symlink_to("sub/größe 1.YML")
    monkeypatch.chdir(tmp_path / "repo")
    commit_all()


@pytest.mark.parametrize(
    ("old", "new"), [("main:ops", "ops"), ("HEAD:ops/", "ops"), ("main:./ops", "ops"), ("main:", ".")]
)
def test_a_revision_has_the_files_that_its_checkout_has(capsys, old, new):
    assert run(capsys, "diff", old, new)[:2] == (0, "No change\n")


def test_each_side_has_the_library_of_its_own_revision(capsys):
    write(Path("lib.yaml"), LIBRARY.replace("256", "128"))
    assert run(capsys, "diff", "main:ops", "ops")[0] == 1
    commit_all()
    shutil.rmtree("ops")
    assert run(capsys, "diff", "main~1:ops", "main:ops")[0] == 1
    status, out, _ = run(capsys, "diff", "main:ops", "main~1:ops")
    assert (status, "`fits(n)` is wider" in out) == (0, True)


def test_one_file_from_another_folder(capsys, monkeypatch):
    monkeypatch.chdir("ops/sub")
    assert run(capsys, "diff", "main:./größe 1.YML", "größe 1.YML", "--ops", "../lib.yaml")[:2] == (0, "No change\n")
    assert "write main:./größe 1.YML" in run(capsys, "diff", "main:größe 1.YML", ".")[2]


def test_a_file_with_a_colon_is_a_file(capsys):
    assert run(capsys, "diff", write(Path("main:ops"), LIBRARY), "lib.yaml")[:2] == (0, "No change\n")


def test_a_fault_is_placed_in_its_revision(capsys):
    write(Path("ops/bad.yaml"), "core: npu\nopps: {}\n")
    commit_all()
    os.remove("ops/bad.yaml")
    status, report = run_json(capsys, "diff", "main:ops", "ops")
    assert (status, [(item["file"], item["line"]) for item in report["diagnostics"]]) == (2, [("main:ops/bad.yaml", 2)])


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("nope:ops", "no revision `nope`"),
        ("main:nope", "`main` has no file or folder `nope`"),
        ("main:a b 12", "no file or folder"),
        ("main:../..", "git says"),
        ("--output=x:ops", "no revision"),
        ("main:a\nb", "line break"),
    ],
)
def test_what_git_does_not_have_is_named(capsys, name, words):
    status, _, err = run(capsys, "diff", "--", name, "ops")
    assert (status, words in err) == (2, True), err


def test_sheets_that_are_not_in_the_revision_are_not_passed_over(capsys, monkeypatch):
    Path("ops/away.yaml").symlink_to("../../away.yaml")
    write(Path("vendor/inner/a.yaml"), LIBRARY)
    with monkeypatch.context() as inside:
        inside.chdir("vendor/inner")
        commit_all()
    commit_all()
    assert "main:ops/away.yaml: error[unreadable]: this link" in run(capsys, "diff", "main:ops", "ops")[2]
    assert "main:vendor/inner: error[unreadable]: this is a submodule" in run(capsys, "diff", "main:vendor", "ops")[2]


def test_without_a_repository_or_git(capsys, monkeypatch):
    monkeypatch.chdir("..")
    monkeypatch.setenv("LC_ALL", "C")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(Path.cwd().parent))
    assert "not a git repository" in run(capsys, "diff", "main:ops", "repo")[2]
    monkeypatch.setenv("PATH", "")
    assert "git does not start" in run(capsys, "diff", "main:ops", "repo")[2]
