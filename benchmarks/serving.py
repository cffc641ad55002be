"""A fitted recipe against the scikit-learn pipeline that computes the same features."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.comparison import Options, Outcome
from benchmarks.peers import standard
from benchmarks.protocols import Split
from benchmarks.tables import planted
from benchmarks.timings import Row, outcome_of
from prepkit_core import PrepClassifier

BULK_ROWS, FIT_ROWS = 500_000, 5_000
# Number columns, classes, category columns and their levels.
SHAPES = [(8, 2, 2, 5), (45, 2, 5, 10)]


def serving(options: Options) -> Outcome:
    with threadpool_limits(1):
        return outcome_of([row for shape in SHAPES for row in _rows(*shape)])


def _rows(*shape: int) -> Iterator[Row]:
    X, y = planted(BULK_ROWS, *shape)
    train = X[:FIT_ROWS], y[:FIT_ROWS]
    pipeline = standard(Split(train, None, train)).estimator
    columns, one = pipeline[0].set_params(sparse_threshold=0).fit(train[0]), X[:1]
    row = one.to_dict("records")[0]
    default, auto = (PrepClassifier(name).fit(*train).recipe_ for name in ("default", "auto"))
    np.testing.assert_allclose(default.matrix(one), columns.transform(one), atol=1e-12)
    cases: list[tuple[str, Callable[[Any], Any], Callable[[Any], Any], Any, Any]] = [
        (f"`transform`, {BULK_ROWS:,} rows", default.transform, columns.transform, X, X),
        ("`transform`, a frame of one row", default.transform, columns.transform, one, one),
        ("`transform`, a dict", default.transform, columns.transform, row, one),
        ("`predict`, a dict", default.predict, pipeline.predict, row, one),
        ("`predict` of `auto`, a dict", auto.predict, pipeline.predict, row, one),
    ]
    for name, ours, theirs, our_data, their_data in cases:
        our_time, their_time = map(_seconds, (partial(ours, our_data), partial(theirs, their_data)))
        yield f"{name}, {X.shape[1]} columns", our_time, "scikit-learn", their_time


def _seconds(action: Callable[[], object]) -> float:
    """The median CPU time of at least five calls, and of as many as fit in a third of a second."""
    times: list[float] = []
    while len(times) < 5 or sum(times[1:]) < 0.3:
        started = time.process_time()
        action()
        times.append(time.process_time() - started)
    return float(np.median(times))
