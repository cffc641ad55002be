import itertools

import attrs
import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.preprocessing import Normalizer, RobustScaler, StandardScaler

import prepkit_example
from prepkit_core import Operator, OperatorError, Registry, as_operator, check_operator

REGISTERED = Registry(prepkit_example).operators
SETTINGS = {
    "weighted-sum": {"weights": [0.5]},
    "pick": {"label": ""},
    "random-forest": {"trees": 2},
    "extra-trees": {"trees": 2},
    "tree-node": {"thresholds": [0.5], "above": [True]},
    "curve": {"x": [-1, 0, 2], "y": [0, 3, 1]},
}
CATEGORIES = {"accepts": ("category",), "returns": "category"}
PAIR = {"accepts": ("number", "number")}


@attrs.frozen(kw_only=True)
class Custom(Operator):
    name: str = "bad"
    learn: object = lambda block, context: {}
    apply: object = lambda state, block: block
    names: object = None

    def fit(self, block, context):
        return self.learn(block, context)

    def transform(self, state, block):
        return self.apply(state, block)

    def labels(self, state):
        return self.names


@attrs.frozen(kw_only=True)
class Hoarder(Operator):
    seen: list = attrs.Factory(list)

    def transform(self, state, block):
        self.seen.append(len(block))
        return block


def function(source, **declarations):
    return as_operator(source, "bad", **declarations)


def measuring(statistic, apply, **declarations):
    return Custom(
        learn=lambda block, context: {"value": statistic(block, axis=0)},
        apply=lambda state, block: apply(block, state["value"]),
        **declarations,
    )


def sharing_a_global():
    shared = {}
    return Custom(
        learn=lambda block, context: shared.update(top=block.max(axis=0)) or {},
        apply=lambda state, block: block - shared["top"],
    )


def drifting():
    calls = itertools.count()
    return function(lambda block: block + next(calls))


def one_column_per_class_seen():
    return Custom(
        learn=lambda block, context: {"width": len(set(context.target.values))},
        apply=lambda state, block: np.tile(block, state["width"]),
        widens=True,
        uses_target=True,
    )


def upper(block):
    return np.vectorize(str.upper, otypes=[object])(block)


@pytest.mark.parametrize("name", REGISTERED)
def test_every_registered_operator_conforms(name):
    assert check_operator(REGISTERED[name], settings=SETTINGS.get(name)) is None


@pytest.mark.parametrize(
    "operator",
    [
        function(StandardScaler()),
        function(RobustScaler()),
        function(np.cbrt),
        function(np.add, commutative=True, **PAIR),
        function(lambda x, level: np.where(level == "red", x, 0), accepts=("number", "category")),
        function(Normalizer(), **PAIR),
        function(lambda block: np.hstack([block, -block]), widens=True),
    ],
)
def test_sound_operators_pass(operator):
    assert check_operator(operator) is None


BAD = [
    (function(lambda block: block[:, 0]), r"returned shape \(60,\)"),
    (function(lambda block: np.hstack([block, block])), "returned shape"),
    (function(lambda block: np.negative(block, out=block)), "wrote to its input in transform"),
    (Custom(learn=lambda block, context: block.sort()), "wrote to its input in fit"),
    (function(np.log), "NaN or infinity"),
    (function(lambda block: 1 / block), "NaN or infinity.*given zero input"),
    (function(lambda block: block**4), "NaN or infinity.*given huge input"),
    (measuring(np.ptp, np.divide), "NaN or infinity.*fitted on one-row input"),
    (function(lambda block: block - block.mean(axis=0)), "mixes rows"),
    (function(PCA()), "mixes columns"),
    (function(Normalizer()), "mixes columns"),
    (measuring(lambda block, axis: block.max(), np.subtract), "mixes columns"),
    (drifting(), "not deterministic"),
    (Hoarder(name="bad"), "keeps something on itself"),
    (sharing_a_global(), "keeps something outside its state"),
    (Custom(apply=lambda state, block: state.update(used=1) or block), "changes its state"),
    (Custom(learn=lambda block, context: None), "returned NoneType from fit"),
    (Custom(learn=lambda block, context: {"model": PCA()}), "a PCA is neither JSON nor an array"),
    (
        Custom(
            learn=lambda block, context: {"pair": (1, 2)},
            apply=lambda state, block: block * (state["pair"] == (1, 2)),
        ),
        "another output.*saved and loaded",
    ),
    (measuring(np.mean, np.subtract, weighted=True), "declares weighted"),
    (function(np.cbrt, fills=True), "declares fills, but left gaps"),
    (function(np.subtract, commutative=True, **PAIR), "declares commutative"),
    (function(np.divide, **PAIR), "NaN or infinity"),
    (Custom(widens=True, names=["_a", "_b"]), "needs 1 different labels"),
    (
        Custom(apply=lambda state, block: np.tile(block, 2), widens=True, names=["_a", "_a"]),
        "needs 2 different labels",
    ),
    (Custom(learn=lambda block, context: {"y": context.target.values}), "raised in fit"),
    (one_column_per_class_seen(), "cannot be cross-fitted"),
    (function(Normalizer(), reads_others=2), "partly missing input"),
    (function(upper, **CATEGORIES), "raised in transform.*partly missing input"),
    (function(lambda block: block == "red", **CATEGORIES), "neither text nor None"),
    (function(lambda block: np.where(block == "red", None, block), **CATEGORIES), "made gaps"),
    (function(np.sqrt, accepts=("date",)), "given negative input"),
    (function(np.cbrt, text="{0} + {1}"), "formula or describe: IndexError"),
]


@pytest.mark.parametrize(("operator", "cause"), BAD, ids=[cause for _, cause in BAD])
def test_a_bad_operator_is_refused_with_its_cause(operator, cause):
    with pytest.raises(OperatorError, match=f"(?s)^Operator 'bad' .*{cause}"):
        check_operator(operator)


def test_gaps_are_shown_to_a_number_operator_on_request():
    centering = measuring(np.mean, np.subtract)
    check_operator(centering)
    with pytest.raises(OperatorError, match="fitted on partly missing input"):
        check_operator(centering, gaps=True)
