"""A plugin, and an end model that kills its worker. Workers import both from here."""

import os
import signal
from pathlib import Path

import attrs
import numpy as np
from sklearn.linear_model import LogisticRegression

from prepkit_core import Found, as_operator, hookimpl

SQUASH = as_operator(np.tanh, "squash")


@attrs.frozen
class Squashing:
    """Leaves a file in `folder` for each process that searches."""

    folder: str

    def search(self, task):
        Path(self.folder, str(os.getpid())).touch()
        squash = task.registry.operator("squash")
        return Found({name: node.then(squash) for name, node in task.default_plan().items()})


@hookimpl
def prepkit_operators():
    return {"normalization": [SQUASH]}


@hookimpl
def prepkit_strategies():
    return {"squashing": Squashing}


class Dying(LogisticRegression):
    """The first worker to fit it removes the file `fuse`, and dies."""

    def __init__(self, fuse, owner):
        super().__init__()
        self.fuse, self.owner = fuse, owner

    def fit(self, X, y):
        try:
            if os.getpid() != self.owner:
                Path(self.fuse).unlink()
                os.kill(os.getpid(), signal.SIGKILL)
        except FileNotFoundError:
            pass
        return super().fit(X, y)
