"""OpenFE and autofeat, run in an environment of their own, and a cache of what they gave."""

import hashlib
import json
import os
import subprocess
import tempfile
from pathlib import Path

import attrs
import numpy as np
import pandas as pd

from benchmarks.protocols import Split
from benchmarks.tables import is_regression
from prepkit_core import Array, PrepkitError, atomic_path

SCRIPT = Path(__file__).with_name("peer_script.py")
CPU_LIMITS = {"openfe": 600, "autofeat": 180}
ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")}


@attrs.frozen(eq=False)
class PeerRun:
    added: Array
    """New columns, on the training and then the scored rows. There are none if it gave up."""
    outcome: str
    cpu_s: float
    wall_s: float
    peak_mb: float


def run_peer(peer: str, split: Split, python: Path, cache: Path | None) -> PeerRun:
    """The cache knows a run by the peer, its limit and the contents of the rows."""
    given = _given(split)
    digest = hashlib.blake2b(f"{CPU_LIMITS[peer]} {given['train'].shape}".encode(), digest_size=12)
    for frame in given.values():
        digest.update(pd.util.hash_pandas_object(frame).to_numpy().tobytes())
    with tempfile.TemporaryDirectory() as folder:
        saved = (cache or Path(folder)) / f"{peer}-{digest.hexdigest()}.npz"
        if not saved.exists():
            _run(peer, given, python, Path(folder), saved)
        with np.load(saved) as arrays:
            return PeerRun(arrays["added"], **json.loads(str(arrays["report"])))


def _given(split: Split) -> dict[str, pd.DataFrame]:
    """No label of a scored row, and plain names, since OpenFE parses its formulas from text."""
    (X, y), count = split.train, len(split.train[1])
    both = pd.concat([X, split.scored[0]], ignore_index=True)
    both = both.astype(dict.fromkeys(both.select_dtypes(exclude="number"), "category"))
    both.columns = [f"x{place}" for place in range(both.shape[1])]
    target = y.to_numpy() if is_regression(split.train) else pd.factorize(y, sort=True)[0]
    return {"train": both[:count], "target": pd.DataFrame({"y": target}), "scored": both[count:]}


def _run(
    peer: str, given: dict[str, pd.DataFrame], python: Path, folder: Path, saved: Path
) -> None:
    for name, frame in given.items():
        frame.to_parquet(folder / f"{name}.parquet")
    # -P keeps the script's neighbours off the path, where they could hide a library's module.
    command = [str(python.absolute()), "-P", str(SCRIPT), peer, str(CPU_LIMITS[peer])]
    environment = {**os.environ, **ONE_THREAD, "PYTHONHASHSEED": "0"}
    with (folder / "errors.txt").open("w") as errors:
        ended = subprocess.run(
            command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=errors
        )
    if ended.returncode:
        last = (folder / "errors.txt").read_text().strip().rpartition("\n")[2]
        raise PrepkitError(f"{python} could not run {peer} (exit {ended.returncode}): {last}")
    report = (folder / "report.json").read_text()
    added = np.empty((len(given["train"]) + len(given["scored"]), 0))
    if json.loads(report)["outcome"] == "finished":
        added = np.load(folder / "added.npy")
    saved.parent.mkdir(parents=True, exist_ok=True)
    with atomic_path(saved) as path, path.open("wb") as file:
        np.savez(file, added=added, report=report)
