from functools import partial

import attrs
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.__main__ import ROOT, main
from benchmarks.measuring import measure
from benchmarks.peers import standard
from benchmarks.protocols import EIGHTY_PERCENT, PAPER, R2, Fifths
from benchmarks.reporting import SECTIONS, summary
from benchmarks.suites import GROUPS, SUITES
from benchmarks.tables import generated
from benchmarks.tools import Fitted, validating_on, with_all_rows, worst_of

# Measurements fork on purpose, while the libraries' thread pools are idle.
pytestmark = pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")

PAGE = "before\n<!-- paper: start -->\nold\n<!-- paper: end -->\nafter\n"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    paper = SUITES["paper"]
    quick = {name: paper.tools[name] for name in ("default", "random", "boosting")}
    monkeypatch.setitem(SUITES, "paper", attrs.evolve(paper, tools=quick))
    X, y = generated(150)
    X.join(y).to_csv(tmp_path / "tiny.csv", index=False)
    (tmp_path / "datasets.csv").write_text(
        "suite,name,file,target,task\npipelines,tiny,tiny.csv,label,classification"
    )
    for name, text in {
        "published/diffprep_logistic.csv": "name,random\ntiny,0.125\nother,0.9",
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
            "tool": ["ours_stand_in"] * 3 + ["boosting"] * 3,
            "repeat": 0,
            "yardstick_s": [1, 1, 2, 1, 1, 2],
            "score": [0.9, 0.5, 0.4, 0.6, 0.5, 0.5],
            "columns": [2, 4, 9, 1, 1, 1],
            "cpu_s": [1, 2, 9, 1, 1, 2],
            "wall_s": [5, 5, 10, 1, 1, 2],
            "peak_mb": [100, 300, 200, 50, 50, 50],
        }
    )
    published = pd.DataFrame({"ours": [0.1, 0.2, 0.6, 1.0]}, index=list("abcd"))
    assert list(summary(results, "accuracy", "boosting", "boosting", published).iloc[0]) == [
        *["ours_stand_in", "0.6000", "0.3000", "+0.0000", "1 / 1"],
        *["12.0", "20.0", "3.0", "300", "5"],
    ]


def test_a_complete_run_writes_scores_and_only_its_own_table(folder):
    run(folder, "--jobs", "2")
    results = pd.read_csv(folder / "benchmarks/results/paper.csv", index_col="tool")
    assert list(results.index) == ["default", "random", "boosting"]
    assert results.loc["boosting", "columns"] == 4
    page = (folder / "docs/benchmarks.md").read_text()
    assert page.startswith("before\n<!-- paper: start -->\n\n## DiffPrep")
    assert page.endswith("|\n\n<!-- paper: end -->\nafter\n")
    assert f"| random | {results.loc['random', 'score']:.4f} | 0.1250 |" in page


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


def test_an_update_replaces_only_its_tools_and_keeps_each_runs_yardstick(folder):
    scores = folder / "benchmarks/results/paper.csv"
    scores.parent.mkdir(parents=True)
    scores.write_text(
        "table,tool,repeat,score,columns,cpu_s,wall_s,peak_mb,yardstick_s\n"
        "tiny,default,0,0.01,6,1,1,1,500\n"
        "tiny,random,0,0.02,6,1500,1,1,500\n"
        "tiny,boosting,0,0.03,4,500,1,1,500\n"
    )
    before = pd.read_csv(scores)
    run(folder, "--tools", "default", "--update")
    after = pd.read_csv(scores)
    pd.testing.assert_frame_equal(after[1:], before[1:], check_dtype=False)
    assert after.loc[0, "score"] > 0.3
    assert after.loc[0, "yardstick_s"] != 500
    assert "| 1500.0 | 1.0 | 3.0 |" in (folder / "docs/benchmarks.md").read_text()

    scores.write_text(scores.read_text().replace("tiny", "other"))
    with pytest.raises(SystemExit, match="other tables"):
        run(folder, "--tools", "default", "--update")


@pytest.mark.parametrize("more", [[], ["--tools", "default", "--tables", "tiny"]])
def test_an_update_needs_tools_and_all_tables(folder, capsys, more):
    with pytest.raises(SystemExit):
        run(folder, "--update", *more)
    assert "--update needs --tools" in capsys.readouterr().err


def test_a_group_skips_the_suites_without_the_tool(folder, monkeypatch):
    monkeypatch.setitem(GROUPS, "both", ["svm", "paper"])
    main(["both", "--data", str(folder), "--tools", "default", "--update"], root=folder)
    assert [path.name for path in (folder / "benchmarks/results").iterdir()] == ["paper.csv"]


@pytest.mark.parametrize("section", sorted(SECTIONS.iterdir()), ids=lambda path: path.stem)
def test_the_manual_has_a_section_only_for_suites_with_results(section):
    page = (ROOT / "docs/benchmarks.md").read_text()
    assert section.stem in SUITES
    assert f"<!-- {section.stem}: start -->" in page
    has_results = (ROOT / f"benchmarks/results/{section.stem}.csv").exists()
    assert (section.read_text() in page) == has_results


def test_a_tenth_of_the_cells_is_blanked_alike_for_every_tool():
    table = pd.DataFrame(np.ones((100, 5))), pd.Series(np.arange(100) % 2)
    first, second = (attrs.evolve(PAPER, missing=0.1)(table) for _ in range(2))
    parts = first.train, first.validation, first.scored
    assert sum(X.isna().sum().sum() for X, _ in parts) == 50
    assert first.train[0].equals(second.train[0])


def test_tools_that_divide_the_rows_anew_leave_the_test_rows_out():
    table = generated(100)
    eighty = list(EIGHTY_PERCENT(table).train[1].index)
    assert list(with_all_rows(lambda split: split, PAPER(table)).train[1].index) == eighty
    drawn = [validating_on(0.25, lambda split: split, EIGHTY_PERCENT(table, r)) for r in (0, 1)]
    for split in drawn:
        assert len(split.validation[1]) == 20
        assert sorted([*split.train[1].index, *split.validation[1].index]) == sorted(eighty)
    assert set(drawn[0].train[1].index) != set(drawn[1].train[1].index)


def test_the_worst_tool_is_kept():
    def guessing(split):
        return Fitted(DummyClassifier(strategy="constant", constant=1).fit(*split.train), 0)

    assert worst_of([standard, guessing, standard], PAPER(generated(300))).columns == 0


def test_the_protocol_sets_the_score_the_repeats_and_the_most_rows():
    diabetes = partial(load_diabetes, return_X_y=True, as_frame=True)
    protocol = attrs.evolve(EIGHTY_PERCENT, score=R2, repeats=2, max_train_rows=100)
    results = measure({"diabetes": diabetes}, {"standard": standard}, protocol)
    X, y = diabetes()
    test, train, _ = np.split(np.random.RandomState(1).permutation(442), [88, 188])
    ridge = make_pipeline(StandardScaler(), Ridge()).fit(X.iloc[train], y.iloc[train])
    assert list(results["repeat"]) == [0, 1]
    assert list(results["score"]) == pytest.approx([ridge.score(X.iloc[test], y.iloc[test])] * 2)
