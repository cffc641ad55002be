"""The built-in TF types and operators, fitted by scikit-learn wherever it has them."""
