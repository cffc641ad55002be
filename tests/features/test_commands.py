import contextlib
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.metrics import r2_score

from features.planted import planted
from prepkit_core.cli import main
from prepkit_fe.learning.policy import Policy

TRAIN = "meta-train small.csv labels.csv=y --out p.npz"


@pytest.fixture
def prepkit(tmp_path):
    def run(line, fails=False):
        result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
        assert (result.exit_code != 0) == fails, result.output
        return result.output

    with contextlib.chdir(tmp_path):
        X, y = planted()
        X.assign(y=y).to_csv("data.csv", index=False)
        X.assign(y=y)[:60].to_csv("small.csv", index=False)
        X.assign(y=y > 0)[["y", "a", "b"]][:60].to_csv("labels.csv", index=False)
        yield run


def test_fit_prints_formulas_and_its_file_predicts(prepkit):
    budget = "--set evaluations=200 --set max_columns=2 --cv 0.25"
    printed = prepkit(f"fit data.csv --target y --strategy cafem --model forest {budget} --out r")
    assert re.search(r"feature_\d+ +compute .*[*/] [ab]\b", printed)
    X, y = planted(seed=1)
    X.to_csv("new.csv", index=False)
    prepkit("predict r new.csv --out predicted.csv")
    assert r2_score(y, pd.read_csv("predicted.csv")["prediction"]) > 0.9


def test_meta_train_resumes_from_its_file_and_cafem_takes_the_result(prepkit):
    prepkit(f"{TRAIN} --iterations 6")
    first = Policy.load(Path("p.npz"))
    prepkit(f"{TRAIN} --iterations 7 --resume")
    second = Policy.load(Path("p.npz"))
    assert (first.iterations, second.iterations) == (6, 7)
    start = Policy.fresh(first.actions, first.arities, seed=0)
    six_steps, one_step = (np.abs(p.weights[0] - first.weights[0]).max() for p in (start, second))
    assert 0 < one_step < six_steps / 2
    own = "--strategy cafem --set policy=p.npz --set evaluations=20"
    assert "cafem" in prepkit(f"fit small.csv --target y {own} --out r") + prepkit("show r")


def test_the_same_seed_trains_the_same_policy(prepkit):
    prepkit("meta-train small.csv --out one.npz --iterations 2")
    prepkit("meta-train small.csv --out two.npz --iterations 2 --resume")
    np.testing.assert_equal(*(Policy.load(Path(name)).weights for name in ("one.npz", "two.npz")))


def test_a_policy_is_not_lost_to_a_wrong_resume(prepkit):
    prepkit(f"{TRAIN} --iterations 1")
    saved = Path("p.npz").read_bytes()
    for line in [f"{TRAIN} --seed 1", "meta-train small.csv --out p.npz"]:
        assert "other tables or with another seed" in prepkit(f"{line} --resume", fails=True)
    assert Path("p.npz").read_bytes() == saved


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("small.csv --out small.csv", "is the input"),
        ("small.csv --out absent/p.npz", "does not exist"),
        ("absent.csv --out p.npz", "absent.csv"),
        ("small.csv=price --out p.npz", "small.csv: Unknown column 'price'"),
        ("small.csv --out data.csv --resume", "data.csv is not a policy"),
        ("--out data.csv small.csv labels.csv", "data.csv is not a policy"),
        ("lone.csv --out p.npz", "lone.csv: "),
    ],
)
def test_meta_train_refuses_bad_input_and_writes_nothing(prepkit, arguments, message):
    Path("lone.csv").write_text("y\n" + "no\nyes\n" * 40)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in prepkit(f"meta-train {arguments} --iterations 1", fails=True)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
