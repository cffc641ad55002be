"""The suites, by name. Each pins its space, since an installed plugin widens the default one."""

import attrs

from benchmarks.comparison import Comparison, Suite
from benchmarks.overheads import overheads
from benchmarks.protocols import EIGHTY_PERCENT, PAPER
from benchmarks.tools import PEERS, YARDSTICK, boosting, prep

paper = Comparison(
    group="pipelines",
    protocol=PAPER,
    tools={
        **{name: prep(name, space="paper") for name in ("default", "random", "fix", "flex")},
        YARDSTICK: boosting,
    },
    reference="default",
    published="published/diffprep_logistic.csv",
)
pipelines = Comparison(
    group="pipelines",
    protocol=EIGHTY_PERCENT,
    tools={**{name: prep(name, space="builtin") for name in ("fix", "flex")}, **PEERS},
    reference="standard",
)

SUITES: dict[str, Suite] = {
    "paper": paper,
    "pipelines": pipelines,
    "meta-paper": attrs.evolve(paper, group="meta", published=None),
    "meta-pipelines": attrs.evolve(pipelines, group="meta"),
    "overheads": overheads,
}
