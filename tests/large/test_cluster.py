"""On a real cluster of two worker processes, everything gives what it gives locally."""

import json
import os
import socket
from pathlib import Path

import dask.dataframe as dd
import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, get_task_stream

from large import cluster_plugin
from prepkit_core import (
    PrepClassifier,
    PrepkitError,
    PrepRegressor,
    PrepSearch,
    Recipe,
    Registry,
    compare,
    sampling,
    workers,
)
from prepkit_fe.learning import meta
from prepkit_fe.learning.policy import Policy

FEATURES = ["x", "z", "city"]


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture
def on_cluster(prepkit, client):
    """Runs a command with --scheduler, and gives its output and the number of jobs."""

    def run(line):
        with get_task_stream(client) as stream:
            result = prepkit(f"{line} --scheduler {client.scheduler.address}")
        return result.stdout, sum("batch_of" in str(task["key"]) for task in stream.data)

    return run


def test_a_feature_search_sends_only_its_folds(prepkit, on_cluster, table):
    table[:150].to_csv("data.csv", index=False)
    line = (
        "fit data.csv --target label --drop id --model forest --strategy fel --set evaluator=exact"
        " --set evaluations=2 --holdout 0 --json"
    )
    printed, jobs = on_cluster(f"{line} --out there")
    assert printed == prepkit(f"{line} --out here").stdout
    assert jobs % 4 == 0
    assert 8 <= jobs < 40  # One forest has more trees than that.
    there, here = (Recipe.load(name).predict_proba(table) for name in ("there", "here"))
    np.testing.assert_array_equal(there, here)


def test_compare_is_one_job_for_each_entry_and_split(prepkit, on_cluster):
    line = "compare data.csv --target label --strategy random --set trials=2 --splits 2 --json"
    printed, jobs = on_cluster(line)
    there, here = (json.loads(text)["entries"] for text in (printed, prepkit(line).stdout))
    assert [entry["score"] for entry in there] == [entry["score"] for entry in here]
    assert jobs == 3 * 2


def test_meta_training_gives_the_same_policy(prepkit, on_cluster, table, monkeypatch):
    monkeypatch.setattr(meta, "EPISODES_PER_COMMIT", 2)
    table[:80].to_csv("data.csv", index=False)
    _, jobs = on_cluster("meta-train data.csv --iterations 6 --out there.npz")
    prepkit("meta-train data.csv --iterations 6 --out here.npz")
    there, here = (Policy.load(Path(name)).weights for name in ("there.npz", "here.npz"))
    np.testing.assert_equal(there, here)
    assert jobs > 6


def test_a_plugins_strategy_and_operator_run_on_the_workers(client, table, tmp_path):
    def score():
        result = compare(
            table[FEATURES],
            table["label"],
            "squashing",
            strategy_params={"folder": str(tmp_path)},
            splits=2,
            scoring="neg_log_loss",
            registry=Registry(cluster_plugin),
        )
        return result.entries[1].score.value

    with joblib.parallel_config(backend="dask"):
        there = score()
    searchers = {int(path.name) for path in tmp_path.iterdir()}
    assert searchers
    assert searchers <= set(client.run(os.getpid).values())
    assert there == score()


def test_a_dask_frame_gives_the_same_recipe_and_lazy_results(client, table):
    table.index = table.index[::-1] * 2
    parts = dd.from_pandas(table, npartitions=4, sort=False)
    here = PrepClassifier("default").fit(table[FEATURES], table["label"], table["id"])
    there = PrepClassifier("default").fit(parts[FEATURES], parts["label"], parts["id"])
    assert there.recipe_.formulas() == here.recipe_.formulas()
    # This leaves a partition empty.
    parts, table = parts[parts["id"] > 300], table[table["id"] > 300]
    lazy = there.recipe_.transform(parts)
    assert lazy.npartitions == 4
    pd.testing.assert_frame_equal(lazy.compute(), here.recipe_.transform(table))
    assert there.predict(parts).compute().tolist() == here.predict(table).tolist()
    np.testing.assert_allclose(there.predict_proba(parts).compute(), here.predict_proba(table))
    with pytest.raises(PrepkitError, match="no column 'z'"):
        there.predict(parts[["x", "city"]])


def test_a_large_dask_frame_is_sampled_from_all_partitions(client, table, monkeypatch):
    monkeypatch.setattr(sampling, "MAX_CELLS", 200)
    parts = dd.from_pandas(table, npartitions=5)
    model = PrepRegressor("default").fit(parts[["id"]], parts["id"] * 2.0)
    assert "sample of 200 of the 1,000 rows" in str(model.recipe_)
    assert abs(model.recipe_.transform(table)["id"].mean()) < 0.2
    np.testing.assert_allclose(model.predict(table), table["id"] * 2, atol=15)


def test_what_a_dask_frame_cannot_do_is_refused(client, table):
    parts = dd.from_pandas(table, npartitions=2)
    with pytest.raises(PrepkitError, match="y must be a Dask Series"):
        PrepSearch("default").fit(parts[FEATURES], table["label"])
    search = PrepSearch("default", strategy_params={"pin": {"encoding": "target-mean"}})
    with pytest.raises(PrepkitError, match="cannot be cross-fitted"):
        search.fit_transform(parts[FEATURES], parts["label"])


def test_an_absent_scheduler_is_named(prepkit, monkeypatch):
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.2)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{held.getsockname()[1]}"
        refusal = prepkit(f"compare data.csv --target label --scheduler {address}", fails=True)
    assert f"Cannot run jobs at {address}" in refusal.output


def test_killing_a_worker_loses_nothing(client, table, tmp_path):
    def history():
        model = cluster_plugin.Dying(str(tmp_path / "fuse"), os.getpid())
        search = PrepSearch("random", strategy_params={"trials": 3}, model=model)
        return search.fit(table[FEATURES], table["label"]).recipe_.summary.history

    (tmp_path / "fuse").touch()
    with joblib.parallel_config(backend="dask"):
        there = history()
    assert not (tmp_path / "fuse").exists()
    assert there == history()
