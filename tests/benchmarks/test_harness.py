from functools import partial

import numpy as np
import pandas as pd
import pytest

from benchmarks.__main__ import main
from benchmarks.measuring import measure
from benchmarks.protocols import EIGHTY_PERCENT, Fifths
from benchmarks.reporting import summary
from benchmarks.tables import generated
from benchmarks.tools import standard

PAGE = "before\n<!-- paper: start -->\nold\n<!-- paper: end -->\nafter\n"


@pytest.fixture
def folder(tmp_path):
    X, y = generated(150)
    X.join(y).to_csv(tmp_path / "tiny.csv", index=False)
    (tmp_path / "datasets.csv").write_text("suite,name,file,target\npipelines,tiny,tiny.csv,label")
    for name, text in {
        "published/diffprep_logistic.csv": "name,fix\ntiny,0.125\nother,0.9",
        "docs/benchmarks.md": PAGE,
    }.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text)
    return tmp_path


def run(folder, *arguments):
    main(["paper", "--data", str(folder), *arguments], root=folder)


def assert_nothing_written(folder):
    assert (folder / "docs/benchmarks.md").read_text() == PAGE
    assert not (folder / "benchmarks").exists()


@pytest.mark.parametrize(
    ("validates", "development", "edges"),
    [
        (True, False, (0, 20, 40)),
        (False, False, (0, 20, 20)),
        (True, True, (20, 40, 60)),
        (False, True, (20, 40, 40)),
    ],
)
def test_each_role_gets_its_rows(validates, development, edges):
    split = Fifths(validates=validates, development=development)(generated(103))
    _, scored, validation, train = np.split(np.random.RandomState(1).permutation(103), edges)
    assert list(split.scored[0].index) == list(scored)
    assert list(split.train[0].index) == list(train)
    assert (list(split.validation[0].index) if split.validation else []) == list(validation)


def test_summary_by_hand():
    results = pd.DataFrame(
        {
            "table": list("abcabc"),
            "tool": ["ours"] * 3 + ["boosting"] * 3,
            "score": [0.9, 0.5, 0.4, 0.6, 0.5, 0.5],
            "columns": [2, 4, 9, 1, 1, 1],
            "cpu_s": [1, 2, 9, 1, 1, 2],
            "wall_s": [5, 5, 10, 1, 1, 2],
            "peak_mb": [100, 300, 200, 50, 50, 50],
        }
    )
    published = pd.DataFrame({"ours": [0.1, 0.2, 0.6, 1.0]}, index=list("abcd"))
    assert list(summary(results, "boosting", published).iloc[0]) == [
        *["ours", "0.6000", "0.3000", "+0.0000", "1 / 1"],
        *["12.0", "20.0", "3.0", "300", "5"],
    ]


def test_a_complete_run_writes_scores_and_only_its_own_table(folder):
    run(folder, "--jobs", "2")
    results = pd.read_csv(folder / "benchmarks/results/paper.csv", index_col="tool")
    assert list(results.index) == ["default", "random", "fix", "flex", "boosting"]
    assert results.loc["boosting", "columns"] == 4
    page = (folder / "docs/benchmarks.md").read_text()
    assert page.startswith("before\n<!-- paper: start -->\n\n| Tool |")
    assert page.endswith("|\n\n<!-- paper: end -->\nafter\n")
    assert f"| fix | {results.loc['fix', 'score']:.4f} | 0.1250 |" in page


def test_a_partial_run_only_prints(folder, capsys):
    run(folder, "--tools", "default")
    assert "| default | 0." in capsys.readouterr().out
    assert_nothing_written(folder)


def test_a_failed_measurement_gives_no_summary(folder, capsys):
    (folder / "tiny.csv").unlink()
    with pytest.raises(SystemExit, match="failed"):
        run(folder, "--tools", "default")
    assert "Mean accuracy" not in capsys.readouterr().out
    assert_nothing_written(folder)


def test_an_unknown_table_gets_the_known_ones(folder):
    with pytest.raises(SystemExit, match="tiny"):
        run(folder, "--tables", "huge")


def hungry(split):
    if len(split.train[1]) == 80:  # Not while warming up.
        np.ones(100_000_000, dtype=np.uint8)
    return standard(split)


def test_memory_is_charged_to_the_tool_that_used_it():
    tools = {"hungry": hungry, "modest": standard}
    peaks = measure({"tiny": partial(generated, 100)}, tools, EIGHTY_PERCENT)["peak_mb"]
    assert 50 < peaks[0] - peaks[1] < 150
