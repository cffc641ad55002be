"""The suites, by name. Each pins its space, since an installed plugin widens the default one."""

from functools import partial
from itertools import permutations
from typing import Any

import attrs
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from benchmarks.comparison import Comparison, Suite
from benchmarks.features.suites import CAFEM, HELD_OUT
from benchmarks.gpu import gpu
from benchmarks.large import large
from benchmarks.overheads import overheads
from benchmarks.peers import PEERS, boosting, standard
from benchmarks.protocols import EIGHTY_PERCENT, PAPER, R2
from benchmarks.readable import AUTO
from benchmarks.scale import scale
from benchmarks.serving import serving
from benchmarks.tables import listed, regression_tables
from benchmarks.tools import (
    Tool,
    boostclean,
    prep,
    rival,
    validating_on,
    with_all_rows,
    worst_of,
)

ORDERS = list(permutations(["normalization", "outliers", "discretization"]))
VALIDATION_SHARES = (0.01, 0.05, 0.25, 0.5, 0.75, 0.99)
FOREST_THEN_FIX = ["forest-features", "fix"]

as_in_paper = partial(prep, space="paper", branches=1)
builtin = partial(prep, space="builtin")
three_tables = partial(listed, names=["avila", "eeg", "wall-robot-nav"])


def paper_methods(model: str) -> dict[str, Tool]:
    return {
        **{name: prep(name, model=model, space="paper") for name in ("default", "random")},
        "auto_sklearn_stand_in": rival("bayesian", model),
        "learn2clean": rival("learn2clean", model),
        "boostclean": partial(boostclean, model=model),
        **{name: as_in_paper(name, model=model) for name in ("fix", "flex")},
    }


def like_paper(tools: dict[str, Tool], **changes: Any) -> Comparison:
    usual = Comparison(
        protocol=PAPER,
        tools={**tools, "boosting": boosting},
        reference="default",
        published=["diffprep_logistic.csv"],
    )
    return attrs.evolve(usual, **changes)


def other_model(model: Any) -> Comparison:
    return Comparison(
        protocol=attrs.evolve(EIGHTY_PERCENT, max_train_rows=10_000),
        tools={"standard": partial(standard, model=model), "fix": builtin("fix", model=model)},
        reference="standard",
        yardstick="standard",
    )


paper = like_paper(paper_methods("linear") | {"fix_discrete": as_in_paper("fix", max_operators=1)})
pipelines = Comparison(
    protocol=EIGHTY_PERCENT,
    tools={
        "fix": builtin("fix"),
        "flex": builtin("flex"),
        "fix_one_output": builtin("fix", branches=1),
        "fix_discrete": builtin("fix", max_operators=1),
        "fix_with_forest_features": builtin(FOREST_THEN_FIX),
        **PEERS,
    },
    reference="spline",
)

DIFFPREP: dict[str, Suite] = {
    "paper": paper,
    "ablations": like_paper(
        {
            "fix": as_in_paper("fix"),
            "fix_shared": as_in_paper("fix", shared=True),
            "fix_worst_order": partial(worst_of, [as_in_paper("fix", order=o) for o in ORDERS]),
            "fix_one_level": as_in_paper("fix", bilevel=False),
            "fix_second_order": as_in_paper("fix", second_order=True),
        },
        reference="fix",
    ),
    "paper-mlp": like_paper(
        paper_methods("mlp"), yardstick="default", published=["diffprep_mlp.csv"]
    ),
    "missing": like_paper(
        paper_methods("linear") | {"fix_builtin": partial(with_all_rows, builtin("fix"))},
        tables=three_tables,
        protocol=attrs.evolve(PAPER, missing=0.1),
        published=["diffprep_injected_missing.csv"],
    ),
    "forest-features": like_paper(
        {"fix": as_in_paper("fix"), "fix_with_forest_features": as_in_paper(FOREST_THEN_FIX)},
        reference="fix",
        published=["diffprep_logistic.csv", "diffprep_forest_features.csv"],
    ),
    "validation-size": like_paper(
        {f"{s:.0%}": partial(validating_on, s, as_in_paper("fix")) for s in VALIDATION_SHARES},
        tables=three_tables,
        protocol=attrs.evolve(EIGHTY_PERCENT, repeats=5),
        reference="25%",
        published=(),
    ),
}
OTHER_MODELS = {"neighbours": other_model(KNeighborsClassifier()), "svm": other_model(SVC())}

SUITES: dict[str, Suite] = {
    **AUTO,
    **DIFFPREP,
    **OTHER_MODELS,
    **HELD_OUT,
    **CAFEM,
    "pipelines": pipelines,
    "networks": Comparison(
        protocol=EIGHTY_PERCENT,
        tools={name: builtin(name, model="mlp") for name in ("default", "fix")},
        reference="default",
        yardstick="default",
    ),
    "regression": Comparison(
        tables=regression_tables,
        protocol=attrs.evolve(EIGHTY_PERCENT, score=R2),
        tools={"fix": builtin("fix"), "flex": builtin("flex"), **PEERS},
        reference="spline",
    ),
    "meta-paper": attrs.evolve(paper, tables=partial(listed, group="meta"), published=()),
    "meta-pipelines": attrs.evolve(pipelines, tables=partial(listed, group="meta")),
    "overheads": overheads,
    "scale": scale,
    "large": large,
    "serving": serving,
    "gpu": gpu,
}
GROUPS = {
    "diffprep": list(DIFFPREP),
    "other-models": list(OTHER_MODELS),
    "features": list(HELD_OUT),
    "cafem": list(CAFEM),
}
