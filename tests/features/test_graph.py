from prepkit_core import Node, Registry
from prepkit_fe.learning.graph import TransformationGraph

A, B, C = (Node("number", name) for name in "abc")
SUM, DIFFERENCE, LOG = map(Registry().operator, ["sum", "difference", "log"])


def test_equal_formulas_are_one_node():
    graph = TransformationGraph([A, B])
    graph.grow(A.then(SUM, B).then(LOG))
    graph.grow(B.then(SUM, A).then(LOG))
    assert len(graph) == 4
    assert graph.uses == {"sum": 1, "log": 1}


def test_the_order_of_a_difference_matters():
    graph = TransformationGraph([A, B])
    assert graph.grow(A.then(DIFFERENCE, B)) in graph
    assert B.then(DIFFERENCE, A) not in graph


def test_depth_follows_the_longest_path_and_size_counts_operators():
    graph = TransformationGraph([A, B])
    node = graph.grow(A.then(LOG).then(LOG).then(SUM, B.then(LOG)))
    assert (graph.depth(A), graph.size(A)) == (0, 0)
    assert (graph.depth(node), graph.size(node)) == (3, 4)


def test_lineage_looks_back_and_offspring_one_step_ahead():
    graph = TransformationGraph([A, B, C])
    node = graph.grow(A.then(LOG).then(SUM, B.then(LOG)))
    graph.grow(node.then(DIFFERENCE, C))
    graph.grow(A.then(SUM, B))
    graph.grow(A.then(SUM, C))
    assert graph.lineage(node) == {"log": 2, "sum": 1}
    assert graph.offspring(node) == {"difference": 1}
    assert graph.offspring(A) == {"log": 1, "sum": 2}


def test_what_made_a_root_is_not_its_lineage():
    root = A.then(LOG)
    graph = TransformationGraph([root, B])
    node = graph.grow(root.then(SUM, B))
    assert (graph.depth(node), graph.lineage(node)) == (1, {"sum": 1})
