import os
import shutil
import subprocess
import sysconfig
import tomllib
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("package", "line", "contract"),
    [
        ("prepkit_core", "import prepkit_ops_sklearn", "Members meet only through the registry"),
        ("prepkit_search", "import prepkit_ops_sklearn", "Members meet only through the registry"),
        ("prepkit_core", "import torch", "Core and operators need no torch"),
        (
            "prepkit_example",
            "from prepkit_core.arrays import Array",
            "Members use only the public names of core",
        ),
    ],
)
def test_a_forbidden_import_breaks_its_contract(repository, tmp_path, package, line, contract):
    for source in repository.glob("*/src/prepkit_*"):
        shutil.copytree(source, tmp_path / source.name)
    shutil.copy(repository / "pyproject.toml", tmp_path)
    (tmp_path / package / "offender.py").write_text(line)
    done = subprocess.run(
        [Path(sysconfig.get_path("scripts"), "lint-imports")],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert f"{contract} BROKEN" in done.stdout


def test_the_contracts_cover_every_member(repository, members):
    linter = tomllib.loads((repository / "pyproject.toml").read_text())["tool"]["importlinter"]
    layers, _, public_names = linter["contracts"]
    outer = {*members, "prepkit_example"} - {"prepkit_core"}
    assert set(linter["root_packages"]) == {*outer, "prepkit_core"}
    assert set(layers["layers"][0].split(" | ")) == set(public_names["source_modules"]) == outer
