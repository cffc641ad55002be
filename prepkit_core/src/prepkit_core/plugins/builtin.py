"""What core itself registers."""

from typing import TYPE_CHECKING

from prepkit_core.plugins.hooks import hookimpl

if TYPE_CHECKING:
    from prepkit_core.export.exporting import Exporter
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


@hookimpl
def prepkit_exporters() -> dict[str, Exporter]:
    from prepkit_core.export.exporting import Exporter

    return {
        "sql": Exporter("prepkit_core.export.sql:to_sql", install="sqlglot"),
        "onnx": Exporter("prepkit_core.export.onnx:to_onnx", install="onnx"),
    }
