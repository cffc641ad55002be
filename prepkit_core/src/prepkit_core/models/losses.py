"""From a model's raw outputs to predictions and losses."""

import numpy as np

from prepkit_core.arrays import Array
from prepkit_core.table import Target


def output_count(target: Target) -> int:
    """Raw outputs of a model: one per class, but one for two classes or for a number."""
    return target.n_classes if target.n_classes > 2 else 1


def probabilities(logits: Array) -> Array:
    """Rows by classes, from logits of rows by `output_count`."""
    if logits.shape[1] == 1:
        logits = np.hstack([np.zeros_like(logits), logits])
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    shares: Array = powers / powers.sum(axis=1, keepdims=True)
    return shares


def outcomes(target: Target) -> Array:
    """What `output_count` outputs aim at, as outputs by rows."""
    if target.n_classes > 2:
        marks: Array = np.where(target.values == np.arange(target.n_classes)[:, None], 1.0, 0.0)
        return marks
    return target.values[None, :].astype(float)


def log_loss(predicted: Array, target: Target) -> Array:
    """Per row. The floor keeps one confident mistake from deciding a comparison."""
    losses: Array = -np.log(predicted[np.arange(len(predicted)), target.values] + 1e-4)
    return losses


def squared_loss(predicted: Array, target: Target) -> Array:
    """Per row: the squared error of a number, or the Brier score of probabilities."""
    if not target.n_classes:
        errors: Array = (predicted - target.values) ** 2
        return errors
    right = predicted[np.arange(len(predicted)), target.values]
    brier: Array = (predicted**2).sum(axis=1) - 2 * right + 1
    return brier
