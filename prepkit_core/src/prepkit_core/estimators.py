"""The scikit-learn estimators."""

import contextlib
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Self

import attrs
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin
from sklearn.utils._param_validation import HasMethods, Interval, StrOptions
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, column_or_1d

from prepkit_core.arrays import Array
from prepkit_core.checkpoints.journal import stored_seed
from prepkit_core.cli.terminal import progress_bar
from prepkit_core.clock import Clock
from prepkit_core.errors import PrepkitError
from prepkit_core.frames import is_dask, like_input
from prepkit_core.interrupting import ctrl_c_is_free, interruptible
from prepkit_core.models.estimator import from_estimator
from prepkit_core.plugins.registry import Registry, default_registry
from prepkit_core.recipe.naming import renamed
from prepkit_core.recipe.recipe import Recipe
from prepkit_core.report.sample import Sample
from prepkit_core.search import splits
from prepkit_core.search.problem import Problem
from prepkit_core.search.run import Run
from prepkit_core.search.settings import DEFAULT_STRATEGY, Settings, seed_of
from prepkit_core.search.task import no_progress


class _Prep(BaseEstimator):  # type: ignore[misc]
    """The parameters that all three estimators share; docs/python.md describes them."""

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "strategy": [str, list, tuple],
        "strategy_params": [dict, None],
        "model": [str, HasMethods("fit"), HasMethods("forward")],
        "scoring": [str, callable, None],
        "cv": ["cv_object", Interval(Real, 0, 1, closed="neither")],
        "holdout": [Interval(Real, 0, 1, closed="left"), None],
        "time_limit": [Interval(Real, 0, None, closed="neither"), None],
        "column_types": [dict, None],
        "task": [StrOptions({"classification", "regression"}), None],
        "random_state": ["random_state"],
        "n_jobs": [Integral, None],
        "checkpoint": [str, PathLike, None],
        "verbose": ["verbose"],
        "registry": [Registry, None],
    }
    _fits_model: ClassVar[bool] = True
    recipe_: Recipe
    _sample: Sample | None = None

    def __init__(
        self,
        strategy: str | Sequence[str] = DEFAULT_STRATEGY,
        *,
        strategy_params: Mapping[str, Any] | None = None,
        model: Any = "linear",
        scoring: Any = None,
        cv: Any = None,
        holdout: float | None = None,
        time_limit: float | None = None,
        column_types: Mapping[str, str] | None = None,
        task: str | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        checkpoint: str | PathLike[str] | None = None,
        verbose: bool = False,
        registry: Registry | None = None,
    ) -> None:
        self.strategy = strategy
        self.strategy_params = strategy_params
        self.model = model
        self.scoring = scoring
        self.cv = cv
        self.holdout = holdout
        self.time_limit = time_limit
        self.column_types = column_types
        self.task = task
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.checkpoint = checkpoint
        self.verbose = verbose
        self.registry = registry

    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        times: Any = None,
        X_val: Any = None,
        y_val: Any = None,
    ) -> Self:
        """Search for a recipe and fit it on all rows of `X`.

        Rows of one of the `groups` stay on one side of every split. With `times`, validation rows
        come after training rows. `X_val` and `y_val` replace the validation splits.
        """
        self._search(X, y, sample_weight, groups, times, X_val, y_val)
        return self

    def _search(
        self, X: Any, y: Any, weights: Any, groups: Any, times: Any, X_val: Any, y_val: Any
    ) -> tuple[Problem, Array]:
        self._validate_params()
        clock = Clock.after(self.time_limit)
        for name in ("recipe_", "feature_names_in_", "_sample"):
            self.__dict__.pop(name, None)
        if self.task not in (None, self._task()):
            raise PrepkitError(f"{type(self).__name__} cannot take task={self.task!r}.")
        if (X_val is None) != (y_val is None):
            raise PrepkitError("Pass both X_val and y_val, or neither.")
        if self._fits_model and not hasattr(y, "columns") and getattr(y, "ndim", 1) == 2:
            y = column_or_1d(y, warn=True)
        settings = self._settings()
        problem = Problem.of(
            X,
            y,
            task=self._task(),
            types=self.column_types,
            weights=weights,
            groups=groups,
            times=times,
            cv=self.cv,
            seed=settings.seed,
        )
        if X_val is not None:
            problem = problem.validated_by(X_val, y_val)
        with (
            progress_bar() if self.verbose else contextlib.nullcontext(no_progress) as progress,
            interruptible(clock) if ctrl_c_is_free() else contextlib.nullcontext(),
        ):
            run = Run(problem, attrs.evolve(settings, progress=progress), clock)
            self.recipe_, features = run.finish()
        self._sample = Sample.of(problem.rows, features, run.model.family)
        self.n_features_in_ = len(problem.schema.columns)
        if problem.schema.named and all(
            isinstance(name, str) for name in getattr(X, "columns", [0])
        ):
            self.feature_names_in_ = np.array(list(X.columns), dtype=object)
        return problem, features

    def _settings(self) -> Settings:
        checkpoint = None if self.checkpoint is None else Path(self.checkpoint)
        random_state = self.random_state
        if random_state is None and checkpoint:
            random_state = stored_seed(checkpoint)
        return Settings(
            strategy=self.strategy,
            strategy_params=self.strategy_params or {},
            model=self.model,
            scoring=self.scoring,
            cv=self.cv if splits.is_automatic(self.cv) else None,
            holdout=self.holdout,
            time_limit=self.time_limit,
            seed=seed_of(random_state),
            n_jobs=self.n_jobs,
            checkpoint=checkpoint,
            fit_model=self._fits_model,
            registry=self.registry or default_registry(),
        )

    def _task(self) -> str | None:
        return self.task or (
            from_estimator(self.model).task if hasattr(self.model, "fit") else None
        )

    def _fitted(self, X: Any) -> Recipe:
        check_is_fitted(self, "recipe_")
        shape: Sequence[int] = getattr(X, "shape", ())
        if not hasattr(X, "columns") and len(shape) == 2 and shape[1] != self.n_features_in_:
            raise PrepkitError(
                f"X has {shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return self.recipe_

    def report(self, path: str | PathLike[str] | None = None) -> str:
        """The search as one self-contained HTML page. With a path, it is also written."""
        from prepkit_core.report.page import render

        check_is_fitted(self, "recipe_")
        return render(self.recipe_, self._sample, path)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        from prepkit_core.report.page import framed

        bundle: dict[str, str] = super()._repr_mimebundle_(**options)
        if "text/html" in bundle and self.__sklearn_is_fitted__():
            bundle["text/html"] = framed(self.report())
        return bundle

    def __getstate__(self) -> dict[str, Any]:
        # A pickle is passed around, so the user's rows stay out of it.
        return {name: value for name, value in super().__getstate__().items() if name != "_sample"}

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "recipe_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.target_tags.required = True
        return tags


class PrepSearch(TransformerMixin, _Prep):  # type: ignore[misc]
    """Find how to prepare each column for `model`, as a transformer.

    After `fit`, `recipe_` holds the steps, their formulas and the search's summary.

    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> PrepSearch("default").fit(X, y).recipe_.formulas()["ash"]
    '(ash - 2.367) / 0.2736'
    """

    _fits_model = False

    def fit_transform(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        times: Any = None,
        X_val: Any = None,
        y_val: Any = None,
    ) -> Any:
        """`fit`, and the features of `X`: cross-fitted where a step learns from the target."""
        problem, features = self._search(X, y, sample_weight, groups, times, X_val, y_val)
        if is_dask(X):
            if self.recipe_.graph.uses_target:
                raise PrepkitError(
                    "A step learned from the target, and a Dask DataFrame's features cannot be"
                    " cross-fitted. Fit on some rows and transform others, or forbid target-mean."
                )
            return self.transform(X)
        return like_input(
            X, problem.on_all_rows(self.recipe_.graph, features), self.recipe_.graph.names
        )

    def transform(self, X: Any) -> Any:
        return self._fitted(X).transform(X, self.n_jobs)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The output columns. If `X` had no names, `input_features` gives them."""
        check_is_fitted(self, "recipe_")
        names = self.recipe_.feature_names
        if input_features is not None:
            given = list(input_features)
            if given != list(getattr(self, "feature_names_in_", given)):
                raise PrepkitError("input_features is not equal to feature_names_in_.")
            if len(given) != self.n_features_in_:
                raise PrepkitError(
                    f"input_features should have length equal to {self.n_features_in_}."
                )
            if not hasattr(self, "feature_names_in_"):
                old = (spec.name for spec in self.recipe_.schema.columns)
                names = renamed(self.recipe_.graph, dict(zip(old, map(str, given), strict=True)))
        return np.array(names, dtype=object)


class PrepClassifier(ClassifierMixin, _Prep):  # type: ignore[misc]
    """`PrepSearch` followed by the end model, for classes."""

    def _task(self) -> str:
        return "classification"

    @property
    def classes_(self) -> Array | None:
        return self.recipe_.classes

    def predict(self, X: Any) -> Any:
        return self._fitted(X).predict(X, self.n_jobs)

    @available_if(
        lambda self: not hasattr(self.model, "fit") or hasattr(self.model, "predict_proba")
    )  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Any:
        return self._fitted(X).predict_proba(X, self.n_jobs)


class PrepRegressor(RegressorMixin, _Prep):  # type: ignore[misc]
    """`PrepSearch` followed by the end model, for numbers."""

    def _task(self) -> str:
        return "regression"

    def predict(self, X: Any) -> Any:
        return self._fitted(X).predict(X, self.n_jobs)
