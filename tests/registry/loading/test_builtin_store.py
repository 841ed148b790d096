"""The built-in sheets that are kept between processes."""

import os
import shutil

import pytest

from opsheet.registry.language import ir
from opsheet.registry.loading import builtin_index, builtin_store


@pytest.fixture
def new_process(tmp_path, monkeypatch):
    """Forgets what this process has read. The store is a folder of the test's own."""

    def start():
        for cached in (builtin_store._store, builtin_index._names):
            cached.cache_clear()

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    start()
    yield start
    start()


def nodes(formula):
    return [(type(node), node.kind, node.span.text, node.span.place) for node in ir.walk_with_functions([formula.tree])]


def stored(tmp_path):
    return list((tmp_path / "cache").glob("opsheet/*/*"))


def test_a_stored_sheet_says_what_the_one_that_was_read_does(new_process):
    for op in ("Reshape", "Conv", "GroupQueryAttention", "EfficientNMS_TRT"):
        spot = builtin_index._Spot(*builtin_index._names()[op][0][1:])
        read = builtin_store.remembered(op, spot.document.without_examples)
        loaded = builtin_store.remembered(op, pytest.fail)
        assert loaded is not read
        for old, new in zip(read.formulas(), loaded.formulas(), strict=True):
            assert nodes(old) == nodes(new)


def test_an_edit_to_a_sheet_counts_at_once(new_process, tmp_path, monkeypatch):
    copy = shutil.copytree(builtin_store.BUILTIN / "functions", tmp_path / "sheets" / "functions")
    monkeypatch.setattr(builtin_store, "BUILTIN", copy.parent)
    assert builtin_store.remembered("a", lambda: 1) == 1
    new_process()
    assert builtin_store.remembered("a", lambda: 2) == 1
    with next(copy.glob("*.yaml")).open("a") as file:
        file.write("\n")
    new_process()
    assert builtin_store.remembered("a", lambda: 3) == 3


def test_a_file_that_is_cut_short_is_made_again(new_process, tmp_path):
    builtin_store.remembered("a", lambda: list(range(100)))
    (path,) = stored(tmp_path)
    path.write_bytes(path.read_bytes()[:-20])
    assert builtin_store.remembered("a", lambda: 2) == 2
    assert builtin_store.remembered("a", lambda: 3) == 2


def test_a_folder_that_others_can_write_to_is_not_used(new_process, tmp_path):
    builtin_store.remembered("a", lambda: 1)
    os.chmod(tmp_path / "cache" / "opsheet", 0o777)
    new_process()
    assert builtin_store.remembered("a", lambda: 2) == 2


def test_without_a_cache_folder_the_sheets_are_read(new_process, tmp_path):
    (tmp_path / "cache").write_text("a file")
    assert "Conv" in builtin_index.words()
