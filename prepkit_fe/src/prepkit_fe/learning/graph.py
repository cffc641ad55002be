"""The Feature Transformation Graph: every feature that a search has formed, and from what."""

from collections import Counter
from collections.abc import Iterable

from prepkit_core import Node


class TransformationGraph:
    """Edges lead from a feature to those made from it. Equal formulas are one node."""

    def __init__(self, roots: Iterable[Node]) -> None:
        import networkx as nx  # Slow to import, and most searches need no graph.

        self.network: nx.DiGraph[Node] = nx.DiGraph()
        self.network.add_nodes_from(roots, depth=0, size=0)
        self.uses: Counter[str] = Counter()
        """How many features each operator has made."""

    def __contains__(self, node: Node) -> bool:
        return node in self.network

    def __len__(self) -> int:
        return len(self.network)

    def grow(self, node: Node) -> Node:
        """Add a feature, and any of its inputs that are new."""
        if node not in self.network:
            depth = 1 + max((self.depth(self.grow(part)) for part in node.inputs), default=-1)
            size = bool(node.inputs) + sum(map(self.size, node.inputs))
            self.network.add_node(node, depth=depth, size=size)
            edges = [(part, node) for part in node.inputs]
            self.network.add_edges_from(edges, operator=node.operator.name)
            self.uses[node.operator.name] += 1
        return node

    def depth(self, node: Node) -> int:
        """The most operators between a root and the feature."""
        depth: int = self.network.nodes[node]["depth"]
        return depth

    def size(self, node: Node) -> int:
        """The operators in its formula."""
        size: int = self.network.nodes[node]["size"]
        return size

    def offspring(self, node: Node) -> Counter[str]:
        """How many features each operator has made directly from this one."""
        return Counter(edge["operator"] for edge in self.network.succ[node].values())

    def lineage(self, node: Node) -> Counter[str]:
        """How often each operator occurs between the roots and this feature."""
        import networkx as nx

        made = nx.ancestors(self.network, node) | {node}
        return Counter(each.operator.name for each in made if self.depth(each))
