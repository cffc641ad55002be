import contextlib
import shlex

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from prepkit_core.cli import main


@pytest.fixture
def table():
    """Text cells, in which `x` alone decides the label."""
    rng = np.random.default_rng(0)
    x = (rng.uniform(1, 3, 120) * np.tile([-1, 1], 60)).round(2)
    columns = {
        "id": [f"{row:04}" for row in range(120)],
        "x": x,
        "city": rng.choice(["Oslo", "Lima", "Pune"], 120),
        "label": np.where(x > 0, "yes", "no"),
    }
    return pd.DataFrame(columns).astype(str)


@pytest.fixture
def prepkit(tmp_path, table):
    """Runs a command line in a folder that holds `table` as data.csv."""

    def run(line, fails=False):
        result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False, color=True)
        assert (result.exit_code != 0) == fails, result.output
        return result

    with contextlib.chdir(tmp_path):
        table.to_csv("data.csv", index=False)
        yield run


@pytest.fixture
def fit(prepkit):
    def run(options="", fails=False):
        start = "fit data.csv --target label --drop id --strategy default --out r.prepkit"
        return prepkit(f"{start} {options}", fails)

    return run
