"""The differentiable search on a GPU, against the same machine's processor."""

import time
from itertools import product

import pandas as pd
import torch

from benchmarks.comparison import Options, Outcome
from benchmarks.protocols import EIGHTY_PERCENT
from benchmarks.tables import planted
from prepkit_core import PrepClassifier, PrepkitError

SHAPES = [(20_000, 20), (20_000, 200), (5_000, 1_000)]


def gpu(options: Options) -> Outcome:
    if not torch.cuda.is_available():
        raise PrepkitError("This suite needs a GPU.")
    _measured("flex", (1_000, 10), "cuda")  # Loads the kernels.
    rows = []
    for strategy, shape in product(("fix", "flex"), SHAPES):
        row: dict[str, object] = {"Strategy": strategy, "Table": "{:,} by {:,}".format(*shape)}
        for device in ("cpu", "cuda"):
            seconds, score = _measured(strategy, shape, device)
            row |= {f"{device} s": round(seconds, 1), f"{device} accuracy": round(score, 4)}
        rows.append(row | {"GPU": torch.cuda.get_device_name()})
        print(rows[-1], flush=True)
    return Outcome(pd.DataFrame(rows), pd.DataFrame(rows))


def _measured(strategy: str, shape: tuple[int, int], device: str) -> tuple[float, float]:
    split, started = EIGHTY_PERCENT(planted(*shape)), time.perf_counter()
    parameters = {"device": device, "space": "builtin", "branches": 1}
    model = PrepClassifier(strategy, strategy_params=parameters).fit(*split.train)
    return time.perf_counter() - started, model.score(*split.scored)
