"""python -m benchmarks.features.fill_cache: run the slow peers ahead of the suites."""

import argparse
from itertools import product
from pathlib import Path

from benchmarks.features.peers import CPU_LIMITS, run_peer
from benchmarks.features.protocols import HeldOut
from benchmarks.tables import listed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for option in ("--data", "--peers-python", "--peers-cache"):
        parser.add_argument(option, type=Path, required=True)
    parser.add_argument("--tools", nargs="+", choices=CPU_LIMITS, default=list(CPU_LIMITS))
    given, protocol = parser.parse_args(), HeldOut()
    tables = listed(given.data, "features")
    for peer, table in product(given.tools, tables):
        split = protocol(tables[table]())
        run = run_peer(peer, split, given.peers_python, given.peers_cache)
        print(f"{table}, {peer}: {run.outcome}, {run.cpu_s:.1f} s", flush=True)


if __name__ == "__main__":
    main()
