"""Hypothesis strategies for awkward tables."""

import numpy as np
import pandas as pd
from hypothesis import strategies as st

_SCALES = [1.0, 1.0, 1.0, 1e-5, 1e9, 1e-30, 1e30, 1e-160, 1e160, 1e-310, 1e300]
_ODD_NAMES = ["feature_1", "x0", "a", "A", "a b", "a=b", "a_missing", "log(a)", "$1", "{0}", 0, -1]
NAMES = st.sampled_from(_ODD_NAMES) | st.text(max_size=8)


@st.composite
def _numbers(draw, rng, signal):
    shapes = {
        "normal": signal,
        "skewed": np.exp(3 * signal),
        "whole": np.round(3 * signal),
        "two values": 1.0 * (signal > 0),
        "mostly zero": np.maximum(signal - 1.5, 0),
        "years": np.round(2000 + 5 * signal),
        "nearly constant": 1 + 1e-12 * signal,
        "constant": np.ones(len(signal)),
    }
    values = np.clip(shapes[draw(st.sampled_from(list(shapes)))], -1e6, 1e6)
    values *= draw(st.sampled_from(_SCALES))
    for stray in draw(st.lists(st.floats(), max_size=2)):
        values[rng.integers(len(values))] = stray
    return pd.Series(values, dtype=draw(st.sampled_from(["float64", "Float64", "object"])))


@st.composite
def _levels(draw, signal):
    count = draw(st.sampled_from([3, 1, 2, 12, 10_000]))
    prefix = draw(st.sampled_from(["level ", "é'\"", "=(", "(other)"]))
    labels = [f"{prefix}{code}z" for code in (count / (1 + np.exp(signal))).astype(int)]
    return pd.Series(labels, dtype=draw(st.sampled_from(["object", "category", "string"])))


@st.composite
def _columns(draw, rng, signal):
    kind = draw(st.sampled_from(["number"] * 4 + ["level", "level", "date", "whole", "truth"]))
    if kind == "number":
        column = draw(_numbers(rng, signal))
    elif kind == "level":
        column = draw(_levels(signal))
    elif kind == "date":
        seconds = signal * draw(st.sampled_from([1e7, 0, 60, 1e9]))
        column = pd.Series(pd.to_datetime((1.6e9 + seconds).astype(int), unit="s"))
    elif kind == "whole":
        column = pd.Series((signal * draw(st.sampled_from([3, 1e18]))).astype(int), dtype="Int64")
    else:
        column = pd.Series(signal > 0, dtype="boolean")
    return column.mask(rng.random(len(signal)) < draw(st.sampled_from([0, 0, 0, 0.1, 0.9, 1])))


@st.composite
def tables(draw):
    """Features, a target that depends on them, and the kind of task."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    rows = draw(st.sampled_from([90, 150, 60, 220, 120, 6]))
    width = draw(st.sampled_from([3, 2, 4, 5, 1]))
    names = draw(st.lists(NAMES, min_size=width, max_size=width, unique_by=str))
    signals = rng.normal(size=(width, rows))
    X = pd.concat([draw(_columns(rng, signal)) for signal in signals], axis=1)
    X = X.set_axis(names, axis=1).set_axis(rng.integers(0, rows, rows), axis=0)
    score = signals[0] * signals[-1] + signals.sum(axis=0) + 0.2 * rng.normal(size=rows)
    task = draw(st.sampled_from(["binary", "multiclass", "regression"]))
    if task == "regression":
        return X, score * draw(st.sampled_from([1, 1, 1e-40, 1e40, 0])), task
    ranks = score.argsort().argsort()
    rarest = draw(st.sampled_from([rows // 3, rows // 3, 1, 2]))
    cuts = [rarest] if task == "binary" else [rarest, 2 * rows // 3]
    return X, np.array(["low", "mid", "top"])[np.digitize(ranks, cuts)], task
