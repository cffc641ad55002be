"""Past a limit of docs/limits.md comes a refusal, within a cap on memory and processor time."""

import csv
import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from prepkit_core import PrepkitError, PrepRegressor, PrepSearch, Recipe
from prepkit_core.files import workbook
from prepkit_core.recipe import archive, graph, storage
from prepkit_core.table import schema, target
from robustness.forging import opened, write_members

CAPPED = """
import json, resource, sys
import numpy as np, pandas as pd
from prepkit_core import PrepClassifier, PrepkitError, Recipe

def shown(name):
    recipe = Recipe.load(name)
    recipe.matrix({"x": 1.0, "city": "a"})
    return f"{len(str(recipe) + str(recipe.formulas()))} characters"

def fitted(data, classes=2):
    PrepClassifier().fit(data, [f"c{row % classes}" for row in range(len(data))])

def categories(count):
    levels = pd.Categorical([f"level {row % 100}" for row in range(300)])
    return pd.DataFrame(dict.fromkeys(range(count), levels))

import sklearn.metrics
pages = int(open("/proc/self/statm").read().split()[0])
resource.setrlimit(resource.RLIMIT_AS, (pages * resource.getpagesize() + 2**31,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (40, 40))
answers = {}
for call in sys.argv[1:]:
    try:
        answers[call] = eval(call)
    except PrepkitError as error:
        answers[call] = str(error)
print(json.dumps(answers))
"""
REFUSALS = {
    "fitted(np.zeros((4, 20_001)))": "20,001 columns, and the limit is 20,000",
    "fitted(np.zeros((2_002, 1)), 1_001)": "1,001 classes, and the limit is 1,000",
    "fitted(categories(1_001))": "limit of 100,000 outputs",
    "shown('zeros')": "unpacks to over 100 times its size",
    "shown('lists')": "unpacks to over 100 times its size",
    "shown('understated')": "damaged",
    "shown('nested')": "nested over 100 deep",
    "shown('very nested')": "nested over 100 deep",
    "shown('long array')": "claims more cells than the file holds",
    "shown('long empty array')": "claims more cells than the file holds",
    "shown('repeated shape')": "claims more cells than the file holds",
    "shown('many others')": "returned shape",
    "shown('many names')": "100,000 outputs",
    "shown('deep')": "200 steps deep",
}
DOUBLING = ["shown('doubling')", "shown('hidden doubling')"]
X = pd.DataFrame({"x": np.arange(12.0), "city": list("abc") * 4})


def step(operator, *inputs, **state):
    return {"operator": operator, "inputs": inputs, "state": state, "column": None}


def write_forgeries(folder):
    PrepSearch("default").fit(X, X["x"] > 5).recipe_.save(folder / "sound")

    def forged(name, *steps, state=None, **parts):
        content, arrays = opened(folder / "sound")
        content["steps"][-1]["state"] |= state or {}
        if steps:
            content["steps"][1:] = steps
            content["outputs"] = [{"step": len(steps), "names": ["out"]}]
        write_members(folder / name, json.dumps(content | parts).encode(), arrays)

    write_members(folder / "zeros", b"{}", bytes(2**26))
    write_members(folder / "lists", b"[" + b"[]," * 2**23 + b"[]]", b"")
    with zipfile.ZipFile(folder / "sound") as sound:
        header = sound.read("header.json")
    with zipfile.ZipFile(folder / "understated", "w", zipfile.ZIP_DEFLATED) as bomb:
        bomb.writestr("header.json", header)
        bomb.writestr("content.json", bytes(2**24))
        bomb.getinfo("content.json").file_size = 100
    for name, depth in ("nested", 101), ("very nested", 10**6):
        write_members(folder / name, b"[" * depth + b"0" + b"]" * depth, b"")
    shapes = {"long array": [10**9], "long empty array": [10**9, 0], "repeated shape": [[0], 10**9]}
    for name, shape in shapes.items():
        forged(name, state={"levels": {"$array": 0, "dtype": "<f8", "shape": shape}})
    forged("many others", state={"other": 10**9})
    forged("many names", outputs=[{"step": 0, "names": list(map(str, range(100_001)))}])
    forged("deep", *(step("identity", place) for place in range(200)))
    halves = [step("weighted-sum", place, place, weights=[0.5, 0.5]) for place in range(199)]
    forged("doubling", *halves)
    forged(
        "hidden doubling", *(h if n % 2 else step("pick", n, index=0) for n, h in enumerate(halves))
    )


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("The cap on memory needs Linux.")
    write_forgeries(folder := tmp_path_factory.mktemp("forged"))
    command = [sys.executable, "-c", CAPPED, *REFUSALS, *DOUBLING]
    return json.loads(subprocess.check_output(command, cwd=folder))


@pytest.mark.parametrize(("call", "message"), REFUSALS.items())
def test_past_a_limit_comes_a_refusal(answers, call, message):
    assert message in answers[call]


@pytest.mark.parametrize("call", DOUBLING)
def test_a_formula_that_doubles_at_every_step_stays_short(answers, call):
    assert int(answers[call].removesuffix(" characters")) < 300_000


@pytest.mark.parametrize("limit", ["MAX_JSON_BYTES", "MAX_ARRAY_BYTES"])
def test_a_file_past_the_size_limit_is_neither_read_nor_written(limit, tmp_path, monkeypatch):
    recipe = PrepRegressor("default").fit(X, X["x"]).recipe_
    recipe.save(tmp_path / "saved")
    monkeypatch.setattr(archive, limit, 8)
    with pytest.raises(PrepkitError, match="larger than the limit of 8 bytes"):
        Recipe.load(tmp_path / "saved")
    with pytest.raises(PrepkitError, match="past the size limit"):
        recipe.save(tmp_path / "saved")


def test_real_content_that_packs_like_a_bomb_still_opens(tmp_path):
    archive.write_archive(tmp_path / "zeros", "state", np.zeros(2**20))
    assert_array_equal(archive.read_archive(tmp_path / "zeros", "state"), np.zeros(2**20))


def test_a_recipe_too_deep_to_load_is_not_saved(tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "MAX_DEPTH", 2)
    with pytest.raises(PrepkitError, match="over 2 steps deep"):
        PrepRegressor("default").fit(X, X["x"]).recipe_.save(tmp_path / "saved")


def test_the_manual_states_the_limits_in_force():
    page = (Path(__file__).parents[2] / "docs" / "limits.md").read_text()
    stated = [int(n.replace(",", "")) for n in re.findall(r"^\|[^|]+\| ([\d,]+)", page, re.M)]
    assert stated == [
        schema.MAX_COLUMNS,
        target.MAX_CLASSES,
        csv.field_size_limit(),
        workbook._MAX_ROWS,
        graph.MAX_OUTPUT_COLUMNS,
        storage.MAX_DEPTH,
        archive.MAX_JSON_BYTES // 2**20,
        archive.MAX_ARRAY_BYTES // 2**30,
        archive.MAX_EXPANSION,
        archive.MAX_NESTING,
    ]
