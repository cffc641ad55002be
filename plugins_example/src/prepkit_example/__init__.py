"""The hooks. They import on demand, because this module loads whenever `prepkit` starts."""

from typing import TYPE_CHECKING

from prepkit_core import hookimpl

if TYPE_CHECKING:
    from prepkit_core import Operator, TFType


@hookimpl
def prepkit_operators() -> dict[str, list[Operator]]:
    from prepkit_example.measuring import DISTANCE
    from prepkit_example.winsorizing import WINSORIZE

    return {"outliers": [WINSORIZE], "construction": [DISTANCE]}


@hookimpl
def prepkit_tf_types() -> list[TFType]:
    from prepkit_example.folding import FOLDING
    from prepkit_example.spelling import SPELLING

    return [FOLDING, SPELLING]
