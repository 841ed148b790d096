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
