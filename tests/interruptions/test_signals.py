"""Real signals, sent to the real command and to a search in Python."""

import contextlib
import json
import signal
import subprocess
import sys
import threading

import pytest
from click.testing import CliRunner

from prepkit_core import PrepRegressor, Recipe
from prepkit_core.cli import main
from prepkit_core.search.run import INTERRUPTED
from prepkit_fe.greedy.growing import Growth
from prepkit_search.engine.bilevel import BilevelSearch
from prepkit_search.engine.schedule import Engine

# The command, which waits to be signalled once it has stored two steps.
PAUSING = """
import select, signal, os
from prepkit_core.checkpoints.journal import Journal
from prepkit_core.cli import main

def store(journal, path, value, original=Journal._store):
    original(journal, path, value)
    if len(list(journal.folder.glob("*.step"))) == 2:
        reading, writing = os.pipe2(os.O_NONBLOCK)
        signal.set_wakeup_fd(writing)
        print("paused", flush=True)
        select.select([reading], [], [])

Journal._store = store
main()
"""
FIT = "fit data.csv --target y --cv 0.25 --json"
FIX = "--strategy fix --set steps=24 --set restarts=2"


@pytest.fixture
def folder(tmp_path, planted):
    planted[0].assign(y=planted[1]).to_csv(tmp_path / "data.csv", index=False)
    with contextlib.chdir(tmp_path):
        yield tmp_path


def signalled(line, number):
    command = [sys.executable, "-c", PAUSING, *line.split()]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "paused\n"
        process.send_signal(number)
        output = process.stdout.read()
    return process.returncode, output


def run(line):
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def spy(monkeypatch, owner, name, before=lambda count: None):
    calls, original = [], getattr(owner, name)

    def counting(*arguments, **named):
        calls.append(name)
        before(len(calls))
        return original(*arguments, **named)

    monkeypatch.setattr(owner, name, counting)
    return calls


@pytest.mark.parametrize(
    ("options", "slow", "skipped"),
    [("--strategy auto", (Growth, "_chosen"), 2), (FIX, (Engine, "search"), 1)],
)
def test_a_killed_search_resumes_to_the_same_file(folder, monkeypatch, options, slow, skipped):
    line = f"{FIT} {options} --out resumed.prepkit --checkpoint steps"
    assert signalled(line, signal.SIGKILL)[0] == -signal.SIGKILL
    assert not (folder / "resumed.prepkit").exists()
    calls = spy(monkeypatch, *slow)
    assert "Reused 2 steps from steps." in run(line).stderr
    resumed = len(calls)
    run(f"{FIT} {options} --out unbroken.prepkit")
    assert 0 < resumed == len(calls) - resumed - skipped
    assert (folder / "resumed.prepkit").read_bytes() == (folder / "unbroken.prepkit").read_bytes()
    assert Recipe.load("resumed.prepkit").summary.holdout.low > 0


def test_ctrl_c_saves_the_best_so_far_and_the_search_can_go_on(folder):
    line = f"{FIT} --out r.prepkit --checkpoint steps"
    status, output = signalled(line, signal.SIGINT)
    facts = json.loads(output)
    assert (status, facts["notes"]) == (0, [INTERRUPTED])
    assert facts["holdout"]["low"] > 0
    assert "feature_1" in facts["formulas"]
    assert facts["formulas"] == Recipe.load("r.prepkit").formulas()
    assert len(list((folder / "steps").glob("*.step"))) == 2
    assert run(line).stdout == run(f"{FIT} --out unbroken.prepkit").stdout


@pytest.fixture
def ctrl_c():
    """Presses it during the second call. A test run in the background starts out ignoring it."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda count: count == 2 and signal.raise_signal(signal.SIGINT)
    signal.signal(signal.SIGINT, previous)


@pytest.mark.parametrize(
    ("strategy", "model"), [("auto", "linear"), ("auto", "forest"), ("greedy", "linear")]
)
def test_ctrl_c_in_python_keeps_the_features_so_far(planted, monkeypatch, ctrl_c, strategy, model):
    calls = spy(monkeypatch, Growth, "_chosen", ctrl_c)
    recipe = PrepRegressor(strategy, model=model, cv=0.25).fit(*planted).recipe_
    assert (len(calls), recipe.summary.notes) == (2, [INTERRUPTED])
    assert "feature_1" in recipe.feature_names
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_ctrl_c_in_python_keeps_the_pipelines_so_far(planted, monkeypatch, ctrl_c):
    spy(monkeypatch, BilevelSearch, "descend", ctrl_c)
    search = PrepRegressor("fix", strategy_params={"steps": 60}, cv=0.25, holdout=0.3)
    summary = search.fit(*planted).recipe_.summary
    assert summary.notes == [INTERRUPTED]
    assert summary.holdout.low > 0


@pytest.mark.usefixtures("ctrl_c")
def test_a_second_ctrl_c_aborts(planted, monkeypatch):
    spy(
        monkeypatch, Growth, "_chosen", lambda _: [signal.raise_signal(signal.SIGINT) for _ in "12"]
    )
    with pytest.raises(KeyboardInterrupt):
        PrepRegressor().fit(*planted)


def test_a_search_runs_outside_the_main_thread(planted):
    search = PrepRegressor("default")
    thread = threading.Thread(target=search.fit, args=planted)
    thread.start()
    thread.join()
    assert search.recipe_.summary.rows == 500
