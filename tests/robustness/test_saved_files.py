"""Files that earlier releases saved still open, and a write that fails loses nothing."""

import contextlib
import json
import shlex
import shutil
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from prepkit_core import PrepkitError, Recipe, Registry
from prepkit_core.cli import main
from robustness.budgets import STRATEGIES
from robustness.forging import opened, write_members
from robustness.make_saved_files import FOLDER, answers

SAVED = sorted({*STRATEGIES, "operators", *(path.stem for path in FOLDER.glob("*.prepkit"))})


@pytest.mark.parametrize("name", SAVED)
def test_a_file_of_an_earlier_release_gives_the_same_answers(name):
    """If a new strategy has no file, run make_saved_files.py. Never replace an old one."""
    recipe = Recipe.load(FOLDER / f"{name}.prepkit")
    found = answers(recipe, pd.read_csv(FOLDER / "input.csv"))
    expected = pd.read_csv(FOLDER / f"{name}.csv", dtype=float)
    pd.testing.assert_frame_equal(found, expected, rtol=1e-9, atol=1e-12)
    assert f"Found by {name} " in str(recipe)


def test_every_built_in_end_model_has_a_file():
    origins = Registry().origins
    built_in = {name for (what, name), by in origins.items() if what == "model" and by.built_in}
    assert built_in <= {opened(path)[0]["summary"]["model"] for path in FOLDER.glob("*.prepkit")}


@pytest.mark.skipif(sys.platform == "win32", reason="It limits the size of files.")
def test_a_full_disk_or_a_kill_during_a_save_keeps_the_earlier_file(tmp_path):
    code = """
import os, resource, signal, sys
from prepkit_core import PrepkitError, Recipe
recipe = Recipe.load(sys.argv[1])
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (1_000, 1_000))
try:
    recipe.save("kept")
except PrepkitError as error:
    print(error, os.listdir(), flush=True)
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)  # The same write now kills the process.
recipe.save("kept")
"""
    earlier, later = FOLDER / "auto.prepkit", FOLDER / "fix.prepkit"
    kept = shutil.copyfile(earlier, tmp_path / "kept")
    command = [sys.executable, "-B", "-c", code, later]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.stdout == "Cannot write kept: File too large. ['kept']\n"
    assert result.returncode == -signal.SIGXFSZ
    assert kept.read_bytes() == earlier.read_bytes()
    (leftover,) = tmp_path.glob(".prepkit-*/kept")
    Recipe.load(later).save(kept)
    assert Recipe.load(kept).summary.strategy == "fix"
    assert leftover.stat().st_size == 1_000


@pytest.mark.parametrize(
    "line",
    [
        "show r.prepkit --report r.prepkit",
        "export r.prepkit --to sql --out r.prepkit",
        "apply r.prepkit data.csv --out data.csv",
        "predict r.prepkit data.csv --out r.prepkit",
        "fit data.csv --target a --out new.prepkit --features-out data.csv",
        "fit data.csv --target a --out new.prepkit --report data.csv",
        "fit other.csv --target a --validation data.csv --out data.csv",
        "meta-train data.csv --out data.csv",
    ],
)
def test_no_command_writes_over_its_input(line, tmp_path):
    for name, source in ("r.prepkit", "auto.prepkit"), ("data.csv", "input.csv"):
        shutil.copyfile(FOLDER / source, tmp_path / name)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with contextlib.chdir(tmp_path):
        shutil.copyfile("data.csv", "other.csv")
        result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert "is the input" in result.output
    assert {path: path.read_bytes() for path in before} == before


def first_step(content, operator):
    return next(step for step in content["steps"] if step["operator"] == operator)


def overwrite(arrays, reference, value, place=0):
    np.frombuffer(arrays, reference["dtype"], place + 1, reference["$array"])[place] = value


FORGERIES = {
    "raised in formula": lambda c, _: first_step(c, "fill-mean")["state"].update(fill=0),
    "names than columns": lambda c, _: c["outputs"][0].update(names=["two", "names"]),
    "same name": lambda c, _: c["outputs"][1].update(names=c["outputs"][0]["names"]),
    "surrogates": lambda c, _: c["outputs"][0].update(names=["\ud800"]),
    "does not fit its classes": lambda c, _: c["classes"].update(shape=[1]),
    "not a valid": lambda c, _: c["model"].update(roots=""),
    "node that does not exist": lambda c, a: overwrite(a, c["model"]["children"], 2**20, 1),
    "output that does not exist": lambda c, a: overwrite(a, c["model"]["feature"], -1),
}


@pytest.mark.parametrize("cause", FORGERIES)
def test_a_fault_behind_a_valid_checksum_is_refused_at_load(cause, tmp_path):
    content, arrays = opened(FOLDER / "fel.prepkit")
    FORGERIES[cause](content, arrays := bytearray(arrays))
    write_members(tmp_path / "forged", json.dumps(content).encode(), arrays)
    with pytest.raises(PrepkitError, match=cause):
        Recipe.load(tmp_path / "forged")
