"""The checks that every operator must pass, whoever wrote it."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import attrs
import numpy as np

from prepkit_core.arrays import INPUT_BOUND, Array
from prepkit_core.errors import OperatorError
from prepkit_core.operators.calling import apply_operator, fit_operator
from prepkit_core.operators.operator import FitContext, Operator, State
from prepkit_core.operators.primitives import is_missing
from prepkit_core.recipe.archive import decode, encode
from prepkit_core.table import Kind, Target

ROWS = 60
_LEVELS = np.array(["red", "Red ", "green", "blue", "sky-blue", *"abcdef"], dtype=object)
_AWKWARD: dict[Kind, dict[str, Callable[[Array], Array]]] = {
    "number": {
        "constant": lambda block: np.full_like(block, 0.1),
        "zero": np.zeros_like,
        "mostly zero": lambda block: np.where(block > np.quantile(block, 0.95, axis=0), block, 0),
        "negative": lambda block: -np.abs(block),
        "huge": lambda block: block / np.abs(block).max() * INPUT_BOUND,
        "tiny": lambda block: block * 1e-200,
    },
    "date": {
        "constant": lambda block: np.full_like(block, 1e9),
        "negative": lambda block: -block,
        "huge": lambda block: block * 100,
    },
    "category": {
        "constant": lambda block: np.full_like(block, "red"),
        "all different": lambda block: block + np.arange(ROWS).astype(str).astype(object)[:, None],
        "odd text": lambda block: block + " 'é\n{0}",
    },
}


def check_operator(
    operator: Operator, *, settings: Mapping[str, Any] | None = None, gaps: bool = False
) -> None:
    """Raise an OperatorError that names the first promise which `operator` breaks.

    `settings` are the values that a strategy would choose for it. A number operator normally runs
    after imputation, so it is shown gaps only if it `fills`, or with `gaps=True`.
    """
    trial = _Trial(operator, settings or {})
    _check_memory(trial)
    _check_rows(trial)
    _check_columns(trial)
    _check_weights(trial)
    _check_target(trial)
    _check_commutative(trial)
    _check_samples(trial, gaps or operator.fills)


@attrs.frozen
class _Trial:
    """Calls one operator the way that searches do."""

    operator: Operator
    settings: Mapping[str, Any]

    @property
    def kinds(self) -> list[Kind]:
        others: list[Kind] = ["number"]
        return [*self.operator.accepts, *others * self.operator.reads_others]

    def sample(self, seed: int = 0) -> list[Array]:
        """Ordinary input: several columns, unless the operator is only ever given one."""
        width = 1 if self.operator.widens or len(self.kinds) > 1 else 3
        rng = np.random.default_rng(seed)
        return [_ordinary(kind, rng, width) for kind in self.kinds]

    def fit(self, blocks: Sequence[Array], **known: Any) -> State:
        known = {"target": _classes(len(blocks[0])), **known}
        return fit_operator(self.operator, blocks, FitContext(settings=self.settings, **known))

    def apply(self, state: State, blocks: Sequence[Array]) -> Array:
        return apply_operator(self.operator, state, blocks).copy()

    def output(self, blocks: Sequence[Array]) -> Array:
        return self.apply(self.fit(blocks), blocks)

    def require(self, holds: Any, cause: str) -> None:
        if not holds:
            raise OperatorError(self.operator.name, cause)

    def stored(self, state: State) -> tuple[str, bytes]:
        self.require(isinstance(state, dict), f"returned {type(state).__name__} from fit, not dict")
        arrays = bytearray()
        try:
            return json.dumps(encode(state, arrays)), bytes(arrays)
        except TypeError as error:
            cause = f"has a state that cannot be saved: {error}"
            raise OperatorError(self.operator.name, cause) from error

    @contextmanager
    def when(self, situation: str) -> Iterator[None]:
        try:
            yield
        except OperatorError as error:
            raise OperatorError(error.operator, f"{error.cause} ({situation})") from error


def _check_memory(trial: _Trial) -> None:
    def attributes() -> str:
        return repr((trial.operator, getattr(trial.operator, "__dict__", None)))

    blocks, before = trial.sample(), attributes()
    state = trial.fit(blocks)
    stored = trial.stored(state)
    first = trial.apply(state, blocks)
    trial.require(attributes() == before, "keeps something on itself; return it from fit instead")
    trial.require(trial.stored(state) == stored, "changes its state in transform")
    trial.require(
        _same(first, trial.apply(state, blocks)) and _same(first, trial.output(blocks)),
        "is not deterministic; draw random numbers in fit, from context.seed",
    )
    trial.fit(trial.sample(seed=1))
    trial.require(
        _same(first, trial.apply(state, blocks)),
        "keeps something outside its state: a later fit changed what an earlier one gives",
    )


def _check_rows(trial: _Trial) -> None:
    state, blocks = trial.fit(trial.sample()), trial.sample(seed=1)
    together = trial.apply(state, blocks)
    alone = [trial.apply(state, [block[[row]] for block in blocks]) for row in range(ROWS)]
    trial.require(
        all(_same(together[[row]], values) for row, values in enumerate(alone)),
        "mixes rows: a row gives another output alone than in a batch",
    )


def _check_columns(trial: _Trial) -> None:
    block = trial.sample()[0]
    if block.shape[1] > 1:
        alone = np.hstack([trial.output([column[:, None]]) for column in block.T])
        trial.require(
            _same(trial.output([block]), alone),
            "mixes columns: a column gives another output alone than in a block; "
            "declare reads_others to be given other columns",
        )


def _check_weights(trial: _Trial) -> None:
    if not trial.operator.weighted:
        return
    blocks = trial.sample()
    if not _same(trial.output(blocks), trial.apply(trial.fit(blocks, seed=1), blocks)):
        # Random draws differ once rows are repeated, so no equality can be asked of them.
        return
    # The same distribution twice, on as many rows: once by repeating rows, once by weights.
    counts = np.where(np.arange(ROWS) < ROWS // 4, 5, 1)
    repeated, doubled = np.repeat(np.arange(ROWS), counts), np.repeat(np.arange(ROWS), 2)
    if trial.operator.fills:
        blocks[0] = _with_gaps(blocks[0], slice(1, None, 7))
    outputs = [
        trial.apply(
            trial.fit([b[rows] for b in blocks], weights=weights, target=_classes(ROWS).take(rows)),
            blocks,
        )
        for rows, weights in ((repeated, None), (doubled, counts[doubled] / 2))
    ]
    trial.require(_same(*outputs), "declares weighted, but weights do not act like repeated rows")


def _check_target(trial: _Trial) -> None:
    if not trial.operator.uses_target:
        return
    blocks = trial.sample()
    with trial.when("with a regression target"):
        trial.apply(trial.fit(blocks, target=Target(np.linspace(-1, 2, ROWS), None)), blocks)
    with trial.when("on a fold that lacks a class and some values"):
        rows = np.array([0, 1, 3, 4])
        state = trial.fit([block[rows] for block in blocks], target=_classes(ROWS).take(rows))
        trial.require(
            trial.apply(state, blocks).shape == trial.output(blocks).shape,
            "changes its width, so it cannot be cross-fitted",
        )


def _check_commutative(trial: _Trial) -> None:
    if trial.operator.commutative:
        blocks = trial.sample()
        trial.require(
            _same(trial.output(blocks), trial.output(blocks[::-1])),
            "declares commutative, but the order of its inputs matters",
        )


def _check_samples(trial: _Trial, gaps: bool) -> None:
    """Fit on each sample and transform them all, since new rows can be unlike the training rows."""
    samples = _samples(trial, gaps)
    for fitted_on, training in samples.items():
        with trial.when(f"fitted on {fitted_on} input"):
            state = trial.fit(training)
            document, arrays = trial.stored(state)
            loaded = decode(json.loads(document), arrays)
        for given, blocks in samples.items():
            with trial.when(f"fitted on {fitted_on} input, given {given} input"):
                values = trial.apply(state, blocks)
                _check_values(trial, blocks, values)
                _check_text(trial, loaded, blocks, values.shape[1])
            with trial.when("after its state was saved and loaded, which turns tuples into lists"):
                trial.require(_same(values, trial.apply(loaded, blocks)), "gives another output")


def _check_values(trial: _Trial, blocks: Sequence[Array], values: Array) -> None:
    if values.dtype == object:
        trial.require(
            all(level is None or isinstance(level, str) for level in values.flat),
            "returned a category that is neither text nor None",
        )
    gaps = is_missing(values).any(axis=1)
    trial.require(not (trial.operator.fills and gaps.any()), "declares fills, but left gaps")
    had_gaps = is_missing(blocks[0]).any(axis=1)
    for block in blocks[1:]:
        had_gaps |= is_missing(block).any(axis=1)
    trial.require(not (gaps & ~had_gaps).any(), "made gaps in rows that had none")


def _check_text(trial: _Trial, state: State, blocks: Sequence[Array], width: int) -> None:
    operator = trial.operator
    try:
        operator.suits(blocks[0][:, :1])
        labels = operator.labels(state) if operator.widens else None
        fitting = labels is None or len(labels) == len(set(labels)) == width
        parts = range(width if fitting else 0)
        texts = [operator.formula(state, ["x"] * len(blocks), part) for part in parts]
        texts.append(operator.describe(state))
    except Exception as error:
        cause = f"raised in suits, labels, formula or describe: {type(error).__name__}: {error}"
        raise OperatorError(operator.name, cause) from error
    trial.require(fitting, f"needs {width} different labels, one per output, but has {labels}")
    trial.require(all(isinstance(t, str) for t in texts), "has a formula or words that are no text")


def _samples(trial: _Trial, gaps: bool) -> dict[str, list[Array]]:
    ordinary = trial.sample()
    pairs = list(zip(trial.kinds, ordinary, strict=True))
    samples = {"ordinary": ordinary, "one-row": [block[:1] for block in ordinary]}
    for name in dict.fromkeys(name for kind in trial.kinds for name in _AWKWARD[kind]):
        samples[name] = [_AWKWARD[kind].get(name, np.copy)(block) for kind, block in pairs]
    # Categories, dates and the columns of reads_others can arrive ahead of imputation.
    own = len(trial.operator.accepts)
    exposed = [gaps or kind != "number" or at >= own for at, kind in enumerate(trial.kinds)]
    if any(exposed):
        for name, step in (("partly missing", 7), ("all missing", 1)):
            samples[name] = [
                _with_gaps(block, slice(at % step, None, step)) if exposed[at] else block
                for at, block in enumerate(ordinary)
            ]
    return samples


def _ordinary(kind: Kind, rng: np.random.Generator, width: int) -> Array:
    if kind == "category":
        return rng.choice(_LEVELS, (ROWS, width))
    if kind == "date":
        return rng.uniform(1e9, 2e9, (ROWS, width)).round()
    # Skewed, correlated and on different scales, so that mixing columns shows.
    skewed = rng.lognormal(size=(ROWS, 1)) + rng.normal(size=(ROWS, width))
    return skewed * 10.0 ** np.arange(width)


def _classes(rows: int) -> Target:
    return Target(np.arange(rows) % 3, np.array(["a", "b", "c"]))


def _with_gaps(block: Array, rows: slice) -> Array:
    holed: Array = block.copy()
    holed[rows] = None if block.dtype == object else np.nan
    return holed


def _same(first: Array, second: Array) -> bool:
    if first.shape != second.shape or first.dtype == object:
        return np.array_equal(first, second)
    return bool(np.allclose(first, second, rtol=1e-7, atol=1e-9, equal_nan=True))
