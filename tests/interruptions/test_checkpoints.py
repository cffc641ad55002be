import attrs
import numpy as np
import pytest
import torch
from sklearn.linear_model import Ridge

from prepkit_core import (
    Clock,
    Found,
    Node,
    PrepkitError,
    PrepRegressor,
    Registry,
    Trial,
    as_operator,
    hookimpl,
)
from prepkit_core.checkpoints.digests import digest
from prepkit_core.checkpoints.journal import MANIFEST, Journal
from prepkit_core.plugins.registry import default_registry
from prepkit_core.search import task as task_module

ROWS = np.arange(500)


@pytest.fixture
def fit(tmp_path, planted):
    def fitted(X=planted[0], y=planted[1], extra=None, **changes):
        parameters = {"strategy": "random", "strategy_params": {"trials": 2}, "cv": 0.25}
        search = PrepRegressor(**{"checkpoint": tmp_path, **parameters, **changes})
        return search.fit(X, y, **extra or {}).recipe_

    return fitted


@pytest.fixture
def model_fits(monkeypatch):
    calls, original = [], task_module._fit_and_predict
    monkeypatch.setattr(
        task_module, "_fit_and_predict", lambda *job: calls.append(1) or original(*job)
    )
    return calls


@pytest.fixture
def journal(tmp_path):
    return Journal.open(tmp_path, {}, 0, default_registry())


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_another_search_is_refused_by_what_differs(fit, planted, tmp_path):
    X, y = planted
    fit(model=Ridge())
    before = contents(tmp_path)
    changes = {
        "data": {"X": X.assign(city=X["city"].mask(ROWS == 7, "Rome"))},
        "target": {"y": y.mask(ROWS == 7, 0.0)},
        "weights": {"extra": {"sample_weight": ROWS % 2 + 1}},
        "groups": {"extra": {"groups": ROWS % 50}},
        "times": {"extra": {"times": ROWS}},
        "validation rows": {"cv": 3},
        "holdout": {"holdout": 0.2},
        "strategy, strategy parameters": {"strategy": ["default", "random"]},
        "strategy parameters": {"strategy_params": {"trials": 3}},
        "model": {"model": Ridge(alpha=2)},
        "metric": {"scoring": "neg_mean_absolute_error"},
        "time limit": {"time_limit": 600},
        "seed": {"random_state": 1},
        "plugins or their versions": {"registry": Registry(object())},
    }
    for name, change in changes.items():
        with pytest.raises(PrepkitError, match=f"differs in: {name}\\. "):
            fit(**{"model": Ridge()} | change)
    assert contents(tmp_path) == before


def test_a_search_without_a_seed_resumes_with_the_one_it_drew(fit, model_fits):
    first = fit(random_state=None, holdout=0.2)
    count = len(model_fits)
    assert fit(random_state=None, holdout=0.2, n_jobs=2).summary == first.summary
    assert len(model_fits) == count > 0


def test_damaged_steps_are_computed_again_and_other_files_stay(fit, tmp_path, model_fits, caplog):
    (tmp_path / "mine.step").write_text("mine")
    first, whole = fit(), contents(tmp_path)
    count = len(model_fits)
    for path in set(tmp_path.glob("*.step")) - {tmp_path / "mine.step"}:
        path.write_bytes(path.read_bytes()[:-30])
    assert fit().summary == first.summary
    assert "computed again" in caplog.text
    assert (len(model_fits), contents(tmp_path)) == (2 * count, whole)
    assert whole["mine.step"] == b"mine"


@pytest.mark.parametrize(("name", "folder"), [(MANIFEST, "."), ("notes.txt", "notes.txt")])
def test_a_file_in_the_way_is_refused_and_kept(fit, tmp_path, name, folder):
    (tmp_path / name).write_text("mine")
    with pytest.raises(PrepkitError, match=name):
        fit(checkpoint=tmp_path / folder)
    assert contents(tmp_path) == {name: b"mine"}


def test_a_chain_resumes_after_its_last_finished_stage(fit, model_fits, planted):
    class Failing:
        broken = True

        @hookimpl
        def prepkit_strategies(self):
            return {"failing": lambda: self}

        def search(self, task):
            if self.broken:
                raise MemoryError
            return Found(task.columns)

    plugin = Failing()
    chain = {"strategy": ["random", "failing"], "registry": Registry(plugin)}
    with pytest.raises(MemoryError):
        fit(**chain)
    plugin.broken, count = False, len(model_fits)
    resumed = fit(**chain)
    assert len(model_fits) == count > 0
    assert np.array_equal(
        resumed.matrix(planted[0]), fit(**chain, checkpoint=None).matrix(planted[0])
    )


def test_values_come_back_as_they_were(journal):
    a, b, product = Node("number", "a"), Node("number", "b"), journal.registry.operator("product")
    anchored = attrs.evolve(a.then(product, b), anchor={"center": np.array([1.5])})
    value = {
        a: (b.then(product, a), a.then(product, b)),
        "$array": [Trial("s", 1, np.inf), 2**100, None, ["node", [0]]],
        "anchored": anchored,
    }
    journal.remembered("step", lambda: value, Clock())
    stored = journal.remembered("step", lambda: None, Clock())
    assert (stored, repr(stored)) == (value, repr(value))
    assert stored["anchored"].anchor["center"].tolist() == [1.5]


def test_a_step_that_ran_out_of_its_share_of_time_is_not_stored(journal):
    clock = Clock.after(600)
    assert journal.remembered("step", lambda: clock.share(0).expired(), clock)
    assert not journal.remembered("step", clock.expired, clock)
    assert journal.reused == 0


def test_what_cannot_be_stored_does_not_stop_the_search(journal, tmp_path, caplog):
    node = Node("number", "a").then(as_operator(np.square, "unregistered"))
    assert journal.remembered("step", lambda: node, Clock()) is node
    assert "'unregistered'" in caplog.text
    journal.folder = tmp_path / "gone"
    assert journal.remembered("step", lambda: 1, Clock()) == 1
    assert "does not grow" in caplog.text


def test_functions_and_modules_count_by_their_content():
    def module(seed):
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            return torch.nn.Sequential(torch.nn.LazyLinear(2), torch.nn.Linear(2, 1))

    assert digest(module(0)) == digest(module(0)) != digest(module(1))
    assert digest(lambda x: x + 1) == digest(lambda x: x + 1) != digest(lambda x: x + 2)
