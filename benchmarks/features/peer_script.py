"""python peer_script.py PEER CPU_SECONDS: one run of a peer, in the peers' own environment.

Reads train.parquet, target.parquet and scored.parquet from the working folder. Writes report.json
and, if the peer finishes, added.npy: its new columns, on the training and then the scored rows.
"""

import contextlib
import importlib
import json
import os
import resource
import sys
import threading
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil

OPENFE_FEATURES = 10


def openfe(library: Any, train: pd.DataFrame, y: pd.Series, scored: pd.DataFrame) -> pd.DataFrame:
    task = "regression" if y.dtype == float else "classification"
    for frame in train, scored:  # Ordinal codes, as the baseline has them.
        for name in frame.select_dtypes("category"):
            frame[name] = frame[name].cat.codes.astype(float)
    found = library.OpenFE().fit(train.copy(), y.to_frame(), task=task, n_jobs=1)
    both = pd.concat(library.transform(train, scored, found[:OPENFE_FEATURES], n_jobs=1))
    return both.drop(columns=train.columns)


def autofeat(library: Any, train: pd.DataFrame, y: pd.Series, scored: pd.DataFrame) -> pd.DataFrame:
    kind = library.AutoFeatRegressor if y.dtype == float else library.AutoFeatClassifier
    numbers = train.select_dtypes("number")
    both = pd.concat([numbers, scored[numbers.columns]]).fillna(numbers.median())
    np.random.seed(0)  # noqa: NPY002 (autofeat draws from the global generator)
    model = kind(feateng_steps=2, n_jobs=1).fit(both[: len(train)], y)
    return model.transform(both).drop(columns=numbers.columns)


def cpu_seconds() -> float:
    """Of this process and all its children, finished or not."""
    total = sum(os.times()[:4])
    for child in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            total += sum(child.cpu_times()[:4])
    return total


def main(peer: str, limit: float) -> None:
    library = importlib.import_module(peer)
    train, y, scored = (
        pd.read_parquet(f"{name}.parquet") for name in ("train", "target", "scored")
    )
    cpu, wall = cpu_seconds(), time.perf_counter()
    ending = threading.Lock()

    def end(outcome: str) -> None:
        ending.acquire()
        figures = {"cpu_s": cpu_seconds() - cpu, "wall_s": time.perf_counter() - wall}
        for child in psutil.Process().children():
            with contextlib.suppress(psutil.NoSuchProcess):
                child.kill()
                child.wait()
        owners = resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN
        figures["peak_mb"] = max(resource.getrusage(who).ru_maxrss for who in owners) * 1024 / 1e6
        Path("report.json").write_text(json.dumps({"outcome": outcome, **figures}))
        os._exit(0)

    def watch() -> None:
        while cpu_seconds() - cpu < limit:
            time.sleep(1)
        end("ran out of time")

    threading.Thread(target=watch, daemon=True).start()
    try:
        added = {"openfe": openfe, "autofeat": autofeat}[peer](library, train, y["y"], scored)
        np.save("added.npy", added.to_numpy(float))
    except (Exception, SystemExit) as error:  # OpenFE calls exit() on its own errors.
        end(f"failed: {error!r}")
    end("finished")


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]))
