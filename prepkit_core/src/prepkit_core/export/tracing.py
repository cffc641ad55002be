"""A stand-in for a block of one row, which records what NumPy is asked to do with it.

An operator's own `transform` is thereby its export. Anything unknown raises, so nothing is
approximated.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import attrs
import numpy as np

from prepkit_core.export import expressions as ex
from prepkit_core.export.expressions import Expression, arithmetic, number, test, truth, where


def _sign(value: Any) -> Any:
    return where(_less(0.0, value), 1.0, where(_less(value, 0.0), -1.0, arithmetic("abs", value)))


def _less(left: Any, right: Any, primitive: str = "lt") -> Any:
    return test(primitive, number(left), number(right))


def _arcsinh(value: Any) -> Any:
    size = arithmetic("abs", value)
    root = arithmetic("sqrt", arithmetic("add", arithmetic("mul", size, size), 1))
    return arithmetic("mul", _sign(value), arithmetic("log", arithmetic("add", size, root)))


_PLAIN = {
    **{"add": "add", "subtract": "sub", "multiply": "mul", "divide": "div", "power": "pow"},
    **{"minimum": "min", "maximum": "max", "absolute": "abs", "fabs": "abs"},
    **{name: name for name in ("floor", "sqrt", "log", "exp", "tanh")},
}
_UFUNCS: dict[str, Callable[..., Any]] = {
    **{name: partial(arithmetic, primitive) for name, primitive in _PLAIN.items()},
    "negative": partial(arithmetic, "mul", -1),
    "square": lambda x: arithmetic("mul", x, x),
    "ceil": lambda x: arithmetic("mul", -1, arithmetic("floor", arithmetic("mul", -1, x))),
    "log1p": lambda x: arithmetic("log", arithmetic("add", x, 1)),
    "expm1": lambda x: arithmetic("sub", arithmetic("exp", x), 1),
    "sign": _sign,
    "arcsinh": _arcsinh,
    "less": _less,
    "less_equal": partial(_less, primitive="le"),
    "greater": lambda a, b: _less(b, a),
    "greater_equal": lambda a, b: _less(b, a, "le"),
    "equal": ex.equal,
    "not_equal": lambda a, b: test("not", ex.equal(a, b)),
    "isnan": partial(test, "missing"),
    **dict.fromkeys(["bitwise_and", "logical_and"], lambda a, b: test("and", truth(a), truth(b))),
    **dict.fromkeys(["bitwise_or", "logical_or"], lambda a, b: test("or", truth(a), truth(b))),
    **dict.fromkeys(["invert", "logical_not"], lambda a: test("not", truth(a))),
}


class Traced(np.lib.mixins.NDArrayOperatorsMixin):
    def __init__(self, cells: Any) -> None:
        self.cells = cells_of(cells)
        self.shape, self.ndim = self.cells.shape, self.cells.ndim

    @property
    def dtype(self) -> Any:
        sorts = {ex.sort_of(cell) for cell in self.cells.flat}
        return np.dtype(object if "text" in sorts else bool if sorts == {"truth"} else float)

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, index: Any) -> Traced:
        return Traced(self.cells[index])

    def __bool__(self) -> bool:
        raise TypeError("it branches on its input in Python; use numpy.where")

    def __array__(self, *arguments: Any, **options: Any) -> Any:
        raise TypeError("it needs its input as a real array")

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Traced:
        if ufunc is np.matmul and not options:
            products: Traced = inputs[0][:, None] * inputs[1].T
            return products.sum(axis=2)
        if method != "__call__" or options.keys() - {"order"} or ufunc.__name__ not in _UFUNCS:
            raise TypeError(f"it uses numpy.{ufunc.__name__}")
        return _each(partial(_applied, ufunc), *inputs)

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        if function.__name__ not in _FUNCTIONS:
            raise TypeError(f"it uses numpy.{function.__name__}")
        return _FUNCTIONS[function.__name__](*arguments, **options)

    def astype(self, dtype: Any) -> Traced:
        if np.dtype(dtype) != float:
            raise TypeError(f"it converts to {np.dtype(dtype)}")
        return _each(number, self)

    def reshape(self, *shape: Any) -> Traced:
        return Traced(self.cells.reshape(*shape))

    def clip(self, low: Any, high: Any) -> Any:
        raised = self if low is None else np.maximum(self, low)
        return raised if high is None else np.minimum(raised, high)

    def sum(self, axis: int, keepdims: bool = False, dtype: Any = None) -> Traced:
        return self._reduced(np.add, axis, keepdims)

    def max(self, axis: int, keepdims: bool = False) -> Traced:
        return self._reduced(np.maximum, axis, keepdims)

    def level_index(self, levels: Sequence[Any]) -> Traced:
        return _each(partial(ex.level, levels=list(levels)), self)

    def lookup(self, table: Any) -> Traced:
        return _each(partial(ex.take, table=table), self)

    def leaf_values(self, trees: Any) -> Traced:
        from prepkit_core.export.trees import leaf_values

        return Traced(leaf_values(trees, self.cells[0])[None])

    def _reduced(self, ufunc: Any, axis: int, keepdims: bool) -> Traced:
        if self.ndim < 3 and axis % self.ndim == 0:
            raise TypeError("it combines rows")

        # In halves, since engines limit how deep an expression may be.
        def joined(cells: Any) -> Any:
            if len(cells) < 2:
                return number(cells[0]) if len(cells) else 0.0
            half = (len(cells) + 1) // 2
            return _applied(ufunc, joined(cells[:half]), joined(cells[half:]))

        lines = np.moveaxis(self.cells, axis, -1)
        cells = np.empty(lines.shape[:-1], object)
        for place in np.ndindex(cells.shape):
            cells[place] = joined(lines[place])
        return Traced(np.expand_dims(cells, axis) if keepdims else cells)


def cells_of(value: Any) -> Any:
    return value.cells if isinstance(value, Traced) else np.asarray(value).astype(object)


def _each(function: Callable[..., Any], *blocks: Any) -> Traced:
    return Traced(np.frompyfunc(function, len(blocks), 1)(*map(cells_of, blocks)))


def _applied(ufunc: Any, *values: Any) -> Any:
    if any(isinstance(value, Expression) for value in values):
        result = _UFUNCS[ufunc.__name__](*values)
        spelt_out = ufunc in (np.log1p, np.expm1, np.arcsinh)
        return attrs.evolve(result, exact=(ufunc, *values)) if spelt_out else result
    return ufunc(*values).item()


def _joined(function: Any, blocks: Sequence[Any], **options: Any) -> Traced:
    return Traced(function([cells_of(block) for block in blocks], **options))


def _searchsorted(edges: Any, block: Any, side: str = "left") -> Any:
    edges = np.asarray(edges)[:, None, None]
    return len(edges) - (block <= edges if side == "left" else block < edges).sum(axis=0)


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "where": partial(_each, where),
    "interp": lambda block, x, y: _each(partial(ex.curve, x=x, y=y), block),
    "searchsorted": _searchsorted,
    "zeros_like": lambda block: np.zeros(block.shape),
    **{name: getattr(Traced, name) for name in ("clip", "sum", "max")},
    **{name: partial(_joined, getattr(np, name)) for name in ("hstack", "concatenate")},
}
