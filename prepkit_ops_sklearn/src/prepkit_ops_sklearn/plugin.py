"""Registers the built-in TF types, as any plugin would."""

from typing import TYPE_CHECKING

from prepkit_core import hookimpl

if TYPE_CHECKING:
    from prepkit_core import Operator, TFType


@hookimpl
def prepkit_operators() -> dict[str, list[Operator]]:
    from prepkit_ops_sklearn.normalization import SCALERS

    return {"construction": [op for op in SCALERS if op.name in ("standardize", "min-max")]}


@hookimpl
def prepkit_tf_types() -> list[TFType]:
    from prepkit_core import TFType
    from prepkit_ops_sklearn import (
        clipping,
        dates,
        discretization,
        encoding,
        imputation,
        normalization,
        outliers,
        reshaping,
    )

    return [
        TFType(name="missing", operators=[imputation.GAP_INDICATOR], rank=-10),
        TFType(name="calendar", accepts="date", operators=dates.DATE_PARTS, rank=0),
        TFType(
            name="imputation",
            operators=imputation.NUMBER_FILLERS,
            rank=0,
            default="fill-mean",
            pinned=True,
            optional=False,
        ),
        TFType(
            name="category-imputation",
            accepts="category",
            operators=imputation.LEVEL_FILLERS,
            rank=0,
            default="fill-frequent",
            optional=False,
        ),
        TFType(
            name="normalization", operators=normalization.SCALERS, rank=10, default="standardize"
        ),
        TFType(name="outliers", operators=[*outliers.OUTLIER_REMOVERS, *clipping.CLIPS], rank=20),
        TFType(name="reshaping", operators=reshaping.RESHAPERS, rank=25),
        TFType(name="discretization", operators=discretization.BINNERS, rank=30),
        TFType(
            name="encoding",
            accepts="category",
            operators=encoding.ENCODERS,
            rank=100,
            default="one-hot-pooled",
            optional=False,
        ),
    ]
