"""Add the saved files that are missing: `python tests/robustness/make_saved_files.py`.

A file that exists stands for what an earlier release wrote, so it is never made again.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from prepkit_core import Found, PrepClassifier, PrepRegressor, Registry, hookimpl
from prepkit_core.models import builtin

FOLDER = Path(__file__).with_name("saved")
# A strategy's target and end model, where they are not "two classes" and "linear".
CHOICES = {
    "default": ("three classes", "boosting"),
    "random": ("number", "forest"),
    "flex": ("three classes", "mlp"),
    "forest-features": ("three classes", "linear"),
    "fel": ("two classes", "forest"),
    "greedy": ("number", "linear"),
}
SETTINGS = {
    "weighted-sum": {"weights": [0.5]},
    "curve": {"x": [-1, 0, 2], "y": [1, 0, 3]},
    "tree-node": {"thresholds": [0.2], "above": [True]},
    "shift": {"by": 0.5},
    "rule": {"low": [-0.5], "high": [1.0]},
    "gate": {"otherwise": 0.25},
}


def generated(rows, seed):
    rng = np.random.default_rng(seed)
    a, b, c = rng.normal(size=(3, rows)).round(2)
    city, shop = rng.choice(["Oslo", "Lima", "Pune"], rows), rng.integers(0, 10, rows)
    start = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 20_000, rows), "h")
    X = pd.DataFrame(
        {
            "a": a,
            "b": b,
            "price in $": np.exp(2 * c).round(3),
            "city": city,
            "shop": [f"shop {number}" for number in shop],
            "start": start.astype(str),
            "end": (start + pd.to_timedelta(rng.integers(0, 90, rows), "D")).astype(str),
        }
    )
    score = 2 * a * b + c + (city == "Oslo") + shop % 2 + 0.2 * rng.normal(size=rows)
    targets = {
        "number": score,
        "two classes": score > 1,
        "three classes": np.array(["low", "mid", "top"])[np.digitize(score, [0, 2])],
    }
    return X.mask(rng.random(X.shape) < 0.05), targets


class EveryOperator:
    """A strategy that uses the built-in operators which no search happened to choose, too."""

    @hookimpl
    def prepkit_strategies(self):
        return {"operators": EveryOperator}

    def search(self, task):
        a, b, _, city, shop, start, end = task.columns.values()
        columns = {"number": [a, b], "category": [shop, city], "date": [start, end]}
        skipped = {"pick", "random-forest", "extra-trees"}
        plan = {}
        for name, operator in task.registry.operators.items():
            if task.registry.origin(operator).built_in and name not in skipped:
                first, *others = (columns[kind][n] for n, kind in enumerate(operator.accepts))
                if not (operator.fills or operator in task.registry.types["missing"].operators):
                    first, *others = map(task.space.cleaned, [first, *others])
                others += [b] * bool(operator.reads_others)
                node = first.then(operator, *others, **SETTINGS.get(name, {}))
                plan[name] = task.prepared(node) if node.kind == "category" else node
        return Found(plan)


def answers(recipe, rows):
    """The features, then the probabilities or the predicted number."""
    predict = recipe.predict if recipe.classes is None else recipe.predict_proba
    labels = ["prediction"] if recipe.classes is None else [f"p({c})" for c in recipe.classes]
    values = np.column_stack([recipe.matrix(rows), predict(rows)])
    return pd.DataFrame(values, columns=[*recipe.feature_names, *labels])


def make(folder):
    folder.mkdir(exist_ok=True)
    if not (folder / "input.csv").exists():
        new = generated(12, seed=1)[0]
        new.loc[0] = None
        new.loc[1, ["a", "city", "shop"]] = [1e6, "Atlantis", "shop 99"]
        new.to_csv(folder / "input.csv", index=False)
    X, targets = generated(400, seed=0)
    builtin.TREES = 3
    registry = Registry(EveryOperator())
    for strategy in registry.strategies:
        if not (path := folder / f"{strategy}.prepkit").exists():
            target, model = CHOICES.get(strategy, ("two classes", "linear"))
            estimator = PrepRegressor if target == "number" else PrepClassifier
            parameters = {"trees": 2} if strategy == "forest-features" else {}
            search = estimator(
                strategy, strategy_params=parameters, model=model, holdout=0.2, registry=registry
            )
            recipe = search.fit(X, targets[target]).recipe_
            expected = answers(recipe, pd.read_csv(folder / "input.csv"))
            expected.to_csv(path.with_suffix(".csv"), index=False, float_format="%.12g")
            recipe.save(path)


if __name__ == "__main__":
    make(Path(sys.argv[1]) if sys.argv[1:] else FOLDER)
