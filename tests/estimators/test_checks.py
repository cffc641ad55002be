import pytest
from numpy.testing import assert_array_equal
from sklearn.utils import estimator_checks

from prepkit_core import PrepClassifier, PrepkitError, PrepRegressor, PrepSearch

ESTIMATORS = [
    kind(strategy_params={"rounds": 1}) for kind in (PrepSearch, PrepClassifier, PrepRegressor)
]
EACH = pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda e: type(e).__name__)


WEIGHTS_ARE_NOT_ROWS = {
    "check_sample_weight_equivalence_on_dense_data": "Repeated rows count as more evidence than "
    "one heavy row, so a search may choose otherwise. The check passes with the default pipeline."
}


@estimator_checks.parametrize_with_checks(
    ESTIMATORS, expected_failed_checks=lambda _: WEIGHTS_ARE_NOT_ROWS
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "check",
    [
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_global_output_transform_pandas",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_get_feature_names_out_error",
    ],
)
def test_transformer_checks(check):
    getattr(estimator_checks, check)("PrepSearch", ESTIMATORS[0])


@EACH
def test_weights_count_as_repeats_in_a_given_pipeline(estimator):
    kind = type(estimator)
    estimator_checks.check_sample_weight_equivalence_on_dense_data(kind.__name__, kind("default"))


@EACH
def test_parameter_validation(estimator):
    estimator_checks.check_param_validation(type(estimator).__name__, estimator)


@EACH
@pytest.mark.xfail(
    raises=AssertionError,
    strict=True,
    reason="It demands an error for reordered columns, which prepkit finds by name.",
)
def test_column_names_consistency(estimator):
    estimator_checks.check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


@pytest.mark.parametrize(
    ("kind", "method"),
    [(PrepSearch, "transform"), (PrepClassifier, "predict_proba"), (PrepRegressor, "predict")],
)
def test_columns_are_found_by_name(kind, method, shoppers):
    X, y = shoppers
    fitted = kind("default").fit(X, (y == "yes").astype(int))
    apply = getattr(fitted, method)
    assert fitted.feature_names_in_.tolist() == list(X)
    assert_array_equal(apply(X.iloc[:, ::-1].assign(extra=1)), apply(X))
    with pytest.raises(PrepkitError, match="age"):
        apply(X.drop(columns="age"))
