"""What core itself registers."""

from __future__ import annotations

from typing import TYPE_CHECKING

from prepkit_core.plugins.hooks import hookimpl

if TYPE_CHECKING:
    from prepkit_core.models.protocol import EndModel
    from prepkit_core.operators.operator import Operator


@hookimpl
def prepkit_operators() -> dict[str, list[Operator]]:
    from prepkit_core.operators.structural import CURVE, IDENTITY, PICK, WEIGHTED_SUM

    return {"support": [IDENTITY, WEIGHTED_SUM, PICK, CURVE]}


@hookimpl
def prepkit_models() -> list[EndModel]:
    from prepkit_core.models.builtin import Boosting, Forest, Linear

    return [Linear(), Forest(), Boosting()]
