"""The suites for feature search, by name."""

from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.comparison import FromOptions, Suite
from benchmarks.features.curves import Curves
from benchmarks.features.gains import Gains
from benchmarks.features.protocols import HeldOut, SameFolds
from benchmarks.features.tools import baseline, lfe, peer, searched
from benchmarks.rivals.graph_random import GraphRandom
from benchmarks.tables import Loader, listed
from benchmarks.tools import Tool
from prepkit_fe.learning.strategies import Cafem, Fel

TABLE_1 = "cafem_forest.csv"
QUICK_TABLES = ["fri_c1_1000_25", "fri_c2_1000_10", "ilpd", "strikes"]
ORDERS = {"1": 1, "12": 2}
# By their names in the published table.
RIVALS = {"random": "graph-random", "brute": "brute-force", "ferl": "ferl"}

as_in_paper = partial(searched, space="paper")


def held_out(model: str, peers: list[str]) -> Gains:
    strategies = ["auto", "greedy", "cafem", "fel", "default"]
    return Gains(
        tables=partial(listed, group="features"),
        protocol=HeldOut(),
        tools={
            "baseline": baseline(model),
            **{name: searched(name, model, space="builtin") for name in strategies},
            **{name: peer(name, model) for name in peers},
        },
        once=peers,
    )


def papers_tables(folder: Path) -> dict[str, Loader]:
    names = set(pd.read_csv(folder / "published" / TABLE_1)["name"])
    return {name: load for name, load in listed(folder, "features").items() if name in names}


def table_1() -> Gains:
    tools: dict[str, Tool | FromOptions] = {"baseline": baseline("forest")}
    for suffix, order in ORDERS.items():
        for name, strategy in {"fel": "fel", **RIVALS}.items():
            tools[f"{name}_{suffix}"] = as_in_paper(strategy, "forest", max_order=order)
        tools[f"lfe_{suffix}"] = lfe("forest", space="paper", max_order=order)
    return Gains(
        tables=papers_tables,
        protocol=SameFolds(),
        tools=tools,
        once=[f"{name}_{suffix}" for name in [*RIVALS, "lfe"] for suffix in ORDERS],
        published=[TABLE_1],
    )


HELD_OUT: dict[str, Suite] = {
    "features-forest": held_out("forest", ["openfe"]),
    "features-linear": held_out("linear", ["openfe", "autofeat"]),
}
CAFEM: dict[str, Suite] = {
    "cafem-forest": table_1(),
    "cafem-linear": Gains(
        tables=papers_tables,
        protocol=SameFolds(),
        tools={
            "baseline": baseline("linear"),
            "default": searched("default", "linear", space="builtin"),
            "fel_12": as_in_paper("fel", "linear"),
        },
    ),
    "cafem-curves": Curves(
        tables=partial(listed, group="features", names=QUICK_TABLES),
        tools={
            "fel": Fel(space="paper"),
            "cafem": Cafem(space="paper"),
            "random": GraphRandom(space="paper"),
        },
        reference="fel",
    ),
}
