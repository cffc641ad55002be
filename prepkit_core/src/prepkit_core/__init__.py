"""prepkit's public names. Each is imported on first use, which keeps start-up fast."""

import importlib
from typing import TYPE_CHECKING, Any

_MODULES = {
    "additive.shaping": "Part Shaping knots_for parts_of",
    "additive.terms": "Term",
    "arrays": "Array INPUT_BOUND bounded filled locate spread standardized",
    "cli.options": "scheduler_option",
    "cli.terminal": "progress_bar",
    "clock": "Clock",
    "comparing.results": "Comparison",
    "comparing.running": "compare",
    "errors": "OperatorError PrepkitError choose",
    "estimators": "PrepClassifier PrepRegressor PrepSearch",
    "export.exporting": "Exporter",
    "export.expressions": "Expression",
    "export.program": "feature_expressions prediction_expressions",
    "files.outputs": "atomic_path refuse_overwrite",
    "files.reading": "read_frame",
    "models.losses": "outcomes output_count probabilities",
    "models.network": "Network",
    "models.protocol": "EndModel Predictor Training",
    "models.trees": "Trees from_sklearn_trees in_usual_units",
    "operators.adapters": "as_operator",
    "operators.calling": "apply_operator fit_operator operator_formula operator_suits",
    "operators.conformance": "check_operator",
    "operators.operator": "FitContext Operator State",
    "operators.primitives": "is_missing level_index lookup",
    "operators.structural": "CURVE IDENTITY PICK WEIGHTED_SUM",
    "operators.tf_type": "TFType",
    "plugins.hooks": "hookimpl",
    "plugins.registry": "Registry",
    "recipe.plan": "Node Plan in_order unique_name weighted_sum",
    "recipe.recipe": "Recipe",
    "recipe.summary": "Trial",
    "rows": "Rows",
    "search.chain": "single_columns",
    "search.run": "task_for",
    "search.space": "Space",
    "search.strategy": "Found NO_GAIN Strategy names",
    "search.task": "Evaluation Task",
    "table": "Kind Table Target",
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names.split()}

if TYPE_CHECKING:
    from prepkit_core.additive.shaping import Part as Part
    from prepkit_core.additive.shaping import Shaping as Shaping
    from prepkit_core.additive.shaping import knots_for as knots_for
    from prepkit_core.additive.shaping import parts_of as parts_of
    from prepkit_core.additive.terms import Term as Term
    from prepkit_core.arrays import INPUT_BOUND as INPUT_BOUND
    from prepkit_core.arrays import Array as Array
    from prepkit_core.arrays import bounded as bounded
    from prepkit_core.arrays import filled as filled
    from prepkit_core.arrays import locate as locate
    from prepkit_core.arrays import spread as spread
    from prepkit_core.arrays import standardized as standardized
    from prepkit_core.cli.options import scheduler_option as scheduler_option
    from prepkit_core.cli.terminal import progress_bar as progress_bar
    from prepkit_core.clock import Clock as Clock
    from prepkit_core.comparing.results import Comparison as Comparison
    from prepkit_core.comparing.running import compare as compare
    from prepkit_core.errors import OperatorError as OperatorError
    from prepkit_core.errors import PrepkitError as PrepkitError
    from prepkit_core.errors import choose as choose
    from prepkit_core.estimators import PrepClassifier as PrepClassifier
    from prepkit_core.estimators import PrepRegressor as PrepRegressor
    from prepkit_core.estimators import PrepSearch as PrepSearch
    from prepkit_core.export.exporting import Exporter as Exporter
    from prepkit_core.export.expressions import Expression as Expression
    from prepkit_core.export.program import feature_expressions as feature_expressions
    from prepkit_core.export.program import prediction_expressions as prediction_expressions
    from prepkit_core.files.outputs import atomic_path as atomic_path
    from prepkit_core.files.outputs import refuse_overwrite as refuse_overwrite
    from prepkit_core.files.reading import read_frame as read_frame
    from prepkit_core.models.losses import outcomes as outcomes
    from prepkit_core.models.losses import output_count as output_count
    from prepkit_core.models.losses import probabilities as probabilities
    from prepkit_core.models.network import Network as Network
    from prepkit_core.models.protocol import EndModel as EndModel
    from prepkit_core.models.protocol import Predictor as Predictor
    from prepkit_core.models.protocol import Training as Training
    from prepkit_core.models.trees import Trees as Trees
    from prepkit_core.models.trees import from_sklearn_trees as from_sklearn_trees
    from prepkit_core.models.trees import in_usual_units as in_usual_units
    from prepkit_core.operators.adapters import as_operator as as_operator
    from prepkit_core.operators.calling import apply_operator as apply_operator
    from prepkit_core.operators.calling import fit_operator as fit_operator
    from prepkit_core.operators.calling import operator_formula as operator_formula
    from prepkit_core.operators.calling import operator_suits as operator_suits
    from prepkit_core.operators.conformance import check_operator as check_operator
    from prepkit_core.operators.operator import FitContext as FitContext
    from prepkit_core.operators.operator import Operator as Operator
    from prepkit_core.operators.operator import State as State
    from prepkit_core.operators.primitives import is_missing as is_missing
    from prepkit_core.operators.primitives import level_index as level_index
    from prepkit_core.operators.primitives import lookup as lookup
    from prepkit_core.operators.structural import CURVE as CURVE
    from prepkit_core.operators.structural import IDENTITY as IDENTITY
    from prepkit_core.operators.structural import PICK as PICK
    from prepkit_core.operators.structural import WEIGHTED_SUM as WEIGHTED_SUM
    from prepkit_core.operators.tf_type import TFType as TFType
    from prepkit_core.plugins.hooks import hookimpl as hookimpl
    from prepkit_core.plugins.registry import Registry as Registry
    from prepkit_core.recipe.plan import Node as Node
    from prepkit_core.recipe.plan import Plan as Plan
    from prepkit_core.recipe.plan import in_order as in_order
    from prepkit_core.recipe.plan import unique_name as unique_name
    from prepkit_core.recipe.plan import weighted_sum as weighted_sum
    from prepkit_core.recipe.recipe import Recipe as Recipe
    from prepkit_core.recipe.summary import Trial as Trial
    from prepkit_core.rows import Rows as Rows
    from prepkit_core.search.chain import single_columns as single_columns
    from prepkit_core.search.run import task_for as task_for
    from prepkit_core.search.space import Space as Space
    from prepkit_core.search.strategy import NO_GAIN as NO_GAIN
    from prepkit_core.search.strategy import Found as Found
    from prepkit_core.search.strategy import Strategy as Strategy
    from prepkit_core.search.strategy import names as names
    from prepkit_core.search.task import Evaluation as Evaluation
    from prepkit_core.search.task import Task as Task
    from prepkit_core.table import Kind as Kind
    from prepkit_core.table import Table as Table
    from prepkit_core.table import Target as Target
else:
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'prepkit_core' has no attribute {name!r}")
        globals()[name] = getattr(importlib.import_module(f"prepkit_core.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
