"""A wheel has what the checkout has."""

import tomllib

from support import ROOT


def test_every_package_is_listed():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    found = {
        ".".join((package, *marker.parent.relative_to(ROOT / folder).parts))
        for package, folder in settings["package-dir"].items()
        for marker in (ROOT / folder).rglob("__init__.py")
    }
    assert set(settings["packages"]) == found | {"opsheet.ops_yaml"}


def test_ci_pins_each_dependency_at_its_floor():
    needed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    pinned = [line for line in (ROOT / ".ci" / "floors.txt").read_text().splitlines() if not line.startswith("#")]
    assert [line.replace("==", ">=").removesuffix(".*").removesuffix(".0") for line in pinned] == needed
