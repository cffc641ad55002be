import contextlib
import shlex

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from prepkit_core.cli import main, streaming
from prepkit_core.files import batches


@pytest.fixture
def small_batches(monkeypatch):
    """Some dozens of rows, so that a table of a thousand passes for a large one."""
    monkeypatch.setattr(batches, "BATCH_CELLS", 300)
    monkeypatch.setattr(streaming, "OUTPUT_CELLS", 1)
    monkeypatch.setattr(streaming, "LEAST_ROWS", 50)


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    x = rng.normal(size=1_000).round(2)
    city = rng.choice(["Oslo", "Lima", "Pune"], 1_000)
    label = np.where(x + (city == "Oslo") + rng.normal(size=1_000) > 0, "yes", "no")
    z = rng.normal(size=1_000).round(4)
    return pd.DataFrame({"id": range(1_000), "x": x, "z": z, "city": city, "label": label})


@pytest.fixture
def prepkit(tmp_path, table):
    """Runs a command line in a folder that holds `table` as data.csv, and gives its output."""

    def run(line, fails=False):
        result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
        assert (result.exit_code != 0) == fails, result.output
        return result

    with contextlib.chdir(tmp_path):
        table.to_csv("data.csv", index=False)
        yield run
