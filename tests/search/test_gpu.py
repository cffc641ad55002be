import numpy as np
import pytest
import torch

from prepkit_core import PrepClassifier, PrepkitError, PrepRegressor

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@needs_gpu
@pytest.mark.parametrize(
    ("strategy", "model", "more"),
    [
        ("fix", "linear", {}),
        ("flex", "linear", {}),
        ("fix", "linear", {"second_order": True, "shared": True}),
        ("flex", "linear", {"max_operators": 1}),
        ("flex", "mlp", {}),
        ("fix", "forest", {}),
    ],
)
@pytest.mark.parametrize("kind", [PrepClassifier, PrepRegressor])
def test_a_gpu_descends_as_the_processor_does(kind, strategy, model, more, shoppers):
    X, y = shoppers
    y = y if kind is PrepClassifier else np.log(X["income"])
    weights = np.linspace(0.5, 2, len(X))

    def summary(device):
        parameters = {"device": device, "steps": 40, "restarts": 1, **more}
        fitted = kind(strategy, strategy_params=parameters, model=model).fit(X, y, weights)
        return fitted.recipe_.summary

    on_cpu = summary("cpu")
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.max_memory_allocated()
    on_gpu = summary("cuda")
    assert torch.cuda.max_memory_allocated() > before
    # Rounding differs, and a descent magnifies that, so only its start agrees closely.
    assert on_gpu.history[0].loss == pytest.approx(on_cpu.history[0].loss, rel=1e-2)
    assert on_gpu.validation_loss == pytest.approx(on_cpu.validation_loss, rel=0.15, abs=0.02)


def test_a_missing_gpu_is_named(shoppers):
    with pytest.raises(PrepkitError, match="no GPU"):
        PrepClassifier("fix", strategy_params={"device": "cuda:99"}).fit(*shoppers)
