"""The recipe: what a search returns, and all that applying needs."""

from collections.abc import Callable
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import pandas as pd

from prepkit_core.arrays import Array
from prepkit_core.errors import PrepkitError
from prepkit_core.frames import is_dask, like_input
from prepkit_core.models.protocol import Predictor
from prepkit_core.plugins.registry import Registry, default_registry
from prepkit_core.recipe import text
from prepkit_core.recipe.graph import Graph
from prepkit_core.recipe.one_row import row_features
from prepkit_core.recipe.summary import Summary
from prepkit_core.table import Schema
from prepkit_core.table.source import Source, open_source


@attrs.frozen(eq=False, repr=False)
class Recipe:
    """Fitted steps from input columns to output columns, with the end model if there is one.

    A row's output depends on that row alone. Applying a recipe never imports torch.
    """

    schema: Schema
    graph: Graph
    summary: Summary
    predictor: Predictor | None = None
    classes: Array | None = None

    @property
    def feature_names(self) -> list[str]:
        return list(self.graph.names)

    def matrix(self, data: Any, n_jobs: int | None = None) -> Array:
        """The features as an array, whatever kind of table came in."""
        return self._matrix(open_source(data), n_jobs)

    def sparse_matrix(self, data: Any, n_jobs: int | None = None) -> Any:
        """The features as a SciPy CSR array, which is far smaller if most are one-hot."""
        return self.graph.sparse_matrix(self.schema.read(data, self.graph.columns), n_jobs)

    def transform(self, data: Any, n_jobs: int | None = None) -> Any:
        """The features, in the kind of table that came in."""
        if is_dask(data):
            empty = pd.DataFrame(columns=self.graph.names, dtype=float)
            return self._lazily(partial(self.matrix, n_jobs=n_jobs), data, empty)
        return like_input(data, self.matrix(data, n_jobs), self.graph.names)

    def predict(self, data: Any, n_jobs: int | None = None) -> Any:
        """An array or, for a Dask DataFrame, a lazy Series."""
        if is_dask(data):
            empty = pd.Series([0.0] if self.classes is None else self.classes, name="prediction")
            return self._lazily(partial(self.predict, n_jobs=n_jobs), data, empty[:0])
        return self.decide(self._model_output(data, n_jobs))

    def predict_proba(self, data: Any, n_jobs: int | None = None) -> Any:
        """One column for each of `classes`."""
        if self.classes is None:
            raise PrepkitError("This recipe predicts a number, so it has no probabilities.")
        own = getattr(self.predictor, "estimator", None)
        if own is not None and not hasattr(own, "predict_proba"):
            raise PrepkitError(f"{self.summary.model} gives no probabilities.")
        if is_dask(data):
            empty = pd.DataFrame(columns=self.classes, dtype=float)
            return self._lazily(partial(self.predict_proba, n_jobs=n_jobs), data, empty)
        return self._model_output(data, n_jobs)

    def decide(self, output: Array) -> Array:
        """Predictions, from the end model's probabilities or values."""
        return output if self.classes is None else self.classes[output.argmax(axis=1)]

    def formulas(self) -> dict[str, str]:
        """Each output column's formula, with numbers rounded for reading."""
        return text.formulas(self.graph)

    def pipelines(self) -> dict[str, str]:
        """Each output's steps in plain words."""
        return text.pipelines(self.graph)

    def save(self, path: str | PathLike[str], registry: Registry | None = None) -> None:
        """Write one file, whole or not at all. A user's own end model is left out."""
        from prepkit_core.recipe.storage import save_recipe

        save_recipe(self, Path(path), registry or default_registry())

    def export(
        self,
        to: str,
        path: str | PathLike[str] | None = None,
        registry: Registry | None = None,
        **options: Any,
    ) -> str | bytes:
        """The recipe as "sql", "onnx" or a plugin's format. With a path, it is also written."""
        from prepkit_core.export.exporting import exported
        from prepkit_core.files.outputs import atomic_path

        content = exported(self, to, registry or default_registry(), **options)
        if path is not None:
            with atomic_path(Path(path)) as temporary:
                temporary.write_bytes(content.encode() if isinstance(content, str) else content)
        return content

    @staticmethod
    def load(path: str | PathLike[str], registry: Registry | None = None) -> Recipe:
        """Read a saved recipe. No code in the file is run."""
        from prepkit_core.recipe.storage import load_recipe

        return load_recipe(Path(path), registry or default_registry())

    def _lazily(self, method: Callable[[Any], Array], data: Any, empty: Any) -> Any:
        from prepkit_core.partitions import by_partition

        self.schema.read(data._meta, self.graph.columns)  # A missing column is an error now.
        return by_partition(method, data, empty.set_axis(data._meta.index))

    def _model_output(self, data: Any, n_jobs: int | None) -> Array:
        if self.predictor is None:
            raise PrepkitError(
                "This recipe holds no end model. Fit it with PrepClassifier, PrepRegressor or "
                "`prepkit fit` and a built-in model, or apply it and run your own model."
            )
        source = open_source(data)
        if source.row is not None:
            return self.predictor.predict(self._matrix(source))
        table = self.schema.typed(source, self.graph.columns)
        return self.graph.predicted(self.predictor, table, n_jobs)

    def _matrix(self, source: Source, n_jobs: int | None = None) -> Array:
        if source.row is not None:
            cells = self.schema.typed_row(source, self.graph.columns)
            if (features := row_features(self, cells)) is not None:
                return np.array([features], float)
        return self.graph.matrix(self.schema.typed(source, self.graph.columns), n_jobs)

    def __repr__(self) -> str:
        return f"<Recipe: {len(self.graph.columns)} columns in, {len(self.graph.names)} out>"

    def _repr_html_(self) -> str:
        from prepkit_core.report.page import framed, render

        return framed(render(self))

    def __str__(self) -> str:
        steps = [f"{name}: {words}" for name, words in self.pipelines().items()]
        return "\n".join([*steps, "", *self.summary.lines()])
